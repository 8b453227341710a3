"""Find a selected column that is neither grouped nor aggregated. It goes by name, so any mention in a key will do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.sql.query.binding import may_be_keyword
from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.relation import starred_tables
from lineage_gql.sql.query.scope import Scope
from lineage_gql.sql.syntax import group_keys, is_star

# Any other function may be an aggregate that sqlglot does not know as one.
_WORK_ROW_BY_ROW = (
    *(exp.Alias, exp.Paren, exp.Not, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.DPipe, exp.Connector),
    *(exp.Predicate, exp.Cast, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Concat, exp.Lower, exp.Upper, exp.Trim),
    *(exp.Round, exp.Abs, exp.DateTrunc, exp.TimestampTrunc, exp.Extract),
)
_AGGREGATES = (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max)


class Selected(NamedTuple):
    """A column of the result, and the item of the select list that makes it."""

    name: str
    item: exp.Expr


def refuse_ungrouped(select: exp.Select, columns: Sequence[Selected], scope: Scope) -> None:
    """Note a failure for each column that a grouping query selects without grouping by it."""
    group = select.args.get("group")
    if not scope.rules.refuses_ungrouped_columns or (group and group.args.get("all")):
        return
    if not (group or _has_aggregate(select, scope)) or any(map(_changes_columns, select.expressions)):
        return
    grouped = _names_grouped(group, columns) if group else set()
    for name, qualifier in _names_selected(columns, scope):
        sources = [
            each for each in scope.sources if qualifier in ("", each.alias) and each.relation.known(name) is not None
        ]
        if not sources or name in grouped or any(source.alias in grouped for source in sources):
            continue
        if group and scope.rules.groups_by_primary_keys and any(source.relation.table for source in sources):
            continue
        tables = starred_tables((source.relation for source in sources), name, have_it=True)
        scope.findings.fail(Failure(f"selects {name}, which is neither grouped nor aggregated", name, tables))


def refuse_grouped_aggregates(select: exp.Select, columns: Sequence[Selected], scope: Scope) -> None:
    """Note a failure for each number in GROUP BY that points at an aggregate."""
    group = select.args.get("group")
    grouped = {key.to_py() for key in group_keys(group) if key.is_int} if group else set()
    for place, column in enumerate(columns, 1):
        if place in grouped and any(isinstance(node, (*_AGGREGATES, exp.Window)) for node in _row_values(column.item)):
            scope.findings.fail(Failure(f"groups by column {place}, which is an aggregate"))


def _row_values(item: exp.Expr) -> Iterator[exp.Expr]:
    return item.walk(prune=lambda node: not isinstance(node, _WORK_ROW_BY_ROW))


def _has_aggregate(select: exp.Select, scope: Scope) -> bool:
    """Say whether the select list aggregates the query's own rows, as one over an outer query's columns does not."""
    calls = (node for item in select.expressions for node in _row_values(item) if isinstance(node, _AGGREGATES))
    aliases = {"", *(source.alias for source in scope.sources)}
    return any(
        all(each.table.lower() in aliases and scope.known(each.name.lower()) for each in call.find_all(exp.Column))
        for call in calls
    )


def _changes_columns(item: exp.Expr) -> bool:
    return is_star(item) and (isinstance(item, exp.Dot) or item.find(exp.Alias) is not None)


def _names_grouped(group: exp.Group, columns: Sequence[Selected]) -> set[str]:
    """Return the names in the keys, and in the result columns that they name by place or by alias."""
    keys = list(group_keys(group))
    places = {key.to_py() for key in keys if key.is_int}
    names = {name for key in keys for name in _names_in(key)}
    for place, column in reversed(list(enumerate(columns, 1))):  # an item may name an earlier one's alias
        if place in places or column.name in names:
            names.update([column.name] if is_star(column.item) else _names_in(column.item))
    return names


def _names_in(expression: exp.Expr) -> Iterator[str]:
    return (column.name.lower() for column in expression.find_all(exp.Column))


def _names_selected(columns: Sequence[Selected], scope: Scope) -> Iterator[tuple[str, str]]:
    """Yield the name and the qualifier of each column that stands outside any aggregate."""
    aliases: set[str] = set()
    for column in columns:
        if is_star(column.item):
            yield column.name, column.item.text("table").lower()
            continue
        for node in _row_values(column.item):
            if not isinstance(node, exp.Column) or node.db:
                continue
            name = node.name.lower()
            if node.table or not (name in aliases or may_be_keyword(name, node, scope.rules)):
                yield name, node.table.lower()
        aliases.add(column.item.alias.lower())
