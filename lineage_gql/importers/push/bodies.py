"""The bodies as pycarlo sends them, and as Monte Carlo's curl guide spells them."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, model_validator

from lineage_gql import mcon
from lineage_gql.model.validation import LenientModel, LenientRecord, Name, Text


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
