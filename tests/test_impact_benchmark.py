"""The benchmark that judges impact in PostgreSQL, on a project small enough to know every outcome."""

import json

from benchmarks.dbt_impact import measure, summary

# Each model's materialization, parent, query and columns.
MODELS = {
    "copy": ("table", "raw", "select * from db.s.raw", "id total"),
    "narrow": ("view", "copy", "select id, total from db.s.copy", "id total"),
    "counted": ("table", "narrow", "select count(*) as n from db.s.narrow", "n"),
    "below": ("table", "counted", "select n from db.s.counted", "n"),
    "inlined": ("ephemeral", "raw", "select * from db.s.raw", ""),
    "inlining": (
        "table",
        "inlined",
        "with __dbt__cte__inlined as (select * from db.s.raw) select total from __dbt__cte__inlined",
        "total",
    ),
    "growing": ("incremental", "raw", "select * from db.s.raw", "id total"),
    "opaque": ("table", "raw", "select total from db.s.raw", "total"),
}


def unique_id(name):
    return f"{'seed' if name == 'raw' else 'model'}.p.{name}"


def entry(key, materialized, parent=None, sql=""):
    kind, _, name = key.split(".")
    return {
        "unique_id": key,
        "resource_type": kind,
        "name": name,
        "alias": name,
        "database": "db",
        "schema": "s",
        "config": {"materialized": materialized},
        "depends_on": {"nodes": [unique_id(parent)] if parent else []},
        "compiled_code": sql.replace("db.", '"db".'),
    }


def write_project(folder):
    entries = [entry(unique_id(name), *model[:3]) for name, model in MODELS.items()]
    entries += [entry("seed.p.raw", "seed"), entry("test.p.paid", "test", "copy", "select total from db.s.copy")]
    nodes = {entry["unique_id"]: entry for entry in entries}
    nodes["model.p.opaque"]["language"] = "python"  # so the import cannot read it, and PostgreSQL can
    version = "https://schemas.getdbt.com/dbt/%s.json"
    metadata = {"dbt_schema_version": version % "manifest/v12", "project_name": "p", "adapter_type": "postgres"}
    (folder / "manifest.json").write_text(json.dumps({"metadata": metadata, "nodes": nodes, "sources": {}}))

    tables = {
        unique_id(name): {
            "columns": {c: {"name": c, "type": "bigint", "index": i} for i, c in enumerate(columns.split())}
        }
        for name, (*_, columns) in {"raw": ("id total",), **MODELS}.items()
        if columns
    }
    catalog = {"metadata": {"dbt_schema_version": version % "catalog/v1"}, "nodes": tables, "sources": {}}
    (folder / "catalog.json").write_text(json.dumps(catalog))


def test_the_benchmark_finds_what_fails_and_what_is_rated_too_low(postgres_url, tmp_path):
    write_project(tmp_path)
    verdicts = measure(tmp_path, postgres_url, count=100, seed=0)
    of_total = [verdict for verdict in verdicts if verdict.dropped == ("seed.p.raw", "total")]
    failed = {verdict.unique_id.rpartition(".")[2] for verdict in of_total if verdict.has_failed}
    assert failed == {"narrow", "counted", "inlining", "growing", "opaque", "paid"}
    faults = {(verdict.unique_id, verdict.fault) for verdict in verdicts if verdict.fault}
    assert faults == {("model.p.opaque", "under-rated")}
    assert summary(of_total, "models") == "models: 5 failed, 4 rated BREAKING; 0 missed, 1 under-rated, 0 over-reported"
