"""What a Superset export costs to import as it grows. The command is a whole process."""

import json
from collections.abc import Iterator
from pathlib import Path
from uuid import UUID
from zipfile import ZipFile

import yaml

from benchmarks.processes import run
from benchmarks.query_log import add_growth
from benchmarks.results import Results, same
from benchmarks.stage import Stage

_COLUMNS = [f"c{number}" for number in range(20)]
COLUMNS_IN_DDL = ", ".join(f"{name} int" for name in _COLUMNS)
_CHARTS_EACH = 10  # of a dataset, and of a dashboard
_DATABASE, _DATASET, _CHART, _DASHBOARD = range(4)


def measure(stage: Stage, results: Results) -> None:
    def seconds(charts: int) -> float:
        url, export = stage.database("charts", fresh=True), write_export(stage.folder, charts)
        schema = stage.folder / "schema.sql"
        schema.write_text(f"create table wh.marts.orders ({COLUMNS_IN_DDL})")
        run("import", "sql", schema, "--dialect", "postgres", "--database", url)
        imported = run("import", "superset", export, "--database", url)
        answer = run("impact", "wh.marts.orders", "--column", "c0", "--format", "json", "--database", url).output
        broken = [a for a in json.loads(answer)["assets"] if (a["objectType"], a["severity"]) == ("chart", "BREAKING")]
        same(len(broken), len(range(0, charts, _CHARTS_EACH)), "only each dataset's first chart breaks")
        return imported.seconds

    add_growth(stage, results, "a Superset export of 2,000 charts: CPU time against 200", seconds, most=2000)


def write_export(folder: Path, charts: int) -> Path:
    """Write an export whose charts all stand on `wh.marts.orders`. One in ten uses its column `c0`."""
    with ZipFile(folder / "export.zip", "w") as archive:
        for path, document in _documents(charts):
            archive.writestr(f"export/{path}.yaml", yaml.safe_dump(document | {"version": "1.0.0"}))
    return folder / "export.zip"


def _uuid(kind: int, number: int) -> str:
    return str(UUID(int=kind << 32 | number, version=4))


def _documents(charts: int) -> Iterator[tuple[str, dict]]:
    database = _uuid(_DATABASE, 0)
    yield "metadata", {"type": "Dashboard"}
    yield "databases/wh", {"uuid": database, "database_name": "wh", "sqlalchemy_uri": "postgresql://localhost/wh"}
    for group, first in enumerate(range(0, charts, _CHARTS_EACH)):
        numbers = range(first, min(first + _CHARTS_EACH, charts))
        yield f"datasets/wh/{group}", _dataset(group) | {"database_uuid": database}
        yield from ((f"charts/{number}", _chart(number)) for number in numbers)
        position = {f"CHART-{n}": {"type": "CHART", "meta": {"uuid": _uuid(_CHART, n)}} for n in numbers}
        dashboard = {"uuid": _uuid(_DASHBOARD, group), "dashboard_title": f"Dashboard {group}", "position": position}
        yield f"dashboards/{group}", dashboard


def _dataset(number: int) -> dict:
    """Every other one is virtual, and has SQL of its own."""
    sql = f"select * from orders where c19 > {number}" if number % 2 else None
    return {
        "uuid": _uuid(_DATASET, number),
        "table_name": f"orders_{number}" if sql else "orders",
        "schema": "marts",
        "sql": sql,
        "columns": [{"column_name": name} for name in _COLUMNS],
        "metrics": [{"metric_name": f"m{n}", "expression": f"sum(c{n}) / {number + 1}"} for n in range(_CHARTS_EACH)],
    }


def _chart(number: int) -> dict:
    dataset, place = divmod(number, _CHARTS_EACH)
    condition = {"expressionType": "SQL", "clause": "WHERE", "sqlExpression": f"c11 > {number}"}
    return {
        "uuid": _uuid(_CHART, number),
        "dataset_uuid": _uuid(_DATASET, dataset),
        "slice_name": f"Chart {number}",
        "viz_type": "table",
        "params": {"groupby": ["c10"], "metrics": [f"m{place}"], "adhoc_filters": [condition]},
    }
