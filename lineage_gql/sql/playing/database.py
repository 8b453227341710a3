"""All that a database holds at one point of a script, and the statements that it has refused so far."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.dialects import Postgres

from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Operation, Statement, Unread
from lineage_gql.sql.playing.dependencies import Dependencies, Part
from lineage_gql.sql.procedural.variables import prefer_columns
from lineage_gql.sql.query.analysis import QueryLineage, analyse
from lineage_gql.sql.syntax import table_name
from lineage_gql.sql.tables import Place, Places, Refusal, SchemaObject, StoredTable, Table

_SEEN_ALREADY = "; if the graph was imported after this migration ran, check against the graph from before it"


class Departure(NamedTuple):
    """A table has left its name."""

    name: TableName
    new_name: TableName | None = None  # None: it is dropped


class Database:
    def __init__(self, stored_tables: Iterable[StoredTable], dialect: Dialect, exact_names: bool = False) -> None:
        self.dialect = dialect
        self.is_postgres = type(dialect) is Postgres  # and not an engine that only speaks like it
        self.places = Places(stored_tables, exact_names)
        self.objects_by_name: dict[str, list[SchemaObject]] = defaultdict(list)  # by the last part of their names
        self.dependencies = Dependencies()
        self.refusals: list[Refusal] = []
        self.possible_refusals: list[Refusal] = []  # it may be refused, or take along what is not known
        self.spared: dict[Place, tuple[Place, str | None]] = {}  # stored tables that read what a CASCADE dropped
        self.departures: list[Departure] = []  # by the statement at hand
        self.statement: Statement[Operation] = Statement("", "", TableName(None, None, ""), Unread(""))
        self.has_unread = False  # a statement that was not read may have made or dropped anything
        self.unsure_names: set[str] = set()  # of the indexes and types that may not be as they were played
        self.lost_in: dict[object, tuple[int, ...]] = {}  # the branch in which each place or part was last lost
        self._homes: dict[object, Place] = {place.table.identity: place for place in self.places if place.table}

    @property
    def file(self) -> str:
        return self.statement.label

    @property
    def objects(self) -> list[SchemaObject]:
        return [each for namesakes in self.objects_by_name.values() for each in namesakes]

    def table(self, name: TableName) -> Table | None:
        """Return the table that a name means at this point, if there is just one."""
        meant = self.places.meant_by(name)
        return meant[0].table if len(meant) == 1 else None

    def columns_of(self, name: TableName) -> list[str] | None:
        """Return a table's columns at this point, if they are all known."""
        table = self.table(name)
        if not (table and table.is_known):
            return None
        return [column.spelling or key for key, column in table.columns.items()]

    def trace(self, query: exp.Expr, default: TableName) -> QueryLineage:
        """Analyse a query on the tables as they stand. It may be changed in place."""
        doubts = prefer_columns(query, lambda table: self.columns_of(table_name(table, default)))
        lineage = analyse(query, self.dialect, self.columns_of, default)
        lineage.doubts.extend(doubts)
        return lineage

    def binds_early(self, table: Table) -> bool:
        """Say whether a view holds on to the tables that it was made over, whatever they are called later."""
        if not table.view:
            return False
        stated = table.view.operation.binds_early
        return isinstance(self.dialect, Postgres) if stated is None else stated

    def to_change(self, name: TableName) -> list[Place]:
        """Return the places of a table that a statement expects to be there, whether or not the graph knows it."""
        places = self.places.to_change(name)
        self._homes |= {place.table.identity: place for place in places if place.table}
        return places

    def put(self, table: Table, place: Place) -> None:
        place.table, place.file, place.dropped_with = table, self.file, None
        place.is_unsure |= self.statement.is_conditional
        self._homes[table.identity] = place

    def vacate(self, place: Place) -> None:
        place.table, place.file, place.dropped_with = None, self.file, None
        place.is_unsure |= self.statement.is_conditional
        self.note_loss(place)

    def find(self, identity: object) -> tuple[Place, Table] | None:
        """Return a table and where it is now, unless it is dropped."""
        place = self._homes.get(identity)
        return (place, place.table) if place and place.table and place.table.identity is identity else None

    def rehome(self) -> None:
        """Look again where each table is, after places were changed other than by `put`."""
        self._homes |= {place.table.identity: place for place in self.places if place.table}

    def children(self, parent: Table) -> Iterator[tuple[Place, Table]]:
        """Yield a table's partitions, and the tables that inherit from it."""
        for dependent in self.dependencies.dependents(Part(parent.identity)):
            if dependent.is_whole and (found := self.find(dependent.owner)) and parent.identity in found[1].parents:
                yield found

    def note_loss(self, what: object) -> None:
        self.lost_in[what] = self.statement.branch

    def may_repair(self, what: object) -> bool:
        """Say whether the statement at hand is sure to run whenever the one that destroyed something did."""
        branch = self.statement.branch
        return self.lost_in.get(what, branch)[: len(branch)] == branch

    def refuse(
        self, reason: str, place: Place | None, column: str | None = None, dependent: Place | None = None
    ) -> None:
        refusals = self.possible_refusals if self.statement.is_conditional else self.refusals
        refusals.append(Refusal(reason, place, column, self.statement, dependent))

    def doubt(self, reason: str, place: Place | None = None, column: str | None = None) -> None:
        self.possible_refusals.append(Refusal(reason, place, column, self.statement))

    def is_sure_of(self, place: Place) -> bool:
        """Say whether the statement surely runs, and surely meets what a place holds. A branch is often a guard."""
        has_doubts = place.table is not None and bool(place.table.doubts)
        return not (self.statement.is_conditional or self.has_unread or place.is_unsure or has_doubts)

    def refuse_as_taken(self, name: str, reason: str, place: Place | None = None) -> None:
        """Refuse to make an index, a type or its value again, if PostgreSQL surely has it and the statement runs."""
        if self.is_postgres and not (self.statement.is_conditional or self.has_unread or name in self.unsure_names):
            self.refuse(reason, place)

    def refuse_as_missing(self, place: Place, column: str | None = None) -> None:
        table = place.table
        was_taken = bool(table and column in table.lost)
        if self.is_sure_of(place) and (not table or table.is_known or was_taken):
            hint = _SEEN_ALREADY if table and place.stored and not was_taken else ""
            self.refuse(f"{described(place, column)} does not exist{hint}", place, column)

    def refuse_as_present(self, place: Place, column: str | None = None) -> None:
        if self.is_sure_of(place) and place.table and place.table.is_known:
            is_new = place.table.columns[column].file if column else place.file
            hint = _SEEN_ALREADY if place.stored and not is_new else ""
            self.refuse(f"{described(place, column)} already exists{hint}", place, column)


def described(place: Place, column: str | None = None) -> str:
    return f"column {place.name.dotted}.{column}" if column else place.name.dotted
