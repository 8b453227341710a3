"""What a big job does to small queries beside it, and to memory."""

import asyncio
import itertools
import time
from collections.abc import Awaitable

import psutil

from benchmarks import graph as shape
from benchmarks.client import request
from benchmarks.reads import DOWNSTREAM, LOOKUP, PAGE
from benchmarks.results import Results, ms
from benchmarks.stage import Stage, mcon_of
from benchmarks.writes import new_edges

BULK = "mutation ($edges: [EdgeUpsert!]) { bulkCreateOrUpdateLineage(edges: $edges) { edgesWritten } }"


async def _timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def _beside(server, big: bytes) -> tuple[float, float, int]:
    """The big job's time, the p99 of a small query meanwhile, and the server's peak memory."""
    small, lookup, process = (
        server.connect(),
        request(LOOKUP, asset=shape.table_name(5)),
        psutil.Process(server.process.pid),
    )
    await small.send(lookup)
    job = asyncio.create_task(_timed(server.connect().send(big)))
    waits, peak = [], 0
    while not job.done():
        waits.append(await _timed(small.send(lookup)))
        peak = max(peak, process.memory_info().rss)
        await asyncio.sleep(0.005)
    return await job, sorted(waits)[int(len(waits) * 0.99)], peak


def _add(results: Results, job: str, seconds: float, p99: float) -> None:
    work = f"a lookup beside {job}: p99 against the job's time"
    results.add(work, p99 / seconds, f"{ms(p99)} to {ms(seconds)}", at_most=0.1)


async def beside_a_walk(stage: Stage, server, results: Results) -> None:
    """On a server that has only just started."""
    await server.connect().send(request(LOOKUP, asset=shape.table_name(5)))
    results.add("memory: idle", psutil.Process(server.process.pid).memory_info().rss / 1e6, at_most=150, unit=" MB")
    root = mcon_of(stage.graph(1_000_000).roots[stage.scaled(500_000)])
    seconds, p99, peak = await _beside(server, request(DOWNSTREAM, asset=root, limit=PAGE))
    results.add("memory: serving a 100,000-node page with its edges", peak / 1e6, at_most=600, unit=" MB")
    _add(results, "a 500,000-node walk", seconds, p99)


async def beside_a_bulk_write(stage: Stage, server, results: Results) -> None:
    size = stage.scaled(100_000)
    edges = [{"source": b, "destination": a} for a, b in itertools.islice(new_edges(size), size)]
    _add(results, "a write of 100,000 edges", *(await _beside(server, request(BULK, edges=edges)))[:2])
