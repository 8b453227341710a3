"""What the rules about hooks, Python, functions and the like find, and the losses that they all start from."""

from collections.abc import Iterable
from typing import NamedTuple

from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.verdict import Change
from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.model.kinds import Severity


class Loss(NamedTuple):
    """A column that is gone, or has a type of another family."""

    table: Entry
    column: str
    causes: set[Change]
    is_gone: bool

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.column}"

    def __str__(self) -> str:
        return f"{self.name}, which is {'gone' if self.is_gone else 'retyped'}"

    def is_in(self, code: str) -> bool:
        return bool(jinja.spells(code, self.column.rpartition(".")[2]))


def losses_of(table: Entry, effects: Effects | None) -> list[Loss]:
    if effects is None:
        return []
    retyped = sorted(effects.of_other_sort & effects.retyped.keys())
    gone = [Loss(table, column, causes, is_gone=True) for column, causes in effects.lost.items()]
    return gone + [Loss(table, column, effects.retyped[column], is_gone=False) for column in retyped]


class Findings:
    """Takes down what is found of one entry of the head."""

    def __init__(self, pr: PullRequest, entry: Entry, effects: Effects) -> None:
        self.pr, self.entry, self.effects = pr, entry, effects

    def breaks(self, reason: str, causes: Iterable[Change], through: Entry | None = None) -> None:
        key = through.unique_id if through and through is not self.entry else None
        self.effects.rate(Severity.BREAKING, reason, causes, key)

    def not_judged(self, reason: str, causes: Iterable[Change]) -> None:
        self.effects.doubt(reason, list(causes))

    def names(self, loss: Loss, subject: str = "") -> None:
        """Take down that the entry, or its `subject`, surely names a column. Only a run shows what a new type does."""
        if loss.is_gone:
            self.breaks(f"{subject}names {loss.name}", loss.causes, loss.table)
        else:
            self.not_judged(f"{subject}names {loss}", loss.causes)


def with_tables(sql: str, pr: PullRequest, entry: Entry) -> str:
    """Put the tables' names into SQL that `jinja.Reading` made of an entry's code."""
    sql = sql.replace("__place__.", "")
    for table in (entry, *pr.head.definitions.tables.parents(entry)):
        name = table.relation_name or (table.relation.dotted if table.relation else f"__dbt__cte__{table.name}")
        sql = sql.replace(table.placeholder, name)
        sql = sql.replace(jinja.THIS, name)  # the entry comes first
    return sql
