"""What statements need to know of the tables. `make schema` writes it to a file, since SQLAlchemy is slow to load."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

from lineage_gql.model.times import PERMANENT

# A query must repeat this to use the expiry indexes, which leave permanent lineage out.
EXPIRES = f"expire_at < {PERMANENT}"
# Likewise, for the index of wildcard tables.
IS_WILDCARD = "substr(object_id, length(object_id)) = '*' AND merged_into IS NULL"

FILE = Path(__file__).with_suffix(".json")
VERSIONED_TABLES = ("nodes", "node_claims", "node_facts", "edges", "edge_columns", "output_columns")
COUNTED_QUERIES, TABLE_READS = USAGE_TABLES = "counted_queries", "table_reads"


class _Layout(NamedTuple):
    types: dict[str, str]  # by column, in order
    primary_key: list[str]


@cache
def _layouts() -> dict[str, _Layout]:
    return {table: _Layout(*parts) for table, parts in orjson.loads(FILE.read_bytes()).items()}


def past_of(table: str) -> str:
    return f"past_{table}"


def primary_key(table: str) -> tuple[str, ...]:
    return tuple(_layouts()[table].primary_key)


def column_names(table: str) -> tuple[str, ...]:
    return tuple(_layouts()[table].types)


def given_rows(table: str, columns: Iterable[str], *more: str) -> str:
    """Return SQL for the parameter `given` as rows with some of a table's columns, and more that are declared."""
    declared = [*(f"{name} {_layouts()[table].types[name]}" for name in columns), *more]
    return f"ROWS(:given, {', '.join(declared)}) AS given"


def unindexed(column: str) -> str:
    """Hide a number column from the planner, so that it picks the index of another condition.

    An unanalysed database would often prefer an index that begins with the account, the producer or the expiry,
    and read every row of it to find a few.
    """
    return f"{column} + 0"


def unindexed_text(column: str) -> str:
    """Hide a text column from the planner, as `unindexed` does a number."""
    return f"{column} || ''"
