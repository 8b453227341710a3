"""What is about to expire."""

from typing import NamedTuple

from lineage_gql.model.entities import Edge, Node
from lineage_gql.model.paging import Page, check_not_negative
from lineage_gql.model.times import days_after
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.nodes import NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.tables import EXPIRES


class ExpiringLineage(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    has_next_page: bool


async def expiring(view: ReadView, nodes: Nodes, edges: Edges, days: int, page: Page) -> ExpiringLineage:
    """Soonest first. The page applies to the nodes and to the edges alike."""
    page = page.checked(view.settings)
    check_not_negative(days, "withinDays")
    bounds = {"until": days_after(view.now, days), "limit": page.limit + 1, "offset": page.offset}
    node_rows = await view.fetch(
        f"""SELECT {", ".join(NODE_COLUMNS)} FROM nodes n {WITH_RESOURCE}
        WHERE n.account_id = :account AND n.{EXPIRES} AND n.merged_into IS NULL
            AND n.expire_at > :now AND n.expire_at <= :until
        ORDER BY n.expire_at, n.id LIMIT :limit OFFSET :offset""",
        **bounds,
    )
    edge_rows = await view.fetch(
        f"""SELECT DISTINCT e.expire_at, e.source_id, e.destination_id, e.edge_type FROM edges e
            JOIN_IN_ORDER nodes s ON s.id = e.source_id JOIN_IN_ORDER nodes d ON d.id = e.destination_id
        WHERE e.{EXPIRES} AND e.expire_at > :now AND e.expire_at <= :until
            AND s.account_id = :account AND s.expire_at > :now AND d.expire_at > :now
            AND NOT EXISTS (
                SELECT 1 FROM edges longer WHERE longer.source_id = e.source_id
                    AND longer.destination_id = e.destination_id AND longer.edge_type = e.edge_type
                    AND longer.expire_at > e.expire_at
            )
        ORDER BY 1, 2, 3, 4 LIMIT :limit OFFSET :offset""",
        **bounds,
    )
    view.spend(len(node_rows) + len(edge_rows))
    keys = [(row[1], row[2], row[3]) for row in edge_rows[: page.limit]]
    loaded = await edges.load(keys)
    has_next_page = max(len(node_rows), len(edge_rows)) > page.limit
    return ExpiringLineage(nodes.from_rows(node_rows[: page.limit]), [loaded[key] for key in keys], has_next_page)
