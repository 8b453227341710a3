"""The two versions of a project, each from its artifacts or from its last import, and which entry is which."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from lineage_gql.check.dbt import targets
from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle
from lineage_gql.errors import BadInput
from lineage_gql.importers.dbt.artifacts import Catalog, Entry, Manifest
from lineage_gql.importers.dbt.definitions import Definition, Definitions, Listed
from lineage_gql.importers.dbt.guards import Guards, guards_of
from lineage_gql.importers.dbt.records import Record
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.importers.dbt.uncompiled import Hook, Macros
from lineage_gql.model.entities import Column
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import METRIC, SAVED_QUERY, SEMANTIC_MODEL

SEMANTIC_TYPES = (SEMANTIC_MODEL, METRIC, SAVED_QUERY)


class Artifacts(NamedTuple):
    manifest: Manifest
    catalog: Catalog

    def require_compiled(self) -> None:
        models = [entry for entry in self.manifest.nodes.values() if entry.has_sql]
        if models and not any(model.compiled_code for model in models):
            raise BadInput("has no compiled SQL; run `dbt compile`, which writes it into target/manifest.json")


class Version(NamedTuple):
    definitions: Definitions
    tests: Collection[str]  # their signatures
    macros_digest: Callable[[Entry], str]
    named_columns: Mapping[str, Mapping[str, Sequence[str]]]  # by reader and parent, as an import recorded them
    guards: Callable[[], Mapping[str, Guards]]  # of each entry whose tags and tests are known

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self.definitions.entries

    @classmethod
    def of_artifacts(cls, artifacts: Artifacts, listed: Listed | None = None) -> "Version":
        manifest = artifacts.manifest
        listed = listed or artifacts.catalog.columns
        definitions = _definitions(manifest.entries(), manifest.metadata.adapter_type, listed)
        tests = {test.signature for test in manifest.tests()} | {
            test.signature for test in manifest.unit_tests.values()
        }
        return cls(definitions, tests, manifest.macros_digest, {}, cache(partial(guards_of, manifest)))

    @classmethod
    def of_records(cls, records: Iterable[Record], adapter: str | None) -> "Version":
        by_id = {record.entry.unique_id: record for record in records}
        entries = {key: record.entry for key, record in by_id.items()}
        definitions = _definitions(entries, adapter, lambda entry: by_id[entry.unique_id].listed)
        definitions.known |= {key: record.definition for key, record in by_id.items() if record.definition}
        tests = {test for record in by_id.values() for test in record.tests}
        named_columns = {key: record.named_columns for key, record in by_id.items()}
        guards = {key: record.guards for key, record in by_id.items() if record.guards}
        return cls(definitions, tests, lambda entry: by_id[entry.unique_id].macros, named_columns, lambda: guards)


def _definitions(entries: Mapping[str, Entry], adapter: str | None, listed: Listed) -> Definitions:
    # The tables get no catalog: a stale one would keep alive the very columns that a change removes.
    return Definitions(Tables(entries, Catalog(), adapter, stored={}), listed)


def is_built(entry: Entry) -> bool:
    return entry.resource_type in ("model", "seed", "snapshot") and not entry.is_stub


def is_defined(entry: Entry) -> bool:
    """Say whether it is a function or part of the semantic layer: the project's own, but no table."""
    return entry.resource_type in ("function", *SEMANTIC_TYPES)


class PullRequest:
    """The base and the head side by side. `rating.compare` fills in `in_order` and `effects`."""

    def __init__(self, base: Version, artifacts: Artifacts) -> None:
        self.base = base
        self.artifacts = artifacts
        self.head = Version.of_artifacts(artifacts, self._listed)
        self.effects: dict[str, Effects] = {}  # by the head's unique_id, or the base's for what is removed
        own = (old for old in base.entries.values() if is_built(old) or is_defined(old))
        self.removed = {old.unique_id: old for old in own if old.unique_id not in self.head.entries}
        self.macros = Macros(artifacts.manifest)
        self.hooked: list[tuple[Entry, list[Hook]]] = []  # the head's entries that have hooks
        self.uncompared: dict[str, list[Change]] = {}  # the edits that may cost an entry any column, by its unique_id
        self.project_changes: list[Change] = []  # those that do nothing to an entry's table
        self.unjudged: list[Obstacle] = []
        self.refusals: list[Obstacle] = []
        self.in_order: list[Entry] = []  # the head's entries, each after its parents
        self.reads: dict[str, list[str]] = {}  # the parents of each, with or without ref()
        self._old = {key: base.entries[key] for key in self.head.entries if key in base.entries}
        self._new_keys: dict[str, str] = {}  # of the renamed entries, by their old ones
        self._places = targets.Places(base.entries, self.head.entries)
        self.has_own_target = self._places.has_own_target
        own_names, run = self._places.own_names(), artifacts.manifest.metadata
        for entry in self.head.entries.values():
            if entry.compiled_code and (old := self.old(entry)) and old.compiled_code:
                sql = targets.with_base_literals(entry.compiled_code, old.compiled_code, own_names)
                entry.compiled_code = targets.with_base_stamps(sql, old.compiled_code, run)
                for called in self.head.definitions.tables.parents(entry) if self.has_own_target else ():
                    if called.resource_type == "function" and (former := self.old(called)):
                        entry.compiled_code = targets.with_base_function(entry.compiled_code, called, former)
            if relation := self.relation(entry):
                self.head.definitions.tables.also_at[relation] = entry
                if entry.resource_type == "source":
                    self.head.definitions.identities[entry.unique_id] = relation.dotted

    @cached_property
    def changes(self) -> dict[Change, int]:
        """Return the place of each change in the verdict. Ask only once every entry is rated."""
        found = (change for effects in self.effects.values() for change in effects.own)
        return {change: place for place, change in enumerate([*found, *self.project_changes])}

    def as_listed(self, causes: Iterable[Change]) -> list[Change]:
        return sorted(causes, key=self.changes.__getitem__)

    def pair(self, entry: Entry, old: Entry) -> None:
        """Take a new entry for a removed one that was renamed."""
        self._old[entry.unique_id] = self.removed.pop(old.unique_id)
        self._new_keys[old.unique_id] = entry.unique_id
        self.head.definitions.identities[entry.unique_id] = old.unique_id

    def head_key(self, key: str) -> str:
        """Return the unique_id that an entry has after any renaming."""
        return self._new_keys.get(key, key)

    def entry(self, key: str) -> Entry:
        """Return the head's entry, or the base's if it is removed."""
        return self.head.entries.get(key) or self.removed[key]

    def in_base(self, entry: Entry) -> Entry | None:
        """Return a removed entry itself, or the counterpart of a head's."""
        return self.removed.get(entry.unique_id) or self.old(entry)

    @cached_property
    def base_builders(self) -> dict[TableName | None, Entry]:
        """Return what builds each relation in the base."""
        return {old.relation: old for old in self.base.entries.values() if is_built(old) and old.relation}

    @cached_property
    def head_builders(self) -> dict[TableName | None, Entry]:
        """Return what will build each relation after the merge."""
        return {
            self.relation(entry): entry for entry in self.head.entries.values() if is_built(entry) and entry.relation
        }

    @cached_property
    def unlisted_columns(self) -> dict[str, list[str]]:
        """Return the tables without SQL to which only the head's catalog or YAML gives a column, by that column."""
        tables: dict[str, list[str]] = {}
        for key, entry in self.head.entries.items():
            if not (entry.has_sql or entry.file_columns):
                vouched = {column.name.lower() for column in self.artifacts.catalog.columns(entry)}
                vouched |= {column.name.lower() for column in entry.columns.values()}
                for name in vouched - {column.name.lower() for column in self._listed(entry)}:
                    tables.setdefault(name, []).append(key)
        return tables

    @property
    def past_limit(self) -> dict[str, str]:
        """Return why the SQL of each of some entries was given up, in either version."""
        return self.base.definitions.tables.past_limit | self.head.definitions.tables.past_limit

    def past_limit_of(self, entry: Entry) -> str | None:
        """Say why an entry's SQL was given up, in either version."""
        old = self.old(entry)
        in_base = self.base.definitions.tables.past_limit.get(old.unique_id) if old else None
        return self.head.definitions.tables.past_limit.get(entry.unique_id, in_base)

    def old(self, entry: Entry) -> Entry | None:
        """Return the base's counterpart of a head's entry."""
        return self._old.get(entry.unique_id)

    def relation(self, entry: Entry) -> TableName | None:
        """Return where a head's entry will stand after the merge."""
        return self._places.after_merge(entry, self.old(entry))

    def object_id(self, entry: Entry) -> str:
        """Return the objectId that an entry of either version has in a graph of the base, or will get."""
        old = self.in_base(entry)
        relation = old.relation if old else self.relation(entry)
        return relation.object_id if relation else (old or entry).unique_id

    def change(self, entry: Entry, kind: ChangeKind, column: str | None = None, detail: str | None = None) -> Change:
        name = (self.old(entry) or entry).versioned_name
        return Change(self.object_id(entry), name, kind, column, detail, file=entry.original_file_path)

    def before(self, entry: Entry) -> Definition:
        """Return the definition of a head entry's counterpart. What neither version changes is read only once."""
        old = self._old[entry.unique_id]
        if old.unique_id not in self.base.definitions.known:
            for parent in self.head.definitions.tables.parents(entry):
                if (same := self.old(parent)) and not self.effects.get(parent.unique_id):
                    self.base.definitions.known.setdefault(same.unique_id, self.after(parent))
        return self.base.definitions.of(old)

    def after(self, entry: Entry) -> Definition:
        return self.head.definitions.of(entry)

    def note_unchanged(self, entry: Entry) -> None:
        """Spare the head the reading of an entry whose definition the base already has."""
        if known := self.base.definitions.known.get(self._old[entry.unique_id].unique_id):
            self.head.definitions.known.setdefault(entry.unique_id, known)

    def _listed(self, entry: Entry) -> Sequence[Column]:
        """Return the columns that a head's entry is listed with. Its own catalog may be missing, or the base's."""
        old = self.old(entry)
        if old is None:
            return self.artifacts.catalog.columns(entry) or self._seed_header(entry, ())
        before = self.base.definitions.listed(old)
        if entry.resource_type == "seed" and old.content_digest != entry.content_digest:
            return self._seed_header(entry, before) or self.artifacts.catalog.columns(entry) or before
        is_elsewhere = entry.resource_type == "source" and old.relation != self.relation(entry)
        if is_elsewhere:
            table = self.artifacts.catalog.table(entry)
            stated = tuple(str(table.metadata.get(part)).lower() for part in ("schema", "name"))
            return table.listed if entry.relation and stated == entry.relation[1:] else ()
        return before

    def _seed_header(self, entry: Entry, typed: Sequence[Column]) -> list[Column]:
        types = {column.name.lower(): column.type for column in typed}
        return [Column(name, types.get(name.lower())) for name in entry.file_columns]
