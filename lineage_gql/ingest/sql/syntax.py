"""Questions about one node of sqlglot's tree."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from lineage_gql.model.names import TableName

BLANK = "_"  # sqlglot's schema needs every table's name to have all three parts
AS_WRITTEN = "as_written"  # marks a column that the text names, as opposed to one that a * expanded to
GENERATORS = (exp.GenerateSeries, exp.GenerateDateArray, exp.Generator, exp.Values, exp.Explode, exp.Unnest)
_MAKES_ROWS = re.compile(r"jsonb?_(array_elements|each|object_keys|to_recordset)\w*|regexp_(split_to_table|matches)")


def table_name(table: exp.Expr, default: TableName | None = None) -> TableName:
    database, schema = table.text("catalog").lower(), table.text("db").lower()
    if default:
        database, schema = database or default.database or "", schema or default.schema or ""
    known_database, known_schema = (None if part in ("", BLANK) else part for part in (database, schema))
    # T-SQL's #t is not its t.
    is_temporary = table.this is not None and is_marked_temporary(table.this)
    return TableName(known_database, known_schema, "#" * is_temporary + table.name.lower())


def is_marked_temporary(node: exp.Expr) -> bool:
    return any(node.args.get(flag) for flag in ("temporary", "global_"))


def makes_rows(node: exp.Expr) -> bool:
    is_known = isinstance(node, exp.UDTF | exp.Aliases | exp.ExplodingGenerateSeries | exp.GenerateSeries)
    return is_known or (isinstance(node, exp.Anonymous) and bool(_MAKES_ROWS.fullmatch(node.name.lower())))


def projections_grouped_by(group: exp.Expr, projections: Sequence[exp.Expr]) -> Iterator[exp.Expr]:
    for position, projection in enumerate(projections, 1):
        is_numbered = any(key.is_int and key.to_py() == position for key in group.expressions)
        if is_numbered or (group.args.get("all") and not projection.find(exp.AggFunc)):
            yield projection


def is_indirect_name(node: exp.Expr) -> bool:
    if isinstance(node, exp.Parameter):
        return node.name.isdigit()
    is_function = isinstance(node, exp.Anonymous) and node.name.upper() == "IDENTIFIER"
    return is_function or isinstance(node, exp.PositionalColumn) or node.key == "dynamicidentifier"
