"""From an application's column to a chart: copies, folded charts, a check's page, and what a screen has room for."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import browsers
from tests.support.api import declared, properties
from tests.support.dbt import source, write_project
from tests.support.explorer import card, node_id, settle, visit, visit_trace

CHART_PAGE = "http://127.0.0.1:1/chart/7"


@pytest.fixture
def estate(server, cli):
    """An application's table, its copy, two models, a dataset, two charts and their dashboard."""
    api = server.api
    for table in ("app:public.orders", "wh:raw.orders"):
        api.node(f"table/{table}", columns=declared("id total"))
    cli("rules", "add", "copy", "app.public", "wh.raw", "--loader", "fivetran", "--reason", "nightly")
    api.flow("table/wh:raw.orders", "view/wh:staging.stg_orders", "id>id total>amount")
    api.flow("view/wh:staging.stg_orders", "table/wh:marts.sales", "id>id amount>amount")
    api.flow("table/wh:marts.sales", "dataset/sales_explore", "id>orders amount>revenue")
    for chart, field in (("Takings", "revenue"), ("Volume", "orders")):
        api.flow("dataset/sales_explore", f"chart/{chart}", f"{field}>{field}")
        api.flow(f"chart/{chart}", "dashboard/Trading", f"{field}>")
    api.node("chart/Takings", properties=properties(url=CHART_PAGE, owner="finance"))
    return server


def expect_in_sight(*elements):
    for element in elements:
        expect(element).to_be_in_viewport(ratio=0.99)


def pixels(element):
    """Return how large its text is on the screen."""
    return element.evaluate(
        "(e) => parseFloat(getComputedStyle(e).fontSize) * e.getBoundingClientRect().width / e.offsetWidth"
    )


def test_a_trace_reads_from_the_applications_column_to_the_charts_field(estate, page):
    visit_trace(page, estate, "app.public.orders", "total")
    first, last = card(page, "app.public.orders").locator(".row"), card(page, "Trading").locator(".field")
    expect(last).to_have_text("revenue")
    expect_in_sight(first, last)
    assert min(pixels(first), pixels(last)) >= 9
    expect(card(page, "wh.raw.orders")).to_contain_text("Copy by Fivetran")
    expect(page.locator(".edge.copy")).to_have_count(1)
    expect(page.locator("#panel .hit .name")).to_have_text(
        ["orders (wh.raw)", "stg_orders", "sales", "sales_explore", "Takings", "Trading"]
    )


def test_charts_fold_into_their_dashboard_and_open_on_a_click(estate, page):
    visit(page, estate, asset="wh.marts.sales", mode="impact", column="amount", change="DATA_CHANGE")
    board = card(page, "Trading")
    expect(board.locator(".row.chart")).to_have_text([re.compile("▲Takings"), re.compile("✓Volume"), "Unfold 2 charts"])
    expect(board.get_by_role("link", name="Open Takings in its tool")).to_have_attribute("href", CHART_PAGE)
    expect(card(page, "Takings")).to_have_count(0)
    board.get_by_role("button", name="Unfold").click()
    expect(card(page, "Takings")).to_contain_text("Affected")
    board.get_by_role("button", name="Fold").click()
    board.get_by_role("button", name="Takings").click()
    expect(page.get_by_role("link", name="Open its page")).to_have_attribute("href", CHART_PAGE)


def test_a_checks_comment_links_to_a_page_with_the_changes_beside_what_they_break(estate, cli, page, tmp_path):
    migration = (
        "alter table app.public.orders drop column total; drop table <b>; alter table app.public.orders add z int"
    )
    (tmp_path / "m.sql").write_text(migration.replace("<b>", '"<b>"'))
    comment = cli("check", "sql", tmp_path / "m.sql", "--format", "markdown")
    page.goto(re.search(r"\[Open it in the explorer\]\((.*?)\)", comment)[1])
    expect(page.get_by_role("heading", level=1)).to_have_text(comment.splitlines()[0].split(" ", 2)[2])
    changes, effects = page.locator(".check > div").all()
    assert changes.bounding_box()["x"] + changes.bounding_box()["width"] < effects.bounding_box()["x"]
    expect(effects).to_contain_text(re.compile("does not know <b>.*stg_orders"))
    changes.get_by_role("button", name="Column z added").click()
    expect(effects).not_to_contain_text("stg_orders")
    changes.get_by_role("button", name="Column total removed").click()
    effects.get_by_role("link", name="stg_orders").click()
    expect(card(page, "stg_orders")).to_be_visible()

    visit(page, estate, check="unknown")
    expect(page.locator(".alarm:visible")).to_contain_text("there is no check 'unknown'")


def test_a_first_view_shows_the_dashboards_and_why_its_first_suspect(estate, page):
    estate.api.graph(" ".join(f"table/wh:raw.orders>other{n}" for n in range(30)))
    for view in ({"mode": "impact"}, {"depth": "all"}):
        visit(page, estate, asset="app.public.orders", **view)
        expect_in_sight(card(page, "Trading"), card(page, "app.public.orders"))
    visit(page, estate, asset="Trading", mode="why")
    expect_in_sight(page.locator(".card", has_text=re.compile("Suspect 1(?!\\d)")))


def test_a_large_trace_draws_its_dashboards_and_lists_all(estate, page):
    mapped = {"columns": [{"sourceColumn": "total", "destinationColumn": "t"}], "columnsComplete": True}
    estate.api.graph(" ".join(f"table/wh:raw.orders>table/other{n}" for n in range(600)), **mapped)
    visit_trace(page, estate, "app.public.orders", "total")
    expect_in_sight(card(page, "Trading"))
    expect(page.locator("#panel")).to_contain_text("It reaches 606 assets")
    page.get_by_label("Filter by name").fill("other599")
    page.get_by_role("button", name="other599").click()
    page.get_by_role("button", name="Back to the trace").click()
    settle(page)
    page.reload()
    expect(page.get_by_label("Filter by name")).to_have_value("other599")
    expect(card(page, "other599")).to_have_count(1)


def test_back_returns_to_where_a_list_was_scrolled(server, page):
    server.api.graph(" ".join(f"hub>n{n:03}" for n in range(200)))
    visit(page, server)
    last = page.locator("#start .tiles a").last
    last.scroll_into_view_if_needed()
    scrolled = page.locator("#start").evaluate("(box) => box.scrollTop")
    last.click()
    expect(page.locator(".card.root")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()
    assert page.locator("#start").evaluate("(box) => box.scrollTop") == scrolled > 0


def test_the_column_picker_shows_many_and_a_flag_in_dbts_meta_is_a_tag(server, cli, page, tmp_path):
    columns = {f"column_{n}": {"name": f"column_{n}", "description": "Words. " * 30} for n in range(138)}
    columns["column_0"]["meta"] = {"pii": True}
    cli("import", "dbt", write_project(tmp_path, wide=source(" ".join(columns)) | {"columns": columns}))
    visit(page, server, asset=node_id(server, "wide"), mode="impact")
    expect_in_sight(page.locator("#panel .column").nth(20))
    expect(page.locator("#panel .tag")).to_have_text(["pii"])


def test_a_phone_can_read_the_graph_and_the_reports(estate, browser):
    with browsers.watched_page(browser, viewport={"width": 390, "height": 844}, has_touch=True) as page:
        visit(page, estate, asset="stg_orders", depth="all")
        expect_in_sight(card(page, "stg_orders"))
        assert (
            pixels(card(page, "stg_orders").locator(".name")) >= 9,
            page.locator("#viewport").bounding_box()["height"] > 450,
        ) == (True, True)
        for report in ("critical", "coverage"):
            visit(page, estate, report=report)
            assert page.locator("#start").evaluate("(box) => box.scrollWidth <= box.clientWidth")
            assert min(cell.bounding_box()["width"] for cell in page.locator("td").all()) > 300
