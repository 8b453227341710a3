"""Following columns along the mappings of edges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Direction


class Hop(NamedTuple):
    """A live edge, seen from the node that a walk stands on."""

    far: int
    mappings: Sequence[ColumnMapping]
    is_complete: bool


class Place(NamedTuple):
    node: int
    column: str | None  # None: the node as a whole


class Move(NamedTuple):
    near: Place
    far: Place
    transformation: str
    source_column: str
    is_direct: bool  # the mapping names a destination column


def near_column(mapping: ColumnMapping, direction: Direction) -> str | None:
    """Return the column of a mapping that a walk in this direction meets first."""
    return mapping.source_column if direction is Direction.DOWNSTREAM else mapping.destination_column


class ColumnSource(Protocol):
    @property
    def direction(self) -> Direction: ...

    async def hops(self, keys: list[int]) -> Mapping[int, Sequence[Hop]]: ...

    async def declared(self, keys: list[int]) -> Mapping[int, Sequence[str]]: ...


class Vocabulary:
    """One node's column names. A name matches exactly first, then in any letter case."""

    def __init__(self, declared: Sequence[str]) -> None:
        self.declared = declared
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in declared:
            self._spellings[name.lower()].append(name)

    def meanings(self, name: str) -> Sequence[str]:
        """Return the columns that a name may mean. `Col` beside a declared `col` and `COL` may mean both."""
        spellings = self._spellings[name.lower()]
        if not spellings:
            spellings.append(name)
        return [name] if name in spellings else spellings


class ColumnGraph:
    """Loads mappings and declared columns as a walk comes to need them."""

    def __init__(self, source: ColumnSource) -> None:
        self._source = source
        self._direction = source.direction
        self._way_back = source.direction.opposite
        self._hops: dict[int, Sequence[Hop]] = {}
        self._vocabularies: dict[int, Vocabulary] = {}
        self._by_column: dict[int, dict[str | None, list[tuple[int, ColumnMapping]]]] = {}

    async def vocabulary(self, node: int) -> Vocabulary:
        await self._load_vocabularies([node])
        return self._vocabularies[node]

    async def mapped_columns(self, node: int) -> list[str]:
        await self._load_hops([node])
        return list(filter(None, self._by_column[node]))

    def hops(self, node: int) -> Sequence[Hop]:
        """Return the edges of a node that `moves` has been asked about."""
        return self._hops[node]

    async def moves(self, places: Collection[Place]) -> list[Move]:
        await self._load_hops(place.node for place in places)
        followed = [(place, *found) for place in places for found in self._mappings_at(place)]
        await self._load_vocabularies(far for _, far, _ in followed)
        return [
            self._move(place, Place(far, column), mapping)
            for place, far, mapping in followed
            for column in self._meanings(far, near_column(mapping, self._way_back))
        ]

    def _mappings_at(self, place: Place) -> Iterable[tuple[int, ColumnMapping]]:
        by_column = self._by_column[place.node]
        if place.column is None:
            return [found for mappings in by_column.values() for found in mappings]
        # Upstream, what the whole node depends on, each of its columns does.
        return [*by_column.get(place.column, ()), *by_column.get(None, ())]

    def _meanings(self, node: int, name: str | None) -> Sequence[str | None]:
        return [None] if name is None else self._vocabularies[node].meanings(name)

    def _move(self, near: Place, far: Place, mapping: ColumnMapping) -> Move:
        source = near if self._direction is Direction.DOWNSTREAM else far
        source_column = source.column or self._vocabularies[source.node].meanings(mapping.source_column)[0]
        return Move(near, far, mapping.transformation, source_column, mapping.destination_column is not None)

    async def _load_vocabularies(self, nodes: Iterable[int]) -> None:
        if missing := sorted({node for node in nodes if node not in self._vocabularies}):
            declared = await self._source.declared(missing)
            self._vocabularies.update({node: Vocabulary(declared.get(node, ())) for node in missing})

    async def _load_hops(self, nodes: Iterable[int]) -> None:
        missing = sorted({node for node in nodes if node not in self._hops})
        if not missing:
            return
        await self._load_vocabularies(missing)
        found = await self._source.hops(missing)
        for node in missing:
            self._hops[node] = found.get(node, ())
            by_column = self._by_column[node] = {}
            for hop in self._hops[node]:
                for mapping in hop.mappings:
                    for column in self._meanings(node, near_column(mapping, self._direction)):
                        by_column.setdefault(column, []).append((hop.far, mapping))
