"""What the checks, a copy rule and the flows report make of the charts on a table."""

import json

import pytest

from tests.support.charts import CHARTS, OFFERED, store
from tests.support.dbt import model, source, write_project

ORDERS = "create table d.s.orders (id int, total int, day date, note text);"
USERS_OF_TOTAL = {"live": "AFFECTED", **dict.fromkeys(["chart_shows", "chart_filters", "board_hit"], "BREAKING")}
EVERYTHING = dict.fromkeys({name for ends in CHARTS for name in ends.split(">")}, "BREAKING")


@pytest.fixture
def script(tmp_path):
    def write(sql):
        (path := tmp_path / "script.sql").write_text(sql)
        return path, "--dialect", "postgres"

    return write


def gate(cli, *arguments):
    """Return a check's exit status, and its ratings of all but the tables."""
    outcome = cli.run("check", *arguments, "--format", "json", "--fail-on", "breaking")
    assets = json.loads(outcome.out)["assets"]
    return outcome.code, {hit["objectId"]: hit["severity"] for hit in assets if "." not in hit["objectId"]}


def test_check_sql(api, cli, script):
    store(api, {"d:s.orders>live": OFFERED, **CHARTS})
    cli("import", "sql", *script(ORDERS))
    for change in ("drop total", "rename total to amount", "alter total type text"):
        assert gate(cli, "sql", *script(f"alter table d.s.orders {change}")) == (1, USERS_OF_TOTAL)
    assert gate(cli, "sql", *script("alter table d.s.orders drop note")) == (0, {"live": "AFFECTED"})
    assert gate(cli, "sql", *script("alter table d.s.orders add net int")) == (0, {})
    for statement in ("drop table d.s.orders", "alter table d.s.orders rename to sales"):
        assert gate(cli, "sql", *script(statement)) == (1, EVERYTHING)


def test_check_dbt(api, cli, tmp_path):
    def project(columns):
        orders = model(f"select {columns} from {{raw}}")
        return write_project(tmp_path, raw=source("id total day note"), orders=orders)

    store(api, {"d:s.orders>live": OFFERED, **CHARTS})
    cli("import", "dbt", project("total, day, note"), "--resource", "default")
    assert gate(cli, "dbt", project("day, note")) == (1, USERS_OF_TOTAL)
    assert gate(cli, "dbt", project("total, day")) == (0, {"live": "AFFECTED"})
    assert gate(cli, "dbt", project("total, day, note, id")) == (0, {})
    assert gate(cli, "dbt", project("total * 2 as total, day, note")) == (0, dict.fromkeys(USERS_OF_TOTAL, "AFFECTED"))


@pytest.mark.parametrize("loader", ["dlt", "plain"])
def test_a_column_that_a_loader_no_longer_fills_breaks_the_same_charts(api, cli, script, loader):
    only_filtered = {"chart_filters>board_other": "day>"}
    store(api, {"d:s.orders>live": f"{OFFERED} id>", **CHARTS, **only_filtered})
    cli("import", "sql", *script(ORDERS + ORDERS.replace("d.s.", "shop.public.")))
    cli("rules", "add", "copy", "shop.public", "d.s", "--loader", loader, "--reason", "nightly")

    def drop(column):
        return gate(cli, "sql", *script(f"alter table shop.public.orders drop {column}"))

    assert drop("total") == (1, USERS_OF_TOTAL | {"board_other": "BREAKING"})
    assert drop("note") == (0, {"live": "AFFECTED"})
    assert drop("id") == (1, EVERYTHING)


def test_a_tag_flows_to_the_charts_and_dashboards_that_use_its_column(api, cli, script):
    store(api, {"d:s.orders>live": OFFERED, **CHARTS})
    cli("import", "sql", *script(ORDERS))
    cli("tag", "d.s.orders", "total", "money")
    flows = api.query('{ flowsReport(tag: "money") { flows { node { objectId } kind } } }')["flows"]
    reached = {flow["node"]["objectId"]: flow["kind"] for flow in flows}
    assert reached == {"live": "COPY", "chart_shows": "COPY", "chart_filters": "INDIRECT", "board_hit": "READ"}
