"""One connection, spoken to in SQL that both databases take.

Parameters are `:named`. Two spellings of our own keep a statement the same whatever the size of its input, and two
keep its plan the same whatever the statistics:

    x IN :keys                           membership of a list
    ROWS(:given, a bigint, b text) AS g  a list of tuples as a table
    JOIN_IN_ORDER                        an inner join that the planner must not turn round
    INDEXED BY name                      as in SQLite; PostgreSQL needs no telling

Under OR or CASE, write a scalar subquery: PostgreSQL may answer an EXISTS there by hashing the whole table.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy.dialects import postgresql

from lineage_gql.repository.pacing import CHUNK, Overlap, chunks
from lineage_gql.repository.tables import Table

Row = Sequence[Any]

IN_LIST = re.compile(r"\bIN :(\w+)")
ROWS = re.compile(r"\bROWS\(:(\w+), ([^)]+)\)")


def rows_columns(match: re.Match[str]) -> list[list[str]]:
    """The name and type of each column in a match of ROWS."""
    return [column.split(maxsplit=1) for column in match[2].split(",")]


class Fetches(Protocol):
    async def fetch(self, sql: str, /, **parameters: Any) -> Sequence[Row]: ...


class Session(ABC):
    @abstractmethod
    async def fetch(self, sql: str, /, **parameters: Any) -> Sequence[Row]: ...

    @abstractmethod
    async def columns(self, select: Sequence[str], source: str, /, **parameters: Any) -> list[list[Any]]:
        """A large result, in no order, as one list for each expression: far cheaper than row by row."""

    @abstractmethod
    async def reserve_node_keys(self, count: int) -> Sequence[int]:
        """Ascending keys that no node has ever had. Insert the nodes before reserving more."""

    @abstractmethod
    async def lock_account(self, account: int) -> None:
        """Hold off the account's other writers until this transaction ends."""

    @abstractmethod
    def nodes_containing(self, text: str, sample: str) -> tuple[str, dict[str, Any]]:
        """A FROM clause for the nodes `n` whose search text holds the text, and its parameters.

        The sample of search texts changes only the speed: the index is asked for the trigrams that it lacks.
        """

    async def rows(self, select: Sequence[str], source: str, /, **parameters: Any) -> Iterable[Row]:
        return zip(*await self.columns(select, source, **parameters), strict=True)

    async def upsert(self, table: type[Table], columns: tuple[str, ...], rows: Iterable[Row]) -> None:
        await self._for_chunks(_upsert(table, columns), rows)

    async def insert(self, table: type[Table], columns: tuple[str, ...], rows: Iterable[Row]) -> None:
        await self._for_chunks(_insert(table, columns), rows)

    async def update(self, table: type[Table], columns: tuple[str, ...], rows: Iterable[Row]) -> None:
        """Set the columns that are not the primary key, in the rows that it names."""
        await self._for_chunks(_update(table, columns), rows)

    async def delete(self, table: type[Table], keys: Iterable[Row]) -> None:
        await self._for_chunks(_delete(table), keys)

    async def _for_chunks(self, sql: str, rows: Iterable[Row]) -> None:
        async with Overlap() as saving:
            for chunk in chunks(rows, CHUNK // 4):
                await saving.start(partial(self.fetch, sql, given=chunk), is_last=len(chunk) < CHUNK // 4)


class Driver(Protocol):
    """Failures that a retry may get past leave a driver as `Unavailable`."""

    description: str  # with no password

    async def open(self) -> None:
        """Connect, and bring the tables up to date."""

    async def close(self) -> None: ...

    def back_up(self, copy: Path) -> None:
        """Needs no `open`, so it migrates nothing."""

    def connection(self) -> AbstractAsyncContextManager[Session]:
        """For a read of one statement."""

    def read_transaction(self) -> AbstractAsyncContextManager[Session]:
        """For reads that all see one moment."""

    def transaction(self) -> AbstractAsyncContextManager[Session]:
        """For writes, one at a time: committed and synced on leaving, undone by an exception."""


def _key(table: type[Table]) -> tuple[str, ...]:
    return tuple(column.name for column in Table.metadata.tables[str(table.__tablename__)].primary_key)


def _given(table: type[Table], columns: tuple[str, ...]) -> str:
    declared = Table.metadata.tables[str(table.__tablename__)].columns
    dialect = postgresql.dialect()  # type: ignore[no-untyped-call]
    types = (declared[name].type.compile(dialect).partition(" COLLATE")[0] for name in columns)
    return f"ROWS(:given, {', '.join(map(' '.join, zip(columns, types, strict=True)))}) AS given"


@cache
def _insert(table: type[Table], columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table.__tablename__} ({', '.join(columns)}) SELECT * FROM {_given(table, columns)}"


@cache
def _upsert(table: type[Table], columns: tuple[str, ...]) -> str:
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns if name not in _key(table))
    # SQLite needs the WHERE to tell ON CONFLICT from a join's ON.
    return f"{_insert(table, columns)} WHERE true ON CONFLICT ({', '.join(_key(table))}) DO UPDATE SET {changes}"


@cache
def _update(table: type[Table], columns: tuple[str, ...]) -> str:
    changes = ", ".join(f"{name} = given.{name}" for name in columns if name not in _key(table))
    same_key = " AND ".join(f"{table.__tablename__}.{name} = given.{name}" for name in _key(table))
    return f"UPDATE {table.__tablename__} SET {changes} FROM {_given(table, columns)} WHERE {same_key}"


@cache
def _delete(table: type[Table]) -> str:
    key = _key(table)
    return f"DELETE FROM {table.__tablename__} WHERE ({', '.join(key)}) IN (SELECT * FROM {_given(table, key)})"
