"""The writes of INSERT, UPDATE, DELETE and MERGE."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.sql.locations import is_place
from lineage_gql.sql.operations import Effect, Key, KeyKind, Unreadable, Untraceable, Write, target_and_columns
from lineage_gql.sql.syntax import all_of, selecting, table_name, under


def insert_into(insert: exp.Expr) -> Iterator[Write]:
    target, columns = target_and_columns(insert.this)
    query = all_of(insert.args["source"]) if insert.args.get("source") else insert.expression
    conflict = insert.args.get("conflict")
    if any(clause and clause.find(exp.Select) for clause in (conflict, insert.args.get("where"))):
        yield Write(target, Effect.INSERTS, None)
        raise Untraceable("a subquery in ON CONFLICT or REPLACE WHERE is not analysed")
    key = key_of_conflict(conflict) if conflict else None
    if query is None or not query.find(exp.Select):
        yield Write(target, Effect.INSERTS, None, columns, conflict_key=key)
        return
    is_cte = any(cte.alias.lower() == target.name.lower() for cte in insert.find_all(exp.CTE)) and not target.text("db")
    if is_cte and not any(table.name == target.name for table in insert.find_all(exp.Table) if table is not target):
        raise Unreadable("an INSERT into a CTE is not analysed")
    if isinstance(query, exp.Values) and len(query.expressions) == 1:
        query = exp.select(*query.expressions[0].expressions)
    is_export = is_place(table_name(target))
    effect = Effect.INSERTS_BY_NAME if insert.args.get("by_name") or is_export else Effect.INSERTS
    doubt = "the clause for duplicate keys is not analysed" if conflict else None
    yield Write(
        target, effect, under(insert, query), columns or target.alias_column_names, doubt=doubt, conflict_key=key
    )


def key_of_conflict(conflict: exp.Expr) -> Key | None:
    """Return the constraint, or the columns and expressions, that ON CONFLICT names."""
    if constraint := conflict.text("constraint"):
        return Key(KeyKind.UNIQUE, (), constraint.lower())
    parts = [
        (part.this if isinstance(part, exp.Ordered) else part).unnest()
        for part in conflict.args.get("conflict_keys") or ()
    ]
    columns = tuple(part.name.lower() for part in parts if isinstance(part, exp.Column | exp.Identifier))
    expressions = tuple(part.sql() for part in parts if not isinstance(part, exp.Column | exp.Identifier))
    where = conflict.args.get("index_predicate")
    return (
        Key(KeyKind.UNIQUE, columns, expressions=expressions, condition=where and where.this.sql()) if parts else None
    )


def multiple_inserts(statement: exp.MultitableInserts) -> Iterator[Write]:
    for insert, query in _insert_all(statement) if statement.args.get("kind") else _from_first(statement):
        insert.set("expression", under(statement, query))
        yield from insert_into(insert)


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


class _Change(NamedTuple):
    target: exp.Expr  # a table, or a CTE or subquery over one
    column: str | None = None  # None for whole rows
    value: exp.Expr | None = None


def tables_of(statement: exp.Expr) -> list[exp.Expr]:
    """All that stands where a FROM clause would."""
    using, from_ = statement.args.get("using") or [], statement.args.get("from_")
    others = [*(using if isinstance(using, list) else [using]), *([from_.this] if from_ else ())]
    first: exp.Expr = statement.this or statement.args["tables"][0]  # DELETE needs no FROM
    # T-SQL updates a table of its FROM clause, by name or by alias. Elsewhere `UPDATE t FROM t AS old` is a self join.
    same = _named(first.name, first.text("db"), others) if from_ and not first.alias else None
    qualifiers = {column.table.lower() for column in statement.find_all(exp.Column)}
    is_in_from = same and (same.alias_or_name.lower() == first.name.lower() or first.name.lower() not in qualifiers)
    return others if is_in_from else [first, *others]


def update(statement: exp.Update | exp.Delete) -> Iterator[Write]:
    tables = tables_of(statement)
    listed = statement.args.get("tables") or [statement.this]
    targets = [_named(target.alias_or_name, target.text("db"), tables) or target for target in listed]
    changes = list(_assignments(statement, targets[0], tables)) or [_Change(target) for target in targets]
    yield from _writes(statement, changes, tables, [statement.args.get("where")])
    # In MySQL's `UPDATE a JOIN b SET c = 1`, the column may be either table's.
    if bare := [item.this.name for item in statement.expressions if not item.this.text("table")]:
        for joined in list(_sources(statement.this, statement.this))[1:]:
            if isinstance(joined, exp.Table):
                yield Write(joined, Effect.UPDATES, None, bare, verb="UPDATE")


def merge(statement: exp.Merge) -> Iterator[Write]:
    target, source = statement.this, statement.args["using"]
    alias = exp.to_identifier(source.alias_or_name or "_source")
    source = source if source.alias_or_name else exp.alias_(source, alias, table=True)
    changes: list[_Change] = []
    conditions = [statement.args.get("on"), *map(exp.column, statement.args.get("using_cond") or ())]
    for when in statement.args["whens"].expressions:
        action = when.args["then"]
        conditions += [when.args.get("condition"), action.args.get("where")]
        takes_all = isinstance(action.this, exp.Star) or any(e.is_star for e in action.expressions)
        if isinstance(action, exp.Insert) and isinstance(action.this, exp.Var):  # BigQuery's INSERT ROW, by position
            yield Write(target_and_columns(target)[0], Effect.INSERTS, under(statement, all_of(source)))
        elif isinstance(action, exp.Insert) and isinstance(action.this, exp.Tuple) and action.expression:
            for column in action.expression.find_all(exp.Column):
                if not column.table and not column.find_ancestor(exp.Select):
                    column.set("table", alias.copy())
            pairs = zip(action.this.expressions, action.expression.expressions, strict=False)
            changes += [_Change(target, column.name, value) for column, value in pairs]
        elif isinstance(action, exp.Insert) and action.expression:
            # With no column list, which value goes where is not in the statement.
            conditions.append(action.expression)
        elif isinstance(action, exp.Insert | exp.Update) and (takes_all or not action.expressions):
            changes.append(_Change(target, value=exp.Column(this=exp.Star(), table=alias.copy())))
        else:
            changes += _assignments(action, target, [target])
    inserts = any(isinstance(when.args["then"], exp.Insert) for when in statement.args["whens"].expressions)
    for write in _writes(statement, changes or [_Change(target)], [target, source], conditions):
        yield write._replace(inserts_too=inserts)


def _assignments(update: exp.Expr, target: exp.Expr, tables: Sequence[exp.Expr]) -> Iterator[_Change]:
    for assignment in update.expressions:
        if not isinstance(assignment, exp.EQ):
            raise Unreadable("a SET clause is not an assignment")
        left, right = assignment.this, assignment.expression
        places = left.expressions if isinstance(left, exp.Tuple) else [left]
        values = right.expressions if isinstance(right, exp.Tuple) else [right] * len(places)
        for place, value in zip(places, values, strict=False):
            if not (column := place.find(exp.Column, bfs=False)):
                raise Unreadable("a SET clause assigns to no column")
            # MySQL may set a column of any joined table. A qualifier that is no table is a struct.
            parts = [part.name for part in column.parts]
            owners = [(table, parts[i + 1]) for i, part in enumerate(parts[:-1]) if (table := _named(part, "", tables))]
            yield _Change(*(owners[0] if owners else (target, parts[0])), value)


def _writes(
    statement: exp.Expr, changes: Sequence[_Change], tables: Sequence[exp.Expr], conditions: Sequence[exp.Expr | None]
) -> Iterator[Write]:
    clause = statement.args.get("with_")
    projections: dict[exp.Expr, list[exp.Expr]] = {}
    for target, column, value in changes:
        table, column = _stored(target, column, clause.expressions if clause else [])
        made = projections.setdefault(table, [])
        if value:
            made.append(exp.alias_(value, column, quoted=True) if column else value)
    for table, made in projections.items():
        yield Write(
            table, Effect.UPDATES, under(statement, selecting(made, tables, conditions)), verb=statement.key.upper()
        )


def _stored(target: exp.Expr, column: str | None, ctes: Sequence[exp.CTE]) -> tuple[exp.Expr, str | None]:
    """The real table and column that a write changes, since T-SQL writes through CTEs and subqueries."""
    names = [] if target.text("db") else [cte.alias.lower() for cte in ctes]
    if isinstance(target, exp.Table) and target.name.lower() in names:
        index = names.index(target.name.lower())
        target, ctes = ctes[index], ctes[:index]
    elif not isinstance(target, exp.Subquery):
        return target_and_columns(target)[0], column
    select = target.this.unnest()
    sources = list(_sources(select.args["from_"].this, select)) if select.args.get("from_") else []
    if column:
        shown = [name.lower() for name in target.alias_column_names or select.named_selects]
        name = column.lower() if column.lower() in shown else "*"
        inner = select.selects[shown.index(name)].unalias() if shown.count(name) == 1 else None
        if isinstance(inner, exp.Column | exp.Star):
            column = column if inner.is_star else inner.name
            sources = [s for s in sources if inner.text("table").lower() in ("", s.alias_or_name.lower())]
        else:
            sources = []
    if len(sources) != 1:
        raise Unreadable(f"it does not say which table of {target.alias} it changes; qualify the columns")
    return _stored(sources[0], column, ctes)


def _named(name: str, schema: str, tables: Sequence[exp.Expr]) -> exp.Expr | None:
    """The table that goes by the name, else the one that has it beneath an alias."""
    sources = [s for table in tables for s in _sources(table, table) if schema.lower() in ("", s.text("db").lower())]
    by_name = {source.name.lower(): source for source in reversed(sources)}
    by_alias = {source.alias_or_name.lower(): source for source in reversed(sources)}
    return by_alias.get(name.lower()) or by_name.get(name.lower())


def _sources(first: exp.Expr, holder_of_joins: exp.Expr) -> Iterator[exp.Expr]:
    yield first
    for join in holder_of_joins.args.get("joins") or ():
        yield from _sources(join.this, join.this)
