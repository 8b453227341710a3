"""A statement's text, made safe for regular expressions: for the kinds that sqlglot parses in part or not at all."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from sqlglot import Dialect, TokenType, exp
from sqlglot.dialects import Postgres
from sqlglot.tokenizer_core import Token

from lineage_gql.model.names import TableName
from lineage_gql.sql.locations import place
from lineage_gql.sql.operations import Operation, Unreadable, Write
from lineage_gql.sql.parsing import parse
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.statements.kinds import writes_of
from lineage_gql.sql.statements.names import with_named_sources, with_plain_names
from lineage_gql.sql.syntax import table_name

_PART = r'(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[\w$#*-]+)'
NAME = rf"(?:(?i:IDENTIFIER) ?\([^()]*\)|{_PART}(?:\.+{_PART})*(?![\w$#*.-]))"
IF_EXISTS = r"(?:IF (?:NOT )?EXISTS )?"
STRING = r"'\d+'"
STAGE = r'@(?:"[^"]*"|[^\s,()"])+'
PLACES = rf"(?:{STRING}(?: ?, ?{STRING})*|{STAGE})"
_INNER_STATEMENT = re.compile(r" (ALTER TABLE|DROP (TABLE|VIEW|COLUMN|SCHEMA)|RENAME (TABLE|COLUMN)) ", re.IGNORECASE)
_OPTION = re.compile(rf"(?<![\w'])(?=(\w+|{STRING}) ?=? ?(?:[(\[] ?)?({PLACES}|(?<=[ =]){NAME}))")


class Outline:
    """`text` has no comments and single spaces, and each string is replaced by its number, as in `FROM '0'`."""

    def __init__(self, phrase: Phrase, dialect: Dialect) -> None:
        self.phrase = phrase
        self.dialect = dialect
        self._strings: list[tuple[str, str]] = []  # each one's value, and how it was written
        tokens, source, pieces = phrase.tokens, phrase.text, []
        if len(tokens) == 2 and tokens[0].token_type in dialect.tokenizer_class.COMMANDS:
            # sqlglot has taken all after the first word as one string.
            pieces, source = [tokens[0].text], tokens[1].text
            tokens = dialect.tokenize(source)
        end = None
        for token in tokens:
            if token.token_type is TokenType.HIVE_TOKEN_STREAM:  # a mark of Athena's tokenizer, with no text
                continue
            written = " ".join(token.text.split()) if _is_keyword(token) else source[token.start : token.end + 1]
            if token.token_type.name.endswith("STRING"):
                self._strings.append((token.text, written))
                written = f"'{len(self._strings) - 1}'"
            pieces.append(written if token.start == end else f" {written}")
            end = token.end + 1
        self.text = "".join(pieces).strip()

    @property
    def drops_views(self) -> bool:
        """Say whether it ends in a CASCADE that takes views with it. With no dialect, assume so."""
        return self.phrase.has("CASCADE") and (isinstance(self.dialect, Postgres) or type(self.dialect) is Dialect)

    def part(self, phrase: Phrase) -> "Outline":
        """Return the outline of a clause of the statement."""
        return Outline(phrase, self.dialect)

    def name(self, fragment: str) -> TableName:
        return table_name(self.table(fragment))

    def values(self, fragment: str) -> list[str]:
        """Return the values of the strings in a fragment, or else the fragment itself."""
        return [self._strings[int(string[1:-1])][0] for string in re.findall(STRING, fragment)] or [fragment]

    def places(self, fragment: str) -> list[exp.Table]:
        return [place(value) for value in self.values(fragment)]

    def options(self, fragment: str) -> dict[str, str]:
        """Return the fragment that first follows each word, as in `LOCATION '0'`, `uris = ['0']` or `S3('0')`."""
        return {self.values(key)[0].lower(): value for key, value in reversed(_OPTION.findall(fragment))}

    def table(self, fragment: str) -> exp.Table:
        table = self.parsed(f"SELECT 1 FROM {fragment}").find(exp.Table)
        if not (table and isinstance(table.this, exp.Identifier)):
            raise Unreadable("a table's name is computed")
        return table

    def parsed(self, fragment: str) -> exp.Expr:
        """Parse a fragment that is a query or a statement."""
        return self.parsed_sql(self.spelled(fragment))

    def spelled(self, fragment: str) -> str:
        """Return a fragment with its strings as they were written."""
        return re.sub(STRING, lambda string: self._strings[int(string[0][1:-1])][1], fragment)

    def parsed_sql(self, sql: str) -> exp.Expr:
        statement = parse(self.dialect.tokenize(sql), sql, self.dialect)[0]
        return with_named_sources(with_plain_names(statement), self.dialect)

    def writes(self, fragment: str) -> Iterator[Write]:
        return writes_of(self.parsed(fragment))


class Forms:
    """Patterns, each with the function that reads what it matches. A pattern's groups are that function's arguments."""

    def __init__(self, readings: Mapping[str, Callable[..., Iterable[Operation] | None]]) -> None:
        self._readings = [(re.compile(form, re.IGNORECASE | re.DOTALL), read) for form, read in readings.items()]

    def read(self, outline: Outline, *context: TableName) -> list[Operation] | None:
        """Return the operations of the first form that the whole text has, unless its function leaves it to sqlglot."""
        for form, read in self._readings:
            if found := form.fullmatch(outline.text):
                operations = read(outline, *context, **found.groupdict())
                return None if operations is None else list(operations)
        return None


def harmless(outline: Outline, *_: TableName) -> Iterable[Operation]:
    """Read what changes no table, unless a statement that does is hidden in it for want of a semicolon."""
    if _INNER_STATEMENT.search(outline.text):
        raise Unreadable("another statement begins inside it")
    return ()


def not_understood(outline: Outline, *_: TableName) -> Iterable[Operation]:
    opening = " ".join(outline.text.split()[:3])
    raise Unreadable(f"`{opening[:60]} ...` is not understood")


def unquoted(identifier: str) -> str:
    return re.sub(r'["`\[\]]', "", identifier)


def column_name(identifier: str) -> str:
    return unquoted(identifier).lower()


def _is_keyword(token: Token) -> bool:
    """Say whether the token is a keyword of several words, which may have any space between them."""
    return "_BY" in token.token_type.name


def split_brackets(text: str) -> tuple[str, str]:
    """Return what the bracket that opens the text holds, and what follows it. With no bracket, all follows."""
    text, depth = text.strip(), 0
    for bracket in re.finditer("[()]", text) if text.startswith("(") else ():
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[1 : bracket.start()], text[bracket.end() :]
    return "", text


def listed(text: str) -> list[str]:
    """Split a list at the commas that no bracket holds."""
    items, start, depth = [], 0, 0
    for mark in re.finditer(r"[(),<>]", text):
        if mark[0] in "(<":
            depth += 1
        elif mark[0] in ")>":
            depth = max(depth - 1, 0)
        elif not depth:
            items.append(text[start : mark.start()])
            start = mark.end()
    return [item.strip() for item in [*items, text[start:]] if item.strip()]
