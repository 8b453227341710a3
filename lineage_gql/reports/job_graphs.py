"""The graph as an orchestrator sees it: jobs with what they read and write, and the tasks of one job."""

from collections.abc import Sequence
from typing import NamedTuple

from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.model.node_types import JOB, TASK, job_and_task
from lineage_gql.repository import Repository


class JobEdge(NamedTuple):
    source: Node
    destination: Node
    edge_type: EdgeType


class JobGraph(NamedTuple):
    nodes: list[Node]
    edges: list[JobEdge]
    truncated: bool = False


async def adjacent(repository: Repository, keys: list[int], direction: Direction) -> list[tuple[Node, Node, EdgeType]]:
    """Return the near end, the far end and the type of each live edge of some nodes."""
    neighbours = repository.edges.neighbours(direction)
    level = await neighbours.step(sorted(set(keys)))
    live = set((await repository.edges.neighbours(direction).step(sorted(set(level.neighbours)))).live)
    known = await repository.nodes.load([*keys, *live])
    found = sorted(zip(*await neighbours.followed.into(live), strict=True))
    return [(known[near], known[far], EdgeType(edge_type)) for near, far, edge_type in found]


async def tasks_of(repository: Repository, job: Node) -> list[Node]:
    inputs = (far for _, far, _ in await adjacent(repository, [job.key], Direction.UPSTREAM))
    own = (node for node in inputs if node.object_type == TASK and node.resource_id == job.resource_id)
    return list(dict.fromkeys(task for task in own if job_and_task(task.object_id)[0] == job.object_id))


async def task_graph(repository: Repository, job: Node) -> JobGraph:
    tasks = await tasks_of(repository, job)
    keys = {task.key for task in tasks}
    onward = await adjacent(repository, list(keys), Direction.DOWNSTREAM)
    return JobGraph(tasks, [JobEdge(near, far, edge_type) for near, far, edge_type in onward if far.key in keys])


async def job_graph(
    repository: Repository, job: Node, directions: Sequence[Direction], hops: int, most_nodes: int
) -> JobGraph:
    """Walk from a job along the edges that have a job at one end, and no task at the other."""
    reached: dict[Node, None] = {job: None}
    found: dict[JobEdge, None] = {}
    is_cut = False
    for direction in directions:
        seen, frontier = {job}, [job]
        for depth in range(hops + 1):
            onward = await adjacent(repository, [node.key for node in frontier], direction) if frontier else []
            frontier = []
            for near, far, edge_type in onward:
                types = near.object_type, far.object_type
                if JOB not in types or TASK in types:
                    continue
                if far not in seen and (depth == hops or (far not in reached and len(reached) >= most_nodes)):
                    is_cut = True
                    continue
                ends = (near, far) if direction is Direction.DOWNSTREAM else (far, near)
                found[JobEdge(*ends, edge_type)] = reached[far] = None
                if far not in seen:
                    seen.add(far)
                    frontier.append(far)
    return JobGraph(list(reached), list(found), is_cut)
