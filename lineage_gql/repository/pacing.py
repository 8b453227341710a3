"""Doing large work a chunk at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import TypeVar

from lineage_gql.model.columnar import CHUNK, chunks

T = TypeVar("T")


async def paced(items: Iterable[T], size: int = CHUNK // 4) -> AsyncIterator[list[T]]:
    """Yield chunks, and give other requests a turn after each full one."""
    for chunk in chunks(items, size):
        yield chunk
        if len(chunk) == size:
            await asyncio.sleep(0)


class Overlap:
    """Lets the database store one chunk while the caller makes the next. Never two statements at once."""

    def __init__(self) -> None:
        self._running: asyncio.Future[object] | None = None

    async def start(self, statements: Callable[[], Awaitable[object]], in_background: bool) -> None:
        """Run the statements once the earlier ones have finished."""
        await self.finish()
        if in_background:
            self._running = asyncio.ensure_future(statements())
            await asyncio.sleep(0)  # it encodes its rows
            await asyncio.sleep(0.001)  # and the driver's thread takes them, without a fight for the GIL
        else:
            await statements()

    async def finish(self) -> None:
        running, self._running = self._running, None
        if running:
            await running

    async def __aenter__(self) -> "Overlap":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.finish()
