"""The schema, put together from its subjects."""

import strawberry
from graphql import GraphQLInputObjectType, GraphQLObjectType, GraphQLSchema, Undefined, print_schema
from strawberry.schema.config import StrawberryConfig

from lineage_gql.schema.columns import ColumnQueries
from lineage_gql.schema.execution.direct import with_direct_resolvers
from lineage_gql.schema.impact import ImpactQueries
from lineage_gql.schema.importing import ImportMutations, ImportQueries
from lineage_gql.schema.lineage import LineageQueries
from lineage_gql.schema.monte_carlo.root import MirroredMutations, MirroredQueries
from lineage_gql.schema.mutations import LineageMutations
from lineage_gql.schema.scalars import SCALARS

# Every other query needs a reader, and every other mutation a writer.
ADMIN_FIELDS = frozenset({"createIntegrationKey", "deleteIntegrationKey", "getIntegrationKeys"})


@strawberry.type(description="Reads. One request sees one moment of the graph.")
class Query(LineageQueries, ColumnQueries, ImpactQueries, ImportQueries, MirroredQueries):
    pass


@strawberry.type(description="Writes. Each is answered only once it is on disk.")
class Mutation(LineageMutations, ImportMutations, MirroredMutations):
    pass


def _without_null_defaults(built: GraphQLSchema) -> GraphQLSchema:
    """Strawberry shows a Python default of None as `= null`, which Monte Carlo's schema does not have."""
    for named_type in built.type_map.values():
        inputs = list(named_type.fields.values()) if isinstance(named_type, GraphQLInputObjectType) else []
        if isinstance(named_type, GraphQLObjectType):
            inputs = [argument for field in named_type.fields.values() for argument in field.args.values()]
        for value in inputs:
            if value.default_value is None:
                value.default_value = Undefined
    return built


def stock_schema() -> strawberry.Schema:
    return strawberry.Schema(Query, Mutation, config=StrawberryConfig(scalar_map=SCALARS))


schema = with_direct_resolvers(_without_null_defaults(stock_schema()._schema))


def schema_text() -> str:
    return print_schema(schema) + "\n"
