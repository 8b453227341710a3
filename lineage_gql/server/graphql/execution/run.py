"""Run one GraphQL request, for the HTTP endpoint and the command line alike."""

import logging
from functools import partial
from inspect import isawaitable
from typing import Any, NamedTuple

from graphql import ExecutionResult, GraphQLError, GraphQLSchema, OperationType, execute, get_operation_ast
from strawberry.exceptions import StrawberryGraphQLError
from strawberry.execution import optimized_is_awaitable

from lineage_gql.errors import BadInput, Forbidden, LineageError, Unavailable
from lineage_gql.server.access import ADMINS, WRITERS
from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.execution.documents import Document, Rejected, document_cache
from lineage_gql.server.graphql.execution.executor import Executor
from lineage_gql.server.graphql.execution.limits import operation_name
from lineage_gql.server.transport import printable
from lineage_gql.threads import in_thread

logger = logging.getLogger(__name__)

_MOST_ERRORS = 1000
_LONGEST_MESSAGE = 5000
# Every other query needs a reader, and every other mutation a writer.
_ADMIN_FIELDS = frozenset(
    {
        *("createIntegrationKey", "deleteIntegrationKey", "getIntegrationKeys"),
        *("createLineageKey", "revokePerson"),
        *("addSubscription", "removeSubscription", "testSubscription"),
        *("addLineageRule", "removeLineageRule"),
        # Each acts on a whole producer, resource or source, whoever wrote it.
        *("removeLineageProducer", "revertProducer", "removeLineageResource", "removeLineageSource"),
        *("aliasLineageResource", "unaliasLineageResource"),
        *(
            f"{verb}LineageNode{kind}"
            for verb in ("createOrUpdate", "delete")
            for kind in ("BlockPattern", "ReplacementRule", "CollapsingRule")
        ),
    }
)
# These mutations leave the graph alone, so a reader may send them. Each checks further who is calling.
_OWN_AFFAIRS = frozenset({"createPersonalKey", "revokeLineageKey", "publishCheck"})


class Operation(NamedTuple):
    query: str
    variables: dict[str, Any] | None = None
    name: str | None = None
    is_large: bool = False  # enough input to hold up other requests while it is read
    may_write: bool = True


class Answer(NamedTuple):
    body: dict[str, Any]
    fields: frozenset[str] = frozenset()  # the operation's top-level fields


async def run(schema: GraphQLSchema, operation: Operation, context: Context) -> Answer:
    """Answer an operation. Raise only what must be an HTTP status: Forbidden and Unavailable."""
    try:
        result, fields = await _read_and_execute(schema, operation, context)
    except Rejected as rejected:
        return Answer({"errors": _format_errors(rejected.errors, rejected.code)})
    except BadInput as error:
        return Answer(refusal(error))
    if not result.errors:
        return Answer({"data": result.data}, fields)
    for failure in result.errors:
        if isinstance(failure.original_error, Unavailable):
            raise failure.original_error
    errors = _format_errors(result.errors, BadInput.code)
    return Answer({"data": result.data, "errors": errors} if _has_run(result) else {"errors": errors}, fields)


def refusal(error: LineageError) -> dict[str, Any]:
    """Return the body that answers a request refused before it ran."""
    return {"errors": [{"message": printable(str(error)), "extensions": {"code": error.code}}]}


async def _read_and_execute(
    schema: GraphQLSchema, operation: Operation, context: Context
) -> tuple[ExecutionResult, frozenset[str]]:
    """Return the result and the top-level fields, running a template of the document where one fits."""
    documents = document_cache(schema, context.repository.settings)
    if match := await documents.match_template(operation.query):
        fields = _authorise(match.template, operation, context)
        variables = {**(operation.variables or {}), **match.sent.variables}
        result = await _execute(match.template, operation._replace(variables=variables), context)
        if not result.errors:
            return result, fields
        if _has_run(result):
            return ExecutionResult(result.data, [match.sent.relocate(error) for error in result.errors]), fields
        # A value did not coerce and nothing ran. The document as sent gives the right words for it.
    document = await documents.read(operation.query)
    fields = _authorise(document, operation, context)
    return await _execute(document, operation, context), fields


def _has_run(result: ExecutionResult) -> bool:
    return result.data is not None or any(error.path for error in result.errors or ())


def _authorise(document: Document, operation: Operation, context: Context) -> frozenset[str]:
    """Check the caller's role before anything runs, and return the operation's top-level fields."""
    chosen = get_operation_ast(document.ast, operation.name)
    if chosen is None:
        raise BadInput("must name one of the document's operations", "operationName")
    fields = document.shapes[operation_name(chosen)].fields
    if chosen.operation is OperationType.MUTATION:
        if not operation.may_write:
            raise Forbidden("a mutation must be sent with POST")
        if not (fields and fields <= _OWN_AFFAIRS):
            context.caller.require(WRITERS, "a mutation")
    for field in fields & _ADMIN_FIELDS:
        context.caller.require(ADMINS, field)
    return fields


async def _execute(document: Document, operation: Operation, context: Context) -> ExecutionResult:
    start = partial(
        execute,
        document.schema,
        document.ast,
        context_value=context,
        variable_values=operation.variables,
        operation_name=operation.name,
        executor_class=Executor,
        is_awaitable=optimized_is_awaitable,  # type: ignore[arg-type]
    )
    # Starting coerces the variables. The resolvers are coroutines, so they still run on the event loop.
    result = await in_thread(start) if operation.is_large else start()
    return await result if isawaitable(result) else result


def _format_errors(errors: list[GraphQLError], default_code: str) -> list[dict[str, Any]]:
    """Give each error a code. Log a fault of ours, and keep its message from the caller."""
    formatted = []
    for error in errors[:_MOST_ERRORS]:
        message, code, cause = error.message, default_code, error.original_error
        extensions = dict(error.extensions or {})
        if isinstance(cause, LineageError):
            code = cause.code
            extensions |= cause.suggestions
        elif type(cause) is StrawberryGraphQLError:  # what a permission class raises; its subclasses are bad input
            code = Forbidden.code
        elif error.path and not isinstance(cause, GraphQLError | None):
            logger.error("the field %s failed", error.path, exc_info=cause)
            message, code = "internal error", LineageError.code
        message = printable(message)
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 2 :]}"
        extensions["code"] = code
        formatted.append({**error.formatted, "message": message, "extensions": extensions})
    return formatted
