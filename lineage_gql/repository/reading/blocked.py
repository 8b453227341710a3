"""Where rules have kept lineage out of a walk's way."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lineage_gql.model.kinds import Direction, FactKind, RuleKind
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import NODE_CLAIMS, NODE_FACTS

_MOST_NAMED = 5


class _Cut(NamedTuple):
    node_id: int
    name: str
    other_end: str
    last_seen: int  # of its producer's claim to the node


def cut_name(rule_uuid: str, direction: Direction) -> str:
    return f"{rule_uuid} {direction}"


async def cut_warnings(view: ReadView, nodes: Nodes, keys: Iterable[int], direction: Direction) -> list[str]:
    """Warn of each rule that hides what lies next to some of these nodes."""
    blocks = (RuleKind.BLOCK, RuleKind.BLOCK_EDGE)
    versions = [rule for rule in await view.every_rule() if rule.terms.kind in blocks and rule.updated_at <= view.until]
    rules = {cut_name(rule.uuid, direction): rule for rule in versions}
    if not rules:
        return []
    with_claim = view.visible.join_live(NODE_CLAIMS, "c.node_id = f.node_id AND c.producer_id = f.producer_id")
    source = view.visible.from_stored(NODE_FACTS, f"f.node_id IN :keys AND f.kind = {FactKind.CUT}", with_claim)
    by_rule = defaultdict(set)
    for cut in await view.named_rows(_Cut, ["f.node_id", "f.name", "f.value", "c.last_seen"], source, keys):
        rule = rules.get(cut.name)
        # A rule that is gone leaves a gap until the producer writes the node again.
        if rule and (rule.holds_at(view.until) or cut.last_seen <= (rule.removed_at or 0)):
            by_rule[rule].add((cut.node_id, cut.other_end))
    warnings = []
    for rule, cuts in by_rule.items():
        first = sorted(cuts)[:_MOST_NAMED]
        known = await nodes.load(key for key, _ in first)
        pairs = ((known[key].object_id, other) for key, other in first)
        edges = ", ".join(" > ".join(pair if direction is Direction.DOWNSTREAM else pair[::-1]) for pair in pairs)
        hides = "hides" if rule.holds_at(view.until) else "was removed, but until the next import still hides"
        warnings.append(f"{rule.in_words} {hides} lineage on the way, such as {edges}, and whatever lies beyond it")
    return sorted(warnings)
