"""Something scarce, such as connections or bytes, that accounts take turns at."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from typing import NamedTuple

from lineage_gql.errors import Unavailable


class _Waiter(NamedTuple):
    amount: int
    served: asyncio.Future[None]


class FairPool:
    """Lends up to `capacity` units, and at most `share` of them to one account.

    Of the accounts that wait, the one that holds least is served first, and equals take turns. An account's own
    waiters are served in order. One that is not served within `wait_seconds` gets `Unavailable(refusal)`.
    """

    def __init__(self, capacity: int, *, share: int, wait_seconds: float | None, refusal: str) -> None:
        self._free = capacity
        self._share = min(share, capacity)
        self._wait_seconds = wait_seconds
        self._refusal = refusal
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[_Waiter]] = {}  # in the order of their turns

    @asynccontextmanager
    async def hold(self, account: Hashable, amount: int = 1) -> AsyncIterator[None]:
        """Wait for the amount, and keep it for the block. More than a whole share counts as a whole share."""
        amount = min(amount, self._share)
        if not self._waiting and amount <= self._free and self._is_within_share(account, amount):
            self._take(account, amount)
        else:
            await self._wait_for_turn(account, amount)
        try:
            yield
        finally:
            self._give_back(account, amount)

    async def _wait_for_turn(self, account: Hashable, amount: int) -> None:
        waiter = _Waiter(amount, asyncio.get_running_loop().create_future())
        self._waiting.setdefault(account, deque()).append(waiter)
        self._serve_waiters()
        try:
            async with asyncio.timeout(self._wait_seconds):
                await asyncio.shield(waiter.served)  # shielded, so that `done` can only mean served
        except TimeoutError:
            self._withdraw(account, waiter)
            raise Unavailable(self._refusal) from None
        except asyncio.CancelledError:
            self._withdraw(account, waiter)
            raise

    def _withdraw(self, account: Hashable, waiter: _Waiter) -> None:
        if waiter.served.done():
            self._give_back(account, waiter.amount)
            return
        self._waiting[account].remove(waiter)
        if not self._waiting[account]:
            del self._waiting[account]
        self._serve_waiters()

    def _serve_waiters(self) -> None:
        while entitled := [key for key, queue in self._waiting.items() if self._is_within_share(key, queue[0].amount)]:
            account = min(entitled, key=self._held.__getitem__)
            if self._waiting[account][0].amount > self._free:
                return  # nobody overtakes it, or small amounts could keep a large one waiting for ever
            queue = self._waiting.pop(account)
            waiter = queue.popleft()
            if queue:
                self._waiting[account] = queue
            self._take(account, waiter.amount)
            waiter.served.set_result(None)

    def _is_within_share(self, account: Hashable, amount: int) -> bool:
        return self._held[account] + amount <= self._share

    def _take(self, account: Hashable, amount: int) -> None:
        self._free -= amount
        self._held[account] += amount

    def _give_back(self, account: Hashable, amount: int) -> None:
        self._free += amount
        self._held[account] -= amount
        self._serve_waiters()
