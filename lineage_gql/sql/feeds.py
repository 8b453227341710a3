"""How one table feeds another, how feeds chain through a table that is no asset, and the ledger of a script's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from lineage_gql.model.entities import ANY_COLUMN, UNUSED, ColumnMapping, distinct_mappings, strictest
from lineage_gql.model.kinds import Binding, Transformation
from lineage_gql.model.names import TableName

if TYPE_CHECKING:  # the repository chains feeds too, and starts without sqlglot
    from lineage_gql.sql.operations import Write


@dataclass
class Feed:
    """How one table feeds another."""

    mappings: list[ColumnMapping] = field(default_factory=list)
    is_complete: bool = True


Feeds = dict[TableName, Feed]


class Definition(NamedTuple):
    table_type: str | None
    feeds: Feeds


class Ledger:
    """What has fed each table that a script has made or filled so far."""

    def __init__(self, definitions_add_up: bool, views_follow_renames: bool) -> None:
        self._definitions_add_up = definitions_add_up
        self._views_follow_renames = views_follow_renames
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

    def define(
        self, target: TableName, definition: Definition, write: "Write", is_conditional: bool, is_rename: bool
    ) -> None:
        """Make a table, in the place of any that has its name."""
        self._note_reader(target, definition.feeds)
        made = self.temporary if write.is_temporary else self.definitions
        if is_conditional and target in made:
            add_feeds(definition.feeds, made[target].feeds.items())
        if write.is_temporary:
            self.temporary[target] = definition
            return
        earlier = self.definitions.get(target)
        # A table made from itself, or from a copy that takes its name, still holds what its old sources gave it.
        is_rebuilt = is_rename or target in definition.feeds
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

    def has_made(self, table: TableName) -> bool:
        return table in self.temporary or table in self.definitions or table in self.declarations

    def knows_all_of(self, table: TableName) -> bool:
        """Say whether all of a table's lineage is here, and none of it in what is stored."""
        return table in self.temporary or table in self._new

    def rename(self, old: TableName, new: TableName) -> None:
        """Give a table, of which all is known, another name in what feeds it and in what it has fed."""
        held = self._held_by(old)
        if old in self.temporary:
            self.temporary[new] = self.temporary.pop(old)
            self._note_reader(new, held)
            return
        if rework := held.pop(old, None):
            add_feeds(held, [(new, rework)])
        if new not in self._readers and new not in held.keys() - ({new} if rework else set()):
            self._new.add(new)
        for reader in self._followers(old):
            self._readers[old].discard(reader)
            for feeds in self._feeds_into(reader):
                if feed := feeds.pop(old, None):
                    add_feeds(feeds, [(new, feed)])
                    self._note_reader(reader, {new: feed})
        if not self._readers.get(old):
            self._readers.pop(old, None)
        # The name may be that of a stored table which it replaces, so it adds to what is stored.
        self.declarations[new] = Definition(self._type_of(old), {})
        self._forget(old)
        self.fill(new, held)

    def rename_column(self, table: TableName, old: str, new: str) -> None:
        """Rename a column of a table of which all is known."""
        for feeds in self._own_feeds(table):
            for feed in feeds.values():
                feed.mappings = [_between(m, m.source_column, new) if _fills(m, old) else m for m in feed.mappings]
        for reader in [] if table in self.temporary else [table, *self._followers(table)]:
            for feed in [feeds[table] for feeds in self._feeds_into(reader) if table in feeds]:
                feed.mappings = [_between(m, new, m.destination_column) if _reads(m, old) else m for m in feed.mappings]

    def drop_column(self, table: TableName, column: str) -> None:
        """Drop a column of a table of which all is known. What had fed it goes on to the tables that took it."""
        held = Feeds()
        for feeds in self._own_feeds(table):
            for source, feed in feeds.items():
                if lost := [m for m in feed.mappings if _fills(m, column)]:
                    add_feeds(held, [(source, Feed(lost, feed.is_complete))])
                    # The statement that filled it still names its source.
                    named = [ColumnMapping.of(m.source_column, None, UNUSED, m.binding) for m in lost]
                    feed.mappings = _without_needless_mentions([*(m for m in feed.mappings if m not in lost), *named])
        for reader in [] if table in self.temporary else list(self._readers.get(table, ())):
            for feeds in self._feeds_into(reader) if self._type_of(reader) != "view" else ():
                taken = [m for m in feeds[table].mappings if _reads(m, column)] if table in feeds else []
                if taken:
                    feeds[table].mappings = [m for m in feeds[table].mappings if m not in taken]
                    add_feeds(feeds, list(through(held, Feed(taken))))
                    self._note_reader(reader, held)

    def drop(self, tables: Sequence[TableName]) -> None:
        """Forget what fed the tables, once it has been passed on to those that were filled from them."""
        going = set(tables)
        for table in tables:
            if self.temporary.pop(table, None):
                continue
            held = self._held_by(table)
            if table in self._new and (rework := held.pop(table, None)):
                add_feeds(held, list(through(held, rework)))
            if readers := self._readers.pop(table, None):
                self._dropped_after_use.add(table)
            for reader in readers or ():
                # A view holds no rows, and goes on naming the table.
                if reader in going or self._type_of(reader) != "view":
                    self._pass_on(table, held, reader)
            self._forget(table)

    def finish(self) -> None:
        """Keep the stored lineage of each table that was dropped and then refilled from a copy of itself."""
        for table in filter(self._feeds_itself, self._dropped_after_use):
            self.dropped.discard(table)
            if definition := self.definitions.pop(table, None):
                self.declarations[table] = definition
                add_feeds(self.additions.setdefault(table, {}), definition.feeds.items())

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

    def _feeds_into(self, name: TableName) -> list[Feeds]:
        """Return what definitions and other statements have given the tables of a name, a temporary one's first."""
        made = filter(None, [self.temporary.get(name), self.definitions.get(name)])
        return [*(definition.feeds for definition in made), self.additions.get(name, {})]

    def _own_feeds(self, table: TableName) -> list[Feeds]:
        """Return those of the table that a name means now."""
        return self._feeds_into(table)[: 1 if table in self.temporary else None]

    def _held_by(self, table: TableName) -> Feeds:
        held = Feeds()
        for feeds in self._own_feeds(table):
            add_feeds(held, feeds.items())
        return held

    def _type_of(self, table: TableName) -> str | None:
        made = self.definitions.get(table) or self.declarations.get(table)
        return made.table_type if made else None

    def _followers(self, table: TableName) -> list[TableName]:
        """Return the readers that go on reading a table when it, or a column of it, is renamed."""
        readers = self._readers.get(table, ())
        return [reader for reader in readers if self._views_follow_renames or self._type_of(reader) != "view"]

    def _forget(self, table: TableName) -> None:
        for made in (self.definitions, self.declarations, self.additions):
            made.pop(table, None)
        self._new.discard(table)
        self.dropped.add(table)

    def _pass_on(self, dropped: TableName, held: Feeds, reader: TableName) -> None:
        for feeds in self._feeds_into(reader):
            if feed := feeds.pop(dropped, None) if dropped in self._new else feeds.get(dropped):
                add_feeds(feeds, list(through(held, feed)))
        for source in held:
            self._readers.setdefault(source, set()).add(reader)

    def _note_reader(self, reader: TableName, feeds: Feeds) -> None:
        for source in feeds.keys() - {reader}:
            self._readers.setdefault(source, set()).add(reader)


class _LaterMappings:
    """The mappings out of a table, by the column that each reads."""

    def __init__(self, mappings: Sequence[ColumnMapping]) -> None:
        self.all = mappings
        self._places: dict[str | None, list[int]] = {}  # wildcards are under None
        for place, mapping in enumerate(mappings):
            self._places.setdefault(None if mapping.is_wildcard else mapping.source_column.lower(), []).append(place)

    def reading(self, column: str) -> list[ColumnMapping]:
        """Return those that read a column, by name or by wildcard, in their order."""
        places = [*self._places.get(column.lower(), ()), *self._places.get(None, ())]
        return [self.all[place] for place in sorted(places)]


def add_feeds(feeds: Feeds, more: Iterable[tuple[TableName, Feed]]) -> None:
    """Add each feed to what its source already gives."""
    for source, feed in more:
        known = feeds.setdefault(source, Feed())
        known.mappings = _without_needless_mentions(distinct_mappings([*known.mappings, *feed.mappings]))
        known.is_complete &= feed.is_complete


def through(sources: Feeds, feed: Feed) -> Iterator[tuple[TableName, Feed]]:
    """Restate a feed out of a table as feeds out of that table's own sources."""
    later = _LaterMappings(feed.mappings)
    for origin, earlier in sources.items():
        mappings = [mapping for first in earlier.mappings for mapping in _chained(first, later)]
        yield origin, Feed(mappings, feed.is_complete and earlier.is_complete)


def _without_needless_mentions(mappings: Sequence[ColumnMapping]) -> list[ColumnMapping]:
    """Drop an UNUSED mapping where a use of the same column binds it as strictly."""
    used: dict[str, Binding] = {}
    for mapping in mappings:
        if not mapping.is_unused:
            used[mapping.source_column] = strictest(mapping.binding, used.get(mapping.source_column, mapping.binding))
    return [
        mapping
        for mapping in mappings
        if not mapping.is_unused
        or mapping.source_column not in used
        or strictest(mapping.binding, used[mapping.source_column]) != used[mapping.source_column]
    ]


def _chained(first: ColumnMapping, later: _LaterMappings) -> Iterator[ColumnMapping]:
    if first.destination_column is None:
        yield first
        return
    if first.binding in (Binding.NAMED, Binding.FIXED_STAR):  # its statement fails, whatever is read later
        yield ColumnMapping.of(first.source_column, None, UNUSED, first.binding)
    for then in later.all if _keeps_any_name(first) else later.reading(first.destination_column):
        source = then.source_column if _keeps_any_name(first) else first.source_column
        destination = first.destination_column if _keeps_any_name(then) else then.destination_column
        binding = then.binding if first.passes_loss_on else first.binding
        yield ColumnMapping.of(source, destination, _transformation(first, then), binding)


def _keeps_any_name(mapping: ColumnMapping) -> bool:
    return mapping.is_wildcard and mapping.destination_column == ANY_COLUMN


def _transformation(first: ColumnMapping, then: ColumnMapping) -> str | None:
    if then.destination_column is None:
        return then.transformation
    hiding_most_first = Transformation.COUNT, Transformation.HASH, Transformation.EXPRESSION
    return next((how.value for how in hiding_most_first if how in (first.transformation, then.transformation)), None)


def _reads(mapping: ColumnMapping, column: str) -> bool:
    return mapping.source_column.lower() == column


def _fills(mapping: ColumnMapping, column: str) -> bool:
    return (mapping.destination_column or "").lower() == column


def _between(mapping: ColumnMapping, source: str, destination: str | None) -> ColumnMapping:
    """Return a mapping with other ends, which may turn a copy into a rename."""
    return ColumnMapping.of(source, destination, _transformation(mapping, mapping), mapping.binding)
