"""`check warehouse`, on scratch databases that real engines and a real Alembic have migrated."""

import json
from contextlib import ExitStack

import asyncpg
import duckdb
import pytest
from alembic import command
from alembic.config import Config

from tests.support.cli import Cli
from tests.support.postgres import run_apart

SCHEMA = """
create schema app;
create table orders (id serial primary key, customer int not null, total int, note varchar(20), code text unique);
create table customers (id int primary key, name text, spare text, joined timestamp, rate numeric(9, 2));
create table audit (id int, name text);
create table app.plans (id int, price int);
create table app.spare (id int);
create type mood as enum ('good', 'bad');
create table reviews (stars int, votes int, mood mood);
create function praise() returns bigint language plpgsql as $$
    begin return (select count(*) from reviews where mood = 'good'); end $$;
create function best() returns int language sql as 'select max(stars) from reviews';
create view summary as select best() as best;
create view revenue as select customer, sum(total) as total from orders group by customer;
create function log_name() returns trigger language plpgsql as $$
    begin insert into audit (id, name) values (new.id, new.name); return new; end $$;
create trigger keep after insert on customers for each row execute function log_name();
create procedure place() language plpgsql as $$
    begin insert into orders (customer, code) values (1, 'a') on conflict (code) do nothing; end $$;
"""
# What production has, and no migration makes.
OTHERS = """create schema analysts; create view analysts.notes as select id, note from orders;
    create view analysts.prices as select price from app.plans;
    create view analysts.top as select * from analysts.notes; create view big as select customer from revenue"""
DASHBOARD = "select total from public.orders"
MENDED_LOG = """create or replace function log_name() returns trigger language plpgsql as $$
    begin insert into audit (id, name) values (new.id, new.title); return new; end $$"""
MENDED_BEST = "create or replace function best() returns int language sql as 'select max(votes) from reviews'"
# Each migration, with its exit status and one asset that breaks.
MIGRATIONS = {
    "select 1": (0, None),
    "alter table customers drop spare": (0, None),
    "alter table orders add extra int; create table fresh (id int); create view v as select id from fresh": (0, None),
    "alter table orders add kind int not null default 0": (0, None),
    "alter table customers alter id type bigint": (0, None),
    "drop table app.spare": (0, None),
    f"alter table customers rename name to title; {MENDED_LOG}": (0, None),
    "create or replace view revenue as select customer, sum(total) + 1 as total from orders group by 1": (0, None),
    "alter type mood add value 'fair'; alter type mood rename value 'bad' to 'poor'": (0, None),
    f"{MENDED_BEST}; alter table reviews drop stars": (0, None),
    "alter table reviews drop stars": (1, "best"),
    "alter type mood rename value 'good' to 'fine'": (1, "praise"),
    "alter table orders drop note": (1, "notes"),
    "alter table orders drop total cascade": (1, "sales"),
    "alter table orders rename total to amount": (1, "sales"),
    "alter table customers rename name to title": (1, "keep"),
    "alter table audit drop name": (1, "log_name"),
    "drop table audit": (1, "log_name"),
    MENDED_LOG.replace("(id, name)", "(id, title)").replace("new.title", "new.name"): (1, "log_name"),
    "alter table orders add kind int not null": (1, "place"),
    "alter table orders alter total set not null": (1, "place"),
    "alter table orders drop constraint orders_code_key": (1, "place"),
    "alter table orders alter note type text": (1, None),  # production refuses that under the analysts' view
    "drop table app.plans": (1, "prices"),
    "drop view revenue; create view revenue as select total from orders": (1, "big"),
    "drop schema app cascade": (2, None),
    "drop view revenue": (2, None),
}


def script(url, sql):
    async def run():
        connection = await asyncpg.connect(url)
        await connection.execute(sql)
        await connection.close()

    run_apart(run())


@pytest.fixture
def local(sqlite_path, capsys):
    return Cli(sqlite_path, capsys)


@pytest.fixture
def database(postgres_server):
    with ExitStack() as stack:

        def make(*scripts):
            url = stack.enter_context(postgres_server.new_database())
            for sql in scripts:
                script(url, sql)
            return url

        yield make


@pytest.fixture
def production(database, local, tmp_path):
    url = database(SCHEMA, OTHERS)
    local("import", "warehouse", url)
    (tmp_path / "sales.sql").write_text(DASHBOARD)
    names = ["--default-database", url.rpartition("/")[2], "--dialect", "postgres"]
    local("import", "sql", tmp_path / "sales.sql", "--target-type", "dashboard", *names)
    return url


def check(cli, url, *flags, fail_on="breaking"):
    outcome = cli.run("check", "warehouse", url, "--fail-on", fail_on, "--format", "json", *flags)
    assert outcome.out, outcome.err
    return outcome.code, json.loads(outcome.out)


def broken(answer):
    return {asset["objectId"].rpartition(".")[2] for asset in answer["assets"] if asset["severity"] == "BREAKING"}


def changes(answer):
    return [(change["name"].rpartition(".")[2], change["kind"], change["column"]) for change in answer["changes"]]


@pytest.mark.parametrize("migration", MIGRATIONS)
def test_a_migrated_database_is_judged(production, database, local, migration):
    code, answer = check(local, database(SCHEMA, migration))
    expected_code, victim = MIGRATIONS[migration]
    assert (code, victim is None or victim in broken(answer)) == (expected_code, True), answer


def test_an_unchanged_database_has_no_differences_and_nothing_is_written(production, database, local):
    before = local.graph()
    code, answer = check(local, database(SCHEMA), fail_on="possible")
    assert (code, answer["changes"], local.graph()) == (0, [], before)


def test_a_view_proves_a_rename_and_goes_on_working(production, database, local):
    _, answer = check(local, database(SCHEMA, "alter table orders rename total to amount"))
    assert (("orders", "COLUMN_RENAMED", "total") in changes(answer), broken(answer)) == (True, {"sales"})
    _, answer = check(local, database(SCHEMA, "alter table orders rename to sold"))
    assert (("orders", "RENAMED", None) in changes(answer), broken(answer)) == (True, {"sales", "place"})


def test_a_base_tells_what_was_dropped_from_what_others_make(production, database, local):
    base = ["--base", database(SCHEMA)]
    assert check(local, base[1], *base)[1]["changes"] == []
    assert broken(check(local, database(SCHEMA, "drop schema app cascade"), *base)[1]) == {"prices"}
    assert broken(check(local, database(SCHEMA, "drop view revenue"), *base)[1]) == {"big"}
    together = database(SCHEMA, "drop function log_name cascade; alter table customers drop name")
    assert check(local, together, *base)[0] == 0
    assert check(local, base[1], "--base", database(SCHEMA, "create table unknown (a int)"))[0] == 2


def test_another_tools_tables_can_be_left_out_and_a_break_accepted(production, database, local):
    script(production, "create table loaded (id int); create view analysts.loads as select id from loaded")
    local("import", "warehouse", production)
    scratch = database(SCHEMA)
    assert [check(local, scratch, *flags)[0] for flags in ([], ["--exclude-table", "public.load*"])] == [1, 0]
    assert check(local, scratch, "--accept", "loaded")[0] == 0


def test_a_database_that_is_not_migrated_does_not_pass(production, database, local):
    assert "has no tables" in local.fails("check", "warehouse", database("create table alembic_version (v text)"))
    assert "no stored database has" in local.fails("check", "warehouse", database("create table other (v text)"))
    code, answer = check(local, database("create schema app; create table app.plans (id int, price int)"))
    assert (code, bool(answer["unjudged"])) == (2, True)


def test_it_refuses_to_guess_between_two_stored_databases(production, database, local):
    local("import", "warehouse", database(SCHEMA))
    scratch = database(SCHEMA, "alter table orders drop note")
    assert "--stands-for" in local.fails("check", "warehouse", scratch)
    assert "notes" in broken(check(local, scratch, "--stands-for", production.rpartition("/")[2])[1])


def test_the_password_is_never_shown(local):
    said = local.fails("check", "warehouse", "postgresql://ann:s3cret-Pa55@127.0.0.1:0/db")
    assert ("could not be read" in said, "s3cret" in said) == (True, False)


@pytest.mark.parametrize("names", [[], ["--default-database", "shop", "--default-schema", "public"]])
def test_a_graph_from_sql_files_gives_no_phantom_differences(database, local, tmp_path, names):
    (tmp_path / "schema.sql").write_text(SCHEMA)
    local("import", "sql", tmp_path / "schema.sql", "--dialect", "postgres", *names)
    code, answer = check(local, database(SCHEMA), fail_on="possible")
    assert (code, answer["changes"]) == (0, [])
    assert check(local, database(SCHEMA, "alter table orders rename total to amount"))[0] == 0
    assert "revenue" in broken(check(local, database(SCHEMA, "alter table orders drop total cascade"))[1])


def test_a_graph_without_definitions_gives_no_phantom_differences(database, local, monkeypatch):
    """As version 0.2 stored it: tables and views, with no DDL and no routines."""
    with monkeypatch.context() as patch:
        patch.setattr("lineage_gql.importers.warehouse.engines._postgres_ddl", lambda *_: None)
        patch.setattr("lineage_gql.importers.warehouse.engines.Postgres.routines", lambda *_: [])
        local("import", "warehouse", database(SCHEMA, OTHERS))
    code, answer = check(local, database(SCHEMA), fail_on="possible")
    assert (code, answer["changes"]) == (0, [])
    assert "notes" in broken(check(local, database(SCHEMA, "alter table orders drop note"))[1])
    assert "log_name" in broken(check(local, database(SCHEMA, "alter table audit drop name"))[1])


ENVIRONMENT = """
import asyncio
from alembic import context
from sqlalchemy.ext.asyncio import create_async_engine

def migrate(connection):
    context.configure(connection=connection)
    context.run_migrations()

async def main():
    engine = create_async_engine(context.config.attributes["url"].replace("://", "+asyncpg://"))
    async with engine.begin() as connection:
        await connection.run_sync(migrate)
    await engine.dispose()

asyncio.run(main())
"""
DYNAMIC = """do $$ declare t text; begin
    for t in select table_name from information_schema.columns where column_name = 'note' loop
        execute format('alter table %I drop column note', t);
    end loop; end $$"""


@pytest.mark.parametrize(
    ("upgrade", "change", "victims"),
    [
        ("op.add_column('orders', sa.Column('paid', sa.Date))", ("orders", "COLUMN_ADDED", "paid"), set()),
        ("op.drop_column('plans', 'price', schema='app')", ("plans", "COLUMN_REMOVED", "price"), {"prices"}),
        (f"op.execute({DYNAMIC!r})", ("orders", "COLUMN_REMOVED", "note"), {"notes", "top"}),
    ],
    ids=["harmless", "a drop", "dynamic SQL"],
)
def test_a_real_alembic_migration(production, database, local, tmp_path, upgrade, change, victims):
    (tmp_path / "versions").mkdir()
    (tmp_path / "env.py").write_text(ENVIRONMENT)
    head = "import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = '1', None\n"
    (tmp_path / "versions/1.py").write_text(f"{head}def upgrade():\n    {upgrade}\n")
    scratch = database(SCHEMA)
    config = Config(attributes={"url": scratch})
    config.set_main_option("script_location", str(tmp_path))
    command.upgrade(config, "head")
    code, answer = check(local, scratch)
    assert (code, change in changes(answer), broken(answer)) == (int(bool(victims)), True, victims)


SMALL = ["create table t (a int not null, b text, c boolean)", "create view v as select a, b from t"]
SMALL_CHANGES = [("select 1", 0), ("alter table t drop c", 0), ("alter table t drop b", 1)]


def test_duckdb(local, tmp_path):
    def made(name, *more):
        with duckdb.connect(tmp_path / f"{name}.duckdb") as connection:
            connection.execute(";".join([*SMALL, *more]))
        return f"duckdb:///{tmp_path / name}.duckdb"

    local("import", "warehouse", made("shop"))
    answers = [check(local, made(f"ci{number}", sql)) for number, (sql, _) in enumerate(SMALL_CHANGES)]
    assert ([code for code, _ in answers], answers[0][1]["changes"]) == ([code for _, code in SMALL_CHANGES], [])


def test_mariadb(mariadb_server, local):
    trigger = "create trigger tidy before insert on u for each row set new.x = 1"

    def made(name, *more):
        mariadb_server.run(f"create database {name}", f"use {name}", *SMALL, "create table u (x int)", trigger, *more)
        return f"mariadb://root@127.0.0.1:{mariadb_server.port}/{name}"

    local("import", "warehouse", made("store"), "--schema", "store")
    cases = [*SMALL_CHANGES, ("alter table u change x y int", 1)]
    answers = [check(local, made(f"ci{number}", sql)) for number, (sql, _) in enumerate(cases)]
    assert ([code for code, _ in answers], answers[0][1]["changes"]) == ([code for _, code in cases], [])


@pytest.mark.postgres
def test_a_migration_meets_the_enum_that_an_imported_table_carries(local, database, tmp_path):
    url = database(SCHEMA)
    local("import", "warehouse", url)
    again = "create type mood as enum ('fair')"
    for sql, refusal in {
        again: asyncpg.DuplicateObjectError,
        "alter type mood add value 'bad'": asyncpg.DuplicateObjectError,
        "alter type mood rename value 'fair' to 'fine'": asyncpg.InvalidParameterValueError,
        "alter type mood add value if not exists 'bad'": None,
        "alter type mood add value 'fair'": None,
        "create type app.mood as enum ('fair')": None,
        f"alter type mood rename to old; {again}": None,
    }.items():
        (tmp_path / "m.sql").write_text(sql)
        options = ["--dialect", "postgres", "--default-schema", "public", "--format", "json"]
        answer = json.loads(local.run("check", "sql", tmp_path / "m.sql", *options).out)
        assert bool(answer["refusals"]) == bool(refusal), sql
        with pytest.raises(refusal) if refusal else ExitStack():
            script(url, f"begin; {sql}; rollback")
