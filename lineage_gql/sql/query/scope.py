"""What one place in a query can see, and what has been found out about the query so far."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.dialect_rules import Habits
from lineage_gql.sql.query.findings import Failure, Watcher, counted
from lineage_gql.sql.query.relation import Flow, Origin, Relation


@dataclass
class Findings:
    tables: dict[TableName, None] = field(default_factory=dict)
    named: set[Origin] = field(default_factory=set)  # by the text, whether or not they reach the result
    fixed: set[Origin] = field(default_factory=set)  # taken by a * into a shape that cannot change
    doubts: dict[str, None] = field(default_factory=dict)  # why some use of a source may be missing
    failures: dict[Failure, None] = field(default_factory=dict)
    loop_variables: set[int] = field(default_factory=set)  # the ids of the names that are no columns
    watcher: Watcher = field(default_factory=Watcher)

    def doubt(self, reason: str) -> None:
        self.doubts[reason] = None

    def fail(self, failure: Failure) -> None:
        self.failures[failure] = None

    def name(self, flow: Flow) -> Flow:
        """Note that the text names a column, and return its flow."""
        self.named.update(origin for origin, link in flow.items() if link.lends_name)
        return flow

    def rename(self, relation: Relation, names: Sequence[str]) -> Relation:
        """Return a relation with its first columns called by these names, which fixes their places."""
        if not names:
            return relation
        if relation.open_tables:
            self.doubt(f"the unknown columns of {relation.open_tables[0].dotted} are taken by position")
            self.fixed |= relation.vital_origins()
            return replace(relation, columns=[(name.lower(), relation.everything()) for name in names])
        if relation.width is not None and relation.width < len(names):
            message = f"gives {len(names)} names to {counted(relation.width)}"
            self.fail(Failure(message, tables=tuple(relation.starred)))
        flows = [flow for _, flow in relation.columns] + [relation.any_column or Flow()] * len(names)
        renamed = [(name.lower(), flow) for name, flow in zip(names, flows, strict=False)]
        self.fixed |= Relation(renamed).vital_origins()
        return replace(relation, columns=[*renamed, *relation.columns[len(names) :]])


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
    habits: Habits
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
        return Scope(self.findings, self.habits, self.follow, self, self.ctes)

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
