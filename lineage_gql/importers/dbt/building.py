"""What dbt does around a model's compiled SQL when it builds it, as far as the model's config tells."""

import re
from collections.abc import Iterable, Iterator

from lineage_gql.importers.dbt.artifacts import Entry, strings_in
from lineage_gql.model.entities import UNUSED, ColumnMapping
from lineage_gql.model.kinds import Binding

_HOOKS = ("pre-hook", "post-hook", "pre_hook", "post_hook")
_CHANGES_ROWS = re.compile(r"(?i)(?<!on )\b(delete|insert|merge|update)\s+(?!on\b)")  # but not in a GRANT or a key
_KEY_COLUMNS = re.compile(r"(?i)\b(?:index|key|unique)\b[^(;]{0,500}\(([^)]{0,2000})\)")
_READS_TABLE = re.compile(r"(?i)\bfrom\b")
_HEADER_BLOCK = re.compile(r"(?s)set_sql_header\b(.*?)(?:endcall|\Z)")
KEEP_THEIR_QUERY = ("materialized_view", "dynamic_table", "streaming_table")
KEEP_THEIR_SHAPE = ("incremental", *KEEP_THEIR_QUERY)
_ADAPTING_POLICIES = ("sync_all_columns", "append_new_columns")
_ROW_SETTINGS = ("unique_key", "partition_by", "incremental_predicates", "event_time")
_LAYOUT_SETTINGS = ("partition_by", "partitioned_by", "cluster_by", "clustered_by", "indexes", "sort", "dist")
_LAYOUT_BY_ADAPTER = {  # each passes over those of the others, which a package may well give
    **dict.fromkeys(["databricks", "spark"], ("partition_by", "clustered_by", "liquid_clustered_by")),
    **dict.fromkeys(["duckdb", "postgres"], ("indexes",)),
    "athena": ("partitioned_by", "bucketed_by"),
    "bigquery": ("partition_by", "cluster_by"),
    "redshift": ("sort", "dist"),
    "snowflake": ("cluster_by",),
}
_UPDATE_SETTINGS = ("updated_at", "check_cols", "merge_update_columns")
_PLAIN_NAME = re.compile(r"""\s*(?:([^\W\d]\w*)|["`]([^"`]+)["`])\s*""")
_NO_COLUMNS = {"all", "even", "auto", "none", "_partitiontime", "_partitiondate", "_dbt_max_partition"}
_SNAPSHOT_COLUMNS = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"]


def star_binding(model: Entry, heeds_contract: bool = True) -> Binding:
    """Say what becomes of the model when a column that its * copies is gone.

    A snapshot, and a model that appends new columns, build and fill it with NULL. To their readers it counts as lost.
    """
    if heeds_contract and model.has_enforced_contract:
        return Binding.FIXED_STAR
    adapts = model.materialized == "incremental" and model.config.get("on_schema_change") in _ADAPTING_POLICIES
    return Binding.INCREMENTAL_STAR if model.materialized in KEEP_THEIR_SHAPE and not adapts else Binding.STAR


def as_built(model: Entry, mappings: list[ColumnMapping], read_back: list[ColumnMapping]) -> list[ColumnMapping]:
    """Add to one source's mappings what dbt's own statements do with the model's columns.

    `read_back` are the model's mappings from its own table, as in a watermark.
    """
    is_snapshot = model.resource_type == "snapshot"
    keys = _columns_in(model, _ROW_SETTINGS if _is_merged(model) else ())
    keys |= {use.source_column.lower() for use in read_back if use.binding == Binding.NAMED}
    named = keys | named_in_settings(model)
    deciding = keys | {use.source_column.lower() for use in read_back if not use.is_unused}

    built = []
    for mapping in mappings:
        made = (mapping.destination_column or "").lower()
        if mapping.is_wildcard and made:  # any of the names may be a column that it passes on
            built += [ColumnMapping.of(name, None, None if name in deciding else UNUSED) for name in sorted(named)]
        binding = Binding.NAMED if made in named else mapping.binding
        built.append(mapping._replace(binding=binding))
        if made and (is_snapshot or made in deciding):
            built.append(ColumnMapping.of(mapping.source_column, None, binding=binding))
    return built


def named_in_settings(model: Entry) -> set[str]:
    """Return the words of its keys, partitions, indexes and hooks, any of which may be a column that it needs."""
    named = _columns_in(model, (*_ROW_SETTINGS, *_UPDATE_SETTINGS) if _is_merged(model) else ())
    named |= _columns_in(model, _LAYOUT_SETTINGS if model.materialized not in ("view", "ephemeral") else ())
    return named | words_in(key for hook in _hooks(model) for key in _KEY_COLUMNS.findall(hook))


def merge_columns(model: Entry) -> set[str]:
    """Return the words with which dbt merges new rows into the model's table."""
    return _columns_in(model, ("unique_key", "incremental_predicates", "merge_update_columns"))


def key_columns(model: Entry, adapter: str | None) -> dict[str, str]:
    """Return each column that a setting surely names, as `unique_key='id'` does, with that setting."""
    settings = [] if model.materialized in ("view", "ephemeral") else [*_LAYOUT_BY_ADAPTER.get(adapter or "", ())]
    strategy = model.config.get("strategy") or model.config.get("incremental_strategy")
    if model.resource_type == "snapshot":
        settings += ["unique_key", "updated_at", *(["check_cols"] if strategy == "check" else [])]
    elif model.materialized == "incremental":
        settings += [] if strategy in ("append", "insert_overwrite") else ["unique_key"]
        settings += {"merge": ["merge_update_columns"], "microbatch": ["event_time"]}.get(str(strategy), [])
    return {name: setting for setting in settings for name in plain_names(model.config.get(setting))}


def plain_names(setting: object) -> list[str]:
    """Return the parts of a setting that are no more than a column's name."""
    parts = (part for sql in _sql_in(setting) if "(" not in sql for part in sql.split(","))
    names = ((found[1] or found[2]).lower() for found in map(_PLAIN_NAME.fullmatch, parts) if found)
    return [name for name in names if name not in _NO_COLUMNS]


def batch_filter(model: Entry, parent: Entry) -> list[ColumnMapping]:
    """Return the filter on a parent's event_time, which dbt adds only when it runs a batch of a microbatch model."""
    if model.config.get("incremental_strategy") != "microbatch":
        return []
    return [ColumnMapping.of(name, None) for name in strings_in(parent.config.get("event_time"))]


def unseen_sql(model: Entry, reads_itself: bool) -> str | None:
    """Say why dbt may run SQL for the model that its compiled code does not show."""
    code = model.raw_code or ""
    if "is_incremental" in code and not reads_itself:
        return "its is_incremental() branch may not be in the compiled SQL; compile where its table exists"
    if any(map(_READS_TABLE.search, [*strings_in(model.config.get("sql_header")), *_HEADER_BLOCK.findall(code)])):
        return "its sql_header reads a table"
    return "a hook changes rows" if any(map(_CHANGES_ROWS.search, _hooks(model))) else None


def added_columns(model: Entry) -> list[str]:
    """Return the columns that dbt adds to those of the SQL, as it does to a snapshot's."""
    if model.resource_type != "snapshot":
        return []
    given = model.config.get("snapshot_meta_column_names")
    renamed = given if isinstance(given, dict) else {}
    names = [*_SNAPSHOT_COLUMNS, *(["dbt_is_deleted"] if model.config.get("hard_deletes") == "new_record" else [])]
    return [str(renamed.get(name) or name).lower() for name in names]


def _is_merged(model: Entry) -> bool:
    return model.resource_type == "snapshot" or model.materialized == "incremental"


def _hooks(model: Entry) -> Iterator[str]:
    return strings_in([model.config.get(key) for key in _HOOKS])


def _columns_in(model: Entry, settings: Iterable[str]) -> set[str]:
    return words_in(sql for key in settings for sql in _sql_in(model.config.get(key)))


def words_in(fragments: Iterable[str]) -> set[str]:
    """Return every word that may be a column. A fragment may be any SQL, so some are not."""
    text = " ".join(fragments).lower()
    return {*re.findall(r"\b[^\W\d]\w*\b(?![.(])", text), *re.findall(r'["`]([^"`]*[^"`\s][^"`]*)["`]', text)}


def _sql_in(setting: object) -> Iterator[str]:
    """Yield a setting's text, without the options that stand beside the columns of a partition or an index."""
    for part in setting if isinstance(setting, list) else [setting]:
        yield from strings_in([part.get("field"), part.get("columns")] if isinstance(part, dict) else part)
