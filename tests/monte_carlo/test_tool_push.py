"""ETL and BI push, and the reads of jobs, through real pycarlo."""

from datetime import UTC, datetime

import pytest
from pycarlo.features import ingestion as push

from tests.support.api import WAREHOUSE, object_id, ref
from tests.support.monte_carlo import pycarlo_client
from tests.support.openapi import conforming

TOOL = "99999999-2222-4333-8444-555555555555"
WHY = 'query ($since: DateTime!) { why(asset: "sales", since: $since) { suspects { run { state error } owners } } }'


def table(name, role="INPUT"):
    return push.AssetRef(asset_type="TABLE", role=role, fully_qualified_name=name)


def dashboard(*inputs):
    owner = push.BiOwner(email="bo@example.com")
    return push.BiAsset(asset_source_id="sales", name="Sales", asset_type="dashboard", inputs=list(inputs), owner=owner)


@pytest.fixture
def ingestion(server):
    return push.IngestionService(pycarlo_client(server, scope="Ingestion"))


@pytest.fixture
def mcons(server, ingestion):
    """Push a job of two tasks that makes `clean` from `raw`, and a dashboard on that."""
    found = {n: server.api.node(ref(f"table/db:s.{n}", resourceId=WAREHOUSE))["mcon"] for n in ("raw", "clean")}
    read = push.EtlTask(task_source_id="read", name="Read", inputs=[table("DB.S.RAW")])
    write = push.EtlTask(
        task_source_id="write", name="Write", outputs=[table("db.s.clean", "OUTPUT")], upstream_task_source_ids=["read"]
    )
    owner = push.Owner(primary_email="ann@example.com")
    job = push.EtlAsset(job_source_id="nightly", name="Nightly", tasks=[read, write], owner=owner)
    ingestion.send_etl_metadata(TOOL, "airflow", [job])
    ingestion.send_bi_metadata(TOOL, "custom-bi", [dashboard(table("s.clean"))])
    return found | {"job": server.api.find("nightly")["mcon"]}


def test_a_dashboard_shows_in_impact_and_a_failed_run_in_why(server, ingestion, mcons, typed):
    hit = {asset["objectId"]: asset["owners"] for asset in server.api.impact(mcons["raw"])["assets"]}
    assert (hit["sales"], hit["nightly"], hit["db:s.clean"]) == (["bo@example.com"], ["ann@example.com"], [])
    reports = typed("get_downstream_reports", mcons=[mcons["raw"]]).downstream_reports
    assert [report.display_name for report in reports] == ["Sales"]

    now = datetime.now(UTC).isoformat()
    run = push.EtlRunEvent(
        job_source_id="nightly",
        run_source_id="1",
        status="failed",
        event_time=now,
        start_time=now,
        end_time=now,
        error=push.EtlError(message="disk full"),
    )
    ingestion.send_etl_runs(TOOL, "airflow", [run])
    likeliest = server.api.query(WHY, since=now[:10])["suspects"][0]
    assert likeliest == {"run": {"state": "FAILED", "error": "disk full"}, "owners": ["ann@example.com"]}

    ingestion.send_bi_metadata(TOOL, "custom-bi", [dashboard(table("s.raw"))])
    assert server.api.upstream("sales") == {"db:s.raw": 1}


def test_jobs_and_tasks_are_read_back(mcons, typed):
    def ends(graph):
        return {(object_id(edge.upstream_mcon), object_id(edge.downstream_mcon)) for edge in graph.edges}

    around = {("db:s.raw", "nightly"), ("nightly", "db:s.clean")}
    lineage = typed("get_asset_lineage", lambda call: call.__fields__(), mcon=mcons["job"])
    assert (ends(lineage.graph), lineage.has_task_data) == (around, True)
    assert ends(typed("get_job_dependencies_v2", job_mcon=mcons["job"], direction="BOTH")) == around
    tasks = typed("get_task_graph_v2", job_mcon=mcons["job"])
    names = {node.mcon: node.task_id for node in tasks.nodes}
    assert [(names[edge.upstream_mcon], names[edge.downstream_mcon]) for edge in tasks.edges] == [("read", "write")]
    pair = {"source_mcon": mcons["raw"], "destination_mcon": mcons["clean"]}
    found = typed("get_table_lineage_jobs", lambda call: call.edges.jobs.job_type(), edges=[pair])
    assert [len(edge.jobs) for edge in found.edges] == [1]


def test_a_name_that_could_be_several_is_linked_to_all_and_an_unknown_one_is_kept(server, ingestion):
    for database in ("eu", "us"):
        server.api.node(ref(f"table/{database}:s.orders", resourceId=WAREHOUSE))
    answer = ingestion.send_bi_metadata(TOOL, "custom-bi", [dashboard(table("s.orders"), table("s.unheard"))])
    several, unknown = answer["warnings"]
    assert ("could be 2 assets" in several, "is not known" in unknown) == (True, True)
    assert set(server.api.upstream("sales")) == {"eu:s.orders", "us:s.orders", "s.unheard"}


JOB = {"job_source_id": "j", "name": "j"}
RUN = {"job_source_id": "j", "run_source_id": "r", "status": "success", "event_time": "2026-01-01T00:00:00Z"}
LOOK = {"asset_source_id": "l", "name": "l", "asset_type": "look"}
UNNAMED = {"asset_type": "TABLE", "role": "INPUT"}


@pytest.mark.parametrize(
    ("route", "good", "bad", "place"),
    [
        ("etl/metadata", {"etl_asset": JOB}, {"etl_asset": {"name": "j"}}, "etl_asset.job_source_id"),
        ("etl/metadata", {"etl_asset": JOB}, {"etl_asset": JOB | {"inputs": [UNNAMED]}}, "etl_asset.inputs[0]"),
        ("etl/runs", RUN, RUN | {"status": "fine"}, "status"),
        ("etl/runs", RUN, RUN | {"event_time": "noon"}, "event_time"),
        ("bi/metadata", LOOK, LOOK | {"inputs": [UNNAMED | {"mcon": "x"}]}, "inputs[0].mcon"),
    ],
)
def test_a_bad_event_is_named_and_nothing_is_written(api, route, good, bad, place):
    response = api.post(f"/ingest/v1/{route}", {"resource": {"uuid": TOOL}, "events": [good, bad]})
    assert (response.status_code, f"events[1].{place}" in conforming(api, response)["message"]) == (400, True)
    assert api.count("nodes") == api.count("resources") == 0


def test_a_route_that_is_not_offered_says_so(api):
    response = api.post("/ingest/v1/bi/usage", {})
    assert (response.status_code, "is not offered" in response.json()["message"]) == (404, True)
