"""ETL and BI pushes as batches. A job's or a BI asset's metadata is a snapshot of it, and runs add up."""

from collections.abc import Iterable, Iterator, Sequence

from lineage_gql.errors import within
from lineage_gql.importers.push.bodies import Tag
from lineage_gql.importers.push.references import References
from lineage_gql.importers.push.tool_bodies import (
    STATES,
    BiAsset,
    BiMetadataBody,
    EtlMetadataBody,
    Job,
    JobRun,
    ReadsAndWrites,
    Run,
    ToolBody,
)
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef, RunWrite
from lineage_gql.model.entities import Contact, Property
from lineage_gql.model.kinds import EdgeType, LineageOrigin, RunState
from lineage_gql.model.node_types import BI_ASSET, BI_ASSET_TYPE, JOB, TASK, task_id
from lineage_gql.model.outcomes import Outcome, fitted, web_address
from lineage_gql.model.times import parse_time
from lineage_gql.settings import Settings


def tool_batches(body: ToolBody, references: References, settings: Settings) -> list[Batch]:
    reader, batches = _Reader(ResourceRef(body.resource.uuid), references), []
    for index in range(len(body.events)):
        with within(f"events[{index}]"):
            if isinstance(body, EtlMetadataBody):
                with within("etl_asset"):
                    batch = reader.job(body.events[index].etl_asset)
            elif isinstance(body, BiMetadataBody):
                batch = reader.bi_asset(body.events[index])
            else:
                batch = reader.run(body.events[index])
            batch.check(settings)
        batches.append(batch)
    return batches


class _Reader:
    def __init__(self, tool: ResourceRef, references: References) -> None:
        self._tool = tool
        self._references = references

    def job(self, job: Job) -> Batch:
        ref, owner = self._job(job.job_source_id), job.owner
        schedule = (job.schedule.cron_expression or job.schedule.kind) if job.schedule else None
        group = (job.group.name or job.group.source_id) if job.group else None
        details = {
            "url": job.job_url,
            "folder": job.folder,
            "group": group,
            "schedule": schedule,
            "paused": job.is_paused,
        }
        person = (owner.primary_email or owner.primary_name or owner.primary_external_id) if owner else None
        nodes = [
            NodeWrite(
                ref,
                job.name,
                properties=_properties(details, job.properties),
                owners=_owners(person, owner.team if owner else None),
                contacts=_contacts(owner.primary_email if owner else None),
                description=job.description,
            )
        ]
        upstream = job.schedule.upstream_job_source_ids if job.schedule else ()
        edges = [*self._work(job, [ref]), *(_edge(self._job(other), ref) for other in upstream)]
        edges += [_edge(ref, self._job(other)) for other in job.triggered_job_source_ids]
        for index, task in enumerate(job.tasks):
            own = self._task(job.job_source_id, task.task_source_id)
            kind = _properties({"task_type": task.task_type}, ())
            nodes.append(NodeWrite(own, task.name, properties=kind, description=task.description, parent=ref))
            with within(f"tasks[{index}]"):
                edges += [_edge(own, ref), *self._work(task, [own, ref])]
            edges += [_edge(self._task(job.job_source_id, other), own) for other in task.upstream_task_source_ids]
            edges += [_edge(end, self._job(other)) for other in task.triggered_job_source_ids for end in (own, ref)]
        return Batch(self._producer("etl", job.job_source_id), nodes, edges, Lifetime.PERMANENT, replace=True)

    def run(self, event: JobRun) -> Batch:
        job = self._job(event.job_source_id)
        nodes, edges, runs = [NodeWrite(job)], [], []
        reports: list[tuple[str, Run]] = [("", event), *((f"task_runs[{n}]", r) for n, r in enumerate(event.task_runs))]
        for field, run in reports:
            ref = self._task(event.job_source_id, run.task_source_id) if run.task_source_id else job
            if ref != job:
                nodes.append(NodeWrite(ref, parent=job))
                edges.append(_edge(ref, job))
            with within(field):
                edges += self._work(run, {ref: None, job: None})
            runs.append(RunWrite(ref, _outcome(run, None if run is event else event)))
        producer = self._producer("etl-runs", event.job_source_id)
        return Batch(producer, nodes, edges, Lifetime.RUN_EVENT, accumulate=True, runs=runs)

    def bi_asset(self, asset: BiAsset) -> Batch:
        ref, owner = self._bi(asset.asset_source_id), asset.owner
        details = {
            "url": asset.asset_url,
            "folder": asset.folder,
            "certified": asset.is_certified,
            "archived": asset.is_archived,
        }
        node = NodeWrite(
            ref,
            asset.name,
            properties=[*_properties(details, asset.properties), Property(BI_ASSET_TYPE, asset.asset_type, "ingest")],
            owners=_owners(owner.email or owner.name or owner.source_id) if owner else [],
            contacts=_contacts(owner.email if owner else None),
            description=asset.description,
        )
        sources = [
            *self._references.of(asset.inputs, "inputs"),
            *(self._bi(a.asset_source_id) for a in asset.upstream_assets),
        ]
        edges = [_edge(source, ref) for source in sources]
        edges += [_edge(ref, self._bi(other.asset_source_id)) for other in asset.downstream_assets]
        return Batch(self._producer("bi", asset.asset_source_id), [node], edges, Lifetime.PERMANENT, replace=True)

    def _work(self, step: ReadsAndWrites, workers: Iterable[NodeRef]) -> Iterator[EdgeWrite]:
        """Yield a step's edges. A task's are its job's too, so that no chain breaks between the two levels."""
        inputs, outputs = self._references.of(step.inputs, "inputs"), self._references.of(step.outputs, "outputs")
        for worker in workers:
            yield from (_edge(source, worker, EdgeType.IS_READ_BY) for source in inputs)
            yield from (_edge(worker, output, EdgeType.MODIFIES) for output in outputs)

    def _producer(self, kind: str, source_id: str) -> str:
        return f"push:{kind}:{self._tool.label}:{source_id}"

    def _job(self, source_id: str) -> NodeRef:
        return NodeRef(self._tool, JOB, source_id)

    def _task(self, job: str, source_id: str) -> NodeRef:
        return NodeRef(self._tool, TASK, task_id(job, source_id))

    def _bi(self, source_id: str) -> NodeRef:
        return NodeRef(self._tool, BI_ASSET, source_id)


def _edge(source: NodeRef, destination: NodeRef, edge_type: EdgeType = EdgeType.IS_DOWNSTREAM) -> EdgeWrite:
    return EdgeWrite(source, destination, edge_type, origin=LineageOrigin.PIPELINE)


def _properties(details: dict[str, str | bool | None], tags: Sequence[Tag]) -> list[Property]:
    values = {name: str(value).lower() if isinstance(value, bool) else value for name, value in details.items()}
    given = {name: value for name, value in values.items() if value} | {tag.key: tag.value for tag in tags}
    return [Property(name, value, "ingest") for name, value in given.items()]


def _owners(*names: str | None) -> list[str]:
    return [name.strip() for name in names if name and name.strip()]


def _contacts(email: str | None) -> list[Contact]:
    return [Contact(address, address) for address in _owners(email)]


def _outcome(run: Run, parent: Run | None) -> Outcome:
    state = STATES[run.status]
    return Outcome(
        run.run_source_id,
        state,
        parse_time(run.end_time if run.end_time and state is not RunState.RUNNING else run.event_time),
        started_at=parse_time(run.start_time) if run.start_time else None,
        error=fitted(run.error.message) if run.error else None,
        url=web_address(run.run_url),
        parent_run_id=fitted(parent.run_source_id if parent else run.triggered_by_run_source_id),
        parent_job=parent.job_source_id if parent else None,
    )
