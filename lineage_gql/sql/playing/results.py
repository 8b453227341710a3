"""The table that a query gives: its columns' names and types, and which stored table's rows it holds."""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import ColumnRules, Write
from lineage_gql.sql.playing.database import Database
from lineage_gql.sql.playing.exact_types import exact_types
from lineage_gql.sql.query.analysis import QueryLineage
from lineage_gql.sql.query.relation import is_made_up
from lineage_gql.sql.query.type_check import check_types
from lineage_gql.sql.query.type_inference import Guess
from lineage_gql.sql.syntax import own_nodes, table_name, with_defaults
from lineage_gql.sql.tables import Column, Table


def result_of(database: Database, write: Write, default: TableName, lineage: QueryLineage | None) -> Table:
    """Return the table that a write's query gives, with the write's names for its first columns."""
    if not (write.query and lineage):
        return Table(has_all_columns=False)
    names, result = [name for name, _ in lineage.result.columns], lineage.result
    names[: len(write.columns)] = write.columns
    table = Table(has_all_columns=bool(write.columns) or not result.is_open)
    columns = [Column()] * len(names)
    is_whole_copy = _keeps_every_row(write.query) and not (result.is_open and write.columns)
    source = database.table(table_name(write.query.args["from_"].this, default)) if is_whole_copy else None
    if source and source.origin:  # it holds a stored table's rows, so its columns remember which they copy
        table = replace(
            source.copy(), is_copy=True, view=None, identity=object(), keys={}, parents=(), is_partition=False
        )
        table.has_all_columns = not result.is_open
        if not result.is_open:
            table.columns, table.lost = {}, {}
        columns = [*_copied_columns(source, lineage), *columns]
    table.has_unnamed_columns = any(map(is_made_up, names))
    types = dict(enumerate(_types(database, write.query, default, lineage)))
    exact = exact_types(database, write.query, default) if database.is_postgres and write.is_view else {}
    for position, (name, column) in enumerate(zip(names, columns, strict=False)):
        if not is_made_up(name):
            own_name = result.columns[position][0] if position < len(result.columns) else name
            column = column._replace(exact_type=exact.get(own_name.lower()))
            if not column.type and position in types:
                column = column._replace(type=types[position][0], is_type_guessed=types[position][1])
            table.columns[name.lower()] = column._replace(spelling=name, rules=ColumnRules(), is_inherited=False)
    return table


def _types(
    database: Database, query: exp.Expr, default: TableName, lineage: QueryLineage
) -> Iterable[tuple[str | None, bool]]:
    """Yield the type of each column of a result, and whether it is a guess. A plain copy's and a cast's are not."""
    items = {item.alias_or_name.lower(): item.unalias() for item in query.expressions}
    guesses, is_union = None, query.find(exp.SetOperation) is not None
    for name, flow in lineage.result.columns:
        copied = [origin for origin, link in flow.items() if link.is_copy]
        if isinstance(item := items.get(name), exp.Cast):
            yield item.to.sql(database.dialect), False
        elif len(flow) == len(copied) == 1 and (table := database.table(copied[0][0])):
            column = table.column(copied[0][1].lower())
            yield column.type, column.is_type_guessed or is_union
        else:
            if guesses is None:
                guesses = _guessed_types(database, query, default, lineage)
            yield guesses.get(name), True


def _guessed_types(database: Database, query: exp.Expr, default: TableName, lineage: QueryLineage) -> dict[str, str]:
    """Follow the types through a query, unless that was done while its tables had the same."""

    def types_of(name: TableName) -> dict[str, str | None] | None:
        table = database.table(with_defaults(name, default))
        return {key: column.type for key, column in table.columns.items()} if table and table.is_known else None

    given = tuple(
        (table, name, kind, isinstance(kind, Guess))
        for table in lineage.tables
        for name, kind in (types_of(table) or {}).items()
    )
    if given not in lineage.guessed_types:
        lineage.guessed_types[given] = check_types(query, database.dialect, types_of).columns
    return lineage.guessed_types[given]


def filled(empty: Table, rows: Table) -> Table:
    """Return an empty table that has taken all the rows of a stored one, and so has become a copy of it."""
    columns = {
        name: column._replace(
            origin=taken.origin, is_retyped=taken.is_retyped, is_updated=taken.is_updated, file=taken.file
        )
        for name, column in empty.columns.items()
        for taken in [rows.columns.get(name, column)]
    }
    return replace(
        rows,
        columns=columns,
        has_unnamed_columns=False,
        doubts=rows.doubts | empty.doubts,
        identity=empty.identity,
        is_declared=True,
        keys=empty.keys,
        parents=empty.parents,
        is_partition=empty.is_partition,
    )


def _copied_columns(source: Table, lineage: QueryLineage) -> Iterable[Column]:
    """Yield, for each column of a query's result, the source's column that it copies, or else a new one."""
    gone = source.lost.keys() - source.columns.keys()
    for _, flow in lineage.result.columns:
        copied = [column.lower() for (_, column), link in flow.items() if link.is_copy]
        yield source.column(copied[0]) if len(flow) == len(copied) == 1 and copied[0] not in gone else Column()


def _keeps_every_row(query: exp.Expr) -> bool:
    """Say whether a query gives one row for each of one table's."""
    clauses = {clause for clause, value in query.args.items() if value}
    if (where := query.args.get("where")) and where.this == exp.Tuple(expressions=[]):  # as `selecting` leaves it
        clauses.remove("where")
    if not isinstance(query, exp.Select) or clauses != {"expressions", "from_"}:
        return False
    source = query.args["from_"].this
    is_plain = isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)
    has_options = any(value for part, value in source.args.items() if part not in ("this", "db", "catalog", "alias"))
    may_change_rows = any(isinstance(node, exp.AggFunc | exp.UDTF | exp.Anonymous) for node in own_nodes(query))
    return is_plain and not has_options and not may_change_rows and not query.find(exp.ExplodingGenerateSeries)
