"""Judge one entry of the head: by its own edits, and by the fates of what it reads."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from lineage_gql.check.dbt import edits, failures
from lineage_gql.check.dbt.comparison import Comparison, is_built
from lineage_gql.check.dbt.differences import Difference, former_names
from lineage_gql.check.dbt.effects import Causes, Fate, Parent, all_causes, causes_at
from lineage_gql.check.dbt.following import follow
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.kinds import Severity
from lineage_gql.sql.limits import PastLimit
from lineage_gql.sql.query.findings import Failure

_HOLD_NO_DATA = ("view", "ephemeral")
_INHERITED = {
    ChangeKind.COLUMN_ADDED: "gains the column {column} through a *",
    ChangeKind.COLUMN_REMOVED: "takes {column} through a *, and loses it",
    ChangeKind.COLUMN_RENAMED: "takes {column} through a *, and gets {detail} in its place",
}


class Judge:
    def __init__(self, comparison: Comparison, entry: Entry, parents: Sequence[Parent]) -> None:
        """`parents` are those of the entry's that the pull request touches."""
        self._comparison = comparison
        self._entry = entry
        self._old = comparison.old(entry)
        self._parents = parents
        # The changes that give its parents other columns, or columns of other types.
        self._reshaping: Causes = set().union(*(parent.fate.reshaped for parent in parents))
        self._retyping: Causes = set().union(*(all_causes(parent.fate.retyped) for parent in parents))
        self._fate = Fate()

    def fate(self) -> Fate:
        """Find what is edited, whether it still builds, and what it takes on from its parents."""
        entry, fate = self._entry, self._fate
        is_touched = is_built(entry) and self._compare()
        must_bind = entry.has_sql and bool(is_touched or self._retyping)
        self._meet_missing_parents()
        if must_bind:
            for failure in self._new_failures:
                self._fail(failure)
            with suppress(PastLimit):  # it is rated below
                self._check_types()
        for parent in self._parents:
            follow(fate, parent, lambda: self._lineage_to_follow)
        if must_bind:  # last, since following a * may have cost it columns
            for reason in failures.shape_failures(self._comparison, entry, fate):
                self._fail(Failure(reason))
        self._doubt_if_past_limit()
        if fate.rating and fate.breaks and entry.materialized in _HOLD_NO_DATA:
            fate.failing = fate.rating.causes
        return fate

    def _doubt_if_past_limit(self) -> None:
        """Rate an entry whose SQL was given up, and all that reads it, as possibly hit by whatever touches it."""
        fate = self._fate
        causes = {*fate.own, *self._reshaping, *self._retyping}
        if causes and (cause := self._comparison.past_limit_of(self._entry)):
            fate.untraced |= causes
            fate.rate(Severity.POSSIBLE, f"may not build, since its SQL cannot be read: {cause}", causes)

    def _compare(self) -> bool:
        """Note how the entry differs from the base's, and say whether anything does that may keep it from building."""
        comparison, old, entry = self._comparison, self._old, self._entry
        if old is None:
            self._own([Difference(ChangeKind.ADDED)])
            return True
        self._own(edits.outward_differences(comparison, old, entry))
        if old.relation and old.relation != comparison.relation(entry):
            self._fate.gone = set(self._fate.own)

        if not (old.has_sql and entry.has_sql):
            self._own(edits.content_differences(comparison, old, entry))
        elif (is_rewritten := edits.is_rewritten(comparison, old, entry)) or self._reshaping:
            self._compare_logic(old, is_rewritten)
        else:
            comparison.note_unchanged(entry)
            return bool(self._fate.own) or (entry.has_enforced_contract and old.contract != entry.contract)
        self._note_newly_known_shape()
        return True

    def _compare_logic(self, old: Entry, is_rewritten: bool) -> None:
        comparison, entry = self._comparison, self._entry
        found = edits.logic_differences(comparison, old, entry)
        if not is_rewritten or (self._reshaping and edits.only_inherits(comparison, old, entry)):
            self._inherit(found)
        else:
            self._own(found)
        comparison.head.definitions.former_names[entry.unique_id] = former_names(found)

    def _note_newly_known_shape(self) -> None:
        """Have its readers bound again where only one version's columns are known, so that no difference shows."""
        causes = {*self._fate.own, *self._reshaping}
        if causes and not self._fate.reshaped:
            before, after = self._comparison.before(self._entry), self._comparison.after(self._entry)
            if before.names != after.names:
                self._fate.reshaped = causes

    def _own(self, found: Iterable[Difference]) -> None:
        """Take differences as changes that the pull request makes to this entry."""
        for difference in found:
            change = self._comparison.change(self._entry, *difference)
            self._fate.own.append(change)
            self._fate.take(difference, [change])

    def _inherit(self, found: Iterable[Difference]) -> None:
        """Take differences that come from the shape of its parents alone."""
        through = next(parent for parent in self._parents if parent.fate.reshaped)
        for difference in found:
            # A query that does not bind has no logic to compare, and `follow` finds what goes stale in it.
            if self._new_failures and difference.kind not in _INHERITED:
                continue
            of_column = {change for change in self._reshaping if change.column and change.column == difference.column}
            causes = of_column or self._reshaping
            self._fate.take(difference, causes)
            if difference.kind is not ChangeKind.COLUMNS_REORDERED:
                sentence = _INHERITED.get(difference.kind, "depends on which columns {parent} has, or on their order")
                reason = sentence.format(parent=through.entry.name, **difference._asdict())
                self._fate.rate(Severity.AFFECTED, reason, causes, through.key)

    def _meet_missing_parents(self) -> None:
        for parent in self._parents:
            if parent.fate.gone and not parent.follows_it:
                name = (self._comparison.old(parent.entry) or parent.entry).name
                reason = f"reads {name}, which is no longer there"
                self._fate.rate(Severity.BREAKING, reason, parent.fate.gone, parent.key)

    def _check_types(self) -> None:
        fate = self._fate
        if fault := self._comparison.after(self._entry).fault:
            if fate.own:
                fate.rate(Severity.POSSIBLE, f"may not build, since its SQL cannot be read: {fault}", fate.own)
        elif causes := self._retyping or set(fate.own):
            found = failures.compare_types(self._comparison, self._entry)
            through = next((parent.key for parent in self._parents if parent.fate.retyped), None)
            for clash in found.clashes:
                fate.rate(Severity.BREAKING, clash.message, causes, through)
            fate.new_types, fate.across_families = found.new_types, found.across_families
            fate.retyped |= {name: fate.changed.get(name) or causes for name in found.new_types}

    def _fail(self, failure: Failure) -> None:
        """Rate the entry as breaking, and blame the loss of the column at fault, or else all that touches it."""
        fate = self._fate
        for parent in self._parents:
            if causes := causes_at(parent.fate.lost, failure.column or ""):
                fate.rate(Severity.BREAKING, f"names {parent.entry.name}.{failure.column}", causes, parent.key)
                return
        if not (fate.own or self._reshaping):
            self._own([Difference(ChangeKind.UNKNOWN, detail=f"it {failure.message}")])
        through = next((parent.key for parent in self._parents if parent.fate.reshaped), None)
        fate.rate(Severity.BREAKING, failure.message, [*fate.own, *self._reshaping], through)

    @cached_property
    def _lineage(self) -> ModelLineage:
        if not self._entry.has_sql:
            return ModelLineage({}, fault="it has no SQL")
        return failures.lineage_of(self._entry, self._comparison.head.definitions)

    @cached_property
    def _lineage_to_follow(self) -> ModelLineage:
        """Return the lineage along which its parents' fates reach it."""
        comparison, old, entry = self._comparison, self._old, self._entry
        if old and not self._fate.own and edits.lacks_branch_of_base(comparison, old, entry):
            entry = entry.model_copy(update={"compiled_code": old.compiled_code})  # as it runs after the merge
        elif not (self._lineage.failures and self._lineage.fault):
            return self._lineage
        # A query that may not bind is traced as if its parents kept their lost columns, to see what goes stale.
        lost = {parent.key: parent.fate.lost for parent in self._parents}
        return failures.lineage_of(entry, comparison.head.definitions, lost)

    @cached_property
    def _new_failures(self) -> list[Failure]:
        return failures.binding_failures(self._comparison, self._entry, self._lineage)
