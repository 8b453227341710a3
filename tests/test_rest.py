from urllib.parse import quote

import openapi_spec_validator
import pytest

from tests.support.api import ODD_IDS, declared, properties
from tests.support.doors import ROUTES
from tests.support.openapi import conforming

GRAPH = "/api/v1/lineage/visualization/graph"
IMPACT = "/api/v1/lineage/visualization/impact-analysis"


@pytest.fixture
def shop(api):
    api.node("table/db:raw.orders", columns=declared("id total"))
    api.flow("table/db:raw.orders", "table/db:mart.daily", "id>order_id total>total")
    api.flow("table/db:mart.daily", "dashboard/sales", "total>")
    api.edge("table/db:mart.daily", "job/export")
    api.node("dashboard/sales", name="Sales", properties=properties(owner="ann"))
    return api


def get(api, path, **parameters):
    return conforming(api, api.get(path, **parameters))


def test_the_description_is_valid_openapi(api):
    openapi_spec_validator.validate(api.get("/openapi.json").json())


def test_direct_edges_in_each_direction_say_when_they_are_cut(shop):
    [edge] = get(shop, "/v1/lineage/entity/mart.daily/upstream")
    assert (edge["sourceEntityFqn"], edge["targetEntityFqn"]) == ("db.raw.orders", "db.mart.daily")
    assert edge["sourceEntityId"] == shop.find("orders", "nodeId")["nodeId"]
    pages = [shop.get("/v1/lineage/entity/daily/downstream", limit=limit) for limit in (1, 2)]
    assert [(len(page.json()), page.headers["x-truncated"]) for page in pages] == [(1, "true"), (2, "false")]


def test_the_graph_in_both_directions(shop):
    answer = get(shop, f"{GRAPH}/daily", direction="both")
    assert [(node["name"], node["type"]) for node in answer["graph"]["nodes"]] == [
        ("Sales", "DASHBOARD"),
        ("export", "JOB"),
        ("raw.orders", "TABLE"),
    ]
    assert [answer["metadata"][key] for key in ("direction", "totalNodes", "totalEdges")] == ["BOTH", 3, 3]
    assert get(shop, f"{GRAPH}/sales/upstream", maxDepth=1)["metadata"]["truncated"]


def test_column_routes_list_what_they_could_not_trace(shop):
    route = "/v1/catalog/lineage/column"
    answer = get(shop, f"{route}/downstream", tableFqn="db.raw.orders", columnName="TOTAL")
    assert [(n["tableFqn"], n["columnName"]) for n in answer["nodes"]] == [("db.mart.daily", "total"), ("sales", None)]
    assert (answer["rootColumn"], answer["untraced"]) == ("total", ["export"])
    assert get(shop, f"{route}/upstream", tableFqn="daily", columnName="order_id")["nodes"][0]["columnName"] == "id"


def test_impact_by_get_and_by_post(shop):
    answer = get(shop, f"{IMPACT}/orders", column=["id", "total"], changeType="DELETION")
    rated = [(entity["name"], entity["severity"], entity["owners"]) for entity in answer["impactedEntities"]]
    assert rated == [("mart.daily", "BREAKING", []), ("Sales", "AFFECTED", ["ann"]), ("export", "POSSIBLE", [])]
    daily, sales, _ = (entity["entityId"] for entity in answer["impactedEntities"])
    assert answer["impactedEntities"][1]["path"] == [answer["entityId"], daily, sales]
    assert answer["owners"][0] == {"owner": "ann", "severity": "AFFECTED", "entityIds": [sales]}

    body = {"entityId": answer["entityId"], "changeType": "DELETION", "affectedColumns": ["id", "total"]}
    assert conforming(shop, shop.post(IMPACT, body)) == answer
    direct = shop.post(IMPACT, {**body, "includeIndirectImpacts": False}).json()
    assert (len(direct["impactedEntities"]), direct["truncated"]) == (1, True)


def test_null_in_a_body_means_left_out(shop):
    nulls = dict.fromkeys(["changeType", "maxDepth", "includeIndirectImpacts", "affectedColumns"])
    assert shop.post(IMPACT, {"entityId": "orders", **nulls}).json() == get(shop, f"{IMPACT}/orders")


def test_a_misspelt_dry_run_writes_nothing(api):
    mcon = api.node("A")["mcon"]
    dump = api.get("/api/v1/dump").content
    api.delete(mcon)
    statuses = {"dryRun=true": 200, "dry_run=true": 400, "dryRun=maybe": 400, "dryRun=true&dryRun=false": 400}
    assert {query: api.http.post(f"/api/v1/dump?{query}", content=dump).status_code for query in statuses} == statuses
    assert api.post("/api/v1/import?dryRun=true", {"batches": []}).status_code == 400
    assert api.find("A") is None


def test_our_own_routes_refuse_an_unknown_parameter_and_suggest_the_near_one(api):
    theirs = ("/api/v1/lineage", "/api/v1/lineage/batch")
    for route, _, _ in ROUTES:
        method, path = route.split()
        if not (path in theirs or path.startswith("/ingest/")):
            refusal = api.http.request(method, f"{path.replace('{entityId}', 'A')}?colour=1").json()
            assert refusal["message"].startswith("colour: is not known here"), route
    for spelling in ("dry_run", "dryrun", "dry-run", "DryRun"):
        assert api.http.post(f"/api/v1/dump?{spelling}=true").json()["message"].endswith("did you mean dryRun?")


def test_odd_ids_name_an_entity(api):
    for odd in [*ODD_IDS, "http://h/x/upstream"]:
        mcon = api.edge({"objectType": "file", "objectId": odd}, "B")["source"]["mcon"]
        for name in (odd, mcon):
            [edge] = api.get(f"/v1/lineage/entity/{quote(name, safe='')}/downstream").json()
            assert edge["sourceEntityFqn"] == odd
            assert api.get(f"{GRAPH}/{quote(name, safe='')}").json()["metadata"]["totalNodes"] == 1


def test_a_refusal_names_its_cause(shop):
    shop.node("table/other:raw.orders")
    cases = [
        (shop.get(f"{GRAPH}/nothing/downstream"), 404, "entityId: no asset is called 'nothing'"),
        (shop.get(f"{IMPACT}/raw.orders"), 409, "names 2 assets"),
        (shop.get(f"{GRAPH}/daily/downstream", maxDepth="deep"), 400, "maxDepth: must be a valid integer"),
        (shop.get(f"{GRAPH}/daily", maxDepth=-1), 400, "maxDepth"),
        (shop.get(f"{GRAPH}/daily", direction="sideways"), 400, "direction"),
        (shop.get(f"{IMPACT}/daily", changeType="RENAME"), 400, "changeType: must be 'SCHEMA_CHANGE'"),
        (shop.get(f"{IMPACT}/daily", columns="id"), 400, "columns: is not known here"),
        (shop.get(f"{IMPACT}/a%00"), 400, "entityId: must not contain a NUL"),
        (shop.get("/v1/catalog/lineage/column/upstream", tableFqn="daily"), 400, "columnName: is missing"),
        (shop.get(f"{GRAPH}/daily", maxDepth=[9, 1]), 400, "maxDepth: may be given only once"),
        (shop.get(f"{IMPACT}/daily", entityId="sales"), 400, "entityId: may be given only once"),
        (shop.post(f"{IMPACT}?column=id", {"entityId": "daily"}), 400, "column: is not known here"),
        (shop.post(IMPACT, []), 400, "must be a JSON object"),
        (shop.get(f"{IMPACT}/daily", tenantId="someone-else"), 403, "someone-else"),
    ]
    for response, status, expected in cases:
        assert (response.status_code, expected in conforming(shop, response)["message"]) == (status, True), (
            response.text
        )


def test_an_unknown_column_is_named_as_its_route_names_it(api):
    api.node("A", columns=[{"name": "id"}])
    answers = {
        "columnName": api.get("/v1/catalog/lineage/column/downstream", tableFqn="A", columnName="x"),
        "column": api.get(f"{IMPACT}/A", column="x"),
        "affectedColumns": api.post(IMPACT, {"entityId": "A", "affectedColumns": ["x"]}),
    }
    assert [answer.json()["message"].partition(":")[0] for answer in answers.values()] == list(answers)


def test_a_wrong_path_or_method_is_refused_with_a_code(api):
    answers = [api.get("/nothing"), api.post("/healthz", {})]
    assert [(a.status_code, a.json()["code"]) for a in answers] == [(404, "NOT_FOUND"), (405, "BAD_INPUT")]
