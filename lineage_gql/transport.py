"""HTTP bodies in and out, for every door."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TypeVar

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from lineage_gql.errors import BadInput, LineageError, TooLarge, Unauthenticated, Unavailable, quoted
from lineage_gql.settings import Settings, variable

T = TypeVar("T")

LARGE_INPUT = 65_536
_GZIP = 16 + zlib.MAX_WBITS
_RETRY_AFTER_SECONDS = "1"


async def read_body(request: Request, settings: Settings) -> bytes:
    """The body, decompressed. Reading stops as soon as it is too large, so a gzip bomb costs no more."""
    most = settings.max_body_bytes
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "", "gzip", "x-gzip"):
        raise BadInput(f"{quoted(encoding)} is not supported; use gzip or none", "Content-Encoding")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > most:
        raise _too_large(most)
    body = bytearray()
    try:
        async for chunk in _unzipped(request.stream(), most) if "gzip" in encoding else request.stream():
            body += chunk
            if len(body) > most:
                raise _too_large(most)
    except ClientDisconnect:
        raise BadInput("the client went away before its body ended") from None
    return bytes(body)


async def _unzipped(chunks: AsyncIterator[bytes], most: int) -> AsyncIterator[bytes]:
    unzip = zlib.decompressobj(_GZIP)
    received = 0
    try:
        async for chunk in chunks:
            received += len(chunk)
            if received > most:
                raise _too_large(most)
            while chunk:
                if unzip.eof:  # gzip files may be joined end to end
                    unzip = zlib.decompressobj(_GZIP)
                yield unzip.decompress(chunk, most + 1)
                chunk = unzip.unused_data
    except zlib.error as error:
        raise BadInput(f"the body is not valid gzip: {error}") from None
    if not unzip.eof:
        raise BadInput("the body is not valid gzip: it ends too early")


def _too_large(most: int) -> TooLarge:
    return TooLarge(f"the request body is over the limit of {most:,} bytes ({variable('max_body_bytes')})")


async def sized(input_bytes: int, work: Callable[[], T]) -> T:
    """Do the work here, or in a thread when its input is large enough to hold up other requests."""
    return await asyncio.to_thread(work) if input_bytes > LARGE_INPUT else work()


def json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, media_type="application/json")


def json_in_pieces(request: Request, pieces: Iterator[bytes]) -> Response:
    """Several pieces are sent as they are made, except over HTTP/1.0, which has no chunks."""
    first = list(islice(pieces, 2))
    if len(first) == 1 or request.scope.get("http_version") == "1.0":
        return Response(b"".join(chain(first, pieces)), media_type="application/json")

    async def in_turns() -> AsyncIterator[bytes]:
        for piece in chain(first, pieces):
            yield piece
            await asyncio.sleep(0)

    return StreamingResponse(in_turns(), media_type="application/json")


def error_response(error: LineageError) -> Response:
    """Never with an `errors` key: pycarlo would take that for status 200, and not retry."""
    headers = {}
    if isinstance(error, Unavailable):
        headers["Retry-After"] = _RETRY_AFTER_SECONDS
    elif isinstance(error, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    return json_response({"message": printable(str(error)), "code": error.code}, error.status, headers)


def printable(message: str) -> str:
    """A message may quote a lone surrogate, which JSON cannot carry."""
    return message.encode(errors="backslashreplace").decode()
