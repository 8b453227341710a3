"""Which rows count. Every read takes its FROM clauses for the graph's tables, and its test of liveness, from here."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from lineage_gql.model.entities import Claim
from lineage_gql.repository.hints import unindexed
from lineage_gql.repository.tables import EXPIRES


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


def standing(claims: Iterable[Claim], now: int) -> list[Claim]:
    """Return the live claims, by producer. With none, return the last to lapse: a write may show what it retired."""
    ordered = sorted(claims)
    live_claims = [claim for claim in ordered if is_live(claim, now)]
    return live_claims or sorted(ordered, key=lambda claim: claim.expire_at)[-1:]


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

    def __init__(self, now: int) -> None:
        self._now = now

    def is_live(self, row: Expiring) -> bool:
        return is_live(row, self._now)

    def from_stored(self, table: GraphTable, where: str, *joins: str) -> str:
        return f"FROM {table.name} {table.alias} {' '.join(joins)} WHERE {where}"

    def from_live(self, table: GraphTable, where: str, *joins: str) -> str:
        return self.from_stored(table, f"{where} AND {live(table.alias)}", *joins)

    def from_expired_nodes(self, where: str) -> str:
        """Select the expired nodes `n` through a narrow index, which spares a walk the table's wide rows."""
        return f"FROM nodes n INDEXED BY nodes_that_expire WHERE {where} AND n.{EXPIRES} AND n.expire_at <= :now"

    def join_stored(self, table: GraphTable, on: str) -> str:
        return f"JOIN_IN_ORDER {table.name} {table.alias} ON {on}"

    def join_live(self, table: GraphTable, on: str) -> str:
        return self.join_stored(table, f"{on} AND {live(table.alias)}")

    def left_join_stored(self, table: GraphTable, on: str) -> str:
        return f"LEFT JOIN {table.name} {table.alias} ON {on}"
