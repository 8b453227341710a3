"""A session that writes, and that ends by logging a commit if it changed what the graph means."""

from collections.abc import Sequence
from typing import Any

import orjson

from lineage_gql.model.history import Author
from lineage_gql.repository.drivers.session import Row, Session

# The same all through a transaction, which holds its account's lock and logs its commit last.
THIS_COMMIT = "(SELECT coalesce(max(number), 0) + 1 FROM commits WHERE account_id = :account)"

_LOG_COMMIT = f"""INSERT INTO commits (account_id, number, committed_at, key_id, label, nodes) VALUES (
    :account, {THIS_COMMIT},
    coalesce((SELECT max(committed_at) FROM commits WHERE account_id = :account AND committed_at > :now), :now),
    :key_id, :label, :nodes)"""


class Transaction(Session):
    def __init__(self, session: Session, began: int) -> None:
        self._session = session
        self.began = began  # once it had the lock
        self.changed_nodes: set[int] = set()

    async def log_commit(self, account_key: int, author: Author, now: int) -> None:
        if self.changed_nodes:
            nodes = orjson.dumps(list(self.changed_nodes)).decode()
            await self.fetch(_LOG_COMMIT, account=account_key, now=now, nodes=nodes, **author._asdict())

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
