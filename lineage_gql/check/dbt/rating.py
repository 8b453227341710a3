"""Rate every entry of the head, each after those that it reads."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from lineage_gql.check.dbt import column_lists, contracts, edits, failures, kept_tables, parents, uncompiled
from lineage_gql.check.dbt.column_types import Retype, Types, copied_retypes
from lineage_gql.check.dbt.effects import LOSSES, Causes, Difference, Effects, TouchedParent, all_causes, causes_at
from lineage_gql.check.dbt.kept_tables import Outcome
from lineage_gql.check.dbt.renames import pair_renamed
from lineage_gql.check.dbt.semantic_layer import SemanticLayer
from lineage_gql.check.dbt.versions import SEMANTIC_TYPES, Artifacts, PullRequest, Version, is_built
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.impact import rules
from lineage_gql.impact.rules import Harm
from lineage_gql.importers.dbt import building
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Severity
from lineage_gql.sql.query.findings import Failure


def compare(base: Version, head: Artifacts) -> PullRequest:
    """Return the two versions side by side, with the effects on each entry that the changes reach."""
    pr = PullRequest(base, head)
    by_name = parents.declared_reads(pr)
    _rate_all(pr, by_name)
    # Which names are worth looking for in the SQL is known only once the effects are, so a find means a second walk.
    while found := list(parents.undeclared_reads(pr, by_name)):
        for reader, table in found:
            by_name.setdefault(reader, []).append(table)
        pr = PullRequest(base, head)
        _rate_all(pr, by_name)
    return pr


def _rate_all(pr: PullRequest, by_name: parents.ByName) -> None:
    entries, layer = pr.head.entries, SemanticLayer(pr)
    read = {key: [*entry.depends_on.nodes, *by_name.get(key, ()), *layer.reads(key)] for key, entry in entries.items()}
    pair_renamed(pr, parents.in_order(pr, read))
    # What still asks for a renamed model by its old name comes after it too.
    read = {key: list(dict.fromkeys(map(pr.head_key, keys))) for key, keys in read.items()}
    pr.reads, pr.in_order = read, parents.in_order(pr, read)
    types = Types(pr)

    for key, old in pr.removed.items():
        change = pr.change(old, ChangeKind.REMOVED)
        pr.effects[key] = Effects(own=[change], gone={change})
    for entry in pr.in_order:
        if entry.resource_type in SEMANTIC_TYPES:
            if effects := layer.rate(entry):
                pr.effects[entry.unique_id] = effects
            continue
        column_lists.refresh(pr, entry)
        touched = parents.touched_parents(pr, entry, read[entry.unique_id])
        if entry.resource_type == "source":
            _follow_repointed(pr, entry)
        if entry.resource_type == "source" and touched:
            pr.effects[entry.unique_id] = _effects_on_source(pr, entry, touched[0])
        elif effects := _EntryRater(pr, types, entry, touched).rate():
            pr.effects[entry.unique_id] = effects
    uncompiled.judge_project(pr)


def _follow_repointed(pr: PullRequest, source: Entry) -> None:
    """Give a source that now names another table the columns of that table, if either version knows them."""
    old, relation = pr.old(source), pr.relation(source)
    if old is None or old.relation == relation:
        return
    pr.base.definitions.of(old)  # or else `pr.before` would take the head's columns for the base's
    if builder := pr.head_builders.get(relation):
        pr.head.definitions.known[source.unique_id] = pr.after(builder)
    else:
        twins = (pr.base.definitions.of(other) for other in pr.base.entries.values() if other.relation == relation)
        if known := next((definition for definition in twins if definition.names), None):
            pr.head.definitions.known[source.unique_id] = known


def _effects_on_source(pr: PullRequest, source: Entry, table: TouchedParent) -> Effects:
    """Give a source the effects and the columns of the project's own table that it names."""
    is_removed = table.entry.unique_id in pr.removed
    if is_removed or (table.effects.gone and pr.relation(source) != pr.relation(table.entry)):
        return Effects(gone=table.effects.gone, failing=table.effects.gone)
    if table.effects.reshaped:
        pr.head.definitions.known[source.unique_id] = pr.after(table.entry)
    return replace(table.effects, own=[], rating=None, gone=set())


class _EntryRater:
    """Rates one entry of the head, by its own edits and by the effects on those of its parents that are touched."""

    def __init__(self, pr: PullRequest, types: Types, entry: Entry, touched: Sequence[TouchedParent]) -> None:
        self._types = types
        self._pr = pr
        self._entry = entry
        self._old = pr.old(entry)
        self._parents = touched
        # The changes that give its parents other columns, or columns of other types.
        self._reshaping: Causes = set().union(*(parent.effects.reshaped for parent in touched))
        self._retyping: Causes = set().union(*(all_causes(parent.effects.retyped) for parent in touched))
        self._effects = Effects()
        self._only_inherits = False  # its SQL is as it was, and its parents have other columns
        self._stays_as_built = False  # and those keep it from building

    def rate(self) -> Effects:
        """Find what is edited, whether it still builds, and what it takes on from its parents."""
        entry, effects = self._entry, self._effects
        is_touched = is_built(entry) and self._compare()
        self._own(edits.yaml_differences(self._pr, entry))
        must_bind = entry.has_sql and bool(is_touched or self._retyping)
        self._meet_missing_parents()
        if must_bind:
            for failure in self._new_failures:
                self._fail(failure)
            self._check_types()
            self._doubt_repointed_sources()
        for parent in self._parents:
            effects.follow(parent, lambda: self._lineage_to_follow)
        if must_bind or (is_touched and entry.resource_type == "seed"):
            self._check_build()  # last, since following a * may have cost it columns
        for reason in failures.missing_keys(self._pr, entry) if entry.has_sql else ():
            self._refuse(reason)
        if self._stays_as_built:
            self._keep_old_columns()
        if is_touched and self._old:
            self._note_newly_known_shape()
        self._doubt_if_past_limit()
        uncompiled.judge(self._pr, entry, effects, self._parents)
        holds_data = entry.materialized not in ("view", "ephemeral")
        if effects.rating and rules.is_failing(effects.rating.severity, holds_data):
            effects.failing = effects.rating.worst_causes
        return effects

    def _doubt_if_past_limit(self) -> None:
        """Rate an entry whose SQL was given up, and all that reads it, as possibly hit by whatever touches it."""
        effects = self._effects
        causes = {*effects.own, *self._reshaping, *self._retyping}
        if causes and (cause := self._pr.past_limit_of(self._entry)):
            effects.untraced |= causes
            effects.rate(Severity.POSSIBLE, f"may not build, since its SQL cannot be read: {cause}", causes)

    def _compare(self) -> bool:
        """Note how the entry differs from the base's, and say whether anything does that may keep it from building."""
        pr, old, entry = self._pr, self._old, self._entry
        if old is None:
            self._own([Difference(ChangeKind.ADDED)])
            return True
        self._own(edits.outward_differences(pr, old, entry))
        if old.relation and old.relation != pr.relation(entry):
            self._effects.gone = set(self._effects.own)

        if not (old.has_sql and entry.has_sql):
            self._own(edits.content_differences(pr, old, entry))
        elif (is_rewritten := edits.is_rewritten(pr, old, entry)) or self._reshaping:
            self._compare_logic(old, is_rewritten)
        else:
            pr.note_unchanged(entry)
            return bool(self._effects.own) or contracts.is_edited(old, entry)
        return True

    def _compare_logic(self, old: Entry, is_rewritten: bool) -> None:
        pr, entry = self._pr, self._entry
        found = edits.logic_differences(pr, old, entry)
        if not is_rewritten or (self._reshaping and edits.only_inherits(pr, old, entry)):
            self._only_inherits = True
            self._inherit(found)
        else:
            named = {difference.column for difference in found}
            hidden = [name for name in failures.hidden_losses(pr, old, entry) if name not in named]
            self._own([*(Difference(ChangeKind.COLUMN_REMOVED, name) for name in hidden), *found])
        renames = {new: former for kind, former, new in found if kind is ChangeKind.COLUMN_RENAMED and former and new}
        pr.head.definitions.former_names[entry.unique_id] = renames

    def _note_newly_known_shape(self) -> None:
        """Have its readers bound again where only one version's columns are known, so that no difference shows."""
        causes = {*self._effects.own, *self._reshaping}
        if causes and not self._effects.reshaped:
            before, after = self._pr.before(self._entry), self._pr.after(self._entry)
            if before.names != after.names:
                self._effects.reshaped = causes

    def _own(self, found: Iterable[Difference]) -> None:
        """Take differences as changes that the pull request makes to this entry."""
        for difference in found:
            change = self._pr.change(self._entry, *difference)
            self._effects.own.append(change)
            self._effects.take(difference, [change])

    def _inherit(self, found: Sequence[Difference]) -> None:
        """Take differences that come from the shape of its parents alone, as through a *."""
        lost = [difference.column or "" for difference in found if difference.kind in LOSSES]
        refusals = [] if self._new_failures else list(failures.shape_failures(self._pr, self._entry, lost))
        for reason in refusals:
            self._fail(Failure(reason))
        self._stays_as_built = bool(self._new_failures or refusals)
        # What does not build has no new logic. `Effects.follow` finds what it loses, and what goes stale in it.
        only_losses = all(change.kind is ChangeKind.COLUMN_REMOVED for change in self._reshaping)
        is_left_to_follow = self._stays_as_built or (only_losses and self._is_blind_to_losses)
        reshaped = [parent for parent in self._parents if parent.effects.reshaped]
        for difference in found:
            kind, column, _ = difference
            if is_left_to_follow and kind is not ChangeKind.COLUMN_ADDED:
                continue
            causes = {change for change in self._reshaping if column and change.column == column} or self._reshaping
            through = next((parent for parent in reshaped if column in parent.effects.lost), reshaped[0])
            self._effects.take(difference, causes)
            if kind in LOSSES and column:
                self._lose_through_star(column, causes, through)
            elif kind is ChangeKind.COLUMN_ADDED:
                self._effects.rate(Severity.AFFECTED, f"gains the column {column} through a *", causes, through.key)
            elif kind is not ChangeKind.COLUMNS_REORDERED:
                reason = f"depends on which columns {through.entry.name} has, or on their order"
                self._effects.rate(Severity.AFFECTED, reason, causes, through.key)

    def _lose_through_star(self, column: str, causes: Causes, parent: TouchedParent) -> None:
        # Any contract lets the column go, or `shape_failures` would have refused the model.
        copy = ColumnMapping.of(column, column, binding=building.star_binding(self._entry, heeds_contract=False))
        if effect := rules.through_mapping(Harm.LOST, copy):
            self._effects.suffer(effect, causes, parent, copy)

    def _keep_old_columns(self) -> None:
        """Have its readers bound against the columns that the failed build leaves in place, and any new ones.

        If `a` loses `x`, the table `select * from a union all select * from b` breaks, and its `x` goes stale.
        """
        before, after = self._pr.before(self._entry), self._pr.after(self._entry)
        if before.names:
            old_names = set(before.names)
            kept = [column for column in before.columns if column.name not in self._effects.lost]
            new = [column for column in after.columns if column.name not in old_names]
            self._pr.head.definitions.known[self._entry.unique_id] = before._replace(columns=[*kept, *new])

    def _meet_missing_parents(self) -> None:
        for parent in self._parents:
            if parent.effects.gone and (parent.entry.resource_type == "source" or not parent.follows_it):
                name = (self._pr.old(parent.entry) or parent.entry).name
                reason = f"reads {name}, which is no longer there"
                self._effects.rate(Severity.BREAKING, reason, parent.effects.gone, parent.key)

    def _doubt_repointed_sources(self) -> None:
        pr = self._pr
        for source in pr.head.definitions.tables.parents(self._entry):
            old = pr.old(source)
            is_repointed = source.resource_type == "source" and old and old.relation != pr.relation(source)
            if is_repointed and pr.before(source).names and not pr.after(source).names:
                self._doubt(f"reads the source {source.name}, which now names a table whose columns are not known")

    def _check_types(self) -> None:
        """Find the uses of types that the engine would refuse, and those that cannot be judged."""
        effects = self._effects
        if fault := self._pr.after(self._entry).fault:
            if effects.own:
                effects.rate(Severity.POSSIBLE, f"may not build, since its SQL cannot be read: {fault}", effects.own)
        elif self._may_meet_other_types:
            through = next((parent.key for parent in self._parents if parent.effects.retyped), None)
            for clash in self._types.new_clashes(self._entry):
                effects.rate(Severity.BREAKING, clash.message, self._causes, through)
            for column, (parent, theirs) in self._types.unvouched_uses(self._entry).items():
                reason = f"uses {parent.name}.{column} in a way that its new type may not allow"
                effects.doubt(reason, theirs.retyped[column], parent.unique_id)

    def _find_retypes(self) -> dict[str, Retype]:
        effects = self._effects
        if not self._may_meet_other_types or self._pr.after(self._entry).fault:
            return {}
        copies = copied_retypes(self._parents, lambda: self._lineage)
        typed = self._types.head.of_query(self._entry).columns if copies else {}
        unsure = self._types.of_unsure_sort(self._entry, effects)
        retypes = dict.fromkeys(unsure, Retype(None, None))
        retypes |= {name: retype for name, retype in copies.items() if name not in typed}
        retypes |= self._types.retypes(self._entry, effects)
        self._types.note(self._entry, effects, retypes, {*copies, *unsure})
        effects.retyped |= {name: effects.changed.get(name) or self._retyping or self._causes for name in retypes}
        return retypes

    def _check_build(self) -> None:
        """Check what dbt does around the query: its keys, its contract, and the table that its last run left."""
        pr, entry, effects = self._pr, self._entry, self._effects
        retypes = self._find_retypes()
        if entry.has_sql:
            for reason in failures.shape_failures(pr, entry, effects.lost):
                self._fail(Failure(reason))
            departures = contracts.departures(pr, self._types, entry, effects, retypes)
            for reason, is_certain in (*departures, *contracts.broken_constraints(pr, entry)):
                (self._refuse if is_certain else self._doubt)(reason)
        for outcome, reason, column in list(kept_tables.misfits(pr, entry, effects, retypes)):
            effects.needs_full_refresh = entry.resource_type != "snapshot"
            if outcome is Outcome.FAILS:
                self._refuse(reason)
            elif outcome is Outcome.MAY_FAIL:
                self._doubt(reason)
            elif outcome is Outcome.KEEPS_OLD_SHAPE:
                effects.rate(Severity.AFFECTED, reason, self._causes)
            if column:
                effects.withheld[column] |= effects.gained.get(column) or self._causes

    @property
    def _causes(self) -> Causes:
        """Return all the changes that bear on the entry's own shape."""
        return {*self._effects.own, *self._reshaping, *self._retyping}

    @property
    def _may_meet_other_types(self) -> bool:
        """Say whether its types are worth working out, which takes longer than all else. A failed build makes none."""
        return bool(self._retyping or self._effects.own or (self._reshaping and not self._stays_as_built))

    def _blame(self, reason: str) -> Causes:
        """Return the causes of a failure. With none, the edit is to something that is not compared, as a contract."""
        if not self._causes:
            self._own([Difference(ChangeKind.UNKNOWN, detail=reason)])
        return self._causes

    def _refuse(self, reason: str) -> None:
        through = next(
            (parent.key for parent in self._parents if parent.effects.reshaped or parent.effects.retyped), None
        )
        self._effects.rate(Severity.BREAKING, reason, self._blame(reason), through)

    def _doubt(self, reason: str) -> None:
        self._effects.doubt(reason, self._blame(reason))

    def _fail(self, failure: Failure) -> None:
        """Rate the entry as breaking, and blame the loss of the column at fault, or else all that touches it."""
        effects = self._effects
        for parent in self._parents:
            if causes := causes_at(parent.effects.lost, failure.column or ""):
                reason = rules.explain(rules.NAMES_LOST_COLUMN, parent.entry.name, failure.column)
                effects.rate(Severity.BREAKING, reason, causes, parent.key)
                return
        if not (effects.own or self._reshaping):
            self._own([Difference(ChangeKind.UNKNOWN, detail=f"it {failure.message}")])
        through = next((parent.key for parent in self._parents if parent.effects.reshaped), None)
        effects.rate(Severity.BREAKING, failure.message, [*effects.own, *self._reshaping], through)

    @cached_property
    def _lineage(self) -> ModelLineage:
        if not self._entry.has_sql:
            return ModelLineage({}, fault="it has no SQL")
        return failures.lineage_of(self._entry, self._pr.head.definitions)

    @cached_property
    def _lineage_to_follow(self) -> ModelLineage:
        """Return the lineage along which the effects on its parents reach it."""
        pr, old, entry = self._pr, self._old, self._entry
        if old and not self._effects.own and edits.lacks_branch_of_base(pr, old, entry):
            entry = entry.model_copy(update={"compiled_code": old.compiled_code})  # as it runs after the merge
        elif not (self._stays_as_built or self._may_not_bind or self._is_blind_to_losses):
            return self._lineage
        # Trace it as the import did, with its parents' lost columns in their places.
        kept = {parent.key: self._former_columns(parent) for parent in self._parents if parent.effects.lost}
        return failures.lineage_of(entry, pr.head.definitions, kept)

    @property
    def _may_not_bind(self) -> bool:
        return bool(self._lineage.failures and (self._lineage.fault or self._new_failures))

    @cached_property
    def _is_blind_to_losses(self) -> bool:
        """Say whether an unedited model meets columns that are not known, as a pivot's, where binding proves little."""
        entry = self._entry
        if not (self._only_inherits and any(parent.effects.lost for parent in self._parents)):
            return False
        shapes = [self._pr.after(table).names for table in (entry, *self._pr.head.definitions.tables.parents(entry))]
        # An engine that allows a name twice makes up another for the second, such as `id_1`.
        return bool(self._lineage.failures) or any(names is None or len(set(names)) < len(names) for names in shapes)

    def _former_columns(self, parent: TouchedParent) -> list[str]:
        old = self._pr.in_base(parent.entry)
        names = self._pr.base.definitions.of(old).names if old else None
        return [*(names or ()), *parent.effects.lost]

    @cached_property
    def _new_failures(self) -> list[Failure]:
        return failures.binding_failures(self._pr, self._entry, self._lineage)
