"""The curl commands of the document that the REST routes implement, against its printed answers."""

import json
import re

import pytest

from tests.support.processes import succeed
from tests.support.shared import shared_path

TENANT = "550e8400-e29b-41d4-a716-446655440000"
ENTITY = "550e8400-e29b-41d4-a716-446655440001"
ORDERS, DIM, FACT, METRICS = (
    f"table/warehouse:{name}"
    for name in ("raw.orders", "analytics.dim_orders", "analytics.fact_revenue", "analytics.customer_metrics")
)


@pytest.fixture
def api(serve, database_url):
    server = serve("--database", database_url, env={"LINEAGE_GQL_ACCOUNT_ID": TENANT})
    return server.api


def run_printed(api, number):
    """The answer to the document's nth command, and the answer that it prints."""
    document = shared_path("reference/downstream-lineage.txt").read_text()
    found = list(re.finditer(r"^curl (?:.*\\\n)*.*\n", document, re.MULTILINE))[number]
    command = found[0].replace("http://localhost:8086", str(api.http.base_url).rstrip("/"))
    command = command.replace(ENTITY, api.find("raw.orders", "nodeId")["nodeId"])
    rest = document[found.end() :].lstrip()
    printed = json.JSONDecoder().raw_decode(rest[8:].lstrip())[0] if rest.startswith("Response") else None
    return json.loads(succeed("-c", command, program=["bash"], env={"TOKEN": "any"})), printed


def ids_aside(value, numbers=None):
    """Each id as the order of its first appearance, so that ids which are equal stay equal."""
    numbers = {} if numbers is None else numbers
    if isinstance(value, list):
        return [ids_aside(item, numbers) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: numbers.setdefault(item, len(numbers)) if key == "id" or key.endswith("Id") else ids_aside(item, numbers)
        for key, item in value.items()
    }


def test_direct_edges(api):
    api.edge(ORDERS, DIM, lineageSource="PIPELINE")
    api.edge(ORDERS, FACT, lineageSource="QUERY_ANALYSIS", confidence=0.92)
    answer, printed = run_printed(api, 0)
    assert ids_aside(answer) == ids_aside(printed)


def test_the_graph(api):
    api.graph(f"{ORDERS}>{DIM} {ORDERS}>{FACT}>dashboard/monthly")
    api.node("dashboard/monthly", name="Monthly Sales Dashboard")
    answer, printed = run_printed(api, 1)
    assert answer["metadata"].pop("truncated") is False
    assert ids_aside(answer) == ids_aside(printed)


def test_a_column(api):
    api.flow(ORDERS, DIM, "customer_id>customer_id")
    api.flow(DIM, METRICS, "customer_id>cust_id")
    answer, printed = run_printed(api, 2)
    assert answer == {**printed, "untraced": [], "warnings": [], "truncated": False}


def test_impact(api):
    api.graph(f"{ORDERS}>{FACT}>dashboard/monthly")
    answer, _ = run_printed(api, 3)
    assert [entity["severity"] for entity in answer["impactedEntities"]] == ["BREAKING", "AFFECTED"]
