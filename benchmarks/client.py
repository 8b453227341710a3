"""A bare HTTP client, so that the load generator takes little of the machine from the servers."""

import asyncio
import time
from collections import deque
from urllib.parse import urlsplit

import httptools
import orjson


class _Answers(asyncio.Protocol):
    """Keeps a large answer only when asked to: gathering it would be timed as if it were the server's work."""

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)

    def expect(self, whole: bool) -> asyncio.Future[bytes]:
        self._first, self._rest = b"", deque(maxlen=None if whole else 2)
        self._answer = asyncio.get_running_loop().create_future()
        return self._answer

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, part: bytes) -> None:
        if self._first:
            self._rest.append(part)
        else:
            self._first = part

    def on_message_complete(self) -> None:
        self._answer.set_result(b"".join([self._first, *self._rest]))

    def connection_lost(self, error: Exception | None) -> None:
        if not self._answer.done():
            self._answer.set_exception(error or ConnectionError("the answer was cut short"))


class Connection:
    def __init__(self, url: str, secret: str) -> None:
        self._port = urlsplit(url).port
        self._head = (
            f"POST /graphql HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {secret}\r\n"
            "Content-Type: application/json\r\nContent-Length: "
        ).encode()
        self._transport = None
        self._last_used = 0.0

    async def send(self, body: bytes, whole: bool = False) -> bytes:
        if time.monotonic() - self._last_used > 3:  # uvicorn closes an idle connection after 5 seconds
            self.close()
            connect = asyncio.get_running_loop().create_connection
            self._transport, self._answers = await connect(_Answers, "127.0.0.1", self._port)
        coming = self._answers.expect(whole)
        self._transport.write(b"%b%d\r\n\r\n%b" % (self._head, len(body), body))
        answer = await coming
        self._last_used = time.monotonic()
        if not answer.startswith(b'{"data"') or b'"errors":[' in answer[-5000:]:
            raise RuntimeError(answer[-1000:].decode())
        return answer

    async def data(self, body: bytes):
        [value] = orjson.loads(await self.send(body, whole=True))["data"].values()
        return value

    def close(self) -> None:
        if self._transport:
            self._transport.close()


def request(document: str, **variables) -> bytes:
    return orjson.dumps({"query": document, "variables": variables or None})
