"""A manifest's nodes and dependencies as a batch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from types import MappingProxyType
from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.importers.dbt import describing
from lineage_gql.importers.dbt.analysis import Analysis, Begin, Remembered, Scheduler, Track, when_asked
from lineage_gql.importers.dbt.artifacts import NEWEST_SCHEMA, Catalog, Entry, Free, Manifest
from lineage_gql.importers.dbt.data_tests import tests_by_node
from lineage_gql.importers.dbt.definitions import Definitions
from lineage_gql.importers.dbt.guards import Guards, guards_of
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.importers.dbt.packing import Packer
from lineage_gql.importers.dbt.pointers import add_pointers
from lineage_gql.importers.dbt.records import Record, encode_record
from lineage_gql.importers.dbt.semantic_edges import with_semantic_layer
from lineage_gql.importers.dbt.tables import StoredColumns, Tables
from lineage_gql.importers.dbt.uncompiled import note_digests
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import EPHEMERAL, DataTest
from lineage_gql.model.kinds import Completeness, LineageOrigin
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import METRIC, SAVED_QUERY

_NOTHING_STORED: StoredColumns = MappingProxyType({})
_NOTHING_REMEMBERED: Remembered = MappingProxyType({})


class Project(NamedTuple):
    """A manifest, with all its SQL read."""

    manifest: Manifest
    entries: Mapping[str, Entry]
    tables: Tables
    definitions: Definitions
    lineages: Mapping[str, ModelLineage]  # of each model and snapshot, by unique_id
    tests: Mapping[TableName | str, list[DataTest]]  # by the `node_key` of what they read
    analyses: Mapping[str, tuple[str, Analysis]]  # for the next import: by unique_id, with its input's digest
    reused: int  # how many of those the last import left
    guards: Mapping[str, Guards]


def completed(manifest: Manifest, project_file: Free | None = None) -> Manifest:
    """Add what dbt does that its manifest does not spell out. `project_file` is what dbt_project.yml holds."""
    add_pointers(manifest, project_file)
    note_digests(manifest, project_file)
    return manifest


def tables_to_look_up(manifest: Manifest, catalog: Catalog) -> list[TableName]:
    """List the tables that others build and the catalog lacks, whose stored columns would expand a *."""
    foreign = (entry for entry in manifest.entries().values() if entry.is_stub or entry.resource_type == "source")
    return [entry.relation for entry in foreign if entry.relation and not catalog.columns(entry)]


def read_project(
    manifest: Manifest,
    catalog: Catalog,
    stored: StoredColumns = _NOTHING_STORED,
    track: Track = iter,
    remembered: Remembered = _NOTHING_REMEMBERED,
    begin: Begin = when_asked,
) -> Project:
    entries = manifest.entries()
    tables = Tables(entries, catalog, manifest.metadata.adapter_type, stored)
    definitions = Definitions(tables, catalog.columns)
    scheduler = Scheduler(definitions, remembered, begin)
    scheduler.read(_models_in_order(entries), track)
    tests = tests_by_node(manifest.tests(), tables)
    lineages, analyses = scheduler.lineages, scheduler.to_remember
    return Project(
        manifest, entries, tables, definitions, lineages, tests, analyses, scheduler.reused, guards_of(manifest)
    )


def extract(
    project: Project,
    resource: ResourceRef,
    producer: str | None = None,
    force: bool = False,
    packer: Packer | None = None,
) -> Extracted:
    packer = packer or Packer()
    own = empty_batch(project.manifest, resource, producer)
    by_node: dict[TableName | str, list[Entry]] = {}
    for entry in project.entries.values():
        by_node.setdefault(entry.node_key, []).append(entry)
    nodes = [_node(same, project, resource, packer) for same in by_node.values()]
    refs = {key: node.ref for key, node in zip(by_node, nodes, strict=True)}
    edges = [edge for entry in project.entries.values() for edge in _edges(entry, project, refs, resource)]
    batch = replace(own, nodes=nodes, edges=edges, replace=True, guarded=not force, accumulate=True)
    batch, notes, warnings = with_semantic_layer(batch, project.tables, refs, resource)
    return Extracted([batch], [*_notes(project), *notes], [*_warnings(project), *warnings])


def empty_batch(manifest: Manifest, resource: ResourceRef, producer: str | None) -> Batch:
    """Return a batch of the project's producer that says nothing yet."""
    if not (producer or manifest.project):
        raise BadInput("the manifest does not name its project; give --producer")
    name = producer or f"dbt:{resource.label}:{manifest.project}"
    return Batch(name, lifetime=Lifetime.PERMANENT, scope=None if producer else resource)


def _models_in_order(entries: dict[str, Entry]) -> list[Entry]:
    try:
        order = list(TopologicalSorter({key: entry.depends_on.nodes for key, entry in entries.items()}).static_order())
    except CycleError:
        order = list(entries)
    described = (entries[key] for key in order if key in entries)
    return [entry for entry in described if entry.resource_type in ("model", "snapshot") and not entry.is_stub]


def _node(same: Sequence[Entry], project: Project, resource: ResourceRef, packer: Packer) -> NodeWrite:
    """Describe the node that these entries share. A stub says only that its table exists."""
    aliases, tests = [entry.unique_id for entry in same], project.tests.get(same[0].node_key)
    aliases += [entry.name for entry in same if entry.resource_type in (METRIC, SAVED_QUERY) and entry.label]
    definitions = {entry.unique_id: _record(entry, project, tests or (), packer) for entry in same}
    own = [entry for entry in same if not entry.is_stub]
    if not own:
        assert same[0].relation, "a stub is never ephemeral"
        return NodeWrite(_table_ref(same[0].relation, resource), aliases=aliases, tests=tests, definitions=definitions)
    ref, name, table_type = identity_of(own[-1], project.tables.catalog, resource)
    columns = project.tables.columns(own[-1])
    owners = [owner for entry in own for owner in describing.owners_of(entry, project.manifest)]
    return NodeWrite(
        ref,
        name,
        properties=list({fact.property_name: fact for e in own for fact in describing.properties_of(e)}.values()),
        columns=columns and describing.documented(columns, own),
        owners=[contact.owner for contact in owners],
        aliases=aliases,
        description=next((entry.description for entry in reversed(own) if entry.description), None),
        table_type=table_type,
        column_notes=describing.notes_on_other_columns(columns or (), own) or None,
        contacts=[contact for contact in owners if contact.email or contact.slack] or None,
        tests=tests,
        file=own[-1].original_file_path if own[-1].resource_type != "source" else None,
        definitions=definitions,
    )


def _record(entry: Entry, project: Project, tests: Sequence[DataTest], packer: Packer) -> str:
    listed = project.definitions.listed(entry)
    signatures = [project.manifest.nodes[test.unique_id].signature for test in tests]
    signatures += project.manifest.unit_test_signatures.get(entry.unique_id, [])
    lineage = project.lineages.get(entry.unique_id, ModelLineage({}))
    used = {parent.unique_id: lineage.named_columns(parent.node_key) for parent in project.tables.parents(entry)}
    named = {parent: columns for parent, columns in used.items() if columns}
    macros = project.manifest.macros_digest(entry)
    record = Record(
        entry, listed, signatures, macros, named, project.definitions.of(entry), project.guards[entry.unique_id]
    )
    return encode_record(record, project.analyses.get(entry.unique_id), packer)


def identity_of(entry: Entry, catalog: Catalog, resource: ResourceRef) -> tuple[NodeRef, str | None, str | None]:
    """Return the node's reference, and its name and table type where it has them."""
    if entry.relation:
        kind = entry.materialized or str(catalog.table(entry).metadata.get("type")).lower()
        table_type = "view" if kind == "view" else None if kind == "none" else "table"
        return NodeRef.of(resource, table_type or "table", entry.relation.object_id), None, table_type
    if entry.is_ephemeral:
        return NodeRef(resource, "model", entry.unique_id), entry.name, EPHEMERAL
    kind = (entry.resource_type == "exposure" and entry.type) or entry.resource_type
    # A semantic model is usually called as its table is, which would make that name ambiguous.
    name = f"{entry.name} (semantic model)" if kind == "semantic_model" else entry.label or entry.name
    return NodeRef.of(resource, kind, entry.unique_id), name, None


def _table_ref(table: TableName, resource: ResourceRef) -> NodeRef:
    return NodeRef.of(resource, "table", table.object_id)


def _edges(
    entry: Entry, project: Project, refs: Mapping[TableName | str, NodeRef], resource: ResourceRef
) -> Iterator[EdgeWrite]:
    lineage = project.lineages.get(entry.unique_id, ModelLineage({}))
    sources = {parent.node_key: refs[parent.node_key] for parent in project.tables.parents(entry)}
    sources |= {table: refs.get(table) or _table_ref(table, resource) for table in lineage.undeclared}
    for key, source in sources.items():
        mappings = lineage.mappings.get(key)
        is_complete = lineage.fault is None and mappings is not None
        completeness = Completeness.COMPLETE if is_complete else Completeness.PARTIAL
        ends = source, refs[entry.node_key]
        yield EdgeWrite(*ends, columns=mappings, completeness=completeness, origin=LineageOrigin.PIPELINE)


def _notes(project: Project) -> Iterator[str]:
    complete = sum(lineage.is_complete for lineage in project.lineages.values())
    yield f"{complete:,} of {len(project.lineages):,} models have complete column lineage"
    if project.reused:
        yield f"{project.reused:,} of {len(project.lineages):,} models are as they were, and were not analysed again"
    tests = [test for of_one_node in project.tests.values() for test in of_one_node]
    if every := {test.unique_id for test in tests}:
        told = every - {test.unique_id for test in tests if not test.columns_complete}
        yield f"the columns of {len(told):,} of {len(every):,} tests are known"


def _warnings(project: Project) -> Iterator[str]:
    for key, lineage in project.lineages.items():
        if lineage.fault:
            yield f"{key}: column lineage is incomplete: {lineage.fault}"
        elif lineage.unread:
            yield f"{key}: column lineage is incomplete: its SQL does not show how it uses {', '.join(lineage.unread)}"
        if lineage.undeclared:
            yield f"{key}: reads {', '.join(table.dotted for table in lineage.undeclared)} without ref() or source()"
    for key, entry in project.entries.items():
        for missing in (parent for parent in entry.depends_on.nodes if parent not in project.entries):
            if not entry.is_stub:
                yield f"{key}: depends on {missing}, which the manifest does not describe"
    if doubt := project.manifest.metadata.dialect_doubt:
        yield doubt
    if project.manifest.metadata.is_newer_than_known:
        yield f"the manifest's schema is newer than v{NEWEST_SCHEMA}, so some of it may not have been read"
