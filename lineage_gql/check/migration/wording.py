"""One statement's text, for patterns to match, and what the names in it mean."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import Dialect, exp
from sqlglot.dialects import Postgres

from lineage_gql.check.migration.operations import Operation
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.statements.outline import Outline
from lineage_gql.sql.syntax import table_name
from lineage_gql.sql.templates import Templates

IF_EXISTS = r"(?:IF (?:NOT )?EXISTS )?"

Reading = Callable[..., Iterable[Operation]]


@dataclass(frozen=True)
class Wording:
    phrase: Phrase
    dialect: Dialect
    default: TableName  # the database and schema in use
    templates: Templates

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.phrase.tokens, self.phrase.text, self.dialect)

    @property
    def drops_views(self) -> bool:
        """Say whether it ends in a CASCADE that takes views with it. With no dialect, assume so."""
        return self.phrase.has("CASCADE") and (isinstance(self.dialect, Postgres) or type(self.dialect) is Dialect)

    def part(self, phrase: Phrase) -> "Wording":
        """Return the wording of a clause of the statement."""
        return replace(self, phrase=phrase)

    def table(self, fragment: str, default: TableName | None = None) -> TableName:
        """Return the table that a piece of the outline names."""
        return self.name_of(self.outline.table(fragment), default)

    def name_of(self, table: exp.Expr, default: TableName | None = None) -> TableName:
        """Return the full name of a parsed table."""
        name = table_name(table, default or self.default)
        self.require_known(name.dotted)
        if not name.table:
            raise Unreadable("a table's name is computed")
        return name

    def column(self, fragment: str) -> str:
        """Return the column, or the field of one, that a piece of the outline names."""
        self.require_known(fragment)
        return re.sub(r'["`\[\]]', "", fragment).lower()

    def require_known(self, name: str) -> None:
        """Refuse a name that holds a placeholder with no value."""
        if found := re.search(r"\$\{([^{}]*)\}", self.templates.spelled(name)):
            raise Unreadable(f"{found[0]} has no known value; give it with --var {found[1]}=VALUE")


class Forms:
    """Patterns, each with the function that reads what it matches. A pattern's groups are that function's arguments."""

    def __init__(self, readings: Mapping[str, Reading]) -> None:
        self._readings = [(re.compile(form, re.IGNORECASE | re.DOTALL), read) for form, read in readings.items()]

    def read(self, wording: Wording, *context: TableName) -> list[Operation]:
        """Return the operations of the first form that the whole text has."""
        for form, read in self._readings:
            if found := form.fullmatch(wording.outline.text):
                return list(read(wording, *context, **found.groupdict()))
        opening = " ".join(wording.outline.text.split()[:3])
        raise Unreadable(f"`{opening[:60]} ...` is not understood")


def harmless(wording: Wording, *_: TableName) -> Iterable[Operation]:
    """Read what changes no table, unless a statement that does is hidden in it for want of a semicolon."""
    if re.search(r" (ALTER TABLE|DROP (TABLE|VIEW|COLUMN|SCHEMA)|RENAME (TABLE|COLUMN)) ", wording.outline.text, re.I):
        raise Unreadable("another statement begins inside it")
    return ()
