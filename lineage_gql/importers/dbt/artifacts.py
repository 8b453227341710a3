"""The parts of manifest.json and catalog.json that lineage needs."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field, model_validator

from lineage_gql.errors import BadInput, quoted
from lineage_gql.importers.dbt import jinja
from lineage_gql.model.entities import Column
from lineage_gql.model.masking import masked
from lineage_gql.model.names import TableName
from lineage_gql.model.validation import LenientModel, validated
from lineage_gql.sql.dialects import known_name

OLDEST_SCHEMA, NEWEST_SCHEMA = 7, 12

Free = dict[str, Any]


def strings_in(setting: object) -> Iterator[str]:
    """Yield all the text of a setting, which dbt lets be a string, a list or a mapping."""
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, list | dict):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from strings_in(part)


def _empty(kind: type) -> Any:
    """Make a default. pydantic would deep-copy `[]` or `{}`, which is half the time that it takes for an entry."""
    return Field(default_factory=kind)


class DependsOn(LenientModel):
    nodes: list[str] = _empty(list)
    macros: list[str] = _empty(list)


class Configured(LenientModel):
    config: Free = _empty(dict)
    meta: Free = _empty(dict)

    @property
    def all_meta(self) -> Free:
        """Join `meta` to that under `config`, where dbt 1.10 moved it."""
        configured = self.config.get("meta")
        return self.meta | configured if isinstance(configured, dict) else self.meta


class Constraint(LenientModel):
    type: str = ""
    expression: str | None = None
    columns: list[str] = _empty(list)
    to: str | None = None  # the table of a foreign key: a call of ref(), or its name once that is compiled
    to_columns: list[str] = _empty(list)


class DocumentedColumn(Configured):
    name: str
    description: str | None = None
    data_type: str | None = None
    tags: list[str] | str = _empty(list)
    constraints: list[Constraint] = _empty(list)


class GenericTest(LenientModel):
    name: str
    namespace: str | None = None
    kwargs: Free = _empty(dict)

    @property
    def arguments(self) -> Free:
        """Flatten those under `arguments`, which some versions of dbt leave nested."""
        nested = self.kwargs.get("arguments")
        return self.kwargs | nested if isinstance(nested, dict) else self.kwargs


class Entry(Configured):
    """A model, seed, snapshot, source, test, exposure, function, semantic model, metric or saved query."""

    DEFINED_IN_YAML: ClassVar = {
        *("arguments", "returns", "overloads"),
        *("entities", "dimensions", "measures", "defaults", "primary_entity"),
        *("type_params", "filter", "time_granularity"),
        *("query_params", "exports"),
    }

    unique_id: str
    resource_type: str
    name: str
    package_name: str = ""
    label: str | None = None
    type: str | None = None
    database: str | None = None
    schema_name: str | None = Field(None, alias="schema")
    alias: str | None = None
    identifier: str | None = None
    description: str | None = None
    language: str | None = None
    raw_code: str | None = None
    compiled_code: str | None = None
    url: str | None = None
    group: str | None = None
    tags: list[str] = _empty(list)
    owner: Free = _empty(dict)
    source_meta: Free = _empty(dict)
    columns: dict[str, DocumentedColumn] = _empty(dict)
    depends_on: DependsOn = Field(default_factory=DependsOn)
    original_file_path: str | None = None
    relation_name: str | None = None
    source_name: str | None = None
    contract: Free = _empty(dict)
    constraints: list[Constraint] = _empty(list)
    checksum: Free = _empty(dict)
    column_name: str | None = None
    attached_node: str | None = None
    test_metadata: GenericTest | None = None
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    access: str | None = None
    time_spine: Free = _empty(dict)
    # Of a function:
    arguments: list[Free] = _empty(list)
    returns: Free = _empty(dict)
    overloads: list[Free] = _empty(list)
    # Of a semantic model:
    entities: list[Free] = _empty(list)
    dimensions: list[Any] = _empty(list)
    measures: list[Free] = _empty(list)
    defaults: Free = _empty(dict)
    primary_entity: str | None = None
    # Of a metric:
    type_params: Free = _empty(dict)
    filter: Any = None
    time_granularity: str | None = None
    # Of a saved query:
    query_params: Free = _empty(dict)
    exports: list[Free] = _empty(list)
    digests: dict[str, str] | None = None  # see `uncompiled.py`. None in what release 0.2 stored
    deferred: bool = False  # older versions of dbt copy such an entry from another run's manifest
    file_columns: dict[str, str | None] = _empty(
        dict
    )  # of a seed whose file was at hand, with the types that its values fit
    file_digest: str | None = None  # of such a file, if it is too large for dbt's checksum
    is_stub: bool = False  # it stands for another project's model. The manifest works this out

    @property
    def versioned_name(self) -> str:
        """Return the name by which dbt selects it."""
        return self.name if self.version is None else f"{self.name}.v{self.version}"

    @property
    def placeholder(self) -> str:
        """Return the word that stands for it in the SQL of a `jinja.Reading`."""
        return jinja.placeholder(*filter(None, [self.source_name, self.name]))

    @property
    def signature(self) -> str:
        """Return what stays the same as long as a test is not edited."""
        return f"{self.unique_id} {zlib.crc32((self.raw_code or '').encode(errors='replace')):x}"

    @property
    def materialized(self) -> str | None:
        return None if self.is_stub else next(strings_in(self.config.get("materialized")), None)

    @property
    def is_ephemeral(self) -> bool:
        return self.materialized == "ephemeral"

    @property
    def has_sql(self) -> bool:
        """Say whether dbt builds it from a query."""
        return self.resource_type in ("model", "snapshot") and self.language != "python" and not self.is_stub

    @property
    def hides_code(self) -> bool:
        """Say whether its compiled SQL may not show all of its code."""
        may_branch = self.materialized == "incremental" or "is_incremental" in (self.raw_code or "")
        return may_branch or not (self.has_sql and self.compiled_code)

    @property
    def content_digest(self) -> str | None:
        """Return what tells two versions of a seed or a Python model apart. dbt does not read a large seed."""
        if self.language == "python" and (code := self.raw_code or self.compiled_code):
            return hashlib.sha256(code.encode(errors="replace")).hexdigest()
        is_unread = self.checksum.get("name") in ("path", "none")
        return self.file_digest if is_unread else self.checksum.get("checksum") or None

    @property
    def has_enforced_contract(self) -> bool:
        contracts = (self.contract, self.config.get("contract"))
        return any(isinstance(contract, dict) and contract.get("enforced") for contract in contracts)

    @cached_property
    def relation(self) -> TableName | None:
        if self.resource_type not in ("model", "seed", "snapshot", "source") or self.is_ephemeral:
            return None
        return self.placed(TableName(None, None, _folded(self.alias or self.identifier or self.name)))

    def placed(self, table: TableName) -> TableName:
        """Put a table in this entry's database and schema, where its name gives none."""
        database, schema = table.database or _folded(self.database), table.schema or _folded(self.schema_name)
        return TableName(database or None, schema or None, table.table)

    @property
    def node_key(self) -> TableName | str:
        """A seed and a source may name one relation, which is one node."""
        return self.relation or self.unique_id


def _folded(name: str | None) -> str:
    return (name or "").strip('"`').lower()


class Fixture(LenientModel):
    input: str = ""  # a call of ref() or source(), or `this`
    format: str = "dict"
    rows: list[Free] | str | None = None


class UnitTest(LenientModel):
    unique_id: str
    name: str
    given: list[Fixture] = []
    expect: Fixture = Field(default_factory=Fixture)
    overrides: Free = {}
    depends_on: DependsOn = Field(default_factory=DependsOn)
    original_file_path: str | None = None

    @property
    def tested(self) -> str:
        return next(iter(self.depends_on.nodes), "")

    @property
    def signature(self) -> str:
        """Return what stays the same as long as its rows are not edited."""
        return f"{self.unique_id} {zlib.crc32(ascii([self.given, self.expect]).encode()):x}"


class Group(Configured):
    name: str
    owner: Free = {}


class Macro(LenientModel):
    macro_sql: str = ""
    original_file_path: str = ""
    depends_on: DependsOn = Field(default_factory=DependsOn)


class Metadata(BaseModel):
    dbt_schema_version: str
    adapter_type: str | None = None
    project_name: str | None = None
    project_id: str | None = None
    invocation_id: str | None = None
    generated_at: str | None = None

    @property
    def dialect_doubt(self) -> str | None:
        """Return a warning if it names an adapter whose SQL the parser does not know."""
        if self.adapter_type and not known_name(self.adapter_type):
            return f"the adapter {quoted(self.adapter_type)} is not known, so its SQL is read as standard SQL"
        return None

    @property
    def is_newer_than_known(self) -> bool:
        return schema_version({"metadata": self.model_dump()}, "manifest") > NEWEST_SCHEMA


class Manifest(LenientModel):
    metadata: Metadata
    nodes: dict[str, Entry]
    sources: dict[str, Entry] = {}
    exposures: dict[str, Entry] = {}
    metrics: dict[str, Entry] = {}
    semantic_models: dict[str, Entry] = {}
    saved_queries: dict[str, Entry] = {}
    functions: dict[str, Entry] = {}
    unit_tests: dict[str, UnitTest] = {}
    groups: dict[str, Group] = {}
    macros: dict[str, Macro] = {}

    @model_validator(mode="after")
    def _mark_stubs(self) -> Self:
        """Find what dbt Mesh injected for other projects' models: it has no code, and no file in this project."""
        for entry in self.nodes.values():
            is_other_package = bool(entry.package_name) and self.metadata.project_name not in (None, entry.package_name)
            is_foreign = is_other_package and not entry.original_file_path
            entry.is_stub = is_foreign and entry.resource_type != "test" and not (entry.raw_code or entry.compiled_code)
        return self

    @model_validator(mode="after")
    def _date_large_seeds(self) -> Self:
        """Note which run of dbt saw each seed that is too large for a checksum. One run sees one content."""
        for entry in self.nodes.values():
            if entry.checksum.get("name") == "path" and self.metadata.invocation_id:
                entry.checksum["invocation"] = self.metadata.invocation_id
        return self

    def tests(self) -> list[Entry]:
        return [entry for entry in self.nodes.values() if entry.resource_type == "test"]

    def operations(self) -> list[Entry]:
        """Return the hooks of on-run-start and on-run-end."""
        return [entry for entry in self.nodes.values() if entry.resource_type == "operation"]

    @cached_property
    def unit_test_signatures(self) -> dict[str, list[str]]:
        """Return them by the unique_id of the tested model."""
        signatures: dict[str, list[str]] = {}
        for test in self.unit_tests.values():
            signatures.setdefault(test.tested, []).append(test.signature)
        return signatures

    def macros_digest(self, entry: Entry) -> str:
        """Digest the macros that an entry calls, directly or not, where its compiled SQL may not show their effect."""
        called: dict[str, str] = {}
        pending = list(entry.depends_on.macros) if entry.hides_code else []
        while pending:
            if (key := pending.pop()) in self.macros and key not in called and not key.startswith("macro.dbt."):
                called[key] = self.macros[key].macro_sql
                pending += self.macros[key].depends_on.macros
        return hashlib.sha256(repr(sorted(called.items())).encode()).hexdigest()[:16]

    def entries(self) -> dict[str, Entry]:
        """Return all that becomes a node, by unique_id. Sources come first, so that a table's builder describes it."""
        read = {key for entry in self.nodes.values() if not entry.is_stub for key in entry.depends_on.nodes}
        read.update(key for exposure in self.exposures.values() for key in exposure.depends_on.nodes)
        built = [entry for entry in self.nodes.values() if entry.resource_type in ("model", "seed", "snapshot")]
        # The stub of an ephemeral model has no relation, but would be taken for a table.
        built = [entry for entry in built if not entry.is_stub or entry.relation_name or entry.unique_id in read]
        others = (self.functions, self.exposures, self.semantic_models, self.metrics, self.saved_queries)
        ordered = [*self.sources.values(), *built, *(entry for kind in others for entry in kind.values())]
        return {entry.unique_id: entry for entry in ordered}

    @property
    def project(self) -> str | None:
        """Before schema v10, a manifest has only the MD5 of its project's name."""
        packages = {entry.package_name for entry in self.entries().values()}
        by_id = {hashlib.md5(name.encode(), usedforsecurity=False).hexdigest(): name for name in packages}
        project_id = self.metadata.project_id
        return self.metadata.project_name or by_id.get(project_id or "") or project_id


@dataclass(slots=True)  # a large project has some hundred thousands
class CatalogColumn:
    name: str
    type: str | None = None
    comment: str | None = None
    index: int = 0


class CatalogTable(LenientModel):
    metadata: Free = {}
    columns: dict[str, CatalogColumn] = {}

    @cached_property
    def listed(self) -> list[Column]:
        in_order = sorted(self.columns.values(), key=lambda column: column.index)
        return [Column(column.name, column.type, column.comment or None) for column in in_order]


_UNLISTED = CatalogTable()


class Catalog(BaseModel):
    nodes: dict[str, CatalogTable] = {}
    sources: dict[str, CatalogTable] = {}

    def table(self, entry: Entry) -> CatalogTable:
        return self.nodes.get(entry.unique_id) or self.sources.get(entry.unique_id) or _UNLISTED

    def columns(self, entry: Entry) -> list[Column]:
        return self.table(entry).listed


def schema_version(document: Any, kind: str) -> int:
    metadata = document.get("metadata") if isinstance(document, dict) else None
    declared = metadata.get("dbt_schema_version") if isinstance(metadata, dict) else None
    found = re.search(rf"/{kind}/v(\d{{1,3}})", str(declared))
    if not found:
        raise BadInput(f"is not a dbt {kind}: its metadata.dbt_schema_version is {declared or 'missing'}")
    return int(found[1])


def read_manifest(document: Any) -> Manifest:
    if (version := schema_version(document, "manifest")) < OLDEST_SCHEMA:
        raise BadInput(f"has manifest schema v{version}; v{OLDEST_SCHEMA} (dbt 1.3) or later is needed")
    return validated(Manifest, masked(document))


def read_catalog(document: Any) -> Catalog:
    schema_version(document, "catalog")
    return validated(Catalog, document)
