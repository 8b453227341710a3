"""The queue before the one writing connection. Small writes that wait together commit together."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any, Protocol, TypeVar

from lineage_gql.errors import Unavailable
from lineage_gql.model.batch import Written
from lineage_gql.model.entities import Account
from lineage_gql.repository.drivers.session import Driver, Session
from lineage_gql.repository.writing.apply import apply_writes
from lineage_gql.repository.writing.steps import WriteRequest
from lineage_gql.settings import Settings, variable

T = TypeVar("T")
Transaction = Callable[[Session], Awaitable[T]]

_ITEMS_IN_A_GROUP = 5000
_LONGEST_WAIT_FOR_MORE_WRITERS = 0.02  # seconds


@dataclass(slots=True)
class _SharedJob:
    """A write that may share its transaction with others of its account."""

    account: Account
    request: WriteRequest
    done: asyncio.Future[Any]

    @property
    def size(self) -> int:
        return sum(batch.size for batch in self.request.batches)


@dataclass(slots=True)
class _LoneJob:
    """Work that needs a transaction of its own."""

    account: Account | None
    work: Transaction[Any]
    done: asyncio.Future[Any]


_Job = _SharedJob | _LoneJob


class Transact(Protocol):
    """`Writer.run`, bound to an account."""

    async def __call__(self, work: Transaction[T]) -> T: ...


class _Undo(Exception):
    """Leaves a dry run's transaction with its result."""

    def __init__(self, result: Any) -> None:
        self.result = result


class Writer:
    """A caller is answered only after the commit, and one that goes away disturbs no other."""

    def __init__(self, driver: Driver, settings: Settings) -> None:
        self._driver = driver
        self._settings = settings
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._expected_writers = 0
        self._all_came = asyncio.Event()

    async def write(self, account: Account, request: WriteRequest, dry_run: bool = False) -> Written:
        """Store the request's batches, with other waiting requests where that changes no result."""

        async def write_alone(session: Session) -> Written:
            [written] = await apply_writes(session, account, [request], self._settings)
            return written

        # Retiring and merging happen at a transaction's end, where they would undo a later request's work.
        if dry_run or any(batch.replace or batch.dropped or batch.has_merges for batch in request.batches):
            return await self.run(account, write_alone, dry_run)
        written: Written = await self._enqueue(_SharedJob(account, request, asyncio.Future()))
        return written

    async def run(self, account: Account | None, work: Transaction[T], dry_run: bool = False) -> T:
        """Do the work in a transaction of its own, under the account's lock."""

        async def work_then_undo(session: Session) -> T:
            raise _Undo(await work(session))

        result: T
        try:
            result = await self._enqueue(_LoneJob(account, work_then_undo if dry_run else work, asyncio.Future()))
        except _Undo as undone:
            result = undone.result
        return result

    async def finish(self) -> None:
        """Wait until every queued job is done."""
        if self._draining:
            await self._draining

    def _enqueue(self, job: _Job) -> asyncio.Future[Any]:
        if len(self._waiting) >= self._settings.max_queued_writes:
            raise Unavailable(f"{len(self._waiting):,} writes are waiting ({variable('max_queued_writes')})")
        self._waiting.append(job)
        if len(self._waiting) >= self._expected_writers:
            self._all_came.set()
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return job.done

    async def _drain(self) -> None:
        while self._waiting:
            group, started = [self._waiting.popleft()], monotonic()
            await self._commit(group, may_grow=True)
            await self._wait_for_more_writers(len(group) + len(self._waiting), monotonic() - started)

    async def _wait_for_more_writers(self, expected: int, last_commit_seconds: float) -> None:
        """Give the callers that were just answered a moment to write again, since one commit is cheaper than two."""
        if expected > 1:
            self._expected_writers = expected
            self._all_came.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(2 * last_commit_seconds, _LONGEST_WAIT_FOR_MORE_WRITERS)):
                    await self._all_came.wait()

    def _add_waiting_writes(self, group: list[_Job]) -> None:
        """Move the jobs that can share the group's transaction from the head of the queue into it."""
        first = group[0]
        if not isinstance(first, _SharedJob):
            return
        size = first.size
        while self._waiting and isinstance(job := self._waiting[0], _SharedJob) and job.account == first.account:
            size += job.size
            if size >= _ITEMS_IN_A_GROUP:
                break
            group.append(self._waiting.popleft())

    async def _commit(self, group: list[_Job], may_grow: bool = False) -> None:
        """Run the jobs in one transaction, and answer each."""
        try:
            async with self._driver.transaction() as session:
                if account := group[0].account:
                    await session.lock_account(account.key)
                if may_grow:
                    self._add_waiting_writes(group)
                results = await self._run_jobs(session, group)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unavailable):
                for job in group:  # so that the one at fault fails alone
                    await self._commit([job])
                return
            if may_grow and isinstance(error, Unavailable):
                self._add_waiting_writes(group)  # or each would wait out the same time-out in turn
            for job in group:
                if not job.done.cancelled():
                    job.done.set_exception(error)
        else:
            for job, result in zip(group, results, strict=True):
                if not job.done.cancelled():
                    job.done.set_result(result)

    async def _run_jobs(self, session: Session, group: list[_Job]) -> list[Any]:
        first = group[0]
        if isinstance(first, _LoneJob):
            return [await first.work(session)]
        requests = [job.request for job in group if isinstance(job, _SharedJob)]
        return await apply_writes(session, first.account, requests, self._settings)
