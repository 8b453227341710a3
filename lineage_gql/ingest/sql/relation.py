"""What a table, CTE or subquery yields, in terms of the real tables behind it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from lineage_gql.model.names import TableName

Origin = tuple[TableName, str]
Flow = dict[Origin, bool]  # where a value comes from; True where it is copied unchanged


def is_made_up(name: str) -> bool:
    """sqlglot's name for a column with no alias, which each database calls something else."""
    return bool(re.fullmatch(r"_col_\d+", name))


def merged(flows: Iterable[Flow]) -> Flow:
    whole: Flow = {}
    for flow in flows:
        for origin, is_copy in flow.items():
            whole[origin] = is_copy and whole.get(origin, True)
    return whole


def computed(flows: Iterable[Flow]) -> Flow:
    return {origin: False for flow in flows for origin in flow}


@dataclass
class Relation:
    columns: list[tuple[str, Flow]] = field(default_factory=list)
    rows: set[Origin] = field(default_factory=set)  # what decides which rows there are
    open_tables: list[TableName] = field(default_factory=list)  # whose unknown columns pass through
    any_column: Flow | None = None  # of a table function, whose columns have no known names
    table: TableName | None = None  # when it is a real table

    @classmethod
    def of_table(cls, table: TableName, columns: Sequence[str] | None) -> "Relation":
        named: list[tuple[str, Flow]] = [(name.lower(), {(table, name): True}) for name in columns or ()]
        return cls(named, open_tables=[] if columns else [table], table=table)

    @property
    def is_open(self) -> bool:
        return bool(self.open_tables) or self.any_column is not None

    @property
    def names(self) -> list[str] | None:
        """None unless it is known what all its columns are called."""
        names = [name for name, _ in self.columns]
        return None if self.is_open or any(map(is_made_up, names)) else names

    def known(self, name: str) -> Flow | None:
        flows = [flow for column, flow in self.columns if column == name]
        return merged(flows) if flows else None

    def assumed(self, name: str) -> Flow:
        """Where a column that it is not known to have would come from."""
        tables = self.open_tables or ([self.table] if self.table else [])
        return merged([{(table, name): True for table in tables}, self.any_column or {}])

    def everything(self) -> Flow:
        return computed([*(flow for _, flow in self.columns), self.any_column or {}])

    def renamed(self, names: Sequence[str]) -> "Relation":
        """With its first columns called by these names."""
        if not names:
            return self
        flows = [flow for _, flow in self.columns] + [self.any_column or {}] * len(names)
        return replace(self, columns=[*zip(names, flows, strict=False), *self.columns[len(names) :]])
