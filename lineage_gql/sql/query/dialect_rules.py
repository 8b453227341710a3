"""Where dialects differ in what a name in a query means."""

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
HIERARCHY_COLUMNS = {"level", "connect_by_isleaf", "connect_by_iscycle"}  # which CONNECT BY adds
MOST_QUALIFIERS = 3  # database, schema and table
_WITHOUT_EARLY_ALIASES = {"athena", "bigquery", "fabric", "oracle", "postgres", "presto", "trino", "tsql"}
_WITH_RECURSIVE_KEYWORD = {"bigquery", "databricks", "duckdb", "mysql", "postgres", "redshift", "spark", "trino"}
_WITHOUT_DOTTED_FIELDS = {"fabric", "mysql", "oracle", "postgres", "snowflake", "sqlite", "tsql"}
_REFUSING_REPEATED_NAMES = {"athena", "bigquery", "duckdb", "postgres", "presto", "redshift", "snowflake", "trino"}


class DialectRules:
    """One dialect's rules. "dialect" is the name of sqlglot's generic one, which is used where none is given."""

    def __init__(self, dialect: Dialect) -> None:
        self.engine = name = type(dialect).__name__.lower()
        pseudo_columns = {*map(str.lower, dialect.PSEUDOCOLUMNS), *_PSEUDO_COLUMNS.get(name, "").split()}
        self.pseudo_columns = pseudo_columns - HIERARCHY_COLUMNS  # which every table has, and none declares
        # WHERE, ON and the select list may name a result column
        self.has_early_aliases = name not in _WITHOUT_EARLY_ALIASES
        self.groups_by_alias_first = name == "bigquery"
        self.aliases_hide_columns = name == "clickhouse"  # in every clause
        # a table's name stands for its row
        self.has_row_values = dialect.TABLES_REFERENCEABLE_AS_COLUMNS or name == "dialect"
        self.has_method_calls = name == "duckdb"  # name.upper()
        self.unnests_fields = dialect.UNNEST_COLUMN_ONLY  # the fields of an unnested struct are columns
        self.needs_recursive_keyword = name in _WITH_RECURSIVE_KEYWORD
        self.puts_join_keys_first = name not in ("clickhouse", "duckdb", "sqlite")  # in a * over USING
        self.needs_natural_key = name == "duckdb"  # a NATURAL JOIN with no common column fails
        self.numbers_repeated_names = name == "duckdb"  # a second x becomes x_1
        self.unites_same_names_only = name == "bigquery"  # UNION BY NAME fails unless both sides have the same columns
        self.has_dotted_fields = name not in _WITHOUT_DOTTED_FIELDS  # a.b may be a field of the column a
        self.has_packages = name == "oracle"  # a.b may be a call
        self.has_bare_date_parts = name not in ("duckdb", "postgres", "sqlite")  # dateadd(day, ...)
        self.has_double_quoted_strings = name in ("dialect", "sqlite")  # "x" is a string if there is no such column
        # the select list may name a result column that comes later
        self.has_forward_aliases = name in ("clickhouse", "dialect", "snowflake", "teradata")
        self.looks_past_inner_tables = name != "postgres"  # t.x may be an outer t's, if the inner t has no x
        self.binds_unused_ctes = name in ("athena", "postgres", "presto", "trino")
        self.refuses_ambiguous_names = name != "clickhouse"
        self.refuses_repeated_names = name in _REFUSING_REPEATED_NAMES  # x cannot be named if a subquery has two
        # for a subquery to read the tables beside it
        self.needs_lateral_keyword = name in ("athena", "bigquery", "postgres", "presto", "trino")
        # a name that two sources have is ambiguous, although a result column has it
        self.weighs_sources_first = name in ("duckdb", "postgres")
        # the column that USING makes is meant, although a further table has one too
        self.prefers_join_keys = name != "postgres"
        # a subquery that stands for a value must have one column
        self.refuses_wide_values = name not in ("athena", "clickhouse", "dialect", "presto", "trino")
        self.refuses_ungrouped_columns = name not in ("clickhouse", "dialect", "mysql", "sqlite")
        self.groups_by_primary_keys = name == "postgres"  # which lets the table's other columns be selected
        self.ignores_spare_cte_names = name == "duckdb"  # WITH q(a, b) may have one column
        self.ignores_missing_renames = name == "duckdb"  # in * RENAME
        self.ignores_missing_exclusions = name == "clickhouse"  # in * EXCEPT and * REPLACE
        self.names_casts_by_operand = name in ("postgres", "redshift")  # a::int is called a
        self.has_implicit_lateral = name in ("dialect", "duckdb")  # a subquery in FROM sees the tables before it
        self.allows_bare_columns_in_aggregates = name in ("mysql", "sqlite")
        self.has_users_row_makers = name in ("hive", "postgres")  # any unknown function may return several rows
