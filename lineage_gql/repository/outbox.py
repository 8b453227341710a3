"""Taking rows out of the outbox. A row is leased, not removed, until it is done, so a replica that dies loses none."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple

import orjson

from lineage_gql.model.entities import Account
from lineage_gql.model.subscriptions import Notice, Occasion
from lineage_gql.model.times import SECOND, Clock, from_datetime
from lineage_gql.repository.drivers.session import Driver, Row
from lineage_gql.repository.writing.outbox import note_occasion
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.writer import Writer
from lineage_gql.settings import Settings

_NEWLY_LATE = """late_at < :now AND (told_late_at IS NULL OR told_late_at <> late_at)
    AND account_id IN (SELECT account_id FROM subscriptions)"""
# The oldest of each subscription, so that its messages keep their order and one dead webhook holds up no other.
_NEXT = """SELECT id, name, uuid, account_id FROM (
    SELECT o.id, o.due_at, a.name, a.uuid, o.account_id,
        row_number() OVER (PARTITION BY o.account_id, o.subscription ORDER BY o.created_at, o.id) AS place
    FROM outbox o JOIN_IN_ORDER accounts a ON a.id = o.account_id) AS queued
    WHERE place = 1 AND due_at <= :now AND NOT (id IN :tried) ORDER BY due_at LIMIT :most"""


class Taken(NamedTuple):
    id: str
    account: Account
    subscription: str | None
    body: Occasion | Notice
    created_at: int
    attempts: int  # with this one


class Outbox(NamedTuple):
    driver: Driver
    writer: Writer
    settings: Settings
    clock: Clock

    async def has_work(self) -> bool:
        due = f"""SELECT 1 WHERE EXISTS (SELECT 1 FROM outbox WHERE due_at <= :now)
            OR EXISTS (SELECT 1 FROM sources WHERE {_NEWLY_LATE})"""
        return bool(await self._read(due))

    async def note_late_sources(self) -> None:
        """No write makes a source late, so whoever notices first notes it."""

        async def note(session: Transaction) -> None:
            sql = f"UPDATE sources SET told_late_at = late_at WHERE {_NEWLY_LATE} RETURNING account_id, name"
            for account_key, name in await session.fetch(sql, now=self._now):
                await note_occasion(session, account_key, Occasion(late_source=name), self._now)

        await self.writer.run(None, note)

    async def take(self, most: int, but_not: Collection[str]) -> list[Taken]:
        found = await self._read(_NEXT, most=most, tried=list(but_not))
        if not found:
            return []
        accounts = {row_id: Account(key, uuid, name) for row_id, name, uuid, key in found}
        sql = """UPDATE outbox SET due_at = :until, attempts = attempts + 1 WHERE id IN :ids AND due_at <= :now
            RETURNING id, subscription, body, created_at, attempts"""
        until = self._now + int(self.settings.notify_lease_seconds * SECOND)
        rows = await self.writer.run(None, lambda s: s.fetch(sql, ids=list(accounts), until=until, now=self._now))
        return [
            Taken(row_id, accounts[row_id], name, (Occasion if name is None else Notice)(**orjson.loads(body)), *rest)
            for row_id, name, body, *rest in rows
        ]

    async def finish(self, taken: Taken, along: Callable[[Transaction], Awaitable[None]]) -> None:
        """Remove the row and, in the same transaction, do what follows from it, unless another replica has."""

        async def finish(session: Transaction) -> None:
            if await session.fetch("DELETE FROM outbox WHERE id = :id RETURNING 1", id=taken.id):
                await along(session)

        await self.writer.run(None, finish)

    async def put_off(self, taken: Taken, seconds: float, along: Callable[[Transaction], Awaitable[None]]) -> None:
        async def put_off(session: Transaction) -> None:
            due_at = self._now + int(seconds * SECOND)
            await session.fetch("UPDATE outbox SET due_at = :due_at WHERE id = :id", id=taken.id, due_at=due_at)
            await along(session)

        await self.writer.run(None, put_off)

    @property
    def _now(self) -> int:
        return from_datetime(self.clock())

    async def _read(self, sql: str, **parameters: object) -> Sequence[Row]:
        async with self.driver.connection() as session:
            return await session.fetch(sql, now=self._now, **parameters)
