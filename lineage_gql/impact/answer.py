"""The answer to an impact question: its counts, its page of assets and its owners."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from operator import attrgetter, countOf
from typing import NamedTuple

from lineage_gql.errors import some_of
from lineage_gql.graph.walk import Walk
from lineage_gql.impact.downstream import Downstream
from lineage_gql.impact.failing_tests import DoubtfulTest, FailingTest, TestsHit, tests_hit
from lineage_gql.impact.findings import Change, Findings, Hit, reason
from lineage_gql.impact.rules import explain_dashboard
from lineage_gql.impact.unjudged import Unjudged, unjudged_routes
from lineage_gql.model.columnar import from_columns
from lineage_gql.model.entities import Contact, Node, name_of
from lineage_gql.model.kinds import ChangeType, Severity, UnjudgedKind
from lineage_gql.model.node_types import CHARTS, DASHBOARD, DATASET, is_report
from lineage_gql.model.owners import Owners
from lineage_gql.model.paging import Page
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.lineage import ReachedNode

_NOBODY: Sequence[str | None] = [None]
_URL_PROPERTY = "url"
_CAUSES_FOR_ONE_NODE = 10  # in the request's budget


class Rating(NamedTuple):
    change: int
    severity: Severity


class ImpactedAsset(NamedTuple):
    mcon: str
    object_id: str
    object_type: str
    display_name: str
    depth: int
    severity: Severity
    owners: Sequence[str]
    node: Node
    impact: "Impact"

    @property
    def columns(self) -> list[str]:
        return sorted({name for found in self.impact.findings for name in found.columns.get(self.node.key, ())})

    @property
    def changes(self) -> list[int]:
        return sorted(self.impact.severity_by_change(self.node.key))

    @property
    def ratings(self) -> list[Rating]:
        return sorted(starmap(Rating, self.impact.severity_by_change(self.node.key).items()))

    @property
    def through(self) -> Node:
        previous = self.impact.hits[self.node.key].previous
        assert previous, "a change does not rate its own root"
        return self.impact.known[previous.node]

    @property
    def reason(self) -> str:
        hit = self.impact.hits[self.node.key]
        charts = self.impact.broken_charts.get(self.node.key, ())
        if len(charts) > 1 and self.through.object_type in CHARTS:
            return explain_dashboard(sorted(map(name_of, charts)), hit.cause)
        return reason(hit.effect, self.through, hit.column, self.node, hit.cause)

    @property
    def url(self) -> str | None:
        return self.impact.urls.get(self.node.key)

    @property
    def dashboards(self) -> Sequence[str]:
        return self.impact.dashboards.get(self.node.key, ())

    @property
    def path_nodes(self) -> list[Node]:
        return [self.impact.known[key] for key in self.impact.hits[self.node.key].path()]

    @property
    def path(self) -> list[str]:
        return [node.mcon for node in self.path_nodes]

    @property
    def last_step(self) -> int:
        return self.impact.places[self.impact.hits[self.node.key]]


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


@dataclass(kw_only=True, eq=False)
class Impact:
    """The counts are ready. All else is loaded only when it is asked for."""

    repository: Repository
    changes: Sequence[Change]
    settled: Collection[int]
    page: Page
    below: Downstream
    findings: Sequence[Findings]
    hits: Mapping[int, Hit]  # each asset's worst
    listed: Walk  # what lies within maxDepth, less what rules collapse
    collapsed_severity: Severity | None
    unknown_columns: list[str]
    uncleared: Collection[int]  # below an unknown column, which may be misspelt: none of them is unaffected
    known_warnings: list[str]
    unjudged_names: list[Unjudged]  # the assets and columns in the question that are unknown or gone

    def __post_init__(self) -> None:
        depths, hits = self.listed.depths, self.hits
        by_severity: dict[Severity, list[int]] = {severity: [] for severity in Severity}
        for key in filter(hits.__contains__, depths):
            by_severity[hits[key].effect.severity].append(key)
        self._nodes = self.repository.nodes
        self._ordered = list(chain(*by_severity.values()))
        self._on_page = self.page.of(self._ordered)
        self._owners: dict[int, list[str]] | None = None
        self._contacts: dict[str, Contact] | None = None
        self._tests: TestsHit | None = None
        self._loading = asyncio.Lock()
        self.known: dict[int, Node] = {}
        self.urls: dict[int, str | None] = {}
        self.dashboards: dict[int, list[str]] = {}
        self.broken_charts: dict[int, list[Node]] = {}  # of each dashboard on the page
        self.roots = list(dict.fromkeys(asset for change in self.changes for asset in change.assets))
        self.breaking_count, self.affected_count, self.possible_count = map(len, by_severity.values())
        self.unaffected_count = len(depths) - countOf(depths.values(), 0) - len(self._ordered)
        self.unaffected_count -= sum(1 for key in self.uncleared if depths.get(key) and key not in hits)
        self.has_next_page = self.page.end < len(self._ordered)
        self.truncated = self.listed.is_cut or len(self._on_page) < len(self._ordered)

    @property
    def change_type(self) -> ChangeType:
        [change] = self.changes
        return change.change_type

    @property
    def changed(self) -> list[Node | None]:
        return [change.assets[0] if change.assets else None for change in self.changes]

    def severity_by_change(self, key: int) -> dict[int, Severity]:
        """Return how badly each change that hits an asset does so, by the change's index."""
        worst: dict[int, Severity] = {}
        for findings in self.findings:
            unrated = findings.listing(key, findings.hitting(key))
            for severity, causes in findings.by_severity.items():
                worst |= dict.fromkeys(findings.indexes(unrated & causes.get(key, 0)), severity)
                unrated &= ~causes.get(key, 0)
        self.repository.view.spend(len(worst) // _CAUSES_FOR_ONE_NODE)
        return worst

    async def assets(self) -> list[ImpactedAsset]:
        self.known = known = await self._nodes.load({hit.node for hit in self.places})
        await self._load_links_and_dashboards()
        self.broken_charts = await self._broken_charts({k for k in self._on_page if known[k].object_type == DASHBOARD})
        owners, depths, hits = await self._owners_by_node(), self.listed.depths, self.hits
        keys = self._on_page
        nodes = [known[key] for key in keys]
        return list(
            from_columns(
                ImpactedAsset,
                *(map(attrgetter(name), nodes) for name in ("mcon", "object_id", "object_type", "display_name")),
                [depths[key] for key in keys],
                [hits[key].effect.severity for key in keys],
                [owners.get(key, ()) for key in keys],
                nodes,
                [self] * len(keys),
            )
        )

    async def _load_links_and_dashboards(self) -> None:
        """Look only at the assets of BI tools, so that a page of tables costs nothing more."""
        types = {key: self.known[key].object_type for key in self._on_page}
        with_page = {kind for kind in set(types.values()) if kind in (DATASET, *CHARTS) or is_report(kind)}
        details = await self._nodes.details([key for key, kind in types.items() if kind in with_page])
        self.urls = {
            key: one.property_value
            for key, found in details.items()
            for one in found.properties
            if one.property_name == _URL_PROPERTY
        }
        readers = {key: self.below.children.get(key, ()) for key, kind in types.items() if kind in CHARTS}
        known = await self._nodes.load(chain(*readers.values()))
        self.dashboards = {
            chart: sorted({known[key].mcon for key in keys if key in self.hits and known[key].object_type == DASHBOARD})
            for chart, keys in readers.items()
        }

    async def _broken_charts(self, dashboards: set[int]) -> dict[int, list[Node]]:
        if not dashboards:
            return {}
        breaking = self._ordered[: self.breaking_count]
        shown_on = {key: on for key in breaking if (on := dashboards.intersection(self.below.children.get(key, ())))}
        charts: dict[int, list[Node]] = {}
        for key, node in (await self._nodes.load(shown_on)).items():
            for dashboard in shown_on.get(key, ()) if node.object_type in CHARTS else ():
                charts.setdefault(dashboard, []).append(node)
        return charts

    @cached_property
    def places(self) -> dict[Hit, int]:
        """Number the steps of this page's paths. A beginning that paths share comes once, before what follows it."""
        places: dict[Hit, int] = {}
        for key in self._on_page:
            new = []
            hit: Hit | None = self.hits[key]
            while hit and hit not in places:
                new.append(hit)
                hit = hit.previous
            for hit in reversed(new):
                places[hit] = len(places)
        return places

    async def steps(self) -> list[ImpactStep]:
        places = self.places
        known = await self._nodes.load({hit.node for hit in places})
        return [ImpactStep(known[hit.node].mcon, places[hit.previous] if hit.previous else None) for hit in places]

    async def unaffected(self) -> list[ReachedNode]:
        """List this page of the assets that are downstream, but shown not to use the columns."""
        depths = self.listed.depths
        not_hit = (key for key, depth in depths.items() if depth and key not in self.hits)
        keys = self.page.of([key for key in not_hit if key not in self.uncleared])
        nodes = map((await self._nodes.load(keys)).__getitem__, keys)
        return [ReachedNode(n.mcon, n.object_id, n.object_type, n.display_name, depths[n.key], n) for n in nodes]

    async def owners(self) -> list[OwnerImpact]:
        """Group the assets of all pages: worst first, then by name, with the assets that nobody owns last."""
        known, owners = await self._nodes.load(self._ordered), await self._owners_by_node()
        groups: dict[str | None, OwnerImpact] = {}
        for key in self._ordered:
            for owner in owners.get(key) or _NOBODY:
                if owner not in groups:
                    groups[owner] = OwnerImpact(owner, self.hits[key].effect.severity, [], self)
                groups[owner].mcons.append(known[key].mcon)
        return sorted(groups.values(), key=lambda group: (group.owner is None, group.severity, group.owner))

    async def contact(self, owner: str | None) -> Contact:
        """Return how to reach an owner, as far as the assets that are hit say."""
        async with self._loading:
            return (await self._contacts_by_owner()).get(owner or "", Contact(owner or ""))

    async def _contacts_by_owner(self) -> dict[str, Contact]:
        if self._contacts is None:
            self._contacts = await self._nodes.contacts(sorted(self._ordered))
        return self._contacts

    async def tests(self) -> list[FailingTest]:
        """List every test that would fail to run, whatever the page and the depth."""
        return (await self._tests_hit()).failing

    async def unjudged(self) -> list[Unjudged]:
        """List what could break and was not judged, whatever the page and the depth."""
        unjudged = self.unjudged_names + await unjudged_routes(self.repository, self.findings, self.below, self.settled)
        for name, node, changes in await self._tests_in_doubt():
            why = f"the dbt test {name} reads {name_of(node)}, and the columns that it names are not known"
            unjudged.append(Unjudged(UnjudgedKind.UNTRACED_TEST, why, changes, node))
        self.repository.view.spend(sum(len(one.changes) for one in unjudged) // _CAUSES_FOR_ONE_NODE)
        return unjudged

    async def warnings(self) -> list[str]:
        if names := sorted(test.name for test in await self._tests_in_doubt()):
            tests, read = ("1 dbt test", "reads") if len(names) == 1 else (f"{len(names):,} dbt tests", "read")
            doubt = f"{tests} whose columns are not known {read} a table that loses a column, and may fail too"
            return [*self.known_warnings, f"{doubt}: {some_of(names)}"]
        return self.known_warnings

    async def _tests_in_doubt(self) -> list[DoubtfulTest]:
        # Tests are loaded only if one could be in doubt: all those of a failing node fail.
        may_doubt = any(f.losing_any(key) & ~f.failing.get(key, 0) for f in self.findings for key in f.lost)
        return (await self._tests_hit()).in_doubt if may_doubt else []

    async def _tests_hit(self) -> TestsHit:
        async with self._loading:
            if self._tests is None:
                self._tests = await tests_hit(self._nodes, self.findings, self.settled)
        return self._tests

    async def _owners_by_node(self) -> dict[int, list[str]]:
        async with self._loading:
            if self._owners is None:
                written = await self._nodes.owners(sorted(self._ordered))
                if len({owner for owners in written.values() for owner in owners}) > 1:  # two may be one
                    known = Owners((await self._contacts_by_owner()).values())
                    written = {key: known.names_of(owners) for key, owners in written.items()}
                self._owners = written
        return self._owners
