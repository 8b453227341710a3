"""Edges with their column mappings, as a walk meets them."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from lineage_gql.graph.vocabulary import Names
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Direction

# Takes the number of columns or mappings just handled. It lets other requests run, and stops one that is over budget.
Pace = Callable[[int], Awaitable[None]]


class Wanted(NamedTuple):
    """Names of columns in lower case: some whole, and the beginnings of others."""

    names: frozenset[str]
    beginnings: tuple[str, ...] = ()


class Mappings(Protocol):
    """The mappings of one edge. Each use decodes them anew, since a walk follows few of those that it meets."""

    def __iter__(self) -> Iterator[ColumnMapping]: ...

    def near_names(self, direction: Direction) -> list[str]:
        """Return the column that each mapping names at the near end. A wildcard names none."""

    def wildcards(self) -> list[ColumnMapping]: ...

    def starting_at(self, wanted: Wanted, direction: Direction) -> list[ColumnMapping]:
        """Return the mappings whose `near_column` is wanted, in any letter case, or is None."""


class Hop(NamedTuple):
    """A live edge, seen from the node that a walk stands on."""

    far: int
    mappings: Mappings
    is_complete: bool
    is_to_job: bool = False
    may_restate: bool = False  # it leads to a job, and either is incomplete or may be dbt-ol's


class ColumnSource(Protocol):
    @property
    def direction(self) -> Direction: ...

    async def hops(self, keys: list[int], starred_only: bool = False) -> Mapping[int, Sequence[Hop]]: ...

    async def declared(self, keys: list[int]) -> Mapping[int, Names]: ...


def near_column(mapping: ColumnMapping, direction: Direction) -> str | None:
    """Return the column of a mapping that a walk in this direction meets first."""
    return mapping.source_column if direction is Direction.DOWNSTREAM else mapping.destination_column


async def near_names(hops: Sequence[Hop], direction: Direction, pace: Pace) -> list[str]:
    """Return each name that the mappings of some hops have at their near end, once."""
    distinct: dict[str, None] = {}
    for hop in hops:
        names = hop.mappings.near_names(direction)
        distinct |= dict.fromkeys(names)
        await pace(len(names))
    return list(distinct)
