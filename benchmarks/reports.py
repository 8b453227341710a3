"""What each report costs on a graph ten times as large."""

import asyncio
from functools import partial

import psutil

from benchmarks import graph as shape
from benchmarks.client import request
from benchmarks.graph import Graph
from benchmarks.loading import MAPPINGS, load
from benchmarks.results import Results, interleaved, ms
from benchmarks.stage import Stage

_TAG = """mutation ($asset: String!, $column: String!) {
  setColumnTags(asset: $asset, column: $column, tags: ["pii"]) { mcon } }"""
_REPORTS = {
    "flows": 'flowsReport(tag: "pii", limit: 100) { total flows { node { mcon } column kind } }',
    "unused": "unusedReport(limit: 100) { total assets { node { mcon } columns evidenceLacking } }",
    "critical": "criticalReport { total assets { node { mcon } assetsBelow } }",
    "coverage": "coverageReport { total schemas { schema tables } gaps { node { mcon } assetsBelow } }",
}
_TAGGED_ONE_IN = 100


def measure(stage: Stage, results: Results) -> None:
    small, large = (_tagged_graph(stage, stage.scaled(size)) for size in (10_000, 100_000))
    for name, field in _REPORTS.items():
        with stage.ours(small) as smaller, stage.ours(large) as larger:
            before, after, peak = asyncio.run(_compared(stage, smaller, larger, request(f"{{ {field} }}")))
        work = f"`{name}` on 100,000 nodes"
        results.add(f"{work}: time against 10,000", after / before, f"{ms(after)} to {ms(before)}", at_most=15)
        results.add(f"memory: {work}", peak / 1e6, at_most=600, unit=" MB")


def _tagged_graph(stage: Stage, size: int) -> str:
    """Load a graph whose regions keep their shares of it, so that the larger is ten times the work."""
    url = stage.database(f"reports_{size}")
    asyncio.run(load(url, Graph(size, [max(size // 10, 10), size // 2])))

    async def tag(connection) -> None:
        for node in range(0, size, _TAGGED_ONE_IN):
            await connection.send(request(_TAG, asset=shape.object_id(node), column=MAPPINGS[0].source_column))

    with stage.ours(url) as server:
        asyncio.run(tag(server.connect()))
    return url


async def _compared(stage: Stage, smaller, larger, body: bytes) -> tuple[float, float, int]:
    """Return the time on each server, and the larger one's peak memory."""
    process, peak = psutil.Process(larger.process.pid), 0
    contenders = (partial(server.connect().send, body) for server in (smaller, larger))
    timing = asyncio.create_task(interleaved(*contenders, seconds=stage.seconds * 4))
    while not timing.done():
        peak = max(peak, process.memory_info().rss)
        await asyncio.sleep(0.02)
    return *await timing, peak
