"""Replay the versions of some rows, and stop wherever a commit or an expiry may have changed what they say."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

from lineage_gql.model.history import Commit, Span
from lineage_gql.model.kinds import EdgeType, LineageChangeKind
from lineage_gql.repository.rows import EdgeRow, GraphRow, NodeClaimRow, NodeRow, Version

State = TypeVar("State")

_BY_EXPIRY = 0  # in the place of a commit's number


class Difference(NamedTuple):
    """One thing that a turn changed in a node, or in an edge into it."""

    kind: LineageChangeKind
    summary: str  # may hold {source}
    column: str | None = None
    before: str | None = None
    after: str | None = None
    diff: str | None = None
    columns: Collection[str] | None = None  # the only ones of the node that it concerns, in lower case
    source_columns: Collection[str] | None = None  # likewise, of an edge's source
    source: int | None = None
    edge_type: EdgeType | None = None


class Turn(NamedTuple, Generic[State]):
    at: int
    commit: Commit | None  # None: something expired
    rows: list[GraphRow]  # those that came, went or expired
    before: State
    after: State


class Timeline(NamedTuple):
    span: Span
    commits: Mapping[int, Commit]  # at least those in the span that the versions name

    def turns(
        self, versions: Collection[Version[GraphRow]], state_of: Callable[[Iterable[GraphRow], int], State]
    ) -> Iterator[Turn[State]]:
        """Yield each turn after the span's start, with the state that the standing rows make before and after it."""
        stops = self._stops(versions)
        if not stops:
            return
        standing = {version for version in versions if version.since <= self.span.first_commit}
        state = state_of((version.row for version in standing), self.span.start)
        for (at, number), concerned in sorted(stops.items()):
            if number != _BY_EXPIRY:
                standing ^= concerned
            before, state = state, state_of((version.row for version in standing), at)
            rows = [version.row for version in concerned if number != _BY_EXPIRY or version in standing]
            yield Turn(at, self.commits.get(number), rows, before, state)

    def _stops(self, versions: Iterable[Version[GraphRow]]) -> dict[tuple[int, int], set[Version[GraphRow]]]:
        """Group the versions by the time and the number of each commit or expiry that concerns them."""
        stops = defaultdict(set)
        for version in versions:
            for number in commits_in(self.span, version):
                stops[self.commits[number].committed_at, number].add(version)
            row = version.row
            if isinstance(row, NodeRow | NodeClaimRow | EdgeRow) and self.span.start < row.expire_at <= self.span.end:
                stops[row.expire_at, _BY_EXPIRY].add(version)
        return stops


def commits_in(span: Span, version: Version[GraphRow]) -> list[int]:
    """Return the numbers of the commits in the span that began or ended a version."""
    return [number for number in (version.since, version.until) if span.first_commit < number <= span.last_commit]
