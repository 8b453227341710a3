"""One query's lineage: sqlglot qualifies it, and the tracer follows its columns."""

from functools import partial
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.errors import OptimizeError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from lineage_gql.ingest.sql.flow import ColumnsOf, Tracer
from lineage_gql.ingest.sql.relation import Origin, Relation
from lineage_gql.ingest.sql.syntax import AS_WRITTEN, BLANK, MAY_BE_OUTER, query_around, table_name, unnest_outer_arrays
from lineage_gql.model.names import TableName


class QueryLineage(NamedTuple):
    result: Relation
    tables: list[TableName]
    named: set[Origin]  # columns that the text names, whether or not they reach the result
    doubts: list[str]  # why some use of a source may be missing


def analyse(query: exp.Expr, dialect: Dialect, columns_of: ColumnsOf, default: TableName) -> QueryLineage:
    """`default` has the database and schema of names that give none. The query is changed in place."""
    schema: dict[str, dict[str, dict[str, dict[str, str]]]] = {}
    normalize_identifiers(query, dialect)
    if dialect.parser_class.SUPPORTS_IMPLICIT_UNNEST:
        unnest_outer_arrays(query)
    _alias_odd_names(query)
    for node in query.walk():
        if isinstance(node, exp.Column):
            node.meta[AS_WRITTEN] = True
            node.meta[MAY_BE_OUTER] = not node.table and query_around(node) is not None
        elif isinstance(node, exp.Table) and node.name and (columns := columns_of(name := table_name(node, default))):
            tables = schema.setdefault(name.database or BLANK, {}).setdefault(name.schema or BLANK, {})
            tables[name.table] = dict.fromkeys(map(str.lower, columns), "UNKNOWN")
    qualifying = partial(
        qualify,
        dialect=dialect,
        db=_quoted(default.schema or BLANK, dialect),
        catalog=_quoted(default.database or BLANK, dialect),
        schema=MappingSchema(dict(schema), dialect=dialect, normalize=False),
        allow_partial_qualification=True,
        validate_qualify_columns=False,
        quote_identifiers=False,
    )
    try:
        qualified = qualifying(query.copy())
    except OptimizeError:
        # sqlglot will not guess among unknown columns. The tracer can, and says where it had to.
        qualified = qualifying(query, qualify_columns=False)
    tracer = Tracer(columns_of)
    result = tracer.follow(qualified)
    if result.open_tables:
        tracer.doubt(f"the columns of {result.open_tables[0].dotted} are not known, so * cannot be expanded")
    return QueryLineage(result, list(tracer.tables), tracer.named, list(tracer.doubts))


def _alias_odd_names(query: exp.Expr) -> None:
    """Give a table such as `@t` its name as an alias. `qualify` would parse that name, which fails when compiled."""
    for table in list(query.find_all(exp.Table)):
        if isinstance(table.this, exp.Identifier) and not table.name.isidentifier() and not table.args.get("alias"):
            table.set("alias", exp.TableAlias(this=exp.to_identifier(table.name, quoted=True)))


def _quoted(name: str, dialect: Dialect) -> str:
    """Spell a name as SQL text. The compiled build of `qualify` refuses an `Identifier` in its place."""
    return exp.to_identifier(name, quoted=True).sql(dialect)
