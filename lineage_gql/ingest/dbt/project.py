"""A manifest's nodes and dependencies as a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from lineage_gql.errors import BadInput
from lineage_gql.ingest.dbt.artifacts import NEWEST_SCHEMA, Catalog, Entry, Manifest
from lineage_gql.ingest.dbt.columns import ColumnResolver, ModelLineage
from lineage_gql.ingest.extracted import Extracted
from lineage_gql.ingest.sql.dialects import dialect_named, known_name
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import EPHEMERAL, Property
from lineage_gql.model.kinds import Completeness, LineageOrigin

Track = Callable[[Sequence[Entry]], Iterable[Entry]]  # shows progress over the models


def extract(
    manifest: Manifest,
    catalog: Catalog,
    resource: ResourceRef,
    producer: str | None = None,
    force: bool = False,
    track: Track = iter,
) -> Extracted:
    if not (producer or manifest.project):
        raise BadInput("the manifest does not name its project; give --producer")
    entries = manifest.entries()
    resolver = ColumnResolver(entries, catalog, dialect_named(known_name(manifest.metadata.adapter_type)))
    lineages = {model.unique_id: resolver.resolve(model) for model in track(_models_in_order(entries))}

    by_node: dict[object, list[Entry]] = {}
    for entry in entries.values():
        by_node.setdefault(entry.node_key, []).append(entry)
    nodes = [_node(same, manifest, catalog, resolver, resource) for same in by_node.values()]
    refs = {entry.unique_id: node.ref for node, same in zip(nodes, by_node.values(), strict=True) for entry in same}
    edges = [edge for entry in entries.values() for edge in _edges(entry, refs, lineages.get(entry.unique_id))]

    name = producer or f"dbt:{resource.label}:{manifest.project}"
    scope = None if producer else resource
    batch = Batch(name, nodes, edges, Lifetime.PERMANENT, replace=True, guarded=not force, accumulate=True, scope=scope)
    complete = sum(lineage.fault is None for lineage in lineages.values())
    note = f"{complete:,} of {len(lineages):,} models have complete column lineage"
    warnings = list(_warnings(entries, lineages))
    if manifest.metadata.is_newer_than_known:
        warnings.append(f"the manifest's schema is newer than v{NEWEST_SCHEMA}, so some of it may not have been read")
    return Extracted([batch], [note], warnings)


def _models_in_order(entries: dict[str, Entry]) -> list[Entry]:
    try:
        order = list(TopologicalSorter({key: entry.depends_on.nodes for key, entry in entries.items()}).static_order())
    except CycleError:
        order = list(entries)
    return [entries[key] for key in order if key in entries and entries[key].resource_type in ("model", "snapshot")]


def _node(
    same: Sequence[Entry], manifest: Manifest, catalog: Catalog, resolver: ColumnResolver, resource: ResourceRef
) -> NodeWrite:
    entry = same[-1]
    name = table_type = None
    if entry.relation:
        kind = entry.config.get("materialized") or str(catalog.table(entry.unique_id).metadata.get("type")).lower()
        table_type = "view" if kind == "view" else None if kind == "none" else "table"
        ref = NodeRef.of(resource, table_type or "table", entry.relation.object_id)
    elif entry.is_ephemeral:
        ref, name, table_type = NodeRef(resource, "model", entry.unique_id), entry.name, EPHEMERAL
    else:
        kind = (entry.resource_type == "exposure" and entry.type) or entry.resource_type
        # A semantic model is usually called as its table is, which would make that name ambiguous.
        name = f"{entry.name} (semantic model)" if kind == "semantic_model" else entry.label or entry.name
        ref = NodeRef.of(resource, kind, entry.unique_id)
    tags = [Property(tag, "", "dbt") for part in same for tag in part.tags if tag.strip()]
    return NodeWrite(
        ref,
        name,
        properties=[*tags, *([Property("url", entry.url, "dbt")] if entry.url else [])],
        columns=resolver.columns(entry),
        owners=[owner for part in same for owner in _owners(part, manifest)],
        aliases=[part.unique_id for part in same],
        description=next((part.description for part in reversed(same) if part.description), None),
        table_type=table_type,
    )


def _owners(entry: Entry, manifest: Manifest) -> Iterator[str]:
    group = entry.group or entry.config.get("group")
    yield from _names(entry.owner)
    yield from _names([found.owner for found in manifest.groups.values() if found.name == group])
    metas = [meta for meta in (entry.meta, entry.config.get("meta"), entry.source_meta) if isinstance(meta, dict)]
    given = next((value for meta in metas for key, value in meta.items() if key.lower() in ("owner", "owners")), None)
    yield from _names(given.split(",") if isinstance(given, str) else given)


def _names(owner: Any) -> Iterator[str]:
    if isinstance(owner, list):
        yield from (name for item in owner for name in _names(item))
    elif isinstance(owner, dict):
        yield from _names(owner.get("name") or owner.get("email"))
    elif isinstance(owner, str) and owner.strip():
        yield owner.strip()


def _edges(entry: Entry, refs: dict[str, NodeRef], lineage: ModelLineage | None) -> Iterator[EdgeWrite]:
    for parent in dict.fromkeys(entry.depends_on.nodes):
        if parent in refs:
            mappings = lineage.mappings.get(parent) if lineage else None
            # A dependency that the SQL does not read was used while compiling, in ways that left no trace.
            is_complete = lineage and lineage.fault is None and mappings is not None
            completeness = Completeness.COMPLETE if is_complete else Completeness.PARTIAL
            ends = refs[parent], refs[entry.unique_id]
            yield EdgeWrite(*ends, columns=mappings, completeness=completeness, origin=LineageOrigin.PIPELINE)


def _warnings(entries: dict[str, Entry], lineages: dict[str, ModelLineage]) -> Iterator[str]:
    for key, lineage in lineages.items():
        if lineage.fault:
            yield f"{key}: column lineage is incomplete: {lineage.fault}"
        if lineage.undeclared:
            tables = ", ".join(table.dotted for table in lineage.undeclared)
            yield f"{key}: reads {tables} without ref() or source(), so that has no edge"
    for key, entry in entries.items():
        for missing in (parent for parent in entry.depends_on.nodes if parent not in entries):
            yield f"{key}: depends on {missing}, which the manifest does not describe"
