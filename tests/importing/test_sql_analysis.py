"""What the analysis makes of SQL. `s.a>t.x` is a mapping, `s.a>t.*` an indirect use, `s.a>t.?` an unused one."""

import pytest

from lineage_gql import Settings
from lineage_gql.ingest.sql.script import Script, Source
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.kinds import Completeness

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
    ("begin; drop table if exists v; create table v as select a from s; commit;", "s.a>v.a"),
]
IN_DIALECTS = [
    ("bigquery", "create table `p-1.d.v` as select * except (a, b) from s", "s.c>p-1:d.v.c"),
    ("bigquery", "merge z using u on false when not matched then insert row", "u.a>z.a u.d>z.d"),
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
]


def analysed(sql, dialect="postgres"):
    script = Script([Source(sql)], dialect, ResourceRef(), Settings())
    extracted = script.extract({NodeRef(ResourceRef(), "table", t): columns.split() for t, columns in STORED.items()})
    edges = [edge for batch in extracted.batches for edge in batch.edges]
    mappings = {
        f"{edge.source.object_id}.{read}>{edge.destination.object_id}.{made or ('?' if how == 'UNUSED' else '*')}"
        for edge in edges
        for read, made, how in edge.columns
    }
    return mappings, {edge.completeness for edge in edges}, extracted.warnings


@pytest.mark.parametrize(("dialect", "sql", "expected"), [*(("postgres", *case) for case in COMPLETE), *IN_DIALECTS])
def test_complete_lineage(dialect, sql, expected):
    assert analysed(sql, dialect) == (set(expected.split()), {Completeness.COMPLETE}, [])


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("create view v as select * from new", "the columns of new are not known"),
        ("create view v as select k from new, other", "may belong to several tables"),
        ("create view v as select k from s, u", "no table is known to have the column k"),
        ("insert into t select a, b from s on conflict (x) do nothing", "duplicate keys"),
        ("create view v as select a from s union all select n from my_rows(3)", "a table function"),
        ("create view v as select $1 p from s", "named by its position"),
        ("insert into z select a from s", "the columns of z are not known"),
        ("create view v as select n from (select distinct * from new) w", "whole rows of new"),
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
    assert "through a CTE" in analysed("with c as (select * from t) delete from c where x > 1", "tsql")[2][0]
    assert "not read" in analysed("set m = (select max(d) from u)", "snowflake")[2][0]
