"""Follow columns through one query: into its result, and into the choice of its rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.ingest.sql.relation import Flow, Origin, Relation, computed, merged
from lineage_gql.ingest.sql.syntax import (
    AS_WRITTEN,
    GENERATORS,
    MAY_BE_OUTER,
    is_compared_with_column,
    is_indirect_name,
    is_users_function,
    makes_rows,
    projections_grouped_by,
    table_name,
)
from lineage_gql.model.names import TableName

ColumnsOf = Callable[[TableName], Sequence[str] | None]
Ctes = Mapping[str, Relation]

_NOT_ROW_CLAUSES = {"expressions", "from_", "joins", "laterals", "with_", "order", "into"}


class _Scope(NamedTuple):
    ctes: Ctes
    sources: dict[str, Relation]
    outer: "_Scope | None"

    def outwards(self) -> Iterator["_Scope"]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def from_clauses(self) -> Iterator[list[Relation]]:
        """What each query reads, from the innermost out."""
        return (list(scope.sources.values()) for scope in self.outwards() if scope.sources and "" not in scope.sources)


class Tracer:
    def __init__(self, columns_of: ColumnsOf) -> None:
        self._columns_of = columns_of
        self.tables: dict[TableName, None] = {}
        self.named: set[Origin] = set()
        self.doubts: dict[str, None] = {}

    def follow(self, query: exp.Expr) -> Relation:
        return self._query(query, _Scope({}, {}, None))

    def doubt(self, reason: str) -> None:
        self.doubts[reason] = None

    def _query(self, node: exp.Expr, outer: _Scope) -> Relation:
        scope = _Scope(self._with_ctes(node, outer), {}, outer)
        if isinstance(node, exp.Select):
            return self._select(node, scope)
        if isinstance(node, exp.SetOperation):
            relation = self._set_operation(node, scope)
        elif isinstance(node, exp.Subquery):
            relation = self._query(node.this, scope)
        else:
            return self._source(node, scope)
        if (node.args.get("limit") or node.args.get("offset")) and (order := node.args.get("order")):
            relation.rows.update(self._value(order, scope._replace(sources={"": relation})))
        return relation

    def _with_ctes(self, node: exp.Expr, outer: _Scope) -> Ctes:
        if not node.args.get("with_"):
            return outer.ctes
        ctes = dict(outer.ctes)
        scope = outer._replace(ctes=ctes)
        for cte in node.args["with_"].expressions:
            body = anchor = cte.this.unnest()
            while isinstance(anchor, exp.SetOperation):
                anchor = anchor.this
            is_recursive = anchor is not body and any(
                table.name == cte.alias and not table.db for table in body.find_all(exp.Table)
            )
            relation = self._query(anchor if is_recursive else cte.this, scope).renamed(cte.alias_column_names)
            # Each pass carries a recursive CTE's columns one step further, until nothing is added.
            while is_recursive and relation != ctes.get(cte.alias):
                ctes[cte.alias] = relation
                relation = self._query(cte.this, scope).renamed(cte.alias_column_names)
                relation.open_tables = list(dict.fromkeys(relation.open_tables))
                is_recursive = len(relation.columns) <= len(ctes[cte.alias].columns)
            ctes[cte.alias] = relation
        return ctes

    def _set_operation(self, node: exp.SetOperation, scope: _Scope) -> Relation:
        # A loop, since generated SQL may chain hundreds of unions.
        steps = [node]
        while isinstance(left := steps[-1].this, exp.SetOperation) and not left.args.get("with_"):
            steps.append(left)
        relation = self._query(steps[-1].this, scope)
        for step in reversed(steps):
            relation = self._combined(step, relation, self._query(step.expression, scope))
        return relation

    def _combined(self, step: exp.SetOperation, left: Relation, right: Relation) -> Relation:
        if step.args.get("by_name"):
            names = dict.fromkeys(name for name, _ in [*left.columns, *right.columns])
            columns = [(name, merged([left.known(name) or {}, right.known(name) or {}])) for name in names]
        else:
            if (left.open_tables or right.open_tables) and (left.columns or right.columns):
                self.doubt("a * over unknown columns is one side of a union")
            others = [flow for _, flow in right.columns] + [right.any_column or {}] * len(left.columns)
            columns = [(name, merged([flow, other])) for (name, flow), other in zip(left.columns, others, strict=False)]
        relation = Relation(columns, left.rows | right.rows, left.open_tables + right.open_tables, left.any_column)
        if step.args.get("distinct") or not isinstance(step, exp.Union):
            self._rows_follow_every_column(relation)
        return relation

    def _select(self, select: exp.Select, scope: _Scope) -> Relation:
        result = Relation()
        if select.args.get("from_"):
            self._add_source(select.args["from_"].this, scope, result.rows)
        for join in select.args.get("joins") or ():
            self._add_join(join, scope, result.rows)
        for lateral in select.args.get("laterals") or ():
            self._add_source(lateral, scope, result.rows)
        for projection in select.expressions:
            self._project(projection, scope, result)

        # Later clauses may name a result column.
        later = _Scope(scope.ctes, {"": Relation(result.columns)}, scope)
        for key, clause in select.args.items():
            for part in clause if isinstance(clause, list) else [clause]:
                if key not in _NOT_ROW_CLAUSES and isinstance(part, exp.Expr):
                    result.rows.update(self._value(part, later))
        distinct, group = select.args.get("distinct"), select.args.get("group")
        if select.args.get("order"):
            ordering = self._value(select.args["order"], later)
            # An inner query's order can decide what an aggregate around it makes.
            if distinct or select.parent or select.args.get("limit") or select.args.get("offset"):
                result.rows.update(ordering)
        if distinct and not distinct.args.get("on"):
            self._rows_follow_every_column(result)
        for grouped in projections_grouped_by(group, select.expressions) if group else ():
            result.rows.update(self._value(grouped, scope))
        if select.text("kind") == "VALUE":  # BigQuery's SELECT AS VALUE: a struct's fields are the columns
            return Relation(rows=result.rows, any_column=result.everything())
        return result

    def _rows_follow_every_column(self, relation: Relation) -> None:
        relation.rows.update(self._whole(relation))

    def _whole(self, relation: Relation) -> Flow:
        if relation.open_tables:
            self.doubt(f"whole rows of {relation.open_tables[0].dotted} are used, and its columns are not known")
        return relation.everything()

    def _project(self, projection: exp.Expr, scope: _Scope, result: Relation) -> None:
        star = projection.this if isinstance(projection, exp.Column) else projection
        if isinstance(star, exp.Star):  # one that sqlglot could not expand
            if star.args.get("replace") or star.args.get("rename"):
                self.doubt("a * with REPLACE or RENAME is over unknown columns")
            left_out = {column.name for column in star.args.get("except_") or ()}
            for source in self._starred(projection, scope):
                result.columns += [column for column in source.columns if column[0] not in left_out]
                result.open_tables += source.open_tables
                if source.any_column is not None:
                    result.any_column = merged([result.any_column or {}, source.any_column])
            return
        flow = self._value(projection, scope)
        # A name that sqlglot left unqualified may be an earlier column of this very list.
        earlier = Relation(result.columns)
        flow = merged(
            [flow, computed(earlier.known(c.name) or {} for c in projection.find_all(exp.Column) if not c.table)]
        )
        if projection.is_star:  # the fields of a struct
            result.any_column = merged([result.any_column or {}, flow])
            return
        named = projection.aliases if isinstance(projection, exp.Aliases) else [projection]
        result.columns += [(part.alias_or_name.lower() or f"_col_{len(result.columns)}", flow) for part in named]
        if any(map(makes_rows, projection.walk(prune=lambda node: isinstance(node, exp.Query)))):
            result.rows.update(flow)

    def _starred(self, star: exp.Expr, scope: _Scope) -> list[Relation]:
        named = [s.sources[star.text("table")] for s in scope.outwards() if star.text("table") in s.sources]
        if star.text("table") and named:
            return named[:1]
        return next(scope.from_clauses(), [])

    def _add_join(self, join: exp.Expr, scope: _Scope, rows: set[Origin]) -> None:
        self._add_source(join.this, scope, rows)
        for condition in filter(None, (join.args.get("on"), join.args.get("match_condition"))):
            rows.update(self._value(condition, scope))
        for shared in join.args.get("using") or ():
            for source in scope.sources.values():
                rows.update(source.known(shared.name) or (source.assumed(shared.name) if source.is_open else {}))
        if join.text("method") == "NATURAL":
            self.doubt("a NATURAL JOIN is over unknown columns")

    def _add_source(self, node: exp.Expr, scope: _Scope, rows: set[Origin]) -> None:
        if isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table):
            self._add_source(node.this, scope, rows)  # a join in brackets
        else:
            relation, alias = self._source(node, scope), node.alias_or_name
            if relation.open_tables and node.alias_column_names:
                self.doubt(f"the unknown columns of {relation.open_tables[0].dotted} are renamed")
            relation = relation.renamed(node.alias_column_names)
            for pivot in node.args.get("pivots") or ():
                used = computed([self._whole(relation), self._value(pivot, scope._replace(sources={alias: relation}))])
                relation, alias = Relation(rows=relation.rows | set(used), any_column=used), pivot.alias or alias
            scope.sources[alias if alias and alias not in scope.sources else f"#{len(scope.sources)}"] = relation
            rows |= relation.rows
        for join in node.args.get("joins") or ():
            self._add_join(join, scope, rows)

    def _source(self, node: exp.Expr, scope: _Scope) -> Relation:
        if isinstance(node, exp.Subquery | exp.Lateral) and isinstance(node.this, exp.Query):
            return self._query(node.this, scope)
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            if not node.db and node.name in scope.ctes:
                return scope.ctes[node.name]
            table = table_name(node)
            if table.table == "dual" and not self._columns_of(table):  # the stand-in for no table
                return Relation()
            self.tables[table] = None
            return Relation.of_table(table, self._columns_of(table))
        if isinstance(node, exp.Table) and node.this and not isinstance(node.this, exp.Func | exp.Values):
            self.doubt(f"the table {node.this} is named only when the statement runs")
        if isinstance(node, exp.Pivot):
            inner = self._source(node.this, scope)
            used = self._whole(inner)
            return Relation(rows=inner.rows | set(used), any_column=used)
        # UNNEST, VALUES or a table function: its rows and all its columns come from its arguments.
        arguments = (part for part in node.iter_expressions() if not isinstance(part, exp.Join | exp.TableAlias))
        flow = computed(self._value(argument, scope) for argument in arguments)
        is_opaque = not flow and isinstance(node, exp.Table | exp.TableFromRows) and not node.find(*GENERATORS)
        if is_opaque or is_users_function(node.this):
            self.doubt("a table function may read tables that it does not name")
        return Relation(rows=set(flow), any_column=flow)

    def _value(self, expression: exp.Expr, scope: _Scope) -> Flow:
        bare = expression.unalias().unnest()
        if isinstance(bare, exp.Column) and not bare.is_star:
            return self._column(bare, scope)
        flows = []
        for node in expression.walk(prune=lambda node: isinstance(node, exp.Query | exp.Column | exp.Table)):
            if isinstance(node, exp.Query | exp.Table):
                inner = self._query(node, scope)
                flows.append(dict.fromkeys(inner.rows, False))
                if not isinstance(node.parent, exp.Exists):
                    flows.append(self._whole(inner))
            elif isinstance(node, exp.Column) and not node.is_star:
                flows.append(self._column(node, scope))
            elif isinstance(node, exp.TableColumn):
                flows += [self._whole(s.sources[node.name]) for s in scope.outwards() if node.name in s.sources]
            elif isinstance(node, exp.Columns):
                self.doubt("COLUMNS(...) chooses its columns when the statement runs")
            elif isinstance(node, exp.Dot) and isinstance(node.this, exp.Identifier):  # DuckDB's name.upper()
                flows += [f for s in scope.sources.values() if (f := s.known(node.this.name)) is not None]
            elif is_indirect_name(node):
                self.doubt("a column is named by its position or by a string")
            elif isinstance(node, exp.Column) or (
                isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count)
            ):
                flows += map(self._whole, self._starred(node, scope))
        return computed(flows)

    def _column(self, column: exp.Column, scope: _Scope) -> Flow:
        source = next((s.sources[column.table] for s in scope.outwards() if column.table in s.sources), None)
        if column.table and source:
            flow = source.known(column.name)
            flow = self._assumed(column.name, [source]) if flow is None else flow
        else:  # with no such source, a qualifier is a struct that holds the field
            flow = self._unqualified(column.parts[0].name, scope)
        if column.meta.get(MAY_BE_OUTER):
            flow = merged([flow, self._outer(column, scope)])
        if column.meta.get(AS_WRITTEN):
            self.named.update(origin for origin, is_copy in flow.items() if is_copy)
        return flow

    def _outer(self, column: exp.Column, scope: _Scope) -> Flow:
        """A subquery's table whose columns are not known may lack this one, which is then the outer query's."""
        inner, *outer = list(scope.from_clauses()) or [[]]
        if not any(s.is_open for s in inner) or any(s.known(column.name) is not None for s in inner):
            return {}
        sources = [source for level in outer for source in level]
        known = [flow for source in sources if (flow := source.known(column.name)) is not None]
        if not known and any(source.open_tables for source in sources) and is_compared_with_column(column):
            self.doubt(f"the column {column.name} may belong to several tables whose columns are not known")
        return merged(known)

    def _unqualified(self, name: str, scope: _Scope) -> Flow:
        for sources in (level.sources for level in scope.outwards()):
            if known := [flow for source in sources.values() if (flow := source.known(name)) is not None]:
                return merged(known)
            if name in sources:
                return self._whole(sources[name])
            if open_sources := [source for source in sources.values() if source.is_open]:
                return self._assumed(name, open_sources)
        if any(level.sources for level in scope.outwards()):
            self.doubt(f"no table is known to have the column {name}")
        return {}

    def _assumed(self, name: str, sources: Sequence[Relation]) -> Flow:
        if len({table for source in sources for table in source.open_tables}) > 1:
            self.doubt(f"the column {name} may belong to several tables whose columns are not known")
        elif not any(source.is_open or source.table for source in sources):
            self.doubt(f"no table is known to have the column {name}")
        return merged(source.assumed(name) for source in sources)
