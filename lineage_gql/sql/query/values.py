"""Follow an expression to the columns that its value comes from, and a * to those that it stands for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sqlglot import exp

from lineage_gql.sql.query.binding import require_column
from lineage_gql.sql.query.findings import Failure, counted
from lineage_gql.sql.query.references import field_of, resolve, source_named
from lineage_gql.sql.query.relation import Flow, Relation, Veil, computed
from lineage_gql.sql.query.scope import Scope
from lineage_gql.sql.syntax import dotted_path, is_indirect_name, is_star, receiver_path, without_brackets

# What these give is their first argument, an element of it or an array of it, so a struct keeps its fields.
_KEEP_FIELDS = (
    *(exp.AnyValue, exp.ArgMax, exp.ArgMin, exp.ArrayAgg, exp.First, exp.Last, exp.FirstValue, exp.LastValue),
    *(exp.Lag, exp.Lead, exp.Bracket, exp.Order, exp.Limit, exp.IgnoreNulls, exp.HavingMax, exp.Filter, exp.Window),
)
_HASHES = (
    *(exp.MD5, exp.MD5Digest, exp.MD5NumberLower64, exp.MD5NumberUpper64, exp.SHA, exp.SHA1Digest, exp.SHA2),
    *(exp.SHA2Digest, exp.CityHash64, exp.FarmFingerprint, exp.StandardHash, exp.HashAgg),
)
_VEILS: dict[type, Veil] = dict.fromkeys(_HASHES, Veil.HASH) | dict.fromkeys(
    [exp.Count, exp.CountIf, exp.ApproxDistinct], Veil.COUNT
)
_OTHER_HASHES = {"hash", "hashbytes", "digest", "hmac", "sha224", "sha256", "sha384", "sha512", "xxhash64"}
_TRACED_APART = (
    *(exp.Column, exp.Star, exp.Dot, exp.Query, exp.Table, exp.Struct, exp.StructExtract),
    *(*_KEEP_FIELDS, *_VEILS),
)


def value_of(expression: exp.Expr, scope: Scope) -> Flow:
    node = without_brackets(expression.unalias())
    if is_star(node):
        return Flow() if isinstance(node.parent, exp.Count) and isinstance(node, exp.Star) else _whole_row(node, scope)
    if isinstance(node, exp.Column | exp.Dot) and (path := dotted_path(node)):
        return Flow() if id(node) in scope.findings.loop_variables else resolve(path, node, scope)
    if isinstance(node, exp.Query | exp.Table):
        return _subquery(node, scope)
    if isinstance(node, exp.Struct):
        return _struct(node, scope)
    if field := _field_taken(node):
        return field_of(value_of(node.this, scope), field, scope.findings)
    if isinstance(node, _KEEP_FIELDS) and node.this:
        return _with_fields_kept(node, scope)
    if isinstance(node, exp.Array) and len(node.expressions) == 1:
        element = value_of(node.expressions[0], scope)
        array = computed([element])
        array.fields = element.fields
        return array
    return computed(_parts(node, scope), _veil_of(node))


def _veil_of(node: exp.Expr) -> Veil:
    # A function in a schema is the user's own, whatever it is called.
    if isinstance(node, exp.Anonymous) and not isinstance(node.parent, exp.Dot):
        return Veil.HASH if node.name.lower() in _OTHER_HASHES else Veil.NONE
    return _VEILS.get(type(node), Veil.NONE)


def result_column(item: exp.Expr, scope: Scope) -> Flow:
    """Return the flow of an expression that becomes a column."""
    return scope.findings.watcher.projected(item, value_of(item, scope))


def columns_of_star(node: exp.Expr, scope: Scope) -> Relation:
    """Return what `*`, `table.*` or `struct.*` stands for, after its EXCLUDE, REPLACE and RENAME."""
    star = node if isinstance(node, exp.Star) else node.expression if isinstance(node, exp.Dot) else node.this
    relation = _starred(node, scope)
    if star.args.get("ilike"):
        scope.findings.doubt("a * with ILIKE chooses its columns when the statement runs")
        relation = replace(relation, is_rough=True)
    if excluded := star.args.get("except_"):
        relation = without(relation, excluded, scope)
    replaced = {item.alias.lower(): result_column(item, scope) for item in star.args.get("replace") or ()}
    renamed = {item.this.name.lower(): item.alias.lower() for item in star.args.get("rename") or ()}
    columns = list(relation.columns)
    for name in [*replaced, *renamed]:
        flow = scope.findings.name(relation.possible(name) or Flow())
        if relation.known(name) is None:
            columns.append((name, flow))
            rules = scope.rules
            if not (rules.ignores_missing_exclusions if name in replaced else rules.ignores_missing_renames):
                require_column(name, [relation], scope.findings)
    return replace(relation, columns=[(renamed.get(name, name), replaced.get(name, flow)) for name, flow in columns])


def without(relation: Relation, excluded: Iterable[exp.Expr], scope: Scope) -> Relation:
    """Leave out the columns that the text names. With a qualifier, leave out only that source's."""
    bare: set[str] = set()
    qualified: dict[str, list[Flow]] = {}
    for column in excluded:
        name = column.name.lower()
        if column.text("table"):
            qualified.setdefault(name, []).append(value_of(column, scope))
            continue
        scope.findings.name(relation.possible(name) or Flow())
        if not scope.rules.ignores_missing_exclusions:
            require_column(name, [relation], scope.findings)
        bare.add(name)
    kept = []
    for name, flow in relation.columns:
        if flow in qualified.get(name, ()):
            qualified[name].remove(flow)
        elif name not in bare:
            kept.append((name, flow))
    return replace(relation, columns=kept)


def _starred(node: exp.Expr, scope: Scope) -> Relation:
    if isinstance(node, exp.Star):
        return next((level.star for level in scope.outwards() if level.sources), Relation())
    path = [part.name.lower() for part in node.parts[:-1]] if isinstance(node, exp.Column) else []
    source, length = source_named(path, scope) or (None, 0)
    if source and length == len(path):
        return replace(source.relation, rows=set())
    struct = resolve(path, node, scope) if path else value_of(node.this, scope)
    if struct.fields:
        return replace(struct.fields, columns=[(name, flow.altered()) for name, flow in struct.fields.columns])
    scope.findings.fixed.update(struct)  # there is no telling which names a loss would take away
    return Relation(any_column=computed([struct]))


def _whole_row(star: exp.Expr, scope: Scope) -> Flow:
    if star.arg_key == "this" and isinstance(star.parent, exp.Predicate | exp.Apply):
        scope.findings.doubt("a * with a pattern or APPLY chooses its columns when the statement runs")
    relation = columns_of_star(star, scope)
    return computed([relation.everything(), relation.rows])


def _subquery(node: exp.Expr, scope: Scope) -> Flow:
    inner = scope.follow(node, scope)
    if isinstance(node.parent, exp.Exists):
        return computed([inner.rows])
    flow = computed([inner.everything(), inner.rows, inner.order])
    if node.unnest().text("kind") == "STRUCT":
        flow.fields = replace(inner, rows=inner.rows | inner.order)
    else:
        scope.findings.fixed |= inner.vital_origins()
        _require_width(node, inner, scope)
        if inner.width == 1:
            [(_, column)] = inner.columns
            scope.findings.watcher.resolved(node, column)
    return flow


def _require_width(subquery: exp.Expr, inner: Relation, scope: Scope) -> None:
    """Note the failure of a subquery that has more or fewer columns than the place where it stands."""
    holder = subquery.parent
    if isinstance(holder, exp.Any | exp.All):
        holder = holder.parent
    if inner.width is None or not isinstance(holder, exp.In | exp.Binary | exp.Alias | exp.Select | exp.Coalesce):
        return
    sides = [side.unnest() for side in (holder.this, holder.args.get("expression")) if isinstance(side, exp.Expr)]
    if sum(isinstance(side, exp.Query) for side in sides) > 1 or isinstance(holder, exp.Kwarg):
        return
    row = next((side for side in sides if isinstance(side, exp.Tuple | exp.Struct | exp.Anonymous)), None)
    if isinstance(row, exp.Tuple):
        wanted, may_fit = len(row.expressions), inner.width == 1 and scope.rules.has_dotted_fields  # as a struct
    else:
        wanted, may_fit = 1, row is not None or not scope.rules.refuses_wide_values
    if inner.width != wanted and not may_fit:
        message = f"has a subquery of {counted(inner.width)} in place of {wanted}"
        scope.findings.fail(Failure(message, tables=tuple(inner.starred)))


def _struct(node: exp.Struct, scope: Scope) -> Flow:
    fields = Relation()
    for item in node.expressions:
        if is_star(item):
            fields.extend(columns_of_star(item, scope))
        elif isinstance(item, exp.PropertyEQ):
            fields.columns.append((item.this.name.lower(), value_of(item.expression, scope)))
        else:
            fields.columns.append((item.output_name.lower(), value_of(item, scope)))
    flow = computed([fields.everything(), fields.rows])
    flow.fields = fields
    return flow


def _field_taken(node: exp.Expr) -> str | None:
    """Return the name in `(value).name`, `value['name']` or `struct_extract(value, 'name')`."""
    if isinstance(node, exp.Dot | exp.StructExtract):
        key = node.expression
    elif isinstance(node, exp.Bracket) and len(node.expressions) == 1:
        key = node.expressions[0]
    else:
        return None
    return key.name.lower() if isinstance(key, exp.Identifier) or key.is_string else None


def _with_fields_kept(node: exp.Expr, scope: Scope) -> Flow:
    first = value_of(node.this, scope)
    others = [value_of(part, scope) for part in node.iter_expressions() if part is not node.this]
    if isinstance(node, exp.Window) and node.alias:
        if node.alias.lower() not in scope.windows:
            scope.findings.doubt(f"the window {node.alias} is not defined before it is used")
        others.append(scope.windows.get(node.alias.lower(), Flow()))
    flow = computed([first, *others])
    if first.fields:
        flow.fields = replace(first.fields, rows=first.fields.rows.union(*others))
    return flow


def _parts(expression: exp.Expr, scope: Scope) -> Iterator[Flow]:
    """Yield the flow of all that an expression is computed from. It is a loop, since a sum may have 1,000 terms."""

    def is_traced_apart(node: exp.Expr) -> bool:
        return node is not expression and (isinstance(node, _TRACED_APART) or bool(_veil_of(node)))

    for node in expression.walk(prune=is_traced_apart):
        if is_traced_apart(node):
            yield value_of(node, scope)
        elif isinstance(node, exp.Columns):
            scope.findings.doubt("COLUMNS(...) chooses its columns when the statement runs")
        elif isinstance(node, exp.Dot):
            yield _receiver(node, scope)
        elif is_indirect_name(node):
            scope.findings.doubt("a column is named by its position or by a string")


def _receiver(call: exp.Dot, scope: Scope) -> Flow:
    """Return the flow of the column in DuckDB's `name.upper()`, which looks like a function in a schema."""
    if not (path := receiver_path(call)):
        return Flow()
    is_column = any(level.known(path[0]) for level in scope.outwards()) or source_named(path[:-1], scope)
    may_be_column = scope.rules.has_method_calls and scope.open_relations()
    return resolve(path, call, scope) if is_column or may_be_column else Flow()
