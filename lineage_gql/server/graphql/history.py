"""What changed, what may explain an asset's trouble, and undoing a producer's changes."""

from typing import Annotated

import strawberry

from lineage_gql.history.changes import ChangePage, Filter, list_changes
from lineage_gql.history.why import Explanation, explain
from lineage_gql.model.kinds import Direction, EdgeType, LineageChangeKind
from lineage_gql.model.paging import Page
from lineage_gql.repository.writing.reverting import Reverted
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, derived, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphNode, LineageRun
from lineage_gql.server.graphql.inputs import ASSET, HAS_NEXT_PAGE, Asset, DryRun, Label, Limit, Offset
from lineage_gql.server.graphql.scalars import DateTime
from lineage_gql.server.graphql.sources import LineageSourceStatus

_DEFAULT_LIMIT = 100
_WARNINGS = "Reasons to doubt the answer."


@strawberry.type(description="One thing that changed in a node, or in an edge into it.")
class LineageChange:
    kind: LineageChangeKind = described("What changed.")
    at: DateTime = described("When it was committed here, or expired.")
    summary: str = described("What happened to the node, in words that follow its name.")
    node: LineageGraphNode = described("The node, or the edge's destination. Its details are those of today.")
    source: LineageGraphNode | None = described("The edge's source.")
    edge_type: EdgeType | None = described("The edge's type.")
    column: str | None = described("The column that came, went, or changed its type or tags.")
    before: str | None = described("Its type, the owners or the tags, before.")
    after: str | None = described("Its type, the owners or the tags, after.")
    diff: str | None = described("Of the SQL, as a unified diff; or of the mappings, one a line.")
    producer: str | None = described("Whose claim changed.")
    key: str | None = described("The id of the key that wrote it. Null for an expiry, or a write that needed no key.")
    label: str | None = described("The write's label.")
    author: str | None = described("The person who wrote it, or the name of the key.")


@strawberry.type(description="One page of changes.")
class LineageChanges:
    changes: list[LineageChange] = described("The latest first.")
    total_changes: int = described("How many there are over all pages.")
    since: DateTime = described("The moment after which they happened.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    warnings: list[str] = described(_WARNINGS)


@strawberry.type(description="A failed run, a skipped model, a change or a late source that can reach the asset.")
class Suspect:
    node: LineageGraphNode = described("Where it happened.")
    at: DateTime = described("When.")
    summary: str = described("What happened, in words that follow the node's name.")
    change: LineageChange | None = described("The change, if it is one.")
    run: LineageRun | None = described("The last failed or skipped run, if it is one.")
    late_source: LineageSourceStatus | None = described("The source that is late, if it is one.")
    depth: int = described("The hops from there to the asset.")
    path: list[str] = described("MCONs from there to the asset.")
    path_nodes: list[LineageGraphNode] = described("The nodes of that path.")
    owners: list[str] = described("Whose the node is.")
    untraced_node: LineageGraphNode | None = described("With a column: where on the path column lineage runs out.")


@strawberry.type(description="One page of what may explain an asset's trouble.")
class Why:
    root: LineageGraphNode = described("The asset.")
    since: DateTime = described("The moment after which it looked.")
    suspects: list[Suspect] = described("The likeliest first.")
    total_suspects: int = described("How many there are over all pages.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    untraced_nodes: list[LineageGraphNode] = described(
        "With a column: the neighbours on the way whose column lineage is incomplete. All above them is searched."
    )
    warnings: list[str] = described(_WARNINGS)


@strawberry.type(description="An edge, by the objectIds of its ends.")
class NamedEdge:
    source: str = derived(lambda ends: ends[0], "The upstream end.")
    destination: str = derived(lambda ends: ends[1], "The downstream end.")


@strawberry.type(description="Some nodes and edges.")
class NamedLineage:
    node_count: int = described("How many nodes.")
    edge_count: int = described("How many edges.")
    nodes: list[str] = described("The objectIds of the first 1,000 nodes.")
    edges: list[NamedEdge] = described("The first 1,000 edges.")


@strawberry.type(description="The result of revertProducer.")
class RevertedProducer:
    restored: NamedLineage = described("What the producer claims again.")
    retired: NamedLineage = described("What it no longer claims.")
    nodes_changed: int = described("How many nodes change in any way: in inputs, mappings, columns or owners too.")
    warnings: list[str] = described("What could not be put back.")


@strawberry.type
class HistoryQueries:
    @resolver(LineageChanges | None)
    async def lineage_changes(
        self,
        info: Info,
        asset: Annotated[str | None, about(f"Null: the whole graph. {ASSET}")] = None,
        direction: Annotated[Direction | None, about("Add what lay that way then, or does now.")] = None,
        column: Annotated[str | None, about("Only what has to do with this column of the asset.")] = None,
        since: Annotated[DateTime | None, about("Only changes after this. Null: all that are kept.")] = None,
        until: Annotated[DateTime | None, about("Only changes up to this. Null: now.")] = None,
        producer: Annotated[str | None, about("Only changes to this producer's claims.")] = None,
        limit: Limit = _DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> ChangePage:
        """Nodes, edges and columns that came, went or lapsed, and changes of type, owner, tag and logic."""
        repository = info.context.repository
        span = await repository.history.span(since, until, "since", "until")
        return await list_changes(repository, span, Filter(asset, direction, column, producer), Page(limit, offset))

    @resolver(Why | None)
    async def why(
        self,
        info: Info,
        asset: Asset,
        since: Annotated[DateTime, about("When it was last known to be right.")],
        column: Annotated[str | None, about("Only what can reach this column.")] = None,
        limit: Limit = _DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> Explanation:
        """The failed runs and the changes in an asset and upstream of it, the likeliest cause first."""
        repository = info.context.repository
        span = await repository.history.span(since, None, "since", "until")
        return await explain(repository, span, asset, column, Page(limit, offset))


@strawberry.type
class HistoryMutations:
    @resolver(RevertedProducer | None)
    async def revert_producer(
        self,
        info: Info,
        producer: Annotated[str, about("Its name, as in a claim.")],
        to: Annotated[DateTime, about("The moment to go back to.")],
        dry_run: DryRun = False,
        label: Label = None,
    ) -> Reverted:
        """Put one producer's claims back as they were, and no other's. That is itself a change. Needs an admin."""
        return await info.context.repository.revert(producer, to, dry_run, label)
