"""The lineage that a script's statements add up to, each seeing the tables that earlier ones made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.ingest.sql.analysis import QueryLineage, analyse
from lineage_gql.ingest.sql.feeds import Feed, Feeds, add_feeds, through
from lineage_gql.ingest.sql.mappings import mappings_by_table
from lineage_gql.ingest.sql.relation import ColumnsOf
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
        self._read: set[TableName] = set()  # by a statement that writes another table
        self.definitions: dict[TableName, Definition] = {}
        self.declarations: dict[TableName, Definition] = {}  # which leave stored lineage as it is
        self.additions: dict[TableName, Feeds] = {}

    def take(self, write: Write, default: TableName) -> list[str]:
        """Returns why the statement's column lineage is incomplete."""
        target = table_name(write.target, default)
        if write.effect in (Effect.ADDS_COLUMNS, Effect.DROPS_COLUMNS):
            self._alter(target, write)
            return []
        columns, feeds, doubts = list(write.columns), Feeds(), []
        if write.query:
            lineage = self._named(analyse(write.query, self._dialect, self._columns_of, default), write, target)
            columns = lineage.result.names or []
            doubts = [*lineage.doubts, *filter(None, [write.doubt])]
            feeds = self._feeds(lineage, write, target, not doubts)
        elif write.like:
            taken = self._columns_of(table_name(write.like, default))
            columns = [*taken, *columns] if taken else []

        if write.effect is Effect.DEFINES:
            self._define(target, Definition(write.table_type, columns or None, feeds), write)
        elif target in self._temporary:
            add_feeds(self._temporary[target].feeds, feeds.items())
        else:
            add_feeds(self.additions.setdefault(target, {}), feeds.items())
        return doubts

    def _feeds(self, lineage: QueryLineage, write: Write, target: TableName, is_complete: bool) -> Feeds:
        feeds, effect = Feeds(), write.effect
        for source, mappings in mappings_by_table(lineage, _star_binding(write)).items():
            if source != target:
                self._read.add(source)
            elif (made := self._temporary.get(source) or self.definitions.get(source)) and effect is Effect.DEFINES:
                # It reworks what this script made, so it is that table's sources that it reads.
                add_feeds(feeds, through(made.feeds, Feed(mappings, is_complete)))
                continue
            elif effect is Effect.UPDATES and source not in self._temporary:
                mappings = [m for m in mappings if _moves_data_within(m, has_other_tables=len(lineage.tables) > 1)]
                if not mappings:
                    continue
            add_feeds(feeds, self._through_temporary(source, Feed(mappings, is_complete)))
        return feeds

    def _define(self, target: TableName, definition: Definition, write: Write) -> None:
        if write.is_temporary:
            self._temporary[target] = definition
            return
        earlier = self.definitions.get(target)
        # A table made from itself, or from a copy that takes its name, still holds what its old sources gave it.
        is_rebuilt = write.is_rename or target in definition.feeds
        if write.query:
            self._temporary.pop(target, None)
        if not write.query or (is_rebuilt and not earlier):
            self.declarations[target] = definition
        else:
            # What a scratch table held before has gone on to the tables that read it.
            if earlier and (is_rebuilt or (target in self._read and earlier.table_type != "view")):
                add_feeds(definition.feeds, earlier.feeds.items())
            self.definitions[target] = definition
        if self._definitions_add_up or (is_rebuilt and not earlier):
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
    is_reshaped = write.effect is Effect.DEFINES and write.table_type != "view" and not write.columns
    return Binding.STAR if is_reshaped else Binding.FIXED_STAR


def _moves_data_within(mapping: ColumnMapping, has_other_tables: bool) -> bool:
    """Of an update's use of its own table. Matching its rows to another table's would give every MERGE a self edge."""
    if mapping.destination_column is None:
        return mapping.transformation != UNUSED and not has_other_tables
    return mapping.destination_column != mapping.source_column.lower()
