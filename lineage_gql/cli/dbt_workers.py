"""Processes that analyse dbt models side by side."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from threading import Thread
from typing import Self

from lineage_gql.cli.options import statement_limits
from lineage_gql.importers.dbt.analysis import Analysis, ModelInput, analyse_model, when_asked

_ANALYSED_ALONE = 8  # a few models are done sooner than processes start
_MOST_WORKERS = 8


class Workers:
    """Starts its processes only once enough models have come."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._count = min(cores, _MOST_WORKERS)
        self._asked = 0
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def begin(self, given: ModelInput) -> Callable[[], Analysis]:
        self._asked += 1
        if self._count == 1 or self._asked <= _ANALYSED_ALONE:
            return when_asked(given)
        if self._pool is None:
            # A forked worker has the libraries loaded already. Elsewhere, forking is not safe.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._pool = ProcessPoolExecutor(self._count, context, initializer=_serve_only_the_parent)
        return self._pool.submit(_analyse_within_limits, given).result


def _analyse_within_limits(given: ModelInput) -> Analysis:
    with statement_limits():
        return analyse_model(given)


def _serve_only_the_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
