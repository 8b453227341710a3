"""Files to download: signed ones, which need no key, and dumps.

A dump passes through a temporary file, so that the database is read at its own pace and not the client's.
"""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from tempfile import TemporaryFile
from typing import IO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from lineage_gql.errors import Unavailable
from lineage_gql.model.entities import Account
from lineage_gql.model.times import from_datetime
from lineage_gql.repository.downloads import Ticket
from lineage_gql.server.access import database_of
from lineage_gql.server.rest.endpoint import Call, Endpoint, Parameters
from lineage_gql.settings import Settings, variable

logger = logging.getLogger(__name__)

_BLOCK = 65_536


async def download(request: Request) -> Response:
    database, query = database_of(request), request.query_params
    ticket = Ticket(
        request.path_params["id"], request.path_params["name"], query.get("expires", ""), query.get("signature", "")
    )
    content = await database.downloads.fetch(ticket, from_datetime(database.clock()))
    return StreamingResponse(content, media_type="text/csv", headers={"Cache-Control": "no-store"})


class OpenDumps:
    """Counts the dumps that each account is downloading from this process."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._counts: Counter[int] = Counter()

    @contextmanager
    def one_more(self, account: Account) -> Iterator[None]:
        """Hold one of the account's places, or refuse if it has none left."""
        most = self.settings.max_open_dumps
        if self._counts[account.key] >= most:
            raise Unavailable(
                f"this account has reached its limit of {most:,} open dumps ({variable('max_open_dumps')})"
            )
        self._counts[account.key] += 1
        try:
            yield
        finally:
            self._counts[account.key] -= 1


class DumpResponse(StreamingResponse):
    """Sends a dump while it is being written, and frees all that it holds when the client leaves or stalls."""

    def __init__(self, lines: AsyncGenerator[bytes, None], account: Account, dumps: OpenDumps) -> None:
        super().__init__(lines, media_type="application/jsonl")
        self._lines = lines
        self._account = account
        self._dumps = dumps

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._dumps.one_more(self._account):
            async with _spooled(self._lines) as self.body_iterator:
                await super().__call__(scope, receive, send)

    async def stream_response(self, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(self._dumps.settings.max_dump_stall_seconds):
                await send(message)

        try:
            await super().stream_response(send_in_time)
        except TimeoutError:
            logger.warning("a dump was cut off, as its client stopped reading (%s)", variable("max_dump_stall_seconds"))


@asynccontextmanager
async def _spooled(chunks: AsyncGenerator[bytes, None]) -> AsyncIterator[AsyncIterator[bytes]]:
    """Copy the chunks to a file as fast as they come, and give a reader that follows behind."""
    with TemporaryFile() as file:
        has_news = asyncio.Event()
        writing = asyncio.create_task(_write(chunks, file, has_news))
        writing.add_done_callback(lambda _: has_news.set())
        try:
            yield _follow(file, writing, has_news)
        finally:
            writing.cancel()
            await asyncio.gather(writing, return_exceptions=True)


async def _write(chunks: AsyncGenerator[bytes, None], file: IO[bytes], has_news: asyncio.Event) -> None:
    async with aclosing(chunks):
        async for chunk in chunks:
            file.seek(0, os.SEEK_END)
            file.write(chunk)
            has_news.set()


async def _follow(file: IO[bytes], writing: asyncio.Task[None], has_news: asyncio.Event) -> AsyncIterator[bytes]:
    position = 0
    while True:
        file.seek(position)
        if block := file.read(_BLOCK):
            position += len(block)
            yield block
            await asyncio.sleep(0)  # sending to a quick client never waits, and others need their turn
        elif writing.done():
            writing.result()  # raises what stopped it, so that a cut dump never ends as a whole one does
            return
        else:
            has_news.clear()
            await has_news.wait()


class ExportQuery(Parameters):
    history: bool = False


async def export_dump(call: Call) -> Response:
    with_history = call.url_parameters(ExportQuery).history

    async def lines() -> AsyncGenerator[bytes, None]:
        # The call's own repository ends before the body is sent.
        async with database_of(call.request).repository(call.caller.account) as repository:
            async for chunk in repository.export(with_history):
                yield chunk

    return DumpResponse(lines(), call.caller.account, call.request.app.state.open_dumps)


routes = [Route("/downloads/{id}/{name}", download)]
endpoints = [
    Endpoint(
        "GET", "/api/v1/dump", "The account's whole graph as JSON Lines; with ?history=true, its past too.", export_dump
    ),
]
