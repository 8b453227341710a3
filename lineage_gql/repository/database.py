"""An open database: the source of repositories."""

import asyncio
import logging
from functools import partial
from pathlib import Path
from typing import Self

from lineage_gql.errors import CannotStart, Unavailable
from lineage_gql.model.entities import DEFAULT_NAME, Account
from lineage_gql.model.history import NOBODY, Author
from lineage_gql.model.times import Clock, days_after, from_datetime, system_clock
from lineage_gql.repository.downloads import Downloads
from lineage_gql.repository.drivers.session import Driver
from lineage_gql.repository.drivers.sqlite import SqliteDriver
from lineage_gql.repository.keys import Keys
from lineage_gql.repository.migrations import NoDatabase
from lineage_gql.repository.outbox import Outbox
from lineage_gql.repository.reading.view import Readers, ReadView
from lineage_gql.repository.repository import Repository
from lineage_gql.repository.sessions import Sessions
from lineage_gql.repository.writing.purge import (
    purge_some,
    trim_some_history,
    trim_some_runs,
    trim_some_usage,
)
from lineage_gql.repository.writing.writer import Writer
from lineage_gql.settings import Settings

logger = logging.getLogger(__name__)

_PURGED_AT_ONCE = 500


class Database:
    """Opening makes or upgrades the tables. With `reads_only` it does neither, and the only writes are dry runs."""

    def __init__(
        self, settings: Settings, clock: Clock = system_clock, must_exist: bool = False, reads_only: bool = False
    ) -> None:
        self._reads_only = reads_only
        self.settings = settings
        self.clock = clock
        self.driver = _driver(settings)
        if (must_exist or reads_only) and self.is_missing:
            raise NoDatabase(self.driver.description)
        self._readers = Readers(self.driver, settings)
        self._writer = Writer(self.driver, settings, clock)
        self.downloads = Downloads(self.driver, self._writer)
        self.keys = Keys(self.driver, self._writer, settings, clock)
        self.sessions = Sessions(self.driver, self._writer, settings, clock)
        self.outbox = Outbox(self.driver, self._writer, settings, clock)

    @property
    def is_missing(self) -> bool:
        """Say whether opening it would make a new file."""
        return isinstance(self.driver, SqliteDriver) and not self.driver.path.exists()

    async def __aenter__(self) -> Self:
        try:
            await (self.driver.open_to_read() if self._reads_only else self.driver.open())
            account = await self.keys.ensure_account(DEFAULT_NAME)
            if self.settings.account_id:
                await self.keys.pin_account_id(account, self.settings.account_id)
        except BaseException as error:
            await self.driver.close()
            if isinstance(error, Unavailable):
                raise CannotStart(f"cannot open {self.driver.description}: {error}") from error
            raise
        self._writer.takes_only_dry_runs = self._reads_only
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._writer.finish()
        await self.driver.close()

    def repository(self, account: Account, author: Author = NOBODY) -> Repository:
        """Make the repository for one request, to be used with `async with`. Its commits name the author."""
        view = ReadView(self._readers, account, from_datetime(self.clock()), self.settings)
        return Repository(view, self._writer, author)

    async def probe(self) -> None:
        """Read as an account would that has no request under way."""
        async with self._readers.transaction(None) as session:
            await session.fetch("SELECT id FROM accounts LIMIT 1")

    async def purge(self) -> int:
        """Free long-expired rows, old history and old runs, in transactions that let other writes pass between."""
        now, settings = from_datetime(self.clock()), self.settings
        await self.downloads.purge(now)
        await self.sessions.purge()
        total = 0
        for account in await self.keys.accounts():
            for free_some, days in (
                (purge_some, settings.purge_after_days),
                (trim_some_history, settings.history_days),
                (trim_some_runs, settings.run_days),
                (trim_some_usage, settings.history_days),
            ):
                work = partial(free_some, account=account, cutoff=days_after(now, -days), most=_PURGED_AT_ONCE)
                while freed := await self._writer.run(account, work):
                    total += freed
        return total

    async def purge_forever(self) -> None:
        while True:
            try:
                if freed := await self.purge():
                    logger.info("purged %d expired rows", freed)
            except Unavailable as error:
                logger.warning("the purge will be tried again: %s", error)
            except Exception:
                logger.exception("the purge failed")
            await asyncio.sleep(self.settings.purge_interval_seconds)


def _driver(settings: Settings) -> Driver:
    scheme, is_url, rest = settings.database.partition("://")
    if not is_url:
        path = settings.database
    elif scheme.partition("+")[0] in ("postgresql", "postgres"):
        from lineage_gql.repository.drivers.postgres import PostgresDriver  # slow to import

        return PostgresDriver(settings.database, settings)
    elif scheme.partition("+")[0] == "sqlite":
        path = rest.removeprefix("/")
    else:
        raise CannotStart(f"the database must be a file's path or a postgresql:// URL, not a {scheme}:// URL")
    if path in ("", ":memory:"):
        raise CannotStart("a SQLite database must be a file, since several connections share it")
    return SqliteDriver(Path(path).expanduser(), settings)
