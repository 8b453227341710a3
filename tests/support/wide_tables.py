"""Graphs of wide tables, in which every edge maps every column. Table 0 is above all the others."""

from lineage_gql import Settings
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.kinds import Completeness
from lineage_gql.repository import Database

IMPACT = """{ impact(assets: ["db:wide.t0"], changeType: SCHEMA_CHANGE, columns: ["t0_column_7"]) {
    breakingCount affectedCount possibleCount unaffectedCount warnings
    assets { objectId severity columns reason } } }"""
_LAYER = 1000


def fan(table):
    """Return the parents of a table, where all read the first."""
    return {0}


def layers(table):
    """Return the parents of a table, where each reads two of the layer above."""
    layer, place = divmod(table - 1, _LAYER)
    return {1 + (layer - 1) * _LAYER + (place + step) % _LAYER for step in (0, 337)} if layer else {0}


async def load(url, size, parents_of, width=50):
    """Store table 0 and `size` tables below it, unless the database already holds them."""

    def ref(table):
        return NodeRef(ResourceRef(name="warehouse"), "table", f"db:wide.t{table}")

    def names(table):
        return [f"t{table}_column_{place}" for place in range(width)]

    def edge(parent, table):
        mappings = list(map(ColumnMapping.of, names(parent), names(table)))
        return EdgeWrite(ref(parent), ref(table), columns=mappings, completeness=Completeness.COMPLETE)

    async with (
        Database(Settings(database=url)) as database,
        database.repository(await database.keys.account()) as repository,
    ):
        if await repository.finder.find(ref(size).object_id):
            return
        for tables in chunks(range(size + 1), 500):
            nodes = [NodeWrite(ref(t), columns=[Column(name, "text", None) for name in names(t)]) for t in tables]
            edges = [edge(parent, table) for table in tables if table for parent in parents_of(table)]
            await repository.write([Batch("wide", nodes, edges, Lifetime.PERMANENT)])
