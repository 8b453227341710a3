"""Accounts and their API keys."""

import asyncio
import hashlib
import secrets
import string
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from lineage_gql import mcon
from lineage_gql.errors import BadInput, CannotStart, NotFound, quoted
from lineage_gql.model.entities import DEFAULT_NAME, Account
from lineage_gql.model.kinds import Role
from lineage_gql.model.people import ApiKey, Person
from lineage_gql.model.text import check_name, check_text
from lineage_gql.model.times import Clock, from_datetime
from lineage_gql.repository.drivers.session import Driver, Row, Session
from lineage_gql.repository.writing.writer import Writer
from lineage_gql.secrets import mask
from lineage_gql.settings import Settings, variable

_SECRET_LENGTH = 56  # the only length that Monte Carlo's CLI accepts
_KEYS = """SELECT k.id, k.role, k.description, k.resource_ids, k.created_at, k.revoked_at, k.expire_at,
    k.subject, k.person, a.id, a.uuid, a.name FROM api_keys k JOIN_IN_ORDER accounts a ON a.id = k.account_id"""


class NewKey(NamedTuple):
    id: str
    secret: str


class Keys:
    """Nothing here is cached, so a new or revoked key takes effect on every server at once."""

    def __init__(self, driver: Driver, writer: Writer, settings: Settings, clock: Clock) -> None:
        self._driver = driver
        self._writer = writer
        self._settings = settings
        self._clock = clock
        self._waiting_checks: dict[str, asyncio.Task[ApiKey | None]] = {}

    async def account(self, name: str = DEFAULT_NAME) -> Account:
        check_text(name, "account")
        for row in await self._fetch("SELECT id, uuid, name FROM accounts WHERE name = :name", name=name):
            return Account(*row)
        raise NotFound(f"there is no account called {quoted(name)}; its first key makes it")

    async def accounts(self) -> list[Account]:
        return [Account(*row) for row in await self._fetch("SELECT id, uuid, name FROM accounts ORDER BY id")]

    async def ensure_account(self, name: str) -> Account:
        check_name(name, "account", self._settings)
        uuid = mcon.DEFAULT_ACCOUNT_ID if name == DEFAULT_NAME else mcon.account_id(name)
        if not await self._fetch("SELECT 1 FROM accounts WHERE name = :name", name=name):
            sql = "INSERT INTO accounts (uuid, name, pinned) VALUES (:uuid, :name, 0) ON CONFLICT DO NOTHING"
            await self._writer.run(None, lambda session: session.fetch(sql, uuid=uuid, name=name))
        return await self.account(name)

    async def pin_account_id(self, account: Account, uuid: str) -> None:
        async def pin(session: Session) -> None:
            if not await change_account_id(session, account, uuid, pinned=True):
                raise CannotStart(
                    f"{variable('account_id')} is {uuid}, but this database already holds lineage under {account.uuid} "
                    "or gives that id to another account. To change every MCON, export, and import into a new database"
                )

        if not await self._fetch(
            "SELECT 1 FROM accounts WHERE id = :key AND uuid = :uuid AND pinned = 1", key=account.key, uuid=uuid
        ):
            await self._writer.run(account, pin)

    async def open_account(self) -> Account | None:
        """Return the default account, while nobody signs in and no key has ever been made."""
        if self._settings.oidc_issuer:
            return None
        sql = "SELECT id, uuid, name FROM accounts WHERE name = :name AND NOT EXISTS (SELECT 1 FROM api_keys)"
        return next((Account(*row) for row in await self._fetch(sql, name=DEFAULT_NAME)), None)

    async def by_secret(self, secret: str) -> ApiKey | None:
        """Find a secret's key. Checks that wait together share a query, but none joins a query that has begun."""
        digest = hash_of(secret)
        if digest not in self._waiting_checks:
            self._waiting_checks[digest] = asyncio.create_task(self._check(digest))
        return await asyncio.shield(self._waiting_checks[digest])

    async def _check(self, digest: str) -> ApiKey | None:
        del self._waiting_checks[digest]
        holds = "k.revoked_at IS NULL AND (k.expire_at IS NULL OR k.expire_at > :now)"
        now = from_datetime(self._clock())
        rows = await self._fetch(f"{_KEYS} WHERE k.secret_hash = :hash AND {holds}", hash=digest, now=now)
        return next(map(_as_key, rows), None)

    async def listed(self, account: Account | None = None) -> list[ApiKey]:
        keys = map(_as_key, await self._fetch(f"{_KEYS} ORDER BY k.created_at, k.id"))
        return [key for key in keys if account is None or key.account.key == account.key]

    async def create(
        self,
        account: Account,
        role: Role,
        description: str | None = None,
        resource_ids: Sequence[str] = (),
        expire_at: int | None = None,
        person: Person | None = None,
    ) -> NewKey:
        check_text(description or "", "description")
        now = from_datetime(self._clock())
        if expire_at is not None and expire_at <= now:
            raise BadInput("must lie in the future", "expireAt")
        key = NewKey(_random_text(24), new_secret())
        await self._writer.run(
            None,
            lambda session: session.fetch(
                """INSERT INTO api_keys (id, account_id, secret_hash, role, description, resource_ids, created_at,
                    expire_at, subject, person)
                VALUES (:id, :account, :hash, :role, :description, :resource_ids, :now, :until, :subject, :person)""",
                id=key.id,
                account=account.key,
                hash=hash_of(key.secret),
                role=role.value,
                description=description and mask(description),
                resource_ids=orjson.dumps(list(resource_ids)).decode(),
                now=now,
                until=expire_at,
                subject=person and person.subject,
                person=person and person.name,
            ),
        )
        return key

    async def revoke(self, key: ApiKey) -> None:
        sql = "UPDATE api_keys SET revoked_at = :now WHERE id = :id AND revoked_at IS NULL"
        await self._writer.run(None, lambda session: session.fetch(sql, id=key.id, now=from_datetime(self._clock())))

    async def _fetch(self, sql: str, **parameters: object) -> Sequence[Row]:
        async with self._driver.connection() as session:
            return await session.fetch(sql, **parameters)


async def change_account_id(session: Session, account: Account, uuid: str, pinned: bool) -> bool:
    """Give the account this UUID unless that would change a stored node's MCON, and say whether it has it."""
    changed = await session.fetch(
        """UPDATE accounts SET uuid = :uuid, pinned = :pinned WHERE id = :account AND pinned <= :pinned
            AND (uuid = :uuid OR NOT EXISTS (SELECT 1 FROM nodes WHERE account_id = :account))
            AND NOT EXISTS (SELECT 1 FROM accounts other WHERE other.uuid = :uuid AND other.id <> :account)
        RETURNING id""",
        account=account.key,
        uuid=uuid,
        pinned=int(pinned),
    )
    return bool(changed)


def _random_text(length: int) -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(length))


def new_secret() -> str:
    return _random_text(_SECRET_LENGTH)


def hash_of(secret: str) -> str:
    # A secret is 333 random bits, so a slow hash would add nothing but time to every request.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _as_key(row: Row) -> ApiKey:
    key_id, role, description, resource_ids, created_at, revoked_at, expire_at, subject, name, *account = row
    resources, person = tuple(orjson.loads(resource_ids)), Person(subject, name) if subject else None
    return ApiKey(
        key_id, Account(*account), Role(role), description, resources, created_at, revoked_at, expire_at, person
    )
