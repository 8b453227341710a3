"""Fingerprints change with what a query computes, and not with how it is written."""

import re
from contextlib import suppress

import pytest
import sqlglot
from sqlglot import Dialect
from sqlglot.errors import SqlglotError

from lineage_gql.sql.fingerprint.digest import VERSION, KnownTable, fingerprint
from lineage_gql.sql.fingerprint.relation import digest_of
from lineage_gql.sql.operations import Unreadable
from tests.support.logic import changes, logic_of


def versions(case):
    """Read `dialect: text «before¦after» text` as the fingerprints of two queries."""
    dialect, sql = re.fullmatch(r"(?:(\w+): )?(.*)", case, re.DOTALL).groups()
    return [
        logic_of(re.sub("«(.*?)¦(.*?)»", side, sql, flags=re.DOTALL), dialect or "duckdb") for side in (r"\1", r"\2")
    ]


# The tables w and z have unknown columns.
SAME = [
    "«select a+1 as x from t¦SELECT /* why */ (A + (1))\n X FROM T -- so»",
    'select «a, my_fn(b) m, sum(b) over (rows 1 preceding)¦"a", MY_FN(b) m, SUM(b) OVER (ROWS 1 PRECEDING)» n from t',
    'snowflake: select «a¦"A"» from t',
    'postgres: select «a¦"a"» from w',
    "select t.a from t «join¦inner join» u on t.id «!=¦<>» u.id «left¦left outer» join v on true",
    "select «a::int¦cast(a as integer)» x, 1 + «b::int¦CAST(b AS int)» y from t",
    "select a from t where «a > 1 and b * 2 + 1 < 3¦((a > 1) and ((b * 2) + 1 < 3))»",
    "select «extract(year from a)¦EXTRACT(YEAR FROM a)» x, a + interval «1 day¦1 DAY» y from t",
    "with «p¦q» as (select a + 1 as «m¦n» from t) select «i.m¦j.n» as x from «p i¦q as j»",
    "with «p as (select a from t), q as (select c from u)¦q as (select c from u), p as (select a from t)» from p, q",
    "«¦with unused as (select 1 from u) »select a from t",
    "select «b, c¦t.b, u.c» from t join u on t.id = u.id",
    "select «a¦w.a» from w",
    "select a from «prod.main¦dev.pr_12».t",
    "select «a, b¦b, a» from t",
    "select distinct «a, b¦b, a» from t",
    "select a from (select «a, b¦b, a» from t)",
    "select «a, b¦b, a» from t union select «a, c¦c, a» from u",
    "select a + 1 as x, b, count(*) n from t group by «1, 2¦b, x»",
    "select a, b, count(*) n from w group by «1, 2¦b, a»",
    "with p as (select a, sum(b) x from t group by a)«¦, q as (select * from p)» select * from «p¦q»",
    "«¦with q as (select * from w) »select *, row_number() over (order by a) n from «w¦q» where b > 1",
    "«¦with q as (select * from u) »select c from t left join «u¦q as u» using (id)",
    "select «*¦id, a, b, s» from t",
    "select a from t«¦ order by b desc»",
    "select a from t union all select c from u«¦ order by 1»",
    "select a as x from t order by «1¦x asc» limit 3",
    "select «sum(a) over m¦sum(a) over n» x from t window «m¦n» as (order by b)",
    "select a from t «i¦j» where exists (select «1¦*» from u where u.id = «i¦j».id)",
    "with recursive «r(n)¦q(m)» as (select 1 union all select «n¦m» + 1 from «r¦q») select «n¦m» x from «r¦q»",
    "snowflake: with t as (select * from t) select «a¦t.a» from t",
]

EXACTLY = [
    ("select a, b + «1¦2» x from t", "x"),
    ("select a, s = «'x'¦'X'» x from t", "x"),
    ("select a, «a - b¦b - a» x from t", "x"),
    ("select «(a + b) * 2¦a + b * 2» x from t", "x"),
    ("postgres: select «(a || b) + 1¦a || b + 1» x from t", "x"),
    ("select «1¦'1'» x from t", "x"),
    ("select a«¦, b + 1 x» from t", ""),
    ("select a::int a«¦, my_fn(b) x» from t", ""),
    ("with p as (select a«¦, row_number() over (order by b) n» from t) select a from p where a > 1", ""),
    ("with p as (select a, b + «1¦2» x from t) select a, x from p", "x"),
    ("with p as (select a, b + «1¦2» x from t) select a from p where x > 1", "rows"),
    ("select a + «1¦2» x, x * 2 y, b from t", "x y"),
    ("select a + «1¦2» a, a * 2 y from t where a > 1", "a"),
    ("select a + «1¦2» a from w where a > 1", "a"),
    ("select a, round(sum(b), «1¦2») x from t group by all", "x"),
    ("select a, sum(b) x«¦, max(b) y» from t group by a", ""),
    ("select a, b + «1¦2» x from t union all select a, c from u", "x"),
    ("select a, b + «1¦2» x from t union select a, c from u", "x rows"),
    ("select a, b from t union all select «a, c¦c, a» from u", "a b"),
    ("select a, b from t union all by name select «a, c b¦c b, a» from u", ""),
    ("select distinct a«¦, b» from t", "rows"),
    ("select a, sum(b) x from t «¦where b > 1» group by a", "rows"),
    ("with p as (select a + 1 x from t «¦where b > 1») select x + 1 y from p", "rows"),
    ("with p as (select a + 1 x, rank() over (order by a) n from t) select * from p «¦where x > 1»", "rows"),
    ("select t.a + 1 x, d from t «¦left join u on t.id = u.id» join v on t.id = v.id", "rows"),
    ("select i.a from t i «¦join t j on i.id = j.b»", "rows"),
    ("select t.a from t «join¦left join» u on t.id = u.id", "rows"),
    ("select t.a + 1 x from t «left¦full» join u on t.id = u.id", "rows"),
    ("select «i¦j».a from t i join t j on i.id = j.b", "a"),
    ("select * replace (a + «1¦2» as a) from t", "a"),
    ("select * replace (a + «1¦2» as a) from w", "a"),
    ("select * exclude («a¦b») from w", "*"),
    ("select * exclude («a¦b») from t", ""),
    ("select a, (select max(c) from u where u.id = t.«id¦b») x from t", "x"),
    ("select b, sum(a) over m x from t window m as (order by «a¦b»)", "x"),
    ("select sum(a) n, list(a) x from (select a from t order by a «asc¦desc»)", "x"),
    ("postgres: select a, b from (select a::«int¦text», b::text from t) p", "a"),
]

DIFFERENT = [
    "select a from t group by a having sum(b) > «1¦2»",
    "select a, sum(b) + «1¦2» x from t group by a having x > 1",
    "select a from t qualify row_number() over (order by b «asc¦desc») = 1",
    "select a from t order by b «nulls first¦nulls last» limit 1",
    "select «a, b¦b, a» from t order by 1 limit 1",
    "select «a, b¦b, a» from t order by all limit 1",
    "select a from (select a, b from t order by «a¦b») limit 1",
    "select a from (select *, «a¦b» k from t order by k limit 2)",
    "select a from t union all select a from u order by 1 limit «1¦2»",
    "select distinct on (a) a, b from t order by a, b «asc¦desc»",
    "select «a, b¦b, a», count(*) n from t group by rollup (1, 2)",
    "select a«¦, b», count(*) n from t group by all",
    "select 1 x«¦, count(*) n» from t",
    "select 1 x«¦, my_aggregate(a) n» from t",
    "select a«¦, unnest([1, 2]) n» from t",
    "postgres: select a«¦, my_rows(b) n» from t",
    "postgres: select a, generate_series(1, «2¦3») n from t",
    "spark: select a«¦, explode(s) n» from t",
    "spark: select x from t lateral view «¦outer» explode(s) e as x",
    "with p as (from t where b = 1), q as (from t where b = 2) select «p¦q».a from p, q",
    "with p as (from t where b = 1), q as (from t where b = 2) select i.a from «p i, q j¦q i, p j»",
    "with p as (select id«, a¦» from t), q as (select id, a from t) select «p¦q».a from p join q on p.id < q.id",
    "with p as (select t.id, c from t join u on t.a = u.a) select «p¦u».c from p join u on p.id = u.id",
    "select «x¦1 x» from t left join (select id, 1 x from u) p using (id)",
    "select «x¦coalesce(a, 0) x» from (select id, a, coalesce(a, 0) x from t) p right join v using (id)",
    "select «n¦count(*) over () n» from (select a, count(*) over () n from t) where a > 1",
    "select «n¦count(*) n» from (select count(*) n from t group by a) group by n",
    "select «a¦b» x, count(*) n from (select b a, b from t) group by grouping sets ((a), (a, b))",
    'postgres: select a from «"W"¦w»',
    "select «k¦1 k» from (select 1 k from t) group by rollup (k)",
    "select (select max(i.a + «i¦t».b) from t i) x from t",
    "select a from (select a, b + «1¦2» k from t) p where exists (select 1 from w where id = k)",
    "snowflake: select b + «1¦2» k, d from t join v on k = v.id",
    "snowflake: select d from (select b + «1¦2» k, d from w join v on k = v.id)",
    "select x from (select a, b + «1¦2» k from t) p, (select k + 1 x)",
    "with recursive r(n, m) as (select 1, 1 union all select n + m, m + «1¦2» from r where n < 9) select n from r",
    "select x from (select «a, b¦b, a» from t) p(x, y)",
    "select x from (select «*, 1¦1, *» from w) p(x)",
    "select * from w union all select * from z«¦ where a > 1»",
    "select «*, 1 x¦1 x, *» from w union all select * from z",
    "select x from (select * rename («a¦b» as x) from w)",
    "select a from (select «*, ¦»b as a from w)",
    "select a_1 from (select a, «b¦s» as a from t)",
    "postgres: select count from (select *, count(«a¦b») over () from w) p",
    "select «id¦t.id» from t full join u using (id)",
    "select b from t join u using («id¦a»)",
    "select b from t natural join (select id«¦, a» from u)",
    "select «w¦z».a from w, z",
    "select p.k.x from (select {'x': «a¦b»} k from t) p",
    "select k.«x¦X» as f from (select s::json k from t)",
    "bigquery: select struct(«m¦n») x from (select a as «m¦n» from t)",
    "bigquery: select array(select as struct a as «m¦n» from t) x",
    "bigquery: select (select sum(x) from p.k x) y from (select «a¦b» k from t) p",
    "select to_json(p) x from (select a as «m¦n» from t) p",
    "select list_transform([1], e -> e + k) x from (select «a¦b» k from t)",
    "select coalesce(k -> 'a', '1') x from (select «a¦b» k from t)",
    "select p.k.upper() x, from (select «a¦b» k from t) p",
    "select k.my_fn() x, from (select «a¦b» k from t) p",
    "select date_trunc(k, a) x from (select a, «s¦b» k from t)",
    "select #1 x from (select «a, b¦b, a» from t)",
    "select columns('k') from (select «a¦b» k from t)",
    "select k.* from (select {'x': «a¦b»} k from t)",
    "snowflake: select object_construct(*) x from (select «a¦b» k from t)",
    "snowflake: select f.value from (select «a¦b» k from t), lateral flatten(input => k) f",
    "select * from (select a, b«¦, id» from t) pivot (sum(b) for a in (1, 2))",
    "select * from (select a as «m¦n», b from t) unpivot (x for k in («m¦n», b))",
    "pivot (select a, «b¦id» k from t) on a using sum(k)",
    "with p as (select «a¦b» k from t) select k from query_table('p')",
    "select x from (values (1), («2¦3»)) p(x)",
    "select a from t tablesample («10¦20» percent)",
    "tsql: select x from t «cross¦outer» apply (select c x from u where u.id = t.id) p",
    "select a from t union «¦all» select a from u",
    "«¦(»select a from t union select a from u«¦)» intersect select id from v",
    'postgres: select «"A"¦a» x from w',
    'snowflake: select «"k"¦k» x from (select a "k", b k from t)',
    "clickhouse: select a + «1¦2» as a, b from t where a > 1",
    "select «cast¦try_cast»(s as int) x from t",
    "select a::decimal(9, «1¦2») x from t",
]


@pytest.mark.parametrize("case", SAME)
def test_another_way_to_write_a_query_is_no_change(case):
    before, after = versions(case)
    assert (sorted(before.columns), before.rows) == (sorted(after.columns), after.rows)


@pytest.mark.parametrize(("case", "changed"), EXACTLY)
def test_an_edit_changes_only_what_depends_on_it(case, changed):
    assert changes(*versions(case)) == set(changed.split())


@pytest.mark.parametrize("case", DIFFERENT)
def test_an_edit_that_may_change_the_result_is_seen(case):
    assert changes(*versions(case))


def test_columns_are_named_in_order_and_keep_their_digests_when_renamed():
    columns = logic_of('select v.*, d as "Other", d + 1, w.*, z.* from v, w, z').columns
    assert [column.name for column in columns] == ["id", "d", "other", "_col_3", "*"]
    assert columns[1].digest == columns[2].digest


@pytest.mark.parametrize("table", ["t", "w"])
def test_a_consumer_that_follows_a_rename_is_unchanged(table):
    before = logic_of(f"with p as (select * from {table}) select a + 1 x from p where a > 1")
    renamed = {"columns": {"t": ["id", "new", "a"]}, "former_names": {"new": "a"}}
    assert logic_of(f"with p as (select * from {table}) select new + 1 x from p where new > 1", **renamed) == before
    another_a = logic_of(f"with p as (select * from {table}) select a + 1 x from p where a > 1", **renamed)
    assert changes(before, another_a) == {"x", "rows"}


def test_the_outermost_cast_shows_through_copies_and_joins():
    query = "with p as (select v.id, {} as k from v join u using (id)) select (k) x from t join p using (id)"
    plain, narrow, wide = (logic_of(query.format(k)).columns[0] for k in ("c", "c::int4", "cast(c as int8)"))
    assert [plain.cast, narrow.cast, wide.cast] == [None, "INT", "BIGINT"]
    assert plain.digest == narrow.uncast == wide.uncast
    assert len({plain.digest, narrow.digest, wide.digest}) == 3


DOUBLING = ", ".join(f"c{n + 1} as (select * from c{n} i, c{n} j)" for n in range(40))


@pytest.mark.parametrize(
    "sql",
    [
        "delete from t",
        "select * from w natural join z",
        "select (select sum(t.a)) from t",
        "with p as (select * from q), q as (select 1) select * from p",
        pytest.param(f"with c0 as (select * from t), {DOUBLING} select 1 from c40", id="doubling"),
    ],
)
def test_what_cannot_be_vouched_for_is_refused(sql):
    with pytest.raises(Unreadable):
        logic_of(sql)


def test_long_chains_are_followed_to_their_start():
    aliases = ", ".join(f"case when v{n} > 1 then v{n} else v{n} end as v{n + 1}" for n in range(200))
    ctes = ", ".join(f"c{n + 1} as (select i.x + j.x as x from c{n} i, c{n} j)" for n in range(200))
    assert "v200" in changes(*versions(f"select «a¦b» as v0, {aliases} from t"))
    assert changes(*versions(f"with c0 as (select «a¦b» x from t), {ctes} select x from c200")) == {"x"}
    assert changes(*versions("select «a¦b» x from t" + " union all select a from t" * 500)) == {"x"}
    assert changes(*versions("select «a¦b»" + " + a" * 2000 + " x from t")) == {"x"}


def test_the_query_is_left_as_it_is():
    query = sqlglot.parse_one("with p as (pivot t on a) select A::int, * from p, (values (1)) q order by 1", "duckdb")
    before = repr(query)
    fingerprint(query, Dialect.get_or_raise("duckdb"), lambda name: KnownTable(name.table, None))
    assert repr(query) == before


def as_stored(case):
    return [([(c.name, c.digest, c.cast, c.uncast) for c in one.columns], one.rows) for one in versions(case)]


def test_digests_change_only_with_the_version():
    """Digests are stored, so raise VERSION when this fails, unless only the cases above were edited."""
    everything = repr([as_stored(case) for case in SAME + DIFFERENT])
    assert (VERSION, digest_of(everything)) == (1, "6782f1cb9efa63e9d7294ab3")


@pytest.mark.parametrize(
    ("dialect", "digest"),
    [
        ("bigquery", "a9b4293c86d6e63b30ddf590"),
        ("clickhouse", "5e9aca53cfea638f9f18ea90"),
        ("hive", "c0c1d995b0b3113299d78158"),
        ("mysql", "d1f2f5f4673f41cb10cab634"),
        ("postgres", "2e7498ec26b5ffa3a3b61284"),
        ("redshift", "75e32daaa2710eec07949914"),
        ("snowflake", "ba9fd75ceb775a8ffa2f6069"),
    ],
)
def test_each_dialects_digests_change_only_with_the_version(dialect, digest):
    assert (VERSION, digest_in(dialect)) == (1, digest)


def digest_in(dialect):
    """Digest the cases above that name no dialect, as far as this one can read them."""
    readable = []
    for case in DIFFERENT:
        with suppress(SqlglotError, Unreadable):
            readable += [] if re.match(r"\w+: ", case) else as_stored(f"{dialect}: {case}")
    assert len(readable) > 100
    return digest_of(repr(readable))
