"""What a pull request does to one asset, as its readers meet it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_gql.check.dbt.differences import Difference
from lineage_gql.check.verdict import Change, ChangeKind
from lineage_gql.graph.vocabulary import overlap
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.model.kinds import Severity

Causes = set[Change]
CausesByColumn = dict[str, Causes]

_CHANGE_EVERY_ROW = (ChangeKind.ROW_LOGIC_CHANGED, ChangeKind.WHOLLY_CHANGED, ChangeKind.UNKNOWN)


def _by_column() -> CausesByColumn:
    return defaultdict(set)


@dataclass
class Rating:
    severity: Severity
    reason: str
    through: str | None  # the unique_id of the parent that brings it, if one does
    causes: Causes


@dataclass
class Fate:
    """Each harm has the changes that cause it, and is empty where there is none."""

    own: list[Change] = field(default_factory=list)  # what the pull request changes in the entry itself
    rating: Rating | None = None
    gone: Causes = field(default_factory=set)  # its relation is no longer there
    failing: Causes = field(default_factory=set)  # no query of it works
    reshaped: Causes = field(default_factory=set)  # it has other columns, or has them in another order
    rows: Causes = field(default_factory=set)  # it may have other rows
    untraced: Causes = field(default_factory=set)  # it may be hit, by a route with no column lineage
    gained: CausesByColumn = field(default_factory=_by_column)
    lost: CausesByColumn = field(default_factory=_by_column)
    changed: CausesByColumn = field(default_factory=_by_column)  # the columns that get other values
    retyped: CausesByColumn = field(default_factory=_by_column)
    new_types: dict[str, str] = field(default_factory=dict)
    across_families: set[str] = field(default_factory=set)  # the retyped columns that go from numbers to text, say

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def take(self, difference: Difference, causes: Collection[Change]) -> None:
        """Note what a difference in its definition means for its readers."""
        kind, column = difference.kind, difference.column or ""
        if kind in _CHANGE_EVERY_ROW:
            self.rows.update(causes)
        elif kind in (ChangeKind.COLUMN_RETYPED, ChangeKind.COLUMN_LOGIC_CHANGED):
            self.changed[column].update(causes)
        elif kind in (ChangeKind.COLUMN_REMOVED, ChangeKind.COLUMN_RENAMED):
            self.lost[column].update(causes)
            self.reshaped.update(causes)
        elif kind is ChangeKind.COLUMN_ADDED:
            self.gained[column].update(causes)
            self.reshaped.update(causes)
        elif kind is ChangeKind.COLUMNS_REORDERED:
            self.reshaped.update(causes)

    def rate(self, severity: Severity, reason: str, causes: Iterable[Change], through: str | None = None) -> None:
        """Keep the first reason for the worst severity, and the causes of all."""
        every_cause = self.rating.causes if self.rating else set()
        every_cause.update(causes)
        if self.rating is None or severity < self.rating.severity:
            self.rating = Rating(severity, reason, through, every_cause)

    @property
    def breaks(self) -> bool:
        return self.rating is not None and self.rating.severity is Severity.BREAKING


class Parent(NamedTuple):
    """Something that an entry reads, and that the pull request touches."""

    entry: Entry
    fate: Fate
    follows_it: bool  # through ref(), which finds it wherever it moves

    @property
    def key(self) -> str:
        return self.entry.unique_id


def causes_at(by_column: CausesByColumn, column: str) -> Causes:
    """Return the causes for a column, for the struct around it and for its fields."""
    return set().union(*(causes for name, causes in by_column.items() if overlap(name, column)))


def all_causes(by_column: CausesByColumn) -> Causes:
    return set().union(*by_column.values())
