"""The bodies as pycarlo sends them, and as Monte Carlo's curl guide spells them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from lineage_gql import mcon
from lineage_gql.model.validation import LenientModel, Name, Text


def _as_uuid(text: str) -> str:
    if uuid := mcon.as_uuid(text):
        return uuid
    raise ValueError("is not a UUID")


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


class SourceField(LenientModel):
    asset_id: str
    field_name: Name


class LineageField(LenientModel):
    name: Name
    source_fields: list[SourceField] = []


class ColMapping(LenientModel):
    destination_col: Name
    source_cols: list[Name] = []


class LineageEvent(LenientModel):
    destination: LineageAsset
    sources: list[LineageAsset] | None = None
    source: LineageAsset | None = None
    fields: list[LineageField] = []
    col_mappings: list[ColMapping] = []


class LineageBody(LenientModel):
    event_type: Literal["LINEAGE", "COLUMN_LINEAGE"] = "LINEAGE"
    resource: PushResource | None = None
    events: list[LineageEvent]


class AssetMetadata(Asset):
    description: Text | None = None


class Tag(LenientModel):
    key: Name
    value: Text | None = None


class AssetField(LenientModel):
    name: Name
    type: Text | None = None
    description: Text | None = None


class RelationalAsset(LenientModel):
    type: Name = "TABLE"
    metadata: AssetMetadata
    tags: list[Tag] = []
    fields: list[AssetField] = []

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, event: Any) -> Any:
        return event.get("relational_asset", event) if isinstance(event, dict) else event


class MetadataBody(LenientModel):
    event_type: Literal["METADATA", "RELATIONAL_ASSET"] = "METADATA"
    resource: PushResource
    events: list[RelationalAsset]


class QueryLog(LenientModel):
    query_text: Text
    error_code: Any = None
    error_text: Any = None
    extra: dict[str, Any] = {}


class QueryLogBody(LenientModel):
    event_type: Literal["QUERY_LOG"] = "QUERY_LOG"
    resource: PushResource
    events: list[QueryLog]
