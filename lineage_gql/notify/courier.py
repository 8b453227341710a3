"""Working through the outbox: an occasion becomes a notice for each subscriber, and each notice is sent.

Every server process does this, and so does a command that has written straight to the database.
"""

import asyncio
import logging
from functools import partial

from lineage_gql.errors import LineageError, Unavailable
from lineage_gql.model.subscriptions import Notice, Occasion
from lineage_gql.model.times import DAY
from lineage_gql.notify.channels import send
from lineage_gql.notify.notices import about_occasion
from lineage_gql.repository import Database, Repository
from lineage_gql.repository.outbox import Taken

logger = logging.getLogger(__name__)

_AT_ONCE = 8
_LONGEST_PAUSE_SECONDS = 900
_DAYS_OF_TRYING = 7


async def deliver_forever(database: Database) -> None:
    while True:
        await asyncio.sleep(database.settings.notify_interval_seconds)
        try:
            if await database.outbox.has_work():
                await deliver_what_is_due(database)
        except Unavailable as error:
            logger.warning("the outbox will be tried again: %s", error)
        except Exception:
            logger.exception("the outbox could not be worked through")


async def deliver_what_is_due(database: Database) -> None:
    await database.outbox.note_late_sources()
    tried = set[str]()
    while rows := await database.outbox.take(_AT_ONCE, but_not=tried):
        tried.update(row.id for row in rows)
        await asyncio.gather(*(_work_on(database, row) for row in rows))


async def send_to(repository: Repository, name: str, notice: Notice, message_id: str) -> None:
    address, settings = await repository.subscriptions.address(name), repository.settings
    await repository.leave_view()  # a slow service must hold no connection
    if address:
        base_url = settings.own_url if settings.public_url else address.base_url or settings.own_url
        await send(address.destination, notice, base_url, message_id)


async def _work_on(database: Database, row: Taken) -> None:
    async with database.repository(row.account) as repository:
        note = partial(repository.subscriptions.note_delivery, name=row.subscription)
        try:
            if isinstance(row.body, Occasion):
                notices = await about_occasion(repository, row.body)
                await repository.leave_view()
                await database.outbox.finish(row, partial(repository.subscriptions.queue, notices=notices))
            else:
                await send_to(repository, str(row.subscription), row.body, row.id)
                await database.outbox.finish(row, partial(note, error=None))
        except Exception as failure:
            is_ours = not isinstance(failure, LineageError)
            error = "internal error" if is_ours else str(failure)
            logger.warning(
                "a message to %s did not go out: %s", row.subscription or "subscribers", error, exc_info=is_ours
            )
            await repository.leave_view()
            if repository.now - row.created_at > _DAYS_OF_TRYING * DAY:
                await database.outbox.finish(row, partial(note, error=f"a message was given up: {error}"))
            else:
                pause = database.settings.notify_interval_seconds * 2 ** min(row.attempts, 20)
                await database.outbox.put_off(row, min(pause, _LONGEST_PAUSE_SECONDS), partial(note, error=error))
