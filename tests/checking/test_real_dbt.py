"""`check dbt` on what `dbt compile` writes, judged by `dbt build`."""

import json
import shutil

import duckdb
import pytest

from tests.support.cli import Cli
from tests.support.judging import changes, check, differing, faults, findings
from tests.support.projects import SHOP_CATALOG, Build, Shop, read_table

pytestmark = pytest.mark.slow

TESTS = """
  - name: stg_orders
    columns:
      - name: order_id
        data_tests: [unique]
"""
PAYMENT_MIX_TEST = """by method.
    columns:
      - name: payments
        data_tests: [not_null]"""
SCHEMAS = """{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ env_var('SCHEMA_PREFIX', '') }}{{ custom_schema_name or target.schema }}
{%- endmacro %}"""


def shop_with_tests():
    shop = Shop().replace("marts", "by method.", PAYMENT_MIX_TEST)
    shop.rewrite("marts", shop.text("marts") + TESTS)
    shop.add("generate_schema_name", SCHEMAS, "macros")
    return shop.add("no_negative_days", "select * from {{ ref('late_deliveries') }} where days < 0", "tests")


def build(dbt, project):
    """Build all but the seeds. Return what became of the models, and the names of the tests that could not run."""
    dbt(project, "build", "--exclude-resource-type", "seed", may_fail=True)
    nodes, results = artifact(project, "manifest")["nodes"], artifact(project, "run_results")["results"]
    built, broken_tests = Build(tables={}, failed={}, skipped=set()), set()
    with duckdb.connect(project / "shop.duckdb", read_only=True) as connection:
        for result in results:
            node, status = nodes.get(result["unique_id"]), result["status"]
            resource_type = result["unique_id"].partition(".")[0]
            if resource_type == "test" and status == "error":
                broken_tests.add(node["name"])
            elif resource_type == "model" and status == "error":
                built.failed[node["name"]] = result["message"]
            elif resource_type == "model" and status == "success":
                built.tables[node["name"]] = read_table(connection, node["relation_name"])
    return built, broken_tests


def artifact(project, name):
    return json.loads((project / f"target/{name}.json").read_text())


@pytest.fixture(scope="module")
def base(dbt, tmp_path_factory):
    project = shop_with_tests().save(tmp_path_factory.mktemp("base") / "shop")
    dbt(project, "seed")
    shutil.copy(project / "shop.duckdb", project / "seeded.duckdb")
    built, broken_tests = build(dbt, project)
    assert (built.failed, broken_tests) == ({}, set())
    (project / "target/catalog.json").write_text(json.dumps(SHOP_CATALOG))
    return project, built


def test_real_dbt_agrees(dbt, base, tmp_path, sqlite_path, capsys, monkeypatch):
    """One test, so that parallel workers do not each build the base."""
    base_project, before = base
    cli = Cli(sqlite_path, capsys)
    cli("import", "dbt", base_project)

    def judge(shop, name):
        project = shop.save(tmp_path / name)
        shutil.copy(base_project / "seeded.duckdb", project / "shop.duckdb")
        dbt(project, "compile")
        answer = check(cli, project, base_project)
        assert findings(check(cli, project)) == findings(answer)
        after, broken_tests = build(dbt, project)
        assert faults(answer, before, after) == {}
        assert {test["name"] for test in answer["tests"]} == broken_tests
        return answer, after, broken_tests

    # The stand-in for dbt that the other tests use compiles and builds as dbt does.
    assert before.tables.items() <= Shop().build().tables.items()
    compiled = artifact(base_project, "manifest")["nodes"]
    for key, node in Shop().manifest()["nodes"].items():
        assert node.get("compiled_code") == compiled[key].get("compiled_code")

    broken = shop_with_tests().replace("stg_orders", "status,", "status as state,").delete("best_sellers")
    broken.replace("stg_products", "price_cents / 100.0", "price_cents / 90.0")
    broken.replace("payment_mix", "as payments", "as captures").replace("late_deliveries", "as days", "as total_days")
    _, after, broken_tests = judge(broken, "broken")
    assert after.failed.keys() == {"fct_orders"}
    assert broken_tests == {"not_null_payment_mix_payments", "no_negative_days"}

    monkeypatch.setenv("SCHEMA_PREFIX", "dbt_pr_12_")
    mended = shop_with_tests()
    mended.replace("stg_order_items", "as discount", "as rebate").replace("int_priced_items", "discount", "rebate * 2")
    mended.replace("payment_mix", "as payments", "as captures").replace("marts", "name: payments", "name: captures")
    mended.rename("fct_shipments", "shipping")
    answer, after, broken_tests = judge(mended, "mended")
    assert (after.failed, broken_tests) == ({}, set())
    assert "monthly_revenue" in differing(before, after)
    assert ("fct_shipments", "RENAMED", None) in changes(answer)

    cosmetic = shop_with_tests()
    cosmetic.replace("dim_customers", "history", "past").replace("int_priced_items", "select", "-- Priced.\nSELECT")
    answer, after, _ = judge(cosmetic, "cosmetic")
    assert after == before
    assert (answer["changes"], answer["assets"]) == ([], [])
