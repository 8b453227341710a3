"""Where a command does its work: a database, or a server. Commands cannot tell which."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from lineage_gql.cli.urls import check_url
from lineage_gql.errors import BadInput, LineageError
from lineage_gql.model.batch import Batch, Written
from lineage_gql.model.entities import DEFAULT_NAME
from lineage_gql.settings import Settings

if TYPE_CHECKING:
    from lineage_gql.repository import Database

T = TypeVar("T")


class Target(Protocol):
    async def graphql(self, document: str, variables: dict[str, Any]) -> dict[str, Any]: ...

    async def write(self, batches: Sequence[Batch], dry_run: bool) -> Written: ...

    async def restore(self, dump: Path, dry_run: bool) -> tuple[Written, list[str]]: ...

    def export(self) -> AsyncIterator[bytes]: ...


async def ask(target: Target, document: str, **variables: Any) -> Any:
    """The value of a GraphQL operation's one field."""
    body = await target.graphql(document, variables)
    if "errors" in body:
        raise LineageError(body["errors"][0]["message"])
    [value] = body["data"].values()
    return value


async def ask_for_page(target: Target, document: str, limit: int | None, **variables: Any) -> Any:
    """With no limit, the largest page that the target allows."""
    limit = limit or (await ask(target, "{ serverLimits { maxPageSize } }"))["maxPageSize"]
    return await ask(target, document, limit=limit, **variables)


class Where(NamedTuple):
    """The options --database, --url and --account."""

    database: str | None
    url: str | None
    account: str | None

    def run(self, work: Callable[[Target], Awaitable[T]], may_create: bool = False, dry_run: bool = False) -> T:
        async def opened() -> T:
            async with self._open(may_create, dry_run) as target:
                return await work(target)

        return asyncio.run(opened())

    @asynccontextmanager
    async def _open(self, may_create: bool, dry_run: bool) -> AsyncIterator[Target]:
        url = self._server_url()
        if url and self.account is not None:
            raise BadInput("on a server, the key decides the account", "--account")
        if url:
            from lineage_gql.cli.targets.remote import open_server

            async with open_server(url) as server:
                yield server
        else:
            from lineage_gql.cli.targets.local import open_database

            settings = Settings.from_environment(database=self.database)
            account = DEFAULT_NAME if self.account is None else self.account
            async with open_database(settings, account, may_create, dry_run) as database:
                yield database

    def _server_url(self) -> str | None:
        """An empty option, which is a script's unset variable, is an error: a default would ask another graph."""
        if self.url is not None:
            if self.database is not None:
                raise BadInput("give --database or --url, not both")
            check_url(self.url, "--url")
            return self.url
        if self.database is None and (url := os.environ.get("LINEAGE_GQL_URL")):
            check_url(url, "LINEAGE_GQL_URL")
            return url
        return None


def with_database(database: str | None, work: Callable[["Database"], Awaitable[T]], must_exist: bool = True) -> T:
    """For the commands that no server offers."""
    from lineage_gql.repository import Database

    async def opened() -> T:
        async with Database(Settings.from_environment(database=database), must_exist=must_exist) as db:
            return await work(db)

    return asyncio.run(opened())
