"""How badly a change hits each asset downstream, and by which route. docs/impact.md has the rules."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.graph.columns import ColumnGraph, Move, Place
from lineage_gql.graph.walk import descendants
from lineage_gql.model.entities import UNUSED
from lineage_gql.model.kinds import Severity

Children = Mapping[int, Sequence[int]]  # of every node that the walk reached
# Those of the nodes that hold no data of their own: views and ephemeral models.
SeeThrough = Callable[[list[int]], Awaitable[Collection[int]]]
# A route's last node and the route before it, so that routes share their beginnings.
Route = tuple[int, "Route | None"]


class Reach(NamedTuple):
    """The part of the graph that a walk reached."""

    children: Children
    outside: set[int]  # the far ends of live edges that it did not reach

    @classmethod
    def of(cls, reached: Iterable[int], edges: Iterable[tuple[int, int]]) -> "Reach":
        children: dict[int, list[int]] = {key: [] for key in reached}
        outside = set()
        for parent, child in edges:
            if child in children:
                children[parent].append(child)
            else:
                outside.add(child)
        return cls(children, outside)


class Ratings(NamedTuple):
    severities: dict[int, Severity]  # never a root
    routes: dict[int, Route]
    columns: Mapping[int, Collection[str]]

    def path(self, node: int) -> list[int]:
        nodes = []
        route: Route | None = self.routes[node]
        while route:
            node, route = route
            nodes.append(node)
        return nodes[::-1]

    def nodes_on_routes(self, ends: Iterable[int]) -> set[int]:
        nodes, visited = set(), set()
        for end in ends:
            route: Route | None = self.routes[end]
            while route and id(route) not in visited:
                visited.add(id(route))
                node, route = route
                nodes.add(node)
        return nodes


async def rate_assets(roots: Collection[int], children: Children, see_through: SeeThrough, can_break: bool) -> Ratings:
    """Rate all that is downstream, since any column may change."""
    routes: dict[int, Route] = {root: (root, None) for root in roots}
    breaking = routes.copy()
    frontier = list(routes)
    while frontier:
        frontier = _extend(routes, frontier, children)
    frontier = list(breaking) if can_break else []
    while frontier:
        frontier = sorted(await see_through(_extend(breaking, frontier, children)))

    severities = dict.fromkeys(routes, Severity.AFFECTED) | dict.fromkeys(breaking, Severity.BREAKING)
    for root in roots:
        del severities[root]
    return Ratings(severities, routes | breaking, {})


def _extend(routes: dict[int, Route], frontier: list[int], children: Children) -> list[int]:
    reached = []
    for node in frontier:
        for child in children.get(node, ()):
            if child not in routes:
                routes[child] = (child, routes[node])
                reached.append(child)
    return reached


class _Taint(NamedTuple):
    place: Place
    severity: Severity


async def rate_columns(
    root: int,
    columns: Collection[str],
    graph: ColumnGraph,
    children: Children,
    see_through: SeeThrough,
    can_break: bool,
) -> Ratings:
    """Walk breadth first over (node, column, severity), so each node's first route at a severity is a shortest."""
    first = Severity.BREAKING if can_break else Severity.AFFECTED
    routes: dict[_Taint, Route] = {_Taint(Place(root, column), first): (root, None) for column in columns}
    frontier = list(routes)
    passes_on: Collection[int] = [root]
    while frontier:
        spread = await _spread(frontier, graph, children, passes_on)
        frontier = []
        for near, far in spread:
            if far not in routes and far.place.node in children:
                routes[far] = (far.place.node, routes[near])
                frontier.append(far)
        broken = {taint.place.node for taint in frontier if taint.severity is Severity.BREAKING}
        passes_on = await see_through(sorted(broken))

    columns_hit: dict[int, set[str]] = defaultdict(set)
    ratings = Ratings({}, {}, columns_hit)
    for ((node, column), severity), route in routes.items():
        if node == root:
            continue
        if node not in ratings.severities or severity < ratings.severities[node]:
            ratings.severities[node], ratings.routes[node] = severity, route
        if column is not None:
            columns_hit[node].add(column)
    return ratings


def unrated_below_breakage(root: int, ratings: Ratings, children: Children) -> set[int]:
    """Return the nodes that the change itself misses, but that lie below one that it breaks."""
    broken = [key for key, severity in ratings.severities.items() if severity is Severity.BREAKING]
    return descendants(broken, children) - ratings.severities.keys() - {root}


async def _spread(
    frontier: list[_Taint], graph: ColumnGraph, children: Children, passes_on: Collection[int]
) -> Iterator[tuple[_Taint, _Taint]]:
    targets: dict[Place, list[Move]] = {t.place: [] for t in frontier if t.severity is not Severity.POSSIBLE}
    for move in await graph.moves(targets):
        targets[move.near].append(move)

    def onward(near: _Taint) -> Iterator[_Taint]:
        node, column = near.place
        severity = near.severity
        if severity is Severity.BREAKING and node not in passes_on:
            severity = Severity.AFFECTED
        if column is None:
            # Its rows may change, and with them the rows of every reader, whichever columns that reads.
            yield from (_Taint(Place(child, None), severity) for child in children[node])
        if severity is not Severity.POSSIBLE:
            for move in targets[near.place]:
                if move.transformation != UNUSED or severity is Severity.BREAKING:
                    yield _Taint(move.far, severity)
            doubtful = (hop.far for hop in graph.hops(node) if not hop.is_complete)
            yield from (_Taint(Place(far, None), Severity.POSSIBLE) for far in doubtful)

    return ((near, far) for near in frontier for far in onward(near))
