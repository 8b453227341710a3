"""All that lies downstream of a change, less the dbt-ol jobs that are no assets of their own."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from lineage_gql.graph.causes import hops_from_another_root
from lineage_gql.graph.dbt_jobs import without_dbt_jobs
from lineage_gql.graph.impact import Reach, Scope
from lineage_gql.graph.settled import Ends, settled_edges, without_edges
from lineage_gql.graph.walk import Walk, descendants, walk_in_memory
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.model.node_types import is_model_run, is_test_run
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.lineage import Walks
from lineage_gql.repository.reading.neighbours import Heading
from lineage_gql.repository.reading.nodes import Nodes


class Downstream(NamedTuple):
    heading: Heading
    listed: Walk  # the assets within maxDepth
    reach: Reach  # all that was walked, dbt-ol's jobs included
    scope: Scope
    lapsed_edges: Collection[Ends]
    settled_edges: Collection[Ends] = ()


async def walk_downstream(
    roots: Sequence[Node],
    settled: Collection[int],
    max_depth: int | None,
    needs_all: bool,
    walks: Walks,
    edges: Edges,
    nodes: Nodes,
) -> Downstream:
    """Walk as far as the ratings need: with `needs_all`, to the end, whatever is listed."""
    heading = edges.heading(Direction.DOWNSTREAM, notes_lapsed=True)
    whole = listed = await walks.follow(roots, heading, max_depth)
    has_dbt_jobs = await _has_met_dbt_jobs(heading, nodes)
    if listed.is_cut and (needs_all or settled or has_dbt_jobs):
        # A column may reach an asset within maxDepth by a route that leaves it, and a run's model may lie past it.
        heading = edges.heading(Direction.DOWNSTREAM, notes_lapsed=True)
        whole = await walks.follow(roots, heading)
        has_dbt_jobs = await _has_met_dbt_jobs(heading, nodes)
    reach = Reach.of(whole.depths, heading.followed.ends())
    if not (has_dbt_jobs or settled):
        return Downstream(heading, listed, reach, Scope(reach.children, listed.is_cut), heading.followed.lapsed)

    known = await nodes.load(whole.depths)
    keys = [root.key for root in roots]
    children = without_dbt_jobs(reach.children, known) if has_dbt_jobs else reach.children
    runs = {key: outputs for key, outputs in reach.children.items() if is_model_run(known[key])}
    lapsed_edges, judged = heading.followed.lapsed, set()
    if settled:
        judged = await settled_edges(settled, keys, reach.children, known, heading)
        children = without_edges(children, judged)
        reached = descendants(keys, without_edges(reach.children, judged))
        outside = {child for parent, child in heading.followed.ends() if parent in reached and child in reach.outside}
        reach = reach._replace(outside=outside)
        lapsed_edges = [(parent, child) for parent, child in lapsed_edges if parent in reached]
    listed = walk_in_memory(keys, children, max_depth)
    return Downstream(heading, listed, reach, Scope(children, listed.is_cut, whole.depths, runs), lapsed_edges, judged)


def with_roots_that_are_hit(below: Downstream, roots: Collection[int], hit: set[int], max_depth: int | None) -> Walk:
    """Return the assets to list, with each root that another change hits at its depth below the nearest other root."""
    if not hit:
        return below.listed
    hops = hops_from_another_root(roots, below.scope.children)
    depths = below.listed.depths | {root: hops[root] for root in hit}
    within = [key for key, depth in depths.items() if max_depth is None or depth <= max_depth]
    ordered = {key: depths[key] for key in sorted(within, key=lambda key: (depths[key], key))}
    return Walk(ordered, is_cut=below.listed.is_cut or len(ordered) < len(depths))


async def _has_met_dbt_jobs(heading: Heading, nodes: Nodes) -> bool:
    readings = heading.followed.ends_of_type(EdgeType.IS_READ_BY)
    jobs = await nodes.maybe_dbt_jobs({job for _, job in readings})
    readings = {(table, job) for table, job in readings if job in jobs}
    known = await nodes.load(key for ends in readings for key in ends)
    return any(is_model_run(known[job]) or is_test_run(known[job], known[table]) for table, job in readings)
