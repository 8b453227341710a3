"""Every operation and route: with every role, from another account, and with bad input."""

import json
import re

import pytest
from graphql import parse
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_gql.server.graphql.root import schema
from tests.support.doors import (
    ALLOWED,
    DOORS,
    OPERATIONS,
    PUBLIC,
    READ,
    ROUTES,
    furnish,
    ids_for,
    is_refused,
    knock,
    rule_for,
)

SECRET = "CONFIDENTIAL"
TABLES = ["nodes", "node_claims", "node_facts", "edges", "edge_columns", "resources", "resource_names", "rules"]


def has_succeeded(response):
    return response.is_success and '"errors":' not in response.text


def test_every_operation_and_route_is_listed(api):
    fields = {parse(document).definitions[0].selection_set.selections[0].name.value for document, _ in OPERATIONS}
    assert fields == {*schema.query_type.fields, *schema.mutation_type.fields}
    served = {
        (method, route.path_format)
        for route in api.http.app.routes
        for method in getattr(route, "methods", None) or ["GET"]
    }
    keyed = {f"{method} {path}" for method, path in served if method != "HEAD" and path not in PUBLIC}
    assert keyed == {"GET /graphql", "POST /graphql", *(route for route, _, _ in ROUTES)}


@pytest.mark.slow
def test_each_role_may_do_just_what_it_is_for(api, webhook):
    callers = {role: api.using(api.new_key(role)) for role in ("admin", "writer", "reader", "ingest")}
    mcon = furnish(callers["admin"])
    for route, sent, need in DOORS:
        assert knock(api, route, sent, "MCON").status_code == 401, (route, sent)
        for role, caller in callers.items():
            ids = ids_for(callers["admin"], sent, webhook.url)
            key_id = api.new_key("ingest")["id"] if "KEY_ID" in str(sent) else "none"
            response = knock(caller, route, sent, mcon, key_id, rule=rule_for(callers["admin"], sent), **ids)
            is_right = has_succeeded(response) if role in ALLOWED[need] else is_refused(response, need)
            assert is_right, (role, route, sent, response.text)
            if need != READ and role in ALLOWED[need]:  # the call may have removed something
                mcon = furnish(callers["admin"])


def test_another_accounts_admin_sees_and_changes_nothing(api, webhook):
    ours, theirs = api.using(api.new_key()), api.using(api.new_key(account="other"))
    mcon = furnish(ours, SECRET)
    made = ours.query(
        f'mutation {{ createIntegrationKey(description: "{SECRET}", scope: Ingestion) {{ key {{ id }} }} }}'
    )

    def our_state():
        return (
            ours.get("/api/v1/dump").text,
            ours.query("{ lineageKeys { revokedAt } }"),
            ours.query("{ lineageSubscriptions { name } }"),
        )

    for route, sent, _ in DOORS:
        ids = ids_for(ours, sent, webhook.url, SECRET)
        rule, before = rule_for(ours, sent, SECRET), our_state()
        response = knock(theirs, route, sent, mcon, made["key"]["id"], rule=rule, **ids)
        downloads = [theirs.http.get(url).text for url in re.findall(r'http://[^"]+/downloads/[^"]+', response.text)]
        assert response.status_code < 500, (route, sent)
        assert SECRET not in "".join([response.text, *downloads]), (route, sent)
        assert our_state() == before, (route, sent)
    assert webhook.messages == []


odd_text = st.text(max_size=8) | st.sampled_from(
    [
        "",
        " ",
        "\0",
        "\ud800",
        "a++b",
        "'; --",
        "%",
        '"',
        "\\",
        "x" * 3000,
        "İ" * 1000,
        "MCON++a",
        "-1",
        "9" * 30,
        "\U0010ffff",
    ]
)
odd_values = odd_text | st.sampled_from([None, True, -1, 2**63, 1e308, [], {}, [None], [[]], {"\0": 1}])


def places_in(value, path=()):
    yield path
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield from places_in(value[key], (*path, key))


def with_value(value, path, new):
    if not path:
        return new
    changed = value.copy()
    changed[path[0]] = with_value(value[path[0]], path[1:], new)
    return changed


@st.composite
def spoilt(draw, sent):
    if isinstance(sent, dict) and "query" in sent and (strings := list(re.finditer(r'"[^"]*"', sent["query"]))):
        found = draw(st.sampled_from(strings))
        return {"query": sent["query"][: found.start()] + json.dumps(draw(odd_text)) + sent["query"][found.end() :]}
    return with_value(sent, draw(st.sampled_from(list(places_in(sent)))), draw(odd_values))


def test_odd_input_never_gives_a_500_or_a_partial_write(api):
    admin = api.using(api.new_key())
    everything = " UNION ALL ".join(f"SELECT count(*) FROM {table}" for table in TABLES)

    mcon, before = furnish(admin), api.stored(everything)

    @settings(max_examples=6)
    @given(st.data())
    def try_door(route, sent, need, data):
        nonlocal mcon, before
        entity = data.draw(st.none() | odd_text) if "{entityId}" in route else None
        response = knock(admin, route, data.draw(spoilt(sent)), mcon, entity=entity)
        assert response.status_code < 500
        assert "INTERNAL" not in response.text
        if has_succeeded(response) and need != READ:
            mcon, before = furnish(admin), api.stored(everything)
        else:
            assert api.stored(everything) == before

    for door in DOORS:
        try_door(*door)


def test_a_malformed_body_is_400_at_every_route(api):
    bodies = [
        b"",
        b"null",
        b"5",
        b'"x"',
        b"{",
        b"\xff\xfe",
        b"1" * 5000,
        b"[" * 2000 + b"]" * 2000,
        b'{"a": "\\ud800"}',
    ]
    for path in {route.removeprefix("POST ") for route, _, _ in DOORS if route.startswith("POST")}:
        for body in bodies:
            for encoding in ("identity", "gzip"):
                response = api.http.post(path, content=body, headers={"Content-Encoding": encoding})
                assert response.status_code == 400, (path, body[:20], response.text)
