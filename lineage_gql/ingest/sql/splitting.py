"""A script's tokens, one statement at a time, so that one that cannot be parsed spoils no other."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from sqlglot import Dialect, TokenType
from sqlglot.dialects.tsql import TSQL
from sqlglot.tokenizer_core import Token

_BEGIN = re.compile(r"^[ \t]*(GO|BEGIN)[ \t]*(?=\r?$)", re.IGNORECASE | re.MULTILINE)  # on a line of its own

_WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE"}
_CONTROL = {"BEGIN", "END", "IF", "ELSE", "WHILE", "GO", "PRINT", "RAISERROR", "THROW", "RETURN", "COMMIT", "ROLLBACK"}
_OTHER_VERBS = {"SELECT", "SET", "CREATE", "ALTER", "DROP", "TRUNCATE", "DECLARE", "USE", "EXEC", "EXECUTE"}
_VERBS = _WRITES | _CONTROL | _OTHER_VERBS | {"BULK"}
# After one of these, a verb is part of the same statement.
_LEADS_ON = {"THEN", "UNION", "ALL", "EXCEPT", "INTERSECT", "FOR", "OR", "INNER", "LEFT", "GRANT", "DENY", ","}
_PROCEDURE = re.compile(r"(CREATE (OR ALTER )?|ALTER )PROC(EDURE)? ")


class _EveryWord(TSQL.Tokenizer):
    COMMANDS = set()  # sqlglot would take all from PRINT or END to the next semicolon as one string


def statements_in(text: str, dialect: Dialect) -> Iterator[list[Token]]:
    is_tsql = isinstance(dialect, TSQL)
    text = _BEGIN.sub(lambda line: ";".ljust(len(line[0])), text)
    tokens = _EveryWord(dialect).tokenize(text) if is_tsql else dialect.tokenize(text)
    for is_semicolon, group in groupby(tokens, lambda token: token.token_type is TokenType.SEMICOLON):
        if not is_semicolon:
            part = list(group)
            yield from _tsql_statements(part) if is_tsql else [_without_no_data(part)]


def _without_no_data(tokens: list[Token]) -> list[Token]:
    """pg_dump ends every materialized view so, and sqlglot stumbles on it."""
    return tokens[:-3] if _words(tokens[-3:]) == ["WITH", "NO", "DATA"] else tokens


def _tsql_statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """T-SQL needs no semicolons. What a procedure, IF or WHILE holds is read as if it ran."""
    words = _words(tokens)
    starts = list(_starts(words))
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        is_control = words[start] in _CONTROL and "FROM" not in words[start:end]
        if not (is_control or _PROCEDURE.match(" ".join(words[start:end][:5]))):
            yield tokens[start:end]


def _starts(words: Sequence[str]) -> Iterator[int]:
    """A verb outside brackets and CASE starts a statement, unless the one before awaits it, as INSERT does SELECT."""
    depth, head, awaited = 0, "", set[str]()
    for index, word in enumerate(words):
        before, after = words[index - 1] if index else "", words[index + 1 : index + 4]
        is_cte = word == "WITH" and "(" not in after[:1] and "(" in after and head in {"PROCEDURE", *_CONTROL}
        is_verb = word in _VERBS and before not in _LEADS_ON and not (word == "IF" and _is_if_exists(after))
        if not depth and word in awaited:
            awaited = _awaited_after(word)
        elif not index or (not depth and (is_verb or is_cte)):
            yield index
            head, awaited = word, _awaited_after(word)
        elif word in ("PROC", "PROCEDURE"):
            head, awaited = "PROCEDURE", set()
        elif word == "AS" and not depth and head in ("CREATE", "ALTER"):
            awaited = {"SELECT"}
        elif word == "UPDATE" and before == "THEN":
            awaited = {"SET"}
        depth += (word in ("(", "CASE")) - (depth > 0 and word in (")", "END"))


def _awaited_after(verb: str) -> set[str]:
    return {
        "WITH": {"SELECT", *_WRITES},
        "INSERT": {"SELECT", "VALUES", "EXEC", "EXECUTE"},
        "UPDATE": {"SET"},
        "BULK": {"INSERT"},
        "ALTER": {"ADD", "ALTER", "DROP", "SET"},
    }.get(verb, set())


def _is_if_exists(after: Sequence[str]) -> bool:
    """As in DROP TABLE IF EXISTS t, unlike the statement IF EXISTS (SELECT ...)."""
    return "EXISTS" in after[:2] and "(" not in after[: after.index("EXISTS") + 2]


def _words(tokens: Sequence[Token]) -> list[str]:
    """Each token in capitals, or "" where it is plainly a name or a string."""
    literal = (TokenType.IDENTIFIER, TokenType.STRING, TokenType.NATIONAL_STRING)
    befores = ["", *(token.text for token in tokens)]
    return [
        "" if token.token_type in literal or before in ("@", "#", ".") else token.text.upper()
        for before, token in zip(befores, tokens, strict=False)
    ]
