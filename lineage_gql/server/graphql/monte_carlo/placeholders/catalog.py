"""Types that Monte Carlo's search, metadata and reports refer to, which are never returned here."""

from typing import Annotated, Any

import strawberry

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import NEVER_RETURNED, never_returned, never_returned_enum

FacetType: Any = never_returned_enum(
    "FacetType",
    "PROJECTS DATASETS TAGS TAG_NAMES TAG_VALUES DATA_PRODUCTS RESOURCE_TYPES WAREHOUSE_TYPES ETL_TYPES BI_TYPES",
)
EtlType: Any = never_returned_enum("EtlType", "CUSTOM")


@strawberry.type(description=NEVER_RETURNED)
class FacetEntry:
    key: str | None = described("A value.")
    count: int | None = described("How many results have it.")
    display: str | None = described("How to show it.")


@strawberry.type(description=NEVER_RETURNED)
class FacetResults:
    facet_type: FacetType | None = described("What is counted.")
    entries: list[FacetEntry | None] | None = described("The counts.")


@strawberry.type(description=NEVER_RETURNED)
class HighlightSnippets:
    field_name: str | None = described("The field that matched.")
    snippets: list[str | None] | None = described("Where it matched.")


@strawberry.type(description=NEVER_RETURNED)
class NestedHighlightSnippets:
    offset: int | None = described("The property that matched.")
    inner_hit_snippets: list[HighlightSnippets | None] | None = described("Where it matched.")


_Texts = list[str | None]

FieldMetadata: Any = never_returned("FieldMetadata", {"fieldType": str | None})
TableMetadata: Any = never_returned(
    "TableMetadata",
    {"viewQuery createdOn": str | None, "isWildcard": bool | None, "tablePath externalDataSources": _Texts | None},
)
BiMetadata: Any = never_returned(
    "BiMetadata",
    {
        """uri viewPath workbookId workbookName viewId luid name extractLastRefreshTime containerName
        containerType modelName sourceFile viewName connectionName lookmlModelId exploreId exploreName
        userId hidden deletedAt lastAccessedAt lastViewedAt description preferredViewer refreshInterval
        loadConfiguration editUri dashboardFolder modelId chartTitle reason isManual aggregation dateRange
        createdBy modifiedAt modifiedBy reportType workbook url email org kind projectName creationTime
        createdAt""": str | None,
        """isCertified hasExtracts hasActiveWarning hasUserReference containsUnsupportedCustomSql isDeleted
        readonly""": bool | None,
        "favoriteCount viewCount totalViewsSinceCreation": int | None,
        "importanceScore avgDailyViewsLast30Days": float | None,
        "lookIds userEmails": _Texts | None,
    },
)


@strawberry.type(description=NEVER_RETURNED)
class UnknownVectorIndexMetadata:
    unknown: str | None = described(NEVER_RETURNED)


VectorIndexMetadata = Annotated[
    UnknownVectorIndexMetadata, strawberry.union("VectorIndexMetadata", description=NEVER_RETURNED)
]


@strawberry.type(description=NEVER_RETURNED)
class TableauMetadata:
    tableau_luid: str | None = described("Tableau's id.")
    tableau_asset_type: str | None = described("Tableau's type.")
    tableau_warning_id: str | None = described("Tableau's data quality warning.")
