"""dbt's tests: which columns they name, and when a change stops them from running."""

import json

import pytest

from lineage_gql.cli.output import Format
from lineage_gql.importers.dbt import artifacts, project
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.wire import ImportBody
from lineage_gql.notify.messages import about_impact
from tests.support.dbt import generic, model, singular, source, write_project

TESTS = """query ($columns: [String!], $change: ChangeType! = DELETION, $depth: Int, $limit: Int! = 100) {
  impact(assets: ["a"], columns: $columns, changeType: $change, maxDepth: $depth, limit: $limit) {
    tests { name kind file reason } warnings } }"""


def read(folder):
    manifest, catalog = (json.loads((folder / f"{name}.json").read_text()) for name in ("manifest", "catalog"))
    return project.read_project(artifacts.read_manifest(manifest), artifacts.read_catalog(catalog))


@pytest.mark.parametrize(
    ("test", "expected"),  # a ? marks a list that may be incomplete
    [
        (generic("unique", "a", column_name="ID"), {"a": "id"}),
        (generic("unique", "a", column_name='"Odd name"'), {"a": "odd name"}),
        (generic("unique", "a", column_name="id || '-y' || x"), {"a": "id x"}),
        (generic("not_null", "a", column_name="id", where="x > 0"), {"a": "id x"}),
        (generic("not_null", "a", column_name="id", where="{{ var('w') }}"), {"a": "id ?"}),
        (generic("accepted_values", "a", column_name="x", values=["y"]), {"a": "x"}),
        (generic("relationships", "a", "b", column_name="x", to="ref('b')", field="k"), {"a": "x", "b": "k"}),
        (generic("relationships", "a", column_name="x", to="ref('a')", field="id"), {"a": "id x"}),
        (generic("dbt_utils.unique_combination_of_columns", "a", combination_of_columns=["x", "y"]), {"a": "x y"}),
        (generic("dbt_utils.expression_is_true", "a", expression="x + y = id"), {"a": "id x y"}),
        (generic("dbt_utils.expression_is_true", "a", column_name="x", expression=">= y"), {"a": "x y"}),
        (generic("dbt_utils.recency", "a", field="y", datepart="day"), {"a": "y"}),
        (generic("dbt_utils.equality", "a", "b", compare_model="ref('b')"), {"a": "*", "b": "*"}),
        (generic("dbt_utils.equal_rowcount", "a", "b", compare_model="ref('b')"), {"a": "", "b": ""}),
        (generic("ours", "a", column_name="x"), {"a": "x ?"}),
        (generic("ours", "a", column_name="x") | {"sql": "select * from {a} where x < y"}, {"a": "x y"}),
        (singular("select * from {a} join {b} on id = k"), {"a": "id", "b": "k"}),
        (singular("select count(*) from {a}"), {"a": ""}),
        (singular("select x from d.s.a"), {"a": "x"}),
        (singular("select from from {a} (("), {"a": "?"}),
    ],
)
def test_the_columns_that_a_test_names(tmp_path, test, expected):
    found = read(write_project(tmp_path, a=model("select 1 id, 2 x, 3 y"), b=model("select 1 k"), t=test)).tests
    told = {key.table: " ".join([*t.columns, *([] if t.columns_complete else "?")]) for key, [t] in found.items()}
    assert told == expected


@pytest.fixture
def shop(tmp_path):
    return write_project(
        tmp_path,
        a=source("id x y z") | {"meta": {"owner": {"name": "ann", "slack": "@ann"}}},
        copy=model("select * from {a}") | {"columns": {"x": {"name": "x", "tags": ["pii"], "meta": {"k": 1}}}},
        deep=model("select * from {copy}"),
        seen=model("select id, x from {copy}", "view"),
        kept=model("select id, x from {copy}"),
        a_z=generic("unique", "a", column_name="z"),
        deep_y=singular("select * from {deep} where y < 0"),
        seen_id=generic("not_null", "seen", column_name="id"),
        kept_x=generic("not_null", "kept", column_name="x"),
        vague=generic("ours", "deep"),
    )


def test_the_tests_that_would_fail_to_run(api, cli, shop):
    def failing(**arguments):
        return {test["name"]: test["reason"] for test in api.query(TESTS, **arguments)["tests"]}

    assert "the columns of 4 of 5 tests are known" in cli("import", "dbt", shop)
    assert failing(columns=["z"]) == {"a_z": "names d.s.a.z"}
    assert failing(columns=["x"]) == {"seen_id": "reads the view d.s.seen, which fails"}
    assert failing().keys() == failing(depth=1, limit=1).keys() == {"a_z", "deep_y", "seen_id"}
    assert failing(change="DATA_CHANGE") == failing(change="DATA_CHANGE", columns=["z"]) == {}
    answer = api.query(TESTS, columns=["y"], depth=1, limit=1)
    assert answer["tests"] == [
        {"name": "deep_y", "kind": "SINGULAR", "file": "tests/t.sql", "reason": "names d.s.deep.y"}
    ]
    assert answer["warnings"][-1].endswith("may fail too: vague")
    assert len(api.downstream("a")) == 4

    cli("import", "dbt", write_project(shop, a=source("z")), "--force")
    assert failing(columns=["z"]) == {}


def test_a_failing_test_closes_the_gate_and_shows_in_every_format(cli, shop):
    cli("import", "dbt", shop)
    for chosen in Format:
        outcome = cli.run("impact", "a", "--column", "y", "--depth", 1, "--fail-on", "breaking", "--format", chosen)
        assert (outcome.code, "deep_y" in outcome.out) == (1, True), outcome
    assert "1 test would fail to run" in cli("impact", "kept", "--fail-on", "breaking")
    answer = json.loads(cli("impact", "a", "--column", "z", "--format", "json"))
    *_, to_ann = about_impact(answer, "A change")
    assert "assets of ann:\n• BREAKING: a_z (test in models/schema.yml)" in to_ann.text


def test_tests_survive_the_wire_a_dump_and_a_merge(api, cli, shop):
    batches = project.extract(read(shop), ResourceRef(name="wh")).batches
    body = ImportBody(batches).to_json()
    assert ImportBody.from_json(body).to_json() == body
    api.post("/api/v1/import", json.loads(body)).raise_for_status()
    api.node({"objectType": "table", "objectId": "d:s.a", "resourceName": "prod"})
    cli("resources", "alias", "prod", "wh")
    cli("export", shop / "dump.jsonl")
    copy = ("--database", shop / "copy.db")
    cli("import", "dump", shop / "dump.jsonl", *copy)
    assert "a_z" in cli("impact", "a", "--column", "z", *copy)

    (shop / "dump.jsonl").write_text((shop / "dump.jsonl").read_text().replace("GENERIC", "OTHER"))
    assert "GENERIC" in cli.fails("import", "dump", shop / "dump.jsonl", *copy)
