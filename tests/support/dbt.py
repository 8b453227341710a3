"""Small dbt manifests. In SQL, `{a}` is a dependency on the model or source `a`."""

import json
import re

_REF = re.compile(r"\{(\w+)\}")


def model(sql, materialized="table", **config):
    return {"resource_type": "model", "sql": sql, "config": {"materialized": materialized, **config}}


def source(columns=""):
    return {"resource_type": "source", "source_name": "raw", "catalog": columns}


def singular(sql):
    return {"resource_type": "test", "sql": sql, "original_file_path": "tests/t.sql"}


def generic(test, *on, where=None, **kwargs):
    """A test of the first table, which has not been compiled."""
    namespace, _, name = test.rpartition(".")
    kwargs["model"] = f"{{{{ get_where_subquery(ref('{on[0]}')) }}}}"
    return {
        "resource_type": "test",
        "on": on[::-1],
        "original_file_path": "models/schema.yml",
        "config": {"where": where},
        "test_metadata": {"name": name, "namespace": namespace or None, "kwargs": kwargs},
    }


def write_project(folder, project="p", **entries):
    ids = {name: f"{e['resource_type']}.{e.get('package_name', project)}.{name}" for name, e in entries.items()}
    manifest = {
        "metadata": {"dbt_schema_version": "/manifest/v12", "project_name": project},
        "nodes": {},
        "sources": {},
    }
    catalog = {"metadata": {"dbt_schema_version": "/catalog/v1"}, "nodes": {}}
    for name, entry in entries.items():
        sql = entry.get("sql", "")
        manifest["sources" if entry["resource_type"] == "source" else "nodes"][ids[name]] = {
            "unique_id": ids[name],
            "name": name,
            "package_name": project,
            "database": "d",
            "schema": "s",
            "compiled_code": _REF.sub(r"d.s.\1", sql),
            "depends_on": {"nodes": [ids[parent] for parent in (*_REF.findall(sql), *entry.get("on", ()))]},
            **entry,
        }
        catalog["nodes"][ids[name]] = {"columns": {c: {"name": c} for c in entry.get("catalog", "").split()}}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "catalog.json").write_text(json.dumps(catalog))
    return folder
