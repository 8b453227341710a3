"""Where an edit of a BI tool's files newly sends the warehouse's tagged data."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from lineage_gql.check.stored_graph import StoredGraph
from lineage_gql.check.tagged_data import Inputs, Reader, carried_in_graph, note_new_flows, passed_on
from lineage_gql.check.verdict import Verdict
from lineage_gql.graph.walk import parents_first
from lineage_gql.model.batch import Batch
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Completeness


async def note_tagged_data(graph: StoredGraph, head: Batch, base: Batch, verdict: Verdict, tags: Sequence[str]) -> None:
    """Compare what an import of each version would write."""
    after, before = _inputs(head), _inputs(base)
    tables = {source for side in (after, before) for one in side.values() for source in one.mappings} - {
        *after,
        *before,
    }
    known = await carried_in_graph(graph, {table: table for table in sorted(tables)}, tags)
    nodes = {node.ref.object_id: node for node in [*base.nodes, *head.nodes]}
    for key in _sources_first(before) if any(known.values()) else ():
        known[key] = passed_on(before[key], nodes[key].ref.object_type, known)
    readers = (
        Reader(
            key,
            nodes[key].ref.object_type,
            nodes[key].name or key,
            list(after[key].mappings),
            after=partial(after.__getitem__, key),
            before=partial(before.__getitem__, key) if key in before else partial(Inputs, {}),
            owners=nodes[key].owners or (),
            file=nodes[key].file,
        )
        for key in _sources_first(after)
    )
    note_new_flows(verdict, known, readers)


def _inputs(batch: Batch) -> dict[str, Inputs]:
    mappings: dict[str, dict[str, Sequence[ColumnMapping]]] = defaultdict(dict)
    untraced: dict[str, list[str]] = defaultdict(list)
    for edge in batch.edges:
        mappings[edge.destination.object_id][edge.source.object_id] = edge.columns or ()
        if edge.completeness is not Completeness.COMPLETE:
            untraced[edge.destination.object_id].append(edge.source.object_id)
    described = {node.ref.object_id for node in batch.nodes}
    return {key: Inputs(sources, untraced[key]) for key, sources in mappings.items() if key in described}


def _sources_first(inputs: dict[str, Inputs]) -> list[str]:
    return parents_first(inputs, {key: [s for s in one.mappings if s in inputs] for key, one in inputs.items()})[::-1]
