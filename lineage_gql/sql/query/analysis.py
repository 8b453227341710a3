"""One query's lineage."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.dialect_rules import Habits
from lineage_gql.sql.query.failures import Failure
from lineage_gql.sql.query.flow import Tracer
from lineage_gql.sql.query.relation import ColumnsOf, Origin, Relation
from lineage_gql.sql.query.scope import Findings, Scope
from lineage_gql.sql.syntax import loop_variables, unnest_outer_arrays


class QueryLineage(NamedTuple):
    result: Relation
    tables: list[TableName]
    named: set[Origin]  # columns that the text names, whether or not they reach the result
    fixed: set[Origin]  # columns that a * takes into a shape that cannot change
    doubts: list[str]  # why some use of a source may be missing
    failures: list[Failure]  # why an engine would refuse it, if its tables have the columns that were given

    def filling(self, names: Sequence[str]) -> "QueryLineage":
        """Return the lineage with the result's columns put into these, by position."""
        if not names:
            return self
        findings = Findings(fixed=set(self.fixed), doubts=dict.fromkeys(self.doubts))
        result = findings.rename(self.result, names if self.result.is_open else names[: len(self.result.columns)])
        if result.open_tables:
            result = Relation(rows=result.rows, any_column=result.everything())
        return self._replace(result=result, fixed=findings.fixed, doubts=list(findings.doubts))


def analyse(query: exp.Expr, dialect: Dialect, columns_of: ColumnsOf, default: TableName) -> QueryLineage:
    """Trace a query, which may be changed in place. `default` has the database and schema of names that give none."""
    findings = Findings()
    result = trace(query, dialect, columns_of, default, findings)
    doubts, failures = list(findings.doubts), list(findings.failures)
    return QueryLineage(result, list(findings.tables), findings.named, findings.fixed, doubts, failures)


def trace(query: exp.Expr, dialect: Dialect, columns_of: ColumnsOf, default: TableName, findings: Findings) -> Relation:
    """Return what a query yields, and add to the findings all else that it shows."""
    if dialect.parser_class.SUPPORTS_IMPLICIT_UNNEST:
        unnest_outer_arrays(query)
    findings.loop_variables = set(map(id, loop_variables(query)))
    tracer = Tracer(columns_of, default)
    return tracer.follow(query, Scope(findings, Habits.of(dialect), tracer.follow))
