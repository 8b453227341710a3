"""Each statement that writes a table, restated as its target and one query."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.ingest.sql.syntax import is_marked_temporary

_NO_LINEAGE = (
    exp.Drop,
    exp.Set,
    exp.Transaction,
    exp.Commit,
    exp.Rollback,
    exp.Grant,
    exp.Revoke,
    exp.Comment,
    exp.TruncateTable,
    exp.Analyze,
    exp.Describe,
    exp.Show,
    exp.Pragma,
    exp.Semicolon,
    exp.EndStatement,
)
_HARMLESS_OBJECTS = {"SCHEMA", "DATABASE", "INDEX", "SEQUENCE"}


class Unreadable(Exception):
    pass


class Effect(Enum):
    DEFINES = auto()  # the query is the table's whole content
    INSERTS = auto()  # the query's columns go to the table's by position
    INSERTS_BY_NAME = auto()
    UPDATES = auto()  # by name, and the table reads itself only to find its rows


class Write(NamedTuple):
    target: exp.Expr
    effect: Effect
    query: exp.Expr | None
    columns: Sequence[str] = ()  # named beside the target
    table_type: str | None = None
    is_temporary: bool = False
    doubt: str | None = None  # why its column lineage is incomplete


def as_write(statement: exp.Expr) -> Write | None:
    """None for a statement that moves no data between tables."""
    if isinstance(statement, exp.Create):
        return _create(statement)
    if isinstance(statement, exp.Insert):
        return _insert(statement)
    if isinstance(statement, exp.Merge):
        return _merge(statement)
    if isinstance(statement, exp.Update | exp.Delete):
        return _update(statement)
    if isinstance(statement, exp.Query) and (into := statement.find(exp.Into)):
        into.pop()
        return Write(into.this, Effect.DEFINES, statement, (), "table", _is_temporary(into, into.this))
    if isinstance(statement, exp.Alter) and not statement.find(exp.AlterRename, exp.SwapTable, exp.Query):
        return None
    if isinstance(statement, _NO_LINEAGE) and not (isinstance(statement, exp.Set) and statement.find(exp.Table)):
        return None
    kind = statement.name if isinstance(statement, exp.Command) else statement.key
    raise Unreadable(f"this kind of statement ({kind.upper()}) is not analysed")


def _create(create: exp.Create) -> Write | None:
    if create.kind in _HARMLESS_OBJECTS:
        return None
    if create.kind not in ("TABLE", "VIEW"):
        raise Unreadable(f"CREATE {create.kind} is not analysed")
    target, columns = _target_and_columns(create.this)
    if not create.expression and (partitions := create.find(exp.PartitionedByProperty)):
        columns += [column.name for column in partitions.find_all(exp.ColumnDef)]
    query = create.expression
    if clone := create.args.get("clone"):
        query = exp.select("*").from_(clone.this)
    is_view = create.kind == "VIEW" and not create.find(exp.MaterializedProperty)
    is_temporary = bool(create.find(exp.TemporaryProperty)) or _is_temporary(create, target)
    return Write(target, Effect.DEFINES, _under(create, query), columns, "view" if is_view else "table", is_temporary)


def _is_temporary(statement: exp.Expr, table: exp.Expr) -> bool:
    return is_marked_temporary(statement) or is_marked_temporary(table.this)


def _insert(insert: exp.Insert) -> Write | None:
    target, columns = _target_and_columns(insert.this)
    query = insert.expression
    if source := insert.args.get("source"):
        query = exp.select("*").from_(source)
    if query is None or (not insert.find(exp.Select) and not source):
        return None
    if isinstance(query, exp.Values):
        query = exp.select(*query.expressions[0].expressions) if len(query.expressions) == 1 else query
    effect = Effect.INSERTS_BY_NAME if insert.args.get("by_name") else Effect.INSERTS
    conflict = insert.args.get("conflict")
    if conflict and conflict.find(exp.Select):
        raise Unreadable("a subquery in ON CONFLICT is not analysed")
    doubt = "the clause for duplicate keys is not analysed" if conflict else None
    return Write(target, effect, _under(insert, query), columns or target.alias_column_names, doubt=doubt)


def _update(statement: exp.Update | exp.Delete) -> Write:
    tables = [statement.this, *(statement.args.get("using") or ())]
    if statement.args.get("from_"):
        tables.append(statement.args["from_"].this)
        # T-SQL updates a table of its FROM clause, by name or by alias.
        for table in tables[-1].find_all(exp.Table):
            is_same = table.alias_or_name.lower() == statement.this.name.lower() and statement.this.db in ("", table.db)
            if is_same and not statement.this.alias:
                return _reading(statement, table, tables[1:], list(_assignments(statement)), [])
    return _reading(statement, statement.this, tables, list(_assignments(statement)), [])


def _merge(merge: exp.Merge) -> Write:
    source = merge.args["using"]
    alias = exp.to_identifier(source.alias_or_name or "_source")
    source = source if source.alias_or_name else exp.alias_(source, alias, table=True)
    projections: list[exp.Expr] = []
    conditions = [merge.args.get("on")]
    for when in merge.args["whens"].expressions:
        action = when.args["then"]
        conditions += [when.args.get("condition"), action.args.get("where")]
        takes_all = isinstance(action.this, exp.Star | exp.Var) or any(e.is_star for e in action.expressions)
        if isinstance(action, exp.Insert) and isinstance(action.this, exp.Tuple) and action.expression:
            for column in action.expression.find_all(exp.Column):
                if not column.table and not column.find_ancestor(exp.Select):
                    column.set("table", alias.copy())
            pairs = zip(action.this.expressions, action.expression.expressions, strict=False)
            projections += [exp.alias_(value, column.name, quoted=True) for column, value in pairs]
        elif isinstance(action, exp.Insert) and action.expression:
            # With no column list, which value goes where is not in the statement.
            conditions.append(action.expression)
        elif isinstance(action, exp.Insert | exp.Update) and (takes_all or not action.expressions):
            projections.append(exp.Column(this=exp.Star(), table=alias.copy()))
        else:
            projections += _assignments(action)
    return _reading(merge, merge.this, [merge.this, source], projections, conditions)


def _assignments(update: exp.Expr) -> Iterator[exp.Expr]:
    for assignment in update.expressions:
        if not isinstance(assignment, exp.EQ):
            raise Unreadable("a SET clause is not an assignment")
        left, right = assignment.this, assignment.expression
        targets = left.expressions if isinstance(left, exp.Tuple) else [left.unnest()]
        values = right.expressions if isinstance(right, exp.Tuple) else [right] * len(targets)
        yield from (exp.alias_(v.copy(), t.name, quoted=True) for t, v in zip(targets, values, strict=False))


def _reading(
    statement: exp.Expr,
    target: exp.Expr,
    tables: Sequence[exp.Expr],
    projections: Sequence[exp.Expr],
    conditions: Sequence[exp.Expr | None],
) -> Write:
    """SELECT projections FROM tables WHERE conditions."""
    if any(cte.alias.lower() == target.name.lower() for cte in statement.find_all(exp.CTE)) and not target.text("db"):
        raise Unreadable("a write through a CTE is not analysed")
    sources: list[exp.Expr] = []
    for table in (table.copy() for table in tables):
        joins = table.args.pop("joins", None) or ()
        sources += [exp.Join(this=table), *joins]
    tests = [c.this if isinstance(c, exp.Where) else c for c in [*conditions, statement.args.get("where")] if c]
    select = exp.Select(
        expressions=list(projections),
        from_=exp.From(this=sources[0].this),
        joins=sources[1:],
        where=exp.Where(this=exp.Tuple(expressions=tests)),
    )
    return Write(_target_and_columns(target)[0], Effect.UPDATES, _under(statement, select))


def _target_and_columns(target: exp.Expr) -> tuple[exp.Expr, list[str]]:
    listed = target.expressions if isinstance(target, exp.Schema) else []
    table = target.this if isinstance(target, exp.Schema) else target
    if not (isinstance(table, exp.Table) and isinstance(table.this, exp.Identifier)):
        raise Unreadable("its target is not a named table")
    return table, [c.name for c in listed if isinstance(c, exp.Identifier | exp.ColumnDef | exp.Column)]


def _under(statement: exp.Expr, query: exp.Expr | None) -> exp.Expr | None:
    """The query on its own, with the CTEs that stood before the statement."""
    if query is None:
        return None
    has_own_limit = bool(query.args.get("limit"))
    query = (query if has_own_limit else query.unnest()).copy()
    if outer := statement.args.get("with_"):
        inner = query.args["with_"].expressions if query.args.get("with_") else []
        query.set("with_", exp.With(expressions=[*outer.expressions, *inner], recursive=outer.args.get("recursive")))
    return query
