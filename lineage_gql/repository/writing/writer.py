"""The queues of writes, one for each account. Small writes that wait together commit together."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Protocol, TypeVar

from lineage_gql.errors import Unavailable
from lineage_gql.model.batch import Written
from lineage_gql.model.entities import Account
from lineage_gql.model.history import NOBODY, Author
from lineage_gql.model.times import Clock, from_datetime
from lineage_gql.repository.drivers.session import Driver, Session
from lineage_gql.repository.writing.apply import apply_writes
from lineage_gql.repository.writing.steps import WriteRequest
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.settings import Settings, variable

T = TypeVar("T")
TransactionWork = Callable[[Transaction], Awaitable[T]]

_ITEMS_IN_A_GROUP = 5000
_LONGEST_WAIT_FOR_MORE_WRITERS = 0.02  # seconds
_LOOK_AGAIN_SECONDS = 0.1


@dataclass(slots=True, eq=False)
class _Job:
    author: Author
    done: asyncio.Future[Any] = field(default_factory=asyncio.Future, init=False)
    deadline: float = field(default=0, init=False)  # for getting the account's lock, by the loop's clock
    timer: asyncio.TimerHandle | None = field(default=None, init=False)

    def succeed(self, result: Any) -> None:
        if not self.done.cancelled():
            self.done.set_result(result)

    def fail(self, error: Exception) -> None:
        if not self.done.cancelled():
            self.done.set_exception(error)


@dataclass(slots=True, eq=False)
class _SharedJob(_Job):
    """A write that may share its transaction, and so its commit, with others of its account and author."""

    account: Account
    request: WriteRequest
    may_share: bool = True

    @property
    def size(self) -> int:
        return sum(batch.size for batch in self.request.batches)


@dataclass(slots=True, eq=False)
class _LoneJob(_Job):
    """Work that needs a transaction of its own."""

    work: TransactionWork[Any]


class Transact(Protocol):
    """`Writer.run`, bound to an account."""

    async def __call__(self, work: TransactionWork[T], dry_run: bool = False, label: str | None = None) -> T: ...


class _Undo(Exception):
    """Leaves a dry run's transaction with its result."""

    def __init__(self, result: Any) -> None:
        self.result = result


class LockIsHeld(Exception):
    """Tells the writer to give its connection back, and to ask again in a moment."""


class Writer:
    """A caller is answered only after the commit, and one that goes away disturbs no other."""

    def __init__(self, driver: Driver, settings: Settings, clock: Clock) -> None:
        self._clock = clock
        self._driver = driver
        self._settings = settings
        self._queues: dict[int | None, _Queue] = {}
        # Half of the connections may wait for a lock in the database, whose queue is fair between replicas.
        self._places_to_wait = asyncio.Semaphore(settings.write_connections // 2)
        self.takes_only_dry_runs = False

    async def write(self, account: Account, request: WriteRequest, author: Author, dry_run: bool = False) -> Written:
        """Store the request's batches, with other waiting requests where that changes no result."""

        async def write_alone(session: Transaction) -> Written:
            [written] = await apply_writes(session, account, [request], self._settings)
            return written

        # Retiring and merging happen at a transaction's end, where they would undo a later request's work.
        if dry_run or any(b.replace or b.dropped or b.detached or b.has_merges or b.is_timed for b in request.batches):
            return await self.run(account, write_alone, dry_run, author)
        written: Written = await self._queue_of(account, dry_run).add(_SharedJob(author, account, request))
        return written

    async def run(
        self, account: Account | None, work: TransactionWork[T], dry_run: bool = False, author: Author = NOBODY
    ) -> T:
        """Do the work in a transaction of its own, under the account's lock."""

        async def work_then_undo(session: Transaction) -> T:
            raise _Undo(await work(session))

        result: T
        try:
            result = await self._queue_of(account, dry_run).add(_LoneJob(author, work_then_undo if dry_run else work))
        except _Undo as undone:
            result = undone.result
        return result

    async def finish(self) -> None:
        """Wait until every queued job is done."""
        for queue in list(self._queues.values()):
            await queue.finish()

    def _queue_of(self, account: Account | None, dry_run: bool) -> "_Queue":
        if self.takes_only_dry_runs and not dry_run:  # it may be a copy, in which the write would be lost
            raise RuntimeError("the database was opened only to be read")
        key = account.key if account else None
        if key not in self._queues:
            self._queues[key] = _Queue(key, self._driver, self._places_to_wait, self._settings, self._clock)
        return self._queues[key]


class _Queue:
    """One account's jobs. It runs one transaction at a time, so it never holds more than one connection."""

    def __init__(
        self, account_key: int | None, driver: Driver, places: asyncio.Semaphore, settings: Settings, clock: Clock
    ) -> None:
        self._clock = clock
        self._places_to_wait = places
        self._account_key = account_key
        self._driver = driver
        self._settings = settings
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._expected_writers = 0
        self._all_came = asyncio.Event()

    def add(self, job: _Job) -> asyncio.Future[Any]:
        if len(self._waiting) >= self._settings.max_queued_writes:
            raise Unavailable(f"{len(self._waiting):,} writes are waiting ({variable('max_queued_writes')})")
        job.deadline = asyncio.get_running_loop().time() + self._settings.database_timeout_seconds
        self._waiting.append(job)
        self._start_timer(job)
        if len(self._waiting) >= self._expected_writers:
            self._all_came.set()
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return job.done

    async def finish(self) -> None:
        if self._draining:
            await self._draining

    def _start_timer(self, job: _Job) -> None:
        job.timer = asyncio.get_running_loop().call_at(job.deadline, self._time_out, job)

    def _time_out(self, job: _Job) -> None:
        if self._driver.is_serving_writes_in_turn():  # the ordinary course, however long it takes
            job.timer = asyncio.get_running_loop().call_later(_LOOK_AGAIN_SECONDS, self._time_out, job)
            return
        self._waiting.remove(job)
        setting = variable("database_timeout_seconds")
        job.fail(Unavailable(f"the database is locked or busy: the write did not get its turn in time ({setting})"))

    async def _drain(self) -> None:
        while self._waiting:
            started = monotonic()
            answered = await self._commit_next_group()
            await self._wait_for_more_writers(answered + len(self._waiting), monotonic() - started)

    async def _wait_for_more_writers(self, expected: int, last_commit_seconds: float) -> None:
        """Give the callers that were just answered a moment to write again, since one commit is cheaper than two."""
        if expected > 1:
            self._expected_writers = expected
            self._all_came.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(2 * last_commit_seconds, _LONGEST_WAIT_FOR_MORE_WRITERS)):
                    await self._all_came.wait()

    def _take_group(self) -> list[_Job]:
        """Take the first job, and those after it that can share its transaction. Their timers stop."""
        group = [self._waiting.popleft()]
        if isinstance(first := group[0], _SharedJob) and first.may_share:
            group += self._take_companions(first)
        for taken in group:
            if taken.timer:
                taken.timer.cancel()
        return group

    def _take_companions(self, first: _SharedJob) -> list[_Job]:
        """Take the next writes of the same author. Others' are overtaken, as if they had come a moment later."""
        companions: list[_Job] = []
        overtaken: list[_Job] = []
        size = first.size
        while self._waiting and isinstance(job := self._waiting[0], _SharedJob) and job.account == first.account:
            size += job.size
            if size >= _ITEMS_IN_A_GROUP:
                break
            (companions if job.author == first.author else overtaken).append(self._waiting.popleft())
        self._waiting.extendleft(reversed(overtaken))
        return companions

    async def _commit_next_group(self) -> int:
        """Run the next jobs in one transaction, and return how many were answered."""
        oldest = self._waiting[0]
        group: list[_Job] = []
        results: list[Any] = []
        try:
            async with self._driver.transaction() as session:
                if self._account_key is not None:
                    await self._lock(session, self._account_key)
                if self._waiting:  # all may have timed out
                    group = self._take_group()
                    transaction = Transaction(session, from_datetime(self._clock()))
                    results = await self._run_jobs(transaction, group)
                    if self._account_key is not None:
                        await transaction.log_commit(self._account_key, group[0].author, from_datetime(self._clock()))
        except LockIsHeld:
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unavailable):
                self._put_back_to_run_alone(group)
                return 0
            # If the oldest job has timed out, the failed wait was its own, and the later ones have time left.
            if not group and oldest in self._waiting:
                group = self._take_group()
            for job in group:
                job.fail(error)
        else:
            for job, result in zip(group, results, strict=True):
                job.succeed(result)
        return len(group)

    async def _lock(self, session: Session, account_key: int) -> None:
        if await session.try_lock_account(account_key):
            return
        if self._places_to_wait.locked():
            raise LockIsHeld
        async with self._places_to_wait:
            await session.lock_account(account_key)

    def _put_back_to_run_alone(self, group: list[_Job]) -> None:
        """Queue each job for a transaction of its own, so that the one at fault fails alone."""
        for job in reversed(group):
            if isinstance(job, _SharedJob):
                job.may_share = False
            self._waiting.appendleft(job)
            self._start_timer(job)

    async def _run_jobs(self, session: Transaction, group: list[_Job]) -> list[Any]:
        if isinstance(first := group[0], _LoneJob):
            return [await first.work(session)]
        shared = [job for job in group if isinstance(job, _SharedJob)]
        return await apply_writes(session, shared[0].account, [job.request for job in shared], self._settings)
