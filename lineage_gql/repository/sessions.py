"""The sessions of people who have signed in. They are rows, so every replica knows them and any can end one."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from lineage_gql.model.entities import Account
from lineage_gql.model.people import Person
from lineage_gql.model.times import Clock, days_after, from_datetime
from lineage_gql.repository.drivers.session import Driver, Row
from lineage_gql.repository.keys import hash_of, new_secret
from lineage_gql.repository.writing.writer import Writer
from lineage_gql.settings import Settings


class SignedIn(NamedTuple):
    account: Account
    person: Person
    memberships: Sequence[str]  # not the role, so that a change of the settings holds at once


class Sessions(NamedTuple):
    driver: Driver
    writer: Writer
    settings: Settings
    clock: Clock

    async def begin(self, signed_in: SignedIn) -> str:
        """Return the secret for the cookie. Only its hash is stored."""
        secret = new_secret()
        await self._write(
            """INSERT INTO sessions (secret_hash, account_id, subject, person, memberships, expire_at)
            VALUES (:hash, :account, :subject, :name, :memberships, :expire_at)""",
            hash=hash_of(secret),
            account=signed_in.account.key,
            memberships=orjson.dumps(signed_in.memberships).decode(),
            expire_at=days_after(from_datetime(self.clock()), self.settings.session_hours / 24),
            **signed_in.person._asdict(),
        )
        return secret

    async def by_secret(self, secret: str) -> SignedIn | None:
        sql = """SELECT s.subject, s.person, s.memberships, a.id, a.uuid, a.name FROM sessions s
            JOIN_IN_ORDER accounts a ON a.id = s.account_id WHERE s.secret_hash = :hash AND s.expire_at > :now"""
        async with self.driver.connection() as session:
            rows = await session.fetch(sql, hash=hash_of(secret), now=from_datetime(self.clock()))
        for subject, name, memberships, *account in rows:
            return SignedIn(Account(*account), Person(subject, name), orjson.loads(memberships))
        return None

    async def update(self, signed_in: SignedIn) -> None:
        """Give the person's other sessions what the provider says now."""
        await self._write(
            "UPDATE sessions SET memberships = :memberships WHERE account_id = :account AND subject = :subject",
            account=signed_in.account.key,
            subject=signed_in.person.subject,
            memberships=orjson.dumps(signed_in.memberships).decode(),
        )

    async def end(self, secret: str) -> None:
        await self._write("DELETE FROM sessions WHERE secret_hash = :hash", hash=hash_of(secret))

    async def end_all_of(self, account: Account, name: str) -> int:
        sql = "DELETE FROM sessions WHERE account_id = :account AND lower(person) = lower(:name) RETURNING 1"
        return len(await self._write(sql, account=account.key, name=name))

    async def purge(self) -> None:
        await self._write("DELETE FROM sessions WHERE expire_at <= :now", now=from_datetime(self.clock()))

    async def _write(self, sql: str, **parameters: object) -> Sequence[Row]:
        return await self.writer.run(None, lambda session: session.fetch(sql, **parameters))
