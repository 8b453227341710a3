"""A column's trace."""

from functools import partial

from pydantic import Field
from typing_extensions import TypedDict

from lineage_gql.model.kinds import Direction
from lineage_gql.server.rest.endpoint import Call, Endpoint
from lineage_gql.server.rest.parameters import Depth, EntityId, Paged, fqn


class TraceQuery(Paged):
    table_fqn: EntityId
    column_name: str = Field(min_length=1, description="Matched exactly first, then in any letter case.")
    depth: Depth = 5


class TraceNode(TypedDict):
    tableFqn: str
    columnName: str | None
    depth: int
    transformation: str


class TraceEdge(TypedDict):
    sourceTable: str
    sourceColumn: str
    targetTable: str
    targetColumn: str | None
    transformation: str


class TraceAnswer(TypedDict):
    rootTable: str
    rootColumn: str
    nodes: list[TraceNode]
    edges: list[TraceEdge]
    untraced: list[str]
    warnings: list[str]
    truncated: bool


async def trace(direction: Direction, call: Call) -> TraceAnswer:
    query = await call.parameters(TraceQuery)
    root = await call.repository.finder.get(query.table_fqn, "tableFqn")
    found = await call.repository.traces.trace(
        root, query.column_name, direction, query.page, query.depth, "columnName"
    )
    return {
        "rootTable": fqn(root),
        "rootColumn": found.root_column,
        "nodes": [
            {"tableFqn": fqn(n.node), "columnName": n.column_name, "depth": n.depth, "transformation": n.transformation}
            for n in found.nodes
        ],
        "edges": [
            {
                "sourceTable": fqn(link.source_node),
                "sourceColumn": link.source_column,
                "targetTable": fqn(link.destination_node),
                "targetColumn": link.destination_column,
                "transformation": link.transformation,
            }
            for link in found.edges
        ],
        "untraced": [fqn(node) for node in found.untraced_nodes],
        "warnings": found.warnings,
        "truncated": found.truncated,
    }


endpoints = [
    Endpoint(
        "GET",
        f"/v1/catalog/lineage/column/{direction.lower()}",
        f"The columns {direction.lower()} of one, and the neighbours that could not be traced.",
        partial(trace, direction),
        TraceQuery,
        TraceAnswer,
    )
    for direction in Direction
]
