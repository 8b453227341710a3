"""The README's picture: what a column of the demo's application hits. Run it as `make screenshot`."""

import tempfile
from pathlib import Path

from tests.support import browsers
from tests.support.processes import ROOT, Server

with (
    tempfile.TemporaryDirectory() as folder,
    Server(Path(folder), "--demo") as server,
    browsers.chromium() as browser,
    browsers.watched_page(browser, viewport={"width": 1700, "height": 800}) as page,
):
    page.goto(f"{server.url}/?asset=storefront.public.orders&mode=impact&change=DELETION&column=placed_on")
    page.wait_for_selector(".hit")
    page.screenshot(path=ROOT / "docs/explorer.png")
