"""Rate everything downstream of a change: to whole assets, or to some columns of one."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lineage_gql.graph.columns import ColumnGraph, Place
from lineage_gql.graph.ratings import Ratings, Route
from lineage_gql.graph.spread import Children, Harm, SeeThrough, Spread, Taint
from lineage_gql.graph.walk import descendants
from lineage_gql.model.kinds import Severity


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


def rate_as_affected(roots: Collection[int], children: Children) -> Ratings:
    """Rate all that is downstream as deriving from the roots, by a shortest route."""
    routes: dict[int, Route] = {root: (root, None) for root in roots}
    queue = list(routes)
    for node in queue:
        for child in children[node]:
            if child not in routes:
                routes[child] = (child, routes[node])
                queue.append(child)
    return Ratings(dict.fromkeys(queue[len(roots) :], Severity.AFFECTED), routes)


async def rate_breakage(
    affected: Ratings, roots: Collection[int], graph: ColumnGraph, children: Children, see_through: SeeThrough
) -> Ratings:
    """Add what fails when the roots, or any of their columns, go."""
    starts: dict[Taint, Route] = {Taint(Place(root, None), Harm.FAILING): (root, None) for root in roots}
    for root, place in await graph.starred_columns(roots):
        starts.setdefault(Taint(place, Harm.LOST), (place.node, (root, None)))
    broken = await Spread(roots, graph, children, see_through, any_column=True).rate(starts)
    broken.severities = affected.severities | broken.severities
    broken.routes = affected.routes | broken.routes
    return broken


async def rate_columns(
    root: int,
    columns: Collection[str],
    graph: ColumnGraph,
    children: Children,
    see_through: SeeThrough,
    can_break: bool,
) -> Ratings:
    """Rate what uses the root's columns."""
    harm = Harm.LOST if can_break else Harm.CHANGED
    starts: dict[Taint, Route] = {Taint(Place(root, column), harm): (root, None) for column in columns}
    return await Spread([root], graph, children, see_through).rate(starts)


def unrated_below_breakage(root: int, ratings: Ratings, children: Children) -> set[int]:
    """Return the nodes that the change itself misses, but that lie below one that it breaks."""
    broken = [key for key, severity in ratings.severities.items() if severity is Severity.BREAKING]
    return descendants(broken, children) - ratings.severities.keys() - {root}
