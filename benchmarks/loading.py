"""Load the graph through the product's own write path."""

import gc

from benchmarks import graph as shape
from benchmarks.graph import Edge, Graph
from lineage_gql import Settings
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import ColumnMapping, Property
from lineage_gql.model.kinds import Completeness
from lineage_gql.model.times import DAY, from_datetime, system_clock
from lineage_gql.repository import Database

MAPPINGS = [ColumnMapping.of(name, name) for name in ("id", "amount", "updated_at")]


async def load(url: str, graph: Graph) -> None:
    """Does nothing if the database already holds the graph."""
    warehouse = ResourceRef(name="warehouse")
    async with (
        Database(Settings(database=url)) as database,
        database.repository(await database.keys.account()) as repository,
    ):
        if await repository.finder.find(shape.object_id(0)):
            return
        gc.disable()
        refs = [NodeRef(warehouse, shape.object_type(node), shape.object_id(node)) for node in range(graph.size)]
        yesterday = from_datetime(system_clock()) - DAY

        def node_write(node: int) -> NodeWrite:
            owner = shape.owner(node)
            return NodeWrite(refs[node], properties=[Property("owner", owner)] if owner else ())

        def edge_write(edge: Edge) -> EdgeWrite:
            columns = (MAPPINGS, Completeness.COMPLETE) if edge.has_columns else (None, None)
            ends = refs[edge.source], refs[edge.destination]
            return EdgeWrite(
                *ends, expire_at=yesterday if edge.has_expired else None, columns=columns[0], completeness=columns[1]
            )

        nodes, edges = list(map(node_write, graph.writing_order())), list(map(edge_write, graph.edges()))
        await repository.write([Batch("benchmark", nodes, edges, Lifetime.PERMANENT)])
        gc.enable()
