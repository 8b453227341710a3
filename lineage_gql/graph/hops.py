"""Edges with their column mappings, as a walk meets them, and an index of one node's mappings by column."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from operator import attrgetter
from types import MappingProxyType
from typing import NamedTuple, Protocol

from lineage_gql.graph.mappings import StoredMappings, Wanted
from lineage_gql.graph.vocabulary import Names, Vocabulary
from lineage_gql.model.entities import ANY_COLUMN, WRITTEN, ColumnMapping
from lineage_gql.model.kinds import Direction
from lineage_gql.model.names import structs_around

# Takes the number of columns or mappings just handled. It lets other requests run, and stops one that is over budget.
Pace = Callable[[int], Awaitable[None]]

_IS_CUT = attrgetter("is_cut")
_DOWNSTREAM = Direction.DOWNSTREAM  # a member of an enum is slow to look up


class Hop(NamedTuple):
    """A live edge, seen from the node that a walk stands on."""

    far: int
    mappings: StoredMappings
    is_complete: bool
    is_to_job: bool = False
    may_restate: bool = False  # it leads to a job, and either is incomplete or may be dbt-ol's
    is_cut: bool = False  # it has only the mappings that may concern the columns that were asked about

    @property
    def is_only_written(self) -> bool:
        """Say whether a routine, a trigger or a script writes the table, and takes nothing from it."""
        return self.is_complete and {mapping.transformation for mapping in self.mappings} == {WRITTEN}


Hops = Mapping[int, Sequence[Hop]]  # by their near end
Asked = Mapping[int, Collection[str]]  # the columns to follow out of some nodes, in lower case
NONE_ASKED: Asked = MappingProxyType({})


def is_cut(hops: Sequence[Hop]) -> bool:
    return any(map(_IS_CUT, hops))


class ColumnSource(Protocol):
    @property
    def direction(self) -> Direction: ...

    async def hops(self, keys: list[int], starred_only: bool = False, columns: Asked = NONE_ASKED) -> Hops: ...

    async def declared(self, keys: list[int]) -> Mapping[int, Names]: ...


def near_column(mapping: ColumnMapping, direction: Direction) -> str | None:
    """Return the column of a mapping that a walk in this direction meets first."""
    return mapping.source_column if direction is _DOWNSTREAM else mapping.destination_column


class Use(NamedTuple):
    far: int
    mapping: ColumnMapping
    field: str = ""  # the rest of the path, such as `.city`, where the mapping names a struct around the column


class Uses:
    """The mappings of one node's hops, by the column at this end: all of them, or those that concern some columns."""

    __slots__ = ("_by_name", "_depths", "_direction", "_of_fields", "_vocabulary", "_wanted", "_wildcards")

    def __init__(self, vocabulary: Vocabulary, direction: Direction, columns: Collection[str] | None) -> None:
        self._vocabulary = vocabulary
        self._direction = direction
        self._wanted = None if columns is None else Wanted.around(columns)
        self._by_name: dict[str | None, list[Use]] = {}  # in lower case
        self._depths: set[int] = set()  # how deeply those names are nested
        self._of_fields: dict[str, list[Use]] | None = None  # by each struct around them, once one is asked for
        self._wildcards: list[Use] = []

    def add(self, hop: Hop) -> int:
        """Take in a hop's mappings, and count them."""
        direction = self._direction
        mappings = hop.mappings.starting_at(self._wanted, direction) if self._wanted else list(hop.mappings)
        for mapping in mappings:
            name = near_column(mapping, direction)
            if name == ANY_COLUMN and mapping.is_wildcard:
                self._wildcards.append(Use(hop.far, mapping))
                continue
            self._by_name.setdefault(name and name.lower(), []).append(Use(hop.far, mapping))
            if name:
                self._depths.add(name.count("."))
        return len(mappings)

    def of(self, column: str | None, own_only: bool = False) -> list[Use]:
        """Return the mappings that concern a column, its fields or the structs around it; with None, all of them."""
        if column is None:
            return [*(use for uses in self._by_name.values() for use in uses), *self._wildcards]
        uses = self._of_column(column)
        if self._depths - {column.count(".")}:
            uses += [*self._fields_by_struct().get(column.lower(), ()), *self._of_structs(column)]
        # Upstream, a column that the query makes itself does not come from its *.
        if self._wildcards and (self._direction is _DOWNSTREAM or not uses):
            uses += self._wildcards
        # Upstream, what the whole node depends on, each of its columns does.
        return uses if own_only or None not in self._by_name else uses + self._by_name[None]

    def _of_column(self, column: str) -> list[Use]:
        """Return the mappings that may mean this very column, where a table has both `id` and `ID`."""
        return [
            use
            for use in self._by_name.get(column.lower(), ())
            if (name := near_column(use.mapping, self._direction) or "") == column
            or column in self._vocabulary.meanings(name)
        ]

    def _fields_by_struct(self) -> dict[str, list[Use]]:
        if self._of_fields is None:
            self._of_fields = {}
            for name, uses in self._by_name.items():
                for struct in structs_around(name or ""):
                    self._of_fields.setdefault(struct, []).extend(uses)
        return self._of_fields

    def _of_structs(self, column: str) -> list[Use]:
        return [
            use._replace(field=column[len(struct) :])
            for struct in structs_around(column)
            if struct.lower() in self._by_name
            for spelling in self._vocabulary.meanings(struct)
            for use in self._of_column(spelling)
        ]
