"""Accounts take turns at a pool, and whatever way a wait ends, nothing is lost from it."""

import asyncio
import random

import pytest

from lineage_gql.errors import Unavailable
from lineage_gql.fairness import FairPool


def pool_of(capacity, share, wait_seconds=5):
    return FairPool(capacity, share=share, wait_seconds=wait_seconds, refusal="the pool is busy")


async def order_of_service(pool, requests):
    served = []

    async def use(account, amount):
        async with pool.hold(account, amount):
            served.append(account)
            await asyncio.sleep(0)

    await asyncio.gather(*(use(account, amount) for account, amount in requests))
    return "".join(served)


async def test_accounts_take_turns():
    assert await order_of_service(pool_of(1, 1), [(account, 1) for account in "aaaabbc"]) == "aabcaba"


async def test_small_amounts_do_not_overtake_a_large_one():
    assert await order_of_service(pool_of(4, 4), [("a", 1), ("b", 9), ("a", 1), ("c", 1)]) == "abac"


async def test_an_account_at_its_share_is_refused_while_another_is_served():
    pool = pool_of(3, 2, wait_seconds=0.01)
    async with pool.hold("a", 2):
        with pytest.raises(Unavailable, match="the pool is busy"):
            await order_of_service(pool, [("a", 1)])
        assert await order_of_service(pool, [("b", 1)]) == "b"


async def test_cancelling_at_any_moment_loses_nothing():
    pool, chance, held = pool_of(4, 3), random.Random(1), []

    async def use(account, amount):
        async with pool.hold(account, amount):
            held.append(amount)
            try:
                assert sum(held) <= 4
                await asyncio.sleep(0)
            finally:
                held.remove(amount)

    tasks = [asyncio.create_task(use(chance.choice("abc"), chance.randint(1, 3))) for _ in range(300)]
    for _ in range(300):
        chance.choice([task for task in tasks if not task.done()][:12] or tasks).cancel()
        await asyncio.sleep(0)
    outcomes = await asyncio.gather(*tasks, return_exceptions=True)

    assert {type(outcome) for outcome in outcomes} == {type(None), asyncio.CancelledError}
    async with pool.hold("a", 3):
        assert await order_of_service(pool, [("b", 1)]) == "b"
