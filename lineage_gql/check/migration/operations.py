"""What a statement of a migration does to tables, whichever dialect says it. Names are in lower case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.model.names import TableName


@dataclass(frozen=True)
class Define:
    """A table or a view is made, in the place of any with its name."""

    table: TableName
    columns: Mapping[str, str | None] = field(default_factory=dict)  # those that it lists, with their types
    query: exp.Expr | None = None
    like: TableName | None = None  # whose columns it takes, without the rows
    is_view: bool = False
    only_if_missing: bool = False
    is_temporary: bool = False


@dataclass(frozen=True)
class Drop:
    table: TableName
    drops_views: bool = False  # that read it, as PostgreSQL's CASCADE does


@dataclass(frozen=True)
class Rename:
    table: TableName
    new_name: TableName


@dataclass(frozen=True)
class RenameTableOrColumn:
    """sp_rename's `a.b` is the table b of the schema a if there is one, and else the column b of the table a."""

    table: TableName
    column_owner: TableName
    new_name: str


@dataclass(frozen=True)
class Swap:
    table: TableName
    other: TableName


@dataclass(frozen=True)
class AddColumn:
    table: TableName
    column: str
    type: str | None
    is_required: bool = False  # NOT NULL, with no default


@dataclass(frozen=True)
class DropColumn:
    table: TableName
    column: str
    drops_views: bool = False


@dataclass(frozen=True)
class RenameColumn:
    table: TableName
    column: str
    new_name: str


@dataclass(frozen=True)
class RetypeColumn:
    table: TableName
    column: str
    type: str


@dataclass(frozen=True)
class ChangeValues:
    table: TableName
    columns: Sequence[str]


@dataclass(frozen=True)
class ChangeRows:
    table: TableName
    verb: str
    query: exp.Expr | None = None  # of an INSERT
    columns: Sequence[str] = ()  # that the query fills


@dataclass(frozen=True)
class ChangeSomehow:
    """A statement about the table could not be read."""

    table: TableName
    cause: str


class Container(NamedTuple):
    """A schema, or with no schema a whole database."""

    database: str | None
    schema: str | None

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, self))

    def holds(self, table: TableName) -> bool:
        """Say whether a table is in it, as far as both names tell."""
        if not self.schema:
            return table.database == self.database
        return table.schema == self.schema and (
            self.database == table.database or not (self.database and table.database)
        )


@dataclass(frozen=True)
class DropContainer:
    container: Container
    drops_views: bool = False


@dataclass(frozen=True)
class RenameContainer:
    container: Container
    new_name: str


ColumnOperation = AddColumn | DropColumn | RenameColumn | RetypeColumn | ChangeValues
TableOperation = Define | Drop | Rename | Swap | ChangeRows | ChangeSomehow | ColumnOperation
Operation = TableOperation | RenameTableOrColumn | DropContainer | RenameContainer


class Action(NamedTuple):
    """An operation, with where it stands and the database and schema in use there."""

    operation: Operation
    position: int  # among all the migration's actions
    file: str
    default: TableName
    is_fallback: bool = False  # it stands after an ELSE, so it cannot be counted on to mend what came before
