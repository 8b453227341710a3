"""The edges that a caller has judged itself, which an impact answer does not follow."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.graph.causes import Children
from lineage_gql.graph.dbt_jobs import KnownNodes, only_repeats, through_ephemerals
from lineage_gql.graph.hops import ColumnSource, Hop
from lineage_gql.graph.vocabulary import Names
from lineage_gql.model.kinds import Direction
from lineage_gql.model.node_types import JOB, is_model_run

Ends = tuple[int, int]


async def settled_edges(
    settled: Collection[int], changed: Collection[int], children: Children, nodes: KnownNodes, source: ColumnSource
) -> set[Ends]:
    """Return the edges from settled or changed assets into settled ones, and into the jobs that only restate those."""
    edges: set[Ends] = set()
    into_other_jobs: set[Ends] = set()
    for parent in children.keys() & {*settled, *changed}:
        edges.update((parent, child) for child in children[parent] if child in settled)
        described = {parent, *through_ephemerals(parent, children.__getitem__, nodes)}
        judged = {key for key in described if key in settled}
        for job in (child for child in children[parent] if judged and nodes[child].object_type == JOB):
            if is_model_run(nodes[job]):
                if only_repeats(job, judged, children.__getitem__, nodes):
                    edges.add((parent, job))
            elif children[job] and parent not in children[job] and judged.issuperset(children[job]):
                into_other_jobs.add((parent, job))
    # A job with complete column lineage speaks for itself.
    hops = await source.hops(sorted({parent for parent, _ in into_other_jobs}))
    complete = {(parent, hop.far) for parent, found in hops.items() for hop in found if hop.is_complete}
    return edges | (into_other_jobs - complete)


def without_edges(children: Children, edges: Collection[Ends]) -> Children:
    return {parent: [child for child in found if (parent, child) not in edges] for parent, found in children.items()}


class WithoutEdges(NamedTuple):
    """A column source that leaves out some edges."""

    source: ColumnSource
    edges: Collection[Ends]

    @property
    def direction(self) -> Direction:
        return self.source.direction

    async def declared(self, keys: list[int]) -> Mapping[int, Names]:
        return await self.source.declared(keys)

    async def hops(self, keys: list[int], starred_only: bool = False) -> Mapping[int, Sequence[Hop]]:
        found = await self.source.hops(keys, starred_only)
        return {near: [hop for hop in hops if (near, hop.far) not in self.edges] for near, hops in found.items()}
