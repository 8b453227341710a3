"""What every door does with a body that it has received, and with its answer."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TypeVar

import orjson
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from lineage_gql.errors import LineageError, Unauthenticated, Unavailable
from lineage_gql.secrets import mask
from lineage_gql.threads import in_thread

T = TypeVar("T")

LARGE_INPUT = 65_536
_RETRY_AFTER_SECONDS = "1"


async def sized(input_bytes: int, work: Callable[[], T]) -> T:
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
