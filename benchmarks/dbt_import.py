"""A first import of a real dbt project, against dbt-colibri making its report. Each is a whole process."""

import statistics
import time
from pathlib import Path

from benchmarks.results import Results, ms
from benchmarks.stage import Stage
from tests.support.processes import create_key, succeed

_ROUNDS = 7
_NO_CALLS_HOME = {"DO_NOT_TRACK": "1", "DISABLE_COLIBRI_TELEMETRY": "1", "DBT_COLIBRI_NO_VERSION_CHECK": "1"}


def against_colibri(stage: Stage, results: Results, project: Path, colibri: Path) -> None:
    files = "--manifest", project / "manifest.json", "--catalog", project / "catalog.json"

    def theirs() -> float:
        return _seconds(
            "generate", *files, "--output-dir", stage.folder / "colibri", program=[colibri], env=_NO_CALLS_HOME
        )

    def ours(has_tables: bool) -> float:
        database = stage.database("first_import", fresh=True)
        if has_tables:
            create_key(database, "admin")
        return _seconds("import", "dbt", project, "--database", database)

    rounds = [(ours(has_tables=False), ours(has_tables=True), theirs()) for _ in range(_ROUNDS)]
    new, empty, baseline = map(statistics.median, zip(*rounds, strict=True))
    for place, seconds in (("a new database", new), ("a database that has its tables", empty)):
        work = f"a first dbt import into {place}: time against dbt-colibri"
        results.add(work, seconds / baseline, f"{ms(seconds)} to {ms(baseline)}", at_most=0.8)


def _seconds(*arguments: object, **options: object) -> float:
    started = time.perf_counter()
    succeed(*arguments, **options)
    return time.perf_counter() - started
