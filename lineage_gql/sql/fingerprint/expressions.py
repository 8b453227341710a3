"""Digest an expression. Each name in it counts as the digest of what it refers to."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from sqlglot import exp

from lineage_gql.sql.fingerprint.relation import Value, digest_of, one_of
from lineage_gql.sql.fingerprint.scope import Precedence, Scope
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.syntax import depends_on_order, is_indirect_name, makes_rows, without_brackets

_Parts = list[str | exp.Expr]

_WITH_KEYWORDS = (exp.Var, exp.Window, exp.WindowSpec, exp.Trim, exp.Fetch)  # whose text is no user's
_AROUND_AGGREGATE = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)
_OPERATORS = (exp.Binary, exp.Unary, exp.Predicate, exp.AtTimeZone, exp.Interval)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)
_TIME_UNIT = re.compile(r"(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second|date|epoch)s?", re.I)
_ROW_MAKERS = {"unlist", "arrayjoin"}  # even with a schema or in quotes


def value_of(node: exp.Expr, scope: Scope) -> Value:
    """Return the value of an expression, which for a plain name is the very value that it refers to."""
    node = without_brackets(node)
    if isinstance(node, exp.Column) and _is_plain(node):
        return scope.resolve(node.parts)
    if isinstance(node, exp.Cast) and not any(node.args.get(key) for key in ("format", "default", "action")):
        return _cast(node, scope)
    return Value(_digest([node], scope))


def digest_of_arguments(node: exp.Expr, scope: Scope, *, without: tuple[str, ...]) -> str:
    """Digest a node, leaving out some of its arguments."""
    return _digest(_arguments(node, without), scope)


def _digest(parts: _Parts, scope: Scope) -> str:
    """Digest parts in a loop, as a long chain of operators is too deep for recursion."""
    words = []
    while parts:
        part = parts.pop()
        if isinstance(part, str):
            words.append(part)
        else:
            parts += _reader_of(type(part))(part, scope)  # type: ignore[arg-type]  # a class is hashable
    return digest_of(*words)


@cache
def _reader_of(kind: type[exp.Expr]) -> Callable[[Any, Scope], _Parts]:
    readers: list[tuple[Any, Callable[[Any, Scope], _Parts]]] = [
        (exp.Column, _column),
        (exp.Literal, lambda node, _: [f"{node.args.get('is_string')} {node.this!r}"]),
        (exp.Paren, _brackets),
        (exp.Identifier, _identifier),
        (exp.Var, _keyword),
        (exp.Dot, _dot),
        (exp.Cast, _inner_cast),
        (exp.Exists, _exists),
        (exp.Query, lambda node, scope: [scope.context.read(node, scope, scope.ctes).by_position]),
        (exp.Table, _table),
        (exp.Window, _window),
        (exp.Ordered, lambda node, _: [f"descending {bool(node.args.get('desc'))}", *_arguments(node, ("desc",))]),
        (exp.Struct, _struct),
        (exp.Alias, _alias),
        ((exp.Star, exp.Columns), _many_columns),
        ((exp.PositionalColumn, exp.Parameter), _indirect),
        (exp.AggFunc, _aggregate),
        ((exp.Anonymous, exp.List), _unknown_function),
        ((exp.UDTF, exp.GenerateSeries), _row_maker),
    ]
    for kinds, reader in readers:
        if issubclass(kind, kinds):
            return reader
    if kind.key == "dynamicidentifier":
        return _indirect
    return _unknown_function if kind.key.endswith("agg") else lambda node, _: _arguments(node)


def _arguments(node: exp.Expr, without: tuple[str, ...] = ()) -> _Parts:
    parts: _Parts = [")"]
    for key in sorted(node.args):
        argument = node.args[key]
        if argument is None or key in without:
            continue
        if isinstance(argument, exp.Expr):
            parts += (argument, key)
        elif not isinstance(argument, list):
            parts += (repr(argument).upper() if isinstance(node, _WITH_KEYWORDS) else repr(argument), key)
        elif argument:
            parts += [item if isinstance(item, exp.Expr) else repr(item) for item in argument]
            parts.append(key)
    parts.append(f"({node.key}")
    return parts


def _is_plain(column: exp.Column) -> bool:
    is_name = isinstance(column.this, exp.Identifier)
    return is_name and not column.args.get("join_mark") and column.name.lower() != "rownum"


def _column(node: exp.Column, scope: Scope) -> _Parts:
    if _is_plain(node):
        return [scope.resolve(node.parts).digest]
    if not isinstance(node.this, exp.Identifier):
        return [scope.everything(), *_arguments(node)]
    return [scope.resolve(node.parts).digest, repr(node.args.get("join_mark")), _place_in_rows(scope)]


def _cast(node: exp.Cast, scope: Scope) -> Value:
    operand = value_of(node.this, scope)
    data_type, names = _digest([node.args["to"]], scope), scope.context.type_names
    if data_type not in names:
        names[data_type] = scope.context.generator.generate(node.args["to"])
    flags = sorted(key for key, argument in node.args.items() if argument is True)
    formula = digest_of(node.key, data_type, operand.formula, *flags)
    return operand._replace(formula=formula, cast=names[data_type], uncast_formula=operand.formula)


def _inner_cast(node: exp.Cast, _: Scope) -> _Parts:
    return _arguments(node, tuple(key for key, argument in node.args.items() if argument is False))


def _brackets(node: exp.Paren, _: Scope) -> _Parts:
    """Keep brackets only between operators that a database may rank otherwise than sqlglot does."""
    inner, outer = without_brackets(node), node.parent
    is_evident = (
        not (isinstance(inner, _OPERATORS) and isinstance(outer, _OPERATORS))
        or (isinstance(outer, exp.And | exp.Or) and not isinstance(inner, exp.Xor | exp.DPipe))
        or (isinstance(outer, exp.Not) and isinstance(inner, exp.Predicate))
        or (isinstance(inner, _ARITHMETIC) and isinstance(outer, _ARITHMETIC + _COMPARISONS))
    )
    return [inner] if is_evident else [inner, "brackets"]


def _identifier(node: exp.Identifier, scope: Scope) -> _Parts:
    """Read a name that sqlglot takes for no column, though it may be one: `j -> 'a'` looks like a lambda."""
    is_label = node.arg_key == "alias" or isinstance(node.parent, exp.ColumnDef | exp.DataType)
    is_field = isinstance(node.parent, exp.Dot) and node.arg_key == "expression"
    is_key = isinstance(node.parent, exp.PropertyEQ) and node.arg_key == "this"
    if is_label or is_field or is_key:
        return [repr(node.name)]
    return [repr(scope.context.name(node)), *_if_column([node], scope)]


def _keyword(node: exp.Var, scope: Scope) -> _Parts:
    """Read a word. sqlglot takes a column for one where a unit of time may stand."""
    may_be_column = node.arg_key == "unit" and not _TIME_UNIT.fullmatch(node.name)
    return _arguments(node) + (_if_column([node], scope) if may_be_column else [])


def _if_column(path: list[exp.Expr], scope: Scope) -> _Parts:
    proven, scope.proven = scope.proven, set()  # the name proves nothing, as it may be no column
    found = scope.candidates(path)
    scope.proven = proven
    scope.doubtful_reads += 1
    return [one_of(found).digest] if found else []


def _dot(node: exp.Dot, scope: Scope) -> _Parts:
    """Read a field, or a function after a dot. What stands before that is a schema or, in `t.a.upper()`, a column."""
    if not isinstance(node.expression, exp.Func):
        return _arguments(node)
    before = list(node.this.dfs())
    is_name = all(isinstance(part, exp.Dot | exp.Identifier) for part in before)
    path: list[exp.Expr] = [part for part in before if isinstance(part, exp.Identifier)]
    return _arguments(node) + (_if_column(path, scope) if is_name else [])


def _exists(node: exp.Exists, scope: Scope) -> _Parts:
    if isinstance(node.this, exp.Query) and not node.expression:
        return [scope.context.read(node.this, scope, scope.ctes).rows, "exists"]
    return _arguments(node)


def _table(node: exp.Table, scope: Scope) -> _Parts:
    query = exp.Select(expressions=[exp.Star()], from_=exp.From(this=node.copy()))
    return [scope.context.read(query, scope, scope.ctes).whole]


def _place_in_rows(scope: Scope) -> str:
    """Say which rows a window sees: it gives other values before a filter than after it."""
    return f"after {scope.trunk.steps} in {scope.order}"


def _window(node: exp.Window, scope: Scope) -> _Parts:
    return [_place_in_rows(scope), *_frame(node, scope), *([node.this] if node.this else [])]


def _frame(window: exp.Expr, scope: Scope) -> _Parts:
    parts = _arguments(window, ("this", "alias", "over"))
    parts.append(window.text("over").upper() or "OVER")
    if base := window.args.get("alias"):
        name = scope.context.name(base)
        definition = scope.windows.pop(name, None)
        if definition is None:
            raise Unreadable(f"it does not define the window {name}")
        scope.windows[name] = definition if isinstance(definition, str) else _digest(_frame(definition, scope), scope)
        parts.append(scope.windows[name])
    return parts


def _struct(node: exp.Struct, _: Scope) -> _Parts:
    """Read a struct, whose fields may take their names from columns."""
    return [repr([without_brackets(item).output_name for item in node.expressions]), *_arguments(node)]


def _alias(node: exp.Alias, scope: Scope) -> _Parts:
    if scope.context.rules.aliases_hide_columns:
        raise Unreadable("it defines an alias inside an expression")
    return _arguments(node)


def _many_columns(node: exp.Expr, scope: Scope) -> _Parts:
    if isinstance(node, exp.Star) and isinstance(node.parent, exp.Count) and not any(node.args.values()):
        return ["*"]
    if isinstance(node, exp.Columns) or not node.find_ancestor(exp.Func):
        scope.expansions += 1
    return [scope.everything(), *_arguments(node)]


def _indirect(node: exp.Expr, scope: Scope) -> _Parts:
    return _arguments(node) + ([scope.everything()] if is_indirect_name(node) else [])


def _has_window(call: exp.Expr) -> bool:
    while isinstance(call.parent, _AROUND_AGGREGATE) and call.arg_key == "this":
        call = call.parent
    return isinstance(call.parent, exp.Window) and call.arg_key == "this" and call.parent.text("over").upper() != "KEEP"


def _aggregate(node: exp.Expr, scope: Scope) -> _Parts:
    if _has_window(node):
        return _arguments(node)
    if isinstance(node, exp.Max | exp.Min) and node.expressions:  # SQLite's is no aggregate, and DuckDB's is
        return _unknown_function(node, scope)
    precedence, own_reads, outer_reads = scope.precedence, scope.own_reads, scope.outer_reads
    if precedence is Precedence.EITHER:
        scope.precedence = Precedence.COLUMN
    arguments = _digest(_arguments(node), scope)
    scope.precedence = precedence
    if scope.outer_reads > outer_reads and scope.own_reads == own_reads:
        raise Unreadable("a subquery aggregates the rows of the query around it")
    scope.aggregates += 1
    scope.own_reads = own_reads
    return [arguments, f"grouping {scope.trunk.groupings}", scope.order if depends_on_order(node) else ""]


def _unknown_function(node: exp.Expr, scope: Scope) -> _Parts:
    """Read a call of what may be an aggregate, or may make rows."""
    name, parts = node.key, _arguments(node)
    if isinstance(node, exp.Anonymous):
        keeps_case = isinstance(node.this, exp.Expr) or scope.context.rules.engine in ("bigquery", "clickhouse")
        is_users = isinstance(node.this, exp.Expr) or isinstance(node.parent, exp.Dot)
        name = node.name if keeps_case and is_users else node.name.lower()
        parts = [repr(name), *_arguments(node, ("this",))]
        if is_indirect_name(node):
            parts.append(scope.everything())
    if _has_window(node):
        return parts
    scope.unknown_calls.append(repr(name))
    call = _digest([*parts, f"grouping {scope.trunk.groupings}", scope.order], scope)
    may_be_users = isinstance(node, exp.Anonymous) and scope.context.rules.has_users_row_makers
    if makes_rows(node) or name in _ROW_MAKERS or may_be_users:
        scope.row_makers.append(call)
    return [call]


def _row_maker(node: exp.Expr, scope: Scope) -> _Parts:
    call = _digest(_arguments(node), scope)
    scope.row_makers.append(call)
    return [call, f"after {scope.trunk.steps}"]
