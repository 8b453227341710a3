"""Relations as Monte Carlo's tables."""

from typing import Annotated

import strawberry
from strawberry import ID, Parent

from lineage_gql.errors import BadInput
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Node
from lineage_gql.model.names import TableName
from lineage_gql.model.text import check_text
from lineage_gql.schema.context import Info
from lineage_gql.schema.declare import about, always_null, constant, derived, described, resolver
from lineage_gql.schema.monte_carlo.paging import opaque
from lineage_gql.schema.scalars import UUID


@strawberry.type(description="A table, view or other relation.")
class WarehouseTable:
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
    is_deleted: bool = constant(False, "Always false: a deleted table is gone.")
    is_excluded: bool = constant(False, "Always false: nothing is excluded here.")
    is_monitored: bool = constant(False, "Always false: nothing is monitored here.")
    is_muted: bool | None = constant(False, "Always false: there are no alerts to mute.")
    importance_score: float | None = always_null("usage scoring")

    @resolver()
    @staticmethod
    async def description(node: Parent[Node], info: Info) -> str | None:
        """What dbt or pushed metadata says it is for."""
        return (await info.context.details(node)).description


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
            node = await finder.by_mcon(mcon)
            return node if node and node.is_relation else None
        if not (full_table_id and dw_id):
            raise BadInput("give mcon, or fullTableId with dwId")
        check_text(full_table_id, "fullTableId")
        return (await finder.live_by_refs([NodeRef.of(ResourceRef(uuid=dw_id), "table", full_table_id)]))[0]
