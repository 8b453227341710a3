"""Questions about one node of sqlglot's tree."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from lineage_gql.model.names import TableName

BLANK = "_"  # sqlglot's schema needs every table's name to have all three parts
AS_WRITTEN = "as_written"  # marks a column that the text names, as opposed to one that a * expanded to
MAY_BE_OUTER = "may_be_outer"  # noted before sqlglot gives every bare name to the nearest table
GENERATORS = (exp.GenerateSeries, exp.GenerateDateArray, exp.Generator, exp.Values, exp.Explode, exp.Unnest)
_MAKES_ROWS = re.compile(
    r"(jsonb?|variant)_(array_elements|each|explode|object_keys|populate_record|to_record|tree|tuple)\w*"
    r"|\w*split_to_table|regexp_matches|string_(split|to_table)|generate_subscripts|inline(_outer)?|stack"
)


def table_name(table: exp.Expr, default: TableName | None = None) -> TableName:
    if is_marked_temporary(table):  # T-SQL's #t is not its t, and is the same in every database
        return TableName(None, None, f"#{table.name.lower()}")
    database, schema = table.text("catalog").lower(), table.text("db").lower()
    if default:
        database, schema = database or default.database or "", schema or default.schema or ""
    known_database, known_schema = (None if part in ("", BLANK) else part for part in (database, schema))
    return TableName(known_database, known_schema, table.name.lower())


def is_marked_temporary(table: exp.Expr) -> bool:
    return table.this is not None and any(table.this.args.get(flag) for flag in ("temporary", "global_"))


def makes_rows(node: exp.Expr) -> bool:
    is_known = isinstance(node, exp.UDTF | exp.Aliases | exp.ExplodingGenerateSeries | exp.GenerateSeries)
    return is_known or (isinstance(node, exp.Anonymous) and bool(_MAKES_ROWS.fullmatch(node.name.lower())))


def is_users_function(node: exp.Expr) -> bool:
    node = node.expression if isinstance(node, exp.Dot) else node
    return isinstance(node, exp.Anonymous) and not makes_rows(node)


def query_around(node: exp.Expr) -> exp.Select | None:
    """The query whose columns the node's own query can see, as a subquery in a condition can and a CTE cannot."""
    holder = node.parent_select and node.parent_select.parent
    while isinstance(holder, exp.Subquery | exp.SetOperation):
        holder = holder.parent
    if holder is None or isinstance(holder, exp.From | exp.Join | exp.CTE):
        return None
    return holder if isinstance(holder, exp.Select) else holder.parent_select


def unnest_outer_arrays(query: exp.Expr) -> None:
    """In a subquery, BigQuery's `FROM o.items` is an array of the outer table `o`. sqlglot takes it for a table."""
    for table in [table for table in query.find_all(exp.Table) if table.db]:
        outer = query_around(table)
        clauses = [outer.args.get("from_"), *(outer.args.get("joins") or ())] if outer else []
        if any(clause and clause.this.alias_or_name == table.parts[0].name for clause in clauses):
            owner, array = (part.name for part in table.parts[:2])
            alias = exp.TableAlias(columns=[exp.to_identifier(table.alias_or_name)])
            table.replace(exp.Unnest(expressions=[exp.column(array, owner)], alias=alias))


def is_compared_with_column(column: exp.Column) -> bool:
    test = column.find_ancestor(exp.Predicate, exp.Select)
    return isinstance(test, exp.Predicate) and any(other is not column for other in test.find_all(exp.Column))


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
