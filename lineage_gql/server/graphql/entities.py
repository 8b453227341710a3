"""Nodes and edges, with their runs and usage."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import Parent

from lineage_gql.model.entities import ANY_COLUMN, Edge, Node
from lineage_gql.model.kinds import (
    Binding,
    ColumnRole,
    Direction,
    EdgeType,
    LineageOrigin,
    LineageType,
    RunKind,
    RunState,
)
from lineage_gql.model.node_types import BI_ASSET, BI_ASSET_TYPE
from lineage_gql.model.paging import Page
from lineage_gql.model.tags import tags_of
from lineage_gql.repository.reading.runs import Run, RunPage
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.declare import (
    about,
    always_null,
    constant,
    derived,
    described,
    detail,
    fetched,
    for_lists,
    loaded,
    resolver,
)
from lineage_gql.server.graphql.inputs import HAS_NEXT_PAGE, Limit, Offset
from lineage_gql.server.graphql.monte_carlo.placeholders.jobs import LineageNodeJob, ModelExecutionTypes
from lineage_gql.server.graphql.scalars import UUID, DateTime

_DBT_STATUSES = {RunState.SUCCEEDED: "success", RunState.FAILED: "error"}
_QUERIES = "How many logged SELECTs read it. It may be too large for an Int."
_PEOPLE = "How many different users ran them, where the logs say."
_LAST = "When the last one began, where the logs say."


@strawberry.type(description="A run of a job, a build of a dbt model, a dbt test or a check of a source's freshness.")
class LineageRun:
    run_id: str = derived("outcome.run_id", "OpenLineage's runId, or dbt's invocation_id.")
    kind: RunKind = derived("outcome.kind", "What ran.")
    name: str | None = derived(lambda run: run.outcome.name or None, "dbt's unique_id of the model, test or source.")
    state: RunState = derived("outcome.state", "By the times of its events, not by their order of arrival.")
    started_at: DateTime | None = derived("outcome.started_at", "Null if its start was never reported.")
    ended_at: DateTime | None = derived("outcome.ended_at", "Null while it runs.")
    error: str | None = derived("outcome.error", "The first 4,000 characters of what went wrong.")
    url: str | None = derived("outcome.url", "Its page or log in the tool that ran it.")
    parent_run_id: str | None = derived("outcome.parent_run_id", "The run that started it.")
    parent_job: str | None = derived("outcome.parent_job", "The name of that run's job.")
    producer: str = described("Who reported it.")


@strawberry.type(description="One page of a node's runs.")
class LineageRuns:
    runs: list[LineageRun] = described("The one that began last comes first.")
    has_next_page: bool = described(HAS_NEXT_PAGE)


class ModelRun(NamedTuple):
    mcon: str
    account_id: str
    run: Run

    @property
    def status(self) -> str:
        return _DBT_STATUSES.get(self.run.outcome.state, self.run.outcome.state.lower())


@strawberry.type(description="The last time that dbt built a table.")
class LineageGraphNodeModelExecutionStatus:
    created_time: DateTime = derived("run.recorded_at", "When the run was recorded here.")
    updated_time: DateTime = derived("run.recorded_at", "The same.")
    mcon: str = described("The table.")
    account_id: UUID | None = described("Its account.")
    model_type: ModelExecutionTypes = constant(ModelExecutionTypes.DBT, "The tool that ran the model.")
    status: str = described("How the run ended, in dbt's words: success, error or skipped.")
    run_at: DateTime | None = derived("run.outcome.started_at", "When it began.")
    completed_at: DateTime | None = derived("run.outcome.ended_at", "When it ended.")
    execution_time: float | None = derived("run.outcome.seconds", "How many seconds it took.")
    model_id: str | None = derived("run.outcome.name", "The model's unique_id.")


async def _definition(context: Context, node: Node) -> str | None:
    from lineage_gql.reports.definitions import definitions  # slow to import

    return await context.load(definitions, node.key, context.repository)


async def model_run(context: Context, node: Node) -> ModelRun | None:
    """Return a node's last run if dbt made it. No other tool's runs have names."""
    run = await context.load(context.repository.runs.last, node.key)
    return ModelRun(node.mcon, context.repository.account.uuid, run) if run and run.outcome.name else None


@strawberry.type(description="How much a column is queried.")
class ColumnUsage:
    name: str = described(f"In lower case. `{ANY_COLUMN}`: queries that may read any column.")
    queries: float = described(_QUERIES)
    people: int = described(_PEOPLE)
    last_read_at: DateTime | None = described(_LAST)


@strawberry.type(description="How much a table is queried, by the query logs that were imported or pushed.")
class TableUsage:
    queries: float = described(_QUERIES)
    people: int = described(_PEOPLE)
    last_read_at: DateTime | None = described(_LAST)
    columns: list[ColumnUsage] = described("Those that a query reads, by name.")


@strawberry.type(description="A named value on a node.")
class NodeProperty:
    property_name: str = described("Its name.")
    property_value: str | None = described("Its value. Where producers disagree, the one written last.")


@strawberry.type(description="A column that a node declares.")
class NodeColumn:
    name: str = described("Its name.")
    type: str | None = described("Its data type.")
    description: str | None = described("What it holds.")
    tags: list[str] = derived(
        lambda column: list(dict.fromkeys([*column.tags, *tags_of(column)])),
        "Every producer's tags on it, and each key of its `meta` that is true.",
    )
    meta: list[NodeProperty] = described("Its `meta` in dbt, by name. A value that is not text is JSON.")


@strawberry.type(description="SQL that makes a node again, or that a saved query or a script runs.")
class StoredSql:
    sql: str = described("One statement or several, with secrets masked.")
    dialect: str | None = described("Its dialect.")
    database: str | None = described("The database of the names that give none.")
    search_path: list[str] = described("The schemas in which a bare name is looked for, in order.")


@strawberry.type(description="How to reach an owner.")
class OwnerContact:
    owner: str = described("As in `owners`.")
    email: str | None = described("Their address, or several with commas between them.")
    slack: str | None = described("Their name or channel in Slack.")


@strawberry.type(description="One use of a source's column by an edge's destination.")
class ColumnMapping:
    source_column: str = described("The column that is read.")
    destination_column: str | None = described("The column made from it. Null: the whole destination depends on it.")
    transformation: str = described("How, in free text.")
    role: ColumnRole = described("Whether it carries the value, chooses rows or only names the column.")
    is_starred: bool = derived(
        lambda m: m.is_wildcard or m.binding not in (Binding.NAMED, Binding.FIELD),
        "Whether the query reaches it only through a *.",
    )
    needs_same_columns: bool = derived(
        lambda m: m.binding in (Binding.FIXED_STAR, Binding.INCREMENTAL_STAR),
        "Whether that * fills a shape that is fixed, as in an INSERT, a union or an incremental model.",
    )


@strawberry.type(description="One producer's word that a node or an edge exists.")
class Claim:
    producer: str = described("Who says so: `api`, `push`, `dbt:<resource>:<project>` and the like.")
    first_seen: DateTime = described("When it first said so.")
    last_seen: DateTime = described("When it last said so.")
    expire_at: DateTime = described("When its word runs out.")


@strawberry.type(description="A table, job, dashboard or any other asset.")
class LineageGraphNode:
    mcon: str = described("Its full identifier, the same on every database and replica.")
    node_id: str | None = described("A UUID made from the MCON. The REST routes call it the entity id.")
    display_name: str | None = described("Its name, else its objectId.")
    object_type: str | None = described("Its type, as in the MCON.")
    object_id: str | None = described("Its id within its resource.")
    resource_id: UUID | None = described("The warehouse or tool that it belongs to.")
    table_type: str | None = described("What a relation, a model or a dbt job is today, where an import has said so.")
    expire_at: DateTime | None = described("When its longest claim runs out.")

    is_monitored: bool | None = constant(False, "Always false: nothing is monitored here.")
    is_excluded: bool | None = constant(False, "Always false: nothing is excluded here.")
    jobs: list[LineageNodeJob | None] | None = constant((), "Always empty: a job is a node of its own here.")
    element_id: int | None = always_null("numbering of nodes")
    agent_name: str | None = always_null("agent tracing")
    tool_call: str | None = always_null("agent tracing")

    resource_name = fetched(Context.resource_name, str | None, "The name of its resource, else the resource's UUID.")
    is_custom = fetched(
        Context.is_custom, bool | None, "Whether a GraphQL mutation, and not only an importer, claims it."
    )

    @resolver(DateTime | None)
    @staticmethod
    async def job_ts(node: Parent[Node], info: Info) -> int | None:
        """When a producer last wrote it."""
        return max((claim.last_seen for claim in await info.context.claims(node)), default=None)

    claims = fetched(Context.claims, list[Claim], "Each producer's live claim to it.")

    # As a Boolean, GraphQL makes any count but 0 true.
    has_downstream_nodes = loaded("nodes.degrees", bool | None, "Whether it feeds another node.", Direction.DOWNSTREAM)
    has_upstream_nodes = loaded("nodes.degrees", bool | None, "Whether another node feeds it.", Direction.UPSTREAM)
    downstream_count = loaded("nodes.degrees", int, "How many other nodes it feeds directly.", Direction.DOWNSTREAM)
    upstream_count = loaded("nodes.degrees", int, "How many other nodes feed it directly.", Direction.UPSTREAM)
    description = detail("description", str | None, "What an import says it is for.")
    file = loaded("nodes.files", str | None, "The file that defines it, in a dbt project or a BI tool's.")
    definition = fetched(
        _definition, str | None, "Its SQL, which for dbt is compiled, or its definition in a BI tool or in dbt's YAML."
    )
    written_ids = loaded("as_written.ids", list[str], "The `objectId`s under which it was written, before any rename.")
    stored_sql = loaded(
        "nodes.stored_sql", list[StoredSql], "What `check sql` plays to judge it, from the latest import that gave any."
    )
    usage = loaded(
        "usage.of",
        TableUsage | None,
        "How much it is queried, as of today whatever `asOf` says. Null: no logged query reads it.",
    )

    properties = detail("properties", list[NodeProperty], "Every producer's properties, by name.")
    owners = detail("owners", list[str], "From the property `owner`, split at commas, and from dbt and OpenLineage.")
    owner_contacts = detail(
        "contacts", list[OwnerContact], "The email and Slack names of those owners for whom dbt gives any."
    )
    columns = detail("columns", list[NodeColumn], "The columns that its producers declare.")
    mapped_columns = loaded(
        "edges.mapped_columns", list[str], "The columns that its edges' mappings name, declared or not."
    )

    @resolver()
    @staticmethod
    async def bi_asset_type(node: Parent[Node], info: Info) -> str | None:
        """What a pushed BI asset is, in its own tool's words."""
        properties = (await info.context.details(node)).properties if node.object_type == BI_ASSET else ()
        return next((fact.property_value for fact in properties if fact.property_name == BI_ASSET_TYPE), None)

    last_run = loaded(
        "runs.last", LineageRun | None, "The run of it that began last. Tests and checks of freshness do not count."
    )

    @resolver(LineageRuns)
    @staticmethod
    async def runs(
        node: Parent[Node],
        info: Info,
        kind: Annotated[RunKind | None, about("Null: runs, tests and checks of freshness alike.")] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> RunPage:
        """Its runs, the latest first."""
        return await info.context.load(info.context.repository.runs.pages, node.key, kind, Page(limit, offset))

    @resolver(DateTime | None)
    @staticmethod
    async def last_activity(node: Parent[Node], info: Info) -> int | None:
        """When its last successful run ended. Reads of it are not known here."""
        run = await info.context.load(info.context.repository.runs.last_success, node.key)
        return run.outcome.ended_at if run else None

    model_execution_status = fetched(
        model_run,
        LineageGraphNodeModelExecutionStatus | None,
        "Its last run, where that came from dbt's run_results.json.",
    )


async def _mappings(edges: Sequence[Edge], context: Context, _subfields: set[str]) -> Sequence[object]:
    return await context.repository.edges.mappings_by_column([edge.key for edge in edges])


async def _completeness(edges: Sequence[Edge], context: Context, _subfields: set[str]) -> Sequence[bool]:
    keys = [edge.key for edge in edges]
    return list(map((await context.repository.edges.completeness(keys)).__getitem__, keys))


def columns_complete_field() -> Any:
    description = "Whether a live claim's mappings name every use of the source, filters and joins included."
    return loaded("edges.completeness", bool, description, metadata=for_lists(_completeness))


@strawberry.type(description="Data flows from the source to the destination.")
class LineageGraphEdge:
    edge_id: str | None = described("64 hex digits, the same on every database and replica.")
    source: LineageGraphNode | None = described("The upstream end.")
    destination: LineageGraphNode | None = described("The downstream end.")
    edge_type: EdgeType | None = described("How the ends relate.")
    lineage_type: LineageType | None = described("Its most confident claim's type.")
    lineage_source: LineageOrigin | None = described("Its most confident claim's source.")
    confidence: float | None = described("Its highest confidence, from 0 to 1.")
    producers: list[str] = described("Who claims it.")
    claims: list[Claim] = described("Each producer's live claim to it.")
    is_custom: bool | None = described("Whether a GraphQL mutation, and not only an importer, claims it.")
    job_ts: DateTime | None = described("When a producer last wrote it.")
    expire_at: DateTime | None = described("When its longest claim runs out.")

    columns_complete = columns_complete_field()

    columns = loaded(
        "edges.mappings",
        list[ColumnMapping],
        "The column mappings of all its live claims.",
        metadata=for_lists(_mappings),
    )
