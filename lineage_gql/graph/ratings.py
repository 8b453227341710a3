"""How badly a change hits each asset, why, and by which route."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from lineage_gql.graph.causes import Causes, include, positions
from lineage_gql.graph.vocabulary import NameIndex
from lineage_gql.model.kinds import Severity

# A route's last node and the route before it, so that routes share their beginnings.
Route = tuple[int, "Route | None"]


class PathStep(NamedTuple):
    """A node on a path, in a list of steps that several paths share."""

    node: int
    previous: int | None  # the place in that list of the step before, which is an earlier one


class SharedPaths(NamedTuple):
    steps: list[PathStep]
    last_steps: dict[int, int]  # the place of the step at which each node's own path ends


class Cause(IntEnum):
    """What the last hop of its route does to an asset."""

    READS_CHANGED_ASSET = auto()
    READS_FAILING_VIEW = auto()
    NAMES_LOST_COLUMN = auto()
    MAY_NAME_LOST_COLUMN = auto()
    HAS_FIXED_SHAPE = auto()
    IS_INCREMENTAL = auto()
    LOSES_COLUMN = auto()
    DERIVES_VALUES = auto()
    CHOOSES_ROWS = auto()
    DERIVES = auto()
    IS_UNTRACED = auto()
    IS_BELOW_UNTRACED = auto()
    MAY_USE_UNKNOWN_COLUMN = auto()
    WRITES_BROKEN_ASSET = auto()
    WRITES_AFFECTED_ASSET = auto()
    WRITES_POSSIBLE_ASSET = auto()


SEVERITIES = {
    Cause.READS_CHANGED_ASSET: Severity.BREAKING,
    Cause.READS_FAILING_VIEW: Severity.BREAKING,
    Cause.NAMES_LOST_COLUMN: Severity.BREAKING,
    Cause.MAY_NAME_LOST_COLUMN: Severity.BREAKING,
    Cause.HAS_FIXED_SHAPE: Severity.BREAKING,
    Cause.IS_INCREMENTAL: Severity.BREAKING,
    Cause.LOSES_COLUMN: Severity.AFFECTED,
    Cause.DERIVES_VALUES: Severity.AFFECTED,
    Cause.CHOOSES_ROWS: Severity.AFFECTED,
    Cause.DERIVES: Severity.AFFECTED,
    Cause.IS_UNTRACED: Severity.POSSIBLE,
    Cause.IS_BELOW_UNTRACED: Severity.POSSIBLE,
    Cause.MAY_USE_UNKNOWN_COLUMN: Severity.POSSIBLE,
    Cause.WRITES_BROKEN_ASSET: Severity.BREAKING,
    Cause.WRITES_AFFECTED_ASSET: Severity.AFFECTED,
    Cause.WRITES_POSSIBLE_ASSET: Severity.POSSIBLE,
}


class Reason(NamedTuple):
    cause: Cause
    column: str | None = None  # of the asset before it on the route


class Rating(NamedTuple):
    reason: Reason
    route: Route
    causes: Causes


@dataclass
class Ratings:
    """Each listed asset's worst rating."""

    severities: dict[int, Severity] = field(default_factory=dict)
    routes: dict[int, Route] = field(default_factory=dict)
    reasons: dict[int, Reason] = field(default_factory=dict)  # one that is left out merely derives from the change
    columns: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # that change or go

    @classmethod
    def worst_of(cls, parts: Sequence["Ratings"]) -> "Ratings":
        """Give each asset its worst rating and, of those, the one with the shortest route."""
        if len(parts) == 1:
            return parts[0]
        worst = cls()
        for part in parts:
            for node in part.severities:
                if node not in worst.severities or part._rank(node) < worst._rank(node):
                    worst.copy_rating(node, part)
            for node, columns in part.columns.items():
                worst.columns[node] |= columns
        return worst

    def _rank(self, node: int) -> tuple[Severity, int]:
        return self.severities[node], len(self.path(node))

    def copy_rating(self, node: int, other: "Ratings") -> None:
        self.severities[node], self.reasons[node] = other.severities[node], other.reason(node)
        self.routes[node] = other.routes[node]

    def reason(self, node: int) -> Reason:
        return self.reasons.get(node, Reason(Cause.DERIVES))

    def path(self, node: int) -> list[int]:
        nodes = []
        route: Route | None = self.routes[node]
        while route:
            node, route = route
            nodes.append(node)
        return nodes[::-1]

    def before(self, node: int) -> int:
        """Return the node through which the change reaches this one."""
        _, earlier = self.routes[node]
        assert earlier, "a change does not rate its own root"
        parent, _ = earlier
        return parent

    def shared_paths(self, ends: Iterable[int]) -> SharedPaths:
        """List the paths to some nodes, with each beginning that they share only once."""
        paths = SharedPaths([], {})
        places: dict[int, int] = {}  # by a route's identity, since hashing one would walk all of it
        for end in ends:
            unlisted = []
            route: Route | None = self.routes[end]
            while route and id(route) not in places:
                unlisted.append(route)
                _, route = route
            for route in reversed(unlisted):
                node, earlier = route
                places[id(route)] = len(paths.steps)
                paths.steps.append(PathStep(node, places[id(earlier)] if earlier else None))
            paths.last_steps[end] = places[id(self.routes[end])]
        return paths

    def nodes_on_routes(self, ends: Iterable[int]) -> set[int]:
        nodes, visited = set(), set()
        for end in ends:
            route: Route | None = self.routes[end]
            while route and id(route) not in visited:
                visited.add(id(route))
                node, route = route
                nodes.add(node)
        return nodes


class Findings(Ratings):
    """The ratings of some changes that are followed together, and which of the changes does what."""

    def __init__(self, indexes: Sequence[int], roots: Mapping[int, Causes], unlisted: Mapping[int, Causes]) -> None:
        super().__init__()
        self._indexes = indexes  # the caller's number for each change
        self._unlisted = unlisted  # the changes that pass through a node that is no asset in their answers
        self.roots = roots
        self.by_severity: dict[Severity, dict[int, Causes]] = {severity: {} for severity in Severity}
        self.set_aside: dict[int, list[Rating]] = defaultdict(list)  # the ratings of unlisted nodes
        self.lost: dict[int, dict[str | None, Causes]] = defaultdict(dict)  # None: any column may go
        self._lost_names: dict[int, NameIndex] = {}
        self.failing: dict[int, Causes] = {}  # whatever queries them fails
        self.traced: dict[int, Causes] = {}  # the changes that were followed along a node's column lineage

    def rate(self, node: int, reason: Reason, route: Route, causes: Causes) -> None:
        """Rate a node, unless it already has a rating that is as bad. No change rates its own root."""
        causes &= ~self.roots.get(node, 0)
        if not causes:
            return
        severity = SEVERITIES[reason.cause]
        include(self.by_severity[severity], node, causes)
        if unlisted := causes & self._unlisted.get(node, 0):
            self.set_aside[node].append(Rating(reason, route, unlisted))
            self.routes.setdefault(node, route)
        if causes != unlisted and (node not in self.severities or severity < self.severities[node]):
            self.severities[node], self.reasons[node], self.routes[node] = severity, reason, route

    def rate_as_derived(self, routes: Mapping[int, Route], causes: dict[int, Causes]) -> None:
        """Rate listed nodes as AFFECTED, where nothing more particular is known of them."""
        self.severities = dict.fromkeys(causes, Severity.AFFECTED) | self.severities
        self.routes = {**routes, **self.routes}
        for node, particular in self.by_severity[Severity.AFFECTED].items():
            include(causes, node, particular)
        self.by_severity[Severity.AFFECTED] = causes

    def hitting(self, node: int) -> Causes:
        """Return the changes that hit a node, listed or not."""
        causes = 0
        for causes_by_node in self.by_severity.values():
            causes |= causes_by_node.get(node, 0)
        return causes

    def listing(self, node: int, causes: Causes) -> Causes:
        """Return those of the changes in whose answers a node may stand."""
        return causes & ~self.roots.get(node, 0) & ~self._unlisted.get(node, 0)

    def losing(self, node: int, column: str) -> Causes:
        """Return the changes that fail a query that names this column of the node. Ask once all is rated."""
        lost = self.lost.get(node, {})
        if node not in self._lost_names:
            self._lost_names[node] = NameIndex(filter(None, lost))
        causes = lost.get(None, 0)
        for name in self._lost_names[node].overlapping(column):
            causes |= lost[name]
        return causes

    def indexes(self, causes: Causes) -> list[int]:
        return [self._indexes[position] for position in positions(causes)]
