"""Judge the hooks of a model, and on-run-start and on-run-end: what they name, and what an edit to them does."""

import re
from collections.abc import Collection, Iterator, Sequence

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_gql.check.dbt.findings import Findings, Loss, losses_of, with_tables
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.verdict import Change
from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.uncompiled import Hook
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable

_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_NAMES_NO_COLUMN = re.compile(r"(?is)\s*(grant|revoke|analyze|vacuum)\b[^(]*")
_ADDS_COLUMN = re.compile(r"(?i)\balter\b.*\b(add|rename)\b", re.DOTALL)
_KEEPS_COLUMNS = (exp.AddConstraint, exp.AlterSet)
_NEEDS_TABLE = re.compile(
    r"(?is)\s*((with\b.*)?(insert|update|delete|merge)|create\s+(\w+\s+){0,2}index|alter\s+table\b.*\b(add|drop))\b"
)
_WRITE_THROUGH_VIEWS = ("postgres", "alloydb", "timescaledb", "sqlserver", "mysql", "oracle")
_SUBJECT = "has a hook that "


def judge_uses(found: Findings, hooks: Sequence[Hook], tables: Sequence[Entry]) -> None:
    """Look in an entry's hooks for the lost columns of some tables, for their shapes, and for their old names."""
    pr = found.pr
    for hook in hooks:
        for sql in hook.statements:
            statement = _parsed(sql, found)
            for table in tables:
                effects = pr.effects.get(table.unique_id) if table is not found.entry else found.effects
                old = pr.in_base(table)
                if effects is None:
                    continue
                if effects.gone and old and old.relation and _spells_table(sql, old.relation):
                    found.breaks(f"{_SUBJECT}names {old.name}, which is no longer there", effects.gone, table)
                for loss in losses_of(table, effects):
                    _judge_loss(found, hook, sql, statement, loss)
                if effects.reshaped and statement and _goes_by_position(statement, table, found):
                    reason = f"{_SUBJECT}takes the columns of {table.name} by position, and they change"
                    found.not_judged(reason, effects.reshaped)


def judge_edit(found: Findings, hooks: Sequence[Hook], causes: Collection[Change], are_proven: bool) -> None:
    """Pass edited hooks where they only change the model's own rows, by columns that it has.

    Hooks that other models already run `are_proven`, so only their columns are checked.
    """
    names = found.pr.after(found.entry).names
    may_add_columns = any(_ADDS_COLUMN.search(sql) for hook in hooks for sql in hook.statements)
    for hook in hooks:
        for sql in hook.statements:
            statement = _parsed(sql, found)
            if statement and names and not may_add_columns and _is_alone_in(statement, found):
                aliases = {alias.alias.lower() for alias in statement.find_all(exp.Alias)}
                for column in sorted(_columns_of(statement, found.entry, found) - {*names, *aliases, "rowid", "ctid"}):
                    found.breaks(f"{_SUBJECT}names {column}, which it lacks", causes)
            if sql in hook.acting and not (are_proven or (statement and _only_changes_own_rows(statement, found))):
                what = "may do more than change its rows" if statement else "cannot be read"
                found.not_judged(f"has an edited hook that {what}", causes)


def judge_on_view(found: Findings, hooks: Sequence[Hook], causes: Collection[Change]) -> None:
    """Break a view whose hook treats it as a table. Where an engine may write through a view, that is not judged."""
    writes_through = found.pr.artifacts.manifest.metadata.adapter_type in _WRITE_THROUGH_VIEWS
    for sql in (sql for hook in hooks for sql in hook.statements):
        statement = _parsed(sql, found)
        if statement is None:
            if _NEEDS_TABLE.match(sql):
                found.not_judged("is a view, and has a hook that cannot be read and may need a table", causes)
        elif _NEEDS_TABLE.match(statement.sql(comments=False)):
            target = statement.this.find(exp.Table) if statement.this else None
            if target and _means(target, found.entry, found.pr):
                report = found.not_judged if writes_through and isinstance(statement, _WRITES) else found.breaks
                report("is a view, and has a hook that needs a table", causes)


def judge_removal(found: Findings, old: Sequence[Hook], new: Sequence[Hook], causes: Collection[Change]) -> None:
    """Doubt the loss of a statement that did more than change the model's rows, such as one that added a column."""
    kept = [jinja.words(sql) for hook in new for sql in hook.statements]
    for sql in (sql for hook in old for sql in hook.acting if jinja.words(sql) not in kept):
        if not ((statement := _parsed(sql, found)) and _only_changes_own_rows(statement, found)):
            found.not_judged("loses a hook that may have done more than change its rows", causes)


def _judge_loss(found: Findings, hook: Hook, sql: str, statement: exp.Expr | None, loss: Loss) -> None:
    if statement:
        if loss.column in _columns_of(statement, loss.table, found) and (loss.is_gone or sql in hook.acting):
            found.names(loss, _SUBJECT)
    elif not _NAMES_NO_COLUMN.fullmatch(sql) and loss.is_in(hook.code if jinja.UNKNOWN in sql else sql):
        is_about_table = loss.table is found.entry or jinja.spells(hook.code, loss.table.name)
        if is_about_table:
            found.not_judged(f"{_SUBJECT}cannot be read, and spells {loss}", loss.causes)


def _parsed(sql: str, found: Findings) -> exp.Expr | None:
    if jinja.UNKNOWN in sql:
        return None
    try:
        statements = found.pr.head.definitions.tables.parse(with_tables(sql, found.pr, found.entry))
    except (SqlglotError, Unreadable, RecursionError):
        return None
    is_statement = len(statements) == 1 and not isinstance(statements[0], exp.Command | exp.Condition | exp.Alias)
    return statements[0] if is_statement else None


def _spells_table(sql: str, table: TableName) -> bool:
    return bool(jinja.spells(re.sub('["`]', "", sql), f"{table.schema}.{table.table}"))


def _means(table: exp.Table, entry: Entry, pr: PullRequest) -> bool:
    if table.name.lower() == entry.placeholder:
        return True
    given = (table.catalog.lower(), table.db.lower(), table.name.lower())
    places = filter(None, (entry.relation, pr.relation(entry)))
    return any(all(part in ("", own) for part, own in zip(given, place, strict=True)) for place in places)


def _is_alone_in(statement: exp.Expr, found: Findings) -> bool:
    """Say whether all the columns in a statement must be the entry's own."""
    is_plain = not statement.find(exp.CTE, exp.Values, exp.Unnest, exp.Lateral, exp.Lambda)
    return is_plain and all(_means(table, found.entry, found.pr) for table in statement.find_all(exp.Table))


def _columns_of(statement: exp.Expr, entry: Entry, found: Findings) -> set[str]:
    """Return the columns that a statement names in an entry's table."""
    if isinstance(comment := statement, exp.Comment) and isinstance(column := comment.this, exp.Column):
        return {column.name.lower()} if _means(exp.table_(column.table), entry, found.pr) else set()
    named: set[str] = set()
    for table in statement.find_all(exp.Table):
        if _means(table, entry, found.pr):
            named.update(name.lower() for name in _named_beside(table, statement))
    return named


def _named_beside(table: exp.Table, statement: exp.Expr) -> Iterator[str]:
    if isinstance(table.parent, exp.Schema):
        yield from (column.name for column in table.parent.expressions)
    scope = table.parent_select or statement
    if isinstance(scope, exp.Insert):
        return
    for column in scope.find_all(exp.Column):
        is_here = (column.parent_select or statement) is scope
        if column.table.lower() == table.alias_or_name.lower() if column.table else is_here:
            yield from () if column.is_star else [column.name]
    if isinstance(scope, exp.Alter):
        keys = scope.find_all(exp.PrimaryKey, exp.Schema, exp.ForeignKey, exp.AlterColumn)
        for key in (key for key in keys if not key.find_ancestor(exp.Reference)):
            yield from (part.name for part in (key.this, *key.expressions) if isinstance(part, exp.Identifier))


def _goes_by_position(statement: exp.Expr, entry: Entry, found: Findings) -> bool:
    """Say whether an INSERT fills the table without naming its columns, or takes them through a *."""
    if not isinstance(statement, exp.Insert) or statement.args.get("by_name"):
        return False
    tables = (table for table in statement.find_all(exp.Table) if _means(table, entry, found.pr))
    return any(table is statement.this or (table.parent_select and table.parent_select.is_star) for table in tables)


def _only_changes_own_rows(statement: exp.Expr, found: Findings) -> bool:
    if isinstance(statement, exp.Alter):
        return all(isinstance(action, _KEEPS_COLUMNS) for action in statement.args.get("actions") or ())
    known = (found.entry, *found.pr.head.definitions.tables.parents(found.entry))
    tables = list(statement.find_all(exp.Table))
    if not all(any(_means(table, entry, found.pr) for entry in known) for table in tables):
        return False
    target = statement.this.find(exp.Table) if isinstance(statement, _WRITES) and statement.this else None
    return _means(target, found.entry, found.pr) if target else isinstance(statement, exp.Query) and bool(tables)
