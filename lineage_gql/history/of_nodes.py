"""How a node differs from itself a turn earlier."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineage_gql.history.logic import logic_differences
from lineage_gql.history.timeline import Difference, Turn
from lineage_gql.model.details import columns_in, owners_in
from lineage_gql.model.kinds import FactKind
from lineage_gql.model.kinds import LineageChangeKind as Kind
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.rows import FactRow, GraphRow, NodeClaimRow, NodeRow
from lineage_gql.sql.comparison import ColumnChange, ColumnDefinition, compare_columns

WATCHED_FACTS = (FactKind.PROPERTY, FactKind.OWNER, FactKind.COLUMNS, FactKind.DEFINITION, FactKind.SQL)


class NodeState(NamedTuple):
    row: NodeRow | None
    is_live: bool
    facts: list[FactRow]  # those that count, the latest word first

    def of_kind(self, *kinds: FactKind) -> list[FactRow]:
        return [fact for fact in self.facts if fact.kind in kinds]

    @property
    def owners(self) -> list[str]:
        return sorted({owner for fact in self.facts for owner in owners_in(fact.kind, fact.name, fact.value)})


def node_state(rows: Iterable[GraphRow], now: int) -> NodeState:
    standing = list(rows)
    node = next((row for row in standing if isinstance(row, NodeRow)), None)
    claimants = {row.producer_id for row in standing if isinstance(row, NodeClaimRow) and is_live(row, now)}
    facts = [row for row in standing if isinstance(row, FactRow)]
    counted = [fact for fact in facts if fact.kind == FactKind.PROPERTY or fact.producer_id in claimants]
    counted.sort(key=lambda fact: (-fact.revision, fact.value or "", fact.key))
    return NodeState(node, node is not None and is_live(node, now), counted)


def node_differences(turn: Turn[NodeState]) -> Iterator[Difference]:
    before, after = turn.before, turn.after
    if before.is_live and after.is_live:
        if before.facts != after.facts:
            logic = (state.of_kind(FactKind.DEFINITION, FactKind.SQL) for state in (before, after))
            yield from logic_differences(*logic)
            yield from _column_differences(before.of_kind(FactKind.COLUMNS), after.of_kind(FactKind.COLUMNS))
            yield from _owner_differences(before.owners, after.owners)
    elif after.is_live:
        yield Difference(Kind.NODE_ADDED, "came back" if before.row else "was added")
    elif before.is_live and turn.commit is None:
        yield Difference(Kind.NODE_LAPSED, "expired")
    elif before.is_live:
        how = "deleted" if after.row is None else "merged into another node" if after.row.merged_into else "retired"
        yield Difference(Kind.NODE_REMOVED, f"was {how}")


def _column_differences(before: list[FactRow], after: list[FactRow]) -> Iterator[Difference]:
    """Compare declared columns. Another spelling of a name or a type is no change, since producers differ in that."""
    if before == after:
        return
    old, new = ({column.name.lower(): column for column in columns_in(facts)} for facts in (before, after))
    typed = {key for key in old.keys() & new.keys() if old[key].type and new[key].type}
    listed, relisted = ([ColumnDefinition(key, column.type) for key, column in side.items()] for side in (old, new))
    for change, key, _ in compare_columns(listed, relisted, exactly_typed=typed):
        if key is None:  # their order, which producers do not agree on
            continue
        name = (new.get(key) or old[key]).name
        was, now = (side[key].type if key in side else None for side in (old, new))
        summary = {
            ColumnChange.REMOVED: f"lost the column {name}",
            ColumnChange.ADDED: f"gained the column {name}",
            ColumnChange.RETYPED: f"changed the type of {name} from {was} to {now}",
        }[change]
        yield Difference(Kind[change.value], summary, name, was, now, columns={key})


def _owner_differences(before: list[str], after: list[str]) -> Iterator[Difference]:
    if before != after:
        was, now = ", ".join(before), ", ".join(after)
        summary = f"passed from {was or 'nobody'} to {now or 'nobody'}"
        yield Difference(Kind.OWNERS_CHANGED, summary, before=was or None, after=now or None)
