"""Every HTTP route but GraphQL and the pages."""

from functools import cache
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lineage_gql.server.rest import columns, downloads, health, impact, importing, lineage, openapi, openlineage, push
from lineage_gql.server.transport import json_response

endpoints = [
    *lineage.endpoints,
    *columns.endpoints,
    *impact.endpoints,
    *openlineage.endpoints,
    *push.endpoints,
    *importing.endpoints,
]


@cache
def _description() -> dict[str, Any]:
    return openapi.describe(endpoints)


async def _openapi(request: Request) -> Response:
    return json_response(_description())


routes = [
    *health.routes,
    *downloads.routes,
    Route("/openapi.json", _openapi),
    *(endpoint.route() for endpoint in endpoints),
    *push.routes,  # last, since they take what no endpoint does
]
