"""The lineage of a log's statements: many sessions, played in turn on one catalog."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import Dialect
from sqlglot.dialects import Postgres, SQLite

from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.catalog import Departure
from lineage_gql.sql.feeds import Feed, Feeds, add_feeds
from lineage_gql.sql.operations import Effect, Operation, Statement, Write, tables_named
from lineage_gql.sql.query.analysis import QueryLineage
from lineage_gql.sql.syntax import all_of, table_name
from lineage_gql.sql.tables import Place, StoredTable
from lineage_gql.sql.timeline import Life, Moment, Timeline
from lineage_gql.sql.tracker import Tracker, mention

_TEMPORARY_SCHEMA = "pg_temp"


class Turn(NamedTuple):
    """Who runs a statement, and when."""

    session: Hashable
    at: int | None
    is_own_session: bool = True  # False: it stands for all the sessions of a user
    is_in_order: bool = True  # False: it may have run before or after its neighbours
    is_cut: bool = False  # the rest of its text may read anything


@dataclass
class _Session:
    tables: dict[TableName, Life] = field(default_factory=dict)
    places: dict[TableName, Place] = field(default_factory=dict)
    schemas: dict[str, dict[str | None, None]] = field(default_factory=lambda: defaultdict(dict))
    namesakes: dict[str, dict[TableName, None]] = field(default_factory=dict)  # the full names of each bare one

    def put(self, name: TableName, table: Life) -> None:
        table.name, self.tables[name] = name, table
        self.namesakes.setdefault(name.table, {})[name] = None


class _Traced(NamedTuple):
    write: Write  # with its query as the analysis left it
    lineage: QueryLineage | None
    feeds: Feeds
    doubts: list[str]


class LogTracker(Tracker):
    """Keeps lineage in a `Timeline`. A statement is analysed again only when its tables have other columns."""

    def __init__(self, dialect: Dialect, stored_tables: Iterable[StoredTable]) -> None:
        super().__init__(dialect, stored_tables, definitions_add_up=False)
        self.timeline = Timeline(views_follow_renames=isinstance(dialect, Postgres | SQLite))
        self._sessions: dict[Hashable, _Session] = defaultdict(_Session)
        self._session, self._turn, self._moment = _Session(), Turn(None, None), Moment(0, None)
        self._names: dict[int, tuple[Write, list[TableName]]] = {}  # that each write names, by its id
        self._traced: dict[Hashable, _Traced] = {}
        self._result: Life | None = None
        self._default = TableName(None, None, "")  # of the statement at hand

    def begin(self, turn: Turn, result: Life | None = None) -> None:
        """Say whose statements come next. With a `result`, they are queries that fill it."""
        self._turn, self._session, self._result = turn, self._sessions[turn.session], result
        self.catalog.places.temporary = self._session.places
        self.catalog.places.temporary_schemas = self._session.schemas

    def temporary_tables(self, session: Hashable, names: Iterable[str]) -> list[Life]:
        """Return those of a session's temporary tables that have one of these bare names."""
        if not ((own := self._sessions.get(session)) and own.tables):
            return []
        return [own.tables[name] for bare in names for name in own.namesakes.get(bare, ()) if name in own.tables]

    def take(self, statement: Statement[Operation]) -> list[str]:
        self._moment, self._default = Moment(self._moment.turn + 1, self._turn.at), statement.default
        if self._turn.is_cut or not self._turn.is_in_order:
            statement = statement._replace(is_conditional=True)
        written, statement = statement.operation, self.catalog.resolve(statement)
        operation, is_sure = self.catalog.meaning_of(statement), not statement.is_conditional
        match operation:
            case Write(effect=Effect.LOCATES):
                self._locate(operation, statement.default)
            case Write():
                assert isinstance(written, Write)
                return self._write(self._trace(written, operation, statement), statement)
            case operations.Rename(old, new) if old == new:
                pass
            case operations.Rename(old, new) if not is_sure:
                self._fill(self._life(new), {old: self._all_of(old, statement)})
            case operations.Swap(one, other) if not is_sure:
                for source, target in ((one, other), (other, one)):
                    self._fill(self._life(target), {source: self._all_of(source, statement)})
            case operations.Swap(one, other):
                self._move([Departure(one, other), Departure(other, one)], statement)
                self.catalog.play(statement)
            case operations.Drop(name) if is_sure and (table := self._session.tables.get(name)) and table.makers > 1:
                table.makers -= 1
            case _ if isinstance(operation, operations.Alteration):
                self._alter(operation, statement, is_sure=False)
            case _ if is_sure:
                self._move(self.catalog.play(statement), statement)
        return []

    def _trace(self, written: Write, write: Write, statement: Statement[Operation]) -> _Traced:
        """Analyse a write, given also as it was written, before its names were looked up."""
        if id(written) not in self._names:
            self._names[id(written)] = written, list(tables_named([statement._replace(operation=written)]))
        names = self._names[id(written)][1] if write is written else list(tables_named([statement]))
        names = names[1:] if write.effect is Effect.DEFINES else names  # what it replaces has no say
        key = id(written), *((name, *(self.catalog.columns_of(name) or ())) for name in names)
        if key not in self._traced:
            target, default = table_name(write.target, statement.default), statement.default
            write, traced, feeds, doubts = write._replace(query=write.query and write.query.copy()), None, Feeds(), []
            if write.query:
                traced = self.catalog.trace(write.query, default)
                lineage = self.catalog.as_written_to(traced, write, target)
                doubts = [*filter(None, [write.doubt]), *lineage.doubts]
                feeds = self._feeds(lineage, write, target, not doubts)
            add_feeds(feeds, [(table_name(source, default), Feed(is_complete=False)) for source in write.sources])
            self._traced[key] = _Traced(write, traced, feeds, doubts)
        return self._traced[key]

    def _write(self, traced: _Traced, statement: Statement[Operation]) -> list[str]:
        write, feeds, default = traced.write, traced.feeds, statement.default
        name = table_name(write.target, default)
        if self._turn.is_cut:
            feeds = {source: Feed(feed.mappings, is_complete=False) for source, feed in feeds.items()}
        if self._result:
            self._fill(self._result, feeds)
        elif write.effect is not Effect.DEFINES:
            for table in self._meant_by(name):
                self._fill(table, feeds)
        else:
            is_postgres = isinstance(self.catalog.dialect, Postgres)
            if is_postgres and write.table_type == "view" and not self._session.tables.keys().isdisjoint(feeds):
                write = write._replace(is_temporary=True)  # as a view over a temporary table is there
            if is_postgres and write.is_temporary:  # there `public.t` is never it
                name = name._replace(schema=_TEMPORARY_SCHEMA)
                write = write._replace(target=mention(name))
            self._define(name, statement._replace(operation=write), write, feeds, traced.lineage)
        if self._places:
            self._join_places(write, feeds, default)
            while self.ledger.additions:
                place, more = self.ledger.additions.popitem()
                self._fill(self._life(place), more)
        return traced.doubts

    def _define(
        self, name: TableName, statement: Statement[Operation], write: Write, feeds: Feeds, lineage: QueryLineage | None
    ) -> None:
        former = (self._session.tables if write.is_temporary else self.timeline.tables).get(name)
        is_shared = write.is_temporary and not self._turn.is_own_session
        may_be_there = former is not None or not (write.is_temporary or name in self.timeline.begun_at)
        adds_up = may_be_there and (statement.is_conditional or write.may_exist or is_shared)
        table = (former or self.timeline.table(name)) if adds_up else Life(name, is_temporary=write.is_temporary)
        table.table_type, sources = write.table_type, len(table.inputs)
        self._fill(table, feeds)  # before it takes the name, which its query may read
        if is_shared:
            table.makers += 1
            table.is_mixed |= adds_up and len(table.inputs) > sources
        if write.is_temporary:
            self._session.put(name, table)
        elif not adds_up:
            self.timeline.put(name, table, self._turn.at)
        before = self.catalog.table(name) if adds_up and former else None
        self.catalog.play(statement, lineage)
        if before and (after := self.catalog.table(name)):  # it has the columns of either
            after.columns = after.columns | before.columns

    def _fill(self, table: Life, feeds: Feeds) -> None:
        for name, feed in feeds.items():
            sources = self._meant_by(name)
            for source in sources:
                sure = feed if len(sources) == 1 else Feed(feed.mappings, is_complete=False)
                table.take(source, sure, self._moment, self._turn.is_in_order)

    def _life(self, name: TableName) -> Life:
        return self._session.tables.get(name) or self.timeline.table(name)

    def _meant_by(self, name: TableName) -> list[Life]:
        """Return the table of a name. A temporary one that may be another session's does not hide a real one."""
        table = self._life(name)
        if table.is_temporary and not self._turn.is_own_session:
            real = name._replace(schema=self._default.schema) if name.schema == _TEMPORARY_SCHEMA else name
            if real in self.timeline.tables or any(place.table for place in self.catalog.places.lasting(real)):
                return [table, self.timeline.table(real)]
        return [table]

    def _move(self, departures: list[Departure], statement: Statement[Operation]) -> None:
        """Drop and rename tables, all at once."""
        timeline, at, moving = self.timeline, self._turn.at, []
        for old, new in departures:
            table = self._life(old)
            if new and table.is_older:  # what fed it is stored under the old name
                stored = Life(old, is_older=True, is_gone=True)
                table.take(stored, self._all_of(old, statement, new), self._moment, is_in_order=False)
                table.is_older = False
            moving.append((table, new))
        for table, new in moving:
            if table.is_temporary:
                del self._session.tables[table.name]
            else:
                timeline.put(table.name, None, at)
                table.is_gone = not new
        for table, new in moving:
            if new and table.is_temporary:
                self._session.put(new, table)
            elif new:
                timeline.put(new, table, at)

    def _all_of(self, name: TableName, statement: Statement[Operation], now_called: TableName | None = None) -> Feed:
        """Return how a table feeds a whole copy of it."""
        name = name if self.catalog.table(name) else now_called or name
        write = Write(mention(name), Effect.INSERTS_BY_NAME, query := all_of(mention(name)), takes_any_shape=True)
        return self._feeds(self.catalog.trace(query, statement.default), write, name, is_complete=True)[name]
