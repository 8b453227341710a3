"""The tables of a database as a migration goes along, and which of them a name means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from lineage_gql.check.migration.operations import Action, Container
from lineage_gql.check.migration.stored import StoredTable
from lineage_gql.model.names import TableName


class Column(NamedTuple):
    origin: str | None = None  # the column of its table's origin whose values it took
    type: str | None = None
    is_retyped: bool = False
    is_updated: bool = False
    is_required: bool = False  # it was added as NOT NULL, with no default
    file: str | None = None  # that last changed it


@dataclass
class Table:
    """A table or a view, whatever it is called at the moment."""

    columns: dict[str, Column] = field(default_factory=dict)
    has_all_columns: bool = True
    origin: StoredTable | None = None  # whose rows it holds
    is_copy: bool = False  # of its origin, and not that table itself
    is_empty: bool = False
    lost: dict[str, str] = field(default_factory=dict)  # the columns that were dropped or renamed, each with its file
    dropped_origins: tuple[str, ...] = ()  # its origin's columns that were dropped, even if the graph lists none
    row_changes: dict[str, str] = field(default_factory=dict)  # each verb, with its file
    doubts: dict[str, str] = field(default_factory=dict)  # each statement that was not read, with its file
    view: Action | None = None  # that defined it, if the migration did

    @classmethod
    def as_stored(cls, stored: StoredTable) -> Self:
        columns = {name: Column(name, column_type) for name, column_type in stored.columns.items()}
        return cls(columns, stored.has_all_columns, stored)

    def copy(self) -> Self:
        return replace(
            self,
            columns=dict(self.columns),
            lost=dict(self.lost),
            row_changes=dict(self.row_changes),
            doubts=dict(self.doubts),
        )


@dataclass(eq=False)
class Place:
    """A name that a table had, has or will have."""

    name: TableName
    stored: StoredTable | None  # what it held before the migration
    table: Table | None  # what it holds
    resource: str | None = None
    file: str | None = None  # that last changed what it holds
    dropped_with: "Place | None" = None  # by a CASCADE
    is_temporary: bool = False


class Places:
    def __init__(self, stored_tables: Iterable[StoredTable]) -> None:
        self._by_table_name: dict[str, list[Place]] = defaultdict(list)
        self.of_stored: dict[StoredTable, Place] = {}
        self.warnings: dict[str, None] = {}
        for stored in stored_tables:
            self.of_stored[stored] = self._add(Place(stored.name, stored, Table.as_stored(stored), stored.resource))

    def __iter__(self) -> Iterator[Place]:
        return iter([place for places in self._by_table_name.values() for place in places])

    def within(self, container: Container) -> list[Place]:
        """Return the places in a schema or database that hold a table."""
        return [place for place in self if place.table and container.holds(place.name)]

    def meant_by(self, name: TableName, resource: str | None = None) -> list[Place]:
        """Return the places with this very name, or else all that agree with it in every part that both give."""
        namesakes = self._by_table_name.get(name.table, [])
        if temporary := [place for place in namesakes if place.is_temporary and place.table and place.name == name]:
            return temporary
        possible = [
            place
            for place in namesakes
            if not place.is_temporary and _agree(name, place.name) and _is_same_or_unknown(resource, place.resource)
        ]
        # What the graph knows is never hidden by a name that only the migration has used.
        stored = [place for place in possible if place.stored and place.stored.mcon]
        return [place for place in stored if place.name == name] or stored or possible

    def to_change(self, name: TableName) -> list[Place]:
        """Return the places of a table that a statement expects to be there, whether or not the graph knows it."""
        places = self.meant_by(name)
        if not places:
            unknown = StoredTable(name)
            return [self._add(Place(name, unknown, Table.as_stored(unknown)))]
        self._warn_of_other_meanings(name, places)
        return places

    def to_fill(self, name: TableName, resource: str | None = None) -> list[Place]:
        """Return the places where a table that is given this name goes."""
        places = self.meant_by(name, resource)
        self._warn_of_other_meanings(name, places)
        return places or [self._add(Place(name, None, None, resource))]

    def add_temporary(self, name: TableName) -> Place:
        """Make a place that hides any other of its name."""
        return self._add(Place(name, None, None, is_temporary=True))

    def _add(self, place: Place) -> Place:
        self._by_table_name[place.name.table].append(place)
        return place

    def _warn_of_other_meanings(self, name: TableName, places: list[Place]) -> None:
        advice = "--resource, --default-database or --default-schema says which"
        others = [p for p in self._by_table_name[name.table] if p not in places and p.stored and _agree(name, p.name)]
        if len(places) > 1:
            self.warnings[f"{name.dotted} may be {_listed(places)}, so all were checked; {advice}"] = None
        elif places and others and not places[0].is_temporary:
            self.warnings[f"{name.dotted} was taken as the table of that very name, not {_listed(others)}"] = None


def _listed(places: list[Place]) -> str:
    is_told_apart = len({place.name for place in places}) == len(places)
    return " or ".join(p.name.dotted if is_told_apart else f"{p.name.dotted} in {p.resource}" for p in places)


def _agree(one: TableName, other: TableName) -> bool:
    return _is_same_or_unknown(one.database, other.database) and _is_same_or_unknown(one.schema, other.schema)


def _is_same_or_unknown(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other
