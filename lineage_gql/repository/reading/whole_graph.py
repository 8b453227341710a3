"""Every live node and edge of the account, a chunk at a time."""

from collections.abc import AsyncIterator, Collection

from lineage_gql.model.entities import Node
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.nodes import NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView

_AT_ONCE = 5000


async def live_nodes(view: ReadView, nodes: Nodes) -> AsyncIterator[list[Node]]:
    sql = f"""SELECT {", ".join(NODE_COLUMNS)} FROM nodes n {WITH_RESOURCE}
        WHERE n.id > :after AND n.account_id + 0 = :account AND n.expire_at > :now ORDER BY n.id LIMIT {_AT_ONCE}"""
    after = 0
    while found := nodes.from_rows(await view.fetch(sql, after=after)):
        view.spend(len(found))
        yield found
        after = found[-1].key


async def pairs_among(view: ReadView, keys: Collection[int]) -> AsyncIterator[list[tuple[int, int]]]:
    """The source and destination of each live edge between the nodes, once whatever its types."""
    source = "FROM edges WHERE source_id IN :keys AND expire_at > :now"
    for chunk in chunks(keys, _AT_ONCE):
        rows = await view.rows(["source_id", "destination_id"], source, chunk)
        yield sorted({(row[0], row[1]) for row in rows if row[1] in keys})
