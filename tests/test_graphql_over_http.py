"""The media type and the status of a GraphQL answer, by what the client accepts."""

JSON = "application/json"
OWN = "application/graphql-response+json"

# Each body, with its status as plain JSON and as GraphQL's own type.
NAMED = "query ($name: String!) { __type(name: $name) { name } }"
REQUESTS = [
    ({"query": "{ __typename }"}, 200, 200),
    ({"query": '{ downstream(asset: "missing") { totalNodes } }'}, 200, 200),
    ({"query": "{"}, 200, 400),
    ({"query": "{ missing }"}, 200, 400),
    ({"query": "{ __typename }", "operationName": "Missing"}, 200, 400),
    ({"query": NAMED, "variables": {"name": None}}, 200, 400),
    ({"query": NAMED, "variables": {"name": "\0"}}, 200, 400),
    ({"query": 1}, 400, 400),
]
GETS_JSON = [
    "",
    "*/*",  # curl, requests, httpx, aiohttp and our pages
    "application/json; charset=utf-8",  # sgqlc
    "multipart/mixed;boundary=graphql;subscriptionSpec=1.0,application/json",  # gql's subscriptions
    "application/*",
    "text/html",
    f"{JSON}, {OWN}",
    f"{OWN};q=0.5, {JSON}",
    f"{OWN}; q=0",
]
GETS_OWN = [OWN, f"{OWN}, {JSON}", f"{JSON};q=0.9, {OWN.upper()}; charset=utf-8", f"*/*, {OWN};q=x"]


def test_only_a_client_that_prefers_graphqls_own_type_gets_it_and_its_statuses(api):
    for body, json_status, own_status in REQUESTS:
        content = api.http.post("/graphql", json=body).content
        expected = dict.fromkeys(GETS_JSON, (json_status, JSON, content))
        expected |= dict.fromkeys(GETS_OWN, (own_status, f"{OWN}; charset=utf-8", content))
        answers = {accept: api.http.post("/graphql", json=body, headers={"Accept": accept}) for accept in expected}
        assert {
            accept: (r.status_code, r.headers["content-type"], r.content) for accept, r in answers.items()
        } == expected


def test_a_refusal_that_is_no_graphql_answer_stays_plain_json(api):
    response = api.http.get("/graphql", params={"query": "mutation { __typename }"}, headers={"Accept": OWN})
    assert (response.status_code, response.headers["content-type"]) == (403, JSON)
