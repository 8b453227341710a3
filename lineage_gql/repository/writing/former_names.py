"""Find the nodes that a family of producers stored under a node's former names, or under its partitions' names."""

from collections.abc import Sequence

from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.batch import producer_family
from lineage_gql.model.names import without_partition
from lineage_gql.repository.lookup_keys import end_of_range
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.writing.node_set import NodeState
from lineage_gql.repository.writing.steps import Work
from lineage_gql.repository.writing.working_copy import WorkingCopy

_PARTITIONS = """SELECT n.id, n.object_id FROM ROWS(:ranges, low text, high text, resource_id bigint) AS wanted
    JOIN_IN_ORDER nodes n ON n.object_id >= wanted.low AND n.object_id < wanted.high
        AND n.resource_id = wanted.resource_id AND n.merged_into IS NULL"""


async def former_nodes(copy: WorkingCopy, works: Sequence[Work]) -> list[tuple[int, int]]:
    """Return the key of each node to merge, with that of the node that it becomes."""
    merges: list[tuple[int, int]] = []
    wholes: dict[tuple[int, str], tuple[NodeState, str]] = {}  # by resource and id, with the writer's family
    for work in works:
        for write, node in zip(work.batch.nodes, work.nodes, strict=True):
            if write.has_partitions:
                whole = copy.nodes.resource_key(write.ref), write.ref.object_id
                wholes[whole] = node, producer_family(work.batch.producer)
            for former in filter(None, map(copy.nodes.stored_under, write.formerly)):
                if not former.merged_into:
                    merges.append((former.key, node.key))
                elif node.stored is None and not write.same_as:
                    merges.append((node.key, former.merged_into))
    return [*merges, *await _partitions(copy, wholes)] if wholes else merges


async def _partitions(copy: WorkingCopy, wholes: dict[tuple[int, str], tuple[NodeState, str]]) -> list[tuple[int, int]]:
    ranges = [
        (object_id + mark, end_of_range(object_id + mark), resource) for resource, object_id in wholes for mark in "/$"
    ]
    found: dict[int, str] = {}
    for chunk in chunks(ranges):
        for key, object_id in await copy.session.fetch(_PARTITIONS, ranges=chunk):
            if without_partition(object_id) != object_id:
                found[key] = without_partition(object_id)
    await copy.nodes.load(copy.session, found)
    merges = []
    for key, whole_id in found.items():
        part = copy.nodes[key]
        if (part.resource_key, whole_id) in wholes and part.object_type in {"file", *RELATION_TYPES}:
            whole, family = wholes[part.resource_key, whole_id]
            if family in map(producer_family, part.claims):
                merges.append((key, whole.key))
    return merges
