"""Name in a write's answer what it retires."""

from collections.abc import Collection
from typing import NamedTuple

from lineage_gql.model.batch import Written
from lineage_gql.repository.rows import EdgeKey
from lineage_gql.repository.writing.working_copy import WorkingCopy

_MOST_NAMED = 1000


class Named(NamedTuple):
    """Some nodes and edges: how many, and the objectIds of the first."""

    node_count: int
    edge_count: int
    nodes: list[str]
    edges: list[tuple[str, str]]

    def plus(self, more: "Named") -> "Named":
        names = (self.nodes + more.nodes)[:_MOST_NAMED], (self.edges + more.edges)[:_MOST_NAMED]
        return Named(self.node_count + more.node_count, self.edge_count + more.edge_count, *names)


async def named(copy: WorkingCopy, nodes: Collection[int], edges: Collection[EdgeKey]) -> Named:
    first_nodes, first_edges, known = sorted(nodes)[:_MOST_NAMED], sorted(edges)[:_MOST_NAMED], copy.nodes
    await known.load(copy.session, [*first_nodes, *(end for *ends, _ in first_edges for end in ends)])
    return Named(
        len(nodes),
        len(edges),
        sorted(known[key].object_id for key in first_nodes),
        sorted((known[source].object_id, known[destination].object_id) for source, destination, _ in first_edges),
    )


async def name_retired(copy: WorkingCopy, written: Written, nodes: Collection[int], edges: Collection[EdgeKey]) -> None:
    retired = await named(copy, nodes, edges)
    written.nodes_retired += retired.node_count
    written.edges_retired += retired.edge_count
    written.retired_nodes += retired.nodes[: _MOST_NAMED - len(written.retired_nodes)]
    written.retired_edges += retired.edges[: _MOST_NAMED - len(written.retired_edges)]
