"""Rate everything downstream of some changes, each to whole assets or to some columns of one."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.graph.causes import Causes, Children, flood, include
from lineage_gql.graph.columns import ColumnGraph, Place
from lineage_gql.graph.dbt_jobs import move_ratings_to_models
from lineage_gql.graph.ratings import Findings, Ratings, Route
from lineage_gql.graph.restating import WithoutRestatements
from lineage_gql.graph.spread import Harm, SeeThrough, Spread, Start, Taint
from lineage_gql.graph.walk import descendants
from lineage_gql.model.kinds import Severity

_MOST_TOGETHER = 4096  # keeps a set of causes within 512 bytes


class Change(NamedTuple):
    roots: Sequence[int]
    can_break: bool
    columns: Sequence[str] | None = None  # as the one root spells them. None: any may change
    unknown_columns: Sequence[str] = ()  # those of them that the root is not known to have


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


class Scope(NamedTuple):
    """What lies below the changes."""

    children: Children  # the edges between assets
    is_cut: bool  # a depth limit may have left some children out
    walked: Collection[int] = ()  # all that was walked, where some of that may be no asset
    runs: Children = {}  # dbt-ol's runs of models, with their outputs


class Rater(NamedTuple):
    scope: Scope
    graph: ColumnGraph
    restatements: WithoutRestatements
    see_through: SeeThrough

    async def rate(self, changes: Mapping[int, Change]) -> list[Findings]:
        """Rate the changes, which are given by index, in as few groups as can be followed together."""
        whole = [index for index, change in changes.items() if change.columns is None]
        by_column = [index for index, change in changes.items() if change.columns is not None]
        found = []
        for indexes in (whole, by_column):
            for first in range(0, len(indexes), _MOST_TOGETHER):
                group = {index: changes[index] for index in indexes[first : first + _MOST_TOGETHER]}
                findings = await self._rate_together(group)
                await self._mend_circular_routes(findings, changes)
                found.append(findings)
        return found

    async def _rate_together(self, group: Mapping[int, Change]) -> Findings:
        changes = {1 << position: change for position, change in enumerate(group.values())}
        roots = _by_root(changes)
        findings = Findings(list(group), roots, self._unlisted(roots, every_change=sum(changes)))
        if any(change.columns for change in changes.values()):
            spread = Spread(findings, self.graph, self.scope.children, self.see_through)
            await spread.rate(_column_starts(changes))
        else:
            await self._rate_breakage(findings, _by_root({bit: c for bit, c in changes.items() if c.can_break}))
            findings.rate_as_derived(*_derived(roots, self.scope.children))
        move_ratings_to_models(findings, self.scope.runs)
        self.restatements.rate_jobs(findings)
        return findings

    def _unlisted(self, roots: Mapping[int, Causes], every_change: Causes) -> dict[int, Causes]:
        """Return for each node the changes that reach it by no edge between assets."""
        if not self.scope.walked:
            return {}
        reached = flood(roots, self.scope.children)
        return {key: missing for key in self.scope.walked if (missing := every_change & ~reached.get(key, 0))}

    async def _rate_breakage(self, findings: Findings, roots: Mapping[int, Causes]) -> None:
        """Rate what fails when the roots, or any of their columns, go."""
        starts = [Start(Taint(Place(root, None), Harm.FAILING), (root, None), roots[root]) for root in roots]
        for root, place in await self.graph.starred_columns(roots):
            starts.append(Start(Taint(place, Harm.LOST), (place.node, (root, None)), roots[root]))
        # What breaks an asset within maxDepth may reach it by a route that leaves it.
        children = {} if self.scope.is_cut else self.scope.children
        await Spread(findings, self.graph, children, self.see_through, any_column=True).rate(starts)

    async def _mend_circular_routes(self, findings: Findings, changes: Mapping[int, Change]) -> None:
        """Give a changed asset in a cycle the route of a change that hits it, where it has one from itself."""
        alone: dict[int, Findings] = {}
        for root in findings.roots.keys() & findings.severities.keys():
            if findings.path(root)[0] == root:
                worst = findings.by_severity[findings.severities[root]][root]
                index = min(findings.indexes(findings.listing(root, worst)))
                if index not in alone:
                    alone[index] = await self._rate_together({index: changes[index]})
                findings.copy_rating(root, alone[index])


def _by_root(changes: Mapping[Causes, Change]) -> dict[int, Causes]:
    roots: dict[int, Causes] = {}
    for causes, change in changes.items():
        for root in change.roots:
            include(roots, root, causes)
    return roots


def _column_starts(changes: Mapping[Causes, Change]) -> Iterator[Start]:
    for causes, change in changes.items():
        [root] = change.roots
        harm = Harm.LOST if change.can_break else Harm.CHANGED
        for column in change.columns or ():
            yield Start(Taint(Place(root, column), harm), (root, None), causes)
        for column in change.unknown_columns:
            yield Start(Taint(Place(root, column), Harm.UNTRACED), (root, None), causes)


def _derived(roots: Mapping[int, Causes], children: Children) -> tuple[dict[int, Route], dict[int, Causes]]:
    """Return a shortest route to all that is downstream, and the changes that each node derives from."""
    routes: dict[int, Route] = {root: (root, None) for root in roots}
    queue = list(routes)
    for node in queue:
        for child in children[node]:
            if child not in routes:
                routes[child] = (child, routes[node])
                queue.append(child)
    if len(distinct := set(roots.values())) == 1:
        return routes, dict.fromkeys(queue[len(roots) :], distinct.pop())
    reached = flood(roots, children)
    causes = {key: others for key in queue if (others := reached[key] & ~roots.get(key, 0))}
    into_roots = {
        child: (child, routes[node]) for node in reversed(queue) for child in children[node] if child in roots
    }
    return routes | into_roots, causes


def unrated_below_breakage(roots: Collection[int], ratings: Ratings, children: Children) -> set[int]:
    """Return the nodes that the changes themselves miss, but that lie below one that they break."""
    broken = [key for key, severity in ratings.severities.items() if severity is Severity.BREAKING]
    return descendants(broken, children).difference(ratings.severities, roots)
