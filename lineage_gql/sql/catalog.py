"""Plays statements on tables, as a database would. Every import of SQL, and `check sql`, plays them here."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.operations import Alteration, Effect, Operation, Statement, Write, with_full_names
from lineage_gql.sql.procedural.variables import prefer_columns
from lineage_gql.sql.query.analysis import QueryLineage, analyse
from lineage_gql.sql.query.relation import is_made_up
from lineage_gql.sql.syntax import own_nodes, table_name
from lineage_gql.sql.tables import Column, Place, Places, Refusal, SchemaObject, StoredTable, Table
from lineage_gql.sql.types import is_same_type


class Departure(NamedTuple):
    """A table has left its name."""

    name: TableName
    new_name: TableName | None = None  # None: it is dropped


class Catalog:
    def __init__(self, stored_tables: Iterable[StoredTable], dialect: Dialect, exact_names: bool = False) -> None:
        self.dialect = dialect
        self.places = Places(stored_tables, exact_names)
        self.spared: dict[Place, tuple[Place, str | None]] = {}  # stored tables that read what a CASCADE dropped
        self._homes: dict[object, list[Place]] = {}  # where the script has put each table, by its identity
        self._departures: list[Departure] = []
        self.refusals: list[Refusal] = []
        self.possible_refusals: list[Refusal] = []  # of statements that may not run
        self.objects: list[SchemaObject] = []

    def table(self, name: TableName) -> Table | None:
        """Return the table that a name means at this point, if there is just one."""
        meant = self.places.meant_by(name)
        return meant[0].table if len(meant) == 1 else None

    def columns_of(self, name: TableName) -> list[str] | None:
        """Return a table's columns at this point, if they are all known."""
        table = self.table(name)
        if not (table and table.columns and table.has_all_columns) or table.has_unnamed_columns:
            return None
        return [column.spelling or key for key, column in table.columns.items()]

    def trace(self, query: exp.Expr, default: TableName) -> QueryLineage:
        """Analyse a query on the tables as they stand. It may be changed in place."""
        doubts = prefer_columns(query, lambda table: self.columns_of(table_name(table, default)))
        lineage = analyse(query, self.dialect, self.columns_of, default)
        lineage.doubts.extend(doubts)
        return lineage

    def meaning_of(self, statement: Statement[Operation]) -> Operation:
        """Return a statement's operation with its names in full, and no longer open to two readings."""
        operation = with_full_names(statement.operation, statement.default)
        if not isinstance(operation, operations.RenameTableOrColumn):
            return operation
        if self.places.meant_by(operation.column_owner) and not self.places.meant_by(operation.table):
            return operations.RenameColumn(operation.column_owner, operation.table.table, operation.new_name)
        return operations.Rename(operation.table, operation.table._replace(table=operation.new_name))

    def play(self, statement: Statement[Operation], lineage: QueryLineage | None = None) -> list[Departure]:
        """Play a statement, given the trace of its query if it has one. Return the tables that it drops or renames."""
        self._departures, file = [], statement.label
        match operation := self.meaning_of(statement):
            case Write(effect=Effect.DEFINES):
                self._define(operation, statement, lineage)
            case Write():
                self._write(operation, statement, lineage)
            case operations.Drop(name, drops_views, only_if_temporary):
                places = self.places.meant_by(name) if only_if_temporary else self.places.to_change(name)
                self._drop([p for p in places if p.is_temporary or not only_if_temporary], drops_views, file)
            case operations.DropContainer(container, drops_views):
                self._drop(self._places_within(container), drops_views, file)
            case operations.Rename(name, new_name):
                for place in self.places.to_change(name):
                    database, schema = new_name.database or place.name.database, new_name.schema or place.name.schema
                    self._rename(place, TableName(database, schema, new_name.table), file)
            case operations.RenameContainer(container, new_name):
                for place in self._places_within(container):
                    old = place.name
                    moved = old._replace(schema=new_name) if container.schema else old._replace(database=new_name)
                    self._rename(place, moved, file)
            case operations.Swap(name, other):
                self._swap(self.places.to_change(name), self.places.to_change(other), file)
            case _ if isinstance(operation, Alteration):
                for place in self.places.to_change(operation.table):
                    self._alter(place, operation, statement)
        return self._departures

    def result_of(self, write: Write, default: TableName, lineage: QueryLineage | None) -> Table:
        """Return the table that a write's query gives, with the write's names for its first columns."""
        if not (write.query and lineage):
            return Table(has_all_columns=False)
        names, result = [name for name, _ in lineage.result.columns], lineage.result
        names[: len(write.columns)] = write.columns
        table = Table(has_all_columns=bool(write.columns) or not result.is_open)
        columns = [Column()] * len(names)
        is_whole_copy = _keeps_every_row(write.query) and not (result.is_open and write.columns)
        source = self.table(table_name(write.query.args["from_"].this, default)) if is_whole_copy else None
        if source and source.origin:  # it holds a stored table's rows, so its columns remember which they copy
            table = replace(source.copy(), is_copy=True, view=None, identity=object(), dependents={})
            table.has_all_columns = not result.is_open
            if not result.is_open:
                table.columns, table.lost = {}, {}
            columns = [*_copied_columns(source, lineage), *columns]
        table.has_unnamed_columns = any(map(is_made_up, names))
        for name, column in zip(names, columns, strict=False):
            if not is_made_up(name):
                table.columns[name.lower()] = column._replace(spelling=name)
        return table

    def _define(self, write: Write, statement: Statement[Operation], lineage: QueryLineage | None) -> None:
        name, default = table_name(write.target, statement.default), statement.default
        table = self.result_of(write, default, lineage) if write.query else self._declared(write, default)
        if write.is_view and write.query:
            table.view = Statement(statement.place, statement.label, default, write)
        if write.query and not write.is_temporary:  # a sign that the session of a temporary namesake is over
            self.places.temporary.pop(name, None)
        for place in self.places.to_fill(name, write.is_temporary):
            is_counted_on = place.stored is None or place.table is not None or not statement.is_fallback
            if is_counted_on and not (write.may_exist and place.table):
                table.dependents = place.table.dependents if place.table else {}
                self._put(table, place, statement.label)
        if table.view and lineage:
            self._note_view(table, lineage)

    def _declared(self, write: Write, default: TableName) -> Table:
        table = Table(has_all_columns=bool(write.columns), is_empty=not write.sources)
        if write.like:
            model = self.table(table_name(write.like, default)) or Table(has_all_columns=False)
            table.columns = {key: Column(type=c.type, spelling=c.spelling) for key, c in model.columns.items()}
            table.has_all_columns, table.has_unnamed_columns = model.has_all_columns, model.has_unnamed_columns
        table.columns |= {n.lower(): Column(type=write.types.get(n.lower()), spelling=n) for n in write.columns}
        return table

    def _note_view(self, view: Table, lineage: QueryLineage) -> None:
        """Tell each table that a view reads which of its columns the view uses, for a CASCADE to go by."""
        used: dict[TableName, set[str]] = {name: set() for name in lineage.tables}
        for name, column in [*lineage.named, *lineage.result.everything()]:
            used.setdefault(name, set()).add(column.lower())
        for name, columns in used.items():
            for place in self.places.meant_by(name):
                if place.table:
                    place.table.dependents[view.identity] = columns

    def _write(self, write: Write, statement: Statement[Operation], lineage: QueryLineage | None) -> None:
        name = table_name(write.target, statement.default)
        if write.effect is Effect.LOCATES or not write.verb:
            return
        change: Alteration = operations.ChangeRows(name, write.verb)
        if write.verb == "UPDATE":
            assigned = write.query.named_selects if isinstance(write.query, exp.Query) else write.columns
            change = operations.ChangeValues(name, [column.lower() for column in assigned])
        for place in self.places.to_change(name):
            table = place.table
            if table and table.is_empty and table.has_all_columns and write.effect is Effect.INSERTS:
                listed = write._replace(columns=write.columns or list(table.columns))
                if (rows := self.result_of(listed, statement.default, lineage)).origin:
                    place.table = _filled(table, rows)
                    continue
            self._alter(place, change, statement)

    def _put(self, table: Table, place: Place, file: str) -> None:
        place.table, place.file, place.dropped_with = table.copy(), file, None
        self._homes.setdefault(table.identity, []).append(place)

    def _places_within(self, container: operations.Container) -> list[Place]:
        places = [place for place in self.places if container.holds(place.name)]
        if not places:
            self.places.warnings[f"the graph knows no table in {container.dotted}"] = None
        return [place for place in places if place.table]

    def _drop(self, places: list[Place], drops_views: bool, file: str) -> None:
        for place in places:
            if drops_views:
                self._drop_views_of(place, None, file)
            place.table, place.file, place.dropped_with = None, file, None
            self._departures.append(Departure(place.name))

    def _drop_views_of(self, first: Place, column: str | None, file: str) -> None:
        """Drop the views that read a table, or one column of it, and those that read them."""
        pending = [(first.table, column)]
        while pending:
            table, used = pending.pop()
            for view in self._views_of(table, used, (first, column)) if table else ():
                pending.append((view.table, None))
                view.table, view.file, view.dropped_with = None, file, first
                self._departures.append(Departure(view.name))

    def _views_of(self, table: Table, column: str | None, cause: tuple[Place, str | None]) -> list[Place]:
        """Return the places of the views that use a table or its column: the script's own, and the stored ones."""
        views = [
            place
            for identity, used in table.dependents.items()
            for place in self._homes.get(identity, ())
            if place.table and place.table.identity is identity and (column is None or column in used)
        ]
        origin = column and _column_of(table, column).origin
        for reader in table.origin.readers if table.origin and not table.is_copy else ():
            view = self.places.of_stored.get(reader.table)
            is_as_stored = view and view.table and view.table.origin is reader.table and not view.table.is_copy
            if view and is_as_stored and (column is None or origin in reader.columns):
                if reader.table.is_view:
                    views.append(view)
                else:
                    self.spared[view] = cause
        return list(dict.fromkeys(views))

    def _rename(self, place: Place, new_name: TableName, file: str) -> None:
        if new_name == place.name:
            return
        table, place.table, place.file = place.table, None, file
        if table:
            for new in self.places.to_fill(new_name, place.is_temporary, place.resource):
                self._put(table, new, file)
            self._departures.append(Departure(place.name, new_name))

    def _swap(self, places: list[Place], others: list[Place], file: str) -> None:
        """Exchange two tables. Of several that a name may mean, each goes with those that it lies beside."""
        before = {place: place.table for place in [*places, *others]}
        for side, opposite in ((places, others), (others, places)):
            for place in side:
                beside = (other for other in opposite if other.name.schema == place.name.schema)
                place.table, place.file = None, file
                if table := before[next(beside, opposite[0])]:
                    self._put(table, place, file)

    def _alter(self, place: Place, operation: Alteration, statement: Statement[Operation]) -> None:
        if not (table := place.table):
            return
        file = statement.label
        match operation:
            case operations.ChangeSomehow(cause=cause):
                table.doubts[cause] = file
            case operations.ChangeRows(verb=verb):
                table.is_empty = False
                table.row_changes[verb] = file
            case operations.AddColumn(column=spelling) if (name := spelling.lower()) not in table.columns:
                if not (statement.is_fallback and name in table.lost):
                    table.columns[name] = Column(
                        None, operation.type, rules=operation.rules, file=file, spelling=spelling
                    )
            case operations.DropColumn(column=name):
                if operation.drops_views:
                    self._drop_views_of(place, name, file)
                if origin := _take_column(table, name, file).origin:
                    table.dropped_origins += (origin,)
            case operations.RenameColumn(column=name, new_name=new_name):
                _rename_column(table, name, new_name, file)
            case operations.MoveColumn(column=name, after=after) if name in table.columns:
                order = [other for other in table.columns if other != name]
                order.insert(order.index(after) + 1 if after in order else 0, name)
                table.columns = {other: table.columns[other] for other in order}
            case operations.RetypeColumn(column=name, type=new_type):
                column = _column_of(table, name)
                if not is_same_type(column.type, new_type, self.dialect):
                    table.columns[name] = column._replace(type=new_type, is_retyped=True, file=file)
            case operations.ChangeValues(columns=names):
                for name in names:
                    table.columns[name] = _column_of(table, name)._replace(is_updated=True, file=file)


def _column_of(table: Table, name: str) -> Column:
    """Return a column that a statement expects. If the graph does not list it, the table had it all along."""
    return table.columns.get(name, Column(name))


def _take_column(table: Table, name: str, file: str) -> Column:
    column = _column_of(table, name)
    table.columns.pop(name, None)
    table.lost[name] = file
    return column


def _rename_column(table: Table, name: str, new_name: str, file: str) -> None:
    """Rename a column in its place, which a positional INSERT goes by."""
    if name not in table.columns and new_name in table.columns:  # the graph has seen this script already
        table.lost[name] = file
        table.dropped_origins += (name,)
        return
    order = [new_name if other == name else other for other in table.columns]
    table.columns[new_name] = _take_column(table, name, file)._replace(file=file, spelling=new_name.strip('"'))
    table.columns = {other: table.columns[other] for other in [*order, new_name]}
    for view, used in table.dependents.items():
        table.dependents[view] = {new_name if other == name else other for other in used}


def _filled(empty: Table, rows: Table) -> Table:
    """Return an empty table that has taken all the rows of a stored one, and so has become a copy of it."""
    columns = {
        name: rows.columns.get(name, column)._replace(type=column.type, spelling=column.spelling)
        for name, column in empty.columns.items()
    }
    return replace(
        rows,
        columns=columns,
        has_unnamed_columns=False,
        doubts=rows.doubts | empty.doubts,
        identity=empty.identity,
        dependents=empty.dependents,
    )


def _copied_columns(source: Table, lineage: QueryLineage) -> Iterable[Column]:
    """Yield, for each column of a query's result, the source's column that it copies, or else a new one."""
    gone = source.lost.keys() - source.columns.keys()
    for _, flow in lineage.result.columns:
        copied = [column.lower() for (_, column), link in flow.items() if link.is_copy]
        yield _column_of(source, copied[0]) if len(flow) == len(copied) == 1 and copied[0] not in gone else Column()


def _keeps_every_row(query: exp.Expr) -> bool:
    """Say whether a query gives one row for each of one table's."""
    clauses = {clause for clause, value in query.args.items() if value}
    if (where := query.args.get("where")) and where.this == exp.Tuple(expressions=[]):  # as `selecting` leaves it
        clauses.remove("where")
    if not isinstance(query, exp.Select) or clauses != {"expressions", "from_"}:
        return False
    source = query.args["from_"].this
    is_plain = isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)
    has_options = any(value for part, value in source.args.items() if part not in ("this", "db", "catalog", "alias"))
    may_change_rows = any(isinstance(node, exp.AggFunc | exp.UDTF | exp.Anonymous) for node in own_nodes(query))
    return is_plain and not has_options and not may_change_rows and not query.find(exp.ExplodingGenerateSeries)
