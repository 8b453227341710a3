"""Listing and removing producers and resources."""

import io
import json

import pytest

from tests.support.api import dangling_rows


@pytest.fixture
def load(cli, tmp_path):
    (tmp_path / "load.sql").write_text("create table s.b as select x from s.a; create table s.c as select x from s.b;")
    return lambda resource: "".join(cli.run("import", "sql", tmp_path / "load.sql", "--resource", resource)[1:])


def test_a_producer_goes_and_what_others_claim_stays(api, cli):
    api.graph("a>b>c", producer="crm")
    api.graph("a>b", producer="erp")
    listed = json.loads(cli("producers", "list", "--json"))
    assert [(one["name"], one["nodeCount"], one["edgeCount"]) for one in listed] == [("crm", 3, 2), ("erp", 2, 1)]
    assert "crm" in cli.fails("producers", "remove", "crmm", "--yes").replace("crmm", "")
    assert "b > c" in cli("producers", "remove", "crm", "--dry-run")
    assert api.downstream("a") == {"b": 1, "c": 2}
    cli("producers", "remove", "crm", "--yes")
    assert api.downstream("a") == {"b": 1}
    assert "crm" not in cli("producers", "list")


def test_a_mistyped_resource_is_noticed_and_removed_after_asking(cli, load, monkeypatch, api):
    assert "is new" not in load("prod")
    before = cli.graph()
    assert "lineage-gql resources remove prdo" in load("prdo")
    assert "is new" not in load("prdo")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert "nothing was removed" in cli.fails("resources", "remove", "prdo")
    assert cli.graph() != before
    assert "s.c" in cli("resources", "remove", "prdo")
    assert (cli.graph(), "prdo" in cli("resources", "list")) == (before, False)
    assert not dangling_rows(api.database.settings.database)
    assert "prod" in cli.fails("resources", "remove", "prdo", "--yes")
    assert "is new" in load("prdo")


def test_a_new_resource_is_doubted_for_its_tables_or_its_name(cli, load, tmp_path):
    load("production")
    assert "repeats 3 of the tables of" in load("lake")
    (tmp_path / "load.sql").write_text("create table other.y as select 1 as one")
    assert "its name is close to" in load("producton")
    (tmp_path / "load.sql").write_text("create table other.z as select 1 as one")
    assert "is new" not in load("finance")
