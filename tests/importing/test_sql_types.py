"""Types through a query, and the uses of them that are refused, judged by DuckDB and PostgreSQL."""

from itertools import product

import pytest

from lineage_gql.model.names import TableName
from lineage_gql.sql.dialects import dialect_named
from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.type_check import check_types
from lineage_gql.sql.types import family, widens
from tests.support import sql_engines

pytestmark = pytest.mark.slow

# The text of each is one that the other types can read, so that only types and never data make a query fail.
VALUES = {
    "int": "1",
    "numeric(9, 2)": "1",
    "double precision": "1",
    "varchar": "null",
    "date": "'2024-01-02'",
    "timestamp": "'2024-01-02'",
    "boolean": "true",
    "uuid": "'00000000-0000-0000-0000-000000000001'",
}
OF_ONE = """
sum(x); avg(x); max(x); sum(distinct x); sum(x) over (); stddev(x); round(x); round(x, 2); abs(x); floor(x); -x; x * 2
x / 2; x % 2; x + 1; 1 - x; x + interval '1 day'; date_trunc('month', x); extract(year from x); date_part('year', x)
lower(x); trim(x); length(x); substring(x, 1, 2); replace(x, 'a', 'b'); split_part(x, 'a', 1); md5(x); left(x, 1)
x like 'a%'; x not ilike 'a%'; x || 'a'; concat(x, 'a'); string_agg(x, ','); count(x); x is null; x = 'word'; x > 1
x in ('word', 'other'); coalesce(x, 0); coalesce(x, null); case when x then 1 end; not x
case x when 1 then 2 end; x between 1 and 2; x < current_date; cast(x as varchar); cast(x as date); bool_or(x)
sum(case when true then x else 0 end); lower(cast(x as varchar)); sum(length(cast(x as varchar))); nullif(x, 0)
"""
OWN = {
    "duckdb": "year(x); strftime(x, '%Y'); date_diff('day', x, x); if(x, 1, 2); try_cast(x as date); strptime(x, '%Y')",
    "postgres": "to_char(x, 'YYYY'); x ~ 'a'; to_date(x, 'YYYY'); initcap(x); coalesce(x, 'word')",
}
THROUGH = [
    "with q as (select * from t), r as (select x as k from q) select sum(k) from r",
    "select lower(k) from (select max(x) as k from t) q",
    "select 1 from t where x",
    "select k * 2 from (select x as k from t union all select null) q",
    "select (select x from t) * 2",
    "with recursive q as (select x, 1 as n from t union all select x, n + 1 from q where n < 2) select sum(x) from q",
    "with q as (select sum(x) from t) select 1",
]
OF_TWO = [
    *(f"select {value} from t" for value in ["x = y", "x < y", "coalesce(x, y)", "greatest(x, y)", "x + y", "x - y"]),
    "select case when true then x else y end from t",
    "select x from t union all select y from t",
    "select x in (select y from t) from t",
    "select 1 from t join (select y as x from t) q using (x)",
]


def typed(sql, dialect, **types):
    dialect = dialect_named(dialect)
    return check_types(dialect.parse(sql)[0], dialect, lambda table: types if table.table == "t" else None)


def misjudged(engine, queries, **types):
    """Return the queries in which a clash is found if and only if the engine runs them."""
    row = f"insert into t values ({', '.join(VALUES[type_text] for type_text in types.values())})"
    refusals = engine.refusals({"t": types}, queries, row)
    return [
        (query, *types.values(), refusal)
        for query, refusal in zip(queries, refusals, strict=True)
        if bool(typed(query, engine.dialect, **types).clashes) != bool(refusal)
    ]


@pytest.fixture(params=["duckdb", "postgres"])
def engine(request):
    return sql_engines.for_test(request)


def test_a_use_of_one_column_clashes_where_the_engine_refuses_it(engine):
    values = f"{OF_ONE.strip()}\n{OWN[engine.dialect]}".replace("\n", ";").split(";")
    queries = [*(f"select {value} from t" for value in values), *THROUGH]
    assert [wrong for x in VALUES for wrong in misjudged(engine, queries, x=x)] == []


def test_two_columns_clash_where_the_engine_refuses_them(engine):
    assert [wrong for x, y in product(VALUES, VALUES) for wrong in misjudged(engine, OF_TWO, x=x, y=y)] == []


def test_a_clash_names_the_real_column_whatever_it_is_called():
    found = typed("with q as (select Amount as k from t) select sum(z.k) from q z", "duckdb", AMOUNT="text")
    assert found.clashes == [Failure("sums amount (text)", "amount", (TableName(None, None, "t"),))]


def test_the_types_of_the_result_are_told_where_they_can_be():
    sql = "select *, y::date d, count(*) over () n, y || 'a' s, 'a' w, my_function(x) f, null e, x > 1 b from t"
    columns = {"x": "int", "y": "text", "d": "DATE", "n": "BIGINT", "s": "TEXT", "w": "TEXT", "b": "BOOLEAN"}
    assert typed(sql, "postgres", x="int", y="text", z=None)[:2] == (columns, [])


@pytest.mark.parametrize("dialect", ["snowflake", "mysql", "spark", "sqlite", "redshift", None])
def test_an_engine_that_converts_has_no_clash_of_text_and_numbers(dialect):
    sql = "select sum(y), lower(x), coalesce(x, y) from t where x = y and x like '1%' group by 2, 3"
    assert typed(sql, dialect, x="int", y="varchar").clashes == []


def test_unknown_tables_and_missing_columns_have_no_types():
    assert typed("select sum(a) s, t.k from t, other", "postgres", x="text")[:2] == ({}, [])


def test_a_long_sum_is_followed_and_the_query_is_left_as_it_was():
    dialect = dialect_named("bigquery")
    [query] = dialect.parse(f"select {' + '.join(['x'] * 2000)} s, (select 1 from t.y) k from t")
    before = query.sql(dialect)
    assert check_types(query, dialect, lambda _: {"x": "INT64", "y": "ARRAY<INT64>"}).columns["s"] == "INT64"
    assert query.sql(dialect) == before


@pytest.mark.parametrize(
    ("dialect", "type_text", "expected"),
    [
        ("postgres", "character varying(20)", "text"),
        ("postgres", "timestamp without time zone", "time"),
        ("postgres", "integer[]", "array"),
        ("snowflake", "NUMBER(38,0)", "number"),
        ("snowflake", "TIMESTAMP_NTZ", "time"),
        ("snowflake", "VARIANT", None),
        ("bigquery", "BOOL", "boolean"),
        ("duckdb", "HUGEINT", "number"),
        ("duckdb", "my type'", None),
        ("postgres", "USER-DEFINED", None),
        ("duckdb", " ", None),
        ("duckdb", None, None),
    ],
)
def test_a_type_has_a_family(dialect, type_text, expected):
    assert family(type_text, dialect_named(dialect)) == expected


@pytest.mark.parametrize(
    ("dialect", "narrow", "wide"),
    [
        ("postgres", "int", "bigint"),
        ("postgres", "smallint", "serial"),
        ("postgres", "varchar(10)", "character varying(20)"),
        ("postgres", "varchar(10)", "text"),
        ("postgres", "varchar(10)", "varchar"),
        ("postgres", "numeric(8,2)", "numeric(12,4)"),
        ("postgres", "numeric(8,2)", "numeric"),
        ("postgres", "real", "double precision"),
        ("postgres", "timestamp(3)", "timestamp"),
        ("mysql", "int unsigned", "bigint"),
        ("mysql", "text", "longtext"),
        ("tsql", "nvarchar(50)", "nvarchar(max)"),
        ("tsql", "varchar(50)", "nvarchar(50)"),
        ("snowflake", "number(10,2)", "number(38,2)"),
        ("duckdb", "integer", "hugeint"),
        (None, "integer", "bigint"),
    ],
)
def test_a_type_widens_one_way_only(dialect, narrow, wide):
    assert widens(narrow, wide, dialect_named(dialect))
    assert not widens(wide, narrow, dialect_named(dialect))


@pytest.mark.parametrize(
    ("dialect", "old", "new"),
    [
        ("postgres", "int", "numeric"),
        ("postgres", "int", "text"),
        ("postgres", "numeric(8,2)", "numeric(8,4)"),
        ("postgres", "numeric(8,2)", "numeric(20,1)"),
        ("postgres", "int[]", "bigint[]"),
        ("postgres", "date", "timestamp"),
        ("postgres", None, "bigint"),
        ("mysql", "int", "bigint unsigned"),
        ("tsql", "varchar(50)", "varchar"),
        ("tsql", "varchar(50)", "text"),
        ("redshift", "varchar(500)", "text"),
    ],
)
def test_a_type_that_loses_values_or_uses_does_not_widen(dialect, old, new):
    assert not widens(old, new, dialect_named(dialect))
