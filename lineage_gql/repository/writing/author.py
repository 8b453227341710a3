"""The producer behind a batch, and what its claims get by default."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field

from lineage_gql.model.batch import Batch, Lifetime
from lineage_gql.model.entities import Account
from lineage_gql.model.expiry import Basis, Term
from lineage_gql.model.times import FOREVER, days_after
from lineage_gql.repository.drivers.session import Fetches, Session
from lineage_gql.repository.rows import EdgeClaimKey, FactKey
from lineage_gql.repository.tables import ProducersTable
from lineage_gql.settings import Settings


@dataclass(slots=True)
class Holdings:
    """What one producer claims."""

    nodes: set[int] = field(default_factory=set)
    edges: set[EdgeClaimKey] = field(default_factory=set)
    facts: set[FactKey] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Author:
    batch: Batch
    producer: int
    now: int
    default_term: Term
    kept: Holdings | None  # what a snapshot has named so far


def default_term(lifetime: Lifetime, now: int, settings: Settings) -> Term:
    if lifetime is Lifetime.PERMANENT:
        return Term(FOREVER, Basis.GIVEN)
    days = settings.openlineage_expiry_days if lifetime is Lifetime.RUN_EVENT else settings.default_expiry_days
    return Term(days_after(now, days), Basis.DEFAULT)


async def stored_producers(session: Fetches, account: Account, names: Collection[str]) -> dict[str, int]:
    sql = "SELECT name, id FROM producers WHERE account_id = :account AND digest IN :digests"
    return {row[0]: row[1] for row in await session.fetch(sql, account=account.key, digests=list(map(_digest, names)))}


async def register_producers(session: Session, account: Account, names: Collection[str]) -> dict[str, int]:
    stored = await stored_producers(session, account, names)
    if new := sorted(name for name in names if name not in stored):
        await session.insert(
            ProducersTable, ("account_id", "digest", "name"), [(account.key, _digest(n), n) for n in new]
        )
        stored |= await stored_producers(session, account, new)
    return stored


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()
