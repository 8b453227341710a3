"""The mappings that concern each column of one node."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lineage_gql.graph.hops import Hop, Pace, near_column
from lineage_gql.graph.vocabulary import Vocabulary, structs_around
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import Direction

# Each time reads all of a node's mappings, so a node that a walk keeps coming back to has them all indexed.
_MOST_PARTIAL_INDEXES = 4


class Use(NamedTuple):
    far: int
    mapping: ColumnMapping
    field: str = ""  # the rest of the path, such as `.city`, where the mapping names a struct around the column


class Uses:
    """The mappings of one node's hops, by the column at this end. It holds those of the columns that were indexed."""

    def __init__(self, hops: Sequence[Hop], vocabulary: Vocabulary, direction: Direction) -> None:
        self._hops = hops
        self._vocabulary = vocabulary
        self._direction = direction
        self._families: set[str] = set()
        self._times_indexed = 0
        self._has_all = not hops
        self._by_column: dict[str | None, list[Use]] = defaultdict(list)
        self._of_fields: dict[str, list[Use]] = defaultdict(list)  # by each struct around them, in lower case
        self._wildcards: list[Use] = []

    async def index(self, columns: Collection[str | None], pace: Pace) -> None:
        """Get ready to be asked about these columns, where None stands for all."""
        families = {_family(column) for column in columns if column is not None}
        if self._has_all or (None not in columns and families <= self._families):
            return
        self._families |= families
        self._times_indexed += 1
        self._has_all = None in columns or self._times_indexed > _MOST_PARTIAL_INDEXES
        named = (name for name in self._vocabulary.mapped if self._has_all or _family(name) in self._families)
        wanted = {*named, ANY_COLUMN, None}
        for uses in (self._by_column, self._of_fields, self._wildcards):
            uses.clear()
        for hop in self._hops:
            mappings = hop.mappings.starting_at(wanted, self._direction)
            for mapping in mappings:
                self._add(Use(hop.far, mapping), near_column(mapping, self._direction))
            await pace(len(mappings))

    def _add(self, use: Use, name: str | None) -> None:
        if name is None:
            self._by_column[None].append(use)
        elif name == ANY_COLUMN and use.mapping.is_wildcard:
            self._wildcards.append(use)
        else:
            for column in self._vocabulary.meanings(name):
                self._by_column[column].append(use)
            for struct in structs_around(name) if "." in name else ():
                self._of_fields[struct.lower()].append(use)

    def of(self, column: str | None, own_only: bool = False) -> list[Use]:
        """Return the mappings that concern a column, its fields or the structs around it; with None, all of them."""
        if column is None:
            return [*(use for uses in self._by_column.values() for use in uses), *self._wildcards]
        uses = [*self._by_column.get(column, ()), *self._of_fields.get(column.lower(), ()), *self._of_structs(column)]
        # Upstream, a column that the query makes itself does not come from its *.
        if self._direction is Direction.DOWNSTREAM or not uses:
            uses += self._wildcards
        # Upstream, what the whole node depends on, each of its columns does.
        return uses if own_only else [*uses, *self._by_column.get(None, ())]

    def _of_structs(self, column: str) -> Iterator[Use]:
        for struct in structs_around(column) if "." in column else ():
            for spelling in self._vocabulary.meanings(struct):
                yield from (use._replace(field=column[len(struct) :]) for use in self._by_column.get(spelling, ()))


def _family(column: str) -> str:
    """Return what a column has in common with its other spellings, its fields and the structs around it."""
    return column.partition(".")[0].casefold()
