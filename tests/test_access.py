import pytest
from starlette.testclient import TestClient

from lineage_gql import Settings, create_app
from lineage_gql.mcon import DEFAULT_ACCOUNT_ID
from tests.support.api import WAREHOUSE, Api, Refused, properties
from tests.support.processes import create_key, succeed

PING = {"query": "{ __typename }"}


def status(api, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return api.http.post("/graphql", json=PING, headers=named).status_code


def test_an_open_server_takes_any_credentials(api):
    assert [status(api), status(api, x_mcd_id="a", x_mcd_token="b"), status(api, authorization="Bearer c")] == [200] * 3


def test_an_open_server_answers_only_to_loopback_names(api):
    assert [status(api, host=host) for host in ("localhost:8086", "[::1]:1", "127.0.0.2")] == [200] * 3
    assert [status(api, host=host) for host in ("evil.example", "localhost.example", "x@localhost", "[")] == [403] * 4


def test_an_open_server_refuses_other_sites(api):
    assert status(api, origin="http://127.0.0.1") == 200
    assert [status(api, origin=origin) for origin in ("http://evil.example", "null", "http://127.0.0.1:9")] == [403] * 3
    assert status(api, sec_fetch_site="cross-site") == 403
    mutation = 'mutation { createOrUpdateLineageNode(objectType: "t", objectId: "A") { node { mcon } } }'
    assert api.get("/graphql", query=mutation).status_code == 403
    assert api.get("/graphql", query="{ __typename }").json() == {"data": {"__typename": "Query"}}


def test_an_open_application_refuses_other_machines_whoever_hosts_it(sqlite_path):
    app = create_app(Settings(database=sqlite_path))
    with TestClient(app, base_url="http://localhost", client=("192.0.2.1", 1)) as http:
        assert status(Api(http)) == 403
    with TestClient(app) as http:
        assert status(Api(http)) == 200
    assert "lifespan" in TestClient(app).post("/graphql", json=PING).json()["message"]


def test_a_key_goes_in_either_form_and_only_its_hash_is_stored(api):
    key = api.new_key()
    assert len(key["secret"]) == 56
    assert status(api, x_mcd_id=key["id"], x_mcd_token=key["secret"]) == 200
    assert status(api, authorization=f"bearer {key['secret']}", host="lineage.example") == 200
    assert [status(api), status(api, x_mcd_id="other", x_mcd_token=key["secret"])] == [401, 401]
    assert key["secret"] not in str(api.stored("SELECT * FROM api_keys"))


def test_a_refusal_has_a_message_and_no_errors_array(api):
    reader = api.using(api.new_key("reader"))
    for client, code in ((api, 401), (reader, 403)):
        response = client.send('mutation { deleteLineageNode(mcon: "x") { nodesDeleted } }')
        assert (response.status_code, response.headers["content-type"]) == (code, "application/json")
        assert response.json().keys() == {"message", "code"}


def test_the_key_decides_the_account(api):
    bearer = f"Bearer {api.new_key()['secret']}"
    assert status(api, authorization=bearer, x_tenant_id=DEFAULT_ACCOUNT_ID.upper()) == 200
    assert status(api, authorization=bearer, x_tenant_id=WAREHOUSE) == 403
    assert (
        api.http.post(f"/graphql?tenantId={WAREHOUSE}", json=PING, headers={"authorization": bearer}).status_code == 403
    )


def test_two_accounts_see_and_change_nothing_of_each_other(api):
    ours, theirs = api.using(api.new_key()), api.using(api.new_key(account="other"))
    ours.graph("table/db:s.secret>B", producer="crm")
    node = ours.node("table/db:s.secret", properties=properties(owner="ann"))

    for name in (node["mcon"], node["nodeId"], "secret"):
        assert theirs.find(name) is None
    with pytest.raises(Refused, match=r"no asset is called 'secrets'$"):
        theirs.downstream("secrets")
    assert theirs.query("query ($m: String) { getTable(mcon: $m) { mcon } }", m=node["mcon"]) is None
    assert theirs.query("{ expiringLineage { nodes { mcon } edges { edgeId } } }") == {"nodes": [], "edges": []}
    assert theirs.delete(node["mcon"])["objectsDeleted"] == 0
    same_place = {"objectType": "table", "objectId": "db:s.secret", "resourceId": node["resourceId"]}
    assert theirs.delete_edge(same_place, "B") == 0
    theirs.node(same_place, properties=properties(owner="eve"))
    assert theirs.bulk(producer="crm", replace=True)["edgesRetired"] == 0

    assert (ours.downstream("secret"), ours.find("secret", "owners")) == ({"B": 1}, {"owners": ["ann"]})
    assert theirs.downstream("secret") == {}


def test_keys_take_effect_on_a_running_server_which_never_opens_again(api, database_url):
    assert status(api) == 200
    key = create_key(database_url, "writer")
    assert [status(api), status(api, authorization=f"Bearer {key['secret']}")] == [401, 200]
    listing = succeed("keys", "list", "--database", database_url)
    assert key["id"] in listing
    assert key["secret"] not in listing
    succeed("keys", "revoke", key["id"], "--database", database_url)
    assert [status(api), status(api, authorization=f"Bearer {key['secret']}")] == [401, 401]
