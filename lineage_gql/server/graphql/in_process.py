"""GraphQL without HTTP, for a command or a client that opens the database itself."""

from contextlib import suppress
from typing import Any

import orjson
import strawberry
from graphql import FieldNode, GraphQLError, GraphQLSchema, OperationDefinitionNode, OperationType, parse

from lineage_gql.model.entities import Account
from lineage_gql.model.kinds import Role
from lineage_gql.model.text import check_strings
from lineage_gql.repository import Database
from lineage_gql.server.access import Caller
from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.execution.lists import encode
from lineage_gql.server.graphql.execution.prepare import CONFIG, prepare_schema
from lineage_gql.server.graphql.execution.run import Operation, run
from lineage_gql.server.graphql.impact import ImpactQueries
from lineage_gql.server.graphql.lineage import LineageQueries
from lineage_gql.server.graphql.lookups import LookupQueries


@strawberry.type
class Query(LineageQueries, ImpactQueries, LookupQueries):
    """What the commonest commands ask. Building the whole schema would cost each a third of a second more."""


_COMMON_READS = prepare_schema(strawberry.Schema(Query, config=CONFIG))


async def answer(database: Database, account: Account, document: str, variables: dict[str, Any]) -> dict[str, Any]:
    """Return the body that a server would give the account's admin."""
    check_strings(variables)
    schema = _schema_for(document)
    async with database.repository(account) as repository:
        context = Context(repository, Caller(account, Role.ADMIN), database, base_url=str)
        answered = await run(schema, Operation(document, variables), context)
    body: dict[str, Any] = orjson.loads(b"".join(encode(answered.body)))
    return body


def _schema_for(document: str) -> GraphQLSchema:
    with suppress(GraphQLError, RecursionError):  # running it reports these
        if all(map(_is_common_read, parse(document, no_location=True).definitions)):
            return _COMMON_READS
    from lineage_gql.server.graphql.root import schema

    return schema


def _is_common_read(definition: object) -> bool:
    assert _COMMON_READS.query_type
    return (
        isinstance(definition, OperationDefinitionNode)
        and definition.operation is OperationType.QUERY
        and all(
            isinstance(field, FieldNode) and field.name.value in _COMMON_READS.query_type.fields
            for field in definition.selection_set.selections
        )
    )
