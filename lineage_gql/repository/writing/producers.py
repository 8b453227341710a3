"""From the names of producers to their keys."""

import hashlib
from collections.abc import Collection

from lineage_gql.errors import NotFound, did_you_mean, quoted
from lineage_gql.model.entities import Account
from lineage_gql.model.rules import Rule
from lineage_gql.model.text import check_text
from lineage_gql.repository.drivers.session import Fetches, Session
from lineage_gql.repository.stored_rules import load_rules
from lineage_gql.secrets import mask
from lineage_gql.threads import in_thread

_BY_DIGEST = "SELECT name, id FROM producers WHERE account_id = :account AND digest IN :digests"


async def stored_producers(session: Fetches, account: Account, names: Collection[str]) -> dict[str, int]:
    """Return the key of each of the producers that has ever written."""
    rows = await session.fetch(_BY_DIGEST, account=account.key, digests=list(map(_digest, names)))
    return {name: int(key) for name, key in rows}


async def require_producer(session: Fetches, account: Account, name: str) -> int:
    """Return a producer's key, or raise an error with the names that come near."""
    check_text(name, "producer")
    name = mask(name)
    if key := (await stored_producers(session, account, [name])).get(name):
        return key
    rows = await session.fetch("SELECT name FROM producers WHERE account_id = :account", account=account.key)
    hint = await in_thread(did_you_mean, name, [known for (known,) in rows])
    raise NotFound(f"producer: there is none called {quoted(name)}{hint}")


async def register_producers(session: Session, account: Account, names: Collection[str]) -> dict[str, int]:
    """Return each producer's key, and store those that are new."""
    return await _with_new(session, account, names, await stored_producers(session, account, names))


async def producers_and_rules(
    session: Session, account: Account, names: Collection[str]
) -> tuple[dict[str, int], list[Rule]]:
    """Register the producers, and load the rules. Where there are none, that takes no statement of its own."""
    sql = f"""{_BY_DIGEST} UNION ALL SELECT NULL, 0
        WHERE EXISTS (SELECT 1 FROM rules WHERE account_id = :account AND removed_at IS NULL)"""
    stored = dict(map(tuple, await session.fetch(sql, account=account.key, digests=list(map(_digest, names)))))
    rules = [] if stored.pop(None, None) is None else await load_rules(session, account)
    return await _with_new(session, account, names, stored), rules


async def _with_new(
    session: Session, account: Account, names: Collection[str], stored: dict[str, int]
) -> dict[str, int]:
    if new := sorted(name for name in names if name not in stored):
        await session.fetch(
            """INSERT INTO producers (account_id, digest, name)
            SELECT * FROM ROWS(:new, account_id bigint, digest text, name text) AS given""",
            new=[(account.key, _digest(name), name) for name in new],
        )
        stored |= await stored_producers(session, account, new)
    return stored


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()
