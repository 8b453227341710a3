"""Bring a database's tables up to this release. Revisions are `versions/NNNN_name.py`, in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from lineage_gql.errors import CannotStart

VERSION_TABLE = "lineage_gql_version"
_FOLDER = Path(__file__).parent
REVISIONS = sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def upgrade(connection: Connection, lock: str) -> None:
    """Migrate in one transaction, under a lock, so that replicas that start together do it once."""
    if _is_current(connection):
        return
    connection.exec_driver_sql(lock)
    if not _is_current(connection):
        # Few starts need Alembic, and it is slow to load.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
    connection.commit()


def _is_current(connection: Connection) -> bool:
    if VERSION_TABLE not in inspect(connection).get_table_names():
        return False
    revision = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if revision is not None and revision not in REVISIONS:
        raise CannotStart(
            f"the database was written by a newer release of lineage-gql (format {revision}; this release "
            f"reads up to {REVISIONS[-1]}). It is untouched: upgrade lineage-gql to open it"
        )
    return bool(revision == REVISIONS[-1])


@contextmanager
def driver_errors() -> Iterator[None]:
    """Raise the driver's own error, which has no SQL in its message, in place of SQLAlchemy's."""
    try:
        yield
    except DBAPIError as error:
        original = error.orig or error
        raise original.__cause__ or original from None
