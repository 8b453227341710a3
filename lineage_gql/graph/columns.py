"""Following columns along the mappings of edges: one step, or the whole trace of a column."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.graph.hops import ColumnSource, Hop, Pace, Use, Uses, near_column
from lineage_gql.graph.vocabulary import NO_NAMES, Names, Vocabulary
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import ColumnRole, Direction, Transformation

# Between two chances for other requests to run. A hop may have thousands of mappings.
_STEPS_IN_A_TURN = 200
_HOPS_IN_A_TURN = 20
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
        self._way_back = source.direction.opposite
        self._hops: dict[int, Sequence[Hop]] = {}
        self._untraced: dict[int, list[int]] = {}
        self._unmatched: dict[Place, list[int]] = {}
        self._vocabularies: dict[int, Vocabulary] = {}
        self._uses: dict[int, Uses] = {}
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
        """Return the edges of a node that `moves` or `load_hops` has been asked about."""
        return self._hops[node]

    def untraced(self, node: int) -> Sequence[int]:
        """Return the far ends of those of its `hops` whose column lineage is missing or incomplete."""
        return self._untraced[node]

    def unmatched(self, place: Place) -> Sequence[int]:
        """Return the far ends of the copy rules' edges that may carry a column under a name that found no match.

        Ask `moves` about the place first.
        """
        return self._unmatched.get(place, ())

    async def wildcards(self, node: int) -> list[Use]:
        """Return the mappings of its `hops` that take every column of their source."""
        found = []
        for hop in self._hops[node]:
            found += [Use(hop.far, mapping) for mapping in hop.mappings.wildcards()]
            await self.pace(1)
        return found

    async def moves(self, places: Collection[Place], own_only: bool = False) -> list[Move]:
        """Return each step that a mapping allows from these places.

        With `own_only`, a column takes none of the steps that belong to its node as a whole.
        """
        await self._index_uses(places)
        followed: list[tuple[Place, Use]] = []
        for some in chunks(places, _STEPS_IN_A_TURN):
            uses = [(place, use) for place in some for use in self._sure_uses(place, own_only)]
            followed += uses
            await self.pace(len(uses))
        await self.load_vocabularies(use.far for _, use in followed)
        moves: list[Move] = []
        for steps in chunks(followed, _STEPS_IN_A_TURN):
            for place, use in steps:
                moves += self._moves_by(place, use)
            await self.pace(len(steps))
        return moves

    def _sure_uses(self, place: Place, own_only: bool) -> list[Use]:
        """Return a place's mappings, and set those aside that only say that a copy's columns do not match."""
        uses = self._uses[place.node].of(place.column, own_only)
        if doubtful := {use.far for use in uses if use.mapping.transformation == _UNMATCHED}:
            uses = [use for use in uses if use.mapping.transformation != _UNMATCHED]
            explained = {use.far for use in uses if place.column and use.mapping.is_loaded}
            self._unmatched[place] = sorted(doubtful - explained)
        return uses

    async def _index_uses(self, places: Collection[Place]) -> None:
        columns: dict[int, set[str | None]] = defaultdict(set)
        for node, column in places:
            columns[node].add(column)
        await self.load_hops(columns)
        work = (count for node, asked in columns.items() for count in self._uses[node].begin_index(asked))
        for counts in chunks(work, _HOPS_IN_A_TURN):
            await self.pace(sum(counts))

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
        missing = sorted({node for node in nodes if node not in self._hops})
        if not missing:
            return
        await self.load_vocabularies(missing)
        found = await self._read_hops(missing)
        for some in chunks(missing, _STEPS_IN_A_TURN):
            for node in some:
                self._hops[node] = hops = found.get(node, ())
                self._untraced[node] = [hop.far for hop in hops if not hop.is_complete]
                self._uses[node] = Uses(hops, self._vocabularies[node], self.direction)
            await self.pace(len(some))

    async def _read_hops(self, nodes: list[int], starred_only: bool = False) -> Mapping[int, Sequence[Hop]]:
        found = await self._source.hops(nodes, starred_only)
        if not self._left_out:
            return found
        return {near: [hop for hop in hops if (near, hop.far) not in self._left_out] for near, hops in found.items()}

    async def load_mapped_names(self, nodes: Iterable[int]) -> None:
        """Load the nodes' hops, and teach their vocabularies every name that those have at this end."""
        missing = [node for node in dict.fromkeys(nodes) if node not in self._have_mapped_names]
        await self.load_hops(missing)
        for node in missing:
            distinct: dict[str, None] = {}
            for hop in self._hops[node]:
                names = hop.mappings.near_names(self.direction)
                distinct |= dict.fromkeys(names)
                await self.pace(len(names))
            self._vocabularies[node].mapped = Names(list(distinct))
        self._have_mapped_names.update(missing)

    def _moves_by(self, near: Place, use: Use) -> Iterator[Move]:
        name, copies_struct = self._far_name(near, use), False
        if use.field and name is not None:
            # A field keeps its name inside a copy of its struct. Of any other use, it may be in the whole result.
            is_declared = self._vocabularies[use.far].declares(name + use.field)
            copies_struct = is_declared or use.mapping.is_copy
            if is_declared or use.mapping.how is Transformation.DIRECT_COPY:
                name += use.field
        for column in self._meanings(use.far, name):
            far = Place(use.far, column)
            source = near if self.direction is Direction.DOWNSTREAM else far
            source_column = source.column or self._vocabularies[source.node].meanings(use.mapping.source_column)[0]
            yield Move(near, far, use.mapping, source_column, copies_struct)

    def _far_name(self, near: Place, use: Use) -> str | None:
        if use.mapping.is_wildcard and use.mapping.destination_column == ANY_COLUMN:
            return near.column
        return near_column(use.mapping, self._way_back)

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
