"""All that lies below some changes, less dbt-ol's jobs and the edges that the caller has judged itself."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.graph.restating import KnownNodes, WithoutRestatements, only_repeats, through_ephemerals
from lineage_gql.graph.walk import Children, Walk, children_among, descendants, walk_in_memory
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.model.node_types import JOB, is_model_run, is_test_run
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.expiring import lapsed_nodes
from lineage_gql.repository.reading.neighbours import Neighbours
from lineage_gql.repository.reading.nodes import Nodes

Ends = tuple[int, int]


class Downstream(NamedTuple):
    listed: Walk  # the assets within maxDepth
    walked: Children  # all that was walked
    children: Children  # the edges between assets. It is `walked` itself where nothing is left out
    model_runs: Children  # dbt-ol's runs of models, with their outputs
    graph: ColumnGraph
    restatements: WithoutRestatements
    lapsed: list[int]  # the nodes beside the walk that it missed only for want of an expiry
    lapsed_routes: list[Ends]  # the edges to them that no live claim stands in for


async def walk_downstream(
    repository: Repository,
    roots: Sequence[Node],
    settled: Collection[int],
    max_depth: int | None,
    by_column: bool,
    has_several_changes: bool,
) -> Downstream:
    """Walk as far as the ratings need, which may be further than is listed."""
    nodes, keys = repository.nodes, [root.key for root in roots]
    neighbours = repository.edges.neighbours(Direction.DOWNSTREAM, notes_lapsed=True)
    whole = listed = await repository.walks.follow(roots, neighbours, max_depth)
    has_dbt_jobs = await _has_met_dbt_jobs(neighbours, nodes)
    if listed.is_cut and (by_column or has_several_changes or settled or has_dbt_jobs):
        # A column may reach an asset within maxDepth by a route that leaves it, and a run's model may lie past it.
        neighbours = repository.edges.neighbours(Direction.DOWNSTREAM, notes_lapsed=True)
        whole = await repository.walks.follow(roots, neighbours)
        has_dbt_jobs = await _has_met_dbt_jobs(neighbours, nodes)

    walked: Children = children_among(whole.depths, neighbours.followed.ends())
    children, runs, judged = walked, {}, set()
    reached: Collection[int] = walked
    if has_dbt_jobs or settled:
        known = await nodes.load(walked)
        runs = {key: outputs for key, outputs in walked.items() if is_model_run(known[key])}
        if has_dbt_jobs:
            children = {parent: _consumers(parent, walked, known) for parent in walked}
        if settled:
            judged = await _judged_edges(settled, keys, walked, known, neighbours)
            children = _without(judged, children)
            reached = descendants(keys, _without(judged, walked))
        listed = walk_in_memory(keys, children, max_depth)

    restatements = WithoutRestatements(neighbours, nodes.load)
    graph = ColumnGraph(restatements, repository.view.pace, left_out=judged)
    lapsed = await lapsed_nodes(repository.view, *_missed(neighbours, walked, reached, by_column))
    return Downstream(
        listed, walked, children, runs, graph, restatements, lapsed, _routes_to(set(lapsed), neighbours, walked)
    )


def _routes_to(lapsed: set[int], neighbours: Neighbours, walked: Children) -> list[Ends]:
    if not lapsed:
        return []
    edges = {
        (near, far) for near, far in chain(neighbours.followed.ends(), neighbours.followed.lapsed) if far in lapsed
    }
    live = {(near, far) for near in {near for near, _ in edges} for far in (near, *walked.get(near, ()))}
    return sorted(edges - live)


def _missed(
    neighbours: Neighbours, walked: Children, reached: Collection[int], by_column: bool
) -> tuple[set[int], set[int]]:
    """Return the far ends of the live edges that the walk did not reach, and those of the lapsed edges."""
    outside = {child for parent, child in neighbours.followed.ends() if child not in walked and parent in reached}
    lapsed = [(parent, child) for parent, child in neighbours.followed.lapsed if parent in reached]
    still_reached = {parent: {parent, *walked[parent]} for parent in {parent for parent, _ in lapsed}}
    # Another claim keeps an edge alive, but not the lapsed one's column mappings.
    return outside, {child for parent, child in lapsed if by_column or child not in still_reached[parent]}


async def _has_met_dbt_jobs(neighbours: Neighbours, nodes: Nodes) -> bool:
    readings = neighbours.followed.ends_of_type(EdgeType.IS_READ_BY)
    jobs = await nodes.maybe_dbt_jobs({job for _, job in readings})
    readings = {(table, job) for table, job in readings if job in jobs}
    known = await nodes.load(key for ends in readings for key in ends)
    return any(is_model_run(known[job]) or is_test_run(known[job], known[table]) for table, job in readings)


def _consumers(parent: int, children: Children, nodes: KnownNodes) -> list[int]:
    """Leave out the dbt tests whose failures nobody reads, and the runs that repeat an edge to their model."""
    described = {parent, *through_ephemerals(parent, children.__getitem__, nodes)}  # a model may read itself

    def is_consumer(child: int) -> bool:
        if is_model_run(nodes[child]):
            return not only_repeats(child, described, children.__getitem__, nodes)
        return not is_test_run(nodes[child], nodes[parent]) or any(children[output] for output in children[child])

    return list(filter(is_consumer, children[parent]))


async def _judged_edges(
    settled: Collection[int], changed: Collection[int], children: Children, nodes: KnownNodes, neighbours: Neighbours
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
    hops = await neighbours.hops(sorted({parent for parent, _ in into_other_jobs}))
    complete = {(parent, hop.far) for parent, found in hops.items() for hop in found if hop.is_complete}
    return edges | (into_other_jobs - complete)


def _without(edges: Collection[Ends], children: Children) -> Children:
    return {parent: [child for child in found if (parent, child) not in edges] for parent, found in children.items()}
