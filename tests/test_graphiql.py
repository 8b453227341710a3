from playwright.sync_api import expect

from tests.support.processes import create_key


def run_example(page, name):
    page.locator(".graphiql-execute-button").click()
    page.get_by_role("menuitem", name=name).click()


def test_its_examples_run_and_it_sends_the_keys_headers(serve, page, sqlite_path, tmp_path):
    page.goto(f"{serve().url}/graphql")
    result = page.locator(".result-window")
    run_example(page, "AddLineage")
    expect(result).to_contain_text("MCON++")
    run_example(page, "Downstream")
    expect(result).to_contain_text("weekly-sales")

    key = create_key(sqlite_path, "reader")
    headers = page.locator(".graphiql-editor-tool .CodeMirror:visible")
    expect(headers).to_contain_text("x-mcd-token")
    filled = {"x-mcd-id": key["id"], "x-mcd-token": key["secret"]}
    headers.evaluate("(editor, filled) => editor.CodeMirror.setValue(JSON.stringify(filled))", filled)
    run_example(page, "Impact")
    expect(result).to_contain_text("BREAKING")
    page.screenshot(path=tmp_path / "graphiql.png")
