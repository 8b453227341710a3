"""What tracing a query finds out beside its result, and the points at which another analysis can listen in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.relation import Flow, Origin, Relation


class Failure(NamedTuple):
    """One reason. It spells out no schema and no alias, so that it is equal in two versions of a query."""

    message: str  # completes "the model ..."
    column: str | None = None  # in lower case
    tables: tuple[TableName, ...] = ()  # the real ones that the column could have come from


def counted(columns: int) -> str:
    return "1 column" if columns == 1 else f"{columns} columns"


class Watcher:
    """Does nothing. Where a method returns a flow or a relation, the tracer goes on with that one."""

    def resolved(self, node: exp.Expr, flow: Flow) -> None:
        """Hear what a column's name, or a subquery of one column, stands for."""

    def projected(self, item: exp.Expr, flow: Flow) -> Flow:
        """Hear of an expression that becomes a result column."""
        return flow

    def joined(self, join: exp.Join, keys: dict[str, Flow], left: Relation, right: Relation) -> dict[str, Flow]:
        """Hear of the columns that USING or NATURAL makes one."""
        return keys

    def united(self, step: exp.SetOperation, result: Relation, sides: Sequence[Relation]) -> Relation:
        """Hear of the branches of a UNION, INTERSECT or EXCEPT, or of a chain of them that ends in this step."""
        return result

    def finished(self, select: exp.Select) -> None:
        """Hear that all the names in a SELECT are resolved."""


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
