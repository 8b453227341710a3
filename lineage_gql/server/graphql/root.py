"""The schema, put together from its subjects."""

import strawberry
from graphql import print_schema

from lineage_gql.server.graphql.corrections import CorrectionMutations, CorrectionQueries
from lineage_gql.server.graphql.execution.prepare import CONFIG, prepare_schema
from lineage_gql.server.graphql.history import HistoryMutations, HistoryQueries
from lineage_gql.server.graphql.impact import ImpactQueries
from lineage_gql.server.graphql.keys import LineageKeyMutations, LineageKeyQueries
from lineage_gql.server.graphql.lineage import LineageQueries
from lineage_gql.server.graphql.lookups import LookupQueries
from lineage_gql.server.graphql.monte_carlo.accounts import AccountMutations, AccountQueries, KeyMutations, KeyQueries
from lineage_gql.server.graphql.monte_carlo.columns import MirroredColumnQueries
from lineage_gql.server.graphql.monte_carlo.descriptions import DescriptionMutations, DescriptionQueries
from lineage_gql.server.graphql.monte_carlo.digraph import DigraphQueries
from lineage_gql.server.graphql.monte_carlo.jobs import JobQueries
from lineage_gql.server.graphql.monte_carlo.lineage import MirroredLineageQueries, SummaryQueries
from lineage_gql.server.graphql.monte_carlo.placeholders.arguments import declare_unsupported_arguments
from lineage_gql.server.graphql.monte_carlo.properties import PropertyMutations, PropertyQueries
from lineage_gql.server.graphql.monte_carlo.reports import DownstreamReportQueries
from lineage_gql.server.graphql.monte_carlo.rules import RuleMutations, RuleQueries
from lineage_gql.server.graphql.monte_carlo.search import SearchQueries
from lineage_gql.server.graphql.monte_carlo.tables import TableMutations, TableQueries
from lineage_gql.server.graphql.mutations import ImportMutations, LineageMutations
from lineage_gql.server.graphql.removals import ProducerQueries, RemovalMutations
from lineage_gql.server.graphql.reports import ReportQueries, TagMutations
from lineage_gql.server.graphql.search import AssetSearchQueries
from lineage_gql.server.graphql.sources import SourceMutations, SourceQueries
from lineage_gql.server.graphql.subscriptions import SubscriptionMutations, SubscriptionQueries


@strawberry.type(description="Reads. One request sees one moment of the graph.")
class Query(
    LineageQueries,
    ImpactQueries,
    HistoryQueries,
    AssetSearchQueries,
    ReportQueries,
    CorrectionQueries,
    ProducerQueries,
    SourceQueries,
    LineageKeyQueries,
    SubscriptionQueries,
    LookupQueries,
    # Monte Carlo's
    AccountQueries,
    DescriptionQueries,
    DigraphQueries,
    JobQueries,
    RuleQueries,
    SummaryQueries,
    KeyQueries,
    MirroredColumnQueries,
    MirroredLineageQueries,
    PropertyQueries,
    DownstreamReportQueries,
    SearchQueries,
    TableQueries,
):
    pass


@strawberry.type(description="Writes. Each is answered only once it is on disk.")
class Mutation(
    LineageMutations,
    TagMutations,
    HistoryMutations,
    CorrectionMutations,
    RemovalMutations,
    SourceMutations,
    LineageKeyMutations,
    SubscriptionMutations,
    ImportMutations,
    # Monte Carlo's
    AccountMutations,
    DescriptionMutations,
    RuleMutations,
    KeyMutations,
    PropertyMutations,
    TableMutations,
):
    pass


def stock_schema() -> strawberry.Schema:
    """Build the schema as Strawberry's own executor would run it."""
    return strawberry.Schema(Query, Mutation, config=CONFIG)


schema = prepare_schema(stock_schema())
declare_unsupported_arguments(schema)


def schema_text() -> str:
    return print_schema(schema) + "\n"
