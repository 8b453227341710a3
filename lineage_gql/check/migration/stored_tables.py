"""Looking up the stored tables that a migration is about."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from lineage_gql.check.stored_graph import StoredGraph, resource_uuids
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Container
from lineage_gql.sql.tables import Reader, StoredTable

_PAGE = 200
_TABLE = "mcon objectId objectType tableType resourceName owners columns { name type } mappedColumns"
_SEARCH = """query ($text: String!, $types: [String], $resources: [String], $limit: Int!, $offset: Int!) {
  search(query: $text, objectTypes: $types, resourceIds: $resources, offset: $offset, limit: $limit) {
    results { objectId objectType resourceId } } }"""
_DETAILS = f"query ($nodes: [NodeInput!]!) {{ lineageNodes(nodes: $nodes) {{ {_TABLE} }} }}"
_READERS = f"""query ($asset: String!, $limit: Int!, $offset: Int!) {{
  downstream(asset: $asset, maxDepth: 1, limit: $limit, offset: $offset) {{
    hasNextPage edges {{ source edge {{ columns {{ sourceColumn isStarred }} destination {{ {_TABLE} }} }} }} }} }}"""


class StoredTables:
    """Holds one `StoredTable` for each node, however it was found."""

    def __init__(self, graph: StoredGraph) -> None:
        self._graph = graph
        self.by_mcon: dict[str, StoredTable] = {}

    async def load(self, names: Iterable[TableName], containers: Iterable[Container], resource: str | None) -> None:
        """Load every table with one of the names, in whatever schema, and all those in the containers."""
        resources = await resource_uuids(self._graph, resource) if resource else None
        found = []
        for table in dict.fromkeys(name.table for name in names):
            found += await self._called(table, resources)
        for container in dict.fromkeys(containers):
            found += await self._within(container, resources)
        for node in filter(None, await self._graph.ask(_DETAILS, nodes=found)):
            self._keep(node)

    async def load_readers(self, tables: Sequence[StoredTable], through_views: bool) -> None:
        """Load what reads each table, and with `through_views` what reads the views among those, and so on."""
        pending, seen = list(tables), set(tables)
        while pending:
            table = pending.pop()
            walk = await self._graph.ask_for_all(_READERS, ["edges"], asset=table.mcon)
            table.readers = [self._reader(link["edge"]) for link in walk["edges"] if link["source"] == table.mcon]
            if through_views:
                views = [reader.table for reader in table.readers if reader.table.is_view and reader.table not in seen]
                pending += views
                seen.update(views)

    async def _called(self, table: str, resources: list[str] | None) -> list[dict[str, str]]:
        found: list[dict[str, str]] = []
        async for page in self._search(table, resources):
            exact = [node for node in page["results"] if TableName.parse(node["objectId"]).table == table]
            if not exact:  # a search lists exact matches first
                break
            found += exact
        return found

    async def _within(self, container: Container, resources: list[str] | None) -> list[dict[str, str]]:
        pages = self._search(f"{container.schema or container.database}.", resources)
        found = [node async for page in pages for node in page["results"]]
        return [node for node in found if container.holds(TableName.parse(node["objectId"]))]

    def _search(self, text: str, resources: list[str] | None) -> AsyncIterator[Any]:
        return self._graph.pages(_SEARCH, page_size=_PAGE, text=text, types=sorted(RELATION_TYPES), resources=resources)

    def _reader(self, edge: dict[str, Any]) -> Reader:
        mappings = edge["columns"]
        columns = {mapping["sourceColumn"].lower() for mapping in mappings}
        return Reader(self._keep(edge["destination"]), columns, any(mapping["isStarred"] for mapping in mappings))

    def _keep(self, node: dict[str, Any]) -> StoredTable:
        declared = {column["name"].lower(): column["type"] for column in node["columns"]}
        mapped = dict.fromkeys(name.lower() for name in node["mappedColumns"] if name != ANY_COLUMN)
        columns = declared or mapped
        table = StoredTable(
            TableName.parse(node["objectId"]),
            node["mcon"],
            node["resourceName"],
            node["objectType"],
            is_view=(node["tableType"] or node["objectType"]).lower() == "view",
            # A field that is listed beside its struct is no column of its own.
            columns={
                name: kind for name, kind in columns.items() if "." not in name or name.split(".")[0] not in columns
            },
            has_all_columns=bool(declared),
            owners=node["owners"],
        )
        return self.by_mcon.setdefault(node["mcon"], table)
