"""The tables that a project's SQL can read: which entry a name means, and which columns it has."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from sqlglot import exp

from lineage_gql.importers.dbt.artifacts import Catalog, Entry
from lineage_gql.model.entities import Column
from lineage_gql.model.names import TableName
from lineage_gql.sql.dialects import cause_of, dialect_named, known_name
from lineage_gql.sql.limits import PastLimit, StatementLimit
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.parsing import parse
from lineage_gql.sql.query.analysis import QueryLineage, analyse

T = TypeVar("T")
StoredColumns = Mapping[TableName, Sequence[str]]  # what the graph already holds

_INLINED = "__dbt__cte__"


class Tables:
    def __init__(
        self, entries: Mapping[str, Entry], catalog: Catalog, adapter: str | None, stored: StoredColumns
    ) -> None:
        self.entries = entries
        self.catalog = catalog
        self.adapter = adapter
        self.dialect = dialect_named(known_name(adapter))
        self.also_at: dict[TableName, Entry] = {}  # where entries stand outside a pull request's own schema
        self.past_limit: dict[str, str] = {}  # why the SQL of each of these entries was given up, by unique_id
        self.outside: dict[TableName, None] = {}  # the names that were asked for, and mean no entry
        self._stored = stored
        self._columns: dict[TableName | str, list[Column]] = {}
        self._last_parsed: tuple[Entry, exp.Expr] | None = None
        self._by_table_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries.values():
            if listed := catalog.columns(entry):
                self._columns[entry.node_key] = listed
            for name in _table_names(entry):
                self._by_table_name[name].append(entry)

    def parents(self, entry: Entry) -> list[Entry]:
        return [self.entries[key] for key in dict.fromkeys(entry.depends_on.nodes) if key in self.entries]

    def columns(self, entry: Entry) -> list[Column] | None:
        """Return the columns that the project itself shows. A YAML file's list is no proof: it may leave some out."""
        return self._columns.get(entry.node_key)

    def learn(self, model: Entry, columns: list[Column]) -> None:
        self._columns[model.node_key] = columns

    def meant_by(self, table: TableName, reader: Entry) -> list[Entry]:
        """Return the entries that a name in the reader's SQL may mean: a dependency or itself, before any other."""
        matches = [entry for entry in self._by_table_name.get(table.table, ()) if _fits(table, entry)]
        if not matches and table in self.also_at:
            return [self.also_at[table]]
        if not matches:
            self.outside[table] = None
        own = [entry for entry in matches if entry is reader or entry.unique_id in reader.depends_on.nodes]
        return own or [entry for entry in matches if entry.relation == reader.placed(table)] or matches

    def within_limits(self, reader: Entry, work: Callable[[], T]) -> T:
        """Do some work on an entry's SQL, or raise `PastLimit`. SQL that has passed a limit is not tried again."""
        if cause := self.past_limit.get(reader.unique_id):
            raise PastLimit(cause)
        try:
            with StatementLimit(reader.unique_id):
                return work()
        except PastLimit as error:
            self.past_limit[reader.unique_id] = str(error)
            raise

    def analyse(self, reader: Entry) -> QueryLineage:
        """Follow the columns of a model's or a test's compiled SQL, or raise `Unreadable`."""

        def columns_of(table: TableName) -> Sequence[str] | None:
            return next(filter(None, map(self.column_names, self.meant_by(table, reader))), None)

        def trace() -> QueryLineage:
            query = self.query(reader)
            if self.dialect.parser_class.SUPPORTS_IMPLICIT_UNNEST:
                self._last_parsed = None  # the analysis rewrites it
            return analyse(query, self.dialect, columns_of, TableName(None, None, ""))

        try:
            return self.within_limits(reader, trace)
        except Exception as error:  # sqlglot's optimizer raises more than its own errors on odd SQL
            raise Unreadable(cause_of(error)) from error

    def query(self, reader: Entry) -> exp.Expr:
        """Return a model's or a test's query. The last one is kept, since each is read several times in a row."""
        if self._last_parsed is None or self._last_parsed[0] is not reader:
            self._last_parsed = reader, self._parse_query(reader)
        _, query = self._last_parsed
        return query

    def parse(self, sql: str) -> list[exp.Expr]:
        with StatementLimit("parse"):
            return parse(self.dialect.tokenize(sql), sql, self.dialect)

    def column_names(self, entry: Entry) -> Sequence[str] | None:
        if known := self.columns(entry):
            return [column.name for column in known]
        return entry.relation and self._stored.get(entry.relation)

    def _parse_query(self, reader: Entry) -> exp.Expr:
        if reader.language == "python":
            raise Unreadable("it is a Python model")
        if not reader.compiled_code:
            raise Unreadable("the manifest has no compiled SQL; run `dbt compile` or `dbt docs generate`")
        queries = [found for found in self.parse(reader.compiled_code) if isinstance(found, exp.Query)]
        if len(queries) != 1:
            raise Unreadable("its SQL is not one query")
        # An ephemeral model is a node of its own, so its inlined copy is read as a table.
        for cte in [cte for cte in queries[0].find_all(exp.CTE) if cte.alias.lower().startswith(_INLINED)]:
            clause = cte.parent
            cte.pop()
            if clause and not clause.expressions:
                clause.pop()
        return queries[0]


def _table_names(entry: Entry) -> Iterable[str]:
    if entry.is_ephemeral:
        return {f"{_INLINED}{name}".lower() for name in (entry.name, entry.alias) if name}
    return [entry.relation.table] if entry.relation else []


def _fits(table: TableName, entry: Entry) -> bool:
    """Say whether the two agree on each part of the name that both have."""
    if entry.relation is None:
        return True
    return all(None in (given, own) or given == own for given, own in zip(table, entry.relation, strict=True))
