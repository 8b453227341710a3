"""Servers that the explorer's tests share. The `page` fixture fails a test on a console error or an outside request."""

import pytest

from tests.support.api import FOREVER, properties
from tests.support.processes import Server, succeed
from tests.support.shared import shared_path


@pytest.fixture
def cli(server):
    """Run the command on the test's server, in another process, since Playwright has this one's event loop."""
    return lambda *arguments: succeed(*arguments, "--url", server.url)


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), "--demo") as server:
        yield server


@pytest.fixture(scope="package")
def scratch(tmp_path_factory):
    """Serve a graph that tests add to, each under names of its own."""
    with Server(tmp_path_factory.mktemp("scratch")) as server:
        yield server


@pytest.fixture(scope="package")
def wide(tmp_path_factory):
    """Serve a hub with 5,000 children, one of which feeds it back. Only the last has an owner, and a child."""
    with Server(tmp_path_factory.mktemp("wide")) as server:
        children = " ".join(f"hub>n{n}" for n in range(4999))
        server.api.graph(f"hub>loop>hub hub>hub {children} n4998>below>deepest", expireAt=FOREVER)
        server.api.node("n4998", properties=properties(owner="last-team"))
        yield server


@pytest.fixture(scope="package")
def zendesk(tmp_path_factory):
    project = shared_path("data/dbt/fivetran_zendesk")
    with Server(tmp_path_factory.mktemp("zendesk")) as server:
        succeed("import", "dbt", project, "--url", server.url)
        yield server
