"""`check dbt` on edits of the sample: the changes that it names, and how it meets a stored graph."""

import json

import pytest

from tests.support.api import ref
from tests.support.projects import SHOP_CATALOG, Shop

INCREMENTAL = "\n{% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return Shop().write(tmp_path_factory.mktemp("base"), catalog=SHOP_CATALOG)


@pytest.fixture
def head(tmp_path):
    """Compile a project as a pull request's, in a schema of its own and with no catalog."""
    return lambda shop: shop.write(tmp_path / "head", schema="dbt_pr_12")


def rename_status():
    return Shop().replace("stg_orders", "status,", "status as state,")


def changes(answer):
    return [" ".join(filter(None, [c["name"], c["kind"], c["column"], c["detail"]])) for c in answer["changes"]]


def rated(answer, severity):
    return sorted(asset["name"] for asset in answer["assets"] if asset["severity"] == severity)


def check(cli, *arguments):
    return json.loads(cli("check", "dbt", *arguments, "--format", "json"))


@pytest.fixture
def alone(cli_alone, base, head):
    return lambda shop: check(cli_alone, head(shop), "--base", base)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda shop: shop, []),
        (lambda shop: shop.add("extra", "select 1 as one"), ["extra ADDED"]),
        (lambda shop: shop.delete("payment_mix"), ["payment_mix REMOVED"]),
        (lambda shop: shop.rename("stg_orders", "stg_sales"), ["stg_orders RENAMED stg_sales"]),
        (lambda shop: shop.configure("fct_orders", alias="sales"), ["fct_orders MOVED shop.marts.sales"]),
        (lambda shop: shop.configure("fct_orders", schema="staging"), ["fct_orders MOVED shop.staging.fct_orders"]),
        (lambda shop: shop.configure("fct_orders", schema="sales"), ["fct_orders MOVED shop.sales.fct_orders"]),
        (
            lambda shop: shop.configure("fct_orders", materialized="view"),
            ["fct_orders MATERIALIZATION_CHANGED view"],
        ),
        (lambda shop: shop.configure("fct_orders", tags=["daily"], meta={"owner": "bo"}), []),
        (
            lambda shop: shop.configure("fct_orders", post_hook="delete from x"),
            ["fct_orders UNKNOWN its hooks changed"],
        ),
        (lambda shop: shop.replace("stg_orders", "status,", "status, 1 as one,"), ["stg_orders COLUMN_ADDED one"]),
        (lambda shop: shop.replace("stg_orders", "status,", ""), ["stg_orders COLUMN_REMOVED status"]),
        (lambda shop: rename_status(), ["stg_orders COLUMN_RENAMED status state"]),
        (
            lambda shop: shop.replace("stg_orders", "status,", "cast(status as text) as status,"),
            ["stg_orders COLUMN_RETYPED status TEXT"],
        ),
        (lambda shop: shop.replace("stg_payments", "100.0", "10.0"), ["stg_payments COLUMN_LOGIC_CHANGED amount"]),
        (lambda shop: shop.replace("fct_orders", "'cancelled'", "'void'"), ["fct_orders ROW_LOGIC_CHANGED"]),
        (lambda shop: shop.replace("campaigns", "\n1,", "\n9,"), ["campaigns WHOLLY_CHANGED"]),
    ],
)
def test_each_kind_of_change_is_named(alone, edit, expected):
    assert changes(alone(edit(Shop()))) == expected


def test_it_judges_the_head(alone):
    broken = alone(rename_status())
    [failing] = [asset for asset in broken["assets"] if asset["severity"] == "BREAKING"]
    assert (failing["name"], failing["reason"]) == ("fct_orders", "names stg_orders.status")
    assert (failing["file"], failing["changes"][0]["column"]) == ("models/marts/fct_orders.sql", "status")

    mended = alone(rename_status().replace("fct_orders", "orders.status", "orders.state"))
    assert (changes(mended), mended["assets"]) == (["stg_orders COLUMN_RENAMED status state"], [])


def test_the_targets_name_in_a_string_is_no_change(cli_alone, tmp_path):
    def compiled(schema, literal):
        shop = Shop().replace("stg_orders", "status,", f"status, '{literal}' as origin,")
        return shop.write(tmp_path / literal, schema=schema)

    base = "--base", compiled("prod", "shop.prod")
    assert check(cli_alone, compiled("dbt_pr_12", "shop.dbt_pr_12"), *base)["changes"] == []
    assert changes(check(cli_alone, compiled("dbt_pr_12", "shop.x"), *base)) == [
        "stg_orders COLUMN_LOGIC_CHANGED origin"
    ]


def test_an_exposure_that_lets_go_of_a_removed_model_is_named(alone):
    answer = alone(Shop().delete("best_sellers"))
    assert (answer["assets"], "range_review read best_sellers" in answer["warnings"][0]) == ([], True)


def test_a_setting_that_names_a_lost_column_breaks_its_model(cli_alone, tmp_path):
    def project():
        return Shop().configure("dim_products", indexes=[{"columns": ["category"]}])

    head = project().replace("stg_products", "category,", "").write(tmp_path / "head")
    answer = check(cli_alone, head, "--base", project().write(tmp_path / "base"))
    reasons = {asset["name"]: asset["reason"] for asset in answer["assets"]}
    assert reasons["dim_products"] == "loses category, which its settings name"


def test_sql_that_cannot_be_read_is_never_unchanged(alone):
    answer = alone(Shop().replace("daily_revenue", "group by", "group by by ("))
    assert [change["kind"] for change in answer["changes"]] == ["UNKNOWN"]
    assert (rated(answer, "POSSIBLE"), "monthly_revenue" in rated(answer, "AFFECTED")) == (["daily_revenue"], True)
    assert "is edited, and cannot be read" in answer["unjudged"][0]["reason"]


def test_a_test_that_names_a_lost_column_fails_the_gate(cli_alone, tmp_path):
    def project(column):
        shop = Shop().add("positive", "select * from {{ ref('daily_revenue') }} where orders < 0", folder="tests")
        return shop.replace("daily_revenue", "as orders", f"as {column}")

    folders = project("sales").write(tmp_path / "head"), "--base", project("orders").write(tmp_path / "base")
    answer = check(cli_alone, *folders)
    assert [(test["name"], test["reason"]) for test in answer["tests"]] == [("positive", "names daily_revenue.orders")]
    assert (rated(answer, "BREAKING"), cli_alone.run("check", "dbt", *folders, "--fail-on", "breaking").code) == ([], 1)


def test_an_incremental_branch_that_one_side_does_not_compile(cli_alone, tmp_path):
    def compiled(folder, branch, has_table):
        manifest = Shop().configure("fct_order_items", materialized="incremental").manifest()
        model = manifest["nodes"]["model.shop.fct_order_items"]
        model["raw_code"] += branch
        if has_table:
            model["compiled_code"] += f" where order_id > (select max(order_id) from {model['relation_name']})"
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "manifest.json").write_text(json.dumps(manifest))
        return tmp_path / folder

    base = "--base", compiled("base", INCREMENTAL, has_table=True)
    assert check(cli_alone, compiled("same", INCREMENTAL, has_table=False), *base)["changes"] == []
    edited = check(cli_alone, compiled("edited", INCREMENTAL.replace(">", ">="), has_table=False), *base)
    assert "UNKNOWN" in [change["kind"] for change in edited["changes"]]


def test_a_seeds_lost_column_is_read_from_its_file(cli_alone, base, tmp_path):
    shop = Shop().replace("orders", "status", "state")
    shop.write(shop.save(tmp_path / "project") / "target", schema="dbt_pr_12")
    answer = check(cli_alone, tmp_path / "project", "--base", base)
    assert "stg_orders" in rated(answer, "BREAKING")


def test_what_cannot_be_checked_says_what_to_do(cli, cli_alone, base, tmp_path):
    manifest = Shop().manifest()
    for node in manifest["nodes"].values():
        node.pop("compiled_code", None)
    parsed = tmp_path / "parsed.json"
    parsed.write_text(json.dumps(manifest))
    assert "run `dbt compile`" in cli_alone.fails("check", "dbt", parsed, "--base", base)
    assert "run `dbt compile`" in cli_alone.fails("check", "dbt", base, "--base", parsed)

    cli("import", "dbt", base, "--resource", "prod")
    assert "has not been imported there" in cli.fails("check", "dbt", base, "--resource", "dev")
    assert check(cli, base)["changes"] == []
    cli("import", "dbt", base, "--resource", "dev")
    assert "'dbt:dev:shop', 'dbt:prod:shop'" in cli.fails("check", "dbt", base)
    assert check(cli, base, "--resource", "dev")["changes"] == []


def test_with_a_base_alone_it_leaves_no_file(cli_alone, base, head, tmp_path, monkeypatch):
    folder = head(rename_status())
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert cli_alone.run("check", "dbt", folder, "--base", base, "--fail-on", "breaking").code == 1
    assert list((tmp_path / "empty").iterdir()) == []


def test_a_stored_graph_adds_the_consumers_outside_and_is_not_written(server, cli, base, head, monkeypatch):
    cli("import", "dbt", base)
    staged = ref("view/shop:staging.stg_orders")
    server.api.flow(staged, "dashboard/statuses", "status>", expireAt="9999-12-31")
    server.api.flow(staged, "dashboard/dates", "order_date>", expireAt="9999-12-31")
    server.api.edge(staged, "job/export", expireAt="9999-12-31")
    stored = cli("export", "-")
    monkeypatch.setenv("LINEAGE_GQL_KEY", json.loads(cli("keys", "create", "--role", "reader", "--json"))["secret"])

    mended = head(rename_status().replace("fct_orders", "orders.status", "orders.state"))
    for arguments in ([], ["--base", base], ["--url", server.url]):
        answer = check(cli, mended, *arguments)
        assert {asset["name"]: asset["severity"] for asset in answer["assets"]} == {
            "statuses": "BREAKING",
            "export": "POSSIBLE",
        }
        assert answer["assets"][0]["changes"][0]["column"] == "status"
    assert cli("export", "-") == stored
