"""The lineage that a script's statements add up to, each seeing the tables that earlier ones made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.ingest.sql.feeds import Feed, Feeds, add_feeds, through
from lineage_gql.ingest.sql.locations import part_meant
from lineage_gql.ingest.sql.procedural.variables import prefer_columns
from lineage_gql.ingest.sql.query.analysis import QueryLineage, analyse
from lineage_gql.ingest.sql.query.mappings import mappings_by_table
from lineage_gql.ingest.sql.query.relation import ColumnsOf
from lineage_gql.ingest.sql.syntax import table_name
from lineage_gql.ingest.sql.write import Effect, Write
from lineage_gql.model.entities import UNUSED, ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName


class Definition(NamedTuple):
    table_type: str | None
    columns: Sequence[str] | None
    feeds: Feeds


class Tracker:
    def __init__(self, dialect: Dialect, stored_columns: ColumnsOf, definitions_add_up: bool) -> None:
        self._definitions_add_up = definitions_add_up
        self._dialect = dialect
        self._stored_columns = stored_columns
        self._temporary: dict[TableName, Definition] = {}
        self._altered: dict[TableName, Sequence[str]] = {}  # the columns of stored tables, as this script leaves them
        self._readers: dict[TableName, set[TableName]] = {}  # the other tables that each has fed
        self._places: dict[TableName, list[TableName]] = {}  # where a stage or an external table keeps its files
        self._new: set[TableName] = set()  # made here, so that this script knows all that they hold
        self._dropped_after_use: set[TableName] = set()
        self.dropped: set[TableName] = set()  # whose stored inputs are gone
        self.definitions: dict[TableName, Definition] = {}
        self.declarations: dict[TableName, Definition] = {}  # which leave stored lineage as it is
        self.additions: dict[TableName, Feeds] = {}

    def take(self, write: Write, default: TableName) -> list[str]:
        """Returns why the statement's column lineage is incomplete."""
        target = table_name(write.target, default)
        if write.effect in (Effect.ADDS_COLUMNS, Effect.DROPS_COLUMNS):
            self._alter(target, write)
            return []
        if write.effect is Effect.DROPS:
            # In a log, a DROP may have come before the statements that it seems to undo.
            if not (write.is_conditional or self._definitions_add_up):
                self._drop(target, write.is_temporary)
            return []
        if write.effect is Effect.LOCATES:
            self._places[target] = [table_name(source, default) for source in write.sources]
            return []
        columns, feeds, doubts = list(write.columns), Feeds(), []
        if write.query:
            prefer_columns(write.query, lambda table: self._columns_of(table_name(table, default)))
            lineage = self._named(analyse(write.query, self._dialect, self._columns_of, default), write, target)
            columns = lineage.result.names or []
            doubts = [*filter(None, [write.doubt]), *lineage.doubts]
            feeds = self._feeds(lineage, write, target, not doubts)
        elif write.like:
            taken = self._columns_of(table_name(write.like, default))
            columns = [*taken, *columns] if taken else []
        for mention in write.sources:
            add_feeds(feeds, self._through_temporary(table_name(mention, default), Feed(is_complete=False)))
        for source in feeds.keys() - {target}:
            self._readers.setdefault(source, set()).add(target)
        self._join_places(write, feeds, default)

        if write.effect is Effect.DEFINES:
            self._define(target, Definition(write.table_type, columns or None, feeds), write)
        elif target in self._temporary:
            add_feeds(self._temporary[target].feeds, feeds.items())
        else:
            add_feeds(self.additions.setdefault(target, {}), feeds.items())
        return doubts

    def finish(self) -> None:
        """Keep the stored lineage of each table that was dropped and then refilled from a copy of itself."""
        for table in filter(self._feeds_itself, self._dropped_after_use):
            self.dropped.discard(table)
            if definition := self.definitions.pop(table, None):
                self.declarations[table] = definition
                add_feeds(self.additions.setdefault(table, {}), definition.feeds.items())

    def _feeds_itself(self, table: TableName) -> bool:
        upstream, pending = set[TableName](), [table]
        while pending:
            sources = {source for feeds in self._feeds_into(pending.pop()) for source in feeds}
            pending += sources - upstream
            upstream |= sources
        return table in upstream

    def _feeds_into(self, table: TableName) -> list[Feeds]:
        """Return what the table's definition has given it, and what other statements have."""
        made = self._temporary.get(table) or self.definitions.get(table)
        return [made.feeds if made else {}, self.additions.get(table, {})]

    def _drop(self, table: TableName, only_temporary: bool) -> None:
        """Forget what fed the table, once it has been passed on to the tables that were filled from it."""
        if self._temporary.pop(table, None) or only_temporary:
            return
        held = Feeds()
        for feeds in self._feeds_into(table):
            add_feeds(held, feeds.items())
        if table in self._new and (rework := held.pop(table, None)):
            add_feeds(held, list(through(held, rework)))
        if readers := self._readers.pop(table, None):
            self._dropped_after_use.add(table)
        for reader in readers or ():
            self._pass_on(table, held, reader)
        for made in (self.definitions, self.declarations, self.additions, self._altered, self._places):
            made.pop(table, None)
        self._new.discard(table)
        self.dropped.add(table)

    def _pass_on(self, dropped: TableName, held: Feeds, reader: TableName) -> None:
        made = self.definitions.get(reader)
        if made and made.table_type == "view":
            return  # it holds no rows, and goes on naming the table
        for feeds in self._feeds_into(reader):
            if feed := feeds.pop(dropped, None) if dropped in self._new else feeds.get(dropped):
                add_feeds(feeds, list(through(held, feed)))
        for source in held:
            self._readers.setdefault(source, set()).add(reader)

    def _join_places(self, write: Write, feeds: Feeds, default: TableName) -> None:
        """Join a stage or an external table to the files that the statement writes or reads through it."""
        target = table_name(write.target, default)
        for whole in self._places.get(target, ()) if write.query else ():
            files = part_meant(whole, write.target)
            passed_on = feeds if target in self._temporary else {target: Feed(is_complete=False)}
            add_feeds(self.additions.setdefault(files, {}), passed_on.items())
        for mention in [*write.sources, *(write.query.find_all(exp.Table) if write.query else ())]:
            stage = table_name(mention, default)
            for whole in self._places.get(stage, ()):
                if (files := part_meant(whole, mention)) != whole and stage not in self._temporary:
                    self.additions.setdefault(stage, {})[files] = Feed(is_complete=False)

    def _feeds(self, lineage: QueryLineage, write: Write, target: TableName, is_complete: bool) -> Feeds:
        feeds, effect = Feeds(), write.effect
        for source, mappings in mappings_by_table(lineage, _star_binding(write)).items():
            made = self._temporary.get(source) or self.definitions.get(source)
            if source == target and made and effect is Effect.DEFINES:
                # It reworks what this script made, so it is that table's sources that it reads.
                add_feeds(feeds, through(made.feeds, Feed(mappings, is_complete)))
                continue
            if source == target and effect is Effect.UPDATES and source not in self._temporary:
                mappings = [m for m in mappings if _moves_data_within(m, has_other_tables=len(lineage.tables) > 1)]
                if not mappings:
                    continue
            add_feeds(feeds, self._through_temporary(source, Feed(mappings, is_complete)))
        return feeds

    def _define(self, target: TableName, definition: Definition, write: Write) -> None:
        made = self._temporary if write.is_temporary else self.definitions
        if write.is_conditional and target in made:
            add_feeds(definition.feeds, made[target].feeds.items())
            if other_columns := made[target].columns:
                columns = definition.columns and list(dict.fromkeys([*definition.columns, *other_columns]))
                definition = definition._replace(columns=columns)
        if write.is_temporary:
            self._temporary[target] = definition
            return
        earlier = self.definitions.get(target)
        # A table made from itself, or from a copy that takes its name, still holds what its old sources gave it.
        is_rebuilt = write.is_rename or target in definition.feeds
        if write.query:
            self._temporary.pop(target, None)
        if not (write.may_exist or target in definition.feeds or target in self._readers):
            self._new.add(target)
        is_replaced = (write.query or (write.sources and not write.may_exist)) and (earlier or not is_rebuilt)
        if not is_replaced:
            self.declarations[target] = definition
        else:
            # What a scratch table held before has gone on to the tables that read it.
            if earlier and (is_rebuilt or (target in self._readers and earlier.table_type != "view")):
                add_feeds(definition.feeds, earlier.feeds.items())
            self.definitions[target] = definition
        if self._definitions_add_up or not is_replaced:
            add_feeds(self.additions.setdefault(target, {}), definition.feeds.items())

    def _alter(self, target: TableName, write: Write) -> None:
        if not (known := self._columns_of(target)):
            return
        named = {name.lower() for name in write.columns}
        if write.effect is Effect.DROPS_COLUMNS:
            columns = [name for name in known if name.lower() not in named]
        else:
            columns = list({name.lower(): name for name in [*known, *write.columns]}.values())
        for made in (self._temporary, self.definitions, self.declarations):
            if target in made:
                made[target] = made[target]._replace(columns=columns)
                return
        self._altered[target] = columns

    def _columns_of(self, table: TableName) -> Sequence[str] | None:
        made = self._temporary.get(table) or self.definitions.get(table) or self.declarations.get(table)
        return made.columns if made else self._altered.get(table) or self._stored_columns(table)

    def _named(self, lineage: QueryLineage, write: Write, target: TableName) -> QueryLineage:
        """With the result's columns called as the target calls them."""
        names = write.columns
        if write.effect is Effect.INSERTS and not names:
            partition = write.target.args.get("partition")
            fixed = {part.this.name.lower() for part in partition.find_all(exp.EQ)} if partition else set()
            names = [name for name in self._columns_of(target) or () if name.lower() not in fixed]
            if not names:
                lineage.doubts.append(f"the columns of {target.dotted} are not known, so the query's names stand in")
        return lineage.filling(names)

    def _through_temporary(self, source: TableName, feed: Feed) -> Iterator[tuple[TableName, Feed]]:
        """A temporary table is no asset: what reads it reads its sources."""
        return through(self._temporary[source].feeds, feed) if source in self._temporary else iter([(source, feed)])


def _star_binding(write: Write) -> Binding:
    """Say what a * binds: only a table that is made from its query alone takes whatever columns there are."""
    return Binding.STAR if write.takes_any_shape or write.is_rename else Binding.FIXED_STAR


def _moves_data_within(mapping: ColumnMapping, has_other_tables: bool) -> bool:
    """Of an update's use of its own table. Matching its rows to another table's would give every MERGE a self edge."""
    if mapping.destination_column is None:
        return mapping.transformation != UNUSED and not has_other_tables
    return mapping.destination_column != mapping.source_column.lower()
