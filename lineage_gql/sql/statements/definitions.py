"""CREATE TABLE and CREATE VIEW as sqlglot's trees, also where sqlglot knows too few of their clauses and types."""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.errors import ParseError

from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.parsing import parse_statement
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.statements.alterations import NO_COLUMN, list_items, type_in
from lineage_gql.sql.statements.kinds import COLUMN_TYPES, DOUBT
from lineage_gql.sql.statements.outline import IF_EXISTS, NAME, Outline, harmless, unquoted

MODIFIER = (
    r"(?:OR REPLACE|OR ALTER|GLOBAL|LOCAL|TEMP|TEMPORARY|VOLATILE|TRANSIENT|UNLOGGED|SECURE|RECURSIVE|MATERIALIZED"
    r"|EXTERNAL|FOREIGN|DYNAMIC|ICEBERG|HYBRID|SNAPSHOT|VIRTUAL|STREAMING|(?:NO )?FORCE|(?:NON)?EDITIONABLE"
    r"|(?:ALGORITHM|DEFINER) ?= ?\S+|SQL SECURITY \w+)"
)
_DEFINITION = re.compile(
    rf"(?P<head>(?:CREATE|ALTER) (?:{MODIFIER} )*(?:TABLE|VIEW) {IF_EXISTS})(?P<name>{NAME})(?P<rest>.*)", re.IGNORECASE
)
_MODEL = re.compile(rf"\b(?:LIKE|PARTITION OF|INHERITS) ?\(? ?({NAME})", re.IGNORECASE)
_CLONED = re.compile(rf" ?(?:\w+ )?(?:CLONE|COPY(?! GRANTS)) ({NAME})(?: COPY GRANTS)?", re.IGNORECASE)
_AFTER_QUERY = re.compile(
    r"WITH (NO DATA|DATA|(CASCADED |LOCAL )?CHECK OPTION|READ ONLY|NO SCHEMA BINDING)", re.IGNORECASE
)
_PROPERTIES: dict[str, type[exp.Expr]] = {
    **dict.fromkeys(["TEMP", "TEMPORARY", "VOLATILE"], exp.TemporaryProperty),
    "MATERIALIZED": exp.MaterializedProperty,
    "DYNAMIC": exp.DynamicProperty,
}


def parse_definition(outline: Outline) -> exp.Expr | None:
    """Parse CREATE TABLE, CREATE VIEW or ALTER VIEW ... AS. Return None for any other statement."""
    if not (found := _DEFINITION.fullmatch(outline.text)):
        return None
    before_query, query = _around_query(outline.phrase)
    has_list = found["rest"].lstrip().startswith("(")
    items = list_items(before_query[before_query.find("(") :].bracketed()[0]) if has_list else []
    columns = dict(_columns(outline, items))
    try:
        statement = parse_statement(outline.phrase, outline.dialect)[0]
    except ParseError:
        statement = exp.Command()
    if isinstance(statement, exp.Command):
        statement = _essentials(outline, list(columns), items, query, **found.groupdict())
    # As they are written, since sqlglot would respell them.
    statement.meta[COLUMN_TYPES] = {name.lower(): column_type for name, column_type in columns.items()}
    return statement


def _essentials(
    outline: Outline, columns: list[str], items: list[Phrase], query: Phrase, *, head: str, name: str, rest: str
) -> exp.Create:
    """Build the statement from its name, its columns and its query alone."""
    harmless(outline)
    words, cloned, model = head.upper().split(), _CLONED.fullmatch(rest), _model_in(outline, rest, items)
    if not (query or cloned or ("TABLE" in words and (columns or model))):
        raise Unreadable("neither its columns nor its query were found")
    properties = [kind() for word, kind in _PROPERTIES.items() if word in words]
    if model and not query:
        properties.append(exp.LikeProperty(this=model))
    create = exp.Create(
        this=exp.Schema(this=outline.table(name), expressions=[exp.to_identifier(column) for column in columns]),
        kind="VIEW" if "VIEW" in words else "TABLE",
        exists="EXISTS" in words,
        expression=parse_statement(query, outline.dialect)[0] if query else None,
        clone=cloned and exp.Clone(this=outline.table(cloned[1])),
        properties=exp.Properties(expressions=properties),
    )
    create.meta[DOUBT] = "some of its clauses were not read"
    return create


def _around_query(phrase: Phrase) -> tuple[Phrase, Phrase]:
    """Split a CREATE before its query, which MySQL does not announce with AS."""
    for index, word in phrase.outside_brackets():
        after = phrase[index + (word == "AS") :]
        if word == "SELECT" or (word == "AS" and after.is_query):
            ends = (end for end, last in after.outside_brackets() if last == "WITH")
            end = next((end for end in ends if _AFTER_QUERY.fullmatch(" ".join(after.words[end:]))), len(after))
            return phrase[:index], after[:end]
    return phrase, phrase[:0]


def _columns(outline: Outline, items: list[Phrase]) -> Iterator[tuple[str, str | None]]:
    for item in items:
        text = outline.part(item).text
        name = re.match(NAME, text)
        if name and item.word() != "LIKE" and not re.fullmatch(NO_COLUMN, text, re.IGNORECASE):
            yield unquoted(name[0]), type_in(text[name.end() :])


def _model_in(outline: Outline, rest: str, items: list[Phrase]) -> exp.Table | None:
    """Return the table whose columns a new one takes. A LIKE inside a constraint is a comparison."""
    clauses = [outline.part(item).text for item in items if item.word() == "LIKE"]
    clauses += [rest.strip(), *re.findall(r"\bINHERITS.*", rest, re.IGNORECASE)]
    return next((outline.table(found[1]) for clause in clauses if (found := _MODEL.match(clause))), None)
