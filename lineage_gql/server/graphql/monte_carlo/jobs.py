"""Monte Carlo's reads of jobs and their tasks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import Enum
from typing import Annotated, NamedTuple

import strawberry
from strawberry import Parent

from lineage_gql.errors import BadInput
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType, RunState
from lineage_gql.model.node_types import JOB, TASK, job_and_task
from lineage_gql.model.paging import check_not_negative
from lineage_gql.reports.job_graphs import JobGraph, adjacent, job_graph, task_graph, tasks_of
from lineage_gql.repository import Repository
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, derived, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphNodeModelExecutionStatus, ModelRun, model_run
from lineage_gql.server.graphql.monte_carlo.lineage import Way, find_roots
from lineage_gql.server.graphql.monte_carlo.placeholders import jobs as job_types
from lineage_gql.server.graphql.scalars import DateTime

_MOST_HOPS, _MOST_NODES = 30, 10_000
_JobMcon = Annotated[str, about("The job's MCON.")]


@strawberry.enum(description="How a run ended.")
class EtlRunStatus(Enum):
    SUCCESS = RunState.SUCCEEDED
    FAILED = RunState.FAILED
    CANCELLED = RunState.ABORTED
    WARN = RunState.WARNED
    SKIPPED = RunState.SKIPPED
    IN_PROGRESS = RunState.RUNNING


def _job_id(node: Node) -> str | None:
    return {JOB: node.object_id, TASK: job_and_task(node.object_id)[0]}.get(node.object_type)


@strawberry.type(description="A job, a task, or an asset that one reads or writes.")
class JobLineageNode:
    mcon: str = described("Its full identifier.")
    object_type: str = described("Its type.")
    display_name: str | None = described("Its name, else its objectId.")
    job_id: str | None = derived(_job_id, "A job's id in its own tool, or that of a task's job.")
    task_id: str | None = derived(
        lambda node: job_and_task(node.object_id)[1] if node.object_type == TASK else None, "A task's id in its job."
    )
    uri: str | None = derived(lambda node: None if _job_id(node) else node.object_id, "An asset's objectId.")

    @resolver()
    @staticmethod
    async def latest_run_status(node: Parent[Node], info: Info) -> EtlRunStatus | None:
        """How its last run to end went, not counting skipped ones."""
        run = await info.context.load(info.context.repository.runs.last_attempt, node.key)
        return EtlRunStatus(run.outcome.state) if run else None


@strawberry.type(description="Data or control flows from upstream to downstream.")
class JobLineageEdge:
    upstream_mcon: str = derived("source.mcon", "The upstream end.")
    downstream_mcon: str = derived("destination.mcon", "The downstream end.")
    relationship_type: EdgeType = derived("edge_type", "How the ends relate.")


@strawberry.type(description="A graph of jobs or tasks.")
class JobLineageGraph:
    nodes: list[JobLineageNode] = described("Its nodes.")
    edges: list[JobLineageEdge] = described("The edges between them.")
    truncated: bool = described("Whether the limit on hops or nodes left something out.")


@strawberry.type(description="Whether a graph is whole.")
class AssetLineageTruncation:
    truncated: bool = derived("graph.truncated", "Whether a limit left something out.")
    limit: int = described("The most nodes.")


class _AroundJob(NamedTuple):
    graph: JobGraph
    limit: int
    has_task_data: bool


@strawberry.type(description="The graph around a job.")
class AssetLineageResult:
    graph: JobLineageGraph = described("Jobs, and the assets that they read and write.")
    truncation: AssetLineageTruncation = derived(lambda found: found, "Whether it is whole.")
    has_task_data: bool = described("Whether the job has tasks.")


@strawberry.input(description="Two assets.")
class LineageEdgeInput:
    source_mcon: str = described("The upstream one.")
    destination_mcon: str = described("The downstream one.")


class _JobsOfNode(NamedTuple):
    node: Node
    jobs: list[job_types.LineageNodeJob]


@strawberry.type(description="An asset with its jobs.")
class LineageGraphNodeJobs:
    mcon: str = derived("node.mcon", "The asset.")
    jobs: list[job_types.LineageNodeJob | None] | None = described("Those that write it, and those that read it.")

    @resolver(LineageGraphNodeModelExecutionStatus | None)
    @staticmethod
    async def model_execution_status(found: Parent[_JobsOfNode], info: Info) -> ModelRun | None:
        """Its last run, where that came from dbt's run_results.json."""
        return await model_run(info.context, found.node)


@strawberry.type(description="Two assets with the jobs between them.")
class LineageGraphEdgeJobs:
    source_mcon: str = described("The upstream one.")
    destination_mcon: str = described("The downstream one.")
    jobs: list[job_types.LineageEdgeJob | None] = described("Those that read the one and write the other.")


@strawberry.type(description="The jobs of some nodes and edges.")
class LineageGraphNodesEdgesJobs:
    nodes: list[LineageGraphNodeJobs | None] | None = described("One for each of nodeMcons.")
    edges: list[LineageGraphEdgeJobs | None] | None = described("One for each of edges.")


class _Jobs(NamedTuple):
    nodes: list[_JobsOfNode]
    edges: list[LineageGraphEdgeJobs]


async def _job(repository: Repository, mcon: str, field: str) -> Node:
    [node] = await find_roots(repository, [mcon], field)
    if node.object_type != JOB:
        raise BadInput(f"must name a job, not a {node.object_type}", field)
    return node


def _flattened(graph: JobGraph) -> JobGraph:
    edges = dict.fromkeys(edge._replace(edge_type=EdgeType.IS_DOWNSTREAM) for edge in graph.edges)
    return graph._replace(edges=list(edges))


async def _attributes(
    repository: Repository, found: Collection[Node]
) -> dict[Node, job_types.LineageBaseJobAttributes]:
    runs, attributes = await repository.runs.last_attempt([job.key for job in found]), {}
    for job in found:
        outcome = run.outcome if (run := runs[job.key]) else None
        attributes[job] = job_types.LineageBaseJobAttributes(
            display_name=job.display_name,
            mcon=job.mcon,
            status=EtlRunStatus(outcome.state).name.lower() if outcome else None,
            last_run_finished_at=DateTime(outcome.reported_at) if outcome else None,
        )
    return attributes


async def _jobs_beside(repository: Repository, assets: Sequence[Node], direction: Direction) -> dict[Node, list[Node]]:
    beside: dict[Node, dict[Node, None]] = defaultdict(dict)
    for near, far, _ in await adjacent(repository, [node.key for node in assets], direction):
        if far.object_type == JOB:
            beside[near][far] = None
    return {asset: list(beside[asset]) for asset in assets}


@strawberry.type
class JobQueries:
    @resolver(AssetLineageResult)
    async def get_asset_lineage(
        self,
        info: Info,
        mcon: _JobMcon,
        direction: Annotated[Way | None, about("Left out: BOTH.")] = None,
        hops: Annotated[int | None, about(f"How many hops to follow: {_MOST_HOPS} at most, and unless given.")] = None,
        limit: Annotated[int | None, about(f"The most nodes: {_MOST_NODES:,} at most, and unless given.")] = None,
    ) -> _AroundJob:
        """The graph around a job, along the edges that have a job at one end and no task at the other."""
        repository = info.context.repository
        check_not_negative(hops, "hops")
        check_not_negative(limit, "limit")
        job = await _job(repository, mcon, "mcon")
        hops, limit = min(_MOST_HOPS if hops is None else hops, _MOST_HOPS), min(limit or _MOST_NODES, _MOST_NODES)
        graph = await job_graph(repository, job, (direction or Way.BOTH).directions, hops, limit)
        return _AroundJob(graph, limit, bool(await tasks_of(repository, job)))

    @resolver(JobLineageGraph | None)
    async def get_job_dependencies_v2(
        self, info: Info, job_mcon: _JobMcon, direction: Annotated[Way, about("Which way to look.")]
    ) -> JobGraph:
        """The jobs and assets one hop from a job, with every edge as IS_DOWNSTREAM."""
        repository = info.context.repository
        job, most = await _job(repository, job_mcon, "jobMcon"), repository.settings.max_page_size
        graph = await job_graph(repository, job, direction.directions, 1, most)
        return _flattened(graph)._replace(truncated=graph.truncated and len(graph.nodes) >= most)

    @resolver(JobLineageGraph | None)
    async def get_task_graph_v2(self, info: Info, job_mcon: _JobMcon) -> JobGraph:
        """A job's tasks, and the order that they run in."""
        repository = info.context.repository
        return _flattened(await task_graph(repository, await _job(repository, job_mcon, "jobMcon")))

    @resolver(LineageGraphNodesEdgesJobs | None)
    async def get_table_lineage_jobs(
        self,
        info: Info,
        node_mcons: Annotated[list[str | None] | None, about("The assets whose jobs to list.")] = None,
        edges: Annotated[list[LineageEdgeInput | None] | None, about("The pairs whose jobs to list.")] = None,
    ) -> _Jobs:
        """The jobs that read or write some assets, or that lead from one to another."""
        repository, pairs = info.context.repository, list(filter(None, edges or ()))
        if not (node_mcons or pairs):
            raise BadInput("give nodeMcons or edges")
        assets = await find_roots(repository, node_mcons, "nodeMcons") if node_mcons else []
        sources = await repository.finder.all_by_mcon([pair.source_mcon for pair in pairs], "edges")
        destinations = await repository.finder.all_by_mcon([pair.destination_mcon for pair in pairs], "edges")
        readers = await _jobs_beside(repository, [*assets, *sources], Direction.DOWNSTREAM)
        writers = await _jobs_beside(repository, [*assets, *destinations], Direction.UPSTREAM)
        known = await _attributes(
            repository, {job for found in (*readers.values(), *writers.values()) for job in found}
        )
        kind, sides = job_types.LineageNodeJobType.UNKNOWN, job_types.LineageNodeJobDirectionType

        def of_node(asset: Node) -> _JobsOfNode:
            roles = [*((job, sides.dest) for job in writers[asset]), *((job, sides.source) for job in readers[asset])]
            return _JobsOfNode(
                asset,
                [job_types.LineageNodeJob(job_type=kind, job_attributes=known[j], direction=side) for j, side in roles],
            )

        def of_edge(source: Node, destination: Node) -> LineageGraphEdgeJobs:
            between = sorted(set(readers[source]) & set(writers[destination]))
            return LineageGraphEdgeJobs(
                source_mcon=source.mcon,
                destination_mcon=destination.mcon,
                jobs=[job_types.LineageEdgeJob(job_type=kind, job_attributes=known[job]) for job in between],
            )

        return _Jobs(list(map(of_node, assets)), list(map(of_edge, sources, destinations)))
