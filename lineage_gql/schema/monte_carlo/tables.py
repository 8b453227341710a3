"""Relations as Monte Carlo's tables."""

from typing import Annotated

import strawberry
from strawberry import ID, Parent

from lineage_gql.errors import BadInput
from lineage_gql.ingest.push.batches import PRODUCER, QUERY_LOG_PRODUCER
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Node, PropertyOfNode, Resource
from lineage_gql.model.names import TableName
from lineage_gql.model.text import check_text
from lineage_gql.repository.reading.catalog import Catalog, NodeFilter
from lineage_gql.schema.context import Info
from lineage_gql.schema.declare import about, constant, derived, described, resolver
from lineage_gql.schema.monte_carlo import paging
from lineage_gql.schema.monte_carlo.accounts import Warehouse
from lineage_gql.schema.monte_carlo.paging import After, Connection, First, PageInfo, opaque
from lineage_gql.schema.monte_carlo.placeholders.uncollected import UncollectedTable
from lineage_gql.schema.monte_carlo.properties import ObjectProperty, properties_of
from lineage_gql.schema.monte_carlo.search import keys_of, resource_keys
from lineage_gql.schema.monte_carlo.versions import TableSchemaVersionConnection
from lineage_gql.schema.scalars import UUID, DateTime


@strawberry.type
class _Relation:
    id: ID = derived(lambda node: opaque("WarehouseTable", node.node_id), "An opaque, stable id.")
    mcon: str | None = described("Its full identifier.")
    node_id: str | None = described("A UUID made from the MCON.")
    object_id: str | None = described("The same as fullTableId.")
    display_name: str | None = described("Its name, else its fullTableId.")
    full_table_id: str = derived(lambda node: node.object_id, "`database:schema.table`, in lower case.")
    project_name: str | None = derived(lambda node: TableName.parse(node.object_id).database, "Its database.")
    dataset: str | None = derived(lambda node: TableName.parse(node.object_id).schema, "Its schema.")
    table_id: str | None = derived(lambda node: TableName.parse(node.object_id).table, "Its bare name.")
    table_type: str | None = derived(
        lambda node: (node.table_type or node.object_type).upper(), "What it is today, such as TABLE or VIEW."
    )
    dynamic_table: bool = derived(lambda node: "dynamic" in (node.table_type or ""), "Whether its tableType says so.")
    friendly_name: str | None = derived(
        lambda node: None if node.display_name == node.object_id else node.display_name, "The name it was given."
    )

    @resolver(DateTime)
    @staticmethod
    async def discovered_time(node: Parent[Node], info: Info) -> int:
        """When one of its present producers first wrote it."""
        return min(claim.first_seen for claim in await info.context.claims(node))

    @resolver(DateTime)
    @staticmethod
    async def last_observed(node: Parent[Node], info: Info) -> int:
        """When a producer last wrote it."""
        return max(claim.last_seen for claim in await info.context.claims(node))

    @resolver()
    @staticmethod
    async def description(node: Parent[Node], info: Info) -> str | None:
        """What dbt or pushed metadata says it is for."""
        return (await info.context.details(node)).description

    @resolver(Warehouse)
    @staticmethod
    async def warehouse(node: Parent[Node], info: Info) -> Resource:
        """Its resource."""
        return await info.context.resource(node.resource_id)

    @resolver(list[ObjectProperty | None] | None)
    @staticmethod
    async def object_properties(node: Parent[Node], info: Info) -> list[PropertyOfNode]:
        """Its properties, by name."""
        return await properties_of(node, info)

    @resolver(TableSchemaVersionConnection | None)
    @staticmethod
    def versions(node: Parent[Node], after: After = None, first: First = None) -> Connection:
        """Its one version, which holds today's columns."""
        return paging.slice_of([node], first, after)


@strawberry.type(description="A table, view or other relation.")
class WarehouseTable(_Relation, UncollectedTable):
    pass


@strawberry.type(description="A table in a page.")
class WarehouseTableEdge:
    node: WarehouseTable | None = described("The table.")
    cursor: str = described(paging.CURSOR)


@strawberry.type(description="A page of tables.")
class WarehouseTableConnection:
    page_info: PageInfo = described(paging.PAGE_INFO)
    edges: list[WarehouseTableEdge | None] = described(paging.EDGES)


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
        is_deleted: Annotated[bool | None, about("True gives none: a deleted table is gone.")] = None,
    ) -> Connection:
        """Relations, by bare name. A cursor stays good whatever is written or deleted meanwhile."""
        repository = info.context.repository
        size = paging.page_size(first, repository.settings)
        uuid, _, id_key = (paging.position(after, "table") or "").partition(" ")
        resources = await resource_keys(info, [dw_id] if dw_id else None)
        wanted = NodeFilter((search or "").strip(), resources=resources, keys=await keys_of(info, mcons))
        found = [] if is_deleted else await repository.catalog.relations(wanted, (id_key, uuid), size + 1)
        return paging.connection(found, size, _cursor, is_later_page=bool(after))


def _cursor(node: Node) -> str:
    id_key, uuid = Catalog.position(node)
    return opaque("table", f"{uuid} {id_key}")


@strawberry.type
class TableMutations:
    @resolver(DeletePushIngestedTables | None)
    async def delete_push_ingested_tables(self, info: Info, mcons: Annotated[list[str], about("The tables.")]) -> int:
        """Remove all that was pushed about these tables, with their pushed edges. Other producers' claims stay."""
        return await info.context.repository.withdraw(mcons, [PRODUCER, QUERY_LOG_PRODUCER])
