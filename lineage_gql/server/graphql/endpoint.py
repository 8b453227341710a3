"""GraphQL over HTTP."""

import re
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from lineage_gql.errors import BadInput, TooLarge
from lineage_gql.model.text import check_strings, parse_json
from lineage_gql.server.access import READERS, Caller, ReadBody, admitted, base_url, database_of
from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.execution.lists import encode
from lineage_gql.server.graphql.execution.run import Operation, refusal, run
from lineage_gql.server.graphql.root import schema
from lineage_gql.server.transport import LARGE_INPUT, in_thread_if_large, json_in_pieces, json_response

JSON = "application/json"
GRAPHQL_RESPONSE = "application/graphql-response+json"

_WEIGHT = re.compile(r";\s*q=([01](?:\.[0-9]*)?)")


async def graphql_endpoint(request: Request) -> Response:
    async with admitted(request, READERS) as (caller, read_body):
        return await _answer(request, caller, read_body)


async def _answer(request: Request, caller: Caller, read_body: ReadBody) -> Response:
    database = database_of(request)
    try:
        operation = await _operation(request, read_body)
    except TooLarge:
        raise
    except BadInput as error:
        # A bad value in a well-formed request is GraphQL's to report, with status 200.
        response = json_response(refusal(error), 200 if error.field.startswith("variables.") else 400)
        return _as_accepted(request, response, has_run=False)
    async with database.repository(caller.account, caller.author) as repository:
        answer = await run(schema, operation, Context(repository, caller, database, lambda: base_url(request), request))
    request.state.fields = answer.fields
    request.state.error = next((error["extensions"]["code"] for error in answer.body.get("errors", ())), None)
    return _as_accepted(request, json_in_pieces(request, encode(answer.body)), has_run="data" in answer.body)


def _as_accepted(request: Request, response: Response, has_run: bool) -> Response:
    """Give a JSON answer GraphQL's own media type, and the status that goes with it, if the client asks for that."""
    if _chosen_media_type(",".join(request.headers.getlist("accept"))) == GRAPHQL_RESPONSE:
        response.status_code = 200 if has_run else 400
        response.headers["Content-Type"] = f"{GRAPHQL_RESPONSE}; charset=utf-8"
        response.headers.add_vary_header("Accept")
    return response


async def _operation(request: Request, read_body: ReadBody) -> Operation:
    if request.method != "POST":
        given: dict[str, Any] = dict(request.query_params)
        given["variables"] = parse_json(given.get("variables") or "null", "variables")
        check_strings(given)
        return _checked(given)._replace(may_write=False)
    body = await read_body()
    return await in_thread_if_large(len(body), lambda: _from_body(body))


def _from_body(body: bytes) -> Operation:
    given = parse_json(body, "the body")
    operation = _checked(given)
    if b"\\u0000" in body:
        check_strings(given)
    return operation._replace(is_large=len(body) > LARGE_INPUT)


def _checked(given: Any) -> Operation:
    if not isinstance(given, dict):
        raise BadInput('the body must be a JSON object, such as {"query": "..."}')
    query, variables, name = given.get("query"), given.get("variables"), given.get("operationName")
    if not isinstance(query, str) or not query.strip():
        raise BadInput("must be a GraphQL document, as a string", "query")
    if not isinstance(variables, dict | None):
        raise BadInput("must be an object or null", "variables")
    if not isinstance(name, str | None):
        raise BadInput("must be a string or null", "operationName")
    return Operation(query, variables, name or None)


def _chosen_media_type(accept: str) -> str:
    """Choose GraphQL's own type only where it is named, and plain JSON is not preferred by weight or by order."""
    weights: dict[str, float] = {}
    for entry in accept.lower().split(","):
        name = entry.partition(";")[0].strip()
        weight = float(found[1]) if (found := _WEIGHT.search(entry)) else 1
        if name in (JSON, GRAPHQL_RESPONSE) and weight > 0:
            weights[name] = weight
    return max(weights, key=weights.__getitem__, default=JSON)
