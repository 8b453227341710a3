"""Keep what this release stores and offers under tests/released/, for later releases' tests to open.

The folder is named by the version, or by the first argument.
"""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from lineage_gql import demo
from lineage_gql.model.batch import (
    Batch,
    EdgeWrite,
    Lifetime,
    NodeRef,
    NodeWrite,
    QueryShape,
    ResourceRef,
    RunWrite,
    TableRead,
)
from lineage_gql.model.entities import Column, ColumnMapping, Contact, DataTest, Property
from lineage_gql.model.kinds import (
    Binding,
    Completeness,
    DataTestKind,
    Detail,
    EdgeType,
    LineageOrigin,
    LineageType,
    RunKind,
    RunState,
)
from lineage_gql.model.outcomes import Outcome
from lineage_gql.model.runs import RunReport
from lineage_gql.model.times import parse_time
from lineage_gql.model.usage import Execution
from lineage_gql.model.wire import ImportBody
from tests.support.api import FOREVER, PAST, WAREHOUSE, declared, properties, ref
from tests.support.history import report, run_event, shop_with
from tests.support.interface import interface
from tests.support.postgres import Throwaway, find_binaries
from tests.support.processes import ROOT, Server, create_key, succeed

# What no plain dump shows, and what is worked out from stored facts. Later releases must answer as this one did.
QUESTIONS = [
    "{ lineageRules { uuid kind pattern replacement reason author createdAt } }",
    '{ lineageNode(asset: "nightly") { runs { runs { runId state startedAt endedAt error producer } } } }',
    '{ lineageNode(asset: "shop.marts.fct_orders") { owners usage { queries people columns { name queries } } } }',
    '{ lineageNode(asset: "shop.raw.users") { columns { name type tags } } }',
    '{ impact(assets: ["shop.raw.users"], columns: ["email"]) { assets { mcon severity } tests { name } } }',
    '{ upstream(asset: "shop.marts.dim_products") { nodes { mcon depth } } }',
    '{ downstream(asset: "shop.marts.dim_products") { nodes { mcon depth } warnings } }',
    '{ lineageChanges(asset: "shop.marts.fct_orders", since: "BEGINNING") { changes { kind at diff label } } }',
    '{ lineageNode(asset: "db:s.gone", asOf: "MIDWAY") { mcon } }',
]


def now():
    return datetime.now(UTC).isoformat()


def write_sample(api):
    orders, daily, sales = "table/db:s.orders", "view/db:s.daily", "dashboard/Sales 🧵"
    api.node(orders, columns=declared("id total"), properties=properties(owner="ann"), expireAt=FOREVER)
    api.flow(orders, daily, "total>revenue", expireAt=FOREVER, confidence=0.9)
    api.flow(ref(daily, resourceName="old name"), sales, "revenue>", expireAt=FOREVER)
    api.graph(f"{orders}>job/load", producer="crm", expireAt=FOREVER, edgeType="IS_READ_BY")
    api.edge(orders, "retired", expireAt=PAST)
    api.query('mutation { aliasLineageResource(resource: "default", alias: "old name") { uuid } }')


def write_story(server, scratch):
    """Add a dbt project that changes, runs, a deletion, a tag and rules. Return two moments of the story."""

    def run(*arguments):
        succeed(*arguments, "--url", server.url)

    api, moments = server.api, {"BEGINNING": now()}
    earlier = shop_with(scratch / "shop", fct_orders=("<> 'cancelled'", "= 'paid'"))
    run("import", "dbt", earlier, "--resource", "warehouse", "--label", "first")
    gone = api.node("table/db:s.gone", expireAt=FOREVER)
    moments["MIDWAY"] = now()
    api.delete(gone["mcon"])
    run("import", "dbt", demo.FOLDER, "--resource", "warehouse", "--label", "second")
    run("tag", "shop.raw.users", "email", "pii")
    ends = {"inputs": ["shop.raw.products"], "outputs": ["shop.exports.prices_20260101", "shop.scratch.prices"]}
    report(api, run_event("nightly", "one", "COMPLETE", now(), **ends))
    report(api, run_event("nightly", "two", "FAIL", now(), **ends, errorMessage={"message": "out of disk"}))
    for rule in (
        ["rename", r"_\d{8}$", ""],
        ["block", r"^shop:scratch\."],
        ["collapse", r"\.stg_products$"],
        ["block-edge", "dim_products", "product_sales"],
    ):
        run("rules", "add", *rule, "--reason", "a sample")
    return moments


def import_usage(database, scratch):
    log = scratch / "queries.csv"
    log.write_text("QUERY_ID,USER_NAME,QUERY_TEXT\n1,ann,select order_id from shop.marts.fct_orders\n")
    succeed("import", "query-log", log, "--resource", "warehouse", "--database", database)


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
        columns=[Column("id", "bigint", "The key."), Column("email", tags=["pii"], meta=[Property("mask", "yes")])],
        owners=["ann"],
        aliases=["model.shop.users"],
        description="One row a person.",
        table_type="table",
        exact=True,
        column_notes=[Column("email", description="Where to write.")],
        contacts=[Contact("ann", "ann@example.com", "#data")],
        tests=[DataTest("test.shop.unique_id", "unique_id", DataTestKind.GENERIC, "users.yml", ["id"], True)],
        file="models/users.sql",
        definitions={"model.shop.users": "{}"},
        sql="select id, email from signups",
    )
    traced = EdgeWrite(
        users,
        active,
        expire_at=parse_time("9000-01-01"),
        columns=[ColumnMapping("id", "user_id", "RENAME"), ColumnMapping("email", "email", "IDENTITY", Binding.STAR)],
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
    at, job = parse_time("2026-01-01"), NodeRef(lake, "job", "copy")
    failure = Outcome(
        "run", RunState.FAILED, at + 1, RunKind.TEST, "test", at, "no", "https://ci.example.com", "p", "j"
    )
    reported = Batch(
        "runs",
        [
            NodeWrite(job, parent=report, run=RunReport("run", at, is_whole=False, renews=True)),
            NodeWrite(
                NodeRef(lake, "file", "copies"),
                explained_columns=["id"],
                forgets=[Detail.DESCRIPTION],
                formerly=[NodeRef(lake, "dataset", "copies")],
                has_partitions=True,
            ),
        ],
        [EdgeWrite(job, NodeRef(lake, "file", "copies"), EdgeType.MODIFIES)],
        dropped=[NodeRef(warehouse, "table", "db:s.old")],
        runs=[RunWrite(job, failure)],
        queries=[QueryShape([TableRead(users, ["id"])], [Execution("digest", "person", at, 2)])],
    )
    return ImportBody([snapshot, event, reported], label="a sample").to_json()


def freeze_databases(folder, scratch):
    """Keep the sample as dumps and in both databases, with its answers, and return a key to each database."""
    sqlite = scratch / "lineage.db"
    with Server(scratch, "--database", sqlite) as server:
        write_sample(server.api)
        moments = write_story(server, scratch)
        import_usage(sqlite, scratch)
        questions = [re.sub("|".join(moments), lambda name: moments[name[0]], question) for question in QUESTIONS]
        write_json(folder / "answers.json", {question: server.api.query(question) for question in questions})
    succeed("export", folder / "dump.jsonl", "--database", sqlite)
    succeed("export", folder / "history.jsonl", "--history", "--database", sqlite)
    with Throwaway() as postgres:
        succeed("import", "dump", folder / "history.jsonl", "--database", postgres.url)
        import_usage(postgres.url, scratch)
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
    shutil.copy(demo.FOLDER / "manifest.json", folder)
    shutil.copy(demo.FOLDER / "catalog.json", folder)
    write_json(folder / "interface.json", interface())
    write_json(folder / "about.json", {"at": now(), "keys": keys, "migrations": migration_digests()})


if __name__ == "__main__":
    main()
