"""Large bodies, slow senders and long reads of one account, beside another's requests, on a real server."""

import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.api import stored
from tests.support.heavy import begin_post, metadata_push, peak_memory
from tests.support.processes import create_key

METADATA = "/ingest/v1/metadata"
MEGABYTE = 1 << 20


def answer_on(connection):
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()


def push_at_once(server, bodies):
    with ThreadPoolExecutor(len(bodies)) as threads:
        return list(threads.map(lambda body: answer_on(begin_post(server, METADATA, body)), bodies))


@pytest.mark.skipif(not Path("/proc").exists(), reason="a process's peak memory is read from /proc")
@pytest.mark.fresh_python
def test_eight_large_pushes_take_little_more_memory_than_one(serve, database_url):
    budget = {"LINEAGE_GQL_MAX_BYTES_IN_FLIGHT": str(6 * MEGABYTE), "LINEAGE_GQL_DATABASE_TIMEOUT_SECONDS": "100"}
    server = serve("--database", database_url, env=budget)
    idle = peak_memory(server)
    [(status, _)] = push_at_once(server, [metadata_push(4 * MEGABYTE)])
    assert status == 202
    after_one, [(tables,)] = peak_memory(server), stored(database_url, "SELECT count(*) FROM nodes")
    answers = push_at_once(server, [metadata_push(4 * MEGABYTE, prefix) for prefix in "abcdefgh"])
    assert [status for status, _ in answers] == [202] * 8
    assert stored(database_url, "SELECT count(*) FROM nodes") == [(9 * tables,)]
    assert peak_memory(server) - idle < 3 * (after_one - idle)


def test_a_push_that_waits_too_long_for_the_budget_gets_503_and_stores_nothing(serve, sqlite_path):
    budget = {"LINEAGE_GQL_MAX_BYTES_IN_FLIGHT": str(MEGABYTE), "LINEAGE_GQL_DATABASE_TIMEOUT_SECONDS": "0.05"}
    server = serve("--database", sqlite_path, env=budget)
    answers = push_at_once(server, [metadata_push(4 * MEGABYTE, prefix) for prefix in "abcd"])
    refusals = [text for status, text in answers if status == 503]
    assert refusals
    assert all("LINEAGE_GQL_MAX_BYTES_IN_FLIGHT" in text for text in refusals)
    assert len(stored(sqlite_path, "SELECT 1 FROM nodes WHERE object_id LIKE '%0000000'")) == 4 - len(refusals) > 0


def test_a_sender_that_stalls_holds_none_of_the_budget_and_is_cut_off(serve, sqlite_path):
    slow, other = (create_key(sqlite_path, "admin", "--account", name) for name in ("slow", "other"))
    limits = {"LINEAGE_GQL_MAX_BYTES_IN_FLIGHT": str(MEGABYTE), "LINEAGE_GQL_MAX_UPLOAD_STALL_SECONDS": "3"}
    server = serve("--database", sqlite_path, env=limits)
    stalled = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)
    head = f"Authorization: Bearer {slow['secret']}\r\nHost: localhost\r\nContent-Length: {8 * MEGABYTE}"
    stalled.sendall(f"POST {METADATA} HTTP/1.1\r\n{head}\r\n\r\n".encode() + b" " * 2 * MEGABYTE)
    status, _ = answer_on(begin_post(server, METADATA, metadata_push(MEGABYTE), server.api.using(other).headers))
    assert status == 202
    status, text = answer_on(stalled)
    assert (status, "LINEAGE_GQL_MAX_UPLOAD_STALL_SECONDS" in text) == (503, True)
