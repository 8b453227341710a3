"""Working out what a change hits: walk, rate, and warn of what the answer cannot vouch for."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.errors import BadInput, NotFound, quoted
from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.graph.impact import Change, Rater, unrated_below_breakage
from lineage_gql.graph.ratings import Ratings
from lineage_gql.graph.restating import WithoutRestatements
from lineage_gql.graph.settled import WithoutEdges
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import ChangeType, Direction, RuleKind
from lineage_gql.model.paging import Page
from lineage_gql.model.text import check_name
from lineage_gql.repository.reading import impact_warnings
from lineage_gql.repository.reading.blocked import blocked_warnings
from lineage_gql.repository.reading.column_names import AskedColumn, MatchedColumn, match_columns
from lineage_gql.repository.reading.downstream_of_change import Downstream, walk_downstream, with_roots_that_are_hit
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.finder import Finder, names_several
from lineage_gql.repository.reading.impact_answer import AssetChange, Impact, Rated
from lineage_gql.repository.reading.lapsed import lapsed_nodes
from lineage_gql.repository.reading.lineage import Walks
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.threads import in_thread


class NamedChange(NamedTuple):
    asset: str
    change_type: ChangeType
    columns: Sequence[str] | None


class _Question(NamedTuple):
    changes: Sequence[AssetChange]
    column_fields: Sequence[str]  # what the caller names each change's columns, for errors
    max_depth: int | None
    settled: Collection[int] = ()
    skips_unknown: bool = False


class Impacts(NamedTuple):
    view: ReadView
    nodes: Nodes
    edges: Edges
    finder: Finder
    walks: Walks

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
        if not roots:
            raise BadInput("must name at least one asset", "assets")
        self._check_columns(columns, field)
        if columns is not None and len(set(roots)) > 1:
            raise BadInput(f"needs exactly one asset, not {len(set(roots))}", "columns")
        changes = [AssetChange(list(dict.fromkeys(roots)), change_type, columns)]
        rated = await self._without_collapsed(await self._rate(_Question(changes, [field], max_depth)))
        return Impact(self.view, self.nodes, changes, (), rated, page)

    async def _without_collapsed(self, rated: Rated) -> Rated:
        """Stop listing the assets that rules collapse, and say how badly they are hit."""
        rules, depths, severities = await self.view.rules(), rated.listed.depths, rated.ratings.severities
        if not rules.has(RuleKind.COLLAPSE):
            return rated
        known = await self.nodes.load(depths)
        collapsed = await in_thread(
            set, (key for key, depth in depths.items() if depth and rules.collapses(known[key]))
        )
        if not collapsed:
            return rated
        worst = min((severities[key] for key in collapsed if key in severities), default=None)
        return rated._replace(
            listed=rated.listed._replace(depths={key: depth for key, depth in depths.items() if key not in collapsed}),
            warnings=[*rated.warnings, impact_warnings.collapsed_on_the_way([known[key] for key in collapsed], worst)],
            worst_collapsed=worst,
        )

    async def of_changes(
        self,
        named: Sequence[NamedChange],
        settled_names: Sequence[str],
        skips_unknown: bool,
        page: Page,
        max_depth: int | None = None,
    ) -> Impact:
        page = page.checked(self.view.settings)
        fields = [f"changes[{index}].columns" for index in range(len(named))]
        self._check_changes(named, settled_names, fields)
        changes, warnings = await self._find_changed(named, skips_unknown)
        meanings = await self.finder.meanings(settled_names, "settled")
        settled = {nodes[0].key for nodes in meanings if len(nodes) == 1}
        rated = await self._rate(_Question(changes, fields, max_depth, settled, skips_unknown))
        rated = rated._replace(warnings=list(dict.fromkeys([*warnings, *rated.warnings])))
        return Impact(self.view, self.nodes, changes, settled, rated, page)

    def _check_changes(self, named: Sequence[NamedChange], settled: Sequence[str], fields: Sequence[str]) -> None:
        if not named:
            raise BadInput("must have at least one change", "changes")
        enforce = self.view.settings.enforce
        enforce("max_bulk_items", len(named), "changes", "changes")
        enforce("max_bulk_items", sum(len(change.columns or ()) for change in named), "columns", "changes")
        enforce("max_bulk_items", len(settled), "assets", "settled")
        for change, field in zip(named, fields, strict=True):
            self._check_columns(change.columns, field)

    def _check_columns(self, columns: Sequence[str] | None, field: str) -> None:
        if columns is not None and not columns:
            raise BadInput("must not be empty; leave it out to assume that any column may change", field)
        for column in columns or ():
            check_name(column, field, self.view.settings)

    async def _find_changed(
        self, named: Sequence[NamedChange], skips_unknown: bool
    ) -> tuple[list[AssetChange], list[str]]:
        """Find each change's asset, and warn of those that are passed over."""
        changes, warnings = [], []
        meanings = await self.finder.meanings([change.asset for change in named], "changes")
        for index, (change, nodes) in enumerate(zip(named, meanings, strict=True)):
            if len(nodes) != 1 and not skips_unknown:
                nodes = [await self.finder.get(change.asset, f"changes[{index}].asset")]  # for its fuller errors
            elif len(nodes) != 1:
                why = names_several(change.asset, nodes) if nodes else f"no asset is called {quoted(change.asset)}"
                warnings.append(impact_warnings.left_out(why))
                nodes = []
            changes.append(AssetChange(nodes, change.change_type, change.columns))
        return changes, warnings

    async def _rate(self, question: _Question) -> Rated:
        changes, max_depth = [change for change in question.changes if change.assets], question.max_depth
        roots = {asset.key: asset for change in changes for asset in change.assets}
        by_column = any(change.columns for change in changes)
        needs_all = by_column or len(changes) > 1
        below = await walk_downstream(
            list(roots.values()), question.settled, max_depth, needs_all, self.walks, self.edges, self.nodes
        )
        source = WithoutRestatements(below.heading, self.nodes.load)
        graph = ColumnGraph(
            WithoutEdges(source, below.settled_edges) if below.settled_edges else source, self.view.pace
        )
        spelled, doubted = await self._with_own_spellings(question, graph)
        warnings = [column.doubt for column in doubted if column.doubt]
        findings = await Rater(below.scope, graph, source, self._see_through).rate(spelled)
        ratings = Ratings.worst_of(findings)
        listed = with_roots_that_are_hit(below, roots, roots.keys() & ratings.severities.keys(), max_depth)

        if by_column and (unrated := unrated_below_breakage(roots, ratings, below.scope.children)):
            warnings.append(impact_warnings.below_breakage(len(unrated)))
        warnings += await self._warn_of_twins(roots)
        warnings += await self._warn_of_lapsed_lineage(below, by_column)
        warnings += await blocked_warnings(self.view, self.nodes, below.reach.children, Direction.DOWNSTREAM)
        if listed.is_cut:
            warnings.append(impact_warnings.stopped_at(max_depth))
        unknown = [name for column in doubted if column.is_unknown for name in column.names]
        return Rated(listed, ratings, findings, warnings, unknown)

    async def _with_own_spellings(
        self, question: _Question, graph: ColumnGraph
    ) -> tuple[dict[int, Change], list[MatchedColumn]]:
        """Return the changes by index, with their columns as the assets spell them, and the columns in doubt."""
        found = {index: change for index, change in enumerate(question.changes) if change.assets}
        asked = [AskedColumn(change.assets[0], name) for change in found.values() for name in change.columns or ()]
        matched = match_columns(asked, graph, ColumnGraph(self.edges.heading(Direction.UPSTREAM), self.view.pace))
        changes, doubted = {}, []
        for index, change in found.items():
            columns = []
            for _ in change.columns or ():
                columns.append(await anext(matched))
                if not question.skips_unknown:
                    columns[-1].require(question.column_fields[index])
            doubted += [column for column in columns if column.doubt]
            changes[index] = _change_to_rate(change, columns)
        return changes, doubted

    async def _see_through(self, keys: list[int]) -> Collection[int]:
        """Serve a level of a spread. One that needs nothing from the database must still yield, and keep to time."""
        await asyncio.sleep(0)
        self.view.spend()
        return await self.nodes.see_through(keys)

    async def _warn_of_twins(self, roots: Mapping[int, Node]) -> list[str]:
        twins = await self.finder.twins(roots.values())
        return [impact_warnings.has_twin(root, twin) for root, twin in twins if twin.key not in roots]

    async def _warn_of_lapsed_lineage(self, below: Downstream, by_column: bool) -> list[str]:
        keys = await lapsed_nodes(self.view, below.reach, below.lapsed_edges, by_column)
        if not keys:
            return []
        named = keys[: impact_warnings.MOST_NAMED]
        known = await self.nodes.load(named)
        return [impact_warnings.lapsed_lineage([known[key] for key in named], total=len(keys))]


def _change_to_rate(change: AssetChange, columns: Sequence[MatchedColumn]) -> Change:
    return Change(
        roots=[asset.key for asset in change.assets],
        can_break=change.change_type is not ChangeType.DATA_CHANGE,
        columns=[name for column in columns for name in column.names] or None,
        unknown_columns=[name for column in columns if column.refusal is NotFound for name in column.names],
    )
