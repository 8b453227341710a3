from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from uuid import UUID

import pytest
from pycarlo.common.errors import GqlError
from pycarlo.features.ingestion import IngestionService
from pycarlo.features.ingestion import models as push

from tests.support.api import WAREHOUSE, places, ref, severities
from tests.support.monte_carlo import pycarlo_client
from tests.support.openapi import conforming
from tests.support.processes import create_key

OTHER = "99999999-2222-4333-8444-555555555555"
RESOURCE = {"uuid": WAREHOUSE, "resource_type": "snowflake"}


def asset(name, **fields):
    return push.LineageAssetRef("TABLE", name, "db", "s", asset_id=name, **fields)


def plain(name):
    return {"name": name, "database": "db", "schema": "s"}


def body(*events):
    return {"event_type": "LINEAGE", "resource": RESOURCE, "events": list(events)}


@pytest.fixture
def ingestion(server):
    return IngestionService(pycarlo_client(server, scope="Ingestion"))


def test_metadata_and_lineage_meet_on_a_view_that_lineage_calls_a_table(server, ingestion, typed):
    columns = [push.ColumnLineageField("key", [push.ColumnLineageSourceField("raw", "id")])]
    events = [push.LineageEvent(asset("v"), [asset("raw")], columns), push.LineageEvent(asset("top"), [asset("v")])]
    UUID(ingestion.extract_invocation_id(ingestion.send_lineage(WAREHOUSE, "snowflake", events)))
    metadata = push.AssetMetadata("V", "DB", "S", description="Recent")
    view = push.RelationalAsset(
        "VIEW", metadata, [push.Tag("owner", "ann"), push.Tag("pii")], [push.AssetField("KEY", "INT")]
    )
    ingestion.send_metadata(WAREHOUSE, "snowflake", [view])

    api = server.api
    assert api.find("v", "objectType tableType description owners isCustom") == {
        "objectType": "table",
        "tableType": "view",
        "description": "Recent",
        "owners": ["ann"],
        "isCustom": False,
    }
    assert severities(api.impact("raw")) == {"db:s.v": "BREAKING", "db:s.top": "BREAKING"}
    assert places(api.trace("raw", "id")) == {"db:s.v.KEY": 1}
    assert set(severities(api.impact("raw", columns=["other"])).values()) == {"POSSIBLE"}
    assert api.query("{ getWarehouses { connectionType } }") == [{"connectionType": "SNOWFLAKE"}]

    api.edge(ref("table/db:s.top", resourceId=WAREHOUSE), "mine")
    mcons = [api.find(name)["mcon"] for name in ("v", "top", "mine")]
    assert typed("delete_push_ingested_tables", mcons=mcons).deleted_count == 2
    assert (api.find("v"), api.downstream("raw"), api.downstream("top")) == (None, {}, {"mine": 1})


def test_lineage_across_warehouses(server, ingestion):
    ends = [
        asset(name, resource_uuid=uuid, resource_type="redshift") for name, uuid in (("a", WAREHOUSE), ("b", OTHER))
    ]
    ingestion.send_lineage(events=[push.LineageEvent(ends[1], [ends[0]])])
    [edge] = server.api.walk("a")["edges"]
    assert (WAREHOUSE in edge["source"], OTHER in edge["destination"]) == (True, True)


def test_the_curl_guides_spelling_and_mappings_that_add_up(server, ingestion):
    for read, made in (("first", "name"), ("last", "name")):
        mappings = [{"destination_col": made, "source_cols": [read]}]
        ingestion.send_lineage_raw(body({"source": plain("a"), "destination": plain("b"), "col_mappings": mappings}))
    event = {"type": "TABLE", "metadata": plain("b"), "fields": [{"name": "name", "type": "TEXT"}]}
    ingestion.send_metadata_raw({"event_type": "RELATIONAL_ASSET", "resource": RESOURCE, "events": [event]})
    assert places(server.api.trace("b", "NAME", "upstream")) == {"db:s.a.first": 1, "db:s.a.last": 1}


def test_query_logs_become_lineage_and_one_that_cannot_be_parsed_is_counted(server, ingestion):
    now = datetime.now(UTC)
    logs = [
        push.QueryLogEntry(
            now, now, "create table t as select a from one", extra={"database_name": "DB", "schema_name": "S"}
        ),
        push.QueryLogEntry(now, now, "create or replace table db.s.t as select a from db.s.two"),
        push.QueryLogEntry(now, now, "insert into db.s.t select a from db.s.failed", error_code=42),
        push.QueryLogEntry(now, now, "select * from db.s.only_read"),
        push.QueryLogEntry(now, now, "select from where ((("),
    ]
    answer = ingestion.send_query_logs(WAREHOUSE, "snowflake", logs)
    assert (answer["queries_received"], answer["queries_unparsed"]) == (5, 1)
    assert server.api.upstream("db.s.t") == {"db:s.one": 1, "db:s.two": 1}


def test_four_threads_push_overlapping_batches_and_a_repeat_changes_nothing(server, ingestion, cli):
    def send(start):
        events = [push.LineageEvent(asset(f"t{n + 1}"), [asset(f"t{n}")]) for n in range(start, start + 500)]
        return ingestion.send_lineage(WAREHOUSE, "snowflake", events[:: -1 if start % 400 else 1])

    graphs = []
    for _ in range(2):
        with ThreadPoolExecutor(4) as threads:
            assert all(answer["invocation_id"] for answer in threads.map(send, [0, 200, 400, 600]))
        graphs.append(cli.graph())
    assert graphs[0] == graphs[1]
    assert len(server.api.downstream("t0")) == 1100


def test_an_admin_manages_keys_that_write_only_to_their_warehouses(server, typed, database_url):
    admin, writer = (pycarlo_client(server, create_key(database_url, role)) for role in ("admin", "writer"))
    wanted = {"description": "collector", "scope": "Ingestion", "warehouse_ids": [WAREHOUSE]}
    with pytest.raises(GqlError) as refusal:
        typed("create_integration_key", client=writer, **wanted)
    assert refusal.value.status_code == 403
    made = typed("create_integration_key", client=admin, **wanted).key
    [listed] = admin("{ getIntegrationKeys { id scope warehouses { uuid } } }").get_integration_keys
    assert (listed.id, listed.scope, listed.warehouses) == (made.id, "Ingestion", [{"uuid": WAREHOUSE}])

    collector = server.api.using({"id": made.id, "secret": made.secret})
    own = {"source": plain("a"), "destination": plain("b")}
    foreign = [
        body({**own, "source": {**plain("a"), "resource_uuid": OTHER}}),
        {**body(own), "resource": {"uuid": OTHER}},
    ]
    assert [collector.post("/ingest/v1/lineage", sent).status_code for sent in [body(own), *foreign]] == [202, 403, 403]
    assert collector.post("/api/v1/lineage", {"job": {"namespace": "airflow", "name": "j"}}).status_code == 403
    assert [typed("delete_integration_key", client=admin, key_id=made.id).deleted for _ in range(2)] == [True, False]
    assert collector.post("/ingest/v1/lineage", body(own)).status_code == 401


def test_a_bad_push_names_its_event_and_field_and_writes_nothing(api):
    good = {"sources": [plain("a")], "destination": plain("b")}
    stray = [{"name": "x", "source_fields": [{"asset_id": "nobody", "field_name": "y"}]}]
    cases = [
        ("lineage", body(good, {**good, "destination": {"name": "b"}}), "events[1].destination.database: is missing"),
        ("lineage", body(good, {"destination": plain("b")}), "events[1].sources: is missing"),
        ("lineage", body(good, {**good, "fields": stray}), "events[1].fields[0].source_fields: 'nobody'"),
        ("lineage", body(good, {**good, "sources": [plain("x" * 3000)]}), "events[1].source.objectId: 3,005 bytes"),
        ("lineage", {"events": [good]}, "events[0].destination.resource_uuid: is missing"),
        ("lineage", {**body(good), "resource": {"uuid": "prod"}}, "resource.uuid: is not a UUID"),
        ("metadata", {"resource": RESOURCE, "events": [{"relational_asset": {"type": "TABLE"}}]}, "events[0].metadata"),
        ("querylogs", {"resource": RESOURCE, "events": [{"query_text": 5}]}, "events[0].query_text"),
    ]
    for route, sent, expected in cases:
        response = api.post(f"/ingest/v1/{route}", sent)
        assert (response.status_code, expected in conforming(api, response)["message"]) == (400, True), response.text
    assert api.count("nodes") == api.count("resources") == 0
