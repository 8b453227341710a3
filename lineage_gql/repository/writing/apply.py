"""Store batches. However many requests share a transaction, it takes the same few statements."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineage_gql.model.batch import Batch, NodeRef, Written
from lineage_gql.model.entities import Account
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.pacing import paced
from lineage_gql.repository.writing.author import Author, default_term, register_producers
from lineage_gql.repository.writing.merge import merge_nodes
from lineage_gql.repository.writing.node_set import NodeSet
from lineage_gql.repository.writing.snapshots import Snapshots
from lineage_gql.repository.writing.steps import Work, take_steps
from lineage_gql.settings import Settings


@dataclass(frozen=True, slots=True)
class WriteRequest:
    batches: Sequence[Batch]
    now: int
    echo: bool = False  # return the nodes and edges as stored


async def apply(
    session: Session, account: Account, requests: Sequence[WriteRequest], settings: Settings
) -> list[Written]:
    """The result is as if the requests had run one after another."""
    now = max(request.now for request in requests)
    batches = [batch for request in requests for batch in request.batches]
    producers = await register_producers(session, account, {batch.producer for batch in batches})
    snapshots = await Snapshots.load(session, batches, producers, now)
    refs = [await _distinct_refs(batch) for batch in batches]
    nodes = await NodeSet.load(session, account, [ref for group in refs for ref in group], now)

    results = [Written() for _ in requests]
    works = []
    refs_by_batch = iter(refs)
    for request, written in zip(requests, results, strict=True):
        for batch in request.batches:
            term = default_term(batch.lifetime, request.now, settings)
            author = Author(batch, producers[batch.producer], request.now, term, snapshots.kept(batch))
            work = Work(author, request.echo, written, [], {})
            await _resolve(work, next(refs_by_batch), nodes)
            works.append(work)
    await nodes.assign_keys(session)

    await take_steps(session, works, nodes)
    await nodes.save(session)
    for request, written in zip(requests, results, strict=True):
        await snapshots.retire(session, request.batches, written)
    await merge_nodes(session, _merges(works))
    return results


async def _distinct_refs(batch: Batch) -> dict[NodeRef, None]:
    refs: dict[NodeRef, None] = {}
    async for chunk in paced(batch.refs()):
        refs.update(dict.fromkeys(chunk))
    return refs


async def _resolve(work: Work, refs: dict[NodeRef, None], nodes: NodeSet) -> None:
    # Nodes first, so that a batch's edges find the view that it declares and make no table beside it.
    async for writes in paced(work.author.batch.nodes):
        work.nodes += [nodes.resolve_write(write, work.author.batch.producer) for write in writes]
    async for chunk in paced(refs):
        work.ends.update({ref: nodes.resolve(ref) for ref in chunk})


def _merges(works: list[Work]) -> list[tuple[int, int]]:
    return [
        (node.key, work.ends[write.same_as].key)
        for work in works
        for write, node in zip(work.author.batch.nodes, work.nodes, strict=True)
        if write.same_as
    ]
