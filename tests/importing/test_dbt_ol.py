"""dbt-ol's events beside a dbt import.

dbt_ol/ holds some of the events of `dbt-ol build` (1.54) on examples/shop with a few tests added, less unread facets.
structured.jsonl was made with `--consume-structured-logs`.
"""

import json
from pathlib import Path

import pytest

from lineage_gql import demo
from tests.support.api import severities
from tests.test_impact_of_changes import ask

pytestmark = pytest.mark.slow

EVENTS = Path(__file__).parent / "dbt_ol"
IMPACT = """query ($asset: String!, $columns: [String!], $depth: Int) {
  impact(assets: [$asset], columns: $columns, maxDepth: $depth) {
    assets { objectId severity depth reason columns path } unaffected { objectId }
    breakingCount affectedCount possibleCount unaffectedCount warnings truncated } }"""
TRACE = """query ($asset: String!, $column: String!) {
  %sColumns(asset: $asset, column: $column) { nodes { objectId columnName depth } untraced } }"""
COLUMNS = {
    "raw.orders": "status",
    "model.shop.stg_orders": "campaign_id",
    "stg_payments": "state",
    "stg_products": "price",
    "int_order_payments": "paid",
    "dim_customers": "country",
    "late_deliveries": "carrier",
}


def answers(api):
    found = {}
    for asset, column in COLUMNS.items():
        found[asset] = [
            api.query(IMPACT, asset=asset),
            api.query(IMPACT, asset=asset, depth=1),
            api.query(IMPACT, asset=asset, columns=[column]),
            *(api.query(TRACE % direction, asset=asset, column=column) for direction in ("upstream", "downstream")),
        ]
    return found


def import_shop(cli):
    cli("import", "dbt", demo.FOLDER, "--resource", "prod")


def import_events(cli, path):
    cli("import", "openlineage", path)
    cli("resources", "alias", "prod", "duckdb://shop.duckdb")


def events_of(mode):
    return [json.loads(line) for line in (EVENTS / f"{mode}.jsonl").read_text().splitlines()]


def send(api, events):
    return api.http.post("/api/v1/lineage/batch", json=events).raise_for_status().json()


@pytest.mark.parametrize("mode", ["plain", "structured"])
def test_a_dbt_ol_build_changes_no_answer(api, cli, mode):
    import_shop(cli)
    before = answers(api)
    import_events(cli, EVENTS / f"{mode}.jsonl")
    assert any("fct_orders" in name for name in api.downstream("stg_orders") if not name.startswith("shop:"))
    assert answers(api) == before


@pytest.mark.parametrize("mode", ["plain", "structured"])
def test_a_dbt_ol_build_is_silent_where_the_project_is_settled(api, cli, mode):
    import_shop(cli)
    import_events(cli, EVENTS / f"{mode}.jsonl")
    manifest = json.loads((demo.FOLDER / "manifest.json").read_text())
    project = " ".join([*manifest["nodes"], *manifest["exposures"]])
    changes = " ".join([*COLUMNS, *(f"{asset}:{column}" for asset, column in COLUMNS.items())])
    assert ask(api, changes)["assets"]
    answer = ask(api, changes, settled=project)
    assert (answer["assets"], answer["tests"], answer["warnings"], answer["unaffectedCount"]) == ([], [], [], 0)


def test_without_a_dbt_import_the_runs_are_the_lineage(api):
    events = events_of("structured")
    assert send(api, events)["summary"]["received"] == len(events)
    found = severities(api.impact("shop.staging.stg_payments"))
    assert found["model.shop.int_order_payments"] == "BREAKING"
    assert "shop:marts.fct_orders" in found


def test_a_model_that_only_dbt_ol_knows_is_kept_below_an_ephemeral_one(api, cli):
    import_shop(cli)
    import_events(cli, EVENTS / "structured.jsonl")
    [run] = [event for event in events_of("structured") if event["job"]["name"] == "model.shop.fct_orders"]
    run["job"]["name"], run["outputs"][0]["name"] = "model.shop.newer", "shop.marts.newer"
    send(api, [run])
    assert "shop:marts.newer" in severities(api.impact("stg_payments", columns=["state"]))
    assert "shop:marts.newer" in severities(api.impact("stg_payments"))


def test_a_run_that_reads_its_own_model_changes_no_answer(api, cli):
    import_shop(cli)
    before = answers(api)
    import_events(cli, EVENTS / "plain.jsonl")
    [run] = [event for event in events_of("plain") if event["job"]["name"].endswith("fct_orders.build.run")]
    send(api, [run | {"inputs": [*run["inputs"], *run["outputs"]]}])
    assert answers(api) == before


def test_a_run_speaks_for_a_model_whose_own_lineage_is_incomplete(api, cli, tmp_path):
    manifest = json.loads((demo.FOLDER / "manifest.json").read_text())
    manifest["nodes"]["model.shop.late_deliveries"]["compiled_code"] = None
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    cli("import", "dbt", tmp_path, "--resource", "prod")
    before = severities(api.impact("fct_shipments", columns=["carrier"]))
    assert before["shop:marts.late_deliveries"] == "POSSIBLE"
    import_events(cli, EVENTS / "plain.jsonl")
    after = severities(api.impact("fct_shipments", columns=["carrier"]))
    assert after == before | {"shop:marts.late_deliveries": "BREAKING"}


@pytest.mark.parametrize("mode", ["plain", "structured"])
def test_tests_that_were_stored_with_no_mark_are_known_by_name(api, mode):
    tests = [event for event in events_of(mode) if event["job"].pop("facets")["jobType"]["jobType"] == "TEST"]
    [test] = [event for event in tests if "late_deliveries" in event["job"]["name"]]
    send(api, [test, test | {"job": {"namespace": "airflow", "name": "nightly.checks.test"}, "outputs": []}])
    assert severities(api.impact("late_deliveries")) == {"nightly.checks.test": "BREAKING"}


def test_a_test_counts_once_something_reads_its_stored_failures(api):
    [test] = [event for event in events_of("structured") if event["job"]["name"] == "test.shop.no_status"]
    send(api, [test])
    assert severities(api.impact("stg_orders")) == {}
    send(api, [{"job": {"namespace": "airflow", "name": "alert"}, "inputs": test["outputs"]}])
    assert severities(api.impact("stg_orders", columns=["order_id"]))["alert"] == "POSSIBLE"
