"""OpenLineage's HTTP API."""

from functools import partial
from typing import Any

from typing_extensions import TypedDict

from lineage_gql.auth import INGESTERS
from lineage_gql.errors import BadInput, within
from lineage_gql.ingest.extracted import Extracted
from lineage_gql.ingest.openlineage.batches import add_event
from lineage_gql.ingest.openlineage.events import Event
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
    await call.write(extracted.batches)
    count = len(extracted.batches)
    summary: Summary = {"received": count, "successful": count, "failed": 0}
    return {"status": "success", "summary": summary, "warnings": extracted.warnings}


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
