import asyncpg
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool
from sqlalchemy.ext.asyncio import create_async_engine

from lineage_gql.repository.migrations import VERSION_TABLE
from lineage_gql.repository.tables import Table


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
