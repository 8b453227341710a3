"""Keep what this release stores under tests/released/, for later releases' tests to open."""

import hashlib
import json
import re
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.support.api import FOREVER, PAST, declared, properties, ref
from tests.support.postgres import Throwaway, find_binaries
from tests.support.processes import ROOT, Server, create_key, succeed

folder = ROOT / "tests/released" / version("lineage-gql")
folder.mkdir(parents=True)


def write_sample(api):
    orders, daily, sales = "table/db:s.orders", "view/db:s.daily", "dashboard/Sales 🧵"
    api.node(orders, columns=declared("id total"), properties=properties(owner="ann"), expireAt=FOREVER)
    api.flow(orders, daily, "total>revenue", expireAt=FOREVER, confidence=0.9)
    api.flow(ref(daily, resourceName="old name"), sales, "revenue>", expireAt=FOREVER)
    api.graph(f"{orders}>job/load", producer="crm", expireAt=FOREVER, edgeType="IS_READ_BY")
    api.edge(orders, "retired", expireAt=PAST)
    api.query('mutation { aliasLineageResource(resource: "default", alias: "old name") { uuid } }')


with tempfile.TemporaryDirectory() as scratch, Throwaway() as postgres:
    sqlite = f"{scratch}/lineage.db"
    with Server(Path(scratch), "--database", sqlite) as server:
        write_sample(server.api)
    succeed("export", folder / "dump.jsonl", "--database", sqlite)
    succeed("import", "dump", folder / "dump.jsonl", "--database", postgres.url)
    keys = {"sqlite": create_key(sqlite, "writer"), "postgres": create_key(postgres.url, "writer")}
    succeed("backup", folder / "sqlite.db", "--database", sqlite)
    sql = succeed("--inserts", "--no-owner", "--no-comments", postgres.url, program=[find_binaries() / "pg_dump"])

(folder / "postgres.sql").write_text(re.sub(r"(?m)^(--.*|\\.*|)\n", "", sql))
shutil.copy(ROOT / "schema.graphql", folder)
versions = sorted((ROOT / "lineage_gql/repository/migrations/versions").glob("*.py"))
digests = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in versions}
(folder / "about.json").write_text(json.dumps({"keys": keys, "migrations": digests}, indent=2) + "\n")
