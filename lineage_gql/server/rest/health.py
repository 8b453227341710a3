"""Probes for an orchestrator. They need no key, and tell nothing about any account."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lineage_gql.errors import Unavailable
from lineage_gql.server.access import database_of
from lineage_gql.server.transport import json_response

_READY_WITHIN_SECONDS = 5


async def healthz(request: Request) -> Response:
    """The process answers. It stays so while the database is down, since a restart would not help."""
    return json_response({"status": "ok"})


async def readyz(request: Request) -> Response:
    """Say whether a newcomer would be served: wait in the same queues, for a connection and for a thread."""
    try:
        async with asyncio.timeout(_READY_WITHIN_SECONDS):
            await database_of(request).probe()
            await request.app.state.threads.run(None, lambda: None)
    except TimeoutError:
        raise Unavailable(f"a read was not served within {_READY_WITHIN_SECONDS} seconds") from None
    return json_response({"status": "ok"})


routes = [Route("/healthz", healthz), Route("/readyz", readyz)]
