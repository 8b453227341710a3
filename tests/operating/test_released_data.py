"""What each release stored, opened by this one. `tests/released/` gains a folder a release, never changed."""

import hashlib
import json
import shutil
from datetime import datetime

import asyncpg
import pytest
from graphql import build_schema, find_breaking_changes

from lineage_gql.model.batch import EdgeWrite, NodeRef, ResourceRef
from lineage_gql.model.entities import Column, ColumnMapping, Property
from lineage_gql.server.graphql.root import schema
from tests.support.api import Refused, places, severities
from tests.support.history import changes, everything_about
from tests.support.interface import interface
from tests.support.postgres import run_apart
from tests.support.processes import ROOT

pytestmark = pytest.mark.empty_database

RELEASES = sorted((ROOT / "tests/released").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def each_release_with(name, exists=True):
    """Run a test for the releases that kept this file, which the oldest did not."""
    kept = [release for release in RELEASES if (release / name).exists() == exists]
    return pytest.mark.parametrize("release", kept, ids=lambda folder: folder.name)


def each_release_without(name):
    return each_release_with(name, exists=False)


@pytest.fixture
def clock(clock, release):
    """Stand where the release was frozen, so that its runs and its history have not aged out."""
    if frozen_at := json.loads((release / "about.json").read_text()).get("at"):
        clock.now = datetime.fromisoformat(frozen_at)
    return clock


async def run_script(url, sql):
    connection = await asyncpg.connect(url)
    await connection.execute(sql)
    await connection.close()


def assert_is_whole(api, cli, release):
    """Each record that the release exported, with every field that it had."""
    lines = [json.loads(line) for line in (release / "dump.jsonl").read_text().splitlines()[1:-1]]
    kinds = {kind for line in lines for kind in line}
    assert kinds >= {"resource", "node", "edge", "merge", "alias"}
    for kind in kinds:
        then, now = [line[kind] for line in lines if kind in line], cli.records(kind)
        assert [{field: new[field] for field in old} for old, new in zip(then, now, strict=True)] == then
    assert places(api.trace("db:s.orders", "total")) == {"db:s.daily.revenue": 1, "Sales 🧵.*": 2}
    assert severities(api.impact("db:s.orders", columns=["id"])) == {"load": "POSSIBLE"}
    assert api.query('{ search(query: "db:s.dail") { totalHits } }') == {"totalHits": 1}
    api.edge("table/db:s.orders", "new")
    assert "new" in api.downstream("db:s.orders")


def opened(start, database_url, release):
    if database_url.startswith("postgresql://"):
        run_apart(run_script(database_url, (release / "postgres.sql").read_text()))
    else:
        shutil.copy(release / "sqlite.db", database_url)
    engine = "postgres" if database_url.startswith("postgresql://") else "sqlite"
    return start().using(json.loads((release / "about.json").read_text())["keys"][engine])


@each_release
def test_its_database_opens_whole_with_its_keys(start, cli, database_url, release):
    assert_is_whole(opened(start, database_url, release), cli, release)


def answers(api, release):
    """Return what the release answered, and what this one answers to the same questions."""
    then = json.loads((release / "answers.json").read_text())
    return then, {question: api.query(question) for question in then}


@each_release_with("answers.json")
def test_its_database_keeps_its_history_runs_rules_and_usage(start, database_url, release):
    then, now = answers(opened(start, database_url, release), release)
    assert now == then


@each_release_with("history.jsonl")
def test_its_dump_with_history_keeps_its_history_runs_and_rules(api, cli, release):
    cli("import", "dump", release / "history.jsonl")
    then, now = answers(api, release)
    if not any(line.startswith('{"usage"') for line in (release / "history.jsonl").read_text().splitlines()):
        [about_usage] = (question for question in then if "usage" in question)
        then[about_usage]["usage"] = None
    assert now == then
    assert_is_whole(api, cli, release)


@each_release_with("manifest.json")
def test_the_dbt_project_that_it_stored_is_still_a_base_for_checks(start, cli, database_url, release):
    opened(start, database_url, release)
    assert json.loads(cli("check", "dbt", release, "--format", "json"))["changes"] == []


@each_release_without("history.jsonl")
def test_its_history_begins_with_the_migration(start, clock, database_url, release):
    before = clock.after(-1)
    api = opened(start, database_url, release)
    clock.advance(1)
    then, answer = clock.after(0), everything_about(api, "orders", "daily")
    assert changes(api) == []
    clock.advance(1)
    api.delete(api.find("daily")["mcon"])
    assert everything_about(api, "orders", "daily", then) == answer != everything_about(api, "orders", "daily")
    with pytest.raises(Refused, match="is before history begins"):
        changes(api, since=before)


@each_release
def test_its_dump_imports_whole(api, cli, release):
    cli("import", "dump", release / "dump.jsonl")
    assert_is_whole(api, cli, release)


@each_release
def test_its_migrations_have_not_been_edited(release):
    for name, digest in json.loads((release / "about.json").read_text())["migrations"].items():
        path = ROOT / "lineage_gql/repository/migrations/versions" / name
        assert hashlib.sha256(path.read_bytes()).hexdigest() == digest


@each_release
def test_programs_written_for_its_schema_still_work(release):
    assert find_breaking_changes(build_schema((release / "schema.graphql").read_text()), schema) == []


@each_release_with("interface.json")
def test_its_routes_flags_settings_and_functions_are_all_still_there(release):
    then, now = json.loads((release / "interface.json").read_text()), interface()
    assert {part: sorted(set(lines) - set(now[part])) for part, lines in then.items()} == {part: [] for part in then}


# 0.1 sent these as arrays of their fields, and the changelog has programs name the fields instead.
ARRAYS = {
    **dict.fromkeys(["ref", "same_as", "source", "destination"], NodeRef),
    **{"resource": ResourceRef, "scope": ResourceRef, "edges": EdgeWrite, "properties": Property},
}


def with_named_fields(value, kind=None):
    if isinstance(value, list) and kind:
        value = dict(zip(kind._fields, value, strict=False))
    if not isinstance(value, dict):
        return value
    kinds = ARRAYS | {"columns": ColumnMapping if kind is EdgeWrite else Column}
    return {
        name: [with_named_fields(one, kinds.get(name)) for one in item]
        if name.endswith("s") and isinstance(item, list)
        else with_named_fields(item, kinds.get(name))
        for name, item in value.items()
    }


@each_release_with("import.json")
def test_its_import_body_stores_what_it_stored_then(api, cli, tmp_path, release):
    as_then = ["--database", str(tmp_path / "then.db")]
    cli("import", "dump", release / "imported.jsonl", *as_then)
    body = with_named_fields(json.loads((release / "import.json").read_text()))
    assert api.post("/api/v1/import", body).status_code == 200
    assert cli.graph() == cli.graph(*as_then) != []


@pytest.mark.parametrize("release", [ROOT / "tests/released/0.2.0-d6e6044"], ids=["0.2.0"])  # whose renames merged
@pytest.mark.parametrize("kept_in", ["database", "dump.jsonl", "history.jsonl"])
def test_removing_a_rename_that_it_applied_says_how_to_part_the_nodes(start, cli, database_url, release, kept_in):
    api = opened(start, database_url, release) if kept_in == "database" else start()
    if kept_in != "database":
        cli("import", "dump", release / kept_in)
    cli("tag", "exports.prices", "price", "pii")
    resource = api.find("exports.prices", "resourceName")["resourceName"]
    [rule] = (rule for rule in json.loads(cli("rules", "list", "--json")) if rule["kind"] == "RENAME")
    said = cli("rules", "remove", rule["uuid"])
    assert "'shop:exports.prices'" in said
    assert "`lineage-gql producers remove NAME` for each such producer ('openlineage:airflow:nightly')" in said

    assert "nightly>shop:exports.prices" in cli.edges()
    api.wait_for(api.database.purge)
    cli("producers", "remove", "openlineage:airflow:nightly", "--yes")
    api.node("table/shop:exports.prices_20260101", resourceName=resource, columns=[{"name": "price"}])
    assert api.find("exports.prices_20260101", "columns { tags }") == {"columns": [{"tags": ["pii"]}]}
    assert "nightly>shop:exports.prices" not in cli.edges()
