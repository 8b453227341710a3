"""SQL extraction, and what the command line needs to import through a server."""

from functools import partial
from typing import Annotated, NamedTuple

import strawberry

from lineage_gql.ingest.sql.jobs import analyse_script
from lineage_gql.ingest.sql.reader import Source
from lineage_gql.ingest.sql.script import Script
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.entities import Edge, Node, Resource
from lineage_gql.model.text import check_name
from lineage_gql.repository.reading.dbt_imports import ImportedEntry, imported_entries
from lineage_gql.schema.arguments import Label
from lineage_gql.schema.context import Info
from lineage_gql.schema.declare import about, described, resolver
from lineage_gql.schema.entities import LineageGraphEdge, LineageGraphNode
from lineage_gql.schema.inputs import RESOURCE_ID, RESOURCE_NAME, NodeInput
from lineage_gql.schema.mutations import node_ref
from lineage_gql.schema.scalars import UUID, DateTime
from lineage_gql.settings import Settings


@strawberry.type(description="A warehouse or a tool.")
class LineageResource:
    uuid: UUID = described("As in its nodes' MCONs.")
    name: str = described("Its name, else its UUID.")
    type: str | None = described("Its kind, such as snowflake, where a push has said so.")
    aliases: list[str] = described("The other names and UUIDs that mean it.")


@strawberry.type(description="Limits that a client may want to keep within.")
class ServerLimits:
    max_body_bytes: float = described("The largest request body, after decompression.")
    max_bulk_items: int = described("The most nodes and edges in one call.")
    max_page_size: int = described("The largest `limit`.")


@strawberry.type(description="The result of extractLineageFromSql.")
class SqlLineageResult:
    edges: list[LineageGraphEdge] = described("The edges as stored.")
    warnings: list[str] = described("What could not be read, or not in full.")


class _SqlLineage(NamedTuple):
    edges: list[Edge]
    warnings: list[str]


@strawberry.type(description="What an import kept of one model, seed, snapshot, source or exposure.")
class ImportedDbtEntry:
    unique_id: str = described("As dbt names it.")
    mcon: str = described("Its node's MCON.")
    node: LineageGraphNode = described("All else about its node.")
    definition: str | None = described("Its SQL and fingerprints, encoded for `lineage-gql check`. Null from 0.1.")


@strawberry.type
class ImportQueries:
    @resolver(list[LineageResource])
    async def lineage_resources(self, info: Info) -> list[Resource]:
        """The account's warehouses and tools, by name."""
        return await info.context.repository.resources.listed()

    @resolver(list[LineageGraphNode | None] | None)
    async def lineage_nodes(
        self, info: Info, nodes: Annotated[list[NodeInput], about("Found as an edge's ends are.")]
    ) -> list[Node | None]:
        """Many nodes by identity, in the order asked, with null for each that is missing."""
        repository = info.context.repository
        repository.settings.enforce("max_bulk_items", len(nodes), "nodes", "nodes")
        return await repository.finder.live_by_refs([node_ref(node) for node in nodes])

    @resolver(list[ImportedDbtEntry] | None)
    async def dbt_import(
        self,
        info: Info,
        project: Annotated[str, about("The project's name.")],
        resource: Annotated[str | None, about("Needed only where it was imported into several.")] = None,
        producer: Annotated[str | None, about("Needed only where the import named its own.")] = None,
    ) -> list[ImportedEntry]:
        """The entries of a dbt project's last import. Empty when there is none."""
        repository = info.context.repository
        return await imported_entries(repository.view, repository.nodes, project, resource, producer)

    @resolver(ServerLimits)
    def server_limits(self, info: Info) -> Settings:
        """This server's limits."""
        return info.context.repository.settings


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
        """Make two names one resource. Nodes under the alias are merged in for good; their MCONs still resolve."""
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
        extracted = await info.context.analyst.run(partial(analyse_script, read=read, expire_at=expire_at))
        written = await repository.write(extracted.batches, echo=True, label=label)
        return _SqlLineage(
            list({edge.key: edge for edge in written.edges}.values()), [*extracted.warnings, *written.remarks]
        )
