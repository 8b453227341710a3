"""The names that a node goes by, beside its MCON."""

import re
from typing import NamedTuple

from lineage_gql.mcon import RELATION_TYPES

_SEPARATOR = re.compile("[:.]")


class TableName(NamedTuple):
    database: str | None
    schema: str | None
    table: str

    @classmethod
    def parse(cls, object_id: str) -> "TableName":
        """Split `database:schema.table`, or as much of it as there is."""
        database, colon, rest = object_id.rpartition(":")
        if not colon and object_id.count(".") >= 2:
            database, _, rest = object_id.partition(".")
        schema, dot, table = rest.partition(".")
        return cls(database or None, schema, table) if dot else cls(database or None, None, rest)

    @property
    def object_id(self) -> str:
        return f"{self.database}:{self.short}" if self.database else self.short

    @property
    def dotted(self) -> str:
        return f"{self.database}.{self.short}" if self.database else self.short

    @property
    def short(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema else self.table


def name_parts(name: str) -> list[str]:
    return _SEPARATOR.split(name.lower())


def common_name(object_type: str, object_id: str, display_name: str) -> str:
    """Call a relation by its dotted id, which the commands also take, and anything else by its name."""
    return qualified_name(object_type, object_id) if object_type in RELATION_TYPES else display_name


def qualified_name(object_type: str, object_id: str) -> str:
    return TableName.parse(object_id).dotted if object_type in RELATION_TYPES else object_id
