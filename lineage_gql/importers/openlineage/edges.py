"""The edges that the facets `columnLineage` and `lineage` make: straight from a dataset's sources, or through a job."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from lineage_gql.importers.openlineage.events import (
    WHOLE,
    ColumnLineage,
    Entity,
    Event,
    Identity,
    InputField,
    Lineage,
    Member,
    OutputField,
    SchemaField,
)
from lineage_gql.importers.openlineage.naming import dataset_ref, job_ref
from lineage_gql.model.batch import EdgeWrite, NodeRef
from lineage_gql.model.entities import INDIRECT, ColumnMapping
from lineage_gql.model.kinds import Binding, Completeness, EdgeType, LineageOrigin, Transformation

_EXPRESSION = "EXPRESSION"
_OF_ONE_COLUMN = {"CONDITIONAL", "WINDOW"}  # any other indirect use chooses the rows of the whole output
_PIPELINE = LineageOrigin.PIPELINE


class DatasetLineage(NamedTuple):
    """The lineage of one dataset."""

    uses: Sequence[tuple[NodeRef, ColumnMapping | None]] = ()  # each source, with a mapping if it has one
    completeness: Completeness | None = None  # None: the event does not say
    has_unplaced_field: bool = False  # which any input may hold


def lineage_of(dataset: Entity, node_of: Callable[[Identity], NodeRef]) -> DatasetLineage:
    lineage = dataset.facets.column_lineage
    if lineage is None:
        return DatasetLineage()
    uses = [(used, ColumnMapping.of(used.field, None)) for used in lineage.dataset]
    for column, made in lineage.fields.items():
        uses += _uses(column if column.strip() else None, made)
    placed = [(node_of(used), mapping) for used, mapping in uses if used.is_placed]
    has_unplaced_field = len(placed) < len(uses)
    schema = dataset.facets.schema_facet.fields if dataset.facets.schema_facet else []
    is_explained = _explains({column.lower() for column in lineage.fields}, schema)
    is_complete = lineage.reports_indirect_use and is_explained and not has_unplaced_field
    return DatasetLineage(placed, Completeness.COMPLETE if is_complete else Completeness.PARTIAL, has_unplaced_field)


def _uses(column: str | None, made: OutputField) -> list[tuple[InputField, ColumnMapping]]:
    values = {(used.namespace, used.name, used.field) for used in made.input_fields if used.kinds != {INDIRECT}}
    uses = []
    for used in made.input_fields:
        indirect = {step.subtype.upper() for step in used.transformations if step.type.upper() == INDIRECT}
        if indirect - _OF_ONE_COLUMN:
            uses.append((used, ColumnMapping.of(used.field, None)))
        if used.kinds != {INDIRECT}:
            uses.append((used, ColumnMapping.of(used.field, column, _transformation(used, made, len(values)))))
        elif indirect & _OF_ONE_COLUMN:
            uses.append((used, ColumnMapping.of(used.field, column, INDIRECT)))
    return uses


def _transformation(used: InputField, made: OutputField, value_count: int) -> str | None:
    """Name what is done to a value, or return None for a plain copy."""
    if made.transformation_type.upper() == "MASKED" or any(step.masking for step in used.transformations):
        # The specification's examples of masking are a hash and a count.
        is_count = any(step.masking and step.subtype.upper() == "AGGREGATION" for step in used.transformations)
        return (Transformation.COUNT if is_count else Transformation.HASH).value
    subtypes = {step.subtype.upper() for step in used.transformations if step.type.upper() != INDIRECT} - {""}
    if subtypes:
        return ", ".join(sorted(subtypes - {"IDENTITY"})) or None
    is_copy = value_count == 1 and made.transformation_type.upper() in ("", "IDENTITY") and used.field != WHOLE
    return None if is_copy else _EXPRESSION


def _explains(columns: set[str], fields: Sequence[SchemaField], prefix: str = "") -> bool:
    """Say whether each field is among the columns, whole or by all of its own fields."""
    for field in fields:
        name = prefix + field.name.lower()
        is_explained = name in columns or (field.fields and _explains(columns, field.fields, f"{name}."))
        if field.name.strip() and not is_explained:
            return False
    return True


class Output(NamedTuple):
    ref: NodeRef
    label: str  # begins the names of the job's columns for it, so that two outputs' `id` never cross
    lineage: DatasetLineage


def job_edges(job: NodeRef, inputs: Iterable[NodeRef], outputs: Sequence[Output]) -> Iterator[EdgeWrite]:
    read: dict[NodeRef, list[ColumnMapping]] = defaultdict(list, {ref: [] for ref in inputs})
    for ref, label, lineage in outputs:
        written = []
        for source, mapping in lineage.uses:
            read_from_source = read[source]
            if mapping:
                between = f"{label}.{mapping.destination_column or WHOLE}"
                made = None if mapping.is_wildcard else mapping.destination_column
                read_from_source.append(mapping._replace(destination_column=between))
                written.append(mapping._replace(source_column=between, destination_column=made))
        yield EdgeWrite(job, ref, EdgeType.MODIFIES, None, written, lineage.completeness, origin=_PIPELINE)
    any_complete = any(output.lineage.completeness is Completeness.COMPLETE for output in outputs)
    any_unplaced = any(output.lineage.has_unplaced_field for output in outputs)
    for source, mappings in read.items():
        completeness = _accounted(Completeness.WITH_OUTPUTS, mappings) if any_complete and mappings else None
        completeness = Completeness.PARTIAL if any_unplaced else completeness
        yield EdgeWrite(source, job, EdgeType.IS_READ_BY, None, mappings, completeness, origin=_PIPELINE)


def direct_edges(dataset: NodeRef, lineage: DatasetLineage, sources: Iterable[NodeRef] = ()) -> Iterator[EdgeWrite]:
    read: dict[NodeRef, list[ColumnMapping]] = defaultdict(list, {ref: [] for ref in sources if ref != dataset})
    for source, mapping in lineage.uses:
        read[source] += [mapping] if mapping else []
    for source, mappings in read.items():
        completeness = _accounted(lineage.completeness, mappings) if lineage.completeness else None
        yield EdgeWrite(source, dataset, columns=mappings, completeness=completeness, origin=_PIPELINE)


def _accounted(completeness: Completeness, mappings: Sequence[ColumnMapping]) -> Completeness:
    """Doubt a source that no facet accounts for, column by column, since it may be used in any way."""
    is_vague = any(mapping.source_column == WHOLE and mapping.binding == Binding.NAMED for mapping in mappings)
    return Completeness.PARTIAL if is_vague or not mappings else completeness


def restate(event: Event) -> list[EdgeWrite]:
    """Changes the event in place, and returns the edges that it has no other way to hold."""
    own = job_ref(event.job) if event.job else None
    outputs = {dataset_ref(output): output for output in event.outputs}
    declared: dict[NodeRef, list[Lineage]] = defaultdict(list)
    for dataset in event.datasets:
        if dataset.facets.lineage:
            declared[dataset_ref(dataset)].append(dataset.facets.lineage)
    for entry in event.job.facets.lineage.entries if event.job and event.job.facets.lineage else ():
        if target := _ref(entry, own):
            declared[target].append(entry)
            if not entry.is_job and target not in outputs:
                outputs[target] = Entity(namespace=entry.identity.namespace, name=entry.identity.name)
                event.outputs.append(outputs[target])
    for dataset in event.datasets:
        if dataset_ref(dataset) in declared:
            dataset.facets.column_lineage = _as_column_lineage(declared[dataset_ref(dataset)])
    return [edge for target, lineages in declared.items() for edge in _edges_of_jobs(target, lineages, own)]


def _ref(member: Member, own_job: NodeRef | None) -> NodeRef | None:
    if not member.is_job:
        return dataset_ref(member.identity)
    return job_ref(member.identity) if member.name else own_job


def _sources(lineages: Sequence[Lineage]) -> Iterator[tuple[Member, str | None]]:
    """Each source with the column that it makes, or None for the target as a whole."""
    for lineage in lineages:
        yield from ((source, None) for source in lineage.inputs)
        yield from ((source, column) for column, field in lineage.fields.items() for source in field.inputs)


def _as_column_lineage(lineages: Sequence[Lineage]) -> ColumnLineage:
    uses = [(source, column) for source, column in _sources(lineages) if not source.is_job]
    detailed = {dataset_ref(source.identity) for source, column in uses if column or source.field != WHOLE}
    restated = ColumnLineage()
    for source, column in uses:
        used = InputField.model_validate(source, from_attributes=True)
        if column:
            restated.fields.setdefault(column, OutputField()).input_fields.append(used)
        elif used.field != WHOLE or dataset_ref(used) not in detailed:
            restated.dataset.append(used)
    return restated


def _edges_of_jobs(target: NodeRef, lineages: Sequence[Lineage], own_job: NodeRef | None) -> Iterator[EdgeWrite]:
    is_job = target.object_type == "job"
    for member, _ in _sources(lineages):
        source = _ref(member, own_job)
        if source and is_job:
            kind = EdgeType.IS_DOWNSTREAM if member.is_job else EdgeType.IS_READ_BY
            columns = [] if member.field == WHOLE else [ColumnMapping.of(member.field, None)]
            yield EdgeWrite(source, target, kind, None, columns, Completeness.PARTIAL, origin=_PIPELINE)
        elif source and member.is_job and source != own_job:
            yield EdgeWrite(source, target, EdgeType.MODIFIES, origin=_PIPELINE)
