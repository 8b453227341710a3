"""Types that Monte Carlo's table refers to, which are never returned here."""

from enum import Enum

import strawberry
from strawberry import ID

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import NEVER_RETURNED
from lineage_gql.server.graphql.scalars import UUID, DateTime, JSONString


@strawberry.enum(description=NEVER_RETURNED)
class WarehouseTableModelStatus(Enum):
    G = "G"


@strawberry.enum(description=NEVER_RETURNED)
class MutedEventType(Enum):
    SCHEMA_CHANGE = "SCHEMA_CHANGE"


@strawberry.enum(description=NEVER_RETURNED)
class DataSourceType(Enum):
    SQL = "SQL"
    TABLE = "TABLE"


@strawberry.type(description=NEVER_RETURNED)
class MonitorDataSource:
    uuid: UUID = described(NEVER_RETURNED)
    connection_uuid: UUID | None = described(NEVER_RETURNED)
    custom_sql: str | None = described(NEVER_RETURNED)
    type: DataSourceType = described(NEVER_RETURNED)


@strawberry.type(description=NEVER_RETURNED)
class TableCollectionStatus:
    is_active: bool = described(NEVER_RETURNED)
    interval_in_seconds: float | None = described(NEVER_RETURNED)
    last_run: DateTime | None = described(NEVER_RETURNED)
    next_run: DateTime | None = described(NEVER_RETURNED)


@strawberry.type(description=NEVER_RETURNED)
class TableStats:
    id: ID = described(NEVER_RETURNED)
    resource_uuid: UUID = described(NEVER_RETURNED)
    full_table_id: str = described(NEVER_RETURNED)
    project_name: str | None = described(NEVER_RETURNED)
    dataset_name: str | None = described(NEVER_RETURNED)
    table_name: str | None = described(NEVER_RETURNED)
    is_important: bool = described(NEVER_RETURNED)
    importance_score: float | None = described(NEVER_RETURNED)
    total_users: float | None = described(NEVER_RETURNED)
    degree_out: float | None = described(NEVER_RETURNED)
    avg_reads_per_active_day: float | None = described(NEVER_RETURNED)
    avg_writes_per_active_day: float | None = described(NEVER_RETURNED)


@strawberry.type(description=NEVER_RETURNED)
class TablePartitionKeys:
    id: ID = described(NEVER_RETURNED)
    mcon: str = described(NEVER_RETURNED)
    created_time: DateTime = described(NEVER_RETURNED)
    updated_time: DateTime = described(NEVER_RETURNED)
    keys: JSONString | None = described(NEVER_RETURNED)
    template: str | None = described(NEVER_RETURNED)
    template_keys: list[str] | None = described(NEVER_RETURNED)
    checksum: str | None = described(NEVER_RETURNED)


@strawberry.type(description=NEVER_RETURNED)
class TableCapabilitiesResponse:
    supports_agent_monitor: bool | None = described(NEVER_RETURNED)
    supports_bytes: bool | None = described(NEVER_RETURNED)
    supports_cardinality_rule: bool | None = described(NEVER_RETURNED)
    supports_categories_monitor: bool | None = described(NEVER_RETURNED)
    supports_comparison_monitor: bool | None = described(NEVER_RETURNED)
    supports_cross_db_comparison_rule: bool | None = described(NEVER_RETURNED)
    supports_custom_sql_rule: bool | None = described(NEVER_RETURNED)
    supports_data_explorer: bool | None = described(NEVER_RETURNED)
    supports_delta_logs: bool | None = described(NEVER_RETURNED)
    supports_dynamic_schedule: bool | None = described(NEVER_RETURNED)
    supports_field_lineage: bool | None = described(NEVER_RETURNED)
    supports_field_quality_rule: bool | None = described(NEVER_RETURNED)
    supports_freshness: bool | None = described(NEVER_RETURNED)
    supports_freshness_slo: bool | None = described(NEVER_RETURNED)
    supports_hourly_stats_monitor: bool | None = described(NEVER_RETURNED)
    supports_json_schema_monitor: bool | None = described(NEVER_RETURNED)
    supports_lineage: bool | None = described(NEVER_RETURNED)
    supports_lineage_pipeline: bool | None = described(NEVER_RETURNED)
    supports_non_metadata_size_collection: bool | None = described(NEVER_RETURNED)
    supports_objects_deleted: bool | None = described(NEVER_RETURNED)
    supports_query_logs: bool | None = described(NEVER_RETURNED)
    supports_referential_integrity_rule: bool | None = described(NEVER_RETURNED)
    supports_rows: bool | None = described(NEVER_RETURNED)
    supports_schema: bool | None = described(NEVER_RETURNED)
    supports_stats_monitor: bool | None = described(NEVER_RETURNED)
    supports_total_row_count_change: bool | None = described(NEVER_RETURNED)
    supports_validation_monitor: bool | None = described(NEVER_RETURNED)
    supports_volume: bool | None = described(NEVER_RETURNED)
    supports_volume_slo: bool | None = described(NEVER_RETURNED)
    supports_write_throughput: bool | None = described(NEVER_RETURNED)
    has_bytes: bool | None = described(NEVER_RETURNED)
    has_freshness: bool | None = described(NEVER_RETURNED)
    has_non_metadata_size_collection: bool | None = described(NEVER_RETURNED)
    has_objects_deleted: bool | None = described(NEVER_RETURNED)
    has_rows: bool | None = described(NEVER_RETURNED)
    has_total_row_count_change: bool | None = described(NEVER_RETURNED)
    has_write_throughput: bool | None = described(NEVER_RETURNED)
