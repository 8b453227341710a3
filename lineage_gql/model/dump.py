"""The records of a dump, one JSON object a line. docs/operating.md describes the format."""

from typing import Annotated, Any, Literal, NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from lineage_gql.model.facts import FactKind
from lineage_gql.model.kinds import Binding, LoaderKind, RuleKind, RunKind, RunState
from lineage_gql.model.validation import Name, Text, Time

FORMAT = "lineage-gql-dump"
VERSION = 3  # every older version is read too, so a field that is added to a record must be optional
FIRST_WITH_WRITTEN_NAMES = 3
NODE_NUMBERS = ("node", "sourceNode", "output", "mergedInto")  # the fields that hold one, in a dump with history

NodeName = tuple[Name, Name, Name]  # resource UUID, objectType, objectId
Number = Annotated[int, Field(ge=0, lt=2**62)]
Count = Annotated[int, Field(gt=0, lt=2**53)]  # so that sums stay within 64 bits
Digest = Annotated[str, Field(pattern=r"^[0-9A-Za-z]{1,64}$")]
EdgeTypeName = Literal["IS_DOWNSTREAM", "MODIFIES", "IS_READ_BY"]


class HistoryHeader(TypedDict):
    begins: Time | None


class Header(TypedDict):
    format: str
    version: int
    account: Name
    history: NotRequired[HistoryHeader]  # then the graph is told by versions, not by nodes, edges and merges


class ResourceRecord(TypedDict):
    uuid: Name
    name: Name | None
    type: Name | None
    createdAt: Time
    updatedAt: NotRequired[Time]
    removedAt: NotRequired[Time]  # only in a dump with history


class Said(TypedDict):
    """Who says something, and under which names, where a rule or an alias has put it elsewhere."""

    producer: Name
    written: NotRequired[tuple[NodeName | None, NodeName | None]]  # a node or an edge's source, and its destination


class ClaimRecord(Said):
    expireAt: Time
    expiryBasis: Literal["DEFAULT", "GIVEN", "INHERITED"]
    firstSeen: Time
    lastSeen: Time
    isCustom: bool


class FactRecord(Said):
    kind: Literal[tuple(FactKind.__members__)]  # type: ignore[valid-type]
    name: Text
    value: Text | None
    source: Text | None
    revision: Number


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


class EdgeClaimRecord(ClaimRecord):
    edgeType: EdgeTypeName
    lineageType: Literal["DIRECT", "DERIVED"]
    lineageSource: Literal["MANUAL", "PIPELINE", "QUERY_ANALYSIS"]
    confidence: Annotated[float, Field(ge=0, le=1)]
    completeness: Literal[
        "UNKNOWN", "PARTIAL", "COMPLETE", "WITH_OUTPUTS", "COMPLETE_IF_MEANT", "WITH_OUTPUTS_IF_MEANT"
    ]


class EdgeRecord(EdgeClaimRecord):
    """One producer's claim."""

    source: NodeName
    destination: NodeName
    columns: list[MappingRecord]


class MergeRecord(TypedDict):
    node: NodeName
    into: NodeName


class AliasRecord(TypedDict):
    resource: Name
    uuid: Name | None
    name: Name | None
    of: NotRequired[Name]  # the resource as it was named. Left out for an alias that an earlier release made


class SupersededRecord(TypedDict):
    """A snapshot that an import under another name of its resource has replaced."""

    producer: Name
    resource: Name
    byResource: Name
    commit: NotRequired[Number]  # only in a dump with history


class CopyRecord(TypedDict):
    source: tuple[Name | None, Name]  # a resource and a schema
    destination: tuple[Name | None, Name]
    loader: LoaderKind
    prefix: Name | None
    otherNames: list[tuple[Name, Name | None, Text]]  # a table, a column, and its name in the copy


class RuleRecord(TypedDict):
    uuid: Name
    kind: RuleKind
    resource: Name | None
    pattern: Text | None
    projectRegexp: Text | None
    datasetRegexp: Text | None
    tableRegexp: Text | None
    replacement: Text | None
    caseInsensitive: bool
    source: NodeName | None
    destination: NodeName | None
    reason: Name | None
    author: Name | None
    createdAt: Time
    updatedAt: Time
    removedAt: Time | None
    lostNames: NotRequired[bool]  # as in `Rule`
    copy: NotRequired[CopyRecord]


class SourceRecord(TypedDict):
    name: Name
    type: Name
    every: Name | None
    producers: list[Name]
    resources: list[Name]
    createdAt: Time
    lastSuccess: Time | None
    lastErrorAt: Time | None
    lastError: Text | None
    isFailing: bool


class ColumnUsageRecord(NamedTuple):
    name: Name
    queries: Count
    last_read_at: Time | None


class UsageRecord(TypedDict):
    """One person's reads of one table, as the queries named it."""

    resource: Name
    objectId: Name
    person: Digest | None
    recordedAt: Time
    queries: Count
    lastReadAt: Time | None
    columns: list[ColumnUsageRecord]
    countedIn: NotRequired[list[Name]]  # the resources whose logs had these queries before
    renamedUntil: NotRequired[Time | None]  # left out by the releases that stored usage under renamed names


class CountedRecord(TypedDict):
    """Rows of a query log that the usage includes, so that they are not counted again."""

    resource: Name
    recordedAt: Time
    calls: dict[Digest, Count]  # by each row's digest


class CommitRecord(TypedDict):
    number: Number
    at: Time
    key: Name | None
    label: Name | None
    author: NotRequired[Text | None]


class VersionRecord(TypedDict):
    """A row as it stood from the commit `since` up to the commit `until`. The dump numbers its nodes."""

    since: Number
    until: Number | None
    node: Number  # of an edge, its destination


class NodeVersion(VersionRecord):
    id: NodeName
    name: Text | None
    tableType: Name | None
    expireAt: Time
    mergedInto: Number | None
    isHidden: NotRequired[bool]  # by a block


class ClaimVersion(VersionRecord, ClaimRecord):
    pass


class FactVersion(VersionRecord, FactRecord):
    pass


class EdgeVersion(VersionRecord, EdgeClaimRecord):
    sourceNode: Number
    isHidden: NotRequired[bool]  # by a block


class MappingsVersion(VersionRecord, Said):
    sourceNode: Number
    edgeType: EdgeTypeName
    columns: list[MappingRecord]


class OutputMappingsVersion(VersionRecord, Said):
    sourceNode: Number
    output: Number
    columns: list[MappingRecord]


class RunRecord(Said):
    node: Number
    recordedAt: Time
    runId: Text
    state: RunState
    reportedAt: Time
    kind: RunKind
    name: Text
    startedAt: Time | None
    error: Text | None
    url: Text | None
    parentRunId: Text | None
    parentJob: Text | None


class EndRecord(TypedDict):
    """Shows that the file is whole."""

    records: int


RECORDS = {
    "resource": ResourceRecord,
    "node": NodeRecord,
    "edge": EdgeRecord,
    "merge": MergeRecord,
    "alias": AliasRecord,
    "superseded": SupersededRecord,
    "rule": RuleRecord,
    "source": SourceRecord,
    "usage": UsageRecord,
    "counted": CountedRecord,
    "commit": CommitRecord,
    "nodeVersion": NodeVersion,
    "claimVersion": ClaimVersion,
    "factVersion": FactVersion,
    "edgeVersion": EdgeVersion,
    "mappingsVersion": MappingsVersion,
    "outputMappingsVersion": OutputMappingsVersion,
    "run": RunRecord,
    "end": EndRecord,
}


class Record(NamedTuple):
    line: int
    kind: str
    fields: Any
