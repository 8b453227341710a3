"""What a check needs to know of the stored graph, and which parts of it a migration is about."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.check.migration import operations
from lineage_gql.check.migration.operations import Action, Container
from lineage_gql.model.names import TableName
from lineage_gql.sql.syntax import table_name


@dataclass(eq=False)
class StoredTable:
    name: TableName
    mcon: str | None = None  # None: the migration expects it, and the graph does not know it
    resource: str | None = None
    object_type: str = "table"
    is_view: bool = False
    columns: Mapping[str, str | None] = field(default_factory=dict)  # in lower case, with their types
    has_all_columns: bool = False  # they are declared, and not merely named by mappings
    owners: Sequence[str] = ()
    readers: Sequence["Reader"] = ()  # loaded only where they matter


class Reader(NamedTuple):
    table: StoredTable
    columns: set[str]  # that it is known to use
    has_star: bool


def tables_named(actions: Iterable[Action]) -> Iterator[TableName]:
    """Yield every table that the actions change or read."""
    for action in actions:
        for value in vars(action.operation).values():
            if isinstance(value, TableName):
                yield value
            elif isinstance(value, exp.Expr):
                yield from (table_name(table, action.default) for table in value.find_all(exp.Table) if table.name)


def containers_named(actions: Iterable[Action]) -> Iterator[Container]:
    """Yield the schemas and databases whose every table the actions change."""
    for action in actions:
        if isinstance(action.operation, operations.DropContainer | operations.RenameContainer):
            yield action.operation.container


def may_drop_views(actions: Iterable[Action]) -> bool:
    """Say whether a CASCADE may take views with it that no statement names."""
    return any(getattr(action.operation, "drops_views", False) for action in actions)


def may_add_columns(actions: Iterable[Action]) -> bool:
    return any(isinstance(action.operation, operations.AddColumn | operations.Define) for action in actions)
