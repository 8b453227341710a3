"""`why`: the failed runs and the changes that can reach an asset."""

import json
import re
import shlex

from lineage_gql import demo
from tests.support.api import declared, properties
from tests.support.history import WHY, changes, mark, report, run_event, shop_with, steps_of, suspects
from tests.support.processes import ROOT, succeed

_TIME = re.compile(r"[\d-]+ [\d:]+ UTC")


def test_an_incident_on_the_sample(api, cli, clock, tmp_path):
    nightly_copy, weekly_export = json.loads((demo.FOLDER / "events.json").read_text())
    cli("import", "dbt", shop_with(tmp_path / "shop"), "--resource", "warehouse")
    report(api, nightly_copy, weekly_export)
    since = changes(api)[0]["at"]
    edits = {"fct_orders": ("<> 'cancelled'", "= 'paid'"), "carrier_performance": ("avg(", "max(")}
    cli("import", "dbt", shop_with(tmp_path / "shop", **edits), "--resource", "warehouse", "--label", "9f3c")
    clock.advance(1)
    for job, run in ((nightly_copy, "a"), (weekly_export, "b")):
        failure = {"runId": run, "facets": {"errorMessage": {"message": "timeout"}}}
        report(api, job | {"eventType": "FAIL", "eventTime": clock.after(0), "run": failure})

    failed, filtered = api.query(WHY, asset="Revenue", since=since)["suspects"]
    assert (failed["node"]["objectId"], failed["run"]) == (
        "nightly.copy_storefront",
        {"state": "FAILED", "error": "timeout"},
    )
    assert (failed["owners"], steps_of(failed["path"])[-1]) == (["data-platform"], "exposure.shop.revenue_dashboard")
    assert steps_of(filtered["path"]) == [
        "shop:marts.fct_orders",
        "shop:marts.daily_revenue",
        "exposure.shop.revenue_dashboard",
    ]
    assert (filtered["change"]["label"], "+where orders.status = 'paid'" in filtered["change"]["diff"]) == (
        "9f3c",
        True,
    )
    assert len(suspects(api, "daily_revenue", since, column="revenue")) == 2
    assert suspects(api, "carrier_performance", since, column="shipments") == suspects(api, "fct_shipments", since)
    assert "shop:marts.carrier_performance changed its SQL for average_days" in suspects(api, "Delivery times", since)


def test_a_column_hears_only_of_what_can_reach_it(api, clock):
    for name in ("prices", "names", "beyond", "sheet"):
        api.node(name, columns=[{"name": "v", "type": "int"}, {"name": "unused", "type": "int"}])
    api.flow("prices", "report", "v>total")
    api.flow("names", "report", "v>label")
    api.flow("beyond", "sheet", "v>v")
    api.edge("sheet", "prices")
    since = mark(clock)
    for name in ("prices", "names", "beyond"):
        api.node(name, columns=[{"name": "v", "type": "text"}], properties=properties(owner=name))
    answer = api.query(WHY, asset="report", since=since, column="total")
    assert [(s["node"]["objectId"], s["summary"], s["untracedNode"]) for s in answer["suspects"]] == [
        ("prices", "changed the type of v from int to text", None),
        ("beyond", "lost the column unused", {"objectId": "sheet"}),
        ("beyond", "changed the type of v from int to text", {"objectId": "sheet"}),
    ]
    assert answer["untracedNodes"] == [{"objectId": "sheet"}]


def test_a_column_hears_of_a_source_that_it_no_longer_reads(api, clock):
    api.node("report", columns=declared("total"))
    api.flow("old", "report", "v>total")
    since = mark(clock)
    api.delete_edge("old", "report")
    assert suspects(api, "report", since, column="total") == ["report no longer reads old"]


def test_a_failure_counts_most_until_a_run_makes_it_good(api, clock):
    def run(job, kind):
        report(api, run_event(job, clock.after(0), kind, clock.after(0), outputs=[f"db.s.{job}"]))
        clock.advance(0.1)

    for job, kind in (("stuck", "FAIL"), ("flaky", "COMPLETE"), ("mended", "FAIL"), ("mended", "COMPLETE")):
        run(job, kind)
    for job in ("stuck", "flaky", "mended"):
        api.edge({"objectType": "table", "objectId": f"db:s.{job}", "resourceName": "warehouse"}, "report")
    since = mark(clock, days=0.1)
    for kind in ("FAIL", "FAIL", "COMPLETE"):
        run("flaky", kind)
    assert suspects(api, "report", since) == ["stuck failed", "flaky failed 2 times, and has passed since"]


def test_the_demo_tells_the_manuals_story(serve):
    server = serve("--demo")
    page = (ROOT / "docs/history.md").read_text()
    for line in re.findall(r"^lineage-gql (.*)", page, re.MULTILINE):
        printed = succeed(*shlex.split(line), env={"LINEAGE_GQL_URL": server.url})
        if line.startswith("why Revenue"):
            [shown] = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
            assert _TIME.sub("", printed) == _TIME.sub("", shown)
