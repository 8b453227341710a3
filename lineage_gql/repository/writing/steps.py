"""Apply each node and edge of some batches in order, saving edges and facts a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from lineage_gql.model.batch import EdgeWrite, NodeRef, NodeWrite, Written
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.pacing import Overlap
from lineage_gql.repository.rows import as_edge
from lineage_gql.repository.writing.author import Author
from lineage_gql.repository.writing.edge_set import EdgeSet
from lineage_gql.repository.writing.fact_set import FactSet, has_facts
from lineage_gql.repository.writing.node_set import NodeSet, NodeState

_STEPS_AT_ONCE = 4000
_MOST_STEPS_AT_ONCE = 4900  # still one statement


@dataclass(slots=True)
class Work:
    """A batch with its references resolved."""

    author: Author
    echo: bool
    written: Written
    nodes: list[NodeState]
    ends: dict[NodeRef, NodeState]


_Step = tuple[Work, NodeWrite | EdgeWrite, NodeState, NodeState]  # a node stands as both of its ends


async def take_steps(session: Session, works: list[Work], nodes: NodeSet) -> None:
    async with Overlap() as saving:
        for steps in _in_chunks(_steps(works)):
            await _take_chunk(session, steps, nodes, saving)


def _steps(works: list[Work]) -> Iterator[_Step]:
    for _, of_one_request in groupby(works, lambda work: id(work.written)):
        named, ends, edges = set[NodeState](), set[NodeState](), set[int]()
        for work in of_one_request:
            batch = work.author.batch
            for write, node in zip(batch.nodes, work.nodes, strict=True):
                yield work, write, node, node
            for edge in _in_index_order(batch.edges, work.ends):
                source, destination = work.ends[edge.source], work.ends[edge.destination]
                edges.add((source.key << 64 | destination.key) << 2 | edge.edge_type)
                yield work, edge, source, destination
            named.update(work.nodes)
            ends.update(work.ends.values())
        written = work.written
        written.nodes_named, written.nodes_written, written.edges_written = len(named), len(named | ends), len(edges)


def _in_index_order(edges: Sequence[EdgeWrite], ends: dict[NodeRef, NodeState]) -> Sequence[EdgeWrite]:
    """So that a large batch fills each page of the table once. Writes to one edge keep their order."""
    return sorted(edges, key=lambda edge: ends[edge.source].key) if len(edges) > _STEPS_AT_ONCE else edges


def _in_chunks(steps: Iterator[_Step]) -> Iterator[list[_Step]]:
    """Cut between sources where it can, so that a chunk of new edges need not read what the last one wrote."""
    chunk: list[_Step] = []
    for step in steps:
        if len(chunk) >= _STEPS_AT_ONCE and (step[2] is not chunk[-1][2] or len(chunk) >= _MOST_STEPS_AT_ONCE):
            yield chunk
            chunk = []
        chunk.append(step)
    yield chunk


async def _take_chunk(session: Session, steps: list[_Step], nodes: NodeSet, saving: Overlap) -> None:
    # A node that is new has nothing stored, until an earlier chunk has written from it.
    edge_keys = {
        (s.key, d.key, write.edge_type)
        for _, write, s, d in steps
        if isinstance(write, EdgeWrite) and (s.has_saved_edges or None not in (s.stored_expiry, d.stored_expiry))
    }
    described = {node.key for _, write, node, _ in steps if isinstance(write, NodeWrite) and has_facts(write)}
    if edge_keys or described:
        await saving.finish()
    edges, facts = await EdgeSet.load(session, sorted(edge_keys)), await FactSet.load(session, described)

    for work, write, source, destination in steps:
        author = work.author
        if isinstance(write, NodeWrite):
            nodes.write(source, write, author)
            facts.write(source.key, write, author)
        else:
            term = edges.write((source.key, destination.key, write.edge_type), write, author)
            nodes.keep_alive(source, term, author)
            nodes.keep_alive(destination, term, author)
        if work.echo:
            _echo(work, write, source, destination, nodes, edges)
    for _, write, source, _ in steps:
        source.has_saved_edges |= isinstance(write, EdgeWrite)

    async def save() -> None:
        await edges.save(session)
        await facts.save(session)

    await saving.start(save, is_last=len(steps) < _STEPS_AT_ONCE)


def _echo(
    work: Work, write: NodeWrite | EdgeWrite, source: NodeState, destination: NodeState, nodes: NodeSet, edges: EdgeSet
) -> None:
    written, now = work.written, work.author.now
    written.node_claims |= {end.key: nodes.standing_claims(end, now) for end in (source, destination)}
    if isinstance(write, NodeWrite):
        written.nodes.append(nodes.as_node(source))
    else:
        claims = edges.claims[source.key, destination.key, write.edge_type]
        written.edges.append(as_edge(nodes.as_node(source), nodes.as_node(destination), claims, now))
