"""Dropping something: what goes with it, what a CASCADE takes along, and what stands in its way without one."""

from collections.abc import Collection, Iterator

from sqlglot import Dialect

from lineage_gql.sql.operations import KeyKind
from lineage_gql.sql.playing.database import Database, Departure, described
from lineage_gql.sql.playing.dependencies import Part
from lineage_gql.sql.tables import Place, SchemaObject, Table


def drop(database: Database, first: Part, cascades: bool, together: Collection[object] = ()) -> None:
    """Drop a part. `together` has the owners that the same statement drops, which are in nobody's way."""
    cause, what = _place_of(database, first), name_of(database, first)
    pending, seen = [first], {first}
    while pending:
        part = pending.pop()
        for dependent in dependents_of(database, part, (cause, first.column) if cascades and cause else None):
            if dependent in seen or dependent.owner in together:
                continue
            if cascades or _goes_with(database, dependent, part):
                seen.add(dependent)
                pending.append(dependent)
            else:
                stand_in_the_way(database, dependent, part, "drop", first)
        _remove(database, part, None if part is first else cause, None if part is first else what)


def dependents_of(database: Database, part: Part, cascade: tuple[Place, str | None] | None = None) -> Iterator[Part]:
    """Yield what depends on a part: by its definition, or for a stored view that has none, by its stored lineage."""
    yield from database.dependencies.dependents(part)
    table = found[1] if (found := database.find(part.owner)) else None
    if not (table and table.origin) or table.is_copy or part.key or part.is_default:
        return
    origin = part.column and table.column(part.column).origin
    for reader in table.origin.readers:
        place = database.places.of_stored.get(reader.table)
        view = place and place.table
        if not (place and view) or view.origin is not reader.table or view.is_copy or view.is_declared or view is table:
            continue
        if part.column is None or origin in reader.columns:
            is_beside = reader.table.resource == table.origin.resource
            if reader.table.is_view and (cascade or (database.is_postgres and is_beside)):
                yield Part(view.identity)
            elif cascade:
                database.spared[place] = cascade


def stand_in_the_way(database: Database, dependent: Part, part: Part, verb: str, asked: Part) -> None:
    """Refuse to do what was asked, since it reaches a part on which another depends."""
    blocker, place = _place_of(database, dependent), _place_of(database, asked)
    is_gone = not blocker and not isinstance(dependent.owner, SchemaObject)
    if type(database.dialect) is Dialect or (dependent.key and not database.is_postgres):
        return  # it is not known that the engine minds
    reason = f"cannot {verb} {name_of(database, part)}, since {name_of(database, dependent)} depends on it"
    needs = database.dependencies.needs(dependent)
    overloads = [need for need in needs if _is_overload(need.owner, part.owner)]
    if is_gone:  # a branch dropped it
        lost_in = database.lost_in.get(dependent, ())
        if database.statement.branch[: len(lost_in)] != lost_in:
            database.doubt(f"{reason}, unless a branch has run", place, asked.column)
    elif dependent.is_default and part.is_whole and database.find(part.owner):
        database.doubt(f"{reason}, if it still owns the sequence", place)
    elif overloads:
        database.doubt(f"{reason} or on another of that name", place, asked.column)
    else:
        database.refuse(reason, place, asked.column, blocker)


def name_of(database: Database, part: Part) -> str:
    if isinstance(part.owner, SchemaObject):
        return f"{part.owner.kind} {part.owner.name.table if part.owner.table else part.owner.name.dotted}"
    if not (place := _place_of(database, part)):
        return "a view"
    if part.key:
        return f"{part.key} of {place.name.dotted}"
    return ("the default of " if part.is_default else "") + described(place, part.column)


def _is_overload(one: object, other: object) -> bool:
    are_objects = isinstance(one, SchemaObject) and isinstance(other, SchemaObject)
    return are_objects and one is not other and one.name == other.name and not one.is_dropped  # type: ignore[attr-defined]


def _place_of(database: Database, part: Part) -> Place | None:
    return found[0] if (found := database.find(part.owner)) else None


def _goes_with(database: Database, dependent: Part, part: Part) -> bool:
    """Say whether something is dropped with a part even without CASCADE, as a table's keys and partitions are."""
    if isinstance(dependent.owner, SchemaObject):
        return part.is_whole and dependent.owner.table is part.owner
    if dependent.owner is part.owner:
        return part.is_whole or (dependent.key is not None and part.key is None)
    found = database.find(dependent.owner)
    return bool(found and dependent.is_whole and found[1].is_partition and part.owner in found[1].parents)


def _remove(database: Database, part: Part, cause: Place | None, cause_name: str | None) -> None:
    database.note_loss(part)
    found = database.find(part.owner)
    is_maybe_there = bool(database.statement.branch and found and found[1].view and part.is_whole)
    if not is_maybe_there:
        database.dependencies.forget(part)
    if isinstance(part.owner, SchemaObject):
        part.owner.is_dropped, part.owner.file, part.owner.dropped_with = True, database.file, cause_name
    elif found and part.is_whole:
        place, table = found
        database.vacate(place)
        # What an object takes along has no other table to blame.
        place.dropped_with, place.dropped_by = cause or (place if cause_name else None), cause_name
        database.departures.append(Departure(place.name))
        for parent in filter(None, map(database.find, table.parents)):
            if not cause_name and not table.is_empty:
                parent[1].row_changes[f"DROP of {place.name.short}"] = database.file
    elif found:
        found[0].is_unsure |= database.statement.is_conditional
        _remove_from(found[1], part, database.file)


def _remove_from(table: Table, part: Part, file: str) -> None:
    if part.key:
        table.keys.pop(part.key, None)
    elif part.column and part.is_default:
        column = table.column(part.column)
        rules = column.rules._replace(default=None, is_automatic=column.rules.is_automatic and not column.is_serial)
        table.columns[part.column] = column._replace(rules=rules, file=file)
    elif part.column and (origin := table.take(part.column, file).origin):
        table.dropped_origins += (origin,)


def is_partition_key(table: Table, database: Database, column: str) -> bool:
    keys = [Part(table.identity, key=name) for name, key in table.keys.items() if key.kind is KeyKind.PARTITION]
    return any(Part(table.identity, column) in database.dependencies.needs(key) for key in keys)
