"""Follow some changes downstream a level at a time, and ask `rules` what each hop does."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from lineage_gql.graph.columns import Move, Place
from lineage_gql.graph.walk import Children, flood, parents_first
from lineage_gql.impact import rules
from lineage_gql.impact.copies import Copies
from lineage_gql.impact.downstream import Downstream
from lineage_gql.impact.findings import Causes, Change, Findings, Hit, include
from lineage_gql.impact.rules import Effect, Harm
from lineage_gql.model.columnar import chunks
from lineage_gql.model.kinds import ChangeType, Severity
from lineage_gql.model.node_types import DATASETS, TRIGGER
from lineage_gql.repository import Repository

_MOST_TOGETHER = 4096  # keeps a set of causes within 512 bytes
_HOPS_IN_A_TURN = 200  # before other requests may run
_TRACED = (Harm.LOST, Harm.UNFILLED, Harm.RETYPED, Harm.CHANGED)  # the harms that follow mappings
_BREAKS_BY_NAME = (Harm.LOST, Harm.UNFILLED, Harm.RETYPED)
_MEET_THE_LOADER = (Harm.LOST, Harm.RETYPED)  # it copies NULLs and stale values like any others
_OF_A_WHOLE = (Harm.FAILING, Harm.UNFILLED, Harm.CHANGED)  # with no column, they hit every reader
_HARM_OF = {ChangeType.DATA_CHANGE: Harm.CHANGED, ChangeType.TYPE_CHANGE: Harm.RETYPED}  # any other is a loss


class Taint(NamedTuple):
    place: Place
    harm: Harm


Level = dict[Taint, Causes]
# A taint, where it arrives, what it does there, and for which changes. A plain tuple, since this is the hot loop.
_Step = tuple[Taint, Place, Effect, Causes]


async def rate(changes: Sequence[Change], below: Downstream, repository: Repository) -> list[Findings]:
    """Rate the changes in as few groups as can be followed together."""
    whole = [index for index, change in enumerate(changes) if change.assets and not change.columns]
    by_column = [index for index, change in enumerate(changes) if change.assets and change.columns]
    found = []
    for group in (*chunks(whole, _MOST_TOGETHER), *chunks(by_column, _MOST_TOGETHER)):
        findings = await Spread({index: changes[index] for index in group}, below, repository).run()
        found.append(findings)
        # A changed asset in a cycle may have a route from itself. Give it that of a change that rates it.
        alone: dict[int, Findings] = {}
        for root in findings.roots.keys() & findings.worst.keys():
            if (hit := findings.worst[root]).path()[0] == root:
                index = min(findings.indexes(findings.listing(root, findings.by_severity[hit.effect.severity][root])))
                if index not in alone:
                    alone[index] = await Spread({index: changes[index]}, below, repository).run()
                findings.worst[root] = alone[index].worst[root]
    return found


class Spread:
    """Walks breadth first over taints, so that a node's first route at each severity is a shortest.

    Several changes walk together, and each finds what it would alone. One that comes late to a taint waits, to go on
    with all the other latecomers. So no rule may depend on the order in which taints are met.
    """

    def __init__(self, changes: Mapping[int, Change], below: Downstream, repository: Repository) -> None:
        """The changes are given by index. Either all of them name columns, or none does."""
        self._changes = {1 << position: change for position, change in enumerate(changes.values())}
        self._below = below
        self._graph = below.graph
        self._nodes = repository.nodes
        self._copies = Copies(repository)
        self._deletions = sum(bit for bit, c in self._changes.items() if c.change_type is ChangeType.DELETION)
        self._copied: set[tuple[int, int]] = set()  # each asset that changes as a whole, with its copy
        roots = _by_root(self._changes)
        self._found = Findings(list(changes), roots, _unlisted(roots, sum(self._changes), below))
        # Where any column may change, all that is downstream is affected, and only what breaks is left to find.
        self._any_column = not any(change.columns for change in changes.values())
        # What breaks an asset within maxDepth may reach it by a route that leaves it. Then `_graph` has the readers.
        self._children = {} if self._any_column and below.listed.is_cut else below.children
        self._routes: dict[Taint, Hit] = {}
        self._causes: Level = {}  # of every taint that has been met
        self._next: Level = {}  # those that nothing has followed yet
        self._late: dict[int, Level] = defaultdict(dict)  # by node
        self._see_through: dict[int, str | None] = {}  # the type of each reader that may break. None: it holds data
        self._changed_datasets = {a.key for c in changes.values() for a in c.assets if a.object_type in DATASETS}
        self._joiners: dict[int, set[int]] = {}  # by dataset, those that read it only for some of their fields
        self._triggers = {a.key for change in changes.values() for a in change.assets if a.object_type == TRIGGER}
        self._mentions: dict[int, dict[tuple[Taint, Move], None]] = defaultdict(dict)  # by the node that is mentioned
        # By the node that combines sides: the changes that have come in, and the side on which each did so first.
        self._one_side_loses: dict[int, Causes] = {}
        self._first_sides: dict[int, list[tuple[Move, Causes]]] = defaultdict(list)

    async def run(self) -> Findings:
        for place, harm, route, causes in await self._starts():
            self._add(Taint(place, harm), route, causes)
            await self._graph.pace(1)
        while self._next or self._late:
            while self._next:
                level, self._next = self._next, {}
                await self._follow(level)
            for node in self._tainted_nodes_in_order() if self._late else ():
                if node in self._late:
                    await self._follow(self._late.pop(node))
        if self._any_column:
            _rate_as_derived(self._found, self._below.children)
        _rate_by_jobs(self._found, self._below)
        return self._found

    async def _starts(self) -> list[tuple[Place, Harm, Hit, Causes]]:
        breaking = {bit: c for bit, c in self._changes.items() if c.change_type.can_break}
        if self._any_column:
            roots = _by_root(breaking)
            for bit, change in breaking.items():
                for asset in change.assets:
                    if rules.goes_quietly(change.change_type, asset.object_type):
                        roots[asset.key] &= ~bit
            starts = [(Place(root, None), Harm.FAILING, Hit(root), causes) for root, causes in roots.items()]
            starred = await self._graph.starred_columns(roots)
            self._copied = {(root, place.node) for root, place, is_loaded in starred if is_loaded}
            await self._copies.load_edges(self._copied)
            for root, place, is_loaded in starred:
                causes = roots[root] & ~self._deletions if is_loaded else roots[root]  # see `without_source`
                starts.append((place, Harm.LOST, Hit(place.node, Hit(root)), causes))
            return starts
        starts = []
        for bit, change in self._changes.items():
            root, harm = change.assets[0].key, _HARM_OF.get(change.change_type, Harm.LOST)
            starts += [(Place(root, name), harm, Hit(root), bit) for name in change.columns or ()]
            starts += [(Place(root, name), Harm.UNTRACED, Hit(root), bit) for name in change.unknown_columns]
        return starts

    async def _follow(self, level: Level) -> None:
        """Load all that a level needs, rate its readers, and put what they pass on into the next."""
        await self._load_joiners(level)
        moves: dict[Place, list[Move]] = {
            place: []
            for place, harm in level
            if harm in _TRACED or harm is Harm.UNWRITABLE or self._joiners.get(place.node)
        }
        for move in await self._graph.moves(moves):
            moves[move.near].append(move)
        await self._graph.load_hops(place.node for place, _ in level if place.node not in self._children)
        await self._load_types(level, moves)
        await self._copies.load(move for place, harm in level if harm in _MEET_THE_LOADER for move in moves[place])
        for steps in chunks(self._steps(level, moves), _HOPS_IN_A_TURN):
            for near, far, effect, causes in steps:
                route, harm = self._routes[near], near.harm
                cause = effect.cause or (route.cause if harm in _BREAKS_BY_NAME else None)
                hit = Hit(far.node, route, effect, near.place.column, cause, harm is Harm.UNFILLED)
                self._found.rate(hit, causes)
                if effect.passes_on:
                    self._add(Taint(far, effect.passes_on), hit, causes)
                its_type = self._see_through.get(far.node)
                if rules.is_failing(effect.severity, its_type is None, harm):
                    self._add(Taint(Place(far.node, None), Harm.FAILING), hit, causes)
                elif its_type and rules.is_unfilled_throughout(effect, far.column, its_type):
                    self._add(Taint(Place(far.node, None), Harm.UNFILLED), hit, causes)
            await self._graph.pace(len(steps))

    async def _load_joiners(self, level: Level) -> None:
        """Find who reads a harmed dataset only for some fields. A graph without datasets pays no statement for it."""
        wholes = {
            node
            for (node, column), harm in level
            if column is None and node not in self._joiners
            if harm is Harm.CHANGED or node in self._changed_datasets or self._see_through.get(node) in DATASETS
        }
        await self._graph.load_hops(wholes)
        making_fields = sorted(node for node in wholes if any(h.mappings.has_fields for h in self._graph.hops(node)))
        types = await self._nodes.types(making_fields) if making_fields else {}
        for node in making_fields:
            hops = self._graph.hops(node) if types.get(node) in DATASETS else ()
            self._joiners[node] = {hop.far for hop in hops if hop.is_complete and rules.only_makes_fields(hop.mappings)}
            await self._graph.pace(len(hops))

    async def _load_types(self, level: Level, moves: Mapping[Place, list[Move]]) -> None:
        may_break: set[int] = set()
        for place, harm in level:
            if harm is Harm.FAILING or (harm is Harm.UNFILLED and place.column is None):
                may_break.update(self._readers(place.node))
            elif harm in _BREAKS_BY_NAME or harm is Harm.UNWRITABLE:
                may_break.update((move.far.node for move in moves[place]), self._graph.untraced(place.node))
        if new := sorted(node for node in may_break if node not in self._see_through):
            types = await self._nodes.see_through(new)
            self._see_through |= {node: types.get(node) for node in new}
            self._triggers.update(node for node, its_type in types.items() if its_type == TRIGGER)

    def _add(self, taint: Taint, route: Hit, causes: Causes) -> None:
        """Record a taint, to be followed for those of the changes that have not brought it before."""
        (node, column), harm = taint
        known = self._causes.get(taint, 0)
        new = causes & ~known
        if not new or (self._any_column and harm is Harm.CHANGED):
            return
        self._routes.setdefault(taint, route)
        self._causes[taint] = known | new
        waiting = self._late[node] if known and taint not in self._next else self._next
        waiting[taint] = waiting.get(taint, 0) | new
        if harm in _BREAKS_BY_NAME:
            include(self._found.lost[node], column, new)
            if route.cause and column:
                self._found.loaders.setdefault(Place(node, column.lower()), route.cause)
        elif harm is Harm.FAILING:
            self._found.failing[node] = known | new
        elif harm is Harm.UNWRITABLE:
            self._found.unwritable[node] = known | new
        if column is not None and not self._any_column and self._found.listing(node, new):
            self._found.columns[node].add(column)

    def _steps(self, level: Level, moves: Mapping[Place, list[Move]]) -> Iterator[_Step]:
        for near, causes in level.items():
            (node, column), harm = near
            if harm in _TRACED or node not in self._children:
                include(self._found.traced, node, causes)
            if effect := rules.on_every_reader(harm, column, node in self._triggers):
                if self._any_column and node not in self._triggers and causes & self._found.roots.get(node, 0):
                    effect = rules.READS_CHANGED_ASSET
                joiners = self._joiners.get(node, ()) if harm in _OF_A_WHOLE else ()
                for reader in self._readers(node):
                    if reader in joiners:
                        continue
                    far = Place(reader, None)
                    if orphaning := causes & self._deletions if (node, reader) in self._copied else 0:
                        yield near, far, rules.without_source(self._copies.loader(node, reader)), orphaning
                    if causes != orphaning:
                        yield near, far, effect, causes & ~orphaning
            if harm in _TRACED:
                for move in moves[near.place]:
                    if harm in _MEET_THE_LOADER and move.mapping.is_loaded:
                        yield from self._cross_copy(near, move, causes)
                        continue
                    if harm is Harm.LOST and rules.may_be_one_side(move.mapping):
                        yield from self._lose_on_every_side(near, move, causes)
                    elif harm in _BREAKS_BY_NAME and rules.is_packed(move.mapping):
                        include(self._found.packed, move.far, causes)
                    if effect := rules.through_mapping(harm, move.mapping, False, move.copies_struct):
                        yield near, move.far, effect, causes
                    else:
                        self._mentions[node][near, move] = None
                        yield from _mention(near, move, causes & self._found.failing.get(node, 0))
                for reader in self._graph.untraced(node):
                    if harm in _BREAKS_BY_NAME and not self._any_column:
                        include(self._found.untraced, (reader, near.place), causes)
                    yield near, Place(reader, None), rules.through_untraced_edge(self._any_column), causes
                for copy in self._graph.unmatched(near.place) if column else ():
                    if harm in _BREAKS_BY_NAME:
                        include(self._found.unmatched, (copy, near.place), causes)
                    yield near, Place(copy, None), rules.MAY_COPY_COLUMN, causes
            elif harm is Harm.FAILING:
                for mentioned, move in self._mentions.get(node, ()):
                    yield from _mention(mentioned, move, causes & self._causes[mentioned])
                if joiners := self._joiners.get(node, ()):
                    fields = (move.far for move in moves[near.place] if move.far.node in joiners)
                    yield from ((near, field, rules.LOSES_JOINED_FIELD, causes) for field in fields)
            elif harm is Harm.UNWRITABLE:
                for move in moves[near.place]:
                    if effect := rules.on_writer(move.mapping):
                        yield near, move.far, effect, causes

    def _cross_copy(self, near: Taint, move: Move, causes: Causes) -> Iterator[_Step]:
        column = self._copies.column(move)
        for may_be_renamed, some in ((False, causes & self._deletions), (True, causes & ~self._deletions)):
            for effect in rules.across_copy(near.harm, column, may_be_renamed) if some else ():
                load_fails = effect.severity is Severity.BREAKING
                yield near, Place(move.far.node, None) if load_fails else move.far, effect, some

    def _lose_on_every_side(self, near: Taint, move: Move, causes: Causes) -> Iterator[_Step]:
        """Pass a loss on through a union or a natural join once it has come in twice, as it may have on every side."""
        far = move.far
        again = causes & self._one_side_loses.get(far.node, 0)
        include(self._one_side_loses, far.node, causes)
        if again:
            for side, its_causes in (*self._first_sides[far.node], (move, again)):
                if its_causes & again:
                    yield near, side.far, rules.LOSES_COLUMN, its_causes & again
                    if side.near.node != move.near.node and side.far != far and rules.goes_by_position(move.mapping):
                        # The sides lose different places, so the columns between them shift.
                        yield near, Place(far.node, None), rules.DERIVES, its_causes & again
        if causes != again:
            self._first_sides[far.node].append((move, causes & ~again))

    def _readers(self, node: int) -> Sequence[int]:
        return self._children[node] if node in self._children else self._graph.neighbours(node)

    def _tainted_nodes_in_order(self) -> list[int]:
        tainted = dict.fromkeys(taint.place.node for taint in self._routes)
        children = {node: [key for key in self._readers(node) if key in tainted] for node in tainted}
        return parents_first(tainted, children)


def _mention(near: Taint, move: Move, failing: Causes) -> Iterator[_Step]:
    """Follow the mere mention of a tainted column, for the changes that also make its node fail."""
    if failing and (effect := rules.through_mapping(near.harm, move.mapping, source_fails=True)):
        yield near, move.far, effect, failing


def _by_root(changes: Mapping[Causes, Change]) -> dict[int, Causes]:
    roots: dict[int, Causes] = {}
    for bit, change in changes.items():
        for asset in change.assets:
            include(roots, asset.key, bit)
    return roots


def _unlisted(roots: Mapping[int, Causes], every_change: Causes, below: Downstream) -> dict[int, Causes]:
    """Return for each node the changes that reach it by no edge between assets."""
    if below.children is below.walked:
        return {}
    reached = flood(roots, below.children)
    return {key: missing for key in below.walked if (missing := every_change & ~reached.get(key, 0))}


def _rate_as_derived(found: Findings, children: Children) -> None:
    """Rate all that is downstream as AFFECTED, by a shortest route, where nothing more particular is known of it."""
    roots = found.roots
    queue = [Hit(root) for root in roots]
    hits: dict[int, Hit] = {}
    for parent in queue:
        for child in children[parent.node]:
            if child not in hits:
                hits[child] = hit = Hit(child, parent)
                if child not in roots:
                    queue.append(hit)
    if len(distinct := set(roots.values())) == 1:  # one change, which spares the flood
        causes = dict.fromkeys(hits, distinct.pop())
    else:
        causes = flood(roots, children)
    for root, own in roots.items():
        causes[root] = causes.get(root, 0) & ~own
        if not causes[root]:
            hits.pop(root, None)
    found.worst = hits | found.worst
    for node, particular in found.by_severity[Severity.AFFECTED].items():
        include(causes, node, particular)
    found.by_severity[Severity.AFFECTED] = causes


def _rate_by_jobs(found: Findings, below: Downstream) -> None:
    # A model is as badly hit as its run, which may know more where the model's own lineage is incomplete.
    for run in below.model_runs.keys() & found.set_aside.keys():
        for hit, causes in list(found.set_aside[run]):
            for model in below.model_runs[run]:
                found.rate(Hit(model, hit.previous, hit.effect, hit.column), causes & found.hitting(model))
    # A restating job that a change has come to is as badly hit as its outputs.
    for job, tables in below.restatements.restated.items():
        outputs = below.restatements.far_side(job)
        for table in filter(found.traced.__contains__, tables):
            own = found.traced[table] & found.roots.get(table, 0)
            for route, causes in ((Hit(table), own), (found.route_to(table), found.traced[table] & ~own)):
                for output, (severity, effect) in product(outputs, rules.WRITES.items()):
                    found.rate(Hit(job, route, effect), causes & found.by_severity[severity].get(output, 0))
