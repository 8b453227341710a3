"""Working through a real pgbouncer in transaction mode, which has two server sessions for all its clients."""

import asyncio
import time

import asyncpg

from lineage_gql.model.batch import EdgeWrite
from lineage_gql.repository.database import Database
from lineage_gql.settings import Settings
from tests.support.api import in_process
from tests.support.cli import Cli
from tests.support.postgres import Databases, run_sql
from tests.support.repositories import asset, write

SETTINGS = "SELECT name, setting FROM pg_settings WHERE name <> 'application_name' AND name NOT LIKE '%.%'"


async def count_edges(lend):
    async with lend() as session:
        [[count]] = await session.fetch("SELECT count(*) FROM edges WHERE NOT 0 IN :keys", keys=[1, 2])
        return count


async def test_concurrent_reads_and_writes_outlast_restarts(pooled_url):
    for start in range(3):
        async with Database(Settings(database=pooled_url)) as database:
            driver = database.driver
            assert await count_edges(driver.connection) == 20 * start
            writes = [write(database, edges=[EdgeWrite(asset("hub"), asset(f"{start}.{n}"))]) for n in range(20)]
            reads = [count_edges(lend) for lend in [driver.connection, driver.read_transaction] * 10]
            await asyncio.gather(*writes, *reads)
            assert await count_edges(driver.read_transaction) == 20 * (start + 1)


async def test_settings_hold_in_our_transactions_and_reach_no_other_client(postgres_url, pooled_url):
    run_sql(postgres_url, f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET synchronous_commit = off")
    before = dict(run_sql(pooled_url, SETTINGS))
    async with Database(Settings(database=pooled_url, database_timeout_seconds=7)) as database:
        await write(database, edges=[EdgeWrite(asset("a"), asset("b"))])
        for lend in (database.driver.connection, database.driver.read_transaction, database.driver.transaction):
            async with lend() as session:
                ours = dict(await session.fetch(SETTINGS))
            assert (ours["enable_seqscan"], ours["lock_timeout"], ours["synchronous_commit"]) == ("off", "7000", "on")

    others = [await asyncpg.connect(pooled_url, statement_cache_size=0) for _ in range(2)]
    for other in others:
        await other.execute("BEGIN")  # so that they hold both sessions
        assert dict(await other.fetch(SETTINGS)) == before
        assert await other.fetch("SELECT name FROM pg_prepared_statements") == []
    for other in others:
        await other.close()


def test_a_dump_is_taken_and_restored(pooled_url, sqlite_path, clock, tmp_path, capsys):
    with in_process(Settings(database=sqlite_path), clock) as api:
        api.graph("A>B>C")
    original, pooled = Cli(sqlite_path, capsys), Cli(pooled_url, capsys)
    original("export", tmp_path / "dump.jsonl")
    pooled("import", "dump", tmp_path / "dump.jsonl")
    assert pooled.graph() == original.graph() != []


async def test_a_direct_connection_keeps_its_prepared_statements(postgres_server):
    with Databases(postgres_server.url).new_database() as url:
        async with Database(Settings(database=url)) as database, database.driver.connection() as session:
            assert await session.fetch("SELECT name FROM pg_prepared_statements")


def test_a_server_stops_while_the_pooler_cannot_reach_its_database(serve, postgres_server, postgres_url, pooled_url):
    server = serve("--database", pooled_url, env={"LINEAGE_GQL_NOTIFY_INTERVAL_SECONDS": "0.01"})
    name = postgres_url.rpartition("/")[2]
    run_sql(postgres_server.url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    run_sql(postgres_server.url, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    time.sleep(0.5)  # so that a look at the outbox waits in the pooler
    server.process.terminate()
    assert server.process.wait(20) == 0
