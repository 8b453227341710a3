"""What each model computes, as fingerprints of its columns and its row logic, worked out when first asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.importers.dbt import building
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.model.entities import ANY_COLUMN, Column
from lineage_gql.model.names import TableName
from lineage_gql.sql.comparison import ColumnDefinition
from lineage_gql.sql.dialects import cause_of
from lineage_gql.sql.fingerprint.digest import Fingerprint, KnownTable, fingerprint
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.relation import is_made_up

Listed = Callable[[Entry], Sequence[Column]]  # the columns that a catalog, or the stored graph, gives an entry


class Definition(NamedTuple):
    columns: Sequence[ColumnDefinition]
    rows: str | None = None  # None where no SQL shows what decides them
    fault: str | None = None  # why its SQL has no fingerprint

    @property
    def names(self) -> list[str] | None:
        """Return the names of its columns, if they are all known."""
        names = [column.name for column in self.columns]
        return None if not names or ANY_COLUMN in names or any(map(is_made_up, names)) else names


class Definitions:
    """The definitions of one version of a project. Its public mappings let a comparison tell it of the other."""

    def __init__(self, tables: Tables, listed: Listed) -> None:
        self.entries = tables.entries
        self.tables = tables
        self.listed = listed
        self.known: dict[str, Definition] = {}
        self.identities: dict[str, str] = {}  # where an entry has another than its own
        self.former_names: dict[str, dict[str, str]] = {}  # of each entry's renamed columns, by their new names
        self._reading: set[str] = set()

    def of(self, entry: Entry) -> Definition:
        # A loop over its ancestors first, since a chain of models may be longer than Python's stack.
        pending = [entry]
        while pending:
            current = pending[-1]
            if current.unique_id not in self.known:
                self._reading.add(current.unique_id)
                if unread := [parent for parent in self.tables.parents(current) if self._is_unread(parent)]:
                    pending += unread
                    continue
                self.known[current.unique_id] = self._define(current)
                self._reading.discard(current.unique_id)
            pending.pop()
        return self.known[entry.unique_id]

    def identity(self, entry: Entry) -> str:
        """Return what stands for an entry in fingerprints. A source is its table, whatever the project calls it."""
        is_table = entry.relation and entry.resource_type == "source"
        own = entry.relation.dotted if entry.relation and is_table else entry.unique_id
        return self.identities.get(entry.unique_id, own)

    def meant_by(self, table: TableName, reader: Entry) -> Entry | None:
        """Return the entry that a name in the reader's SQL means, if any."""
        return next(iter(self.tables.meant_by(table, reader)), None)

    def own_logic(self, model: Entry, follows_renames: bool = False) -> Fingerprint | None:
        """Fingerprint a model's text alone, whatever columns its sources have."""
        try:
            return self._fingerprint(model, self.former_names if follows_renames else {}, with_columns=False)
        except Unreadable:
            return None

    def _is_unread(self, entry: Entry) -> bool:
        return entry.unique_id not in self.known and entry.unique_id not in self._reading

    def _define(self, entry: Entry) -> Definition:
        listed = list(_top_level(self.listed(entry)))
        if not entry.has_sql:
            return Definition(listed)
        try:
            logic = self._fingerprint(entry, self.former_names, with_columns=True)
        except Unreadable as error:
            return Definition([], fault=str(error))
        types = {column.name: column.type for column in listed}
        columns = [ColumnDefinition(c.name, types.get(c.name), c.digest, c.cast, c.uncast) for c in logic.columns]
        added = [ColumnDefinition(name, types.get(name), digest=name) for name in building.added_columns(entry)]
        return Definition([*columns, *added], logic.rows)

    def _fingerprint(
        self, model: Entry, former_names: Mapping[str, Mapping[str, str]], with_columns: bool
    ) -> Fingerprint:
        tables = self.tables

        def table_called(table: TableName) -> KnownTable:
            entry = self.meant_by(table, model)
            if entry is None:
                return KnownTable(table.dotted, None)
            # A model that reads itself, or a ring of them, meets one that is still being read.
            can_be_read = entry is not model and (entry.unique_id in self.known or self._is_unread(entry))
            names = self.of(entry).names if with_columns and can_be_read else None
            return KnownTable(self.identity(entry), names, former_names.get(entry.unique_id, {}))

        try:
            return tables.within_limits(model, lambda: fingerprint(tables.query(model), tables.dialect, table_called))
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            raise Unreadable(cause_of(error)) from error


def _top_level(columns: Sequence[Column]) -> Iterable[ColumnDefinition]:
    """Leave out the nested fields that a catalog lists beside their structs."""
    names = {column.name.lower() for column in columns}
    for column in columns:
        struct, is_nested, _ = column.name.lower().partition(".")
        if not (is_nested and struct in names):
            yield ColumnDefinition(column.name.lower(), column.type)
