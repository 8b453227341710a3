"""A dbt project's relations, empty, in PostgreSQL, which is the judge of what losing a column breaks.

Whether SQL binds depends only on the columns of what it reads, so a view is kept as a table, and dropped when it fails.
"""

from graphlib import TopologicalSorter
from typing import NamedTuple

import asyncpg

_BUILT = ("model", "snapshot", "test")
_COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped"


class Outcome(NamedTuple):
    """What became of the project, by unique_id."""

    failed: set[str]
    narrowed: set[str]  # they build, with fewer columns


class Warehouse:
    def __init__(self, connection: asyncpg.Connection, manifest: dict, catalog: dict) -> None:
        self._connection = connection
        self._entries = manifest["sources"] | manifest["nodes"]
        self._catalogued = catalog["sources"] | catalog["nodes"]
        self._parents = {key: entry.get("depends_on", {}).get("nodes", []) for key, entry in self._entries.items()}
        in_order = TopologicalSorter(self._parents).static_order()
        self.working = [key for key in in_order if self._entries[key]["resource_type"] in _BUILT]
        self._columns: dict[str, list[str]] = {}

    async def create(self) -> set[str]:
        """Make every relation, and return the models and tests that fail before anything is changed."""
        for key, table in self._catalogued.items():
            columns = sorted(table["columns"].values(), key=lambda column: column["index"])
            definition = ", ".join(f"{_quoted(column['name'])} {column['type']}" for column in columns)
            await self._connection.execute(f"""CREATE SCHEMA IF NOT EXISTS {_quoted(self._entries[key]["schema"])};
                CREATE TABLE IF NOT EXISTS {self._relation(key)} ({definition})""")
            self._columns[key] = [column["name"] for column in columns]
        built = {key: await self._build(key) for key in self.working}
        self._columns |= {key: columns for key, columns in built.items() if columns is not None}
        self.working = [key for key in self.working if built[key] is not None]
        return {key for key, columns in built.items() if columns is None}

    def columns(self) -> list[tuple[str, str]]:
        """Return each column that can be dropped, with a unique_id of its relation. An ephemeral model has none."""
        one_for_each = {self._relation(key): key for key in sorted(self._catalogued)}
        return [(key, column) for key in one_for_each.values() for column in self._columns[key]]

    async def drop(self, key: str, column: str) -> Outcome:
        """Drop a column, rebuild what that reaches, and put everything back."""
        transaction = self._connection.transaction()
        await transaction.start()
        try:
            await self._connection.execute(f"ALTER TABLE {self._relation(key)} DROP COLUMN {_quoted(column)}")
            same_relation = {other for other in self._catalogued if self._relation(other) == self._relation(key)}
            return await self._rebuild_below(same_relation)
        finally:
            await transaction.rollback()

    async def _rebuild_below(self, changed: set[str]) -> Outcome:
        outcome = Outcome(set(), set())
        for key in self.working:
            if changed.isdisjoint(self._parents[key]):
                continue
            config = self._entries[key]["config"]
            materialized = config["materialized"]
            columns = await self._build(key)
            if columns is None:
                outcome.failed.add(key)
                if materialized == "view":
                    await self._connection.execute(f"DROP TABLE {self._relation(key)}")
                    changed.add(key)
            elif columns != self._columns[key] and materialized != "test":
                # An incremental run inserts into the old columns, so it fails until the full refresh just made.
                is_fixed = materialized == "incremental" and config.get("on_schema_change") != "sync_all_columns"
                (outcome.failed if is_fixed else outcome.narrowed).add(key)
                changed.add(key)
            if materialized == "ephemeral":  # its readers hold its SQL, so they meet the change themselves
                changed.add(key)
        return outcome

    async def _build(self, key: str) -> list[str] | None:
        """Run a model or a test, and return its columns. If it fails, leave its old table and return None."""
        entry = self._entries[key]
        sql = entry["compiled_code"].replace(f"{_quoted(entry['database'])}.", "")
        try:
            async with self._connection.transaction():
                if entry["config"]["materialized"] in ("ephemeral", "test"):
                    return [column.name for column in (await self._connection.prepare(sql)).get_attributes()]
                return await self._replace_table(key, sql)
        except asyncpg.SyntaxOrAccessError:
            return None

    async def _replace_table(self, key: str, sql: str) -> list[str]:
        entry, relation = self._entries[key], self._relation(key)
        rebuilt = f"{_quoted(entry['schema'])}.being_rebuilt"
        await self._connection.execute(f"""CREATE TABLE {rebuilt} AS ({sql}\n) WITH NO DATA;
            DROP TABLE IF EXISTS {relation}; ALTER TABLE {rebuilt} RENAME TO {_quoted(entry["alias"])}""")
        return [row["attname"] for row in await self._connection.fetch(f"{_COLUMNS} ORDER BY attnum", relation)]

    def _relation(self, key: str) -> str:
        entry = self._entries[key]
        return f"{_quoted(entry['schema'])}.{_quoted(entry.get('identifier') or entry['alias'])}"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
