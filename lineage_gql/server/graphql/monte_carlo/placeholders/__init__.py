"""Types and fields of Monte Carlo's that have no values here.

pycarlo selects every field of a type unless it is told otherwise, so they must exist for its documents to be valid.
"""

from enum import Enum
from typing import Any

import strawberry

from lineage_gql.server.graphql.declare import described, object_type

NEVER_RETURNED = "Monte Carlo's; never returned here."


def never_returned(name: str, types: dict[str, Any]) -> Any:
    """Declare a type from its fields' types. Fields in a row that have the same one share a key."""
    fields = {
        field: described(NEVER_RETURNED, name=field, graphql_type=kind)
        for names, kind in types.items()
        for field in names.split()
    }
    return object_type(name, NEVER_RETURNED, **fields)


def never_returned_enum(name: str, members: str) -> Any:
    declared: Any = Enum(name, members)  # type: ignore[misc]
    return strawberry.enum(declared, description=NEVER_RETURNED)
