"""The ways in which a script asks how many rows its last statement met: FOUND, @@ROWCOUNT, SQL%ROWCOUNT and so on."""

import re
from collections.abc import Container

from sqlglot import exp

ROW_COUNT = "@row count"  # the variable that stands for them all
_CURSOR_ATTRIBUTES = ("rowcount", "found", "notfound")  # after Oracle's %
_SYSTEM_VARIABLES = ("rowcount", "row_count", "fetch_status")  # after @@
_MENTION = re.compile(
    r"@@row_?count|@@fetch_status|(\bsql|% ?)(rowcount|found|notfound)\b"
    r"|\b(row_count|found_rows) ?\(|\b(diagnostics|found)\b",
    re.IGNORECASE,
)


def may_ask_row_count(text: str) -> bool:
    """Tell whether it is worth keeping the row count of each of a text's statements."""
    return _MENTION.search(text) is not None


def name_row_counts(statement: exp.Expr, declared: Container[str]) -> None:
    """Replace each request for the row count with the variable `ROW_COUNT`."""
    for node in list(filter(_is_row_count, statement.walk())):
        if isinstance(node, exp.Column | exp.Placeholder) and node.name.lower() in declared:
            continue
        node.replace(exp.Parameter(this=exp.var(ROW_COUNT.removeprefix("@"))))


def _is_row_count(node: exp.Expr) -> bool:
    if isinstance(node, exp.Mod):
        return isinstance(node.expression, exp.Column) and node.expression.name.lower() in _CURSOR_ATTRIBUTES
    if isinstance(node, exp.Parameter):
        return isinstance(node.this, exp.Parameter) and node.this.name.lower() in _SYSTEM_VARIABLES
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in ("row_count", "found_rows")
    if not isinstance(node, exp.Column | exp.Placeholder):
        return False
    if node.name.lower() == "found":  # which a table may have as a column
        query = node.find_ancestor(exp.Select, exp.Update, exp.Delete, exp.Merge)
        return isinstance(query, exp.Select) and not (query.args.get("from_") or query.parent or node.text("table"))
    return node.name.lower() in ("sqlrowcount", "sqlfound", "sqlnotfound")
