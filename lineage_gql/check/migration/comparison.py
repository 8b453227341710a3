"""How what a name holds after a migration differs from what it held before."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import Dialect

from lineage_gql.check.migration import column_types
from lineage_gql.check.migration.stored import StoredTable
from lineage_gql.check.migration.tables import Column, Place, Table
from lineage_gql.check.verdict import Change, ChangeKind
from lineage_gql.model.kinds import ChangeType


class Difference(NamedTuple):
    change: Change
    effect: ChangeType | None  # on readers; None where it has none


def differences(place: Place, new_home: Place | None, dialect: Dialect) -> Iterator[Difference]:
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


def _alterations(place: Place, stored: StoredTable, table: Table, dialect: Dialect) -> Iterator[Difference]:
    """Compare a table with itself, or with a copy of its rows."""
    new_names = {column.origin: name for name, column in table.columns.items() if column.origin != name}
    kept = [column.origin for column in table.columns.values() if column.origin]
    old_names = dict.fromkeys([*stored.columns, *table.dropped_origins, *kept])
    accounted_for = set(old_names)
    for name in old_names:
        if name in table.columns:
            yield from _column_changes(place, name, stored.columns.get(name), table.columns[name], dialect)
        elif new_name := new_names.get(name):
            accounted_for.add(new_name)
            change = _change(place, ChangeKind.COLUMN_RENAMED, name, new_name, table.lost.get(name))
            yield Difference(change, ChangeType.SCHEMA_CHANGE)
        else:
            change = _change(place, ChangeKind.COLUMN_REMOVED, name, file=table.lost.get(name))
            yield Difference(change, ChangeType.SCHEMA_CHANGE)
    yield from _additions(place, table, accounted_for)
    for verb, file in table.row_changes.items():
        yield Difference(_change(place, ChangeKind.ROW_LOGIC_CHANGED, None, verb, file), ChangeType.DATA_CHANGE)


def _column_changes(
    place: Place, name: str, old_type: str | None, column: Column, dialect: Dialect
) -> Iterator[Difference]:
    is_retyped = column.is_retyped and not column_types.are_equal(old_type, column.type, dialect)
    if is_retyped or column_types.are_unlike(old_type, column.type, dialect):
        change = _change(place, ChangeKind.COLUMN_RETYPED, name, column.type, column.file)
        yield Difference(change, ChangeType.SCHEMA_CHANGE)
    elif column.origin != name or column.is_updated:
        detail = "UPDATE" if column.origin == name else "it is made anew"
        change = _change(place, ChangeKind.COLUMN_LOGIC_CHANGED, name, detail, column.file)
        yield Difference(change, ChangeType.DATA_CHANGE)


def _replacement(place: Place, stored: StoredTable, table: Table, dialect: Dialect) -> Iterator[Difference]:
    """Compare a table with another that has taken its name."""
    for name, old_type in stored.columns.items():
        column = table.columns.get(name)
        if column and column_types.are_unlike(old_type, column.type, dialect):
            yield Difference(_change(place, ChangeKind.COLUMN_RETYPED, name, column.type), ChangeType.SCHEMA_CHANGE)
        elif not column and (table.has_all_columns or name in table.lost):
            yield Difference(_change(place, ChangeKind.COLUMN_REMOVED, name), ChangeType.SCHEMA_CHANGE)
    if stored.has_all_columns:
        yield from _additions(place, table, set(stored.columns))
    yield Difference(_change(place, ChangeKind.UNKNOWN, detail="it is replaced"), ChangeType.DATA_CHANGE)


def _additions(place: Place, table: Table, old_names: set[str]) -> Iterator[Difference]:
    for name, column in table.columns.items():
        if name not in old_names:
            yield Difference(_change(place, ChangeKind.COLUMN_ADDED, name, file=column.file), None)


def _change(
    place: Place, kind: ChangeKind, column: str | None = None, detail: str | None = None, file: str | None = None
) -> Change:
    return Change(place.name.object_id, place.name.dotted, kind, column, detail, file or place.file)
