"""One version of a project, from its artifacts or from what its last import kept."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import Dialect

from lineage_gql.errors import BadInput
from lineage_gql.importers.dbt.artifacts import Catalog, Entry, Manifest
from lineage_gql.importers.dbt.definitions import Definitions, Listed
from lineage_gql.importers.dbt.records import Record
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.model.entities import Column
from lineage_gql.sql.dialects import dialect_named, known_name


class Artifacts(NamedTuple):
    manifest: Manifest
    catalog: Catalog
    seed_headers: Mapping[str, Sequence[str]]  # by unique_id, where the seeds' files are at hand

    @property
    def dialect(self) -> Dialect:
        return dialect_named(known_name(self.manifest.metadata.adapter_type))

    def listed(self, entry: Entry) -> Sequence[Column]:
        return self.catalog.columns(entry.unique_id)

    def require_compiled(self) -> None:
        models = [entry for entry in self.manifest.nodes.values() if entry.has_sql]
        if models and not any(model.compiled_code for model in models):
            raise BadInput("has no compiled SQL; run `dbt compile`, which writes it into target/manifest.json")


class Version(NamedTuple):
    definitions: Definitions
    tests: Collection[str]  # their signatures
    macros_digest: Callable[[Entry], str]
    named_columns: Mapping[str, Mapping[str, Sequence[str]]]  # by reader and parent, as an import recorded them

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self.definitions.entries

    @classmethod
    def of_artifacts(cls, artifacts: Artifacts, listed: Listed | None = None) -> "Version":
        manifest = artifacts.manifest
        definitions = _definitions(manifest.entries(), artifacts.dialect, listed or artifacts.listed)
        return cls(definitions, {test.signature for test in manifest.tests()}, manifest.macros_digest, {})

    @classmethod
    def of_records(cls, records: Iterable[Record], dialect: Dialect) -> "Version":
        by_id = {record.entry.unique_id: record for record in records}
        entries = {key: record.entry for key, record in by_id.items()}
        definitions = _definitions(entries, dialect, lambda entry: by_id[entry.unique_id].listed)
        definitions.known |= {key: record.definition for key, record in by_id.items() if record.definition}
        tests = {test for record in by_id.values() for test in record.tests}
        named_columns = {key: record.named_columns for key, record in by_id.items()}
        return cls(definitions, tests, lambda entry: by_id[entry.unique_id].macros, named_columns)


def _definitions(entries: Mapping[str, Entry], dialect: Dialect, listed: Listed) -> Definitions:
    # The tables get no catalog: a stale one would keep alive the very columns that a change removes.
    return Definitions(entries, Tables(entries, Catalog(), dialect, {}), listed)
