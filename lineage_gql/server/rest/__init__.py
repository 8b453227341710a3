"""Every HTTP route but GraphQL, the pages and what an operator watches."""

from functools import cache
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lineage_gql.server.rest import downloads, impact, importing, lineage, openapi, openlineage, push
from lineage_gql.server.transport import json_response

endpoints = [
    *lineage.endpoints,
    *impact.endpoints,
    *openlineage.endpoints,
    *push.endpoints,
    *importing.endpoints,
    *downloads.endpoints,
]


@cache
def _description() -> dict[str, Any]:
    return openapi.describe(endpoints)


async def _openapi(request: Request) -> Response:
    return json_response(_description())


routes = [
    *downloads.routes,
    Route("/openapi.json", _openapi),
    *(endpoint.route() for endpoint in endpoints),
    *push.routes,  # last, since they take what no endpoint does
]
