import json

from playwright.sync_api import expect

from tests.support.explorer import run_example
from tests.support.processes import create_key


def type_headers(page, headers):
    editor = page.locator(".graphiql-editor-tool .CodeMirror:visible")
    expect(editor).to_contain_text("x-mcd-token")
    editor.evaluate("(editor, text) => editor.CodeMirror.setValue(text)", json.dumps(headers))


def stored_on_disk(page):
    return page.evaluate("JSON.stringify({ ...localStorage })")


def test_its_examples_run_with_a_typed_key_that_never_reaches_the_disk(serve, page, sqlite_path):
    page.goto(f"{serve().url}/graphql")
    result = page.locator(".result-window")
    run_example(page, "AddLineage")
    expect(result).to_contain_text("MCON++")

    key = create_key(sqlite_path, "reader")
    type_headers(page, {"x-mcd-id": "", "x-mcd-token": key["secret"]})
    run_example(page, "Downstream")
    expect(result).to_contain_text("weekly-sales")
    type_headers(page, {"x-mcd-id": key["id"], "x-mcd-token": key["secret"]})
    run_example(page, "Impact")
    expect(result).to_contain_text("BREAKING")
    assert len(json.loads(page.evaluate("localStorage['graphiql:queries']"))["queries"]) > 1
    assert key["secret"] not in stored_on_disk(page)


def test_a_key_in_an_older_history_is_wiped(demo, page):
    page.goto(demo.url)
    history = json.dumps({"queries": [{"query": "{ remembered }", "headers": '{"x-mcd-token": "hunter2"}'}]})
    page.evaluate("history => localStorage['graphiql:queries'] = history", history)
    page.get_by_role("link", name="GraphiQL").click()
    expect(page.locator(".graphiql-execute-button")).to_be_visible()
    assert ("remembered" in stored_on_disk(page), "hunter2" in stored_on_disk(page)) == (True, False)


def test_it_shares_the_explorers_key_and_theme_and_links_back(serve, page, sqlite_path):
    key = create_key(sqlite_path, "writer")
    page.goto(serve().url)
    page.get_by_label("Secret").fill(key["secret"])
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Dark theme").click()
    page.locator("header").get_by_role("link", name="GraphiQL").click()
    expect(page.locator("body")).to_contain_class("graphiql-dark")
    run_example(page, "AddLineage")
    expect(page.locator(".result-window")).to_contain_text("MCON++")
    expect(page.get_by_role("button", name="Forget key")).to_be_visible()
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("body")).to_contain_class("graphiql-light")
    page.get_by_role("link", name="Back to the explorer").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("2 assets in 1 resource")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
