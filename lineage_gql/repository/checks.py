"""The answers of checks that were published, so that a link can show one. They are no part of the graph."""

import uuid
import zlib
from typing import NamedTuple

from lineage_gql.errors import NotFound, quoted
from lineage_gql.model.text import check_text
from lineage_gql.model.times import days_after
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.settings import variable
from lineage_gql.threads import in_thread

# Even a reader may publish, so the oldest give way when an account's room is used up.
_TRIM = """DELETE FROM checks WHERE id IN (SELECT id FROM (
    SELECT id, created_at, sum(size) OVER (ORDER BY created_at DESC, id) AS total
    FROM checks WHERE account_id = :account) AS kept WHERE total > :most OR created_at < :oldest)"""
_BYTES_OF_A_ROW = 1000  # so that tiny answers are not free


class PublishedCheck(NamedTuple):
    id: str
    created_at: int
    author: str | None
    answer: str  # JSON


class Checks(NamedTuple):
    view: ReadView

    async def get(self, check_id: str) -> PublishedCheck:
        check_text(check_id, "id")
        sql = """SELECT created_at, author, answer FROM checks
            WHERE id = :id AND account_id = :account AND created_at >= :oldest"""
        for created_at, author, packed in await self.view.fetch(sql, id=check_id, oldest=self._oldest):
            return PublishedCheck(check_id, created_at, author, (await in_thread(zlib.decompress, packed)).decode())
        kept = f"{self.view.settings.run_days:g} days ({variable('run_days')})"
        raise NotFound(f"id: there is no check {quoted(check_id)}; one is kept for at most {kept}, so run it again")

    def new(self, answer: str, author: str | None) -> PublishedCheck:
        return PublishedCheck(uuid.uuid4().hex, self.view.now, author, answer)

    async def save(self, session: Transaction, check: PublishedCheck) -> None:
        view, packed = self.view, await in_thread(zlib.compress, check.answer.encode())
        size = len(packed) + _BYTES_OF_A_ROW
        view.settings.enforce("max_stored_check_bytes", size, "bytes", "answer")
        await session.fetch(
            """INSERT INTO checks (id, account_id, created_at, author, size, answer)
            VALUES (:id, :account, :created_at, :author, :size, :answer)""",
            **check._asdict() | {"account": view.account.key, "size": size, "answer": packed},
        )
        most = view.settings.max_stored_check_bytes
        await session.fetch(_TRIM, account=view.account.key, most=most, oldest=self._oldest)

    @property
    def _oldest(self) -> int:
        return days_after(self.view.now, -self.view.settings.run_days)
