"""Every way that a row leaves the graph's tables."""

from collections.abc import Collection, Iterable

from lineage_gql.model.entities import Account
from lineage_gql.model.kinds import FactKind
from lineage_gql.model.times import SECOND
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.rows import EdgeRow, prefixed
from lineage_gql.repository.tables import EXPIRES, EdgeColumnsTable, EdgesTable, NodeClaimsTable

_CLOCK_SKEW = 60 * SECOND  # so that a replica whose clock is behind sees a retirement too
_CLAIM_KEY = prefixed("e", EdgeRow._fields[:4])
_LIVE_ENDS = """JOIN_IN_ORDER nodes s ON s.id = e.source_id JOIN_IN_ORDER nodes d ON d.id = e.destination_id"""
_IS_VISIBLE = "CASE WHEN e.expire_at > :now AND s.expire_at > :now AND d.expire_at > :now THEN 1 ELSE 0 END"


async def remove_edge_claims(session: Session, keys: Collection[Row]) -> None:
    await session.delete(EdgeColumnsTable, keys)
    await session.delete(EdgesTable, keys)


async def remove_edges(session: Session, source: int, destination: int, types: list[int], now: int) -> int:
    """Every producer's claims. Returns how many edges a reader saw."""
    where = "e.source_id = :source AND e.destination_id = :destination AND e.edge_type IN :types"
    return await _remove_edges_where(session, where, now, source=source, destination=destination, types=types)


async def empty_nodes(session: Session, keys: list[int], now: int) -> int:
    """Remove the nodes' edges, claims and facts. Returns how many edges a reader saw."""
    visible = 0
    for end in ("source_id", "destination_id"):
        visible += await _remove_edges_where(session, f"e.{end} IN :keys", now, keys=keys)
    await session.fetch("DELETE FROM node_facts WHERE node_id IN :keys", keys=keys)
    await session.fetch("DELETE FROM node_claims WHERE node_id IN :keys", keys=keys)
    return visible


async def remove_nodes(session: Session, keys: list[int], now: int) -> int:
    """Remove the nodes for good. Returns how many edges a reader saw."""
    visible = await empty_nodes(session, keys, now)
    await session.fetch("DELETE FROM nodes WHERE merged_into IS NOT NULL AND merged_into IN :keys", keys=keys)
    await session.fetch("DELETE FROM nodes WHERE id IN :keys", keys=keys)
    return visible


async def remove_claims(session: Session, keys: list[int], producers: list[int], now: int) -> int:
    """Remove all that the producers say of the nodes and their edges. Returns how many of the nodes they claimed."""
    theirs = {"keys": keys, "producers": producers}
    for end in ("source_id", "destination_id"):
        await _remove_edges_where(session, f"e.{end} IN :keys AND e.producer_id + 0 IN :producers", now, **theirs)
    where = "WHERE node_id IN :keys AND producer_id + 0 IN :producers"
    await session.fetch(f"DELETE FROM node_facts {where}", **theirs)
    claimed = {key for (key,) in await session.fetch(f"DELETE FROM node_claims {where} RETURNING node_id", **theirs)}
    await refresh_expiry(session, claimed, now)
    return len(claimed)


async def refresh_expiry(session: Session, keys: Iterable[int], now: int) -> None:
    """A node that nobody claims any more expires now, and the purge frees it in time."""
    for chunk in chunks(keys):
        await session.fetch(
            """UPDATE nodes SET expire_at =
                coalesce((SELECT max(c.expire_at) FROM node_claims c WHERE c.node_id = nodes.id), :now)
            WHERE id IN :keys""",
            keys=chunk,
            now=now - _CLOCK_SKEW,
        )


async def purge_some(session: Session, account: Account, cutoff: int, most: int) -> int:
    """Free rows that neither lived nor were written after the cutoff. Returns 0 when none are left."""
    bounds = {"account": account.key, "cutoff": cutoff, "most": most}
    edges = await session.fetch(
        f"""SELECT {", ".join(_CLAIM_KEY)} FROM edges e JOIN_IN_ORDER producers p ON p.id = e.producer_id
        WHERE e.{EXPIRES} AND e.expire_at <= :cutoff AND e.last_seen <= :cutoff AND p.account_id = :account
        LIMIT :most""",
        **bounds,
    )
    await remove_edge_claims(session, edges)
    nodes = await session.fetch(
        f"""SELECT id FROM nodes n
        WHERE account_id = :account AND {EXPIRES} AND merged_into IS NULL AND expire_at <= :cutoff
            AND NOT EXISTS (SELECT 1 FROM node_claims c WHERE c.node_id = n.id AND c.last_seen > :cutoff)
        LIMIT :most""",
        **bounds,
    )
    await remove_nodes(session, [key for (key,) in nodes], cutoff)
    # A snapshot finds its producer's edges and facts through these claims, so they go last.
    claims = await session.fetch(
        f"""SELECT c.node_id, c.producer_id FROM node_claims c JOIN_IN_ORDER nodes n ON n.id = c.node_id
        WHERE c.{EXPIRES} AND c.expire_at <= :cutoff AND c.last_seen <= :cutoff
            AND n.account_id = :account AND n.expire_at > c.expire_at
            AND NOT EXISTS (SELECT 1 FROM edges e WHERE e.source_id = n.id AND e.producer_id = c.producer_id)
            AND NOT EXISTS (SELECT 1 FROM edges e WHERE e.destination_id = n.id AND e.producer_id = c.producer_id)
            AND NOT EXISTS (SELECT 1 FROM node_facts f WHERE f.node_id = n.id AND f.producer_id = c.producer_id
                AND f.kind = {FactKind.PROPERTY})
        LIMIT :most""",
        **bounds,
    )
    given = "SELECT * FROM ROWS(:claims, node_id bigint, producer_id bigint) AS given"
    await session.fetch(f"DELETE FROM node_facts WHERE (node_id, producer_id) IN ({given})", claims=claims)
    await session.delete(NodeClaimsTable, claims)
    return len(edges) + len(nodes) + len(claims)


async def _remove_edges_where(session: Session, where: str, now: int, **parameters: object) -> int:
    source = f"FROM edges e {_LIVE_ENDS} WHERE {where}"
    claims = list(await session.rows([*_CLAIM_KEY, _IS_VISIBLE], source, now=now, **parameters))
    await remove_edge_claims(session, [claim[:4] for claim in claims])
    return len({claim[:3] for claim in claims if claim[4]})
