"""The changes that a migration's statements come to, in each dialect and as each tool writes them."""

from itertools import pairwise
from pathlib import PurePath

import pytest

from lineage_gql.check.migration.files import running_order, undoes_a_migration
from lineage_gql.check.migration.gaps import Gaps
from lineage_gql.check.migration.inquiries import Inquiries
from lineage_gql.check.migration.judgement import Judge
from lineage_gql.check.migration.rehearsal import Migration, Rehearsal
from lineage_gql.check.migration.stored_tables import StoredNode
from lineage_gql.errors import BadInput
from lineage_gql.model.names import TableName
from lineage_gql.settings import Settings
from lineage_gql.sql.reader import Source
from lineage_gql.sql.tables import StoredTable

TABLES = {
    "db:app.t": {"a": "int", "b": "varchar(10)", "comment": None},
    "db:app.u": {"a": "int", "key": None},
    "db:app.v": {"a": None, "b": None},
    "db:app.undeclared": {},
    "db:one.twin": {"a": None},
    "db:two.twin": {"a": None},
}
DROP_A, RENAME_A, RETYPE_A = "COLUMN_REMOVED t.a", "COLUMN_RENAMED t.a z", "COLUMN_RETYPED t.a bigint"
DROP_BOTH, RENAME_T, ROWS = f"{DROP_A}; COLUMN_REMOVED t.b", "RENAMED t db.app.n", "ROW_LOGIC_CHANGED t"


def judged(sql, dialect="postgres", **values):
    migration = Migration([Source(sql, "m.sql")], dialect, values, Settings())
    stored = [
        StoredTable(TableName.parse(name), name, columns=columns, has_all_columns=bool(columns))
        for name, columns in TABLES.items()
    ]
    rehearsal = Rehearsal(migration.dialect, [StoredNode(table, table.mcon, table.mcon) for table in stored])
    rehearsal.play(migration.statements)
    judge = Judge(rehearsal)
    verdict, gaps = judge.verdict(), Gaps(judge, Inquiries(judge))
    verdict.add(gaps.verdict())
    verdict.warnings += migration.warnings
    verdict.warnings += [f"the graph does not know {place.name.dotted}" for place, _ in gaps.unknown_tables()]
    return verdict


def summary(verdict):
    def line(change):
        subject = ".".join(filter(None, [TableName.parse(change.asset).table, change.column]))
        has_detail = change.kind.endswith(("RENAMED", "RETYPED")) or change.kind == "MOVED"
        return f"{change.kind} {subject} {change.detail}" if has_detail else f"{change.kind} {subject}"

    return "; ".join(map(line, verdict.changes))


FORMS = {
    "postgres": [
        ('ALTER TABLE IF EXISTS ONLY "app"."T" DROP COLUMN IF EXISTS "A" CASCADE, DROP b', DROP_BOTH),
        ("alter table t add check (a < 5), drop /* why */ a", DROP_A),
        ("alter table undeclared drop fulltext", "COLUMN_REMOVED undeclared.fulltext"),
        ("alter table u drop key", "COLUMN_REMOVED u.key"),
        ("alter table u drop key cascade", "COLUMN_REMOVED u.key"),
        ("alter table u rename key to k", "COLUMN_RENAMED u.key k"),
        ("alter table u alter key type int", "COLUMN_RETYPED u.key int"),
        ("alter table t rename a to y; alter table t rename column y to z", RENAME_A),
        ("alter table t rename a to z; alter table t rename z to a", ""),
        ('alter table t rename a to "A"', 'COLUMN_RENAMED t.a "A"'),
        ("alter table t alter column a type bigint using a::bigint, alter b set not null", RETYPE_A),
        ("alter table t alter a set data type integer", ""),
        ("alter table t rename to n", RENAME_T),
        ("alter table t set schema old", "MOVED t db.old.t"),
        ("drop table if exists t, app.u cascade", "REMOVED t; REMOVED u"),
        ("drop materialized view v", "REMOVED v"),
        ("drop schema if exists one, two cascade", "REMOVED twin; REMOVED twin"),
        ("alter schema one rename to three", "MOVED twin db.three.twin"),
        ("set search_path to two; drop table twin", "REMOVED twin"),
        ("create procedure p() language plpgsql as $$ begin drop table twin; end $$; set search_path to two; call p()",
         "REMOVED twin"),
        ("create procedure p() language plpgsql as $$ begin set search_path to two; end $$; drop table t", "REMOVED t"),
        ("create view n as select a from t; alter table t drop b cascade", "COLUMN_REMOVED t.b; ADDED n"),
        ("create temp table t (a int); create table if not exists n (a int); alter table t rename to z", "ADDED n"),
        ("create table p partition of t default", "ADDED p"),
        ("update t set a = ${value}", "COLUMN_LOGIC_CHANGED t.a"),
        ("alter view v rename column a to z", "COLUMN_RENAMED v.a z"),
        ("create or replace view v as select a from t with local check option", "COLUMN_REMOVED v.b; UNKNOWN v"),
        ("drop view v; create view v (a, b) as select 1, 2", "UNKNOWN v"),
        ("create table if not exists t (z int)", ""),
        ("alter table t drop a; alter table t add a int", "COLUMN_LOGIC_CHANGED t.a"),
        ("alter table t drop a, add a text", "COLUMN_RETYPED t.a text"),
        ("alter table t add z int; update t set z = a; alter table t drop z", ""),
        ("alter table t rename to n; create view t as select * from n", ""),
        ("alter table undeclared rename to n; create view undeclared as select * from n", ""),
        ("alter table undeclared drop x, add y int", "COLUMN_REMOVED undeclared.x; COLUMN_ADDED undeclared.y"),
        ("create table n (like t including all); insert into n select * from t; drop table t;"
         "alter table n rename to t", ""),
        ("create table n as select * from t where a > 0; drop table t; alter table n rename to t", "UNKNOWN t"),
        ("create temp table t as select 1 a; drop table t", ""),
        ("create table n (a int); alter table n add b int; drop table n", ""),
        ("truncate t", ROWS),
        ("delete from only t where a = 1", ROWS),
        ("insert into t (a) values (1) on conflict do nothing", ROWS),
        ("with gone as (delete from t returning a) select count(*) from gone", ROWS),
        ("merge into t using u on t.a = u.a when matched then update set b = 'x'", ROWS),
        ("update t set (a, b) = (1, 'x')", "COLUMN_LOGIC_CHANGED t.a; COLUMN_LOGIC_CHANGED t.b"),
        ("do $$ begin if exists (select 1 from pg_class) then alter table t drop a; end if; end $$", DROP_A),
        ("do $$ begin execute 'alter table t ' || 'drop a'; end $$", DROP_A),
        ("do $$ begin if true then alter table t drop a; else alter table t add a int; end if; end $$", DROP_A),
        ("create function f() returns void language plpgsql as $$ begin drop table t; end $$", ""),
        ("create function f() returns void language plpgsql as $$ begin drop table t; end $$; select f()", "REMOVED t"),
        ("create unique index concurrently i on t (a); grant select on t to r; comment on table t is 'drop table t';"
         "alter table t owner to r, add constraint k foreign key (a) references u (a) on delete cascade,"
         "drop constraint c, alter a drop default, enable row level security; create type e as enum ('a');"
         "alter type e add value 'b'; create extension if not exists x; select setval('s', 1); drop index i;"
         "create trigger g before update on t for each row execute function f(); set lock_timeout = '1s'", ""),
        ("\\set ON_ERROR_STOP on\nBEGIN;\n-- Running upgrade 1 -> 2\nALTER TABLE t DROP COLUMN a;\n"
         "UPDATE alembic_version SET version_num='2' WHERE alembic_version.version_num = '1';\nCOMMIT;", DROP_A),
        ('BEGIN;\nSET CONSTRAINTS "k" IMMEDIATE; ALTER TABLE "t" DROP COLUMN "a" CASCADE;\nCOMMIT;', DROP_A),
        ("BEGIN;\n-- (no-op)\nCOMMIT;", ""),
        ("-- migrate:up\nalter table t drop a;\n-- migrate:down\nalter table t add a int;", DROP_A),
        ("-- +goose Down\r\ndrop table u;\r\n-- +goose Up\r\nalter table t drop a;", DROP_A),
    ],
    "mysql": [
        ("ALTER TABLE `t` CHANGE COLUMN `a` `z` INT NOT NULL AFTER b, ALGORITHM=INPLACE, LOCK=NONE", RENAME_A),
        ("alter table t change a a bigint", RETYPE_A),
        ("alter table t modify a bigint default 0, modify column b varchar(10) not null", RETYPE_A),
        ("alter table t drop index i, drop foreign key f, add key k (a), drop primary key, drop a, comment 'x'",
         DROP_A),
        ("alter table undeclared modify column type int", "COLUMN_RETYPED undeclared.type int"),
        ("rename table t to n", RENAME_T),
        ("alter table t rename n", RENAME_T),
        ("create table n like t; insert into n select * from t; rename table t to o, n to t; drop table o", ""),
        ("use two; drop table twin", "REMOVED twin"),
        ("drop database one", "REMOVED twin"),
        ("create or replace algorithm=merge definer=`r`@`%` sql security definer view v as select a from t",
         "COLUMN_REMOVED v.b; UNKNOWN v"),
        ("alter view v as select a, b from t", "UNKNOWN v"),
        ("update u join t on u.a = t.a set b = 1", "COLUMN_LOGIC_CHANGED t.b; COLUMN_LOGIC_CHANGED u.b"),
        ("update u join t x on u.a = x.a set x.b = 1", "COLUMN_LOGIC_CHANGED t.b"),
        ("DELIMITER //\ncreate procedure p() begin alter table t drop a; end //\nDELIMITER ;\ncall p();"
         "drop procedure p", DROP_A),
        ("set @s = 'alter table t drop a'; prepare p from @s; execute p; deallocate prepare p", DROP_A),
    ],
    "tsql": [
        ("EXEC sp_rename 'app.t.a', 'z', 'COLUMN'", RENAME_A),
        ("EXECUTE sys.sp_rename @newname = N'z', @objname = N'[app].[t].[a]', @objtype = 'COLUMN'\nGO", RENAME_A),
        ("sp_rename 'app.t.a', 'z', 'COLUMN'", RENAME_A),
        ("exec sp_rename 't.a', 'z'", RENAME_A),
        ("exec sp_rename 'app.t', 'n'", RENAME_T),
        ("exec sp_rename 'app.t.i', 'j', 'INDEX'", ""),
        ("ALTER TABLE [app].[t] ALTER COLUMN [a] bigint NOT NULL", RETYPE_A),
        ("alter table t drop column a, b\ndrop table u", f"{DROP_BOTH}; REMOVED u"),
        ("alter table t drop constraint k, column a, comment", f"{DROP_A}; COLUMN_REMOVED t.comment"),
        ("alter table t drop constraint k, a", ""),
        ("alter table t add y int, z int", "COLUMN_ADDED t.y; COLUMN_ADDED t.z"),
        ("alter table t with check add constraint k foreign key (a) references u (a) on delete cascade"
         " on update set null", ""),
        ("alter schema old transfer app.t", "MOVED t db.old.t"),
        ("if col_length('t', 'a') is not null alter table t drop column a", DROP_A),
        ("create or alter view v with schemabinding as select a from t\ngo", "COLUMN_REMOVED v.b; UNKNOWN v"),
        ("select a into #x from t\ndrop table #x", ""),
        ("update x set b = 1 from t x", "COLUMN_LOGIC_CHANGED t.b"),
        ("declare @n varchar(256)\nselect @n = name from sys.default_constraints\n"
         "exec('alter table t drop constraint ' + @n)\nalter table t drop column a", DROP_A),
    ],
    "snowflake": [
        ("alter table t drop column a, b", DROP_BOTH),
        ("alter table t alter (column a set data type bigint, b drop not null)", RETYPE_A),
        ("alter table t modify column a bigint, column b comment 'x'", RETYPE_A),
        ("create table n clone t; alter table n drop column a; alter table t swap with n; drop table n", DROP_A),
        ("alter table identifier('db.app.t') rename to app.n", RENAME_T),
        ("create or replace secure view v copy grants as select a from t", "COLUMN_REMOVED v.b; UNKNOWN v"),
        ("create or replace table t as select a as z, b, comment from t", RENAME_A),
        ("use schema db.one; create or replace schema one", "REMOVED twin"),
    ],
    "bigquery": [
        ("alter table `db.app.t` drop column a, drop column if exists b", DROP_BOTH),
        ("alter table app.t add column z struct<x int64, y array<int64>>, rename column b to y",
         "COLUMN_RENAMED t.b y; COLUMN_ADDED t.z"),
        ("alter table app.t alter column a set data type numeric", "COLUMN_RETYPED t.a numeric"),
        ("alter table app.t set options (description = 'x')", ""),
        ("create or replace table app.t as select * except (a) from app.t", DROP_A),
    ],
    "oracle": [
        ("alter table t drop (a, b) cascade constraints", DROP_BOTH),
        ("alter table t set unused column a", DROP_A),
        ("alter table t modify (a number(9, 2), b not null)", "COLUMN_RETYPED t.a number(9, 2)"),
        ("alter table t add (z number) drop (a)", f"{DROP_A}; COLUMN_ADDED t.z"),
        ("rename t to n", RENAME_T),
        ("drop table t cascade constraints purge", "REMOVED t"),
        ("begin execute immediate 'drop table t'; exception when others then null; end;\n/", "REMOVED t"),
    ],
    "sqlite": [
        ('PRAGMA foreign_keys=OFF; CREATE TABLE "new_t" ("z" INTEGER NOT NULL PRIMARY KEY, "b" TEXT, CHECK (z > 0));'
         'INSERT INTO "new_t" ("b", "z") SELECT "b", "a" FROM "t"; DROP TABLE "t"; ALTER TABLE "new_t" RENAME TO "t"',
         f"{RENAME_A}; COLUMN_REMOVED t.comment"),
        ("insert or replace into t values (1, 2, 3)", ROWS),
    ],
    "duckdb": [
        ("alter table t rename to n; create view t as select * from n; alter table n drop a", DROP_A),
        ("alter table t alter a type bigint", RETYPE_A),
        ("create or replace view v as from t select a", "COLUMN_REMOVED v.b; UNKNOWN v"),
    ],
}  # fmt: skip


@pytest.mark.parametrize(("dialect", "sql", "changes"), [(d, *case) for d, cases in FORMS.items() for case in cases])
def test_a_migration_comes_to_these_changes(dialect, sql, changes):
    verdict = judged(sql, dialect)
    assert (summary(verdict), verdict.unjudged) == (changes, [])


@pytest.mark.parametrize(
    ("sql", "changes", "cause"),
    [
        ("alter table t frobnicate a", "UNKNOWN t", "is not understood"),
        ("alter table t drop a b", "UNKNOWN t", "is not understood"),
        ("alter table t", "UNKNOWN t", "is not understood"),
        ("alter table t add z int\nalter table t drop a", "UNKNOWN t", "begins inside it"),
        ("create index i on t (a)\ndrop table t", "", "begins inside it"),
        ("create or replace view v as select from from", "UNKNOWN v", "not read"),
        ("create or replace view v as select * from elsewhere", "UNKNOWN v", "not all known"),
        ("drop table ${name}", "", "--var name=VALUE"),
        ("alter table t drop ${name}", "UNKNOWN t", "--var name=VALUE"),
        ("do $$ begin execute format('drop table %I', 't'); end $$", "", "dynamic SQL"),
        (
            "do $$ declare s text := 'drop table t'; begin loop execute s; s := 'drop table u'; end loop; end $$",
            "REMOVED t",
            "each turn",
        ),
        ("copy ${name} from '/rows.csv'", "", "--var name=VALUE"),
        ("call tidy_up()", "", "tidy_up"),
        ("select dropgeometrycolumn('t', 'a')", "", "dropgeometrycolumn"),
        ("do $$ begin perform tidy(a) from t; end $$", "", "tidy"),
        ("create procedure p() language plpgsql as $$ begin call p(); call p(); end $$; call p()", "", "too many"),
        ("drop type mood cascade", "", "what CASCADE drops with the type"),
        ("drop owned by r", "", "is not understood"),
        ("\\i other.sql", "", "is not understood"),
        ("alter table t drop a; select 'open", "", "not closed"),
    ],
)
def test_what_cannot_be_read_is_not_judged(sql, changes, cause):
    verdict = judged(sql)
    assert summary(verdict) == changes
    assert cause in "\n".join(entry.reason for entry in verdict.unjudged)


@pytest.mark.parametrize(
    ("sql", "warnings"),
    [
        ("alter table nowhere drop a", ["the graph does not know nowhere"]),
        ("drop table if exists n; create table n (a int); alter table n drop a", []),
        ("drop schema nowhere cascade", ["no table in nowhere"]),
        ("drop table twin", ["db.one.twin or db.two.twin, so all were checked"]),
        ("alter table t add z int not null", ["t.z is NOT NULL with no default"]),
        ("alter table t add z int not null default 0", []),
        ("-- migrate:up\nselect 1;\n-- migrate:down\ndrop table t", ["`down` section was skipped"]),
    ],
)
def test_a_migration_has_these_warnings(sql, warnings):
    found = judged(sql).warnings
    assert len(found) == len(warnings), found
    assert all(part in warning for part, warning in zip(warnings, found, strict=True)), found


def test_a_placeholder_takes_its_value():
    assert summary(judged("alter table ${schema}.t drop a", schema="app")) == DROP_A


@pytest.mark.parametrize("sql", ["", " ;\n", "-- to do\n/* later */", "-- migrate:up\n-- migrate:down\ndrop table t"])
def test_a_file_with_no_statement_is_an_error(sql):
    with pytest.raises(BadInput, match=r"m\.sql: holds no statement"):
        judged(sql)


@pytest.mark.parametrize(
    "names",
    [
        ["V1__a.sql", "V1.1__a.sql", "V1_2__a.sql", "V2__a.sql", "V10__a.sql", "R__a.sql"],
        ["2_b.up.sql", "10_a.up.sql"],
        ["9_b/migration.sql", "10_a/migration.sql"],
    ],
)
def test_a_folder_is_read_in_the_order_in_which_its_tool_runs_it(names):
    assert all(running_order(PurePath(one)) < running_order(PurePath(other)) for one, other in pairwise(names))


def test_only_files_that_undo_a_migration_are_known_as_such():
    names = ["U2__a.sql", "2_a.down.sql", "a/down.sql", "V2__markdown.sql", "V3__scale_down.sql", "4_undo.sql"]
    assert [name for name in names if undoes_a_migration(PurePath(name))] == names[:3]
