"""What a rehearsed migration changes, what it breaks by itself, and what is left to ask the stored graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from lineage_gql.check.migration.rehearsal import Lack, Rehearsal
from lineage_gql.check.verdict import Change, ChangeKind, HitAsset, Question, Verdict
from lineage_gql.errors import some_of
from lineage_gql.model.kinds import ChangeType, Severity
from lineage_gql.sql.comparison import ColumnChange, ColumnDefinition, compare_columns
from lineage_gql.sql.tables import Place, StoredTable, Table

if TYPE_CHECKING:
    from sqlglot import Dialect

# Where migration tools and SQLite keep their own records.
_BOOKKEEPING = {
    *("alembic_version", "django_migrations", "flyway_schema_history", "schema_migrations", "goose_db_version"),
    *("_prisma_migrations", "databasechangelog", "databasechangeloglock", "__efmigrationshistory", "sqlite_sequence"),
}
_EFFECTS = {
    **dict.fromkeys([ColumnChange.REMOVED, ColumnChange.RENAMED, ColumnChange.RETYPED], ChangeType.SCHEMA_CHANGE),
    ColumnChange.LOGIC_CHANGED: ChangeType.DATA_CHANGE,
    ColumnChange.ADDED: None,
}


class Difference(NamedTuple):
    change: Change
    effect: ChangeType | None  # on readers; None where it has none


@dataclass
class Judgement:
    verdict: Verdict = field(default_factory=Verdict)
    questions: list[Question] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)  # the MCONs of what is gone, or is judged by a new definition


class Judge:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal
        places = [place for place in rehearsal.places if not _is_bookkeeping(place)]
        homes = {place.table.origin: place for place in places if place.table and not place.table.is_copy}
        self._differences = {
            place: list(differences(place, homes.get(place.stored) if place.stored else None, rehearsal.dialect))
            for place in places
        }

    def judge(self, broken_views: Sequence[HitAsset] = ()) -> Judgement:
        """Judge the migration, given the stored views that it is already known to break."""
        rehearsal, found = self._rehearsal, Judgement()
        verdict = found.verdict
        verdict.warnings, verdict.truncated = [*rehearsal.unread, *rehearsal.places.warnings], bool(rehearsal.unread)
        for place, differing in self._differences.items():
            changes = [difference.change for difference in differing]
            verdict.changes += changes
            verdict.warnings += _warnings(place, changes)
            if place.stored and (mcon := place.stored.mcon):
                found.questions += _questions(mcon, differing)
                found.settled += [mcon] if self._is_settled(place, changes) else []
                verdict.truncated |= _has_unknown_columns(place)
        for place, hit in self._failing(broken_views).items():
            verdict.assets.append(hit)
            if hit.mcon and place.table:
                found.questions.append(Question(hit.mcon, ChangeType.SCHEMA_CHANGE, None, hit.changes))
        return found

    def _is_settled(self, place: Place, changes: list[Change]) -> bool:
        """Say whether the stored edges into a table have stopped telling what it reads."""
        if not place.table:
            return any(change.kind is ChangeKind.REMOVED for change in changes)
        was_view = bool(place.stored and place.stored.is_view)
        return place in self._rehearsal.views and (was_view or place.table.origin is not place.stored)

    def _failing(self, broken_views: Sequence[HitAsset]) -> dict[Place, HitAsset]:
        """Return the views that a CASCADE takes away, and those that the migration defines but that cannot run."""
        failing, views = {}, self._rehearsal.views
        for place in self._differences:
            if cause := place.dropped_with:
                changes = self._changes_at(Lack(cause)) or self._changes_at(Lack(place))
                failing[place] = _breaking(place, f"CASCADE drops it with {cause.name.short}", changes, cause)
        broken = {hit.mcon: hit for hit in broken_views}
        for place, result in views.items():
            if result.lacks:
                lack = result.lacks[0]
                lacking = ".".join(filter(None, [lack.place.name.short, lack.column]))
                changes = [change for each in result.lacks for change in self._changes_at(each)]
                failing[place] = _breaking(place, f"its new query names {lacking}, which is gone", changes, lack.place)
            for source in result.sources:
                if hit := failing.get(source) or (source.stored and broken.get(source.stored.mcon)):
                    reason = f"its new query reads {source.name.short}, which fails"
                    failing.setdefault(place, _breaking(place, reason, hit.changes, source))
        return failing

    def _changes_at(self, lack: Lack) -> list[Change]:
        changes = [difference.change for difference in self._differences.get(lack.place, ())]
        return [change for change in changes if change.column == lack.column] or changes


def _is_bookkeeping(place: Place) -> bool:
    return place.name.table in _BOOKKEEPING and not (place.stored and place.stored.mcon)


def _questions(mcon: str, differing: list[Difference]) -> Iterator[Question]:
    causes: dict[tuple[ChangeType, str | None], list[Change]] = defaultdict(list)
    for change, effect in differing:
        if effect:
            causes[effect, change.column].append(change)
    for (effect, column), changes in causes.items():
        yield Question(mcon, effect, [column] if column else None, changes)


def _breaking(place: Place, reason: str, changes: Sequence[Change], through: Place) -> HitAsset:
    stored, object_id = place.stored, place.name.object_id
    return HitAsset(
        object_id,
        stored.object_type if stored and stored.mcon else "view",
        object_id,
        place.name.dotted,
        Severity.BREAKING,
        reason,
        list(dict.fromkeys(changes)),
        owners=stored.owners if stored else (),
        file=place.file,
        through=through.name.object_id,
        mcon=stored.mcon if stored else None,
    )


def _has_unknown_columns(place: Place) -> bool:
    """Say whether a stored table gives way to one of which it cannot be told what columns it lacks."""
    table, stored = place.table, place.stored
    if not (table and stored) or table.has_all_columns or table.origin is stored:
        return False
    return not stored.columns or bool(stored.columns.keys() - table.columns.keys())


def _warnings(place: Place, changes: list[Change]) -> Iterator[str]:
    stored, table, name = place.stored, place.table, place.name.dotted
    if not stored or all(change.kind is ChangeKind.ADDED for change in changes):
        return
    if not stored.mcon:
        yield f"the graph does not know {name}, so what reads it was not checked"
    elif _has_unknown_columns(place):
        yield f"the new columns of {name} are not all known, so it may lose some that are read"
    added = [change.column for change in changes if change.kind is ChangeKind.COLUMN_ADDED]
    for column in added:
        if table and column and table.columns[column].is_required:
            yield f"{name}.{column} is NOT NULL with no default, so every INSERT that leaves it out fails"
    if added and (starred := [reader.table.name.dotted for reader in stored.readers if reader.has_star]):
        listed = some_of(starred)
        yield f"{name} gains a column, and is read with * by {listed}; a positional INSERT or a UNION there fails"


def differences(place: Place, new_home: Place | None, dialect: "Dialect") -> Iterator[Difference]:
    """Yield the changes at a place. `new_home` is where the table that it held has gone, if anywhere."""
    stored, table = place.stored, place.table
    if not table:
        if stored:
            yield Difference(_departure(place, new_home), ChangeType.DELETION)
        return
    if not stored or (not stored.mcon and table.origin is not stored and not new_home):
        if not table.origin or table.is_copy:
            yield Difference(_change(place, ChangeKind.ADDED), None)
        return
    for cause, file in table.doubts.items():
        yield Difference(_change(place, ChangeKind.UNKNOWN, None, cause, file), ChangeType.SCHEMA_CHANGE)
    if table.origin is stored:
        yield from _alterations(place, stored, table, dialect)
    else:
        yield from _replacement(place, stored, table, dialect)


def _departure(place: Place, new_home: Place | None) -> Change:
    if not new_home:
        detail = f"by CASCADE from {place.dropped_with.name.dotted}" if place.dropped_with else None
        return _change(place, ChangeKind.REMOVED, detail=detail)
    kind = ChangeKind.MOVED if new_home.name.table == place.name.table else ChangeKind.RENAMED
    return _change(place, kind, detail=new_home.name.dotted)


def _alterations(place: Place, stored: StoredTable, table: Table, dialect: "Dialect") -> Iterator[Difference]:
    """Compare a table with itself, or with a copy of its rows."""
    new_names = {column.origin: name for name, column in table.columns.items() if column.origin != name}
    kept = [column.origin for column in table.columns.values() if column.origin]
    old_names = dict.fromkeys([*stored.columns, *table.dropped_origins, *kept])
    # A column's digest is the stored column whose values it holds.
    before = [ColumnDefinition(name, stored.columns.get(name), digest=name) for name in old_names]
    after = [
        ColumnDefinition(name, column.type, None if column.is_updated and column.origin == name else column.origin)
        for name, column in table.columns.items()
    ]
    altered = {name for name, column in table.columns.items() if column.is_retyped}
    for kind, name, detail in compare_columns(before, after, dialect, exactly_typed=altered):
        if name is None:  # their order: a column moves only by being made anew, which is reported
            continue
        column = table.columns.get(name)
        if kind is ColumnChange.REMOVED and name in new_names:  # it took the name of one that was dropped
            kind, detail = ColumnChange.RENAMED, new_names[name]
        elif kind is ColumnChange.LOGIC_CHANGED and column:
            detail = "UPDATE" if column.origin == name else "it is made anew"
        file = column.file if column else table.lost.get(name)
        yield Difference(_change(place, ChangeKind(kind), name, detail, file), _EFFECTS[kind])
    for verb, file in table.row_changes.items():
        yield Difference(_change(place, ChangeKind.ROW_LOGIC_CHANGED, None, verb, file), ChangeType.DATA_CHANGE)


def _replacement(place: Place, stored: StoredTable, table: Table, dialect: "Dialect") -> Iterator[Difference]:
    """Compare a table with another that has taken its name."""
    before = [ColumnDefinition(name, column_type) for name, column_type in stored.columns.items()]
    after = [ColumnDefinition(name, column.type) for name, column in table.columns.items()]
    for kind, name, detail in compare_columns(before, after, dialect):
        may_be_kept = kind is ColumnChange.REMOVED and not table.has_all_columns and name not in table.lost
        may_be_old = kind is ColumnChange.ADDED and not stored.has_all_columns
        if name is not None and not may_be_kept and not may_be_old:
            file = table.columns[name].file if kind is ColumnChange.ADDED else None
            yield Difference(_change(place, ChangeKind(kind), name, detail, file), _EFFECTS[kind])
    yield Difference(_change(place, ChangeKind.UNKNOWN, detail="it is replaced"), ChangeType.DATA_CHANGE)


def _change(
    place: Place, kind: ChangeKind, column: str | None = None, detail: str | None = None, file: str | None = None
) -> Change:
    return Change(place.name.object_id, place.name.dotted, kind, column, detail, file or place.file)
