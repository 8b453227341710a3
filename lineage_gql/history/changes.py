"""What changed in a span of the past: everywhere, or around one asset."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.history.columns import echoes, subject
from lineage_gql.history.differences import (
    WATCHED_FACTS,
    edge_differences,
    edge_state,
    mapping_differences,
    node_differences,
    node_state,
    output_state,
)
from lineage_gql.history.scope import Neighbourhood, find_asset, neighbourhood_of
from lineage_gql.history.timeline import Difference, Timeline, Turn, commits_in
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import Node
from lineage_gql.model.expiry import is_hidden
from lineage_gql.model.facts import FactKind, FactRow
from lineage_gql.model.history import ALL_OF_HISTORY, Commit, Span
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.model.kinds import LineageChangeKind as Kind
from lineage_gql.model.names import common_name
from lineage_gql.model.paging import Page
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.history import Versions
from lineage_gql.repository.reading.late_sources import every_late_warning, late_warnings
from lineage_gql.repository.reading.view import PastView
from lineage_gql.repository.rows import GraphRow, NodeClaimRow, NodeRow, OutputMappingsRow, Version
from lineage_gql.repository.writing.producers import require_claimants
from lineage_gql.threads import in_thread

_NODES_AT_ONCE = 500
_KINDS = list(Kind)
_EDGE_OF = attrgetter("source_id", "destination_id", "edge_type")
_TELL_OF_MAPPINGS = (Kind.LOGIC_CHANGED, Kind.COLUMN_ADDED, Kind.COLUMN_REMOVED)


class KeyedChange(NamedTuple):
    """A change, by the keys of its rows."""

    at: int
    commit: Commit | None
    node: int  # of an edge, its destination
    producers: frozenset[int]
    difference: Difference

    @property
    def order(self) -> tuple[object, ...]:
        """Sort the latest first."""
        what = self.difference
        number = self.commit.number if self.commit else 0
        return -self.at, -number, self.node, _KINDS.index(what.kind), what.source or 0, what.summary, what.diff or ""


class LineageChange(NamedTuple):
    kind: Kind
    at: int
    summary: str
    node: Node
    source: Node | None
    edge_type: EdgeType | None
    column: str | None
    before: str | None
    after: str | None
    diff: str | None
    producer: str | None
    key: str | None
    label: str | None
    author: str | None


class Changes:
    def __init__(self, repository: Repository, span: Span) -> None:
        self._repository = repository
        self._span = span
        self._versions = Versions(PastView(repository.view, span))
        self._past = repository.during(span)

    async def everywhere(self) -> list[KeyedChange]:
        changed = await self._repository.history.changed_nodes(self._span)
        return await self._of_nodes(changed | await self._versions.nodes_with_expiries())

    async def of_asset(self, key: int) -> list[KeyedChange]:
        """Return the changes to one node, and to the edges into and out of it."""
        outputs = [edge for edge in await self._versions.edges([key], "source_id") if edge.row.destination_id != key]
        return sorted([*await self._of_nodes([key]), *await self._of_edges(outputs)], key=lambda found: found.order)

    async def within(self, scope: Neighbourhood) -> list[KeyedChange]:
        return [found for found in await self._of_nodes(scope.steps) if scope.covers(found.node, found.difference)]

    async def described(self, changes: Sequence[KeyedChange], producer: Collection[int] = ()) -> list[LineageChange]:
        """Name the changes' nodes and producers. Of several that made one change, prefer the given claimants'."""
        ends = (key for found in changes for key in (found.node, found.difference.source) if key)
        nodes = await self._past.nodes.load(ends)
        names = await self._versions.producer_names({key for found in changes for key in found.producers})
        described = []
        for at, commit, key, producers, what in changes:
            source = nodes[what.source] if what.source else None
            name = common_name(source.object_type, source.object_id, source.display_name) if source else ""
            summary = what.summary.replace("{source}", name) if source else what.summary
            values = what.edge_type, what.column, what.before, what.after, what.diff
            by = min((names[key] for key in producers.intersection(producer) or producers), default=None)
            author = (commit.key_id, commit.label, commit.author) if commit else (None, None, None)
            described.append(LineageChange(what.kind, at, summary, nodes[key], source, *values, by, *author))
        return described

    async def _of_nodes(self, keys: Collection[int]) -> list[KeyedChange]:
        versions, changes = self._versions, []
        for chunk in chunks(sorted(keys), _NODES_AT_ONCE):
            self._repository.view.spend(len(chunk))
            rows: list[Version[GraphRow]] = [*await versions.nodes(chunk), *await versions.claims(chunk)]
            facts = await versions.facts(chunk, WATCHED_FACTS)
            names = await versions.producer_names({fact.row.producer_id for fact in facts})
            differences = partial(node_differences, producers=names)
            own = await self._replay([*rows, *facts], lambda row: row.node_id, node_state, differences)
            # New SQL says more than the mappings that follow from it.
            told = {(found.node, found.commit) for found in own if found.difference.kind in _TELL_OF_MAPPINGS}
            changes += await self._without_echoes(own)
            changes += [
                found
                for found in await self._of_edges(await versions.edges(chunk))
                if found.difference.kind is not Kind.MAPPINGS_CHANGED or (found.node, found.commit) not in told
            ]
        return sorted(changes, key=lambda found: found.order)

    async def _without_echoes(self, changes: list[KeyedChange]) -> list[KeyedChange]:
        """Leave out each change to a column that another producer had reported, even before the span."""
        nodes = {
            found.node
            for found in changes
            if found.difference.column and found.difference.kind is not Kind.TAGS_CHANGED
        }
        if not nodes:
            return changes
        ever = Versions(PastView(self._repository.view, ALL_OF_HISTORY))
        facts = await ever.facts(nodes, [FactKind.COLUMNS])
        names = await ever.producer_names({fact.row.producer_id for fact in facts})
        repeated = await in_thread(lambda: set(echoes(facts, names)))
        return [
            found
            for found in changes
            if not (found.commit and (found.node, found.commit.number, *subject(found.difference)) in repeated)
        ]

    async def _of_edges(self, claims: list[Version[Any]]) -> list[KeyedChange]:
        rows = [*claims, *await self._versions.mappings(claims)]
        by_output = await self._versions.output_mappings(claims)
        hidden = defaultdict(list)  # by an edge's ends, the runs of commits in which a block hid it
        for since, until, row in claims:
            if is_hidden(row.expire_at):
                hidden[row.source_id, row.destination_id].append(range(since, until))
        of_outputs = [
            found
            for found in await self._replay(by_output, lambda row: row.key, output_state, mapping_differences)
            if not any(found.commit and found.commit.number in r for r in hidden[found.difference.source, found.node])
        ]
        return [*await self._replay(rows, _EDGE_OF, edge_state, edge_differences), *of_outputs]

    async def _replay(
        self,
        versions: Sequence[Version[GraphRow]],
        subject_of: Callable[[Any], Hashable],
        state_of: Callable[[Iterable[GraphRow], int], Any],
        differences_of: Callable[[Turn[Any]], Iterator[Difference]],
    ) -> list[KeyedChange]:
        """Replay each subject's versions on their own, and return what differs at each turn."""
        numbers = {number for version in versions for number in commits_in(self._span, version)}
        timeline = Timeline(self._span, await self._repository.history.commits(numbers))
        by_subject = defaultdict(list)
        for version in versions:
            by_subject[subject_of(version.row)].append(version)

        def replay() -> list[KeyedChange]:
            turns = (turn for own in by_subject.values() for turn in timeline.turns(own, state_of) if turn.rows)
            return [_found(turn, difference) for turn in turns for difference in differences_of(turn)]

        changes = await in_thread(replay) if versions else []
        self._repository.view.spend(len(changes))
        return changes


def _found(turn: Turn[Any], difference: Difference) -> KeyedChange:
    row = turn.rows[0]
    producers = frozenset(row.producer_id for row in turn.rows if not isinstance(row, NodeRow))
    if not isinstance(row, NodeRow | NodeClaimRow | FactRow):
        edge_type = EdgeType.IS_READ_BY if isinstance(row, OutputMappingsRow) else EdgeType(row.edge_type)
        difference = difference._replace(source=row.source_id, edge_type=edge_type)
    return KeyedChange(turn.at, turn.commit, row.node_id, producers, difference)


class Filter(NamedTuple):
    asset: str | None = None
    direction: Direction | None = None
    column: str | None = None
    producer: str | None = None


class ChangePage(NamedTuple):
    changes: list[LineageChange]
    total_changes: int
    has_next_page: bool
    since: int
    warnings: list[str]


async def list_changes(repository: Repository, span: Span, asked: Filter, page: Page) -> ChangePage:
    page = page.checked(repository.settings)
    view, changes, warnings = repository.view, Changes(repository, span), []
    claimants = set() if asked.producer is None else await require_claimants(view, view.account, asked.producer)
    if asked.asset is None:
        if asked.direction or asked.column is not None:
            raise BadInput("needs an asset", "direction" if asked.direction else "column")
        found, warnings = await changes.everywhere(), await every_late_warning(view)
    else:
        root = await find_asset(repository, span, asked.asset)
        nodes: Collection[int] = [root.key]
        if asked.direction:
            scope = await neighbourhood_of(repository, span, root, asked.direction, asked.column)
            found, warnings, nodes = await changes.within(scope), scope.warnings, scope.steps
        elif asked.column is not None:
            scope = await neighbourhood_of(repository, span, root, Direction.UPSTREAM, asked.column)
            found, warnings = [one for one in await changes.within(scope) if one.node == root.key], scope.warnings
        else:
            found = await changes.of_asset(root.key)
        warnings = [*warnings, *await late_warnings(view, nodes)]
    if claimants:
        found = [change for change in found if change.producers & claimants]
    listed = await changes.described(page.of(found), claimants)
    return ChangePage(listed, len(found), page.end < len(found), span.start, warnings)
