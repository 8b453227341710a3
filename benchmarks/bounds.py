"""What one caller's heavy requests cost the server and its other callers."""

import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

from benchmarks.results import Results, ms, same
from benchmarks.stage import Stage
from tests.support import heavy
from tests.support.processes import create_key

_MEGABYTE = 1 << 20
_TIMED_RUNS = 20


def measure(stage: Stage, results: Results) -> None:
    _hourly_job(stage, results)
    _wide_event(stage, results)
    _beside_query_logs(stage, results)
    _large_pushes(stage, results)


def _headers(server) -> dict[str, str]:
    return {"Authorization": f"Bearer {server.secret}"}


def _seconds(server, path: str, body: object, headers: dict[str, str] | None = None) -> float:
    content, started = json.dumps(body), time.perf_counter()
    server.api.http.post(path, content=content, headers=headers or _headers(server)).raise_for_status()
    return time.perf_counter() - started


def _hourly_job(stage: Stage, results: Results) -> None:
    outputs: dict[str, Callable] = {"a new partition": heavy.partition, "a new table": heavy.own_table}
    for kind, output in outputs.items():
        early, late = _early_and_late_run(stage, output)
        work = f"a job that writes {kind} each run: run 2,000 against run 20"
        results.add(work, late / early, f"{ms(late)} to {ms(early)}", at_most=1.5)


def _early_and_late_run(stage: Stage, output: Callable) -> list[float]:
    """Time runs 10 to 30 on one server and the last 20 on another. They take turns, so a busy moment hits both."""

    def send(server, run: int) -> float:
        return _seconds(server, "/api/v1/lineage", heavy.run_event(run, output(run), 50))

    with (
        stage.ours(stage.database("hourly_young", fresh=True)) as young,
        stage.ours(stage.database("hourly", fresh=True)) as old,
    ):
        runs_before = {young: 10, old: max(stage.scaled(2000), 40) - _TIMED_RUNS}
        for server, count in runs_before.items():
            for run in range(count):
                send(server, run)
        turns = [[send(server, count + n) for server, count in runs_before.items()] for n in range(_TIMED_RUNS)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _wide_event(stage: Stage, results: Results) -> None:
    def median_seconds(columns: int) -> float:
        events = (heavy.run_event(0, heavy.own_table(columns + n), columns, f"job_{columns}_{n}") for n in range(5))
        return statistics.median(_seconds(server, "/api/v1/lineage", event) for event in events)

    with stage.ours(stage.database("wide_event", fresh=True)) as server:
        narrow, wide = median_seconds(stage.scaled(5000) // 10), median_seconds(stage.scaled(5000))
    results.add(
        "an event of 5,000 columns against one of 500", wide / narrow, f"{ms(wide)} to {ms(narrow)}", at_most=15
    )


def _beside_query_logs(stage: Stage, results: Results) -> None:
    def small_push() -> float:
        body = heavy.query_log(["create table db.s.small as select a from db.s.base"])
        return statistics.median(_seconds(server, "/ingest/v1/querylogs", body, other) for _ in range(15))

    url = stage.database("query_logs", fresh=True)
    other = {"Authorization": f"Bearer {create_key(url, 'admin', '--account', 'other')['secret']}"}
    log = heavy.query_log([heavy.wide_statement(300, f"db.s.t{number}") for number in range(500)])
    with stage.ours(url) as server:
        alone = small_push()
        pushes = [heavy.begin_post(server, "/ingest/v1/querylogs", log, _headers(server)) for _ in range(6)]
        beside = small_push()
        for push in pushes:
            push.close()
    work = "a small query log beside another account's six of 500 queries, against alone"
    results.add(work, beside / alone, f"{ms(beside)} to {ms(alone)}", at_most=10)


def _large_pushes(stage: Stage, results: Results) -> None:
    def status_of(body: bytes) -> int:
        with heavy.begin_post(server, "/ingest/v1/metadata", body, _headers(server)) as connection:
            response = HTTPResponse(connection)
            response.begin()
            return response.status

    bodies = [heavy.metadata_push(stage.scaled(64 * _MEGABYTE))] * 8
    with stage.ours(stage.database("pushes", fresh=True)) as server, ThreadPoolExecutor(len(bodies)) as threads:
        statuses = list(threads.map(status_of, bodies))
        peak = heavy.peak_memory(server)
    same(set(statuses) - {503}, {202}, "each push is stored or told to try again")
    detail = f"{statuses.count(202)} stored, {statuses.count(503)} got 503"
    results.add("memory: eight metadata pushes of 64 MiB at once", peak / 1e6, detail, at_most=2000, unit=" MB")
