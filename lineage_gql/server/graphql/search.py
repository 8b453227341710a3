"""Searching for assets, and browsing them."""

from typing import Annotated

import strawberry
from strawberry import Parent

from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import AssetFacet, MatchedBy
from lineage_gql.model.paging import Page
from lineage_gql.reports import finding
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphNode
from lineage_gql.server.graphql.inputs import HAS_NEXT_PAGE, Limit, Offset


@strawberry.type(description="An asset that a search found.")
class FoundAsset:
    node: LineageGraphNode = described("The asset.")
    matched_by: MatchedBy = described("The best way in which it matched.")
    matches: list[str] = described("The dbt ids, columns or owners that matched.")


@strawberry.type(description="One page of a search.")
class FoundAssets:
    assets: list[FoundAsset] = described("Matches of names first, then of dbt ids, of columns and of owners.")
    has_next_page: bool = described(HAS_NEXT_PAGE)

    @resolver()
    @staticmethod
    async def total(found: Parent[finding.Found], info: Info) -> int:
        """How many there are on all pages. Counting them reads every match."""
        return await finding.count_assets(info.context.repository, found.query)


@strawberry.input(description="A value that an asset must have.")
class FacetInput:
    facet: AssetFacet = described("Of what.")
    value: str = described("As `facets` spells it. A property is the tag `name`, or `name=value`.")


@strawberry.type(description="A value that some assets have.")
class FacetValue:
    value: str = described("The value.")
    asset_count: int = described("How many have it.")


@strawberry.type(description="The values of one facet among the listed assets of all pages.")
class FacetValues:
    facet: AssetFacet = described("Which.")
    values: list[FacetValue] = described(f"The {finding.MOST_VALUES:,} most common, in that order.")
    total_values: int = described("How many different ones there are.")


@strawberry.type(description="One page of the assets that have some values.")
class BrowsedAssets:
    assets: list[LineageGraphNode] = described("Those with the most inputs first, then by objectId.")
    facets: list[FacetValues] = described("The ways to narrow the list.")
    total: int = described("How many there are on all pages.")
    has_next_page: bool = described(HAS_NEXT_PAGE)


@strawberry.type
class AssetSearchQueries:
    @resolver(FoundAssets | None)
    async def find_assets(
        self,
        info: Info,
        query: Annotated[str, about("An MCON, or words that must all be in one name, id, column or owner.")],
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> finding.Found:
        """Search names, MCONs, dbt ids, declared columns and owners. `daily revenue` finds `daily_revenue`."""
        return await finding.find_assets(info.context.repository, query, Page(limit, offset))

    @resolver(BrowsedAssets | None)
    async def browse_assets(
        self,
        info: Info,
        where: Annotated[list[FacetInput] | None, about("At most one value for each facet.")] = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> finding.Browsed:
        """List assets by resource, database, schema, type, owner and tag. It reads every node."""
        chosen = {choice.facet: choice.value for choice in where or ()}
        if len(chosen) < len(where or ()):
            raise BadInput("may name each facet only once", "where")
        return await finding.browse(info.context.repository, chosen, Page(limit, offset))
