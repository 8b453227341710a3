"""The digests of a table or of a query's result.

`rows` pins down the tree of tables, joins and filters. A value's digest has only to say where in that tree it comes
from, and says as little as will do, so that it stays the same when the tree grows. The trunk of a query is its first
source, that source's first source, and so on. A value on the trunk has no route, and one that is joined to it has.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple


def digest_of(*parts: str) -> str:
    """Digest some parts. Text that a user wrote must come as its `repr`, which cannot hold the separator."""
    return blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


class Value(NamedTuple):
    """How a value is computed, and by which joins it came here. Copying it changes neither."""

    formula: str
    route: str = ""
    cast: str | None = None
    uncast_formula: str | None = None
    is_stored: bool = False  # a table's own column or a cast of one, which is null wherever its row is missing

    @property
    def digest(self) -> str:
        return self._routed(self.formula)

    @property
    def uncast(self) -> str | None:
        return self.uncast_formula and self._routed(self.uncast_formula)

    def through(self, step: str) -> "Value":
        """Return the value as it is after one more step of its route."""
        route = digest_of(step, self.route) if self.route else step
        return Value(self.formula, route, self.cast, self.uncast_formula, self.is_stored)

    def _routed(self, formula: str) -> str:
        return digest_of(self.route, formula) if self.route else formula


def one_of(candidates: Sequence[Value]) -> Value:
    """Return a value that changes when any candidate does."""
    if len(candidates) == 1:
        return candidates[0]
    distinct = list(dict.fromkeys(candidates))
    return distinct[0] if len(distinct) == 1 else Value(digest_of("one of", *(value.digest for value in distinct)))


class Column(NamedTuple):
    name: str
    value: Value
    is_named: bool = True  # or else each database makes up a name of its own

    @property
    def digest(self) -> str:
        return self.value.digest


class Unlisted(NamedTuple):
    """Any number of columns whose names are not known."""

    value: Value  # of their table
    former_names: Mapping[str, str] = {}
    without: frozenset[str] = frozenset()
    edits: str = ""  # what a * did to them

    @property
    def name(self) -> str:
        return "*"

    @property
    def digest(self) -> str:
        return digest_of("*", self.value.digest, self.edits, repr(sorted(self.without)))

    def called(self, name: str) -> Value:
        """Return the value of the column of this name, supposing that there is one."""
        if name.lower() in self.former_names:
            former = self.former_names[name.lower()].lower()
            label = repr(former if name == name.lower() else former.upper())
        else:
            label = f"another {name!r}" if name.lower() in self.former_names.values() else repr(name)
        return Value(digest_of(self.value.formula, label), self.value.route, is_stored=self.value.is_stored)


Entry = Column | Unlisted


class Trunk(NamedTuple):
    """What has happened to a query's first table so far."""

    table: str = ""
    joined: Mapping[str, int] = {}  # how often each table was joined to it
    paddings: int = 0  # joins that fill its columns with nulls
    groupings: int = 0
    steps: int = 0  # of any kind that changes the rows


class Matches(NamedTuple):
    sure: list[Value]
    possible: list[Value]
    undeclared: list[Value]  # in tables that are said to have no such column


@dataclass
class Relation:
    columns: Sequence[Entry]
    rows: str
    order: str = ""  # empty where none is asked for
    trunk: Trunk = field(default_factory=Trunk)
    undeclared: Sequence[Unlisted] = ()  # pseudo-columns, and those that a stale list of columns lacks

    @classmethod
    def opaque(cls, whole: str, names: Sequence[str] = (), *, is_complete: bool = False) -> "Relation":
        """Return a relation whose rows and columns all depend on the whole of something."""
        columns: list[Entry] = [Column(name, Value(digest_of(whole, str(at)))) for at, name in enumerate(names)]
        return cls(columns if is_complete else [*columns, Unlisted(Value(whole))], whole)

    @cached_property
    def placed(self) -> int:
        """Count the columns that stand before any that are not listed."""
        return next((at for at, entry in enumerate(self.columns) if isinstance(entry, Unlisted)), len(self.columns))

    @cached_property
    def by_position(self) -> str:
        """Digest the rows with every column in its place."""
        return digest_of(self.rows, self.order, *(column.digest for column in self.columns))

    @cached_property
    def whole(self) -> str:
        """Digest the rows with every column in its place, and their names."""
        renames = [sorted(column.former_names.items()) for column in self.unlisted]
        return digest_of(self.by_position, repr([column.name for column in self.columns]), repr(renames))

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            if isinstance(column, Column):
                found.setdefault(column.name.lower(), []).append(column)
        return found

    @cached_property
    def unlisted(self) -> list[Unlisted]:
        return [column for column in self.columns if isinstance(column, Unlisted)]

    @cached_property
    def _strays(self) -> str:
        """Digest the columns that the database names as it likes: those with no name, or with another's."""
        groups = [group for group in self._by_name.values() if len(group) > 1 or not group[0].is_named]
        return digest_of(*(repr(column.name) + column.digest for group in groups for column in group)) if groups else ""

    def matches(self, name: str, *, first_wins: bool) -> Matches:
        """Return what a name may mean. With `first_wins`, a column is hidden by an earlier one of its name."""
        alike = self._by_name.get(name.lower(), ())
        sure = [column.value for column in alike if column.name == name and column.is_named]
        if sure:
            if first_wins and self.unlisted:
                sure += [entry.called(name) for entry in self.unlisted if name not in entry.without]
            if len(alike) > 1:
                sure += [column.value for column in alike]
            return Matches(sure, [], [])
        possible = [column.value.through(digest_of("spelled", repr(name))) for column in alike]
        possible += [entry.called(name) for entry in self.unlisted if name not in entry.without]
        if not possible and not self._strays:
            return Matches([], [], [entry.called(name) for entry in self.undeclared])
        if self._strays:
            possible += [Value(digest_of(self._strays, repr(name))), *(entry.called(name) for entry in self.undeclared)]
        return Matches([], possible, [])

    def lists(self, name: str) -> bool:
        return name.lower() in self._by_name

    def renamed(self, names: Sequence[str]) -> "Relation":
        """Give the first columns these names."""
        if not names:
            return self
        if self.unlisted or len(names) > len(self.columns):
            columns = Relation.opaque(self.whole, names).columns
            return replace(self, columns=columns, undeclared=())
        first = [Column(name, column.value) for name, column in zip(names, self.columns, strict=False)]
        return replace(self, columns=[*first, *self.columns[len(names) :]])


def as_set(columns: Sequence[Entry]) -> str:
    """Digest columns whose order does not matter."""
    return digest_of(*sorted({column.digest for column in columns}))
