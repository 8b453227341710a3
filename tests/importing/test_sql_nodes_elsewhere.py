"""What routines, triggers and partitions do to walks, reports, history and later imports."""

import pytest

from lineage_gql.sql.layout import is_reformatted
from tests.importing.test_sql_nodes import LOG, TABLES, TRIGGER, hit, run
from tests.support.api import severities
from tests.support.history import REVERT, WHY, in_brief, mark

PARTITIONED = "create table t (a int, b int) partition by list (a); create table p partition of t default"
RATE = "create function rate(i int) returns int language sql as $$ select i $$"
CALLER = "create view v as select rate(rate(id)) as r from orders"


def unused(api):
    assets = api.query("{ unusedReport { assets { node { objectId } columns } } }")["assets"]
    return {asset["node"]["objectId"]: asset["columns"] for asset in assets}


def test_what_a_trigger_only_writes_is_not_upstream_of_its_table(api, clock):
    run(api, f"{TABLES}; {LOG.format('total')}; {TRIGGER}")
    since = mark(clock)
    run(api, "create table fees (fee int); insert into audit (amount) select fee from fees")
    assert set(api.upstream("orders")) == {"orders.logged", "log"}
    assert "audit" in api.upstream("log")
    assert api.query(WHY, asset="orders", since=since)["suspects"] == []


def test_what_a_trigger_reads_is_upstream_since_it_may_set_the_row(api):
    body = "begin new.total := (select max(amount) from audit); return new; end"
    run(api, f"{TABLES}; create function log() returns trigger language plpgsql as $$ {body} $$; {TRIGGER}")
    assert "audit" in api.upstream("orders")


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        ("", {"t": []}),
        ("create view v as select a from t", {"t": ["b"], "v": []}),
        ("create view v as select a from p", {"v": []}),
    ],
)
def test_a_partition_and_its_table_are_unused_only_together(api, reader, expected):
    run(api, f"{PARTITIONED}; {reader}")
    assert unused(api) == expected


def test_flows_say_where_a_routine_may_take_the_data(cli, tmp_path):
    total = "create function total() returns numeric language sql as $$ select max(total) from orders $$"
    for n, sql in enumerate(
        [f"{TABLES}; {LOG.format('total')}; {TRIGGER}; {total}", "create view v as select total()"]
    ):
        (tmp_path / f"{n}.sql").write_text(sql)
        cli("import", "sql", str(tmp_path / f"{n}.sql"), "--dialect", "postgres")
    cli("tag", "orders", "total", "pii")
    lines = cli("report", "flows", "--tag", "pii").splitlines()
    assert {line.split()[1] for line in lines if line.startswith("untraced")} == {"audit", "v"}


def test_a_routine_changes_only_with_its_meaning(api, clock):
    run(api, TABLES, LOG.format("total"), TRIGGER)
    since = mark(clock)
    run(api, LOG.format("total").upper().replace("(", " ( -- it's laid out anew\n"), TRIGGER.upper())
    assert in_brief(api, since=since) == []
    run(api, LOG.format("total + 1"))
    assert in_brief(api, since=since) == ["LOGIC_CHANGED log"]


@pytest.mark.parametrize(
    "text",
    [
        "create function f() as $$ select '§' $$",
        "create function f() as $$ select '-- §' $$",
        "create function f() as $$ select $q$§$q$ $$",
        'create function f() as $$ select "§" $$',
        "create function f() as $$ select E'\\'§' $$",
        "create function f() begin atomic select $$§$$; end",
        "create function f() language python as $$ return § $$",
        "create procedure f() /*!50003 § */",
    ],
)
def test_no_change_passes_for_layout(text):
    new = "b" if "/*!" in text else "A"
    assert not is_reformatted(text.replace("§", "a"), text.replace("§", new))


def test_a_new_definition_retires_a_parent_and_generated_columns(api):
    child = "create table c (x int, y int generated always as (x * 2) stored) inherits (t)"
    run(api, f"create table t (a int); {child}; create view v as select a, y from c")
    assert "v" in hit(api, "t", "a") & hit(api, "c", "x")
    run(api, "create table c (a int, x int, y int)")
    assert (hit(api, "t", "a"), hit(api, "c", "x")) == (set(), set())


@pytest.mark.parametrize("separator", [";", "|"])
def test_a_view_follows_its_function_through_renames(api, separator):
    steps = [TABLES, RATE, CALLER, "alter function rate rename to fee", "alter function fee(int) set schema old"]
    run(api, *separator.join(steps).split("|"))
    assert severities(api.impact("old.fee", changeType="DELETION")) == {"v": "BREAKING"}
    assert "old.fee(old.fee(id))" in api.find("v", "storedSql { sql }")["storedSql"][0]["sql"]
    run(api, "create or replace view v as select id as r from orders")
    assert severities(api.impact("old.fee", changeType="DELETION")) == {}


def test_the_command_follows_a_rename_too_and_the_gate_sees_it(cli, tmp_path):
    steps = [f"{TABLES}; {RATE}; {CALLER}", "alter function rate rename to fee", "drop function fee cascade"]
    for n, sql in enumerate(steps):
        (tmp_path / f"{n}.sql").write_text(sql)
    options = "--dialect", "postgres", "--default-database", "db", "--default-schema", "public"
    for n in (0, 1):
        cli("import", "sql", str(tmp_path / f"{n}.sql"), *options)
    assert "db.public.v" in cli("downstream", "fee")
    assert "db.public.v" in cli("check", "sql", str(tmp_path / "2.sql"), *options)


def test_a_dropped_view_calls_nothing(api):
    run(api, f"{TABLES}; {RATE}; {CALLER}", "drop view v")
    assert severities(api.impact("rate", changeType="DELETION")) == {}


def test_a_column_that_is_dropped_from_a_table_made_by_a_query_is_gone_until_it_is_made_again(api):
    def unjudged():
        return api.query('{ impact(assets: ["c"], columns: ["note"]) { unjudged { kind } } }')["unjudged"]

    copy = "create table c as select id, note from orders"
    run(api, TABLES, copy, "alter table c drop column note")
    assert unjudged() == [{"kind": "GONE"}]
    run(api, copy)
    assert unjudged() == []
    assert "alter" not in str(api.find("c", "storedSql { sql }"))


def test_a_child_gives_its_parent_only_the_columns_that_they_share_until_it_is_dropped(api):
    run(api, "create table t (a int); create table c (x int) inherits (t)")
    assert (hit(api, "c", "a"), hit(api, "c", "x")) == ({"t"}, set())
    run(api, "drop table c")
    assert (api.upstream("t"), api.downstream("t")) == ({}, {})


@pytest.mark.parametrize("terms", [("^db:", "prod:"), ("(rate|orders)$", "new_$1")])
def test_calls_and_unread_sql_find_what_a_rule_has_renamed(cli, tmp_path, terms):
    script = tmp_path / "all.sql"
    script.write_text(f"{TABLES}; {RATE}; {CALLER}; frobnicate orders with care")
    cli("import", "sql", script, "--dialect", "postgres", "--default-database", "db", "--default-schema", "s")
    before = len(cli.edges())
    cli("rules", "add", "rename", *terms, "--reason", "moved")
    cli("import", "sql", script, "--dialect", "postgres", "--default-database", "db", "--default-schema", "s")
    assert {"call", "unread"} <= {edge["producer"] for edge in cli.edges().values()}
    assert len(cli.edges()) == before


def test_a_revert_brings_a_call_back(api, clock):
    run(api, f"{TABLES}; {RATE}; {CALLER}")
    then = mark(clock)
    run(api, "create or replace view v as select id as r from orders")
    assert api.downstream("rate") == {}
    api.query(REVERT, producer="sql:default:v", to=then)
    assert api.downstream("rate") == {"v": 1}


def test_a_reader_sees_stored_sql_without_its_secrets_and_another_account_sees_none(api):
    secret = "create function f() returns int language plpgsql as $$ declare api_key text := 'MadeUp9'; begin end $$"
    run(api, f"{secret}; create table t (password text default 'MadeUp9'); {CALLER}")
    admin, reader, stranger = api.using(api.new_key()), api.using(api.new_key("reader")), api.in_new_account()
    for asset in ("f", "t"):
        assert "***" in str(reader.find(asset, "storedSql { sql }"))
        assert stranger.find(admin.find(asset)["mcon"], "storedSql { sql }") is None
    run(stranger, RATE)
    assert (stranger.downstream("rate"), admin.upstream("v")) == ({}, {"orders": 1})
    assert "madeup9" not in str(api.stored("SELECT * FROM node_facts")).lower()


@pytest.mark.parametrize("apart", [False, True], ids=["one import", "two imports"])
def test_dropping_a_function_that_unread_sql_names_does_not_pass(cli, tmp_path, apart):
    statements = [
        "create function joined(text, text) returns text language sql as $$ select $1 || $2 $$;",
        "create aggregate all_joined(text) (sfunc = joined, stype = text);",
    ]
    for number, sql in enumerate(statements if apart else ["".join(statements)]):
        (tmp_path / f"{number}.sql").write_text(f"{sql} create table t{number} (id int);")
        cli("import", "sql", tmp_path / f"{number}.sql", "--dialect", "postgres")
    (tmp_path / "drop.sql").write_text("drop function joined(text, text)")
    checked = cli.run("check", "sql", tmp_path / "drop.sql", "--dialect", "postgres", "--fail-on", "breaking")
    assert (checked.code, "unread SQL in" in checked.out) == (1, True)
