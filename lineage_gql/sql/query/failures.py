"""The reasons why an engine would refuse a query."""

from typing import NamedTuple

from lineage_gql.model.names import TableName


class Failure(NamedTuple):
    """One reason. It spells out no schema and no alias, so that it is equal in two versions of a query."""

    message: str  # completes "the model ..."
    column: str | None = None  # in lower case
    tables: tuple[TableName, ...] = ()  # the real ones that the column could have come from


def counted(columns: int) -> str:
    return "1 column" if columns == 1 else f"{columns} columns"
