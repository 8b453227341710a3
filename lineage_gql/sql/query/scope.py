"""What one place in a query can see."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.sql.query.dialect_rules import DialectRules
from lineage_gql.sql.query.findings import Failure, Findings
from lineage_gql.sql.query.relation import Flow, Relation


class Source(NamedTuple):
    """One item of a FROM clause."""

    alias: str
    relation: Relation
    is_function: bool = False


class Cte(NamedTuple):
    relation: Relation
    failures: dict[Failure, None]  # which become those of whatever reads it


class Meaning(Enum):
    """What a name means that is a result column's, and is or may be a source column's too."""

    COLUMN = auto()  # the source column, if there is one
    ALIAS = auto()
    KNOWN_COLUMN_TOO = auto()
    BOTH = auto()


class Alias(NamedTuple):
    flow: Flow
    meaning: Meaning


@dataclass
class Scope:
    findings: Findings
    rules: DialectRules
    follow: Callable[[exp.Expr, "Scope"], Relation]  # traces a subquery
    outer: "Scope | None" = None
    ctes: Mapping[str, Cte] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    join_keys: dict[str, Flow] = field(default_factory=dict)  # the columns that USING or NATURAL makes one
    star: Relation = field(default_factory=Relation)  # what a bare * stands for
    aliases: Mapping[str, Alias] = field(default_factory=dict)
    windows: dict[str, Flow] = field(default_factory=dict)
    is_beside: bool = False  # seen from a subquery in its FROM clause, which reads it only as a last resort

    def inner(self) -> "Scope":
        return Scope(self.findings, self.rules, self.follow, self, self.ctes)

    def over(self, relation: Relation, alias: str = "") -> "Scope":
        """Return a scope inside this one that reads a single relation."""
        return replace(self.inner(), sources=[Source(alias, relation)], star=relation)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def known(self, name: str) -> list[Flow]:
        """Return the flow of each column of this name that its own sources are known to have."""
        if name in self.join_keys:
            return [self.join_keys[name]]
        return [flow for source in self.sources if (flow := source.relation.known(name)) is not None]

    def open_relations(self) -> list[Relation]:
        return [source.relation for source in self.sources if source.relation.is_open]
