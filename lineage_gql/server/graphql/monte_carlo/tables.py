"""Relations as Monte Carlo's tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import ID, Parent
from strawberry.utils.str_converters import to_camel_case, to_snake_case

from lineage_gql.errors import BadInput, quoted
from lineage_gql.importers.push.batches import PRODUCER, QUERY_LOG_PRODUCER
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Claim, Node
from lineage_gql.model.names import TableName
from lineage_gql.model.text import check_text
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.search import NodeFilter, Search
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.declare import about, constant, derived, described, detail, fetched, resolver
from lineage_gql.server.graphql.monte_carlo import paging
from lineage_gql.server.graphql.monte_carlo.accounts import Warehouse
from lineage_gql.server.graphql.monte_carlo.paging import After, Connection, First, Offset, opaque
from lineage_gql.server.graphql.monte_carlo.placeholders.tables import UncollectedTable
from lineage_gql.server.graphql.monte_carlo.properties import ObjectProperty, properties_of
from lineage_gql.server.graphql.monte_carlo.search import keys_of, resource_keys
from lineage_gql.server.graphql.monte_carlo.versions import TableSchemaVersionConnection
from lineage_gql.server.graphql.scalars import UUID, DateTime

_SAME = "Only tables where it is this."
_Text = Annotated[str | None, about("Only tables where it is this, in any letter case.")]
_NeverTrue = Annotated[bool | None, about("True gives none: it is false for every table here.")]


class _Table(NamedTuple):
    node: Node
    claims: Sequence[Claim]
    description: str | None


def _table_type(node: Node) -> str:
    return (node.table_type or node.object_type).upper()


def _friendly_name(node: Node) -> str | None:
    return None if node.display_name == node.object_id else node.display_name


def _is_dynamic(node: Node) -> bool:
    return "dynamic" in (node.table_type or "")


# What each table shows in the field of the same name.
_VALUES: dict[str, Callable[[_Table], Any]] = {
    "full_table_id": lambda table: table.node.object_id,
    "project_name": lambda table: TableName.parse(table.node.object_id).database,
    "dataset": lambda table: TableName.parse(table.node.object_id).schema,
    "table_id": lambda table: TableName.parse(table.node.object_id).table,
    "table_type": lambda table: _table_type(table.node),
    "friendly_name": lambda table: _friendly_name(table.node),
    "dynamic_table": lambda table: _is_dynamic(table.node),
    "mcon": lambda table: table.node.mcon,
    "warehouse": lambda table: opaque("Resource", table.node.resource_id),
    "description": lambda table: table.description,
    "discovered_time": lambda table: min(claim.first_seen for claim in table.claims),
    "last_observed": lambda table: max(claim.last_seen for claim in table.claims),
}
_OF_CLAIMS = {"discovered_time", "last_observed"}


async def _filtered(
    repository: Repository,
    nodes: Sequence[Node],
    equal: Mapping[str, object],
    observed_after: int | None,
    order_by: str,
) -> list[Node]:
    """Apply the filters and the order of `getTables`, which no index serves.

    Keep the tables that have these values, texts in any letter case, and sort them as `-dataset,tableId` says.
    """
    order = _order(order_by)
    used = {*equal, *(name for name, _ in order), *(() if observed_after is None else ["last_observed"])}
    keys = [node.key for node in nodes]
    claims = await repository.nodes.claims(keys) if used & _OF_CLAIMS else {}
    details = await repository.nodes.details(keys) if "description" in used else {}
    tables = []
    for node in nodes:
        table = _Table(node, claims.get(node.key, ()), details[node.key].description if details else None)
        is_recent = observed_after is None or _VALUES["last_observed"](table) > observed_after
        if is_recent and all(_folded(_VALUES[name](table)) == _folded(value) for name, value in equal.items()):
            tables.append(table)
        await repository.view.pace(0)
    for name, is_descending in reversed(order):
        tables.sort(key=partial(_sort_key, name), reverse=is_descending)
    return [table.node for table in tables]


def _order(order_by: str) -> list[tuple[str, bool]]:
    order = {}
    for part in filter(None, map(str.strip, order_by.split(","))):
        name = to_snake_case(part.removeprefix("-"))
        if name not in _VALUES:
            raise BadInput(f"{quoted(part)} is not one of {', '.join(map(to_camel_case, _VALUES))}", "orderBy")
        order[name] = part.startswith("-")
    return list(order.items())


def _sort_key(name: str, table: _Table) -> tuple[bool, Any]:
    value = _folded(_VALUES[name](table))
    return value is None, value


def _folded(value: object) -> Any:
    return value.lower() if isinstance(value, str) else value


@strawberry.type
class _Relation:
    id: ID = derived(lambda node: opaque("WarehouseTable", node.node_id), "An opaque, stable id.")
    mcon: str | None = described("Its full identifier.")
    node_id: str | None = described("A UUID made from the MCON.")
    object_id: str | None = described("The same as fullTableId.")
    display_name: str | None = described("Its name, else its fullTableId.")
    full_table_id: str = derived("object_id", "`database:schema.table`, in lower case.")
    project_name: str | None = derived(lambda node: TableName.parse(node.object_id).database, "Its database.")
    dataset: str | None = derived(lambda node: TableName.parse(node.object_id).schema, "Its schema.")
    table_id: str | None = derived(lambda node: TableName.parse(node.object_id).table, "Its bare name.")
    table_type: str | None = derived(_table_type, "What it is today, such as TABLE or VIEW.")
    dynamic_table: bool = derived(_is_dynamic, "Whether its tableType says so.")
    friendly_name: str | None = derived(_friendly_name, "The name it was given.")

    @resolver(DateTime)
    @staticmethod
    async def discovered_time(node: Parent[Node], info: Info) -> int:
        """When one of its present producers first wrote it."""
        return min(claim.first_seen for claim in await info.context.claims(node))

    last_observed = fetched(Context.last_written, DateTime, "When a producer last wrote it.")
    description = detail("description", str | None, "What a person, dbt or pushed metadata says it is for.")
    warehouse = fetched(Context.resource, Warehouse, "Its resource.")
    object_properties = fetched(properties_of, list[ObjectProperty | None] | None, "Its properties, by name.")

    @resolver(TableSchemaVersionConnection | None)
    @staticmethod
    def versions(
        node: Parent[Node],
        offset: Offset = None,
        after: After = None,
        first: First = None,
        order_by: Annotated[str | None, about("Any order gives the same, since there is one.")] = None,
    ) -> Connection:
        """Its one version, which holds today's columns."""
        return paging.slice_of([node], first, after, offset)


@strawberry.type(description="A table, view or other relation.")
class WarehouseTable(_Relation, UncollectedTable):
    pass


WarehouseTableConnection = paging.connection_type(WarehouseTable, "table", "tables")


@strawberry.type(description="The result of deletePushIngestedTables.")
class DeletePushIngestedTables:
    success: bool | None = constant(True, "Always true: a failure is an error.")
    deleted_count: int | None = derived(lambda count: count, "How many of the tables had been pushed.")


@strawberry.type
class TableQueries:
    @resolver(WarehouseTable | None)
    async def get_table(
        self,
        info: Info,
        dw_id: Annotated[UUID | None, about("Its warehouse. Needed with fullTableId.")] = None,
        full_table_id: Annotated[str | None, about("`database:schema.table`, in any letter case.")] = None,
        mcon: Annotated[str | None, about("Its MCON, which wins over the other two.")] = None,
    ) -> Node | None:
        """One relation, or null when there is none."""
        finder = info.context.repository.finder
        if mcon:
            [node] = await finder.by_mcons([mcon], "mcon")
            return node if node and node.is_relation else None
        if not (full_table_id and dw_id):
            raise BadInput("give mcon, or fullTableId with dwId")
        check_text(full_table_id, "fullTableId")
        return (await finder.live_by_refs([NodeRef.of(ResourceRef(uuid=dw_id), "table", full_table_id)]))[0]

    @resolver(WarehouseTableConnection | None)
    async def get_tables(
        self,
        info: Info,
        dw_id: Annotated[UUID | None, about("Only in this warehouse.")] = None,
        search: Annotated[str | None, about("Only names that hold this, in any letter case.")] = None,
        mcons: Annotated[list[str | None] | None, about("Only these tables.")] = None,
        after: After = None,
        first: First = None,
        offset: Offset = None,
        order_by: Annotated[
            str | None, about("Fields, with commas between them and a - before a descending one.")
        ] = None,
        full_table_id: _Text = None,
        project_name: _Text = None,
        dataset: _Text = None,
        table_id: _Text = None,
        table_type: _Text = None,
        friendly_name: _Text = None,
        description: _Text = None,
        mcon: Annotated[str | None, about("Only this table.")] = None,
        warehouse: Annotated[ID | None, about("Only in the warehouse with this id.")] = None,
        dynamic_table: Annotated[bool | None, about(_SAME)] = None,
        discovered_time: Annotated[DateTime | None, about(_SAME)] = None,
        last_observed: Annotated[DateTime | None, about(_SAME)] = None,
        observed_after: Annotated[
            DateTime | None, about("Only those written after this.", name="lastObserved_Gt")
        ] = None,
        priority: Annotated[int | None, about("Any but 0 gives none.")] = None,
        is_deleted: _NeverTrue = None,
        is_excluded: _NeverTrue = None,
        is_monitored: _NeverTrue = None,
        tracked: _NeverTrue = None,
        freshness_anomaly: _NeverTrue = None,
        size_anomaly: _NeverTrue = None,
        freshness_size_anomaly: _NeverTrue = None,
        metric_anomaly: _NeverTrue = None,
        importance_score_is_custom: _NeverTrue = None,
        is_important_is_custom: _NeverTrue = None,
    ) -> Connection:
        """Relations, by bare name. With no orderBy, offset or filter on a field, a cursor outlasts any write."""
        repository = info.context.repository
        size = paging.page_size(first, repository.settings)
        keys = await keys_of(info, mcons)
        if mcon is not None:
            keys = [key for key in await keys_of(info, [mcon]) or () if keys is None or key in keys]
        anomalies = freshness_anomaly, size_anomaly, freshness_size_anomaly, metric_anomaly
        flags = is_deleted, is_excluded, is_monitored, tracked, importance_score_is_custom, is_important_is_custom
        if priority or any(anomalies) or any(flags):
            keys = []
        wanted = NodeFilter(
            (search or "").strip(), resources=await resource_keys(info, [dw_id] if dw_id else None), keys=keys
        )
        given = {
            "full_table_id": full_table_id,
            "project_name": project_name,
            "dataset": dataset,
            "table_id": table_id,
            "table_type": table_type,
            "friendly_name": friendly_name,
            "description": description,
            "warehouse": warehouse,
            "dynamic_table": dynamic_table,
            "discovered_time": discovered_time,
            "last_observed": last_observed,
        }
        equal = {name: value for name, value in given.items() if value is not None}
        if not (equal or order_by or offset or observed_after is not None or paging.is_numbered(after)):
            uuid, _, id_key = (paging.position(after, "table") or "").partition(" ")
            found = await repository.search.relations(wanted, (id_key, uuid), size + 1)
            return paging.connection(found, size, _cursor, is_later_page=bool(after))
        wanted = replace(wanted, text=wanted.text or table_id or full_table_id or dataset or project_name or "")
        everything = await repository.search.relations(wanted, ("", ""), repository.settings.max_walked_nodes + 1)
        repository.view.spend(len(everything))
        tables = await _filtered(repository, everything, equal, observed_after, order_by or "")
        return paging.slice_of(tables, size, after, offset)


def _cursor(node: Node) -> str:
    id_key, uuid = Search.position(node)
    return opaque("table", f"{uuid} {id_key}")


@strawberry.type
class TableMutations:
    @resolver(DeletePushIngestedTables | None)
    async def delete_push_ingested_tables(self, info: Info, mcons: Annotated[list[str], about("The tables.")]) -> int:
        """Remove all that was pushed about these tables, with their pushed edges. Other producers' claims stay."""
        return await info.context.repository.withdraw(mcons, [PRODUCER, QUERY_LOG_PRODUCER])
