"""What a rehearsed migration changes, what it breaks by itself, and what is left to ask the stored graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlglot.dialects import Postgres, Snowflake

from lineage_gql.check.migration.binding import Bound, Fault, new_faults
from lineage_gql.check.migration.differences import Difference, differences, routine_differences
from lineage_gql.check.migration.files import BOOKKEEPING
from lineage_gql.check.migration.rehearsal import Rehearsal, is_replaced, new_view
from lineage_gql.check.migration.routines import Routine
from lineage_gql.check.migration.stored_tables import ROUTINE_TYPES, Input, StoredNode
from lineage_gql.check.verdict import Change, ChangeKind, HitAsset, Obstacle, Question, Verdict
from lineage_gql.errors import some_of
from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.model.kinds import ChangeType, Severity
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import FUNCTION, PROCEDURE, TRIGGER
from lineage_gql.sql.operations import DropContainer, RenameContainer, with_full_names
from lineage_gql.sql.tables import Place, Refusal


class Inquiry(NamedTuple):
    """Changes for the graph to rate, past the assets that are judged already."""

    questions: list[Question]
    settled: set[str]  # their MCONs


class Judge:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal
        self._before, self._after = rehearsal.before, rehearsal.bind()
        self._nodes = rehearsal.by_table
        places = [place for place in rehearsal.places if not _is_bookkeeping(place)]
        homes = {place.table.origin: place for place in places if place.table and not place.table.is_copy}
        self._tables = {
            place: list(differences(place, homes.get(place.stored) if place.stored else None, rehearsal.dialect))
            for place in places
        }
        self._routines = dict(self._routine_differences())
        self._stored = {  # the differences of all that the graph has
            **{self._nodes[p.stored]: found for p, found in self._tables.items() if p.stored in self._nodes},
            **{node: found for node, found in self._routines.items() if node.table.mcon},
        }
        self._failing = {hit.mcon or hit.object_id: hit for hit in self._hits()}

    def _routine_differences(self) -> Iterator[tuple[StoredNode, list[Difference]]]:
        rehearsal = self._rehearsal
        before: dict[StoredNode, list[Routine]] = defaultdict(list)
        after: dict[StoredNode, list[Routine]] = defaultdict(list)
        for routine in rehearsal.routines.stored.values():
            before[rehearsal.owner_of(routine)].append(routine)
        for routine in rehearsal.routines.live():
            node = rehearsal.owner_of(routine)
            if node not in before or routine.name in [old.name for old in before[node]]:
                after[node].append(routine)
        for node in {**before, **after}:
            yield (
                node,
                list(routine_differences(node, before[node], after[node], rehearsal.routines, rehearsal.dialect)),
            )

    def verdict(self, has_run: bool = False) -> Verdict:
        """Return all that the catalog itself tells. With `has_run`, the engine is known to have refused nothing."""
        catalog = self._rehearsal.catalog
        verdict = Verdict(assets=list(self._failing.values()), warnings=list(catalog.places.warnings))
        stored_routines = [found for node, found in self._routines.items() if node.table.mcon]
        for found in [*self._tables.values(), *stored_routines]:
            verdict.changes += [difference.change for difference in found]
        verdict.add(Verdict([change for hit in verdict.assets for change in hit.changes]))
        for reason, file in dict.fromkeys(self._rehearsal.unread):
            doubts = [c for c in verdict.changes if c.kind is ChangeKind.UNKNOWN and c.file == file]
            verdict.unjudged.append(Obstacle(reason, [c for c in doubts if "not be read" in (c.detail or "")], file))
        for place in self._tables:
            verdict.add(self._gaps_at(place))
        verdict.add(self._unknown_objects())
        verdict.unjudged += self._unread_definitions()
        if not has_run:
            verdict.refusals += [self._obstacle(refusal, refusal.reason) for refusal in catalog.refusals]
            verdict.unjudged += [self._obstacle(refusal, refusal.reason) for refusal in catalog.possible_refusals]
        return verdict

    def _obstacle(self, refusal: Refusal, reason: str) -> Obstacle:
        changes = self._changes_at(refusal.place, refusal.column)
        return Obstacle(f"{refusal.statement.place}: {reason}", changes, refusal.statement.label)

    # What fails.

    def _hits(self) -> Iterator[HitAsset]:
        """Yield the views that a CASCADE takes away, and all whose SQL no longer binds."""
        for place in self._tables:
            if cause := place.dropped_with:
                changes = self._changes_at(cause) if cause is not place else []
                reason = f"CASCADE drops it with {place.dropped_by or cause.name.short}"
                yield _breaking(self._rehearsal.node_at(place), reason, changes or self._changes_at(place), cause.name)
        for node, bound in self._after.items():
            if faults := list(self._faults_of(node, bound)):
                changes = [change for fault in faults for change in self._causes(fault, node, bound)]
                reason = ("its new query " if self._is_redefined(node) else "") + faults[0].reason
                through = faults[0].place.name if faults[0].place else faults[0].routine
                yield _breaking(node, reason, changes, through)

    def _faults_of(self, node: StoredNode, bound: Bound) -> Iterator[Fault]:
        before = self._before.get(node)
        if self._is_redefined(node):  # a name that belongs to no table may be a variable that we do not know
            yield from (fault for fault in new_faults(before, bound) if fault.place or fault.routine)
        elif before:
            yield from new_faults(before, bound)
            is_as_wide = len(before.results) == len(bound.results)
            if node.kind in ROUTINE_TYPES and is_as_wide and _families(before) != _families(bound):
                yield Fault("takes or returns a value that has changed its type")
            elif node.table.is_view and not is_as_wide and isinstance(self._rehearsal.dialect, Snowflake):
                yield Fault("has a * that gives other columns than it was made with")

    def _causes(self, fault: Fault, node: StoredNode, bound: Bound) -> list[Change]:
        """Return the changes behind a fault, as narrowly as can be told."""
        met = [difference.change for place in bound.used for difference in self._tables.get(place, ())]
        if of_column := [change for change in met if fault.column and change.column == fault.column]:
            return of_column
        if fault.column and self._is_redefined(node):
            return []  # it is the new text's own mistake, which no acceptance covers
        if fault.place and not self._changes_at(fault.place):
            return [_change_of_rules(fault.place, fault.column)]
        of_routines = [(routine.table.name, d.change) for routine, found in self._routines.items() for d in found]
        called = [change for name, change in of_routines if name == fault.routine]
        return self._changes_at(fault.place) or called or met or [change for _, change in of_routines]

    def _changes_at(self, place: Place | None, column: str | None = None) -> list[Change]:
        changes = [difference.change for difference in self._tables.get(place, ())] if place else []
        return [change for change in changes if change.column == column] or changes

    def _is_redefined(self, node: StoredNode) -> bool:
        """Say whether the migration has given a node SQL of its own, so that its stored edges tell nothing more."""
        if node in self._routines:
            kinds = [difference.change.kind for difference in self._routines[node]]
            return ChangeKind.ADDED in kinds or ChangeKind.UNKNOWN in kinds
        place = self._rehearsal.place_of(node)
        return bool(place and new_view(place))

    def over_failing(self, failing: Sequence[HitAsset]) -> list[HitAsset]:
        """Return what the migration defines on top of a view or a routine that fails, and so has no stored edge."""
        broken = {hit.object_id: hit for hit in failing if not self._holds_data(hit)}
        hits = []
        for node, bound in self._after.items():
            sources = [*(place.name for place in bound.used), *bound.called] if self._is_redefined(node) else []
            for source in sources:
                if source != node.table.name and (hit := broken.get(source.object_id)):
                    hits.append(_breaking(node, f"its new query uses {source.short}, which fails", hit.changes, source))
        return hits

    # What to ask the graph.

    def inquiries(self) -> list[Inquiry]:
        """Return the questions, in groups that each leave other assets out."""
        outdated, sound = self._outdated(), self._sound()
        breaking = self._questions(lambda d: d.may_break and not d.only_renames)
        # What still runs may give other values.
        stale = [q._replace(change_type=ChangeType.DATA_CHANGE) for q in breaking] if sound else []
        return [
            Inquiry(breaking, outdated | sound),
            Inquiry(self._questions(lambda d: d.may_break and d.only_renames), outdated | sound | self._followers()),
            Inquiry([*self._questions(lambda d: d.effect is ChangeType.DATA_CHANGE), *stale], outdated),
        ]

    def inquiry_below(self, failing: Iterable[HitAsset]) -> Inquiry:
        """Return the questions on what lies beyond some assets that fail. A table only goes stale."""
        questions = [
            Question(hit.mcon, ChangeType.DATA_CHANGE if holds_data else ChangeType.SCHEMA_CHANGE, None, hit.changes)
            for hit in failing
            if hit.mcon
            for holds_data in [self._holds_data(hit)]
        ]
        return Inquiry(questions, self._outdated())

    def _questions(self, is_wanted: Callable[[Difference], bool]) -> list[Question]:
        causes: dict[tuple[str, ChangeType, str | None], list[Change]] = defaultdict(list)
        for node, found in self._stored.items():
            for difference in filter(is_wanted, found):
                assert difference.effect
                causes[node.mcon, difference.effect, difference.change.column].append(difference.change)
        return [Question(mcon, effect, [c] if c else None, changes) for (mcon, effect, c), changes in causes.items()]

    def _holds_data(self, hit: HitAsset) -> bool:
        node = next((node for node in self._rehearsal.nodes if node.mcon == hit.mcon), None)
        return node.holds_data if node else hit.object_type == "table"

    def _outdated(self) -> set[str]:
        """Return the nodes whose stored edges have stopped telling what they read: the gone and the redefined."""
        outdated = set()
        for node, found in self._stored.items():
            place = self._rehearsal.place_of(node)
            is_gone = any(difference.change.kind is ChangeKind.REMOVED for difference in found)
            # A job may go on filling a table that has given way to a view of its own rows.
            is_refilled = place and place.table and node.holds_data and place.table.origin is place.stored
            if is_gone or (self._is_redefined(node) and not is_refilled):
                outdated.add(node.mcon)
        redefined = {node for node in self._routines if self._is_redefined(node)}
        # A trigger of PostgreSQL names what its function does.
        triggers = [node for node in self._after if node.kind == TRIGGER and node.table.mcon]
        return outdated | {node.mcon for node in triggers if any(each.source in redefined for each in node.inputs)}

    def _sound(self) -> set[str]:
        """Return the readers of what has changed that their own SQL shows to go on working."""
        verdicts = {node: self._is_sound(node) for node in self._rehearsal.nodes if node.inputs}
        in_doubt = {node for node, is_sound in verdicts.items() if not (is_sound or self._binds_early(node))}
        # An edge between two settled nodes is not followed, so none is settled below a view that may fail.
        while below := {
            node
            for node in verdicts.keys() - in_doubt
            if any(each.source in in_doubt and not each.source.holds_data for each in node.inputs)
        }:
            in_doubt |= below
        return {node.mcon for node, is_sound in verdicts.items() if is_sound and node not in in_doubt}

    def _is_sound(self, node: StoredNode) -> bool:
        before, after = self._before.get(node), self._after.get(node)
        if not (before and after) or before.faults or node.mcon in self._failing:
            return False
        if before.doubts or after.doubts:
            return False
        if before.results != after.results and (node.has_downstream or _names(before) != _names(after)):
            return False
        return all(self._accounts_for(node, before, each) for each in node.inputs)

    def _accounts_for(self, node: StoredNode, bound: Bound, edge: Input) -> bool:
        """Say whether a node's stored SQL is all that lies behind an edge into it."""
        source = edge.source
        is_kin = source.table.name.table in node.script.ties or node.table.name.table in source.script.ties
        if not edge.is_from_sql:
            return False
        if source.kind in ROUTINE_TYPES:
            return source.kind == TRIGGER or node.kind == TRIGGER or source.table.name in bound.called
        place = self._rehearsal.place_of(source)
        if place in bound.used and edge.columns - {ANY_COLUMN} <= bound.used[place]:
            return True
        # The catalog itself plays what a statement does to children, foreign keys and generated columns.
        return node.holds_data and (source is node or (is_kin and source.holds_data))

    def _binds_early(self, node: StoredNode) -> bool:
        """Say whether the database holds a node's SQL bound to the tables themselves, whatever they are called."""
        if node.kind in ROUTINE_TYPES:
            return any(getattr(each.operation, "is_bound", False) for each in node.script.definitions)
        place = self._rehearsal.place_of(node)
        if place and place.table and place.table.view and not is_replaced(place):
            return self._rehearsal.catalog.binds_early(place.table)
        return node.table.is_view and type(self._rehearsal.dialect) is Postgres

    def _followers(self) -> set[str]:
        """Return the nodes that follow a rename. A dbt model is built again from its text, so it does not."""
        nodes = [node for node in self._rehearsal.nodes if all(each.is_from_sql for each in node.inputs)]
        return {node.mcon for node in nodes if node.inputs and self._binds_early(node)}

    # What cannot be judged.

    def unknown_tables(self) -> Iterator[tuple[Place, list[Change]]]:
        """Yield each table that the graph does not know, with the changes to it that could break a reader."""
        for place, found in self._tables.items():
            if place.stored and not place.stored.mcon and (changes := [d.change for d in found if d.may_break]):
                yield place, changes

    def _gaps_at(self, place: Place) -> Verdict:
        verdict, found, name = Verdict(), self._tables[place], place.name.dotted
        stored, table = place.stored, place.table
        node = self._nodes.get(stored) if stored else None
        if not node:
            if stored and any(d.effect for d in found) and not any(d.may_break for d in found):
                verdict.warnings.append(f"the graph does not know {name}, so what reads it was not checked")
            return verdict
        if _has_unknown_columns(place):
            reason = f"the new columns of {name} are not all known, so it may lose some that are read"
            verdict.unjudged.append(Obstacle(reason, self._changes_at(place), place.file))
        added = [d.change for d in found if d.change.kind is ChangeKind.COLUMN_ADDED]
        if added and (starred := list(self._unbound_stars(node))):
            reason = (
                f"{name} gains a column, and is read with * by {some_of(starred)}, whose SQL could not be bound; "
                "a positional INSERT or a UNION there would fail"
            )
            verdict.unjudged.append(Obstacle(reason, added, added[0].file))
        for change in added:
            if table and change.column and table.columns[change.column].is_required:
                reason = f"{name}.{change.column} is NOT NULL with no default, so every INSERT that leaves it out fails"
                if node.has_upstream and not node.script.is_stored:
                    reason += ", and the SQL that fills the table is not known"
                    verdict.unjudged.append(Obstacle(reason, [change], change.file))
                else:
                    verdict.warnings.append(reason)
        for reader, (cause, column) in self._rehearsal.catalog.spared.items():
            is_made_again = cause is place and table and (column is None or column in table.columns)
            if is_made_again and not reader.file and not self._nodes[reader.stored].script.is_stored:  # type: ignore[index]
                reason = f"CASCADE from {name} drops {reader.name.dotted} if that is a materialized view"
                verdict.unjudged.append(Obstacle(reason, self._changes_at(place, column), place.file))
        return verdict

    def _unbound_stars(self, table: StoredNode) -> Iterator[str]:
        """Yield the readers that take a table's columns through a *, with SQL that is not known to bear another."""
        outdated = self._outdated()
        for node in self._rehearsal.nodes:
            for edge in (each for each in node.inputs if each.source is table and each.has_star):
                before, after = self._before.get(node), self._after.get(node)
                is_bound = before and after and not (before.faults or after.doubts)
                is_judged = before and is_bound and self._accounts_for(node, before, edge)
                is_frozen = self._binds_early(node) and edge.is_from_sql
                if not (is_judged or is_frozen or node.mcon in outdated or node.mcon in self._failing):
                    yield node.name

    def _unread_definitions(self) -> Iterator[Obstacle]:
        """Yield the routines that the migration replaces with SQL that cannot be read, if a table loses something."""
        breaking = [d.change for found in self._tables.values() for d in found if d.may_break]
        for node, bound in self._after.items():
            if node in self._routines and node.table.mcon and self._is_redefined(node) and bound.unread:
                names = {each.source.object_id for each in node.inputs}
                if changes := [change for change in breaking if change.asset in names]:
                    yield Obstacle(f"the new body of {node.name} was not read in full: {bound.unread[0]}", changes)

    def _unknown_objects(self) -> Verdict:
        """Find the routines and schemas that go, of which the graph knows nothing."""
        rehearsal, verdict = self._rehearsal, Verdict()
        objects = rehearsal.catalog.objects
        there = {made.name.table for made in objects if not made.is_dropped}
        known = {made.first_name.table for made in objects if not made.is_assumed}
        gone = [
            (made.kind, made.first_name.dotted, made.first_name.object_id, made.file)
            for made in objects
            if made.kind in (FUNCTION, PROCEDURE, "routine") and made.first_name.table not in there | known
        ]
        for statement in rehearsal.statements:
            operation = with_full_names(statement.operation, statement.default)
            if isinstance(operation, DropContainer | RenameContainer):
                names = [*(place.name for place in self._tables), *(made.first_name for made in objects)]
                if not any(map(operation.container.holds, names)):
                    gone.append(("schema", operation.container.dotted, operation.container.dotted, statement.label))
        for kind, name, asset, file in gone:
            change = Change(asset, name, ChangeKind.REMOVED, file=file)
            reason = f"the graph does not know the {kind} {name}, so what uses it was not checked"
            verdict.add(Verdict([change], unjudged=[Obstacle(reason, [change], file)]))
        return verdict


def _is_bookkeeping(place: Place) -> bool:
    return place.name.table in BOOKKEEPING and not (place.stored and place.stored.mcon)


def _change_of_rules(place: Place, column: str | None) -> Change:
    """Return a change to keys, defaults or NOT NULL, which is listed only where it breaks something."""
    name = place.name
    return Change(name.object_id, name.dotted, ChangeKind.UNKNOWN, column, "its constraints change", place.file)


def _names(bound: Bound) -> list[str]:
    return [name for name, _ in bound.results]


def _families(bound: Bound) -> list[str | None]:
    return [family for _, family in bound.results]


def _breaking(node: StoredNode, reason: str, changes: Collection[Change], through: TableName | None) -> HitAsset:
    return HitAsset(
        object_id=node.object_id,
        object_type=node.kind,
        display_name=node.display_name,
        name=node.name,
        severity=Severity.BREAKING,
        reason=reason,
        changes=list(dict.fromkeys(changes)),
        owners=node.table.owners,
        file=node.file,
        through=through.object_id if through else None,
        mcon=node.table.mcon,
    )


def _has_unknown_columns(place: Place) -> bool:
    """Say whether a stored table gives way to one of which it cannot be told what columns it lacks."""
    table, stored = place.table, place.stored
    if not (table and stored) or table.has_all_columns or table.origin is stored:
        return False
    return not stored.columns or bool(stored.columns.keys() - table.columns.keys())
