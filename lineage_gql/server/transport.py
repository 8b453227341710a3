"""What every door does with HTTP: it reads a body within the budget for those in memory, and sends an answer."""

import asyncio
import sys
import zlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any, TypeVar

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from lineage_gql.errors import BadInput, LineageError, TooLarge, Unauthenticated, Unavailable, quoted
from lineage_gql.fairness import FairPool
from lineage_gql.model.entities import Account
from lineage_gql.secrets import mask
from lineage_gql.settings import Settings, variable
from lineage_gql.threads import in_thread

T = TypeVar("T")

LARGE_INPUT = 65_536
_RETRY_AFTER_SECONDS = "1"
_LARGEST_UNCOUNTED = 65_536
_UNZIPPED_AT_ONCE = 1 << 20
_GZIP = 16 + zlib.MAX_WBITS


async def in_thread_if_large(input_bytes: int, work: Callable[[], T]) -> T:
    """Do the work here, or in a thread when its input is large enough to hold up other requests."""
    return await in_thread(work) if input_bytes > LARGE_INPUT else work()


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
    """A message may quote a secret, or a lone surrogate, which JSON cannot carry."""
    return mask(message).encode(errors="backslashreplace").decode()


class Uploads:
    """Receives each large body into a file, so that only a whole one, of a known size, takes from the budget."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        budget, wait = settings.max_bytes_in_flight, settings.database_timeout_seconds
        # A third of the budget is kept for medium bodies, which would otherwise wait behind the largest.
        self._largest_medium = budget // 12
        busy = f"the server is busy with other large requests ({variable('max_bytes_in_flight')})"
        self._medium = FairPool(budget // 3, share=budget // 6, wait_seconds=wait, refusal=busy)
        self._large = FairPool(budget - budget // 3, share=budget, wait_seconds=wait, refusal=busy)
        most = settings.max_open_uploads
        full = f"this account has reached its limit of {most:,} open uploads ({variable('max_open_uploads')})"
        self._files = FairPool(sys.maxsize, share=most, wait_seconds=wait, refusal=full)

    async def read(self, request: Request, account: Account, held: AsyncExitStack) -> bytes:
        """Return the body, decompressed. It counts against the budget until `held` is closed."""
        chunks = _body(request, self._settings)
        beginning = bytearray()
        async for chunk in chunks:
            beginning += chunk
            if len(beginning) > _LARGEST_UNCOUNTED:
                break
        else:
            return bytes(beginning)
        async with self._files.hold(account.key):
            try:
                with TemporaryFile() as file:
                    size = file.write(beginning)
                    async for chunk in chunks:
                        size += file.write(chunk)
                    file.seek(0)
                    pool = self._medium if size <= self._largest_medium else self._large
                    await held.enter_async_context(pool.hold(account.key, size))
                    return file.read()
            except OSError as error:
                raise Unavailable(f"the server cannot keep the body in a temporary file: {error.strerror}") from error


async def _body(request: Request, settings: Settings) -> AsyncIterator[bytes]:
    """Yield the body, decompressed. Stop as soon as it is too large, so that a gzip bomb costs no more."""
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "", "gzip", "x-gzip"):
        raise BadInput(f"{quoted(encoding)} is not supported; use gzip or none", "Content-Encoding")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal():
        _check_size(int(declared[:20]), settings)
    size = 0
    received = _received(request, settings)
    async for chunk in _unzipped(received) if "gzip" in encoding else received:
        size += len(chunk)
        _check_size(size, settings)
        yield chunk


async def _received(request: Request, settings: Settings) -> AsyncIterator[bytes]:
    stream, size = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(settings.max_upload_stall_seconds):
                chunk = await anext(stream, None)
        except ClientDisconnect:
            raise BadInput("the client went away before its body ended") from None
        except TimeoutError:
            raise Unavailable(f"the body stopped arriving ({variable('max_upload_stall_seconds')})") from None
        if chunk is None:
            return
        size += len(chunk)
        _check_size(size, settings)
        yield chunk


async def _unzipped(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    unzip = zlib.decompressobj(_GZIP)
    try:
        async for chunk in chunks:
            while chunk:
                if unzip.eof:  # gzip files may be joined end to end
                    unzip = zlib.decompressobj(_GZIP)
                yield unzip.decompress(chunk, _UNZIPPED_AT_ONCE)
                if chunk := unzip.unused_data if unzip.eof else unzip.unconsumed_tail:
                    await asyncio.sleep(0)
    except zlib.error as error:
        raise BadInput(f"the body is not valid gzip: {error}") from None
    if not unzip.eof:
        raise BadInput("the body is not valid gzip: it ends too early")


def _check_size(size: int, settings: Settings) -> None:
    if size > (most := settings.max_body_bytes):
        raise TooLarge(f"the request body is over the limit of {most:,} bytes ({variable('max_body_bytes')})")
