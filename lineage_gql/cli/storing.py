"""What every import does once it has read its input: look up columns, write, and say what happened."""

from collections.abc import Sequence

from lineage_gql.cli.naming import print_named
from lineage_gql.cli.progress import working
from lineage_gql.cli.terminal import counted
from lineage_gql.client import Target, Where, ask
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import NodeRef, Written
from lineage_gql.model.text import plain
from lineage_gql.secrets import mask

_COLUMNS = "query ($nodes: [NodeInput!]!) { lineageNodes(nodes: $nodes) { columns { name } } }"


async def stored_columns(target: Target, refs: Sequence[NodeRef]) -> dict[NodeRef, list[str]]:
    """Return the columns of each of these tables that the graph holds."""
    if target.is_new or not refs:
        return {}
    nodes = await ask(target, _COLUMNS, nodes=list(map(_as_input, refs)))
    return {ref: [c["name"] for c in node["columns"]] for ref, node in zip(refs, nodes, strict=True) if node}


def _as_input(ref: NodeRef) -> dict[str, str | None]:
    uuid, name = ref.resource
    return {"objectType": ref.object_type, "objectId": ref.object_id, "resourceId": uuid, "resourceName": name}


def store(extracted: Extracted, where: Where, dry_run: bool, label: str | None) -> None:
    where.run(lambda target: write(target, extracted, dry_run, label), may_create=True, dry_run=dry_run)


async def write(target: Target, extracted: Extracted, dry_run: bool, label: str | None) -> None:
    with working("Writing"):
        written = await target.write(extracted.batches, dry_run, label)
    extracted.warnings += written.warnings
    if written.nodes_blocked or written.edges_blocked or written.nodes_renamed:
        blocked = f"{counted(written.nodes_blocked, 'node')} and {counted(written.edges_blocked, 'edge')}"
        extracted.notes.append(f"rules blocked {blocked}, and renamed {counted(written.nodes_renamed, 'node')}")
    if passed_over := sum(len(batch.runs) for batch in extracted.batches) - written.runs_recorded:
        extracted.warnings.append(f"{counted(passed_over, 'result')} of assets that are not in the graph, left out")
    if any(batch.queries for batch in extracted.batches):
        extracted.notes.append(f"reads not counted before: {written.reads_counted:,}")
    summarise(written, extracted, dry_run)


def summarise(written: Written, extracted: Extracted, dry_run: bool) -> None:
    def amounts(nodes: int, edges: int) -> str:
        return f"{counted(nodes, 'node')} and {counted(edges, 'edge')}"

    for note in extracted.notes:
        print(plain(mask(note)))
    for warning in extracted.warnings:
        print(f"warning: {plain(mask(warning))}")
    wrote, retired = ("dry run: would write", "retire") if dry_run else ("wrote", "retired")
    total = written.nodes_retired + written.edges_retired
    print_named("would retire" if dry_run else "retired", written.retired_nodes, written.retired_edges, total, dry_run)
    print(
        f"{wrote} {amounts(written.nodes_written, written.edges_written)}, "
        f"{retired} {amounts(written.nodes_retired, written.edges_retired)}; "
        f"{counted(len(extracted.warnings), 'warning')}"
    )
