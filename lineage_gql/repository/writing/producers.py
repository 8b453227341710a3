"""From the names of producers to their keys."""

import hashlib
from collections.abc import Collection

from lineage_gql.model.entities import Account
from lineage_gql.repository.drivers.session import Fetches, Session


async def stored_producers(session: Fetches, account: Account, names: Collection[str]) -> dict[str, int]:
    """Return the key of each of the producers that has ever written."""
    sql = "SELECT name, id FROM producers WHERE account_id = :account AND digest IN :digests"
    rows = await session.fetch(sql, account=account.key, digests=list(map(_digest, names)))
    return {name: int(key) for name, key in rows}


async def register_producers(session: Session, account: Account, names: Collection[str]) -> dict[str, int]:
    """Return each producer's key, and store those that are new."""
    stored = await stored_producers(session, account, names)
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
