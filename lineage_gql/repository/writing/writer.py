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
from lineage_gql.repository.writing.apply import WriteRequest, apply
from lineage_gql.settings import Settings, variable

T = TypeVar("T")

_ITEMS_IN_A_GROUP = 5000
_LONGEST_WAIT_FOR_COMPANY = 0.02  # seconds


@dataclass(slots=True)
class _Job:
    account: Account | None
    work: WriteRequest | Callable[[Session], Awaitable[Any]]
    size: int
    done: asyncio.Future[Any]


class Transact(Protocol):
    """`Writer.run`, bound to an account."""

    async def __call__(self, work: Callable[[Session], Awaitable[T]]) -> T: ...


class _Undo(Exception):
    """Leaves a dry run's transaction with its result."""


class Writer:
    """A caller is answered only after the commit, and one that goes away disturbs no other."""

    def __init__(self, driver: Driver, settings: Settings) -> None:
        self._driver = driver
        self._settings = settings
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._expected = 0
        self._all_came = asyncio.Event()

    async def write(self, account: Account, request: WriteRequest, dry_run: bool = False) -> Written:
        async def alone(session: Session) -> Written:
            return (await apply(session, account, [request], self._settings))[0]

        # Retiring and merging happen at a transaction's end, where they would undo a later request's work.
        if dry_run or any(batch.replace or batch.has_merges for batch in request.batches):
            return await self.run(account, alone, dry_run)
        written: Written = await self._enqueue(account, request, sum(batch.size for batch in request.batches))
        return written

    async def run(self, account: Account | None, work: Callable[[Session], Awaitable[T]], dry_run: bool = False) -> T:
        """Do the work in a transaction of its own, under the account's lock."""

        async def then_undo(session: Session) -> T:
            raise _Undo(await work(session))

        result: T
        try:
            result = await self._enqueue(account, then_undo if dry_run else work, _ITEMS_IN_A_GROUP)
        except _Undo as undone:
            result = undone.args[0]
        return result

    async def finish(self) -> None:
        if self._draining:
            await self._draining

    def _enqueue(
        self, account: Account | None, work: WriteRequest | Callable[[Session], Awaitable[Any]], size: int
    ) -> asyncio.Future[Any]:
        if len(self._waiting) >= self._settings.max_queued_writes:
            raise Unavailable(f"{len(self._waiting):,} writes are waiting ({variable('max_queued_writes')})")
        job = _Job(account, work, size, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if len(self._waiting) >= self._expected:
            self._all_came.set()
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return job.done

    async def _drain(self) -> None:
        while self._waiting:
            group, started = [self._waiting.popleft()], monotonic()
            await self._commit(group, may_grow=True)
            await self._await_company(len(group) + len(self._waiting), monotonic() - started)

    async def _await_company(self, callers: int, last_commit_seconds: float) -> None:
        """Callers that were just answered mostly write again at once, and one commit for all is cheaper than two."""
        if callers > 1:
            self._expected = callers
            self._all_came.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(2 * last_commit_seconds, _LONGEST_WAIT_FOR_COMPANY)):
                    await self._all_came.wait()

    def _take_company(self, group: list[_Job]) -> None:
        size = group[0].size
        while self._waiting and self._waiting[0].account == group[0].account:
            size += self._waiting[0].size
            if size >= _ITEMS_IN_A_GROUP:
                break
            group.append(self._waiting.popleft())

    async def _commit(self, group: list[_Job], may_grow: bool = False) -> None:
        try:
            async with self._driver.transaction() as session:
                if account := group[0].account:
                    await session.lock_account(account.key)
                if may_grow:
                    self._take_company(group)
                results = await self._do(session, group)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unavailable):
                for job in group:  # so that the one at fault fails alone
                    await self._commit([job])
                return
            if may_grow and isinstance(error, Unavailable):
                self._take_company(group)  # or each would wait out the same time-out in turn
            for job in group:
                if not job.done.cancelled():
                    job.done.set_exception(error)
        else:
            for job, result in zip(group, results, strict=True):
                if not job.done.cancelled():
                    job.done.set_result(result)

    async def _do(self, session: Session, group: list[_Job]) -> list[Any]:
        first = group[0]
        if not isinstance(first.work, WriteRequest):
            return [await first.work(session)]
        assert first.account
        requests = [job.work for job in group if isinstance(job.work, WriteRequest)]
        return await apply(session, first.account, requests, self._settings)
