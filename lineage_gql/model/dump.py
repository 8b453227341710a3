"""The records of a dump, one JSON object a line. docs/operating.md describes the format."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from lineage_gql.model.kinds import Binding
from lineage_gql.model.validation import Name, Text, Time

FORMAT = "lineage-gql-dump"
VERSION = 2  # every older version is read too, so a field that is added to a record must be optional

NodeName = tuple[Name, Name, Name]  # resource UUID, objectType, objectId


class Header(TypedDict):
    format: str
    version: int
    account: Name


class ResourceRecord(TypedDict):
    uuid: Name
    name: Name | None
    type: Name | None
    createdAt: Time


class ClaimRecord(TypedDict):
    producer: Name
    expireAt: Time
    expiryBasis: Literal["DEFAULT", "GIVEN", "INHERITED"]
    firstSeen: Time
    lastSeen: Time
    isCustom: bool


class FactRecord(TypedDict):
    producer: Name
    kind: Literal[
        "PROPERTY",
        "OWNER",
        "ALIAS",
        "COLUMNS",
        "DESCRIPTION",
        "COLUMN_NOTES",
        "CONTACT",
        "TESTS",
        "DEFINITION",
        "FILE",
        "RUNS",
        "DOUBT",
        "PARENT",
    ]
    name: Text
    value: Text | None
    source: Text | None
    revision: Annotated[int, Field(ge=0, lt=2**62)]


class NodeRecord(TypedDict):
    id: NodeName
    name: Text | None
    tableType: Name | None
    claims: list[ClaimRecord]
    facts: list[FactRecord]


class MappingRecord(NamedTuple):
    source_column: Name
    destination_column: Name | None
    transformation: Text
    binding: Binding = Binding.NAMED


class EdgeRecord(ClaimRecord):
    """One producer's claim."""

    source: NodeName
    destination: NodeName
    edgeType: Literal["IS_DOWNSTREAM", "MODIFIES", "IS_READ_BY"]
    lineageType: Literal["DIRECT", "DERIVED"]
    lineageSource: Literal["MANUAL", "PIPELINE", "QUERY_ANALYSIS"]
    confidence: Annotated[float, Field(ge=0, le=1)]
    completeness: Literal["UNKNOWN", "PARTIAL", "COMPLETE", "WITH_OUTPUTS"]
    columns: list[MappingRecord]


class MergeRecord(TypedDict):
    node: NodeName
    into: NodeName


class AliasRecord(TypedDict):
    resource: Name
    uuid: Name | None
    name: Name | None


class EndRecord(TypedDict):
    """Shows that the file is whole."""

    records: int


RECORDS = {
    "resource": ResourceRecord,
    "node": NodeRecord,
    "edge": EdgeRecord,
    "merge": MergeRecord,
    "alias": AliasRecord,
    "end": EndRecord,
}


class Record(NamedTuple):
    line: int
    kind: str
    fields: Any
