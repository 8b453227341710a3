"""A migration's files as statements, and those played on a copy of the stored tables."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from lineage_gql.check.migration.files import forward_part
from lineage_gql.errors import BadInput
from lineage_gql.model.names import TableName
from lineage_gql.settings import Settings
from lineage_gql.sql import operations
from lineage_gql.sql.catalog import Catalog
from lineage_gql.sql.dialects import cause_of, dialect_named
from lineage_gql.sql.limits import StatementLimit
from lineage_gql.sql.locations import is_place
from lineage_gql.sql.operations import Container, Effect, Operation, Statement, Unread, Write
from lineage_gql.sql.query.analysis import QueryLineage
from lineage_gql.sql.reader import Reader, Source
from lineage_gql.sql.syntax import table_name
from lineage_gql.sql.tables import Place, Places, StoredTable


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
        self._operations = [operations.with_full_names(each.operation, each.default) for each in self.statements]
        unread = [
            f"{s.place}: not read: {s.operation.cause}" for s in self.statements if isinstance(s.operation, Unread)
        ]
        self.warnings += dict.fromkeys(unread)
        self.is_whole = not unread  # every statement was understood

    @property
    def tables(self) -> list[TableName]:
        """Return the tables that it changes or reads, but for files and those that only a session has."""
        named = dict.fromkeys(operations.tables_named(self.statements))
        return [name for name in named if not (is_place(name) or name.table.startswith("#"))]

    @property
    def containers(self) -> list[Container]:
        """Return the schemas and databases whose every table it changes."""
        kinds = operations.DropContainer, operations.RenameContainer
        return [operation.container for operation in self._operations if isinstance(operation, kinds)]

    @property
    def may_drop_views(self) -> bool:
        """Say whether a CASCADE may take views with it that no statement names."""
        return any(getattr(operation, "drops_views", False) for operation in self._operations)

    @property
    def may_add_columns(self) -> bool:
        return any(
            operation.effect is Effect.DEFINES
            if isinstance(operation, Write)
            else isinstance(operation, operations.AddColumn)
            for operation in self._operations
        )


class Lack(NamedTuple):
    """A table or a column that a query names, and the migration has taken away."""

    place: Place
    column: str | None = None


class ViewQuery(NamedTuple):
    sources: list[Place]
    lacks: list[Lack]


class Rehearsal:
    """The state in which a migration leaves the stored tables."""

    def __init__(self, migration: Migration, stored_tables: Iterable[StoredTable]) -> None:
        self.dialect = migration.dialect
        self._catalog = Catalog(stored_tables, self.dialect)
        self.places = self._catalog.places
        self.unread: list[str] = []  # a warning for each query that could not be followed
        self.views: dict[Place, ViewQuery] = {}  # those that the migration defines, on the tables that it leaves
        self._positions = {statement.place: position for position, statement in enumerate(migration.statements)}
        for statement in migration.statements:
            resolved = self._catalog.resolve(statement)
            self._catalog.play(resolved, self._trace(resolved))
        self.unread += [refusal.reason for refusal in self._catalog.possible_refusals]
        self._run_views()
        self._warn_of_materialized_views()

    def _trace(self, statement: Statement[Operation]) -> QueryLineage | None:
        write = statement.operation
        if not (isinstance(write, Write) and write.query) or write.effect is Effect.UPDATES:
            return None
        try:
            with StatementLimit(statement.label):
                return self._catalog.trace(write.query.copy(), statement.default)
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            name = table_name(write.target, statement.default).dotted
            self.unread.append(f"{statement.label}: the query of {name} was not read: {cause_of(error)}")
            return None

    def _run_views(self) -> None:
        """Work each view out again, since it goes on reading tables that later statements have changed."""
        views = [(place, place.table, place.table.view) for place in self.places if place.table and place.table.view]
        for place, table, view in sorted(views, key=lambda each: self._positions[each[2].place]):
            lineage = self._trace(view)
            result = self._catalog.result_of(view.operation, view.default, lineage)
            sources = [source for name in lineage.tables for source in self.places.meant_by(name)] if lineage else []
            self.views[place] = ViewQuery(sources, _lacks(lineage, self.places) if lineage else [])
            has_own_column_renamed = table.lost.keys() - result.lost.keys()
            if not (has_own_column_renamed or self.views[place].lacks):
                place.table = replace(result, view=view, doubts=table.doubts | result.doubts)

    def _warn_of_materialized_views(self) -> None:
        """Name the tables that a CASCADE may have dropped, where nothing else would show them to be at risk."""
        for reader, (place, column) in self._catalog.spared.items():
            is_made_again = place.table and (column is None or column in place.table.columns)
            if is_made_again and not reader.file:
                warning = f"CASCADE from {place.name.dotted} drops {reader.name.dotted} if that is a materialized view"
                self.places.warnings[warning] = None


def _writes_files(statement: Statement[Operation]) -> bool:
    return isinstance(write := statement.operation, Write) and is_place(table_name(write.target))


def _lacks(lineage: QueryLineage, places: Places) -> list[Lack]:
    lacks = [Lack(place) for name in lineage.tables for place in places.meant_by(name) if not place.table]
    unbound = {(table, failure.column) for failure in lineage.failures for table in failure.tables if failure.column}
    for name, column in sorted(lineage.named | unbound, key=lambda origin: origin[1]):
        lacks += [Lack(place, column) for place in places.meant_by(name) if _has_lost(place, column.lower())]
    return lacks


def _has_lost(place: Place, column: str) -> bool:
    table = place.table
    if not table or column in table.columns:
        return False
    was_there = bool(place.stored and column in place.stored.columns)
    return column in table.lost or (was_there and table.has_all_columns)
