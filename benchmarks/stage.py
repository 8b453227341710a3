"""The databases and servers that the measurements run on."""

import asyncio
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks import graph as shape
from benchmarks import textbook
from benchmarks.client import Connection
from benchmarks.graph import Graph
from benchmarks.loading import load
from lineage_gql import mcon
from tests.support.postgres import free_port, run_sql
from tests.support.processes import ROOT, Server, create_key, wait_until

PREFIX = mcon.mint(mcon.DEFAULT_ACCOUNT_ID, mcon.resource_id(mcon.DEFAULT_ACCOUNT_ID, "warehouse"), "", "")[:-2]


def mcon_of(node: int) -> str:
    return f"{PREFIX}{shape.object_type(node)}++{shape.object_id(node)}"


@dataclass
class Stage:
    """One kind of database, at one scale of the benchmark."""

    folder: Path
    postgres: str | None
    scale: float
    seconds: float

    def scaled(self, size: int) -> int:
        return max(size // 20 if size <= 1000 else 1, round(size * self.scale))

    def graph(self, size: int) -> Graph:
        regions = [100, 1000, 10_000, 50_000, *([500_000] if size > 500_000 else [])]
        return Graph(self.scaled(size), list(map(self.scaled, regions)))

    def database(self, name: str, fresh: bool = False) -> str:
        if not self.postgres:
            for old in self.folder.glob(f"{name}.db*") if fresh else ():
                old.unlink()
            return str(self.folder / f"{name}.db")
        if fresh:
            run_sql(self.postgres, f"DROP DATABASE IF EXISTS {name}")
        if not run_sql(self.postgres, f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
            run_sql(self.postgres, f"CREATE DATABASE {name}")
        return f"{self.postgres.rpartition('/')[0]}/{name}"

    def loaded(self, size: int) -> str:
        graph = self.graph(size)
        url = self.database(f"graph_{graph.size}")
        asyncio.run(load(url, graph))
        return url

    def copy(self, url: str, name: str) -> str:
        copied = self.database(name, fresh=True)
        if self.postgres:
            run_sql(self.postgres, f"DROP DATABASE {name}")
            run_sql(self.postgres, f"CREATE DATABASE {name} TEMPLATE {url.rpartition('/')[2]}")
            run_sql(copied, "VACUUM")  # now, not in the middle of a measurement
        else:
            with closing(sqlite3.connect(url)) as original, closing(sqlite3.connect(copied)) as target:
                original.backup(target)
        return copied

    @contextmanager
    def ours(self, url: str, module: str = "lineage_gql") -> Iterator[Server]:
        secret = create_key(url, "admin")["secret"]
        program = [sys.executable, "-m", module]
        with Server(self.folder, "--database", url, program=program, env={"PYTHONPATH": str(ROOT)}) as server:
            server.secret = secret
            server.connect = lambda: Connection(server.url, secret)
            yield server

    @contextmanager
    def textbook(self, url: str, secret: str) -> Iterator:
        self._copy_for_textbook(url)
        port = free_port()
        with subprocess.Popen(
            [sys.executable, "-m", "benchmarks.textbook", str(port), url, PREFIX], cwd=ROOT
        ) as process:
            try:
                wait_until(lambda: _answers(port))
                yield lambda: Connection(f"http://127.0.0.1:{port}", secret)
            finally:
                process.kill()

    def _copy_for_textbook(self, url: str) -> None:
        if not self.postgres:
            with closing(sqlite3.connect(url)) as connection:
                if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'textbook_nodes'").fetchone():
                    # With statistics, SQLite builds a Bloom filter over every node, and is slower.
                    script = textbook.SET_UP.format(
                        analyse="", serial="integer", covering="", clustered="WITHOUT ROWID", prefix=PREFIX
                    )
                    connection.executescript(f"PRAGMA cache_size = -1000000; {script}")
        elif run_sql(url, "SELECT to_regclass('textbook_nodes')") == [(None,)]:
            script = textbook.SET_UP.format(
                analyse="ANALYZE textbook_nodes, textbook_edges",
                serial="bigserial",
                covering="INCLUDE (expire_at)",
                clustered="",
                prefix=PREFIX,
            )
            # VACUUM does now, for both servers' tables, what autovacuum would do in the middle of a measurement.
            for statement in [*script.split(";"), "SELECT setval('textbook_nodes_id_seq', 1000000000)", "VACUUM"]:
                run_sql(url, statement)


def _answers(port: int) -> bool:
    with suppress(httpx.TransportError):
        return bool(httpx.get(f"http://127.0.0.1:{port}/", trust_env=False))
    return False
