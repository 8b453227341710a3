"""A statement that writes a table, restated as its target and one query."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.model.names import TableName


class Unreadable(Exception):
    pass


class Effect(Enum):
    DEFINES = auto()  # the query is the table's whole content
    INSERTS = auto()  # the query's columns go to the table's by position
    INSERTS_BY_NAME = auto()
    UPDATES = auto()  # by name, and the table reads itself to find its rows
    ADDS_COLUMNS = auto()
    DROPS_COLUMNS = auto()
    DROPS = auto()
    LOCATES = auto()  # the target keeps its rows in the sources, so what fills it fills them


class Write(NamedTuple):
    target: exp.Expr
    effect: Effect
    query: exp.Expr | None
    columns: Sequence[str] = ()  # named beside the target
    table_type: str | None = None
    is_temporary: bool = False
    doubt: str | None = None  # why its column lineage is incomplete
    is_rename: bool = False
    like: exp.Expr | None = None  # the table whose columns it takes, without the rows
    sources: Sequence[exp.Expr] = ()  # what feeds it in a way that names no columns, as files do
    takes_any_shape: bool = False  # it has whatever columns its query gives, so a * follows its source
    may_exist: bool = False  # IF NOT EXISTS
    is_conditional: bool = False  # it stands in a branch, a loop or a routine, so it may not run


class Statement(NamedTuple):
    """A write, with where it stands and the database and schema in use there."""

    place: str
    label: str
    default: TableName
    write: Write


def target_and_columns(target: exp.Expr) -> tuple[exp.Expr, list[str]]:
    listed = target.expressions if isinstance(target, exp.Schema) else []
    table = target.this if isinstance(target, exp.Schema) else target
    if not (isinstance(table, exp.Table) and isinstance(table.this, exp.Identifier)):
        raise Unreadable("its target is not a named table")
    return table, [c.name for c in listed if isinstance(c, exp.Identifier | exp.ColumnDef | exp.Column)]


def all_of(table: exp.Expr) -> exp.Select:
    return selecting([exp.Star()], [table])


def selecting(
    projections: Iterable[exp.Expr], tables: Iterable[exp.Expr], conditions: Iterable[exp.Expr | None] = ()
) -> exp.Select:
    """SELECT projections FROM tables WHERE conditions, made of copies."""
    sources: list[exp.Expr] = []
    for table in (table.copy() for table in tables):
        joins = table.args.pop("joins", None) or ()
        sources += [exp.Join(this=table), *joins]
    tests = [(test.this if isinstance(test, exp.Where) else test).copy() for test in conditions if test]
    return exp.Select(
        expressions=[projection.copy() for projection in projections],
        from_=exp.From(this=sources[0].this),
        joins=sources[1:],
        where=exp.Where(this=exp.Tuple(expressions=tests)),
    )


def under(statement: exp.Expr, query: exp.Expr) -> exp.Expr:
    """A copy of the query, with the CTEs that stood before the statement."""
    query = (query if query.args.get("limit") else query.unnest()).copy()
    if outer := statement.args.get("with_"):
        inner = query.args["with_"].expressions if query.args.get("with_") else []
        ctes = [*outer.copy().expressions, *inner]
        query.set("with_", exp.With(expressions=ctes, recursive=outer.args.get("recursive")))
    return query


def narrowed(query: exp.Expr, conditions: Sequence[exp.Expr]) -> None:
    """Let further expressions decide which rows a query has."""
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    if conditions and isinstance(query, exp.Select):
        earlier = [where.this] if (where := query.args.get("where")) else []
        query.set("where", exp.Where(this=exp.Tuple(expressions=[*earlier, *conditions])))
