import json

import pytest

from lineage_gql import demo
from lineage_gql.errors import BadInput
from lineage_gql.importers.dump import read_dump
from lineage_gql.model import dump
from tests.support.api import ODD_IDS, PAST, WAREHOUSE, properties, ref

ON_SQLITE = pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)


@ON_SQLITE
def test_all_survives_a_move_to_postgres_and_back(start, cli, postgres_url, tmp_path):
    api = start(account_id=WAREHOUSE)
    cli("import", "dbt", demo.FOLDER, "--resource", "prod")
    cli("import", "openlineage", demo.FOLDER / "events.json")
    old = api.find("weekly.export_audience")["mcon"]
    for odd in ODD_IDS:
        api.flow({"objectType": "file", "objectId": odd}, "B", "a>b c>", confidence=1 / 3)
    api.edge("A", "retired", expireAt=PAST)
    api.node(ref("A"), properties=properties(owner="ann"))
    for name in ("warehouse", "airflow", "never used"):
        cli("resources", "alias", "prod", name)

    dumps = [tmp_path / f"{number}.jsonl" for number in range(3)]
    cli("export", dumps[0])
    for number, database in enumerate([postgres_url, tmp_path / "back.db"]):
        assert "0 warnings" in cli("import", "dump", dumps[number], "--database", database)
        cli("export", dumps[number + 1], "--database", database)
        assert cli("upstream", old, "--database", database) == cli("upstream", old)
    assert dumps[0].read_text() == dumps[1].read_text() == dumps[2].read_text()
    assert {edge["source"][2] for edge in cli.records("edge")} > set(ODD_IDS)


def test_a_damaged_dump_is_refused_and_writes_nothing(api, cli, tmp_path):
    path, source = tmp_path / "dump.jsonl", ("--database", tmp_path / "source.db")
    cli("import", "dbt", demo.FOLDER, *source)
    lines = cli("export", "-", *source).splitlines(keepends=True)
    cases = [
        (lines[:-1], "cut short"),
        (lines[:-2] + lines[-1:], "should end here"),
        (lines[:2] + lines[3:], "should end here"),
        ([lines[0].replace('"version":3', '"version":4'), *lines[1:]], "newer release"),
        ([lines[0].replace('"version":3', '"version":"3"'), *lines[1:]], "version: must be a whole number"),
        ([*lines[:-2], lines[-2].replace('"confidence":1.0', '"confidence":7'), lines[-1]], "confidence: must be"),
        (
            [*lines[:-2], lines[-2].replace('"source":[', '"source":["x","y","z"],"was":['), lines[-1]],
            "no earlier line",
        ),
        (["source,destination\n"], "not a dump"),
    ]
    for content, expected in cases:
        path.write_text("".join(content))
        assert expected in cli.fails("import", "dump", path)
    assert api.count("nodes") == 0


def test_a_dump_adds_to_another_accounts_lineage_and_says_that_mcons_change(start, cli, tmp_path):
    source = ("--database", tmp_path / "source.db")
    cli("import", "dbt", demo.FOLDER, *source)
    cli("export", tmp_path / "dump.jsonl", *source)
    api = start(account_id=WAREHOUSE)
    api.edge("table/shop:marts.best_sellers", "mine")
    assert "the dump's MCONs carry the account" in cli("import", "dump", tmp_path / "dump.jsonl")
    assert "mine" in api.downstream("raw.products")


@ON_SQLITE
def test_an_export_never_overwrites_a_database(cli, sqlite_path):
    cli("import", "dbt", demo.FOLDER)
    assert "is a database" in cli.fails("export", sqlite_path)
    assert cli.records("edge")


def empty_dump(version):
    header = {"format": dump.FORMAT, "version": version, "account": WAREHOUSE}
    return [json.dumps(header).encode(), b'{"end": {"records": 0}}']


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_later_release_reads_every_older_version(monkeypatch, version):
    monkeypatch.setattr(dump, "VERSION", 4)
    assert [record.fields["version"] for record in read_dump(empty_dump(version))] == [version]


@pytest.mark.parametrize("version", [0, -1, True, False, None, 1.5, "1", [1]])
def test_a_version_that_never_was_is_not_called_newer(version):
    with pytest.raises(BadInput, match=r"^line 1: version: must be a whole number, 1 or more$"):
        list(read_dump(empty_dump(version)))
