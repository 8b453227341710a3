"""What Monte Carlo's collector and monitors know of a table or a column. pycarlo selects these fields unasked."""

from enum import Enum

import strawberry

from lineage_gql.schema.declare import always_null, constant
from lineage_gql.schema.scalars import DateTime

_UNUSED = "Monte Carlo's; never returned here."
_UNMONITORED = "Always false: nothing is monitored here."
_UNSCORED = "Always false: nothing is scored here."
_UNCOUNTED = "Always null: ask `{}` for its totalNodes."


@strawberry.enum(description=_UNUSED)
class WarehouseTableModelStatus(Enum):
    G = "G"


@strawberry.enum(description=_UNUSED)
class MutedEventType(Enum):
    SCHEMA_CHANGE = "SCHEMA_CHANGE"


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
    monitored_metrics: list[str] = constant((), "Always empty: nothing is monitored here.")
    table_monitor_count: int | None = constant(0, "Always 0: nothing is monitored here.")
    status: WarehouseTableModelStatus | None = always_null("monitoring")
    status_scalar: int | None = always_null("monitoring")
    is_partial_date_range: bool | None = always_null("monitoring")
    is_muted: bool | None = constant(False, "Always false: there are no alerts to mute.")
    muted_event_types: list[MutedEventType | None] | None = constant((), "Always empty: there are no alerts to mute.")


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
