"""Digest a FROM clause, and put its sources in scope."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_gql.sql.fingerprint.expressions import digest_of_arguments, value_of
from lineage_gql.sql.fingerprint.relation import Column, Entry, Relation, Unlisted, Value, digest_of, one_of
from lineage_gql.sql.fingerprint.scope import Scope, Source
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.syntax import table_name

_READ_APART = ("alias", "joins", "laterals", "pivots")
_TABLE_NAME = ("this", "db", "catalog")


def read_sources(select: exp.Expr, scope: Scope) -> str:
    """Put a query's sources in scope, and return the digest of their joined rows."""
    clause = select.args.get("from_")
    if not clause:
        if select.args.get("joins") or select.args.get("laterals"):
            raise Unreadable("it joins without a FROM")
        return digest_of("one row")
    joins = select.args.get("joins") or ()
    is_padded = any(join.side in ("RIGHT", "FULL") or join.method == "POSITIONAL" for join in joins)
    rows = _with_joins(select, _add(clause.this, scope, is_padded=is_padded), scope)
    if orders := [source.step + source.relation.order for source in scope.sources if source.relation.order]:
        scope.order = orders[0] if len(orders) == 1 else digest_of(*orders)
    return rows


def column_names(node: exp.Expr, scope: Scope) -> list[str]:
    """Return the names in an alias such as `t (a, b)`."""
    alias = node.args.get("alias")
    columns = alias.columns if isinstance(alias, exp.TableAlias) else []
    return [scope.context.name(name.this if isinstance(name, exp.ColumnDef) else name) for name in columns]


def pivoted(relation: Relation, alias: str, pivot: exp.Expr, scope: Scope) -> Relation:
    """Return a relation after PIVOT or UNPIVOT, where names become values and every other column is a key."""
    inner = Scope(scope.context, scope, scope.ctes, [Source(alias, relation, "")], order=relation.order)
    text = digest_of_arguments(pivot, inner, without=("this", "alias", "with_"))
    names = repr([column.name for column in pivot.find_all(exp.Column)])
    return Relation.opaque(digest_of(text, names, inner.everything()))


def _with_joins(node: exp.Expr, rows: str, scope: Scope) -> str:
    for lateral in node.args.get("laterals") or ():
        rows = digest_of("lateral", rows, _add(lateral, scope))
    for join in node.args.get("joins") or ():
        rows = digest_of(rows, _join(join, scope, is_nested=not isinstance(node, exp.Select)))
    return rows


def _join(join: exp.Join, scope: Scope, *, is_nested: bool) -> str:
    if join.args.get("pivots") or join.kind == "ARRAY" or join.expressions:
        raise Unreadable("it has a kind of join that cannot be compared")
    left, stars = list(scope.sources), scope.stars
    rows = _add(join.this, scope)
    right = scope.sources[len(left) :]
    kind = "" if join.kind == "INNER" or (join.kind == "OUTER" and join.side) else join.kind
    condition = digest_of_arguments(join, scope, without=("this", "side", "kind", "method", "using", "pivots"))
    keys = []
    if join.args.get("using") or join.method == "NATURAL":
        if is_nested or len(right) > 1:
            raise Unreadable("it has USING or NATURAL in a nested join")
        join_keys = dict(scope.join_keys)
        keys = _merge_keys(join, left, right[0], scope)
        if kind in ("SEMI", "ANTI"):
            scope.join_keys = join_keys
    elif stars is not None:
        scope.stars = stars + [entry for source in right for entry in source.entries(source.relation.columns)]
    if kind in ("SEMI", "ANTI") and join.side != "RIGHT":
        scope.sources, scope.stars = left, stars
    elif kind in ("SEMI", "ANTI"):
        scope.sources, scope.stars, scope.join_keys = right, None, {}
    return digest_of(join.method, join.side, kind, rows, condition, *keys)


def _merge_keys(join: exp.Join, left: list[Source], right: Source, scope: Scope) -> list[str]:
    """Make one column of each pair that USING or NATURAL compares, and return the digests of the pairs."""
    before = replace(scope, sources=left)
    left_entries, right_entries = before.star(), right.entries(right.relation.columns)
    if join.method == "NATURAL":
        if any(isinstance(entry, Unlisted) for entry in left_entries + right_entries):
            raise Unreadable("it has a NATURAL JOIN of tables whose columns are not known")
        right_names = {entry.name for entry in right_entries}
        names = [entry.name for entry in left_entries if entry.name in right_names]
    else:
        names = [scope.context.name(key.this if isinstance(key, exp.Column) else key) for key in join.args["using"]]
    pairs, merged = [], {}
    for name in names:
        ours, theirs = _key(name, before), _key(name, replace(scope, sources=[right], join_keys={}))
        pair = digest_of("using", ours.digest, theirs.digest)
        pairs.append(pair)
        merged[name] = {"RIGHT": theirs, "FULL": Value(pair)}.get(join.side, ours)
    scope.join_keys.update(merged)
    keys: list[Entry] = [Column(name, value) for name, value in merged.items()]
    if scope.context.rules.puts_join_keys_first or not all(isinstance(entry, Column) for entry in left_entries):
        left_entries = keys + _without(names, left_entries)
    else:
        left_entries = [Column(e.name, merged[e.name]) if e.name in merged else e for e in left_entries]
    scope.stars = left_entries + _without(names, right_entries)
    return pairs if join.method == "ASOF" else sorted(pairs)


def _key(name: str, scope: Scope) -> Value:
    matches = scope.in_sources(name)
    found = matches.sure or matches.possible or matches.undeclared
    return one_of(found) if found else Value(digest_of(repr(name), scope.everything()))


def _without(names: Sequence[str], entries: Sequence[Entry]) -> list[Entry]:
    left_out = set(names)
    kept = [entry for entry in entries if entry.name not in left_out]
    return [e._replace(without=e.without.union(names)) if isinstance(e, Unlisted) else e for e in kept]


def _add(node: exp.Expr, scope: Scope, *, is_padded: bool = False) -> str:
    """Put one source in scope, with any that are joined to it inside brackets, and return the digest of the rows."""
    is_padded = is_padded or bool(node.args.get("joins"))
    if _is_bracketed_join(node):
        if any(value for key, value in node.args.items() if key not in ("this", "joins")):
            raise Unreadable("it gives a name or a clause to a join in brackets")
        return _with_joins(node, _add(node.this, scope, is_padded=is_padded), scope)
    relation, is_function = _relation(node, scope)
    relation, alias = relation.renamed(column_names(node, scope)), _alias(node, scope)
    for pivot in node.args.get("pivots") or ():
        relation = pivoted(relation, alias, pivot, scope).renamed(column_names(pivot, scope))
        alias = _alias(pivot, scope) or alias
    step, is_first = _step(relation, scope, is_padded=is_padded), not scope.sources
    scope.sources.append(Source(alias, relation, step, spares_stored=is_first, is_function=is_function))
    return _with_joins(node, relation.rows, scope)


def _is_bracketed_join(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Subquery):
        return False
    inner = node.this
    is_named_subquery = isinstance(inner, exp.Subquery) and (inner.alias or inner.args.get("joins"))
    if isinstance(inner, exp.Table) or is_named_subquery:
        return bool(inner.args.get("joins")) or not node.alias
    return _is_bracketed_join(inner)


def _step(relation: Relation, scope: Scope, *, is_padded: bool) -> str:
    """Return what tells a source's values from all others on the trunk, and record it there."""
    if not scope.sources:
        scope.trunk = relation.trunk._replace(paddings=relation.trunk.paddings + is_padded)
        return f"padding {scope.trunk.paddings}" if is_padded else ""
    table = relation.trunk.table
    count = scope.trunk.joined.get(table, 0) + 1
    scope.trunk = scope.trunk._replace(joined={**scope.trunk.joined, table: count})
    return f"join {count} of {table}"


def _alias(node: exp.Expr, scope: Scope) -> str:
    alias = node.args.get("alias")
    name = alias.this if isinstance(alias, exp.TableAlias) else alias
    if not name and isinstance(node, exp.Lateral):
        return _alias(node.this, scope)
    if not name and isinstance(node, exp.Table):
        name = node.this.expression if isinstance(node.this, exp.Dot) else node.this
    return scope.context.name(name) if isinstance(name, exp.Expr) else ""


def _relation(node: exp.Expr, scope: Scope) -> tuple[Relation, bool]:
    """Return what a source gives, and whether it is a function."""
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        return _with_options(_table(node, scope), node, _TABLE_NAME, scope), False
    if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
        relation = scope.context.read(node.this, scope, scope.ctes).renamed(column_names(node.this, scope))
        return _with_options(relation, node, ("this",), scope), False
    if isinstance(node, exp.Subquery):
        sees_neighbours = scope.sources and scope.context.rules.has_implicit_lateral
        return scope.context.read(node, scope if sees_neighbours else scope.outer, scope.ctes), False
    beside = Scope(scope.context, scope, scope.ctes)
    whole = digest_of_arguments(node, beside, without=_READ_APART)
    if not isinstance(node, exp.Values):
        whole = digest_of(whole, *_named_ctes(node, scope))
    names = column_names(node, scope)
    if isinstance(alias := node.args.get("alias"), exp.TableAlias):
        typed = [value_of(column, beside).digest for column in alias.columns if isinstance(column, exp.ColumnDef)]
        whole = digest_of(whole, *typed)
    is_complete = isinstance(node, exp.Values) and len(names) == len(node.expressions[0].expressions or [node])
    return Relation.opaque(whole, names, is_complete=is_complete), True


def _named_ctes(function: exp.Expr, scope: Scope) -> list[str]:
    """Digest the CTEs that a function may be given by name, as in `query_table('a')`."""
    texts = [node.name.lower() for node in function.find_all(exp.Identifier, exp.Literal)]
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    return [relation.whole for relation in map(scope.cte, sorted(words)) if relation]


def _table(node: exp.Table, scope: Scope) -> Relation:
    context = scope.context
    if not node.args.get("db"):
        if relation := scope.cte(context.name(node.this)):
            return relation
    elif context.dialect.parser_class.SUPPORTS_IMPLICIT_UNNEST:
        owner = context.name(node.parts[0])
        if any(source.alias == owner for level in scope.outwards() for source in level.sources):
            array = Scope(context, scope, scope.ctes).resolve(node.parts)  # FROM o.items
            whole = digest_of(array.digest, context.table_called(table_name(node)).rows)
            return Relation.opaque(whole)
    table, spelling = context.table_called(table_name(node)), context.name(node.this)
    is_plain = spelling == spelling.lower()  # or else it is another table than the one without quotes
    return table if is_plain else replace(table, rows=digest_of(table.rows, repr(spelling)))


def _with_options(relation: Relation, node: exp.Expr, read: tuple[str, ...], scope: Scope) -> Relation:
    """Let whatever else is said of a source, such as a sample or a time, decide its rows."""
    without = read + _READ_APART
    if not any(
        value or (key == "cross_apply" and value is False) for key, value in node.args.items() if key not in without
    ):
        return relation
    inner = Scope(scope.context, scope, scope.ctes, [Source(_alias(node, scope), relation, "")])
    rows = digest_of(relation.rows, relation.order, digest_of_arguments(node, inner, without=without))
    return replace(relation, rows=rows, trunk=relation.trunk._replace(steps=relation.trunk.steps + 1))
