"""The system's own Firefox, through Mozilla's Marionette, since Playwright drives only a build of its own."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

from tests.support.processes import wait_until

# All but loopback goes to a proxy that is not there.
_PREFERENCES = {
    "marionette.port": 0,
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 1 for scheme in ("http", "ssl")},
}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector, text=""):
        """Wait for a visible element that holds the text."""
        return wait_until(lambda: self._found(selector, text))

    def _found(self, selector, text):
        from marionette_driver.errors import MarionetteException

        with suppress(MarionetteException):  # the page may be drawn anew meanwhile
            matches = self.driver.find_elements("css selector", selector)
            return next(
                (one for one in matches if one.is_displayed() and text in one.get_property("textContent")), None
            )


@contextmanager
def running(profile):
    from marionette_driver.marionette import Marionette  # slow to import

    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [
        find_firefox(),
        "--headless",
        "--marionette",
        "--no-remote",
        "--window-size=1366,768",
        "--profile",
        profile,
    ]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port = profile / "MarionetteActivePort"
            driver = Marionette("127.0.0.1", int(wait_until(lambda: port.exists() and port.read_text())))
            driver.start_session()
            yield Tab(driver)
            driver.delete_session()
        finally:
            process.terminate()
