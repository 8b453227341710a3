"""Files that can be fetched with no key for a few minutes. They are stored, so that every replica has them."""

import hashlib
import hmac
import secrets
import zlib
from collections.abc import AsyncIterable, Iterator, Mapping
from typing import NamedTuple

from lineage_gql.errors import Forbidden
from lineage_gql.model.entities import Account
from lineage_gql.model.times import SECOND
from lineage_gql.repository.drivers.session import Driver, Session
from lineage_gql.repository.writing.writer import Writer

LIFETIME = 10 * 60 * SECOND
_KEPT_FOR_AN_ACCOUNT = 40
_BLOCK = 65_536


class Ticket(NamedTuple):
    id: str
    name: str
    expires: str
    signature: str


class Downloads(NamedTuple):
    driver: Driver
    writer: Writer

    async def offer(self, account: Account, files: Mapping[str, AsyncIterable[str]], now: int) -> list[Ticket]:
        """Make and store each file in turn, and return the tickets that fetch them."""
        rows = [
            {"id": secrets.token_hex(16), "name": name, "secret": secrets.token_hex(32), "body": await _packed(text)}
            for name, text in files.items()
        ]
        expire_at = now + LIFETIME

        async def store(session: Session) -> None:
            await session.fetch(
                f"""DELETE FROM downloads WHERE account_id = :account AND id NOT IN (SELECT id FROM downloads
                WHERE account_id = :account ORDER BY expire_at DESC LIMIT {_KEPT_FOR_AN_ACCOUNT})""",
                account=account.key,
            )
            for row in rows:
                sql = """INSERT INTO downloads (id, name, account_id, expire_at, secret, body)
                    VALUES (:id, :name, :account, :expire_at, :secret, :body)"""
                await session.fetch(sql, account=account.key, expire_at=expire_at, **row)

        await self.writer.run(account, store)
        return [_ticket(str(row["id"]), str(row["name"]), expire_at, str(row["secret"])) for row in rows]

    async def fetch(self, ticket: Ticket, now: int) -> Iterator[bytes]:
        async with self.driver.connection() as session:
            sql = "SELECT name, expire_at, secret, body FROM downloads WHERE id = :id AND expire_at > :now"
            rows = await session.fetch(sql, id=ticket.id, now=now) if ticket.id.isalnum() else []
        for name, expire_at, secret, body in rows:
            if hmac.compare_digest(repr(ticket).encode(), repr(_ticket(ticket.id, name, expire_at, secret)).encode()):
                return _unpacked(body)
        raise Forbidden("this link has expired, or its signature is wrong")

    async def purge(self, now: int) -> None:
        await self.writer.run(
            None, lambda session: session.fetch("DELETE FROM downloads WHERE expire_at <= :now", now=now)
        )


def _ticket(download: str, name: str, expire_at: int, secret: str) -> Ticket:
    expires = str(expire_at // SECOND)
    signature = hmac.new(secret.encode(), f"{download}/{name}/{expires}".encode(), hashlib.sha256).hexdigest()
    return Ticket(download, name, expires, signature)


async def _packed(text: AsyncIterable[str]) -> bytes:
    packer = zlib.compressobj(level=1)
    return b"".join([*[packer.compress(part.encode()) async for part in text], packer.flush()])


def _unpacked(body: bytes) -> Iterator[bytes]:
    unpacker = zlib.decompressobj()
    for start in range(0, len(body), _BLOCK):
        yield unpacker.decompress(body[start : start + _BLOCK])
