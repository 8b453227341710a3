"""What we write is readable by its owner alone."""

import os
import stat
from pathlib import Path

import pytest

from lineage_gql import Client, demo
from lineage_gql.cli.files import replacing


@pytest.fixture(autouse=True)
def most_generous_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes(paths):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in paths}


@pytest.mark.parametrize("chosen", [None, 0o640])
def test_a_new_database_is_private_and_an_existing_one_keeps_its_mode(sqlite_path, tmp_path, chosen):
    if chosen:
        Path(sqlite_path).touch(chosen)
    with Client(database=sqlite_path) as client:
        client.write([{"objectType": "table", "objectId": "t"}])
        expected = dict.fromkeys(["lineage.db", "lineage.db-wal", "lineage.db-shm"], chosen or 0o600)
        assert modes(tmp_path.iterdir()) == expected


def test_a_dump_is_private_even_in_the_place_of_a_readable_file(cli, tmp_path):
    new, old = tmp_path / "new.jsonl", tmp_path / "old.jsonl"
    old.touch(0o666)
    cli("import", "dbt", demo.FOLDER)
    for path in (new, old):
        cli("export", path)
    assert modes([new, old]) == {"new.jsonl": 0o600, "old.jsonl": 0o600}


def test_a_backup_of_a_readable_database_is_private(cli_alone, sqlite_path, tmp_path):
    Path(sqlite_path).touch(0o666)
    cli_alone("upgrade", "--database", sqlite_path)
    cli_alone("backup", tmp_path / "copy.db", "--database", sqlite_path)
    assert modes(tmp_path.iterdir()) == {"lineage.db": 0o666, "copy.db": 0o600}


def test_a_draft_is_private_before_anything_is_in_it(tmp_path):
    with replacing(tmp_path / "dump.jsonl") as draft:
        assert modes(tmp_path.iterdir()) == {draft.name: 0o600}
