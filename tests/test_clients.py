"""Real clients, against a served process."""

import json
import re
import sys
from datetime import UTC, datetime

import gql
import pytest
from gql.transport.requests import RequestsHTTPTransport
from pycarlo.common.errors import GqlError
from pycarlo.core import Mutation, Query

from tests.support.api import WAREHOUSE
from tests.support.monte_carlo import pycarlo_client
from tests.support.processes import ROOT, create_key, succeed
from tests.support.shared import shared_path

ORDERS = {"object_type": "table", "object_id": "db:s.orders", "resource_id": WAREHOUSE}


def test_pycarlo_typed_calls_with_and_without_field_lists(server, database_url):
    client = pycarlo_client(server, create_key(database_url, "writer"))

    mutation = Mutation()
    tier = {"property_name": "tier", "property_value": 'say "gold" 🥇'}
    expiry = datetime(2999, 1, 2, 3, 4, 5, 678000, tzinfo=UTC)
    mutation.create_or_update_lineage_node(**ORDERS, name="Orders", properties=[tier], expire_at=expiry).node()
    node = client(mutation).create_or_update_lineage_node.node
    assert (node.display_name, node.is_custom, node.expire_at) == ("Orders", True, expiry)
    assert server.api.using(create_key(database_url, "reader")).find("orders", "properties { propertyValue }") == {
        "properties": [{"propertyValue": 'say "gold" 🥇'}]
    }

    for select in (lambda call: call, lambda call: call.edge(), lambda call: call.edge.__fields__()):
        mutation = Mutation()
        report = {"object_type": "report", "object_id": "r", "resource_name": "bi"}
        select(mutation.create_or_update_lineage_edge(source=ORDERS, destination=report, edge_type="IS_READ_BY"))
        assert client(mutation).create_or_update_lineage_edge.edge.is_custom

    mutation = Mutation()
    mutation.create_or_update_lineage_node(**ORDERS).node.__fields__()
    assert client(mutation).create_or_update_lineage_node.node.has_downstream_nodes

    query = Query()
    query.get_table(dw_id=WAREHOUSE, full_table_id="DB:S.ORDERS").__fields__("mcon", "table_id")
    assert client(query).get_table.mcon == node.mcon

    mutation = Mutation()
    mutation.delete_lineage_node(mcon=node.mcon)
    assert client(mutation).delete_lineage_node.objects_deleted == 2

    with pytest.raises(GqlError) as refusal:
        pycarlo_client(server)(query)
    assert refusal.value.status_code == 401


def test_gql_validates_against_the_introspected_schema(server):
    client = gql.Client(transport=RequestsHTTPTransport(f"{server.url}/graphql"), fetch_schema_from_transport=True)
    write = """mutation ($a: NodeInput!, $b: NodeInput!) {
      createOrUpdateLineageEdge(source: $a, destination: $b) { edge { edgeType } } }"""
    ends = {end: {"objectType": "job", "objectId": end} for end in "ab"}
    written = client.execute(gql.GraphQLRequest(write, variable_values=ends))
    assert written == {"createOrUpdateLineageEdge": {"edge": {"edgeType": "IS_DOWNSTREAM"}}}
    read = client.execute(gql.gql('{ downstream(asset: "a") { nodes { objectId } } }'))
    assert read == {"downstream": {"nodes": [{"objectId": "b"}]}}


def test_monte_carlos_guide_works_as_printed(server):
    guide = re.sub(r"<[a-z-]*uuid>", WAREHOUSE, shared_path("reference/custom-lineage.txt").read_text())
    blocks = {kind: re.findall(rf"```{kind}\n(.*?)```", guide, re.DOTALL) for kind in ("graphql", "json", "python")}
    node_mutation, edge_mutation, delete_mutation, get_table = blocks["graphql"]
    node_variables, _, edge_variables = map(json.loads, blocks["json"])

    node = server.api.query(node_mutation, **node_variables)["node"]
    assert (node["displayName"], node["isCustom"], node["expireAt"]) == ("orders", True, "9999-12-31T00:00:00+00:00")
    assert server.api.query(edge_mutation, **edge_variables)["edge"]["destination"]["mcon"] == node["mcon"]
    assert server.api.query(get_table) == {"mcon": node["mcon"]}
    deleted = server.api.query(delete_mutation, mcon=node["mcon"])
    assert deleted == {"objectsDeleted": 2, "nodesDeleted": 1, "edgesDeleted": 1}

    helper, replaced = re.subn(r'"https://[^"]+"', f'"{server.url}/graphql"', blocks["python"][0])
    assert replaced == 1
    assert succeed("-c", helper, program=[sys.executable]) == f"MCON: {node['mcon']}\n"


@pytest.mark.parametrize(
    ("program", "script", "last_line"),
    [
        (sys.executable, "with_requests.py", "BREAKING Weekly sales finance"),
        (sys.executable, "with_pycarlo.py", "1 weekly-sales"),
        ("bash", "with_curl.sh", '{"data":{"downstream":{"nodes":[{"objectId":"weekly-sales","depth":1}]}}}'),
    ],
    ids=["requests", "pycarlo", "curl"],
)
def test_the_examples_run(serve, program, script, last_line):
    output = succeed(ROOT / "examples" / script, program=[program], env={"LINEAGE_GQL_URL": serve().url})
    assert output.splitlines()[-1] == last_line
