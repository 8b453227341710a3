"""The assets that a read starts from."""

from collections.abc import Sequence
from typing import Annotated

from lineage_gql.errors import BadInput
from lineage_gql.model.entities import Node
from lineage_gql.repository import Repository
from lineage_gql.server.graphql.declare import about

Mcons = Annotated[list[str | None], about("The assets to start from. An unknown one is an error.")]


async def starts(repository: Repository, mcons: Sequence[str | None], field: str = "mcons") -> list[Node]:
    """Return the nodes that the MCONs name, each once.

    A null is refused: it is a look-up that failed in the caller's script, and skipped, would read as "no dependants".
    """
    if not any(mcons):
        raise BadInput("must name at least one asset", field)
    if None in mcons:
        raise BadInput("must not hold null", field)
    return list(dict.fromkeys(await repository.finder.all_by_mcon([m or "" for m in mcons], field)))
