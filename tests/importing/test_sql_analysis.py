"""What the analysis makes of SQL. `s.a>t.x` is a mapping, `s.a>t.*` an indirect use, `s.a>t.?` an unused one."""

import pytest

from lineage_gql import Settings
from lineage_gql.importers.sql.script import Script
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.kinds import Completeness
from lineage_gql.sql.reader import Source

STORED = {"s": "a b c", "u": "a d", "t": "x y"}
COMPLETE = [
    ("create table v as select * from s", "s.a>v.a s.b>v.b s.c>v.c"),
    ("create view v (p, q) as select a, b + c from s", "s.a>v.p s.b>v.q s.c>v.q"),
    ('CREATE VIEW V AS SELECT "A" AS P FROM S WHERE B > 0', "s.a>v.p s.b>v.*"),
    ("create view v as select d from s join u using (a)", "s.a>v.* u.a>v.* u.d>v.d"),
    ("create view v as select d from s natural join u", "s.a>v.* u.a>v.* u.d>v.d"),
    ("create view v as select a, sum(b) n from s group by 1 having min(c) > 0", "s.a>v.a s.a>v.* s.b>v.n s.c>v.*"),
    ("create view v as select count(*) n from s", ""),
    ("create view v as select distinct a from s", "s.a>v.a s.a>v.*"),
    ("create view v as select a from s order by b limit 5", "s.a>v.a s.b>v.*"),
    ("create view v as select sum(a) over (partition by b order by c) n from s", "s.a>v.n s.b>v.n s.c>v.n"),
    ("create view v as select a p from s union all select d from u", "s.a>v.p u.d>v.p"),
    ("create view v as select a from s except select d from u", "s.a>v.a s.a>v.* u.d>v.a u.d>v.*"),
    ("create view v as with w as (select * from s where c) select a from w", "s.a>v.a s.c>v.*"),
    ("create view v as with w as (select a, b from s) select a from w", "s.a>v.a s.b>v.?"),
    ("create view v as with s as (select d a from u) select a from s", "u.d>v.a"),
    ("create view v as select (select max(d) from u where u.a = s.b) m from s", "s.b>v.m u.a>v.m u.d>v.m"),
    ("create view v as select c from s where exists (select * from u where u.a = b)", "s.b>v.* s.c>v.c u.a>v.*"),
    ("create view v as select c from s where b in (select d from u)", "s.b>v.* s.c>v.c u.d>v.*"),
    ("create view v as select e from s, unnest(b) as n(e)", "s.b>v.e s.b>v.*"),
    ("create view v as select m from s, lateral (select d m from u where u.a = s.b) l", "s.b>v.* u.a>v.* u.d>v.m"),
    ("create view v as select to_json(u) j from u", "u.a>v.j u.d>v.j"),
    ("create view v as with w as (select * from new) select id k from w where ok", "new.id>v.k new.ok>v.*"),
    (
        "create view v as with recursive r(p, q) as (select a, b from s union all select q, p from r) select p from r",
        "s.a>v.p s.b>v.p",
    ),
    ("create view v as select lower(c) as c from new where c is not null", "new.c>v.c new.c>v.*"),
    ("create view v as select lower(c) as c, sum(k) n from new group by 1", "new.c>v.c new.c>v.* new.k>v.n"),
    ("create view v as select jsonb_array_elements(b) e from s", "s.b>v.e s.b>v.*"),
    ("create view v as select array_agg(a) l from (select a from s order by c) z", "s.a>v.l s.c>v.*"),
    ("create table v as (select a from s) order by a limit 3", "s.a>v.a s.a>v.*"),
    ("create table v as select a from s; create table v as select a from v where a > 0", "s.a>v.a s.a>v.*"),
    (
        "create temp table w as select a, b from s; delete from w where b = 1; create table v as select a from w",
        "s.a>v.a s.b>v.*",
    ),
    ("insert into t select a, b from s", "s.a>t.x s.b>t.y"),
    ("insert into z (p) select a from s", "s.a>z.p"),
    ("with w as (select b from s) insert into t (y) select b from w", "s.b>t.y"),
    ("select a into v from s", "s.a>v.a"),
    ("update t set y = s.b from s where t.x = s.a", "s.a>t.* s.b>t.y"),
    ("update t set y = x", "t.x>t.y"),
    ("delete from t using s where t.x = s.a", "s.a>t.*"),
    (
        """merge into t using (select a, b, c from s) n on t.x = n.a when matched and n.c then update set y = n.b
        when not matched then insert (x, y) values (a, b)""",
        "s.a>t.* s.a>t.x s.b>t.y s.c>t.*",
    ),
    ("create table w as select a p from s; create view v as select * from w", "s.a>w.p w.p>v.p"),
    ("create temp table w as select a p from s where b; insert into t (x) select p from w", "s.a>t.x s.b>t.*"),
    (
        "with m as (delete from s where c returning *) insert into t select a, b from m",
        "s.a>t.x s.b>t.y s.c>t.* s.c>s.*",
    ),
    (
        "with m as (insert into t select a, b from s returning x) insert into z (p) select x from m",
        "s.a>t.x s.b>t.y t.x>z.p",
    ),
    ("with m as (update t set y = s.b from s where x = a returning x) select * from m", "s.a>t.* s.b>t.y"),
    ("with m as (delete from t using u where x = a) insert into z (p) select a from s", "u.a>t.* s.a>z.p"),
    (
        "with recursive r as (select a from s union select a from r), m as (insert into t select a from r) select 1",
        "s.a>t.x s.a>t.*",
    ),
    ("create view v as select k from new where k > (select max(m) from other)", "new.k>v.k new.k>v.* other.m>v.*"),
    ("update t set y = 0 where x > 1", "t.x>t.*"),
    ("update t set y = old.x from t old where old.y = t.y", "t.x>t.y t.y>t.*"),
    ("update t set y[1] = a from s", "s.a>t.y"),
    ("create view v as select a from s where exists (select 1 from new where b)", "s.a>v.a s.b>v.* new.b>v.*"),
    ("create view v as select k from s, (select k from new where b) n", "new.k>v.k new.b>v.*"),
    ("create view v as select lower(a), b from s", "s.a>v.lower s.b>v.b"),
    (
        "create view v as select a from s union all select d from u order by 1 offset 5",
        "s.a>v.a s.a>v.* u.d>v.a u.d>v.*",
    ),
    ("create materialized view v as select a from s with no data; refresh materialized view v", "s.a>v.a"),
    ("create table v partition of t for values in (1)", "v.x>t.x v.y>t.y"),
    (
        "create temp table w (like t); insert into w select * from u; insert into z (p) select y from pg_temp.w",
        "u.d>z.p u.a>z.?",
    ),
    ("create table z as select a from s; alter table z rename to v", "s.a>v.a"),
    ("alter table u rename to v", "u.a>v.a u.d>v.d"),
    ("create table v as select a, b from s; alter table v rename a to k; alter table v drop b", "s.a>v.k s.b>v.?"),
    ("\\set ON_ERROR_STOP on\ncreate view v as select a from s", "s.a>v.a"),
    ("alter table u add column e int, drop column a; create view v as select * from u", "u.d>v.d u.e>v.e"),
    (
        "create table z as select a from s; insert into t select a from z; create table z as select d from u",
        "s.a>z.a z.a>t.x u.d>z.d",
    ),
    (
        "create view z as select a from s; insert into t select a from z; create view z as select d a from u",
        "u.d>z.a z.a>t.x",
    ),
    ('set search_path to "$user", Mart, public; create view v as select k from w', "mart.w.k>mart.v.k"),
    ("begin; drop table if exists v; create table v as select a from s; commit;", "s.a>v.a"),
]
PROCEDURE = """create or alter procedure dbo.load @day date, @end int = 3 as
begin try
    set nocount on
    print 'update'
    if object_id('tempdb..#w') is not null drop table #w
    select a, case when b > 1 then 1 else 0 end k into #w from s with (nolock) union all select a, d from u
    update #w set k = 0 where a is null
    insert into t select a, k from #w
end try
begin catch throw end catch
go
drop table if exists z
select d into z from u"""
IN_DIALECTS = [
    (
        "bigquery",
        "create table `p-1.d.v` as select * except (a, b) from s",
        "s.c>p-1:d.v.c s.a>p-1:d.v.? s.b>p-1:d.v.?",
    ),
    ("bigquery", "merge t using u on t.x = u.a when not matched then insert row", "u.a>t.* u.a>t.x u.d>t.y"),
    ("snowflake", "use schema db.sc; create view v as select k from w", "db:sc.w.k>db:sc.v.k"),
    ("snowflake", "create view v as select f.value w from s, lateral flatten(input => s.b) f", "s.b>v.w s.b>v.*"),
    ("snowflake", "create view v as select a from s qualify rank() over (order by b) = 1", "s.a>v.a s.b>v.*"),
    ("snowflake", "create table v clone u", "u.a>v.a u.d>v.d"),
    ("duckdb", "create view v as select a, sum(b) n from s group by all", "s.a>v.a s.a>v.* s.b>v.n"),
    ("tsql", "update o set y = s.b from t o join s on o.x = s.a", "s.a>t.* s.b>t.y"),
    ("tsql", "select a, b into #t from s\nGO\ninsert into t (x, y) select a, b from #t", "s.a>t.x s.b>t.y"),
    ("bigquery", "create view v as select (select value from unnest(b) where key = 'x') p from s", "s.b>v.p"),
    ("duckdb", "create view v as select b.upper() p from s", "s.b>v.p"),
    ("spark", "create view v as select explode(b) as (k, w) from s", "s.b>v.k s.b>v.w s.b>v.*"),
    ("spark", "create table v (p int) partitioned by (q int); insert into v select a, b from s", "s.a>v.p s.b>v.q"),
    ("mysql", "update t join s on t.x = s.a set t.y = s.b", "s.a>t.* s.b>t.y"),
    ("spark", "insert overwrite table t partition (x = 1) select a from s", "s.a>t.y"),
    ("snowflake", "insert all into t into z (p) values (d) select a, d from u", "u.a>t.x u.d>t.y u.d>z.p u.a>z.?"),
    (
        "snowflake",
        "insert all when a then into t (x) values (1) when d then into z (p) values (1) select a, d from u",
        "u.a>t.* u.d>t.? u.a>z.? u.d>z.*",
    ),
    (
        "snowflake",
        "insert first when a then into t (x) values (1) when d then into z (p) values (1) select a, d from u",
        "u.a>t.* u.d>t.? u.a>z.* u.d>z.*",
    ),
    (
        "hive",
        "from s lateral view explode(b) e as k insert into t select a, k insert into z (p) select 1 where c",
        "s.a>t.x s.b>t.y s.b>t.* s.b>z.* s.c>z.*",
    ),
    ("hive", "with w as (select b from s) from w join u on b = a insert into t select d", "s.b>t.* u.a>t.* u.d>t.x"),
    ("tsql", "with c (p, q) as (select t.y, b from t join s on x = a) update c set p = q", "s.a>t.* s.b>t.y"),
    ("tsql", "update k set y = b from (select o.*, b from t o join s on x = a) k", "s.a>t.* s.b>t.y"),
    ("tsql", "with c as (select rank() over (order by y) n from t) delete from c where n > 1", "t.y>t.*"),
    (
        "tsql",
        "with c as (select * from t) merge c using s on x = a when matched then update set y = b",
        "s.a>t.* s.b>t.y",
    ),
    ("tsql", "declare @w table (p int); insert into @w select a from s; insert into t select p from @w", "s.a>t.x"),
    ("tsql", "select a into #w from s; use db; insert into dbo.z (p) select a from tempdb..#w", "s.a>db:dbo.z.p"),
    ("tsql", "alter view v as select a from s", "s.a>v.a"),
    ("tsql", PROCEDURE, "s.a>t.x s.b>t.y s.a>t.* u.a>t.x u.d>t.y u.a>t.* u.d>z.d"),
    ("mysql", "update s join t on t.x = s.a set t.y = s.b", "s.a>t.* s.b>t.y"),
    ("oracle", "insert all into t values (1, 2) into t values (3, (select d from u)) select * from dual", "u.d>t.y"),
    ("mysql", "delete t from s join t on t.x = s.a", "s.a>t.*"),
    ("bigquery", "delete t where x in (select a from s)", "s.a>t.*"),
    ("bigquery", "update t set y.field = s.a from s where true", "s.a>t.y"),
    ("bigquery", "create table v as select r.* from (select any_value(q) r from u q)", "u.a>v.a u.d>v.d"),
    ("bigquery", "create view v as select as value q from u q", "u.a>v.a u.d>v.d"),
    ("bigquery", "create view v as select array(select k + c from unnest(b)) l from s", "s.b>v.l s.c>v.l"),
    ("bigquery", "create view v as select a from s o where exists (select 1 from o.b e where e.k)", "s.a>v.a s.b>v.*"),
    ("redshift", "create view v as select (select count(*) from o.b e) n from s o", "s.b>v.n"),
    ("redshift", "create table #w as select a from s; insert into t select a from #w", "s.a>t.x"),
    ("spark", "cache table w as select a from s; insert into t select a from w; optimize t", "s.a>t.x"),
    ("databricks", "use catalog db; use sc; create view v as select k from w", "db:sc.w.k>db:sc.v.k"),
    ("snowflake", "use database db; create view v as select k from identifier('sc.w')", "db:sc.w.k>db:public.v.k"),
    ("mysql", "alter table t add k int first; insert into t select a, b, c from s", "s.a>t.k s.b>t.x s.c>t.y"),
    ("mysql", "alter table t modify x int after y; insert into t select a, b from s", "s.a>t.y s.b>t.x"),
    (
        "snowflake",
        "create table v as select a from s; create table z as select d from u; alter table v swap with z",
        "s.a>z.a u.d>v.d",
    ),
    ("snowflake", "alter table t swap with u", "t.x>u.x t.y>u.y u.a>t.a u.d>t.d"),
    ("clickhouse", "create materialized view v to t as select a x from s", "s.a>v.x v.x>t.x"),
]


def analysed(sql, dialect="postgres"):
    script = Script([Source(sql)], dialect, ResourceRef(), Settings())
    extracted = script.extract({NodeRef(ResourceRef(), "table", t): columns.split() for t, columns in STORED.items()})
    edges = [edge for batch in extracted.batches for edge in batch.edges]
    mappings = {
        f"{edge.source.object_id}.{read}>{edge.destination.object_id}.{made or ('?' if how == 'UNUSED' else '*')}"
        for edge in edges
        for read, made, how, _ in edge.columns
    }
    return mappings, {edge.completeness for edge in edges}, extracted.warnings


@pytest.mark.parametrize(("dialect", "sql", "expected"), [*(("postgres", *case) for case in COMPLETE), *IN_DIALECTS])
def test_complete_lineage(dialect, sql, expected):
    assert analysed(sql, dialect) == (set(expected.split()), {Completeness.COMPLETE}, [])


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("create view v (p) as select * from new", "the unknown columns of new are taken by position"),
        ("create view v as select * from new union all select * from other", "one side of a union"),
        ("create table v as select * from new order by 2 limit 1", "taken by position"),
        ("create view v as select k from new, other", "may belong to several tables"),
        ("create view v as select k from s, u", "no table is known to have the column k"),
        ("insert into t select a, b from s on conflict (x) do nothing", "duplicate keys"),
        ("create view v as select a from s union all select n from my_rows(3)", "a table function"),
        ("create view v as select n from s, my_schema.my_rows(s.a)", "a table function"),
        ("create view v as select k from new where exists (select 1 from other where p = q)", "several tables"),
        ("insert into z select a from s", "the columns of z are not known"),
    ],
)
def test_what_it_cannot_be_sure_of_keeps_its_edges_and_is_marked(sql, cause):
    _, completeness, [warning] = analysed(sql)
    assert (completeness, cause in warning) == ({Completeness.PARTIAL}, True)


def test_what_it_cannot_read_is_a_warning_and_the_rest_is_read():
    mappings, _, warnings = analysed("select from where;\ncall refresh();\ncreate view v as select a from s")
    assert mappings == {"s.a>v.a"}
    assert [warning.partition(": not read")[0] for warning in warnings] == ["line 1", "line 2"]
    assert "not read" in analysed("select 'unclosed")[2][0]
    assert "not read" in analysed("create view v as select " + "(" * 5000 + "1" + ")" * 5000)[2][0]


@pytest.mark.parametrize(
    ("dialect", "sql", "cause"),
    [
        ("snowflake", "create schema dev clone prod", "CLONE"),
        ("databricks", "insert into t replace where x in (select d from u) select a from s", "REPLACE WHERE"),
        ("postgres", "alter table t rename column x to k", "keeps the old name"),
        ("mysql", "alter table t change x k int", "keeps the old name"),
        ("tsql", "exec sp_rename 'nowhere.x', 'k'", "a table or a column"),
        ("postgres", "\\i other.sql", "is not understood"),
        ("tsql", "with c as (select y, b from t join s on x = a) update c set y = b", "which table of c"),
        ("tsql", "with c as (select * from t) insert into c select a from s", "into a CTE"),
        ("tsql", "update t set x = 1 output inserted.x into z", "OUTPUT"),
        ("tsql", "print 'loading' exec dbo.load", "calls dbo.load"),
    ],
)
def test_what_may_move_data_unseen_is_never_passed_over(dialect, sql, cause):
    [warning] = analysed(sql, dialect)[2]
    assert ("not read" in warning, cause in warning) == (True, True)


@pytest.mark.parametrize("name", ["@w", ":w", "?", "$1", "my table", "1", "a'b"])
def test_a_table_may_have_a_name_that_reads_as_other_sql(name):
    sql = f'create temp table "{name}" as select a from s; create view v as select "{name}".a from "{name}"'
    assert analysed(sql, "postgres") == ({"s.a>v.a"}, {Completeness.COMPLETE}, [])


@pytest.mark.parametrize("dialect", [None, "bigquery", "tsql", "mysql", "snowflake", "clickhouse"])
@pytest.mark.parametrize("name", ["my-project", "select", "a b", "@x", 'q"`]', "a.b", "é"])
def test_a_default_database_may_have_any_name(name, dialect):
    source = Source("create view v as select a from s", default_database=name, default_schema="raw")
    [batch] = Script([source], dialect, ResourceRef(), Settings()).extract({}).batches
    assert [(edge.source.object_id, edge.completeness) for edge in batch.edges] == [
        (f"{name}:raw.s", Completeness.COMPLETE)
    ]


@pytest.mark.parametrize("tables", ["(" * 40_000 + "s" + ")" * 40_000, "s" + " join s" * 40_000], ids=["(", "join"])
def test_nesting_that_would_overflow_the_compiled_parsers_stack_is_a_warning(tables):
    assert analysed(f"create view v as select * from {tables}", None)[2] == [
        "line 1: not read: it is nested too deeply"
    ]
