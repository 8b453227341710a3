"""The bodies of lineage, metadata, query log, ETL and BI pushes, as pycarlo and Monte Carlo's curl guide send them."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lineage_gql import mcon
from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import RunState
from lineage_gql.model.validation import LenientModel, LenientRecord, Name, Text, Time

_STATUSES = {
    RunState.SUCCEEDED: "success pass",
    RunState.FAILED: "failed fail error timed_out partial_success",
    RunState.ABORTED: "cancelled",
    RunState.WARNED: "warn",
    RunState.SKIPPED: "skipped upstream_failed removed inactive",
    RunState.RUNNING: """in_progress queued scheduled deferred blocked cancelling restarting up_for_retry
        up_for_reschedule unknown""",
}
STATES = {status: state for state, statuses in _STATUSES.items() for status in statuses.split()}


def _as_uuid(text: str) -> str:
    if uuid := mcon.as_uuid(text):
        return uuid
    raise ValueError("is not a UUID")


T = TypeVar("T")
Items = Annotated[list[T], Field(fail_fast=True)]  # or a large body could make millions of errors
Uuid = Annotated[str, AfterValidator(_as_uuid)]


class PushResource(LenientModel):
    uuid: Uuid
    resource_type: Name | None = None
    log_type: Name | None = None


class Asset(LenientModel):
    name: Name
    database: Text
    schema_name: Text = Field(alias="schema")


class LineageAsset(Asset):
    type: Name = "TABLE"
    asset_id: str | None = None
    resource_uuid: Uuid | None = None
    resource_type: Name | None = None


@dataclass(slots=True)
class SourceField(LenientRecord):
    asset_id: str
    field_name: Name


@dataclass(slots=True)
class LineageField(LenientRecord):
    name: Name
    source_fields: Items[SourceField] = field(default_factory=list)


@dataclass(slots=True)
class ColMapping(LenientRecord):
    destination_col: Name
    source_cols: Items[Name] = field(default_factory=list)


class LineageEvent(LenientModel):
    destination: LineageAsset
    sources: Items[LineageAsset] | None = None
    source: LineageAsset | None = None
    fields: Items[LineageField] = []
    col_mappings: Items[ColMapping] = []


class LineageBody(LenientModel):
    event_type: Literal["LINEAGE", "COLUMN_LINEAGE"] = "LINEAGE"
    resource: PushResource | None = None
    events: Items[LineageEvent]


class AssetMetadata(Asset):
    description: Text | None = None


@dataclass(slots=True)
class Tag(LenientRecord):
    key: Name
    value: Text | None = None


@dataclass(slots=True)
class AssetField(LenientRecord):
    name: Name
    type: Text | None = None
    description: Text | None = None


class RelationalAsset(LenientModel):
    type: Name = "TABLE"
    metadata: AssetMetadata
    tags: Items[Tag] = []
    fields: Items[AssetField] = []

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, event: Any) -> Any:
        return event.get("relational_asset", event) if isinstance(event, dict) else event


class MetadataBody(LenientModel):
    event_type: Literal["METADATA", "RELATIONAL_ASSET"] = "METADATA"
    resource: PushResource
    events: Items[RelationalAsset]


class QueryLog(LenientModel):
    query_text: Text
    query_id: Any = None
    user: Any = None
    start_time: Any = None
    error_code: Any = None
    error_text: Any = None
    extra: dict[str, Any] = {}


class QueryLogBody(LenientModel):
    event_type: Literal["QUERY_LOG"] = "QUERY_LOG"
    resource: PushResource
    events: Items[QueryLog]


def _as_status(text: str) -> str:
    if text.lower() not in STATES:
        raise ValueError(f"must be one of {', '.join(sorted(STATES))}")
    return text.lower()


def _as_mcon(text: str) -> str:
    try:
        mcon.parse(text)
    except BadInput as error:
        raise ValueError(error.cause) from None
    return text


Events = Annotated[list[T], Field(fail_fast=True, min_length=1)]
_IN_ANY_CASE = BeforeValidator(lambda given: given.upper() if isinstance(given, str) else given)


class AssetReference(LenientModel):
    asset_type: Annotated[Literal["TABLE", "VIEW", "FILE", "TOPIC", "DATASET", "DASHBOARD"], _IN_ANY_CASE]
    role: Annotated[Literal["INPUT", "OUTPUT"], _IN_ANY_CASE]
    mcon: Annotated[Name, AfterValidator(_as_mcon)] | None = None
    fully_qualified_name: Name | None = None

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if not (self.mcon or self.fully_qualified_name):
            raise ValueError("needs mcon or fully_qualified_name")
        return self


class ReadsAndWrites(LenientModel):
    inputs: Items[AssetReference] = []
    outputs: Items[AssetReference] = []


class Group(LenientModel):
    source_id: Name
    name: Text | None = None


class Schedule(LenientModel):
    kind: Name
    cron_expression: Text | None = None
    upstream_job_source_ids: Items[Name] = []


class JobOwner(LenientModel):
    primary_email: Text | None = None
    primary_name: Text | None = None
    primary_external_id: Text | None = None
    team: Text | None = None


class Task(ReadsAndWrites):
    task_source_id: Name
    name: Name
    task_type: Text | None = None
    description: Text | None = None
    upstream_task_source_ids: Items[Name] = []
    triggered_job_source_ids: Items[Name] = []


class Job(ReadsAndWrites):
    job_source_id: Name
    name: Name
    tasks: Items[Task] = []
    triggered_job_source_ids: Items[Name] = []
    group: Group | None = None
    owner: JobOwner | None = None
    schedule: Schedule | None = None
    description: Text | None = None
    folder: Text | None = None
    is_paused: bool | None = None
    job_url: Text | None = None
    properties: Items[Tag] = []


class JobEvent(LenientModel):
    etl_asset: Job


class EtlMetadataBody(LenientModel):
    event_type: Literal["ETL_METADATA"] = "ETL_METADATA"
    resource: PushResource
    events: Events[JobEvent]


class RunError(LenientModel):
    message: str


class Run(ReadsAndWrites):
    job_source_id: Name
    run_source_id: Name
    task_source_id: Name | None = None
    status: Annotated[str, AfterValidator(_as_status)]
    event_time: Time
    start_time: Time | None = None
    end_time: Time | None = None
    triggered_by_run_source_id: Text | None = None
    error: RunError | None = None
    run_url: Text | None = None


class TaskRun(Run):
    task_source_id: Name


class JobRun(Run):
    task_runs: Items[TaskRun] = []


class EtlRunsBody(LenientModel):
    event_type: Literal["ETLRUN"] = "ETLRUN"
    resource: PushResource
    events: Events[JobRun]


class BiOwner(LenientModel):
    email: Text | None = None
    name: Text | None = None
    source_id: Text | None = None


class BiReference(LenientModel):
    asset_source_id: Name
    relationship_type: Annotated[Literal["DERIVES_FROM", "CONTAINED_IN", "REFERENCES"], _IN_ANY_CASE] | None = None


class BiAsset(LenientModel):
    asset_source_id: Name
    name: Name
    asset_type: Name
    inputs: Items[AssetReference] = []
    upstream_assets: Items[BiReference] = []
    downstream_assets: Items[BiReference] = []
    owner: BiOwner | None = None
    description: Text | None = None
    asset_url: Text | None = None
    folder: Text | None = None
    is_certified: bool | None = None
    is_archived: bool | None = None
    properties: Items[Tag] = []


class BiMetadataBody(LenientModel):
    event_type: Literal["BI_METADATA"] = "BI_METADATA"
    resource: PushResource
    events: Events[BiAsset]


ToolBody = EtlMetadataBody | EtlRunsBody | BiMetadataBody
