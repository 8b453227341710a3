"""The statements that make a table or a view, and those that change rows."""

import re
from collections.abc import Iterator

from sqlglot import exp

from lineage_gql.check.migration import operations
from lineage_gql.check.migration.alterations import NO_COLUMN, listed, type_in
from lineage_gql.check.migration.operations import Operation
from lineage_gql.check.migration.wording import Wording, harmless
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable, target_and_columns, under
from lineage_gql.sql.parsing import parse_statement
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.statements.names import with_named_sources, with_plain_names
from lineage_gql.sql.statements.outline import NAME
from lineage_gql.sql.syntax import is_marked_temporary

_MODEL = re.compile(rf"\b(?:LIKE|PARTITION OF|INHERITS) ?\(? ?({NAME})", re.IGNORECASE)
_CLONED = re.compile(rf" ?(?:\w+ )?(?:CLONE|COPY(?! GRANTS)) ({NAME})(?: COPY GRANTS)?", re.IGNORECASE)
_AFTER_QUERY = re.compile(
    r"WITH (NO DATA|DATA|(CASCADED |LOCAL )?CHECK OPTION|READ ONLY|NO SCHEMA BINDING)", re.IGNORECASE
)


def define(wording: Wording, head: str, name: str, rest: str) -> Iterator[Operation]:
    """Read CREATE TABLE, CREATE VIEW or ALTER VIEW ... AS."""
    table, words = wording.table(name), head.upper().split()
    before_query, query_phrase = _around_query(wording.phrase)
    harmless(wording)
    if query_phrase:
        query = _parsed(wording, query_phrase)
    elif cloned := _CLONED.fullmatch(rest):
        query = exp.select("*").from_(wording.outline.table(cloned[1]))
    elif "VIEW" in words or not (rest.lstrip().startswith("(") or _MODEL.search(rest)):
        raise Unreadable("neither its columns nor its query were found")
    else:
        query = None
    has_list = rest.lstrip().startswith("(")
    items = listed(before_query[before_query.find("(") :].bracketed()[0]) if has_list else []
    model = None if query else _model_in(wording, rest, items)
    yield operations.Define(
        table,
        dict(_columns(wording, items)),
        query,
        model,
        is_view="VIEW" in words or "DYNAMIC" in words,
        only_if_missing="EXISTS" in words,
        is_temporary=bool({"TEMP", "TEMPORARY", "VOLATILE"} & set(words)) and "GLOBAL" not in words,
    )


def change_data(wording: Wording) -> Iterator[Operation]:
    """Read INSERT, UPDATE, DELETE, MERGE and SELECT INTO, with any that their WITH holds."""
    statement = _parsed(wording, wording.phrase)
    if not isinstance(statement, exp.Query | exp.DML | exp.MultitableInserts):
        raise Unreadable("this kind of statement is not understood")
    for write in statement.find_all(exp.Insert, exp.Update, exp.Delete, exp.Merge):
        if write.find_ancestor(exp.Merge):
            continue
        if isinstance(write, exp.Insert):
            target, columns = target_and_columns(write.this)
            query = under(write, write.expression) if isinstance(write.expression, exp.Query) else None
            yield operations.ChangeRows(wording.name_of(target), "INSERT", query, [name.lower() for name in columns])
            continue
        for table in _tables_written(write):
            if isinstance(write, exp.Update) and (assigned := _assigned_columns(write)):
                yield operations.ChangeValues(wording.name_of(table), assigned)
            else:
                yield operations.ChangeRows(wording.name_of(table), write.key.upper())
    if isinstance(statement, exp.Query) and (into := statement.find(exp.Into)):
        target = target_and_columns(into.pop().this)[0]
        is_temporary = is_marked_temporary(target) or bool(into.args.get("temporary"))
        yield operations.Define(wording.name_of(target), query=statement, is_temporary=is_temporary)


def _parsed(wording: Wording, phrase: Phrase) -> exp.Expr:
    statement = parse_statement(phrase, wording.dialect, is_decided=False)[0]
    wording.templates.restore(statement)
    for table in statement.find_all(exp.Table):
        wording.require_known(".".join(part.name for part in table.parts))
    return with_named_sources(with_plain_names(statement), wording.dialect)


def _around_query(phrase: Phrase) -> tuple[Phrase, Phrase]:
    """Split a CREATE before its query, which MySQL does not announce with AS."""
    for index, word in phrase.outside_brackets():
        after = phrase[index + (word == "AS") :]
        if word == "SELECT" or (word == "AS" and after.is_query):
            ends = (end for end, last in after.outside_brackets() if last == "WITH")
            end = next((end for end in ends if _AFTER_QUERY.fullmatch(" ".join(after.words[end:]))), len(after))
            return phrase[:index], after[:end]
    return phrase, phrase[:0]


def _columns(wording: Wording, items: list[Phrase]) -> Iterator[tuple[str, str | None]]:
    for item in items:
        text = wording.part(item).outline.text
        if item.word() == "LIKE" or re.fullmatch(NO_COLUMN, text, re.IGNORECASE):
            continue
        name = re.match(NAME, text)
        if not name:
            raise Unreadable("a column's name is not understood")
        yield wording.column(name[0]), type_in(text[name.end() :])


def _model_in(wording: Wording, rest: str, items: list[Phrase]) -> TableName | None:
    """Return the table whose columns a new one takes. A LIKE inside a constraint is a comparison."""
    clauses = [wording.part(item).outline.text for item in items if item.word() == "LIKE"]
    clauses += [rest.strip(), *re.findall(r"\bINHERITS.*", rest, re.IGNORECASE)]
    return next((wording.table(found[1]) for clause in clauses if (found := _MODEL.match(clause))), None)


def _tables_written(write: exp.Expr) -> list[exp.Expr]:
    """Return the targets, looking behind an alias. MySQL may update any table that it joins."""
    mentioned = list(write.find_all(exp.Table))
    by_alias = {table.alias.lower(): table for table in mentioned if table.alias}
    targets = write.args.get("tables") or [write.this]
    if isinstance(write, exp.Update) and write.this.args.get("joins"):
        owners = {column.table.lower() for item in write.expressions for column in item.this.find_all(exp.Column)}
        targets = [t for t in write.this.find_all(exp.Table) if "" in owners or t.alias_or_name.lower() in owners]
    return [target if target.db else by_alias.get(target.name.lower(), target) for target in targets]


def _assigned_columns(update: exp.Update) -> list[str]:
    """Return the columns that an UPDATE sets, or none where a name with a dot may be a field."""
    columns = [column for item in update.expressions for column in item.this.find_all(exp.Column)]
    tables = {"", *(table.alias_or_name.lower() for table in update.find_all(exp.Table))}
    return [column.name.lower() for column in columns] if all(c.table.lower() in tables for c in columns) else []
