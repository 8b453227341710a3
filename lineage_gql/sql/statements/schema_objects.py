"""Indexes, policies and types, and dropping or renaming anything else that is no table."""

import re
from collections.abc import Callable, Iterable, Iterator

from sqlglot import exp
from sqlglot.dialects import Postgres

from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.operations import KeyKind, Operation, Untraceable
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.procedural.signatures import signature_of
from lineage_gql.sql.statements.constraints import key_over
from lineage_gql.sql.statements.outline import (
    IF_EXISTS,
    NAME,
    STRING,
    Outline,
    column_name,
    harmless,
    listed,
    split_brackets,
)
from lineage_gql.sql.syntax import selecting

_KINDS = {"proc": "procedure", "aggregate": "function", "macro": "function", "domain": "type"}
_KIND = r"(?P<kind>FUNCTION|PROCEDURE|PROC|ROUTINE|AGGREGATE|MACRO|TRIGGER|POLICY|SYNONYM|TYPE|DOMAIN|SEQUENCE|INDEX)"
_ON = rf"(?: ON (?P<table>{NAME}))?"


def _name(written: str) -> TableName:
    """Read a name without the parser, to which many an index's or a function's is a keyword."""
    *outer, last = column_name(written).split(".")
    database, schema = [None, None, *outer][-2:]
    return TableName(database, schema, last)


def _keeps_capitals(written: str) -> bool:
    """Say whether quotes may set a name apart from its twin in lower case, which is how we keep both."""
    return any(part != part.lower() for part in re.findall(r'"[^"]*"', written))


def _kind(written: str) -> str:
    return _KINDS.get(written.lower(), written.lower())


def _signature(outline: Outline, bracket: str) -> tuple[str, ...] | None:
    text = outline.spelled(split_brackets(bracket)[0])
    return signature_of(Phrase.of(text, outline.dialect.tokenize(text)), outline.dialect) if bracket else None


def _drop(outline: Outline, kind: str, names: str, table: str | None) -> Iterator[Operation]:
    harmless(outline)
    for item in listed(names):
        name, bracket, arguments = item.partition("(")
        yield operations.DropObject(
            _kind(kind),
            _name(name.strip()),
            outline.name(table) if table else None,
            _signature(outline, bracket + arguments),
            outline.drops_views,
            "EXISTS" in outline.phrase.words[:5],
        )
        if _kind(kind) == "synonym":  # which is also kept as a view of its target
            yield operations.Drop(outline.name(name), if_exists=True)


def _rename(
    outline: Outline, kind: str, name: str, arguments: str, table: str | None, new: str | None, schema: str | None
) -> Iterator[Operation]:
    old = _name(name)
    new_name = TableName(None, schema and column_name(schema), column_name(new) if new else old.table)
    yield operations.RenameObject(
        _kind(kind), old, new_name, outline.name(table) if table else None, _signature(outline, arguments)
    )


def _index(outline: Outline, unique: str | None, name: str | None, table: str, rest: str) -> Iterator[Operation]:
    harmless(outline)
    kind = KeyKind.UNIQUE if unique else KeyKind.INDEX
    key = key_over(outline, rest)._replace(kind=kind, name=name and _name(name).table, is_index=True)
    included = re.match(r"(?i) ?INCLUDE ?(\(.*)", split_brackets(rest)[1])
    if included and not unique and isinstance(outline.dialect, Postgres):  # it is named for these, and goes with them
        key = key._replace(columns=key.columns + key_over(outline, included[1]).columns)
    must_be_new = bool(name and "EXISTS" not in outline.phrase.words[:7] and not _keeps_capitals(name))
    yield operations.AddKey(outline.name(table), key, must_be_new)


def _policy(outline: Outline, name: str, table: str, rest: str) -> Iterator[Operation]:
    if not isinstance(outline.dialect, Postgres):
        raise Untraceable("this kind of statement (CREATE POLICY) is not analysed")
    tests = [split_brackets(rest[found.end() :])[0] for found in re.finditer(r"(?i)\b(USING|WITH CHECK) ?(?=\()", rest)]
    conditions = [outline.parsed(f"SELECT ({test})").expressions[0] for test in tests]
    query = selecting([exp.Literal.number(1)], [outline.table(table)], conditions)
    yield operations.DefineObject("policy", _name(name), outline.name(table), queries=[query])


def _type(outline: Outline, kind: str, name: str, rest: str) -> Iterator[Operation]:
    harmless(outline)
    is_enum = re.match(rf" AS ENUM ?\( ?{STRING}", rest, re.IGNORECASE)
    values = tuple(outline.values(rest)) if is_enum else None
    # A base type, which has no AS, is made twice: first as a shell.
    must_be_new = bool(kind.upper() == "DOMAIN" or re.match(r"(?i) AS\b", rest)) and not _keeps_capitals(name)
    yield operations.DefineObject(_kind(kind), _name(name), values=values, must_be_new=must_be_new)


def _enum_value(outline: Outline, name: str, new: str, old: str | None = None) -> Iterator[Operation]:
    value, must_be_new = outline.values(old)[0] if old else None, "EXISTS" not in outline.phrase.words
    yield operations.ChangeEnum(_name(name), value, outline.values(new)[0], must_be_new)


def _sequence_owner(outline: Outline, owner: str) -> Iterator[Operation]:
    """Restate a column's rules, since its default no longer hangs on the table that owned its sequence."""
    table, _, column = owner.rpartition(".")
    yield operations.ChangeRules(outline.name(table), column_name(column), {})


FORMS: dict[str, Callable[..., Iterable[Operation]]] = {
    rf"DROP (?:PUBLIC )?{_KIND} (?:CONCURRENTLY )?{IF_EXISTS}"
    rf"(?P<names>{NAME}(?: ?[(,].*?)?){_ON}(?: CASCADE| RESTRICT)?": _drop,
    rf"ALTER {_KIND} {IF_EXISTS}(?P<name>{NAME})(?P<arguments>(?: ?\(.*\))?){_ON}"
    rf" (?:RENAME TO (?P<new>{NAME})|SET SCHEMA (?P<schema>{NAME}))": _rename,
    rf"CREATE (?P<unique>UNIQUE )?(?:(?:NON)?CLUSTERED )?INDEX (?:CONCURRENTLY )?{IF_EXISTS}(?:(?P<name>{NAME}) )??"
    rf"ON (?:ONLY )?(?P<table>{NAME})(?: USING \w+)? ?(?P<rest>\(.*)": _index,
    rf"ALTER SEQUENCE {IF_EXISTS}{NAME} OWNED BY (?=\S+\.)(?P<owner>{NAME})": _sequence_owner,
    rf"CREATE POLICY (?P<name>{NAME}) ON (?P<table>{NAME})(?P<rest>.*)": _policy,
    rf"CREATE (?P<kind>TYPE|DOMAIN) (?P<name>{NAME})(?P<rest>.*)": _type,
    rf"ALTER TYPE (?P<name>{NAME}) RENAME VALUE (?P<old>{STRING}) TO (?P<new>{STRING})": _enum_value,
    rf"ALTER TYPE (?P<name>{NAME}) ADD VALUE {IF_EXISTS}(?P<new>{STRING}).*": _enum_value,
}
