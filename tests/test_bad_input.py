import json

import pytest

from lineage_gql.repository.reading.finder import Finder
from tests.support.api import EDGE, NODE, WALK, properties, ref

A = ref("A")
DOWNSTREAM = WALK.replace("DIRECTION", "downstream")
MALFORMED_BODIES = [
    b"",
    b"null",
    b"5",
    b'"x"',
    b"[]",
    b"{",
    b"\xff\xfe",
    b"1" * 5000,
    b"[" * 2000 + b"]" * 2000,
    b'{"query": 5}',
    b'{"query": ""}',
    b'{"query": "{ __typename }", "variables": []}',
    b'{"query": "{ __typename }", "operationName": 5}',
    b'{"query": "{ __typename }", "variables": {"x": NaN}}',
    b'{"query": "{ __typename \\ud800 }"}',
]
BAD_VALUES = [
    (NODE, {**A, "objectId": ""}, "objectId: must not be empty"),
    (NODE, {**A, "objectType": "a++b"}, "objectType: must not contain '++'"),
    (NODE, {**A, "objectType": "+a"}, "objectType: must not contain '++'"),
    (NODE, {**A, "objectType": "t" * 129}, "LINEAGE_GQL_MAX_TYPE_BYTES"),
    (NODE, {**A, "name": "é" * 1025}, "name: 2,050 bytes"),
    (NODE, {**A, "name": "a\0"}, "name: must not contain a NUL"),
    (NODE, {**A, "properties": properties(p="\ud800")}, "must not contain a lone surrogate: line 1 column "),
    (NODE, {**A, "resourceId": "<warehouse-uuid>"}, "'<warehouse-uuid>' is not a UUID"),
    (NODE, {**A, "resourceId": 5}, "$resourceId"),
    (NODE, {**A, "expireAt": "next week"}, "'next week' is not an ISO 8601 time"),
    (EDGE, {"source": A, "destination": {**A, "objectType": ""}}, "destination.objectType: must not be empty"),
    (EDGE, {"source": A, "destination": A, "confidence": 1.5}, "confidence: must be from 0 to 1"),
    (EDGE, {"source": A, "destination": A, "edgeType": "FEEDS"}, "$edgeType"),
    (DOWNSTREAM, {"asset": "a\0"}, "asset: must not contain a NUL"),
    ('{ lineageNode(asset: "a\\u0000") { mcon } }', {}, "asset: must not contain a NUL"),
    ('{ lineageNode(asset: "a\0") { mcon } }', {}, "must not contain a NUL"),
    ("{ expiringLineage(limit: 100001) { hasNextPage } }", {}, "LINEAGE_GQL_MAX_PAGE_SIZE"),
    ("{ expiringLineage(offset: -1) { hasNextPage } }", {}, "offset: must not be negative"),
    ("{ expiringLineage(withinDays: -1) { hasNextPage } }", {}, "withinDays: must not be negative"),
    ("query ($n: Int) { expiringLineage(limit: $n) { hasNextPage } }", {"n": None}, "limit"),
    ("{ downstram }", {}, "Did you mean 'downstream'"),
    ("{ unclosed", {}, "Syntax Error"),
    ("query A { __typename } query B { __typename }", {}, "operationName"),
    ("{ ...f } fragment f on Query { ...f }", {}, "Cannot spread fragment"),
    ("{" + "a {" * 3000 + "b" + "}" * 3001, {}, "LINEAGE_GQL_MAX_QUERY_DEPTH"),
]


def test_a_malformed_body_gets_400_and_a_code(api):
    for body in MALFORMED_BODIES:
        response = api.http.post("/graphql", content=body)
        assert (response.status_code, response.json()["errors"][0]["extensions"]) == (400, {"code": "BAD_INPUT"}), body


def test_a_bad_value_is_named_with_its_cause_and_writes_nothing(api):
    for document, variables, expected in BAD_VALUES:
        response = api.http.post("/graphql", content=json.dumps({"query": document, "variables": variables}))
        [error] = response.json()["errors"]
        assert expected in error["message"]
        assert error["extensions"]["code"] != "INTERNAL"
    assert api.count("nodes") == api.count("resources") == 0


def test_a_success_has_no_errors_key(api):
    assert api.send("{ __typename }").json() == {"data": {"__typename": "Query"}}


@pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)
def test_a_fault_of_ours_is_logged_but_not_shown(api, monkeypatch, caplog):
    async def fail(*_):
        raise RuntimeError("SELECT secret FROM somewhere")

    monkeypatch.setattr(Finder, "find", fail)
    [error] = api.send('{ lineageNode(asset: "A") { mcon } }').json()["errors"]
    assert (error["message"], error["extensions"]) == ("internal error", {"code": "INTERNAL"})
    assert "SELECT secret" in caplog.text
