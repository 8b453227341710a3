"""An account's commits, and the moments that they mark off."""

from collections.abc import Collection

import orjson

from lineage_gql.errors import BadInput
from lineage_gql.model.history import Commit, Span
from lineage_gql.model.times import EARLIEST, FOREVER, SECOND, days_after, format_time
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.settings import variable

_CLOCK_SKEW = 60 * SECOND  # how far a client's "now" may lie ahead of ours
_COMMITS_AT_ONCE = 1000


def last_commit_by(time: str) -> str:
    """Return SQL for the number of the last commit that a moment had seen, or 0."""
    return f"""coalesce((SELECT number FROM commits WHERE account_id = :account AND committed_at <= {time}
        ORDER BY committed_at DESC, number DESC LIMIT 1), 0)"""


class History:
    def __init__(self, view: ReadView) -> None:
        self._view = view

    async def moment(self, time: int, field: str) -> Span:
        return await self.span(time, time, field, field)

    async def span(self, start: int | None, end: int | None, start_field: str, end_field: str) -> Span:
        """Find a stretch of history. It begins with history itself, and ends now, unless it is told otherwise."""
        now = self._view.now
        begins, why = await self._beginning()
        for time, field in ((start, start_field), (end, end_field)):
            if time is not None and time < begins:
                raise BadInput(f"{format_time(time)} is before history begins, at {format_time(begins)}{why}", field)
        if start is not None and start > now + _CLOCK_SKEW:
            raise BadInput(f"{format_time(start)} lies in the future", start_field)
        if start is not None and end is not None and start > end:
            raise BadInput(f"must not be before {start_field}", end_field)
        start, end = begins if start is None else start, FOREVER if end is None else end
        sql = f"SELECT {last_commit_by(':start')}, {last_commit_by(':end')}"
        [[first_commit, last_commit]] = await self._view.fetch(sql, start=start, end=end)
        return Span(min(start, now), min(end, now), first_commit, last_commit)

    async def began(self) -> int | None:
        """Return when the migration or the purge last cut the account's history, if either has."""
        [[time]] = await self._view.fetch("SELECT history_begins FROM accounts WHERE id = :account")
        return None if time is None else int(time)

    async def commit_numbers(self) -> range:
        sql = "SELECT coalesce(min(number), 1), coalesce(max(number), 0) FROM commits WHERE account_id = :account"
        [[first, last]] = await self._view.fetch(sql)
        return range(first, last + 1)

    async def commits(self, numbers: Collection[int]) -> dict[int, Commit]:
        source = "FROM commits WHERE account_id = :account AND number IN :keys"
        return {row.number: row for row in await self._view.named_rows(Commit, Commit._fields, source, numbers)}

    async def changed_nodes(self, span: Span) -> set[int]:
        """Return the nodes whose rows or inputs a commit changed after the span's start."""
        sql = "SELECT nodes FROM commits WHERE account_id = :account AND number > :after AND number <= :last"
        changed: set[int] = set()
        for after in range(span.first_commit, span.last_commit, _COMMITS_AT_ONCE):
            last = min(after + _COMMITS_AT_ONCE, span.last_commit)
            for (nodes,) in await self._view.fetch(sql, after=after, last=last):
                changed.update(orjson.loads(nodes))
        return changed

    async def _beginning(self) -> tuple[int, str]:
        began, days = await self.began(), self._view.settings.history_days
        kept_from = days_after(self._view.now, -days)
        if kept_from > (EARLIEST if began is None else began):
            return kept_from, f"; it is kept for {days:g} days ({variable('history_days')})"
        return EARLIEST if began is None else began, ""
