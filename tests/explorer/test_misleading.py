"""What must never look safer, newer or more complete than it is. Each test runs on both databases."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import browsers
from tests.support.api import FOREVER, declared
from tests.support.dbt import generic, model, source, write_project
from tests.support.explorer import (
    HeldRequests,
    allow_statuses,
    card,
    card_names,
    copied_markdown,
    downloaded_rows,
    node_id,
    panel_button,
    run_example,
    settle,
    visit,
    visit_trace,
)
from tests.support.history import report, run_event
from tests.support.processes import create_key, wait_until


@pytest.fixture
def load(cli, tmp_path):
    def run(sql):
        (tmp_path / "schema.sql").write_text(sql)
        cli("import", "sql", tmp_path / "schema.sql", "--replace", "--force")

    return run


def now():
    return datetime.now(UTC).isoformat()


def test_back_shows_neither_a_forgotten_key_nor_a_stale_page(server, database_url, page):
    key = create_key(database_url, "writer")
    page.goto(server.url)
    page.get_by_label("Secret").fill(key["secret"])
    page.keyboard.press("Enter")
    page.get_by_role("link", name="GraphiQL").click()
    server.api.using(key).graph("new>newer")
    page.go_back()
    expect(page.locator("#start")).to_contain_text("newer")

    page.go_forward()
    page.get_by_role("link", name="Back to the explorer").click()
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_label("Secret")).to_be_visible()
    page.go_back()
    # Playwright's Chromium keeps no page in memory, so say that it did.
    with page.expect_navigation():
        page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    assert key["secret"] not in page.content() + page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    allow_statuses(page, 401)


def test_a_mistyped_key_leaves_the_working_one(server, database_url, page):
    key = create_key(database_url, "reader")
    page.goto(server.url)
    for secret in (key["secret"], "mistyped"):
        page.get_by_label("Secret").fill(secret)
        page.keyboard.press("Enter")
        if secret != "mistyped":
            page.get_by_role("button", name="Change key").click()
    expect(page.get_by_text("That key is unknown")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", level=1)).to_have_text("There is no lineage yet")
    assert key["secret"] in page.evaluate("JSON.stringify(sessionStorage)")
    allow_statuses(page, 401)


def test_graphiql_says_when_a_proxy_answered(server, page):
    page.goto(f"{server.url}/graphql")
    page.route("**/graphql", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    run_example(page, "Downstream")
    expect(page.get_by_label("Result Window")).to_contain_text("The server answered 502")
    allow_statuses(page, 502)


ORDERS = "create table orders (id int, total int);"
DAILY = "create view daily as select sum(total) as revenue from orders;"
OTHERS = "create table a (x int); create view b as select x from a;"


@pytest.mark.parametrize(
    ("later", "view", "gone"),
    [
        (
            ORDERS.replace(", total int", ""),
            {"mode": "impact", "column": "total"},
            "The column total of orders is gone, since",
        ),
        ("", {"mode": "impact"}, "orders is gone, since"),
        ("", {}, "orders is gone, since"),
    ],
    ids=["column", "table", "lineage"],
)
def test_what_a_later_import_dropped_is_gone_since_then_and_can_be_seen_as_it_was(
    server, load, page, later, view, gone
):
    load(ORDERS + DAILY + OTHERS)
    asset = node_id(server, "orders")
    load(later + OTHERS)
    visit(page, server, asset=asset, **view)
    expect(page.locator(".alarm:visible")).to_contain_text(gone)
    expect(page.locator(".badge.unaffected")).to_have_count(0)
    expect(page.get_by_text("Nothing that is recorded downstream is hit")).to_have_count(0)
    page.get_by_role("link", name="Show it as it was").click()
    expect(card(page, "daily")).to_contain_text("Breaking" if view else "daily")


def test_a_dropped_table_that_a_dashboard_still_names_is_gone_too(server, load, page):
    load(ORDERS + OTHERS)
    server.api.edge(server.api.find("orders", "objectType objectId resourceId"), "dashboard/sales")
    load(OTHERS)
    visit(page, server, asset="orders", mode="impact", column="id")
    expect(page.locator(".alarm:visible")).to_contain_text("is gone, since")


def test_an_export_has_the_tests_in_its_headline_and_the_question_in_its_link(server, cli, page, tmp_path):
    entries = {"raw": source("a b"), "stg": model("select a, b from {raw}"), "mart": model("select b from {stg}")}
    cli("import", "dbt", write_project(tmp_path, **entries, test=generic("not_null", "stg", column_name="a")))
    visit(page, server, asset="stg", mode="impact", column="a")
    assert "1 test would fail, 0 breaking" in copied_markdown(page).splitlines()[0]
    expect(page.get_by_role("button", name="Copy Markdown")).to_be_visible()
    with HeldRequests(page):
        panel_button(page, "b").click()
        page.get_by_role("button", name="Copy Markdown").click()
    copied = wait_until(lambda: "column=b" in (text := page.evaluate("navigator.clipboard.readText()")) and text)
    assert "(a, b): 1 test would fail, 1 breaking" in copied.splitlines()[0]


def test_copied_is_not_said_when_nothing_was(server, page):
    server.api.graph("a>b")
    page.add_init_script("delete Navigator.prototype.clipboard; document.execCommand = () => false")
    visit(page, server, asset="a", mode="impact")
    page.get_by_role("button", name="Copy Markdown").click()
    expect(page.get_by_role("button", name="Failed: the browser would not copy it")).to_be_visible()


def test_an_export_has_every_page(serve, database_url, page):
    server = serve("--database", database_url, env={"LINEAGE_GQL_MAX_PAGE_SIZE": "400"})
    server.api.graph(" ".join(f"hub>n{n}>m{n}" for n in range(450)))
    visit(page, server, asset="hub", mode="impact")
    rows = downloaded_rows(page)
    assert {row["path"] for row in rows} == {f"hub > n{n}{below}" for n in range(450) for below in ("", f" > m{n}")}


def test_verdicts_are_of_the_question_on_the_screen(server, page):
    server.api.flow("table/orders", "table/daily", "id>id")
    server.api.flow("table/orders", "table/sums", "total>total")
    server.api.flow("table/sums", "table/last", "total>total")
    visit(page, server, asset="orders", mode="impact", column="id", open=node_id(server, "orders"))
    card(page, "orders").get_by_role("button", name="total").click()
    expect(card(page, "sums")).to_contain_text("total")
    expect(page.locator(".card .badge:is(.breaking, .unaffected)")).to_have_count(0)

    card(page, "sums").locator(".summary").click()
    settle(page)
    page.get_by_role("button", name="Impact").click()
    expect(card(page, "sums")).to_contain_text("Changes")
    expect(page.locator("#panel .chosen")).to_have_text("Chosen: total")


@pytest.mark.parametrize("reader", ["view", "explore", "chart", "ml", "application"])
def test_a_trace_goes_on_through_a_reader_that_names_no_column_of_its_own(server, page, reader):
    server.api.flow("table/users", f"{reader}/people", "email>")
    server.api.edge(f"{reader}/people", "dashboard/crm")
    server.api.flow("table/users", "table/counts", "email> id>n")
    visit_trace(page, server, "users", "email")
    expect(page.locator("#panel")).to_contain_text(re.compile(r"It reaches 1 assetpeople.*pass through 1 asset.*crm"))
    expect(card(page, "crm")).to_contain_text(re.compile("(Not|Partly) traced"))
    expect(page.locator("#notice")).to_contain_text("Left out: 1 use in filters and joins")
    expect(page.locator(".edge.indirect")).to_have_count(0)


def test_tag_flows_say_what_may_show_the_data_and_what_lies_beyond_an_untraced_hop(server, cli, page):
    server.api.flow("table/users", "dashboard/crm", "email>")
    server.api.graph("table/users>job/export>file/dump>partner")
    cli("tag", "users", "email", "pii")
    visit(page, server, report="flows", tag="pii")
    expect(page.get_by_role("row", name="crm")).to_contain_text("read, and may be shown")
    expect(page.locator("h2").first).to_contain_text("reaching 1 place, and perhaps 3 assets past untraced hops")
    expect(page.get_by_role("row", name="partner")).to_be_visible()
    page.get_by_role("link", name="Show on the graph").click()
    expect(page.locator("#panel")).to_contain_text(re.compile("It may go on to 3 assets.*partner"))


def test_the_changes_tab_names_a_new_reader_and_hides_no_line(server, load, page):
    load(ORDERS + "create view daily as\n-- all\nselect id from orders;")
    visit(page, server, asset="orders", tab="changes")
    expect(page.locator("#panel")).to_contain_text("daily now reads orders")

    for sql in ("-- paid only\nselect 1", "select 2"):
        report(
            server.api,
            run_event("load", sql, "COMPLETE", now())
            | {"job": {"namespace": "n", "name": "load", "facets": {"sql": {"query": sql}}}},
        )
    visit(page, server, asset="load", tab="changes")
    page.get_by_role("button", name="Enlarge").click()
    expect(page.get_by_role("dialog").locator(".removed")).to_have_text(["--- paid only\n", "-select 1\n"])
    assert page.get_by_role("dialog").bounding_box()["width"] > 1000


def test_a_changed_card_is_marked_however_many_changes_came_after(server, page):
    server.api.graph("root>changed root>same>busy", expireAt=FOREVER)
    server.api.node("changed", columns=declared("a"))
    since = now()
    server.api.node("changed", columns=declared("b"))
    server.api.node("busy", columns=declared(" ".join(f"c{n}" for n in range(120))))
    visit(page, server, asset="root", since=since)
    expect(card(page, "changed").locator(".badge.changed")).to_be_visible()
    expect(card(page, "same").locator(".badge.changed")).to_have_count(0)


def test_times_are_read_and_told_as_people_mean_them(server, browser):
    server.api.graph("a>b")
    report(server.api, run_event("load", "r", "COMPLETE", "2026-03-01T00:30:00-05:00"))
    with browsers.watched_page(browser, timezone_id="America/New_York") as page:
        page.clock.set_fixed_time(datetime.fromisoformat("2026-03-02T23:00:00-05:00"))
        visit(page, server, asset="load", tab="runs")
        expect(page.locator("#panel time")).to_have_text(re.compile(r"yesterday \(Mar 1, 2026, 12:30.AM EST\)"))
    with browsers.watched_page(browser, timezone_id="Asia/Kolkata") as page:
        moment = datetime.now(UTC)
        visit(page, server, asset="a", at=moment.replace(tzinfo=None).isoformat())
        expect(page.locator("#toolbar .active")).to_contain_text(f"{moment + timedelta(hours=5.5):%-I:%M}")
        visit(page, server, asset="a", since="3d")
        expect(card(page, "b")).to_contain_text("New")

        def show(text):
            page.get_by_label("Compared with").fill(text)
            page.get_by_role("button", name="Show", exact=True).click()

        page.get_by_text("Time", exact=True).click()
        show("2001-01-01")
        expect(page.get_by_role("alert")).to_have_text(
            re.compile(r"^Jan 1, 2001, 12:00.AM GMT\+5:30 is before history")
        )
        show("2026-02-30")
        expect(page.get_by_role("alert")).to_contain_text("is not a date")
        expect(card(page, "b")).to_be_visible()
        show(f"{moment - timedelta(days=2):%Y-%m-%d}")
        expect(page.locator("#toolbar .active")).to_contain_text(re.compile(r"12:00.AM"))


def test_hidden_neighbours_and_arrows_pass_through_what_a_rule_collapses(server, cli, page):
    server.api.graph(" ".join(f"root>tmp>n{n:02}" for n in range(14)) + " n00>tmp2>far")
    cli("rules", "add", "collapse", "^tmp", "--reason", "noise")
    visit(page, server, asset="root", depth="1")
    expect(card(page, "root").locator(".more")).to_have_text("+4")
    visit(page, server, asset="root", depth="1", tab="downstream")
    page.get_by_role("button", name="n13").click()
    expect(card(page, "root").locator(".more")).to_have_text("+3")
    expect(page.locator(".edge")).to_have_count(11)


def test_a_selected_card_outside_the_walk_shows_its_neighbours_and_keeps_them(server, page):
    server.api.graph("a>b>c>d>e")
    visit(page, server, asset="a", depth="1", select=node_id(server, "d"))
    card(page, "d").locator(".more.downstream").click()
    expect(card(page, "e")).to_be_visible()
    card(page, "b").locator(".summary").click()
    settle(page)
    page.reload()
    settle(page)
    assert card_names(page) == list("abcde")


def test_a_reason_names_a_jobs_column_as_its_output_does(server):
    used = {"inputFields": [{"namespace": "warehouse", "name": "orders", "field": "total"}]}
    event = run_event("load", "r", "COMPLETE", now(), ["orders"], ["daily"])
    event["outputs"][0]["facets"] = {
        "columnLineage": {"fields": {"revenue": used}},
        "schema": {"fields": declared("revenue")},
    }
    report(server.api, event)
    answer = server.api.query(
        '{ impact(assets: ["orders"], columns: ["total"], changeType: DATA_CHANGE) { assets { reason } } }'
    )
    assert ("load.revenue" in json.dumps(answer), "warehouse/" in json.dumps(answer)) == (True, False)
