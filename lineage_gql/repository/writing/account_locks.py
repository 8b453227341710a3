"""Waiting for accounts' locks without using up the connections that write."""

import asyncio

from lineage_gql.repository.drivers.session import Session
from lineage_gql.settings import Settings


class LockIsHeld(Exception):
    """Tells the writer to give its connection back, and to ask again in a moment."""


class AccountLocks:
    """Lets half of the connections wait in the database, whose queue is fair between replicas, and no more."""

    def __init__(self, settings: Settings) -> None:
        self._places_to_wait = asyncio.Semaphore(settings.write_connections // 2)

    async def take(self, session: Session, account_key: int) -> None:
        if await session.try_lock_account(account_key):
            return
        if self._places_to_wait.locked():
            raise LockIsHeld
        async with self._places_to_wait:
            await session.lock_account(account_key)
