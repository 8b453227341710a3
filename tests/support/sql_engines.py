"""Real engines, asked which queries they refuse over given tables."""

import asyncpg
import duckdb

from tests.support.postgres import run_apart


def for_test(request):
    """Return the engine that a fixture's parameter names."""
    return DuckDb() if request.param == "duckdb" else Postgres(request.getfixturevalue("postgres_url"))


class DuckDb:
    dialect = "duckdb"

    def __init__(self):
        self._connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})

    def refusals(self, tables, queries, rows=""):
        """Return each query's error, or None. `tables` has each column's type, and `rows` is SQL that fills them."""
        self._connection.execute(_declarations(tables) + rows)
        return [self._refusal(query) for query in queries]

    def _refusal(self, query):
        try:
            self._connection.execute(query).fetchall()
        except duckdb.Error as error:
            return str(error).partition("\n")[0]
        return None


class Postgres:
    dialect = "postgres"

    def __init__(self, url):
        self._url = url

    def refusals(self, tables, queries, rows=""):
        return run_apart(self._refusals(_declarations(tables) + rows, queries))

    async def _refusals(self, set_up, queries):
        connection = await asyncpg.connect(self._url)
        try:
            await connection.execute(set_up)
            return [await self._refusal(connection, query) for query in queries]
        finally:
            await connection.close()

    async def _refusal(self, connection, query):
        try:
            await connection.execute(query)
        except asyncpg.PostgresError as error:
            return str(error).partition("\n")[0]
        return None


def _declarations(tables):
    statements = []
    for table, types in tables.items():
        columns = ", ".join(f"{column} {type_text}" for column, type_text in types.items())
        statements.append(f"drop table if exists {table}; create temporary table {table} ({columns});")
    return "".join(statements)
