"""Follow columns through one query, its CTEs and its subqueries."""

from collections import Counter
from dataclasses import replace

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.pivots import pivoted
from lineage_gql.sql.query.relation import ColumnsOf, Flow, Link, Relation, merged
from lineage_gql.sql.query.scope import Cte, Scope
from lineage_gql.sql.query.selects import Select, sort_keys
from lineage_gql.sql.query.set_operations import combined
from lineage_gql.sql.query.sources import read_source
from lineage_gql.sql.syntax import table_name


class Tracer:
    def __init__(self, columns_of: ColumnsOf, default: TableName) -> None:
        self._columns_of = columns_of
        self._default = default
        self._stored: dict[TableName, Relation] = {}  # since a query may read one wide table many times

    def follow(self, node: exp.Expr, outer: Scope) -> Relation:
        """Return what a query or a table yields."""
        scope = self._with_ctes(node, outer).inner()
        if isinstance(node, exp.Select):
            relation = Select(node, scope).trace()
            return _with_repeats_numbered(relation) if scope.habits.numbers_repeated_names else relation
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            return self._table(node, scope)
        if isinstance(node, exp.SetOperation):
            relation = self._set_operation(node, scope)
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
        may_recur = clause.args.get("recursive") or not scope.habits.needs_recursive_keyword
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
            if scope.habits.binds_unused_ctes:
                scope.findings.failures.update(traced.failures)
        return scope

    def _cte(self, cte: exp.CTE, body: exp.Expr, scope: Scope) -> Cte:
        """Trace a CTE, and keep its failures apart until something reads it."""
        findings = scope.findings
        earlier, findings.failures = findings.failures, {}
        relation, names = self.follow(body, scope), cte.alias_column_names
        is_forgiven = scope.habits.ignores_spare_cte_names and len(names) > len(relation.columns)
        is_extended = cte.parent is not None and cte.parent.args.get("search")  # SEARCH and CYCLE add columns
        if is_forgiven or is_extended:
            relation = replace(relation, is_rough=True)
        traced = Cte(findings.rename(relation, names), findings.failures)
        findings.failures = earlier
        return traced

    def _set_operation(self, node: exp.SetOperation, scope: Scope) -> Relation:
        # A loop, since generated SQL may chain hundreds of unions.
        steps = [node]
        while isinstance(left := steps[-1].this, exp.SetOperation) and not left.args.get("with_"):
            steps.append(left)
        return combined(self.follow(steps[-1].this, scope), reversed(steps), scope)


def _anchor_of(cte: exp.CTE) -> exp.Expr | None:
    """Return the first branch of a CTE whose later branches read the CTE itself."""

    def reads_itself(query: exp.Expr) -> bool:
        return any(table.name.lower() == cte.alias.lower() and not table.db for table in query.find_all(exp.Table))

    body = cte.this.unnest()
    anchor: exp.Expr = body
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    return anchor if anchor is not body and reads_itself(body) and not reads_itself(anchor) else None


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
