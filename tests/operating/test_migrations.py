from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asyncpg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool
from sqlalchemy.ext.asyncio import create_async_engine

from lineage_gql.repository import layout
from lineage_gql.repository.migrations import VERSION_TABLE
from lineage_gql.repository.tables import Table
from scripts.table_layout import layout_text
from tests.support.api import stored

pytestmark = pytest.mark.empty_database


async def test_the_migrations_build_the_declared_tables(database, database_url):
    def differences(connection):
        def is_declared(name, *_):
            return name != VERSION_TABLE and not (name or "").startswith("nodes_search")

        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        return compare_metadata(context, Table.metadata)

    if database_url.startswith("postgresql://"):
        options = {"url": "postgresql+asyncpg://", "async_creator": lambda: asyncpg.connect(database_url)}
    else:
        options = {"url": f"sqlite+aiosqlite:///{database_url}"}
    async with create_async_engine(**options, poolclass=NullPool).connect() as connection:
        assert await connection.run_sync(differences) == []


def test_replicas_that_start_together_migrate_once(serve, database_url):
    with ThreadPoolExecutor(3) as threads:
        replicas = list(threads.map(lambda _: serve("--database", database_url), range(3)))
    replicas[0].api.graph("A>B")
    assert [replica.api.downstream("A") for replica in replicas] == [{"B": 1}] * 3
    assert [stored(database_url, f"SELECT count(*) FROM {table}") for table in (VERSION_TABLE, "accounts")] == [
        [(1,)]
    ] * 2


def test_a_database_from_a_newer_release_is_refused_untouched(cli, database_url):
    cli("resources", "alias", "prod", "other")
    stored(database_url, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")

    def contents():
        if database_url.startswith("postgresql://"):
            return [stored(database_url, f"SELECT * FROM {table}") for table in [VERSION_TABLE, *Table.metadata.tables]]
        return Path(database_url).read_bytes()

    before = contents()
    assert "written by a newer release" in cli.fails("serve", "--port", 0)
    assert contents() == before


def test_the_layout_that_statements_use_is_the_declared_one():
    assert layout.FILE.read_text() == layout_text(), "run `make schema`"
