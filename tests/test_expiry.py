import time

import pytest

from tests.support.api import FOREVER, PAST, Refused, dangling_rows, mapped, properties, ref
from tests.support.processes import wait_until

EXPIRING = """query ($days: Int! = 7, $limit: Int! = 10) { expiringLineage(withinDays: $days, limit: $limit) {
  nodes { objectId } edges { destination { objectId } } hasNextPage } }"""


def test_lineage_with_no_expiry_lasts_seven_days(api, clock):
    assert api.edge("A", "B")["expireAt"] == clock.after(7)
    clock.advance(6.99)
    assert api.downstream("A") == {"B": 1}
    clock.advance(0.01)
    assert api.find("A") is None
    with pytest.raises(Refused, match=f"NOT_FOUND.*expired at {clock.now.year}-"):
        api.downstream("A")


def test_the_default_is_a_setting(start, clock):
    assert start(default_expiry_days=1).node("A")["expireAt"] == clock.after(1)


def test_the_default_never_shortens_and_an_explicit_expiry_always_wins(api, clock):
    for write in (lambda **given: api.node("A", **given), lambda **given: api.edge("B", "C", **given)):
        write(expireAt=clock.after(30))
        assert write(expireAt=None)["expireAt"] == clock.after(30)
        assert write(expireAt=clock.after(1))["expireAt"] == clock.after(1)
        assert write()["expireAt"] == clock.after(7)


def test_an_edge_keeps_its_ends_alive_unless_their_expiry_was_given(api, clock):
    api.node("default")
    api.node("given", expireAt=clock.after(1))
    edge = api.edge("default", "given", expireAt=clock.after(30))
    assert (edge["source"]["expireAt"], edge["destination"]["expireAt"]) == (clock.after(30), clock.after(1))
    clock.advance(2)
    assert api.edge("default", "given")["destination"]["expireAt"] == clock.after(28)


def test_no_producer_shortens_anothers_claim(api, clock):
    api.graph("A>B", producer="crm", expireAt=FOREVER)
    api.node("B", expireAt=clock.after(1))
    api.edge("A", "B", expireAt=PAST)
    clock.advance(2)
    assert api.downstream("A") == {"B": 1}


@pytest.mark.parametrize("how", ["deleted", "expired"])
def test_nothing_passes_through_a_node_that_is_gone(api, how):
    api.graph("A>J>B>C", expireAt=FOREVER)
    api.delete(api.find("J")["mcon"]) if how == "deleted" else api.node("J", expireAt=PAST)
    walk = api.walk("A")
    assert (walk["nodes"], walk["edges"], walk["totalNodes"], walk["totalEdges"]) == ([], [], 0, 0)
    assert not api.walk("A", maxDepth=0)["truncated"]
    assert api.impact("A")["assets"] == api.impact("A")["warnings"] == api.between("A", "C")["nodes"] == []
    assert api.find("A", "hasDownstreamNodes") == {"hasDownstreamNodes": False}

    api.node("J")
    assert api.find("J")
    assert api.downstream("A") == ({} if how == "deleted" else {"J": 1, "B": 2, "C": 3})


def test_impact_warns_of_lineage_that_lapsed_by_default_until_it_is_purged(api, clock):
    api.graph("A>kept", expireAt=FOREVER)
    api.graph("A>forgotten A>kept")
    api.graph("A>kept", producer="crm")
    api.graph("A>planned", expireAt=clock.after(1))
    clock.advance(8)
    [warning] = api.impact("A")["warnings"]
    assert warning.startswith("lineage to forgotten expired only because it was written without an expireAt")
    clock.advance(30)
    api.wait_for(api.database.purge)
    assert api.impact("A")["warnings"] == []


def test_the_purge_frees_rows_thirty_days_after_they_expire(api, clock, database_url):
    api.graph("A>B", expireAt=FOREVER)
    api.graph("A>C " + " ".join(f"C>n{n}" for n in range(600)), producer="crm", columns=mapped("a>b"))
    api.node("C", properties=properties(tier="gold"))
    clock.advance(36.9)
    assert api.wait_for(api.database.purge) == 0
    clock.advance(0.1)
    api.wait_for(api.database.purge)
    tables = ["nodes", "node_claims", "edges", "edge_columns", "node_facts"]
    assert [api.count(table) for table in tables] == [2, 2, 1, 0, 0]
    assert dangling_rows(database_url) == []


def test_a_node_retired_with_an_old_date_can_still_be_brought_back(api):
    api.graph("A>B", expireAt=FOREVER)
    api.node("B", expireAt=PAST)
    api.wait_for(api.database.purge)
    api.node("B")
    assert api.downstream("A") == {"B": 1}


def test_the_purge_runs_in_the_background(start, clock):
    api = start(purge_interval_seconds=0.05)
    api.graph("A>B")
    assert api.count("nodes") == 2
    clock.advance(40)
    wait_until(lambda: api.count("nodes") == 0)


def test_expiring_lineage_goes_by_the_longest_claim(api, clock):
    api.graph("A>soon", expireAt=clock.after(2))
    api.graph("A>later A>held", expireAt=clock.after(5))
    api.graph("A>held", producer="crm", expireAt=FOREVER)
    names = [{"objectId": "soon"}, {"objectId": "later"}]
    assert api.query(EXPIRING) == {"nodes": names, "edges": [{"destination": n} for n in names], "hasNextPage": False}
    assert api.query(EXPIRING, days=3)["nodes"] == names[:1]
    assert api.query(EXPIRING, limit=1)["hasNextPage"]


@pytest.fixture
def far_time_zone(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_times_are_read_alike_in_any_zone(api, far_time_zone):
    spellings = {
        "9999-12-31": "9999-12-31T00:00:00+00:00",
        "2231-05-06T07:08:09": "2231-05-06T07:08:09+00:00",
        "2231-05-06T07:08:09.000": "2231-05-06T07:08:09+00:00",
        "2231-05-06T07:08:09.120Z": "2231-05-06T07:08:09.120000+00:00",
        "2231-05-06T07:08:09.123456789Z": "2231-05-06T07:08:09.123456+00:00",
        "2231-05-06T17:08:09+10:00": "2231-05-06T07:08:09+00:00",
        "2231-05-06T07:08:09Z[Europe/London]": "2231-05-06T07:08:09+00:00",
        "9999-12-31T23:59:59-05:00": "9999-12-31T23:59:59+00:00",
        "0001-01-01T00:00:00+05:00": "0001-01-01T00:00:00+00:00",
    }
    assert {given: api.node("A", expireAt=given)["expireAt"] for given in spellings} == spellings


def test_impact_by_column_warns_of_a_lapsed_claim_beside_a_live_one(api, clock):
    api.graph("A>B", producer="crm", columns=mapped("a>a"), columnsComplete=True, expireAt=FOREVER)
    api.flow("A", "B", "b>b")
    clock.advance(8)
    assert "lineage to B expired" in api.impact("A", columns=["b"])["warnings"][-1]


def test_impact_still_warns_once_the_far_end_has_expired_too(api, clock):
    api.node("A", expireAt=FOREVER)
    api.edge("A", "B")
    api.edge("B", "C", expireAt=clock.after(10))
    clock.advance(11)
    assert "lineage to B expired" in api.impact("A")["warnings"][0]


def test_declared_columns_lapse_with_their_claim_and_properties_with_their_node(api, clock):
    api.node("A", expireAt=FOREVER)
    api.bulk(nodes=[{**ref("A"), "columns": [{"name": "old"}], "properties": properties(owner="ann")}], producer="crm")
    clock.advance(8)
    assert api.find("A", "columns { name } owners") == {"columns": [], "owners": ["ann"]}


def test_a_replica_whose_clock_is_behind_sees_a_retirement(api, clock):
    api.graph("A>B", producer="crm")
    api.bulk(producer="crm", replace=True)
    clock.advance(-1 / 86_400)
    assert api.find("A") is None
