import os
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATH_VARIABLE = "LINEAGE_GQL_TEST_CHROMIUM"
_NAMES = ["chromium", "chromium-browser", "google-chrome"]
_NOT_LOOPBACK = re.compile(r"^(?!http://127\.0\.0\.1:\d+/)")

expect.set_options(timeout=30_000)  # a busy machine is no fault of the page


def find_chromium():
    return os.environ.get(PATH_VARIABLE) or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, **options):
    """A page that fails its test on a console error or a request to another machine."""
    options = {"viewport": {"width": 1366, "height": 768}, **options}
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
    page = context.new_page()
    page.problems, page.excuses = [], []

    def refuse(route):
        page.problems.append(f"outside request: {route.request.url}")
        route.abort()

    context.route(_NOT_LOOPBACK, refuse)
    page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    try:
        yield page
    finally:
        context.close()
    problems = [problem for problem in page.problems if not any(excuse in problem for excuse in page.excuses)]
    assert problems == [], problems
