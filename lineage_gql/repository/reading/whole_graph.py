"""Every live node and edge of the account, a chunk at a time."""

from collections.abc import AsyncIterator, Collection

from lineage_gql.model.entities import Node
from lineage_gql.repository.hints import unindexed
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.nodes import NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGES, NODES

_AT_ONCE = 5000


async def live_nodes(view: ReadView, nodes: Nodes) -> AsyncIterator[list[Node]]:
    source = view.visible.from_live(NODES, f"n.id > :after AND {unindexed('n.account_id')} = :account", WITH_RESOURCE)
    sql = f"SELECT {', '.join(NODE_COLUMNS)} {source} ORDER BY n.id LIMIT {_AT_ONCE}"
    after = 0
    while found := nodes.from_rows(await view.fetch(sql, after=after)):
        view.spend(len(found))
        yield found
        after = found[-1].key


async def pairs_among(view: ReadView, keys: Collection[int]) -> AsyncIterator[list[tuple[int, int]]]:
    """Yield the source and destination of each live edge between the nodes, once whatever its types."""
    source = view.visible.from_live(EDGES, "e.source_id IN :keys")
    for chunk in chunks(keys, _AT_ONCE):
        rows = await view.rows(["source_id", "destination_id"], source, chunk)
        yield sorted({(start, end) for start, end in rows if end in keys})
