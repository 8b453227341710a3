"""A snapshot retires what its producer claimed before and leaves out now."""

from collections.abc import Collection
from dataclasses import dataclass, field

from lineage_gql.errors import Conflict, quoted
from lineage_gql.model.batch import Batch, Written
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.reading.visible import live
from lineage_gql.repository.rows import EdgeClaimKey, FactKey
from lineage_gql.repository.writing.retired import name_retired
from lineage_gql.repository.writing.working_copy import WorkingCopy


@dataclass(slots=True)
class Holdings:
    """What one producer claims."""

    nodes: set[int] = field(default_factory=set)
    edges: set[EdgeClaimKey] = field(default_factory=set)
    facts: set[FactKey] = field(default_factory=set)


@dataclass(slots=True)
class Snapshot:
    batch: Batch
    written: Written
    before: Holdings = field(default_factory=Holdings)  # without facts, which are loaded as they are retired
    live_before: set[EdgeClaimKey] = field(default_factory=set)
    kept: Holdings = field(default_factory=Holdings)  # what it has named so far


async def load_holdings(session: Session, snapshots: dict[int, Snapshot], now: int) -> None:
    """Note the nodes and edges that each snapshot's producer claims before it is applied."""
    select = ["c.producer_id", "c.node_id", "e.destination_id", "e.edge_type", live("e")]
    source = """FROM node_claims c LEFT JOIN edges e ON e.source_id = c.node_id AND e.producer_id = c.producer_id
        WHERE c.producer_id IN :producers"""
    rows = await session.rows(select, source, producers=list(snapshots), now=now)
    for producer, node, destination, edge_type, is_live in rows:
        snapshot = snapshots[producer]
        snapshot.before.nodes.add(node)
        if destination is not None:
            edge = node, destination, edge_type, producer
            snapshot.before.edges.add(edge)
            if is_live:
                snapshot.live_before.add(edge)


async def retire_left_out(copy: WorkingCopy, snapshots: dict[int, Snapshot]) -> None:
    """Remove the edges, facts and claims to nodes that the snapshots, by producer, did not name."""
    for snapshot in snapshots.values():
        await _count_retired(copy, snapshot)
    await _retire_edges(copy, snapshots.values())
    await _retire_facts(copy, snapshots)
    await _retire_node_claims(copy, snapshots)


async def _count_retired(copy: WorkingCopy, snapshot: Snapshot) -> None:
    edges = [(source, destination, kind) for source, destination, kind, _ in snapshot.live_before - snapshot.kept.edges]
    retired, had = len(edges), len(snapshot.live_before)
    if snapshot.batch.guarded and retired * 2 > had:
        raise Conflict(
            f"this would retire {retired:,} of the {had:,} edges of {quoted(snapshot.batch.producer)}. "
            "If it is another environment's lineage, give it its own --resource; if it is meant, add --force"
        )
    await name_retired(copy, snapshot.written, snapshot.before.nodes - snapshot.kept.nodes, edges)


async def _retire_edges(copy: WorkingCopy, snapshots: Collection[Snapshot]) -> None:
    stale = {claim for snapshot in snapshots for claim in snapshot.before.edges - snapshot.kept.edges}
    await copy.edges.load(copy.session, ((source, destination, kind) for source, destination, kind, _ in stale))
    copy.edges.remove_where(lambda claim: claim.key in stale)


async def _retire_facts(copy: WorkingCopy, snapshots: dict[int, Snapshot]) -> None:
    before = await copy.facts.load_said_by(copy.session, snapshots)
    copy.facts.remove_where(lambda fact: fact.key in before and fact.key not in snapshots[fact.producer_id].kept.facts)


async def _retire_node_claims(copy: WorkingCopy, snapshots: dict[int, Snapshot]) -> None:
    stale = {
        (node, producer)
        for producer, snapshot in snapshots.items()
        for node in snapshot.before.nodes - snapshot.kept.nodes
    }
    nodes = sorted({node for node, _ in stale})
    await copy.nodes.load(copy.session, nodes)
    for node in nodes:
        copy.nodes.remove_claims(copy.nodes[node], lambda claim: claim.key in stale)
