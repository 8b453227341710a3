"""Bring a database's tables up to this release. Few starts need this, and its libraries are slow to load."""

import logging
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool, create_engine, inspect
from sqlalchemy.exc import DBAPIError

from lineage_gql.repository.migrations import FOLDER, READ_REVISION, VERSION_TABLE, is_current

logger = logging.getLogger(__name__)


def upgrade_sqlite(connect: Callable[[], sqlite3.Connection]) -> None:
    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool)
    with _driver_errors(), engine.connect() as connection:
        if _upgrade(connection, lock="BEGIN IMMEDIATE"):
            _erase_old_rows(connection)


def _erase_old_rows(connection: Connection) -> None:
    """Rewrite the file and empty its log, where what a migration masked would otherwise linger."""
    try:
        connection.exec_driver_sql("VACUUM")
        is_log_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        obstacle = "another process is reading it" if is_log_busy else None
    except DBAPIError as error:
        obstacle = str(error.orig)
    if obstacle:
        logger.warning(
            "the database is upgraded, but old secrets may linger in its file (%s). "
            "Stop all that use it, and run `sqlite3 FILE VACUUM`",
            obstacle,
        )


async def upgrade_postgres(connect: Callable[[], Awaitable[object]], lock: str) -> None:
    from sqlalchemy.ext.asyncio import create_async_engine

    # Statements have no name: a named one would stay in a pooler's session, to be mistaken for a later one.
    arguments = {"async_creator_fn": connect, "prepared_statement_cache_size": 0, "prepared_statement_name_func": str}
    engine = create_async_engine("postgresql+asyncpg://", connect_args=arguments, poolclass=NullPool)
    with _driver_errors():
        async with engine.connect() as connection:
            await connection.run_sync(_upgrade, lock=lock)


def _upgrade(connection: Connection, lock: str) -> bool:
    """Migrate in one transaction, under a lock, so that replicas that start together do it once.

    Say whether this call migrated the data of an older release.
    """
    connection.exec_driver_sql(lock)
    has_revision = VERSION_TABLE in inspect(connection).get_table_names()
    is_older = not is_current(connection.exec_driver_sql(READ_REVISION).scalar() if has_revision else None)
    if is_older:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
    connection.commit()
    return has_revision and is_older


@contextmanager
def _driver_errors() -> Iterator[None]:
    """Raise the driver's own error, which has no SQL in its message, in place of SQLAlchemy's."""
    try:
        yield
    except DBAPIError as error:
        original = error.orig or error
        raise original.__cause__ or original from None
