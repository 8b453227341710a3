"""What fills a stage or an external table fills its files, whichever was stored first."""

from collections.abc import Collection

from lineage_gql.model.entities import EXTERNAL, Account
from lineage_gql.model.rules import RuleSet
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.writing.derived_edges import add_derived_edges
from lineage_gql.repository.writing.node_set import NodeState
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.working_copy import WorkingCopy

PRODUCER = "location"
_PLACES = ("file", "topic", "stage")


async def link_locations(
    session: Transaction, account: Account, written: Collection[NodeState], rules: RuleSet, now: int
) -> None:
    """Link each stage and external table among some saved nodes to its files, if a table or a job fills it."""
    keys = {
        node.key for node in written if node.object_type == "stage" or EXTERNAL in (node.table_type, node.object_type)
    }
    if not keys:
        return
    copy = WorkingCopy(session, account, now)
    await copy.edges.load_touching(session, keys)
    edges = {(claim.source_id, claim.destination_id) for _, claim in copy.edges if is_live(claim, now)}
    await copy.nodes.load(session, {end for edge in edges for end in edge})
    places = {end for edge in edges for end in edge if copy.nodes[end].object_type in _PLACES}
    filled = {destination for source, destination in edges if source not in places} & keys
    # An import that holds both the CREATE and the write has linked the very folder that is meant.
    linked = {source for source, destination in edges if copy.nodes[destination].object_type in ("file", "topic")}
    unlinked = filled - linked
    if pairs := {(holder, place) for place, holder in edges if holder in unlinked and place in places} - edges:
        await add_derived_edges(copy, PRODUCER, pairs, [], rules)
