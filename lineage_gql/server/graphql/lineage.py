"""Finding a node, walking from it, and tracing one of its columns."""

from collections.abc import Sequence
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from lineage_gql import traces
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import ColumnRole, Direction, EdgeType, LineageOrigin, LineageType, LoaderKind
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.reports.drawing import Drawing, drawing_of
from lineage_gql.repository.reading import expiring, lineage
from lineage_gql.server.graphql.context import Context, Info, repository_as_of, selects_any
from lineage_gql.server.graphql.declare import about, awaited, described, for_lists, loaded, resolver
from lineage_gql.server.graphql.entities import LineageGraphEdge, LineageGraphNode, columns_complete_field
from lineage_gql.server.graphql.inputs import HAS_NEXT_PAGE, TRUNCATED, AsOf, Asset, Limit, MaxDepth, Offset


@strawberry.type(description="A node that a walk reached.")
class ReachedNode:
    mcon: str = described("Its full identifier.")
    object_id: str = described("Its id within its resource.")
    object_type: str = described("Its type.")
    display_name: str = described("Its name, else its objectId.")
    depth: int = described("The fewest hops from a root.")
    node: LineageGraphNode = described("All else about it.")


async def _edges(links: Sequence[lineage.Link], context: Context, subfields: set[str]) -> Sequence[object]:
    if subfields <= {"columns", "columnsComplete", "__typename"}:  # these need only the key, which a link has too
        return list(links)
    keys = [link.key for link in links]
    return list(map((await context.repository.edges.load(keys)).__getitem__, keys))


@strawberry.type(description="An edge that a walk followed.")
class LineageLink:
    source: str = described("The MCON of the upstream end, whichever way the walk went.")
    destination: str = described("The MCON of the downstream end.")
    edge_type: EdgeType = described("How the ends relate.")
    lineage_type: LineageType = described("Its most confident claim's type.")
    lineage_source: LineageOrigin = described("Its most confident claim's source.")
    confidence: float = described("Its highest confidence, from 0 to 1.")

    columns_complete = columns_complete_field()

    edge = loaded("edges.load", LineageGraphEdge, "All else about it.", metadata=for_lists(_edges))


@strawberry.type(description="One page of a walk.")
class Lineage:
    root: LineageGraphNode = described("Where the walk began.")
    total_nodes: int = described("How many nodes lie within maxDepth, over all pages.")
    actual_depth: int = described("The depth of the farthest of them.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    truncated: bool = described(TRUNCATED)

    nodes = awaited(
        "nodes", list[ReachedNode], "Never the root; each once, at its least depth; ordered by depth, stably."
    )

    @resolver(list[LineageLink])
    @staticmethod
    async def edges(found: Parent[lineage.Lineage], info: Info) -> Sequence[lineage.Link]:
        """Those whose far end is on this page. The root is on the first, so pages add up to the whole."""
        return await found.edges(with_claims=selects_any(info, {"lineageType", "lineageSource", "confidence"}))

    warnings = awaited("warnings", list[str], "What rules hid on the way.")
    total_edges = awaited("total_edges", int, "How many edges there are over all pages.")


@strawberry.type(description="One page of what is about to expire, soonest first.")
class ExpiringLineage:
    nodes: list[LineageGraphNode] = described("Nodes whose longest claim runs out in that time.")
    edges: list[LineageGraphEdge] = described("Edges whose longest claim runs out in that time.")
    has_next_page: bool = described(HAS_NEXT_PAGE)


@strawberry.type(description="Two nodes with an edge between them.")
class LineagePair:
    source: str = described("The MCON of the upstream end.")
    destination: str = described("The MCON of the downstream end.")


@strawberry.type(description="An arrow between two drawn nodes. It may pass through nodes that rules collapse.")
class DrawnArrow(LineagePair):
    loader: LoaderKind | None = described("The loader, if the destination is a copy of the source.")


@strawberry.type(description="How many of a drawn node's neighbours are not drawn.")
class UndrawnNeighbours:
    mcon: str = described("The node.")
    upstream: int = described("Of those that feed it.")
    downstream: int = described("Of those that it feeds.")


@strawberry.type(description="What joins some nodes, and what is left out around them.")
class LineageDrawing:
    arrows: list[DrawnArrow] = described("One for each pair.")
    undrawn: list[UndrawnNeighbours] = described("One for each node.")


@strawberry.type(description="How many nodes have one type.")
class TypeCount:
    object_type: str = described("The type.")
    count: int = described("How many live nodes have it.")


def _walk(direction: Direction, description: str) -> Any:
    async def walk(
        info: Info,
        asset: Asset,
        max_depth: MaxDepth = None,
        object_types: Annotated[
            list[str] | None, about("List only these types. The walk still passes through the others.")
        ] = None,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
        as_of: AsOf = None,
        matching: Annotated[
            str | None, about("List only those whose id or name holds each of these words, in any letter case.")
        ] = None,
    ) -> lineage.Lineage:
        repository = await repository_as_of(info, as_of)
        root = await repository.finder.get(asset)
        page = Page(limit, offset)
        return await repository.walks.lineage([root], direction, page, max_depth, object_types, matching=matching)

    return described(description, resolver=walk, graphql_type=Lineage | None)


@strawberry.type(description="A column that a trace reached.")
class ReachedColumn:
    mcon: str = described("Its asset's MCON.")
    object_id: str = described("Its asset's objectId.")
    column_name: str | None = described("Its name. Null: the asset as a whole.")
    depth: int = described("The fewest hops from the root column.")
    transformation: str = described("That of the mapping by which it was first reached.")
    role: ColumnRole = described("That of its strongest route. A route is as strong as its weakest step.")
    node: LineageGraphNode = described("All else about its asset.")


@strawberry.type(description="A mapping that a trace followed.")
class ColumnLink:
    source: str = described("The MCON of the upstream end, whichever way the trace went.")
    source_column: str = described("The column that is read.")
    destination: str = described("The MCON of the downstream end.")
    destination_column: str | None = described("The column made from it. Null: the whole destination depends on it.")
    transformation: str = described("How, in free text.")
    role: ColumnRole = described("Whether this step carries the value, chooses rows or only names the column.")
    destination_node: LineageGraphNode = described("The downstream end.")
    is_read: bool = described("A ROWS step into a dashboard, an application or the like, which may show the value.")


@strawberry.type(description="One page of a column's trace.")
class ColumnTrace:
    root: LineageGraphNode = described("The asset that has the column.")
    root_column: str = described("The column, as the asset spells it.")
    nodes: list[ReachedColumn] = described("Never the root column; each once, at its least depth; ordered by depth.")
    edges: list[ColumnLink] = described("Those whose far end is on this page. The root column is on the first.")
    unfollowed: list[ColumnLink] = described("The steps from this page's columns that were left out for their roles.")
    total_nodes: int = described("How many columns lie within maxDepth, over all pages.")
    untraced: list[str] = described("MCONs of neighbours on the way whose column lineage is missing or incomplete.")
    untraced_nodes: list[LineageGraphNode] = described("Those neighbours.")
    warnings: list[str] = described("Reasons to doubt the answer, such as a column that nothing is known of.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    truncated: bool = described(TRUNCATED)


def _trace(direction: Direction, description: str) -> Any:
    async def trace(
        info: Info,
        asset: Asset,
        column: Annotated[str, about("Matched exactly first, then in any letter case.")],
        max_depth: MaxDepth = None,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
        values_only: Annotated[bool, about("Follow only the steps that carry the value, or may show it.")] = False,
        as_of: AsOf = None,
        skip_named: Annotated[bool, about("Follow filters and joins, but no column that is only named.")] = False,
    ) -> traces.ColumnTrace:
        repository = await repository_as_of(info, as_of)
        root = await repository.finder.get(asset)
        weakest = ColumnRole.VALUE if values_only else ColumnRole.ROWS if skip_named else ColumnRole.NAMED
        return await traces.trace_page(
            repository, root, column, direction, Page(limit, offset), max_depth, weakest=weakest
        )

    return described(description, resolver=trace, graphql_type=ColumnTrace | None)


@strawberry.type
class LineageQueries:
    downstream = _walk(Direction.DOWNSTREAM, "What an asset feeds. An unknown asset is an error.")
    upstream = _walk(Direction.UPSTREAM, "What feeds an asset. An unknown asset is an error.")

    @resolver(LineageGraphNode | None)
    async def lineage_node(self, info: Info, asset: Asset, as_of: AsOf = None) -> Node | None:
        """One node, or null when there is none."""
        repository = await repository_as_of(info, as_of)
        return await repository.finder.find(asset)

    @resolver(Lineage | None)
    async def lineage_between(
        self,
        info: Info,
        source: Asset,
        destination: Asset,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
        as_of: AsOf = None,
    ) -> lineage.Lineage:
        """Every node and edge on any route from the source to the destination."""
        repository = await repository_as_of(info, as_of)
        ends = (await repository.finder.get(source, "source"), await repository.finder.get(destination, "destination"))
        return await repository.walks.between(*ends, Page(limit, offset))

    @resolver()
    async def lineage_among(
        self,
        info: Info,
        mcons: Annotated[list[str], about("The nodes. Unknown ones are passed over.")],
        as_of: AsOf = None,
    ) -> list[LineagePair] | None:
        """Every pair of these nodes that an edge joins, for drawing a part of the graph."""
        repository = await repository_as_of(info, as_of)
        nodes = {node.key: node for node in await repository.finder.by_mcons(mcons, "mcons") if node}
        return [
            LineagePair(source=nodes[source].mcon, destination=nodes[destination].mcon)
            async for pairs in repository.survey.pairs_among(nodes)
            for source, destination in pairs
        ]

    @resolver(LineageDrawing | None)
    async def lineage_drawing(
        self,
        info: Info,
        mcons: Annotated[list[str], about("The nodes. Unknown ones are passed over.")],
        as_of: AsOf = None,
    ) -> Drawing:
        """The arrows among these nodes as a walk shows them, for drawing a part of the graph."""
        repository = await repository_as_of(info, as_of)
        return await drawing_of(repository, [node for node in await repository.finder.by_mcons(mcons, "mcons") if node])

    @resolver()
    async def lineage_types(self, info: Info) -> list[TypeCount]:
        """The types in use, the most common first. It reads every node."""
        counts = await info.context.repository.search.type_counts()
        return [TypeCount(object_type=object_type, count=count) for object_type, count in counts]

    @resolver(ExpiringLineage | None)
    async def expiring_lineage(
        self,
        info: Info,
        within_days: Annotated[int, about("How far ahead to look.")] = 7,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> expiring.ExpiringLineage:
        """Live lineage that will expire unless it is written again. The page applies to each list."""
        return await info.context.repository.expiring(within_days, Page(limit, offset))

    downstream_columns = _trace(Direction.DOWNSTREAM, "Where a column's data goes, across renames.")
    upstream_columns = _trace(Direction.UPSTREAM, "Where a column's data comes from, filters and joins included.")
