"""Edges that no batch states, but that follow from what is stored."""

from collections.abc import Collection, Sequence

from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.expiry import Basis, Term
from lineage_gql.model.kinds import Completeness, EdgeType, LineageOrigin, LineageType, RuleKind
from lineage_gql.model.rules import RuleSet
from lineage_gql.model.times import FOREVER
from lineage_gql.repository.rows import EdgeRow
from lineage_gql.repository.writing.producers import register_producers
from lineage_gql.repository.writing.working_copy import WorkingCopy


async def add_derived_edges(
    copy: WorkingCopy,
    producer_name: str,
    pairs: Collection[tuple[int, int]],
    mappings: Sequence[ColumnMapping],
    rules: RuleSet,
) -> None:
    """Add the edges that are missing. They claim neither end, so each shows only while others keep both alive."""
    producer = (await register_producers(copy.session, copy.account, [producer_name]))[producer_name]
    if rules.has(RuleKind.BLOCK_EDGE):
        await copy.nodes.load(copy.session, (end for ends in pairs for end in ends))
        pairs = [ends for ends in pairs if not rules.blocking_edge(*(copy.nodes[end].identity for end in ends))]
    keys = [(source, destination, EdgeType.IS_DOWNSTREAM) for source, destination in sorted(pairs)]
    await copy.edges.load(copy.session, keys)
    term, is_custom, confidence = Term(FOREVER, Basis.GIVEN), 0, 1.0
    kinds = LineageType.DIRECT, LineageOrigin.QUERY_ANALYSIS
    completeness = Completeness.COMPLETE if mappings else Completeness.PARTIAL
    for key in keys:
        if producer_name not in copy.edges.claims_to(key):
            seen = copy.now, copy.now
            claim = EdgeRow(*key, producer, *term, *seen, is_custom, *kinds, confidence, completeness)
            copy.edges.put(producer_name, claim, list(mappings))
    await copy.save()
