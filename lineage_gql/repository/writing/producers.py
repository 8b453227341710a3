"""From the names of producers to their keys."""

import difflib
import hashlib
from collections.abc import Collection

from lineage_gql.errors import NotFound, quoted
from lineage_gql.model.entities import Account
from lineage_gql.model.text import check_text
from lineage_gql.repository.drivers.session import Fetches, Session
from lineage_gql.threads import in_thread

_LONGEST_COMPARED = 200


async def stored_producers(session: Fetches, account: Account, names: Collection[str]) -> dict[str, int]:
    """Return the key of each of the producers that has ever written."""
    sql = "SELECT name, id FROM producers WHERE account_id = :account AND digest IN :digests"
    rows = await session.fetch(sql, account=account.key, digests=list(map(_digest, names)))
    return {name: int(key) for name, key in rows}


async def require_producer(session: Fetches, account: Account, name: str) -> int:
    """Return a producer's key, or raise an error with the names that come near."""
    check_text(name, "producer")
    if key := (await stored_producers(session, account, [name])).get(name):
        return key
    rows = await session.fetch("SELECT name FROM producers WHERE account_id = :account", account=account.key)
    near = await in_thread(difflib.get_close_matches, name[:_LONGEST_COMPARED], [known for (known,) in rows])
    hint = f"; did you mean {', '.join(map(quoted, near))}?" if near else ""
    raise NotFound(f"producer: there is none called {quoted(name)}{hint}")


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
