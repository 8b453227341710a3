"""Putting rows into the outbox, in the transaction of whatever causes them."""

import uuid

import orjson

from lineage_gql.model.subscriptions import Notice, Occasion
from lineage_gql.repository.drivers.session import Session

_INSERT = """INSERT INTO outbox (id, account_id, subscription, body, created_at, due_at, attempts)
    SELECT :id, account_id, {subscription}, :body, :now, :now, 0 FROM subscriptions WHERE account_id = :account"""


async def note_occasion(session: Session, account_key: int, occasion: Occasion, now: int) -> None:
    """Keep it, if the account has any subscriber."""
    sql = _INSERT.format(subscription="NULL") + " LIMIT 1"
    await session.fetch(sql, id=str(uuid.uuid4()), account=account_key, body=_as_json(occasion), now=now)


async def queue_notice(session: Session, account_key: int, subscription: str, notice: Notice, now: int) -> None:
    """Keep it, unless the subscription has just been removed."""
    sql = _INSERT.format(subscription="name") + " AND name = :name"
    body = _as_json(notice)
    await session.fetch(sql, id=str(uuid.uuid4()), account=account_key, name=subscription, body=body, now=now)


def _as_json(body: Occasion | Notice) -> str:
    return orjson.dumps(body._asdict(), default=list).decode()
