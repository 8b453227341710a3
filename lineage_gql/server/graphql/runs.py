"""How runs went."""

from operator import attrgetter
from typing import Any, NamedTuple

import strawberry

from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import RunKind, RunState
from lineage_gql.repository.reading.runs import Run
from lineage_gql.server.graphql.arguments import HAS_NEXT_PAGE
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import constant, derived, described
from lineage_gql.server.graphql.monte_carlo.placeholders.jobs import ModelExecutionTypes
from lineage_gql.server.graphql.scalars import UUID, DateTime

_DBT_STATUSES = {RunState.SUCCEEDED: "success", RunState.FAILED: "error"}


def _outcome(name: str, description: str, within: str = "outcome") -> Any:
    return derived(attrgetter(f"{within}.{name}"), description)


@strawberry.type(description="A run of a job, a build of a dbt model, a dbt test or a check of a source's freshness.")
class LineageRun:
    run_id: str = _outcome("run_id", "OpenLineage's runId, or dbt's invocation_id.")
    kind: RunKind = _outcome("kind", "What ran.")
    name: str | None = derived(lambda run: run.outcome.name or None, "dbt's unique_id of the model, test or source.")
    state: RunState = _outcome("state", "By the times of its events, not by their order of arrival.")
    started_at: DateTime | None = _outcome("started_at", "Null if its start was never reported.")
    ended_at: DateTime | None = _outcome("ended_at", "Null while it runs.")
    error: str | None = _outcome("error", "The first 4,000 characters of what went wrong.")
    url: str | None = _outcome("url", "Its page or log in the tool that ran it.")
    parent_run_id: str | None = _outcome("parent_run_id", "The run that started it.")
    parent_job: str | None = _outcome("parent_job", "The name of that run's job.")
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
    created_time: DateTime = derived(attrgetter("run.recorded_at"), "When the run was recorded here.")
    updated_time: DateTime = derived(attrgetter("run.recorded_at"), "The same.")
    mcon: str = described("The table.")
    account_id: UUID | None = described("Its account.")
    model_type: ModelExecutionTypes = constant(ModelExecutionTypes.DBT, "The tool that ran the model.")
    status: str = described("How the run ended, in dbt's words: success, error or skipped.")
    run_at: DateTime | None = _outcome("started_at", "When it began.", "run.outcome")
    completed_at: DateTime | None = _outcome("ended_at", "When it ended.", "run.outcome")
    execution_time: float | None = _outcome("seconds", "How many seconds it took.", "run.outcome")
    model_id: str | None = _outcome("name", "The model's unique_id.", "run.outcome")


async def model_run(node: Node, info: Info) -> ModelRun | None:
    """Return a node's last run if dbt made it. No other tool's runs have names."""
    repository = info.context.repository
    run = await info.context.load(repository.runs.last, node.key)
    return ModelRun(node.mcon, repository.account.uuid, run) if run and run.outcome.name else None
