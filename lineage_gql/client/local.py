"""A database, reached through the server's own code run in this process."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lineage_gql.client.target import Target
from lineage_gql.model.batch import Batch, Written
from lineage_gql.model.entities import Account
from lineage_gql.repository import Database
from lineage_gql.repository.migrations import NoDatabase
from lineage_gql.settings import Settings


@dataclass
class LocalTarget(Target):
    database: Database
    account: Account
    is_new: bool = False

    @property
    def is_outdated(self) -> bool:
        return self.database.driver.is_outdated()

    async def graphql(self, document: str, variables: dict[str, Any]) -> dict[str, Any]:
        # Most imports ask nothing, and the schema is slow to build.
        from lineage_gql.server.graphql.in_process import answer

        return await answer(self.database, self.account, document, variables)

    async def write(self, batches: Sequence[Batch], dry_run: bool, label: str | None = None) -> Written:
        async with self.database.repository(self.account) as repository:
            return await repository.write(batches, dry_run=dry_run, label=label)

    async def restore(self, dump: Path, dry_run: bool, label: str | None = None) -> tuple[Written, list[str]]:
        from lineage_gql.importers.dump import read_dump

        async with self.database.repository(self.account) as repository:
            with dump.open("rb") as lines:
                restored = await repository.restore(read_dump(lines), dry_run, label)
        written = Written(restored.nodes_written, restored.edges_written, nodes_changed=restored.nodes_changed)
        return written, restored.warnings

    async def export(self, with_history: bool = False) -> AsyncIterator[bytes]:
        async with self.database.repository(self.account) as repository:
            async for chunk in repository.export(with_history):
                yield chunk


@asynccontextmanager
async def open_database(settings: Settings, account: str, may_create: bool, writes: bool) -> AsyncIterator[LocalTarget]:
    async with AsyncExitStack() as held:
        try:
            database = await held.enter_async_context(
                Database(settings, must_exist=not may_create, reads_only=not writes)
            )
        except NoDatabase:
            if not may_create:
                raise
            # A dry run leaves no database behind.
            empty = Path(held.enter_context(TemporaryDirectory())) / "empty.db"
            database = await held.enter_async_context(Database(replace(settings, database=str(empty))))
        owner = await database.keys.account(account)
        async with database.repository(owner) as repository:
            is_new = may_create and not await repository.producers.any_known()
        yield LocalTarget(database, owner, is_new)
        if writes and await database.outbox.has_work():  # there may be no server to do it
            from lineage_gql.notify.courier import deliver_what_is_due

            await deliver_what_is_due(database)
