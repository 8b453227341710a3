"""What an import keeps of each entry, so that a later version of the project can be compared with it."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any, NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.importers.dbt.analysis import Analysis
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definition
from lineage_gql.importers.dbt.guards import Guards
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.importers.dbt.packing import Packer, unpacked
from lineage_gql.model.columnar import Mapped, from_rows
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.facts import BEFORE_ANALYSIS, without_analysis
from lineage_gql.model.names import TableName
from lineage_gql.model.text import parse_json
from lineage_gql.model.validation import validated
from lineage_gql.sql.comparison import ColumnDefinition
from lineage_gql.sql.fingerprint import digest as fingerprint

_ENTRY_FIELDS = {
    *("unique_id", "resource_type", "name", "package_name", "label", "type", "language", "original_file_path"),
    *("database", "schema_name", "alias", "identifier", "relation_name", "is_stub"),
    *("file_columns", "file_digest"),
    *("compiled_code", "checksum", "depends_on", "contract", "version", "access", "digests", "time_spine"),
    *Entry.DEFINED_IN_YAML,
}
# These say nothing of what a table holds.
_INERT_SETTINGS = {
    *("access", "docs", "enabled", "grants", "group", "labels", "meta", "packages", "persist_docs", "quoting", "tags"),
    *("cluster_by", "copy_grants", "dist", "indexes", "query_tag", "snowflake_warehouse", "sort", "transient"),
    *("begin", "concurrent_batches", "freshness", "full_refresh", "lookback", "on_configuration_change"),
    *("contract", "delimiter", "description", "loaded_at_field", "on_error", "static_analysis"),
    "latest_version_pointer",  # the pointer is an entry of its own
}


class Record(NamedTuple):
    entry: Entry
    listed: Sequence[Column]  # the catalog's columns
    tests: Sequence[str]  # the signatures of those that read it
    macros: str  # a digest of those that it calls
    named_columns: Mapping[str, Sequence[str]]  # by the unique_id of each parent of which it uses no others
    definition: Definition | None  # None where another version of the fingerprints made it
    guards: Guards | None = None  # None in what release 0.2 stored


def settings_of(entry: Entry) -> dict[str, Any]:
    """Return the settings that are given and may matter. Each version of dbt lists others as empty."""
    given = {name: _without_blanks(value) for name, value in entry.config.items() if name not in _INERT_SETTINGS}
    return {name: value for name, value in given.items() if value}


def encode_record(record: Record, analysis: tuple[str, Analysis] | None, packer: Packer) -> str:
    """Encode a record as compressed JSON. Plain, the SQL would double the size of an import.

    The analysis follows after a space, so a reader of the record never unpacks it.
    """
    entry = record.entry
    assert record.definition, "only a stored record can be out of date"
    fields = entry.model_dump(include=_ENTRY_FIELDS, by_alias=True, exclude_defaults=True)
    if entry.has_enforced_contract:
        fields["columns"] = {key: {"name": c.name, "data_type": c.data_type} for key, c in entry.columns.items()}
    document = {
        "entry": fields | {"config": settings_of(entry), "raw_code": entry.raw_code if entry.hides_code else None},
        "listed": [(column.name, column.type) for column in record.listed],
        "tests": record.tests,
        "macros": record.macros,
        "named_columns": record.named_columns,
        "guards": record.guards and record.guards.as_lists(),
        "fingerprints": fingerprint.VERSION,
        **record.definition._asdict(),
    }
    parts = [document, _analysis_as_lists(*analysis)] if analysis else [document]
    return BEFORE_ANALYSIS.join(map(packer.pack, parts))


def _analysis_as_lists(digest: str, analysis: Analysis) -> list[object]:
    mappings, fault, undeclared, unread, _ = analysis.lineage
    return [digest, list(mappings.items()), fault, undeclared, unread, analysis.columns, analysis.outside]


def read_analysis(text: str, packer: Packer) -> tuple[str, Analysis] | None:
    """Return the analysis that follows a record, with its input's digest. One that cannot be read is done again."""
    try:
        record, rest = map(packer.unpack, text.split(BEFORE_ANALYSIS))
        digest, by_table, fault, undeclared, unread, columns, outside = rest
        mappings = {
            key if isinstance(key, str) else TableName(*key): from_rows(ColumnMapping, rows) for key, rows in by_table
        }
        definition = Definition(from_rows(ColumnDefinition, record["columns"]), record["rows"], record["fault"])
        lineage = ModelLineage(mappings, fault, list(starmap(TableName, undeclared)), unread)
        return digest, Analysis(definition, lineage, columns, list(starmap(TableName, outside)))
    except (ValueError, TypeError, KeyError, zlib.error):
        return None


class _StoredRecord(NamedTuple):
    entry: Entry
    listed: list[Any]  # not checked item by item, which would take a quarter of a check's time
    tests: list[str]
    macros: str
    named_columns: dict[str, list[str]]
    fingerprints: int
    columns: list[Any]
    rows: str | None
    fault: str | None
    guards: list[Any] | None = None


def read_record(text: str) -> Record:
    try:
        document = unpacked(without_analysis(text))
        stored = validated(_StoredRecord, parse_json(document, "a stored definition"))
        listed, columns = Mapped(_listed_column, stored.listed), from_rows(ColumnDefinition, stored.columns)
        guards = Guards.from_lists(*stored.guards) if stored.guards else None
    except (ValueError, TypeError, zlib.error):
        raise BadInput("a stored definition is damaged; import the project again") from None
    is_current = stored.fingerprints == fingerprint.VERSION
    definition = Definition(columns, stored.rows, stored.fault) if is_current else None
    return Record(stored.entry, listed, stored.tests, stored.macros, stored.named_columns, definition, guards)


def _listed_column(row: list[Any]) -> Column:
    return Column(*row)


def _without_blanks(value: Any) -> Any:
    return {key: part for key, part in value.items() if part} if isinstance(value, dict) else value
