"""Judge one entry of the head: by its own edits, and by the fates of what it reads."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from lineage_gql.ingest.dbt.artifacts import Entry
from lineage_gql.ingest.dbt.models import ModelLineage
from lineage_gql.ingest.sql.query.failures import Failure
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Binding, ColumnRole, Severity
from lineage_gql.review.dbt import edits, failures
from lineage_gql.review.dbt.comparison import Comparison, is_built
from lineage_gql.review.dbt.differences import Difference
from lineage_gql.review.dbt.fates import Causes, Fate, all_causes, causes_at
from lineage_gql.review.verdict import ChangeKind

_HOLD_NO_DATA = ("view", "ephemeral")
_INHERITED = {
    ChangeKind.COLUMN_ADDED: "gains the column {column} through a *",
    ChangeKind.COLUMN_REMOVED: "takes {column} through a *, and loses it",
    ChangeKind.COLUMN_RENAMED: "takes {column} through a *, and gets {detail} in its place",
}


class Parent(NamedTuple):
    """Something that the entry reads, and that the pull request touches."""

    entry: Entry
    fate: Fate
    follows_it: bool  # through ref(), which finds it wherever it moves


class Judge:
    def __init__(self, comparison: Comparison, entry: Entry, parents: Sequence[Parent]) -> None:
        self._comparison = comparison
        self._entry = entry
        self._old = comparison.old(entry)
        self._parents = parents
        self._reshaped: Causes = set().union(*(parent.fate.reshaped for parent in parents))
        self._fate = Fate()

    def fate(self) -> Fate:
        must_bind = self._compare() if is_built(self._entry) else False
        self._meet_missing_parents()
        if self._entry.has_sql and (must_bind or any(parent.fate.retyped for parent in self._parents)):
            self._bind()
        for parent in self._parents:
            self._follow(parent)
        if self._fate.rating and self._fate.breaks and self._entry.materialized in _HOLD_NO_DATA:
            self._fate.failing = self._fate.rating.causes
        return self._fate

    @cached_property
    def _lineage(self) -> ModelLineage:
        if not self._entry.has_sql:
            return ModelLineage({}, fault="it has no SQL")
        return failures.lineage_of(self._entry, self._comparison.head.definitions)

    @cached_property
    def _uses(self) -> ModelLineage:
        """Return the lineage to follow. A failing query is traced with its lost columns, to see what goes stale."""
        if not (self._lineage.failures and self._lineage.fault):
            return self._lineage
        lost = {parent.entry.unique_id: parent.fate.lost for parent in self._parents}
        return failures.lineage_of(self._entry, self._comparison.head.definitions, lost)

    def _compare(self) -> bool:
        """Note how the entry differs from the base's, and say whether its SQL must be bound again."""
        comparison, old, entry = self._comparison, self._old, self._entry
        if old is None:
            self._own([Difference(ChangeKind.ADDED)])
            return True
        self._own(edits.outward_differences(comparison, old, entry))
        if old.relation and old.relation != comparison.relation(entry):
            self._fate.gone = set(self._fate.own)
        if not (old.has_sql and entry.has_sql):
            self._own(edits.content_differences(comparison, old, entry))
            self._note_newly_known_shape()
            return entry.has_sql
        is_rewritten = edits.is_rewritten(comparison, old, entry)
        if not (is_rewritten or self._reshaped):
            comparison.note_unchanged(entry)
            return bool(self._fate.own) or (entry.has_enforced_contract and old.contract != entry.contract)
        found = edits.logic_differences(comparison, old, entry)
        renamed = {d.detail: d.column for d in found if d.kind is ChangeKind.COLUMN_RENAMED and d.detail and d.column}
        if is_rewritten and not (self._reshaped and edits.only_inherits(comparison, old, entry)):
            self._own(found)
        else:
            self._inherit(found)
        comparison.head.definitions.former_names[entry.unique_id] = renamed
        self._note_newly_known_shape()
        return True

    def _note_newly_known_shape(self) -> None:
        """Have its readers bound again where only one version's columns are known, so that no difference shows."""
        causes = {*self._fate.own, *self._reshaped}
        if causes and not self._fate.reshaped:
            before, after = self._comparison.before(self._entry), self._comparison.after(self._entry)
            self._fate.reshaped = causes if before.names != after.names else set()

    def _own(self, found: Iterable[Difference]) -> None:
        for difference in found:
            change = self._comparison.change(self._entry, *difference)
            self._fate.own.append(change)
            self._fate.take(difference, [change])

    def _inherit(self, found: Iterable[Difference]) -> None:
        """Take differences that come from the shape of the sources alone."""
        through = next(parent for parent in self._parents if parent.fate.reshaped)
        # A query that no longer binds has no logic to compare, and `_follow` finds what goes stale in it.
        is_broken = bool(self._new_failures)
        for difference in found:
            if is_broken and difference.kind not in _INHERITED:
                continue
            causes = self._causes_of(difference.column) or self._reshaped
            self._fate.take(difference, causes)
            if difference.kind is not ChangeKind.COLUMNS_REORDERED:
                sentence = _INHERITED.get(difference.kind, "depends on which columns {parent} has, or on their order")
                reason = sentence.format(parent=through.entry.name, **difference._asdict())
                self._fate.rate(Severity.AFFECTED, reason, causes, through.entry.unique_id)

    def _meet_missing_parents(self) -> None:
        for parent in self._parents:
            name, key = (self._comparison.old(parent.entry) or parent.entry).name, parent.entry.unique_id
            if parent.fate.gone and not parent.follows_it:
                self._fate.rate(Severity.BREAKING, f"reads {name}, which is no longer there", parent.fate.gone, key)

    @cached_property
    def _new_failures(self) -> list[Failure]:
        return failures.binding_failures(self._comparison, self._entry, self._lineage)

    def _bind(self) -> None:
        comparison, entry, fate = self._comparison, self._entry, self._fate
        for failure in self._new_failures:
            self._fail(failure)
        for reason in failures.shape_failures(comparison, entry, fate):
            self._fail(Failure(reason))
        if fault := comparison.after(entry).fault:
            if fate.own:
                fate.rate(Severity.POSSIBLE, f"may not build, since its SQL cannot be read: {fault}", fate.own)
            return
        retyped = set().union(*(all_causes(parent.fate.retyped) for parent in self._parents))
        if retyped or fate.own:
            found = failures.compare_types(comparison, entry)
            through = next((parent.entry.unique_id for parent in self._parents if parent.fate.retyped), None)
            for clash in found.clashes:
                fate.rate(Severity.BREAKING, clash.message, retyped or fate.own, through)
            fate.new_types, fate.across_families = found.new_types, found.across_families
            fate.retyped |= {name: fate.changed.get(name) or retyped or set(fate.own) for name in found.new_types}

    def _fail(self, failure: Failure) -> None:
        for parent in self._parents:
            if causes := causes_at(parent.fate.lost, failure.column or ""):
                reason = f"names {parent.entry.name}.{failure.column}"
                return self._fate.rate(Severity.BREAKING, reason, causes, parent.entry.unique_id)
        if not (self._fate.own or self._reshaped):
            self._own([Difference(ChangeKind.UNKNOWN, detail=f"it {failure.message}")])
        through = next((parent.entry.unique_id for parent in self._parents if parent.fate.reshaped), None)
        return self._fate.rate(Severity.BREAKING, failure.message, [*self._fate.own, *self._reshaped], through)

    def _causes_of(self, column: str | None) -> Causes:
        """Return the changes to the sources that concern a column of this name."""
        return {change for change in self._reshaped if column is not None and change.column == column}

    def _follow(self, parent: Parent) -> None:
        """Take on what the parent's fate does to its readers."""
        fate, theirs, name, key = self._fate, parent.fate, parent.entry.name, parent.entry.unique_id
        if theirs.lost or (theirs.changed and not theirs.rows):
            self._follow_columns(parent)
        if theirs.failing:
            verb = "inlines the ephemeral model" if parent.entry.is_ephemeral else "reads"
            fate.rate(Severity.BREAKING, f"{verb} {name}, which fails", theirs.failing, key)
        if theirs.rows:
            fate.rows |= theirs.rows | all_causes(theirs.changed)
            how = "which breaks" if theirs.breaks else "whose rows may change"
            fate.rate(Severity.AFFECTED, f"derives from {name}, {how}", theirs.rows, key)
        if theirs.untraced:
            fate.untraced |= theirs.untraced
            fate.rate(Severity.POSSIBLE, f"derives from {name}, which may be hit", theirs.untraced, key)

    def _follow_columns(self, parent: Parent) -> None:
        read_as = parent.entry.node_key, self._comparison.relation(parent.entry)
        mappings = [
            mapping for table in dict.fromkeys(read_as) if table for mapping in self._uses.mappings.get(table, ())
        ]
        for mapping in mappings:
            if mapping.is_wildcard:
                for column in [*parent.fate.lost, *parent.fate.changed]:
                    made = column if mapping.destination_column == mapping.source_column else mapping.destination_column
                    self._follow_mapping(parent, mapping._replace(source_column=column, destination_column=made))
            else:
                self._follow_mapping(parent, mapping)
        if self._uses.fault or parent.entry.unique_id in self._uses.unread:
            causes = all_causes(parent.fate.lost) | all_causes(parent.fate.changed)
            self._fate.untraced |= causes
            reason = f"reads {parent.entry.name} with no complete column lineage"
            self._fate.rate(Severity.POSSIBLE, reason, causes, parent.entry.unique_id)

    def _follow_mapping(self, parent: Parent, mapping: ColumnMapping) -> None:
        fate, key, column = self._fate, parent.entry.unique_id, f"{parent.entry.name}.{mapping.source_column.lower()}"
        lost = causes_at(parent.fate.lost, mapping.source_column)
        if lost and mapping.binding in (Binding.NAMED, Binding.FIXED_STAR):
            fate.rate(Severity.BREAKING, f"names {column}", lost, key)
        elif lost and mapping.passes_loss_on and mapping.destination_column:
            fate.take(Difference(ChangeKind.COLUMN_REMOVED, mapping.destination_column), lost)
        causes = lost | causes_at(parent.fate.changed, mapping.source_column)
        if not causes or mapping.role is ColumnRole.NAMED:
            return
        if mapping.destination_column is None:
            fate.rows |= causes
            fate.rate(Severity.AFFECTED, f"chooses rows by {column}", causes, key)
        else:
            fate.changed[mapping.destination_column] |= causes
            fate.rate(Severity.AFFECTED, f"takes values from {column}", causes, key)
