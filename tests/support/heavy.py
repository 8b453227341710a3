"""Requests that are heavy in one way each, for the tests and the benchmark of a server's bounds."""

import json
import socket
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.support.api import WAREHOUSE
from tests.support.growing_sql import each

RESOURCE = {"uuid": WAREHOUSE, "resource_type": "snowflake"}


def wide_statement(columns, target="db.s.wide"):
    """Return a statement that takes about a second to analyse for each 5,000 columns."""
    return f"create table {target} as select {each('c{i} + 1 as v{i}', columns)} from db.s.base join db.s.other on true"


def query_log(statements):
    return {"resource": RESOURCE, "events": [{"query_text": statement} for statement in statements]}


def metadata_push(size, prefix="t"):
    """Return a body of just under so many bytes, in tables of 50 columns."""
    fields = [{"name": f"column_{place}", "type": "VARCHAR"} for place in range(50)]

    def table(number):
        return {"metadata": {"database": "db", "schema": "s", "name": f"{prefix}_{number:07}"}, "fields": fields}

    tables = [table(number) for number in range((size - 200) // (len(json.dumps(table(0))) + 2))]
    return json.dumps({"resource": RESOURCE, "events": tables}).encode()


def run_event(run, output, columns, job="hourly"):
    """Return the event of a run that copies each column of db.s.source to an output, and filters by the first."""
    source = {"namespace": "snowflake://acme", "name": "db.s.source"}
    names = [f"c{place}" for place in range(columns)]
    copied, filters = [{"type": "DIRECT", "subtype": "IDENTITY"}], [{"type": "INDIRECT", "subtype": "FILTER"}]
    lineage = {
        "fields": {name: {"inputFields": [{**source, "field": name, "transformations": copied}]} for name in names},
        "dataset": [{**source, "field": names[0], "transformations": filters}],
    }
    schema = {"fields": [{"name": name, "type": "int"} for name in names]}
    return {
        "eventType": "COMPLETE",
        "run": {"runId": f"run-{run:06}"},
        "job": {"namespace": "airflow", "name": job},
        "inputs": [{**source, "facets": {"schema": schema}}],
        "outputs": [{**output, "facets": {"columnLineage": lineage, "schema": schema}}],
    }


def partition(run):
    return {"namespace": "s3://lake", "name": f"events/hour={run:06}"}


def own_table(run):
    return {"namespace": "snowflake://acme", "name": f"db.s.batch_{run:06}_out"}


def begin_post(server, path, body, headers=None):
    """Send a request, and return its socket without waiting for the answer."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = {"Host": "localhost", "Content-Type": "application/json", "Content-Length": len(content), **(headers or {})}
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=120)
    head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + content)
    return connection


def workers_of(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def peak_memory(server):
    """Return the most bytes that a server's process has held, as Linux counts them."""
    status = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
