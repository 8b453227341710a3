"""A bare HTTP client, so that the load generator takes little of the machine from the servers."""

import asyncio
import time
from urllib.parse import urlsplit

import orjson


class Connection:
    def __init__(self, url: str, secret: str) -> None:
        self._port = urlsplit(url).port
        self._head = (
            f"POST /graphql HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {secret}\r\n"
            "Content-Type: application/json\r\nContent-Length: "
        ).encode()
        self._streams = None
        self._last_used = 0.0

    async def send(self, body: bytes) -> bytes:
        if time.monotonic() - self._last_used > 3:  # uvicorn closes an idle connection after 5 seconds
            self.close()
            self._streams = await asyncio.open_connection("127.0.0.1", self._port, limit=2**24)
        reader, writer = self._streams
        writer.writelines([self._head, b"%d\r\n\r\n" % len(body), body])
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        answer = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
        self._last_used = time.monotonic()
        if not answer.startswith(b'{"data"') or b'"errors":[' in answer[-5000:]:
            raise RuntimeError(answer[-1000:].decode())
        return answer

    async def data(self, body: bytes):
        [value] = orjson.loads(await self.send(body))["data"].values()
        return value

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()


def request(document: str, **variables) -> bytes:
    return orjson.dumps({"query": document, "variables": variables or None})
