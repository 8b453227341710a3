"""The typed client, for ordinary code."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import wraps
from threading import Thread
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from lineage_gql.client.asynchronous import AsyncClient

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(method)
    def wait(self: "Client", /, *arguments: P.args, **options: P.kwargs) -> T:
        return self._wait_for(method(self._client, *arguments, **options))

    return wait


class Client:
    """Has the methods of `AsyncClient`. Its event loop runs in a thread, so it also works in a notebook."""

    def __init__(
        self,
        url: str | None = None,
        *,
        database: str | os.PathLike[str] | None = None,
        key: str | None = None,
        account: str | None = None,
    ) -> None:
        self._client = AsyncClient(url, database=database, key=key, account=account)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="lineage-gql client", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._loop.is_closed():
            self._wait_for(self._client.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    query = _blocking(AsyncClient.query)
    write = _blocking(AsyncClient.write)
    tag_column = _blocking(AsyncClient.tag_column)
    describe = _blocking(AsyncClient.describe)
    search = _blocking(AsyncClient.search)
    browse = _blocking(AsyncClient.browse)
    downstream = _blocking(AsyncClient.downstream)
    upstream = _blocking(AsyncClient.upstream)
    trace = _blocking(AsyncClient.trace)
    impact = _blocking(AsyncClient.impact)
    changes = _blocking(AsyncClient.changes)
    why = _blocking(AsyncClient.why)
    flows = _blocking(AsyncClient.flows)
    unused = _blocking(AsyncClient.unused)
    critical = _blocking(AsyncClient.critical)
    coverage = _blocking(AsyncClient.coverage)
