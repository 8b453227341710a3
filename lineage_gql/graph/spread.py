"""How a change spreads from one asset to the next. docs/impact.md has the rules."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from lineage_gql.graph.columns import ColumnGraph, Move, Place
from lineage_gql.graph.ratings import SEVERITIES, Cause, Ratings, Reason, Route
from lineage_gql.model.entities import COPIES
from lineage_gql.model.kinds import Binding, ColumnRole, Severity

Children = Mapping[int, Sequence[int]]
# Finds those of the nodes that hold no data of their own: views and ephemeral models.
SeeThrough = Callable[[list[int]], Awaitable[Collection[int]]]


class Harm(Enum):
    LOST = auto()  # the column is gone; with no column, any may be
    CHANGED = auto()  # the column's values differ; with no column, the rows do
    FAILING = auto()  # no query of the node works
    UNTRACED = auto()  # nobody knows


class Taint(NamedTuple):
    place: Place
    harm: Harm


class _Hit(NamedTuple):
    """What a taint does to one neighbour."""

    near: Taint
    node: int
    reason: Reason
    taint: Taint | None = None  # what the neighbour passes on


_CAUSE_OF_LOSS = {
    Binding.NAMED: Cause.NAMES_LOST_COLUMN,
    Binding.FIXED_STAR: Cause.HAS_FIXED_SHAPE,
    Binding.INCREMENTAL_STAR: Cause.IS_INCREMENTAL,
    Binding.STAR: Cause.LOSES_COLUMN,
}


class Spread:
    """Walks breadth first over taints, so that a node's first route at each severity is a shortest.

    `children` has every child of the nodes that it lists. Those of any other node are read from the graph.
    """

    def __init__(
        self,
        roots: Collection[int],
        graph: ColumnGraph,
        children: Children,
        see_through: SeeThrough,
        any_column: bool = False,
    ) -> None:
        self._roots = set(roots)
        self._graph = graph
        self._children = children
        self._see_through = see_through
        # Where any column may change, all that is downstream is affected, and only what breaks is left to find.
        self._any_column = any_column
        self._routes: dict[Taint, Route] = {}
        self._ratings = Ratings()
        self._losing_sides: dict[int, list[Move]] = defaultdict(list)  # by the node that combines them

    async def rate(self, starts: Mapping[Taint, Route]) -> Ratings:
        frontier = [taint for taint, route in starts.items() if self._add(taint, route)]
        while frontier:
            hits = await self._hits(frontier)
            broken = {hit.node for hit in hits if SEVERITIES[hit.reason.cause] is Severity.BREAKING}
            failing = await self._see_through(sorted(broken - self._ratings.failing))
            frontier = []
            for hit in hits:
                route = (hit.node, self._routes[hit.near])
                if hit.node not in self._roots:
                    self._ratings.rate(hit.node, hit.reason, route)
                taints = [hit.taint] if hit.taint else []
                if hit.node in failing and SEVERITIES[hit.reason.cause] is Severity.BREAKING:
                    taints.append(Taint(Place(hit.node, None), Harm.FAILING))
                frontier += [taint for taint in taints if self._add(taint, route)]
        return self._ratings

    def _add(self, taint: Taint, route: Route) -> bool:
        """Record a taint, and say whether it is one to follow."""
        (node, column), harm = taint
        if taint in self._routes or (self._any_column and harm is Harm.CHANGED):
            return False
        self._routes[taint] = route
        if harm is Harm.LOST:
            self._ratings.lost[node].add(column)
        elif harm is Harm.FAILING:
            self._ratings.failing.add(node)
        if column is not None and not self._any_column:
            self._ratings.columns[node].add(column)
        return True

    async def _hits(self, frontier: list[Taint]) -> list[_Hit]:
        moves: dict[Place, list[Move]] = {t.place: [] for t in frontier if t.harm in (Harm.LOST, Harm.CHANGED)}
        for move in await self._graph.moves(moves):
            moves[move.near].append(move)
        await self._graph.load_hops(t.place.node for t in frontier if t.place.node not in self._children)
        hits: list[_Hit] = []
        for near in frontier:
            if near.harm is Harm.FAILING:
                hits += self._fail_readers(near)
            elif near.harm is Harm.UNTRACED:
                hits += self._taint_readers(near, Cause.IS_BELOW_UNTRACED)
            else:
                hits += self._follow_mappings(near, moves[near.place])
                hits += self._doubt_untraced_readers(near)
        return hits

    def _readers(self, node: int) -> Sequence[int]:
        return self._children[node] if node in self._children else [hop.far for hop in self._graph.hops(node)]

    def _fail_readers(self, near: Taint) -> Iterator[_Hit]:
        is_changed_asset = self._any_column and near.place.node in self._roots
        reason = Reason(Cause.READS_CHANGED_ASSET if is_changed_asset else Cause.READS_FAILING_VIEW)
        return (_Hit(near, reader, reason) for reader in self._readers(near.place.node))

    def _taint_readers(self, near: Taint, cause: Cause) -> Iterator[_Hit]:
        """Pass a harm to every reader as a whole, whichever columns it reads."""
        for reader in self._readers(near.place.node):
            yield _Hit(near, reader, Reason(cause), Taint(Place(reader, None), near.harm))

    def _follow_mappings(self, near: Taint, moves: list[Move]) -> Iterator[_Hit]:
        if near.harm is Harm.CHANGED and near.place.column is None:
            yield from self._taint_readers(near, Cause.DERIVES)
        for move in moves:
            if near.harm is Harm.LOST and _may_be_one_side(move):
                yield from self._lose_on_both_sides(near, move)
            if near.harm is Harm.LOST and move.mapping.binding in _CAUSE_OF_LOSS:
                reason = Reason(_CAUSE_OF_LOSS[Binding(move.mapping.binding)], near.place.column)
                yield _Hit(near, move.far.node, reason, Taint(move.far, _harm_after_loss(move)))
            elif move.mapping.role is not ColumnRole.NAMED or near.place.node in self._ratings.failing:
                cause = Cause.DERIVES_VALUES if move.mapping.role is ColumnRole.VALUE else Cause.CHOOSES_ROWS
                yield _Hit(near, move.far.node, Reason(cause, near.place.column), Taint(move.far, Harm.CHANGED))

    def _lose_on_both_sides(self, near: Taint, move: Move) -> Iterator[_Hit]:
        """Pass a loss on through a union or a natural join once it has come in twice, as it may have on every side."""
        sides = self._losing_sides[move.far.node]
        sides.append(move)
        if len(sides) == 1:
            return
        for side in (sides[0], move):
            yield _Hit(near, side.far.node, Reason(Cause.LOSES_COLUMN, near.place.column), Taint(side.far, Harm.LOST))

    def _doubt_untraced_readers(self, near: Taint) -> Iterator[_Hit]:
        for hop in self._graph.hops(near.place.node):
            if hop.is_complete:
                continue
            if self._any_column:
                yield _Hit(near, hop.far, Reason(Cause.MAY_NAME_LOST_COLUMN))
            else:
                yield _Hit(near, hop.far, Reason(Cause.IS_UNTRACED), Taint(Place(hop.far, None), Harm.UNTRACED))


def _may_be_one_side(move: Move) -> bool:
    """Say whether a * carries a column into one that another source may fill as well."""
    mapping = move.mapping
    is_carried = mapping.transformation in COPIES or mapping.source_column.lower() == mapping.destination_column
    return is_carried and mapping.binding in (Binding.FIXED_STAR, Binding.WHOLE_ROW)


def _harm_after_loss(move: Move) -> Harm:
    """Say what becomes of the destination's column. A table whose build fails keeps it, with stale values."""
    return Harm.LOST if move.mapping.passes_loss_on or move.copies_struct else Harm.CHANGED
