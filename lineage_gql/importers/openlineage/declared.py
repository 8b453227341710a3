"""The facet `lineage`, restated as the outputs and column lineage that it supersedes, and as edges of other jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineage_gql.importers.openlineage.events import (
    WHOLE,
    ColumnLineage,
    Entity,
    Event,
    InputField,
    Lineage,
    Member,
    OutputField,
)
from lineage_gql.importers.openlineage.naming import dataset_ref, job_ref
from lineage_gql.model.batch import EdgeWrite, NodeRef
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Completeness, EdgeType, LineageOrigin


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
            yield EdgeWrite(source, target, kind, None, columns, Completeness.PARTIAL, origin=LineageOrigin.PIPELINE)
        elif source and member.is_job and source != own_job:
            yield EdgeWrite(source, target, EdgeType.MODIFIES, origin=LineageOrigin.PIPELINE)
