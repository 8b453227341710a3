"""Sources as rows."""

from collections.abc import Iterable

import orjson

from lineage_gql.errors import LimitExceeded
from lineage_gql.model.entities import Account
from lineage_gql.model.sources import MOST_SOURCES, Source
from lineage_gql.repository.drivers.session import Fetches, Session
from lineage_gql.repository.writing.transaction import put_rows

IS_LATE = "late_at < :now"
HAS_LATE_SOURCE = f"EXISTS (SELECT 1 FROM sources WHERE account_id = :account AND {IS_LATE})"


async def load_sources(session: Fetches, account: Account, where: str = "true", **values: object) -> list[Source]:
    sql = f"SELECT {', '.join(Source._fields)} FROM sources WHERE account_id = :account AND {where} ORDER BY name"
    rows = await session.fetch(sql, account=account.key, **values)
    return [
        Source(name, kind, every, orjson.loads(producers), orjson.loads(resources), *last)._replace(
            is_failing=bool(last[-1])
        )
        for name, kind, every, producers, resources, *last in rows
    ]


async def put_sources(session: Session, account: Account, sources: Iterable[Source]) -> None:
    rows = []
    for source in sources:
        lists = {name: orjson.dumps(getattr(source, name)).decode() for name in ("producers", "resources")}
        stored = source._asdict() | lists | {"is_failing": int(source.is_failing)}
        rows.append((account.key, *stored.values(), source.late_at))
    await put_rows(session, "sources", rows, ("account_id", *Source._fields, "late_at"))
    [[count]] = await session.fetch("SELECT count(*) FROM sources WHERE account_id = :account", account=account.key)
    if count > MOST_SOURCES:
        raise LimitExceeded(f"an account may have {MOST_SOURCES:,} sources; `lineage-gql sources remove` forgets one")
