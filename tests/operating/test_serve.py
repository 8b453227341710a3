import socket

import pytest

from tests.support.postgres import free_port
from tests.support.processes import command, create_key

pytestmark = pytest.mark.fresh_python


def refusal(tmp_path, *flags, env=None):
    done = command("serve", *flags, cwd=tmp_path, env=env)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    return line


def test_it_starts_with_no_set_up_and_keeps_what_was_written(serve, tmp_path):
    first = serve()
    first.api.graph("A>B")
    first.process.terminate()
    first.process.wait()
    assert (tmp_path / "lineage.db").exists()
    assert serve().api.downstream("A") == {"B": 1}


def test_a_flag_wins_over_its_variable(serve, tmp_path):
    serve(env={"LINEAGE_GQL_DATABASE": "named.db", "LINEAGE_GQL_PORT": "1"})
    assert (tmp_path / "named.db").exists()


def test_a_postgres_url_may_name_a_driver_and_an_sslmode(serve, postgres_url):
    url = postgres_url.replace("postgresql:", "postgresql+asyncpg:") + ("&" if "?" in postgres_url else "?")
    assert serve("--database", url + "sslmode=prefer").api.find("A") is None


def test_a_busy_port_stops_it(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port}: address already in use" in refusal(tmp_path, "--port", port)


def test_an_unreachable_database_stops_it_without_showing_the_password(tmp_path):
    port = free_port()
    line = refusal(tmp_path, "--database", f"postgresql://me:hunter2@127.0.0.1:{port}/db")
    assert f"cannot open the database postgresql://127.0.0.1:{port}/db" in line
    assert "hunter2" not in line + refusal(tmp_path, "--database", "postgresql://me:hunter2/x@127.0.0.1/db")


@pytest.mark.parametrize(
    ("database", "cause"),
    [("no/folder.db", "No such file"), (".", "Is a directory"), ("text", "not a database"), ("mysql://x", "mysql")],
)
def test_an_unusable_file_stops_it(tmp_path, database, cause):
    (tmp_path / "text").write_text("not SQLite " * 100)
    assert cause in refusal(tmp_path, "--database", database)


def test_a_bad_setting_stops_it(tmp_path):
    assert "LINEAGE_GQL_PORT) must be a whole number, not 'x'" in refusal(tmp_path, env={"LINEAGE_GQL_PORT": "x"})


def test_it_listens_beyond_loopback_only_once_it_has_a_key(tmp_path, serve, sqlite_path):
    assert "refusing to listen on 0.0.0.0 with no keys" in refusal(tmp_path, "--host", "0.0.0.0")
    create_key(sqlite_path, "admin")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        # It now gets as far as the port, which is taken so that the test opens nothing to the network.
        assert "already in use" in refusal(tmp_path, "--host", "0.0.0.0", "--port", busy.getsockname()[1])
