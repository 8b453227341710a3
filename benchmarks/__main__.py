"""Run the benchmark and print its table."""

import argparse
import asyncio
import os
import platform
import sqlite3
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import (
    bounds,
    charts,
    columns,
    commands,
    csv_import,
    dbt_check,
    dbt_import,
    estate,
    history,
    neighbours,
    power_bi,
    query_log,
    reads,
    reports,
    walks,
    wide_impact,
    writes,
)
from benchmarks.results import Results
from benchmarks.stage import Stage
from tests.support.postgres import Throwaway, run_sql

PARTS = [
    *("reads", "walks", "columns", "writes", "import", "check", "estate"),
    *("commands", "bounds", "history", "reports", "logs", "charts"),
]


def measure_reads(stage: Stage, results: Results) -> None:
    small, large = stage.loaded(100_000), stage.loaded(1_000_000)
    with stage.ours(large) as ours, stage.ours(small) as smaller, stage.textbook(large, ours.secret) as textbook:
        asyncio.run(neighbours.beside_a_walk(stage, ours, results))
        asyncio.run(reads.against_textbook(stage, ours.connect(), textbook(), results))
        asyncio.run(reads.on_a_larger_graph(stage, smaller.connect(), ours.connect(), results))


def measure_writes(stage: Stage, results: Results) -> None:
    """On a copy, so that the graph which the reads use stays as it was loaded."""
    url = stage.copy(stage.loaded(100_000), "written")
    with (
        stage.ours(url) as ours,
        stage.textbook(url, ours.secret) as textbook,
        stage.ours(url, "benchmarks.noop") as noop,
    ):
        asyncio.run(writes.upserts(stage, ours.connect, noop.connect, textbook, results))
        asyncio.run(neighbours.beside_a_bulk_write(stage, ours, results))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a hundredth of the size, only to see that it runs")
    parser.add_argument("--databases", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="keep SQLite's graphs in this folder, and use those it holds")
    parser.add_argument("--postgres", help="a server to make and keep databases on, instead of a throwaway")
    parser.add_argument(
        "--colibri", nargs=2, type=Path, metavar=("PROJECT", "PROGRAM"), help="a dbt target folder, and dbt-colibri"
    )
    options = parser.parse_args()

    results = Results()
    versions = [f"{os.cpu_count()} cores", f"Python {platform.python_version()}", f"SQLite {sqlite3.sqlite_version}"]
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        for results.database in options.databases:
            postgres = None
            if results.database == "PostgreSQL":
                postgres = (
                    options.postgres or stack.enter_context(Throwaway("shared_buffers=2GB", "max_wal_size=8GB")).url
                )
                versions.append(f"PostgreSQL {run_sql(postgres, 'SHOW server_version')[0][0].split()[0]}")
            stage = Stage(folder.resolve(), postgres, *((0.01, 0.2) if options.tiny else (1, 3)))
            if "reads" in options.parts:
                measure_reads(stage, results)
            if "walks" in options.parts:
                asyncio.run(walks.against_ladybug(stage, stage.loaded(1_000_000), results))
            if "columns" in options.parts:
                columns.measure(stage, results)
            if "writes" in options.parts:
                measure_writes(stage, results)
            if "import" in options.parts:
                csv_import.against_raw_driver(stage, results)
                csv_import.under_a_rename(stage, results)
            if "check" in options.parts:
                dbt_check.against_import(stage, results)
            if "estate" in options.parts:
                estate.measure(stage, results)
            if "commands" in options.parts:
                commands.measure(stage, results)
            if "commands" in options.parts and options.colibri:
                dbt_import.against_colibri(stage, results, *options.colibri)
            if "history" in options.parts:
                history.measure(stage, results)
            if "reports" in options.parts:
                reports.measure(stage, results)
            if "logs" in options.parts:
                query_log.measure(stage, results)
            if "charts" in options.parts:
                charts.measure(stage, results)
                power_bi.against_dbt(stage, results)
            if "bounds" in options.parts:
                bounds.measure(stage, results)
                wide_impact.measure(stage, results)
    print(f"\n{', '.join(versions)}\n\n{results.table()}")


if __name__ == "__main__":
    main()
