"""Types of Monte Carlo's that have no values here. pycarlo selects their fields unasked, so they must exist."""

from enum import Enum

import strawberry
from strawberry import ID

from lineage_gql.schema.declare import described
from lineage_gql.schema.scalars import UUID, DateTime, JSONString

_NEVER = "Monte Carlo's; never returned here."


@strawberry.enum(description=_NEVER)
class WarehouseTableModelStatus(Enum):
    G = "G"


@strawberry.enum(description=_NEVER)
class MutedEventType(Enum):
    SCHEMA_CHANGE = "SCHEMA_CHANGE"


@strawberry.enum(description=_NEVER)
class DataSourceType(Enum):
    SQL = "SQL"
    TABLE = "TABLE"


@strawberry.type(description=_NEVER)
class MonitorDataSource:
    uuid: UUID = described(_NEVER)
    connection_uuid: UUID | None = described(_NEVER)
    custom_sql: str | None = described(_NEVER)
    type: DataSourceType = described(_NEVER)


@strawberry.type(description=_NEVER)
class TableCollectionStatus:
    is_active: bool = described(_NEVER)
    interval_in_seconds: float | None = described(_NEVER)
    last_run: DateTime | None = described(_NEVER)
    next_run: DateTime | None = described(_NEVER)


@strawberry.type(description=_NEVER)
class TableStats:
    id: ID = described(_NEVER)
    resource_uuid: UUID = described(_NEVER)
    full_table_id: str = described(_NEVER)
    project_name: str | None = described(_NEVER)
    dataset_name: str | None = described(_NEVER)
    table_name: str | None = described(_NEVER)
    is_important: bool = described(_NEVER)
    importance_score: float | None = described(_NEVER)
    total_users: float | None = described(_NEVER)
    degree_out: float | None = described(_NEVER)
    avg_reads_per_active_day: float | None = described(_NEVER)
    avg_writes_per_active_day: float | None = described(_NEVER)


@strawberry.type(description=_NEVER)
class TablePartitionKeys:
    id: ID = described(_NEVER)
    mcon: str = described(_NEVER)
    created_time: DateTime = described(_NEVER)
    updated_time: DateTime = described(_NEVER)
    keys: JSONString | None = described(_NEVER)
    template: str | None = described(_NEVER)
    template_keys: list[str] | None = described(_NEVER)
    checksum: str | None = described(_NEVER)


@strawberry.type(description=_NEVER)
class TableCapabilitiesResponse:
    supports_agent_monitor: bool | None = described(_NEVER)
    supports_bytes: bool | None = described(_NEVER)
    supports_cardinality_rule: bool | None = described(_NEVER)
    supports_categories_monitor: bool | None = described(_NEVER)
    supports_comparison_monitor: bool | None = described(_NEVER)
    supports_cross_db_comparison_rule: bool | None = described(_NEVER)
    supports_custom_sql_rule: bool | None = described(_NEVER)
    supports_data_explorer: bool | None = described(_NEVER)
    supports_delta_logs: bool | None = described(_NEVER)
    supports_dynamic_schedule: bool | None = described(_NEVER)
    supports_field_lineage: bool | None = described(_NEVER)
    supports_field_quality_rule: bool | None = described(_NEVER)
    supports_freshness: bool | None = described(_NEVER)
    supports_freshness_slo: bool | None = described(_NEVER)
    supports_hourly_stats_monitor: bool | None = described(_NEVER)
    supports_json_schema_monitor: bool | None = described(_NEVER)
    supports_lineage: bool | None = described(_NEVER)
    supports_lineage_pipeline: bool | None = described(_NEVER)
    supports_non_metadata_size_collection: bool | None = described(_NEVER)
    supports_objects_deleted: bool | None = described(_NEVER)
    supports_query_logs: bool | None = described(_NEVER)
    supports_referential_integrity_rule: bool | None = described(_NEVER)
    supports_rows: bool | None = described(_NEVER)
    supports_schema: bool | None = described(_NEVER)
    supports_stats_monitor: bool | None = described(_NEVER)
    supports_total_row_count_change: bool | None = described(_NEVER)
    supports_validation_monitor: bool | None = described(_NEVER)
    supports_volume: bool | None = described(_NEVER)
    supports_volume_slo: bool | None = described(_NEVER)
    supports_write_throughput: bool | None = described(_NEVER)
    has_bytes: bool | None = described(_NEVER)
    has_freshness: bool | None = described(_NEVER)
    has_non_metadata_size_collection: bool | None = described(_NEVER)
    has_objects_deleted: bool | None = described(_NEVER)
    has_rows: bool | None = described(_NEVER)
    has_total_row_count_change: bool | None = described(_NEVER)
    has_write_throughput: bool | None = described(_NEVER)
