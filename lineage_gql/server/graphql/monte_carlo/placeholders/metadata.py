"""Types that Monte Carlo's `getMetadata` refers to, which are never returned here."""

from typing import Annotated, Any

import strawberry

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import NEVER_RETURNED


def _never_returned(name: str, fields: dict[Any, str]) -> Any:
    """Declare a type by the names of its fields of each type, all of which may be null."""
    types = {field: kind | None for kind, names in fields.items() for field in names.split()}
    namespace = {"__annotations__": types} | {field: described(NEVER_RETURNED, name=field) for field in types}
    return strawberry.type(type(name, (), namespace), description=NEVER_RETURNED)


_Texts = list[str | None]

FieldMetadata = _never_returned("FieldMetadata", {str: "fieldType"})
TableMetadata = _never_returned(
    "TableMetadata", {str: "viewQuery createdOn", bool: "isWildcard", _Texts: "tablePath externalDataSources"}
)
BiMetadata = _never_returned(
    "BiMetadata",
    {
        str: """uri viewPath workbookId workbookName viewId luid name extractLastRefreshTime containerName
        containerType modelName sourceFile viewName connectionName lookmlModelId exploreId exploreName
        userId hidden deletedAt lastAccessedAt lastViewedAt description preferredViewer refreshInterval
        loadConfiguration editUri dashboardFolder modelId chartTitle reason isManual aggregation dateRange
        createdBy modifiedAt modifiedBy reportType workbook url email org kind projectName creationTime
        createdAt""",
        bool: """isCertified hasExtracts hasActiveWarning hasUserReference containsUnsupportedCustomSql isDeleted
        readonly""",
        int: "favoriteCount viewCount totalViewsSinceCreation",
        float: "importanceScore avgDailyViewsLast30Days",
        _Texts: "lookIds userEmails",
    },
)


@strawberry.type(description=NEVER_RETURNED)
class UnknownVectorIndexMetadata:
    unknown: str | None = described(NEVER_RETURNED)


VectorIndexMetadata = Annotated[
    UnknownVectorIndexMetadata, strawberry.union("VectorIndexMetadata", description=NEVER_RETURNED)
]
