"""`check sql` as a user runs it, and against what PostgreSQL does with the same migration."""

import json

import asyncpg
import pytest

from tests.support.postgres import run_apart
from tests.support.processes import create_key

TABLES = """
create table orders (id int, customer int, total int, note text);
create table customers (id int, name text);
create table facts (id int, total int);
create table archive (id int, name text);
"""
VIEWS = {
    "totals": "select customer, sum(total) as total from orders group by customer",
    "best": "select customer from totals where total > 5",
    "names": "select id, name from customers",
}
JOBS = {
    "facts": "insert into facts (id, total) select id, total from orders",
    "archive": "insert into archive (id, name) select * from customers",
}
FAILING_JOBS = {"facts": "BREAKING", "archive": "AFFECTED"}  # one script fills both
ROWS = "insert into orders values (1, 1, 3, 'a'), (2, 2, 9, 'b'); insert into customers values (1, 'x');"
SCHEMA = TABLES + "".join(f"create view {name} as {query};" for name, query in VIEWS.items())
DROP_VIEWS = "drop view best; drop view totals;"
BEST = f"create view best as {VIEWS['best']};"
MAKE_VIEWS = f"create view totals as {VIEWS['totals']}; {BEST}"
MENDED = "create view totals as select customer, sum(amount) as total from orders group by customer;"
# Each migration, with the views that it drops on purpose.
MIGRATIONS = {
    "alter table orders drop note": [],
    "alter table orders drop total cascade": [],
    "alter table customers drop name cascade": [],
    "alter table orders drop total cascade; alter table orders add total int": [],
    f"alter table orders drop total cascade; alter table orders add total int; {MAKE_VIEWS}": [],
    f"{DROP_VIEWS} alter table orders rename total to amount; {MENDED} {BEST}": [],
    f"{DROP_VIEWS} alter table orders drop total": ["best", "totals"],
    "drop table orders cascade": [],
    "drop table orders cascade; create table orders (id int, total int)": [],
    f"drop view totals cascade; create view totals as {VIEWS['totals']}": [],
    "alter table orders rename to sales; create view orders as select * from sales": [],
    "create or replace view totals as select customer, sum(total) + 1 as total from orders group by 1": [],
    f"""create table fresh (id int, customer int, total int); insert into fresh select id, customer, total from orders;
        {DROP_VIEWS} drop table orders; alter table fresh rename to orders; {MAKE_VIEWS}""": [],
    "update orders set total = 0": [],
    "delete from orders where id = 2": [],
    "create index on orders (id); alter table orders add extra int": [],
}


@pytest.fixture
def check(cli, tmp_path):
    (tmp_path / "schema.sql").write_text(SCHEMA + ";".join(JOBS.values()))
    cli("import", "sql", tmp_path / "schema.sql", "--dialect", "postgres", "--default-schema", "public")

    def run(migration, *flags):
        (tmp_path / "migration.sql").write_text(migration)
        return cli.run("check", "sql", tmp_path / "migration.sql", "--dialect", "postgres", *flags)

    return run


def severities(outcome):
    assert outcome.out, outcome.err
    tables = [asset for asset in json.loads(outcome.out)["assets"] if asset["objectType"] != "script"]
    return {asset["objectId"].removeprefix("public."): asset["severity"] for asset in tables}


async def results_after(url, migration):
    """Return each consumer's rows after a migration, or None where it fails."""
    connection, results = await asyncpg.connect(url), {}
    await connection.execute(f"begin; {SCHEMA} {ROWS} {migration}")
    for name in [*VIEWS, *JOBS]:
        await connection.execute("savepoint attempt")
        try:
            await connection.execute(JOBS.get(name, "select"))
            results[name] = sorted(map(str, await connection.fetch(f"select * from {name}")))
        except asyncpg.PostgresError:
            results[name] = None
        await connection.execute("rollback to attempt")
    await connection.close()
    return results


def test_exactly_what_fails_in_postgresql_is_breaking_and_all_that_changes_is_listed(check, postgres_server):
    with postgres_server.new_database() as url:
        before = run_apart(results_after(url, ""))
        for migration, meant_to_go in MIGRATIONS.items():
            after, found = run_apart(results_after(url, migration)), severities(check(migration, "--format", "json"))
            failing = {name for name, rows in after.items() if rows is None} - set(meant_to_go)
            changed = {name for name, rows in after.items() if rows not in (None, before[name])}
            assert {name for name, severity in found.items() if severity == "BREAKING"} == failing, migration
            assert {name for name in changed if f"view {name}" not in migration} <= found.keys(), migration


def test_a_view_is_judged_by_its_new_query(check):
    rename = "alter table orders rename total to amount;"
    not_mended = severities(check(f"{DROP_VIEWS} {rename} {MAKE_VIEWS}", "--format", "json"))
    assert not_mended == {"totals": "BREAKING", "best": "BREAKING"} | FAILING_JOBS
    fresh = "create view fresh as select * from best"
    over_a_broken_view = severities(check(f"alter table orders drop total; {fresh}", "--format", "json"))
    assert over_a_broken_view == not_mended | {"fresh": "BREAKING"}
    assert severities(check(f"{rename} {fresh}", "--format", "json")) == FAILING_JOBS


def test_the_gate_passes_only_what_was_read_whole_and_breaks_nothing(check, cli):
    before = cli.graph()
    codes = {
        "alter table orders drop note": 0,
        "truncate orders": 0,
        "alter table orders drop total": 1,
        "alter table orders alter total type text": 1,
        "alter table customers add extra int": 1,  # the * no longer fits the INSERT
        "alter table orders drop id cascade, add id int": 0,  # facts is known to be no materialized view
        "call tidy_up()": 2,
        "-- nothing": 2,
    }
    assert {migration: check(migration, "--fail-on", "breaking").code for migration in codes} == codes
    assert "no resource 'typo'" in check("drop table orders", "--resource", "typo").err.replace('"', "'")
    assert severities(check("drop schema public cascade", "--resource", "default", "--format", "json")) == {}
    assert cli.graph() == before


def test_a_folder_is_read_in_order_and_without_what_undoes_it(check, cli, tmp_path):
    folder = tmp_path / "flyway"
    folder.mkdir()
    (folder / "V2__rename.sql").write_text("alter table orders rename note to remark", encoding="utf-16")
    (folder / "V10__drop.sql").write_text("alter table orders drop remark")
    (folder / "U10__drop.sql").write_text("alter table orders add note text")
    answer = json.loads(cli("check", "sql", folder, "--format", "json"))
    assert [(change["kind"], change["column"]) for change in answer["changes"]] == [("COLUMN_REMOVED", "note")]
    assert answer["warnings"] == [f"{folder / 'U10__drop.sql'} was skipped, since it undoes a migration"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_down_section_is_skipped_whatever_ends_the_lines(check, line_end):
    lines = ["-- migrate:up", "alter table orders drop note;", "-- migrate:down", "alter table orders add note text;"]
    answer = json.loads(check(line_end.join(lines), "--format", "json").out)
    assert [(change["kind"], change["column"]) for change in answer["changes"]] == [("COLUMN_REMOVED", "note")]


def test_a_readers_key_gets_the_same_answer_from_a_server(check, server, database_url, monkeypatch):
    monkeypatch.setenv("LINEAGE_GQL_KEY", create_key(database_url, "reader")["secret"])
    migration = "alter table orders drop total cascade"
    remote = check(migration, "--format", "json", "--url", server.url)
    assert severities(remote) == {"totals": "BREAKING", "best": "BREAKING"} | FAILING_JOBS
    assert remote == check(migration, "--format", "json")
