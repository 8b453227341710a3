"""What a database and a server can both do, so that a caller need not know which it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineage_gql.errors import LineageError, error_with_code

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

    async def pages(
        self, document: str, /, limit: int | None = None, page_size: int | None = None, **variables: Any
    ) -> AsyncIterator[Any]:
        """Yield the pages of a query that takes `$limit` and `$offset`, up to `limit` items in all."""
        size = await self.server_limit("maxPageSize")
        size = min(size, page_size or size)
        for offset in count(step=size):
            most = size if limit is None else min(size, limit - offset)
            ask = partial(self.ask, document, limit=most, offset=offset, **variables)
            page = await ask()
            is_last = not _has_more(page, offset, size) or (limit is not None and offset + size >= limit)
            # The server calls every later page truncated, since it lacks the earlier ones.
            if is_last and offset and page.get("truncated"):
                has_depth = variables.get("maxDepth") is not None
                page["truncated"] = page["hasNextPage"] or (has_depth and await _is_cut_by_depth(page, ask))
            yield page
            if is_last:
                return

    async def ask_for_all(
        self, document: str, paged: Sequence[str], /, limit: int | None = None, **variables: Any
    ) -> Any:
        """Return the first `limit` items, or all, as one page. `paged` names the lists that go on from page to page."""
        pages = self.pages(document, limit, **variables)
        whole = await anext(pages)
        async for page in pages:
            _add_page(whole, page, paged)
        return whole


def _has_more(page: Any, offset: int, size: int) -> bool:
    if "hasNextPage" not in page:  # Monte Carlo's `search` does not say
        return len(page["results"]) == size
    # An impact's `hasNextPage` speaks only of the assets that are hit.
    return bool(page["hasNextPage"] or ("unaffected" in page and offset + size < page["unaffectedCount"]))


async def _is_cut_by_depth(last_page: Any, ask: Callable[..., Awaitable[Any]]) -> bool:
    """The depth left nothing out if the last page, with its totals and warnings, is the same without it."""
    try:
        return bool(await ask(maxDepth=None) != last_page)
    except LineageError:  # such as a walk that is too long for the server
        return True


def _add_page(whole: Any, page: Any, paged: Sequence[str]) -> None:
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
    if whole.get("truncated"):
        whole["truncated"] = page["truncated"]
