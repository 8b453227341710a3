"""How much a table is queried."""

import strawberry

from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.scalars import DateTime

_QUERIES, _PEOPLE = (
    "How many logged SELECTs read it. It may be too large for an Int.",
    "How many different users ran them, where the logs say.",
)
_LAST = "When the last one began, where the logs say."


@strawberry.type(description="How much a column is queried.")
class ColumnUsage:
    name: str = described(f"In lower case. `{ANY_COLUMN}`: queries that may read any column.")
    queries: float = described(_QUERIES)
    people: int = described(_PEOPLE)
    last_read_at: DateTime | None = described(_LAST)


@strawberry.type(description="How much a table is queried, by the query logs that were imported or pushed.")
class TableUsage:
    queries: float = described(_QUERIES)
    people: int = described(_PEOPLE)
    last_read_at: DateTime | None = described(_LAST)
    columns: list[ColumnUsage] = described("Those that a query reads, by name.")
