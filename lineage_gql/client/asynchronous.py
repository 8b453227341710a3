"""The typed client, for asyncio."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Literal, Self, TypeVar

from lineage_gql.client import answers, fields
from lineage_gql.client.fields import Field, When
from lineage_gql.client.target import Target
from lineage_gql.client.where import Where
from lineage_gql.errors import BadInput, quoted

T = TypeVar("T")
Way = Literal["downstream", "upstream"]
Change = Literal["SCHEMA_CHANGE", "DELETION", "DATA_CHANGE", "TYPE_CHANGE"]

_STRING_OR_COMMENT = re.compile(r'(?s)""".*?(?<!\\)"""|"(?:\\.|[^"\\])*+"|#[^\r\n]*')
_MUTATION = re.compile(r"(?:\A|\})[\s,\ufeff]*+mutation\b")


class AsyncClient:
    """Asks a server or a database. With neither, it takes LINEAGE_GQL_URL or LINEAGE_GQL_DATABASE.

    An asset is a table's name, an objectId, a dbt unique_id or an MCON. A method with no `limit` returns every item.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        database: str | os.PathLike[str] | None = None,
        key: str | None = None,
        account: str | None = None,
    ) -> None:
        self._where = Where(None if database is None else os.fspath(database), url, account)
        self._key = key
        self._opened: Target | None = None
        self._is_open_to_write = False
        self._opening = asyncio.Lock()
        self._calls = 0  # that are using the target
        self._idle = asyncio.Event()
        self._held = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._opened = None
        await self._held.aclose()

    async def query(self, document: str, /, **variables: Any) -> Any:
        """Run any GraphQL operation of one field, and return that field's value."""
        is_mutation = _has_mutation(document)
        async with self._target(writes=is_mutation, may_create=is_mutation) as target:
            return await target.ask(document, **variables)

    async def write(
        self,
        nodes: Sequence[answers.NodeUpsert] = (),
        edges: Sequence[answers.EdgeUpsert] = (),
        *,
        producer: str = "api",
        replace: bool = False,
    ) -> answers.Stored:
        """Store nodes and edges, whole or not at all. With `replace`, the producer's others retire."""
        return await self._ask(fields.WRITE, nodes=list(nodes), edges=list(edges), producer=producer, replace=replace)

    async def tag_column(self, asset: str, column: str, tags: Sequence[str]) -> answers.Asset:
        """Replace the tags that people gave a column."""
        return await self._ask(fields.TAG_COLUMN, asset=asset, column=column, tags=_many(tags))

    async def describe(self, asset: str, *, as_of: When | None = None) -> answers.Description | None:
        """Return an asset's columns, definition, file, owners, last run and usage, or None if there is none."""
        return await self._ask(fields.DESCRIBE, asset=asset, asOf=as_of)

    async def search(self, query: str, *, limit: int | None = None) -> answers.Found:
        """Find assets by name, MCON, dbt id, column, owner, file, tag or description."""
        return await self._ask(fields.SEARCH, limit, query=query)

    async def browse(self, /, *, limit: int | None = None, **where: str | None) -> answers.Listed:
        """List the assets with a `resource`, `database`, `schema`, `type`, `owner`, `tag` or `column_tag`."""
        return await self._ask(fields.BROWSE, limit, where=fields.facets(**where))

    async def downstream(
        self, asset: str, *, depth: int | None = None, limit: int | None = None, as_of: When | None = None
    ) -> answers.Lineage:
        """Return what an asset feeds."""
        return await self._ask(fields.WALK["downstream"], limit, asset=asset, maxDepth=depth, asOf=as_of)

    async def upstream(
        self, asset: str, *, depth: int | None = None, limit: int | None = None, as_of: When | None = None
    ) -> answers.Lineage:
        """Return what feeds an asset."""
        return await self._ask(fields.WALK["upstream"], limit, asset=asset, maxDepth=depth, asOf=as_of)

    async def trace(
        self,
        asset: str,
        column: str,
        direction: Way = "downstream",
        *,
        values_only: bool = False,
        depth: int | None = None,
        limit: int | None = None,
        as_of: When | None = None,
    ) -> answers.Trace:
        """Return where a column's data goes, or comes from."""
        arguments = {"asset": asset, "column": column, "valuesOnly": values_only, "maxDepth": depth, "asOf": as_of}
        return await self._ask(fields.TRACE[_checked(direction)], limit, **arguments)

    async def impact(
        self,
        assets: str | Sequence[str],
        columns: str | Sequence[str] | None = None,
        *,
        change: Change = "SCHEMA_CHANGE",
        depth: int | None = None,
        limit: int | None = None,
        as_of: When | None = None,
    ) -> answers.Impact:
        """Rate what a change to some assets, or to only some of their columns, would hit."""
        arguments = {"assets": _many(assets), "columns": _many(columns) if columns else None, "changeType": change}
        return await self._ask(fields.IMPACT, limit, maxDepth=depth, asOf=as_of, **arguments)

    async def changes(
        self,
        asset: str | None = None,
        *,
        since: When,
        until: When | None = None,
        direction: Way | None = None,
        column: str | None = None,
        limit: int | None = None,
    ) -> answers.Changes:
        """List what came, went or changed, the latest first."""
        way = _checked(direction).upper() if direction else None
        arguments = {"asset": asset, "since": since, "until": until, "direction": way, "column": column}
        return await self._ask(fields.CHANGES, limit, **arguments)

    async def why(self, asset: str, *, since: When, column: str | None = None, limit: int | None = None) -> answers.Why:
        """List the failed runs and the changes upstream of an asset, the likeliest cause of its trouble first."""
        return await self._ask(fields.WHY, limit, asset=asset, since=since, column=column)

    async def flows(self, tag: str, *, limit: int | None = None) -> answers.Flows:
        """Return every column and asset that the columns with a tag reach."""
        return await self._ask(fields.FLOWS, limit, tag=tag)

    async def unused(self, *, limit: int | None = None) -> answers.Unused:
        """Return the tables and columns that nothing recorded reads, tests or queries."""
        return await self._ask(fields.UNUSED, limit)

    async def critical(self, *, limit: int | None = None) -> answers.Critical:
        """Rank assets by the dashboards, owners and assets below them."""
        return await self._ask(fields.CRITICAL, limit)

    async def coverage(self, *, limit: int | None = None) -> answers.Coverage:
        """Return how well each schema is known, and the gaps that hide the most."""
        return await self._ask(fields.COVERAGE, limit)

    async def _ask(self, field: Field[T], limit: int | None = None, **arguments: Any) -> T:
        async with self._target(field.writes, field.may_create) as target:
            return await field.ask(target, limit, **arguments)

    @asynccontextmanager
    async def _target(self, writes: bool = False, may_create: bool = False) -> AsyncIterator[Target]:
        """Open the target at first use and again at the first write, so only a write makes or upgrades a database."""
        async with self._opening:
            if self._opened and (self._opened.is_outdated or (writes and not self._is_open_to_write)):
                if self._calls:
                    await self._idle.wait()
                await self.close()
            if self._opened is None:
                self._opened = await self._held.enter_async_context(self._where.open(may_create, writes, self._key))
                self._is_open_to_write = writes
            target = self._opened
            self._calls += 1
            self._idle.clear()
        try:
            yield target
        finally:
            self._calls -= 1
            if not self._calls:
                self._idle.set()


def _has_mutation(document: str) -> bool:
    """Look past the comments and fragments that may come first."""
    return bool(_MUTATION.search(_STRING_OR_COMMENT.sub(" ", document)))


def _many(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _checked(direction: str) -> str:
    if direction.lower() not in ("downstream", "upstream"):
        raise BadInput(f"must be downstream or upstream, not {quoted(direction)}", "direction")
    return direction.lower()
