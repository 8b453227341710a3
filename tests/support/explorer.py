"""The explorer's parts, as its tests find them."""

import csv
from urllib.parse import urlencode

from playwright.sync_api import expect


def visit(page, server, **view):
    page.goto(f"{server.url}/?{urlencode(view, doseq=True)}")
    settle(page)


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def node_id(server, asset):
    return server.api.find(asset, "nodeId")["nodeId"]


def visit_trace(page, server, asset, column, **view):
    visit(page, server, asset=asset, trace=f"{node_id(server, asset)}:{column}", **view)


def card(page, name):
    return page.locator(f'.card[aria-label$="{name}"]')


def card_names(page):
    return sorted(page.locator(".card .name").all_text_contents())


def panel_button(page, name):
    return page.locator("#panel").get_by_role("button", name=name, exact=True)


def copied_markdown(page):
    page.get_by_role("button", name="Copy Markdown").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


class HeldRequests:
    """Keeps the page's queries waiting, as a slow server would, until the block ends."""

    def __init__(self, page):
        self._page = page
        self._held = []

    def __enter__(self):
        self._page.route(
            "**/graphql", lambda route: route.fallback() if self._held is None else self._held.append(route)
        )
        return self

    def __exit__(self, *_):
        held, self._held = self._held, None
        for route in held:
            route.fallback()


def run_example(page, name):
    # GraphiQL's button has no menu until the editor has parsed its examples, nor while a request runs.
    page.locator(".graphiql-execute-button[aria-haspopup=menu]").click()
    page.get_by_role("menuitem", name=name).click()


def allow_statuses(page, *statuses):
    """Excuse the browser's complaints about requests that get these statuses, those that are yet to end too."""
    page.excuses += [f"status of {status}" for status in statuses]
