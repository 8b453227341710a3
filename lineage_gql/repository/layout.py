"""What statements need to know of the tables. A read of the present needs only names, so it never loads SQLAlchemy."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from lineage_gql.model.times import PERMANENT

# A query must repeat this to use the expiry indexes, which leave permanent lineage out.
EXPIRES = f"expire_at < {PERMANENT}"
# Likewise, for the index of wildcard tables.
IS_WILDCARD = "substr(object_id, length(object_id)) = '*' AND merged_into IS NULL"

VERSIONED_TABLES = ("nodes", "node_claims", "node_facts", "edges", "edge_columns", "output_columns")
COUNTED_QUERIES, TABLE_READS = USAGE_TABLES = "counted_queries", "table_reads"


class _Layout(NamedTuple):
    types: dict[str, str]  # by column, in order
    primary_key: tuple[str, ...]


@cache
def _layout_of(table: str) -> _Layout:
    from lineage_gql.repository import history_tables, tables, usage_tables  # noqa: F401

    declared = tables.Table.metadata.tables[table]
    types = {column.name: tables.column_type(column) for column in declared.columns}
    return _Layout(types, tuple(column.name for column in declared.primary_key))


def load_layouts() -> None:
    """Load SQLAlchemy now, so that no request waits for it."""
    _layout_of("nodes")


def past_of(table: str) -> str:
    return f"past_{table}"


def primary_key(table: str) -> tuple[str, ...]:
    return _layout_of(table).primary_key


def column_names(table: str) -> tuple[str, ...]:
    return tuple(_layout_of(table).types)


def given_rows(table: str, columns: Iterable[str], *more: str) -> str:
    """Return SQL for the parameter `given` as rows with some of a table's columns, and more that are declared."""
    declared = [*(f"{name} {_layout_of(table).types[name]}" for name in columns), *more]
    return f"ROWS(:given, {', '.join(declared)}) AS given"
