"""The idle workers, which all apps of a process share, and the doing of a job whatever becomes of its worker."""

import atexit
import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from lineage_gql.errors import Unavailable
from lineage_gql.importers.sql.jobs import LookUp
from lineage_gql.server.sql_workers.process import StoredColumns, Worker, WorkerLost
from lineage_gql.server.sql_workers.protocol import NO_STATEMENT, Done, Job
from lineage_gql.settings import Settings

T = TypeVar("T")

_idle: deque[Worker] = deque()


async def run_in_worker(work: Callable[[LookUp], T], settings: Settings, stored_columns: StoredColumns) -> T:
    """Do the work in a worker. If that is lost at a statement, another does the work again without the statement."""
    refused: dict[int, str] = {}
    while True:
        try:
            done = await _attempt(Job(work, settings, refused), stored_columns)
        except WorkerLost as loss:
            if loss.statement == NO_STATEMENT or loss.statement in refused:
                raise Unavailable("the process that analysed the SQL died; it may have run out of memory") from None
            refused[loss.statement] = str(loss)
            continue
        if done.error:
            raise done.error
        result: T = done.result
        return result


async def _attempt(job: Job, stored_columns: StoredColumns) -> Done:
    worker = _take_worker()
    try:
        done = await worker.do(job, stored_columns)
    except BaseException:  # cancellation too, which is how work stops when its caller leaves
        worker.kill()
        raise
    if done.is_spent or len(_idle) >= job.settings.sql_workers:
        worker.kill()
    else:
        _idle.append(worker)
    return done


def _take_worker() -> Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_alive:
            worker.kill()
        return worker
    try:
        return Worker()
    except OSError as error:
        raise Unavailable(f"no process could be started to analyse the SQL: {error.strerror}") from None


@atexit.register
def _kill_idle_workers() -> None:
    while _idle:
        _idle.pop().kill()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # they are the parent's
