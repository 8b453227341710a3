"""The writes of each kind of statement."""

from collections.abc import Iterator

from sqlglot import exp

from lineage_gql.sql.operations import Effect, Unreadable, Untraceable, Write, target_and_columns
from lineage_gql.sql.statements import dml
from lineage_gql.sql.syntax import all_of, is_marked_temporary, selecting, under

# What the tree of a CREATE may carry in its `meta`. The details are fields of its `Write`.
DETAILS, DOUBT = "details", "doubt"
_NO_LINEAGE = (
    exp.Transaction,
    exp.Commit,
    exp.Rollback,
    exp.Describe,
    exp.Pragma,
    exp.Uncache,
    exp.Semicolon,
    exp.EndStatement,
)
_CHANGES_ROWS = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


def writes_of(statement: exp.Expr) -> Iterator[Write]:
    """Raises `Unreadable` at the first part that may move data and is not understood."""
    yield from _writes_inside_with(statement)
    if isinstance(statement, exp.Create):
        yield from _create(statement)
    elif isinstance(statement, exp.Alter) and isinstance(query := statement.args["actions"][0], exp.Query):
        yield Write(statement.this, Effect.DEFINES, under(statement, query), table_type="view")
    elif isinstance(statement, exp.Insert):
        yield from dml.insert_into(statement)
    elif isinstance(statement, exp.MultitableInserts):
        yield from dml.multiple_inserts(statement)
    elif isinstance(statement, exp.Merge):
        yield from dml.merge(statement)
    elif isinstance(statement, exp.Update | exp.Delete):
        yield from dml.update(statement)
    elif isinstance(statement, exp.Query):
        yield from _select_into(statement)
    elif isinstance(statement, exp.Cache):
        if statement.expression:
            query = statement.expression.unnest().copy()
            yield Write(statement.this, Effect.DEFINES, query, is_temporary=True, takes_any_shape=True)
    elif isinstance(statement, exp.Set | exp.Declare):
        if statement.find(exp.Table):
            raise Untraceable("what a variable takes from a table is not followed")
        yield from _table_variables(statement)
    elif not isinstance(statement, _NO_LINEAGE):
        kind = (statement.name if isinstance(statement, exp.Command | exp.Column) else statement.key).upper()
        raise Unreadable(f"this kind of statement ({kind}) is not analysed")
    if (returning := statement.args.get("returning")) and returning.args.get("into"):
        raise Unreadable("where OUTPUT ... INTO puts its rows is not analysed")


def _writes_inside_with(statement: exp.Expr) -> Iterator[Write]:
    """Leaves in the place of each write the query that its RETURNING amounts to."""
    for cte in [cte for cte in statement.find_all(exp.CTE) if isinstance(cte.this, _CHANGES_ROWS)]:
        assert cte.parent
        others = [other.copy() for other in cte.parent.expressions[: cte.index]]
        earlier = exp.With(expressions=others, recursive=cte.parent.args.get("recursive"))
        change = under(exp.Select(with_=earlier), cte.this)
        yield from writes_of(change)
        returning = change.args.get("returning")
        if not returning:
            cte.set("this", exp.select("1"))
        elif isinstance(change, exp.Insert):
            cte.set("this", selecting(returning.expressions, [target_and_columns(change.this)[0]]))
        else:
            conditions = [change.args.get("on"), change.args.get("where")]
            cte.set("this", selecting(returning.expressions, dml.tables_of(change), conditions))


def _create(create: exp.Create) -> Iterator[Write]:
    query, clone = create.expression, create.args.get("clone")
    if create.kind not in ("TABLE", "VIEW"):
        raise Unreadable(f"CREATE {create.kind}{' ... CLONE' if clone else ''} is not analysed")
    target, columns = target_and_columns(create.this)
    head = create.walk(prune=lambda node: node is create.expression)
    properties = [node for node in head if isinstance(node, exp.Property)]

    def given(*kinds: type[exp.Property]) -> exp.Property | None:
        return next((each for each in properties if isinstance(each, kinds)), None)

    if not query and (partitions := given(exp.PartitionedByProperty)):
        columns += [column.name for column in partitions.find_all(exp.ColumnDef)]
    query = all_of(clone.this) if clone else query and under(create, query)
    is_view = create.kind == "VIEW" and not given(exp.MaterializedProperty)
    is_temporary = bool(given(exp.TemporaryProperty)) or is_marked_temporary(target)
    parent = given(exp.PartitionedOfProperty, exp.InheritsProperty)
    model = parent or given(exp.LikeProperty)
    like = model.find(exp.Table) if model else None
    # A view and a dynamic table outlive a change to their source. A temporary view is made afresh each time.
    is_lasting_query = (create.kind == "VIEW" and not is_temporary) or given(exp.DynamicProperty)
    yield Write(
        target,
        Effect.DEFINES,
        query,
        columns,
        "view" if is_view else "table",
        is_temporary,
        create.meta.get(DOUBT),
        like=like,
        takes_any_shape=not (columns or is_lasting_query),
        may_exist=bool(create.args.get("exists")),
        is_materialized=bool(given(exp.MaterializedProperty, exp.DynamicProperty)),
        **create.meta.get(DETAILS, {}),
    )
    # A partition's rows are its parent's too, and ClickHouse's view keeps its rows in the table after TO.
    holder = parent or given(exp.ToTableProperty)
    for table in holder.find_all(exp.Table) if holder else ():
        yield Write(table, Effect.INSERTS_BY_NAME, all_of(target), verb=None)


def _table_variables(statement: exp.Expr) -> Iterator[Write]:
    for item in statement.find_all(exp.DeclareItem):
        if isinstance(schema := item.args.get("kind"), exp.Schema):
            table = exp.Table(this=exp.Identifier(this=f"@{item.this[0].name}", temporary=True))
            columns = [column.name for column in schema.find_all(exp.ColumnDef)]
            yield Write(table, Effect.DEFINES, None, columns, is_temporary=True)


def _select_into(query: exp.Query) -> Iterator[Write]:
    if into := query.find(exp.Into):
        into.pop()
        target = target_and_columns(into.this)[0]
        is_temporary = is_marked_temporary(target) or bool(into.args.get("temporary"))
        yield Write(target, Effect.DEFINES, query, (), "table", is_temporary, takes_any_shape=True)
