"""One model's analysis as a pure function of a question, so that it can be done elsewhere, or remembered."""

import hashlib
from collections.abc import Mapping, Sequence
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
from lineage_gql.sql.dialects import dialect_named, known_name

_OF_A_PARENT = {
    *("unique_id", "resource_type", "name", "is_stub", "config"),
    *("database", "schema_name", "alias", "identifier"),
}


class Parent(NamedTuple):
    """All that a model's analysis may know of one of its dependencies."""

    entry: str  # as `described_as_parent` gives it
    columns: Sequence[str] | None
    defined_names: Sequence[str] | None


class Question(NamedTuple):
    adapter: str | None
    model: str  # its entry, as JSON
    catalogued: Sequence[tuple[str, str | None]]  # its columns' names and types
    own_columns: Sequence[str] | None  # what is known of its table before it is read
    parents: Sequence[Parent]  # in the manifest's order
    place: int  # the model's own among them, which decides what a name that fits several means

    def digest(self) -> str:
        asked = orjson.dumps(self, default=tuple)
        return hashlib.blake2b(asked, key=analyser_version(), digest_size=16).hexdigest()


class Analysis(NamedTuple):
    definition: Definition
    lineage: ModelLineage
    columns: Sequence[str] | None  # the names that its SQL and the catalog give it, if its SQL shows any
    outside: Sequence[TableName]  # the names in its SQL that mean no dependency. It holds while they mean no entry
    is_repeatable: bool = True  # false where a limit of time or memory cut it short


@cache
def analyser_version() -> bytes:
    """Digest the analyser's own code, so that no edit of it can forget to start afresh."""
    digest = hashlib.blake2b(version("sqlglot").encode(), digest_size=32)
    for package in (lineage_gql.importers.dbt, lineage_gql.sql, lineage_gql.model):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


def described_as_parent(entry: Entry) -> str:
    return entry.model_dump_json(include=_OF_A_PARENT, by_alias=True, exclude_defaults=True)


def described_as_model(entry: Entry) -> str:
    return entry.model_dump_json(
        exclude={"description", "columns", "tags", "meta"}, by_alias=True, exclude_defaults=True
    )


def answer(question: Question) -> Analysis:
    """Analyse a model in a project of only itself and its dependencies."""
    model = Entry.model_validate_json(question.model)
    parents = [(Entry.model_validate_json(parent.entry), parent) for parent in question.parents]
    ordered = [entry for entry, _ in parents]
    ordered.insert(question.place, model)
    entries = {entry.unique_id: entry for entry in ordered}
    listed = {str(n): {"name": name, "type": kind, "index": n} for n, (name, kind) in enumerate(question.catalogued)}
    catalog = Catalog(nodes={model.unique_id: CatalogTable.model_validate({"columns": listed})})
    tables = _WatchedTables(entries, catalog, question.adapter)
    definitions = Definitions(entries, tables, lambda entry: catalog.columns(entry.unique_id))
    for entry, parent in parents:
        tables.learn(entry, list(map(Column, parent.columns or ())))
        definitions.known[entry.unique_id] = Definition(list(map(ColumnDefinition, parent.defined_names or ())))
    tables.learn(model, before := list(map(Column, question.own_columns or ())))

    definition = definitions.of(model)  # first, so that the two share one parse
    lineage = models.resolve(model, tables)._replace(failures=())
    learnt = tables.columns(model)
    columns = None if learnt is before else [column.name for column in learnt or ()]
    return Analysis(definition, lineage, columns, list(tables.outside), is_repeatable=not tables.past_limit)


class _WatchedTables(Tables):
    """Notes the names that it cannot place, which the whole project may."""

    def __init__(self, entries: Mapping[str, Entry], catalog: Catalog, adapter: str | None) -> None:
        super().__init__(entries, catalog, dialect_named(known_name(adapter)), {})
        self.outside: dict[TableName, None] = {}

    def meant_by(self, table: TableName, reader: Entry) -> list[Entry]:
        meant = super().meant_by(table, reader)
        if not meant:
            self.outside[table] = None
        return meant
