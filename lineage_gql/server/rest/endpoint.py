"""A REST route, declared once for serving it and for describing it, and the parameters that routes share."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar, get_origin
from urllib.parse import unquote

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import Scope

from lineage_gql.errors import BadInput, Forbidden, quoted
from lineage_gql.model.batch import Batch, ResourceRef, Written
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Role
from lineage_gql.model.names import TableName, qualified_name
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.model.text import check_strings, parse_json
from lineage_gql.model.validation import LenientModel, validated
from lineage_gql.repository import Repository
from lineage_gql.server.access import READERS, Caller, ReadBody, admitted, database_of
from lineage_gql.server.transport import in_thread_if_large, json_response

M = TypeVar("M", bound=BaseModel)
_LARGEST = 2**31 - 1

Count = Annotated[int, Field(ge=0, le=_LARGEST)]
Depth = Annotated[Count, Field(description="How many hops to follow.")]
EntityId = Annotated[str, Field(description="A nodeId, or anything else that GraphQL's `asset` takes.")]
AnyCase = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


class Parameters(LenientModel):
    """A misspelt parameter is refused: ignored, it would change the answer in silence."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")


class Call(NamedTuple):
    request: Request
    caller: Caller
    repository: Repository
    body: ReadBody

    async def write(
        self, batches: Sequence[Batch], dry_run: bool = False, label: str | None = None, are_checked: bool = False
    ) -> Written:
        """Store what an ingestion route has read, within the bulk limit and the key's resources."""
        self.repository.settings.enforce("max_bulk_items", sum(batch.size for batch in batches), "nodes and edges")
        if self.caller.resource_ids:
            await self.require_resources({resource for batch in batches for resource in batch.resources()})
            names = [name for batch in batches for name in batch.loose_names]
            await self.require_resources({ResourceRef(uuid) for name in names for uuid in name.also_in})
            if any(name.anywhere for name in names):
                raise Forbidden("this key is limited to some resources, so its loose names may not look `anywhere`")
        return await self.repository.write(batches, dry_run=dry_run, label=label, are_checked=are_checked)

    async def require_resources(self, refs: Collection[ResourceRef]) -> None:
        if allowed := [ResourceRef(uuid) for uuid in self.caller.resource_ids]:
            found = await self.repository.resources.find([*allowed, *refs])
            keys = {row.key for ref in allowed if (row := found[ref])}
            for ref in refs:
                if not ((row := found[ref]) and row.key in keys):
                    raise Forbidden(f"this key may not write to the resource {quoted(ref.label)}")

    async def parameters(self, model: type[M]) -> M:
        """From the body of a POST; otherwise from the URL."""
        if self.request.method != "POST":
            return self.url_parameters(model)
        self.url_parameters(Parameters)  # there may be none
        body = await self.body()
        return await in_thread_if_large(len(body), lambda: _checked(model, parse_json(body, "the body")))

    def url_parameters(self, model: type[M]) -> M:
        """From the path and the query string."""
        lists = {field.alias for field in model.model_fields.values() if get_origin(field.annotation) is list}
        given: dict[str, Any] = dict(self.request.path_params)
        for name, value in self.request.query_params.multi_items():
            if name in lists:
                given.setdefault(name, []).append(value)
            elif name in given:
                raise BadInput("may be given only once", name)
            elif name != "tenantId":  # already checked, with the key
                given[name] = value
        return _checked(model, given)


def _checked(model: type[M], given: Any) -> M:
    check_strings(given)
    return validated(model, given)


class _RawPathRoute(Route):
    """Matches before decoding, so that an id ending in `%2Fupstream` is not taken for that route."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        raw_path = (scope.get("raw_path") or b"").partition(b"?")[0].decode(errors="replace")
        if not self.param_convertors or not raw_path.startswith(scope.get("root_path") or "/"):
            return super().matches(scope)
        match, found = super().matches({**scope, "path": raw_path})
        if match is not Match.NONE:
            found["path_params"] = {name: unquote(found["path_params"][name]) for name in self.param_convertors}
        return match, found


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    summary: str
    handle: Callable[[Call], Awaitable[Any]]  # returns a Response, or the JSON of one
    parameters: Any = None  # their model; of a POST, its body's
    answer: Any = None  # the type of that JSON
    roles: Collection[Role] = READERS
    status: int = 200

    def route(self) -> Route:
        async def serve(request: Request) -> Response:
            async with (
                admitted(request, self.roles) as (caller, read_body),
                database_of(request).repository(caller.account, caller.author) as repository,
            ):
                answer = await self.handle(Call(request, caller, repository, read_body))
            return answer if isinstance(answer, Response) else json_response(answer, self.status)

        # An entity may be named by an objectId, which may hold slashes.
        return _RawPathRoute(
            re.sub(r"\{(\w+)\}", r"{\1:path}", self.path), serve, methods=[self.method], name=self.path
        )


class Paged(Parameters):
    limit: Count = Field(DEFAULT_LIMIT, description="The most nodes in the answer.")
    offset: Count = Field(0, description="How many nodes to skip.")

    @property
    def page(self) -> Page:
        return Page(self.limit, self.offset)


def fqn(node: Node) -> str:
    return qualified_name(node.object_type, node.object_id)


def graph_name(node: Node) -> str:
    return TableName.parse(node.object_id).short if node.is_relation else node.display_name
