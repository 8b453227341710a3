"""Types and fields of Monte Carlo's that have no values here.

pycarlo selects every field of a type unless it is told otherwise, so they must exist for its documents to be valid.
"""

from enum import Enum
from typing import Any

import strawberry

from lineage_gql.server.graphql.declare import described, object_type

NEVER_RETURNED = "Monte Carlo's; never returned here."


def never_returned(name: str, names_by_type: dict[Any, str]) -> Any:
    """Declare a type by the names of its fields of each type, all of which may be null."""
    fields = {
        field: described(NEVER_RETURNED, name=field, graphql_type=kind | None)
        for kind, names in names_by_type.items()
        for field in names.split()
    }
    return object_type(name, NEVER_RETURNED, **fields)


def never_returned_enum(name: str, members: str) -> Any:
    declared: Any = Enum(name, members)  # type: ignore[misc]
    return strawberry.enum(declared, description=NEVER_RETURNED)
