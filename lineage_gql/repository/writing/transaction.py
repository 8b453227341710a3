"""A session that writes, and that ends by logging a commit if it changed what the graph means."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from lineage_gql.model.columnar import chunks
from lineage_gql.model.history import Author
from lineage_gql.model.subscriptions import FailedRun, Occasion
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.layout import VERSIONED_TABLES, column_names, given_rows, primary_key
from lineage_gql.repository.writing.outbox import note_occasion

ROWS_AT_ONCE = 5000

# The same all through a transaction, which holds its account's lock and logs its commit last.
THIS_COMMIT = "(SELECT coalesce(max(number), 0) + 1 FROM commits WHERE account_id = :account)"

_LOG_COMMIT = f"""INSERT INTO commits (account_id, number, committed_at, key_id, label, author, nodes) VALUES (
    :account, {THIS_COMMIT},
    coalesce((SELECT max(committed_at) FROM commits WHERE account_id = :account AND committed_at > :now), :now),
    :key_id, :label, :name, :nodes) RETURNING number"""


class Transaction(Session):
    def __init__(self, session: Session, began: int) -> None:
        self._session = session
        self.began = began  # once it had the lock
        self.changed_nodes: set[int] = set()
        # For subscribers, who hear of what imports find, and not of an admin's corrections or of the purge.
        self.is_import = False
        self.redeclared_nodes: set[int] = set()
        self.failed_runs: list[FailedRun] = []

    async def log_commit(self, account_key: int, author: Author, now: int) -> None:
        number = None
        if self.changed_nodes:
            nodes = orjson.dumps(list(self.changed_nodes)).decode()
            [[number]] = await self.fetch(_LOG_COMMIT, account=account_key, now=now, nodes=nodes, **author._asdict())
        if self.is_import and (self.redeclared_nodes or self.failed_runs):
            await note_occasion(self, account_key, Occasion(number, list(self.redeclared_nodes), self.failed_runs), now)

    async def fetch(self, sql: str, /, **parameters: Any) -> Sequence[Row]:
        return await self._session.fetch(sql, **parameters)

    async def columns(self, select: Sequence[str], source: str, /, **parameters: Any) -> list[list[Any]]:
        return await self._session.columns(select, source, **parameters)

    async def reserve_node_keys(self, count: int) -> Sequence[int]:
        return await self._session.reserve_node_keys(count)

    async def lock_account(self, account: int) -> None:
        await self._session.lock_account(account)

    async def try_lock_account(self, account: int) -> bool:
        return await self._session.try_lock_account(account)

    def nodes_containing(self, text: str, sample: str) -> tuple[str, dict[str, Any]]:
        return self._session.nodes_containing(text, sample)


async def rows_by_key(session: Session, table: str, columns: Sequence[str], keys: Sequence[Row]) -> dict[Row, Row]:
    """Return some columns of the rows that have these primary keys."""
    names = primary_key(table)
    same_key = " AND ".join(f"t.{name} = given.{name}" for name in names)
    source = f"FROM {given_rows(table, names)} JOIN_IN_ORDER {table} t ON {same_key}"
    found: dict[Row, Row] = {}
    for chunk in chunks(keys, ROWS_AT_ONCE):
        rows = await session.rows([f"t.{name}" for name in (*names, *columns)], source, given=chunk)
        found |= {tuple(row[: len(names)]): row[len(names) :] for row in rows}
    return found


async def put_rows(session: Session, table: str, rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
    """Insert or replace rows of a table that lies beside the graph. Only `changes.py` writes the graph's."""
    assert table not in VERSIONED_TABLES
    names, key = columns or column_names(table), primary_key(table)
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in key)
    sql = f"""INSERT INTO {table} ({", ".join(names)}) SELECT * FROM {given_rows(table, names)} WHERE true
        ON CONFLICT ({", ".join(key)}) DO UPDATE SET {updates}"""
    for chunk in chunks(rows, ROWS_AT_ONCE):
        await session.fetch(sql, given=chunk)
