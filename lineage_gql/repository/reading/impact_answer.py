"""The answer to an impact question: its counts, its page of assets and its owners."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from operator import countOf
from typing import NamedTuple

from lineage_gql.graph.ratings import Findings, Ratings, SharedPaths
from lineage_gql.graph.walk import Walk
from lineage_gql.model.entities import Contact, Node
from lineage_gql.model.kinds import ChangeType, Severity
from lineage_gql.model.paging import Page
from lineage_gql.repository.reading import impact_warnings
from lineage_gql.repository.reading.failing_tests import FailingTest, TestsHit, tests_hit
from lineage_gql.repository.reading.impact_reasons import explain
from lineage_gql.repository.reading.lineage import ReachedNode
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView

_NOBODY: Sequence[str | None] = [None]
_CAUSES_FOR_ONE_NODE = 10  # in the request's budget


class AssetChange(NamedTuple):
    assets: Sequence[Node]  # none where a change was passed over
    change_type: ChangeType
    columns: Sequence[str] | None = None


class Rated(NamedTuple):
    """What working out an impact leaves for its answer."""

    listed: Walk
    ratings: Ratings
    findings: Sequence[Findings]
    warnings: list[str]
    unknown_columns: list[str]
    worst_collapsed: Severity | None = None  # of the assets that rules leave out of `listed`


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
    def changes(self) -> list[int]:
        return self.impact.changes_that_hit(self.node.key)

    @property
    def through(self) -> Node:
        return self.impact.known[self.impact.ratings.before(self.node.key)]

    @property
    def reason(self) -> str:
        return explain(self.impact.ratings.reason(self.node.key), self.node, self.through)

    @property
    def path_nodes(self) -> list[Node]:
        return [self.impact.known[key] for key in self.impact.ratings.path(self.node.key)]

    @property
    def path(self) -> list[str]:
        return [node.mcon for node in self.path_nodes]

    @property
    def last_step(self) -> int:
        return self.impact.shared_paths.last_steps[self.node.key]


class ImpactStep(NamedTuple):
    mcon: str
    previous: int | None


class OwnerImpact(NamedTuple):
    owner: str | None
    severity: Severity
    mcons: list[str]
    impact: "Impact"

    @property
    def asset_count(self) -> int:
        return len(self.mcons)


class Impact:
    def __init__(
        self,
        view: ReadView,
        nodes: Nodes,
        changes: Sequence[AssetChange],
        settled: Collection[int],
        rated: Rated,
        page: Page,
    ) -> None:
        found, ratings = rated.listed, rated.ratings
        severities = ratings.severities
        if found.is_cut or rated.worst_collapsed is not None:
            severities = {key: severity for key, severity in severities.items() if key in found.depths}
        self._view = view
        self._nodes = nodes
        self._changes = changes
        self._settled = settled
        self._findings = rated.findings
        self._depths = found.depths
        self._page = page
        self._ordered = sorted(filter(severities.__contains__, found.depths), key=severities.__getitem__)
        self._on_page = page.of(self._ordered)
        self._owners: dict[int, list[str]] | None = None
        self._contacts: dict[str, Contact] | None = None
        self._tests: TestsHit | None = None
        self._warnings = rated.warnings
        self._loading = asyncio.Lock()
        self.ratings = ratings
        self.collapsed_severity = rated.worst_collapsed
        self.unknown_columns = rated.unknown_columns
        self.known: dict[int, Node] = {}
        self.roots = list(dict.fromkeys(asset for change in changes for asset in change.assets))
        counts = Counter(severities.values())
        self.breaking_count = counts[Severity.BREAKING]
        self.affected_count = counts[Severity.AFFECTED]
        self.possible_count = counts[Severity.POSSIBLE]
        self.unaffected_count = len(found.depths) - countOf(found.depths.values(), 0) - len(severities)
        self.has_next_page = page.end < len(severities)
        self.truncated = found.is_cut or len(self._on_page) < len(severities)

    @property
    def change_type(self) -> ChangeType:
        [change] = self._changes
        return change.change_type

    @property
    def changed(self) -> list[Node | None]:
        return [change.assets[0] if change.assets else None for change in self._changes]

    def changes_that_hit(self, key: int) -> list[int]:
        indexes: list[int] = []
        for findings in self._findings:
            indexes += findings.indexes(findings.listing(key, findings.hitting(key)))
        self._view.spend(len(indexes) // _CAUSES_FOR_ONE_NODE)
        return sorted(indexes)

    async def assets(self) -> list[ImpactedAsset]:
        self.known = known = await self._nodes.load(self.ratings.nodes_on_routes(self._on_page))
        owners, depths, severities = await self._owners_by_node(), self._depths, self.ratings.severities
        return [
            ImpactedAsset(
                node.mcon,
                node.object_id,
                node.object_type,
                node.display_name,
                depths[key],
                severities[key],
                owners.get(key, []),
                node,
                self,
            )
            for key, node in zip(self._on_page, map(known.__getitem__, self._on_page), strict=True)
        ]

    @cached_property
    def shared_paths(self) -> SharedPaths:
        return self.ratings.shared_paths(self._on_page)

    async def steps(self) -> list[ImpactStep]:
        """List the steps of this page's paths."""
        steps = self.shared_paths.steps
        known = await self._nodes.load({step.node for step in steps})
        return [ImpactStep(known[step.node].mcon, step.previous) for step in steps]

    async def unaffected(self) -> list[ReachedNode]:
        """List this page of the assets that are downstream, but shown not to use the columns."""
        depths = self._depths
        keys = self._page.of([key for key, depth in depths.items() if depth and key not in self.ratings.severities])
        nodes = map((await self._nodes.load(keys)).__getitem__, keys)
        return [ReachedNode(n.mcon, n.object_id, n.object_type, n.display_name, depths[n.key], n) for n in nodes]

    async def owners(self) -> list[OwnerImpact]:
        """Group the assets of all pages: worst first, then by name, with the assets that nobody owns last."""
        known, owners = await self._nodes.load(self._ordered), await self._owners_by_node()
        groups: dict[str | None, OwnerImpact] = {}
        for key in self._ordered:
            for owner in owners.get(key) or _NOBODY:
                if owner not in groups:
                    groups[owner] = OwnerImpact(owner, self.ratings.severities[key], [], self)
                groups[owner].mcons.append(known[key].mcon)
        return sorted(groups.values(), key=lambda group: (group.owner is None, group.severity, group.owner))

    async def contact(self, owner: str | None) -> Contact:
        """Return how to reach an owner, as far as the assets that are hit say."""
        async with self._loading:
            if self._contacts is None:
                self._contacts = await self._nodes.contacts(sorted(self._ordered))
        return self._contacts.get(owner or "", Contact(owner or ""))

    async def tests(self) -> list[FailingTest]:
        """List every test that would fail to run, whatever the page and the depth."""
        return (await self._tests_hit()).failing

    async def warnings(self) -> list[str]:
        # Tests are loaded only if one could be in doubt: all those of a failing node fail.
        may_doubt = any(findings.lost.keys() - findings.failing.keys() for findings in self._findings)
        if may_doubt and (names := (await self._tests_hit()).in_doubt):
            return [*self._warnings, impact_warnings.tests_in_doubt(names)]
        return self._warnings

    async def _tests_hit(self) -> TestsHit:
        async with self._loading:
            if self._tests is None:
                self._tests = await tests_hit(self._nodes, self._findings, self._settled)
        return self._tests

    async def _owners_by_node(self) -> dict[int, list[str]]:
        async with self._loading:
            if self._owners is None:
                self._owners = await self._nodes.owners(sorted(self._ordered))
        return self._owners
