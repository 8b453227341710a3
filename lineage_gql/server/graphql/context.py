"""What a request's resolvers share."""

from collections.abc import Awaitable, Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import strawberry
from graphql.pyutils import Path
from starlette.requests import Request
from strawberry.dataloader import DataLoader
from strawberry.types.nodes import SelectedField

from lineage_gql.model.entities import Claim, Node, NodeDetails, Resource
from lineage_gql.repository import Database, Repository
from lineage_gql.server.access import Caller

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Context:
    """Holds a request's repository and caller, and the loaders that make one query for a field of a whole list."""

    def __init__(
        self,
        repository: Repository,
        caller: Caller,
        database: Database,
        base_url: Callable[[], str],
        request: Request | None = None,
    ) -> None:
        self.repository = repository
        self.caller = caller
        self.database = database
        self.base_url = base_url
        self.request = request
        self._loaders: dict[Hashable, DataLoader[Any, Any]] = {}
        self._written_claims: dict[int, list[Claim]] = {}
        self.in_past: dict[str | int, Context] = {}  # of the top-level fields that ask for the past, by response key

    def at(self, path: Path) -> "Context":
        """Return the context of the moment that a field's top-level field asked for."""
        if not self.in_past:
            return self
        while path.prev:
            path = path.prev
        return self.in_past.get(path.key, self)

    def forget_loaded(self, written_claims: dict[int, list[Claim]]) -> None:
        """Drop what was loaded before a mutation, and keep the nodes' claims that it handed back."""
        self._loaders = {}
        self._written_claims = written_claims

    def load(self, fetch: Callable[..., Awaitable[Mapping[K, V]]], key: K, *arguments: Hashable) -> Awaitable[V]:
        """Return the value for a key, from one call of `fetch` for all the keys that are asked for together."""

        async def fetch_in_order(keys: list[K]) -> Sequence[V]:
            found = await fetch(keys, *arguments)
            return [found[key] for key in keys]

        if (fetch, arguments) not in self._loaders:
            self._loaders[fetch, arguments] = DataLoader(fetch_in_order)
        return self._loaders[fetch, arguments].load(key)

    async def claims(self, node: Node) -> list[Claim]:
        """Return a node's live claims, with no query where the last mutation handed them back."""
        return self._written_claims.get(node.key) or await self.load(self.repository.nodes.claims, node.key)

    async def last_written(self, node: Node) -> int:
        return max(claim.last_seen for claim in await self.claims(node))

    async def is_custom(self, node: Node) -> bool:
        return any(claim.is_custom for claim in await self.claims(node))

    def details(self, node: Node) -> Awaitable[NodeDetails]:
        return self.load(self.repository.nodes.details, node.key)

    def resource(self, node: Node) -> Awaitable[Resource]:
        return self.load(self._resources, node.resource_id)

    async def resource_name(self, node: Node) -> str:
        return (await self.resource(node)).name

    async def _resources(self, uuids: list[str]) -> dict[str, Resource]:
        return {resource.uuid: resource for resource in await self.repository.resources.listed(with_former=True)}


class Info(strawberry.Info[Context, None]):
    @property
    def context(self) -> Context:
        context: Context = self._raw_info.context
        return context.at(self._raw_info.path)


async def repository_as_of(info: Info, time: int | None, field: str = "asOf") -> Repository:
    """Return the graph as it was, and have every field below this top-level one read the same."""
    present = info.context
    if time is None:
        return present.repository
    past = present.repository.during(await present.repository.history.moment(time, field))
    present.in_past[info.path.key] = Context(past, present.caller, present.database, present.base_url)
    return past


def selects_any(info: Info, names: Collection[str]) -> bool:
    """Tell whether the query may ask for one of these fields of the field being resolved."""
    pending: list[Any] = [part for field in info.selected_fields for part in field.selections]
    while pending:
        selection = pending.pop()
        if not isinstance(selection, SelectedField):
            pending += selection.selections
        elif selection.name in names:
            return True
    return False
