"""How a change spreads from one asset to the next. docs/impact.md has the rules."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from lineage_gql.graph.causes import Causes, Children, include, parents_first
from lineage_gql.graph.columns import ColumnGraph, Move, Place
from lineage_gql.graph.ratings import SEVERITIES, Cause, Findings, Reason, Route
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import COPIES
from lineage_gql.model.kinds import Binding, ColumnRole, Severity

# Finds those of the nodes that hold no data of their own: views and ephemeral models.
SeeThrough = Callable[[list[int]], Awaitable[Collection[int]]]


class Harm(IntEnum):  # which hashes far faster than an Enum
    LOST = auto()  # the column is gone; with no column, any may be
    CHANGED = auto()  # the column's values differ; with no column, the rows do
    FAILING = auto()  # no query of the node works
    UNTRACED = auto()  # nobody knows; with a column, the node is not even known to have it


class Taint(NamedTuple):
    place: Place
    harm: Harm


class Start(NamedTuple):
    taint: Taint
    route: Route
    causes: Causes


class _Hit(NamedTuple):
    """What a taint does to one neighbour."""

    near: Taint
    node: int
    reason: Reason
    taint: Taint | None = None  # what the neighbour passes on
    only: Causes | None = None  # where just some of the changes that bring the taint do this


_HITS_IN_A_TURN = 200  # before other requests may run
_TRACED = (Harm.LOST, Harm.CHANGED)  # the harms that follow mappings
_BREAKING = {cause for cause, severity in SEVERITIES.items() if severity is Severity.BREAKING}
_CAUSE_OF_LOSS = {
    Binding.NAMED: Cause.NAMES_LOST_COLUMN,
    Binding.FIXED_STAR: Cause.HAS_FIXED_SHAPE,
    Binding.INCREMENTAL_STAR: Cause.IS_INCREMENTAL,
    Binding.STAR: Cause.LOSES_COLUMN,
}


class Spread:
    """Walks breadth first over taints, so that a node's first route at each severity is a shortest.

    Several changes walk together, and each finds what it would alone. One that comes late to a taint waits, to go on
    with all the other latecomers. So no rule may depend on the order in which taints are met.
    `children` has every child of the nodes that it lists. Those of any other node are read from the graph.
    """

    def __init__(
        self,
        findings: Findings,
        graph: ColumnGraph,
        children: Children,
        see_through: SeeThrough,
        any_column: bool = False,
    ) -> None:
        self._findings = findings
        self._graph = graph
        self._children = children
        self._see_through = see_through
        # Where any column may change, all that is downstream is affected, and only what breaks is left to find.
        self._any_column = any_column
        self._routes: dict[Taint, Route] = {}
        self._causes: dict[Taint, Causes] = {}
        self._wave: dict[Taint, Causes] = {}  # the taints that are being followed, and for which changes
        self._frontier: dict[Taint, Causes] = {}  # those that nothing has followed yet
        self._late: dict[int, dict[Taint, Causes]] = defaultdict(dict)  # by node
        self._mentions: dict[int, dict[tuple[Taint, Move], None]] = defaultdict(dict)  # NAMED uses, by the node used
        self._is_see_through: dict[int, bool] = {}
        # By the node that combines sides: the changes that have come in, and the side on which each did so first.
        self._one_side_loses: dict[int, Causes] = {}
        self._first_sides: dict[int, list[tuple[Move, Causes]]] = defaultdict(list)

    async def rate(self, starts: Iterable[Start]) -> None:
        for start in starts:
            self._add(*start)
            await self._graph.pace(1)
        while self._frontier or self._late:
            while self._frontier:
                wave, self._frontier = self._frontier, {}
                await self._follow(wave)
            for node in self._tainted_nodes_in_order() if self._late else ():
                if node in self._late:
                    await self._follow(self._late.pop(node))

    def _tainted_nodes_in_order(self) -> list[int]:
        tainted = dict.fromkeys(taint.place.node for taint in self._routes)
        return parents_first(
            tainted, {node: [key for key in self._readers(node) if key in tainted] for node in tainted}
        )

    async def _follow(self, wave: dict[Taint, Causes]) -> None:
        self._wave = wave
        hits = await self._hits()
        await self._learn_which_are_see_through({hit.node for hit in hits if hit.reason.cause in _BREAKING})
        for some in chunks(hits, _HITS_IN_A_TURN):
            for near, node, reason, taint, only in some:
                route, causes = (node, self._routes[near]), only or wave[near]
                self._findings.rate(node, reason, route, causes)
                if taint:
                    self._add(taint, route, causes)
                if reason.cause in _BREAKING and self._is_see_through[node]:
                    self._add(Taint(Place(node, None), Harm.FAILING), route, causes)
            await self._graph.pace(0)

    async def _learn_which_are_see_through(self, nodes: set[int]) -> None:
        new = sorted(node for node in nodes if node not in self._is_see_through)
        found = await self._see_through(new)
        self._is_see_through |= {node: node in found for node in new}

    def _add(self, taint: Taint, route: Route, causes: Causes) -> None:
        """Record a taint, to be followed for those of the changes that have not brought it before."""
        (node, column), harm = taint
        known = self._causes.get(taint, 0)
        new = causes & ~known
        if not new or (self._any_column and harm is Harm.CHANGED):
            return
        self._routes.setdefault(taint, route)
        self._causes[taint] = known | new
        waiting = self._late[node] if known and taint not in self._frontier else self._frontier
        waiting[taint] = waiting.get(taint, 0) | new
        if harm is Harm.LOST:
            self._findings.lost[node][column] = known | new
        elif harm is Harm.FAILING:
            self._findings.failing[node] = known | new
        if column is not None and not self._any_column and self._findings.listing(node, new):
            self._findings.columns[node].add(column)

    async def _hits(self) -> list[_Hit]:
        wave = self._wave
        moves: dict[Place, list[Move]] = {t.place: [] for t in wave if t.harm in _TRACED}
        for move in await self._graph.moves(moves):
            moves[move.near].append(move)
        await self._graph.load_hops(t.place.node for t in wave if t.place.node not in self._children)
        hits: list[_Hit] = []
        for some in chunks(self._hits_of_wave(moves), _HITS_IN_A_TURN):
            hits += some
            await self._graph.pace(len(some))
        return hits

    def _hits_of_wave(self, moves: Mapping[Place, list[Move]]) -> Iterator[_Hit]:
        for near, causes in self._wave.items():
            place, harm = near
            if harm in _TRACED or place.node not in self._children:
                include(self._findings.traced, place.node, causes)
            if harm in _TRACED:
                yield from self._follow_mappings(near, moves[place])
                yield from self._doubt_untraced_readers(near)
            elif harm is Harm.FAILING:
                yield from self._fail_readers(near)
                yield from self._follow_mentions(near)
            else:
                cause = Cause.IS_BELOW_UNTRACED if place.column is None else Cause.MAY_USE_UNKNOWN_COLUMN
                yield from self._taint_readers(near, cause)

    def _readers(self, node: int) -> Sequence[int]:
        return self._children[node] if node in self._children else [hop.far for hop in self._graph.hops(node)]

    def _fail_readers(self, near: Taint) -> Iterator[_Hit]:
        is_changed_asset = self._any_column and self._wave[near] & self._findings.roots.get(near.place.node, 0)
        reason = Reason(Cause.READS_CHANGED_ASSET if is_changed_asset else Cause.READS_FAILING_VIEW)
        return (_Hit(near, reader, reason) for reader in self._readers(near.place.node))

    def _taint_readers(self, near: Taint, cause: Cause) -> Iterator[_Hit]:
        """Pass a harm to every reader as a whole, whichever columns it reads."""
        for reader in self._readers(near.place.node):
            yield _Hit(near, reader, Reason(cause, near.place.column), Taint(Place(reader, None), near.harm))

    def _follow_mappings(self, near: Taint, moves: list[Move]) -> Iterator[_Hit]:
        if near.harm is Harm.CHANGED and near.place.column is None:
            yield from self._taint_readers(near, Cause.DERIVES)
        for move in moves:
            if near.harm is Harm.LOST and _may_be_one_side(move):
                yield from self._lose_on_both_sides(near, move)
            if near.harm is Harm.LOST and move.mapping.binding in _CAUSE_OF_LOSS:
                reason = Reason(_CAUSE_OF_LOSS[Binding(move.mapping.binding)], near.place.column)
                yield _Hit(near, move.far.node, reason, Taint(move.far, _harm_after_loss(move)))
                continue
            causes = self._wave[near]
            if move.mapping.role is ColumnRole.NAMED:
                self._mentions[near.place.node][near, move] = None
                causes &= self._findings.failing.get(near.place.node, 0)
            if causes:
                yield _change_of_data(near, move, causes)

    def _follow_mentions(self, failing: Taint) -> Iterator[_Hit]:
        """Follow the mere mentions of a node's tainted columns, which count once it fails."""
        for near, move in self._mentions.get(failing.place.node, ()):
            if causes := self._wave[failing] & self._causes[near]:
                yield _change_of_data(near, move, causes)

    def _lose_on_both_sides(self, near: Taint, move: Move) -> Iterator[_Hit]:
        """Pass a loss on through a union or a natural join once it has come in twice, as it may have on every side."""
        node, causes = move.far.node, self._wave[near]
        again = causes & self._one_side_loses.get(node, 0)
        include(self._one_side_loses, node, causes)
        if again:
            reason = Reason(Cause.LOSES_COLUMN, near.place.column)
            for side, its_causes in (*self._first_sides[node], (move, again)):
                if its_causes & again:
                    yield _Hit(near, node, reason, Taint(side.far, Harm.LOST), its_causes & again)
        if causes != again:
            self._first_sides[node].append((move, causes & ~again))

    def _doubt_untraced_readers(self, near: Taint) -> Iterator[_Hit]:
        for reader in self._graph.untraced(near.place.node):
            if self._any_column:
                yield _Hit(near, reader, Reason(Cause.MAY_NAME_LOST_COLUMN))
            else:
                yield _Hit(near, reader, Reason(Cause.IS_UNTRACED), Taint(Place(reader, None), Harm.UNTRACED))


def _change_of_data(near: Taint, move: Move, causes: Causes) -> _Hit:
    cause = Cause.DERIVES_VALUES if move.mapping.role is ColumnRole.VALUE else Cause.CHOOSES_ROWS
    return _Hit(near, move.far.node, Reason(cause, near.place.column), Taint(move.far, Harm.CHANGED), causes)


def _may_be_one_side(move: Move) -> bool:
    """Say whether a * carries a column into one that another source may fill as well."""
    mapping = move.mapping
    is_carried = mapping.transformation in COPIES or mapping.source_column.lower() == mapping.destination_column
    return is_carried and mapping.binding in (Binding.FIXED_STAR, Binding.WHOLE_ROW)


def _harm_after_loss(move: Move) -> Harm:
    """Say what becomes of the destination's column. A table whose build fails keeps it, with stale values."""
    return Harm.LOST if move.mapping.passes_loss_on or move.copies_struct else Harm.CHANGED
