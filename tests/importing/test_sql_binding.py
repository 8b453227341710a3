"""Whether a query binds, judged by DuckDB and PostgreSQL."""

import json
import re

import pytest

from lineage_gql import demo
from lineage_gql.importers.dbt import artifacts
from lineage_gql.importers.dbt.project import read_project
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName
from lineage_gql.sql.dialects import dialect_named
from lineage_gql.sql.query.analysis import analyse, mappings_by_table
from lineage_gql.sql.query.findings import Failure
from tests.support import sql_engines, sql_projects
from tests.support.shared import shared_path

pytestmark = pytest.mark.slow

TABLES = {"s": ["a", "b", "c"], "u": ["a", "d"], "w": ["e", "year"]}
S, U = TableName(None, None, "s"), TableName(None, None, "u")
# Each is tried on the tables as they are, without each column, and with each name added to each table that lacks it.
COMMON = """
select a, s.b from s where c > 1
select x.a from s
select x.* from s
select s.a from s as x
select a as a, cast(b as int) as b from s
select b as k, k + 1 as m from s
select k + 1 as m, b as k from s
select b as k from s where k > 1
select b as c, c as b from s
select max(b) as c from s where c > 1
select b + 1 as k from s order by k
select b from s order by c
select b, d from s join u on s.a = u.a
select b from s join u on c = d
select s.a from s join u on s.a = u.a order by a
select s.a from s join u on s.a = u.a group by a
select s.a as a from s join u on s.a = u.a where a > 1
select s.b from s join u on s.a = u.a order by c
select s.a as a, a + 1 as k from s, u
select s.a as a from s, u order by a
select a, b from s join u using (a)
select a from s join u using (a) join w on e = d
select b from s join u on b = d join w using (e)
select 1 as k from s cross join w join u using (a)
select a from s natural join u
select b from (s join u on s.a = u.a) join w on d = e
select b from s, w where e = c
select b from s where exists (select 1 from u where d = b)
select b from s where exists (select 1 from u s where s.c = 1)
select (select max(d) from u where u.a = s.a) as k from s
select (select max(b) from u) as k from s
select (select * from u limit 1) as k
select b from s where a in (select * from u)
select b from s where a = any (select d from u)
select b from s where a > (select max(d) from u)
select k from s, (select d as k from u) q
select k from s, lateral (select b + d as k from u) q
with q as (select * from s), r as (select * from q) select b from r
with q as (select a from s) select b from q
with q as (select b from s) select d from u
with q as (select b from s), r as (select * from q) select d from u
with q as (select * from s join u on s.a = u.a) select b from q
with q as (select s.*, d from s join u on s.a = u.a) select q.d from q
with q (x, y, z) as (select * from s) select x from q
select x from (select * from s) q (x, y, z)
select x from s q (x, y, z)
with recursive q as (select a, 1 as n from s union all select a, n + 1 from q where n < 3) select n from q
with recursive q (n) as (select b from s union all select m + 1 from q) select n from q
select * from u union all select * from w
select a, b from s union select * from u
select a from s union all select e from w order by 2
select * from u order by 2
select a, count(*) as n from s group by 3
select sum(a) over (partition by b order by c) as k from s
select sum(a) over x as k from s window x as (partition by b)
select sum(a) filter (where b > 1) as k from s
select distinct on (b) a from s
select year, extract(year from current_date) as k, current_user as who, current_schema as place from w
select abs(year) as k from w
select n, b from s, generate_series(1, 3) g (n)
select x, b from s, unnest(array[1, 2]) g (x)
select x, b from s, (values (1, 2)) g (x, y)
select s from s
with q as (select * from s) select a, b, sum(c) as k from q group by 1
with q as (select * from s) select a, b + 1 as k from q group by a, k
with q as (select * from s) select q.a, coalesce(b, 0) as k, count(*) as n from q group by rollup (a, b)
with q as (select * from s) select *, count(*) as n from q group by a, b, c
with q as (select * from s) select a, sum(b) as k from q
with q as (select * from s) select a, sum(b) over () as k from q
"""
OWN = {
    "duckdb": """
select * exclude (b) from s
select * exclude (u.d) from s, u
select * replace (a + 1 as b) from s
select * rename (b as k) from s
select b from (select * exclude (b) from s)
select f from (select unnest({'f': a}) from s)
select [y + c for y in [1]] as m from s
select list_transform([a], lambda x: x + b) as k from s
select r.f from (select {'f': a} as r from s)
select a from s qualify row_number() over (partition by b) = 1
select a + 1 as k, sum(b) over x as m from s window x as (order by k)
select a, sum(b) as k from s group by all order by all
select d from (select * from s union all by name select * from u)
select b from s semi join u on c = d
select one, c from s pivot (sum(a) for b in (1 as one))
select "1" from s pivot (sum(a) for b in (1))
from s select b
""",
    "postgres": """
select ctid, b from s
select ordinality from s, unnest(array[a]) with ordinality g (x)
select make_interval(days => a) as k from s
select normalize('x', nfc) as k, b from s
""",
}
# Of these, some failures go unreported, since another engine, key or name would let them bind.
DOUBTFUL = """
select b from s where (a, b) in (select a, d from u)
select s.a as a from s, u group by s.a having max(a) > 1
select sum(b) as k from s group by a having k > 1
select sum(b) as c from s group by a having max(c) > 1
select b + 1 as k from s order by k + 1
select count from (select count(*) from s) q
(select a from s) order by b
select * from u except select * from w order by d
select b from s where (a, b) in (select * from u)
select 1 as k from s, u join w on a = e
select 1 as k from s, w join u using (a)
select * from u group by 1, 2
select a from (select columns('a|x') from s)
select a.abs() as k, rowid from s
select value, b from s, jsonb_each('{}') g (k)
"""


def failures_of(sql, dialect, tables=TABLES):
    return _analysed(sql, dialect, tables).failures


def _analysed(sql, dialect, tables=TABLES):
    dialect = dialect_named(dialect)
    return analyse(dialect.parse(sql)[0], dialect, lambda name: tables.get(name.table), TableName(None, None, ""))


def _of_integers(tables):
    return {table: dict.fromkeys(columns, "int") for table, columns in tables.items()}


def variations(tables):
    yield tables
    names = sorted({column for columns in tables.values() for column in columns})
    for table, columns in tables.items():
        for name in names:
            yield tables | {table: [c for c in columns if c != name] if name in columns else [*columns, name]}


@pytest.fixture(params=["duckdb", "postgres"])
def engine(request):
    return sql_engines.for_test(request)


def test_a_query_fails_exactly_where_the_engine_refuses_it(engine):
    sure = [*COMMON.strip().splitlines(), *OWN[engine.dialect].strip().splitlines()]
    wrong = {}
    for tables in variations(TABLES):
        changed = {table for table in TABLES if tables[table] != TABLES[table]}
        queries = [query for query in [*sure, *DOUBTFUL.strip().splitlines()] if changed <= set(re.split(r"\W", query))]
        for query, refusal in zip(queries, engine.refusals(_of_integers(tables), queries), strict=True):
            if refusal and query not in sure:
                continue
            if bool(failures := failures_of(query, engine.dialect, tables)) != bool(refusal):
                wrong.setdefault(query, (tables, refusal, failures))
    assert wrong == {}


@pytest.mark.parametrize("template", sql_projects.QUERIES)
def test_each_query_of_the_generated_projects_fails_exactly_where_duckdb_refuses_it(template):
    engine = sql_engines.DuckDb()
    query = template.format(s="s", t="t", s1="a", s2="b", s3="c", t1="a", t2="d", t3="e", new="n")
    for tables in variations({"s": ["a", "b", "c"], "t": ["a", "d", "e"]}):
        [refusal] = engine.refusals(_of_integers(tables), [query])
        assert bool(failures_of(query, "duckdb", tables)) == bool(refusal), (tables, refusal)


@pytest.mark.parametrize(
    ("sql", "failure"),
    [
        ("select X.Status from s x", Failure("names the column status, which is not there", "status", (S,))),
        (
            "with q as (select * from s) select k from q, u",
            Failure("names the column k, which is not there", "k", (S, U)),
        ),
        ("with q as (select a from s) select b from q", Failure("names the column b, which is not there", "b")),
        ("select b from (select * exclude (b) from s)", Failure("names the column b, which is not there", "b")),
        ("select a from s, u, w", Failure("names a, which is ambiguous between two of its tables", "a", (S, U))),
        ("select x.a from s", Failure("names the column a of a table that is not there", "a")),
        ("select * from s union select * from u", Failure("unites 3 columns with 2", None, (S, U))),
        ("select 1 from u q (x, y, z)", Failure("gives 3 names to 2 columns", None, (U,))),
        ("select a from s order by 2", Failure("groups or sorts by position 2 of 1 column")),
        ("select 1 from s where a in (select a, d from u)", Failure("has a subquery of 2 columns in place of 1")),
        ("select a, b from s group by 1", Failure("selects b, which is neither grouped nor aggregated", "b", (S,))),
    ],
)
def test_a_failure_names_the_column_and_its_tables(sql, failure):
    assert failures_of(sql, "snowflake") == [failure]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("duckdb", "select k from s, unknown"),
        ("duckdb", "select a from (select * from unknown) union select * from unknown order by k"),
        ("duckdb", "select list_transform(a, x -> x + b) from s, read_csv('f', header = true)"),
        ("postgres", "select s.a, s.b from s group by a"),  # a may be the primary key
        ("mysql", "select a, b, @k from s group by a"),
        ("sqlite", 'select "word", a, max(b) from s'),
        ("clickhouse", "select k + 1, b as k, a from s, u"),
        ("snowflake", "select dateadd(day, 1, a), my_diff(month, a, b), last_day(a, week), ids.nextval from s"),
        ("snowflake", "select split(a, ',') as k, f.value from s, lateral flatten(input => k) f"),
        (
            "snowflake",
            "select k from s match_recognize (order by a measures count(*) as k pattern (x) define x as true)",
        ),
        ("snowflake", "select a:k.m, filter(b, x -> x > 1) from s"),
        ("snowflake", "select level, a from s start with b = 1 connect by b = prior c"),
        ("bigquery", "select date_trunc(a, week(monday)), date_diff(a, b, isoweek), c.k, _partitiontime from s"),
        ("bigquery", "select k, x from s, unnest(a) as x with offset"),
        ("redshift", "select datediff(day, a, sysdate), convert(int, b), user from s"),
        (
            "spark",
            "select x, transform(a, (y, i) -> y.k + i), _metadata.file_path from s lateral view explode(b) t as x",
        ),
        ("tsql", "select k = a, datepart(wk, b), convert(varchar, c), system_user from s order by k"),
        ("oracle", "select dbms_random.value, rownum, sysdate from s"),
    ],
)
def test_what_may_bind_is_no_failure(dialect, sql):
    assert failures_of(sql, dialect) == []


@pytest.mark.parametrize("sql", ["select k from s", "select s.k from s", "with q as (select * from s) select k from q"])
def test_a_missing_column_is_mapped_from_the_only_table_that_could_have_it(sql):
    assert mappings_by_table(_analysed(sql, "duckdb"))[S] == [ColumnMapping.of("k", "k", None, Binding.NAMED)]


@pytest.mark.parametrize("name", ["shop", "fivetran_zendesk", "jaffle_v12_dbt1.12", "recce_base", "recce_pr2"])
def test_no_model_of_a_real_project_fails(name):
    folder = demo.FOLDER if name == "shop" else shared_path(f"data/dbt/{name}")
    manifest, catalog = (json.loads((folder / f"{kind}.json").read_text()) for kind in ("manifest", "catalog"))
    project = read_project(artifacts.read_manifest(manifest), artifacts.read_catalog(catalog))
    models = [project.entries[key] for key in project.lineages if project.entries[key].compiled_code]
    assert models
    assert [(model.name, *failure) for model in models for failure in project.tables.analyse(model).failures] == []
