"""The main paths in a second browser."""

import pytest

from tests.support.processes import create_key, succeed


@pytest.mark.browser
def test_from_signing_in_to_a_trace_an_impact_a_check_and_graphiql(firefox_tab, serve, provider, sqlite_path, tmp_path):
    server = serve(env=provider.environment())
    key = create_key(sqlite_path, "writer")
    api = server.api.using(key)
    api.flow("table/orders", "table/daily", "total>revenue")
    api.flow("table/daily", "dashboard/sales", "revenue>")
    (tmp_path / "m.sql").write_text("alter table orders drop column total")
    published = succeed(
        "check", "sql", tmp_path / "m.sql", "--url", server.url, "--publish", env={"LINEAGE_GQL_KEY": key["secret"]}
    )

    browser, find = firefox_tab.driver, firefox_tab.find
    browser.navigate(server.url)
    find("a", "Sign in").click()
    find("button", "ann").click()
    find("#person", "ann@example.com")
    find("#search").send_keys("orders")
    find("[role=option]", "orders").click()
    find("#panel .column button", "total").click()
    assert find(".card .row.lit", "revenue").rect["x"] > find(".card .row.lit", "total").rect["x"]
    find("#toolbar button", "Impact").click()
    assert "sales" in find(".card.affected").text
    browser.go_back()
    find("#panel", "It reaches 2 assets")
    find("a", "Reports").click()
    find("td", "daily")
    browser.navigate(published.split()[-1])
    find("h1", "This change breaks 1 asset")

    find("a", "GraphiQL").click()
    find(".graphiql-execute-button[aria-haspopup=menu]").click()  # once the examples are parsed
    find("[role=menuitem]", "AddLineage").click()
    find(".result-window", "MCON++")
    find("button", "Sign out").click()
    find("a", "Sign in")
    browser.go_back()
    assert "breaks" not in find("dialog[open]", "Sign in to see the lineage").find_element("xpath", "..").text
