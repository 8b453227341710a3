"""How the commands that write end: storing an import, asking before a removal, and saying what happened."""

import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any

from lineage_gql.cli.terminal import counted, working
from lineage_gql.client import Target, Where, fields
from lineage_gql.errors import BadInput
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import Written
from lineage_gql.model.text import plain
from lineage_gql.secrets import mask

_MOST_IN_A_SUMMARY = 20


def store(
    where: Where, read: Extracted | Callable[[Target], Awaitable[Extracted]], dry_run: bool, label: str | None
) -> None:
    """End an import. One that needs to look up what is stored gives a function, which is called on the open graph."""

    async def extract_and_write(target: Target) -> tuple[Extracted, Written]:
        extracted = read if isinstance(read, Extracted) else await read(target)
        with working("Writing"):
            return extracted, await target.write(extracted.batches, dry_run, label)

    extracted, written = where.run(extract_and_write, may_create=True, dry_run=dry_run)
    extracted.warnings += written.warnings
    if written.nodes_blocked or written.edges_blocked or written.nodes_renamed:
        blocked = amounts(written.nodes_blocked, written.edges_blocked)
        extracted.notes.append(f"rules blocked {blocked}, and renamed {counted(written.nodes_renamed, 'node')}")
    if passed_over := sum(len(batch.runs) for batch in extracted.batches) - written.runs_recorded:
        extracted.warnings.append(f"{counted(passed_over, 'result')} of assets that are not in the graph, left out")
    if any(batch.queries for batch in extracted.batches):
        extracted.notes.append(f"reads not counted before: {written.reads_counted:,}")
    summarise(written, extracted, dry_run)


def summarise(written: Written, extracted: Extracted, dry_run: bool) -> None:
    for note in extracted.notes:
        print(plain(mask(note)))
    print_warnings(extracted.warnings)
    wrote, retired = ("dry run: would write", "retire") if dry_run else ("wrote", "retired")
    total = written.nodes_retired + written.edges_retired
    print_named("would retire" if dry_run else "retired", written.retired_nodes, written.retired_edges, total, dry_run)
    print(
        f"{wrote} {amounts(written.nodes_written, written.edges_written)}, "
        f"{retired} {amounts(written.nodes_retired, written.edges_retired)}; "
        f"{counted(len(extracted.warnings), 'warning')}"
    )


def remove_after_asking(where: Where, kind: str, name: str, is_confirmed: bool, dry_run: bool) -> None:
    """Remove the `producer` or the `resource` of this name."""
    if dry_run or not is_confirmed:
        trial = where.ask(fields.REMOVE[kind], **{kind: name}, dryRun=True)
        print_lineage("would remove", trial["removed"], dry_run)
        subject = f"the {kind} {plain(trial['name'])}, with {amounts_of(trial['removed'])}"
        if dry_run:
            print(f"dry run: would remove {subject}")
            return
        print(f"Remove {subject}? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise BadInput("nothing was removed; answer y, or give --yes")
    done = where.ask(fields.REMOVE[kind], **{kind: name}, dryRun=False)
    if is_confirmed:
        print_lineage("removed", done["removed"], is_whole=False)
    print(f"removed the {kind} {plain(done['name'])}, with {amounts_of(done['removed'])}")


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"warning: {plain(mask(warning))}")


def print_named(verb: str, nodes: Iterable[str], edges: Iterable[Sequence[str]], total: int, is_whole: bool) -> None:
    """Print one line for each, or with `is_whole` false for the first few, and count the rest."""
    names = [*nodes, *(" > ".join(ends) for ends in edges)][: None if is_whole else _MOST_IN_A_SUMMARY]
    for name in names:
        print(f"{verb} {plain(name)}")
    if names and total > len(names):
        print(f"{verb} {total - len(names):,} more")


def print_lineage(verb: str, named: Mapping[str, Any], is_whole: bool) -> None:
    """Print the nodes and edges that an answer names."""
    edges = [(edge["source"], edge["destination"]) for edge in named["edges"]]
    print_named(verb, named["nodes"], edges, named["nodeCount"] + named["edgeCount"], is_whole)


def amounts(nodes: int, edges: int) -> str:
    return f"{counted(nodes, 'node')} and {counted(edges, 'edge')}"


def amounts_of(named: Mapping[str, Any]) -> str:
    return amounts(named["nodeCount"], named["edgeCount"])
