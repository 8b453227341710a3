"""What Monte Carlo's collector and monitors know of a warehouse, table or column: constant here, or never returned."""

from typing import Any

import strawberry
from strawberry import ID

from lineage_gql.server.graphql.declare import always_null, constant
from lineage_gql.server.graphql.monte_carlo.placeholders import never_returned, never_returned_enum
from lineage_gql.server.graphql.scalars import UUID, DateTime, JSONString

_UNMONITORED = "Always false: nothing is monitored here."
_NONE_MONITORED = "Always empty: nothing is monitored here."
_NO_MONITORS = "Always 0: nothing is monitored here."
_UNQUERIED = "Always false: warehouses are never queried from here."
_UNSCORED = "Always false: nothing is scored here."
_UNCOUNTED = "Always null: ask `{}` for its totalNodes."


WarehouseTableModelStatus: Any = never_returned_enum("WarehouseTableModelStatus", "G")
MutedEventType: Any = never_returned_enum("MutedEventType", "SCHEMA_CHANGE")
DataSourceType: Any = never_returned_enum("DataSourceType", "SQL TABLE")


MonitorDataSource: Any = never_returned(
    "MonitorDataSource", {"uuid": UUID, "connectionUuid": UUID | None, "customSql": str | None, "type": DataSourceType}
)
TableCollectionStatus: Any = never_returned(
    "TableCollectionStatus", {"isActive": bool, "intervalInSeconds": float | None, "lastRun nextRun": DateTime | None}
)
TableStats: Any = never_returned(
    "TableStats",
    {
        "id": ID,
        "resourceUuid": UUID,
        "fullTableId": str,
        "projectName datasetName tableName": str | None,
        "isImportant": bool,
        "importanceScore totalUsers degreeOut avgReadsPerActiveDay avgWritesPerActiveDay": float | None,
    },
)
TablePartitionKeys: Any = never_returned(
    "TablePartitionKeys",
    {
        "id": ID,
        "mcon": str,
        "createdTime updatedTime": DateTime,
        "keys": JSONString | None,
        "template": str | None,
        "templateKeys": list[str] | None,
        "checksum": str | None,
    },
)
TableCapabilitiesResponse: Any = never_returned(
    "TableCapabilitiesResponse",
    {
        """supportsAgentMonitor supportsBytes supportsCardinalityRule supportsCategoriesMonitor
        supportsComparisonMonitor supportsCrossDbComparisonRule supportsCustomSqlRule supportsDataExplorer
        supportsDeltaLogs supportsDynamicSchedule supportsFieldLineage supportsFieldQualityRule supportsFreshness
        supportsFreshnessSlo supportsHourlyStatsMonitor supportsJsonSchemaMonitor supportsLineage
        supportsLineagePipeline supportsNonMetadataSizeCollection supportsObjectsDeleted supportsQueryLogs
        supportsReferentialIntegrityRule supportsRows supportsSchema supportsStatsMonitor
        supportsTotalRowCountChange supportsValidationMonitor supportsVolume supportsVolumeSlo
        supportsWriteThroughput hasBytes hasFreshness hasNonMetadataSizeCollection hasObjectsDeleted hasRows
        hasTotalRowCountChange hasWriteThroughput""": bool | None
    },
)


@strawberry.type(description="A table's Fivetran connectors.")
class FivetranConnectorConnection:
    total_count: int | None = constant(0, "Always 0: there is no collector here.")


@strawberry.type
class UncollectedWarehouse:
    mcon: str | None = always_null("MCON for a warehouse")
    is_deleted: bool = constant(False, "Always false: a removed resource is gone.")
    deleted_at: DateTime | None = always_null("record of removed resources")

    config: JSONString | None = always_null("collector")
    credentials_s3_key: str | None = always_null("collector")
    bq_project_id: str | None = always_null("collector")
    supports_query_logs: bool | None = always_null("collector")
    user_has_access_to_sample_data: bool | None = constant(False, _UNQUERIED)
    data_sampling_enabled: bool | None = constant(False, _UNQUERIED)
    data_sampling_restricted: bool | None = constant(False, _UNQUERIED)
    value_ingestion_enabled: bool | None = constant(False, _UNQUERIED)
    custom_sql_sampling_supported: bool | None = constant(False, _UNQUERIED)
    custom_sql_sampling_enabled: bool | None = constant(False, _UNQUERIED)
    supports_reproduction_queries: bool | None = constant(False, _UNQUERIED)
    supports_sampling: bool | None = constant(False, _UNQUERIED)
    supports_transform: bool | None = constant(False, _UNQUERIED)

    custom_monitor_count: int | None = constant(0, _NO_MONITORS)
    total_monitor_count: int | None = constant(0, _NO_MONITORS)
    value_based_threshold_enabled: bool | None = constant(False, _UNMONITORED)
    labeled_value_based_threshold_enabled: bool | None = constant(False, _UNMONITORED)
    create_alerts_in_datasource: bool | None = constant(False, _UNMONITORED)
    supports_validation_monitors: bool | None = constant(False, _UNMONITORED)
    supports_metric_monitors: bool | None = constant(False, _UNMONITORED)
    supports_agent_monitors: bool | None = constant(False, _UNMONITORED)
    supports_comparison_monitors: bool | None = constant(False, _UNMONITORED)
    supports_custom_sql_rules: bool | None = constant(False, _UNMONITORED)
    supports_high_segment_count: bool | None = constant(False, _UNMONITORED)
    supports_activity_filters: bool | None = constant(False, _UNMONITORED)
    supports_metric_segmentation: bool | None = constant(False, _UNMONITORED)
    supports_metric_aggregation: bool | None = constant(False, _UNMONITORED)
    supports_metric_monitor_time_axis_timezone: bool | None = constant(False, _UNMONITORED)


@strawberry.type
class UncollectedTable:
    created_time: DateTime | None = always_null("collector")
    last_modified: DateTime | None = always_null("collector")
    last_updated_on: DateTime | None = always_null("collector")
    last_volume_change: DateTime | None = always_null("collector")
    location: str | None = always_null("collector")
    path: str | None = always_null("collector")
    labels: list[str] | None = always_null("collector")
    is_encrypted: bool | None = always_null("collector")
    view_query: str | None = always_null("collector")
    view_is_materialized: bool | None = always_null("collector")
    schema_change_count: int | None = always_null("collector")
    data_provider: str | None = always_null("collector")
    is_transitioning_data_provider: bool | None = always_null("collector")
    partition_keys: TablePartitionKeys | None = always_null("collector")
    freshness_collection_status: TableCollectionStatus | None = always_null("collector")
    volume_collection_status: TableCollectionStatus | None = always_null("collector")
    fivetranconnectormodel_set: FivetranConnectorConnection = constant((), "Always empty: there is no collector here.")
    original_project_name: str | None = always_null("record of a name's letter case")
    original_dataset: str | None = always_null("record of a name's letter case")
    original_table_id: str | None = always_null("record of a name's letter case")
    ingest_type: str | None = always_null("log of pushes")
    ingest_invocation_id: str | None = always_null("log of pushes")
    total_downstream_nodes: int | None = constant(None, _UNCOUNTED.format("downstream"))
    total_upstream_nodes: int | None = constant(None, _UNCOUNTED.format("upstream"))

    is_deleted: bool = constant(False, "Always false: a deleted table is gone.")
    deleted_at: DateTime | None = always_null("record of deleted tables")
    is_excluded: bool = constant(False, "Always false: nothing is excluded here.")

    last_activity: DateTime | None = always_null("record of usage")
    last_read: DateTime | None = always_null("record of usage")
    last_write: DateTime | None = always_null("record of usage")
    table_stats: TableStats | None = always_null("record of usage")
    importance_score: float | None = always_null("usage scoring")
    is_important: bool | None = always_null("usage scoring")
    importance_score_is_custom: bool = constant(False, _UNSCORED)
    is_important_is_custom: bool = constant(False, _UNSCORED)
    priority: int = constant(0, "Always 0: no table ranks above another.")

    is_monitored: bool = constant(False, _UNMONITORED)
    tracked: bool = constant(False, _UNMONITORED)
    freshness_anomaly: bool = constant(False, _UNMONITORED)
    size_anomaly: bool = constant(False, _UNMONITORED)
    freshness_size_anomaly: bool = constant(False, _UNMONITORED)
    metric_anomaly: bool = constant(False, _UNMONITORED)
    monitored_metrics: list[str] = constant((), _NONE_MONITORED)
    table_monitor_count: int | None = constant(0, _NO_MONITORS)
    status: WarehouseTableModelStatus | None = always_null("monitoring")
    status_scalar: int | None = always_null("monitoring")
    is_partial_date_range: bool | None = always_null("monitoring")
    is_muted: bool | None = constant(False, "Always false: there are no alerts to mute.")
    muted_event_types: list[MutedEventType | None] | None = constant((), _NONE_MONITORED)
    data_source_tables: list[MonitorDataSource] = constant((), _NONE_MONITORED)
    table_capabilities: TableCapabilitiesResponse | None = always_null("monitoring")


@strawberry.type
class UncollectedField:
    mode: str | None = always_null("record of nullability")
    field_mcon: str | None = always_null("MCON for a column")
    is_boolean_field: bool | None = always_null("classing of data types")
    is_numeric_field: bool | None = always_null("classing of data types")
    is_text_field: bool | None = always_null("classing of data types")
    is_time_field: bool | None = always_null("classing of data types")
    most_recent_use_in_same_table: DateTime | None = always_null("record of usage")
    most_recent_use_in_another_table: DateTime | None = always_null("record of usage")
    data_metric_time_field: bool = constant(False, _UNMONITORED)
