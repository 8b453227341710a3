"""The limits on a SQL statement, for the commands that analyse some."""

from collections.abc import Iterator
from contextlib import contextmanager

from lineage_gql.settings import Settings


@contextmanager
def statement_limits() -> Iterator[None]:
    """Hold each statement to the time and memory that a server would give it."""
    from lineage_gql.sql.limits import Watch

    with Watch(Settings.from_environment()).on():
        yield
