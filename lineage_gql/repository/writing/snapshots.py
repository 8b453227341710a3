"""A snapshot retires what its producer claimed before and leaves out now."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from lineage_gql.errors import Conflict, quoted
from lineage_gql.model.batch import Batch, Written
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.rows import EdgeClaimKey, EdgeRow, FactRow, prefixed
from lineage_gql.repository.tables import NodeClaimsTable, NodeFactsTable
from lineage_gql.repository.writing.author import Holdings
from lineage_gql.repository.writing.removal import refresh_expiry, remove_edge_claims

_OF_PRODUCERS = "WHERE c.producer_id IN :producers"


class Snapshots:
    def __init__(self, producers: dict[str, int], now: int) -> None:
        self._producers = producers
        self._now = now
        self._before: dict[int, Holdings] = defaultdict(Holdings)
        self._kept: dict[int, Holdings] = defaultdict(Holdings)
        self._lapsed: set[EdgeClaimKey] = set()

    @classmethod
    async def load(cls, session: Session, batches: Sequence[Batch], producers: dict[str, int], now: int) -> Self:
        snapshots = cls(producers, now)
        if keys := list({producers[batch.producer] for batch in batches if batch.replace}):
            await snapshots._load_holdings(session, keys)
        return snapshots

    async def _load_holdings(self, session: Session, producers: list[int]) -> None:
        source = f"FROM node_claims c {_OF_PRODUCERS}"
        for node, producer in await session.rows(["node_id", "producer_id"], source, producers=producers):
            self._before[producer].nodes.add(node)
        source = f"""FROM node_claims c JOIN_IN_ORDER edges e
            ON e.source_id = c.node_id AND e.producer_id = c.producer_id {_OF_PRODUCERS}"""
        for edge in await session.rows(prefixed("e", EdgeRow._fields[:5]), source, producers=producers):
            key = edge[0], edge[1], edge[2], edge[3]
            self._before[edge[3]].edges.add(key)
            if edge[4] <= self._now:
                self._lapsed.add(key)
        source = f"""FROM node_claims c JOIN_IN_ORDER node_facts f
            ON f.node_id = c.node_id AND f.producer_id = c.producer_id {_OF_PRODUCERS}"""
        facts = await session.rows(prefixed("f", FactRow._fields[:4]), source, producers=producers)
        for node, kind, name, producer in facts:
            self._before[producer].facts.add((node, kind, name, producer))

    def kept(self, batch: Batch) -> Holdings | None:
        producer = self._producers[batch.producer]
        return self._kept[producer] if batch.replace or producer in self._kept else None

    async def retire(self, session: Session, batches: Sequence[Batch], written: Written) -> None:
        replacing = [batch for batch in batches if batch.replace]
        if not replacing:
            return
        stale = Holdings()
        claims: list[tuple[int, int]] = []
        for batch in replacing:
            producer = self._producers[batch.producer]
            before, kept = self._before.pop(producer, Holdings()), self._kept[producer]
            live = before.edges - self._lapsed
            retired = len(live - kept.edges)
            if batch.guarded and retired * 2 > len(live):
                raise Conflict(
                    f"this would retire {retired:,} of the {len(live):,} edges of {quoted(batch.producer)}. "
                    "If it is another environment's lineage, give it its own --resource; if it is meant, add --force"
                )
            written.edges_retired += retired
            stale.edges |= before.edges - kept.edges
            stale.facts |= before.facts - kept.facts
            claims += [(node, producer) for node in before.nodes - kept.nodes]
        written.nodes_retired += len(claims)
        await remove_edge_claims(session, stale.edges)
        await session.delete(NodeFactsTable, stale.facts)
        await session.delete(NodeClaimsTable, claims)
        await refresh_expiry(session, {node for node, _ in claims}, self._now)
