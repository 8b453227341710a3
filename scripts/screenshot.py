"""The README's picture: the demo's impact view. Run it as `make screenshot`."""

import tempfile
from pathlib import Path

from tests.support import browsers
from tests.support.processes import ROOT, Server

with (
    tempfile.TemporaryDirectory() as folder,
    Server(Path(folder), "--demo") as server,
    browsers.chromium() as browser,
    browsers.watched_page(browser, viewport={"width": 1500, "height": 720}) as page,
):
    page.goto(f"{server.url}/?asset=stg_customers&mode=impact&change=DELETION&column=email")
    page.wait_for_selector(".hit")
    page.screenshot(path=ROOT / "docs/explorer.png")
