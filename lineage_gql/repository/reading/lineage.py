"""What is downstream, upstream or between. The walk finds keys; the rest loads only when asked for."""

import asyncio
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lineage_gql.graph.walk import Walk, between, walk
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType, LineageOrigin, LineageType
from lineage_gql.model.paging import Page, check_not_negative
from lineage_gql.repository.drivers.session import Row, chunks, paced
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.snapshot import Snapshot
from lineage_gql.repository.rows import ENDS, EdgeKey

_EDGE_TYPES, _LINEAGE_TYPES, _ORIGINS = tuple(EdgeType), tuple(LineageType), tuple(LineageOrigin)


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


class Lineage:
    def __init__(
        self, walks: "Walks", roots: Sequence[Node], direction: Direction, found: Walk, listed: list[int], page: Page
    ) -> None:
        self._walks = walks
        self._direction = direction
        self._depths = found.depths
        self.listed = listed
        self._page = page
        self._on_page = page.of(listed)
        self._edges: list[Row] | None = None
        self._loading = asyncio.Lock()
        self.roots = roots
        self.root = roots[0]
        self.total_nodes = len(listed)
        self.actual_depth = found.depths[listed[-1]] if listed else 0
        self.has_next_page = page.end < len(listed)
        self.truncated = found.is_cut or len(self._on_page) < len(listed)

    async def nodes(self) -> list[ReachedNode]:
        known, depths = await self._walks.nodes.load(self._on_page), self._depths
        return [
            ReachedNode(node.mcon, node.object_id, node.object_type, node.display_name, depths[node.key], node)
            for node in map(known.__getitem__, self._on_page)
        ]

    async def edges(self) -> list[Link]:
        """Those whose far end is on this page, where the roots are on the first."""
        far_ends = {*self._on_page, *(root.key for root in self.roots if self._page.offset == 0)}
        far = 1 if self._direction is Direction.DOWNSTREAM else 0
        rows = [row for row in await self._edge_rows() if row[far] in far_ends]
        known = await self._walks.nodes.load(far_ends.union(row[1 - far] for row in rows))
        links: list[Link] = []
        async for chunk in paced(rows):
            links += [
                Link(s.mcon, d.mcon, _EDGE_TYPES[kind], _LINEAGE_TYPES[how], _ORIGINS[origin], abs(doubt), s, d)
                for source, destination, kind, doubt, origin, how in chunk
                for s, d in [(known[source], known[destination])]
            ]
        return links

    async def edge_keys(self) -> list[EdgeKey]:
        """Over all pages."""
        return [(row[0], row[1], row[2]) for row in await self._edge_rows()]

    async def total_edges(self) -> int:
        return len(await self._edge_rows())

    async def _edge_rows(self) -> list[Row]:
        async with self._loading:
            if self._edges is None:
                self._edges = await self._load_edge_rows()
        return self._edges

    async def _load_edge_rows(self) -> list[Row]:
        """Every edge from a node of the walk to a listed one, as its most confident claim."""
        near, _ = ENDS[self._direction]
        far = 1 if self._direction is Direction.DOWNSTREAM else 0
        far_ends = {*self.listed, *(root.key for root in self.roots)}
        select = ["source_id", "destination_id", "edge_type", "-confidence", "origin", "lineage_type"]
        source = f"FROM edges WHERE {near} IN :keys AND expire_at > :now"
        edges: list[Row] = []
        for keys in chunks(self._depths, 5000):
            claims = await self._walks.snapshot.rows(select, source, keys)
            last: Row = ()
            for claim in sorted(tuple(claim) for claim in claims if claim[far] in far_ends):
                if claim[:3] != last:
                    edges.append(claim)
                    last = claim[:3]
        return edges


class Walks:
    def __init__(self, snapshot: Snapshot, nodes: Nodes, edges: Edges) -> None:
        self.snapshot = snapshot
        self.nodes = nodes
        self._edges = edges

    async def lineage(
        self,
        roots: Sequence[Node],
        direction: Direction,
        page: Page,
        max_depth: int | None = None,
        object_types: Collection[str] | None = None,
    ) -> Lineage:
        page = page.checked(self.snapshot.settings)
        found = await self.walk(roots, direction, max_depth)
        listed = _beyond_roots(found)
        if object_types is not None:
            wanted, types = {kind.lower() for kind in object_types}, await self.nodes.types(listed)
            listed = [key for key in listed if types[key].lower() in wanted]
        return Lineage(self, roots, direction, found, listed, page)

    async def between(self, source: Node, destination: Node, page: Page) -> Lineage:
        page = page.checked(self.snapshot.settings)
        down, up = map(self._edges.heading, (Direction.DOWNSTREAM, Direction.UPSTREAM))
        found = await between(source.key, destination.key, down, up)
        return Lineage(self, [source], Direction.DOWNSTREAM, found, _beyond_roots(found), page)

    async def walk(self, roots: Sequence[Node], direction: Direction, max_depth: int | None = None) -> Walk:
        check_not_negative(max_depth, "maxDepth")
        return await walk([root.key for root in roots], self._edges.heading(direction), max_depth)


def _beyond_roots(found: Walk) -> list[int]:
    return [key for key, depth in found.depths.items() if depth]
