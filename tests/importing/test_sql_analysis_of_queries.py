"""How one query binds its sources' columns. The results are model-labelled.

`s.a>x` is a mapping, `s.a>` an indirect use and `s.a>?` an unused one. A binding other than NAMED follows a colon.
"""

import duckdb
import pytest

from lineage_gql.model.names import TableName
from lineage_gql.sql.dialects import dialect_named
from lineage_gql.sql.query.analysis import analyse, mappings_by_table

STORED = {"s": "a b c", "u": "a d", "w": "e f", "hits": "id device device.os"}
SUFFIXES = {"NAMED": "", "STAR": ":star", "FIXED_STAR": ":fixed", "WHOLE_ROW": ":row"}
STARS = [
    ("select * from u", "u.a>a:star u.d>d:star"),
    ("select * from hits", "hits.id>id:star hits.device>device:star"),
    ("with q as (select * from u) select * from q where d", "u.a>a:star u.d>d u.d>"),
    ("select * exclude (a) from u", "u.a>? u.d>d:star"),
    ("select * replace (0 as a) from u", "u.a>? u.d>d:star"),
    ("select * rename (a as k) from u", "u.a>k u.d>d:star"),
    ("select * exclude (u.a, b, c) from s, u", "s.a>a:star s.b>? s.c>? u.a>? u.d>d:star"),
    ("select * exclude (b, c) from s join u using (a)", "s.a>a u.a>a s.a> u.a> s.b>? s.c>? u.d>d:star"),
    ("select * from u semi join w on e = d", "u.a>a:star u.d>d u.d> w.e>"),
    ("select distinct * from u", "u.a>a:star u.d>d:star u.a>:row u.d>:row"),
    ("select to_json(u) j from u", "u.a>j:row u.d>j:row"),
    ("select * from u union all select * from w", "u.a>a:fixed u.d>d:fixed w.e>a:fixed w.f>d:fixed"),
    ("select * from u union all select * from u", "u.a>a:star u.d>d:star"),
    ("select * from u union all by name select * exclude (b, c) from s", "u.a>a:row s.a>a:row u.d>d:star s.b>? s.c>?"),
    ("select 1 k from (select * from u) q(p)", "u.a>?:fixed"),
    ("select 1 k from w where (e, f) in (select * from u)", "w.e> w.f> u.a>:fixed u.d>:fixed"),
    ("select * from u order by 2", "u.a>a:fixed u.d>d:fixed"),
    ("select * from u order by 1", "u.a>a:star u.d>d:star"),
    ("select * from new", "new.*>*:star"),
    ("with q as (select n.*, d from new n, u) select * from q where k", "new.*>*:star u.d>d new.k>"),
    ("select * replace (j + 1 as k) rename (m as n) from new", "new.*>*:star new.j>k new.k>? new.m>n"),
    ("select k from (select distinct * from new)", "new.k>k new.*>:row"),
    ("select to_json(n) j from new n", "new.*>j:row"),
    ("select * from new union all by name select * from old", "new.*>*:star old.*>*:star"),
]
NAMES = [
    ("snowflake", "select y as x from new where x > 1", "new.y>x new.x> new.y>"),
    ("postgres", "select y as x from new where x > 1", "new.y>x new.x>"),
    ("duckdb", "select b as a from s where a > 1", "s.b>a s.a>"),
    ("duckdb", "select b as k from s where k > 1", "s.b>k s.b>"),
    ("duckdb", "select max(b) as a from s group by a", "s.b>a s.a>"),
    ("duckdb", "select b as a from s order by a limit 1", "s.b>a s.b>"),
    ("bigquery", "select b as a from s group by a", "s.b>a s.b>"),
    ("clickhouse", "with b + 1 as k select k as m from s", "s.b>m"),
    ("clickhouse", "select e from s array join b as e", "s.b>e s.b>"),
    ("snowflake", "select lower(y) k, count(*) n from new group by k having n > 1", "new.y>k new.y>"),
    ("snowflake", "select sum(y) x from new group by k having max(x) > 1", "new.y>x new.k> new.x> new.y>"),
    ("snowflake", "select rank() over (order by y) n from new qualify n = 1", "new.y>n new.y>"),
    ("snowflake", "select y as x from new qualify rank() over (order by x) = 1", "new.y>x new.x> new.y>"),
    ("snowflake", "select b + 1 as k from s join w on k = e", "s.b>k s.b> w.e>"),
    ("snowflake", "select status from status", "status.status>status"),
    (
        "postgres",
        "select sum(a) over y n from s window x as (partition by b), y as (x order by c)",
        "s.a>n s.b>n s.c>n",
    ),
    ("postgres", "select x.s.a, y.s.b from x.s, y.s", "s.a>a s.b>b"),
    ("postgres", "select d from (s join u on b = d) order by s.c limit 1", "u.d>d s.b> u.d> s.c>"),
    ("postgres", "select n from s, unnest(b) with ordinality q(e, n)", "s.b>n s.b>"),
    ("postgres", "select a from s group by rollup (1, b)", "s.a>a s.a> s.b>"),
    ("postgres", "select a from s for update of s", "s.a>a"),
    ("postgres", "select a from (select a from s order by b) q", "s.a>a s.b>?"),
    ("postgres", "select a from (select a from s order by b) q limit 1", "s.a>a s.b>"),
    ("oracle", "select a from (select a from s order by b) where rownum < 2", "s.a>a s.b>"),
    ("oracle", "select level l, a from s connect by prior a = b", "s.a>a s.a> s.b>"),
    ("snowflake", "select level from new", "new.level>level"),
    ("snowflake", "select a, metadata$action k from s", "s.a>a"),
    ("postgres", "select a from s where s.ctid > xmin", "s.a>a"),
    ("trino", 'select a, "$path" p from s', "s.a>a"),
    ("databricks", "select _metadata.file_path p, k from new", "new.k>k"),
    ("redshift", "select *, 1 k exclude (a) from u", "u.a>? u.d>d:star"),
    ("duckdb", "select [x + a for x in b] l, list_transform(c, x -> x.k) m from s", "s.a>l s.b>l s.c>m"),
    ("duckdb", "select s.b.upper() k from s", "s.b>k"),
    ("snowflake", "select k, value v from new, table(flatten(input => l))", "new.k>k new.l>v new.l>"),
]
STRUCTS = [
    ("duckdb", "select r.p.q k from (select {'p': {'q': a, 'z': b}} r from s)", "s.a>k s.b>?"),
    ("duckdb", "select r['p'] k from (select struct_pack(p := a, q := b) r from s)", "s.a>k s.b>?"),
    ("postgres", "select (r).d from (select u r from u) q", "u.d>d"),
    ("bigquery", "select r.k from (select any_value(n) r from new n)", "new.k>k"),
    ("bigquery", "select r.* except (a) from (select any_value(u) r from u)", "u.a>? u.d>d:star"),
    ("bigquery", "select array_agg(n order by k)[offset(0)].* from new n", "new.*>*:star new.k>"),
    ("bigquery", "select (select as struct a, b).a k from s", "s.a>k s.b>?"),
    ("spark", "select r.d from (select struct(*) r from u)", "u.d>d"),
]
PIVOTS = [
    (
        "duckdb",
        "select * from s pivot (sum(c) for b in (1 as p, 2 as q))",
        "s.a>a:star s.a>:row s.b>p s.c>p s.b>q s.c>q",
    ),
    ("tsql", "select [1] k from s pivot (sum(c) for b in ([1], [2])) p", "s.a>:row s.b>k s.c>k"),
    ("bigquery", "select n_x from s pivot (sum(a) m, max(c) n for b in ('x', 'y'))", "s.b>n_x s.c>n_x s.a>?"),
    ("spark", "select x_m from s pivot (sum(a) m, max(c) n for b in ('x', 'y'))", "s.b>x_m s.a>x_m s.c>?"),
    ("snowflake", """select "'x'" k from s pivot (sum(c) for b in ('x'))""", "s.a>:row s.b>k s.c>k"),
    ("snowflake", "select a, k from s pivot (sum(c) for b in (any))", "s.a>a s.a> s.b>k s.c>k"),
    ("duckdb", "select a, k from (pivot s on b using sum(c) group by a)", "s.a>a s.a> s.b>k s.c>k"),
    ("duckdb", "select v from (unpivot s on b, c into name n value v)", "s.b>v s.c>v s.b> s.c>"),
    (
        "bigquery",
        "select x from s unpivot include nulls ((x, y) for n in ((a, b) as 'p', (c, b) as 'q'))",
        "s.a>x s.c>x s.b>?",
    ),
    ("oracle", "select k, v from new unpivot (v for n in (p, q))", "new.k>k new.p>v new.q>v new.p> new.q>"),
]


def traced(sql, dialect_name):
    dialect = dialect_named(dialect_name)
    [query] = dialect.parse(sql)
    return analyse(query, dialect, lambda name: STORED.get(name.table, "").split(), TableName(None, None, ""))


def shown(table, mapping):
    made = "?" if mapping.transformation == "UNUSED" else mapping.destination_column or ""
    return f"{table.table}.{mapping.source_column}>{made}{SUFFIXES[mapping.binding]}"


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"), [*(("duckdb", *case) for case in STARS), *NAMES, *STRUCTS, *PIVOTS]
)
def test_mappings_and_their_bindings(dialect, sql, expected):
    lineage = traced(sql, dialect)
    found = {shown(table, mapping) for table, mappings in mappings_by_table(lineage).items() for mapping in mappings}
    assert (found, lineage.doubts) == (set(expected.split()), [])


def test_a_field_of_a_struct_is_no_copy_of_it():
    [[mapping]] = mappings_by_table(traced("select device.os from hits", "bigquery")).values()
    assert mapping == ("device", "os", "EXPRESSION", "NAMED")


def test_aliases_that_each_use_the_last_twice_are_not_expanded():
    steps = ", ".join(f"case when v{n} > 1 then v{n} else 0 end as v{n + 1}" for n in range(200))
    [mappings] = mappings_by_table(traced(f"select a as v0, {steps} from s", "snowflake")).values()
    assert [mapping.pair for mapping in mappings] == [("a", f"v{n}") for n in range(201)]


@pytest.mark.parametrize("function", ["unnest", "UNLIST"])
def test_a_list_that_is_spread_over_rows_decides_them(function):
    sql = f"select {function}(a) as x, b from t"
    assert len(duckdb.sql(f"with t as (select [1, 2] as a, 0 as b) {sql}").fetchall()) == 2
    dialect = dialect_named("duckdb")
    lineage = analyse(dialect.parse(sql)[0], dialect, lambda _: ["a", "b"], TableName(None, None, ""))
    assert [column for _, column in lineage.result.rows] == ["a"]
