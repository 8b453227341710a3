"""A table's columns. It has one version: today's."""

from typing import Annotated, NamedTuple

import strawberry
from strawberry import ID, Parent

from lineage_gql.model.entities import Column, Node
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.declare import about, constant, derived, fetched, resolver
from lineage_gql.server.graphql.monte_carlo import paging
from lineage_gql.server.graphql.monte_carlo.paging import After, Connection, First, Offset
from lineage_gql.server.graphql.monte_carlo.placeholders.tables import UncollectedField
from lineage_gql.server.graphql.scalars import DateTime

_SAME = "Only columns where it is this, in any letter case."


class _Field(NamedTuple):
    node: Node
    column: Column


@strawberry.type
class _Declared:
    id: ID = derived(
        lambda f: paging.opaque("TableField", f"{f.node.node_id}:{f.column.name}"), "An opaque, stable id."
    )
    name: str = derived("column.name", "Its name.")
    original_name: str | None = derived("column.name", "The same: a column keeps its spelling here.")
    field_type: str = derived(lambda f: f.column.type or "", "Its data type; empty where none was declared.")
    description: str | None = derived("column.description", "What it holds.")


@strawberry.type(description="A declared column.")
class TableField(_Declared, UncollectedField):
    pass


TableFieldConnection = paging.connection_type(TableField, "column", "columns")


@strawberry.type(description="A table's columns today.")
class TableSchemaVersion:
    id: ID = derived(lambda node: paging.opaque("TableSchemaVersion", node.node_id), "An opaque, stable id.")
    version_id: str = constant("current", "Always `current`: `asOf` has the earlier ones.")

    timestamp = fetched(Context.last_written, DateTime, "When a producer last wrote the table.")

    @resolver(TableFieldConnection | None)
    @staticmethod
    async def fields(
        node: Parent[Node],
        info: Info,
        search: Annotated[str | None, about("Only names that hold this, in any letter case.")] = None,
        offset: Offset = None,
        after: After = None,
        first: First = None,
        name: Annotated[str | None, about(_SAME)] = None,
        original_name: Annotated[str | None, about(_SAME)] = None,
        field_type: Annotated[str | None, about(_SAME)] = None,
        description: Annotated[str | None, about(_SAME)] = None,
    ) -> Connection:
        """The declared columns, in order."""
        wanted = name, original_name, field_type, description

        def is_wanted(column: Column) -> bool:
            values = zip(wanted, (column.name, column.name, column.type, column.description), strict=True)
            is_same = all(given is None or given.lower() == (own or "").lower() for given, own in values)
            return is_same and (search or "").lower() in column.name.lower()

        columns = filter(is_wanted, (await info.context.details(node)).columns)
        return paging.slice_of([_Field(node, column) for column in columns], first, after, offset)


TableSchemaVersionConnection = paging.connection_type(TableSchemaVersion, "version", "versions")
