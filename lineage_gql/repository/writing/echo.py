"""Show a caller the node or edge that it wrote, as its own write left it, with no further query."""

from lineage_gql import mcon
from lineage_gql.model.entities import Node
from lineage_gql.repository.reading.visible import standing
from lineage_gql.repository.rows import as_claim, as_edge
from lineage_gql.repository.writing.node_set import NodeState
from lineage_gql.repository.writing.steps import NodeStep, Step, Work
from lineage_gql.repository.writing.working_copy import WorkingCopy


def echo(copy: WorkingCopy, step: Step) -> None:
    """Add what the step has just written to its request's answer."""
    work = step.work
    if isinstance(step, NodeStep):
        work.written.nodes.append(_echo_node(copy, step.node, work))
    else:
        source, destination = _echo_node(copy, step.source, work), _echo_node(copy, step.destination, work)
        work.written.edges.append(as_edge(source, destination, copy.edges.claims_to(step.key), work.request.now))


def _echo_node(copy: WorkingCopy, node: NodeState, work: Work) -> Node:
    claims = (as_claim(claim, producer) for producer, claim in node.claims.items())
    work.written.node_claims[node.key] = standing(claims, work.request.now)
    identity = node.resource_uuid, node.object_type, node.object_id
    minted = mcon.mint(copy.account.uuid, *identity)
    return Node(node.key, minted, *identity, node.name or node.object_id, node.table_type, node.expire_at)
