"""Scripts of SQL statements as batches. Parse first, so that the caller can look up the tables' columns."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqlglot.errors import ErrorLevel

from lineage_gql.errors import BadInput, LimitExceeded
from lineage_gql.importers.extracted import Extracted
from lineage_gql.importers.openlineage.events import Identity
from lineage_gql.importers.openlineage.naming import dataset_ref
from lineage_gql.importers.sql.logic import (
    Logic,
    edge_of,
    routine_logic,
    routine_ref,
    script_logic,
    sql_of,
    unread_mentions,
)
from lineage_gql.importers.sql.routines import RoutineKey, Routines, keys_meant
from lineage_gql.importers.sql.writers import writing_passages
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, Redefined, ResourceRef
from lineage_gql.model.entities import Column, Mention, StoredSql
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import FUNCTION, PROCEDURE, SCRIPT, TRIGGER, UNREAD
from lineage_gql.model.text import check_text
from lineage_gql.secrets import mask
from lineage_gql.settings import Settings
from lineage_gql.sql.catalog import Catalog
from lineage_gql.sql.dialects import dialect_named, known_name
from lineage_gql.sql.feeds import Definition, Feed, Feeds
from lineage_gql.sql.limits import PastLimit, StatementLimit
from lineage_gql.sql.locations import LOCAL, Location, is_place
from lineage_gql.sql.named import calls_in
from lineage_gql.sql.operations import (
    DefineRoutine,
    Drop,
    DropObject,
    Effect,
    Operation,
    Read,
    RenameObject,
    Statement,
    Unreadable,
    Write,
    tables_named,
    with_full_names,
)
from lineage_gql.sql.reader import Reader, Source
from lineage_gql.sql.recorder import Passage
from lineage_gql.sql.salvage import without_columns
from lineage_gql.sql.syntax import table_name, with_defaults
from lineage_gql.sql.tables import StoredTable
from lineage_gql.sql.tracker import Tracker


class _Defined(NamedTuple):
    """Fields of a `NodeWrite`."""

    stored_sql: Sequence[StoredSql] | None
    mentions: Sequence[Mention] | None


class Script:
    def __init__(
        self,
        sources: Iterable[Source],
        dialect: str | None,
        resource: ResourceRef,
        settings: Settings,
        variables: Mapping[str, str] | None = None,
        skip_oversized: bool = False,
    ) -> None:
        """Read the sources. One over the size limit is refused, or with `skip_oversized` is counted as unread."""
        self._dialect = dialect_named(dialect)
        self._resource = resource
        self._settings = settings
        self._dialect_name = known_name(dialect)
        self._sources: dict[str, Source] = {}  # by label
        self._stored: Mapping[NodeRef, Sequence[StoredSql]] = {}
        self._recalled: list[Passage] = []
        self._stand_ins: dict[NodeRef, TableName] = {}
        reader = Reader(self._dialect, variables or {}, settings.max_sql_bytes)
        for source in sources:
            self._sources[source.label] = source
            size = len(source.text.encode(errors="replace"))
            try:
                settings.enforce("max_sql_bytes", size, "bytes", source.label or "sql")
            except LimitExceeded as error:
                if not skip_oversized:
                    raise
                reader.recorder.give_up(source.label, source.label, Unreadable(error.cause))
                reader.recorder.end_passage("")
            else:
                reader.read(self._with_stand_in(source))
        self._assets = {table: ref for ref, table in self._stand_ins.items()}
        self._recorder = reader.recorder
        self._statements = self._recorder.as_written()
        self._relations: dict[TableName, None] = {}
        self._note_relations(self._statements)
        self._note_relations(_uses_in(self._recorder.passages))
        self.warnings = self._recorder.warnings
        self.unread = self._recorder.unread

    def _note_relations(self, statements: Iterable[Statement[Operation]]) -> None:
        named = tables_named(statements)
        self._relations |= dict.fromkeys(name for name in named if not (is_place(name) or name in self._assets))

    def redefined(self) -> Redefined:
        """Return the nodes whose stored SQL `recall` needs."""
        keys: list[RoutineKey] = []
        fired: dict[NodeRef, bool] = {}
        for step in (step for passage in self._recorder.passages for step in passage.steps):
            match operation := with_full_names(step.operation, step.default):
                case DefineRoutine():
                    keys.append(RoutineKey.of_definition(operation))
                    keys += [RoutineKey(FUNCTION, operation.function)] if operation.function else []
                    if (operation.returns or "").lower().endswith("trigger"):
                        fired[routine_ref(keys[-1], self._resource)] = True
                case DropObject() | RenameObject():
                    keys += keys_meant(operation)
                    fired |= {routine_ref(key, self._resource): True for key in keys_meant(operation)}
                case Drop(table, only_if_temporary=False):
                    fired[self._ref(table)] = True
                case Write(effect=Effect.DEFINES) if operation.target.name:
                    fired[self._ref(table_name(operation.target, step.default))] = False
        refs = [routine_ref(key, self._resource) for key in keys]
        refs += [self._source_ref(kind, label) for label in self._sources for kind in (SCRIPT, UNREAD)]
        refs += [ref for ref in fired if fired[ref]]
        usable = [ref for ref in dict.fromkeys(refs) if self._fault_in(NodeWrite(ref)) is None]
        return Redefined(usable, [ref for ref in usable if fired.get(ref)])

    def recall(self, stored: Mapping[NodeRef, Sequence[StoredSql]]) -> None:
        """Take in what earlier imports defined, so that this one can add an overload, drop one, or give it a trigger."""
        self._stored = stored
        reader = Reader(self._dialect, {}, self._settings.max_sql_bytes)
        for ref, parts in stored.items():
            for sql, _, database, path in parts if ref.object_type in (FUNCTION, PROCEDURE, TRIGGER) else ():
                setting = f"SET search_path = {', '.join(path)};" if len(path) > 1 else ""
                reader.read(Source(setting + sql, ref.object_id, database, next(iter(path), None)))
        self._recalled = reader.recorder.passages
        self._note_relations(_uses_in(self._recalled))

    def _with_stand_in(self, source: Source) -> Source:
        """Give a target that is no table a table's name, which no SQL can spell, for as long as it is analysed."""
        if not (source.target and source.target_type) or source.target_type.lower() in RELATION_TYPES:
            return source._replace(target_type=None)
        ref = NodeRef.of(self._resource, source.target_type, source.target)
        ref.check(self._settings)
        stand_in = self._stand_ins.setdefault(ref, TableName("\1", "asset", str(len(self._stand_ins))))
        return source._replace(target=stand_in.object_id)

    @property
    def has_writes(self) -> bool:
        """Tell whether any statement that was read writes or drops a table, or changes a routine."""
        steps = (step.operation for passage in self._recorder.passages for step in passage.steps)
        return any(isinstance(step, DefineRoutine | DropObject | RenameObject) for step in steps) or any(
            not (op.is_temporary if isinstance(op, Write) else op.only_if_temporary) for op in self._writes()
        )

    def _writes(self) -> list[Write | Drop]:
        return [s.operation for s in self._statements if isinstance(s.operation, Write | Drop)]

    def tables(self) -> list[NodeRef]:
        """Every relation that the statements may mean."""
        return [ref for ref in map(self._ref, self._relations) if self._fault_in(NodeWrite(ref)) is None]

    def extract(
        self,
        stored_columns: Mapping[NodeRef, Sequence[str]],
        producer: str = "sql",
        expire_at: int | None = None,
        is_custom: bool = False,
        as_events: bool = False,
    ) -> Extracted:
        """A table's definition is a snapshot, so that its last one holds. Other statements add up.

        With `as_events` they all do, for logs, which come in no sure order.
        """
        known = {name: columns for name in self._relations if (columns := stored_columns.get(self._ref(name)))}
        stored = (StoredTable(name, columns=dict.fromkeys(known[name]), has_all_columns=True) for name in known)
        tracker = Tracker(self._dialect, stored, as_events)
        defining_sql = {} if as_events else self._defining_sql()  # first, since tracing may rewrite a query
        untraced: set[str] = set()  # the places of writes
        tracker.foresee_places(self._statements)
        for statement in self._statements:
            try:
                doubts = _track(statement, tracker)
            except Exception as error:  # sqlglot's optimizer raises more than its own errors on odd SQL
                self._recorder.give_up(statement.place, statement.label, error)
                if isinstance(statement.operation, Write):
                    untraced.add(statement.place)
            else:
                self.warnings += [f"{statement.place}: column lineage is incomplete: {d}" for d in doubts[:1]]

        ledger = tracker.ledger
        ledger.finish()

        def batch(name: str, nodes: list[NodeWrite], feeds: Mapping[TableName, Feeds]) -> Batch:
            edges = [self._edge(s, t, feed, expire_at) for t, sources in feeds.items() for s, feed in sources.items()]
            usable = [n for n in nodes if self._is_usable(n)], [e for e in edges if self._is_usable(e)]
            return Batch(name, *usable, Lifetime.PERMANENT, is_custom, accumulate=True)

        batches, described = [], []
        definitions = {} if as_events else self._definitions(tracker, untraced)
        for target, definition in (ledger.declarations | ledger.definitions).items():
            node = self._node(target, definition, tracker.catalog.columns_of(target), expire_at)
            if target in definitions:
                node = replace(node, **definitions[target]._asdict())
            if as_events or target not in ledger.definitions:
                described.append(node)
                continue
            subject = f"{node.ref.object_type}++{node.ref.object_id}" if target in self._assets else target.object_id
            name = f"{producer}:{self._resource.label}:{subject}"
            snapshot = batch(name, [replace(node, sql=defining_sql.get(target))], {target: definition.feeds})
            batches.append(replace(snapshot, replace=True, scope=self._resource))
        for table in sorted(tracker.narrowed, key=str):  # of an earlier import, which declared the column
            if not ledger.knows_all_of(table) and (names := tracker.catalog.columns_of(table)):
                described.append(NodeWrite(self._ref(table), expire_at=expire_at, columns=list(map(Column, names))))
        dropped = self._surely_dropped(tracker)
        refilled = {target: ledger.additions.pop(target, {}) for target in dropped}
        batches.append(batch(producer, described, ledger.additions))
        batches.append(replace(batch(producer, [], refilled), accumulate=False, dropped=list(map(self._ref, dropped))))
        batches = [batch for batch in batches if batch.size]
        if not as_events:
            for ref, made, edges in [*self.routine_logic(tracker.catalog), *self._source_logic(tracker, untraced)]:
                name = f"{producer}:{self._resource.label}:{ref.object_type}++{ref.object_id}"
                nodes = [replace(made, expire_at=expire_at)] if made and self._is_usable(made) else []
                usable = [edge._replace(expire_at=expire_at) for edge in edges if nodes and self._is_usable(edge)]
                if nodes or ref in self._stored:
                    batches.append(
                        Batch(name, nodes, usable, Lifetime.PERMANENT, is_custom, replace=True, scope=self._resource)
                    )
        notes = [f"writes to a table: {len(self._writes()):,}"]
        return Extracted(batches, notes, list(dict.fromkeys(self.warnings)))

    def routine_logic(self, catalog: Catalog) -> list[Logic]:
        """Return the functions, procedures and triggers that the script changes, bound against these tables."""
        routines = Routines(self._dialect_name)
        routines.play(self._recalled)
        routines.changed.clear()
        routines.play(self._recorder.passages)
        return list(routine_logic(routines, catalog, self._resource))

    def _source_logic(self, tracker: Tracker, untraced: set[str]) -> Iterator[Logic]:
        """Yield each source as a script that writes, and as the statements of it that were not read."""
        made = tracker.ledger.definitions.keys() | tracker.ledger.declarations.keys()
        gone = {table for table in tracker.left_in if not tracker.catalog.table(table)}
        for label, passages in self._passages_by_source().items():
            script, unread = self._source_ref(SCRIPT, label), self._source_ref(UNREAD, label)
            writing = writing_passages(passages, made, gone)
            node = NodeWrite(script, label or "a script", file=label or None)
            yield script_logic(node, writing, tracker.catalog, self._dialect_name) if writing else Logic(script)
            is_asset = self._with_stand_in(self._sources[label]).target_type  # which takes the edges itself
            mentions = [] if is_asset else unread_mentions(passages, untraced)
            node = NodeWrite(unread, f"unread SQL in {label or 'a script'}", file=label or None, mentions=mentions)
            yield Logic(unread, node if mentions else None)

    def _passages_by_source(self) -> dict[str, list[Passage]]:
        passages: dict[str, list[Passage]] = {label: [] for label in self._sources}
        for passage in self._recorder.passages:
            passages[passage.label].append(passage)
        return passages

    def _source_ref(self, kind: str, label: str) -> NodeRef:
        """Name a source by its file and the schema that it runs in. One with no file has only its text to go by."""
        source = self._sources[label]
        name = label or hashlib.sha256(mask(source.text).encode(errors="replace")).hexdigest()[:16]
        place = ".".join(filter(None, [source.default_database, source.default_schema])).lower()
        return NodeRef(self._resource, kind, f"{place}/{name}" if place else name)

    def _definitions(self, tracker: Tracker, untraced: set[str]) -> dict[TableName, _Defined]:
        """Return the SQL of each table, view and saved query that the script defines, and what that SQL mentions."""
        definitions = {}
        for label, passages in self._passages_by_source().items():
            source = self._with_stand_in(self._sources[label])
            uses = [use for passage in passages for use in passage.uses]
            for use in uses:
                if (
                    isinstance(write := use.operation, Write)
                    and write.effect is Effect.DEFINES
                    and not write.is_temporary
                ):
                    name = table_name(write.target, use.default)
                    definitions[name] = _Defined(None, calls_in([use]) if write.query else None)
            if source.target and source.target_type:
                name = TableName.parse(source.target)
                earlier = definitions.get(name, _Defined([], []))
                sql = [*(earlier.stored_sql or ()), *sql_of(passages, self._dialect_name)]
                mentions = [*(earlier.mentions or ()), *calls_in(uses), *unread_mentions(passages, untraced)]
                definitions[name] = _Defined(sql, mentions)
                if name not in tracker.ledger.definitions and unread_mentions(passages, untraced):
                    tracker.ledger.definitions[name] = Definition(None, {})
            elif source.target and (queries := [use for use in uses if isinstance(use.operation, Read)]):
                name = with_defaults(TableName.parse(source.target.lower()), queries[-1].default)
                definitions[name] = _Defined(None, calls_in(queries[-1:]))
        return definitions

    def _defining_sql(self) -> dict[TableName, str]:
        """Return the query of each table's last definition, laid out afresh so that only its meaning can differ."""
        queries = {}
        for statement in self._statements:
            write = statement.operation
            if isinstance(write, Write) and write.effect is Effect.DEFINES and write.query and not write.is_temporary:
                with suppress(Exception):  # sqlglot cannot write all that it reads
                    sql = write.query.sql(
                        self._dialect, pretty=True, comments=False, unsupported_level=ErrorLevel.IGNORE
                    )
                    check_text(sql, "sql")
                    queries[table_name(write.target, statement.default)] = sql
        return queries

    def _surely_dropped(self, tracker: Tracker) -> list[TableName]:
        """Leave out the tables that a statement which was not read, in the same source, may have made again."""
        sure = (table for table, label in tracker.left_in.items() if label not in self.unread)
        return [t for t in sure if t in tracker.ledger.dropped and self._is_usable(NodeWrite(self._ref(t)))]

    def bare_query_warnings(self, option: str) -> list[str]:
        return [
            f"{place}: a SELECT writes no table; name the one it defines with {option}"
            for place in self._recorder.bare_queries
        ]

    def _ref(self, table: TableName) -> NodeRef:
        if table in self._assets:
            return self._assets[table]
        if isinstance(table, Location):
            return dataset_ref(Identity(namespace=table.database or LOCAL, name=table.table))
        if is_place(table):
            return NodeRef(self._resource, "stage", "@" + table._replace(table=table.table.removeprefix("@")).dotted)
        return NodeRef.of(self._resource, "table", table.object_id)

    def _node(
        self, table: TableName, definition: Definition, names: Sequence[str] | None, expire_at: int | None
    ) -> NodeWrite:
        ref, table_type = self._ref(table), None if is_place(table) else definition.table_type
        columns = [Column(name) for name in names] if names else None
        ref = ref._replace(object_type="view") if table_type == "view" else ref
        return NodeWrite(ref, expire_at=expire_at, columns=columns, table_type=table_type)

    def _edge(self, source: TableName, target: TableName, feed: Feed, expire_at: int | None) -> EdgeWrite:
        return edge_of(self._ref(source), self._ref(target), feed)._replace(expire_at=expire_at)

    def _fault_in(self, write: NodeWrite | EdgeWrite) -> BadInput | None:
        try:
            write.check(self._settings) if isinstance(write, NodeWrite) else write.check(self._settings, set())
        except BadInput as error:
            return error
        return None

    def _is_usable(self, write: NodeWrite | EdgeWrite) -> bool:
        if fault := self._fault_in(write):
            self.warnings.append(f"a name in the SQL cannot be stored: {fault}")
        return fault is None


def _uses_in(passages: Iterable[Passage]) -> Iterator[Statement[Operation]]:
    """Yield all that some statements name, and all that the routines which they define do."""
    for passage in passages:
        yield from passage.uses
        for step in passage.steps:
            if isinstance(step.operation, DefineRoutine):
                yield from [step, *step.operation.uses]


def _track(statement: Statement[Operation], tracker: Tracker) -> list[str]:
    """Enter a statement in the tracker, and return its doubts. Of one that is past a limit, enter the tables alone."""
    try:
        with StatementLimit(f"trace {statement.place}"):
            return tracker.take(statement)
    except PastLimit:
        if isinstance(write := statement.operation, Write) and write.query:
            tracker.take(statement._replace(operation=without_columns(write)))
        raise
