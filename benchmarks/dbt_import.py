"""A dbt import, from reading its files to the commit, against sqlglot only parsing and qualifying its SQL."""

import argparse
import contextlib
import io
import json
import statistics
import tempfile
import time
from pathlib import Path

import sqlglot
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from lineage_gql.cli import importing


def baseline(target: Path) -> float:
    manifest, catalog = (json.loads((target / name).read_text()) for name in ("manifest.json", "catalog.json"))
    dialect = manifest["metadata"]["adapter_type"]
    schema = MappingSchema(dialect=dialect)
    for table in [*catalog["nodes"].values(), *catalog["sources"].values()]:
        name = "{database}.{schema}.{name}".format(**table["metadata"])
        schema.add_table(name, dict.fromkeys(table["columns"], "UNKNOWN"))
    started = time.perf_counter()
    for node in manifest["nodes"].values():
        if node["resource_type"] == "model":
            with contextlib.suppress(SqlglotError):
                qualify(sqlglot.parse_one(node["compiled_code"], dialect), schema=schema, dialect=dialect)
    return time.perf_counter() - started


def whole_import(target: Path) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as summary:
        started = time.perf_counter()
        importing.dbt(target, database=f"{folder}/lineage.db")
        return time.perf_counter() - started, summary.getvalue().splitlines()[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="a folder with manifest.json and catalog.json")
    target = parser.parse_args().target
    _, coverage = whole_import(target)  # also loads the libraries, which the baseline does not pay for either
    rounds = [(whole_import(target)[0], baseline(target)) for _ in range(5)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"{coverage}; import {ours:.2f} s, sqlglot {theirs:.2f} s: {ours / theirs:.1f}x (target: at most 5x)")
