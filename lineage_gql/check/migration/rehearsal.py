"""A migration's files as statements, and those played on a copy of the stored catalog."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from lineage_gql.check.migration.files import forward_part
from lineage_gql.check.migration.stored_tables import StoredNode
from lineage_gql.errors import BadInput
from lineage_gql.graph.walk import parents_first
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.names import TableName
from lineage_gql.settings import Settings
from lineage_gql.sql import operations
from lineage_gql.sql.binding.binder import Binder, Bound
from lineage_gql.sql.binding.routines import Call, Identity, Routine, Routines, RoutinesByName, by_name, called_by
from lineage_gql.sql.binding.stored_script import referred_to
from lineage_gql.sql.catalog import Catalog
from lineage_gql.sql.dialects import cause_of, dialect_named, freezes_stars
from lineage_gql.sql.limits import StatementLimit
from lineage_gql.sql.locations import is_place
from lineage_gql.sql.operations import Container, DefineRoutine, Effect, Operation, Statement, Unread, Write
from lineage_gql.sql.query.analysis import QueryLineage, mappings_by_table
from lineage_gql.sql.query.relation import is_made_up
from lineage_gql.sql.reader import Reader, Source
from lineage_gql.sql.syntax import table_name, with_defaults
from lineage_gql.sql.tables import Column, Place, StoredTable, Table
from lineage_gql.sql.uses import fired_by

if TYPE_CHECKING:
    from sqlglot import Dialect


class Migration:
    """The statements that running a migration's files takes, in order."""

    def __init__(
        self, sources: Iterable[Source], dialect: str | None, values: Mapping[str, str], settings: Settings
    ) -> None:
        self.dialect = dialect_named(dialect)
        self.warnings: list[str] = []
        reader = Reader(self.dialect, values, settings.max_sql_bytes)
        for source in sources:
            settings.enforce("max_sql_bytes", len(source.text.encode(errors="replace")), "bytes", source.label)
            forward, has_down_section = forward_part(source.text)
            if has_down_section:
                self.warnings.append(f"{source.label}: its `down` section was skipped")
            reader.read(source._replace(text=forward))
            if reader.recorder.empty:
                raise BadInput("holds no statement", source.label)
        self.statements = [statement for statement in reader.recorder.as_run() if not _writes_files(statement)]
        self.exports = list(filter(_writes_files, reader.recorder.as_run()))
        self._operations = [operations.with_full_names(each.operation, each.default) for each in self.statements]
        self.twins = list(reader.recorder.twins.found)
        self.is_whole = not any(isinstance(operation, Unread) for operation in self._operations)

    @property
    def names(self) -> list[TableName]:
        """Return the tables and routines that it names, but for files and what only a session has."""
        named = dict.fromkeys(names_in(self.statements))
        return [name for name in named if not (is_place(name) or name.table.startswith("#"))]

    @property
    def exported(self) -> list[TableName]:
        """Return the tables that it writes to files."""
        return [name for name in dict.fromkeys(names_in(self.exports)) if not is_place(name)]

    @property
    def containers(self) -> list[Container]:
        """Return the schemas and databases whose every table it changes."""
        kinds = operations.DropContainer, operations.RenameContainer
        return [operation.container for operation in self._operations if isinstance(operation, kinds)]


def names_in(statements: Sequence[Statement[Operation]]) -> Iterator[TableName]:
    """Yield the tables and routines that statements name, also in the bodies of the routines that they define."""
    yield from operations.tables_named(statements)
    yield from referred_to(statements)
    for statement in statements:
        match statement.operation:
            case DefineRoutine(name=name, function=function, uses=uses):
                yield from (with_defaults(each, statement.default) for each in (name, function) if each)
                yield from (table for table in operations.tables_named(uses) if not table.table.startswith("@"))
            case operations.DropObject(name=name) | operations.RenameObject(name=name):
                yield with_defaults(name, statement.default)


class Written(NamedTuple):
    target: TableName
    object_id: str
    mappings: Mapping[str, Sequence[ColumnMapping]]  # by the source's objectId
    is_complete: bool
    file: str


class Rehearsal:
    """A catalog that starts as the stored one, on which a migration is then played."""

    def __init__(self, dialect: "Dialect", nodes: Iterable[StoredNode]) -> None:
        self.dialect = dialect
        self.nodes = _in_order_of_making(list(nodes))
        self.by_table = {node.table: node for node in self.nodes}
        self.catalog = Catalog([node.table for node in self.nodes if node.kind in RELATION_TYPES], dialect)
        self.routines = Routines(self.catalog)
        self.statements: list[Statement[Operation]] = []  # that have been played
        self.unread: list[tuple[str, str]] = []  # why a statement was not followed, with its file
        self.writes: list[Written] = []  # the migration's own
        self.owners: dict[Identity, StoredNode] = {}  # of the routines
        self._play_definitions()
        self._not_stored = {place for place in self.catalog.places if not (place.stored and place.stored.mcon)}
        self._new_views: dict[Place, StoredNode] = {}
        self.before = self.bind()
        self.were_required = {place: required_columns(place) for place in self.catalog.places}

    @property
    def places(self) -> list[Place]:
        """Return the places of the stored tables, and of those that the migration names."""
        return [place for place in self.catalog.places if place.file or place not in self._not_stored]

    def place_of(self, node: StoredNode) -> Place | None:
        stored = self.catalog.places.of_stored.get(node.table)
        return stored or next((place for place, view in self._new_views.items() if view is node), None)

    def play(self, statements: Iterable[Statement[Operation]]) -> None:
        for statement in statements:
            self.statements.append(statement)
            if isinstance(statement.operation, Unread):
                self.unread.append((f"{statement.place} was not read: {statement.operation.cause}", statement.label))
            self.note_write(statement)
            self._play(statement)
        self._run_views()
        if not freezes_stars(self.dialect):
            self._widen_views()

    def note_write(self, statement: Statement[Operation]) -> None:
        """Remember what a statement takes from which tables, as they stand before it."""
        write = self.catalog.resolve(statement).operation
        if not (isinstance(write, Write) and write.query):
            return
        target = table_name(write.target, statement.default)
        mappings: dict[TableName, list[ColumnMapping]]
        try:
            with StatementLimit(statement.label):
                lineage = self.catalog.trace(write.query.copy(), statement.default)
            lineage = self.catalog.as_written_to(lineage, write, target)
        except Exception:  # sqlglot raises more than its own errors on odd SQL
            mappings, is_complete = {name: [] for name in names_in([statement])}, False
        else:
            has_names = not (lineage.result.any_column or any(is_made_up(name) for name, _ in lineage.result.columns))
            mappings, is_complete = mappings_by_table(lineage), has_names and not (write.doubt or lineage.doubts)
        by_id = {self.stored_id(source): found for source, found in mappings.items()}
        self.writes.append(Written(target, self.stored_id(target), by_id, is_complete, statement.label))

    def stored_id(self, name: TableName) -> str:
        """Return the objectId that the table of this name has in the graph, even if the migration has renamed it."""
        for place in self.catalog.places.meant_by(name)[:1]:
            stored = place.table.origin if place.table and not place.table.is_copy else None
            return (stored or place).name.object_id
        return name.object_id

    def _play(self, statement: Statement[Operation]) -> Identity | None:
        resolved = self.catalog.resolve(statement)
        self.catalog.play(resolved, self._trace(resolved))
        return self.routines.note(statement)

    def _trace(self, statement: Statement[Operation]) -> QueryLineage | None:
        write = statement.operation
        if not (isinstance(write, Write) and write.query) or write.effect is Effect.UPDATES:
            return None
        try:
            with StatementLimit(statement.label):
                return self.catalog.trace(write.query.copy(), statement.default)
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            name = table_name(write.target, statement.default).dotted
            self.unread.append((f"the query of {name} was not read: {cause_of(error)}", statement.label))
            return None

    def _play_definitions(self) -> None:
        """Make again what the graph has the SQL of, and take the result as the state before the migration."""
        for node in self.nodes:
            for statement in node.script.definitions if node.is_in_catalog else ():
                if identity := self._play(statement):
                    self.owners[identity] = node
        catalog = self.catalog
        for place in catalog.places:
            place.file = None
            if place.stored and place.stored.mcon:
                place.table = _as_stored(place.table, place.stored)
        catalog.settle()
        catalog.places.warnings.clear()
        self.unread.clear()
        self.routines.keep_as_stored()

    def _run_views(self) -> None:
        """Work each new late-bound view out again, since it goes on reading tables that later statements changed."""
        positions = {statement.place: position for position, statement in enumerate(self.statements)}
        views = [(place, place.table, view) for place in self.places if place.table and (view := new_view(place))]
        for place, table, view in sorted(views, key=lambda each: positions.get(each[2].place, 0)):
            if self.catalog.binds_early(table):
                continue
            result = self.catalog.result_of(view.operation, view.default, self._trace(view))
            has_own_column_renamed = table.lost.keys() - result.lost.keys()
            binder = Binder(self.catalog, {}, {})
            binder.bind([view])
            if not (has_own_column_renamed or binder.bound.faults):
                doubts = table.doubts | result.doubts
                place.table = replace(result, view=view, doubts=doubts, identity=table.identity, is_declared=True)

    def _widen_views(self) -> None:
        """Give each stored view the columns that its * now takes as well."""
        for node in self.nodes:
            place = self.catalog.places.of_stored.get(node.table)
            table = place.table if place and node.is_concerned and node.table.is_view else None
            if table and table.view and table.is_known and any(edge.has_star for edge in node.inputs):
                result = self.catalog.result_of(table.view.operation, table.view.default, self._trace(table.view))
                for name, column in result.columns.items():
                    table.columns.setdefault(name, column._replace(origin=None))

    def bind(self) -> dict[StoredNode, Bound]:
        """Bind all that runs later, and that the migration may reach or has made, against the catalog as it stands."""
        routines = self.routines.live()
        stored, live = by_name(self.routines.stored.values()), by_name(routines)
        binders: dict[StoredNode, Binder] = defaultdict(lambda: Binder(self.catalog, stored, live))
        for node in self.nodes:
            if node.is_concerned and node.script.uses and self._runs_as_stored(node):
                binders[node].bind(node.script.uses)
        for place in self.places:
            if view := new_view(place):
                binders[self.node_at(place)].bind([view])
        for routine in routines:
            if (node := self.owner_of(routine)).is_concerned and not routine.definition.is_bound:
                uses = self._uses_of(routine, stored, live)
                binders[node].bind(uses, routine.definition, self._width_returned_by(routine))
        return {node: binder.bound for node, binder in binders.items()}

    def _runs_as_stored(self, node: StoredNode) -> bool:
        """Say whether a node's stored SQL will be bound anew when it next runs."""
        place = self.catalog.places.of_stored.get(node.table)
        if not place:
            return True
        there = (each.table for each in self.catalog.places) if not place.table else ()
        table = place.table or next((each for each in there if each and each.origin is node.table), None)
        if not table or (table.view and self.catalog.binds_early(table)):
            return False
        return node.holds_data or not is_replaced(place)

    def node_at(self, place: Place) -> StoredNode:
        """Return the stored node of a place, or else one for the view that the migration has made there."""
        if place.stored in self.by_table:
            return self.by_table[place.stored]
        return self._new_views.setdefault(place, _new_node(place.name, "view"))

    def owner_of(self, routine: Routine) -> StoredNode:
        """Return the node of a routine, which is that of the stored one whose name it has taken, if there is one."""
        if routine.identity not in self.owners:
            kind = routine.definition.kind
            namesakes = (
                owner
                for (its_kind, name, _, table), owner in self.owners.items()
                if (its_kind, name, table) == (kind, routine.name, routine.table)
            )
            self.owners[routine.identity] = next(namesakes, None) or _new_node(routine.name, kind)
        return self.owners[routine.identity]

    def _uses_of(
        self, routine: Routine, stored: RoutinesByName, live: RoutinesByName
    ) -> Sequence[Statement[Operation]]:
        """Return what a routine names. A trigger has its table's rows, and in PostgreSQL the body of its function."""
        definition = routine.definition
        if not definition.table:
            return definition.uses
        found = self.catalog.find(routine.table)
        trigger = replace(
            definition, table=found[0].name if found else with_defaults(definition.table, routine.default)
        )
        if not definition.function:
            return fired_by(trigger, definition.uses)
        # It keeps to its function under any name, and the database itself guards its UPDATE OF and WHEN.
        call = Call(definition.function, (), ())
        was = {each.identity for each in called_by(call, stored)}
        functions = called_by(call, live) or [each for each in self.routines.live() if each.identity in was]
        if bodies := [each.definition.uses for each in functions]:
            return fired_by(trigger, [use for body in bodies for use in body])
        return [Statement("", routine.file, routine.default, Unread(f"{definition.function.dotted} is not known"))]

    def _width_returned_by(self, routine: Routine) -> int | None:
        if routine.definition.result_columns:
            return len(routine.definition.result_columns)
        words = (routine.definition.returns or "").lower().replace('"', "").split()
        if not words:
            return None
        columns = self.catalog.columns_of(with_defaults(TableName.parse(words[-1]), routine.default))
        return len(columns) if columns else None


def is_replaced(place: Place) -> bool:
    """Say whether a place holds another table than the stored one."""
    return bool(place.table and (place.table.origin is not place.stored or place.table.is_copy))


def new_view(place: Place) -> Statement[Write] | None:
    """Return the statement by which the migration has made the view in a place, if it has."""
    table = place.table
    return table.view if table and place.file and (table.is_copy or not table.origin) else None


def _new_node(name: TableName, kind: str) -> StoredNode:
    table = StoredTable(name, object_type=kind, is_view=kind == "view")
    return StoredNode(table, name.object_id, name.dotted, is_concerned=True)


def required_columns(place: Place) -> dict[str, Column]:
    """Return the columns that an INSERT cannot leave out."""
    return {name: column for name, column in place.table.columns.items() if column.is_required} if place.table else {}


def _as_stored(table: Table | None, stored: StoredTable) -> Table:
    """Return what a definition has made as the stored table itself, unless the graph lists other columns for it."""
    table = table or Table.as_stored(stored)
    if not table.has_all_columns or (stored.has_all_columns and set(table.columns) != set(stored.columns)):
        listed = Table.as_stored(stored).columns
        table = replace(table, columns=listed, has_all_columns=stored.has_all_columns, is_declared=False)
    columns = {
        name: _with_type(column, stored.columns.get(name))._replace(
            origin=name, is_retyped=False, is_updated=False, file=None
        )
        for name, column in table.columns.items()
    }
    stored.columns, stored.has_all_columns = (
        {name: column.type for name, column in columns.items()},
        table.has_all_columns,
    )
    return replace(
        table, columns=columns, origin=stored, is_copy=False, is_empty=False, lost={}, row_changes={}, doubts={}
    )


def _with_type(column: Column, stored_type: str | None) -> Column:
    """Return a column with the type that the graph lists, unless its definition is sure of one."""
    return column._replace(type=stored_type, is_type_guessed=False) if stored_type and not column.sure_type else column


def _in_order_of_making(nodes: Sequence[StoredNode]) -> list[StoredNode]:
    """Order nodes so that each comes after the tables and functions that its definition names."""
    by_name: dict[str, list[int]] = defaultdict(list)
    for position, node in enumerate(nodes):
        by_name[node.table.name.table].append(position)
    children: dict[int, list[int]] = {position: [] for position in range(len(nodes))}
    for position, node in enumerate(nodes):
        for name in node.script.made_from():
            for source in by_name.get(name, ()):
                children[source].append(position)
    return [nodes[position] for position in parents_first(reversed(children), children)]


def _writes_files(statement: Statement[Operation]) -> bool:
    return isinstance(write := statement.operation, Write) and is_place(table_name(write.target))
