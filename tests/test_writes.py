import asyncio

import pytest

from lineage_gql.errors import BadInput
from lineage_gql.model.batch import Batch, EdgeWrite, NodeWrite, ResourceRef
from lineage_gql.model.entities import Property
from tests.support.api import PAST, Refused, dangling_rows, edges, properties, ref, stored
from tests.support.repositories import asset, write, write_together

PROPERTIES = "properties { propertyName propertyValue }"


def test_an_upsert_changes_only_what_it_names(api):
    api.node("A", name="First", properties=properties(tier="gold", team="x"))
    api.node("A", name=None, properties=[None, *properties(team="y")])
    api.node("A", properties=None)
    assert api.find("A", f"displayName {PROPERTIES}") == {
        "displayName": "First",
        "properties": properties(team="y", tier="gold"),
    }


def test_owners_are_the_union_over_producers(api):
    api.node("A", properties=properties(Owner="ann, bo,"))
    api.bulk(nodes=[{**ref("A"), "properties": properties(Owner="cy")}], producer="crm")
    assert api.find("A", "owners") == {"owners": ["ann", "bo", "cy"]}


def test_the_latest_value_of_a_property_shows_and_no_producer_loses_its_own(api):
    for producer, tier in [("api", "gold"), ("crm", "silver"), ("api", "gold"), ("crm", "silver")]:
        api.bulk(nodes=[{**ref("A"), "properties": properties(tier=tier)}], producer=producer)
        assert api.find("A", PROPERTIES) == {"properties": properties(tier=tier)}
    api.bulk(nodes=[ref("A")], producer="crm", replace=True)
    assert api.find("A", PROPERTIES) == {"properties": properties(tier="gold")}


def test_an_edge_is_listed_once_however_many_claim_it(api):
    api.graph("A>B", producer="crm")
    assert api.edge("A", "B")["producers"] == ["api", "crm"]
    api.edge("A", "B", edgeType="MODIFIES")
    assert [edge["edgeType"] for edge in api.walk("A")["edges"]] == ["IS_DOWNSTREAM", "MODIFIES"]


def test_a_snapshot_retires_only_its_own_producers_claims(api):
    api.graph("A>B A>C A>D", producer="crm")
    api.graph("A>C")
    assert api.graph("A>B", producer="crm", replace=True) == {"nodesWritten": 0, "edgesWritten": 1, "edgesRetired": 2}
    assert api.downstream("A") == {"B": 1, "C": 1}
    assert api.find("D") is None
    assert api.impact("A")["warnings"] == []


def test_the_shared_producer_cannot_replace(api):
    with pytest.raises(Refused, match="BAD_INPUT: replace: needs a producer other than 'api'"):
        api.graph("A>B", replace=True)


def test_a_batch_is_all_or_nothing(api):
    with pytest.raises(Refused, match=r"BAD_INPUT: edges\[1\]\.destination\.objectId: must not be empty"):
        api.bulk(edges=[*edges("A>B"), {"source": ref("B"), "destination": ref(" ")}])
    assert api.count("nodes") == 0


def test_a_batch_may_name_an_edge_twice(api):
    assert api.graph("A>B A>B")["edgesWritten"] == api.count("edges") == 1


def test_a_large_batch_adds_up_across_its_chunks(api):
    fan = edges(" ".join(f"hub>n{n}" for n in range(6000)), expireAt="2999-01-01")
    assert api.bulk(edges=[*fan, *edges("hub>n0")])["edgesWritten"] == 6000
    assert api.edge("hub", "n0")["expireAt"].startswith("2999")


def test_deleting_counts_the_edges_that_a_reader_saw(api):
    api.graph("A>J>B J>J J>C J>D")
    api.graph("A>J", producer="crm")
    api.edge("J", "C", expireAt=PAST)
    api.node("D", expireAt=PAST)
    mcon = api.node("J", properties=properties(tier="gold"))["mcon"]
    assert api.delete(mcon) == {"objectsDeleted": 4, "nodesDeleted": 1, "edgesDeleted": 3}
    assert api.delete(mcon) == {"objectsDeleted": 0, "nodesDeleted": 0, "edgesDeleted": 0}
    assert api.count("edges") == api.count("node_facts") == 0
    with pytest.raises(Refused, match="BAD_INPUT: mcon: 'J' is not an MCON"):
        api.delete("J")


def test_deleting_an_edge_removes_every_claim_of_the_type_asked(api):
    api.graph("A>B", producer="crm")
    for edge_type in ("IS_DOWNSTREAM", "MODIFIES", "IS_READ_BY"):
        api.edge("A", "B", edgeType=edge_type)
    assert [api.delete_edge("A", "B", "IS_DOWNSTREAM"), api.delete_edge("A", "B"), api.delete_edge("A", "Z")] == [
        1,
        2,
        0,
    ]
    assert api.downstream("A") == {}


def test_aliased_mutations_each_see_their_own_write_and_fail_alone(api):
    call = """createOrUpdateLineageNode(objectType: "{}", objectId: "A",
      properties: [{{propertyName: "owner", propertyValue: "{}"}}])"""
    calls = {"a": ("t", "ann"), "b": ("++", "x"), "c": ("t", "bo")}
    fields = " ".join(f"{alias}: {call.format(*given)} {{ node {{ owners }} }}" for alias, given in calls.items())
    body = api.send(f"mutation {{ {fields} }}").json()
    assert body["data"] == {"a": {"node": {"owners": ["ann"]}}, "b": None, "c": {"node": {"owners": ["bo"]}}}
    assert [error["path"] for error in body["errors"]] == [["b"]]


async def test_a_write_that_shares_a_commit_fails_alone(database, database_url):
    await write(database, nodes=[NodeWrite(asset("first", ResourceRef(name="prod")))])
    clash = ResourceRef("11111111-2222-4333-8444-555555555555", "prod")
    batches = [Batch("api", [NodeWrite(asset(f"n{n}", clash if n == 7 else None))]) for n in range(16)]
    results = await write_together(database, batches)
    assert [n for n, result in enumerate(results) if isinstance(result, BadInput)] == [7]
    assert stored(database_url, "SELECT count(*) FROM nodes") == [(16,)]


async def test_sixteen_writers_upsert_the_same_edges_in_opposite_orders(database, database_url):
    chain = [EdgeWrite(asset(f"n{n}"), asset(f"n{n + 1}")) for n in range(300)]

    async def writer(replica, number):
        mark = NodeWrite(asset("n0"), properties=[Property(f"writer{number}", "yes")])
        await write(replica, nodes=[mark], edges=chain[:: 1 if number % 4 < 2 else -1])

    async with type(database)(database.settings, database.clock) as other:
        await asyncio.gather(*(writer([database, other][number % 2], number) for number in range(16)))
    counts = "SELECT (SELECT count(*) FROM nodes), (SELECT count(*) FROM edges), (SELECT count(*) FROM node_facts)"
    assert stored(database_url, counts) == [(301, 300, 16)]


async def test_an_edge_written_while_its_end_is_deleted_never_dangles(database, database_url):
    account = await database.keys.account()
    async with type(database)(database.settings, database.clock) as other:
        for _ in range(20):
            async with other.repository(account) as repository:
                [end] = (await repository.write([Batch("api", [NodeWrite(asset("B"))])], returning=True)).nodes
                _, deleted = await asyncio.gather(
                    write(database, edges=[EdgeWrite(asset("A"), asset("B"))]), repository.delete_node(end.mcon)
                )
            assert deleted.nodes_deleted == 1
            assert dangling_rows(database_url) == []
