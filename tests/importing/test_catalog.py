"""What the catalog does where PostgreSQL cannot be asked: branches, other engines, and the rules for later writes."""

import pytest
from sqlglot import parse_one

from lineage_gql.sql.ddl import definition_of
from lineage_gql.sql.refusals import faults_of_query
from tests.support.catalogs import catalog_of, columns_by_table, named, play

SHOP = """
create type mood as enum ('sad', 'glad');
create table customers (id serial primary key, email text unique, feeling mood, plan text not null default 'free');
create table orders (id int, customer int references customers on delete cascade, total numeric, note text);
create view totals as select id, total from orders;
create materialized view summary as select sum(total) from orders;
"""


def branch(sql):
    return f"do $$ begin if current_database() = 'dev' then {sql}; end if; end $$;"


def reasons(refusals):
    return "\n".join(refusal.reason for refusal in refusals)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("alter table orders alter total type numeric(30, 2)", "one.totals depends on it"),
        ("alter table orders alter note type int", "without USING"),
        ("alter table customers alter id type uuid using gen_random_uuid()", "orders_customer_fkey"),
        ("create or replace view totals as select id, total::text from orders", "change the type of"),
        ("create or replace view totals as select id from orders", "drop or rename column one.totals.total"),
        ("create table orders (id int)", "one.orders already exists"),
        ("alter table orders alter customer type numeric", "orders_customer_fkey"),
        ("alter table customers alter plan type int using 1", "the default of"),
        ("alter table customers alter plan type mood using 'sad'", "the default of"),
        ("alter table orders drop constraint nothing", "no constraint nothing"),
        ("drop view summary", "is a materialized view"),
        ("drop schema one", "which holds"),
        ("drop view totals; create view v as select id from totals", "one.totals does not exist"),
        ("update orders set nothing = 1", "nothing"),
        ("update orders set note = nothing", "nothing"),
        ("insert into customers (email) values ('a') on conflict (plan) do nothing", "ON CONFLICT"),
        ("insert into customers (plan) select note from orders on conflict (plan) do nothing", "ON CONFLICT"),
        ("alter table customers alter plan drop default; insert into customers (email) values ('a')", "leaves out"),
        ("refresh materialized view summary with no data; create table t as select * from summary", "populated"),
        ("begin; drop table orders; rollback", "depends on it"),
        ("drop index customers_email_key", "a constraint needs it"),
    ],
)
def test_these_are_refused(sql, reason):
    assert reason in reasons(play(catalog_of(SHOP), sql).refusals)


@pytest.mark.parametrize(
    "sql",
    [
        "alter table orders alter note type int using note::int",
        "create or replace view totals as select id, total, note from orders",
        "create table if not exists orders (id int)",
        "drop view totals; drop view if exists totals; alter table if exists totals rename to other",
        "drop table if exists nowhere; alter table if exists nowhere add a int",
        "insert into customers (email) values ('a') on conflict (email) do update set plan = 'x'",
        "create unique index on customers (lower(plan)) where id > 0;"
        "insert into customers (plan) select note from orders on conflict (lower(plan)) where id > 0 do nothing",
        "update orders set note = ctid::text where xmin::text <> current_user",
        "truncate customers, orders",
        "alter table orders alter customer type bigint, drop constraint if exists nothing",
        "alter table orders add constraint x exclude using gist (id with =); alter table orders drop constraint x",
        "alter table orders drop constraint orders_customer_fkey; drop table customers",
        "alter type mood rename to old; create type mood as enum ('glad');"
        "alter table customers alter feeling type mood using feeling::text::mood; drop type old",
        "do $$ begin alter table orders add note text; exception when duplicate_column then null; end $$",
        branch("alter table orders add note text"),
        branch("alter table orders drop note") + "alter table orders drop column if exists note",
    ],
)
def test_these_are_not(sql):
    catalog = play(catalog_of(SHOP), sql)
    assert reasons([*catalog.refusals, *catalog.possible_refusals]) == ""


@pytest.mark.parametrize(
    "sql",
    [
        "create extension if not exists pgcrypto with schema public",
        "select pg_catalog.set_config('search_path', '', false)",
        "select setval('s', 1), pg_advisory_lock(1)",
        "set local lock_timeout = '5s'; set constraints all deferred; reset all",
        "create index concurrently if not exists i on only orders using gin (note gin_trgm_ops, (id + 1) desc)",
        'create index i on orders (note collate "C" desc nulls last) include (id) with (fillfactor = 70)',
        "drop index concurrently if exists i, j; alter index i rename to j; reindex table orders",
        "alter index i attach partition j",
        "create sequence s owned by orders.id; alter sequence s restart; alter sequence s owner to r",
        "alter table orders owner to r, enable row level security, replica identity full, set (fillfactor = 9)",
        "alter table orders set logged; alter table orders set without cluster; alter table orders set tablespace t",
        "alter table orders alter note set statistics 9, alter note set storage plain, alter note set compression lz4",
        "alter table orders add constraint c check (total > 0) not valid; alter table orders validate constraint c",
        "alter table orders add exclude using gist (id with =)",
        "alter table orders alter constraint orders_customer_fkey deferrable",
        "alter table orders disable trigger all",
        "alter view totals owner to r; alter view totals set (security_invoker = on)",
        "alter materialized view summary owner to r; refresh materialized view concurrently summary",
        "alter function f(int) owner to r; alter function f(int) set search_path = ''",
        "alter type mood add value if not exists 'calm' after 'sad'; alter type mood owner to r",
        "create policy p on orders for all to r using (id = current_setting('a.b')::int) with check (true)",
        'create policy "Own rows" on orders using (true); alter policy "Own rows" on orders to r',
        "grant select (id), update on orders to r; alter default privileges grant select on tables to r",
        "comment on column orders.id is 'drop table orders'; security label on table orders is 'x'",
        "create publication p for table orders; alter publication p add table customers",
        "create schema if not exists other authorization r; create role r; create statistics s on id, note from orders",
        "create type pair as (a int, b int); create domain positive as int check (value > 0)",
        "create cast (text as mood) with inout; create operator === (function = f, leftarg = int, rightarg = int)",
        "create server s foreign data wrapper w; create user mapping for r server s",
        "create aggregate total(int) (sfunc = int4pl, stype = int)",
        "start transaction; lock table orders; analyze orders; savepoint s; release savepoint s; end",
    ],
)
def test_what_migrations_usually_hold_is_read_and_changes_no_table(sql):
    before, after = catalog_of(SHOP), play(catalog_of(SHOP), sql)
    assert (columns_by_table(after), after.refusals) == (columns_by_table(before), [])


@pytest.mark.parametrize(
    ("sql", "has_note"),
    [
        ("alter table orders drop note;" + branch("alter table orders add note text"), False),
        ("alter table orders rename note to n;" + branch("alter table orders rename n to note"), False),
        (branch("alter table orders drop note"), False),
        (branch("alter table orders drop note; alter table orders add note text"), True),
        (branch("alter table orders drop note") + "alter table orders add if not exists note text", True),
        ("begin; alter table orders drop note; rollback", True),
        ("begin; alter table orders drop note; end; rollback", False),
        ("begin; alter table orders drop note; commit; begin; rollback", False),
        ("begin; alter table orders drop note; savepoint s; alter table orders add note text; rollback to s", False),
    ],
)
def test_only_what_surely_runs_and_stays_is_a_repair(sql, has_note):
    assert ("note" in columns_by_table(play(catalog_of(SHOP), sql))["one.orders"]) == has_note


@pytest.mark.parametrize(
    "sql",
    [branch("alter table orders drop id"), branch("drop view totals") + "alter table orders drop id"],
)
def test_a_refusal_that_hangs_on_a_branch_is_only_possible(sql):
    catalog = play(catalog_of(SHOP), sql)
    assert (len(catalog.refusals), len(catalog.possible_refusals)) == (0, 1)


@pytest.mark.parametrize(
    ("dialect", "view", "is_refused"),
    [
        ("redshift", "as select a from one.t", True),
        ("redshift", "as select a from one.t with no schema binding", False),
        ("tsql", "with schemabinding as select a from one.t", True),
        ("tsql", "as select a from one.t", False),
        ("mysql", "as select a from one.t", False),
        ("snowflake", "as select a from one.t", False),
    ],
)
def test_only_a_view_that_is_bound_early_stands_in_the_way(dialect, view, is_refused):
    catalog = catalog_of(
        f"create table t (a int not null, b int default 1, c int as (b + 1)); create view v {view}", dialect
    )
    again = catalog_of(";".join(definition_of(catalog, named(name)) for name in "tv"), dialect)
    for each in (catalog, again):
        assert bool(play(each, "alter table t drop column a").refusals) == is_refused
    assert again.table(named("t")).columns == catalog.table(named("t")).columns


def test_mysql_does_not_roll_ddl_back():
    catalog = play(catalog_of("create table t (a int, b int)", "mysql"), "begin; alter table t drop a; rollback")
    assert columns_by_table(catalog) == {"one.t": ["b"]}


def test_a_new_table_shadows_one_further_along_the_path_and_a_temporary_one_outlives_the_path():
    sql = """create temp table scratch (a int); set search_path to two, one; alter table orders add early int;
    create table orders (id int); alter table orders add late int;
    alter table scratch add b int; create table copied as select * from scratch"""
    tables = columns_by_table(play(catalog_of(SHOP), sql))
    assert (tables["one.orders"][-1], tables["two.orders"], tables["two.copied"]) == (
        "early",
        ["id", "late"],
        ["a", "b"],
    )


@pytest.mark.parametrize("sql", ["delete from customers", "truncate customers cascade"])
def test_rows_go_along_foreign_keys(sql):
    assert list(play(catalog_of(SHOP), sql).table(named("orders")).row_changes) == [sql.split()[0].upper()]


@pytest.mark.parametrize(
    ("sql", "query", "fault"),
    [
        ("refresh materialized view summary with no data", "select sum from summary", "populated"),
        ("alter type mood rename value 'sad' to 'low'", "select 1 from customers where feeling = 'sad'", "'sad'"),
        (
            "alter table customers drop constraint customers_pkey cascade",
            "select email from customers group by id",
            "email",
        ),
    ],
)
def test_a_query_can_break_though_its_names_stay(sql, query, fault):
    catalog, tree = catalog_of(SHOP), parse_one(query)
    assert faults_of_query(catalog, tree, named("")) == []
    assert fault in "".join(faults_of_query(play(catalog, sql), tree, named("")))


def test_a_view_follows_renames_of_all_that_it_names():
    catalog = catalog_of(
        "create function f(int) returns int language sql as 'select 1'; create table t (a int, b int);"
        "create view v as select f(a) as x, b from t"
    )
    play(catalog, "alter function f rename to g; alter table t rename b to c; alter schema one rename to two")
    assert definition_of(catalog, named("v")._replace(schema="two")) == (
        'CREATE VIEW "two"."v" AS SELECT two.g(a) AS x, "c" AS "b" FROM "two".t AS t'
    )
