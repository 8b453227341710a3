"""Plays statements on tables, as a database would. Every import of SQL, and `check sql`, plays them here."""

from collections.abc import Iterable
from contextlib import suppress

from sqlglot import Dialect, exp
from sqlglot.dialects import TSQL, Postgres

from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.operations import Alteration, Effect, ObjectOperation, Operation, Statement, Write, with_full_names
from lineage_gql.sql.playing import objects, search_path, views
from lineage_gql.sql.playing.alterations import alter, follow_updates
from lineage_gql.sql.playing.database import Database, Departure
from lineage_gql.sql.playing.definitions import checks_query, define
from lineage_gql.sql.playing.dependencies import Part
from lineage_gql.sql.playing.drops import drop, stand_in_the_way
from lineage_gql.sql.playing.results import filled, result_of
from lineage_gql.sql.playing.savepoints import Snapshot
from lineage_gql.sql.query.analysis import QueryLineage
from lineage_gql.sql.refusals import assigned_by, faults_of_query, faults_of_write
from lineage_gql.sql.syntax import table_name
from lineage_gql.sql.tables import Place, StoredTable, Table

__all__ = ["Catalog", "Departure"]

# These say nothing of a table's columns or rows, so one that nobody knows stays unknown.
_DETAILS = operations.KeyOperation | operations.ChangeRules | operations.SetParent


class Catalog(Database):
    """A statement that the engine would refuse is noted in `refusals`, and played as far as it can be."""

    def __init__(self, stored_tables: Iterable[StoredTable], dialect: Dialect, exact_names: bool = False) -> None:
        super().__init__(stored_tables, dialect, exact_names)
        self._snapshots: dict[int, Snapshot] = {}

    def settle(self) -> None:
        """Take all that was played as the state in which a database was found, and not as changes to it."""
        self.refusals, self.possible_refusals, self.lost_in, self.has_unread = [], [], {}, False
        for place in self.places:
            place.is_unsure = False
            if place.table:  # a dump makes every materialized view WITH NO DATA
                place.table.is_populated = True
        for each in self.objects:
            each.file = None
        self.rehome()

    def resolve(self, statement: Statement[Operation]) -> Statement[Operation]:
        """Return a statement with its bare names looked up along the search path. Do so before tracing its query."""
        return search_path.resolve(self, statement)

    def as_written_to(self, lineage: QueryLineage, write: Write, target: TableName) -> QueryLineage:
        """Return the lineage with the result's columns called as the target calls them."""
        names = write.columns
        if write.effect is Effect.INSERTS and not names:
            partition = write.target.args.get("partition")
            fixed = {part.this.name.lower() for part in partition.find_all(exp.EQ)} if partition else set()
            names = [name for name in self.columns_of(target) or () if name.lower() not in fixed]
            if not names:
                lineage.doubts.append(f"the columns of {target.dotted} are not known, so the query's names stand in")
        return lineage.filling(names)

    def result_of(self, write: Write, default: TableName, lineage: QueryLineage | None) -> Table:
        return result_of(self, write, default, lineage)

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
        self.statement, self.departures = self.resolve(statement), []
        match operation := self.meaning_of(self.statement):
            case Write(effect=Effect.DEFINES):
                self._check_query(operation, lineage)
                define(self, operation, lineage)
            case Write():
                self._write(operation, lineage)
            case operations.Drop():
                self._drop(operation)
            case operations.DropContainer():
                self._drop_container(operation)
            case operations.Rename(name, new_name):
                for place in self.to_change(name):
                    if not (place.table or operation.if_exists):
                        self.refuse_as_missing(place)
                    database, schema = new_name.database or place.name.database, new_name.schema or place.name.schema
                    self._rename(place, TableName(database, schema, new_name.table))
            case operations.RenameContainer():
                self._rename_container(operation)
            case operations.Swap(name, other):
                self._swap(self.to_change(name), self.to_change(other))
            case operations.Savepoint(number):
                self._snapshots[number] = Snapshot(self)
            case operations.Rollback(number):
                self._snapshots[number].restore()
            case operations.Unread():
                self.has_unread = True
            case _ if isinstance(written := self.statement.operation, ObjectOperation):
                objects.play(self, written)
            case _ if isinstance(operation, Alteration):
                is_detail = isinstance(operation, _DETAILS) or getattr(operation, "is_populated", False)
                for place in (self.places.meant_by if is_detail else self.to_change)(operation.table):
                    alter(self, place, operation)
        return self.departures

    def _check_query(self, write: Write, lineage: QueryLineage | None) -> None:
        """Refuse a statement whose query names what is surely not there."""
        default = self.statement.default
        name = table_name(write.target, default)
        is_variable = name.table.startswith(("@", "#@"))
        if not (write.query and lineage and checks_query(self, write)) or is_variable or write.doubt:
            return
        meant = [self.places.meant_by(source) for source in lineage.tables]
        sources = [places[0] for places in meant if len(places) == 1]
        if gone := [place for place in sources if not place.table]:
            self.refuse_as_missing(gone[0])
        elif all(map(self.is_sure_of, sources)) and not (self.statement.is_conditional or self.has_unread):
            runs = write.table_type != "view" and write.is_populated
            faults = [(failure.message, failure.column, failure.tables) for failure in lineage.failures]
            faults += [(fault, None, ()) for fault in faults_of_query(self, write.query, default) if runs]
            for message, column, tables in faults:
                place = next((place for table in tables for place in self.places.meant_by(table)), None)
                self.refuse(f"the query for {name.dotted} {message}", place, column)

    def _write(self, write: Write, lineage: QueryLineage | None) -> None:
        default = self.statement.default
        name = table_name(write.target, default)
        if write.effect is Effect.LOCATES or not write.verb:
            return
        if write.query and not lineage and write.effect is Effect.UPDATES:
            with suppress(Exception):  # sqlglot raises more than its own errors on odd SQL
                lineage = self.trace(write.query.copy(), default)
        self._check_query(write, lineage)
        assigned = [column.lower() for column in assigned_by(write)] if write.verb == "UPDATE" else []
        change = (
            operations.ChangeValues(name, assigned)
            if write.verb == "UPDATE"
            else operations.ChangeRows(name, write.verb)
        )
        for place in self.to_change(name):
            table = place.table
            for fault in faults_of_write(self, write, default) if self.is_sure_of(place) else ():
                # A query may give no rows, and a trigger may fill a column in.
                if not fault.startswith("leaves out") or not (write.query or self._has_trigger(table)):
                    self.refuse(f"the {write.verb} {fault}", place)
            if table and table.is_empty and table.has_all_columns and write.effect is Effect.INSERTS:
                listed = write._replace(columns=write.columns or list(table.columns))
                if (rows := self.result_of(listed, default, lineage)).origin:
                    place.table = filled(table, rows)
                    continue
            alter(self, place, change)
            if table:
                follow_updates(self, table, assigned)

    def _has_trigger(self, table: Table | None) -> bool:
        dependents = self.dependencies.dependents(Part(table.identity)) if table else []
        return any(getattr(each.owner, "kind", None) == "trigger" for each in dependents)

    def _drop(self, operation: operations.Drop) -> None:
        name, only_if_temporary = operation.table, operation.only_if_temporary
        together = [table.identity for other in operation.together if other != name and (table := self.table(other))]
        for place in self.places.meant_by(name) if only_if_temporary else self.to_change(name):
            if only_if_temporary and not place.is_temporary:
                continue
            if not (table := place.table):
                # An earlier name of the same statement may have taken it along.
                if not (operation.if_exists or (operation.together and place.dropped_with)):
                    self.refuse_as_missing(place)
                continue
            if self.is_postgres and table.is_declared and operation.kind not in (None, table.kind):
                self.refuse(f"{place.name.dotted} is a {table.kind}, and not a {operation.kind}", place)
            drop(self, Part(table.identity), operation.drops_views, together)

    def _drop_container(self, operation: operations.DropContainer) -> None:
        container, places = operation.container, self._places_within(operation.container)
        within = [each for each in self.objects if container.holds(each.name) and not (each.is_dropped or each.table)]
        if isinstance(self.dialect, Postgres | TSQL) and container.schema and not operation.drops_views:
            for place in [place for place in places if self.is_sure_of(place) and place.table and place.table.is_known][
                :1
            ]:
                self.refuse(f"cannot drop the schema {container.dotted}, which holds {place.name.dotted}", place)
        together = (*(place.table.identity for place in places if place.table), *within)
        for place in places:
            if place.table:
                drop(self, Part(place.table.identity), operation.drops_views, set(together))
        for each in within:
            objects.drop_object(self, each, operation.drops_views, together)

    def _rename_container(self, operation: operations.RenameContainer) -> None:
        container, new = operation.container, operation.new_name

        def moved(old: TableName) -> TableName:
            return old._replace(schema=new) if container.schema else old._replace(database=new)

        for place in self._places_within(container):
            self._rename(place, moved(place.name))
        for each in self.objects:
            if container.holds(each.name) and not each.is_dropped:
                objects.rename_object(self, each, moved(each.name))

    def _places_within(self, container: operations.Container) -> list[Place]:
        places = [place for place in self.places if container.holds(place.name)]
        if not places:
            self.places.warnings[f"the graph knows no table in {container.dotted}"] = None
        return [place for place in places if place.table]

    def _rename(self, place: Place, new_name: TableName) -> None:
        if new_name == place.name or not (table := place.table):
            return
        whole = Part(table.identity)
        for dependent in self.dependencies.dependents(whole) if isinstance(self.dialect, TSQL) else ():
            if dependent.is_whole and self.find(dependent.owner):
                stand_in_the_way(self, dependent, whole, "rename", whole)
        views.follow_table(self, table, place.name, new_name)
        self.vacate(place)
        for new in self.places.to_fill(new_name, place.is_temporary, place.resource):
            if new.table and new.name == new_name:
                self.refuse_as_present(new)
            if new.table or not new.stored or self.may_repair(new):
                self.put(table.copy(), new)
        self.departures.append(Departure(place.name, new_name))

    def _swap(self, places: list[Place], others: list[Place]) -> None:
        """Exchange two tables. Of several that a name may mean, each goes with those that it lies beside."""
        before = {place: place.table for place in [*places, *others]}
        for side, opposite in ((places, others), (others, places)):
            for place in side:
                beside = (other for other in opposite if other.name.schema == place.name.schema)
                self.vacate(place)
                if table := before[next(beside, opposite[0])]:
                    self.put(table.copy(), place)
