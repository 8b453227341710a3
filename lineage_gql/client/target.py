"""What a database and a server can both do, so that a caller need not know which it has."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from lineage_gql.errors import error_with_code

if TYPE_CHECKING:  # a command that only asks starts sooner without these
    from lineage_gql.model.batch import Batch, Written


class Target(Protocol):
    @property
    def is_new(self) -> bool:
        """Say whether its graph was known to be empty when it was opened, so that an import has nothing to look up."""

    @property
    def is_outdated(self) -> bool:
        """Say whether it reads a copy of a database that has changed since."""

    async def graphql(self, document: str, variables: dict[str, Any]) -> dict[str, Any]: ...

    async def write(self, batches: Sequence[Batch], dry_run: bool, label: str | None = None) -> Written: ...

    async def restore(self, dump: Path, dry_run: bool, label: str | None = None) -> tuple[Written, list[str]]: ...

    def export(self, with_history: bool = False) -> AsyncIterator[bytes]: ...


async def ask(target: Target, document: str, /, **variables: Any) -> Any:
    """Return the value of a GraphQL operation's one field."""
    body = await target.graphql(document, variables)
    if "errors" in body:
        first = body["errors"][0]
        raise error_with_code(first.get("extensions", {}).get("code"), first["message"])
    [value] = body["data"].values()
    return value


async def ask_for_page(target: Target, document: str, limit: int | None, **variables: Any) -> Any:
    """Ask for one page: with no limit, the largest that the target allows."""
    limit = limit or (await ask(target, "{ serverLimits { maxPageSize } }"))["maxPageSize"]
    return await ask(target, document, limit=limit, **variables)
