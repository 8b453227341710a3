"""Apply rules to the requests of a write, and mark the nodes beside what they keep out."""

from dataclasses import replace
from functools import partial

from lineage_gql.model.entities import Account, Property
from lineage_gql.model.kinds import Direction, FactKind, RuleKind
from lineage_gql.model.rewriting import Rewriter
from lineage_gql.model.rules import RuleSet
from lineage_gql.repository.directory import Directory
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.reading.cuts import cut_name
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.rows import FactKey
from lineage_gql.repository.writing.steps import ByRules, WriteRequest
from lineage_gql.repository.writing.working_copy import WorkingCopy
from lineage_gql.threads import in_thread

_MOST_REWRITTEN_ON_THE_LOOP = 1000  # nodes and edges, times rules


async def under_rules(session: Session, account: Account, request: WriteRequest, rules: RuleSet) -> WriteRequest:
    """Return a request as the rules leave it, with what they did counted in its answer."""
    if not rules.has(RuleKind.BLOCK, RuleKind.RENAME, RuleKind.BLOCK_EDGE):
        return request
    batches = request.batches
    resources = {ref for batch in batches for ref in (*batch.resources(), *(d.resource for d in batch.dropped))}
    directory = await Directory.load(session, account, resources)
    rewriter = Rewriter(rules, {ref: directory.uuid_of(ref) for ref in resources}, partial(is_live, now=request.now))

    def rewrite() -> WriteRequest:
        rewritten = list(map(rewriter.rewritten, batches))
        counts = len(rewriter.blocked_nodes), len(rewriter.blocked_edges), len(rewriter.renamed_nodes)
        return replace(request, batches=rewritten, by_rules=ByRules(*counts))

    is_large = sum(batch.size for batch in batches) * len(rules.rules) > _MOST_REWRITTEN_ON_THE_LOOP
    return await in_thread(rewrite) if is_large else rewrite()


def mark_cut(copy: WorkingCopy, node: int, producer: int, rule: str, direction: Direction, other_end: str) -> FactKey:
    """Note that a rule keeps out a neighbour. The first one's name stays, so that later ones add no history."""
    name = cut_name(rule, direction)
    example = copy.facts.value(node, FactKind.CUT, producer, name) or other_end
    return copy.facts.say(node, FactKind.CUT, Property(name, example), producer)
