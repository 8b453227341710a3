"""Lineage that a walk missed only because nobody gave it an expiry, as opposed to lineage that was retired."""

from collections.abc import Collection
from typing import NamedTuple

from lineage_gql.graph.impact import Reach
from lineage_gql.model.expiry import Basis
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import NODE_CLAIMS, NODES


class _ClaimedNode(NamedTuple):
    key: int
    expire_at: int  # the node's
    basis: int  # of one of its claims


async def lapsed_nodes(
    view: ReadView, reach: Reach, lapsed_edges: Collection[tuple[int, int]], by_column: bool
) -> list[int]:
    """Return the nodes next to the walk that have lapsed, or that lie behind an edge that has."""
    parents = {parent for parent, _ in lapsed_edges}
    still_reached = {parent: {parent, *reach.children[parent]} for parent in parents}
    # Another claim keeps an edge alive, but not the lapsed one's column mappings.
    behind_edges = {child for parent, child in lapsed_edges if by_column or child not in still_reached[parent]}

    visible = view.visible
    source = visible.from_stored(NODES, "n.id IN :keys", visible.join_stored(NODE_CLAIMS, "c.node_id = n.id"))
    select = ["n.id", "n.expire_at", "c.basis"]
    found = set()
    for node in await view.named_rows(_ClaimedNode, select, source, behind_edges | reach.outside):
        has_lapsed = not visible.is_live(node) and node.basis == Basis.DEFAULT
        was_retired = not visible.is_live(node) and node.basis == Basis.GIVEN
        if has_lapsed or (node.key in behind_edges and not was_retired):
            found.add(node.key)
    return sorted(found)
