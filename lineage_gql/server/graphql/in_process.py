"""GraphQL without HTTP, for a command or a client that opens the database itself."""

from contextlib import suppress
from functools import cache
from typing import Any, TypeGuard

import orjson
import strawberry
from graphql import FieldNode, GraphQLError, GraphQLSchema, OperationDefinitionNode, OperationType, parse
from strawberry.tools import merge_types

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
    """Return a part of the schema where that will do. Building it all would cost a command a third of a second more."""
    with suppress(GraphQLError, RecursionError):  # running it reports these
        definitions = parse(document, no_location=True).definitions
        for part in (_commonest_reads, _reads_of_checks):
            if all(_is_query(one) and _is_answered(one, part()) for one in definitions):
                return part()
    from lineage_gql.server.graphql.root import schema

    return schema


@cache
def _commonest_reads() -> GraphQLSchema:
    return _schema_of(LineageQueries, ImpactQueries, LookupQueries)


@cache
def _reads_of_checks() -> GraphQLSchema:
    from lineage_gql.server.graphql.corrections import CorrectionQueries
    from lineage_gql.server.graphql.reports import ReportQueries

    return _schema_of(CorrectionQueries, ReportQueries)


def _schema_of(*queries: type) -> GraphQLSchema:
    return prepare_schema(strawberry.Schema(merge_types("Query", queries), config=CONFIG))


def _is_query(definition: object) -> TypeGuard[OperationDefinitionNode]:
    return isinstance(definition, OperationDefinitionNode) and definition.operation is OperationType.QUERY


def _is_answered(query: OperationDefinitionNode, schema: GraphQLSchema) -> bool:
    assert schema.query_type
    fields = query.selection_set.selections
    return all(isinstance(field, FieldNode) and field.name.value in schema.query_type.fields for field in fields)
