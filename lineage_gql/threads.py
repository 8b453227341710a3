"""Threads for work that would hold up the event loop, shared between accounts."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import ParamSpec, TypeVar

from lineage_gql.fairness import FairPool
from lineage_gql.settings import Settings, variable

P = ParamSpec("P")
T = TypeVar("T")

_THREADS = 32
_THREADS_OF_AN_ACCOUNT = 4  # they share the GIL, so more would finish no sooner


class Threads:
    """A server's own threads. asyncio's are so few that one account could keep them all busy."""

    def __init__(self, settings: Settings) -> None:
        self._executor = ThreadPoolExecutor(_THREADS, thread_name_prefix="lineage-gql")
        self._turns = FairPool(
            _THREADS,
            share=_THREADS_OF_AN_ACCOUNT,
            wait_seconds=settings.database_timeout_seconds,
            refusal=f"the server is busy reading earlier requests ({variable('database_timeout_seconds')})",
        )

    @contextmanager
    def working_for(self, account: Hashable) -> Iterator[None]:
        """Count each `in_thread` of this block, and of the tasks that it starts, against the account."""
        token = _current.set((self, account))
        try:
            yield
        finally:
            _current.reset(token)

    async def run(self, account: Hashable, work: Callable[[], T]) -> T:
        async with self._turns.hold(account):
            return await asyncio.get_running_loop().run_in_executor(self._executor, copy_context().run, work)

    def close(self) -> None:
        self._executor.shutdown(wait=False)


_current: ContextVar[tuple[Threads, Hashable]] = ContextVar("threads")


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Do the work in a thread: in a server, at the turn of the request's account."""
    if current := _current.get(None):
        threads, account = current
        return await threads.run(account, partial(work, *args, **kwargs))
    return await asyncio.to_thread(work, *args, **kwargs)


def run_to_end(work: Awaitable[T]) -> T:
    """Do as `asyncio.run` does, but keep the result out of the task: Python 3.11 builds its `repr`, however large."""
    results: list[T] = []

    async def keep_result() -> None:
        results.append(await work)

    asyncio.run(keep_result())
    return results[0]
