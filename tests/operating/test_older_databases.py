"""Only a write upgrades a database."""

import asyncio
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from lineage_gql import AsyncClient, Client, Settings, demo
from lineage_gql.errors import CannotStart
from lineage_gql.repository import Database
from lineage_gql.repository.migrations import READ_REVISION, REVISIONS
from tests.operating.test_released_data import run_script
from tests.support.api import stored
from tests.support.postgres import run_apart
from tests.support.processes import ROOT

pytestmark = pytest.mark.empty_database

RELEASE = ROOT / "tests/released/0.1.0"
ON_SQLITE = pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)
ON_POSTGRES = pytest.mark.parametrize("database_url", ["postgres_url"], indirect=True)
NEW_TABLE = {"objectType": "table", "objectId": "fresh"}


@pytest.fixture
def older(database_url):
    """Put an old release's database in the test's place, and return its revision."""
    if database_url.startswith("postgresql://"):
        run_apart(run_script(database_url, (RELEASE / "postgres.sql").read_text()))
    else:
        shutil.copyfile(RELEASE / "sqlite.db", database_url)
    return stored(database_url, READ_REVISION)


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def reads(tmp_path_factory):
    migration = tmp_path_factory.mktemp("inputs") / "migration.sql"
    migration.write_text("alter table db.s.orders drop column total;")
    return [
        ["check", "sql", migration],
        ["check", "dbt", demo.FOLDER, "--base", demo.FOLDER],
        *([command, "orders"] for command in ("impact", "downstream", "upstream", "search")),
        ["report", "unused"],
        ["list"],
        ["export", "-"],
        *([things, "list"] for things in ("keys", "rules", "producers", "resources")),
        ["import", "dbt", demo.FOLDER, "--dry-run"],
        ["import", "dump", RELEASE / "dump.jsonl", "--dry-run"],
        ["producers", "remove", "api", "--dry-run"],
    ]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rename_daily(connection):
    connection.execute("UPDATE nodes SET name = 'Renamed' WHERE object_id = 'db:s.daily'")
    connection.commit()


@ON_SQLITE
def test_reading_leaves_every_byte_of_an_older_file_and_no_copy(cli, older, reads, tmp_path, scratch):
    before = files_in(tmp_path)
    for command in reads:
        cli(*command)
        assert (files_in(tmp_path), list(scratch.iterdir())) == (before, []), command
    assert "daily" in cli("downstream", "orders")


def test_asking_about_the_past_leaves_an_older_file(cli_alone, sqlite_path, tmp_path):
    shutil.copyfile(ROOT / "tests/released/0.2.0-d6e6044/sqlite.db", sqlite_path)
    before = files_in(tmp_path)
    for command in (["changes"], ["why", "raw.products"]):
        cli_alone(*command, "--since", "0s", "--database", sqlite_path)
    assert files_in(tmp_path) == before


@ON_SQLITE
@pytest.mark.parametrize("is_current", [False, True])
def test_a_file_in_a_read_only_folder_is_read(cli, older, tmp_path, tmp_path_factory, monkeypatch, is_current):
    if is_current:
        cli("upgrade")
    before = files_in(tmp_path)
    tmp_path.chmod(0o555)
    if os.access(tmp_path, os.W_OK):  # root may write anywhere
        monkeypatch.setattr(os, "access", lambda path, _: Path(path) != tmp_path)
    try:
        assert "daily" in cli("downstream", "orders")
        cli("backup", tmp_path_factory.mktemp("backups") / "copy.db")
    finally:
        tmp_path.chmod(0o755)
    assert files_in(tmp_path) == before


@ON_SQLITE
def test_the_log_of_a_crashed_server_is_read_and_left(cli, older, database_url, tmp_path_factory):
    crashed = tmp_path_factory.mktemp("odd ?#% name")
    with closing(sqlite3.connect(database_url)) as server:
        server.execute("PRAGMA journal_mode = WAL")
        rename_daily(server)
        for suffix in ("", "-wal"):
            shutil.copy(database_url + suffix, crashed)
    before = files_in(crashed)
    assert "Renamed" in cli("export", "-", "--database", crashed / "lineage.db")
    cli("backup", tmp_path_factory.mktemp("backups") / "copy.db", "--database", crashed / "lineage.db")
    assert files_in(crashed).items() >= before.items()


@ON_SQLITE
def test_a_backup_keeps_the_old_format(cli, older, tmp_path):
    cli("backup", tmp_path / "copy.db")
    assert stored(str(tmp_path / "copy.db"), READ_REVISION) == older != [(REVISIONS[-1],)]


@ON_SQLITE
def test_a_client_follows_the_older_server_through_a_private_copy(older, database_url, scratch):
    with Client(database=database_url) as client, closing(sqlite3.connect(database_url)) as server:
        assert client.query('{ lineageNode(asset: "} mutation") { mcon } }') is None
        rename_daily(server)
        assert client.describe("db.s.daily")["displayName"] == "Renamed"
        assert sorted(path.stat().st_mode & 0o777 for path in scratch.rglob("*")) == [0o600, 0o600, 0o600, 0o700]
    assert stored(database_url, READ_REVISION) == older


@ON_SQLITE
async def test_a_write_among_reads_reaches_the_file_itself(older, database_url):
    mutation = '# first\nmutation { createOrUpdateLineageNode(objectType: "table", objectId: "fresh") { __typename } }'
    async with AsyncClient(database=database_url) as client:
        before, _, after = await asyncio.gather(
            client.downstream("orders"), client.query(mutation), client.describe("orders")
        )
    assert before["nodes"]
    assert after
    async with AsyncClient(database=database_url) as client:
        assert await client.describe("fresh")


@ON_SQLITE
async def test_a_write_that_a_copy_would_lose_is_refused(older, database_url):
    async with Database(Settings(database=database_url), reads_only=True) as database:
        with pytest.raises(RuntimeError, match="only to be read"):
            await database.keys.ensure_account("other")


@ON_POSTGRES
def test_reading_an_older_postgres_says_how_to_upgrade(cli, older, reads, database_url):
    for command in reads:
        assert "run `lineage-gql upgrade`" in cli.fails(*command), command
    with Client(database=database_url) as client:
        with pytest.raises(CannotStart, match="older release"):
            client.search("orders")
        assert stored(database_url, READ_REVISION) == older
        client.write([NEW_TABLE])
        assert client.describe("fresh")


def test_upgrade_brings_a_database_up_to_date(cli, older, database_url):
    for _ in range(2):
        assert "is up to date" in cli("upgrade")
    assert stored(database_url, READ_REVISION) == [(REVISIONS[-1],)]
    assert "daily" in cli("downstream", "orders")


def test_reading_makes_no_tables_in_an_empty_database(cli, reads, database_url):
    is_postgres = database_url.startswith("postgresql://")
    if not is_postgres:
        Path(database_url).touch()
    for command in reads:
        if command[0] == "import":
            assert "would write" in cli(*command)
        else:
            assert "there is no database at" in cli.fails(*command), command
    tables = "pg_tables WHERE schemaname = 'public'" if is_postgres else "sqlite_master"
    assert stored(database_url, f"SELECT count(*) FROM {tables}") == [(0,)]
