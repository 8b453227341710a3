"""The lineage of a script's statements, each played on the catalog so that it sees what earlier ones made."""

from collections.abc import Iterable, Sequence

from sqlglot import Dialect, exp
from sqlglot.dialects import Postgres, SQLite

from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.catalog import Catalog, Departure
from lineage_gql.sql.feeds import Definition, Feed, Feeds, Ledger, add_feeds, through
from lineage_gql.sql.locations import part_meant
from lineage_gql.sql.operations import Effect, Operation, Statement, Unreadable, Write
from lineage_gql.sql.query.analysis import QueryLineage, mappings_by_table
from lineage_gql.sql.syntax import STATED_NAME, all_of, table_name
from lineage_gql.sql.tables import StoredTable

_SWAPPING = TableName(None, None, "\1")  # the third name that a swap needs


class Tracker:
    def __init__(self, dialect: Dialect, stored_tables: Iterable[StoredTable], definitions_add_up: bool) -> None:
        self._definitions_add_up = definitions_add_up
        self._places: dict[TableName, list[TableName]] = {}  # where a stage or an external table keeps its files
        self.catalog = Catalog(stored_tables, dialect, exact_names=True)
        self.ledger = Ledger(definitions_add_up, views_follow_renames=isinstance(dialect, Postgres | SQLite))
        self.narrowed: set[TableName] = set()  # the tables that surely lost a column
        self.left_in: dict[TableName, str] = {}  # the label of the source that last dropped or renamed each table

    def foresee_places(self, statements: Sequence[Statement[Operation]]) -> None:
        """Note the first place of each stage and external table, since a write to it may be read before its CREATE."""
        for statement in reversed(statements):
            if isinstance(write := statement.operation, Write) and write.effect is Effect.LOCATES:
                self._locate(write, statement.default)

    def take(self, statement: Statement[Operation]) -> list[str]:
        """Play a statement, and return why its column lineage is incomplete."""
        statement = self.catalog.resolve(statement)
        operation = self.catalog.meaning_of(statement)
        # In a log, a DROP may have come before the statements that it seems to undo.
        is_sure = not (statement.is_conditional or self._definitions_add_up)
        may_be_column = isinstance(statement.operation, operations.RenameTableOrColumn)
        match operation:
            case Write(effect=Effect.LOCATES):
                self._locate(operation, statement.default)
            case Write():
                return self._follow(operation, statement)
            case operations.Rename(old) if may_be_column and not self.catalog.table(old):
                raise Unreadable("it is not known whether sp_rename renames a table or a column")
            case operations.Rename(old, new) if old == new:
                pass
            case operations.Rename(old, new, is_view) if not (is_sure and self.ledger.knows_all_of(old)):
                self._copy(old, new, statement, Effect.DEFINES, "view" if is_view else "table")
            case operations.Swap():
                self._swap(operation, statement, is_sure)
            case _ if isinstance(operation, operations.Alteration):
                self._alter(operation, statement, is_sure)
            case _ if is_sure:
                self._depart(self.catalog.play(statement), statement)
        return []

    def _depart(self, departures: list[Departure], statement: Statement[Operation]) -> None:
        self.ledger.drop([old for old, new in departures if not new])
        for old, new in departures:
            self.left_in[old] = statement.label
            files = self._places.pop(old, None)
            if new and files:
                self._places[new] = files
            if new and self.ledger.knows_all_of(old):
                self.ledger.rename(old, new)
            elif new:
                self.ledger.fill(new, {old: Feed(is_complete=False)})

    def _copy(
        self, old: TableName, new: TableName, statement: Statement[Operation], effect: Effect, kind: str | None = None
    ) -> None:
        """Let a table feed its new name. That stands for a rename where its lineage is stored, and cannot be moved."""
        write = Write(mention(new), effect, all_of(mention(old)), table_type=kind, takes_any_shape=kind is not None)
        self._follow(write, statement._replace(operation=write), is_rename=True)

    def _swap(self, swap: operations.Swap, statement: Statement[Operation], is_sure: bool) -> None:
        one, other = swap.table, swap.other
        if is_sure and self.ledger.knows_all_of(one) and self.ledger.knows_all_of(other):
            for old, new in ((one, _SWAPPING), (other, one), (_SWAPPING, other)):
                self.ledger.rename(old, new)
        else:
            self._copy(other, one, statement, Effect.INSERTS_BY_NAME)
            self._copy(one, other, statement, Effect.INSERTS_BY_NAME)
        if is_sure:
            self.catalog.play(statement)

    def _alter(self, operation: operations.Alteration, statement: Statement[Operation], is_sure: bool) -> None:
        table = operation.table
        if isinstance(operation, operations.RenameColumn) and operation.new_name.strip('"').lower() == operation.column:
            return  # lineage does not heed letter case
        if isinstance(operation, operations.RenameColumn) and not is_sure:
            raise Unreadable("a column's rename is not followed in a log, or where it may not run")
        if is_sure and isinstance(operation, operations.DropColumn):
            self.narrowed.add(table)
        is_followed = is_sure and self.ledger.knows_all_of(table) and self.catalog.columns_of(table)
        dropped_views = self.catalog.play(statement)
        if is_sure:
            self._depart(dropped_views, statement)
        match operation:
            case operations.RenameColumn(column=old, new_name=new) if is_followed:
                self.ledger.rename_column(table, old, new)
            case operations.RenameColumn(column=old):
                raise Unreadable(f"{table.dotted}.{old} is renamed, and the lineage that it had keeps the old name")
            case operations.DropColumn(column=column) if is_followed:
                self.ledger.drop_column(table, column)

    def _locate(self, write: Write, default: TableName) -> None:
        self._places[table_name(write.target, default)] = [table_name(source, default) for source in write.sources]

    def _follow(self, write: Write, statement: Statement[Operation], is_rename: bool = False) -> list[str]:
        catalog, ledger, default = self.catalog, self.ledger, statement.default
        target, feeds, doubts, traced = table_name(write.target, default), Feeds(), [], None
        is_made = target in ledger.temporary if write.is_temporary else ledger.has_made(target)
        if write.may_exist and is_made:
            statement = statement._replace(is_conditional=True)  # which of the two runs first is not known
        if write.query:
            traced = catalog.trace(write.query, default)
            lineage = catalog.as_written_to(traced, write, target)
            doubts = [*filter(None, [write.doubt]), *lineage.doubts]
            feeds = self._feeds(lineage, write, target, not doubts)
        for named in write.sources:
            add_feeds(feeds, ledger.through_temporary(table_name(named, default), Feed(is_complete=False)))
        self._join_places(write, feeds, default)
        if write.effect is not Effect.DEFINES:
            ledger.fill(target, feeds)
            return doubts
        other = catalog.table(target) if statement.is_conditional and is_made else None
        ledger.define(target, Definition(write.table_type, feeds), write, statement.is_conditional, is_rename)
        # What is stored may come from an earlier version of this very statement, so IF NOT EXISTS does not spare it.
        catalog.play(statement._replace(operation=write._replace(may_exist=write.may_exist and is_made)), traced)
        if other and (table := catalog.table(target)):  # it has the columns of either branch
            table.columns = table.columns | other.columns
        return doubts

    def _join_places(self, write: Write, feeds: Feeds, default: TableName) -> None:
        """Join a stage or an external table to the files that the statement writes or reads through it."""
        target = table_name(write.target, default)
        for whole in self._places.get(target, ()) if write.query else ():
            files = part_meant(whole, write.target)
            passed_on = feeds if target in self.ledger.temporary else {target: Feed(is_complete=False)}
            add_feeds(self.ledger.additions.setdefault(files, {}), passed_on.items())
        for named in [*write.sources, *(write.query.find_all(exp.Table) if write.query else ())]:
            stage = table_name(named, default)
            for whole in self._places.get(stage, ()):
                if (files := part_meant(whole, named)) != whole and stage not in self.ledger.temporary:
                    self.ledger.additions.setdefault(stage, {})[files] = Feed(is_complete=False)

    def _feeds(self, lineage: QueryLineage, write: Write, target: TableName, is_complete: bool) -> Feeds:
        feeds, effect = Feeds(), write.effect
        star = Binding.STAR if write.takes_any_shape else Binding.FIXED_STAR
        for source, mappings in mappings_by_table(lineage, star).items():
            made = self.ledger.temporary.get(source)
            made = made or (None if write.is_temporary else self.ledger.definitions.get(source))
            if source == target and made and effect is Effect.DEFINES:
                # It reworks what this script made, so it is that table's sources that it reads.
                add_feeds(feeds, through(made.feeds, Feed(mappings, is_complete)))
                continue
            if source == target and effect is Effect.UPDATES and source not in self.ledger.temporary:
                mappings = [m for m in mappings if _moves_data_within(m, has_other_tables=len(lineage.tables) > 1)]
                if not mappings:
                    continue
            add_feeds(feeds, self.ledger.through_temporary(source, Feed(mappings, is_complete)))
        return feeds


def mention(name: TableName) -> exp.Table:
    table = exp.table_(name.table, name.schema, name.database, quoted=True)
    table.meta[STATED_NAME] = name
    return table


def _moves_data_within(mapping: ColumnMapping, has_other_tables: bool) -> bool:
    """Of an update's use of its own table. Matching its rows to another table's would give every MERGE a self edge."""
    if mapping.destination_column is None:
        return not mapping.is_unused and not has_other_tables
    return mapping.destination_column != mapping.source_column.lower()
