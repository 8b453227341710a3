"""Digest what a query computes, so that two versions of it can be compared.

Where two queries have the same `rows` and a column of each has the same digest, the two columns hold the same values.
The converse is only an aim: what is not understood counts with all that it may refer to.
"""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.comparison import ColumnDefinition
from lineage_gql.sql.fingerprint.expressions import digest_of_arguments
from lineage_gql.sql.fingerprint.relation import Column, Entry, Relation, Trunk, Unlisted, Value, as_set, digest_of
from lineage_gql.sql.fingerprint.scope import Context, Cte, Ctes, Scope, Source
from lineage_gql.sql.fingerprint.selects import SelectReader
from lineage_gql.sql.fingerprint.sources import column_names, pivoted, read_sources
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.dialect_rules import DialectRules
from lineage_gql.sql.syntax import reads_cte, set_operation_chain

VERSION = 1  # goes up whenever a query's digests change, since they are stored
_OF_SET_OPERATION = ("with_", "this", "expression", "distinct", "by_name", "side", "kind", "on")
_OF_SOURCE = ("joins", "laterals", "pivots")
_OF_BRACKETS = ("with_", "this", "alias", *_OF_SOURCE)


class KnownTable(NamedTuple):
    identity: str  # stands for the table in place of its name, so that another schema is no change
    columns: Sequence[str] | None  # in order; None where they are not known
    former_names: Mapping[str, str] = {}  # by lower-case new name; a renamed column is digested by its old one


class Fingerprint(NamedTuple):
    columns: list[ColumnDefinition]  # with no types. A digest is of how the value is computed, and not of its name
    rows: str  # the digest of all that decides which rows there are


def fingerprint(query: exp.Expr, dialect: Dialect, table_called: Callable[[TableName], KnownTable]) -> Fingerprint:
    """Digest a query's columns and rows, leaving it as it is. Raise Unreadable where a change could be missed."""

    def read(part: exp.Expr, outer: Scope | None, ctes: Ctes) -> Relation:
        return _read_query(context, part, outer, ctes)

    context = Context(dialect, DialectRules(dialect), cache(lambda name: _stored(table_called(name))), read)
    try:
        result = read(query, None, {})
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    return Fingerprint(_columns(result), result.rows)


def _stored(table: KnownTable) -> Relation:
    identity = digest_of("table", repr(table.identity))
    former_names = {new: old.lower() for new, old in table.former_names.items()}
    any_column = Unlisted(Value(identity, is_stored=True), former_names)
    if table.columns is None:
        return Relation([any_column], identity, trunk=Trunk(identity))
    columns = [Column(name, any_column.called(name)) for name in map(str.lower, table.columns)]
    return Relation(columns, identity, trunk=Trunk(identity), undeclared=[any_column])


def _columns(result: Relation) -> list[ColumnDefinition]:
    unlisted = result.unlisted
    columns = []
    for entry in result.columns:
        if isinstance(entry, Column):
            columns.append(
                ColumnDefinition(entry.name.lower(), None, entry.digest, entry.value.cast, entry.value.uncast)
            )
        elif unlisted:
            columns.append(ColumnDefinition("*", digest=digest_of(*(each.digest for each in unlisted))))
            unlisted = []
    return columns


def _read_query(context: Context, query: exp.Expr, outer: Scope | None, ctes: Ctes) -> Relation:
    if clause := query.args.get("with_"):
        ctes = _with_ctes(clause, Scope(context, outer, ctes))
    scope = Scope(context, outer, ctes)
    if isinstance(query, exp.Select):
        return SelectReader(query, scope).read()
    if isinstance(query, exp.SetOperation):
        return _set_operations(query, scope)
    if isinstance(query, exp.Subquery) and not _has_unread_joins(query):
        inner = query.this
        relation = _all_of(inner, scope) if _is_source(inner) else _read_query(context, inner, outer, ctes)
        return _with_clauses(relation, query, _OF_BRACKETS, scope)
    if isinstance(query, exp.Pivot) and query.this:
        return pivoted(_all_of(query.this, scope), query.this.alias_or_name.lower(), query, scope)
    if _is_source(query):
        return _all_of(query, scope)
    raise Unreadable("it is not a query")


def _has_unread_joins(query: exp.Subquery) -> bool:
    """Say whether a subquery has clauses that only a FROM reads, and stands in none."""
    is_in_from = isinstance(query.parent, exp.From | exp.Join | exp.Subquery) and query.arg_key == "this"
    return not is_in_from and any(map(query.args.get, _OF_SOURCE))


def _is_source(node: exp.Expr) -> bool:
    has_source_clauses = isinstance(node, exp.Subquery) and any(map(node.args.get, ("alias", *_OF_SOURCE)))
    return has_source_clauses or isinstance(node, exp.Table | exp.Values)


def _all_of(source: exp.Expr, around: Scope) -> Relation:
    scope = Scope(around.context, around.outer, around.ctes)
    rows = read_sources(exp.Select(from_=exp.From(this=source.copy())), scope)
    return Relation(scope.star(), rows, scope.order, scope.trunk._replace(steps=scope.trunk.steps + 1))


def _with_clauses(relation: Relation, query: exp.Expr, without: tuple[str, ...], around: Scope) -> Relation:
    if not any(clause for key, clause in query.args.items() if key not in without):
        return relation
    source = Source("", relation, "")
    scope = Scope(around.context, around.outer, around.ctes, [source], relation.trunk, relation.order)
    if (order := query.args.get("order")) and any(column.table for column in order.find_all(exp.Column)):
        raise Unreadable("it sorts a union or a query in brackets by a table's column")
    return SelectReader(query, scope).read_trailing(relation.rows, without)


def _with_ctes(clause: exp.Expr, scope: Scope) -> Ctes:
    """Read the CTEs in order. Only a reference to one brings its digests into the query's."""
    context = scope.context
    if any(value for key, value in clause.args.items() if key not in ("expressions", "recursive")):
        raise Unreadable("its WITH has options that cannot be compared")
    if any(cte.args.get("scalar") for cte in clause.expressions):
        raise Unreadable("its WITH defines a value")
    names = [context.name(cte.args["alias"].this) for cte in clause.expressions]
    if len(set(names)) < len(names):
        raise Unreadable("its WITH defines a name twice")
    too_early = "it reads {} before the CTE of that name, and may mean either"
    own: dict[str, Cte] = {name: Unreadable(too_early.format(name)) for name in names}
    ctes = ChainMap(own, scope.ctes)  # type: ignore[arg-type]
    may_recur = clause.args.get("recursive") or not context.rules.needs_recursive_keyword
    for name, cte in zip(names, clause.expressions, strict=True):
        own[name] = scope.ctes.get(name)
        if may_recur and isinstance(cte.this.unnest(), exp.SetOperation) and reads_cte(cte.this, cte):
            own[name] = _recursive(cte, name, own, replace(scope, ctes=ctes))
        else:
            own[name] = _read_query(context, cte.this, scope.outer, ctes).renamed(column_names(cte, scope))
    return ctes


def _recursive(cte: exp.Expr, name: str, own: dict[str, Cte], scope: Scope) -> Relation:
    """Read a CTE that reads itself. Any of its columns may feed any other in a later round."""
    if cte.args.get("key_expressions"):
        raise Unreadable("it has a recursive CTE with a key")
    first, names = cte.this.unnest(), column_names(cte, scope)
    while isinstance(first, exp.SetOperation):
        if first.args.get("with_"):
            raise Unreadable("it has a recursive CTE with CTEs of its own")
        first = first.this
    start = _read_query(scope.context, first, scope.outer, scope.ctes).renamed(names)

    def like_start(whole: str) -> Relation:
        if not start.unlisted:
            return Relation.opaque(whole, [column.name for column in start.columns], is_complete=True)
        return Relation.opaque(digest_of(whole, start.whole))

    own[name] = like_start(digest_of("earlier round", start.by_position))
    rounds = _read_query(scope.context, cte.this, scope.outer, scope.ctes)
    return like_start(digest_of("recursive", rounds.by_position))


def _set_operations(query: exp.SetOperation, scope: Scope) -> Relation:
    chain = set_operation_chain(query)
    result = _read_query(scope.context, chain[0].this, scope.outer, scope.ctes)
    for operation in chain:
        other = _read_query(scope.context, operation.expression, scope.outer, scope.ctes)
        result = _with_clauses(_combine(operation, result, other, scope), operation, _OF_SET_OPERATION, scope)
    return result


def _combine(operation: exp.Expr, left: Relation, right: Relation, scope: Scope) -> Relation:
    options = operation.args
    keeps_all = isinstance(operation, exp.Union) and not options.get("distinct")
    # sqlglot ranks INTERSECT with UNION and most databases do not, so brackets around a side count.
    is_bracketed = isinstance(operation, exp.Intersect) and isinstance(operation.this, exp.Subquery)
    kind = f"{operation.key} {bool(options.get('distinct'))} {is_bracketed}"
    columns = _paired(operation, left, right)
    if columns is None:
        by_name = repr([options.get("by_name"), options.get("side"), options.get("kind")])
        keys = [digest_of_arguments(key, scope, without=()) for key in options.get("on") or ()]
        whole = digest_of(by_name, *keys, *(Relation(side.columns, "").whole for side in (left, right)))
        names = [column.name for column in left.columns if isinstance(column, Column)]
        columns = list(Relation.opaque(whole, names, is_complete=not (left.unlisted or options.get("by_name"))).columns)
    rows = digest_of(kind, left.rows, right.rows, "" if keeps_all else as_set(columns))
    order = digest_of(left.order, right.order) if left.order or right.order else ""
    return Relation(columns, rows, order, Trunk(left.trunk.table))


def _paired(operation: exp.Expr, left: Relation, right: Relation) -> list[Entry] | None:
    """Return the columns of a set operation, or None where it is not known which of the two sides' go together."""
    if left.unlisted or right.unlisted or any(map(operation.args.get, ("side", "kind", "on"))):
        return None
    if not operation.args.get("by_name"):
        if len(left.columns) != len(right.columns):
            return None
        pairs = zip(left.columns, right.columns, strict=True)
        return [ours._replace(value=_either(ours.digest, theirs.digest)) for ours, theirs in pairs]
    lefts, rights = ({column.name: column.digest for column in side.columns} for side in (left, right))
    is_named = all(isinstance(column, Column) and column.is_named for column in [*left.columns, *right.columns])
    if not is_named or len(lefts) < len(left.columns) or len(rights) < len(right.columns):
        return None
    return [Column(name, _either(lefts.get(name, ""), rights.get(name, ""))) for name in lefts | rights]


def _either(left: str, right: str) -> Value:
    return Value(digest_of("either side", left, right))
