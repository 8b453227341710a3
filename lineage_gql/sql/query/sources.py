"""A query's FROM clause: its tables, subqueries, functions, joins and pivots."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

from sqlglot import exp

from lineage_gql.sql.query.binding import require_column, require_single
from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.relation import Flow, Relation, computed, either, merged
from lineage_gql.sql.query.scope import Scope, Source
from lineage_gql.sql.query.values import value_of
from lineage_gql.sql.syntax import GENERATORS, has_comma, is_users_function

_FLATTEN_COLUMNS = ("seq", "key", "path", "index", "value", "this")


class FromClause:
    """Adds what a query reads to its scope."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.conditions: list[tuple[exp.Expr, Scope]] = []  # of its joins, each with what it can see

    def read(self, select: exp.Select) -> None:
        if select.args.get("from_"):
            self._add(select.args["from_"].this)
        for join in select.args.get("joins") or ():
            self._join(join)
        for lateral in select.args.get("laterals") or ():
            self._add(lateral)
        self._pivot_all(select)

    def _add(self, node: exp.Expr) -> None:
        if isinstance(node, exp.Subquery) and _is_bracketed_join(node):
            self._add(node.this)
            if node.alias:
                self._scope.sources.append(Source(node.alias.lower(), self._scope.star))
            self._pivot_all(node)
        else:
            self._append(read_source(node, self._scope))
        for join in node.args.get("joins") or ():
            self._join(join)

    def _append(self, source: Source) -> None:
        star = replace(self._scope.star, columns=list(self._scope.star.columns), rows=set(self._scope.star.rows))
        star.extend(source.relation)
        star.order = star.order | source.relation.order
        self._scope.sources.append(source)
        self._scope.star = star

    def _join(self, join: exp.Join) -> None:
        scope = self._scope
        if join.kind == "ARRAY":
            return self._join_arrays([join.this, *join.expressions])
        left, left_sources, left_keys = scope.star, list(scope.sources), dict(scope.join_keys)
        scope.star = Relation()
        self._add(join.this)
        right = scope.star
        scope.star = Relation(order=left.order | right.order)
        scope.star.extend(left)
        scope.star.extend(right)
        self._merge_keys(join, left, right)
        for condition in filter(None, (join.args.get("on"), join.args.get("match_condition"))):
            self.conditions.append((condition, replace(scope, sources=list(scope.sources))))
        if join.kind in ("SEMI", "ANTI") and join.side != "RIGHT":  # the other table only chooses rows
            scope.sources, scope.join_keys, scope.star = left_sources, left_keys, replace(left, rows=scope.star.rows)
        return self._pivot_all(join)

    def _join_arrays(self, arrays: Iterable[exp.Expr]) -> None:
        """Read ClickHouse's ARRAY JOIN."""
        for array in arrays:
            flow = computed([value_of(array, self._scope)])
            columns = [(array.alias.lower(), flow)] if array.alias else []
            self._append(Source("", Relation(columns, set(flow), is_rough=True)))

    def _merge_keys(self, join: exp.Join, left: Relation, right: Relation) -> None:
        """Make one column of each pair that USING or NATURAL matches."""
        keys = self._natural_keys(left, right) if join.method == "NATURAL" else {}
        for name in (column.name.lower() for column in join.args.get("using") or ()):
            sides = [side.possible(name) for side in (left, right)]
            if None in sides:
                self._scope.findings.doubt(f"no table is known to have the column {name}")
            for side in (left, right):
                require_column(name, [side], self._scope.findings)
            require_single(name, right, self._scope)
            if name not in self._scope.join_keys and not (join.parent and has_comma(join.parent)):
                require_single(name, left, self._scope)
            keys[name] = computed(self._scope.findings.name(flow or Flow()) for flow in sides)
        if not keys:
            return
        keys = self._scope.findings.watcher.joined(join, keys, left, right)
        star = self._scope.star
        in_place = [(name, keys.get(name, flow)) for name, flow in left.columns]
        if self._scope.rules.puts_join_keys_first or any(left.known(name) is None for name in keys):
            in_place = [*keys.items(), *(column for column in left.columns if column[0] not in keys)]
        star.columns = in_place + [(name, flow) for name, flow in right.columns if name not in keys]
        star.rows.update(*keys.values())
        self._scope.join_keys = self._scope.join_keys | keys

    def _natural_keys(self, left: Relation, right: Relation) -> dict[str, Flow]:
        if left.is_open or right.is_open:
            self._scope.findings.doubt("a NATURAL JOIN is over unknown columns")
        pairs = {name: (ours, theirs) for name, ours in left.columns if (theirs := right.known(name)) is not None}
        if not pairs and self._scope.rules.needs_natural_key and left.width and right.width:
            tables = tuple(left.starred | right.starred)
            self._scope.findings.fail(Failure("has a NATURAL JOIN with no common column", tables=tables))
        if len(pairs) == 1 and self._scope.rules.needs_natural_key:
            [only_pair] = pairs.values()
            self._scope.findings.fixed |= merged(only_pair).vital_origins()
        return {name: either(*pair).altered() for name, pair in pairs.items()}

    def _pivot_all(self, holder: exp.Expr) -> None:
        """Apply a PIVOT that follows a join to all that has been read."""
        for pivot in holder.args.get("pivots") or ():
            source = pivoted(pivot, Source("", replace(self._scope.star, is_rough=True)), self._scope)
            self._scope.sources, self._scope.join_keys, self._scope.star = [source], {}, source.relation


def read_source(node: exp.Expr, scope: Scope) -> Source:
    """Return one item of a FROM clause, under its aliases and after its pivots."""
    alias = node.alias_or_name.lower() if isinstance(node, exp.Table) else node.alias.lower()
    if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Query):
        named = node if node.args.get("alias") else node.this
        relation = scope.findings.rename(scope.follow(node.this, scope), named.alias_column_names)
        source = Source(named.alias.lower(), relation)
    elif isinstance(node, exp.Subquery) or (isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)):
        relation = scope.follow(node, replace(scope, is_beside=True))
        source = Source(alias, scope.findings.rename(relation, node.alias_column_names))
    else:
        source = _function(node, scope)
    for pivot in node.args.get("pivots") or ():
        source = pivoted(pivot, source, scope)
    return source


def _is_bracketed_join(node: exp.Subquery) -> bool:
    inner = node.this
    while isinstance(inner, exp.Subquery) and not inner.alias and not inner.args.get("joins"):
        inner = inner.this
    return bool(inner.args.get("joins")) and isinstance(inner, exp.Table | exp.Subquery)


def _function(node: exp.Expr, scope: Scope) -> Source:
    """Read UNNEST, VALUES or a table function, whose rows and columns all come from its arguments."""
    findings = scope.findings
    if isinstance(node, exp.Table) and node.this and not isinstance(node.this, exp.Func | exp.Values):
        findings.doubt(f"the table {node.this} is named only when the statement runs")
    parts = [part for part in node.iter_expressions() if not isinstance(part, exp.Join | exp.TableAlias | exp.Pivot)]
    arguments = [value_of(part, scope) for part in parts]
    flow = computed(arguments)
    is_opaque = not flow and isinstance(node, exp.Table | exp.TableFromRows) and not node.find(*GENERATORS)
    if is_opaque or is_users_function(node.this):
        findings.doubt("a table function may read tables that it does not name")

    aliased = node.this if isinstance(node, exp.Lateral) and not node.args.get("alias") else node
    names = list(aliased.alias_column_names)
    if not names and isinstance(node, exp.TableFromRows) and isinstance(node.this, exp.Explode):
        names = list(_FLATTEN_COLUMNS)
    # The names of a function's columns are all there if they are listed, unless they name a struct.
    is_open = not names or scope.rules.unnests_fields
    if isinstance(position := aliased.args.get("offset"), exp.Identifier):
        names.append(position.name)
    relation = Relation([(name.lower(), flow) for name in names], set(flow), any_column=flow if is_open else None)
    relation.is_rough = not _are_all_named(node, len(names))
    for argument in arguments:
        if argument.fields:  # any column of a row that is unnested may be named, or passed on
            findings.fixed |= argument.fields.vital_origins()
    return Source(aliased.alias.lower(), relation, is_function=True)


def _are_all_named(node: exp.Expr, names: int) -> bool:
    """Say whether so many aliases leave none of a table function's columns with a name of its own."""
    function = node.this if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) else node
    if isinstance(function, exp.Values):
        return names >= len(function.expressions[0].expressions)
    if isinstance(function, exp.Unnest):
        return names >= len(function.expressions) + bool(function.args.get("offset"))
    return isinstance(function, exp.Explode | exp.GenerateSeries) and not node.args.get("ordinality")


def pivoted(pivot: exp.Pivot, source: Source, outer: Scope) -> Source:
    """Return what a PIVOT or UNPIVOT makes of a source."""
    scope = outer.over(source.relation, source.alias)
    relation = _unpivot(pivot, scope) if pivot.unpivot else _pivot(pivot, scope)
    return Source(pivot.alias.lower() or source.alias, scope.findings.rename(relation, pivot.alias_column_names))


def _pivot(pivot: exp.Pivot, scope: Scope) -> Relation:
    is_statement = pivot.this is not None
    keys = pivot.expressions if is_statement else pivot.fields
    aggregates = (pivot.args.get("using") or []) if is_statement else pivot.expressions
    # A name in an IN list is a value, and no column.
    subjects = [key.this if isinstance(key, exp.In) else key for key in keys]
    choosers = [found for key in keys if (found := key.find(exp.PivotAny, exp.Query))]
    parts = [*subjects, *choosers, pivot.args.get("default_on_null")]
    deciding = computed(value_of(part, scope) for part in parts if part)
    cells = [computed([value_of(aggregate, scope), deciding, scope.star.order]) for aggregate in aggregates]
    if group := pivot.args.get("group"):
        kept = Relation([(key.output_name.lower(), value_of(key, scope)) for key in group.expressions])
    else:
        kept = _other_columns(scope.star, [*subjects, *aggregates])
    kept.rows = scope.star.rows.union(kept.everything())
    names = [column.name.lower() for column in pivot.args.get("columns") or ()]
    if not names or choosers:  # the data decides the columns
        return replace(kept, any_column=computed([deciding, *cells, kept.any_column or ()]))
    # Engines differ in what they call a cell, unless its value has an alias and is all that tells it apart.
    values = [value for key in keys for value in key.expressions]
    are_named = len(keys) == 1 and all(value.alias for value in values) and not any(each.alias for each in aggregates)
    is_rough = kept.is_rough or not are_named or len(aggregates) > 1
    return replace(kept, columns=[*kept.columns, *zip(names, cycle(cells))], is_rough=is_rough)


def _unpivot(pivot: exp.Pivot, scope: Scope) -> Relation:
    if pivot.this is None:
        entries = [entry for field in pivot.fields for entry in field.expressions]
        labels, values = _names(field.this for field in pivot.fields), _names(pivot.expressions)
    else:
        entries, into = pivot.expressions, pivot.args.get("into")
        labels, values = (_names([into.this]), _names(into.expressions)) if into else (["name"], ["value"])
    groups = [[value_of(column, scope) for column in _members(entry)] for entry in entries]
    stacked = computed(flow for group in groups for flow in group)
    label_columns = [(name, stacked) for name in labels]
    value_columns = [(name, _at(place, groups, len(values))) for place, name in enumerate(values)]
    made = value_columns + label_columns if pivot.args.get("value_columns_first") else label_columns + value_columns
    kept = _other_columns(scope.star, entries)
    # A row whose value is NULL is left out.
    rows = scope.star.rows.union(() if pivot.args.get("include_nulls") else stacked)
    return replace(kept, columns=[*kept.columns, *made], rows=rows)


def _at(place: int, groups: Sequence[Sequence[Flow]], width: int) -> Flow:
    """Return the flow of one of an UNPIVOT's value columns."""
    return computed(group[place] if len(group) == width else computed(group) for group in groups)


def _other_columns(relation: Relation, used: Iterable[exp.Expr]) -> Relation:
    names = {column.name.lower() for part in used for column in part.find_all(exp.Column)}
    return replace(relation, columns=[(name, flow) for name, flow in relation.columns if name not in names], table=None)


def _members(entry: exp.Expr) -> list[exp.Expr]:
    bare = entry.this if isinstance(entry, exp.Alias) else entry
    return bare.expressions if isinstance(bare, exp.Tuple) else [bare.unnest()]


def _names(entries: Iterable[exp.Expr]) -> list[str]:
    return [member.name.lower() for entry in entries for member in _members(entry)]
