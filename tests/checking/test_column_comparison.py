"""One test of whether two types are the same: judged by the engines, and shared by both checks and history."""

import json
from itertools import combinations

import asyncpg
import duckdb
import pytest

from lineage_gql.sql.comparison import ColumnDefinition, compare_columns
from lineage_gql.sql.dialects import dialect_named
from lineage_gql.sql.types import differ_in_family, is_same_type
from tests.support.history import changes, mark
from tests.support.postgres import run_apart
from tests.support.projects import SHOP_CATALOG, Shop

IN_BOTH = """
int; int4; INTEGER; int2; smallint; int8; bigint; real; float4; float; float8; double precision; float(10); float(24)
float(25); numeric; decimal; dec; numeric(10); DECIMAL (10, 0); numeric(10,2); numeric(18,3); text; varchar
character varying; varchar(20); character varying(20); varchar(30); char; character; char(1); char(3); character(3)
bpchar; bpchar(3); bool; boolean; uuid; date; time; time without time zone; timetz; time with time zone; timestamp
timestamp without time zone; timestamptz; timestamp with time zone; timestamp(3); interval; json; bytea; bit
int[]; int4[]; bigint[]; text[]; varchar(20)[]; character varying(20)[]; timestamptz[]; timestamp with time zone[]
"""
IN_POSTGRES = """
serial; serial4; bigserial; serial8; smallserial; jsonb; inet; cidr; money; name; oid; xml; tsvector; bit(1); bit(3)
bit varying; varbit; bit varying(3); varbit(3); timestamptz(3); timestamp(3) with time zone; interval day; int4range
timestamp(3) without time zone; int[][]; int[3]; integer array; pg_catalog.int4; "char"; char varying(20)
"""
IN_DUCKDB = """
tinyint; int1; int16; int32; int64; long; short; signed; hugeint; int128; utinyint; uinteger; ubigint; double; string
logical; datetime; timestamp_ms; timestamp_ns; blob; varbinary; int[3]; int[][]; struct(a int); struct(a integer)
struct(b int); struct(a bigint); map(text, int); map(varchar, int4); map(int, text)
"""
# These err on the safe side: the engine drops or renames a size or a dimension that was written.
TAKEN_FOR_A_CHANGE = {"Postgres": {"int[][]", "int[3]"}, "DuckDB": {"timestamp(3)"}}


def spellings(*texts):
    return [spelling.strip() for text in texts for spelling in text.strip().replace("\n", ";").split(";")]


def declared(types):
    return f"create temporary table t ({', '.join(f'c{n} {spelling}' for n, spelling in enumerate(types))})"


async def listed_by_postgres(url, types):
    connection = await asyncpg.connect(url)
    try:
        await connection.execute(declared(types))
        sql = "select format_type(atttypid, atttypmod) from pg_attribute where attrelid = 't'::regclass and attnum > 0"
        return [name for (name,) in await connection.fetch(f"{sql} order by attnum")]
    finally:
        await connection.close()


@pytest.fixture(params=["duckdb", "postgres"])
def engine(request):
    """Return an engine's dialect, and what its catalog calls each spelling."""
    if request.param == "postgres":
        types = spellings(IN_BOTH, IN_POSTGRES)
        names = run_apart(listed_by_postgres(request.getfixturevalue("postgres_url"), types))
    else:
        types = spellings(IN_BOTH, IN_DUCKDB)
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
            names = [row[1] for row in connection.execute(f"{declared(types)}; describe t").fetchall()]
    listed = dict(zip(types, names, strict=True))
    return dialect_named(request.param), listed | {name: name for name in names}


def test_two_types_are_the_same_where_the_engine_says_so(engine):
    dialect, listed = engine
    assert [(a, b) for a, b in combinations(listed, 2) if is_same_type(a, b, dialect) and listed[a] != listed[b]] == []
    unmatched = {spelling for spelling, name in listed.items() if not is_same_type(spelling, name, dialect)}
    assert unmatched == TAKEN_FOR_A_CHANGE[type(dialect).__name__]


def test_with_no_dialect_no_change_of_type_is_missed(engine):
    _, listed = engine
    assert [(a, b) for a, b in combinations(listed, 2) if is_same_type(a, b) and listed[a] != listed[b]] == []


def test_two_spellings_of_a_type_are_of_one_family(engine):
    dialect, listed = engine
    assert [spelling for spelling, name in listed.items() if differ_in_family(spelling, name, dialect)] == []


@pytest.mark.parametrize(
    ("one", "other", "dialect", "is_same"),
    [
        ("int8", "bigint", None, True),
        ("Int8", "Int64", None, False),
        ("int8", "tinyint", None, False),
        ("float", "double", None, False),
        ("timestamp", "timestamp_ntz", None, False),
        ("struct<a:int>", "STRUCT<a: integer>", None, True),
        ("struct<a:int>", "struct<a:bigint>", None, False),
        ("Nullable(String)", "String", None, False),
        ("Nullable(String)", "String", "clickhouse", False),
        ("int", "int unsigned", "mysql", False),
        ("enum('a')", "enum('b')", "mysql", False),
        ("datetime2", "datetimeoffset", "tsql", False),
        ("time", "time with time zone", "trino", False),
        ("float(10)", "float(20)", "oracle", False),
        ("INT64", "integer", "bigquery", True),
        ("mood", "MOOD", "postgres", True),
        ("mood", "colour", "postgres", False),
        ("int; drop", "int", None, False),
        ("array<" * 2000, "int", None, False),
        (None, None, None, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_spellings_that_no_engine_here_can_judge(one, other, dialect, is_same):
    assert is_same_type(one, other, dialect and dialect_named(dialect)) == is_same


def test_each_kind_of_difference_is_found():
    before = [
        *(ColumnDefinition(name, digest=name) for name in ("gone", "old_name", "recomputed", "cast")),
        *(ColumnDefinition(name, "int") for name in ("to_text", "exact", "loose")),
    ]
    after = [
        *(ColumnDefinition(name, "bigint") for name in ("loose", "exact")),
        ColumnDefinition("to_text", "text"),
        ColumnDefinition("new_name", digest="old_name"),
        ColumnDefinition("recomputed", digest="other"),
        ColumnDefinition("cast", digest="other", cast="DATE", uncast="cast"),
        ColumnDefinition("new"),
    ]
    assert list(compare_columns(before, after, exactly_typed={"exact"})) == [
        ("COLUMN_REMOVED", "gone", None),
        ("COLUMN_RENAMED", "old_name", "new_name"),
        ("COLUMN_LOGIC_CHANGED", "recomputed", None),
        ("COLUMN_RETYPED", "cast", "DATE"),
        ("COLUMN_RETYPED", "to_text", "text"),
        ("COLUMN_RETYPED", "exact", "bigint"),
        ("COLUMN_ADDED", "new", None),
        ("COLUMNS_REORDERED", None, None),
    ]


@pytest.mark.parametrize(
    ("old", "new", "is_retyped"),
    [
        ("int4", "INTEGER", False),
        ("bool", "boolean", False),
        ("timestamp with time zone", "timestamptz", False),
        ("character varying(20)", "VARCHAR(20)", False),
        ("bpchar(3)", "character(3)", False),
        ("int", "bigint", True),
        ("bpchar(3)", "int", True),
        ("boolean", "uuid", True),
        ("uuid", "text", True),
        ("timestamp", "timestamptz", True),
    ],
)
def test_both_checks_and_history_agree_on_a_retype(api, clock, cli, cli_alone, tmp_path, old, new, is_retyped):
    def retypes(found):
        return any(change["kind"] == "COLUMN_RETYPED" for change in found)

    def checked(run, *arguments):
        return json.loads(run("check", *arguments, "--format", "json"))["changes"]

    def project(name, spelling):
        shop = Shop().replace("stg_orders", "status,", f"cast(status as {spelling}) as status,")
        return shop.write(tmp_path / name, catalog=SHOP_CATALOG)

    by_dbt = checked(cli_alone, "dbt", project("head", new), "--base", project("base", old))
    api.node("table/t", columns=[{"name": "x", "type": old}])
    (tmp_path / "m.sql").write_text(f"alter table t alter x type {new}")
    by_sql = checked(cli, "sql", tmp_path / "m.sql", "--dialect", "postgres")
    since = mark(clock)
    api.node("table/t", columns=[{"name": "x", "type": new}])
    assert [retypes(found) for found in (by_dbt, by_sql, changes(api, since=since))] == [is_retyped] * 3
