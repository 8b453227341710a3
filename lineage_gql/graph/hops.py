"""Edges with their column mappings, as a walk meets them, and an index of one node's mappings by column."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from lineage_gql.graph.mappings import StoredMappings, Wanted
from lineage_gql.graph.vocabulary import Names, Vocabulary
from lineage_gql.model.entities import ANY_COLUMN, WRITTEN, ColumnMapping
from lineage_gql.model.kinds import Direction
from lineage_gql.model.names import structs_around

# Takes the number of columns or mappings just handled. It lets other requests run, and stops one that is over budget.
Pace = Callable[[int], Awaitable[None]]

# Each time reads all of a node's mappings, so a node that a walk keeps coming back to has them all indexed.
_MOST_PARTIAL_INDEXES = 4
_MOST_COLUMNS_IN_PART = 16


class Hop(NamedTuple):
    """A live edge, seen from the node that a walk stands on."""

    far: int
    mappings: StoredMappings
    is_complete: bool
    is_to_job: bool = False
    may_restate: bool = False  # it leads to a job, and either is incomplete or may be dbt-ol's

    @property
    def is_only_written(self) -> bool:
        """Say whether a routine, a trigger or a script writes the table, and takes nothing from it."""
        return self.is_complete and {mapping.transformation for mapping in self.mappings} == {WRITTEN}


class ColumnSource(Protocol):
    @property
    def direction(self) -> Direction: ...

    async def hops(self, keys: list[int], starred_only: bool = False) -> Mapping[int, Sequence[Hop]]: ...

    async def declared(self, keys: list[int]) -> Mapping[int, Names]: ...


def near_column(mapping: ColumnMapping, direction: Direction) -> str | None:
    """Return the column of a mapping that a walk in this direction meets first."""
    return mapping.source_column if direction is Direction.DOWNSTREAM else mapping.destination_column


class Use(NamedTuple):
    far: int
    mapping: ColumnMapping
    field: str = ""  # the rest of the path, such as `.city`, where the mapping names a struct around the column


class Uses:
    """The mappings of one node's hops, by the column at this end. It holds those of the columns that were indexed."""

    __slots__ = ("_by_name", "_direction", "_hops", "_indexed", "_of_fields", "_times", "_vocabulary", "_wildcards")

    def __init__(self, hops: Sequence[Hop], vocabulary: Vocabulary, direction: Direction) -> None:
        self._hops = hops
        self._vocabulary = vocabulary
        self._direction = direction
        self._indexed: set[str] | None = set() if hops else None  # in lower case. None: all are
        self._times = 0
        self._by_name: dict[str | None, list[Use]] = {}  # in lower case
        self._of_fields: dict[str, list[Use]] | None = None  # by each struct around them, once one is asked for
        self._wildcards: list[Use] = []

    def begin_index(self, columns: Collection[str | None]) -> Iterable[int]:
        """Get ready to be asked about these columns, where None stands for all.

        The work is done as the result is read. It counts the mappings of one hop at a time, for the caller to pace.
        """
        if self._indexed is None:
            return ()
        asked = {column.lower() for column in columns if column is not None}
        if None not in columns and asked <= self._indexed:
            return ()
        self._indexed |= asked
        self._times += 1
        if None in columns or self._times > _MOST_PARTIAL_INDEXES or len(self._indexed) > _MOST_COLUMNS_IN_PART:
            self._indexed = None
        self._by_name, self._of_fields, self._wildcards = {}, None, []
        wanted = None if self._indexed is None else _overlapping(self._indexed)
        return (self._add(hop, wanted) for hop in self._hops)

    def _add(self, hop: Hop, wanted: Wanted | None) -> int:
        mappings = hop.mappings.starting_at(wanted, self._direction) if wanted else list(hop.mappings)
        for mapping in mappings:
            name = near_column(mapping, self._direction)
            if name == ANY_COLUMN and mapping.is_wildcard:
                self._wildcards.append(Use(hop.far, mapping))
            else:
                self._by_name.setdefault(name and name.lower(), []).append(Use(hop.far, mapping))
        return len(mappings)

    def of(self, column: str | None, own_only: bool = False) -> list[Use]:
        """Return the mappings that concern a column, its fields or the structs around it; with None, all of them."""
        if column is None:
            return [*(use for uses in self._by_name.values() for use in uses), *self._wildcards]
        uses = self._of_column(column)
        if len(self._by_name) > (1 if uses else 0):
            uses += [*self._fields_by_struct().get(column.lower(), ()), *self._of_structs(column)]
        # Upstream, a column that the query makes itself does not come from its *.
        if self._direction is Direction.DOWNSTREAM or not uses:
            uses += self._wildcards
        # Upstream, what the whole node depends on, each of its columns does.
        return uses if own_only else [*uses, *self._by_name.get(None, ())]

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


def _overlapping(columns: Collection[str]) -> Wanted:
    """Name some columns, the structs around them, the fields in them and the wildcard."""
    structs = (struct for column in columns for struct in structs_around(column))
    return Wanted(frozenset([*columns, *structs, ANY_COLUMN]), tuple(f"{column}." for column in columns))
