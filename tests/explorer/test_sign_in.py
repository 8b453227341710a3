"""Signing in and out in a browser, with a real provider."""

import pytest
from playwright.sync_api import expect

from tests.support.api import Api
from tests.support.explorer import allow_statuses, card, run_example
from tests.support.processes import create_key


@pytest.fixture
def server(serve, database_url, provider, page):
    page.route("https://cdn.jsdelivr.net/**", lambda route: route.fulfill(body=""))  # the provider's style sheet
    started = serve("--database", database_url, env=provider.environment())
    started.api.using(create_key(database_url, "writer")).graph("orders>revenue")
    return started


def sign_in_as(page, who):
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("button", name=who, exact=True).click()


def test_a_person_is_refused_without_the_right_group(server, page):
    page.goto(f"{server.url}/?asset=orders")
    sign_in_as(page, "eve")
    expect(page.get_by_role("alert")).to_contain_text("eve@example.net is in no group")
    allow_statuses(page, 403)
    page.goto(f"{server.url}/?asset=orders")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()


def test_a_person_signs_in_makes_a_key_and_signs_out(server, page):
    page.goto(f"{server.url}/?asset=orders")
    sign_in_as(page, "ann")
    expect(card(page, "revenue")).to_be_visible()
    assert page.evaluate("document.cookie") == ""

    page.get_by_role("button", name="ann@example.com").click()
    expect(page.get_by_label("Role").locator("option")).to_have_text(["reader", "writer"])
    page.get_by_label("What it is for").fill("laptop")
    page.get_by_role("button", name="Make a key").click()
    script = Api(server.api.http, {"authorization": f"Bearer {page.locator('#new-secret').inner_text()}"})
    assert script.downstream("orders") == {"revenue": 1}
    page.set_viewport_size({"width": 390, "height": 844})
    revoke, close = (page.get_by_role("button", name=name) for name in ("Revoke laptop", "Close"))
    assert revoke.bounding_box()["height"] == close.bounding_box()["height"]  # one line, on a phone too
    revoke.click()
    expect(page.get_by_text("You have no key.")).to_be_visible()
    assert script.send("{ __typename }").status_code == 401
    close.click()

    [cookie] = (one for one in page.context.cookies() if one["name"] == "lineage_gql_session")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    expect(card(page, "revenue")).to_have_count(0)
    stolen = Api(server.api.http, {"cookie": f"lineage_gql_session={cookie['value']}"})
    assert stolen.send("{ __typename }").status_code == 401


def test_graphiql_signs_in_and_runs_as_the_person(server, page):
    page.goto(f"{server.url}/graphql")
    sign_in_as(page, "rita")
    run_example(page, "AddLineage")
    expect(page.get_by_label("Result Window")).to_contain_text("yours is reader")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    allow_statuses(page, 401, 403)
