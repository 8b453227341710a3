"""What CREATE TABLE and CREATE VIEW do."""

from sqlglot import Dialect, exp
from sqlglot.dialects import SQLite

from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import ColumnRules, Key, KeyKind, Statement, Write
from lineage_gql.sql.playing import needs
from lineage_gql.sql.playing.alterations import add_key
from lineage_gql.sql.playing.database import Database, described
from lineage_gql.sql.playing.dependencies import Part
from lineage_gql.sql.playing.results import result_of
from lineage_gql.sql.query.analysis import QueryLineage
from lineage_gql.sql.refusals import faults_of_replacing
from lineage_gql.sql.syntax import real_tables, table_name, with_defaults
from lineage_gql.sql.tables import Column, Place, Table


def define(database: Database, write: Write, lineage: QueryLineage | None) -> None:
    statement = database.statement
    name, default = table_name(write.target, statement.default), statement.default
    made = result_of(database, write, default, lineage) if write.query else _declared(database, write, default)
    made.is_declared, made.is_populated = True, write.is_populated or not write.is_materialized
    if write.is_view and write.query:
        made.view = Statement(statement.place, statement.label, default, write, search_path=statement.search_path)
    if write.query and not write.is_temporary:  # a sign that the session of a temporary namesake is over
        database.places.temporary.pop(name, None)
    # With no dialect, a CASCADE is taken to be PostgreSQL's.
    is_bound = database.binds_early(made) or (made.view and type(database.dialect) is Dialect)
    bound = list(needs.of_query(database, write.query, lineage)) if is_bound and write.query and lineage else []
    keys = [*_copied_keys(database, write, default), *write.keys]
    for place in database.places.to_fill(name, write.is_temporary):
        if (write.may_exist and place.table) or (place.stored and not place.table and not database.may_repair(place)):
            continue
        if statement.branch and place.table and _is_broken(database, place.table):
            continue  # a branch that may not run repairs nothing
        table = made.copy()
        table.identity = place.table.identity if place.table else object()
        if place.table and place.name == name:
            _refuse_to_replace(database, place, place.table, table, write)
        database.put(table, place)
        database.dependencies.forget(Part(table.identity))
        database.dependencies.set(Part(table.identity), [*bound, *map(Part, table.parents)])
        for column, held in table.columns.items():
            if held.rules.default or held.rules.generated:
                needs.note_column(database, table, column)
        _share_sequences(database, write, table)
        # The others must fit the partitioning, and a foreign key may refer to one of them.
        for key in sorted(keys, key=lambda key: (key.kind is not KeyKind.PARTITION, key.kind is KeyKind.FOREIGN)):
            add_key(
                database,
                place,
                table,
                key._replace(references=key.references and with_defaults(key.references, default)),
            )


def _share_sequences(database: Database, write: Write, table: Table) -> None:
    """LIKE copies a serial's default, which goes on drawing from the sequence that the model owns."""
    model = database.table(table_name(write.like, database.statement.default)) if write.like else None
    for name, column in table.columns.items() if model and database.is_postgres else ():
        draws = (column.is_serial and column.rules.is_automatic) or "nextval(" in (column.rules.default or "").lower()
        if draws and model and name in model.columns:
            default = Part(table.identity, name, is_default=True)
            database.dependencies.set(default, {*database.dependencies.needs(default), Part(model.identity)})


def _refuse_to_replace(database: Database, place: Place, old: Table, new: Table, write: Write) -> None:
    if write.must_be_new and not write.is_temporary:  # a temporary one may be another session's
        database.refuse_as_present(place)
    elif database.is_postgres and write.is_view and not place.is_unsure:
        if old.is_declared and old.kind != "view" and new.kind == "view" and database.is_sure_of(place):
            database.refuse(f"CREATE OR REPLACE VIEW cannot replace the {old.kind} {place.name.dotted}", place)
        elif not (old.is_known and new.is_known):
            database.doubt(
                f"CREATE OR REPLACE VIEW must keep the columns of {place.name.dotted}, which are not all known", place
            )
        for column, verb, is_sure in faults_of_replacing(database, old, new):
            reason = f"CREATE OR REPLACE VIEW cannot {verb} {described(place, column)}"
            if is_sure:
                database.refuse(reason, place, column)
            else:
                database.doubt(f"{reason}, and it is not known whether this one does", place, column)


def _is_broken(database: Database, table: Table) -> bool:
    """Say whether a view that is bound late names what was lost outside the branch at hand."""
    if not (table.view and table.view.operation.query) or database.binds_early(table):
        return False
    query, default = table.view.operation.query, table.view.default
    places = [place for each in real_tables(query) for place in database.places.meant_by(table_name(each, default))]
    named = {column.name.lower() for column in query.find_all(exp.Column)}
    lost: list[object] = [place for place in places if not place.table]
    for source in filter(None, (place.table for place in places)):
        lost += [Part(source.identity, name) for name in named & source.lost.keys() - source.columns.keys()]
    return not all(map(database.may_repair, lost))


def checks_query(database: Database, write: Write) -> bool:
    """Say whether the engine looks up a query's names when it runs the statement."""
    return not (write.table_type == "view" and (write.binds_early is False or isinstance(database.dialect, SQLite)))


def _declared(database: Database, write: Write, default: TableName) -> Table:
    table = Table(has_all_columns=bool(write.columns), is_empty=not write.sources, is_partition=write.is_partition)
    models = [database.table(table_name(each, default)) for each in write.parents or filter(None, [write.like])]
    for model in filter(None, models):
        for key, column in model.columns.items():
            rules = _copied_rules(column, write)
            copy = Column(type=column.type, rules=rules, spelling=column.spelling, is_inherited=bool(write.parents))
            table.columns.setdefault(key, copy)
        table.has_unnamed_columns |= model.has_unnamed_columns
        table.parents += (model.identity,) if write.parents else ()
    if models:
        table.has_all_columns = all(model and model.has_all_columns for model in models)
    for spelling in write.columns:
        key = spelling.lower()
        if not (write.is_partition and key in table.columns):  # a partition lists columns only to add rules
            rules = write.rules.get(key, ColumnRules())
            table.columns[key] = Column(type=write.types.get(key), rules=rules, spelling=spelling)
    return table


def _copied_rules(column: Column, write: Write) -> ColumnRules:
    """Return what a child takes of a column's rules, which is all, or else what LIKE is told to include."""
    rules = column.rules
    if write.parents:
        return rules
    included = write.like_includes
    return ColumnRules(
        rules.is_not_null,
        rules.default if "DEFAULTS" in included else None,
        rules.generated if "GENERATED" in included else None,
        rules.is_automatic and ("DEFAULTS" if column.is_serial else "IDENTITY") in included,
    )


def _copied_keys(database: Database, write: Write, default: TableName) -> list[Key]:
    model = database.table(table_name(write.like, default)) if write.like else None
    kinds = {KeyKind.CHECK} if "CONSTRAINTS" in write.like_includes else set()
    if write.is_partition or "INDEXES" in write.like_includes:
        kinds |= {KeyKind.PRIMARY, KeyKind.UNIQUE, KeyKind.INDEX}
    return [key._replace(name=None) for key in model.keys.values() if key.kind in kinds] if model else []
