"""What tracing a query finds out beside its result, and the points at which another analysis can listen in."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.relation import Flow, Relation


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
