"""Where dialects differ in what a name in a query means."""

from typing import NamedTuple

from sqlglot import Dialect

_SPARK = "_metadata input__file__name block__offset__inside__file grouping__id"
_TRINO = "$path $bucket $partition $file_size $file_modified_time $row_id"
# Beside those that sqlglot lists.
_PSEUDO_COLUMNS = {
    "athena": _TRINO,
    "bigquery": "_change_type _change_timestamp",
    "clickhouse": "_part _part_index _part_offset _partition_id _partition_value _sample_factor _shard_num _table "
    "_database _file _path _topic _offset _partition _timestamp",
    "databricks": f"{_SPARK} _change_type _commit_version _commit_timestamp",
    "duckdb": "rowid",
    "hive": _SPARK,
    "mysql": "_rowid",
    "oracle": "ora_rowscn sysdate systimestamp user uid",
    "postgres": "ctid xmin xmax cmin cmax tableoid",
    "presto": _TRINO,
    "redshift": "$path $size $spectrum_oid oid insertxid deletexid",
    "snowflake": "metadata$action metadata$isupdate metadata$row_id metadata$filename metadata$file_row_number "
    "metadata$file_content_key metadata$file_last_modified metadata$start_scan_time",
    "spark": _SPARK,
    "sqlite": "rowid oid _rowid_",
    "trino": _TRINO,
    "tsql": "$action $identity $rowguid",
}
_HIERARCHY_COLUMNS = frozenset({"level", "connect_by_isleaf", "connect_by_iscycle"})
_WITHOUT_EARLY_ALIASES = {"athena", "bigquery", "fabric", "oracle", "postgres", "presto", "trino", "tsql"}
_WITH_RECURSIVE_KEYWORD = {"bigquery", "databricks", "duckdb", "mysql", "postgres", "redshift", "spark", "trino"}
_WITHOUT_DOTTED_FIELDS = {"fabric", "mysql", "oracle", "postgres", "snowflake", "sqlite", "tsql"}
_REFUSING_REPEATED_NAMES = {"athena", "bigquery", "duckdb", "postgres", "presto", "redshift", "snowflake", "trino"}


class Habits(NamedTuple):
    pseudo_columns: frozenset[str]  # which every table has, and none declares
    hierarchy_columns: frozenset[str]  # which CONNECT BY adds
    has_early_aliases: bool  # WHERE, ON and the select list may name a result column
    groups_by_alias_first: bool
    aliases_hide_columns: bool  # in every clause
    has_row_values: bool  # a table's name stands for its row
    has_method_calls: bool  # name.upper()
    unnests_fields: bool  # the fields of an unnested struct are columns
    needs_recursive_keyword: bool
    puts_join_keys_first: bool  # in a * over USING
    needs_natural_key: bool  # a NATURAL JOIN with no common column fails
    numbers_repeated_names: bool  # a second x becomes x_1
    unites_same_names_only: bool  # UNION BY NAME fails unless both sides have the same columns
    has_dotted_fields: bool  # a.b may be a field of the column a
    has_packages: bool  # a.b may be a call
    has_bare_date_parts: bool  # dateadd(day, ...)
    has_double_quoted_strings: bool  # "x" is a string if there is no such column
    has_forward_aliases: bool  # the select list may name a result column that comes later
    looks_past_inner_tables: bool  # t.x may be an outer t's, if the inner t has no x
    binds_unused_ctes: bool
    refuses_ambiguous_names: bool
    refuses_repeated_names: bool  # x cannot be named if a subquery has two
    needs_lateral_keyword: bool  # for a subquery to read the tables beside it
    weighs_sources_first: bool  # a name that two sources have is ambiguous, although a result column has it
    prefers_join_keys: bool  # the column that USING makes is meant, although a further table has one too
    refuses_wide_values: bool  # a subquery that stands for a value must have one column
    refuses_ungrouped_columns: bool
    groups_by_primary_keys: bool  # which lets the table's other columns be selected
    ignores_spare_cte_names: bool  # WITH q(a, b) may have one column
    ignores_missing_renames: bool  # in * RENAME
    ignores_missing_exclusions: bool  # in * EXCEPT and * REPLACE

    @classmethod
    def of(cls, dialect: Dialect) -> "Habits":
        name = type(dialect).__name__.lower()
        pseudo_columns = {*map(str.lower, dialect.PSEUDOCOLUMNS), *_PSEUDO_COLUMNS.get(name, "").split()}
        return cls(
            pseudo_columns=frozenset(pseudo_columns - _HIERARCHY_COLUMNS),
            hierarchy_columns=_HIERARCHY_COLUMNS,
            has_early_aliases=name not in _WITHOUT_EARLY_ALIASES,
            groups_by_alias_first=name == "bigquery",
            aliases_hide_columns=name == "clickhouse",
            has_row_values=dialect.TABLES_REFERENCEABLE_AS_COLUMNS or name == "dialect",
            has_method_calls=name == "duckdb",
            unnests_fields=dialect.UNNEST_COLUMN_ONLY,
            needs_recursive_keyword=name in _WITH_RECURSIVE_KEYWORD,
            puts_join_keys_first=name not in ("clickhouse", "duckdb", "sqlite"),
            needs_natural_key=name == "duckdb",
            numbers_repeated_names=name == "duckdb",
            unites_same_names_only=name == "bigquery",
            has_dotted_fields=name not in _WITHOUT_DOTTED_FIELDS,
            has_packages=name == "oracle",
            has_bare_date_parts=name not in ("duckdb", "postgres", "sqlite"),
            has_double_quoted_strings=name in ("dialect", "sqlite"),
            has_forward_aliases=name in ("clickhouse", "dialect", "snowflake", "teradata"),
            looks_past_inner_tables=name != "postgres",
            binds_unused_ctes=name in ("athena", "postgres", "presto", "trino"),
            refuses_ambiguous_names=name != "clickhouse",
            refuses_repeated_names=name in _REFUSING_REPEATED_NAMES,
            needs_lateral_keyword=name in ("athena", "bigquery", "postgres", "presto", "trino"),
            weighs_sources_first=name in ("duckdb", "postgres"),
            prefers_join_keys=name != "postgres",
            refuses_wide_values=name not in ("athena", "clickhouse", "dialect", "presto", "trino"),
            refuses_ungrouped_columns=name not in ("clickhouse", "dialect", "mysql", "sqlite"),
            groups_by_primary_keys=name == "postgres",
            ignores_spare_cte_names=name == "duckdb",
            ignores_missing_renames=name == "duckdb",
            ignores_missing_exclusions=name == "clickhouse",
        )
