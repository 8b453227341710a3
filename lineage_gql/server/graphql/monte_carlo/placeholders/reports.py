"""The type that Monte Carlo's report refers to, which is never returned here."""

import strawberry

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import NEVER_RETURNED


@strawberry.type(description=NEVER_RETURNED)
class TableauMetadata:
    tableau_luid: str | None = described("Tableau's id.")
    tableau_asset_type: str | None = described("Tableau's type.")
    tableau_warning_id: str | None = described("Tableau's data quality warning.")
