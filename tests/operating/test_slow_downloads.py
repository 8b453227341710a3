"""Clients that ask a real server for a dump, and stop reading."""

import json
import socket
import sqlite3
from contextlib import ExitStack, closing, suppress
from http.client import HTTPResponse, IncompleteRead
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.processes import wait_until

pytestmark = pytest.mark.skipif(not Path("/proc").exists(), reason="a process's open files are counted in /proc")

EDGES = 2500  # with these names, a dump is larger than a socket's buffers


@pytest.fixture
def begin(serve, database_url, tmp_path):
    """Start a server with one read connection. Return it, and a way to begin a download that reads only the headers."""

    def download(server):
        connection = stack.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
        connection.settimeout(60)
        connection.connect(("127.0.0.1", urlsplit(server.url).port))
        connection.sendall(b"GET /api/v1/dump HTTP/1.1\r\nHost: localhost\r\n\r\n")
        response = stack.enter_context(HTTPResponse(connection))
        response.begin()
        connection.close()  # the response keeps it open until it is closed itself
        return response

    def start(**settings):
        (tmp_path / "spool").mkdir()
        env = {f"LINEAGE_GQL_{name.upper()}": str(value) for name, value in {"read_connections": 1, **settings}.items()}
        server = serve("--database", database_url, env={**env, "TMPDIR": str(tmp_path / "spool")})
        server.api.graph(" ".join(f"wide>{'x' * 2000}{n}" for n in range(EDGES)))
        return server, lambda: download(server)

    with ExitStack() as stack:
        yield start


def open_files(server):
    """Count the temporary files that the server holds, which have no names."""
    count = 0
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # it was closed meanwhile
            count += "/spool/" in str(descriptor.readlink())
    return count


def is_log_emptied(path):
    with closing(sqlite3.connect(path)) as connection:
        is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_blocked


def test_stalled_downloads_hold_no_connection_and_no_snapshot(begin, database_url):
    server, download = begin()
    stalled = [download() for _ in range(8)]
    assert [response.status for response in stalled] == [200] * 4 + [503] * 4
    assert b"LINEAGE_GQL_MAX_OPEN_DUMPS" in stalled[-1].read()

    assert server.api.find("wide")
    server.api.graph("A>B")
    assert server.api.downstream("A") == {"B": 1}
    if "://" not in database_url:
        wait_until(lambda: is_log_emptied(database_url))

    assert open_files(server) == 4
    records = [json.loads(line) for line in stalled[0].read().splitlines()]
    assert (sum("edge" in record for record in records), "end" in records[-1]) == (EDGES, True)
    for response in stalled:
        response.close()
    wait_until(lambda: open_files(server) == 0)
    assert (download().status, "Traceback" in server.output) == (200, False)


def test_a_download_that_stalls_too_long_is_cut_off_and_frees_its_place(begin):
    server, download = begin(max_open_dumps=1, max_dump_stall_seconds=0.5)
    stalled = download()
    wait_until(lambda: "LINEAGE_GQL_MAX_DUMP_STALL_SECONDS" in server.output and open_files(server) == 0)
    with pytest.raises(IncompleteRead):
        stalled.read()
    assert download().status == 200
