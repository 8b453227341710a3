"""The parts of manifest.json and catalog.json that lineage needs."""

import hashlib
import re
from typing import Any

from pydantic import BaseModel, Field

from lineage_gql.errors import BadInput
from lineage_gql.model.names import TableName
from lineage_gql.model.validation import LenientModel, validated

OLDEST_SCHEMA, NEWEST_SCHEMA = 7, 12

Free = dict[str, Any]


class DependsOn(LenientModel):
    nodes: list[str] = []


class DocumentedColumn(BaseModel):
    name: str
    description: str | None = None
    data_type: str | None = None


class Entry(LenientModel):
    """A model, seed, snapshot, source, exposure, semantic model or metric."""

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
    tags: list[str] = []
    owner: Free = {}
    config: Free = {}
    meta: Free = {}
    source_meta: Free = {}
    columns: dict[str, DocumentedColumn] = {}
    depends_on: DependsOn = DependsOn()

    @property
    def is_ephemeral(self) -> bool:
        return self.config.get("materialized") == "ephemeral"

    @property
    def relation(self) -> TableName | None:
        if self.resource_type not in ("model", "seed", "snapshot", "source") or self.is_ephemeral:
            return None
        parts = (self.database, self.schema_name, self.alias or self.identifier or self.name)
        database, schema, table = ((part or "").strip('"`').lower() for part in parts)
        return TableName(database or None, schema or None, table)

    @property
    def node_key(self) -> TableName | str:
        """A seed and a source may name one relation, which is one node."""
        return self.relation or self.unique_id


class Group(LenientModel):
    name: str
    owner: Free = {}


class Metadata(BaseModel):
    dbt_schema_version: str
    adapter_type: str | None = None
    project_name: str | None = None
    project_id: str | None = None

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
    functions: dict[str, Entry] = {}
    groups: dict[str, Group] = {}

    def entries(self) -> dict[str, Entry]:
        """All that becomes a node, by unique_id. Sources come first, so that what builds a relation describes it."""
        built = (entry for entry in self.nodes.values() if entry.resource_type in ("model", "seed", "snapshot"))
        others = (self.functions, self.exposures, self.semantic_models, self.metrics)
        ordered = [*self.sources.values(), *built, *(entry for kind in others for entry in kind.values())]
        return {entry.unique_id: entry for entry in ordered}

    @property
    def project(self) -> str | None:
        """Before schema v10, a manifest has only the MD5 of its project's name."""
        packages = {entry.package_name for entry in self.entries().values()}
        by_id = {hashlib.md5(name.encode(), usedforsecurity=False).hexdigest(): name for name in packages}
        project_id = self.metadata.project_id
        return self.metadata.project_name or by_id.get(project_id or "") or project_id


class CatalogColumn(BaseModel):
    name: str
    type: str | None = None
    comment: str | None = None
    index: int = 0


class CatalogTable(LenientModel):
    metadata: Free = {}
    columns: dict[str, CatalogColumn] = {}


class Catalog(BaseModel):
    nodes: dict[str, CatalogTable] = {}
    sources: dict[str, CatalogTable] = {}

    def table(self, unique_id: str) -> CatalogTable:
        return self.nodes.get(unique_id) or self.sources.get(unique_id) or CatalogTable()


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
    return validated(Manifest, document)


def read_catalog(document: Any) -> Catalog:
    schema_version(document, "catalog")
    return validated(Catalog, document)
