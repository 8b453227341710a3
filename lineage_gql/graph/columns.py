"""Following columns along the mappings of edges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from lineage_gql.graph.vocabulary import Vocabulary, structs_around
from lineage_gql.model.entities import ANY_COLUMN, COPIES, ColumnMapping
from lineage_gql.model.kinds import Direction


class Hop(NamedTuple):
    """A live edge, seen from the node that a walk stands on."""

    far: int
    mappings: Sequence[ColumnMapping]
    is_complete: bool
    is_to_job: bool = False


class Place(NamedTuple):
    node: int
    column: str | None  # None: the node as a whole


class Move(NamedTuple):
    near: Place
    far: Place
    mapping: ColumnMapping
    source_column: str  # as the source spells it
    copies_struct: bool = False  # it carries a field inside a struct that the mapping copies whole

    @property
    def is_direct(self) -> bool:
        return self.mapping.destination_column is not None


def near_column(mapping: ColumnMapping, direction: Direction) -> str | None:
    """Return the column of a mapping that a walk in this direction meets first."""
    return mapping.source_column if direction is Direction.DOWNSTREAM else mapping.destination_column


class ColumnSource(Protocol):
    @property
    def direction(self) -> Direction: ...

    async def hops(self, keys: list[int], starred_only: bool = False) -> Mapping[int, Sequence[Hop]]: ...

    async def declared(self, keys: list[int]) -> Mapping[int, Sequence[str]]: ...


class _Use(NamedTuple):
    far: int
    mapping: ColumnMapping
    field: str = ""  # the rest of the path, such as `.city`, where the mapping names a struct around the column


class _Uses:
    """The mappings of one node's hops, by the column at this end."""

    def __init__(self, hops: Sequence[Hop], vocabulary: Vocabulary, direction: Direction) -> None:
        self._vocabulary = vocabulary
        self._is_downstream = direction is Direction.DOWNSTREAM
        self.by_column: dict[str | None, list[_Use]] = defaultdict(list)
        self._of_fields: dict[str, list[_Use]] = defaultdict(list)  # by each struct around them, in lower case
        self._wildcards: list[_Use] = []
        for hop in hops:
            for mapping in hop.mappings:
                self._add(_Use(hop.far, mapping), near_column(mapping, direction))

    def _add(self, use: _Use, name: str | None) -> None:
        if name is None:
            self.by_column[None].append(use)
        elif name == ANY_COLUMN and use.mapping.is_wildcard:
            self._wildcards.append(use)
        else:
            for column in self._vocabulary.meanings(name):
                self.by_column[column].append(use)
            for struct in structs_around(name) if "." in name else ():
                self._of_fields[struct.lower()].append(use)

    def of(self, column: str | None) -> list[_Use]:
        """Return the mappings that concern a column, its fields or the structs around it; with None, all of them."""
        if column is None:
            return [*(use for uses in self.by_column.values() for use in uses), *self._wildcards]
        uses = [*self.by_column.get(column, ()), *self._of_fields.get(column.lower(), ()), *self._of_structs(column)]
        # Upstream, a column that the query makes itself does not come from its *.
        if self._is_downstream or not uses:
            uses += self._wildcards
        # Upstream, what the whole node depends on, each of its columns does.
        return [*uses, *self.by_column.get(None, ())]

    def _of_structs(self, column: str) -> Iterator[_Use]:
        for struct in structs_around(column) if "." in column else ():
            for spelling in self._vocabulary.meanings(struct):
                yield from (use._replace(field=column[len(struct) :]) for use in self.by_column.get(spelling, ()))


class ColumnGraph:
    """Loads mappings and declared columns as a walk comes to need them."""

    def __init__(self, source: ColumnSource) -> None:
        self._source = source
        self._direction = source.direction
        self._way_back = source.direction.opposite
        self._hops: dict[int, Sequence[Hop]] = {}
        self._vocabularies: dict[int, Vocabulary] = {}
        self._uses: dict[int, _Uses] = {}

    async def vocabulary(self, node: int) -> Vocabulary:
        await self.load_vocabularies([node])
        return self._vocabularies[node]

    async def mapped_columns(self, node: int) -> list[str]:
        await self.load_hops([node])
        return list(filter(None, self._uses[node].by_column))

    def hops(self, node: int) -> Sequence[Hop]:
        """Return the edges of a node that `moves` or `load_hops` has been asked about."""
        return self._hops[node]

    async def moves(self, places: Collection[Place]) -> list[Move]:
        """Return each step that a mapping allows from these places."""
        await self.load_hops(place.node for place in places)
        followed = [(place, use) for place in places for use in self._uses[place.node].of(place.column)]
        await self.load_vocabularies(use.far for _, use in followed)
        return [move for place, use in followed for move in self._moves_by(place, use)]

    async def starred_columns(self, nodes: Collection[int]) -> list[tuple[int, Place]]:
        """Return each node with every column that a reader copies from it through a *, and would lose with it."""
        found = await self._source.hops(sorted(nodes), starred_only=True)
        copies = [
            (node, hop.far, None if mapping.is_wildcard else mapping.destination_column)
            for node, hops in found.items()
            for hop in hops
            for mapping in hop.mappings
            if mapping.passes_loss_on
        ]
        await self.load_vocabularies(far for _, far, _ in copies)
        return [(node, Place(far, column)) for node, far, name in copies for column in self._meanings(far, name)]

    async def load_hops(self, nodes: Iterable[int]) -> None:
        missing = sorted({node for node in nodes if node not in self._hops})
        if not missing:
            return
        await self.load_vocabularies(missing)
        found = await self._source.hops(missing)
        for node in missing:
            self._hops[node] = found.get(node, ())
            self._uses[node] = _Uses(self._hops[node], self._vocabularies[node], self._direction)

    def _moves_by(self, near: Place, use: _Use) -> Iterator[Move]:
        name, copies_struct = self._far_name(near, use), False
        if use.field and name is not None:
            # A field keeps its name inside a copy of its struct. Of any other use, it may be in the whole result.
            is_declared = self._vocabularies[use.far].declares(name + use.field)
            copies_struct = is_declared or use.mapping.transformation in COPIES
            if is_declared or use.mapping.transformation == "DIRECT_COPY":
                name += use.field
        for column in self._meanings(use.far, name):
            far = Place(use.far, column)
            source = near if self._direction is Direction.DOWNSTREAM else far
            source_column = source.column or self._vocabularies[source.node].meanings(use.mapping.source_column)[0]
            yield Move(near, far, use.mapping, source_column, copies_struct)

    def _far_name(self, near: Place, use: _Use) -> str | None:
        if use.mapping.is_wildcard and use.mapping.destination_column == ANY_COLUMN:
            return near.column
        return near_column(use.mapping, self._way_back)

    def _meanings(self, node: int, name: str | None) -> Sequence[str | None]:
        return [None] if name is None else self._vocabularies[node].meanings(name)

    async def load_vocabularies(self, nodes: Iterable[int]) -> None:
        if missing := sorted({node for node in nodes if node not in self._vocabularies}):
            declared = await self._source.declared(missing)
            self._vocabularies.update({node: Vocabulary(declared.get(node, ())) for node in missing})
