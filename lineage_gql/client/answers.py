"""What the client's methods take and return. Each type has GraphQL's names, and is also the selection that is sent."""

from functools import cache
from typing import Required, TypedDict, get_args, get_type_hints, is_typeddict


class Asset(TypedDict):
    mcon: str
    objectType: str
    objectId: str
    displayName: str


class Column(TypedDict):
    name: str
    type: str | None
    description: str | None
    tags: list[str]


class Property(TypedDict):
    propertyName: str
    propertyValue: str | None


class Run(TypedDict):
    state: str
    startedAt: str | None
    endedAt: str | None
    error: str | None


class Usage(TypedDict):
    queries: float
    people: int
    lastReadAt: str | None


class ColumnUsage(Usage):
    name: str


class TableUsage(Usage):
    columns: list[ColumnUsage]


class Description(Asset):
    resourceName: str | None
    tableType: str | None
    description: str | None
    file: str | None
    definition: str | None
    owners: list[str]
    properties: list[Property]
    columns: list[Column]
    upstreamCount: int
    downstreamCount: int
    lastRun: Run | None
    usage: TableUsage | None


class Paged(TypedDict):
    hasNextPage: bool  # only where a limit was given


class Doubted(Paged):
    warnings: list[str]


class FoundAsset(TypedDict):
    node: Asset
    matchedBy: str
    matches: list[str]


class Found(Paged):
    assets: list[FoundAsset]


class ListedAsset(Asset):
    resourceName: str | None
    owners: list[str]


class Listed(Paged):
    assets: list[ListedAsset]
    total: int


class ReachedAsset(Asset):
    depth: int


class Link(TypedDict):
    source: str
    destination: str


class Lineage(Doubted):
    root: Asset
    nodes: list[ReachedAsset]
    edges: list[Link]
    totalNodes: int
    truncated: bool


class ReachedColumn(TypedDict):
    mcon: str
    objectId: str
    columnName: str | None
    depth: int
    transformation: str
    role: str


class ColumnLink(Link):
    sourceColumn: str
    destinationColumn: str | None


class Trace(Doubted):
    root: Asset
    rootColumn: str
    nodes: list[ReachedColumn]
    edges: list[ColumnLink]
    untraced: list[str]
    truncated: bool


class Filed(TypedDict):
    file: str | None


class ImpactedAsset(ReachedAsset):
    severity: str
    reason: str
    columns: list[str]
    owners: list[str]
    url: str | None
    node: Filed


class ImpactedTest(Filed):
    name: str


class Unjudged(TypedDict):
    kind: str
    reason: str


class Impact(Doubted):
    unjudged: list[Unjudged]
    assets: list[ImpactedAsset]
    tests: list[ImpactedTest]
    breakingCount: int
    affectedCount: int
    possibleCount: int
    collapsedSeverity: str | None
    truncated: bool


class Change(TypedDict):
    node: Asset
    kind: str
    at: str
    summary: str
    diff: str | None
    producer: str | None
    label: str | None
    author: str | None


class Changes(Doubted):
    changes: list[Change]
    totalChanges: int


class Suspect(TypedDict):
    node: Asset
    at: str
    summary: str
    depth: int
    owners: list[str]
    change: Change | None
    run: Run | None


class Why(Doubted):
    suspects: list[Suspect]
    totalSuspects: int
    untracedNodes: list[Asset]


class Report(Doubted):
    total: int


class TaggedColumn(TypedDict):
    node: Asset
    column: str | None


class Flow(TaggedColumn):
    kind: str
    depth: int
    origin: TaggedColumn


class UntracedHop(TypedDict):
    source: Asset
    destination: Asset


class Flows(Report):
    tagged: list[TaggedColumn]
    flows: list[Flow]
    untraced: list[UntracedHop]
    beyond: list[Asset]


class UnusedAsset(TypedDict):
    node: Asset
    columns: list[str]
    evidenceLacking: list[str]


class Unused(Report):
    assets: list[UnusedAsset]


class RankedAsset(TypedDict):
    node: Asset
    dashboardsBelow: int
    ownersBelow: int
    assetsBelow: int


class Critical(Report):
    assets: list[RankedAsset]


class SchemaCoverage(TypedDict):
    resource: str
    database: str | None
    schema: str | None
    tables: int
    derived: int
    withCompleteLineage: int
    withOwner: int
    withDescription: int


class Coverage(Report):
    schemas: list[SchemaCoverage]
    gaps: list[RankedAsset]


class Stored(TypedDict):
    nodesWritten: int
    edgesWritten: int
    edgesRetired: int


class NodeInput(TypedDict, total=False):
    objectType: Required[str]
    objectId: Required[str]
    resourceId: str
    resourceName: str


class ColumnInput(TypedDict, total=False):
    name: Required[str]
    type: str
    description: str


class NodeUpsert(NodeInput, total=False):
    name: str
    properties: list[Property]
    columns: list[ColumnInput]
    expireAt: str


class MappingInput(TypedDict, total=False):
    sourceColumn: Required[str]
    destinationColumn: str | None
    transformation: str


class EdgeUpsert(TypedDict, total=False):
    source: Required[NodeInput]
    destination: Required[NodeInput]
    edgeType: str
    columns: list[MappingInput]
    columnsComplete: bool
    expireAt: str


@cache
def selection_of(answer: type) -> str:
    """Return the GraphQL selection that fills a type, or nothing for a scalar."""
    if not is_typeddict(answer):
        return "".join(map(selection_of, get_args(answer)))
    return " { " + " ".join(name + selection_of(kind) for name, kind in get_type_hints(answer).items()) + " }"
