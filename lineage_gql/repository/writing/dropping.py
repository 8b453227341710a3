"""A dropped relation loses the inputs that its producer gave it before."""

from collections.abc import Sequence

from lineage_gql.model.entities import Account
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.writing.retired import name_retired
from lineage_gql.repository.writing.steps import Work
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.working_copy import WorkingCopy


async def retire_inputs(session: Transaction, account: Account, works: Sequence[Work], now: int) -> None:
    """Remove the edges into each batch's dropped relations, but for those that the batches have just written."""
    for work in works:
        if work.batch.dropped:
            copy = WorkingCopy(session, account, now)
            await _retire_inputs(copy, work, works)
            await copy.save()


async def _retire_inputs(copy: WorkingCopy, work: Work, all_works: Sequence[Work]) -> None:
    await copy.nodes.load_refs(copy.session, work.batch.dropped)
    ids = {node.key: ref.object_id for ref in work.batch.dropped if (node := copy.nodes.find(ref))}
    await copy.edges.load_touching(copy.session, ids)
    written = {
        (other.ends[edge.source].key, other.ends[edge.destination].key, edge.edge_type, other.producer)
        for other in all_works
        for edge in other.batch.edges
    }
    stale = {
        claim.key
        for producer, claim in copy.edges
        if claim.destination_id in ids and _speaks_for(work.batch.producer, producer, ids[claim.destination_id])
    } - written
    removed = copy.edges.remove_where(lambda claim: claim.key in stale)
    await name_retired(copy, work.written, (), {claim.edge_key for claim in removed if is_live(claim, copy.now)})


def _speaks_for(producer: str, claimant: str, object_id: str) -> bool:
    """Say whether the claimant is the producer, or the one that holds its definition: PRODUCER:RESOURCE:TABLE."""
    return claimant == producer or (claimant.startswith(f"{producer}:") and claimant.endswith(f":{object_id}"))
