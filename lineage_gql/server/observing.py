"""What an operator watches: a log line and a few metrics for each request, and the probes of health."""

import asyncio
import logging
import os
import time
from datetime import UTC, datetime
from typing import Any

import orjson
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineage_gql.errors import Unavailable
from lineage_gql.secrets import mask
from lineage_gql.server.access import database_of
from lineage_gql.server.transport import json_response

logger = logging.getLogger("lineage_gql.requests")

SHARED_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # prometheus_client's own, read as it is imported
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_READY_WITHIN_SECONDS = 5


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._requests = Counter(
            "lineage_gql_requests", "Requests answered.", ["operation", "status"], registry=self._registry
        )
        self._errors = Counter(
            "lineage_gql_graphql_errors", "GraphQL answers with errors.", ["operation", "code"], registry=self._registry
        )
        self._seconds = Histogram(
            "lineage_gql_request_seconds", "Time to answer.", ["operation"], registry=self._registry, buckets=_SECONDS
        )

    def record(self, operation: str, status: int, error: str | None, seconds: float) -> None:
        self._requests.labels(operation, status).inc()
        self._seconds.labels(operation).observe(seconds)
        if error:
            self._errors.labels(operation, error).inc()

    def endpoint(self, request: Request) -> Response:
        registry = self._registry
        if SHARED_METRICS_VARIABLE in os.environ:  # whichever worker is asked answers for all
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class Observe:
    """Names a request by its route or its GraphQL fields, never by its URL or body, so no secret can reach a log."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500
        state = scope.setdefault("state", {})

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting_status)
        finally:
            seconds = time.perf_counter() - started
            names = sorted(state.get("fields", ())) or [getattr(scope.get("route"), "path_format", "unknown")]
            self._metrics.record(names[0] if len(names) == 1 else "several", status, state.get("error"), seconds)
            if logger.isEnabledFor(logging.INFO):
                facts = {"operation": ",".join(names), "status": status, "key": state.get("key_id")}
                facts |= {"error": state.get("error"), "ms": round(seconds * 1000, 1)}
                line = " ".join(f"{name}={value}" for name, value in facts.items() if value is not None)
                logger.info("%s %s", scope["method"], line, extra={"facts": {"method": scope["method"], **facts}})


class _TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record), is_message=True)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {"time": datetime.fromtimestamp(record.created, UTC), "level": record.levelname}
        line["process"] = record.process
        line |= getattr(record, "facts", None) or {"message": mask(record.getMessage(), is_message=True)}
        if record.exc_info:
            line["traceback"] = mask(self.formatException(record.exc_info), is_message=True)
        return orjson.dumps(line).decode()


def configure_logging(log_format: str) -> None:
    """For `serve`. An application that embeds the server keeps its own configuration."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if log_format == "json" else _TextLines("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("lineage_gql").setLevel(logging.WARNING if log_format == "off" else logging.INFO)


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
