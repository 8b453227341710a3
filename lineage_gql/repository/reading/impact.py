"""Working out what a change hits: walk, rate, and warn of what the answer cannot vouch for."""

from collections.abc import Sequence
from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.graph.dbt_jobs import move_ratings_to_models
from lineage_gql.graph.impact import Reach, rate_as_affected, rate_breakage, rate_columns, unrated_below_breakage
from lineage_gql.graph.restating import WithoutRestatements
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import ChangeType, Direction
from lineage_gql.model.paging import Page
from lineage_gql.repository.reading import impact_warnings
from lineage_gql.repository.reading.downstream_of_change import walk_downstream
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.finder import Finder
from lineage_gql.repository.reading.followed import Followed
from lineage_gql.repository.reading.impact_answer import Impact
from lineage_gql.repository.reading.lapsed import lapsed_nodes
from lineage_gql.repository.reading.lineage import Walks
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.traces import Traces
from lineage_gql.repository.reading.view import ReadView


class Impacts(NamedTuple):
    view: ReadView
    nodes: Nodes
    edges: Edges
    finder: Finder
    walks: Walks
    traces: Traces

    async def of(
        self,
        roots: Sequence[Node],
        change_type: ChangeType,
        page: Page,
        columns: Sequence[str] | None = None,
        max_depth: int | None = None,
        field: str = "columns",  # as the caller names them, for errors
    ) -> Impact:
        page = page.checked(self.view.settings)
        _check_request(roots, columns)
        roots = list(dict.fromkeys(roots))
        below = await walk_downstream(roots, max_depth, bool(columns), self.walks, self.edges, self.nodes)
        keys = [root.key for root in roots]
        can_break = change_type is not ChangeType.DATA_CHANGE
        warnings: list[str] = []
        source = WithoutRestatements(below.heading, self.nodes.load)
        graph = ColumnGraph(source)
        if columns is None:
            ratings = rate_as_affected(keys, below.children)
            if can_break:
                # What breaks an asset within maxDepth may reach it by a route that leaves it.
                children = {} if below.listed.is_cut else below.children
                ratings = await rate_breakage(ratings, keys, graph, children, self.nodes.see_through)
        else:
            [root] = roots
            names, warnings = await self.traces.match_columns(graph, root, columns, Direction.DOWNSTREAM, field)
            ratings = await rate_columns(root.key, names, graph, below.children, self.nodes.see_through, can_break)
        move_ratings_to_models(ratings, below.unlisted_runs)
        source.rate_jobs(ratings)
        ratings.forget([*keys, *below.unlisted])

        if columns and (unrated := unrated_below_breakage(root.key, ratings, below.children)):
            warnings.append(impact_warnings.below_breakage(len(unrated)))
        warnings += await self._warn_of_twins(roots)
        warnings += await self._warn_of_lapsed_lineage(below.reach, below.heading.followed, by_column=bool(columns))
        if below.listed.is_cut:
            warnings.append(impact_warnings.stopped_at(max_depth))
        return Impact(self.nodes, roots, change_type, below.listed, ratings, warnings, page)

    async def _warn_of_twins(self, roots: Sequence[Node]) -> list[str]:
        twins = await self.finder.twins(roots)
        return [impact_warnings.has_twin(root, twin) for root, twin in twins if twin not in roots]

    async def _warn_of_lapsed_lineage(self, reach: Reach, followed: Followed, by_column: bool) -> list[str]:
        keys = await lapsed_nodes(self.view, reach, followed.lapsed, by_column)
        if not keys:
            return []
        named = keys[: impact_warnings.MOST_NAMED]
        known = await self.nodes.load(named)
        return [impact_warnings.lapsed_lineage([known[key] for key in named], total=len(keys))]


def _check_request(roots: Sequence[Node], columns: Sequence[str] | None) -> None:
    if not roots:
        raise BadInput("must name at least one asset", "assets")
    if columns is not None and not columns:
        raise BadInput("must not be empty; leave it out to assume that any column may change", "columns")
    if columns is not None and len(set(roots)) > 1:
        raise BadInput(f"needs exactly one asset, not {len(roots)}", "columns")
