"""Where a change could break something, and the graph cannot say whether it does. A gate must not pass these."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from lineage_gql.errors import some_of
from lineage_gql.graph.columns import Place
from lineage_gql.impact.copies import doubts_of_copies
from lineage_gql.impact.downstream import Downstream
from lineage_gql.impact.findings import Causes, Findings
from lineage_gql.model.entities import Node, name_of
from lineage_gql.model.kinds import Direction, Severity, UnjudgedKind
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.blocked import blocked_routes, hidden_by
from lineage_gql.repository.reading.late_sources import held_by_late_sources


class Unjudged(NamedTuple):
    kind: UnjudgedKind
    reason: str
    changes: list[int]  # by their indexes in the question
    node: Node | None = None
    gone_since: int | None = None


async def unjudged_routes(
    repository: Repository, found: Sequence[Findings], below: Downstream, settled: Collection[int]
) -> list[Unjudged]:
    """Return the ways on from a lost or retyped column, or from a failing asset, that could not be followed.

    Stale or changed values fail no query, so a gap that only they reach is no more than a warning.
    """
    return [
        *await _untraced_readers(repository, found),
        *await _unmatched_columns(repository, found),
        *await _maybe_copied(repository, found, below),
        *await _unpacking_readers(repository, found, below),
        *await _blocked(repository, found),
        *await _late(repository, found),
        *await _lapsed(repository, found, [(near, far) for near, far in below.lapsed_routes if far not in settled]),
    ]


async def _untraced_readers(repository: Repository, found: Sequence[Findings]) -> list[Unjudged]:
    changes: dict[int, set[int]] = defaultdict(set)
    places: dict[int, dict[Place, None]] = defaultdict(dict)
    for findings in found:
        for (reader, place), causes in findings.untraced.items():
            if causes := _in_doubt(reader, causes, findings):
                changes[reader].update(findings.indexes(causes))
                places[reader][place] = None
    known = await repository.nodes.load({*places, *(key for read in places.values() for key, _ in read)})
    unjudged = []
    for reader in sorted(places, key=lambda key: known[key].mcon):
        columns = some_of([f"{name_of(known[key])}.{column}" for key, column in places[reader]])
        reason = f"{name_of(known[reader])} may use {columns}: the columns that it reads are not known"
        unjudged.append(Unjudged(UnjudgedKind.UNTRACED_READER, reason, sorted(changes[reader]), known[reader]))
    return unjudged


async def _unmatched_columns(repository: Repository, found: Sequence[Findings]) -> list[Unjudged]:
    """Even a copy that breaks anyway is in doubt: so are those who read the column that nothing explains."""
    changes: dict[tuple[int, Place], set[int]] = defaultdict(set)
    for findings in found:
        for ends, causes in findings.unmatched.items():
            changes[ends].update(findings.indexes(causes))
    known = await repository.nodes.load(key for copy, source in changes for key in (copy, source.node))
    return [
        Unjudged(
            UnjudgedKind.UNTRACED_READER,
            f"{name_of(known[key])}.{column} has no match in its copy {name_of(known[copy])}, which has a column that "
            "nothing explains; if they are the same, say so with --column in the copy rule",
            sorted(indexes),
            known[copy],
        )
        for (copy, (key, column)), indexes in changes.items()
    ]


async def _maybe_copied(repository: Repository, found: Sequence[Findings], below: Downstream) -> list[Unjudged]:
    unjudged = []
    async for key, column, reason in doubts_of_copies(repository, below.graph, _harmed(found)):
        if column is None:
            changes = _harming(key, found)
        else:
            changes = sorted(index for findings in found for index in findings.indexes(findings.losing(key, column)))
        if changes:
            [node] = await repository.nodes.listed([key])
            name = f"{name_of(node)}.{column}" if column else name_of(node)
            unjudged.append(Unjudged(UnjudgedKind.UNTRACED_READER, f"{name} {reason}", changes, node))
    return unjudged


async def _unpacking_readers(repository: Repository, found: Sequence[Findings], below: Downstream) -> list[Unjudged]:
    changes: dict[tuple[int, Place], set[int]] = defaultdict(set)
    for findings in found:
        for move in await below.graph.moves(findings.packed):
            if causes := _in_doubt(move.far.node, findings.packed[move.near], findings):
                changes[move.far.node, move.near].update(findings.indexes(causes))
    known = await repository.nodes.load(key for reader, value in changes for key in (reader, value.node))
    return [
        Unjudged(
            UnjudgedKind.UNTRACED_READER,
            f"{name_of(known[reader])} reads {name_of(known[key])}.{column}, which holds a changed column as a part: "
            "the parts that it takes are not known",
            sorted(indexes),
            known[reader],
        )
        for (reader, (key, column)), indexes in changes.items()
    ]


def _in_doubt(reader: int, causes: Causes, findings: Findings) -> Causes:
    """Leave out the changes that break the reader by another route, which judges it."""
    return findings.listing(reader, causes) & ~findings.by_severity[Severity.BREAKING].get(reader, 0)


async def _blocked(repository: Repository, found: Sequence[Findings]) -> list[Unjudged]:
    view, unjudged = repository.view, []
    for rule, routes in (await blocked_routes(view, repository.nodes, _harmed(found), Direction.DOWNSTREAM)).items():
        known = await repository.nodes.load(key for key, _ in routes)
        for key, example in sorted(routes):
            reason = hidden_by(rule, [(known[key].object_id, example)])
            unjudged.append(Unjudged(UnjudgedKind.BLOCKED_ROUTE, reason, _harming(key, found), known[key]))
    return sorted(unjudged, key=lambda one: one.reason)


async def _late(repository: Repository, found: Sequence[Findings]) -> list[Unjudged]:
    """A late source may have missed a new reader of any asset that it holds or reads, or a new use of its columns."""
    unjudged, harmed = [], _harmed(found)
    for source, held in await held_by_late_sources(repository.view, harmed):
        keys = harmed if source.may_lie_anywhere else held
        if harms := {key: changes for key in keys if (changes := _harming(key, found))}:
            [first] = await repository.nodes.listed([min(harms)])
            indexes = sorted({index for changes in harms.values() for index in changes})
            unjudged.append(Unjudged(UnjudgedKind.LATE_SOURCE, source.warning, indexes, first))
    return unjudged


async def _lapsed(
    repository: Repository, found: Sequence[Findings], routes: Iterable[tuple[int, int]]
) -> list[Unjudged]:
    readers: dict[int, list[int]] = defaultdict(list)
    for near, far in routes:
        readers[near].append(far)
    harmed = {near: changes for near in readers if (changes := _harming(near, found))}
    known = await repository.nodes.load({*harmed, *(far for near in harmed for far in readers[near])})
    return [
        Unjudged(
            UnjudgedKind.LAPSED_ROUTE,
            have_lapsed(some_of([known[far].object_id for far in readers[near]])),
            changes,
            known[near],
        )
        for near, changes in harmed.items()
    ]


def have_lapsed(names: str) -> str:
    return (
        f"lineage to {names} expired only because it was written without an expireAt, and is left out. "
        'Write it again with expireAt: "9999-12-31" to keep it'
    )


def _harmed(found: Sequence[Findings]) -> set[int]:
    return {key for findings in found for key in (*findings.lost, *findings.failing)}


def _harming(node: int, found: Sequence[Findings]) -> list[int]:
    """Return the changes that could fail a query of the node."""
    return sorted(
        index
        for findings in found
        for index in findings.indexes(findings.losing_any(node) | findings.failing.get(node, 0))
    )
