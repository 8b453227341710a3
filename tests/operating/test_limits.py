"""Each limit, at each door that it concerns. The refusal names the setting."""

import gzip
import json
import re
import tracemalloc

import pytest

from tests.support.doors import DOORS, furnish, knock

POSTS = sorted({route.removeprefix("POST ") for route, _, _ in DOORS if route.startswith("POST")})
WRITES = ["createOrUpdateLineageNode", "createOrUpdateLineageEdge", "bulkCreateOrUpdateLineage"]
INGESTS = ["/api/v1/lineage", "/api/v1/lineage/batch", "/ingest/v1/lineage", "/ingest/v1/metadata", "/api/v1/import"]
WALKS = ["downstream", "impact", "getTableLineageV2", "getDigraph", "/v1/lineage/entity/{entityId}/downstream"]
WALKS += ["/api/v1/lineage/visualization/impact-analysis"]


def door(name):
    return next(
        (r, sent) for r, sent, _ in DOORS if r.split()[1] == name or re.search(rf"{{ {name}\b", json.dumps(sent))
    )


@pytest.mark.parametrize(
    ("limit", "value", "doors"),
    [
        ("max_type_bytes", 2, WRITES + INGESTS),
        ("max_bulk_items", 1, ["bulkCreateOrUpdateLineage", *INGESTS[:3], "/api/v1/import"]),
        ("max_sql_bytes", 10, ["extractLineageFromSql", "/ingest/v1/querylogs"]),
        ("max_page_size", 2, ["/v1/lineage/entity/{entityId}/downstream"]),
        ("max_walked_nodes", 1, WALKS),
        ("max_read_seconds", 1e-9, WALKS),
        ("max_query_depth", 2, ["downstream"]),
        ("max_query_tokens", 5, ["downstream"]),
    ],
)
def test_a_limit_holds_at_its_doors(api, start, limit, value, doors):
    mcon, limited = furnish(api), start(**{limit: value})
    for name in doors:
        assert f"LINEAGE_GQL_{limit.upper()}" in knock(limited, *door(name), mcon).text, name


def test_long_names_are_refused_at_every_door_that_writes(api):
    for name in WRITES + INGESTS:
        route, sent = door(name)
        text = json.dumps(sent)
        for short in ('"t"', '"j"', "db:s.t"):
            text = text.replace(short, short.replace(short.strip('"'), "x" * 2049))
        assert "LINEAGE_GQL_MAX_NAME_BYTES" in knock(api, route, json.loads(text), "").text, name
    assert api.count("nodes") == 0


def test_large_bodies_and_gzip_bombs_are_413_at_every_door(start):
    api, bomb = start(max_body_bytes=1_000_000), gzip.compress(b" " * 100_000_000, 1)
    tracemalloc.start()
    for path in POSTS:
        sent = [
            api.http.post(path, content=b" " * 1_000_001),
            api.http.post(path, content=iter([b" " * 600_000] * 2)),
            api.http.post(path, content=bomb, headers={"Content-Encoding": "gzip"}),
        ]
        assert [(r.status_code, "LINEAGE_GQL_MAX_BODY_BYTES" in r.json()["message"]) for r in sent] == [(413, True)] * 3
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000_000


@pytest.mark.slow
def test_a_thousand_aliases_pass_but_share_one_budget(start):
    api = start(max_walked_nodes=5000)
    api.graph("small>leaf " + " ".join(f"big>n{n}" for n in range(50)))

    def aliased(count, root):
        return api.send(
            "{" + " ".join(f'a{n}: downstream(asset: "{root}") {{ totalNodes }}' for n in range(count)) + "}"
        )

    assert "errors" not in aliased(1000, "small").json()
    assert "LINEAGE_GQL_MAX_QUERY_ALIASES" in aliased(1001, "small").text
    assert "LINEAGE_GQL_MAX_WALKED_NODES" in aliased(1000, "big").text


def test_fragments_and_repeats_cannot_multiply_a_document(api):
    doubling = " ".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(40))
    assert "MAX_QUERY_ALIASES" in api.send(f"{{ ...f0 }} {doubling} fragment f40 on Query {{ a: __typename }}").text
    assert "more than 50 times" in api.send("{" + 'a: lineageNode(asset: "x") { mcon } ' * 450 + "}").text


def test_the_default_page_gives_way_to_a_smaller_limit(start):
    api = start(max_page_size=1)
    api.graph("A>B A>C")
    assert (len(api.walk("A")["nodes"]), api.walk("A")["truncated"]) == (1, True)


def test_a_logged_query_over_the_limit_is_unparsed_and_the_rest_of_its_push_is_stored(api):
    def query(source, size):
        return {"query_text": f"insert into db.s.t select a from db.s.{source} -- é".ljust(size - 1, "x")}

    events = [query("over", 2**20 + 1), query("exact", 2**20), query("small", 0)]
    resource = {"uuid": "11111111-1111-4111-8111-111111111111", "log_type": "snowflake"}
    answer = api.http.post("/ingest/v1/querylogs", json={"resource": resource, "events": events}).json()
    assert (answer["queries_received"], answer["queries_unparsed"]) == (3, 1)
    [warning] = [warning for warning in answer["warnings"] if "not read" in warning]
    assert (warning.startswith("events[0].query_text"), "LINEAGE_GQL_MAX_SQL_BYTES" in warning) == (True, True)
    assert api.upstream("db.s.t") == {"db:s.exact": 1, "db:s.small": 1}
