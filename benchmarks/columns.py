"""Column lineage on 5,000 OpenLineage jobs: taking their events, one column's impact, and reading every mapping."""

import asyncio
import time
from collections.abc import Iterable
from functools import partial

import orjson

from benchmarks import job_graph
from benchmarks.client import Connection, request
from benchmarks.reads import DOWNSTREAM, LOOKUP, PAGE
from benchmarks.results import Results, interleaved, ms, same
from benchmarks.stage import Stage
from lineage_gql.model.columnar import chunks
from tests.support.heavy import peak_memory
from tests.support.postgres import run_sql

COLUMN_IMPACT = """query ($asset: String!, $column: String!, $limit: Int!) {
  impact(assets: [$asset], columns: [$column], limit: $limit) {
    assets { mcon objectType displayName depth severity owners columns } owners { owner severity mcons } } }"""
WITH_MAPPINGS = """query ($asset: String!, $limit: Int!) { downstream(asset: $asset, limit: $limit) {
  nodes { mcon objectType displayName depth }
  edges { source destination edge { columns { sourceColumn destinationColumn transformation } } } } }"""

_EVENTS_IN_A_BATCH = 100


def measure(stage: Stage, results: Results) -> None:
    jobs = job_graph.jobs(stage.scaled(5000))
    narrow, wide = stage.database("jobs", fresh=True), stage.database(f"wide_jobs_{len(jobs)}")
    with stage.ours(narrow) as server:
        _repeated_events(server, jobs, results)
    with stage.ours(wide) as server:
        if not asyncio.run(server.connect().data(request(LOOKUP, asset=jobs[-1].name))):  # as it is with --keep
            _seconds_to_send(server, job_graph.events(jobs, 10 * job_graph.COLUMNS))
    for url in (narrow, wide) if stage.postgres else ():
        run_sql(url, "VACUUM ANALYZE")  # now, not in the middle of a measurement
    with stage.ours(narrow) as server:
        asyncio.run(_every_mapping(stage, server.connect(), jobs, results))
        work = "memory: `downstream` with every edge's mappings"
        results.add(work, peak_memory(server) / 1e6, at_most=350, unit=" MB")
    with stage.ours(narrow) as server, stage.ours(wide) as wider:
        asyncio.run(_one_columns_impact(stage, server.connect(), wider.connect(), jobs, results))


def _seconds_to_send(server, events: Iterable[dict]) -> float:
    headers = {"Authorization": f"Bearer {server.secret}"}
    seconds = 0.0
    for batch in chunks(events, _EVENTS_IN_A_BATCH):
        body, started = orjson.dumps(batch), time.perf_counter()
        server.api.http.post("/api/v1/lineage/batch", content=body, headers=headers).raise_for_status()
        seconds += time.perf_counter() - started
    return seconds


def _repeated_events(server, jobs: list[job_graph.Job], results: Results) -> None:
    """Send each tenth of the jobs' first runs and then their second, so that a busy moment hits both alike."""
    new = repeated = 0.0
    for some in chunks(jobs, len(jobs) // 10):
        new += _seconds_to_send(server, job_graph.events(some))
        repeated += _seconds_to_send(server, job_graph.events(some, run=1))
    runs = f'{{ lineageNode(asset: "{jobs[-1].name}") {{ runs {{ runs {{ runId }} }} }} }}'
    same(len(asyncio.run(server.connect().data(request(runs)))["runs"]["runs"]), 2, "the runs that are kept")
    work = "OpenLineage events that repeat a job's lineage: rate against new ones"
    results.add(work, new / repeated, f"{len(jobs) / repeated:,.0f}/s to {len(jobs) / new:,.0f}/s", at_least=3)


async def _every_mapping(stage: Stage, server: Connection, jobs: list[job_graph.Job], results: Results) -> None:
    bodies = [request(document, asset=job_graph.ROOT, limit=PAGE) for document in (WITH_MAPPINGS, DOWNSTREAM)]
    answer = await server.data(bodies[0])
    same(len(answer["nodes"]), job_graph.below_root(jobs), "what derives from the root")
    same(all(link["edge"]["columns"] for link in answer["edges"]), True, "every edge has mappings")
    mapped, plain = await interleaved(*(partial(server.send, body) for body in bodies), seconds=stage.seconds)
    work = "`downstream` with every edge's mappings, 10,000 results: time against the plain walk"
    results.add(work, mapped / plain, f"{ms(mapped)} to {ms(plain)}", at_most=8)


async def _one_columns_impact(
    stage: Stage, narrow: Connection, wide: Connection, jobs: list[job_graph.Job], results: Results
) -> None:
    impact = request(COLUMN_IMPACT, asset=job_graph.ROOT, column=job_graph.KEY, limit=PAGE)
    answer = await narrow.data(impact)
    same(len(answer["assets"]), job_graph.below_root(jobs), "what takes values from the column")
    same(answer["assets"], (await wide.data(impact))["assets"], "the impact on wider tables")
    walk = request(DOWNSTREAM, asset=job_graph.ROOT, limit=PAGE)
    contenders = partial(narrow.send, impact), partial(narrow.send, walk), partial(wide.send, impact)
    of_column, plain, wider = await interleaved(*contenders, seconds=stage.seconds)
    work = "`impact` of one column, 10,000 results"
    results.add(f"{work}: time against `downstream`", of_column / plain, f"{ms(of_column)} to {ms(plain)}", at_most=4)
    detail = f"{ms(wider)} to {ms(of_column)}"
    results.add(f"{work}: time on tables ten times as wide", wider / of_column, detail, at_most=1.5)
