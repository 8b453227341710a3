"""What a change hits, whose it is, and what the answer cannot vouch for."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.graph.impact import Children, Ratings, rate_assets, rate_columns
from lineage_gql.graph.walk import Walk, descendants
from lineage_gql.model.entities import Node
from lineage_gql.model.expiry import Basis
from lineage_gql.model.kinds import ChangeType, Direction, Severity
from lineage_gql.model.paging import Page
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.finder import Finder
from lineage_gql.repository.reading.lineage import Walks
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.traces import Traces
from lineage_gql.repository.reading.view import ReadView

_MOST_NAMED = 5
_NOBODY: Sequence[str | None] = [None]


class ImpactedAsset(NamedTuple):
    mcon: str
    object_id: str
    object_type: str
    display_name: str
    depth: int
    severity: Severity
    owners: list[str]
    node: Node
    impact: "Impact"

    @property
    def columns(self) -> list[str]:
        return sorted(self.impact.ratings.columns.get(self.node.key, ()))

    @property
    def path_nodes(self) -> list[Node]:
        return [self.impact.known[key] for key in self.impact.ratings.path(self.node.key)]

    @property
    def path(self) -> list[str]:
        return [node.mcon for node in self.path_nodes]


class OwnerImpact(NamedTuple):
    owner: str | None
    severity: Severity
    mcons: list[str]


class Impact:
    def __init__(
        self, nodes: Nodes, roots: Sequence[Node], change_type: ChangeType, found: Walk, ratings: Ratings, page: Page
    ) -> None:
        severities = ratings.severities
        if found.is_cut:
            severities = {key: severity for key, severity in severities.items() if key in found.depths}
        self._nodes = nodes
        self._depths = found.depths
        self._ordered = sorted(filter(severities.__contains__, found.depths), key=severities.__getitem__)
        self._on_page = page.of(self._ordered)
        self._owners: dict[int, list[str]] | None = None
        self._loading = asyncio.Lock()
        self.ratings = ratings
        self.known: dict[int, Node] = {}
        self.roots = roots
        self.change_type = change_type
        self.warnings: list[str] = []
        counts = Counter(severities.values())
        self.breaking_count = counts[Severity.BREAKING]
        self.affected_count = counts[Severity.AFFECTED]
        self.possible_count = counts[Severity.POSSIBLE]
        self.unaffected_count = len(found.depths) - len(roots) - len(severities)
        self.has_next_page = page.end < len(severities)
        self.truncated = found.is_cut or len(self._on_page) < len(severities)

    async def assets(self) -> list[ImpactedAsset]:
        self.known = known = await self._nodes.load(self.ratings.nodes_on_routes(self._on_page))
        owners, depths, severities = await self._owners_by_node(), self._depths, self.ratings.severities
        return [
            ImpactedAsset(
                n.mcon,
                n.object_id,
                n.object_type,
                n.display_name,
                depths[key],
                severities[key],
                owners.get(key, []),
                n,
                self,
            )
            for key in self._on_page
            for n in [known[key]]
        ]

    async def owners(self) -> list[OwnerImpact]:
        """Over all pages: worst first, then by name, with the assets that nobody owns last."""
        known, owners = await self._nodes.load(self._ordered), await self._owners_by_node()
        groups: dict[str | None, OwnerImpact] = {}
        for key in self._ordered:
            for owner in owners.get(key) or _NOBODY:
                if owner not in groups:
                    groups[owner] = OwnerImpact(owner, self.ratings.severities[key], [])
                groups[owner].mcons.append(known[key].mcon)
        return sorted(groups.values(), key=lambda group: (group.owner is None, group.severity, group.owner))

    async def _owners_by_node(self) -> dict[int, list[str]]:
        async with self._loading:
            if self._owners is None:
                self._owners = await self._nodes.owners(sorted(self._ordered))
        return self._owners


class _Surroundings(NamedTuple):
    children: dict[int, list[int]]  # each reached node's reached children
    lapsed: list[tuple[int, int]]  # claims out of reached nodes that expired by default
    outside: set[int]  # the far ends of live edges that the walk did not reach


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
        found = await self.walks.walk(roots, Direction.DOWNSTREAM, max_depth)
        # A column may reach an asset within maxDepth by a route that leaves it.
        whole = await self.walks.walk(roots, Direction.DOWNSTREAM) if columns and found.is_cut else found
        around = await self._surroundings(whole.depths)
        children = around.children
        can_break = change_type is not ChangeType.DATA_CHANGE
        warnings: list[str] = []
        if columns is None:
            ratings = await rate_assets([root.key for root in roots], children, self.nodes.see_through, can_break)
        else:
            graph = ColumnGraph(self.edges.heading(Direction.DOWNSTREAM))
            names, warnings = await self.traces.match_columns(graph, roots[0], columns, Direction.DOWNSTREAM, field)
            ratings = await rate_columns(roots[0].key, names, graph, children, self.nodes.see_through, can_break)
            warnings += _below_breakage(roots[0], ratings, children)

        impact = Impact(self.nodes, roots, change_type, found, ratings, page)
        impact.warnings += warnings
        impact.warnings += [
            f"{root.object_id} is also a {twin.object_type}, with dependants of its own: {twin.mcon}"
            for root, twin in await self.finder.twins(roots)
            if twin not in roots
        ]
        impact.warnings += await self._lapsed_lineage(around, by_column=bool(columns))
        if found.is_cut:
            impact.warnings.append(f"the walk stopped at depth {max_depth}, and there is more below")
        return impact

    async def _surroundings(self, reached: Collection[int]) -> _Surroundings:
        found = _Surroundings({key: [] for key in reached}, [], set())
        children = found.children
        select = ["source_id", "CASE WHEN expire_at > :now THEN destination_id ELSE -destination_id END"]
        source = f"FROM edges WHERE source_id IN :keys AND (expire_at > :now OR basis = {Basis.DEFAULT})"
        for keys in chunks(reached, 10_000):
            for parent, child in await self.view.rows(select, source, keys):
                if child in children:
                    children[parent].append(child)
                elif child < 0:
                    found.lapsed.append((parent, -child))
                else:
                    found.outside.add(child)
        return found

    async def _lapsed_lineage(self, around: _Surroundings, by_column: bool) -> list[str]:
        """Lineage that is missing only because nobody gave it an expiry, as opposed to retired."""
        live = {parent: {parent, *around.children[parent]} for parent in {parent for parent, _ in around.lapsed}}
        # Another claim keeps an edge alive, but not the lapsed one's column mappings.
        behind_edges = {child for parent, child in around.lapsed if by_column or child not in live[parent]}
        select = ["n.id", "n.expire_at", "c.basis"]
        source = "FROM nodes n JOIN_IN_ORDER node_claims c ON c.node_id = n.id WHERE n.id IN :keys"
        keys = sorted(
            {
                key
                for key, expiry, basis in await self.view.rows(select, source, behind_edges | around.outside)
                if (key in behind_edges and (expiry > self.view.now or basis != Basis.GIVEN))
                or (expiry <= self.view.now and basis == Basis.DEFAULT)
            }
        )
        if not keys:
            return []
        known = await self.nodes.load(keys[:_MOST_NAMED])
        names = ", ".join(known[key].object_id for key in keys[:_MOST_NAMED])
        more = f" and {len(keys) - _MOST_NAMED:,} more" if len(keys) > _MOST_NAMED else ""
        return [
            f"lineage to {names}{more} expired only because it was written without an expireAt, and is left out. "
            'Write it again with expireAt: "9999-12-31" to keep it'
        ]


def _check_request(roots: Sequence[Node], columns: Sequence[str] | None) -> None:
    if not roots:
        raise BadInput("must name at least one asset", "assets")
    if columns is not None and not columns:
        raise BadInput("must not be empty; leave it out to assume that any column may change", "columns")
    if columns is not None and len(set(roots)) > 1:
        raise BadInput(f"needs exactly one asset, not {len(roots)}", "columns")


def _below_breakage(root: Node, ratings: Ratings, children: Children) -> list[str]:
    broken = [key for key, severity in ratings.severities.items() if severity is Severity.BREAKING]
    count = len(descendants(broken, children) - ratings.severities.keys() - {root.key})
    if not count:
        return []
    assets, lie = ("1 asset", "lies") if count == 1 else (f"{count:,} assets", "lie")
    return [f"{assets} counted as unaffected {lie} below a BREAKING one, and will fail or go stale until it is mended"]
