"""An entity's edges, the graph around it, and a column's trace."""

from functools import cache, partial
from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import Response
from typing_extensions import TypedDict

from lineage_gql import mcon
from lineage_gql.model.kinds import Direction
from lineage_gql.repository.reading.lineage import Link, ReachedNode
from lineage_gql.server.rest.endpoint import AnyCase, Call, Depth, Endpoint, EntityId, Paged, fqn, graph_name
from lineage_gql.server.transport import json_response
from lineage_gql.traces import trace_page

_GRAPH = "/api/v1/lineage/visualization/graph/{entityId}"


class EdgesQuery(Paged):
    entity_id: EntityId


class GraphQuery(EdgesQuery):
    max_depth: Depth = 5


class DirectedGraphQuery(GraphQuery):
    direction: Annotated[Literal["DOWNSTREAM", "UPSTREAM", "BOTH"], AnyCase] = "BOTH"


class EntityEdge(TypedDict):
    id: str
    sourceEntityId: str
    sourceEntityFqn: str
    sourceEntityType: str
    targetEntityId: str
    targetEntityFqn: str
    targetEntityType: str
    lineageType: str
    lineageSource: str
    confidence: float


class GraphNode(TypedDict):
    id: str
    name: str
    type: str
    depth: int


class GraphEdge(TypedDict):
    sourceId: str
    targetId: str
    lineageType: str


class Graph(TypedDict):
    nodes: list[GraphNode]
    edges: list[GraphEdge]


class GraphMetadata(TypedDict):
    entityId: str
    direction: str
    maxDepth: int
    actualDepth: int
    totalNodes: int
    totalEdges: int
    truncated: bool


class GraphAnswer(TypedDict):
    graph: Graph
    metadata: GraphMetadata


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


async def direct_edges(direction: Direction, call: Call) -> Response:
    query = await call.parameters(EdgesQuery)
    root = await call.repository.finder.get(query.entity_id, "entityId")
    found = await call.repository.walks.lineage([root], direction, query.page, max_depth=1)
    is_downstream = direction is Direction.DOWNSTREAM
    links = [link for link in await found.edges() if (link.source if is_downstream else link.destination) == root.mcon]
    is_cut = found.has_next_page or (query.offset > 0 and found.total_nodes > 0)
    return json_response(list(map(_entity_edge, links)), headers={"X-Truncated": str(is_cut).lower()})


async def graph(direction: Direction | None, call: Call) -> GraphAnswer:
    query = await call.parameters(GraphQuery if direction else DirectedGraphQuery)
    asked = query.direction if isinstance(query, DirectedGraphQuery) else str(direction)
    root = await call.repository.finder.get(query.entity_id, "entityId")
    nodes: dict[int, ReachedNode] = {}
    links: dict[object, Link] = {}
    all_nodes: set[int] = set()
    all_edges: set[object] = set()
    walks = []
    for way in list(Direction) if asked == "BOTH" else [Direction(asked)]:
        found = await call.repository.walks.lineage([root], way, query.page, query.max_depth)
        for reached in await found.nodes():
            nodes[reached.node.key] = min(nodes.get(reached.node.key, reached), reached, key=lambda n: n.depth)
        links |= {link.key: link for link in await found.edges()}
        all_nodes.update(found.listed)
        all_edges.update(await found.edge_keys())
        walks.append(found)

    node_id = cache(mcon.node_id)
    return {
        "graph": {
            "nodes": [
                {"id": node_id(n.mcon), "name": graph_name(n.node), "type": n.object_type.upper(), "depth": n.depth}
                for n in sorted(nodes.values(), key=lambda reached: reached.depth)
            ],
            "edges": [
                {
                    "sourceId": node_id(link.source),
                    "targetId": node_id(link.destination),
                    "lineageType": link.lineage_type.name,
                }
                for link in links.values()
            ],
        },
        "metadata": {
            "entityId": root.node_id,
            "direction": asked,
            "maxDepth": query.max_depth,
            "actualDepth": max(walk.actual_depth for walk in walks),
            "totalNodes": len(all_nodes),
            "totalEdges": len(all_edges),
            "truncated": any(walk.truncated for walk in walks),
        },
    }


def _entity_edge(link: Link) -> EntityEdge:
    source, target = link.source_node, link.destination_node
    return {
        "id": mcon.edge_id(source.mcon, target.mcon, link.edge_type.name),
        "sourceEntityId": source.node_id,
        "sourceEntityFqn": fqn(source),
        "sourceEntityType": source.object_type,
        "targetEntityId": target.node_id,
        "targetEntityFqn": fqn(target),
        "targetEntityType": target.object_type,
        "lineageType": link.lineage_type.name,
        "lineageSource": link.lineage_source.name,
        "confidence": float(link.confidence),
    }


async def trace(direction: Direction, call: Call) -> TraceAnswer:
    query = await call.parameters(TraceQuery)
    root = await call.repository.finder.get(query.table_fqn, "tableFqn")
    found = await trace_page(call.repository, root, query.column_name, direction, query.page, query.depth, "columnName")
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


def _endpoints(direction: Direction) -> list[Endpoint]:
    way = direction.lower()
    edges = f"The entity's direct {way} edges. The header X-Truncated says whether the page left some out."
    walk = f"The graph {way} of the entity, which is in the edges but not in the nodes."
    edges_path = f"/v1/lineage/entity/{{entityId}}/{way}"
    columns = f"The columns {way} of one, and the neighbours that could not be traced."
    columns_path = f"/v1/catalog/lineage/column/{way}"
    return [
        Endpoint("GET", edges_path, edges, partial(direct_edges, direction), EdgesQuery, list[EntityEdge]),
        Endpoint("GET", f"{_GRAPH}/{way}", walk, partial(graph, direction), GraphQuery, GraphAnswer),
        Endpoint("GET", columns_path, columns, partial(trace, direction), TraceQuery, TraceAnswer),
    ]


endpoints = [
    *_endpoints(Direction.DOWNSTREAM),
    *_endpoints(Direction.UPSTREAM),
    # Last, or its entityId would swallow the others' endings.
    Endpoint("GET", _GRAPH, "The graph around the entity.", partial(graph, None), DirectedGraphQuery, GraphAnswer),
]
