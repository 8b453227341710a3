"""Playing a migration's actions on the stored tables, to find the state in which it leaves them."""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import Dialect

from lineage_gql.check.migration import operations
from lineage_gql.check.migration.operations import Action, Define
from lineage_gql.check.migration.queries import Result, run_query
from lineage_gql.check.migration.stored import StoredTable
from lineage_gql.check.migration.tables import Column, Place, Places, Table
from lineage_gql.model.names import TableName
from lineage_gql.sql.dialects import cause_of
from lineage_gql.sql.limits import StatementLimit
from lineage_gql.sql.types import is_same_type


class Rehearsal:
    def __init__(self, actions: Iterable[Action], stored_tables: Iterable[StoredTable], dialect: Dialect) -> None:
        self.dialect = dialect
        self.places = Places(stored_tables)
        self.unread: list[str] = []  # a warning for each query that could not be followed
        self.views: dict[Place, Result] = {}  # those that the migration defines, on the tables that it leaves
        self._spared: dict[Place, tuple[Place, str | None]] = {}  # tables that read what a CASCADE dropped
        for action in actions:
            self._take(action)
        self._run_views()
        self._warn_of_materialized_views()

    def _take(self, action: Action) -> None:
        match operation := action.operation:
            case operations.DropContainer(container, drops_views):
                self._drop(self._places_within(container), drops_views, action)
            case operations.RenameContainer(container, new_name):
                for place in self._places_within(container):
                    old = place.name
                    moved = old._replace(schema=new_name) if container.schema else old._replace(database=new_name)
                    self._rename(place, moved, action)
            case Define():
                self._define(operation, action)
            case operations.Drop(name, drops_views):
                self._drop(self.places.to_change(name), drops_views, action)
            case operations.Rename(name, new_name):
                for place in self.places.to_change(name):
                    database, schema = new_name.database or place.name.database, new_name.schema or place.name.schema
                    self._rename(place, TableName(database, schema, new_name.table), action)
            case operations.RenameTableOrColumn():
                self._take(action._replace(operation=self._meaning_of(operation)))
            case operations.Swap(name, other):
                self._swap(self.places.to_change(name), self.places.to_change(other), action)
            case _:
                for place in self.places.to_change(operation.table):
                    if place.table:
                        self._alter(place, place.table, action)

    def _meaning_of(self, rename: operations.RenameTableOrColumn) -> operations.Operation:
        if self.places.meant_by(rename.column_owner) and not self.places.meant_by(rename.table):
            return operations.RenameColumn(rename.column_owner, rename.table.table, rename.new_name)
        return operations.Rename(rename.table, rename.table._replace(table=rename.new_name))

    def _places_within(self, container: operations.Container) -> list[Place]:
        places = self.places.within(container)
        if not any(container.holds(place.name) for place in self.places):
            self.places.warnings[f"the graph knows no table in {container.dotted}"] = None
        return places

    def _define(self, definition: Define, action: Action) -> None:
        name = definition.table
        table = self._table_from(definition, action)
        for place in [self.places.add_temporary(name)] if definition.is_temporary else self.places.to_fill(name):
            is_counted_on = place.stored is None or place.table is not None or not action.is_fallback
            if is_counted_on and not (definition.only_if_missing and place.table):
                place.table, place.file, place.dropped_with = table.copy(), action.file, None

    def _table_from(self, definition: Define, action: Action) -> Table:
        if definition.query:
            table = self._result(definition, action).table
            table.view = action if definition.is_view else None
            return table
        table = Table(is_empty=True)
        if definition.like:
            models = [place.table for place in self.places.meant_by(definition.like)]
            model = models[0] if len(models) == 1 and models[0] else Table(has_all_columns=False)
            table.columns = {name: Column(type=column.type) for name, column in model.columns.items()}
            table.has_all_columns = model.has_all_columns
        table.columns |= {name: Column(type=column_type) for name, column_type in definition.columns.items()}
        return table

    def _result(self, operation: Define | operations.ChangeRows, action: Action) -> Result:
        assert operation.query
        try:
            with StatementLimit(action.file):
                return run_query(operation.query, list(operation.columns), action.default, self.places, self.dialect)
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            self.unread.append(f"{action.file}: the query of {operation.table.dotted} was not read: {cause_of(error)}")
            return Result(Table(has_all_columns=False), [], [])

    def _drop(self, places: list[Place], drops_views: bool, action: Action) -> None:
        for place in places:
            if drops_views:
                self._drop_views_of(place, None, action)
            place.table, place.file, place.dropped_with = None, action.file, None

    def _drop_views_of(self, first: Place, column: str | None, action: Action) -> None:
        """Drop the stored views that read a table, or one column of it, and those that read them."""
        pending = [(first.table, column)]
        while pending:
            table, used = pending.pop()
            for reader in table.origin.readers if table and table.origin and not table.is_copy else ():
                view = self.places.of_stored.get(reader.table)
                is_as_stored = view and view.table and view.table.origin is reader.table and not view.table.is_copy
                if not (view and is_as_stored and (used is None or used in reader.columns)):
                    continue
                if reader.table.is_view:
                    pending.append((view.table, None))
                    view.table, view.file, view.dropped_with = None, action.file, first
                else:
                    self._spared[view] = (first, column)

    def _warn_of_materialized_views(self) -> None:
        """Name the tables that a CASCADE may have dropped, where nothing else would show them to be at risk."""
        for reader, (place, column) in self._spared.items():
            is_made_again = place.table and (column is None or column in place.table.columns)
            if is_made_again and not reader.file:
                warning = f"CASCADE from {place.name.dotted} drops {reader.name.dotted} if that is a materialized view"
                self.places.warnings[warning] = None

    def _rename(self, place: Place, new_name: TableName, action: Action) -> None:
        table, place.table, place.file = place.table, None, action.file
        if table:
            for new_place in self.places.to_fill(new_name, place.resource):
                new_place.table, new_place.file, new_place.dropped_with = table.copy(), action.file, None

    def _swap(self, places: list[Place], others: list[Place], action: Action) -> None:
        """Exchange two tables. Of several that a name may mean, each goes with those that it lies beside."""
        before = {place: place.table for place in [*places, *others]}
        for side, opposite in ((places, others), (others, places)):
            for place in side:
                beside = (other for other in opposite if other.name.schema == place.name.schema)
                table = before[next(beside, opposite[0])]
                place.table, place.file = table and table.copy(), action.file

    def _alter(self, place: Place, table: Table, action: Action) -> None:
        match operation := action.operation:
            case operations.ChangeSomehow(cause=cause):
                table.doubts[cause] = action.file
            case operations.ChangeRows():
                place.table = self._with_rows_changed(table, operation, action)
            case operations.AddColumn(column=name) if name not in table.columns:
                if not (action.is_fallback and name in table.lost):
                    table.columns[name] = Column(
                        None, operation.type, is_required=operation.is_required, file=action.file
                    )
            case operations.DropColumn(column=name):
                if origin := _take_column(table, name, action).origin:
                    table.dropped_origins += (origin,)
                    if operation.drops_views:
                        self._drop_views_of(place, origin, action)
            case operations.RenameColumn(column=name, new_name=new_name):
                table.columns = _renamed(table, name, new_name, action)
            case operations.RetypeColumn(column=name, type=new_type):
                column = _column_of(table, name)
                if not is_same_type(column.type, new_type, self.dialect):
                    table.columns[name] = column._replace(type=new_type, is_retyped=True, file=action.file)
            case operations.ChangeValues(columns=names):
                for name in names:
                    table.columns[name] = _column_of(table, name)._replace(is_updated=True, file=action.file)

    def _with_rows_changed(self, table: Table, change: operations.ChangeRows, action: Action) -> Table:
        """Return a table after a write. An empty one that takes all of another's rows becomes a copy of it."""
        if table.is_empty and change.query and table.has_all_columns:
            filled = self._result(replace(change, columns=change.columns or list(table.columns)), action).table
            if filled.origin:
                filled.columns = {
                    name: filled.columns.get(name, column)._replace(type=column.type)
                    for name, column in table.columns.items()
                }
                filled.doubts |= table.doubts
                return filled
        table.is_empty = False
        table.row_changes[change.verb] = action.file
        return table

    def _run_views(self) -> None:
        """Work each view out again, since it goes on reading tables that later statements have changed."""
        views = {place: place.table.view for place in self.places if place.table and place.table.view}
        for place in sorted(views, key=lambda place: views[place].position):
            table, action = place.table, views[place]
            assert table
            assert isinstance(action.operation, Define)
            result = self.views[place] = self._result(action.operation, action)
            has_own_column_renamed = table.lost.keys() - result.table.lost.keys()
            if not (has_own_column_renamed or result.lacks):
                place.table = replace(result.table, view=action, doubts=table.doubts | result.table.doubts)


def _column_of(table: Table, name: str) -> Column:
    """Return a column that a statement expects. If the graph does not list it, the table had it all along."""
    return table.columns.get(name, Column(name))


def _take_column(table: Table, name: str, action: Action) -> Column:
    column = _column_of(table, name)
    table.columns.pop(name, None)
    table.lost[name] = action.file
    return column


def _renamed(table: Table, name: str, new_name: str, action: Action) -> dict[str, Column]:
    """Return a table's columns with one renamed in its place, which a positional INSERT goes by."""
    if name not in table.columns and new_name in table.columns:  # the graph has seen this migration already
        table.lost[name] = action.file
        table.dropped_origins += (name,)
        return table.columns
    order = [new_name if other == name else other for other in table.columns]
    table.columns[new_name] = _take_column(table, name, action)._replace(file=action.file)
    return {other: table.columns[other] for other in [*order, new_name]}
