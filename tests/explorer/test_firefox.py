"""The main paths in a second browser."""

import pytest
from playwright.sync_api import expect

from tests.support.explorer import card, panel_button, visit
from tests.support.processes import create_key, succeed


@pytest.mark.browser
def test_from_signing_in_to_a_trace_an_impact_a_check_and_graphiql(firefox, serve, provider, sqlite_path, tmp_path):
    server = serve(env=provider.environment())
    key = create_key(sqlite_path, "writer")
    api = server.api.using(key)
    api.flow("table/orders", "table/daily", "total>revenue")
    api.flow("table/daily", "dashboard/sales", "revenue>")
    (tmp_path / "m.sql").write_text("alter table orders drop column total")
    published = succeed(
        "check", "sql", tmp_path / "m.sql", "--url", server.url, "--publish", env={"LINEAGE_GQL_KEY": key["secret"]}
    )

    page, problems = firefox.new_page(), []
    page.on("pageerror", problems.append)
    page.goto(server.url)
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("button", name="ann", exact=True).click()
    page.get_by_role("combobox").fill("orders")
    page.get_by_role("option").first.click()
    panel_button(page, "total").click()
    expect(card(page, "daily")).to_contain_text("revenue")
    page.get_by_role("button", name="Impact").click()
    expect(card(page, "sales")).to_contain_text("Affected")
    page.go_back()
    expect(page.locator("#panel")).to_contain_text("It reaches 2 assets")
    visit(page, server, report="critical")
    expect(page.get_by_role("row")).to_have_count(3)
    page.goto(published.split()[-1])
    expect(page.get_by_role("heading", level=1)).to_contain_text("This change breaks")

    page.get_by_role("link", name="GraphiQL").click()
    page.get_by_role("button", name="Execute query").click()
    page.get_by_role("menuitem", name="AddLineage").click()
    expect(page.get_by_label("Result Window")).to_contain_text("MCON++")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    assert problems == []
