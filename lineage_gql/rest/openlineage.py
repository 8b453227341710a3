"""OpenLineage's HTTP API."""

from functools import partial

from typing_extensions import TypedDict

from lineage_gql.auth import INGESTERS
from lineage_gql.errors import BadInput, Forbidden
from lineage_gql.ingest.extracted import Extracted
from lineage_gql.ingest.openlineage.batches import analyse_events, read_events, without_parents
from lineage_gql.ingest.openlineage.events import Event
from lineage_gql.ingest.openlineage.job_sql import carries_sql
from lineage_gql.model.jobs import JOB
from lineage_gql.model.text import parse_json
from lineage_gql.rest.endpoint import Call, Endpoint
from lineage_gql.sql_workers.analyst import Analyst
from lineage_gql.transport import sized


class Summary(TypedDict):
    received: int
    successful: int
    failed: int


class Receipt(TypedDict):
    status: str
    summary: Summary
    warnings: list[str]


async def receive(call: Call, is_batch: bool) -> Receipt:
    extracted = await _read(call, is_batch)
    if call.caller.resource_ids:
        await _leave_out_foreign_parents(call, extracted)
    written = await call.write(extracted.batches)
    count = len(extracted.batches)
    summary: Summary = {"received": count, "successful": count, "failed": 0}
    return {"status": "success", "summary": summary, "warnings": [*extracted.warnings, *written.remarks]}


async def _leave_out_foreign_parents(call: Call, extracted: Extracted) -> None:
    """Let a key that is held to some resources report a run that a scheduler in another one started."""
    own = {node.ref for batch in extracted.batches for node in batch.nodes}
    parents = {ref for batch in extracted.batches for ref in batch.refs() if ref.object_type == JOB} - own
    foreign = set()
    for resource in sorted({ref.resource for ref in parents}, key=lambda resource: resource.label):
        try:
            await call.require_resources([resource])
        except Forbidden as refusal:
            foreign |= {ref for ref in parents if ref.resource == resource}
            extracted.warnings.append(f"{refusal}, so its jobs are left out")
    extracted.batches = [without_parents(batch, foreign) for batch in extracted.batches]


async def _read(call: Call, is_batch: bool) -> Extracted:
    body, settings = await call.body(), call.repository.settings
    document = await sized(len(body), lambda: parse_json(body, "the body"))
    if is_batch and not isinstance(document, list):
        raise BadInput("the body must be a JSON array of events")
    events = document if is_batch else [document]
    settings.enforce("max_bulk_items", len(events), "events")
    if any(map(carries_sql, events)):
        job = partial(analyse_events, events=events, is_batch=is_batch, settings=settings)
        return await Analyst(call.repository, call.request).run(job)
    return await sized(len(body), lambda: read_events(events, is_batch, settings))


endpoints = [
    Endpoint("POST", path, summary, partial(receive, is_batch=body is not Event), body, Receipt, INGESTERS)
    for path, summary, body in (
        ("/api/v1/lineage", "Store one OpenLineage event.", Event),
        ("/api/v1/lineage/batch", "Store OpenLineage events, all or none.", list[Event]),
    )
]
