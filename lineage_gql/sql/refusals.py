"""Why the engine would not run a query or a write on the tables as they stand, beyond the names that it reads."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.dialects import MySQL

from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Effect, Key, Write
from lineage_gql.sql.playing.database import Database
from lineage_gql.sql.playing.exact_types import is_named
from lineage_gql.sql.playing.needs import covering_key, name_in, ungrouped
from lineage_gql.sql.syntax import real_tables, table_name
from lineage_gql.sql.tables import Column, Table
from lineage_gql.sql.types import differ_in_family, is_same_type

_MAKE_READ_ONLY = (exp.Join, exp.Group, exp.Distinct, exp.Limit, exp.Offset, exp.With, exp.AggFunc, exp.Window)


def faults_of_query(database: Database, query: exp.Expr, default: TableName) -> list[str]:
    """Return why a query cannot run though its names are all there. Each reason completes "it ..."."""
    tables = {name: database.table(name) for name in (table_name(each, default) for each in real_tables(query))}
    faults = [
        f"reads {name.short}, which has not been populated"
        for name, table in tables.items()
        if table and not table.is_populated
    ]
    for table, grouped, column in ungrouped(database, query, default) if database.is_postgres else ():
        if table.is_declared and not covering_key(table, grouped):
            faults.append(f"shows {column} without grouping by it or by a primary key")
    types = [column.type for table in filter(None, tables.values()) for column in table.columns.values()]
    types += [cast.to.sql() for cast in query.find_all(exp.Cast)]
    return [*faults, *_lost_values(database, query, types)]


def faults_of_write(database: Database, write: Write, default: TableName) -> list[str]:
    """Return why a table would not take an INSERT or an UPDATE. Each reason completes "it ..."."""
    name = table_name(write.target, default)
    if write.effect not in (Effect.INSERTS, Effect.UPDATES) or not (table := database.table(name)):
        return []
    written = [column.lower() for column in assigned_by(write)]
    missing = [c for c in written if c not in table.columns and c != "*" and (table.is_known or c in table.lost)]
    faults = [f"writes {name.short}.{column}, which does not exist" for column in missing]
    if write.query:  # VALUES may give such a column its DEFAULT
        generated = [column for column in written if table.column(column).rules.generated]
        faults += [f"writes {name.short}.{column}, which is generated" for column in generated]
        faults += _lost_values(database, write.query, [column.type for column in table.columns.values()])
    if write.effect is Effect.INSERTS and written and not isinstance(database.dialect, MySQL):
        left_out = [column for column, held in table.columns.items() if held.is_required and column not in written]
        faults += [f"leaves out {name.short}.{column}, which is NOT NULL with no default" for column in left_out]
    if write.conflict_key and table.is_declared and not _has_key(database, table, write.conflict_key):
        faults.append(f"has an ON CONFLICT that matches no unique key of {name.short}")
    return faults


def assigned_by(write: Write) -> list[str]:
    """Return the columns that a write names as its targets."""
    is_by_name = write.effect is Effect.UPDATES and isinstance(write.query, exp.Query)
    return list(write.query.named_selects if is_by_name else write.columns)  # type: ignore[union-attr]


def faults_of_replacing(database: Database, old: Table, new: Table) -> Iterator[tuple[str, str, bool]]:
    """Yield each column that CREATE OR REPLACE VIEW may not change as it does, the change, and whether that is sure."""
    names, are_known = list(new.columns), old.is_known and new.is_known
    for position, (name, before) in enumerate(old.columns.items()):
        if are_known and names[position : position + 1] != [name]:
            yield name, "move" if name in names else "drop or rename", True
            return
        if name in new.columns and (keeps := _keeps_type(database, before, new.columns[name])) is not True:
            yield name, "change the type of", keeps is False


def _keeps_type(database: Database, before: Column, after: Column) -> bool | None:
    """Say whether a view's column has exactly the type that it had. None: that is not known."""
    if after.exact_type and after.exact_type == before.exact_type:
        return True
    old, new = (
        each.exact_type if each.exact_type and is_named(each.exact_type) else each.sure_type for each in (before, after)
    )
    if old and new:
        return is_same_type(_bare(old), _bare(new), database.dialect)
    return False if differ_in_family(old or before.type, new or after.type, database.dialect) else None


def _bare(type_text: str | None) -> str:
    return name_in(type_text or "").table + "[]" * ("[" in (type_text or ""))


def _has_key(database: Database, table: Table, wanted: Key) -> bool:
    if table.kind == "view":
        return _has_key_beneath(database, table, wanted)
    if wanted.name:
        return wanted.name in table.keys
    usable = [key for key in table.keys.values() if key.is_unique and (wanted.condition or not key.condition)]
    return any(
        set(key.columns) == set(wanted.columns) and len(key.expressions) == len(wanted.expressions) for key in usable
    )


def _has_key_beneath(database: Database, view: Table, wanted: Key) -> bool:
    """Say whether a view passes a write on to one table, and shows the columns of a key of that table."""
    query = view.view and view.view.operation.query
    if not (view.view and isinstance(query, exp.Select)) or any(map(query.find, _MAKE_READ_ONLY)):
        return False
    lineage = database.trace(query.copy(), view.view.default)
    sources = [database.table(name) for name in lineage.tables]
    flows = dict(zip(view.columns, (flow for _, flow in lineage.result.columns), strict=False))
    copied = [
        name.lower() for column in wanted.columns for (_, name), link in flows.get(column, {}).items() if link.is_copy
    ]
    if len(sources) != 1 or not sources[0] or len(copied) != len(wanted.columns) or not database.binds_early(view):
        return False
    return sources[0] is not view and _has_key(database, sources[0], wanted._replace(columns=tuple(copied)))


def _lost_values(database: Database, query: exp.Expr, types: list[str | None]) -> Iterator[str]:
    """Yield a reason for each string in a query that was a value of one of the types."""
    for name in dict.fromkeys(name_in(each).table for each in dict.fromkeys(types) if each):
        for each in database.objects_by_name.get(name, ()):
            spelt = {text.name for text in query.find_all(exp.Literal)} if each.lost_values else set()
            for value in sorted(spelt.intersection(each.lost_values)):
                yield f"spells {value!r}, which is no longer a value of {each.name.short}"
