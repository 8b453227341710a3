"""Adding, listing and removing an account's subscriptions."""

from collections.abc import Mapping
from typing import NamedTuple

from lineage_gql.errors import Conflict, LimitExceeded, NotFound, did_you_mean, quoted
from lineage_gql.model.kinds import SubjectKind
from lineage_gql.model.masking import masked
from lineage_gql.model.subscriptions import MOST_SUBSCRIPTIONS, Notice, Subscription
from lineage_gql.model.text import check_name, check_text
from lineage_gql.repository.drivers.session import Fetches
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.writing.outbox import queue_notice
from lineage_gql.repository.writing.transaction import Transaction, put_rows
from lineage_gql.repository.writing.writer import Transact
from lineage_gql.secrets import mask

_IS_NAMED = "account_id = :account AND name = :name"


class Added(NamedTuple):
    subscription: Subscription
    is_new: bool
    is_changed: bool


class Address(NamedTuple):
    destination: str
    base_url: str | None


class Subscriptions(NamedTuple):
    view: ReadView
    transact: Transact

    async def listed(self) -> list[Subscription]:
        return await self._load(self.view)

    async def named(self, name: str) -> Subscription:
        check_text(name, "name")
        known = {one.name: one for one in await self.listed()}
        if mask(name) not in known:
            raise NotFound(f"name: there is no subscription called {quoted(name)}{did_you_mean(name, known)}")
        return known[mask(name)]

    async def address(self, name: str) -> Address | None:
        """For the sender alone."""
        rows = await self.view.fetch(f"SELECT destination, base_url FROM subscriptions WHERE {_IS_NAMED}", name=name)
        return next(map(Address._make, rows), None)

    async def waiting(self) -> dict[str, int]:
        sql = "SELECT subscription, count(*) FROM outbox WHERE account_id = :account GROUP BY subscription"
        return dict(map(tuple, await self.view.fetch(sql)))

    async def add(self, given: Subscription, address: Address, replace: bool, dry_run: bool) -> Added:
        given, account = masked(given), self.view.account.key
        for field in ("name", "subject"):
            check_name(getattr(given, field), field, self.view.settings)

        async def add(session: Transaction) -> Added:
            known = {one.name: one for one in await self._load(session)}
            new, old = given, known.get(given.name)
            if old:
                new = given._replace(created_at=old.created_at, last_sent_at=old.last_sent_at)
                sql = f"SELECT 1 FROM subscriptions WHERE {_IS_NAMED} AND destination = :destination"
                goes_there = await session.fetch(sql, account=account, name=old.name, destination=address.destination)
                if goes_there and new == old._replace(last_error=None):
                    return Added(old, is_new=False, is_changed=False)
                if not replace:
                    raise Conflict(
                        f"there is a subscription called {quoted(old.name)}; replace it, or give another name"
                    )
            elif len(known) >= MOST_SUBSCRIPTIONS:
                raise LimitExceeded(f"an account may have {MOST_SUBSCRIPTIONS:,} subscriptions")
            columns = ("account_id", *Subscription._fields, *Address._fields)
            await put_rows(session, "subscriptions", [(account, *new, *address)], columns)
            return Added(new, is_new=not old, is_changed=True)

        return await self.transact(add, dry_run, None)

    async def remove(self, name: str) -> Subscription:
        """Remove it, with the messages that still wait for it."""
        found = await self.named(name)
        values = {"account": self.view.account.key, "name": found.name}

        async def remove(session: Transaction) -> None:
            await session.fetch(f"DELETE FROM subscriptions WHERE {_IS_NAMED}", **values)
            await session.fetch("DELETE FROM outbox WHERE account_id = :account AND subscription = :name", **values)

        await self.transact(remove, False, None)
        return found

    async def queue(self, session: Transaction, notices: Mapping[str, Notice]) -> None:
        for name, notice in notices.items():
            await queue_notice(session, self.view.account.key, name, notice, self.view.now)

    async def note_delivery(self, session: Transaction, name: str | None, error: str | None) -> None:
        change = "last_error = :error" if error else "last_error = NULL, last_sent_at = :now"
        sql = f"UPDATE subscriptions SET {change} WHERE {_IS_NAMED}"
        await session.fetch(sql, account=self.view.account.key, name=name, error=error, now=self.view.now)

    async def _load(self, session: Fetches) -> list[Subscription]:
        sql = f"SELECT {', '.join(Subscription._fields)} FROM subscriptions WHERE account_id = :account ORDER BY name"
        rows = map(Subscription._make, await session.fetch(sql, account=self.view.account.key))
        return [row._replace(kind=SubjectKind(row.kind)) for row in rows]
