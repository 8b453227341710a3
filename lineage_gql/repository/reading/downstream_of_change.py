"""All that lies downstream of a change, less the dbt-ol jobs that are no assets of their own."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from lineage_gql.graph.dbt_jobs import without_dbt_jobs
from lineage_gql.graph.impact import Reach
from lineage_gql.graph.spread import Children
from lineage_gql.graph.walk import Walk, descendants, walk_in_memory
from lineage_gql.model.entities import Node
from lineage_gql.model.jobs import is_model_run, is_test_run
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.heading import Heading
from lineage_gql.repository.reading.lineage import Walks
from lineage_gql.repository.reading.nodes import Nodes


class Downstream(NamedTuple):
    heading: Heading
    listed: Walk  # the assets within maxDepth
    reach: Reach  # all that was walked, dbt-ol's jobs included
    children: Children  # the edges between assets
    unlisted: Collection[int]  # what was walked, but is no asset
    unlisted_runs: Children  # those of them that count as their models, with their outputs


async def walk_downstream(
    roots: Sequence[Node], max_depth: int | None, by_column: bool, walks: Walks, edges: Edges, nodes: Nodes
) -> Downstream:
    heading = edges.heading(Direction.DOWNSTREAM, notes_lapsed=True)
    whole = listed = await walks.follow(roots, heading, max_depth)
    has_dbt_jobs = await _has_met_dbt_jobs(heading, nodes)
    if listed.is_cut and (by_column or has_dbt_jobs):
        # A column may reach an asset within maxDepth by a route that leaves it, and a run's model may lie past it.
        heading = edges.heading(Direction.DOWNSTREAM, notes_lapsed=True)
        whole = await walks.follow(roots, heading)
        has_dbt_jobs = await _has_met_dbt_jobs(heading, nodes)
    reach = Reach.of(whole.depths, heading.followed.ends())
    if not has_dbt_jobs:
        return Downstream(heading, listed, reach, reach.children, (), {})

    known = await nodes.load(whole.depths)
    children = without_dbt_jobs(reach.children, known)
    keys = [root.key for root in roots]
    unlisted = whole.depths.keys() - descendants(keys, children)
    runs = {key: reach.children[key] for key in unlisted if is_model_run(known[key])}
    return Downstream(heading, walk_in_memory(keys, children, max_depth), reach, children, unlisted, runs)


async def _has_met_dbt_jobs(heading: Heading, nodes: Nodes) -> bool:
    readings = heading.followed.ends_of_type(EdgeType.IS_READ_BY)
    jobs = await nodes.maybe_dbt_jobs({job for _, job in readings})
    readings = {(table, job) for table, job in readings if job in jobs}
    known = await nodes.load(key for ends in readings for key in ends)
    return any(is_model_run(known[job]) or is_test_run(known[job], known[table]) for table, job in readings)
