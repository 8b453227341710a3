"""What one column's impact on 20,000 wide tables does to health checks, and to memory."""

import asyncio
import time
from collections.abc import Callable

import httpx
import psutil

from benchmarks.client import request
from benchmarks.results import Results, ms, same
from benchmarks.stage import Stage
from tests.support.wide_tables import IMPACT, fan, layers, load


def measure(stage: Stage, results: Results) -> None:
    size = stage.scaled(20_000)
    for shape, parents_of in (("a fan", fan), ("layers", layers)):
        with stage.ours(_loaded(stage, size, parents_of)) as server:
            seconds, longest_wait, peak = asyncio.run(_beside_health_checks(server, size))
        job = f"one column's impact on 20,000 tables of 50 columns, in {shape}"
        detail = f"{ms(longest_wait)} to {ms(seconds)}"
        results.add(
            f"/healthz beside {job}: longest wait against its time", longest_wait / seconds, detail, at_most=0.1
        )
        results.add(f"memory: {job}", peak / 1e6, at_most=400, unit=" MB")


def _loaded(stage: Stage, size: int, parents_of: Callable[[int], set[int]]) -> str:
    url = stage.database(f"wide_{parents_of.__name__}_{size}")
    asyncio.run(load(url, size, parents_of))
    return url


async def _beside_health_checks(server, size: int) -> tuple[float, float, int]:
    """Return the job's time, the longest wait of a health check meanwhile, and the server's peak memory."""
    process = psutil.Process(server.process.pid)
    longest_wait, peak = 0.0, 0
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=None) as client:
        await client.get("/healthz")
        started = time.perf_counter()
        job = asyncio.create_task(server.connect().data(request(IMPACT)))
        while not job.done():
            asked = time.perf_counter()
            (await client.get("/healthz")).raise_for_status()
            longest_wait = max(longest_wait, time.perf_counter() - asked)
            peak = max(peak, process.memory_info().rss)
            await asyncio.sleep(0.005)
        seconds = time.perf_counter() - started
    answer = await job
    same(answer["breakingCount"] + answer["affectedCount"], size, "every table takes values from the column")
    return seconds, longest_wait, peak
