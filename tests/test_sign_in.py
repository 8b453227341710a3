"""People: signing in with a real provider, their sessions, and keys that expire or are their own."""

import json

import pytest

from lineage_gql import Settings, create_app
from lineage_gql.errors import CannotStart
from tests.support.api import Api, Refused
from tests.support.doors import ALLOWED, DOORS, SIGNED_IN, furnish, ids_for, is_refused, knock, rule_for
from tests.support.processes import create_key

WHO = "{ getUser { displayName role } }"
OWN_KEY = """mutation ($role: LineageRole, $expireAt: DateTime) {
  createPersonalKey(role: $role, name: "laptop", expireAt: $expireAt) { secret key { id role person expireAt } } }"""
REVOKE = "mutation ($id: String!) { revokeLineageKey(id: $id) { id } }"
AUTHORS = "{ lineageChanges { changes { node { objectId } author } } }"


@pytest.fixture
def api(start, provider):
    return start(**provider.settings())


def status(caller):
    return caller.send(WHO).status_code


def own_key(person, **arguments):
    made = person.query(OWN_KEY, **arguments)
    return made["key"], person.using({"id": made["key"]["id"], "secret": made["secret"]})


def test_only_the_named_groups_and_verified_domains_get_in(api, provider):
    assert status(api) == 401  # though no key was ever made
    people = {
        who: provider.sign_in(api, who) for who in ("ann", "root", "rita", "eve", "doubted", "unchecked", "lookalike")
    }
    assert {who: tuple(person.query(WHO).values()) for who, person in people.items() if person} == {
        "ann": ("ann@example.com", "writer"),
        "root": ("root@example.org", "admin"),
        "rita": ("rita@Example.com", "reader"),
    }


def test_an_address_that_the_provider_doubts_is_not_the_persons_name(api, provider):
    refusal = api.http.get(provider.callback_for(api, "doubted")).text
    assert "&lt;b&gt;Not Ann&lt;/b&gt; is in no group" in refusal


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"oidc_groups": (), "oidc_domains": ()}, "nobody could sign in"),
        ({"oidc_client_secret": None}, "needs LINEAGE_GQL_OIDC_CLIENT_SECRET too"),
        ({"oidc_groups": ("data",)}, "'data' is not NAME=reader"),
        ({"oidc_domains": ("example.com=ingest",)}, "is not NAME=reader"),
        ({"oidc_issuer": "http://login.example"}, "must be an https:// URL"),
        ({"oidc_scopes": "email,profile"}, "must hold openid"),
        ({"public_url": "lineage.example"}, "an http:// or https:// URL"),
    ],
)
def test_settings_that_could_not_work_stop_the_start(provider, change, cause):
    with pytest.raises(CannotStart, match=cause):
        create_app(Settings(**provider.settings(**change)))


def test_a_session_begins_on_one_replica_holds_on_another_and_expires(start, provider, clock):
    first, second = start(**provider.settings()), start(**provider.settings())
    callback = provider.callback_for(first, "ann", "?asset=orders")
    second.http.cookies = first.http.cookies
    response = second.http.get(callback, follow_redirects=False)
    assert response.headers["location"] == "http://127.0.0.1/?asset=orders"
    secret = response.cookies["lineage_gql_session"]
    assert secret not in str(first.stored("SELECT * FROM sessions"))
    ann = Api(first.http, {"cookie": f"lineage_gql_session={secret}"})
    clock.advance(0.49)
    assert status(ann) == 200
    clock.advance(0.02)
    assert status(ann) == 401
    first.wait_for(first.database.purge)
    assert first.count("sessions") == 0


def test_the_cookie_is_for_no_script_and_behind_tls_for_no_plain_request(start, provider):
    api = start(**provider.settings(public_url="https://127.0.0.1/lineage"))
    api.http.base_url = "https://127.0.0.1"
    callback = provider.callback_for(api, "ann", "//evil.example")
    response = api.http.get(callback.replace("/lineage/", "/"), follow_redirects=False)
    assert response.headers["location"] == "https://127.0.0.1/lineage///evil.example"
    [cookie] = (line for line in response.headers.get_list("set-cookie") if line.startswith("lineage_gql_session"))
    assert {"HttpOnly", "Secure", "SameSite=lax", "Max-Age=43200"} <= set(cookie.split("; "))


def test_a_callback_counts_only_once_and_in_the_browser_that_began_it(api, provider):
    callback, began = provider.callback_for(api, "ann"), dict(api.http.cookies)
    api.http.cookies.clear()
    assert api.http.get(callback).status_code == 400
    statuses = []
    for _ in range(2):
        api.http.cookies = began
        statuses.append(api.http.get(callback, follow_redirects=False).status_code)
    assert (statuses, api.count("sessions")) == ([303, 400], 1)


def test_a_provider_that_is_down_gives_a_page_that_says_so(start, provider):
    response = start(**provider.settings(oidc_issuer="http://127.0.0.1:1")).http.get("/auth/sign-in")
    assert (response.status_code, "cannot be reached" in response.text) == (502, True)


def test_another_site_cannot_write_or_sign_out_with_the_cookie(api, provider):
    ann = provider.sign_in(api, "ann")
    for sign in ({"origin": "http://127.0.0.1:9"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        from_there = Api(api.http, ann.headers | sign)
        assert [status(from_there), from_there.post("/auth/sign-out", None).status_code] == [403, 403]
    assert ann.get("/graphql", query="mutation { createPersonalKey { secret } }").status_code == 403
    own_page = Api(api.http, ann.headers | {"origin": "http://127.0.0.1"})
    assert [status(own_page), own_page.post("/auth/sign-out", None).status_code, status(ann)] == [200, 204, 401]


def test_a_change_of_the_settings_holds_for_sessions_at_once(api, start, provider):
    ann = provider.sign_in(api, "ann")
    assert Api(start(**provider.settings(oidc_groups=())).http, ann.headers).query(WHO)["role"] == "reader"
    assert status(Api(start(**provider.settings(oidc_groups=("x=admin",), oidc_domains=())).http, ann.headers)) == 401


@pytest.mark.slow
def test_a_person_may_do_just_what_a_key_of_their_role_may_and_make_their_own(api, provider, webhook):
    people = {
        role: provider.sign_in(api, who) for role, who in (("admin", "root"), ("writer", "ann"), ("reader", "rita"))
    }
    for route, sent, need in DOORS:
        for role, person in people.items():
            mcon, key_id = furnish(people["admin"]), own_key(person)[0]["id"]
            response = knock(
                person,
                route,
                sent,
                mcon,
                key_id,
                rule=rule_for(people["admin"], sent),
                **ids_for(people["admin"], sent, webhook.url),
            )
            if need in SIGNED_IN or role in ALLOWED[need]:
                assert (response.is_success, '"errors":' in response.text) == (True, False), (role, sent, response.text)
            else:
                assert is_refused(response, need), (role, route, sent)


def test_a_key_of_ones_own_has_no_more_than_ones_role_and_ends(api, provider, clock):
    ann = provider.sign_in(api, "ann")
    with pytest.raises(Refused, match="yours is writer, so your key cannot have the role admin"):
        own_key(ann, role="ADMIN")
    with pytest.raises(Refused, match="yours is reader"):
        own_key(provider.sign_in(api, "rita"), role="INGEST")
    with pytest.raises(Refused, match="lasts at most 90 days"):
        own_key(ann, expireAt=clock.after(91))
    key, script = own_key(ann)
    assert (key["role"], key["person"], key["expireAt"]) == ("WRITER", "ann@example.com", clock.after(90))
    with pytest.raises(Refused, match="only a person who has signed in"):
        own_key(script)
    clock.advance(89)
    assert status(script) == 200
    clock.advance(1)
    assert status(script) == 401


def test_a_person_sees_and_revokes_only_their_own_keys(api, provider):
    ann, rita, root = (provider.sign_in(api, who) for who in ("ann", "rita", "root"))
    (anns, anns_script), (ritas, ritas_script) = own_key(ann), own_key(rita)
    assert rita.query("{ lineageKeys { id } }") == [{"id": ritas["id"]}]
    assert len(root.query("{ lineageKeys { id } }")) == 2
    with pytest.raises(Refused, match="no key has the id"):
        rita.query(REVOKE, id=anns["id"])
    with pytest.raises(Refused, match="403"):
        rita.query('mutation { createPersonalKey { secret } deleteLineageNode(mcon: "x") { nodesDeleted } }')
    rita.query(REVOKE, id=ritas["id"])
    assert [status(anns_script), status(ritas_script)] == [200, 401]


def test_whoever_signs_in_with_a_lesser_role_loses_what_the_greater_gave(api, provider):
    ann = provider.sign_in(api, "ann")
    (_, writing), (_, reading) = own_key(ann), own_key(ann, role="READER")
    provider.describe("ann", email="ann@example.com", email_verified=True)
    provider.sign_in(api, "ann")
    assert [ann.query(WHO)["role"], status(writing), status(reading)] == ["reader", 401, 200]
    provider.describe("ann", email="ann@example.net")
    assert provider.sign_in(api, "ann") is None
    assert [status(ann), status(reading)] == [401, 401]


def test_an_admin_shuts_a_person_out(api, provider, cli):
    ann, rita = provider.sign_in(api, "ann"), provider.sign_in(api, "rita")
    _, script = own_key(ann)
    other_admin = api.using(api.new_key(account="other"))
    assert other_admin.query('mutation { revokePerson(person: "ann@example.com") { keysRevoked sessionsEnded } }') == {
        "keysRevoked": 0,
        "sessionsEnded": 0,
    }
    assert cli("keys", "revoke", "--person", "Ann@example.com") == "Ended 1 session, and revoked 1 key.\n"
    assert [status(ann), status(script), status(rita)] == [401, 401, 200]
    assert "nobody called 'anne'" in cli.fails("keys", "revoke", "--person", "anne")


def test_history_names_the_person_or_the_key_and_a_dump_keeps_that(api, provider, cli, tmp_path):
    ann = provider.sign_in(api, "ann")
    ann.node("by-hand")
    own_key(ann)[1].node("by-script")
    api.using(json.loads(cli("keys", "create", "--role", "writer", "--name", "nightly dbt", "--json"))).node("nightly")
    authors = {"by-hand": "ann@example.com", "by-script": "ann@example.com (laptop)", "nightly": "nightly dbt"}
    assert {change["node"]["objectId"]: change["author"] for change in ann.query(AUTHORS)["changes"]} == authors

    cli("export", "--history", tmp_path / "dump.jsonl")
    cli("import", "dump", tmp_path / "dump.jsonl", "--database", tmp_path / "copy.db")
    assert "api, by nightly dbt" in cli("changes", "--since", "1d", "--database", tmp_path / "copy.db")


def test_an_admin_manages_keys_through_a_server(server, database_url, cli_alone, monkeypatch):
    monkeypatch.setenv("LINEAGE_GQL_KEY", create_key(database_url, "admin")["secret"])
    elsewhere = create_key(database_url, "admin", "--account", "other")
    url = "--url", server.url
    made = json.loads(
        cli_alone("keys", "create", "--role", "writer", "--expires", "30d", "--name", "ci", "--json", *url)
    )
    [_, listed] = json.loads(cli_alone("keys", "list", "--json", *url))
    assert (listed["description"], listed["expires"], status(server.api.using(made))) == ("ci", made["expires"], 200)
    assert "no key has the id" in cli_alone.fails("keys", "revoke", elsewhere["id"], *url)
    assert "is not a length of time" in cli_alone.fails("keys", "create", "--role", "reader", "--expires", "30", *url)

    with monkeypatch.context() as patched:
        patched.setenv("LINEAGE_GQL_KEY", made["secret"])
        assert "needs a key with the role admin" in cli_alone.fails("keys", "create", "--role", "admin", *url)
        assert "only an admin" in cli_alone.fails("keys", "list", *url)
    cli_alone("keys", "revoke", made["id"], *url)
    assert status(server.api.using(made)) == 401
