"""A whole estate, from an application's tables to charts: syncing it again, and checking a migration as it grows."""

import asyncio
import json
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from io import StringIO
from pathlib import Path
from unittest.mock import patch

from benchmarks.charts import COLUMNS_IN_DDL, write_export
from benchmarks.dbt_project import DOMAIN_SIZE, Project
from benchmarks.processes import run
from benchmarks.results import Results, interleaved, ms, same
from benchmarks.stage import Stage
from lineage_gql.cli import main
from tests.support.postgres import run_sql

_CHARTS = 200
_NODES_TO_A_COPY = 50
_FROM_APPLICATION_TO_CHARTS = """
[sources.app]
type = "sql"
path = "app.sql"
dialect = "postgres"
resource = "app"

[sources.warehouse]
type = "sql"
path = "warehouse.sql"
dialect = "postgres"

[sources.charts]
type = "superset"
path = "export.zip"

[[rules]]
kind = "copy"
source = "shop.public"
destination = "wh.raw"
loader = "dlt"
from_resource = "app"
reason = "the nightly load"
"""


def measure(stage: Stage, results: Results) -> None:
    _sync_again(stage, results)
    _check_a_migration(stage, results)


def _write(folder: Path, tables: int, kind: str, path: str) -> Path:
    """Write the application's schema, its copy, one mart, the charts on that, and a file that names one more source."""
    folder.mkdir(exist_ok=True)
    names = ["orders", *(f"table_{number}" for number in range(tables))]
    app, copies = (
        "".join(f"create table {schema}.{name} ({COLUMNS_IN_DDL});\n" for name in names)
        for schema in ("shop.public", "wh.raw")
    )
    (folder / "app.sql").write_text(app)
    (folder / "warehouse.sql").write_text(f"{copies}create view wh.marts.orders as select * from wh.raw.orders;")
    write_export(folder, _CHARTS)
    more = f'[sources.more]\ntype = "{kind}"\npath = "{path}"\n'
    (folder / "lineage.toml").write_text(more + _FROM_APPLICATION_TO_CHARTS)
    return folder / "lineage.toml"


def _sync_again(stage: Stage, results: Results) -> None:
    file = _write(stage.folder / "estate", stage.scaled(200), "dbt", "target")
    Project(max(stage.scaled(5000), DOMAIN_SIZE)).write(file.parent / "target")
    database = stage.database("synced", fresh=True)
    first, again = (run("sync", file, "--database", database) for _ in range(2))
    same(again.output.count("no change"), 5, "the four sources and the rule, none of which changed")
    detail = f"{again.seconds:.1f} s to {first.seconds:.1f} s"
    work = "a `sync` in which nothing changed: CPU time against the first"
    results.add(work, again.seconds / first.seconds, detail, at_most=0.05)


def _check_a_migration(stage: Stage, results: Results) -> None:
    migration = stage.folder / "migration.sql"
    migration.write_text("alter table shop.public.orders drop column c0;")
    small, large = (partial(_check, migration, _grown(stage, stage.scaled(size))) for size in (10_000, 100_000))
    answer = asyncio.run(small())
    same(asyncio.run(large()), answer, "what the migration hits")
    same(answer.count(("chart", "BREAKING")), _CHARTS // 10, "the charts that break")
    on_small, on_large = asyncio.run(interleaved(small, large, seconds=2 * stage.seconds))
    work = "a migration's check from an application's table to the charts: time on 100,000 nodes against 10,000"
    results.add(work, on_large / on_small, f"{ms(on_large)} to {ms(on_small)}", at_most=1.5)


def _grown(stage: Stage, size: int) -> str:
    """Fill a database with about this many nodes. The application, its copy and the marts all grow."""
    copies = size // _NODES_TO_A_COPY
    file = _write(stage.folder / "estate", copies, "csv", "marts.csv")
    tables = [f"wh.raw.table_{n}" if n < copies else f"wh.marts.mart_{n}" for n in range(size - copies)]
    edges = (f"{source},{mart}\n" for source, mart in zip(tables, tables[copies:], strict=False))
    (file.parent / "marts.csv").write_text("source,destination\n" + "".join(edges))
    database = stage.database(f"estate_{size}", fresh=True)
    run("sync", file, "--database", database)
    if stage.postgres:
        run_sql(database, "VACUUM ANALYZE")  # now, not in the middle of a measurement
    return database


async def _check(migration: Path, database: str) -> list[tuple[str, str]]:
    """Run the command in this process, so that no start-up hides how it grows."""
    line = ["lineage-gql", "check", "sql", str(migration), "--dialect", "postgres", "--resource", "app"]
    printed = StringIO()

    def command() -> None:
        with suppress(SystemExit):
            main()

    with (
        patch.object(sys, "argv", [*line, "--format", "json", "--database", database]),
        redirect_stdout(printed),
        redirect_stderr(StringIO()),
    ):
        await asyncio.to_thread(command)
    return sorted((asset["objectType"], asset["severity"]) for asset in json.loads(printed.getvalue())["assets"])
