"""The names that PostgreSQL gives to result columns that have no alias."""

import re

from sqlglot import Dialect, exp

_BY_KIND: dict[type[exp.Expr], str] = {exp.Exists: "exists", exp.Array: "array", exp.Tuple: "row"}
_SEE_THROUGH = (exp.Paren, exp.Window, exp.Filter, exp.WithinGroup, exp.Collate, exp.Bracket, exp.Cast)


def name_columns(query: exp.Expr, text: str, dialect: Dialect) -> None:
    """Give an alias to each function, CASE and subquery that a query or a table within it shows.

    `text` is what it was parsed from.
    """
    tables = [node.this for node in query.find_all(exp.CTE, exp.From, exp.Join, exp.Lateral)]
    selects = filter(None, map(_first_select, [*reversed(tables), query]))  # inner ones first, as an item is copied
    for item in [item for select in selects for item in select.expressions]:
        if not (isinstance(item, exp.Alias | exp.Column) or item.is_star or item.alias):
            name = _name_of(item, text, dialect)
            if name and name != item.output_name.lower():
                item.replace(exp.Alias(this=item.copy(), alias=exp.to_identifier(name, quoted=True)))


def _first_select(query: exp.Expr) -> exp.Select | None:
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    return query if isinstance(query, exp.Select) else None


def _name_of(node: exp.Expr, text: str, dialect: Dialect) -> str | None:
    while isinstance(node, (*_SEE_THROUGH, exp.Dot)):
        node = node.expression if isinstance(node, exp.Dot) else node.this
    if isinstance(node, exp.Subquery):
        select = _first_select(node)
        return _name_of(select.expressions[0], text, dialect) if select and select.expressions else None
    if isinstance(node, exp.Alias | exp.Column | exp.Identifier):
        return None if node.is_star else node.alias_or_name.lower()
    if isinstance(node, exp.Case):
        otherwise = node.args.get("default")
        return (otherwise and _name_of(otherwise, text, dialect)) or "case"
    if type(node) in _BY_KIND or not isinstance(node, exp.Func):
        return _BY_KIND.get(type(node))
    # sqlglot respells many functions, as now() to CURRENT_TIMESTAMP, but notes where their names stood.
    written = text[node.meta["start"] : node.meta["end"] + 1] + "(" if "start" in node.meta else node.sql(dialect)
    found = re.match(r'"?(\w+)"?(\(|$)', written)
    return found[1].lower() if found else None
