"""Scalars and enums."""

from typing import Any, NewType

import strawberry

from lineage_gql import mcon
from lineage_gql.errors import BadInput, quoted
from lineage_gql.model import kinds
from lineage_gql.model.times import format_time, parse_time

DateTime = NewType("DateTime", int)
JSONString = NewType("JSONString", str)
UUID = NewType("UUID", str)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"a string is needed, not {type(value).__name__}")
    return value


def _parse_time(value: object) -> int:
    try:
        return parse_time(_text(value))
    except BadInput as error:
        raise ValueError(str(error)) from None


def _parse_uuid(value: object) -> str:
    if uuid := mcon.as_uuid(_text(value)):
        return uuid
    raise ValueError(f"{quoted(_text(value))} is not a UUID")


SCALARS: dict[object, Any] = {
    DateTime: strawberry.scalar(
        name="DateTime",
        description="An ISO 8601 time. One with no offset is UTC, and a bare date is its midnight.",
        serialize=format_time,
        parse_value=_parse_time,
    ),
    JSONString: strawberry.scalar(name="JSONString", description="JSON, as text.", serialize=str, parse_value=_text),
    UUID: strawberry.scalar(name="UUID", description="A UUID.", serialize=str, parse_value=_parse_uuid),
}

strawberry.enum(kinds.EdgeType, description="How two nodes relate. Data flows from source to destination in all.")
strawberry.enum(kinds.LineageType, description="Whether the destination reads the source itself.")
strawberry.enum(kinds.LineageOrigin, description="How an edge came to be known.")
strawberry.enum(
    kinds.ColumnRole,
    description="VALUE carries a column's value. ROWS filters, joins or groups by it. NAMED names it, and no more.",
)
strawberry.enum(kinds.DataTestKind, description="A GENERIC dbt test is declared in YAML. A SINGULAR one is a SQL file.")
strawberry.enum(kinds.Direction, name="LineageDirection", description="Which way to look from an asset.")
strawberry.enum(kinds.LineageChangeKind, description="What changed. LAPSED means that its time ran out.")
strawberry.enum(kinds.EvidenceGap, description="A way in which the record may miss a reader.")
strawberry.enum(kinds.AssetFacet, description="A way to group assets. A TAG is a property of the asset itself.")
strawberry.enum(kinds.MatchedBy, description="What of an asset a search matched. An ALIAS is a dbt id.")
strawberry.enum(
    kinds.FlowKind,
    description="How data arrives. READ is at an asset that may show it, such as a dashboard. HASH and COUNT hold "
    "only that of the value. UNTRACED is past a hop without complete column lineage. INDIRECT only filters or joins.",
)
strawberry.enum(
    kinds.RuleKind,
    name="LineageRuleKind",
    description="BLOCK keeps nodes out, RENAME rewrites their ids, COLLAPSE has walks pass through them unlisted, "
    "BLOCK_EDGE keeps one edge out, and COPY links the tables of a schema to a loader's copies of them.",
)
strawberry.enum(kinds.LoaderKind, name="Loader", description="A tool that copies a schema. PLAIN changes no name.")
strawberry.enum(
    kinds.RunKind,
    description="RUN: of a job or a dbt model. TEST: a dbt test. FRESHNESS: of a source. "
    "UNKNOWN: dbt overwrote the results of whatever ran before.",
)
strawberry.enum(
    kinds.Role, name="LineageRole", description="What a caller may do. INGEST only sends events and pushes."
)
strawberry.enum(kinds.SubjectKind, description="What a subscription is about.")
strawberry.enum(kinds.RunState, description="How a run ended. RUNNING: no end has been reported.")
strawberry.enum(
    kinds.ChangeType,
    description="What will happen to an asset. DATA_CHANGE never breaks a query, so it also stands for a wider type. "
    "TYPE_CHANGE gives columns another type, which their copies take on.",
)
strawberry.enum(kinds.UnjudgedKind, description="Why an impact cannot say whether a change breaks something.")
strawberry.enum(
    kinds.Severity,
    name="ImpactSeverity",
    description="BREAKING: its queries fail. AFFECTED: its data goes stale or wrong. "
    "POSSIBLE: a hop on the way has no complete column lineage.",
)
