"""What a database and a server can both do, so that a caller need not know which it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineage_gql.errors import error_with_code

if TYPE_CHECKING:  # a command that only asks starts sooner without these
    from lineage_gql.model.batch import Batch, Written


_CHANGED_MEANWHILE = "the graph changed while its pages were read, so some items may be missing; ask again"


class Target(ABC):
    is_new = False  # its graph was known to be empty when it was opened, so an import has nothing to look up

    @property
    def is_outdated(self) -> bool:
        """Say whether it reads a copy of a database that has changed since."""
        return False

    @abstractmethod
    async def graphql(self, document: str, variables: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    async def write(self, batches: Sequence[Batch], dry_run: bool, label: str | None = None) -> Written: ...

    @abstractmethod
    async def restore(self, dump: Path, dry_run: bool, label: str | None = None) -> tuple[Written, list[str]]: ...

    @abstractmethod
    def export(self, with_history: bool = False) -> AsyncIterator[bytes]: ...

    async def ask(self, document: str, /, **variables: Any) -> Any:
        """Return the value of a GraphQL operation's one field."""
        body = await self.graphql(document, variables)
        if "errors" in body:
            first = body["errors"][0]
            raise error_with_code(first.get("extensions", {}).get("code"), first["message"])
        [value] = body["data"].values()
        return value

    async def server_limit(self, name: str) -> int:
        return int((await self.ask(f"{{ serverLimits {{ {name} }} }}"))[name])

    async def ask_for_all(
        self, document: str, paged: Sequence[str], /, limit: int | None = None, **variables: Any
    ) -> Any:
        """Return the first `limit` items, or all of them, as if they were one page.

        The query takes `$limit` and `$offset`. `paged` names the lists that go on from page to page.
        """
        size = await self.server_limit("maxPageSize")

        def page_from(offset: int) -> Any:
            most = size if limit is None else min(size, limit - offset)
            return self.ask(document, limit=most, offset=offset, **variables)

        whole, offset = await page_from(0), size
        while _has_more(whole, offset) and (limit is None or offset < limit):
            _add_page(whole, await page_from(offset), paged, has_depth=variables.get("maxDepth") is not None)
            offset += size
        return whole


def _has_more(answer: Any, offset: int) -> bool:
    """An impact's `hasNextPage` speaks only of the assets that are hit."""
    return bool(answer["hasNextPage"] or ("unaffected" in answer and offset < answer["unaffectedCount"]))


def _add_page(whole: Any, page: Any, paged: Sequence[str], has_depth: bool) -> None:
    if "steps" in page:  # an impact numbers its steps anew on each page
        earlier = len(whole["steps"])
        for asset in page["assets"]:
            asset["lastStep"] += earlier
        for step in page["steps"]:
            if step["previous"] is not None:
                step["previous"] += earlier
    for name in paged:
        whole[name] += page[name]
    whole["hasNextPage"] = page["hasNextPage"]
    if "warnings" in whole:
        has_changed = any(type(value) is int and value != whole[name] for name, value in page.items())
        more = [*page["warnings"], *([_CHANGED_MEANWHILE] if has_changed else [])]
        whole["warnings"] = list(dict.fromkeys([*whole["warnings"], *more]))
    if whole.get("truncated"):  # a page cannot tell its own cut from one by depth
        whole["truncated"] = page["hasNextPage"] or has_depth
