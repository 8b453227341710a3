"""How badly a change hits each asset, why, and by which route."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from lineage_gql.graph.vocabulary import overlap
from lineage_gql.model.kinds import Severity

# A route's last node and the route before it, so that routes share their beginnings.
Route = tuple[int, "Route | None"]


class Cause(Enum):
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
    Cause.WRITES_BROKEN_ASSET: Severity.BREAKING,
    Cause.WRITES_AFFECTED_ASSET: Severity.AFFECTED,
    Cause.WRITES_POSSIBLE_ASSET: Severity.POSSIBLE,
}


class Reason(NamedTuple):
    cause: Cause
    column: str | None = None  # of the asset before it on the route


@dataclass
class Ratings:
    severities: dict[int, Severity] = field(default_factory=dict)  # never a root
    routes: dict[int, Route] = field(default_factory=dict)
    reasons: dict[int, Reason] = field(default_factory=dict)  # one that is left out merely derives from the change
    columns: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # that change or go
    lost: dict[int, set[str | None]] = field(default_factory=lambda: defaultdict(set))  # None: any column may go
    failing: set[int] = field(default_factory=set)  # whatever queries them fails

    def rate(self, node: int, reason: Reason, route: Route) -> None:
        """Rate a node, unless it already has a rating that is as bad."""
        severity = SEVERITIES[reason.cause]
        if node not in self.severities or severity < self.severities[node]:
            self.severities[node], self.reasons[node], self.routes[node] = severity, reason, route

    def forget(self, nodes: Iterable[int]) -> None:
        """Take nodes out of the answer. Routes still lead through them."""
        for node in nodes:
            self.severities.pop(node, None)

    def reason(self, node: int) -> Reason:
        return self.reasons.get(node, Reason(Cause.DERIVES))

    def loses(self, node: int, column: str) -> bool:
        """Say whether a query that names this column of the node would fail for want of it."""
        return any(lost is None or overlap(lost, column) for lost in self.lost.get(node, ()))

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
        assert earlier, "a root has no rating"
        parent, _ = earlier
        return parent

    def nodes_on_routes(self, ends: Iterable[int]) -> set[int]:
        nodes, visited = set(), set()
        for end in ends:
            route: Route | None = self.routes[end]
            while route and id(route) not in visited:
                visited.add(id(route))
                node, route = route
                nodes.add(node)
        return nodes
