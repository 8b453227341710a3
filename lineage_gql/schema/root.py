"""The schema, put together from its subjects."""

import strawberry
from graphql import print_schema

from lineage_gql.schema.columns import ColumnQueries
from lineage_gql.schema.corrections import CorrectionMutations, CorrectionQueries
from lineage_gql.schema.execution.prepare import CONFIG, prepare_schema
from lineage_gql.schema.finding import FindingQueries
from lineage_gql.schema.history import HistoryMutations, HistoryQueries
from lineage_gql.schema.impact import ImpactQueries
from lineage_gql.schema.importing import ImportMutations
from lineage_gql.schema.lineage import LineageQueries
from lineage_gql.schema.lookups import LookupQueries
from lineage_gql.schema.monte_carlo.root import MirroredMutations, MirroredQueries
from lineage_gql.schema.monte_carlo.unsupported import declare_unsupported_arguments
from lineage_gql.schema.mutations import LineageMutations
from lineage_gql.schema.reports import ReportQueries, TagMutations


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
