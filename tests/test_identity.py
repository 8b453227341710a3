import random
import string
from uuid import UUID, uuid5

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycarlo.common.mcon import MCONParser

from lineage_gql.errors import CannotStart
from lineage_gql.mcon import DEFAULT_ACCOUNT_ID, node_id
from tests.support.api import ODD_IDS, PAST, WAREHOUSE, Refused, ref

GET_TABLE = """query ($id: String, $dw: UUID, $mcon: String) {
  getTable(fullTableId: $id, dwId: $dw, mcon: $mcon) { mcon } }"""


def test_identifiers_are_the_same_on_every_fresh_database(api):
    node = api.node("table/db:s.t")
    assert node["mcon"] == f"MCON++{DEFAULT_ACCOUNT_ID}++99d57b47-105b-5ea4-bde1-808edb1bcf7b++table++db:s.t"
    assert node["nodeId"] == "a462dfbf-5a5d-573b-b657-4b827020320e"
    assert api.edge("A", "B")["edgeId"] == "a36aec82200e6ef5b6de27402f093f7c744868c5bda857493e2c116e1f3b2922"


def test_odd_ids_round_trip_and_pycarlo_parses_their_mcons(api):
    for odd in ODD_IDS:
        node = api.node({"objectType": "ML Model", "objectId": odd}, resourceId=WAREHOUSE.upper())
        parsed = MCONParser.parse_mcon(node["mcon"])
        assert (str(parsed.resource_id), parsed.object_type, parsed.object_id) == (WAREHOUSE, "ML Model", odd)
        assert [api.find(name)["mcon"] for name in (node["mcon"], node["nodeId"], odd)] == [node["mcon"]] * 3
        assert api.delete(node["mcon"])["nodesDeleted"] == 1


def test_relations_fold_case_and_other_types_do_not(api):
    assert api.node("TABLE/DB:S.ORDERS")["mcon"] == api.node("table/db:s.orders")["mcon"]
    assert api.node("job/Load")["mcon"] != api.node("job/load")["mcon"]


def test_an_edge_that_calls_a_view_a_table_finds_the_view(api):
    view = api.node("view/db:s.v", resourceId=WAREHOUSE)
    assert api.edge(ref("table/DB:S.V", resourceId=WAREHOUSE), "B")["source"]["mcon"] == view["mcon"]
    assert api.query(GET_TABLE, id="DB:S.V", dw=WAREHOUSE) == {"mcon": view["mcon"]}


def test_only_a_node_mutation_makes_twins_and_impact_warns_of_them(api):
    view, table = api.node("view/db:s.x"), api.node("table/db:s.x")
    assert api.edge("table/db:s.x", "B")["source"]["mcon"] == table["mcon"]
    assert api.edge("view/db:s.x", "C")["source"]["mcon"] == view["mcon"]
    [warning] = api.impact(table["mcon"])["warnings"]
    assert view["mcon"] in warning


def test_an_edge_passes_over_a_retired_twin(api):
    api.node("table/db:s.x", expireAt=PAST)
    view = api.node("view/db:s.x")
    assert api.edge("table/db:s.x", "B")["source"]["mcon"] == view["mcon"]


def test_a_missing_table_is_null_and_a_missing_argument_an_error(api):
    assert api.query(GET_TABLE, id="db:s.none", dw=WAREHOUSE) is None
    assert api.query(GET_TABLE, mcon=api.node("job/j")["mcon"]) is None
    with pytest.raises(Refused, match=r"BAD_INPUT.*dwId"):
        api.query(GET_TABLE, id="db:s.none")


def test_a_resource_given_by_id_and_name_is_then_known_by_either(api):
    both = api.node("A", resourceId=WAREHOUSE, resourceName="prod")
    assert api.node("A", resourceName="prod") == api.node("A", resourceId=WAREHOUSE) == both
    assert api.node("A", resourceId=WAREHOUSE, resourceName="unheard of")["resourceName"] == "prod"
    assert api.node("A")["resourceName"] == "default"


def test_a_name_that_belongs_to_another_resource_is_refused(api):
    api.node("A", resourceName="prod")
    with pytest.raises(Refused, match="BAD_INPUT: resourceName: 'prod' belongs to"):
        api.node("B", resourceId=WAREHOUSE, resourceName="prod")
    assert api.count("resources") == 1


def test_the_account_id_can_be_set_while_no_mcon_would_change(start):
    start()
    assert start(account_id=WAREHOUSE).node("A")["mcon"].startswith(f"MCON++{WAREHOUSE}++")
    assert start().find("A")["mcon"].startswith(f"MCON++{WAREHOUSE}++")
    with pytest.raises(CannotStart, match="already holds lineage"):
        start(account_id=DEFAULT_ACCOUNT_ID)


def test_an_asset_goes_by_each_of_its_names(api):
    mcon = api.node("table/db:sales.orders", name="All Orders")["mcon"]
    for name in [
        "DB:Sales.Orders",
        "db.sales.orders",
        "SALES.orders",
        "Orders",
        "all orders",
        mcon.replace("table", "VIEW"),
    ]:
        assert api.find(name) == {"mcon": mcon}, name
    assert [api.find(name) for name in ["order", "ales.orders", "other.sales.orders"]] == [None] * 3


def test_an_id_wins_over_a_bare_name_and_equals_are_ambiguous(api):
    first, second = api.node("table/a:s.orders")["mcon"], api.node("table/b:s.orders")["mcon"]
    with pytest.raises(Refused, match="AMBIGUOUS") as refusal:
        api.find("orders")
    assert f"{first}, {second}" in str(refusal.value)
    job = api.node("job/orders")["mcon"]
    assert api.find("orders") == {"mcon": job}


@pytest.mark.parametrize("typo", ["sales.ordrs", "prders", "db:sales.order"])
def test_an_unknown_asset_is_an_error_with_near_names(api, typo):
    api.graph("table/db:sales.orders>table/db:sales.customers")
    with pytest.raises(Refused, match=r"NOT_FOUND.*did you mean 'db:sales\.orders'"):
        api.downstream(typo)


def test_the_longest_id_is_stored_and_a_longer_one_refused(api):
    text = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=10_000))
    longest = {"objectType": text[:128], "objectId": text[:2048]}
    assert api.find(text[:2048]) is None
    assert api.node(longest, name=text[-2048:])["objectId"] == text[:2048]
    assert api.find(text[:2048]) == api.find(text[-2048:]) is not None
    with pytest.raises(Refused, match=r"LIMIT_EXCEEDED: objectId: 10,000 bytes .*LINEAGE_GQL_MAX_NAME_BYTES"):
        api.node(text)


def test_a_twin_never_answers_for_an_expired_node_and_a_revived_one_gets_its_edges(api):
    table = api.node("table/t", expireAt=PAST)["mcon"]
    api.node("view/t")
    with pytest.raises(Refused, match=r"NOT_FOUND.*expired at"):
        api.impact(table)
    api.bulk(nodes=[ref("table/t")], edges=[{"source": ref("table/t"), "destination": ref("X")}])
    assert api.downstream(table) == {"X": 1}


def test_a_batch_may_name_a_new_resource_both_ways(api):
    edge = api.edge(ref("A", resourceName="prod"), ref("B", resourceId=WAREHOUSE, resourceName="prod"))
    assert WAREHOUSE in edge["source"]["mcon"]


@given(st.text())
def test_a_node_id_is_a_uuid5_of_its_mcon(text):
    assert node_id(text) == str(uuid5(UUID("0f1b7c5e-52c4-4d0b-9d55-6c696e656167"), text))
