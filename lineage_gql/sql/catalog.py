"""The tables that a script has made so far: their columns, and what has fed them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_gql.model.names import TableName
from lineage_gql.sql.feeds import Feed, Feeds, add_feeds, through
from lineage_gql.sql.operations import Effect, Write
from lineage_gql.sql.query.relation import ColumnsOf


class Definition(NamedTuple):
    table_type: str | None
    columns: Sequence[str] | None
    feeds: Feeds


class Catalog:
    def __init__(self, stored_columns: ColumnsOf, definitions_add_up: bool) -> None:
        self._stored_columns = stored_columns
        self._definitions_add_up = definitions_add_up
        self._altered: dict[TableName, Sequence[str]] = {}  # the columns of stored tables, as this script leaves them
        self._readers: dict[TableName, set[TableName]] = {}  # the other tables that each has fed
        self._new: set[TableName] = set()  # made here, so that this script knows all that they hold
        self._dropped_after_use: set[TableName] = set()
        self.temporary: dict[TableName, Definition] = {}
        self.dropped: set[TableName] = set()  # whose stored inputs are gone
        self.definitions: dict[TableName, Definition] = {}
        self.declarations: dict[TableName, Definition] = {}  # which leave stored lineage as it is
        self.additions: dict[TableName, Feeds] = {}

    def fill(self, target: TableName, feeds: Feeds) -> None:
        """Add to what feeds a table."""
        self._note_reader(target, feeds)
        known = self.temporary[target].feeds if target in self.temporary else self.additions.setdefault(target, {})
        add_feeds(known, feeds.items())

    def define(self, target: TableName, definition: Definition, write: Write) -> None:
        """Make a table, in the place of any that has its name."""
        self._note_reader(target, definition.feeds)
        made = self.temporary if write.is_temporary else self.definitions
        if write.is_conditional and target in made:
            add_feeds(definition.feeds, made[target].feeds.items())
            if other_columns := made[target].columns:
                columns = definition.columns and list(dict.fromkeys([*definition.columns, *other_columns]))
                definition = definition._replace(columns=columns)
        if write.is_temporary:
            self.temporary[target] = definition
            return
        earlier = self.definitions.get(target)
        # A table made from itself, or from a copy that takes its name, still holds what its old sources gave it.
        is_rebuilt = write.is_rename or target in definition.feeds
        if write.query:
            self.temporary.pop(target, None)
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

    def alter(self, target: TableName, write: Write) -> None:
        """Add or drop columns of a table whose columns are known."""
        if not (known := self.columns_of(target)):
            return
        named = {name.lower() for name in write.columns}
        if write.effect is Effect.DROPS_COLUMNS:
            columns = [name for name in known if name.lower() not in named]
        else:
            columns = list({name.lower(): name for name in [*known, *write.columns]}.values())
        for made in (self.temporary, self.definitions, self.declarations):
            if target in made:
                made[target] = made[target]._replace(columns=columns)
                return
        self._altered[target] = columns

    def drop(self, table: TableName, only_temporary: bool) -> None:
        """Forget what fed the table, once it has been passed on to the tables that were filled from it."""
        if self.temporary.pop(table, None) or only_temporary:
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
        for made in (self.definitions, self.declarations, self.additions, self._altered):
            made.pop(table, None)
        self._new.discard(table)
        self.dropped.add(table)

    def finish(self) -> None:
        """Keep the stored lineage of each table that was dropped and then refilled from a copy of itself."""
        for table in filter(self._feeds_itself, self._dropped_after_use):
            self.dropped.discard(table)
            if definition := self.definitions.pop(table, None):
                self.declarations[table] = definition
                add_feeds(self.additions.setdefault(table, {}), definition.feeds.items())

    def columns_of(self, table: TableName) -> Sequence[str] | None:
        """Return a table's columns at this point of the script, if they are known."""
        made = self.temporary.get(table) or self.definitions.get(table) or self.declarations.get(table)
        return made.columns if made else self._altered.get(table) or self._stored_columns(table)

    def through_temporary(self, source: TableName, feed: Feed) -> Iterator[tuple[TableName, Feed]]:
        """Restate a feed out of a temporary table, which is no asset, as feeds out of its sources."""
        return through(self.temporary[source].feeds, feed) if source in self.temporary else iter([(source, feed)])

    def _feeds_itself(self, table: TableName) -> bool:
        upstream, pending = set[TableName](), [table]
        while pending:
            sources = {source for feeds in self._feeds_into(pending.pop()) for source in feeds}
            pending += sources - upstream
            upstream |= sources
        return table in upstream

    def _feeds_into(self, table: TableName) -> list[Feeds]:
        """Return what the table's definition has given it, and what other statements have."""
        made = self.temporary.get(table) or self.definitions.get(table)
        return [made.feeds if made else {}, self.additions.get(table, {})]

    def _pass_on(self, dropped: TableName, held: Feeds, reader: TableName) -> None:
        made = self.definitions.get(reader)
        if made and made.table_type == "view":
            return  # it holds no rows, and goes on naming the table
        for feeds in self._feeds_into(reader):
            if feed := feeds.pop(dropped, None) if dropped in self._new else feeds.get(dropped):
                add_feeds(feeds, list(through(held, feed)))
        for source in held:
            self._readers.setdefault(source, set()).add(reader)

    def _note_reader(self, reader: TableName, feeds: Feeds) -> None:
        for source in feeds.keys() - {reader}:
            self._readers.setdefault(source, set()).add(reader)
