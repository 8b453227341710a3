"""One connection, spoken to in SQL that both databases take.

Parameters are `:named`. Two spellings of our own keep a statement the same whatever the size of its input, and two
keep its plan the same whatever the statistics:

    x IN :keys                           membership of a list
    ROWS(:given, a bigint, b text) AS g  a list of tuples as a table
    JOIN_IN_ORDER                        an inner join that the planner must not turn round
    INDEXED BY name                      as in SQLite; PostgreSQL needs no telling

The aggregate `AS_LINES(x)` joins texts in no order, each after a line break.

Under OR or CASE, write a scalar subquery: PostgreSQL may answer an EXISTS there by hashing the whole table.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Protocol

Row = Sequence[Any]

IN_LIST = re.compile(r"\bIN :(\w+)")
AS_LINES = re.compile(r"\bAS_LINES\(([\w.]+)\)")
ROWS = re.compile(r"\bROWS\(:(?P<parameter>\w+), (?P<columns>[^)]+)\)")


def rows_columns(match: re.Match[str]) -> list[list[str]]:
    """Return the name and type of each column that a match of ROWS declares."""
    return [column.split(maxsplit=1) for column in match["columns"].split(",")]


class JsonText(str):
    """An expression for `columns` whose values are long JSON texts, or NULL, which may come back empty."""

    __slots__ = ()


class Fetches(Protocol):
    async def fetch(self, sql: str, /, **parameters: Any) -> Sequence[Row]: ...


class Session(ABC):
    @abstractmethod
    async def fetch(self, sql: str, /, **parameters: Any) -> Sequence[Row]: ...

    @abstractmethod
    async def columns(self, select: Sequence[str], source: str, /, **parameters: Any) -> list[list[Any]]:
        """Return a large result, in no order, as one list for each expression: far cheaper than row by row."""

    @abstractmethod
    async def reserve_node_keys(self, count: int) -> Sequence[int]:
        """Return ascending keys that no node has ever had."""

    @abstractmethod
    async def lock_account(self, account: int) -> None:
        """Hold off the account's other writers until this transaction ends."""

    @abstractmethod
    async def try_lock_account(self, account: int) -> bool:
        """Take that lock if it is free, and say whether it was."""

    @abstractmethod
    def nodes_containing(self, text: str, sample: str) -> tuple[str, dict[str, Any]]:
        """Return a FROM clause for the nodes `n` whose search text holds the text, and its parameters.

        The sample of search texts changes only the speed: the index is asked for the trigrams that it lacks.
        """

    async def rows(self, select: Sequence[str], source: str, /, **parameters: Any) -> Iterable[Row]:
        """Return the result of `columns` row by row."""
        return zip(*await self.columns(select, source, **parameters), strict=True)


class Driver(Protocol):
    """Failures that a retry may get past leave a driver as `Unavailable`."""

    description: str  # with no password

    def is_serving_writes_in_turn(self) -> bool:
        """Say whether a waiting write is only behind this process's others, at the one connection that all share."""

    async def open(self) -> None:
        """Connect, and bring the tables up to date."""

    async def open_to_read(self) -> None:
        """Connect without making or upgrading a table, so that the release that owns them can still open them."""

    def is_outdated(self) -> bool:
        """Say whether it reads a copy, and the original has changed since."""

    async def close(self) -> None: ...

    def back_up(self, copy: Path) -> None:
        """Copy the database. This needs no `open`, so it migrates nothing."""

    def connection(self) -> AbstractAsyncContextManager[Session]:
        """Lend a session for a read of one statement."""

    def read_transaction(self) -> AbstractAsyncContextManager[Session]:
        """Lend a session whose reads all see one moment."""

    def transaction(self) -> AbstractAsyncContextManager[Session]:
        """Lend a session that writes. Leaving commits and syncs; an exception undoes."""
