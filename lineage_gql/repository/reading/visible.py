"""Which rows count. Every read takes its FROM clauses for the graph's tables, and its test of liveness, from here."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from lineage_gql.model.entities import Claim
from lineage_gql.model.expiry import HIDDEN_BEFORE, HIDING
from lineage_gql.model.history import STILL_STANDS, Span
from lineage_gql.repository.layout import EXPIRES, column_names, past_of, primary_key, unindexed


class Expiring(Protocol):
    @property
    def expire_at(self) -> int: ...


def is_live(row: Expiring, now: int) -> bool:
    """Say whether a node or a claim that is already loaded still counts."""
    return row.expire_at > now


def live(alias: str) -> str:
    """Return `is_live` as an SQL condition on a row."""
    return f"{alias}.expire_at > :now"


def live_unindexed(alias: str) -> str:
    """Return `live` in a form that keeps the planner off the indexes of expiries."""
    return f"{unindexed(f'{alias}.expire_at')} > :now"


def hidden(alias: str) -> str:
    """Return SQL that says whether a block hides a node or an edge. Such a row is never `live`."""
    return f"{unindexed(f'{alias}.expire_at')} < {HIDDEN_BEFORE}"


def hiding_of(alias: str) -> str:
    """Return SQL for what a block has taken off a row's expiry."""
    return f"CASE WHEN {hidden(alias)} THEN {HIDING} ELSE 0 END"


def unhidden_expiry(alias: str) -> str:
    """Return SQL for the expiry that a node or an edge would have if nothing were blocked."""
    return f"{alias}.expire_at + {hiding_of(alias)}"


def live_if_shown(alias: str) -> str:
    return f"{unhidden_expiry(alias)} > :now"


def standing(claims: Iterable[Claim], now: int) -> list[Claim]:
    """Return one live claim for each producer. With none, the last to lapse: a write may show what it retired."""
    ordered = sorted(claims)
    by_producer: dict[str, Claim] = {}
    for claim in ordered:
        if is_live(claim, now):
            earlier = by_producer.get(claim.producer)
            by_producer[claim.producer] = earlier.plus(claim) if earlier else claim
    return list(by_producer.values()) or sorted(ordered, key=lambda claim: claim.expire_at)[-1:]


def producer_of(alias: str) -> str:
    """Return SQL for the key of the producer of a row, whichever of its claimants wrote it."""
    return f"(SELECT coalesce(who.base_id, who.id) FROM producers who WHERE who.id = {alias}.producer_id)"


def same_producer(one: str, other: str) -> str:
    """Return SQL that says whether two rows are of one producer. Most have one claimant, and need no look-up."""
    return f"({one}.producer_id = {other}.producer_id OR {producer_of(one)} = {producer_of(other)})"


class GraphTable(NamedTuple):
    """One of the graph's tables, and what a statement calls it."""

    name: str
    alias: str

    def called(self, alias: str) -> "GraphTable":
        return GraphTable(self.name, alias)


NODES = GraphTable("nodes", "n")
NODE_CLAIMS = GraphTable("node_claims", "c")
NODE_FACTS = GraphTable("node_facts", "f")
EDGES = GraphTable("edges", "e")
EDGE_COLUMNS = GraphTable("edge_columns", "c")
OUTPUT_COLUMNS = GraphTable("output_columns", "o")


class Visible:
    """The rows that one request sees. "Stored" ones are all of them, expired or not.

    A `where` names its own table alone, so that it can be repeated inside each arm of a union. A FROM clause ends in a
    condition, which the caller may continue with AND.
    """

    has_column_links = True

    def __init__(self, now: int) -> None:
        self._now = now

    def is_live(self, row: Expiring) -> bool:
        return is_live(row, self._now)

    def from_stored(self, table: GraphTable, where: str, *joins: str) -> str:
        return f"FROM {table.name} {table.alias} {' '.join(joins)} WHERE {where}"

    def from_live(self, table: GraphTable, where: str, *joins: str) -> str:
        return self.from_stored(table, f"{where} AND {live(table.alias)}", *joins)

    def from_facts_of_account(self, where: str) -> str:
        """Select the facts `f` of all the account's live nodes."""
        return self.from_stored(
            NODE_FACTS, where, self.join_live(NODES, "n.id = f.node_id AND n.account_id = :account")
        )

    def from_expired_nodes(self, where: str) -> str:
        """Select the expired nodes `n` through a narrow index, which spares a walk the table's wide rows."""
        return f"FROM nodes n INDEXED BY nodes_that_expire WHERE {where} AND n.{EXPIRES} AND n.expire_at <= :now"

    def from_hidden_edges(self) -> str:
        """Select the edges `e` of any account that are live now but hidden, through the index of expiries."""
        return f"FROM edges e WHERE e.{EXPIRES} AND e.expire_at < {HIDDEN_BEFORE} AND e.expire_at > :now - {HIDING}"

    def join_stored(self, table: GraphTable, on: str) -> str:
        return f"JOIN_IN_ORDER {table.name} {table.alias} ON {on}"

    def separate_joins(self, table: GraphTable, on: str) -> list[str]:
        """Return joins whose results add up to that of `join_stored`. SQLite may turn a join to a union round."""
        return [self.join_stored(table, on)]

    def join_live(self, table: GraphTable, on: str) -> str:
        return self.join_stored(table, f"{on} AND {live(table.alias)}")


class VisibleInPast(Visible):
    """The rows as they stood at a past moment, whose time is `:now`.

    Over a longer span it shows every row that stood at any time in it, in the version that lasted longest, or else in
    its last. So whatever was live at some time in the span is live.
    """

    has_column_links = False

    def __init__(self, span: Span) -> None:
        super().__init__(span.start)
        self._is_one_state = span.first_commit == span.last_commit

    def from_stored(self, table: GraphTable, where: str, *joins: str) -> str:
        return self.from_versions(table, f"{where}{self._is_shown(table)}", *joins)

    def from_versions(self, table: GraphTable, where: str, *joins: str) -> str:
        """Select every version that stood in the span, with its `since` and `until`."""
        versions = _versions(table, f"WHERE {where} AND {_stood(table)}", f"WHERE {where} AND {_stood_in_past(table)}")
        return f"FROM {versions} {' '.join(joins)} WHERE true"

    def from_expired_nodes(self, where: str) -> str:
        return self.from_stored(NODES, f"{where} AND NOT {live_unindexed('n')}")

    def join_stored(self, table: GraphTable, on: str) -> str:
        return self.join_versions(table, f"{on}{self._is_shown(table)}")

    def join_versions(self, table: GraphTable, on: str) -> str:
        """Join arms that have no conditions of their own, so that each database looks up `on` inside them."""
        return f"JOIN_IN_ORDER {_versions(table)} ON {on} AND {_stood_in_past(table)}"

    def separate_joins(self, table: GraphTable, on: str) -> list[str]:
        shown = f"{on}{self._is_shown(table)}"
        return [
            f"JOIN_IN_ORDER {table.name} {table.alias} ON {shown} AND {_stood(table)}",
            f"JOIN_IN_ORDER {past_of(table.name)} {table.alias} ON {shown} AND {_stood_in_past(table)}",
        ]

    def expiring_in_span(self, table: GraphTable, column: str) -> str:
        """Return a query for a column of the account's claims whose time ran out after `:now`, and by `:end`."""
        in_span = "x.expire_at > :now AND x.expire_at <= :end"
        return f"""SELECT x.{column} FROM {table.name} x JOIN_IN_ORDER producers p ON p.id = x.producer_id
                WHERE x.{EXPIRES} AND {in_span} AND p.account_id = :account
            UNION SELECT x.{column} FROM {past_of(table.name)} x
                WHERE x.account_id = :account AND x.until > :first_commit AND {in_span}"""

    def _is_shown(self, table: GraphTable) -> str:
        """Return further conditions, which leave one version of each row."""
        if self._is_one_state:
            return ""
        rival, alias = table.called("rival"), table.alias
        order = [name for name in ("expire_at", "since") if name in column_names(table.name)]
        ours, theirs = (", ".join(f"{owner}.{name}" for name in order) for owner in (alias, rival.alias))
        same_key = " AND ".join(f"rival.{name} = {alias}.{name}" for name in primary_key(table.name))
        return "".join(
            f" AND (SELECT 1 FROM {name} rival WHERE {same_key} AND {stood} AND ({theirs}) > ({ours}) LIMIT 1) IS NULL"
            for name, stood in ((table.name, _stood(rival)), (past_of(table.name), _stood_in_past(rival)))
        )


def _stood(table: GraphTable) -> str:
    return f"{unindexed(f'{table.alias}.since')} <= :last_commit"


def _stood_in_past(table: GraphTable) -> str:
    return f"{_stood(table)} AND {unindexed(f'{table.alias}.until')} > :first_commit"


def _versions(table: GraphTable, of_standing: str = "", of_past: str = "") -> str:
    """Return a union of a table's standing and past rows, under the table's alias."""
    columns, alias = ", ".join(column_names(table.name)), table.alias
    # With the cast, both arms have one affinity, without which SQLite does not look inside them.
    return f"""(SELECT {columns}, CAST({STILL_STANDS} AS bigint) AS until FROM {table.name} {alias} {of_standing}
        UNION ALL SELECT {columns}, until FROM {past_of(table.name)} {alias} {of_past}) AS {alias}"""
