"""An account whose lock is held, as by an import in another process, holds up no other account."""

import asyncio

import pytest

from lineage_gql.errors import Unavailable
from lineage_gql.model.batch import Batch, EdgeWrite
from lineage_gql.repository.database import Database
from lineage_gql.settings import Settings
from tests.support.repositories import asset


@pytest.fixture
async def importer(postgres_url):
    async with Database(Settings(database=postgres_url)) as database:
        yield database


def send(database, account, name, replace=False):
    batch = Batch(name, edges=[EdgeWrite(asset("hub"), asset(name))], replace=replace)
    return asyncio.create_task(database.repository(account).write([batch]))


async def count_edges(database):
    async with database.driver.connection() as session:
        return (await session.fetch("SELECT count(*) FROM edges"))[0][0]


async def test_a_locked_account_fills_neither_the_queue_nor_the_connections(postgres_url, importer):
    settings = Settings(database=postgres_url, max_queued_writes=10, write_connections=2)
    async with Database(settings) as database:
        locked, other = await database.keys.account(), await database.keys.ensure_account("other")
        async with importer.driver.transaction() as session:
            await session.lock_account(locked.key)
            queued = [send(database, locked, f"n{n}", replace=n % 2 == 0) for n in range(10)]
            with pytest.raises(Unavailable, match="MAX_QUEUED_WRITES"):
                await send(database, locked, "refused")
            assert (await send(database, other, "free")).edges_written == 1
            await database.keys.ensure_account("third")
            assert not any(write.done() for write in queued)
        assert [written.edges_written for written in await asyncio.gather(*queued)] == [1] * 10


async def test_writes_that_arrive_together_time_out_together_and_store_nothing(postgres_url, importer):
    async with Database(Settings(database=postgres_url, database_timeout_seconds=2)) as database:
        account = await database.keys.account()
        async with importer.driver.transaction() as session:
            await session.lock_account(account.key)
            early = [send(database, account, f"n{n}", replace=True) for n in range(5)]
            await asyncio.sleep(1.5)
            late = send(database, account, "late")
            await asyncio.wait(early, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.sleep(0.1)
        # Had each waited in turn, the later ones would have got the lock just now.
        assert [type(error) for error in await asyncio.gather(*early, return_exceptions=True)] == [Unavailable] * 5
        assert (await late).edges_written == 1
        assert await count_edges(database) == 1
