"""The reports downstream of tables."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import strawberry

from lineage_gql.errors import BadInput, quoted
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction
from lineage_gql.model.node_types import is_report
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, always_null, derived, described, fetched, resolver
from lineage_gql.server.graphql.inputs import HAS_NEXT_PAGE
from lineage_gql.server.graphql.monte_carlo.lineage import Mcons, find_roots
from lineage_gql.server.graphql.monte_carlo.paging import checked_page
from lineage_gql.server.graphql.monte_carlo.placeholders.catalog import TableauMetadata

Limit = Annotated[int | None, about("The most items on this page.")]
Offset = Annotated[int | None, about("How many items to skip.")]


class _Report(NamedTuple):
    node: Node
    owners: list[str]


class _Paged(NamedTuple):
    items: Sequence[Any]
    limit: int
    offset: int
    has_next_page: bool


_ORDERS: dict[str, Callable[[_Report], Any]] = {
    "display_name": lambda report: report.node.display_name.lower(),
    "type": lambda report: report.node.object_type,
    "owner_id": lambda report: report.owners,
}


@strawberry.type(description="A report, a dashboard or a BI tool's asset.")
class DownstreamReport:
    mcon: str = derived("node.mcon", "Its full identifier.")
    display_name: str = derived("node.display_name", "Its name, else its objectId.")
    report_type: str | None = derived("node.object_type", "Its objectType.")
    object_id: str | None = derived("node.object_id", "Its id within its resource.")
    owner_id: str | None = derived(lambda report: next(iter(report.owners), None), "The first of its owners.")
    importance_score: float | None = always_null("usage scoring")
    tableau_metadata: TableauMetadata | None = always_null("Tableau collector")

    is_custom = fetched(
        lambda context, report: context.is_custom(report.node),
        bool | None,
        "Whether a GraphQL mutation, and not only an importer, claims it.",
    )


@strawberry.type
class _PageFields:
    limit: int | None = described("The page's size.")
    offset: int | None = described("How many items were skipped.")
    has_next_page: bool | None = described(HAS_NEXT_PAGE)


@strawberry.type(description="A page of reports.")
class DownstreamReports(_PageFields):
    downstream_reports: list[DownstreamReport | None] | None = derived("items", "Nearest first.")


@strawberry.type(description="A page of reports' owners.")
class DownstreamReportOwners(_PageFields):
    owner_ids: list[str | None] = derived("items", "By name.")


@strawberry.type(description="How far a change reaches.")
class DownstreamImpactRadiusSummary:
    total_reports_affected: int | None = derived(len, "How many reports are downstream.")
    total_users_affected: int | None = always_null("record of who reads a report")


@strawberry.type(description="The types of some reports.")
class DownstreamReportTypes:
    downstream_report_types: list[str | None] | None = derived(lambda types: types, "Each once, by name.")


async def _reports(info: Info, mcons: list[str | None]) -> list[_Report]:
    repository = info.context.repository
    found = await repository.walks.walk(await find_roots(info.context.repository, mcons), Direction.DOWNSTREAM)
    types = await repository.nodes.types(found.depths)
    keys = [key for key, depth in found.depths.items() if depth and is_report(types[key])]
    known, owners = await repository.nodes.load(keys), await repository.nodes.owners(keys)
    return [_Report(known[key], owners.get(key, [])) for key in keys]


def _paged(items: Sequence[Any], limit: int | None, offset: int | None, info: Info) -> _Paged:
    page = checked_page(limit, offset, info.context.repository.settings)
    return _Paged(page.of(items), *page, has_next_page=page.end < len(items))


@strawberry.type
class DownstreamReportQueries:
    @resolver(DownstreamReports | None)
    async def get_downstream_reports(
        self,
        info: Info,
        mcons: Mcons,
        name_matcher: Annotated[str | None, about("Only names that hold this, in any letter case.")] = None,
        report_types: Annotated[list[str | None] | None, about("Only these objectTypes.")] = None,
        limit: Limit = None,
        offset: Offset = None,
        sort_by: Annotated[str | None, about("display_name, type or owner_id.")] = None,
        sort_desc: Annotated[bool | None, about("Reverse the order.")] = None,
    ) -> _Paged:
        """The reports anywhere downstream."""
        if sort_by and sort_by not in _ORDERS:
            raise BadInput(f"{quoted(sort_by)} is not one of {', '.join(_ORDERS)}", "sortBy")
        types = {kind.lower() for kind in report_types or () if kind}
        reports = [
            report
            for report in await _reports(info, mcons)
            if (name_matcher or "").lower() in report.node.display_name.lower()
            and (not types or report.node.object_type.lower() in types)
        ]
        reports = sorted(reports, key=_ORDERS[sort_by]) if sort_by else reports
        return _paged(reports[::-1] if sort_desc else reports, limit, offset, info)

    @resolver(DownstreamReportOwners | None)
    async def get_downstream_report_owners(
        self, info: Info, mcons: Mcons, limit: Limit = None, offset: Offset = None
    ) -> _Paged:
        """The owners of the reports anywhere downstream."""
        owners = {owner for report in await _reports(info, mcons) for owner in report.owners}
        return _paged(sorted(owners), limit, offset, info)

    @resolver(DownstreamImpactRadiusSummary | None)
    async def get_downstream_impact_radius_summary(self, info: Info, mcons: Mcons) -> list[_Report]:
        """How many reports are downstream."""
        return await _reports(info, mcons)

    @resolver(DownstreamReportTypes | None)
    async def get_downstream_report_types(
        self,
        info: Info,
        mcon: Annotated[str | None, about("The asset to start from.")] = None,
        mcons: Annotated[list[str | None] | None, about("Further assets to start from.")] = None,
    ) -> list[str]:
        """The objectTypes of the reports anywhere downstream."""
        named = [mcon, *(mcons or ())] if mcon else mcons or []
        return sorted({report.node.object_type for report in await _reports(info, named)})
