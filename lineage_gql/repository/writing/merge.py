"""Fold nodes that turn out to be one into one, with every producer's claims."""

from collections.abc import Iterable
from typing import TypeVar

from lineage_gql.model.entities import ColumnMapping, distinct_mappings
from lineage_gql.model.times import EARLIEST
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.rows import SAME_CLAIM, EdgeRow, FactRow, NodeClaimRow, parse_mappings, prefixed
from lineage_gql.repository.tables import NodeClaimsTable, NodeFactsTable, NodesTable
from lineage_gql.repository.writing.edge_set import EdgeSet
from lineage_gql.repository.writing.removal import empty_nodes, refresh_expiry

ClaimRow = TypeVar("ClaimRow", NodeClaimRow, EdgeRow)


async def merge_nodes(session: Session, pairs: Iterable[tuple[int, int]]) -> None:
    """Merge the first node of each pair into the second."""
    for chunk in chunks(_final_targets(pairs).items(), 1000):
        targets = dict(chunk)
        await _copy_claims(session, targets)
        await _copy_facts(session, targets)
        edges = await _moved_edges(session, targets)
        await empty_nodes(session, list(targets), EARLIEST)
        await edges.save(session)
        await refresh_expiry(session, set(targets.values()), EARLIEST)
        earlier = await session.fetch(
            "SELECT id, merged_into FROM nodes WHERE merged_into IS NOT NULL AND merged_into IN :keys",
            keys=list(targets),
        )
        pointers = [*targets.items(), *((key, targets[target]) for key, target in earlier)]
        await session.update(NodesTable, ("id", "merged_into", "expire_at"), ((*pair, EARLIEST) for pair in pointers))


def combined(first: ClaimRow | None, second: ClaimRow) -> ClaimRow:
    """Two claims of one producer as one: the longer, seen whenever either was."""
    if first is None:
        return second
    longer = max(second, first, key=lambda claim: claim.expire_at)
    return longer._replace(
        first_seen=min(first.first_seen, second.first_seen), last_seen=max(first.last_seen, second.last_seen)
    )


def add_edge_claim(edges: EdgeSet, producer: str, row: EdgeRow, mappings: Iterable[ColumnMapping]) -> None:
    stored = edges.claims.get(row[:3], {}).get(producer)
    completeness = min(row.completeness, stored.completeness) if stored else row.completeness
    claim = combined(stored, row)._replace(completeness=completeness)
    edges.put(producer, claim, distinct_mappings([*edges.mappings(row[:4]), *mappings]))


def _final_targets(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    targets: dict[int, int] = {}

    def final(key: int) -> int:
        while key in targets:
            key = targets[key]
        return key

    for old, new in pairs:
        if final(old) != final(new):
            targets[final(old)] = final(new)
    return {old: final(old) for old in targets}


async def _copy_claims(session: Session, targets: dict[int, int]) -> None:
    keys = [*targets, *targets.values()]
    claims: dict[tuple[int, int], NodeClaimRow] = {}
    for row in await session.rows(NodeClaimRow._fields, "FROM node_claims WHERE node_id IN :keys", keys=keys):
        claim = NodeClaimRow(targets.get(row[0]) or row[0], *row[1:])
        claims[claim[:2]] = combined(claims.get(claim[:2]), claim)
    await session.upsert(NodeClaimsTable, NodeClaimRow._fields, claims.values())


async def _copy_facts(session: Session, targets: dict[int, int]) -> None:
    keys = [*targets, *targets.values()]
    rows = await session.rows(FactRow._fields, "FROM node_facts WHERE node_id IN :keys", keys=keys)
    # The merged node's come last and win: a symlink's event has just written them.
    ordered = sorted(rows, key=lambda row: (row[0] in targets, row[0]))
    facts = (FactRow(targets.get(row[0]) or row[0], *row[1:]) for row in ordered)
    await session.upsert(NodeFactsTable, FactRow._fields, {fact[:4]: fact for fact in facts}.values())


async def _moved_edges(session: Session, targets: dict[int, int]) -> EdgeSet:
    found = set()
    for end in ("source_id", "destination_id"):
        source = f"""FROM edges e JOIN_IN_ORDER producers p ON p.id = e.producer_id
            LEFT JOIN edge_columns c ON {SAME_CLAIM} WHERE e.{end} IN :keys"""
        select = [*prefixed("e", EdgeRow._fields), "p.name", "c.mappings"]
        found |= set(map(tuple, await session.rows(select, source, keys=list(targets))))
    moved = [
        (EdgeRow(targets.get(source, source), targets.get(destination, destination), *rest), producer, mappings)
        for source, destination, *rest, producer, mappings in sorted(found, key=lambda row: row[:4])
    ]
    edges = await EdgeSet.load(session, sorted({row[:3] for row, _, _ in moved}))
    for row, producer, mappings in moved:
        add_edge_claim(edges, producer, row, parse_mappings(mappings))
    return edges
