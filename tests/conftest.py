import gc
import os
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

# pycarlo reads this as it is imported, and without it sends to Monte Carlo's cloud.
os.environ["MCD_API_ENDPOINT"] = "http://127.0.0.1:0/graphql"
for name in [name for name in os.environ if name.startswith("LINEAGE_GQL_") and "_TEST_" not in name]:
    del os.environ[name]

import hypothesis
import pytest

from lineage_gql import Settings
from lineage_gql.repository import Database
from tests.support import browsers, firefox, mariadb, postgres, real_dbt, sign_in
from tests.support.api import Clock, in_process
from tests.support.cli import Cli
from tests.support.markers import marks_of
from tests.support.processes import Server
from tests.support.webhooks import receiving

hypothesis.settings.register_profile(
    "seeded",
    phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
gc.set_threshold(100_000)  # as the server does


def _missing():
    missing = {}
    if not postgres.is_available():
        missing["postgres"] = f"PostgreSQL tests SKIPPED: install its server, or set {postgres.URL_VARIABLE}"
    if not postgres.find_pgbouncer():
        missing["pgbouncer"] = "Pooler tests SKIPPED: install pgbouncer"
    if not mariadb.is_available():
        missing["mariadb"] = "MariaDB tests SKIPPED: install its server"
    if not browsers.find_chromium():
        missing["browser"] = f"Browser tests SKIPPED: install Chromium, or set {browsers.PATH_VARIABLE}"
    if not firefox.find_firefox():
        missing["firefox"] = "Firefox tests SKIPPED: install Firefox"
    if not real_dbt.find_dbt():
        missing["dbt"] = f"Real dbt tests SKIPPED: run `make dbt`, or set {real_dbt.PATH_VARIABLE}"
    return missing


def _need(part):
    if reason := _missing().get(part):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_terminal_summary(terminalreporter):
    skipped = [str(report.longrepr) for report in terminalreporter.stats.get("skipped", ())]
    for reason in _missing().values():
        if any(reason in why for why in skipped):
            terminalreporter.write_sep("!", reason, red=True, bold=True)


def pytest_itemcollected(item):
    for mark in marks_of(item):
        item.add_marker(mark)


@pytest.fixture(scope="session")
def postgres_server():
    _need("postgres")
    with postgres.shared_server() as server:
        yield server


def _is_opened_at_once(request):
    """Say whether a test never sees its database without tables, so that a copy can spare it the migrations."""
    if request.node.get_closest_marker("empty_database"):
        return False
    return not {"api", "cli", "database", "server"}.isdisjoint(request.fixturenames)


async def _migrate(database):
    driver = Database(Settings(database=database)).driver
    await driver.open()
    await driver.close()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "migrated.db"
    postgres.run_apart(_migrate(str(path)))
    return path


@pytest.fixture(scope="session")
def migrated_postgres(postgres_server):
    # Not through a pooler, whose idle sessions would keep it from being copied.
    with postgres.Databases(postgres_server.url).new_database() as url:
        postgres.run_apart(_migrate(url))
        yield urlsplit(url).path.lstrip("/")


@pytest.fixture
def postgres_url(postgres_server, request):
    template = request.getfixturevalue("migrated_postgres") if _is_opened_at_once(request) else None
    with postgres_server.new_database(template) as url:
        yield url


@pytest.fixture
def pooled_url(postgres_url):
    _need("pgbouncer")
    with postgres.pgbouncer(postgres_url, sessions=2) as url:
        yield url


@pytest.fixture
def sqlite_path(tmp_path, request):
    if _is_opened_at_once(request):
        shutil.copy(request.getfixturevalue("migrated_sqlite"), tmp_path / "lineage.db")
    return str(tmp_path / "lineage.db")


@pytest.fixture(params=["sqlite_path", "postgres_url"], ids=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def start(database_url, clock):
    """Start an application in this process. Each call adds a replica on the test's database."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(in_process(Settings(database=database_url, **settings), clock))


@pytest.fixture
def api(start):
    return start()


@pytest.fixture
async def database(database_url, clock):
    async with Database(Settings(database=database_url), clock) as opened:
        yield opened


@pytest.fixture
def cli(database_url, capsys):
    """Run the command in this process, on the test's database unless it is given another place."""
    return Cli(database_url, capsys)


@pytest.fixture
def cli_alone(capsys):
    """Run the command in this process, with no database."""
    return Cli(None, capsys)


@pytest.fixture
def serve(tmp_path, request):
    """Start `lineage-gql serve` with these flags, on a free port."""
    forked = not request.node.get_closest_marker("fresh_python")
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(Server(tmp_path, *flags, forked=forked, **options))


@pytest.fixture
def server(serve, database_url):
    return serve("--database", database_url)


@pytest.fixture(scope="session")
def dbt():
    """Run dbt in a project's folder."""
    _need("dbt")
    return real_dbt.run


@pytest.fixture(scope="module")
def browser():
    _need("browser")
    with browsers.chromium() as launched:
        yield launched


@pytest.fixture
def firefox_tab(tmp_path_factory):
    _need("firefox")
    with firefox.running(tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def page(browser):
    with browsers.watched_page(browser) as watched:
        yield watched


@pytest.fixture
def webhook():
    with receiving() as server:
        yield server


@pytest.fixture
def provider():
    with sign_in.running() as started:
        yield started


@pytest.fixture
def mariadb_server():
    _need("mariadb")
    with mariadb.throwaway() as server:
        yield server
