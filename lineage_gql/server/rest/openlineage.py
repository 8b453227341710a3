"""OpenLineage's HTTP API."""

from functools import partial
from typing import Any

from typing_extensions import TypedDict

from lineage_gql.errors import BadInput, Forbidden
from lineage_gql.importers.extracted import Extracted
from lineage_gql.importers.openlineage.batches import analyse_each, joined, read_each, without_parents
from lineage_gql.importers.openlineage.events import Event
from lineage_gql.importers.openlineage.outcomes import carries_sql
from lineage_gql.importers.openlineage.repeats import KnownEvents, Sighting, sighting_of
from lineage_gql.model.node_types import JOB
from lineage_gql.model.text import parse_json
from lineage_gql.server.access import INGESTERS
from lineage_gql.server.rest.endpoint import Call, Endpoint
from lineage_gql.server.sql_workers.pool import analyse_sql
from lineage_gql.server.transport import in_thread_if_large
from lineage_gql.settings import Settings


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
    written = await call.write(extracted.batches, are_checked=True)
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
    document = await in_thread_if_large(len(body), lambda: parse_json(body, "the body"))
    if is_batch and not isinstance(document, list):
        raise BadInput("the body must be a JSON array of events")
    events = document if is_batch else [document]
    settings.enforce("max_bulk_items", len(events), "events")
    known: KnownEvents = call.request.app.state.known_events
    account = call.caller.account.key
    sightings, read = await in_thread_if_large(len(body), lambda: _recall(events, known, account, settings))
    new = {index: event for index, event in enumerate(events) if index not in read}
    if any(map(carries_sql, new.values())):
        job = partial(analyse_each, events=new, is_batch=is_batch, settings=settings)
        fresh = await analyse_sql(job, call.repository, call.request)
    else:
        fresh = await in_thread_if_large(len(body), lambda: read_each(new, is_batch, settings))

    def remember() -> None:
        for index, extracted in fresh.items():
            # A warning may be of a limit, which the next run need not meet.
            if (sighting := sightings[index]) and not extracted.warnings:
                known.remember(account, sighting, *extracted.batches)

    await in_thread_if_large(len(body), remember)
    return joined(read | fresh)


def _recall(
    events: list[Any], known: KnownEvents, account: int, settings: Settings
) -> tuple[list[Sighting | None], dict[int, Extracted]]:
    """Split each event, and return by index what the known ones come to."""
    sightings, read = [sighting_of(event, settings) for event in events], {}
    for index, sighting in enumerate(sightings):
        if sighting and (batch := known.recall(account, sighting)):
            read[index] = Extracted([batch])
    return sightings, read


endpoints = [
    Endpoint("POST", path, summary, partial(receive, is_batch=body is not Event), body, Receipt, INGESTERS)
    for path, summary, body in (
        ("/api/v1/lineage", "Store one OpenLineage event.", Event),
        ("/api/v1/lineage/batch", "Store OpenLineage events, all or none.", list[Event]),
    )
]
