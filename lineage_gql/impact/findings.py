"""What following some changes finds: how badly each asset is hit, why, by which route and by which of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple, TypeVar

from lineage_gql.graph.columns import Place
from lineage_gql.graph.vocabulary import NameIndex
from lineage_gql.impact import rules
from lineage_gql.impact.rules import Effect
from lineage_gql.model.entities import ANY_COLUMN, Node, name_of
from lineage_gql.model.kinds import ChangeType, Severity
from lineage_gql.model.node_types import JOB

# A set of changes, with one bit for each, so that a walk carries thousands of them for the price of one.
Causes = int
Key = TypeVar("Key")


class Change(NamedTuple):
    assets: Sequence[Node]  # its roots; empty where the change was passed over
    change_type: ChangeType
    columns: Sequence[str] | None = None  # of its one asset. None: any may change
    unknown_columns: Sequence[str] = ()  # those of them that the asset is not known to have
    is_sure: bool = False  # it has no unknown columns


@dataclass(slots=True, eq=False)
class Hit:
    """The last hop of a route from a change to a node. Routes share their beginnings."""

    node: int
    previous: "Hit | None" = None  # None at the changed asset itself
    effect: Effect = rules.DERIVES
    column: str | None = None  # of the previous node
    cause: str | None = None  # what a loader on the route does
    still_runs: bool = False  # it meets a column that is no longer filled, which fails no query

    def path(self) -> list[int]:
        nodes = []
        hit: Hit | None = self
        while hit:
            nodes.append(hit.node)
            hit = hit.previous
        return nodes[::-1]


class Findings:
    """The ratings of some changes that are followed together."""

    def __init__(self, indexes: Sequence[int], roots: Mapping[int, Causes], unlisted: dict[int, Causes]) -> None:
        self._indexes = indexes  # the caller's number for each change
        self._unlisted = unlisted  # the changes that pass through a node that is no asset in their answers
        self._lost_names: dict[int, NameIndex] = {}
        self.roots = roots
        self.worst: dict[int, Hit] = {}  # of each listed asset: the first that gave its worst severity
        self.set_aside: dict[int, list[tuple[Hit, Causes]]] = defaultdict(list)  # the hits on unlisted nodes
        self.by_severity: dict[Severity, dict[int, Causes]] = {severity: {} for severity in Severity}
        self.columns: dict[int, set[str]] = defaultdict(set)  # that change or go
        self.lost: dict[int, dict[str | None, Causes]] = defaultdict(dict)  # or retyped. None: any may be
        self.untraced: dict[tuple[int, Place], Causes] = {}  # the readers that may or may not name such a column
        self.unmatched: dict[tuple[int, Place], Causes] = {}  # the copies that may have it under another name
        self.loaders: dict[Place, str] = {}  # what a loader does, where that is why a column is among the lost
        self.packed: dict[Place, Causes] = {}  # the values that held a lost column, such as to_json(t)
        self.failing: dict[int, Causes] = {}  # whatever queries them fails
        self.unwritable: dict[int, Causes] = {}  # a trigger of theirs fails
        self.traced: dict[int, Causes] = {}  # the changes that were followed along a node's column lineage

    def rate(self, hit: Hit, causes: Causes) -> None:
        """Rate a node, unless it already has a rating that is as bad. No change rates its own root."""
        node, severity = hit.node, hit.effect.severity
        causes &= ~self.roots.get(node, 0)
        if not causes:
            return
        include(self.by_severity[severity], node, causes)
        if unlisted := causes & self._unlisted.get(node, 0):
            self.set_aside[node].append((hit, unlisted))
        if causes != unlisted and (node not in self.worst or severity < self.worst[node].effect.severity):
            self.worst[node] = hit

    def rate_outside_walk(self, hit: Hit, causes: Causes) -> None:
        """Rate a node that these changes need not reach by any edge."""
        if hit.node in self._unlisted:
            self._unlisted[hit.node] &= ~causes
        self.rate(hit, causes)

    def route_to(self, node: int) -> Hit:
        """Return a route to a node that the changes have come to, listed or not."""
        if node in self.worst:
            return self.worst[node]
        return self.set_aside[node][0][0] if node in self.set_aside else Hit(node)

    def hitting(self, node: int) -> Causes:
        """Return the changes that hit a node, listed or not."""
        causes = 0
        for causes_by_node in self.by_severity.values():
            causes |= causes_by_node.get(node, 0)
        return causes

    def listing(self, node: int, causes: Causes) -> Causes:
        """Return those of the changes in whose answers a node may stand."""
        return causes & ~self.roots.get(node, 0) & ~self._unlisted.get(node, 0)

    def losing_any(self, node: int) -> Causes:
        """Return the changes that take some column from a node, or retype it."""
        return reduce(or_, self.lost.get(node, {}).values(), 0)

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
        """Return the caller's number for each change in the set, from the last to the first."""
        found = []
        while causes:
            position = causes.bit_length() - 1
            causes ^= 1 << position
            found.append(self._indexes[position])
        return found


def include(causes_by_key: dict[Key, Causes], key: Key, causes: Causes) -> None:
    causes_by_key[key] = causes_by_key.get(key, 0) | causes


def worst_hits(found: Sequence[Findings]) -> dict[int, Hit]:
    """Give each asset its worst hit and, of those, the one with the shortest route."""
    if len(found) == 1:
        return found[0].worst
    worst: dict[int, Hit] = {}
    for findings in found:
        for node, hit in findings.worst.items():
            if node not in worst or _rank(hit) < _rank(worst[node]):
                worst[node] = hit
    return worst


def _rank(hit: Hit) -> tuple[Severity, int]:
    return hit.effect.severity, len(hit.path())


def reason(
    effect: Effect, parent: Node, column: str | None, reader: Node | None = None, cause: str | None = None
) -> str:
    """Say why a reader of a stored node is hit. A dbt test is a reader that is no node."""
    reader_type = (reader.table_type or reader.object_type) if reader else None
    if column and parent.object_type == JOB:  # its columns are stored as `namespace/output.column`
        column = None if column.endswith(ANY_COLUMN) else column.rpartition("/")[2].rpartition(".")[2]
    return rules.explain(effect, name_of(parent), column, parent.table_type or parent.object_type, reader_type, cause)
