"""Texts of SQL as the writes that their statements make, in order."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.ingest.sql.dialects import cause_of
from lineage_gql.ingest.sql.forms import writes_by_form
from lineage_gql.ingest.sql.parsing import parse
from lineage_gql.ingest.sql.restating import with_named_sources
from lineage_gql.ingest.sql.session import after_search_path, after_use, with_plain_names
from lineage_gql.ingest.sql.splitting import statements_in
from lineage_gql.ingest.sql.statements import writes_of
from lineage_gql.ingest.sql.write import Effect, Write
from lineage_gql.model.names import TableName


class Source(NamedTuple):
    """One text of SQL, with what its names mean."""

    text: str
    label: str = ""  # for warnings
    default_database: str | None = None
    default_schema: str | None = None
    target: str | None = None  # the table that a bare SELECT defines


class Statement(NamedTuple):
    """A write, with where it stands and the database and schema in use there."""

    place: str
    label: str
    default: TableName
    write: Write


class Reader:
    """Reads sources one after another, as one script."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self.statements: list[Statement] = []
        self.warnings: list[str] = []
        self.unread: set[str] = set()  # the labels of sources with a statement that was not understood
        self.bare_queries: list[str] = []  # the places of SELECTs that write nothing

    def read(self, source: Source) -> None:
        """Add the statements of a source."""
        database, schema = ((name or "").lower() or None for name in (source.default_database, source.default_schema))
        default = TableName(database, schema, "")
        try:
            parts = list(statements_in(source.text, self._dialect))
        except Exception as error:
            return self.give_up(source.label or "sql", source.label, error)
        if not parts:
            self.warnings.append(f"{source.label or 'sql'}: holds no statement")
        for part in parts:
            place = f"{source.label}, line {part[0].line}".removeprefix(", ")
            if changed := after_search_path(source.text[part[0].start : part[-1].end + 1], default):
                default = changed
                continue
            try:
                if (writes := writes_by_form(part, source.text, self._dialect)) is not None:
                    self.statements += [Statement(place, source.label, default, write) for write in writes]
                    continue
                for statement in parse(part, source.text, self._dialect):
                    if isinstance(statement, exp.Use):
                        default = after_use(statement, default, self._dialect)
                        continue
                    for write in self._writes(
                        with_named_sources(with_plain_names(statement), self._dialect), source, place
                    ):
                        self.statements.append(Statement(place, source.label, default, write))
            except Exception as error:
                self.give_up(place, source.label, error)
        return None

    def _writes(self, statement: exp.Expr, source: Source, place: str) -> Iterator[Write]:
        if not isinstance(statement, exp.Query) or statement.find(exp.Into, exp.DML):
            yield from writes_of(statement)
        elif source.target:
            database, schema, table = TableName.parse(source.target)
            yield Write(
                exp.table_(table, schema, database, quoted=True), Effect.DEFINES, statement, takes_any_shape=True
            )
        else:
            self.bare_queries.append(place)

    def give_up(self, place: str, label: str, error: Exception) -> None:
        """Record that a statement was not understood."""
        self.unread.add(label)
        self.warnings.append(f"{place}: not read: {cause_of(error)}")
