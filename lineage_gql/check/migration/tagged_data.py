"""Where a migration's views, inserts, exports and routines newly send tagged data."""

from collections.abc import Iterator, Sequence
from functools import partial

from lineage_gql.check.migration.rehearsal import Rehearsal, names_in
from lineage_gql.check.stored_graph import StoredGraph
from lineage_gql.check.tagged_data import Inputs, Reader, carried_in_graph, note_new_flows
from lineage_gql.check.verdict import Verdict
from lineage_gql.sql.locations import is_place
from lineage_gql.sql.operations import DefineRoutine, Write


async def note_tagged_data(graph: StoredGraph, rehearsal: Rehearsal, verdict: Verdict, tags: Sequence[str]) -> None:
    readers = list(_readers(rehearsal))
    stored = {node.object_id: node.mcon for node in rehearsal.nodes if node.table.mcon}
    named = {key for reader in readers for key in (reader.object_id, *reader.sources)}
    known = await carried_in_graph(graph, {key: stored[key] for key in sorted(named & stored.keys())}, tags)
    note_new_flows(verdict, known, readers)


def _readers(rehearsal: Rehearsal) -> Iterator[Reader]:
    for target, object_id, mappings, is_complete, file in rehearsal.writes:
        inputs = partial(Inputs, mappings, () if is_complete else list(mappings))
        name = target.table if is_place(target) else target.dotted
        yield Reader(object_id, "table", name, list(mappings), inputs, file=file)
    for statement in rehearsal.statements:
        routine = statement.operation
        # Which of its columns a body puts where is not followed.
        if isinstance(routine, DefineRoutine) and any(_moves_data(use.operation) for use in routine.uses):
            sources = [rehearsal.stored_id(name) for name in names_in([statement])]
            inputs = partial(Inputs, {}, sources)
            yield Reader(
                routine.name.object_id, routine.kind, routine.name.dotted, sources, inputs, file=statement.label
            )


def _moves_data(operation: object) -> bool:
    return isinstance(operation, Write) and operation.query is not None
