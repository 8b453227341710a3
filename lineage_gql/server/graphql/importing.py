"""Extracting lineage from SQL, and joining resources."""

from functools import partial
from typing import Annotated, NamedTuple

import strawberry

from lineage_gql.importers.sql.jobs import analyse_script
from lineage_gql.importers.sql.script import Script
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.entities import Edge, Resource
from lineage_gql.model.text import check_name
from lineage_gql.server.graphql.arguments import Label
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphEdge
from lineage_gql.server.graphql.inputs import RESOURCE_ID, RESOURCE_NAME
from lineage_gql.server.graphql.lookups import LineageResource
from lineage_gql.server.graphql.scalars import UUID, DateTime
from lineage_gql.server.sql_workers.analyst import Analyst
from lineage_gql.sql.reader import Source


@strawberry.type(description="The result of extractLineageFromSql.")
class SqlLineageResult:
    edges: list[LineageGraphEdge] = described("The edges as stored.")
    warnings: list[str] = described("What could not be read, or not in full.")


class _SqlLineage(NamedTuple):
    edges: list[Edge]
    warnings: list[str]


@strawberry.input(description="The value of a variable in a SQL template.")
class SqlVariableInput:
    name: str = strawberry.field(description="As the template names it.")
    value: str = strawberry.field(description="Put in as it is.")


@strawberry.type
class ImportMutations:
    @resolver(LineageResource | None)
    async def alias_lineage_resource(
        self,
        info: Info,
        resource: Annotated[str, about("The name or UUID of the resource that stays.")],
        alias: Annotated[str, about("A further name or UUID for it.")],
    ) -> Resource:
        """Merge the alias and its nodes into a resource for good. Their MCONs still resolve. Needs an admin."""
        return await info.context.repository.resources.alias(ResourceRef.parse(resource), ResourceRef.parse(alias))

    @resolver(SqlLineageResult | None)
    async def extract_lineage_from_sql(
        self,
        info: Info,
        sql: Annotated[str, about("One statement or a script.")],
        dialect: Annotated[str | None, about("Such as snowflake, bigquery or postgres.")] = None,
        target_table: Annotated[str | None, about("The table that a bare SELECT defines.")] = None,
        default_database: Annotated[str | None, about("For names that give none.")] = None,
        default_schema: Annotated[str | None, about("For names that give none.")] = None,
        resource_id: Annotated[UUID | None, about(RESOURCE_ID)] = None,
        resource_name: Annotated[str | None, about(RESOURCE_NAME)] = None,
        expire_at: Annotated[DateTime | None, about("Left out: the lineage is permanent.")] = None,
        variables: Annotated[list[SqlVariableInput] | None, about("The values of {{ name }} and ${name}.")] = None,
        label: Label = None,
        target_type: Annotated[str | None, about("Makes targetTable an asset of this type, such as dashboard.")] = None,
    ) -> _SqlLineage:
        """Record the table and column lineage of SQL, using the columns already stored."""
        repository = info.context.repository
        resource = ResourceRef(resource_id, resource_name or None)
        resource.check(repository.settings)
        check_name(sql, "sql", repository.settings, "max_sql_bytes")
        source = Source(sql, "", default_database, default_schema, target_table, target_type)
        values = {variable.name: variable.value for variable in variables or ()}
        read = partial(Script, [source], dialect, resource, repository.settings, values)
        extracted = await Analyst(repository, info.context.request).run(
            partial(analyse_script, read=read, expire_at=expire_at)
        )
        written = await repository.write(extracted.batches, echo=True, label=label)
        return _SqlLineage(
            list({edge.key: edge for edge in written.edges}.values()), [*extracted.warnings, *written.remarks]
        )
