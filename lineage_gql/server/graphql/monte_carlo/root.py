"""Every mirrored operation."""

import strawberry

from lineage_gql.server.graphql.monte_carlo.accounts import AccountMutations, AccountQueries
from lineage_gql.server.graphql.monte_carlo.columns import MirroredColumnQueries
from lineage_gql.server.graphql.monte_carlo.descriptions import DescriptionMutations, DescriptionQueries
from lineage_gql.server.graphql.monte_carlo.digraph import DigraphQueries
from lineage_gql.server.graphql.monte_carlo.integration_keys import IntegrationKeyMutations, IntegrationKeyQueries
from lineage_gql.server.graphql.monte_carlo.jobs import JobQueries
from lineage_gql.server.graphql.monte_carlo.lineage import MirroredLineageQueries
from lineage_gql.server.graphql.monte_carlo.properties import PropertyMutations, PropertyQueries
from lineage_gql.server.graphql.monte_carlo.reports import ReportQueries
from lineage_gql.server.graphql.monte_carlo.rules import RuleMutations, RuleQueries
from lineage_gql.server.graphql.monte_carlo.search import SearchQueries
from lineage_gql.server.graphql.monte_carlo.summaries import SummaryQueries
from lineage_gql.server.graphql.monte_carlo.tables import TableMutations, TableQueries


@strawberry.type
class MirroredQueries(
    AccountQueries,
    DescriptionQueries,
    DigraphQueries,
    JobQueries,
    RuleQueries,
    SummaryQueries,
    IntegrationKeyQueries,
    MirroredColumnQueries,
    MirroredLineageQueries,
    PropertyQueries,
    ReportQueries,
    SearchQueries,
    TableQueries,
):
    pass


@strawberry.type
class MirroredMutations(
    AccountMutations, DescriptionMutations, RuleMutations, IntegrationKeyMutations, PropertyMutations, TableMutations
):
    pass
