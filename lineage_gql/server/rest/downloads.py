"""Signed downloads, which need no key."""

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from lineage_gql.model.times import from_datetime
from lineage_gql.repository.downloads import Ticket
from lineage_gql.server.access import database_of


async def download(request: Request) -> Response:
    database, query = database_of(request), request.query_params
    ticket = Ticket(
        request.path_params["id"], request.path_params["name"], query.get("expires", ""), query.get("signature", "")
    )
    content = await database.downloads.fetch(ticket, from_datetime(database.clock()))
    return StreamingResponse(content, media_type="text/csv", headers={"Cache-Control": "no-store"})


routes = [Route("/downloads/{id}/{name}", download)]
