"""The schema, put together from its subjects."""

import strawberry
from graphql import print_schema

from lineage_gql.server.graphql.columns import ColumnQueries
from lineage_gql.server.graphql.corrections import CorrectionMutations, CorrectionQueries
from lineage_gql.server.graphql.execution.prepare import CONFIG, prepare_schema
from lineage_gql.server.graphql.finding import FindingQueries
from lineage_gql.server.graphql.history import HistoryMutations, HistoryQueries
from lineage_gql.server.graphql.impact import ImpactQueries
from lineage_gql.server.graphql.importing import ImportMutations
from lineage_gql.server.graphql.lineage import LineageQueries
from lineage_gql.server.graphql.lookups import LookupQueries
from lineage_gql.server.graphql.monte_carlo.root import MirroredMutations, MirroredQueries
from lineage_gql.server.graphql.monte_carlo.unsupported import declare_unsupported_arguments
from lineage_gql.server.graphql.mutations import LineageMutations
from lineage_gql.server.graphql.reports import ReportQueries, TagMutations


@strawberry.type(description="Reads. One request sees one moment of the graph.")
class Query(
    LineageQueries,
    ColumnQueries,
    ImpactQueries,
    HistoryQueries,
    FindingQueries,
    ReportQueries,
    CorrectionQueries,
    LookupQueries,
    MirroredQueries,
):
    pass


@strawberry.type(description="Writes. Each is answered only once it is on disk.")
class Mutation(
    LineageMutations, TagMutations, HistoryMutations, CorrectionMutations, ImportMutations, MirroredMutations
):
    pass


def stock_schema() -> strawberry.Schema:
    """Build the schema as Strawberry's own executor would run it."""
    return strawberry.Schema(Query, Mutation, config=CONFIG)


schema = prepare_schema(stock_schema())
declare_unsupported_arguments(schema)


def schema_text() -> str:
    return print_schema(schema) + "\n"
