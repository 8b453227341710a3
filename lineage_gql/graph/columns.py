"""Following columns along the mappings of edges: one step, or the whole trace of a column."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.graph.hops import NONE_ASKED, Asked, ColumnSource, Hop, Hops, Pace, Use, Uses, is_cut, near_column
from lineage_gql.graph.vocabulary import NO_NAMES, Names, Vocabulary
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import ColumnRole, Direction, Transformation

# Between two chances for other requests to run. A hop may have thousands of mappings.
_STEPS_IN_A_TURN = 200
_HOPS_IN_A_TURN = 20
# Each visit may read all of a node's mappings, so a node that a walk keeps coming back to has them all indexed.
_FEW_VISITS = 4
_FEW_COLUMNS = 16
_UNMATCHED = Transformation.UNMATCHED.value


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


class StarredColumn(NamedTuple):
    source: int
    place: Place
    is_loaded: bool  # by a loader


class ColumnGraph:
    """Loads mappings and declared columns as a walk comes to need them."""

    def __init__(self, source: ColumnSource, pace: Pace, left_out: Collection[tuple[int, int]] = ()) -> None:
        """`left_out` are edges not to follow, as (near end, far end)."""
        self.pace = pace
        self._left_out = left_out
        self._source = source
        self.direction = source.direction
        self._is_downstream = source.direction is Direction.DOWNSTREAM
        self._way_back = source.direction.opposite
        self._loading = asyncio.Lock()  # a query's fields resolve side by side
        self._hops: dict[int, Sequence[Hop]] = {}
        self._untraced: dict[int, Sequence[int]] = {}
        self._unmatched: dict[Place, list[int]] = {}
        self._vocabularies: dict[int, Vocabulary] = {}
        self._all_uses: dict[int, Uses] = {}
        self._visits: Counter[int] = Counter()
        self._have_mapped_names: set[int] = set()

    async def vocabulary(self, node: int) -> Vocabulary:
        await self.load_vocabularies([node])
        return self._vocabularies[node]

    async def mapped_columns(self, node: int) -> list[str]:
        await self.load_mapped_names([node])
        vocabulary = self._vocabularies[node]
        await self.pace(len(vocabulary.mapped))
        return list(dict.fromkeys(column for name in vocabulary.mapped if name for column in vocabulary.meanings(name)))

    def hops(self, node: int) -> Sequence[Hop]:
        """Return the edges of a node that `load_hops` has been asked about."""
        assert not is_cut(self._hops[node]), "`moves` loads only the mappings that it follows"
        return self._hops[node]

    def neighbours(self, node: int) -> list[int]:
        """Return the far ends of the edges of a node that `moves` or `load_hops` has been asked about."""
        return [hop.far for hop in self._hops[node]]

    def untraced(self, node: int) -> Sequence[int]:
        """Return the far ends of those of the edges whose column lineage is missing or incomplete."""
        return self._untraced[node]

    def unmatched(self, place: Place) -> Sequence[int]:
        """Return the far ends of the copy rules' edges that may carry a column under a name that found no match.

        Ask `moves` about the place first.
        """
        return self._unmatched.get(place, ())

    async def wildcards(self, node: int) -> list[Use]:
        """Return the mappings of its `hops` that take every column of their source."""
        found = []
        for hop in self.hops(node):
            found += [Use(hop.far, mapping) for mapping in hop.mappings.wildcards()]
            await self.pace(1)
        return found

    async def moves(self, places: Collection[Place], own_only: bool = False) -> list[Move]:
        """Return each step that a mapping allows from these places.

        With `own_only`, a column takes none of the steps that belong to its node as a whole.
        """
        by_node: dict[int, list[Place]] = defaultdict(list)
        for place in places:
            by_node[place.node].append(place)
        followed: dict[Place, list[Use]] = {}
        await self.load_vocabularies(by_node)
        async with self._loading:
            few = self._with_few_columns(by_node)
            await self._load_hops(by_node, few)
            for counts in chunks(self._find_uses(by_node, few, own_only, followed), _HOPS_IN_A_TURN):
                await self.pace(sum(counts))
        steps = [(place, use) for place in places for use in followed.get(place, ())]
        await self.load_vocabularies(use.far for _, use in steps)
        moves: list[Move] = []
        for some in chunks(steps, _STEPS_IN_A_TURN):
            for place, use in some:
                moves += self._moves_by(place, use)
            await self.pace(len(some))
        return moves

    def _with_few_columns(self, by_node: Mapping[int, list[Place]]) -> Asked:
        """Choose the nodes of which it is cheaper to find the asked columns' mappings than to index them all."""
        self._visits.update(by_node.keys())
        asked = (
            (node, [column.lower() for _, column in places if column is not None])
            for node, places in by_node.items()
            if len(places) <= _FEW_COLUMNS and self._visits[node] <= _FEW_VISITS and node not in self._all_uses
        )
        return {node: columns for node, columns in asked if len(columns) == len(by_node[node])}

    def _find_uses(
        self, by_node: Mapping[int, list[Place]], few: Asked, own_only: bool, found: dict[Place, list[Use]]
    ) -> Iterator[int]:
        """Fill in each place's mappings as the result is read. It counts the work, for the caller to pace."""
        for node, places in by_node.items():
            if not self._hops[node]:
                continue
            if (uses := self._all_uses.get(node)) is None:
                uses = Uses(self._vocabularies[node], self.direction, few.get(node))
                yield from map(uses.add, self._hops[node])
                if node not in few:
                    self._all_uses[node] = uses
            for place in places:
                found[place] = sure = self._without_unmatched(place, uses.of(place.column, own_only))
                yield len(sure)

    def _without_unmatched(self, place: Place, uses: list[Use]) -> list[Use]:
        """Set aside the mappings that only say that a copy's columns do not match."""
        if doubtful := [use.far for use in uses if use.mapping.transformation == _UNMATCHED]:
            uses = [use for use in uses if use.mapping.transformation != _UNMATCHED]
            explained = {use.far for use in uses if place.column and use.mapping.is_loaded}
            self._unmatched[place] = sorted(set(doubtful) - explained)
        return uses

    async def starred_columns(self, nodes: Collection[int]) -> list[StarredColumn]:
        """Return every column that a * or a loader copies from one of the nodes, and that would be lost with it."""
        copies: list[tuple[int, int, list[str | None], bool]] = []
        for node, hops in (await self._read_hops(sorted(nodes), starred_only=True)).items():
            for hop in hops:
                passing = [m for m in hop.mappings if m.passes_loss_on]
                names = [None if m.is_wildcard else m.destination_column for m in passing]
                copies.append((node, hop.far, names, any(m.is_loaded for m in passing)))
                await self.pace(len(names))
        await self.load_vocabularies(far for _, far, names, _ in copies if names)
        starred = []
        for node, far, names, is_loaded in copies:
            columns = (column for name in names for column in self._meanings(far, name))
            starred += [StarredColumn(node, Place(far, column), is_loaded) for column in columns]
            await self.pace(len(names))
        return starred

    async def load_hops(self, nodes: Iterable[int]) -> None:
        """Load the nodes' edges with all their mappings."""
        wanted = set(nodes)
        await self.load_vocabularies(wanted)
        async with self._loading:
            await self._load_hops(wanted)

    async def _load_hops(self, nodes: Collection[int], columns: Asked = NONE_ASKED) -> None:
        missing = sorted(node for node in nodes if node not in self._hops or is_cut(self._hops[node]))
        found = await self._read_hops(missing, columns=columns) if missing else {}
        for some in chunks(missing, _STEPS_IN_A_TURN):
            for node in some:
                self._hops[node] = hops = found.get(node, ())
                self._untraced[node] = [hop.far for hop in hops if not hop.is_complete] if hops else ()
            await self.pace(len(some))

    async def _read_hops(self, nodes: list[int], starred_only: bool = False, columns: Asked = NONE_ASKED) -> Hops:
        found = await self._source.hops(nodes, starred_only, columns)
        if not self._left_out:
            return found
        return {near: [hop for hop in hops if (near, hop.far) not in self._left_out] for near, hops in found.items()}

    async def load_mapped_names(self, nodes: Iterable[int]) -> None:
        """Load the nodes' hops, and teach their vocabularies every name that those have at this end."""
        missing = [node for node in dict.fromkeys(nodes) if node not in self._have_mapped_names]
        await self.load_hops(missing)
        for node in missing:
            distinct: dict[str, None] = {}
            for hop in self.hops(node):
                names = hop.mappings.near_names(self.direction)
                distinct |= dict.fromkeys(names)
                await self.pace(len(names))
            self._vocabularies[node].mapped = Names(list(distinct))
        self._have_mapped_names.update(missing)

    def _moves_by(self, near: Place, use: Use) -> list[Move]:
        far, mapping, field = use
        name, copies_struct = near_column(mapping, self._way_back), False
        if mapping.destination_column == ANY_COLUMN and mapping.is_wildcard:
            name = near.column
        if field and name is not None:
            # A field keeps its name inside a copy of its struct. Of any other use, it may be in the whole result.
            is_declared = self._vocabularies[far].declares(name + field)
            copies_struct = is_declared or mapping.is_copy
            if is_declared or mapping.how is Transformation.DIRECT_COPY:
                name += field
        moves = []
        for column in self._meanings(far, name):
            place = Place(far, column)
            node, source_column = near if self._is_downstream else place
            source_column = source_column or self._vocabularies[node].meanings(mapping.source_column)[0]
            moves.append(Move(near, place, mapping, source_column, copies_struct))
        return moves

    def _meanings(self, node: int, name: str | None) -> Sequence[str | None]:
        return [None] if name is None else self._vocabularies[node].meanings(name)

    async def load_vocabularies(self, nodes: Iterable[int]) -> None:
        if missing := sorted({node for node in nodes if node not in self._vocabularies}):
            declared = await self._source.declared(missing)
            self._vocabularies.update({node: Vocabulary(declared.get(node, NO_NAMES)) for node in missing})


class Arrival(NamedTuple):
    depth: int
    transformation: str


class Trace(NamedTuple):
    arrivals: dict[Place, Arrival]  # in order of depth; never the start
    moves: list[Move]
    untraced: list[int]  # neighbours on the way whose column lineage is missing or incomplete
    is_cut: bool
    roles: dict[Place, ColumnRole]
    unfollowed: list[Move]  # the steps whose roles were too weak
    reads: set[Move]  # the steps into readers that may show the column


async def trace(
    start: Place,
    graph: ColumnGraph,
    max_depth: int | None = None,
    weakest: ColumnRole = ColumnRole.NAMED,
    reads_among: Callable[[list[Move]], Awaitable[set[Move]]] | None = None,
) -> Trace:
    """Follow the steps whose role is strong enough, and those that `reads_among` says may show the value."""
    reads: set[Move] = set()
    followed_roles = list(ColumnRole)[: list(ColumnRole).index(weakest) + 1]
    unfollowed: list[Move] = []
    arrivals: dict[Place, Arrival] = {}
    moves: list[Move] = []
    untraced: set[int] = set()
    is_cut = False
    frontier = [start]
    depth = 0
    while frontier:
        depth += 1
        is_past_limit = max_depth is not None and depth > max_depth
        found = sorted(await graph.moves(frontier), key=_order)
        reads |= await reads_among(found) if reads_among else set()
        if weakest is not ColumnRole.NAMED:
            unfollowed += [move for move in found if move.mapping.role not in followed_roles and move not in reads]
            found = [move for move in found if move.mapping.role in followed_roles or move in reads]
        doubtful = {far for node in {place.node for place in frontier} for far in graph.untraced(node)}
        doubtful.update(far for place in frontier for far in graph.unmatched(place))
        if is_past_limit:
            is_cut = not doubtful <= untraced
        else:
            untraced |= doubtful
        frontier = []
        for move in found:
            await graph.pace(0)
            is_new = move.far != start and move.far not in arrivals
            if is_new and is_past_limit:
                is_cut = True
                continue
            moves.append(move)
            if is_new:
                arrivals[move.far] = Arrival(depth, move.mapping.transformation)
                frontier.append(move.far)
    return Trace(arrivals, moves, sorted(untraced), is_cut, await _roles(start, moves, graph.pace), unfollowed, reads)


async def _roles(start: Place, moves: list[Move], pace: Pace) -> dict[Place, ColumnRole]:
    """Give each place the role of its strongest route. A route is as strong as its weakest step."""
    moves_from: dict[Place, list[Move]] = defaultdict(list)
    for move in moves:
        moves_from[move.near].append(move)
    roles = {start: ColumnRole.VALUE}
    allowed = set()
    for role in ColumnRole:
        allowed.add(role)
        pending = list(roles)
        while pending:
            await pace(0)
            for move in moves_from[pending.pop()]:
                if move.far not in roles and move.mapping.role in allowed:
                    roles[move.far] = role
                    pending.append(move.far)
    return roles


def _order(move: Move) -> tuple[int, str, int, str, str]:
    return move.far.node, move.far.column or "", move.near.node, move.source_column, move.mapping.transformation
