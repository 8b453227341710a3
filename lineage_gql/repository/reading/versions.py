"""Every version that some nodes' rows had in a span of the past."""

from collections.abc import Collection, Iterable
from typing import Any, TypeVar

from lineage_gql.model.kinds import EdgeType
from lineage_gql.repository.hints import unindexed
from lineage_gql.repository.reading.nodes import WITH_RESOURCE
from lineage_gql.repository.reading.view import PastView
from lineage_gql.repository.reading.visible import (
    EDGE_COLUMNS,
    EDGES,
    NODE_CLAIMS,
    NODE_FACTS,
    NODES,
    OUTPUT_COLUMNS,
    GraphTable,
)
from lineage_gql.repository.rows import (
    EdgeRow,
    FactRow,
    GraphRow,
    MappingsRow,
    NodeClaimRow,
    NodeRow,
    OutputMappingsRow,
    Version,
)

AnyRow = TypeVar("AnyRow", bound=GraphRow)

_GIVEN_CLAIMS = "ROWS(:keys, source_id bigint, destination_id bigint, edge_type smallint, producer_id bigint) AS given"


class Versions:
    def __init__(self, view: PastView) -> None:
        self._view = view

    async def node_keys(self) -> list[int]:
        """Return the key of every node that the account had, in order."""
        source = self._view.visible.from_versions(NODES, "n.account_id = :account")
        return sorted({key for (key,) in await self._view.fetch(f"SELECT n.id {source}")})

    async def nodes(self, keys: Collection[int]) -> list[Version[NodeRow]]:
        source = self._view.visible.from_versions(NODES, "n.id IN :keys", WITH_RESOURCE)
        return await self._read(NodeRow, NODES, source, keys)

    async def claims(self, keys: Collection[int]) -> list[Version[NodeClaimRow]]:
        source = self._view.visible.from_versions(NODE_CLAIMS, "c.node_id IN :keys")
        return await self._read(NodeClaimRow, NODE_CLAIMS, source, keys)

    async def facts(self, keys: Collection[int], kinds: Iterable[int]) -> list[Version[FactRow]]:
        where = f"f.node_id IN :keys AND {unindexed('f.kind')} IN ({', '.join(map(str, kinds))})"
        return await self._read(FactRow, NODE_FACTS, self._view.visible.from_versions(NODE_FACTS, where), keys)

    async def edges(self, keys: Collection[int], end: str = "destination_id") -> list[Version[EdgeRow]]:
        return await self._read(EdgeRow, EDGES, self._view.visible.from_versions(EDGES, f"e.{end} IN :keys"), keys)

    async def mappings(self, claims: Iterable[Version[EdgeRow]]) -> list[Version[MappingsRow]]:
        on = """c.source_id = given.source_id AND c.destination_id = given.destination_id
            AND c.edge_type = given.edge_type AND c.producer_id = given.producer_id"""
        source = f"FROM {_GIVEN_CLAIMS} {self._view.visible.join_versions(EDGE_COLUMNS, on)}"
        return await self._read(MappingsRow, EDGE_COLUMNS, source, {claim.row.key for claim in claims})

    async def output_mappings(self, claims: Iterable[Version[EdgeRow]]) -> list[Version[OutputMappingsRow]]:
        on = "o.source_id = given.source_id AND o.job_id = given.destination_id AND o.producer_id = given.producer_id"
        source = f"FROM {_GIVEN_CLAIMS} {self._view.visible.join_versions(OUTPUT_COLUMNS, on)}"
        inputs = {claim.row.key for claim in claims if claim.row.edge_type == EdgeType.IS_READ_BY}
        return await self._read(OutputMappingsRow, OUTPUT_COLUMNS, source, inputs)

    async def nodes_with_expiries(self) -> set[int]:
        """Return the account's nodes that have a claim, or an input, whose time ran out in the span."""
        visible = self._view.visible
        selects = visible.expiring_in_span(NODE_CLAIMS, "node_id"), visible.expiring_in_span(EDGES, "destination_id")
        return {key for (key,) in await self._view.fetch(" UNION ".join(selects), end=self._view.span.end)}

    async def producer_names(self, keys: Collection[int]) -> dict[int, str]:
        return dict(map(tuple, await self._view.rows(["id", "name"], "FROM producers WHERE id IN :keys", keys)))

    async def _read(
        self, row_type: type[AnyRow], table: GraphTable, source: str, keys: Collection[Any]
    ) -> list[Version[AnyRow]]:
        fields = ("since", "until", *row_type._fields)
        select = ["r.uuid" if name == "resource_uuid" else f"{table.alias}.{name}" for name in fields]
        make: Any = row_type._make
        versions = [
            Version(since, until, make(row)) for since, until, *row in await self._view.rows(select, source, keys)
        ]
        await self._view.pace(len(versions))
        return versions
