"""dbt's run_results.json and sources.json, as reports on the runs of a manifest's nodes."""

from collections.abc import Iterator
from typing import Any

from lineage_gql.errors import BadInput
from lineage_gql.importers.dbt.artifacts import Catalog, Free, Manifest
from lineage_gql.importers.dbt.project import identity_of
from lineage_gql.model.batch import ResourceRef, RunWrite
from lineage_gql.model.kinds import RunKind, RunState
from lineage_gql.model.outcomes import LONGEST_TEXT, Outcome, fitted, web_address
from lineage_gql.model.times import parse_time
from lineage_gql.model.validation import LenientModel, Text, Time, validated

# These write the same file, with `success` for every model, and build nothing.
_COMMANDS_THAT_RUN_NOTHING = {"compile", "generate", "docs generate", "show", "run-operation", "parse", "list", "ls"}
_STATES = {
    "success": RunState.SUCCEEDED,
    "pass": RunState.SUCCEEDED,
    "warn": RunState.WARNED,
    "skipped": RunState.SKIPPED,
    "no-op": RunState.SKIPPED,
    "reused": RunState.SKIPPED,
}  # any other is a failure: error, fail, runtime error, partial success
_HOUR = 3600


class _Timing(LenientModel):
    started_at: Time | None = None
    completed_at: Time | None = None


class _Result(LenientModel):
    unique_id: Text
    status: str
    timing: list[_Timing] = []
    message: Any = None
    error: Any = None
    max_loaded_at_time_ago_in_s: float | None = None


class _Metadata(LenientModel):
    dbt_schema_version: str
    generated_at: Time
    invocation_id: Text | None = None
    env: Free = {}


class Results(LenientModel):
    metadata: _Metadata
    results: list[_Result]
    args: Free = {}

    @property
    def command(self) -> str:
        return str(self.args.get("which", ""))

    @property
    def ran_nothing(self) -> bool:
        return self.command in _COMMANDS_THAT_RUN_NOTHING or bool(self.args.get("empty"))

    @property
    def is_of_freshness(self) -> bool:
        return "/run-results/" not in self.metadata.dbt_schema_version


def read_results(document: Any) -> Results:
    results = validated(Results, document)
    if not any(kind in results.metadata.dbt_schema_version for kind in ("/run-results/", "/sources/", "/freshness/")):
        raise BadInput(f"is not dbt's results: its schema is {results.metadata.dbt_schema_version}")
    return results


def runs_in(results: Results, manifest: Manifest, catalog: Catalog, resource: ResourceRef) -> Iterator[RunWrite]:
    """Yield each model's result for its node, and each test's for the nodes that it tests."""
    entries = manifest.entries()
    for result in () if results.ran_nothing else results.results:
        entry = entries.get(result.unique_id) or manifest.nodes.get(result.unique_id)
        if entry is None:
            continue
        is_test = entry.resource_type == "test"
        kind = RunKind.FRESHNESS if results.is_of_freshness else RunKind.TEST if is_test else RunKind.RUN
        tested = [entry.attached_node] if entry.attached_node else entry.depends_on.nodes
        for key in tested if is_test else [entry.unique_id]:
            if key in entries and (entries[key].relation or not entries[key].is_stub):
                ref, _, _ = identity_of(entries[key], catalog, resource)
                yield RunWrite(ref, _outcome(result, kind, results.metadata))


def _outcome(result: _Result, kind: RunKind, metadata: _Metadata) -> Outcome:
    state = _STATES.get(result.status.lower(), RunState.FAILED)
    starts = [parse_time(step.started_at) for step in result.timing if step.started_at]
    ends = [parse_time(step.completed_at) for step in result.timing if step.completed_at]
    return Outcome(
        (metadata.invocation_id or metadata.generated_at)[:LONGEST_TEXT],
        state,
        max(ends, default=parse_time(metadata.generated_at)),
        kind,
        result.unique_id[:LONGEST_TEXT],
        min(starts, default=None),
        None if state is RunState.SUCCEEDED else _trouble(result),
        web_address(metadata.env.get("run_url")),
    )


def _trouble(result: _Result) -> str | None:
    age = result.max_loaded_at_time_ago_in_s
    return fitted(result.message or result.error) or (
        f"its newest row is {age / _HOUR:,.1f} hours old" if age else None
    )
