"""The key that the explorer and GraphiQL share."""

from playwright.sync_api import expect

from tests.support.processes import create_key


def test_it_asks_for_a_key_and_again_for_a_wrong_one(serve, page, sqlite_path):
    key = create_key(sqlite_path, "reader")
    page.goto(serve().url)
    page.get_by_label("Secret").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That key is unknown, revoked or expired.")).to_be_visible()
    page.get_by_label("Secret").fill(key["secret"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("There is no lineage yet")
    assert {"401" in problem for problem in page.problems} == {True}  # one for each request that the page sent
    page.problems.clear()
    assert key["secret"] not in page.url

    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_label("Secret")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
