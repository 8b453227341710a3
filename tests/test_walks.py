import json
import subprocess

import pytest

from lineage_gql.model.batch import NodeWrite
from tests.support.api import Refused, arrows, depths, mapped
from tests.support.repositories import asset, write


def test_a_cycle_lists_each_node_once_and_every_edge(api):
    api.graph("A>B>C>A")
    walk = api.walk("A")
    assert (depths(walk), arrows(walk)) == ({"B": 1, "C": 2}, ["A>B", "B>C", "C>A"])


def test_upstream_edges_still_point_downstream(api):
    api.graph("A>B>C")
    walk = api.walk("C", "upstream")
    assert (depths(walk), arrows(walk)) == ({"B": 1, "A": 2}, ["A>B", "B>C"])


def test_a_node_is_never_its_own_dependant(api):
    api.graph("T>J>T T>T T>U")
    assert api.downstream("T") == {"J": 1, "U": 1}
    assert api.upstream("T") == {"J": 1}
    assert arrows(api.walk("T")) == ["J>T", "T>J", "T>T", "T>U"]
    assert [asset["objectId"] for asset in api.impact("T")["assets"]] == ["J", "U"]
    assert depths(api.between("T", "T")) == {"J": 1}


def test_thirty_diamonds_cost_their_nodes_not_their_paths(api):
    api.graph(" ".join(f"n{n}>l{n}>n{n + 1} n{n}>r{n}>n{n + 1}" for n in range(30)))
    walk = api.walk("n0")
    assert (walk["totalNodes"], walk["totalEdges"], walk["actualDepth"]) == (90, 120, 60)
    assert len(api.between("n0", "n30")["edges"]) == 120
    assert len(api.impact("n0")["assets"][-1]["path"]) == 61


def test_between_has_every_route_and_nothing_beside_them(api):
    api.graph("A>B>D A>C>D A>aside other>D D>beyond")
    assert arrows(api.between("A", "D")) == ["A>B", "A>C", "B>D", "C>D"]
    assert api.between("D", "A") == {"nodes": [], "edges": []}


def test_between_walks_only_the_smaller_side(start):
    api = start(max_walked_nodes=100)
    api.graph("hub>mid>leaf " + " ".join(f"hub>n{n}" for n in range(200)))
    assert depths(api.between("hub", "leaf")) == {"mid": 1, "leaf": 2}


def test_five_thousand_parents_are_all_listed_or_the_answer_says_not(api):
    api.graph(" ".join(f"p{n}>T" for n in range(5000)) + " origin>p0", columns=mapped("a>b"))
    assert [len(api.upstream("T")), api.walk("T", "upstream")["truncated"]] == [5001, False]
    assert api.walk("T", "upstream", limit=4000)["truncated"]
    assert api.walk("T", "upstream", maxDepth=1)["truncated"]
    assert not api.walk("T", "upstream", maxDepth=2)["truncated"]


def test_pages_add_up_to_the_whole(api):
    api.graph("A>B>C>A A>D>C>E B>D")
    whole, pages = api.walk("A"), [api.walk("A", limit=3, offset=offset) for offset in (0, 3)]
    assert [node for page in pages for node in page["nodes"]] == whole["nodes"]
    assert sorted(arrow for page in pages for arrow in arrows(page)) == arrows(whole)
    assert [(page["hasNextPage"], page["truncated"], page["totalEdges"]) for page in pages] == [
        (True, True, 7),
        (False, True, 7),
    ]


def test_a_type_filter_hides_nodes_but_the_walk_passes_through(api):
    api.graph("A>job/J>table/t>dashboard/D")
    walk = api.walk("A", objectTypes=["Dashboard"])
    assert (depths(walk), arrows(walk), walk["totalNodes"], walk["truncated"]) == ({"D": 3}, ["t>D"], 1, False)


def test_an_unknown_root_is_an_error_unlike_a_root_with_no_dependants(api):
    api.node("A")
    assert api.downstream("A") == {}
    for ask in (api.downstream, api.upstream, api.impact, lambda name: api.between("A", name)):
        with pytest.raises(Refused, match="NOT_FOUND"):
            ask("nothing")


def test_each_read_on_either_replica_shows_the_last_write(start):
    one, other = start(), start()
    one.node("A")
    assert other.downstream("A") == {}
    one.edge("A", "B")
    assert other.downstream("A") == {"B": 1}
    other.delete_edge("A", "B")
    assert one.downstream("A") == {}


async def test_one_request_sees_one_moment(database):
    await write(database, nodes=[NodeWrite(asset("A"))])
    async with database.repository(await database.keys.account()) as repository:
        assert await repository.finder.find("A")
        await write(database, nodes=[NodeWrite(asset("B"))])
        assert await repository.finder.find("B") is None


def test_a_large_answer_is_compressed_for_a_client_that_accepts_it(api):
    api.graph(" ".join(f"A>n{n}" for n in range(500)))
    sent = {"query": '{ downstream(asset: "A") { nodes { mcon } } }'}
    answers = [api.http.post("/graphql", json=sent, headers={"Accept-Encoding": e}) for e in ("gzip", "identity")]
    assert [answer.headers.get("content-encoding") for answer in answers] == ["gzip", None]
    assert answers[0].json() == answers[1].json()


def test_a_long_list_is_sent_in_pieces_except_to_a_client_that_knows_no_chunks(serve):
    server, names = serve(), [f"n{n}\\u0000" for n in range(6001)]
    server.api.graph(" ".join(f"A>{name}" for name in names))
    sent = {"query": '{ downstream(asset: "A", limit: 9000) { nodes { objectId } totalNodes edges { edgeType } } }'}
    nodes, edges = [{"objectId": name} for name in names], [{"edgeType": "IS_DOWNSTREAM"}] * len(names)
    expected = {"data": {"downstream": {"nodes": nodes, "totalNodes": len(names), "edges": edges}}}
    for encoding in ("gzip", "identity"):
        answer = server.api.http.post("/graphql", json=sent, headers={"Accept-Encoding": encoding})
        assert (answer.json(), answer.headers["transfer-encoding"]) == (expected, "chunked")
        assert answer.headers.get("content-encoding", "identity") == encoding
    old = subprocess.check_output(["curl", "-s", "--http1.0", "--raw", f"{server.url}/graphql", "-d", json.dumps(sent)])
    assert json.loads(old) == expected


def test_an_edges_confidence_is_loaded_however_it_is_selected(api):
    api.graph("A>B", confidence=0.5)
    document = """query ($yes: Boolean!) { downstream(asset: "A") { edges { source ...more @include(if: $yes) } } }
      fragment more on LineageLink { ... on LineageLink { sure: confidence @include(if: $yes) } }"""
    assert api.query(document, yes=True)["edges"][0]["sure"] == 0.5


def test_edges_come_in_the_order_of_the_walk_and_once_however_many_claim_them(api):
    api.graph("C>D B>C A>B A>C")
    api.graph("A>B B>C", producer="crm")
    for root, way, expected in [("A", "downstream", "AC AB CD BC"), ("D", "upstream", "CD BC AC AB")]:
        found = api.query(f'{{ {way}(asset: "{root}") {{ totalEdges edges {{ source destination }} }} }}')
        assert [edge["source"][-1] + edge["destination"][-1] for edge in found["edges"]] == expected.split()
        assert found["totalEdges"] == 4
