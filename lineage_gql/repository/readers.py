"""The connections that read, shared between accounts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lineage_gql.fairness import FairPool
from lineage_gql.repository.drivers.session import Driver, Session
from lineage_gql.settings import Settings, variable


class Readers:
    """Leaves one connection free for checking keys, and lets no account take all of the others."""

    def __init__(self, driver: Driver, settings: Settings) -> None:
        self._driver = driver
        shared = max(1, settings.read_connections - 1)
        self._turns = FairPool(
            shared,
            share=max(1, shared * 3 // 4),
            wait_seconds=settings.database_timeout_seconds,
            refusal=f"every database connection that this account may use is busy ({variable('read_connections')})",
        )

    @asynccontextmanager
    async def transaction(self, account_key: int | None) -> AsyncIterator[Session]:
        """Lend a session whose reads all see one moment, at the account's turn."""
        async with self._turns.hold(account_key), self._driver.read_transaction() as session:
            yield session
