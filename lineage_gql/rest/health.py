"""Probes for an orchestrator. They need no key, and tell nothing about any account."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lineage_gql.auth import database_of
from lineage_gql.transport import json_response


async def healthz(request: Request) -> Response:
    """The process answers. It stays so while the database is down, since a restart would not help."""
    return json_response({"status": "ok"})


async def readyz(request: Request) -> Response:
    await database_of(request).keys.account()
    return json_response({"status": "ok"})


routes = [Route("/healthz", healthz), Route("/readyz", readyz)]
