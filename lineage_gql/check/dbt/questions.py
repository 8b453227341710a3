"""What to ask a stored graph, so as to learn whom the changes hit outside the project."""

from collections.abc import Iterator, Mapping

from lineage_gql.check.dbt import takeovers
from lineage_gql.check.dbt.effects import CausesByColumn, Fate
from lineage_gql.check.dbt.review import Review
from lineage_gql.check.verdict import Change, Question
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.model.kinds import ChangeType


class Questions:
    def __init__(self, review: Review, mcons: Mapping[str, str]) -> None:
        """`mcons` has the stored nodes, by the base's unique_id."""
        self._comparison = review.comparison
        self._in_order = review.in_order
        self._mcons = mcons

    def certain(self) -> list[Question]:
        """Return what happens to each of the base's tables."""
        return [question for name, fate in self._tables() for question in self._on_table(name, fate)]

    def doubtful(self) -> list[Question]:
        """Return the tables that may be hit, so that whatever reads them may be too."""
        return [
            Question(name, ChangeType.DATA_CHANGE, None, self._in_order(fate.untraced))
            for name, fate in self._tables()
            if fate.untraced and not fate.rows
        ]

    def settled(self) -> list[str]:
        """Name the base's nodes that the project itself has the last word on."""
        own = [old for old in self._comparison.base.entries.values() if old.resource_type != "source"]
        return [name for old in own if not old.is_stub and (name := self._stored_name(old))]

    def _tables(self) -> Iterator[tuple[str, Fate]]:
        comparison = self._comparison
        for entry in map(comparison.entry, comparison.fates):
            old = comparison.in_base(entry)
            if old and old.relation and old.resource_type != "source" and (name := self._stored_name(old)):
                yield name, takeovers.fate_of_old_table(comparison, entry)

    def _stored_name(self, old: Entry) -> str | None:
        """Return what the graph finds an entry by. One with no import of the project may still know its tables."""
        return self._mcons.get(old.unique_id) or (old.relation.dotted if old.relation else None)

    def _on_table(self, name: str, fate: Fate) -> Iterator[Question]:
        if causes := fate.gone | fate.failing:
            yield Question(name, ChangeType.DELETION, None, self._in_order(causes))
        if fate.rows:
            yield Question(name, ChangeType.DATA_CHANGE, None, self._in_order(fate.rows))
        retyped = {column: fate.retyped[column] for column in sorted(fate.across_families)}
        yield from self._on_columns(name, ChangeType.DELETION, fate.lost)
        yield from self._on_columns(name, ChangeType.SCHEMA_CHANGE, retyped)
        yield from self._on_columns(name, ChangeType.DATA_CHANGE, fate.changed)

    def _on_columns(self, name: str, change_type: ChangeType, by_column: CausesByColumn) -> Iterator[Question]:
        """Ask once about all the columns that have the same causes."""
        by_causes: dict[frozenset[Change], list[str]] = {}
        for column, causes in by_column.items():
            by_causes.setdefault(frozenset(causes), []).append(column)
        for shared, columns in by_causes.items():
            yield Question(name, change_type, columns, self._in_order(shared))
