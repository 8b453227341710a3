"""What a table, CTE or subquery yields, in terms of the real tables behind it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.model.names import TableName

Origin = tuple[TableName, str]  # a real table's column, or ANY_COLUMN for all those that are not known
ColumnsOf = Callable[[TableName], Sequence[str] | None]


class Veil(IntEnum):
    """How little of an origin's value an expression shows. Where it has an origin twice, the thinner veil counts."""

    NONE = 0
    HASH = 1
    COUNT = 2


class Link(NamedTuple):
    """How a value hangs on one of its origins."""

    is_copy: bool = False
    lends_name: bool = False  # whoever names the value names the origin
    is_vital: bool = False  # without the origin, the value's column is not there at all
    veil: Veil = Veil.NONE


_COMPUTED = [Link(veil=veil) for veil in Veil]
STORED = Link(is_copy=True, lends_name=True, is_vital=True)


class Flow(dict[Origin, Link]):
    """Where a value comes from."""

    fields: "Relation | None" = None  # of a struct, or an array of them, that the query itself makes

    def vital_origins(self) -> set[Origin]:
        return {origin for origin, link in self.items() if link.is_vital}

    def altered(self) -> "Flow":
        """Return the flow of a value that stands for this one under the same name, but is no plain copy."""
        flow = Flow({origin: link._replace(is_copy=False) for origin, link in self.items()})
        flow.fields = self.fields
        return flow


def is_made_up(name: str) -> bool:
    """Say whether a name stands in for that of a column with no alias, which each database calls something else."""
    return name.startswith("_col_") and name.removeprefix("_col_").isdecimal()


def merged(flows: Iterable[Flow]) -> Flow:
    """Return the flow of a value that may be any of these."""
    present = [flow for flow in flows if flow or flow.fields]
    if len(present) == 1:
        return present[0]
    whole = Flow()
    for flow in present:
        for origin, link in flow.items():
            earlier = whole.setdefault(origin, link)
            if earlier != link:
                whole[origin] = Link(
                    is_copy=earlier.is_copy and link.is_copy,
                    lends_name=earlier.lends_name or link.lends_name,
                    is_vital=earlier.is_vital or link.is_vital,
                    veil=min(earlier.veil, link.veil),
                )
    return whole


def either(left: Flow, right: Flow) -> Flow:
    """Return the flow of a column that is there as long as one of two sides has it."""
    vital = left.vital_origins() & right.vital_origins()
    return Flow({origin: link._replace(is_vital=origin in vital) for origin, link in merged([left, right]).items()})


def computed(parts: Iterable[Iterable[Origin]], veil: Veil = Veil.NONE) -> Flow:
    """Return the flow of a value that is computed from these, perhaps as a hash or a count."""
    flow = Flow()
    for part in parts:
        for origin in part:
            link = _COMPUTED[max(veil, part[origin].veil) if isinstance(part, Flow) else veil]
            if link.veil <= flow.get(origin, link).veil:
                flow[origin] = link
    return flow


@dataclass
class Relation:
    columns: list[tuple[str, Flow]] = field(default_factory=list)
    rows: set[Origin] = field(default_factory=set)  # what decides which rows there are
    open_tables: list[TableName] = field(default_factory=list)  # whose unknown columns pass through
    any_column: Flow | None = None  # of a table function, whose columns have no known names
    table: TableName | None = None  # when it is a real table
    order: set[Origin] = field(default_factory=set)  # what its rows are sorted by
    starred: dict[TableName, "Relation"] = field(default_factory=dict, compare=False)  # the tables that a * passes on
    is_rough: bool = False  # an engine may give it other columns than these

    @classmethod
    def of_table(cls, table: TableName, columns: Sequence[str] | None) -> "Relation":
        """Describe a real table. A nested field that is listed beside its struct is no column of its own."""
        listed = {name.lower() for name in columns or ()}
        named = [
            (name.lower(), Flow({(table, name): STORED}))
            for name in columns or ()
            if "." not in name or name.lower().partition(".")[0] not in listed
        ]
        has_case_twins = len(listed) < len(columns or ())
        stored = cls(named, open_tables=[] if columns else [table], table=table, is_rough=has_case_twins)
        return replace(stored, starred={table: stored})

    @property
    def is_open(self) -> bool:
        return bool(self.open_tables) or self.any_column is not None

    @property
    def names(self) -> list[str] | None:
        """Return the names of its columns, if they are all known."""
        names = [name for name, _ in self.columns]
        return None if self.is_open or any(map(is_made_up, names)) else names

    @property
    def width(self) -> int | None:
        """Return how many columns it has, if that is certain."""
        return None if self.is_open or self.is_rough else len(self.columns)

    @cached_property
    def _flows_by_name(self) -> dict[str, list[Flow]]:
        flows = defaultdict(list)
        for name, flow in self.columns:
            flows[name].append(flow)
        return flows

    @cached_property
    def _has_made_up_name(self) -> bool:
        return any(map(is_made_up, self._flows_by_name))

    def known(self, name: str) -> Flow | None:
        """Return the flow of a column that it is known to have. Ask only once all its columns are there."""
        return merged(self._flows_by_name[name]) if name in self._flows_by_name else None

    def lacks(self, name: str) -> bool:
        """Say whether it certainly has no column of this name."""
        return name not in self._flows_by_name and not (self.is_rough or self.is_open or self._has_made_up_name)

    def repeats(self, name: str) -> bool:
        return len(self._flows_by_name.get(name, ())) > 1

    def assumed(self, name: str) -> Flow:
        """Return where a column that it is not known to have would come from."""
        tables = self.open_tables or ([self.table] if self.table else [])
        return merged([Flow({(table, name): STORED for table in tables}), self.any_column or Flow()])

    def possible(self, name: str) -> Flow | None:
        """Return the flow of a column that it has or may have."""
        flow = self.known(name)
        return self.assumed(name) if flow is None and self.is_open else flow

    def unknown_origins(self) -> set[Origin]:
        return {(table, ANY_COLUMN) for table in self.open_tables}

    def vital_origins(self) -> set[Origin]:
        """Return the origins without which it would have fewer columns."""
        return self.unknown_origins().union(*(flow.vital_origins() for _, flow in self.columns))

    def everything(self) -> Flow:
        return computed([*(flow for _, flow in self.columns), self.any_column or (), self.unknown_origins()])

    def as_struct(self) -> Flow:
        """Return the flow of one value that holds a whole row."""
        flow = self.everything()
        flow.fields = replace(self, rows=set())
        return flow

    def extend(self, other: "Relation") -> None:
        """Put another relation's columns after its own."""
        self.columns += other.columns
        self.rows |= other.rows
        self.starred = self.starred | other.starred
        self.is_rough |= other.is_rough
        self.open_tables = list(dict.fromkeys([*self.open_tables, *other.open_tables]))
        if other.any_column is not None:
            self.any_column = merged([self.any_column or Flow(), other.any_column])


def starred_tables(relations: Iterable[Relation], name: str, have_it: bool) -> tuple[TableName, ...]:
    """Return the real tables that a * passes on into these relations, and that have a column or that do not."""
    starred = {table: stored for relation in relations for table, stored in relation.starred.items()}
    return tuple(table for table, stored in starred.items() if (stored.known(name) is not None) == have_it)
