"""One SELECT: its list of columns, and the clauses that choose and order its rows."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.sql.query.findings import Failure, Findings, counted
from lineage_gql.sql.query.grouping import Selected, refuse_grouped_aggregates, refuse_ungrouped
from lineage_gql.sql.query.relation import Flow, Origin, Relation, computed, merged
from lineage_gql.sql.query.scope import Alias, Meaning, Scope, Source
from lineage_gql.sql.query.sources import FromClause
from lineage_gql.sql.query.values import columns_of_star, result_column, value_of, without
from lineage_gql.sql.syntax import depends_on_order, group_keys, is_star, is_summary, makes_rows, own_nodes

_FILTERS = ("where", "prewhere", "connect")
_OTHER_ROW_CLAUSES = ("limit", "offset", "sample", "match")
_PLAIN_NODES = (exp.Alias, exp.Column, exp.Identifier, exp.Literal)  # most of a select list
_ARRANGEMENTS = ("distribute", "sort", "cluster")


class _Item(NamedTuple):
    """An item of the select list that has a name."""

    expression: exp.Expr
    flow: Flow


class Select:
    def __init__(self, select: exp.Select, scope: Scope) -> None:
        self._select = select
        self._scope = scope
        self._result = Relation()
        self._items: dict[str, _Item] = {}
        self._ungrouped: list[Flow] = []  # the columns that GROUP BY ALL means
        self._selected: list[Selected] = []
        self._has_summary = False
        self._placed = 0  # how many columns stand before any that are not known

    def trace(self) -> Relation:
        select, scope = self._select, self._scope
        from_clause = FromClause(scope)
        from_clause.read(select)
        if select.args.get("match"):
            scope.sources.append(Source("", Relation(is_rough=True)))
            self._result.is_rough = True
        for window in select.args.get("windows") or ():
            scope.windows[window.name.lower()] = value_of(window, scope)
        self._project_all()
        self._result.rows |= scope.star.rows
        early_aliases = self._early_aliases()
        for condition, seen in from_clause.conditions:
            self._result.rows.update(value_of(condition, replace(seen, aliases=early_aliases)))
        self._result.rows.update(*self._row_choices(replace(scope, aliases=early_aliases)))
        self._order()
        if (self._has_summary or select.args.get("group")) and self._result.width == len(self._selected):
            refuse_ungrouped(select, self._selected, scope)
        if self._result.width == len(self._selected):
            refuse_grouped_aggregates(select, self._selected, scope)
        scope.findings.watcher.finished(select)
        if select.text("kind") == "VALUE":  # BigQuery's SELECT AS VALUE: a struct's fields are the columns
            return self._fields_as_columns()
        return self._result

    def _project_all(self) -> None:
        rules = self._scope.rules
        earlier: dict[str, Alias] = {}
        scope = replace(self._scope, aliases=earlier)
        with_ = self._select.args.get("with_")
        constants = [cte for cte in with_.expressions if cte.args.get("scalar")] if with_ else []
        for item in [*constants, *self._select.expressions]:
            if is_star(item):
                starred = columns_of_star(item, scope)
                self._result.extend(starred)
                self._ungrouped.append(starred.everything())
            else:
                # ClickHouse's WITH names a value, which is no column of the result.
                flow = value_of(item.this, scope) if isinstance(item, exp.CTE) else self._project(item, scope)
                if name := item.alias.lower():
                    self._items[name] = _Item(item.this, flow)
                if name and rules.has_early_aliases:
                    earlier[name] = Alias(flow, Meaning.BOTH if rules.aliases_hide_columns else Meaning.COLUMN)
            self._selected += [Selected(name, item) for name, _ in self._result.columns[len(self._selected) :]]
            if not self._result.is_open:
                self._placed = len(self._result.columns)
        if excluded := self._select.args.get("exclude"):
            self._result = without(self._result, excluded, scope)

    def _project(self, item: exp.Expr, scope: Scope) -> Flow:
        flow = result_column(item, scope)
        for named in item.aliases if isinstance(item, exp.Aliases) else [item]:
            name = "" if named.output_name == "*" else named.output_name.lower()
            self._result.columns.append((name or f"_col_{len(self._result.columns)}", flow))
        nodes = [node for node in own_nodes(item) if not isinstance(node, _PLAIN_NODES)]
        if any(isinstance(node, exp.Columns | exp.Apply) for node in nodes) or _is_star_with_pattern(item):
            self._result.is_rough = True
        if any(map(makes_rows, nodes)):
            self._result.is_rough |= not item.alias or item.find(exp.PropertyEQ, exp.Kwarg) is not None
            self._result.rows.update(flow)
            scope.findings.fixed.update(flow)  # an unnested row may become columns, whose names are not followed
        if nodes and is_summary(item):
            self._has_summary = True
        else:
            self._ungrouped.append(flow)
        return flow

    def _aliases(self, meaning_of: Callable[[exp.Expr], Meaning | None]) -> dict[str, Alias]:
        """Return the result columns that a clause can name, by what it makes of each one's expression."""
        if self._scope.rules.aliases_hide_columns:
            return {name: Alias(item.flow, Meaning.BOTH) for name, item in self._items.items()}
        # A * may give a column a name that no source has, by RENAME or from a struct.
        aliases = {
            name: Alias(flow, Meaning.ALIAS)
            for name, flow in self._result.columns
            if name not in self._items and not self._scope.known(name) and not self._scope.open_relations()
        }
        for name, item in self._items.items():
            if meaning := meaning_of(item.expression):
                aliases[name] = Alias(item.flow, meaning)
        return aliases

    def _early_aliases(self) -> dict[str, Alias]:
        if not self._scope.rules.has_early_aliases:
            return {}
        return self._aliases(lambda expression: None if is_summary(expression) else Meaning.COLUMN)

    def _late_scope(self) -> Scope:
        """Return the scope of QUALIFY and ORDER BY, where databases disagree on whether an alias hides a column."""
        aliases = self._aliases(lambda expression: Meaning.KNOWN_COLUMN_TOO if is_summary(expression) else Meaning.BOTH)
        return replace(self._scope, aliases=aliases)

    def _row_choices(self, early: Scope) -> Iterator[Flow]:
        clauses = self._select.args
        yield from (value_of(clauses[key], early) for key in (*_FILTERS, *_OTHER_ROW_CLAUSES) if clauses.get(key))
        if clauses.get("match"):
            self._scope.findings.doubt("the columns that MATCH_RECOGNIZE makes are not followed")
        if clauses.get("group"):
            yield from self._groups(clauses["group"])
        if clauses.get("having"):
            meaning = Meaning.KNOWN_COLUMN_TOO if not clauses.get("group") else Meaning.ALIAS
            yield value_of(clauses["having"], replace(self._scope, aliases=self._aliases(lambda _: meaning)))
        if clauses.get("qualify"):
            yield value_of(clauses["qualify"], self._late_scope())
        for key in filter(clauses.get, _ARRANGEMENTS):
            yield self._sort_keys(clauses[key])
        if distinct := clauses.get("distinct"):
            yield self._sort_keys(distinct.args["on"]) if distinct.args.get("on") else self._result.everything()

    def _groups(self, group: exp.Group) -> Iterator[Flow]:
        keys = list(group_keys(group))
        bare = {key.name.lower() for key in keys if isinstance(key, exp.Column)}

        def meaning_of(expression: exp.Expr) -> Meaning | None:
            if is_summary(expression):
                return None
            if self._scope.rules.groups_by_alias_first:
                return Meaning.ALIAS
            # Were a source's column meant, the aliased expression would have to be grouped by other keys.
            may_be_column = all(column.name.lower() in bare for column in expression.find_all(exp.Column))
            return Meaning.COLUMN if may_be_column or not self._scope.open_relations() else Meaning.KNOWN_COLUMN_TOO

        scope = replace(self._scope, aliases=self._aliases(meaning_of))
        positions = _Positions(self._result, self._placed, scope.findings)
        for key in keys:
            yield positions.at(key.to_py()) if key.is_int else value_of(key, scope)
        if group.args.get("all"):
            yield from self._ungrouped

    def _sort_keys(self, clause: exp.Expr) -> Flow:
        return sort_keys(clause, self._result, self._placed, self._late_scope())

    def _order(self) -> None:
        """Let an order choose rows where something depends on it, and otherwise pass it on."""
        clauses, inherited = self._select.args, self._scope.star.order
        own = set(self._sort_keys(clauses["order"])) if clauses.get("order") else set()
        if inherited and any(map(depends_on_order, own_nodes(self._select))):
            self._result.rows |= inherited
        self._result.order = own | inherited
        takes_first = clauses.get("distinct") and clauses["distinct"].args.get("on")
        if takes_first or clauses.get("limit") or clauses.get("offset"):
            self._result.rows |= self._result.order

    def _fields_as_columns(self) -> Relation:
        struct = merged(flow for _, flow in self._result.columns)
        if struct.fields:
            return replace(struct.fields, rows=self._result.rows | struct.fields.rows, table=None)
        self._scope.findings.fixed.update(struct)
        return Relation(rows=self._result.rows, any_column=self._result.everything(), order=self._result.order)


def sort_keys(clause: exp.Expr, result: Relation, placed: int, scope: Scope) -> Flow:
    """Return what an ORDER BY or the like reads. A bare name or number there is a column of the result."""
    flows, positions = [], _Positions(result, placed, scope.findings)
    for item in clause.expressions or [clause]:
        key = item.this if isinstance(item, exp.Ordered | exp.Paren) else item
        is_bare = isinstance(key, exp.Column | exp.Var) and not key.text("table")
        if key.is_int:
            flows.append(positions.at(key.to_py()))
        elif is_bare and (flow := result.known(key.name.lower())) is not None:
            flows.append(scope.findings.name(flow))
        elif is_bare and key.name.lower() == "all":
            flows.append(result.everything())
        else:
            flows.append(value_of(key, scope))
    return computed(flows)


def _is_star_with_pattern(item: exp.Expr) -> bool:
    test = item.this if isinstance(item, exp.Not) else item
    return isinstance(test, exp.Binary) and is_star(test.this)


class _Positions:
    """The numbers in one clause. The clause reads what all of them do, so none repeats what an earlier one gave."""

    def __init__(self, result: Relation, placed: int, findings: Findings) -> None:
        self._result = result
        self._placed = placed  # how many columns stand before any that are not known
        self._findings = findings
        self._furthest = 0
        self._has_given_everything = False

    def at(self, position: int) -> Flow:
        """Return what decides the column at a position: itself, and those before it that a * may lose."""
        if position > self._placed:
            return self._past_the_known(position)
        columns, named = self._result.columns, self._findings.named
        if not self._result.is_open:
            self._fix_origins_of_more_than(len(columns) - position)
        shifting = [flow.vital_origins() - named for _, flow in columns[self._furthest : position]]
        self._furthest = max(self._furthest, position)
        return computed([*(flow for _, flow in columns[position - 1 : position]), *shifting])

    @cached_property
    def _places_held(self) -> list[tuple[Origin, int]]:
        """Return how many columns go with each origin that is not yet fixed, the most last."""
        counts = Counter(origin for _, flow in self._result.columns for origin in flow.vital_origins())
        return counts.most_common()[::-1]

    def _fix_origins_of_more_than(self, spare_columns: int) -> None:
        while self._places_held:
            origin, places = self._places_held[-1]
            if places <= spare_columns:
                return
            self._places_held.pop()
            if origin not in self._findings.named:
                self._findings.fixed.add(origin)

    def _past_the_known(self, position: int) -> Flow:
        result, findings = self._result, self._findings
        if result.width is not None:
            message = f"groups or sorts by position {position} of {counted(result.width)}"
            findings.fail(Failure(message, tables=tuple(result.starred)))
        if self._has_given_everything:
            return Flow()
        self._has_given_everything = True
        if result.open_tables:
            findings.doubt(f"the unknown columns of {result.open_tables[0].dotted} are taken by position")
            findings.fixed |= result.vital_origins()
        return result.everything()
