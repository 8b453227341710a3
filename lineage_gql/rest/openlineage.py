"""OpenLineage's HTTP API."""

from functools import partial
from typing import Any

from typing_extensions import TypedDict

from lineage_gql.auth import INGESTERS
from lineage_gql.errors import BadInput, Forbidden, within
from lineage_gql.ingest.extracted import Extracted
from lineage_gql.ingest.openlineage.batches import add_event, without_parents
from lineage_gql.ingest.openlineage.events import Event
from lineage_gql.model.jobs import JOB
from lineage_gql.model.text import parse_json
from lineage_gql.rest.endpoint import Call, Endpoint
from lineage_gql.settings import Settings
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
    body = await call.body()
    extracted = await sized(
        len(body), lambda: _extract(parse_json(body, "the body"), is_batch, call.repository.settings)
    )
    if call.caller.resource_ids:
        await _leave_out_foreign_parents(call, extracted)
    await call.write(extracted.batches)
    count = len(extracted.batches)
    summary: Summary = {"received": count, "successful": count, "failed": 0}
    return {"status": "success", "summary": summary, "warnings": extracted.warnings}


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


def _extract(document: Any, is_batch: bool, settings: Settings) -> Extracted:
    if is_batch and not isinstance(document, list):
        raise BadInput("the body must be a JSON array of events")
    events = document if is_batch else [document]
    settings.enforce("max_bulk_items", len(events), "events")
    extracted = Extracted()
    for index, event in enumerate(events):
        with within(f"[{index}]" if is_batch else ""):
            add_event(extracted, event, settings)
    return extracted


endpoints = [
    Endpoint("POST", path, summary, partial(receive, is_batch=body is not Event), body, Receipt, INGESTERS)
    for path, summary, body in (
        ("/api/v1/lineage", "Store one OpenLineage event.", Event),
        ("/api/v1/lineage/batch", "Store OpenLineage events, all or none.", list[Event]),
    )
]
