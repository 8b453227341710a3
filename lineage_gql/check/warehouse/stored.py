"""The stored database that a scratch one stands for, and what the graph has of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lineage_gql.check.migration.files import BOOKKEEPING
from lineage_gql.check.stored_graph import StoredGraph, resource_uuids
from lineage_gql.errors import BadInput, quoted, some_of
from lineage_gql.importers.warehouse.batches import Warehouse
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.entities import ANY_COLUMN, StoredSql
from lineage_gql.model.names import TableName

_PAGE = 200
_TYPES = sorted({*RELATION_TYPES - {"wildcard_table"}, "function", "procedure", "trigger"})
_SEARCH = """query ($types: [String], $resources: [String], $limit: Int!, $offset: Int!) {
  search(objectTypes: $types, resourceIds: $resources, offset: $offset, limit: $limit) {
    results { objectId objectType resourceId } } }"""
_DETAILS = """query ($nodes: [NodeInput!]!) { lineageNodes(nodes: $nodes) {
  mcon objectId objectType tableType file hasUpstreamNodes columns { name type } mappedColumns
  claims { producer lastSeen } storedSql { sql dialect database searchPath } } }"""
_READERS = """query ($asset: String!, $limit: Int!, $offset: Int!) {
  downstream(asset: $asset, maxDepth: 1, limit: $limit, offset: $offset) { hasNextPage edges { destination } } }"""
_SYSTEM_SCHEMAS = ("pg_catalog", "pg_temp", "information_schema")


@dataclass(eq=False)
class StoredObject:
    mcon: str
    name: TableName
    kind: str  # a table type, or a routine's node type
    columns: dict[str, str | None]  # with their types
    has_all_columns: bool
    definition: Sequence[StoredSql]
    is_from_catalog: bool  # `import warehouse` gave it, so it is spelt as the scratch database would spell it
    is_dbts: bool
    is_derived: bool  # something feeds it

    @property
    def ddl(self) -> str:
        return "\n".join(part.sql for part in self.definition)

    @property
    def is_relation(self) -> bool:
        return self.kind not in ("function", "procedure", "trigger")


class StoredDatabase(NamedTuple):
    resource: str  # its UUID
    name: str | None  # None: its tables are stored without one
    objects: list[StoredObject]


def is_one_schema(scratch: Warehouse) -> bool:
    """Say whether the scratch database is a schema, as MySQL's are."""
    return all(schema.database is None for schema in scratch.schemas) and scratch.default_schema is not None


async def stood_for(graph: StoredGraph, scratch: Warehouse, resource: str | None, name: str | None) -> StoredDatabase:
    """Load the stored database that has the scratch one's tables. Refuse if there is none, or several."""
    by_schema = is_one_schema(scratch)
    live = {(s.name.lower(), r.name.table.lower()) for s in scratch.schemas for r in s.relations}
    live = {(schema, table) for schema, table in live if table not in BOOKKEEPING}
    tables = {table for _, table in live}

    resources = await resource_uuids(graph, resource) if resource else None
    pages = graph.pages(_SEARCH, page_size=_PAGE, types=_TYPES, resources=resources)
    nodes: dict[tuple[str, str | None], list[dict[str, str]]] = defaultdict(list)
    shared: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for node in [node async for page in pages for node in page["results"]]:
        database, schema, table = _name_of(node, scratch)
        if schema in _SYSTEM_SCHEMAS or table in BOOKKEEPING or (not schema and table.startswith("pg_")):
            continue
        home = node["resourceId"], schema if by_schema else database
        nodes[home].append(node)
        if node["objectType"] in RELATION_TYPES and (
            table in tables if by_schema or not schema else (schema, table) in live
        ):
            shared[home].add(table)

    own_name = scratch.default_schema if by_schema else scratch.schemas[0].database
    chosen_resource, chosen = _choose(shared, len(tables), name and name.lower(), own_name and own_name.lower())
    wanted = [node for home in {(chosen_resource, chosen), (chosen_resource, None)} for node in nodes[home]]
    wanted.sort(key=lambda node: node["objectId"])
    objects: list[StoredObject] = []
    for start in range(0, len(wanted), _PAGE):
        page = await graph.ask(_DETAILS, nodes=wanted[start : start + _PAGE])
        objects += [_object(node, _name_of(node, scratch)) for node in page if node]
    return StoredDatabase(chosen_resource, chosen, objects)


async def readers_of(graph: StoredGraph, objects: Sequence[StoredObject]) -> set[str]:
    """Return the MCONs of what reads the objects directly."""
    walks = [await graph.ask_for_all(_READERS, ["edges"], asset=each.mcon) for each in objects]
    return {edge["destination"] for walk in walks for edge in walk["edges"]}


def _choose(
    shared: dict[tuple[str, str | None], set[str]], table_count: int, asked: str | None, own_name: str | None
) -> tuple[str, str | None]:
    """Choose a (resource, database) by the scratch database's tables that each has."""
    named = {resource for resource, name in shared if name}
    homes = [(resource, name) for resource, name in shared if name or resource not in named]
    if asked:
        homes = [home for home in homes if home[1] == asked]
    else:
        alike = [home for home in homes if 2 * len(shared[home]) > table_count] or homes
        homes = [home for home in alike if home[1] == own_name] or alike
    if not homes:
        which = f"no stored database called {quoted(asked)}" if asked else "no stored database"
        raise BadInput(f"{which} has any of the scratch database's tables; import it, and run the migrations", "URL")
    if len(homes) > 1:
        names = sorted({name or "one with no name" for _, name in homes})
        option = "--stands-for" if len(names) > 1 else "--resource"
        where = "" if len(names) > 1 else " in several resources"
        raise BadInput(f"the scratch database may stand for {some_of(names)}{where}; say which", option)
    return homes[0]


def _name_of(node: dict[str, Any], scratch: Warehouse) -> TableName:
    """Read a node's id. That of one of PostgreSQL's triggers is its table's, a dot and its own name."""
    if node["objectType"] != "trigger" or scratch.dialect != "postgresql":
        return TableName.parse(node["objectId"])
    table_id, _, trigger = node["objectId"].rpartition(".")
    table = TableName.parse(table_id)
    return table._replace(table=f"{table.table}.{trigger}")


def _object(node: dict[str, Any], name: TableName) -> StoredObject:
    declared = {column["name"].lower(): column["type"] for column in node["columns"]}
    mapped = dict.fromkeys(name.lower() for name in node["mappedColumns"] if name != ANY_COLUMN and "." not in name)
    claims = sorted(node["claims"], key=lambda claim: claim["lastSeen"])
    producers = [claim["producer"].partition(":")[0] for claim in claims]
    definers = [producer for producer in producers if producer in ("warehouse", "sql")]
    return StoredObject(
        mcon=node["mcon"],
        name=name,
        kind=(node["tableType"] or node["objectType"]).lower(),
        columns=declared or mapped,
        has_all_columns=bool(declared),
        definition=[StoredSql(p["sql"], p["dialect"], p["database"], p["searchPath"]) for p in node["storedSql"]],
        is_from_catalog=definers[-1:] == ["warehouse"] and bool(declared or node["storedSql"]),
        is_dbts=node["file"] is not None,
        is_derived=node["hasUpstreamNodes"],
    )
