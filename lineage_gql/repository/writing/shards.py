"""A wildcard table, such as `visits_*`, is fed by each table that it matches, whichever was stored first."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.entities import ANY_COLUMN, Account, ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.rules import RuleSet
from lineage_gql.repository.layout import IS_WILDCARD
from lineage_gql.repository.lookup_keys import end_of_range
from lineage_gql.repository.writing.derived_edges import add_derived_edges
from lineage_gql.repository.writing.node_set import NodeState
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.working_copy import WorkingCopy

PRODUCER = "wildcard"
_EVERY_COLUMN = ColumnMapping.of(ANY_COLUMN, ANY_COLUMN, binding=Binding.STAR)


class _Named(NamedTuple):
    key: int
    resource_key: int
    object_type: str
    object_id: str


async def link_shards(
    session: Transaction, account: Account, written: Collection[NodeState], rules: RuleSet, now: int
) -> None:
    """Link the wildcards among some saved nodes to all their shards, and the new shards to their wildcards."""
    relations = [node for node in written if node.object_type in RELATION_TYPES]
    new = [node for node in relations if node.stored is None]
    wildcards = [node for node in relations if node.object_id.endswith("*")]
    pairs: set[tuple[int, int]] = set()
    if new:
        pairs.update(_matches(new, await _stored_wildcards(session, {node.resource_key for node in new})))
    if wildcards:
        pairs.update(_matches(await _stored_under(session, wildcards), wildcards))
    if pairs:
        await add_derived_edges(WorkingCopy(session, account, now), PRODUCER, pairs, [_EVERY_COLUMN], rules)


async def _stored_wildcards(session: Transaction, resources: set[int]) -> list[_Named]:
    sql = f"""SELECT id, resource_id, object_type, object_id FROM nodes
        WHERE resource_id IN :resources AND {IS_WILDCARD}"""
    rows = map(_Named._make, await session.fetch(sql, resources=list(resources)))
    return [row for row in rows if row.object_type in RELATION_TYPES]


async def _stored_under(session: Transaction, wildcards: Sequence[NodeState]) -> list[_Named]:
    """Return the relations whose ids start as one of the wildcards' does."""
    select = ["coalesce(n.merged_into, n.id)", "n.resource_id", "n.object_type", "n.object_id"]
    source = """FROM ROWS(:ranges, resource_id bigint, low text, high text) AS wanted JOIN_IN_ORDER nodes n
        ON n.object_id >= wanted.low AND n.object_id < wanted.high AND n.resource_id = wanted.resource_id"""
    ranges = [(node.resource_key, node.object_id[:-1], end_of_range(node.object_id[:-1])) for node in wildcards]
    rows = map(_Named._make, await session.rows(select, source, ranges=ranges))
    return [row for row in rows if row.object_type in RELATION_TYPES]


def _matches(
    tables: Sequence[NodeState | _Named], wildcards: Sequence[NodeState | _Named]
) -> Iterator[tuple[int, int]]:
    """Yield the keys of each table and a wildcard that matches it. A * stands for the end of the last part alone."""
    by_prefix = {(wildcard.resource_key, wildcard.object_id[:-1]): wildcard.key for wildcard in wildcards}
    for length in {len(prefix) for _, prefix in by_prefix}:
        for table in tables:
            prefix, suffix = table.object_id[:length], table.object_id[length:]
            wildcard = by_prefix.get((table.resource_key, prefix))
            if wildcard and not any(mark in suffix for mark in ".:*"):
                yield table.key, wildcard
