"""Monte Carlo's push API. The 202 is sent after the commit."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from typing_extensions import TypedDict

from lineage_gql.auth import INGESTERS
from lineage_gql.errors import NotFound
from lineage_gql.ingest.push import batches
from lineage_gql.ingest.push.bodies import LineageBody, MetadataBody, QueryLogBody
from lineage_gql.ingest.sql.jobs import analyse_logs
from lineage_gql.model.batch import Batch, ResourceRef
from lineage_gql.model.text import check_name, parse_json
from lineage_gql.model.validation import validated
from lineage_gql.rest.endpoint import Call, Endpoint
from lineage_gql.sql_workers.analyst import Analyst
from lineage_gql.threads import in_thread
from lineage_gql.transport import printable, sized

Body = TypeVar("Body", LineageBody, MetadataBody, QueryLogBody)

_MOST_WARNINGS = 100


class Accepted(TypedDict):
    invocation_id: str


class LogsAccepted(Accepted):
    queries_received: int
    queries_unparsed: int
    warnings: list[str]


async def push_lineage(call: Call) -> Accepted:
    body = await _read(call, LineageBody)
    return await _store(call, body, [await in_thread(batches.lineage_batch, body, call.repository.settings)])


async def push_metadata(call: Call) -> Accepted:
    body = await _read(call, MetadataBody)
    return await _store(call, body, [await in_thread(batches.metadata_batch, body, call.repository.settings)])


async def push_query_logs(call: Call) -> LogsAccepted:
    body = await _read(call, QueryLogBody)
    read = await in_thread(batches.query_log_reading, body, call.repository.settings)
    analysis = partial(analyse_logs, read=read, producer=batches.QUERY_LOG_PRODUCER)
    extracted, unread = await Analyst(call.repository, call.request).run(analysis)
    return {
        **await _store(call, body, extracted.batches),
        "queries_received": len(body.events),
        "queries_unparsed": unread,
        "warnings": [printable(warning) for warning in extracted.warnings[:_MOST_WARNINGS]],
    }


async def not_offered(request: Request) -> Response:
    raise NotFound(
        f"{request.url.path} is not offered: lineage-gql takes lineage, metadata and querylogs, not ETL or BI"
    )


async def _read(call: Call, shape: type[Body]) -> Body:
    raw, settings = await call.body(), call.repository.settings
    body = await sized(len(raw), lambda: validated(shape, parse_json(raw, "the body")))
    settings.enforce("max_bulk_items", len(body.events), "events", "events")
    for kind in batches.resource_types(body).values():
        check_name(kind, "resource_type", settings, "max_type_bytes")
    await call.require_resources([ResourceRef(body.resource.uuid)] if body.resource else [])
    return body


async def _store(call: Call, body: LineageBody | MetadataBody | QueryLogBody, written: Sequence[Batch]) -> Accepted:
    types = batches.resource_types(body)
    await call.require_resources([ResourceRef(uuid) for uuid in types])
    await call.write(written)
    await call.repository.resources.learn_types(types)
    return {"invocation_id": str(uuid4())}


endpoints = [
    Endpoint("POST", f"/ingest/v1/{name}", f"Push {name}, as to Monte Carlo.", handle, body, answer, INGESTERS, 202)
    for name, handle, body, answer in (
        ("lineage", push_lineage, LineageBody, Accepted),
        ("metadata", push_metadata, MetadataBody, Accepted),
        ("querylogs", push_query_logs, QueryLogBody, LogsAccepted),
    )
]
routes = [Route(f"/ingest/v1/{kind}/{{rest:path}}", not_offered, methods=["POST"]) for kind in ("etl", "bi")]
