"""Types that Monte Carlo's search refers to, which are never returned here."""

from enum import Enum

import strawberry

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import NEVER_RETURNED


@strawberry.enum(description=NEVER_RETURNED)
class FacetType(Enum):
    PROJECTS = "PROJECTS"
    DATASETS = "DATASETS"
    TAGS = "TAGS"
    TAG_NAMES = "TAG_NAMES"
    TAG_VALUES = "TAG_VALUES"
    DATA_PRODUCTS = "DATA_PRODUCTS"
    RESOURCE_TYPES = "RESOURCE_TYPES"
    WAREHOUSE_TYPES = "WAREHOUSE_TYPES"
    ETL_TYPES = "ETL_TYPES"
    BI_TYPES = "BI_TYPES"


@strawberry.enum(description=NEVER_RETURNED)
class EtlType(Enum):
    CUSTOM = "CUSTOM"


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
