"""Remove nodes, edges and claims for good."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import EdgeType
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.writing.working_copy import WorkingCopy


class Deleted(NamedTuple):
    """Counts only what a reader saw."""

    nodes_deleted: int = 0
    edges_deleted: int = 0

    @property
    def objects_deleted(self) -> int:
        return self.nodes_deleted + self.edges_deleted


async def remove_edges(copy: WorkingCopy, source: Node, destination: Node, types: Iterable[EdgeType]) -> Deleted:
    """Remove every producer's claim to the edges of these types between two nodes."""
    await copy.edges.load(copy.session, [(source.key, destination.key, edge_type) for edge_type in types])
    removed = copy.edges.remove_where(lambda claim: True)
    if not (is_live(source, copy.now) and is_live(destination, copy.now)):
        return Deleted()
    return Deleted(edges_deleted=len({claim.edge_key for claim in removed if is_live(claim, copy.now)}))


async def remove_nodes(copy: WorkingCopy, keys: set[int]) -> Deleted:
    """Remove the nodes with their edges and facts, and the nodes that were merged into them."""
    await copy.load_around(keys)
    nodes, now = copy.nodes, copy.now
    removed = copy.edges.remove_where(lambda claim: claim.source_id in keys or claim.destination_id in keys)
    seen_edges = {
        claim.edge_key
        for claim in removed
        if is_live(claim, now) and is_live(nodes[claim.source_id], now) and is_live(nodes[claim.destination_id], now)
    }
    deleted = Deleted(sum(is_live(nodes[key], now) for key in keys), len(seen_edges))
    copy.facts.remove_where(lambda fact: fact.node_id in keys)
    for node in [*(nodes[key] for key in keys), *nodes.merged_into(keys)]:
        nodes.remove(node)
    return deleted


async def withdraw_claims(copy: WorkingCopy, keys: set[int], producers: Collection[int]) -> int:
    """Remove all that the producers say of the nodes and their edges, and return how many of the nodes they claimed."""
    await copy.load_around(keys)
    copy.edges.remove_where(lambda claim: claim.producer_id in producers)
    copy.facts.remove_where(lambda fact: fact.producer_id in producers)
    withdrawn = [
        copy.nodes.remove_claims(copy.nodes[key], lambda claim: claim.producer_id in producers) for key in keys
    ]
    return sum(map(bool, withdrawn))
