"""The ASGI application: routes, middleware and lifespan."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lineage_gql.errors import BadInput, LineageError, NotFound
from lineage_gql.importers.openlineage.repeats import KnownEvents
from lineage_gql.model.people import Admissions
from lineage_gql.model.times import Clock, system_clock
from lineage_gql.notify.courier import deliver_forever
from lineage_gql.repository import Database
from lineage_gql.server import rest, sign_in, web
from lineage_gql.server.graphql.endpoint import graphql_endpoint
from lineage_gql.server.observing import Metrics, Observe, healthz, readyz
from lineage_gql.server.rest.downloads import OpenDumps
from lineage_gql.server.sql_workers.pool import sql_queue
from lineage_gql.server.transport import Uploads, error_response, json_response
from lineage_gql.settings import Settings
from lineage_gql.threads import Threads

_SECONDS_FOR_CHORES_TO_END = 3


def create_app(settings: Settings | None = None, *, clock: Clock = system_clock) -> Starlette:
    """The whole server. Its lifespan opens and migrates the database, so whatever hosts it must run that.

    Without `settings`, they come from the LINEAGE_GQL_* variables. `clock` tells the time for expiry.
    """
    settings = settings or Settings.from_environment()

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with Database(settings, clock) as database:
            app.state.database = database
            app.state.admissions = Admissions(settings)
            app.state.open_dumps = OpenDumps(settings)
            app.state.known_events = KnownEvents()
            app.state.uploads = Uploads(settings)
            app.state.threads = Threads(settings)
            app.state.sql_queue = sql_queue(settings)
            chores = [asyncio.create_task(chore) for chore in (database.purge_forever(), deliver_forever(database))]
            try:
                yield
            finally:
                for chore in chores:
                    chore.cancel()
                # A pooler that has lost its database never answers a cancel. Closing the connections ends such a chore.
                await asyncio.wait(chores, timeout=_SECONDS_FOR_CHORES_TO_END)
                app.state.threads.close()
                app.state.database = None

    metrics = Metrics()
    middleware = [Middleware(Observe, metrics), Middleware(GZipMiddleware, minimum_size=16_384, compresslevel=1)]
    if settings.cors_origins:
        origins, methods = settings.cors_origins, ["GET", "POST"]
        middleware.append(Middleware(CORSMiddleware, origins, methods, ["*"], expose_headers=["X-Truncated"]))
    return Starlette(
        routes=[
            Route("/graphql", _graphql, methods=["GET", "POST"]),
            Route("/healthz", healthz),
            Route("/readyz", readyz),
            Route("/metrics", metrics.endpoint),
            *rest.routes,
            *sign_in.routes(settings),
            *web.routes,
        ],
        middleware=middleware,
        exception_handlers={LineageError: _refuse, HTTPException: _refuse, Exception: _refuse},
        lifespan=lifespan,
    )


async def _graphql(request: Request) -> Response:
    if request.method != "POST" and "query" not in request.query_params:
        return await web.page(request, "graphiql")
    return await graphql_endpoint(request)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}: {request.method} {request.url.path}"
        code = NotFound.code if error.status_code == NotFound.status else BadInput.code
        return json_response({"message": message, "code": code}, error.status_code, error.headers)
    return error_response(error if isinstance(error, LineageError) else LineageError("internal error"))
