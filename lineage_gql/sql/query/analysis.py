"""One query's lineage: follow its columns through CTEs and subqueries, and give them as column mappings."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.model.entities import ANY_COLUMN, UNUSED, ColumnMapping
from lineage_gql.model.kinds import Binding, Transformation
from lineage_gql.model.names import TableName
from lineage_gql.sql.query.dialect_rules import DialectRules
from lineage_gql.sql.query.findings import Failure, Findings
from lineage_gql.sql.query.relation import ColumnsOf, Flow, Link, Origin, Relation, Veil, is_made_up, merged
from lineage_gql.sql.query.scope import Cte, Scope
from lineage_gql.sql.query.selects import Select, sort_keys
from lineage_gql.sql.query.set_operations import combined
from lineage_gql.sql.query.sources import pivoted, read_source
from lineage_gql.sql.syntax import loop_variables, reads_cte, set_operation_chain, table_name, unnest_outer_arrays

_COMPUTED_AS = {
    Veil.NONE: Transformation.EXPRESSION.value,
    Veil.HASH: Transformation.HASH.value,
    Veil.COUNT: Transformation.COUNT.value,
}


class QueryLineage(NamedTuple):
    result: Relation
    tables: list[TableName]
    named: set[Origin]  # columns that the text names, whether or not they reach the result
    fixed: set[Origin]  # columns that a * takes into a shape that cannot change
    doubts: list[str]  # why some use of a source may be missing
    failures: list[Failure]  # why an engine would refuse it, if its tables have the columns that were given
    guessed_types: dict[Hashable, dict[str, str]]  # of the result, by those of its tables. A log repeats its queries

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
    return QueryLineage(result, list(findings.tables), findings.named, findings.fixed, doubts, failures, {})


def trace(query: exp.Expr, dialect: Dialect, columns_of: ColumnsOf, default: TableName, findings: Findings) -> Relation:
    """Return what a query yields, and add to the findings all else that it shows."""
    if dialect.parser_class.SUPPORTS_IMPLICIT_UNNEST:
        unnest_outer_arrays(query)
    findings.loop_variables = set(map(id, loop_variables(query)))
    tracer = _Tracer(columns_of, default)
    return tracer.follow(query, Scope(findings, DialectRules(dialect), tracer.follow))


def mappings_by_table(lineage: QueryLineage, star: Binding = Binding.STAR) -> dict[TableName, list[ColumnMapping]]:
    """Return each source's mappings. `star` is the binding of a column that only a * copies."""
    mappings: dict[TableName, list[ColumnMapping]] = {table: [] for table in lineage.tables}

    def add(origin: Origin, destination: str | None, transformation: str | None, binding: Binding) -> None:
        """Add a mapping with this binding, unless the query binds the column more strictly elsewhere."""
        table, column = origin
        if origin in lineage.named:
            binding = Binding.NAMED
        elif origin in lineage.fixed:
            binding = Binding.FIXED_STAR
        mappings[table].append(ColumnMapping.of(column, destination, transformation, binding))

    result = lineage.result
    indirect = result.rows.union(result.any_column or ())
    used = indirect | result.unknown_origins()
    for name, flow in result.columns:
        used.update(flow)
        if is_made_up(name):
            indirect.update(flow)
            continue
        passed_on = _losses_passed_on(flow)
        for origin, link in flow.items():
            binding = star if origin in passed_on else Binding.WHOLE_ROW
            add(origin, name, None if link.is_copy else _COMPUTED_AS[link.veil], binding)
    for table in result.open_tables:
        add((table, ANY_COLUMN), ANY_COLUMN, None, star)
    for origin in sorted(indirect | ((lineage.named | lineage.fixed) - used), key=lambda origin: origin[1]):
        add(origin, None, None if origin in indirect else UNUSED, Binding.WHOLE_ROW)
    return mappings


def _losses_passed_on(flow: Flow) -> set[Origin]:
    """Return the origins whose loss takes away a column, or a field of it that a reader may name."""
    return flow.vital_origins() | (flow.fields.vital_origins() if flow.fields else set())


class _Tracer:
    def __init__(self, columns_of: ColumnsOf, default: TableName) -> None:
        self._columns_of = columns_of
        self._default = default
        self._stored: dict[TableName, Relation] = {}  # since a query may read one wide table many times

    def follow(self, node: exp.Expr, outer: Scope) -> Relation:
        """Return what a query or a table yields."""
        scope = self._with_ctes(node, outer).inner()
        if isinstance(node, exp.Select):
            relation = Select(node, scope).trace()
            return _with_repeats_numbered(relation) if scope.rules.numbers_repeated_names else relation
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            return self._table(node, scope)
        if isinstance(node, exp.SetOperation):
            steps = set_operation_chain(node)
            relation = combined(self.follow(steps[0].this, scope), steps, scope)
        elif isinstance(node, exp.Subquery) and not isinstance(node.this, exp.Table | exp.Subquery):
            relation = self.follow(node.this, scope)
        elif isinstance(node, exp.Subquery):
            relation = read_source(node.this, scope).relation
        elif isinstance(node, exp.Pivot):
            relation = pivoted(node, read_source(node.this, scope), scope).relation
        else:
            return read_source(node, scope).relation
        return _ordered(node, relation, scope)

    def _table(self, node: exp.Table, scope: Scope) -> Relation:
        if not node.db and node.name.lower() in scope.ctes:
            cte = scope.ctes[node.name.lower()]
            scope.findings.failures.update(cte.failures)
            return cte.relation
        table = table_name(node, self._default)
        columns = self._columns_of(table)
        if table.table == "dual" and not columns:  # the stand-in for no table
            return Relation()
        scope.findings.tables[table] = None
        if table not in self._stored:
            self._stored[table] = Relation.of_table(table, columns)
        return self._stored[table]

    def _with_ctes(self, node: exp.Expr, outer: Scope) -> Scope:
        if not (clause := node.args.get("with_")):
            return outer
        ctes = dict(outer.ctes)
        scope = replace(outer, ctes=ctes)
        may_recur = clause.args.get("recursive") or not scope.rules.needs_recursive_keyword
        for cte in clause.expressions:
            if cte.args.get("scalar") and isinstance(node, exp.Select):
                continue
            name, anchor = cte.alias.lower(), _anchor_of(cte) if may_recur else None
            traced = self._cte(cte, anchor or cte.this, scope)
            # Each pass carries a recursive CTE's columns one step further, until nothing is added.
            while anchor and traced != ctes.get(name):
                ctes[name] = traced
                traced = self._cte(cte, cte.this, scope)
                if len(traced.relation.columns) > len(ctes[name].relation.columns):
                    break
            ctes[name] = traced
            if scope.rules.binds_unused_ctes:
                scope.findings.failures.update(traced.failures)
        return scope

    def _cte(self, cte: exp.CTE, body: exp.Expr, scope: Scope) -> Cte:
        """Trace a CTE, and keep its failures apart until something reads it."""
        findings = scope.findings
        earlier, findings.failures = findings.failures, {}
        relation, names = self.follow(body, scope), cte.alias_column_names
        is_forgiven = scope.rules.ignores_spare_cte_names and len(names) > len(relation.columns)
        is_extended = cte.parent is not None and cte.parent.args.get("search")  # SEARCH and CYCLE add columns
        if is_forgiven or is_extended:
            relation = replace(relation, is_rough=True)
        traced = Cte(findings.rename(relation, names), findings.failures)
        findings.failures = earlier
        return traced


def _anchor_of(cte: exp.CTE) -> exp.Expr | None:
    """Return the first branch of a CTE whose later branches read the CTE itself."""
    body = cte.this.unnest()
    anchor: exp.Expr = body
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    return anchor if anchor is not body and reads_cte(body, cte) and not reads_cte(anchor, cte) else None


def _ordered(node: exp.Expr, relation: Relation, scope: Scope) -> Relation:
    """Apply the ORDER BY and LIMIT that follow a set operation or a bracket."""
    if order := node.args.get("order"):
        placed = 0 if relation.is_open else len(relation.columns)
        relation = replace(relation, order=set(sort_keys(order, relation, placed, scope.over(relation))))
    if node.args.get("limit") or node.args.get("offset"):
        relation = replace(relation, rows=relation.rows | relation.order)
    return relation


def _with_repeats_numbered(relation: Relation) -> Relation:
    """Call a second `x` `x_1`, as DuckDB does. That name is gone if either of the two is."""
    repeats: Counter[str] = Counter()
    earlier: dict[str, Flow] = {}
    columns = []
    for name, flow in relation.columns:
        namesakes = earlier.get(name, Flow())
        columns.append((f"{name}_{repeats[name]}", merged([flow, namesakes])) if repeats[name] else (name, flow))
        holding = Flow(dict.fromkeys(flow.vital_origins(), Link(lends_name=True, is_vital=True)))
        earlier[name] = merged([namesakes, holding])
        repeats[name] += 1
    return replace(relation, columns=columns)
