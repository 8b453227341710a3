import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import create_key, wait_until


def metric(api, name, **labels):
    samples = (s for family in text_string_to_metric_families(api.get("/metrics").text) for s in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.mark.fresh_python
def test_metrics_count_every_workers_requests(serve, database_url):
    server = serve("--database", database_url, "--workers", 2, "--log-format", "json")
    server.api.headers["Connection"] = "close"
    workers = set()

    def ask():
        asked.append(server.api.send('{ downstream(asset: "nothing") { totalNodes } }'))
        workers.update(json.loads(line)["process"] for line in server.output.splitlines() if "downstream" in line)
        return len(workers) == 2

    asked = []
    wait_until(ask)
    counts = [("lineage_gql_requests_total", {"status": "200"}), ("lineage_gql_request_seconds_count", {})]
    for name, labels in [*counts, ("lineage_gql_graphql_errors_total", {"code": "NOT_FOUND"})]:
        wait_until(
            lambda name=name, labels=labels: metric(server.api, name, operation="downstream", **labels) == len(asked)
        )


def test_a_request_is_one_log_line_with_no_secret(serve, database_url):
    key = create_key(database_url, "writer")
    with_password = database_url.replace("://postgres@", "://postgres:hunter2@")
    server = serve("--database", with_password, "--log-format", "json")
    api = server.api.using(key)
    api.edge("A", "B")
    api.get("/v1/lineage/entity/A/downstream")
    download = api.query("{ getDigraph { edges } }")["edges"]
    api.http.get(download)
    server.api.using({"id": key["secret"], "secret": key["secret"]}).get(f"/{key['secret']}")
    wait_until(lambda: server.output.count('"operation"') == 6)
    lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    assert {(line["operation"], line["status"], line["key"], line["ms"] > 0) for line in lines} == {
        ("/healthz", 200, None, True),
        ("createOrUpdateLineageEdge", 200, key["id"], True),
        ("/v1/lineage/entity/{entityId}/downstream", 200, key["id"], True),
        ("getDigraph", 200, key["id"], True),
        ("/downloads/{id}/{name}", 200, None, True),
        ("unknown", 404, None, True),
    }
    assert [
        secret for secret in (key["secret"], "hunter2", download.rpartition("=")[2]) if secret in server.output
    ] == []


def test_cors_is_off_unless_an_origin_is_listed(start):
    def allowed(api, origin):
        asking = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "x-mcd-id",
        }
        return api.http.options("/graphql", headers=asking).headers.get("access-control-allow-origin")

    site = "https://catalog.example"
    listed = start(cors_origins=[site])
    assert [allowed(start(), site), allowed(listed, "https://other.example"), allowed(listed, site)] == [
        None,
        None,
        site,
    ]
    assert listed.http.post("/graphql", json={"query": "{ __typename }"}, headers={"Origin": site}).status_code == 200
