"""Where rules have kept lineage out of a walk's way."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lineage_gql.errors import MOST_NAMED, some_of
from lineage_gql.model.entities import Node
from lineage_gql.model.facts import BlockedFact, FactKind, FactRow
from lineage_gql.model.kinds import Direction, RuleKind, Severity
from lineage_gql.model.rules import Rule
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import NODE_CLAIMS, NODE_FACTS
from lineage_gql.repository.rows import prefixed


async def blocked_warnings(view: ReadView, nodes: Nodes, keys: Iterable[int], direction: Direction) -> list[str]:
    """Warn of each rule that hides what lies next to some of these nodes."""
    warnings = []
    for rule, examples in (await blocked_routes(view, keys, direction)).items():
        first = sorted(examples)[:MOST_NAMED]
        known = await nodes.load(key for key, _ in first)
        pairs = ((known[key].object_id, other) for key, other in first)
        warnings.append(hidden_by(rule, view, (p if direction is Direction.DOWNSTREAM else p[::-1] for p in pairs)))
    return sorted(warnings)


def hidden_by(rule: Rule, view: ReadView, edges: Iterable[tuple[str, str]]) -> str:
    hides = "hides" if rule.holds_at(view.until) else "was removed, but until the next import still hides"
    examples = ", ".join(map(" > ".join, edges))
    return f"{rule.in_words} {hides} lineage on the way, such as {examples}, and whatever lies beyond it"


async def blocked_routes(view: ReadView, keys: Iterable[int], direction: Direction) -> dict[Rule, set[tuple[int, str]]]:
    """Return by rule the nodes that it has taken a neighbour from, each with the objectId of one."""
    blocks = (RuleKind.BLOCK, RuleKind.BLOCK_EDGE)
    versions = [rule for rule in await view.every_rule() if rule.terms.kind in blocks and rule.updated_at <= view.until]
    rules = {rule.uuid: rule for rule in versions}
    if not rules:
        return {}
    with_claim = view.visible.join_live(NODE_CLAIMS, "c.node_id = f.node_id AND c.producer_id = f.producer_id")
    source = view.visible.from_stored(NODE_FACTS, f"f.node_id IN :keys AND f.kind = {FactKind.CUT}", with_claim)
    by_rule = defaultdict(set)
    for last_seen, *fields in await view.rows(["c.last_seen", *prefixed("f", FactRow._fields)], source, keys):
        row = FactRow._make(fields)
        blocked = BlockedFact.decode(row)
        rule = rules.get(blocked.rule) if blocked.direction == direction else None
        # A rule that is gone leaves a gap until the producer writes the node again.
        if rule and (rule.holds_at(view.until) or last_seen <= (rule.removed_at or 0)):
            by_rule[rule].add((row.node_id, blocked.example))
    return by_rule


def collapsed_on_the_way(collapsed: Sequence[Node], worst: Severity | None = None) -> str:
    assets = "1 asset on the way is" if len(collapsed) == 1 else f"{len(collapsed):,} assets on the way are"
    rating = "" if worst is None else f"; the worst is {worst.name}"
    names = some_of(sorted(node.object_id for node in collapsed))
    return f"{assets} collapsed by a rule, and not listed or counted: {names}{rating}"
