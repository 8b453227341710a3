"""`lineage-gql import csv`, against the raw driver upserting the same rows into the same tables."""

import asyncio
import csv
import itertools
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import asyncpg

from benchmarks import graph as shape
from benchmarks.graph import Graph
from benchmarks.results import Results, same
from benchmarks.stage import Stage
from lineage_gql.model.columnar import chunks
from lineage_gql.repository.tables import Table
from tests.support.api import stored
from tests.support.processes import COMMAND, create_key

TABLES = ["nodes", "node_claims", "edges"]
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURED = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""


def against_raw_driver(stage: Stage, results: Results) -> None:
    count = stage.scaled(1_000_000)
    path = stage.folder / "edges.csv"
    with path.open("w", newline="") as file:
        edges = itertools.islice(Graph(count // shape.EDGES_A_NODE + 1, [count // 10]).edges(), count)
        csv.writer(file).writerows([("source", "destination"), *(map(shape.object_id, edge[:2]) for edge in edges)])
    imported, raw = (stage.database(name, fresh=True) for name in ("imported", "raw"))
    for url in (imported, raw):
        create_key(url, "admin")  # makes the tables

    started = time.perf_counter()
    peak = int(
        subprocess.check_output(
            [sys.executable, "-c", MEASURED, *COMMAND, "import", "csv", path, "--database", imported]
        )
    )
    ours = time.perf_counter() - started

    rows = {
        table: stored(imported, f"SELECT {', '.join(_columns(table))} FROM {table} ORDER BY {_key(table)}")
        for table in TABLES
    }
    started = time.perf_counter()
    asyncio.run(_into_postgres(raw, rows)) if stage.postgres else _into_sqlite(raw, rows)
    theirs = time.perf_counter() - started
    same(
        [stored(raw, f"SELECT count(*) FROM {table}")[0][0] for table in TABLES],
        list(map(len, rows.values())),
        "the import",
    )
    results.add(
        "importing 1,000,000 edges: rate against the raw driver",
        theirs / ours,
        f"{ours:.0f} s to {theirs:.0f} s",
        at_least=0.5,
    )
    results.add("importing 1,000,000 edges: peak memory", peak / 1e6, at_most=1000, unit=" MB")


def _columns(table: str) -> list[str]:
    return list(Table.metadata.tables[table].columns.keys())


def _key(table: str) -> str:
    return ", ".join(Table.metadata.tables[table].primary_key.columns.keys())


def _upsert(table: str, source: str) -> str:
    conflict = f"ON CONFLICT ({_key(table)}) DO UPDATE SET expire_at = excluded.expire_at"
    return f"INSERT INTO {table} ({', '.join(_columns(table))}) {source} {conflict}"


def _into_sqlite(path: str, rows: dict[str, list]) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY; BEGIN"
        )
        for table, own in rows.items():
            # Many rows a statement, since the search index is flushed at the end of each.
            marks = f"({', '.join('?' * len(_columns(table)))})"
            for chunk in chunks(own, 2000):
                connection.execute(
                    _upsert(table, f"VALUES {', '.join([marks] * len(chunk))}"), list(itertools.chain(*chunk))
                )
        connection.execute("COMMIT")


async def _into_postgres(url: str, rows: dict[str, list]) -> None:
    connection = await asyncpg.connect(url)
    async with connection.transaction():
        for table, own in rows.items():
            described = await connection.prepare(f"SELECT {', '.join(_columns(table))} FROM {table}")
            arrays = ", ".join(f"${n}::{column.type.name}[]" for n, column in enumerate(described.get_attributes(), 1))
            for chunk in chunks(own):
                await connection.execute(_upsert(table, f"SELECT * FROM unnest({arrays})"), *zip(*chunk, strict=True))
    await connection.close()
