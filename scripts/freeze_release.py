"""Keep what this release stores and offers under tests/released/, for later releases' tests to open.

The folder is named by the version, or by the first argument.
"""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import Column, ColumnMapping, Property
from lineage_gql.model.kinds import Completeness, EdgeType, LineageOrigin, LineageType
from lineage_gql.model.times import parse_time
from lineage_gql.model.wire import ImportBody
from tests.support.api import FOREVER, PAST, WAREHOUSE, declared, properties, ref
from tests.support.interface import interface
from tests.support.postgres import Throwaway, find_binaries
from tests.support.processes import ROOT, Server, create_key, succeed


def write_sample(api):
    orders, daily, sales = "table/db:s.orders", "view/db:s.daily", "dashboard/Sales 🧵"
    api.node(orders, columns=declared("id total"), properties=properties(owner="ann"), expireAt=FOREVER)
    api.flow(orders, daily, "total>revenue", expireAt=FOREVER, confidence=0.9)
    api.flow(ref(daily, resourceName="old name"), sales, "revenue>", expireAt=FOREVER)
    api.graph(f"{orders}>job/load", producer="crm", expireAt=FOREVER, edgeType="IS_READ_BY")
    api.edge(orders, "retired", expireAt=PAST)
    api.query('mutation { aliasLineageResource(resource: "default", alias: "old name") { uuid } }')


def sample_import_body():
    """Return a body as the command line sends it, with every field in use."""
    warehouse, lake = ResourceRef(WAREHOUSE, "prod"), ResourceRef(name="lake")
    users, active = NodeRef(warehouse, "table", "db:s.users"), NodeRef(warehouse, "view", "db:s.active")
    path, report = NodeRef(lake, "file", "users"), NodeRef(ResourceRef(), "dashboard", "Actives")
    described = NodeWrite(
        users,
        name="Users",
        expire_at=parse_time("9000-01-01"),
        properties=[Property("tier", "gold", "DBT"), Property("pii", None)],
        columns=[Column("id", "bigint", "The key."), Column("email")],
        owners=["ann"],
        aliases=["model.shop.users"],
        description="One row a person.",
        table_type="table",
        exact=True,
    )
    traced = EdgeWrite(
        users,
        active,
        expire_at=parse_time("9000-01-01"),
        columns=[ColumnMapping("id", "user_id", "RENAME"), ColumnMapping("email", None, "FILTER")],
        completeness=Completeness.COMPLETE,
        lineage_type=LineageType.DERIVED,
        origin=LineageOrigin.QUERY_ANALYSIS,
        confidence=0.5,
    )
    snapshot = Batch(
        "dbt:prod:shop", [described], [traced], Lifetime.PERMANENT, replace=True, guarded=True, scope=warehouse
    )
    event = Batch(
        "events",
        [NodeWrite(path, same_as=users)],
        [EdgeWrite(active, report, EdgeType.IS_READ_BY)],
        Lifetime.RUN_EVENT,
        is_custom=True,
        accumulate=True,
    )
    return ImportBody([snapshot, event]).to_json()


def freeze_databases(folder, scratch):
    """Keep the sample as a dump and in both databases, and return a key to each database."""
    sqlite = scratch / "lineage.db"
    with Server(scratch, "--database", sqlite) as server:
        write_sample(server.api)
    succeed("export", folder / "dump.jsonl", "--database", sqlite)
    with Throwaway() as postgres:
        succeed("import", "dump", folder / "dump.jsonl", "--database", postgres.url)
        keys = {"sqlite": create_key(sqlite, "writer"), "postgres": create_key(postgres.url, "writer")}
        sql = succeed("--inserts", "--no-owner", "--no-comments", postgres.url, program=[find_binaries() / "pg_dump"])
    succeed("backup", folder / "sqlite.db", "--database", sqlite)
    (folder / "postgres.sql").write_text(re.sub(r"(?m)^(--.*|\\.*|)\n", "", sql))
    return keys


def freeze_import(folder, scratch):
    """Keep a body of `/api/v1/import`, and a dump of what it stores."""
    sqlite, body = scratch / "imported.db", json.loads(sample_import_body())
    with Server(scratch, "--database", sqlite) as server:
        server.api.post("/api/v1/import", body).raise_for_status()
    write_json(folder / "import.json", body)
    succeed("export", folder / "imported.jsonl", "--database", sqlite)


def migration_digests():
    versions = sorted((ROOT / "lineage_gql/repository/migrations/versions").glob("*.py"))
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in versions}


def write_json(path, value):
    path.write_text(json.dumps(value, indent=2) + "\n")


def main():
    folder = ROOT / "tests/released" / (sys.argv[1] if sys.argv[1:] else version("lineage-gql"))
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        keys = freeze_databases(folder, Path(scratch))
        freeze_import(folder, Path(scratch))
    shutil.copy(ROOT / "schema.graphql", folder)
    write_json(folder / "interface.json", interface())
    write_json(folder / "about.json", {"keys": keys, "migrations": migration_digests()})


if __name__ == "__main__":
    main()
