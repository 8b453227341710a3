"""INSERT, into one table or several."""

from collections.abc import Iterator

from sqlglot import exp

from lineage_gql.sql.locations import is_place
from lineage_gql.sql.syntax import table_name
from lineage_gql.sql.write import Effect, Unreadable, Write, all_of, selecting, target_and_columns, under


def single(insert: exp.Expr) -> Iterator[Write]:
    target, columns = target_and_columns(insert.this)
    query = all_of(insert.args["source"]) if insert.args.get("source") else insert.expression
    conflict = insert.args.get("conflict")
    if any(clause and clause.find(exp.Select) for clause in (conflict, insert.args.get("where"))):
        raise Unreadable("a subquery in ON CONFLICT or REPLACE WHERE is not analysed")
    if query is None or not query.find(exp.Select):
        return
    is_cte = any(cte.alias.lower() == target.name.lower() for cte in insert.find_all(exp.CTE)) and not target.text("db")
    if is_cte and not any(table.name == target.name for table in insert.find_all(exp.Table) if table is not target):
        raise Unreadable("an INSERT into a CTE is not analysed")
    if isinstance(query, exp.Values) and len(query.expressions) == 1:
        query = exp.select(*query.expressions[0].expressions)
    is_export = is_place(table_name(target))
    effect = Effect.INSERTS_BY_NAME if insert.args.get("by_name") or is_export else Effect.INSERTS
    doubt = "the clause for duplicate keys is not analysed" if conflict else None
    yield Write(target, effect, under(insert, query), columns or target.alias_column_names, doubt=doubt)


def multiple(statement: exp.MultitableInserts) -> Iterator[Write]:
    for insert, query in _insert_all(statement) if statement.args.get("kind") else _from_first(statement):
        insert.set("expression", under(statement, query))
        yield from single(insert)


def _insert_all(statement: exp.MultitableInserts) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Snowflake's and Oracle's INSERT ALL and INSERT FIRST."""
    source = statement.args["source"]
    source = source.subquery("_source") if isinstance(source, exp.Query) else source
    conditions: list[exp.Expr] = []
    deciding = conditions
    for branch in statement.expressions:
        if branch.expression:
            conditions.append(branch.expression)
            deciding = conditions if statement.text("kind").upper() == "FIRST" else conditions[-1:]
        elif branch.args.get("else_"):
            deciding = conditions
        values = branch.this.expression
        yield branch.this, selecting(values.expressions[0].expressions if values else [exp.Star()], [source], deciding)


def _from_first(statement: exp.MultitableInserts) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Hive's FROM source INSERT ... SELECT ... INSERT ... SELECT ..."""
    for insert in statement.expressions:
        query, shared = insert.expression, all_of(statement.args["source"])
        laterals = shared.args["from_"].this.args.pop("laterals", None) or []
        query.set("from_", shared.args["from_"])
        query.set("joins", shared.args["joins"])
        query.set("laterals", [*laterals, *(query.args.get("laterals") or ())])
        yield insert, query
