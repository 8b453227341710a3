import json

from tests.support.api import WAREHOUSE, dangling_rows, places, properties, ref


def test_aliasing_merges_nodes_and_their_old_names_still_resolve(api, cli, database_url):
    in_dbt, in_events = (ref(f"{kind}/db:s.v", resourceName=name) for kind, name in (("view", "prod"), ("table", "sf")))
    api.flow("A", in_dbt, "a>x")
    api.flow("A", in_events, "b>x")
    api.flow(in_events, ref("only/there", resourceName="sf"), "x>y")
    old = api.node(in_events, name="Orders", properties=properties(owner="ann"))
    assert "Orders" not in api.downstream("A")

    cli("resources", "alias", "prod", "sf")
    kept = api.find("db.s.v", "mcon displayName owners resourceName")
    assert (kept["displayName"], kept["owners"], kept["resourceName"]) == ("Orders", ["ann"], "prod")
    assert [api.find(old[name]) for name in ("mcon", "nodeId")] == [{"mcon": kept["mcon"]}] * 2
    assert [places(api.trace("A", column)) for column in "ab"] == [{"db:s.v.x": 1, "there.y": 2}] * 2
    assert api.edge(in_events, "B")["source"]["mcon"] == kept["mcon"]

    assert api.delete(old["mcon"]) == {"objectsDeleted": 4, "nodesDeleted": 1, "edgesDeleted": 3}
    assert dangling_rows(database_url) == []


def test_an_alias_may_come_first_and_may_be_a_uuid(api, cli):
    cli("resources", "alias", "prod", WAREHOUSE)
    cli("resources", "alias", "prod", "sf")
    assert api.node("A", resourceId=WAREHOUSE) == api.node("A", resourceName="sf") == api.node("A", resourceName="prod")
    assert [(r["name"], r["aliases"]) for r in json.loads(cli("resources", "list", "--json"))] == [
        ("prod", [WAREHOUSE, "sf"])
    ]
