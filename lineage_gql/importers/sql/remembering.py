"""An import of SQL that passes nothing over: the tables' lineage, and with it the SQL that a check will need.

script = SqlImport(Script(sources, ...))
script.recall(the stored SQL of script.redefined())
script.extract(the stored columns of script.tables())
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from lineage_gql.importers.extracted import Extracted
from lineage_gql.importers.sql.logic import Logic, routine_logic, routine_ref, script_logic, sql_of, unread_in
from lineage_gql.importers.sql.routines import RoutineKey, Routines, keys_meant
from lineage_gql.importers.sql.script import Script
from lineage_gql.importers.sql.writers import writing_passages
from lineage_gql.model.batch import Batch, Lifetime, NodeRef, NodeWrite, Redefined
from lineage_gql.model.entities import Mention, StoredSql
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import FUNCTION, PROCEDURE, SCRIPT, TRIGGER, UNREAD
from lineage_gql.secrets import mask
from lineage_gql.sql.named import calls_in, names_in, tables_in
from lineage_gql.sql.operations import (
    DefineRoutine,
    Drop,
    DropObject,
    Effect,
    Operation,
    Read,
    RenameObject,
    Statement,
    Write,
    with_full_names,
)
from lineage_gql.sql.reader import Reader, Source
from lineage_gql.sql.recorder import Passage
from lineage_gql.sql.syntax import table_name, with_defaults

_PRODUCER = "sql"


class SqlImport:
    def __init__(self, script: Script) -> None:
        self.script = script
        self._stored: Mapping[NodeRef, Sequence[StoredSql]] = {}
        self._recalled: list[Passage] = []
        self._by_source: dict[str, list[Passage]] = {label: [] for label in script.sources}
        for passage in script.passages:
            self._by_source[passage.label].append(passage)

    @cached_property
    def _steps(self) -> list[tuple[Statement[Operation], Operation]]:
        steps = (step for passage in self.script.passages for step in passage.steps)
        return [(step, with_full_names(step.operation, step.default)) for step in steps]

    @property
    def changes_anything(self) -> bool:
        """Tell whether any statement that was read writes or drops a table, or changes a routine."""
        changes_routine = any(isinstance(done, DefineRoutine | DropObject | RenameObject) for _, done in self._steps)
        return changes_routine or self.script.has_writes

    def redefined(self) -> Redefined:
        """Return the nodes whose stored SQL `recall` needs."""
        script, resource = self.script, self.script.resource
        keys: list[RoutineKey] = []
        has_triggers: dict[NodeRef, bool] = {}
        for step, operation in self._steps:
            match operation:
                case DefineRoutine():
                    keys.append(key := RoutineKey.of_definition(operation))
                    keys += [RoutineKey(FUNCTION, operation.function)] if operation.function else []
                    has_triggers[routine_ref(key, resource)] = (operation.returns or "").lower().endswith("trigger")
                case DropObject() | RenameObject():
                    has_triggers |= {routine_ref(key, resource): True for key in keys_meant(operation)}
                case Drop(table, only_if_temporary=False):
                    has_triggers[script.ref(table)] = True
                case Write(effect=Effect.DEFINES):
                    has_triggers[script.ref(table_name(operation.target, step.default))] = False
        fired = [ref for ref in has_triggers if has_triggers[ref]]
        refs = [*(routine_ref(key, resource) for key in keys), *fired]
        refs += [self._source_ref(kind, label) for label in script.sources for kind in (SCRIPT, UNREAD)]
        refs += [script.ref(_table_meant(word)) for text in unread_in(script.passages) for word in names_in(*text)]
        return Redefined(script.storable(dict.fromkeys(refs)), script.storable(fired))

    def recall(self, stored: Mapping[NodeRef, Sequence[StoredSql]]) -> None:
        """Take in what earlier imports defined, so that this one can add an overload, or a trigger to a function."""
        self._stored = stored
        reader = Reader(self.script.dialect, {}, self.script.settings.max_sql_bytes)
        for ref, parts in stored.items():
            for sql, _, database, path in parts if ref.object_type in (FUNCTION, PROCEDURE, TRIGGER) else ():
                setting = f"SET search_path = {', '.join(path)};" if len(path) > 1 else ""
                reader.read(Source(setting + sql, ref.object_id, database, next(iter(path), None)))
        self._recalled = reader.recorder.passages

    def tables(self) -> list[NodeRef]:
        self.script.note_relations(_uses_in([*self._recalled, *self.script.passages]))
        return self.script.tables()

    def extract(
        self, stored_columns: Mapping[NodeRef, Sequence[str]], expire_at: int | None = None, is_custom: bool = False
    ) -> Extracted:
        script = self.script
        extracted = script.extract(stored_columns, _PRODUCER, expire_at, is_custom)
        described = self._described()
        batches = [replace(b, nodes=[_described(node, described) for node in b.nodes]) for b in extracted.batches]
        # A saved query of which nothing was read has no lineage, but must have its node.
        unwritten = described.keys() - {_key(node.ref) for batch in batches for node in batch.nodes}
        assets = [Logic(node.ref, node) for key in unwritten if (node := described[key]).ref.object_type != "table"]
        for ref, node, edges in [*assets, *self._routines(), *self._sources()]:
            nodes = [replace(node, expire_at=expire_at)] if node and script.is_usable(node) else []
            usable = [edge._replace(expire_at=expire_at) for edge in edges if nodes and script.is_usable(edge)]
            if nodes or ref in self._stored:
                producer = f"{_PRODUCER}:{script.resource.label}:{ref.object_type}++{ref.object_id}"
                snapshot = Batch(producer, nodes, usable, Lifetime.PERMANENT, is_custom)
                batches.append(replace(snapshot, replace=True, scope=script.resource))
        return Extracted(batches, extracted.notes, list(dict.fromkeys(script.warnings)))

    def _routines(self) -> Iterator[Logic]:
        routines = Routines(self.script.dialect_name)
        routines.play(self._recalled)
        routines.changed.clear()
        routines.play(self.script.passages)
        return routine_logic(routines, self.script.tracker.catalog, self.script.resource)

    def _sources(self) -> Iterator[Logic]:
        """Yield each source as a script that writes, and as the statements of it that were not read."""
        tracker = self.script.tracker
        made = tracker.ledger.definitions.keys() | tracker.ledger.declarations.keys()
        gone = {table for table in tracker.left_in if not tracker.catalog.table(table)}
        for label, passages in self._by_source.items():
            ref, writing = self._source_ref(SCRIPT, label), writing_passages(passages, made, gone)
            node = NodeWrite(ref, label or "a script", file=label or None)
            yield script_logic(node, writing, tracker.catalog, self.script.dialect_name) if writing else Logic(ref)
            ref = self._source_ref(UNREAD, label)
            is_unread = unread_in(passages, self.script.untraced) and not self.script.sources[label].target_type
            node = NodeWrite(ref, f"unread SQL in {label or 'a script'}", file=label or None)
            yield Logic(ref, replace(node, mentions=self._unread_mentions(passages)) if is_unread else None)

    def _source_ref(self, kind: str, label: str) -> NodeRef:
        """Name a source by its file and the schema that it runs in. One with no file has only its text to go by."""
        source = self.script.sources[label]
        name = label or hashlib.sha256(mask(source.text).encode(errors="replace")).hexdigest()[:16]
        place = ".".join(filter(None, [source.default_database, source.default_schema])).lower()
        return NodeRef(self.script.resource, kind, f"{place}/{name}" if place else name)

    def _unread_mentions(self, passages: Sequence[Passage]) -> list[Mention]:
        """Return the words that stand where a table does, or are a table's name. Any other may be a secret."""
        mentions = []
        for text, where in unread_in(passages, self.script.untraced):
            mentions += tables_in(text, where)
            for word in names_in(text, where):
                table = _table_meant(word)
                if self.script.ref(table) in self._stored or self.script.tracker.ledger.has_made(table):
                    mentions.append(word)
        return list(dict.fromkeys(mentions))

    def _described(self) -> dict[tuple[str, str], NodeWrite]:
        """Return the SQL of each table, view and saved query that the script defines, and what that SQL mentions."""
        script, nodes = self.script, dict[tuple[str, str], NodeWrite]()
        for label, passages in self._by_source.items():
            source, uses = script.sources[label], [use for passage in passages for use in passage.uses]
            defining = {
                table_name(write.target, use.default): use
                for use in uses
                if isinstance(write := use.operation, Write) and write.effect is Effect.DEFINES and write.query
            }
            queries = [use for use in uses if isinstance(use.operation, Read)]
            if source.target and source.target_type:
                ref = script.ref(TableName.parse(source.target))
                earlier = nodes.get(_key(ref), NodeWrite(ref))
                sql = [*(earlier.stored_sql or ()), *sql_of(passages, script.dialect_name)]
                mentions = [*(earlier.mentions or ()), *calls_in(uses), *self._unread_mentions(passages)]
                if queries or mentions:
                    nodes[_key(ref)] = NodeWrite(ref, stored_sql=sql, mentions=mentions)
            elif source.target and queries:
                defining[with_defaults(TableName.parse(source.target.lower()), queries[-1].default)] = queries[-1]
            for table, use in defining.items():
                nodes[_key(script.ref(table))] = NodeWrite(script.ref(table), mentions=calls_in([use]))
        return nodes


def _key(ref: NodeRef) -> tuple[str, str]:
    """Return what a table and a view of one name share."""
    return "table" if ref.object_type == "view" else ref.object_type, ref.object_id


def _described(node: NodeWrite, described: Mapping[tuple[str, str], NodeWrite]) -> NodeWrite:
    more = described.get(_key(node.ref))
    return replace(node, stored_sql=more.stored_sql, mentions=more.mentions) if more else node


def _table_meant(word: Mention) -> TableName:
    return TableName(word.database, word.schema, word.name)


def _uses_in(passages: Iterable[Passage]) -> Iterator[Statement[Operation]]:
    """Yield all that some statements name, and all that the routines which they define do."""
    for passage in passages:
        yield from passage.uses
        for step in passage.steps:
            if isinstance(step.operation, DefineRoutine):
                yield from [step, *step.operation.uses]
