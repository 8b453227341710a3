"""The lineage of each of a script's writes, which sees the tables that earlier ones made."""

from collections.abc import Sequence

from sqlglot import Dialect, exp

from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName
from lineage_gql.sql.catalog import Catalog, Definition
from lineage_gql.sql.feeds import Feed, Feeds, add_feeds, through
from lineage_gql.sql.locations import part_meant
from lineage_gql.sql.operations import Effect, Statement, Write
from lineage_gql.sql.procedural.variables import prefer_columns
from lineage_gql.sql.query.analysis import QueryLineage, analyse, mappings_by_table
from lineage_gql.sql.query.relation import ColumnsOf
from lineage_gql.sql.syntax import table_name


class Tracker:
    def __init__(self, dialect: Dialect, stored_columns: ColumnsOf, definitions_add_up: bool) -> None:
        self._dialect = dialect
        self._definitions_add_up = definitions_add_up
        self._places: dict[TableName, list[TableName]] = {}  # where a stage or an external table keeps its files
        self.catalog = Catalog(stored_columns, definitions_add_up)

    def foresee_places(self, statements: Sequence[Statement]) -> None:
        """Note the first place of each stage and external table, since a write to it may be read before its CREATE."""
        for statement in reversed(statements):
            if statement.write.effect is Effect.LOCATES:
                self._locate(statement.write, statement.default)

    def take(self, write: Write, default: TableName) -> list[str]:
        """Enter a write in the catalog, and return why its column lineage is incomplete."""
        target = table_name(write.target, default)
        if write.effect in (Effect.ADDS_COLUMNS, Effect.DROPS_COLUMNS):
            self.catalog.alter(target, write)
        elif write.effect is Effect.LOCATES:
            self._locate(write, default)
        elif write.effect is not Effect.DROPS:
            return self._follow(write, target, default)
        # In a log, a DROP may have come before the statements that it seems to undo.
        elif not (write.is_conditional or self._definitions_add_up):
            self.catalog.drop(target, write.is_temporary)
            self._places.pop(target, None)
        return []

    def _locate(self, write: Write, default: TableName) -> None:
        self._places[table_name(write.target, default)] = [table_name(source, default) for source in write.sources]

    def _follow(self, write: Write, target: TableName, default: TableName) -> list[str]:
        catalog = self.catalog
        columns, feeds, doubts = list(write.columns), Feeds(), []
        if write.query:
            unsure = prefer_columns(write.query, lambda table: catalog.columns_of(table_name(table, default)))
            lineage = self._named(analyse(write.query, self._dialect, catalog.columns_of, default), write, target)
            columns = lineage.result.names or []
            doubts = [*filter(None, [write.doubt]), *lineage.doubts, *unsure]
            feeds = self._feeds(lineage, write, target, not doubts)
        elif write.like:
            taken = catalog.columns_of(table_name(write.like, default))
            columns = [*taken, *columns] if taken else []
        for mention in write.sources:
            add_feeds(feeds, catalog.through_temporary(table_name(mention, default), Feed(is_complete=False)))
        self._join_places(write, feeds, default)
        if write.effect is Effect.DEFINES:
            catalog.define(target, Definition(write.table_type, columns or None, feeds), write)
        else:
            catalog.fill(target, feeds)
        return doubts

    def _join_places(self, write: Write, feeds: Feeds, default: TableName) -> None:
        """Join a stage or an external table to the files that the statement writes or reads through it."""
        target = table_name(write.target, default)
        for whole in self._places.get(target, ()) if write.query else ():
            files = part_meant(whole, write.target)
            passed_on = feeds if target in self.catalog.temporary else {target: Feed(is_complete=False)}
            add_feeds(self.catalog.additions.setdefault(files, {}), passed_on.items())
        for mention in [*write.sources, *(write.query.find_all(exp.Table) if write.query else ())]:
            stage = table_name(mention, default)
            for whole in self._places.get(stage, ()):
                if (files := part_meant(whole, mention)) != whole and stage not in self.catalog.temporary:
                    self.catalog.additions.setdefault(stage, {})[files] = Feed(is_complete=False)

    def _feeds(self, lineage: QueryLineage, write: Write, target: TableName, is_complete: bool) -> Feeds:
        feeds, effect = Feeds(), write.effect
        for source, mappings in mappings_by_table(lineage, _star_binding(write)).items():
            made = self.catalog.temporary.get(source) or self.catalog.definitions.get(source)
            if source == target and made and effect is Effect.DEFINES:
                # It reworks what this script made, so it is that table's sources that it reads.
                add_feeds(feeds, through(made.feeds, Feed(mappings, is_complete)))
                continue
            if source == target and effect is Effect.UPDATES and source not in self.catalog.temporary:
                mappings = [m for m in mappings if _moves_data_within(m, has_other_tables=len(lineage.tables) > 1)]
                if not mappings:
                    continue
            add_feeds(feeds, self.catalog.through_temporary(source, Feed(mappings, is_complete)))
        return feeds

    def _named(self, lineage: QueryLineage, write: Write, target: TableName) -> QueryLineage:
        """Return the lineage with the result's columns called as the target calls them."""
        names = write.columns
        if write.effect is Effect.INSERTS and not names:
            partition = write.target.args.get("partition")
            fixed = {part.this.name.lower() for part in partition.find_all(exp.EQ)} if partition else set()
            names = [name for name in self.catalog.columns_of(target) or () if name.lower() not in fixed]
            if not names:
                lineage.doubts.append(f"the columns of {target.dotted} are not known, so the query's names stand in")
        return lineage.filling(names)


def _star_binding(write: Write) -> Binding:
    """Say what a * binds: only a table that is made from its query alone takes whatever columns there are."""
    return Binding.STAR if write.takes_any_shape or write.is_rename else Binding.FIXED_STAR


def _moves_data_within(mapping: ColumnMapping, has_other_tables: bool) -> bool:
    """Of an update's use of its own table. Matching its rows to another table's would give every MERGE a self edge."""
    if mapping.destination_column is None:
        return not mapping.is_unused and not has_other_tables
    return mapping.destination_column != mapping.source_column.lower()
