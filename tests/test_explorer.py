"""The explorer in a real browser. The `page` fixture fails a test on a console error or an outside request."""

import csv

import pytest
from playwright.sync_api import expect

from tests.support.api import FOREVER, properties
from tests.support.processes import Server, create_key

HTML_NAME = '=<img src=x onerror="console.error(1)">|<b>'


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), "--demo") as server:
        yield server


def card(page, name):
    return page.locator(f'.card[aria-label$="{name}"]')


def test_search_by_keyboard_then_back_to_the_start_page(demo, page):
    page.goto(demo.url)
    expect(page.get_by_role("heading", level=1)).to_have_text("43 assets in 4 resources")
    page.keyboard.press("/")
    page.keyboard.insert_text("FCT_ORD")
    expect(page.get_by_role("option").locator(".name")).to_have_text(["fct_order_items", "fct_orders"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".card.root .name")).to_have_text("fct_orders")
    page.get_by_role("button", name="Copy MCON").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == demo.api.find("fct_orders")["mcon"]
    page.go_back()
    expect(page.locator(".tiles")).to_be_visible()


def test_expanding_is_kept_in_the_url(demo, page):
    page.goto(f"{demo.url}/?asset=raw.payments&direction=downstream&depth=1")
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_role("button", name="2 hidden downstream neighbours").click()
    expect(page.locator(".card")).to_have_count(4)
    page.reload()
    expect(card(page, "payment_mix")).to_be_visible()
    page.go_back()
    expect(page.locator(".card")).to_have_count(2)


def test_a_column_lights_up_in_both_directions(demo, page):
    page.goto(f"{demo.url}/?asset=stg_customers&depth=1")
    card(page, "stg_customers").get_by_role("button", name="Columns").click()
    card(page, "stg_customers").get_by_role("button", name="email").click()
    expect(card(page, "raw.users").locator(".row.lit")).to_have_text(["email", "is_test"])
    expect(card(page, "audience.csv").locator(".row.lit")).to_have_text(["address"])
    expect(card(page, "stg_customers").locator(".row.lit")).to_have_text(["email"])


def test_impact_by_column_with_its_exports(demo, page):
    page.goto(f"{demo.url}/?asset=raw.users")
    page.get_by_role("button", name="Impact").click()
    expect(card(page, "country_sales").locator(".badge")).to_contain_text("Affected")
    page.locator("#panel").get_by_role("button", name="email", exact=True).click()
    for name, mark in [("country_sales", "Unaffected"), ("dim_customers", "Breaking"), ("Churn model", "Possible")]:
        expect(card(page, name).locator(".badge")).to_contain_text(mark)
    owned = page.locator("#panel section", has_text="data-science")
    expect(owned).to_contain_text("users → stg_customers → dim_customers → Churn model")

    page.get_by_role("button", name="Copy Markdown").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    markdown = page.evaluate("navigator.clipboard.readText()")
    assert "| BREAKING | shop.marts.dim_customers | table | 2 | email | marketing |" in markdown
    assert page.url in markdown


def test_a_deep_link_restores_the_whole_view(demo, page):
    selected = demo.api.find("dim_customers", "nodeId")["nodeId"]
    page.goto(
        f"{demo.url}/?asset=raw.users&mode=impact&change=DATA_CHANGE&column=country&select={selected}&open={selected}"
    )
    expect(page.locator("#panel h2")).to_have_text("dim_customers")
    expect(card(page, "dim_customers")).to_contain_text("lifetime_value")
    page.get_by_role("button", name="Back to the impact").click()
    expect(page.locator("#panel [aria-pressed=true]")).to_have_text(["Data change", "country"])


def test_an_unknown_asset_is_an_error_with_near_names(demo, page):
    page.goto(f"{demo.url}/?asset=fct_ordrs")
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'shop:marts.fct_orders'")


def test_the_theme_is_remembered_and_the_keyboard_moves_the_graph(demo, page):
    response = page.goto(f"{demo.url}/?asset=fct_orders")
    assert "unsafe" not in response.headers["content-security-policy"]
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    before = card(page, "fct_orders").bounding_box()
    page.locator("#viewport").press("ArrowLeft")
    page.locator("#viewport").press("+")
    after = card(page, "fct_orders").bounding_box()
    assert after["x"] > before["x"]
    assert after["width"] > before["width"]


def test_it_asks_for_a_key_and_again_for_a_wrong_one(serve, page, sqlite_path):
    key = create_key(sqlite_path, "reader")
    page.goto(serve().url)
    page.get_by_label("Secret").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That key is unknown or revoked.")).to_be_visible()
    assert "401" in page.problems.pop()
    page.get_by_label("Secret").fill(key["secret"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("There is no lineage yet")
    assert key["secret"] not in page.url


def test_a_name_that_holds_html_is_text_everywhere(serve, page):
    server = serve()
    hostile = {"objectType": "<i>", "objectId": HTML_NAME}
    server.api.flow("A", hostile, "a>x")
    server.api.node(hostile, properties=properties(owner=HTML_NAME), columns=[{"name": HTML_NAME}])
    page.goto(server.url)
    page.get_by_role("combobox").fill("<img")
    page.get_by_role("option").click()
    expect(page.locator("#panel h2")).to_have_text(HTML_NAME)
    expect(page.locator("#panel .caution")).to_contain_text("Expires in 7 days")
    expect(page.locator("main img, main b, main i")).to_have_count(0)

    page.goto(f"{server.url}/?asset=A&mode=impact")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["asset"], row["owners"]) == (f"'{HTML_NAME}",) * 2


def test_five_thousand_children_and_a_cycle_are_drawn_in_part(serve, page):
    server = serve()
    server.api.graph("hub>loop>hub hub>hub " + " ".join(f"hub>n{n}" for n in range(4999)), expireAt=FOREVER)
    page.goto(f"{server.url}/?asset=hub")
    expect(page.locator(".card")).to_have_count(11)
    expect(page.locator(".edge.backward")).to_have_count(2)
    page.get_by_role("button", name="4,990 hidden downstream").click()
    expect(page.get_by_role("button", name="4,980 hidden downstream")).to_be_visible()
    page.get_by_role("button", name="Impact").click()
    expect(page.locator("#panel")).to_contain_text("5,000 breaking")
    expect(page.locator("#panel .caution")).to_contain_text("Only the worst 500 assets are listed")
