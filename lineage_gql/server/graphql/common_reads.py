"""A part of the schema that the commonest commands need, which a short process builds in a fraction of the time."""

from contextlib import suppress

import strawberry
from graphql import FieldNode, GraphQLError, OperationDefinitionNode, OperationType, parse

from lineage_gql.server.graphql.execution.prepare import CONFIG, prepare_schema
from lineage_gql.server.graphql.impact import ImpactQueries
from lineage_gql.server.graphql.lineage import ColumnQueries, LineageQueries
from lineage_gql.server.graphql.lookups import LookupQueries


@strawberry.type
class Query(LineageQueries, ColumnQueries, ImpactQueries, LookupQueries):
    pass


schema = prepare_schema(strawberry.Schema(Query, config=CONFIG))


def can_answer(document: str) -> bool:
    """Say whether a document is only queries of these fields."""
    assert schema.query_type
    fields = schema.query_type.fields
    with suppress(GraphQLError, RecursionError):
        return all(
            isinstance(definition, OperationDefinitionNode)
            and definition.operation is OperationType.QUERY
            and all(
                isinstance(one, FieldNode) and one.name.value in fields for one in definition.selection_set.selections
            )
            for definition in parse(document, no_location=True).definitions
        )
    return False
