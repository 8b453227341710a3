"""The edges that a dataset's lineage makes: straight from its sources, or through a job."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lineage_gql.importers.openlineage.events import WHOLE
from lineage_gql.importers.openlineage.flows import Flow
from lineage_gql.model.batch import EdgeWrite, NodeRef
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Binding, Completeness, EdgeType, LineageOrigin

_PIPELINE = LineageOrigin.PIPELINE


class Output(NamedTuple):
    ref: NodeRef
    label: str  # begins the names of the job's columns for it, so that two outputs' `id` never cross
    flow: Flow


def job_edges(job: NodeRef, inputs: Iterable[NodeRef], outputs: Sequence[Output]) -> Iterator[EdgeWrite]:
    read: dict[NodeRef, list[ColumnMapping]] = defaultdict(list, {ref: [] for ref in inputs})
    for ref, label, flow in outputs:
        written = []
        for source, mapping in flow.uses:
            read_from_source = read[source]
            if mapping:
                between = f"{label}.{mapping.destination_column or WHOLE}"
                made = None if mapping.is_wildcard else mapping.destination_column
                read_from_source.append(mapping._replace(destination_column=between))
                written.append(mapping._replace(source_column=between, destination_column=made))
        yield EdgeWrite(job, ref, EdgeType.MODIFIES, None, written, flow.completeness, origin=_PIPELINE)
    any_complete = any(output.flow.completeness is Completeness.COMPLETE for output in outputs)
    any_unplaced = any(output.flow.has_unplaced_field for output in outputs)
    for source, mappings in read.items():
        completeness = _accounted(Completeness.WITH_OUTPUTS, mappings) if any_complete and mappings else None
        completeness = Completeness.PARTIAL if any_unplaced else completeness
        yield EdgeWrite(source, job, EdgeType.IS_READ_BY, None, mappings, completeness, origin=_PIPELINE)


def direct_edges(dataset: NodeRef, flow: Flow, sources: Iterable[NodeRef] = ()) -> Iterator[EdgeWrite]:
    read: dict[NodeRef, list[ColumnMapping]] = defaultdict(list, {ref: [] for ref in sources if ref != dataset})
    for source, mapping in flow.uses:
        read[source] += [mapping] if mapping else []
    for source, mappings in read.items():
        completeness = _accounted(flow.completeness, mappings) if flow.completeness else None
        yield EdgeWrite(source, dataset, columns=mappings, completeness=completeness, origin=_PIPELINE)


def _accounted(completeness: Completeness, mappings: Sequence[ColumnMapping]) -> Completeness:
    """Doubt a source that no facet accounts for, column by column, since it may be used in any way."""
    is_vague = any(mapping.source_column == WHOLE and mapping.binding == Binding.NAMED for mapping in mappings)
    return Completeness.PARTIAL if is_vague or not mappings else completeness
