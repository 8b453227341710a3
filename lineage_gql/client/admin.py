"""Work that no server offers, done on the database itself: accounts, upgrades and backups."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lineage_gql.settings import Settings

if TYPE_CHECKING:
    from lineage_gql.repository import Database

T = TypeVar("T")


def ensure_account(database: str | None, name: str) -> None:
    """Make the account, and the database, if they are new."""
    _run(_database(database, must_exist=False), lambda db: db.keys.ensure_account(name))


def account_names(database: str | None) -> list[str]:
    return [account.name for account in _run(_database(database, reads_only=True), lambda db: db.keys.accounts())]


def upgrade(database: str | None) -> str:
    """Open a database to write, which upgrades it, and return what to call it."""

    async def describe(db: "Database") -> str:
        return db.driver.description

    return _run(_database(database), describe)


def back_up(database: str | None, copy: Path) -> None:
    _database(database).driver.back_up(copy)


def _database(database: str | None, must_exist: bool = True, reads_only: bool = False) -> "Database":
    from lineage_gql.repository import Database  # slow to import

    return Database(Settings.from_environment(database=database), must_exist=must_exist, reads_only=reads_only)


def _run(database: "Database", work: Callable[["Database"], Awaitable[T]]) -> T:
    async def opened() -> T:
        async with database as db:
            return await work(db)

    return asyncio.run(opened())
