"""A REST route, declared once for serving it and for describing it."""

import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lineage_gql.auth import READERS, Caller, authenticate, database_of
from lineage_gql.model.kinds import Role
from lineage_gql.model.text import check_strings, parse_json
from lineage_gql.model.validation import validated
from lineage_gql.repository import Repository
from lineage_gql.transport import json_response, read_body

M = TypeVar("M", bound=BaseModel)


class Parameters(BaseModel):
    """A misspelt parameter is refused: ignored, it would change the answer in silence."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")


class Call(NamedTuple):
    request: Request
    caller: Caller
    repository: Repository

    async def body(self) -> bytes:
        return await read_body(self.request, self.repository.settings)

    async def json(self) -> Any:
        return parse_json(await self.body(), "the body")

    async def parameters(self, model: type[M]) -> M:
        """From the body of a POST; otherwise from the path and the query string."""
        if self.request.method == "POST":
            given = await self.json()
        else:
            query = self.request.query_params
            lists = {field.alias for field in model.model_fields.values() if get_origin(field.annotation) is list}
            given = {name: query.getlist(name) if name in lists else query[name] for name in query}
            given = {**given, **self.request.path_params}
            given.pop("tenantId", None)
        check_strings(given)
        return validated(model, given)


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    summary: str
    handle: Callable[[Call], Awaitable[Any]]  # returns a Response, or the JSON of one
    parameters: type[BaseModel] | None = None
    answer: Any = None  # the type of that JSON
    roles: Collection[Role] = READERS
    status: int = 200

    def route(self) -> Route:
        async def serve(request: Request) -> Response:
            caller = await authenticate(request, self.roles)
            async with database_of(request).repository(caller.account) as repository:
                answer = await self.handle(Call(request, caller, repository))
            return answer if isinstance(answer, Response) else json_response(answer, self.status)

        # An entity may be named by an objectId, which may hold slashes.
        return Route(re.sub(r"\{(\w+)\}", r"{\1:path}", self.path), serve, methods=[self.method], name=self.path)
