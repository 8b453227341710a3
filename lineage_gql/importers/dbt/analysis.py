"""Analyse a project's models, from memory where nothing has changed, and else on every core.

A model's analysis is a pure function of its `ModelInput`. So any process can do it, and a digest finds it again.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import orjson

import lineage_gql.importers.dbt
import lineage_gql.model
import lineage_gql.sql
from lineage_gql.importers.dbt import models
from lineage_gql.importers.dbt.artifacts import Catalog, CatalogTable, Entry
from lineage_gql.importers.dbt.definitions import Definition, Definitions
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.model.entities import Column
from lineage_gql.model.names import TableName
from lineage_gql.sql.comparison import ColumnDefinition

_OF_A_PARENT = {
    *("unique_id", "resource_type", "name", "is_stub", "config"),
    *("database", "schema_name", "alias", "identifier"),
}
_DOCUMENTATION = {"description", "columns", "constraints", "tags", "meta", "digests"}  # which no analysis reads


class ParentInput(NamedTuple):
    """All that a model's analysis may know of one of its dependencies."""

    entry: str  # its fields in `_OF_A_PARENT`, as JSON
    columns: Sequence[str] | None
    defined_names: Sequence[str] | None


class ModelInput(NamedTuple):
    adapter: str | None
    model: str  # its entry, as JSON
    catalogued: Sequence[tuple[str, str | None]]  # its columns' names and types
    own_columns: Sequence[str] | None  # what is known of its table before it is read
    parents: Sequence[ParentInput]  # in the manifest's order
    place: int  # the model's own among them, which decides what a name that fits several means

    def digest(self) -> str:
        encoded = orjson.dumps(self, default=tuple)
        return hashlib.blake2b(encoded, key=analyser_version(), digest_size=16).hexdigest()


class Analysis(NamedTuple):
    definition: Definition
    lineage: ModelLineage
    columns: Sequence[str] | None  # the names that its SQL and the catalog give it, if its SQL shows any
    outside: Sequence[TableName]  # the names in its SQL that mean no dependency. It holds while they mean no entry
    is_repeatable: bool = True  # false where a limit of time or memory cut it short


def analyser_files() -> list[Path]:
    """List the code that an analysis may run. A test holds that it imports no other."""
    packages = (lineage_gql.importers.dbt, lineage_gql.sql, lineage_gql.model)
    inside = (path for package in packages for path in Path(package.__path__[0]).rglob("*.py"))
    return sorted([*Path(lineage_gql.__path__[0]).glob("*.py"), *inside])


@cache
def analyser_version() -> bytes:
    """Digest the analyser's own code, so that no edit of it can forget to start afresh."""
    digest = hashlib.blake2b(version("sqlglot").encode(), digest_size=32)
    for path in analyser_files():
        digest.update(path.read_bytes())
    return digest.digest()


def analyse_model(given: ModelInput) -> Analysis:
    """Analyse a model in a project of only itself and its dependencies."""
    model = Entry.model_validate_json(given.model)
    parents = [(Entry.model_validate_json(parent.entry), parent) for parent in given.parents]
    ordered = [entry for entry, _ in parents]
    ordered.insert(given.place, model)
    entries = {entry.unique_id: entry for entry in ordered}
    listed = {str(n): {"name": name, "type": kind, "index": n} for n, (name, kind) in enumerate(given.catalogued)}
    catalog = Catalog(nodes={model.unique_id: CatalogTable.model_validate({"columns": listed})})
    tables = Tables(entries, catalog, given.adapter, stored={})
    definitions = Definitions(tables, catalog.columns)
    for entry, parent in parents:
        tables.learn(entry, list(map(Column, parent.columns or ())))
        definitions.known[entry.unique_id] = Definition(list(map(ColumnDefinition, parent.defined_names or ())))
    tables.learn(model, before := list(map(Column, given.own_columns or ())))

    definition = definitions.of(model)  # first, so that the two share one parse
    lineage = models.resolve(model, tables)._replace(failures=())
    learnt = tables.columns(model)
    columns = None if learnt is before else [column.name for column in learnt or ()]
    return Analysis(definition, lineage, columns, list(tables.outside), is_repeatable=not tables.past_limit)


Track = Callable[[Sequence[Entry]], Iterable[Entry]]  # shows progress over the models
Remembered = Mapping[str, Analysis]  # by the digest of the input
Begin = Callable[[ModelInput], Callable[[], Analysis]]  # begins an analysis, and returns what waits for the result


def when_asked(given: ModelInput) -> Callable[[], Analysis]:
    """Analyse in this process, and only once the result is needed."""
    return lambda: analyse_model(given)


class Scheduler:
    """Takes the models' analyses in order. Each is begun as soon as its parents are read, unless it is remembered."""

    def __init__(self, definitions: Definitions, remembered: Remembered, begin: Begin) -> None:
        self._definitions = definitions
        self._tables = definitions.tables
        self._remembered = remembered
        self._begin = begin
        self._places = {key: place for place, key in enumerate(definitions.entries)}
        self._as_parents: dict[str, ParentInput] = {}
        self._begun: dict[str, tuple[str, Callable[[], Analysis]]] = {}
        self.lineages: dict[str, ModelLineage] = {}
        self.to_remember: dict[str, tuple[str, Analysis]] = {}  # by unique_id, with its input's digest
        self.reused = 0

    def read(self, ordered: Sequence[Entry], track: Track) -> None:
        unread_parents, children = {}, defaultdict(list)
        keys = {model.unique_id for model in ordered}
        for model in self._self_contained(ordered):
            parents = keys.intersection(model.depends_on.nodes)
            unread_parents[model.unique_id] = len(parents)
            for parent in parents:
                children[parent].append(model)
            if not parents:
                self._start(model)
        for model in track(ordered):
            self.lineages[model.unique_id] = self._take_analysis(model) or self._read_in_whole_project(model)
            for child in children[model.unique_id]:
                unread_parents[child.unique_id] -= 1
                if not unread_parents[child.unique_id] and child.unique_id not in self.lineages:
                    self._start(child)

    def _self_contained(self, ordered: Sequence[Entry]) -> list[Entry]:
        """Leave out the models that meet one table under two entries, whose columns then depend on the order."""
        entries_of = Counter(entry.node_key for entry in self._definitions.entries.values())
        shared = {model.node_key for model in ordered if entries_of[model.node_key] > 1}

        def is_self_contained(model: Entry) -> bool:
            keys = [entry.node_key for entry in (model, *self._tables.parents(model))]
            return shared.isdisjoint(keys) and len(set(keys)) == len(keys)

        return list(filter(is_self_contained, ordered))

    def _start(self, model: Entry) -> None:
        parents = sorted(self._tables.parents(model), key=lambda parent: self._places[parent.unique_id])
        given = ModelInput(
            adapter=self._tables.adapter,
            model=model.model_dump_json(exclude=_DOCUMENTATION, by_alias=True, exclude_defaults=True),
            catalogued=[(column.name, column.type) for column in self._tables.catalog.columns(model)],
            own_columns=self._tables.column_names(model),
            parents=list(map(self._as_parent, parents)),
            place=sum(self._places[parent.unique_id] < self._places[model.unique_id] for parent in parents),
        )
        digest = given.digest()
        known = self._remembered.get(digest)
        self._begun[model.unique_id] = digest, (lambda: known) if known else self._begin(given)

    def _as_parent(self, entry: Entry) -> ParentInput:
        if entry.unique_id not in self._as_parents:
            columns, defined_names = self._tables.column_names(entry), self._definitions.of(entry).names
            described = entry.model_dump_json(include=_OF_A_PARENT, by_alias=True, exclude_defaults=True)
            self._as_parents[entry.unique_id] = ParentInput(described, columns, defined_names)
        return self._as_parents[entry.unique_id]

    def _take_analysis(self, model: Entry) -> ModelLineage | None:
        """Teach the project a model's analysis, unless its SQL reads an entry without ref()."""
        if model.unique_id not in self._begun:
            return None
        digest, wait = self._begun.pop(model.unique_id)
        analysis = wait()
        if any(self._tables.meant_by(table, model) for table in analysis.outside):
            return None
        self._definitions.known[model.unique_id] = analysis.definition
        if analysis.columns is not None:
            catalogued = {column.name: column for column in self._tables.catalog.columns(model)}
            self._tables.learn(model, [catalogued.get(name) or Column(name) for name in analysis.columns])
        if analysis.is_repeatable:
            self.to_remember[model.unique_id] = digest, analysis
        self.reused += digest in self._remembered
        return analysis.lineage

    def _read_in_whole_project(self, model: Entry) -> ModelLineage:
        self._definitions.of(model)  # first, so that the two share one parse
        return models.resolve(model, self._tables)
