"""One event as one batch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from lineage_gql.ingest.extracted import Extracted
from lineage_gql.ingest.openlineage import dbt_jobs
from lineage_gql.ingest.openlineage.declared import restate
from lineage_gql.ingest.openlineage.events import WHOLE, ColumnLineage, Entity, Event, InputField, SchemaField
from lineage_gql.ingest.openlineage.naming import dataset_ref, job_ref
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.kinds import Completeness, EdgeType, LineageOrigin
from lineage_gql.model.validation import validated
from lineage_gql.settings import Settings

_PIPELINE = LineageOrigin.PIPELINE


def add_event(extracted: Extracted, document: Any, settings: Settings) -> None:
    event = validated(Event, document)
    if dbt_jobs.is_bare_statement(event):
        extracted.batches.append(Batch("openlineage"))  # it is received, and says nothing
        return
    declared = restate(event)
    subject = event.job or event.datasets[0]
    nodes = [node for dataset in event.datasets for node in _dataset_nodes(dataset)]
    edges = [edge for dataset in event.datasets for edge in _renaming(dataset)]
    # An input's own facet `lineage`, as a view's would, tells of lineage that is not the job's work.
    for dataset in filter(None, [event.dataset, *(read for read in event.inputs if read.facets.lineage)]):
        edges += _dataset_edges(dataset)
    if event.job:
        nodes.append(_node(job_ref(event.job), event.job))
        edges += _job_edges(job_ref(event.job), event)
    edges += declared
    if not event.is_whole:
        edges = [edge._replace(completeness=Completeness.PARTIAL) for edge in edges]
        warning = f"{subject.name}: its producer reports an extractionError, so some of its lineage may be missing"
        if warning not in extracted.warnings:
            extracted.warnings.append(warning)
    # A job or dataset event is a declaration, which nothing repeats; a run's lineage lapses with its runs.
    lifetime = Lifetime.PERMANENT if event.run is None else Lifetime.RUN_EVENT
    batch = Batch(f"openlineage:{subject.namespace}:{subject.name}", nodes, edges, lifetime, accumulate=True)
    batch.check(settings)
    extracted.batches.append(batch)


def _node(ref: NodeRef, entity: Entity, same_as: NodeRef | None = None) -> NodeWrite:
    schema, ownership, documentation = entity.facets.schema_facet, entity.facets.ownership, entity.facets.documentation
    return NodeWrite(
        ref,
        columns=list(_columns(schema.fields)) if schema else None,
        owners=[owner.name for owner in ownership.owners if owner.name.strip()] if ownership else None,
        description=documentation.description if documentation else None,
        table_type=dbt_jobs.table_type(entity),
        same_as=same_as,
    )


def _dataset_nodes(dataset: Entity) -> Iterator[NodeWrite]:
    """A dataset and its symlinks are one node, which goes by its table's name where it has one."""
    own = dataset_ref(dataset)
    links = [dataset_ref(link, link.type.upper() == "TABLE") for link in dataset.facets.symlinks.identifiers]
    if own.object_type == "topic":  # Flink links it to a table name that is only the job's own
        links = []
    main = next((ref for ref in [own, *links] if ref.object_type == "table"), own)
    yield _node(main, dataset)
    yield from (NodeWrite(ref, same_as=main) for ref in [own, *links] if ref != main)


def _renaming(dataset: Entity) -> Iterator[EdgeWrite]:
    if previous := dataset.facets.lifecycle_state_change.previous_identifier:
        yield EdgeWrite(dataset_ref(previous), dataset_ref(dataset), origin=_PIPELINE)


def _columns(fields: Sequence[SchemaField], prefix: str = "") -> Iterator[Column]:
    for field in fields:
        if field.name.strip():
            yield Column(prefix + field.name, field.type, field.description)
            yield from _columns(field.fields, f"{prefix}{field.name}.")


def _uses(lineage: ColumnLineage) -> Iterator[tuple[InputField, str | None]]:
    """Each input field with the output column that it makes, or None for the output as a whole."""
    yield from ((used, name) for name, field in lineage.fields.items() for used in field.input_fields)
    yield from ((used, None) for used in lineage.dataset)


def _mapping(used: InputField, column: str | None) -> ColumnMapping:
    subtypes = {transformation.subtype.upper() for transformation in used.transformations} - {"", "IDENTITY"}
    named = "INDIRECT" if used.kinds == {"INDIRECT"} else ", ".join(sorted(subtypes))
    return ColumnMapping.of(used.field, column, named)


def _with_structs(name: str, dataset: Entity | None) -> list[str]:
    """A change to a struct is a change to its fields, so what reads `address.city` reads `address`."""
    fields = dataset.facets.schema_facet.fields if dataset and dataset.facets.schema_facet else []
    return [name, *(field.name for field in fields if name.startswith(f"{field.name}."))]


def _job_edges(job: NodeRef, event: Event) -> Iterator[EdgeWrite]:
    inputs = {dataset_ref(dataset): dataset for dataset in event.inputs}
    read: dict[NodeRef, list[ColumnMapping]] = defaultdict(list, {ref: [] for ref in inputs})
    linked = {
        (link.namespace, link.name): ref
        for ref, dataset in inputs.items()
        for link in dataset.facets.symlinks.identifiers
    }
    any_complete = False
    for output in event.outputs:
        lineage = output.facets.column_lineage
        written = []
        for used, column in _uses(lineage) if lineage else ():
            # The job's column is named for its output, so that two outputs' `id` never cross.
            between = f"{output.namespace}/{output.name}.{column or WHOLE}"
            source = linked.get((used.namespace, used.name)) or dataset_ref(used)
            transformation = _mapping(used, column).transformation
            read[source] += [
                ColumnMapping(name, between, transformation) for name in _with_structs(used.field, inputs.get(source))
            ]
            made: Sequence[str | None] = _with_structs(column, output) if column else [None]
            written += [ColumnMapping(between, name, transformation) for name in made]
        completeness = _completeness(lineage)
        any_complete |= completeness is Completeness.COMPLETE
        yield EdgeWrite(job, dataset_ref(output), EdgeType.MODIFIES, None, written, completeness, origin=_PIPELINE)
    for source, mappings in read.items():
        completeness = _accounted(Completeness.WITH_OUTPUTS, mappings) if any_complete else None
        yield EdgeWrite(source, job, EdgeType.IS_READ_BY, None, mappings, completeness, origin=_PIPELINE)


def _dataset_edges(dataset: Entity) -> Iterator[EdgeWrite]:
    lineage = dataset.facets.column_lineage
    read = defaultdict(list)
    for used, column in _uses(lineage) if lineage else ():
        read[dataset_ref(used)].append(_mapping(used, column))
    for source, mappings in read.items():
        completeness = _accounted(_completeness(lineage), mappings)
        yield EdgeWrite(source, dataset_ref(dataset), columns=mappings, completeness=completeness, origin=_PIPELINE)


def _accounted(completeness: Completeness | None, mappings: Sequence[ColumnMapping]) -> Completeness | None:
    """An input that no facet accounts for, column by column, may be used in any way."""
    is_accounted_for = mappings and all(mapping.source_column != WHOLE for mapping in mappings)
    return completeness if is_accounted_for else Completeness.PARTIAL


def _completeness(lineage: ColumnLineage | None) -> Completeness | None:
    if lineage is None:
        return None
    return Completeness.COMPLETE if lineage.reports_indirect_use else Completeness.PARTIAL
