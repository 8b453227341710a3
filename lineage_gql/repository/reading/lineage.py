"""What is downstream, upstream or between. The walk finds keys; the rest loads only when asked for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from lineage_gql.graph.walk import Level, Walk, Within, between, walk
from lineage_gql.model.columnar import Columnar, Mapped
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType, LineageOrigin, LineageType, RuleKind
from lineage_gql.model.node_types import TRIGGER
from lineage_gql.model.paging import Page, check_not_negative
from lineage_gql.model.rules import RuleSet
from lineage_gql.model.text import check_name
from lineage_gql.repository.lookup_keys import search_form, search_text
from lineage_gql.repository.reading.blocked import blocked_warnings, collapsed_on_the_way
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.late_sources import late_warnings
from lineage_gql.repository.reading.neighbours import Neighbours
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import EdgeKey, Provenance

_EDGE_TYPES = {kind.value: kind for kind in EdgeType}
# An edge costs far less than a node, but is not free to ask for 1,000 times.
_EDGES_FOR_ONE_NODE = 10


_EdgeKeys = tuple[Sequence[int], Sequence[int], Sequence[int]]  # sources, destinations, edge types


class ReachedNode(NamedTuple):
    mcon: str
    object_id: str
    object_type: str
    display_name: str
    depth: int
    node: Node


class Link(NamedTuple):
    source: str
    destination: str
    edge_type: EdgeType
    lineage_type: LineageType
    lineage_source: LineageOrigin
    confidence: float
    source_node: Node
    destination_node: Node

    @property
    def key(self) -> EdgeKey:
        return self.source_node.key, self.destination_node.key, self.edge_type


class CollapsingNeighbours(Neighbours):
    """Passes through the nodes that rules collapse, as if edges led straight past them.

    It serves walks alone: its `hops` are those of the graph as it is stored.
    """

    def __init__(
        self, view: ReadView, nodes: Nodes, edges: Edges, direction: Direction, rules: RuleSet, kept: Collection[int]
    ) -> None:
        super().__init__(view, nodes, direction)
        self._edges = edges
        self._rules = rules
        self._met = set(kept)
        self._collapsed: dict[int, str] = {}  # the MCON of each
        self._out_of: dict[int, list[tuple[int, int]]] = defaultdict(list)  # each edge's far end and type

    @property
    def collapsed(self) -> list[int]:
        return list(self._collapsed)

    async def step(self, keys: list[int]) -> Level:
        live, beyond = await self._read(keys)
        while beyond:
            _, beyond = await self._read(beyond)
        edges = [(near, far, edge_type) for near in live for far, edge_type in self._past_collapsed(near)]
        near_ends, far_ends, edge_types = map(list, zip(*edges, strict=True)) if edges else ([], [], [])
        self.followed.add_level(near_ends, far_ends, edge_types)
        return Level(live, far_ends)

    async def _read(self, keys: list[int]) -> tuple[list[int], list[int]]:
        """Load the edges out of some nodes. Return the live ones, and the collapsed nodes that are met first now."""
        stored = self._edges.neighbours(self.direction)
        stored.left_out = self.left_out
        level = await stored.step(keys)
        for near, far, edge_type in zip(*await stored.followed.into(set(level.neighbours)), strict=True):
            self._out_of[near].append((far, edge_type))
        new = sorted(set(level.neighbours) - self._met)
        known = await self._nodes.load(new)
        self._met.update(new)
        for key in new:
            if self._rules.collapses(known[key]):
                self._collapsed[key] = known[key].mcon
            await self._view.pace(0)
        return level.live, [key for key in new if key in self._collapsed]

    def _past_collapsed(self, near: int) -> Iterator[tuple[int, int]]:
        """Yield a node's own edges to listed nodes, and a bridge to each that only collapsed ones lead to.

        A bridge shows the claims of an edge into its destination, the first by name, whichever way the walk goes.
        """
        own = [edge for edge in self._out_of[near] if edge[0] not in self._collapsed]
        yield from own
        joined = {near, *(far for far, _ in own)}
        last_hops: dict[int, list[EdgeKey]] = defaultdict(list)
        for far, last_hop in self._beyond_collapsed(near):
            if far not in joined:
                last_hops[far].append(last_hop)
        for far, hops in last_hops.items():
            self._edges.bridges[self.edge_key(near, far, EdgeType.IS_DOWNSTREAM)] = min(
                hops, key=lambda hop: (self._collapsed[hop[0]], hop[2])
            )
            yield far, EdgeType.IS_DOWNSTREAM

    def _beyond_collapsed(self, near: int) -> Iterator[tuple[int, EdgeKey]]:
        """Yield the listed nodes that collapsed ones lead to, each with the most downstream edge of a way there."""
        seen = set()
        entries = [(self._collapsed[far], kind, far) for far, kind in self._out_of[near] if far in self._collapsed]
        for _, entry_type, entry in sorted(entries):
            pending = [entry]
            while pending:
                if (through := pending.pop()) in seen:
                    continue
                seen.add(through)
                self._view.spend(len(self._out_of[through]))
                for far, edge_type in self._out_of[through]:
                    if far in self._collapsed:
                        pending.append(far)
                    elif self.direction is Direction.DOWNSTREAM:
                        yield far, self.edge_key(through, far, edge_type)
                    else:
                        yield far, self.edge_key(near, entry, entry_type)


class Lineage:
    def __init__(
        self, walks: "Walks", roots: Sequence[Node], neighbours: Neighbours, found: Walk, listed: list[int], page: Page
    ) -> None:
        self._walks = walks
        self._neighbours = neighbours
        self._depths = found.depths
        self.listed = listed
        self._page = page
        self._on_page = page.of(listed)
        self.roots = roots
        self.root = roots[0]
        self.total_nodes = len(listed)
        self.actual_depth = found.depths[listed[-1]] if listed else 0
        self.has_next_page = page.end < len(listed)
        self.truncated = found.is_cut or len(self._on_page) < len(listed)

    async def nodes(self) -> Sequence[ReachedNode]:
        nodes = await self._walks.nodes.listed(self._on_page)
        named = (Mapped(attrgetter(name), nodes) for name in ("mcon", "object_id", "object_type", "display_name"))
        return Columnar(ReachedNode, *named, Mapped(self._depths.__getitem__, self._on_page), nodes)

    async def edges(self, with_claims: bool = True) -> Sequence[Link]:
        """Return the edges whose far end is on this page, where the roots are on the first.

        Without claims, a link's type, source and confidence are None, and the walk has already read all the rest.
        """
        far_ends = {*self._on_page, *(root.key for root in self.roots if self._page.offset == 0)}
        sources, destinations, kinds = await self._edges_into(far_ends)
        known = await self._walks.nodes.load(chain(sources, destinations))
        nodes = [Mapped(known.__getitem__, column) for column in (sources, destinations)]
        mcons = (Mapped(attrgetter("mcon"), column) for column in nodes)
        claimed: list[Sequence[object]] = [[None] * len(kinds)] * len(Provenance._fields)
        if with_claims:
            keys = list(zip(sources, destinations, kinds, strict=True))
            best = await self._walks.edges.best_claims(keys)
            claims = Mapped(best.__getitem__, keys)
            claimed = [Mapped(attrgetter(name), claims) for name in Provenance._fields]
        return Columnar(Link, *mcons, Mapped(_EDGE_TYPES.__getitem__, kinds), *claimed, *nodes)

    async def warnings(self) -> list[str]:
        """Say what rules hid on the way, and which late sources it rests on."""
        neighbours, walks = self._neighbours, self._walks
        collapsed = neighbours.collapsed if isinstance(neighbours, CollapsingNeighbours) else []
        warnings = await blocked_warnings(walks.view, walks.nodes, [*self._depths, *collapsed], neighbours.direction)
        warnings += await late_warnings(walks.view, [*self._depths, *collapsed])
        return warnings + ([collapsed_on_the_way(await walks.nodes.listed(collapsed))] if collapsed else [])

    async def edge_keys(self) -> Iterator[EdgeKey]:
        """Return the keys of the edges of all pages."""
        return zip(*await self._all_edges(), strict=True)

    async def total_edges(self) -> int:
        sources, _, _ = await self._all_edges()
        return len(sources)

    async def _all_edges(self) -> _EdgeKeys:
        return await self._edges_into({*self.listed, *(root.key for root in self.roots)})

    async def _edges_into(self, far_ends: set[int]) -> _EdgeKeys:
        edges = await self._neighbours.followed.into(far_ends)
        self._walks.view.spend(len(edges.edge_types) // _EDGES_FOR_ONE_NODE)
        if self._neighbours.direction is Direction.DOWNSTREAM:
            return edges
        return edges.far_ends, edges.near_ends, edges.edge_types


class Walks:
    def __init__(self, view: ReadView, nodes: Nodes, edges: Edges) -> None:
        self.view = view
        self.nodes = nodes
        self.edges = edges

    async def lineage(
        self,
        roots: Sequence[Node],
        direction: Direction,
        page: Page,
        max_depth: int | None = None,
        object_types: Collection[str] | None = None,
        not_types: Collection[str] = (),
        matching: str | None = None,
    ) -> Lineage:
        page = page.checked(self.view.settings)
        neighbours = await self.listing_neighbours(direction, roots)
        found = await self.follow(roots, neighbours, max_depth)
        is_down = direction is Direction.DOWNSTREAM
        if written := await (self._not_fed(roots, found) if is_down else self.only_written(found, direction)):
            neighbours = await self.listing_neighbours(direction, roots)
            neighbours.left_out = written
            found = await self.follow(roots, neighbours, max_depth)
        listed = _beyond_roots(found)
        if object_types is not None or not_types:
            types = await self.nodes.types(listed)
            wanted = set(map(str.lower, types.values() if object_types is None else object_types))
            wanted -= set(map(str.lower, not_types))
            listed = [key for key in listed if types[key].lower() in wanted]
        if matching and matching.strip():
            listed = await self._with_words(listed, matching)
        return Lineage(self, roots, neighbours, found, listed, page)

    async def only_written(self, found: Walk, direction: Direction) -> set[tuple[int, int]]:
        """Return the edges by which an upstream walk went from a routine or a trigger to a table that it only writes.

        They are there so that the writer breaks with the table, which feeds nothing. Few walks meet one, so it is
        cheaper to walk again than to look at each level.
        """
        if direction is Direction.DOWNSTREAM or not (writers := await self.nodes.routines(_beyond_roots(found))):
            return set()
        hops = await self.edges.neighbours(direction).hops(writers)
        return {(writer, hop.far) for writer in hops for hop in hops[writer] if hop.is_only_written}

    async def _not_fed(self, roots: Sequence[Node], found: Walk) -> set[tuple[int, int]]:
        """Return the edges from triggers to their tables, where a walk reached a trigger only by what it writes."""
        # A table leads back to its trigger, so most walks need not ask what kinds of node they reached.
        if TRIGGER not in (await self.nodes.types(found.met_again)).values():
            return set()
        reached = _beyond_roots(found)
        routines = await self.nodes.routines(reached)
        triggers = [key for key, kind in (await self.nodes.types(routines)).items() if kind == TRIGGER]
        inputs = await self.edges.neighbours(Direction.UPSTREAM).hops(list(routines))
        tables = await self.edges.neighbours(Direction.DOWNSTREAM).hops(triggers)
        own = {(trigger, hop.far) for trigger in tables for hop in tables[trigger]}
        takes = {
            routine: {hop.far for hop in hops if not hop.is_only_written and (routine, hop.far) not in own}
            for routine, hops in inputs.items()
        }
        fed = {*reached, *(root.key for root in roots)} - {*routines}
        while more := {routine for routine in takes.keys() - fed if not fed.isdisjoint(takes[routine])}:
            fed |= more
        starts = {root.key for root in roots}
        return {(trigger, table) for trigger, table in own if trigger not in fed and table not in starts}

    async def _with_words(self, keys: list[int], text: str) -> list[int]:
        check_name(text, "matching", self.view.settings)
        words, known = search_form(text).split(), await self.nodes.load(keys)
        matches = []
        for key in keys:
            names = search_text(known[key].object_id, known[key].display_name)
            if all(word in names for word in words):
                matches.append(key)
            await self.view.pace(0)
        return matches

    async def between(self, source: Node, destination: Node, page: Page) -> Lineage:
        page = page.checked(self.view.settings)
        down, up = map(self.edges.neighbours, (Direction.DOWNSTREAM, Direction.UPSTREAM))
        on_route = await between(source.key, destination.key, down, up)
        neighbours = await self.listing_neighbours(Direction.DOWNSTREAM, [source, destination])
        found = await walk([source.key], Within(neighbours, on_route))
        return Lineage(self, [source], neighbours, found, _beyond_roots(found), page)

    async def listing_neighbours(self, direction: Direction, kept: Sequence[Node]) -> Neighbours:
        """Return neighbours that pass over collapsed nodes, but for these."""
        rules = await self.view.rules()
        if not rules.has(RuleKind.COLLAPSE):
            return self.edges.neighbours(direction)
        return CollapsingNeighbours(self.view, self.nodes, self.edges, direction, rules, [node.key for node in kept])

    async def walk(self, roots: Sequence[Node], direction: Direction, max_depth: int | None = None) -> Walk:
        return await self.follow(roots, self.edges.neighbours(direction), max_depth)

    async def follow(self, roots: Sequence[Node], neighbours: Neighbours, max_depth: int | None = None) -> Walk:
        """Walk along neighbours that the caller keeps, for the edges that were followed."""
        check_not_negative(max_depth, "maxDepth")
        return await walk([root.key for root in roots], neighbours, max_depth)


def _beyond_roots(found: Walk) -> list[int]:
    return [key for key, depth in found.depths.items() if depth]
