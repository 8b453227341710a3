"""What is about to expire, and what has lapsed."""

from typing import NamedTuple

from lineage_gql.model.entities import Edge, Node
from lineage_gql.model.expiry import Basis, Term
from lineage_gql.model.paging import Page, check_not_negative
from lineage_gql.model.times import days_after
from lineage_gql.repository.layout import EXPIRES
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.nodes import NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGES, NODE_CLAIMS, NODES, Visible


class ExpiringLineage(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    has_next_page: bool


async def expiring(view: ReadView, nodes: Nodes, edges: Edges, days: int, page: Page) -> ExpiringLineage:
    """List what expires within the days, soonest first. The page applies to the nodes and to the edges alike."""
    page = page.checked(view.settings)
    check_not_negative(days, "withinDays")
    bounds = {"until": days_after(view.now, days), "limit": page.limit + 1, "offset": page.offset}
    node_rows = await view.fetch(_expiring_nodes(view.visible), **bounds)
    edge_rows = await view.fetch(_expiring_edges(view.visible), **bounds)
    view.spend(len(node_rows) + len(edge_rows))
    keys = [(source, destination, edge_type) for _, source, destination, edge_type in edge_rows[: page.limit]]
    loaded = await edges.load(keys)
    has_next_page = max(len(node_rows), len(edge_rows)) > page.limit
    return ExpiringLineage(nodes.from_rows(node_rows[: page.limit]), [loaded[key] for key in keys], has_next_page)


def _expiring_nodes(visible: Visible) -> str:
    where = f"n.account_id = :account AND n.{EXPIRES} AND n.merged_into IS NULL AND n.expire_at <= :until"
    return f"""SELECT {", ".join(NODE_COLUMNS)} {visible.from_live(NODES, where, WITH_RESOURCE)}
        ORDER BY n.expire_at, n.id LIMIT :limit OFFSET :offset"""


def _expiring_edges(visible: Visible) -> str:
    claims = visible.from_live(
        EDGES,
        f"e.{EXPIRES} AND e.expire_at <= :until",
        visible.join_live(NODES.called("s"), "s.id = e.source_id AND s.account_id = :account"),
        visible.join_live(NODES.called("d"), "d.id = e.destination_id"),
    )
    longer_claims = visible.from_stored(
        EDGES.called("longer"),
        """longer.source_id = e.source_id AND longer.destination_id = e.destination_id
        AND longer.edge_type = e.edge_type AND longer.expire_at > e.expire_at""",
    )
    columns = "e.expire_at, e.source_id, e.destination_id, e.edge_type"
    return f"""SELECT DISTINCT {columns} {claims} AND NOT EXISTS (SELECT 1 {longer_claims})
        ORDER BY {columns} LIMIT :limit OFFSET :offset"""


async def lapsed_nodes(view: ReadView, not_reached: set[int], behind_lapsed_edges: set[int]) -> list[int]:
    """Return the nodes that a walk missed only because nobody gave an expiry, as opposed to those that were retired."""
    visible = view.visible
    source = visible.from_stored(NODES, "n.id IN :keys", visible.join_stored(NODE_CLAIMS, "c.node_id = n.id"))
    select = ["n.id", "n.expire_at", "c.basis"]
    found = set()
    for key, expire_at, basis in await view.rows(select, source, not_reached | behind_lapsed_edges):
        has_expired = not visible.is_live(Term(expire_at, basis))
        has_lapsed, was_retired = has_expired and basis == Basis.DEFAULT, has_expired and basis == Basis.GIVEN
        if has_lapsed or (key in behind_lapsed_edges and not was_retired):
            found.add(key)
    return sorted(found)
