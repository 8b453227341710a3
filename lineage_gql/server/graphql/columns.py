"""Tracing one column."""

from typing import Annotated, Any

import strawberry

from lineage_gql.model.kinds import ColumnRole, Direction
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.repository.reading import traces
from lineage_gql.server.graphql.arguments import HAS_NEXT_PAGE, TRUNCATED, AsOf, Asset, Limit, MaxDepth, Offset
from lineage_gql.server.graphql.context import Info, repository_as_of
from lineage_gql.server.graphql.declare import about, described
from lineage_gql.server.graphql.entities import LineageGraphNode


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
        values_only: Annotated[bool, about("Follow only the steps that carry the value.")] = False,
        as_of: AsOf = None,
        skip_named: Annotated[bool, about("Follow filters and joins, but no column that is only named.")] = False,
    ) -> traces.ColumnTrace:
        repository = await repository_as_of(info, as_of)
        root = await repository.finder.get(asset)
        weakest = ColumnRole.VALUE if values_only else ColumnRole.ROWS if skip_named else ColumnRole.NAMED
        return await repository.traces.trace(root, column, direction, Page(limit, offset), max_depth, weakest=weakest)

    return described(description, resolver=trace, graphql_type=ColumnTrace | None)


@strawberry.type
class ColumnQueries:
    downstream_columns = _trace(Direction.DOWNSTREAM, "Where a column's data goes, across renames.")
    upstream_columns = _trace(Direction.UPSTREAM, "Where a column's data comes from, filters and joins included.")
