"""Edges: as a walk needs them, and whole."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from lineage_gql.graph.columns import Hop
from lineage_gql.model.entities import ColumnMapping, Edge, distinct_mappings
from lineage_gql.model.kinds import Completeness, Direction, EdgeType, LineageOrigin, LineageType
from lineage_gql.repository.reading.followed import Followed
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import (
    CLAIMS_TO_EDGES,
    ENDS,
    SAME_CLAIM,
    EdgeKey,
    EdgeRow,
    as_edge,
    parse_mappings,
    prefixed,
)
from lineage_gql.repository.tables import EXPIRES

_IS_COMPLETE = f"""CASE e.completeness WHEN {Completeness.COMPLETE} THEN 1 WHEN {Completeness.WITH_OUTPUTS} THEN
    coalesce((
        SELECT 0 FROM edges output WHERE output.source_id = e.destination_id AND output.expire_at > :now
            AND output.edge_type = {EdgeType.MODIFIES} AND output.producer_id = e.producer_id
            AND output.completeness <> {Completeness.COMPLETE} LIMIT 1
    ), 1) ELSE 0 END"""


class Heading(NamedTuple):
    """The live graph in one direction, as the algorithms of `graph/` ask for it."""

    view: ReadView
    nodes: Nodes
    direction: Direction
    followed: Followed

    async def step(self, keys: list[int]) -> tuple[Collection[int], Collection[int]]:
        near, far = ENDS[self.direction]
        self.view.spend(len(keys))
        # An expired node comes back as a row with no edge type, so a level takes one statement.
        source = f"""FROM (
            SELECT * FROM (SELECT {near} AS near, {far} AS far, edge_type FROM edges
                WHERE {near} IN :keys AND expire_at > :now ORDER BY 1, 2) AS live
            UNION ALL SELECT id, id, -1 FROM nodes INDEXED BY nodes_that_expire
            WHERE id IN :keys AND {EXPIRES} AND expire_at <= :now
        ) AS level"""
        columns = await self.view.columns(["near", "far", "edge_type"], source, keys)
        if -1 in columns[2]:
            expired = {key for key, kind in zip(columns[0], columns[2], strict=True) if kind == -1}
            keys = [key for key in keys if key not in expired]
            is_kept = [key not in expired for key in columns[0]]
            columns = [list(compress(column, is_kept)) for column in columns]
        self.followed.add_level(columns)
        return keys, columns[1]

    async def any_live(self, keys: list[int]) -> bool:
        sql = "SELECT 1 FROM nodes WHERE id IN :keys AND expire_at > :now LIMIT 1"
        return bool(await self.view.fetch(sql, keys=keys))

    async def hops(self, keys: list[int]) -> Mapping[int, Sequence[Hop]]:
        near, far = ENDS[self.direction]
        select = [f"e.{near}", f"e.{far}", "e.edge_type", "e.producer_id", _IS_COMPLETE, "c.mappings"]
        source = f"""FROM edges e JOIN_IN_ORDER nodes n ON n.id = e.{far} LEFT JOIN edge_columns c ON {SAME_CLAIM}
            WHERE e.{near} IN :keys AND e.expire_at > :now AND n.expire_at > :now"""
        claims = sorted(map(tuple, await self.view.rows(select, source, keys)))
        self.view.spend(len(claims))
        hops: dict[int, dict[tuple[int, int], Hop]] = defaultdict(dict)
        for node, neighbour, edge_type, _, is_complete, stored in claims:
            hop = Hop(neighbour, parse_mappings(stored), bool(is_complete))
            if other := hops[node].get((neighbour, edge_type)):
                mappings = distinct_mappings([*other.mappings, *hop.mappings])
                hop = Hop(neighbour, mappings, hop.is_complete or other.is_complete)
            hops[node][neighbour, edge_type] = hop
        return {node: list(found.values()) for node, found in hops.items()}

    async def declared(self, keys: list[int]) -> Mapping[int, Sequence[str]]:
        declared = await self.nodes.declared_columns(keys)
        return {key: [column.name for column in columns] for key, columns in declared.items()}


class Edges:
    def __init__(self, view: ReadView, nodes: Nodes) -> None:
        self._view = view
        self._nodes = nodes

    def heading(self, direction: Direction) -> Heading:
        return Heading(self._view, self._nodes, direction, Followed())

    async def load(self, keys: Collection[EdgeKey]) -> dict[EdgeKey, Edge]:
        source = f"FROM {CLAIMS_TO_EDGES} JOIN_IN_ORDER producers p ON p.id = e.producer_id"
        claims: dict[EdgeKey, dict[str, EdgeRow]] = defaultdict(dict)
        for producer, *fields in await self._view.rows(["p.name", *prefixed("e", EdgeRow._fields)], source, keys):
            row = EdgeRow._make(fields)
            claims[row[:3]][producer] = row
        nodes = await self._nodes.load(end for key in claims for end in key[:2])
        now = self._view.now
        return {key: as_edge(nodes[key[0]], nodes[key[1]], rows, now) for key, rows in claims.items()}

    async def best_claims(self, keys: Collection[EdgeKey]) -> dict[EdgeKey, tuple[LineageType, LineageOrigin, float]]:
        """The type, source and confidence of each edge's most confident claim."""
        select = [*prefixed("e", EdgeRow._fields[:3]), "e.confidence", "-e.origin", "-e.lineage_type"]
        claims = await self._view.rows(select, f"FROM {CLAIMS_TO_EDGES} WHERE e.expire_at > :now", keys)
        types, origins = tuple(LineageType), tuple(LineageOrigin)
        return {
            (source, destination, kind): (types[-how], origins[-origin], float(confidence))
            for source, destination, kind, confidence, origin, how in sorted(map(tuple, claims))
        }

    async def mappings(self, keys: Collection[EdgeKey]) -> dict[EdgeKey, list[ColumnMapping]]:
        """The union over each edge's live claims."""
        select = [*prefixed("e", EdgeRow._fields[:4]), "c.mappings"]
        source = f"FROM {CLAIMS_TO_EDGES} JOIN_IN_ORDER edge_columns c ON {SAME_CLAIM} WHERE e.expire_at > :now"
        mappings: dict[EdgeKey, list[ColumnMapping]] = {key: [] for key in keys}
        for source_key, destination, edge_type, _, stored in sorted(
            map(tuple, await self._view.rows(select, source, keys))
        ):
            mappings[source_key, destination, edge_type] += parse_mappings(stored)
        return {key: distinct_mappings(found) for key, found in mappings.items()}
