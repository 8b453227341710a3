"""Real processes, hurt in the ways that production hurts them."""

import itertools
import json
import random
import socket
import sqlite3
import struct
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from pycarlo.core import Mutation

from lineage_gql import demo
from tests.support.api import BULK, EDGE, FOREVER, dangling_rows, edges, ref, stored
from tests.support.monte_carlo import pycarlo_client
from tests.support.postgres import Throwaway, find_binaries, run_sql
from tests.support.processes import succeed, wait_until

EDGES_IN_A_BATCH = 20
WRITTEN = "SELECT n.object_id, count(*) FROM edges e JOIN nodes n ON n.id = e.source_id GROUP BY n.object_id"


def star(name):
    return " ".join(f"{name}>{name}.{n}" for n in range(EDGES_IN_A_BATCH))


def write_edge(api, source="A", destination="B"):
    return api.send(EDGE, source=ref(source), destination=ref(destination))


@contextmanager
def writes_blocked(database):
    """Hold the lock that every write needs, as a stuck neighbour would."""
    if not database.startswith("postgresql://"):
        with closing(sqlite3.connect(database, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield
        return
    sleepers = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run_sql, database, "DO $$ BEGIN LOCK edges IN SHARE MODE; PERFORM pg_sleep(100); END $$")
        wait_until(lambda: run_sql(database, f"SELECT 1 {sleepers}"))
        try:
            yield
        finally:
            run_sql(database, f"SELECT pg_cancel_backend(pid) {sleepers}")


def test_kill_9_loses_no_acknowledged_write_and_leaves_no_half_batch(serve, database_url):
    acknowledged, names, chance = [], (f"batch{n}" for n in itertools.count()), random.Random(9)

    def write_until_killed(api, own):
        with suppress(httpx.TransportError):
            for name in own:
                api.graph(star(name))
                acknowledged.append(name)

    for _ in range(20):
        server, enough = serve("--database", database_url), len(acknowledged) + 4
        with ThreadPoolExecutor(4) as threads:
            writers = [
                threads.submit(write_until_killed, server.api, list(itertools.islice(names, 500))) for _ in range(4)
            ]
            wait_until(lambda enough=enough: len(acknowledged) >= enough)
            time.sleep(chance.random() / 20)
            server.process.kill()
        assert [writer.result() for writer in writers] == [None] * 4

    assert len(serve("--database", database_url).api.downstream(acknowledged[-1])) == EDGES_IN_A_BATCH
    batches = dict(stored(database_url, WRITTEN))
    assert (set(acknowledged) - batches.keys(), set(batches.values())) == (set(), {EDGES_IN_A_BATCH})
    assert stored(database_url, "SELECT count(*) FROM nodes") == [(len(batches) * (EDGES_IN_A_BATCH + 1),)]


@pytest.mark.skipif(not find_binaries(), reason="needs PostgreSQL's binaries, to restart a server of its own")
def test_pycarlo_rides_out_a_restart_of_postgres(serve):
    with Throwaway() as postgres:
        server, written, stop = serve("--database", postgres.url), [], threading.Event()
        client = pycarlo_client(server)

        def keep_writing():
            for n in itertools.takewhile(lambda _: not stop.is_set(), range(100_000)):
                mutation = Mutation()
                mutation.create_or_update_lineage_node(object_type="t", object_id=f"n{n}").node.mcon()
                written.append(client(mutation).create_or_update_lineage_node.node.mcon)

        with ThreadPoolExecutor(1) as thread:
            writer = thread.submit(keep_writing)
            try:
                wait_until(lambda: len(written) > 5 or writer.done())
                postgres.stop("immediate")
                refused = write_edge(server.api)
                probes = [server.api.get(path).status_code for path in ("/healthz", "/readyz")]
                postgres.start()
                before = len(written)
                wait_until(lambda: len(written) > before + 5 or writer.done())
            finally:
                stop.set()
        writer.result()
        assert (refused.status_code, refused.headers["retry-after"], "errors" in refused.json()) == (503, "1", False)
        assert (probes, server.api.get("/readyz").status_code) == ([200, 503], 200)
        assert run_sql(postgres.url, "SELECT count(*) FROM nodes") == [(len(written),)]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_full_disk_under_sqlite_is_a_clear_error_until_there_is_room(serve, sqlite_path):
    server = serve("--database", sqlite_path)
    server.api.graph(star("before"))
    process = psutil.Process(server.process.pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (500_000, limits[1]))
    large = edges(" ".join(f"big>n{n}" for n in range(3000)))
    refused = server.api.send(BULK, edges=large)
    assert (refused.status_code, "disk" in refused.json()["message"]) == (503, True)
    assert (len(server.api.downstream("before")), server.api.find("big")) == (EDGES_IN_A_BATCH, None)
    process.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert server.api.bulk(edges=large)["edgesWritten"] == 3000
    assert stored(sqlite_path, "PRAGMA integrity_check") == [("ok",)]


def test_postgres_reporting_a_full_disk_is_a_clear_error_until_it_stops(serve, postgres_url):
    server = serve("--database", postgres_url)
    raises = "BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END"
    run_sql(postgres_url, f"CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ {raises} $$")
    run_sql(postgres_url, "CREATE TRIGGER no_room BEFORE INSERT ON nodes EXECUTE FUNCTION no_room()")
    refused = write_edge(server.api)
    assert (refused.status_code, "No space left" in refused.json()["message"]) == (503, True)
    run_sql(postgres_url, "DROP TRIGGER no_room ON nodes")
    assert stored(postgres_url, WRITTEN) == []
    assert write_edge(server.api).status_code == 200


def test_a_locked_database_refuses_writes_clearly_and_still_reads(serve, database_url):
    api = serve("--database", database_url, env={"LINEAGE_GQL_DATABASE_TIMEOUT_SECONDS": "1"}).api
    api.graph("A>B")
    with writes_blocked(database_url):
        refused = write_edge(api, "A", "C")
        assert (refused.status_code, "lock" in refused.json()["message"]) == (503, True)
        assert api.downstream("A") == {"B": 1}
    api.graph("A>D")
    assert api.downstream("A") == {"B": 1, "D": 1}


def test_a_full_queue_of_writes_answers_503_and_those_in_it_succeed(serve, database_url):
    api = serve("--database", database_url, env={"LINEAGE_GQL_MAX_QUEUED_WRITES": "2"}).api
    with ThreadPoolExecutor(8) as threads, writes_blocked(database_url):
        sent = []
        while not any(future.done() for future in sent):
            sent.append(threads.submit(write_edge, api, "A", f"n{len(sent)}"))
            time.sleep(0.1)
    answers = [future.result() for future in sent]
    refused = next(answer for answer in answers if answer.status_code != 200)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert "LINEAGE_GQL_MAX_QUEUED_WRITES" in refused.json()["message"]
    assert len(api.downstream("A")) == Counter(answer.status_code for answer in answers)[200] >= 2


def test_an_import_beside_a_running_server(server, database_url):
    with ThreadPoolExecutor(1) as thread:
        importing = thread.submit(succeed, "import", "dbt", demo.FOLDER, "--database", database_url)
        written = [
            server.api.edge("A", f"n{n}") for n in itertools.takewhile(lambda _: not importing.done(), range(10_000))
        ]
    assert "wrote 38 nodes" in importing.result()
    assert len(server.api.downstream("A")) == len(written)
    assert "shop:marts.fct_orders" in server.api.downstream("raw.orders")


def begun_request(server, method, path, body=b"", sent=None):
    """A raw connection on which the server has begun to serve the request."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)
    expect = "Expect: 100-continue\r\n" if body else ""
    connection.sendall(
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{expect}Content-Length: {len(body)}\r\n\r\n".encode()
    )
    assert connection.recv(100).startswith(b"HTTP/1.1 ")
    connection.sendall(body[:sent])
    return connection


def bulk_body(name):
    return json.dumps({"query": BULK, "variables": {"edges": edges(star(name))}}).encode()


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.fresh_python
def test_sigterm_drains_the_requests_in_flight(serve, database_url, workers):
    server = serve("--database", database_url, "--workers", workers)
    with writes_blocked(database_url):
        connection = begun_request(server, "POST", "/graphql", bulk_body("last"))
        server.process.terminate()
        time.sleep(1)
        assert server.process.poll() is None
    with connection, connection.makefile("rb") as answer:
        assert b'"edgesWritten":20' in answer.read()
    assert (server.process.wait(), stored(database_url, WRITTEN)) == (0, [("last", EDGES_IN_A_BATCH)])


def test_clients_that_go_away_leak_no_connection_and_disturb_no_write(serve, database_url):
    server = serve("--database", database_url, env={"LINEAGE_GQL_READ_CONNECTIONS": "1"})
    server.api.graph(" ".join(f"wide>{'x' * 500}{n}" for n in range(5000)))

    def hang_up(connection):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()

    for n in range(5):
        hang_up(begun_request(server, "GET", "/api/v1/dump"))
        hang_up(begun_request(server, "POST", "/graphql", bulk_body(f"cut{n}"), sent=100))
        with ThreadPoolExecutor(1) as thread, writes_blocked(database_url):
            gone = begun_request(server, "POST", "/graphql", bulk_body(f"gone{n}"))
            staying = thread.submit(server.api.graph, star(f"stays{n}"))
            hang_up(gone)
        assert staying.result()["edgesWritten"] == len(server.api.downstream(f"stays{n}")) == EDGES_IN_A_BATCH
    assert set(dict(stored(database_url, WRITTEN)).values()) == {5000, EDGES_IN_A_BATCH}
    assert "Traceback" not in server.output


def test_two_replicas_under_mixed_writes_end_consistent(serve, database_url):
    replicas = [serve("--database", database_url).api for _ in range(2)]
    prefix = replicas[0].node("n0")["mcon"].removesuffix("n0")

    def work(seed):
        chance, api = random.Random(seed), replicas[seed % 2]
        for _ in range(40):
            chain = ">".join(f"n{n}" for n in chance.sample(range(12), 5))
            chance.choice(
                [
                    lambda chain=chain: api.graph(chain, expireAt=FOREVER),
                    lambda chain=chain: api.graph(chain, producer="crm", replace=True, columns=[{"sourceColumn": "a"}]),
                    lambda: api.delete(f"{prefix}n{chance.randrange(12)}"),
                    lambda chain=chain: api.delete_edge(*chain.split(">")[:2]),
                ]
            )()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))
    assert dangling_rows(database_url) == []
    wrong_expiry = "SELECT id FROM nodes WHERE expire_at <> (SELECT max(expire_at) FROM node_claims WHERE node_id = id)"
    of_snapshots = "SELECT count(*) FROM edges e JOIN producers p ON p.id = e.producer_id WHERE p.name = 'crm'"
    assert stored(database_url, wrong_expiry) == []
    assert stored(database_url, of_snapshots) == stored(database_url, "SELECT count(*) FROM edge_columns") <= [(4,)]
    live = [f"n{n}" for n in range(12) if replicas[0].find(f"n{n}")]
    assert [replicas[0].walk(name) for name in live] == [replicas[1].walk(name) for name in live]
