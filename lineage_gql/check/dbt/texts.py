"""Comparisons of a model's code that need no parsing, so that the unchanged ones cost almost nothing."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta

from sqlglot import TokenType
from sqlglot.errors import SqlglotError

from lineage_gql.importers.dbt.artifacts import Entry, Metadata
from lineage_gql.importers.dbt.definitions import Definitions

_INCREMENTAL_BRANCH = re.compile(r"\{%[^%]*is_incremental.*(?=\{%[-\s]*endif)", re.DOTALL)
_STRING_OR_COMMENT_OR_WORD = re.compile(r"('[^']*')|\{#.*?#\}|/\*.*?\*/|--[^\n]*|(\w+|\S)", re.DOTALL)
_STRING = re.compile(r"'[\w.]+'")  # one that could name a schema or a relation
# What `invocation_id` and `run_started_at` compile to.
_STAMP = re.compile(r"(?<=')(?:[\da-f]{8}-[\da-f-]{27}|(?P<time>\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d{6}))")
_CASE_MATTERS = (TokenType.IDENTIFIER, TokenType.STRING, TokenType.RAW_STRING, TokenType.NATIONAL_STRING)


def portable_sql(model: Entry, definitions: Definitions) -> str | None:
    """Return the compiled SQL with each relation's identity in place of its name, which depends on the target."""
    sql = model.compiled_code
    read, pending = {model.unique_id: model}, [model]
    while pending:
        for parent in definitions.tables.parents(pending.pop()):
            if parent.is_ephemeral and parent.unique_id not in read:  # its SQL is inlined
                pending.append(parent)
            read[parent.unique_id] = parent
    # The longest first, since one name may begin with another.
    for entry in sorted(read.values(), key=lambda entry: len(entry.relation_name or ""), reverse=True):
        if sql and entry.relation_name:
            sql = sql.replace(entry.relation_name, definitions.identity(entry))
    return sql


def with_base_literals(sql: str, base_sql: str, own_names: Collection[tuple[str, str]]) -> str:
    """Give back the base's spelling to each string that differs from it only by the name of the target."""
    if not own_names:
        return sql
    base_literals = set(_STRING.findall(base_sql))

    def restored(literal: re.Match[str]) -> str:
        text = literal[0]
        if text not in base_literals:
            for own, base in sorted(own_names, key=lambda pair: len(pair[0]), reverse=True):
                text = text.replace(own, base).replace(own.upper(), base.upper())
        return text if text in base_literals else literal[0]

    return _STRING.sub(restored, sql)


def with_base_stamps(sql: str, base_sql: str, run: Metadata) -> str:
    """Give back the base's value to each string that holds the id or the time of the run that compiled the head."""
    if sql == base_sql or not (stamps := _STAMP.findall(sql)):
        return sql
    base_stamps = [stamp[0] for stamp in _STAMP.finditer(base_sql)]
    if len(stamps) != len(base_stamps):
        return sql
    in_base = iter(base_stamps)

    def restored(stamp: re.Match[str]) -> str:
        base_stamp = next(in_base)
        return base_stamp if stamp[0] == run.invocation_id or _is_near(stamp["time"], run.generated_at) else stamp[0]

    return _STAMP.sub(restored, sql)


def _is_near(time: str | None, other: str | None) -> bool:
    """Say whether two times are within a day, which covers any time zone."""
    try:
        first, second = (datetime.fromisoformat(text or "").replace(tzinfo=None) for text in (time, other))
    except ValueError:
        return False
    return abs(first - second) < timedelta(days=1)


def sql_tokens(model: Entry, definitions: Definitions) -> list[str] | None:
    """Return the SQL without comments, layout and letter case, for one that cannot be parsed."""
    try:
        tokens = definitions.tables.dialect.tokenize(portable_sql(model, definitions) or "")
    except SqlglotError:
        return None
    return [repr(token.text) if token.token_type in _CASE_MATTERS else token.text.lower() for token in tokens]


def template_words(code: str | None) -> list[str]:
    """Return a model's Jinja without comments, layout and letter case."""
    found = _STRING_OR_COMMENT_OR_WORD.findall(code or "")
    return [string or word.lower() for string, word in found if string or word]


def incremental_branch(model: Entry) -> list[str]:
    """Return the code that is compiled only where the model's table exists."""
    found = _INCREMENTAL_BRANCH.search(model.raw_code or "")
    return template_words(found[0]) if found else []


def reads_itself(model: Entry) -> bool:
    """Say whether the SQL has the model's whole name, and not only another that begins or ends with it."""
    name = model.relation_name or (model.relation.dotted if model.relation else None)
    sql = model.compiled_code or ""
    return bool(name and name in sql and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w$])", sql))
