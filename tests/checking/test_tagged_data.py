"""Where a change newly sends personal data, and the tags and tests that it removes."""

import json

import pytest

from tests.support.api import declared
from tests.support.dbt import generic, model, source, write_project
from tests.support.history import changes

PII = {"email": {"name": "email", "tags": ["pii"]}}
BASE = {
    "users": source("id email name") | {"columns": PII},
    "stg": model("select id, email, name from {users}"),
    "mart": model("select id, name from {stg}"),
    "wide": model("select * from {mart}"),
}


def gate(cli, *arguments):
    outcome = cli.run("check", *arguments, "--fail-on-tag", "PII", "--format", "json")
    assert outcome.out, outcome.err
    answer = json.loads(outcome.out)
    flows = {f"{flow['name'].rpartition('.')[2]}.{flow['column'] or '*'}": flow["kind"] for flow in answer["flows"]}
    return outcome.code, flows, answer


@pytest.fixture(params=["alone", "stored"])
def pull_request(request, cli_alone, sqlite_path, tmp_path):
    """Check some edits of a project: against its base's files, or against its import."""

    def run(*flags, base=BASE, **edits):
        folders = [tmp_path / "base", tmp_path / "head"]
        for folder, entries in zip(folders, (base, base | edits), strict=True):
            folder.mkdir(exist_ok=True)
            write_project(folder, **{name: entry for name, entry in entries.items() if entry})
        if request.param == "alone":
            return gate(cli_alone, "dbt", folders[1], "--base", folders[0], *flags)
        cli_alone("import", "dbt", folders[0], "--database", sqlite_path)
        return gate(cli_alone, "dbt", folders[1], "--database", sqlite_path, *flags)

    return run


def removed(answer):
    return [
        (one["name"], one["column"], one["detail"])
        for one in answer["changes"]
        if one["kind"] in ("TAG_REMOVED", "TEST_REMOVED")
    ]


def test_a_new_feed_that_also_loses_the_tag_fails_until_both_are_accepted(pull_request):
    edits = {"feed": model("select id, email as contact from {stg}"), "users": source("id email name")}
    code, flows, answer = pull_request(**edits)
    assert (code, flows, removed(answer)) == (1, {"feed.contact": "COPY"}, [("users", "email", "pii")])
    assert answer["flows"][0]["summary"] == "feed.contact gets a copy of users.email, which is tagged pii"
    assert answer["toAccept"] == ["feed", "users.email"]
    assert pull_request("--accept", "feed", **edits)[0] == 1
    assert pull_request("--accept", "feed", "--accept", "users.email", **edits)[0] == 0


@pytest.mark.parametrize(
    ("query", "code", "kind"),
    [
        ("select lower(email) as x from {stg}", 1, "EXPRESSION"),
        ("select md5(lower(email)) as x from {stg}", 1, "HASH"),
        ("select md5(email) || email as x from {stg}", 1, "EXPRESSION"),
        ("with h as (select sha256(email) as e from {stg}) select upper(e) as x from h", 1, "HASH"),
        ("select md5(email) as x from {stg} union all select email from {stg}", 1, "EXPRESSION"),
        ("select mine.hash(email) as x from {stg}", 1, "EXPRESSION"),
        ("select max(email) as x from {stg}", 1, "EXPRESSION"),
        ("select count(distinct email) / 2 as x from {stg}", 0, "COUNT"),
        ("select id as x from {stg} where email like '%.com'", 0, None),
        ("select name as x from {stg}", 0, None),
    ],
)
def test_a_hash_and_a_count_are_told_from_the_value(pull_request, query, code, kind):
    assert pull_request(feed=model(query))[:2] == (code, {"feed.x": kind} if kind else {})


def test_it_is_followed_into_models_that_were_not_edited(pull_request):
    code, flows, answer = pull_request(mart=model("select id, name || email as name, email from {stg}"))
    assert (code, sorted(flows)) == (1, ["mart.email", "mart.name", "wide.email", "wide.name"])
    assert sorted(answer["toAccept"]) == ["mart.email", "mart.name"]


@pytest.mark.parametrize(
    "edits",
    [
        {"stg": model("select id, email, name, 1 as one from {users} where id > 0")},
        {"stg": model("select id, email as address, name from {users}")},
        {"stg": model("select id, md5(email) as email, name from {users}")},
        {"stg": BASE["stg"] | {"columns": PII}},
        {"users": source("id email name") | {"columns": PII | {"name": {"name": "name", "meta": {"pii": True}}}}},
    ],
    ids=["other edits", "a rename", "a hash in its place", "tagged again", "a new tag"],
)
def test_data_that_was_there_already_passes(pull_request, edits):
    code, flows, answer = pull_request(**edits)
    assert (code, flows, removed(answer)) == (0, {}, [])


def test_a_value_in_the_place_of_its_hash_is_news(pull_request):
    base = BASE | {"feed": model("select md5(email) as x from {stg}")}
    assert pull_request(base=base, feed=model("select email as x from {stg}"))[:2] == (1, {"feed.x": "COPY"})


@pytest.mark.parametrize(
    "feed",
    [model("") | {"language": "python", "on": ["stg"]}, model("select lower(email) from {stg}")],
    ids=["python", "no alias"],
)
def test_what_cannot_be_followed_is_not_judged(pull_request, feed):
    assert pull_request(feed=feed)[:2] == (2, {"feed.*": "UNTRACED"})


def test_a_tag_that_no_column_has_is_not_judged(pull_request):
    code, _, answer = pull_request("--fail-on-tag", "pil")
    assert (code, [one["reason"] for one in answer["unjudged"]]) == (
        2,
        ["no column has the tag 'pil', so --fail-on-tag guards nothing"],
    )


def test_a_renamed_column_must_take_its_tag_and_its_test_along(pull_request):
    def stg(column, tagged, tested):
        query = model(f"select id, email as {column}, name from {{users}}")
        test = generic("not_null", "stg", column_name=tested) | {"column_name": tested} if tested else None
        return {"stg": query | {"columns": {tagged: {"name": tagged, "meta": {"pii": True}}}}, "test": test}

    base = BASE | stg("email", "email", "email")
    assert removed(pull_request(base=base, **stg("address", "address", "address"))[2]) == []
    code, _, answer = pull_request(base=base, **stg("address", "email", None))
    assert (code, removed(answer)) == (1, [("stg", "email", "pii"), ("stg", "email", "not_null")])
    gone = pull_request(base=base, stg=model("select id, name from {users}"), test=None)
    assert (gone[0], removed(gone[2])) == (0, [])


def test_without_the_option_it_is_listed_and_passes(cli_alone, tmp_path):
    for name, entries in {"base": BASE, "head": BASE | {"feed": model("select email from {stg}")}}.items():
        (tmp_path / name).mkdir()
        write_project(tmp_path / name, **entries)
    check = "check", "dbt", tmp_path / "head", "--base", tmp_path / "base", "--fail-on", "breaking"
    assert "TAGGED    feed.email  gets a copy of users.email (pii)" in cli_alone(*check)
    comment = cli_alone(*check, "--format", "markdown")
    assert comment.startswith("### 🟡 This change breaks nothing, but sends tagged data somewhere new")
    assert "| `pii` | `feed.email` | gets a copy of `users.email` |" in comment


@pytest.fixture
def warehouse(cli, tmp_path):
    def load(text):
        (tmp_path / "schema.sql").write_text(text)
        cli(
            "import",
            "sql",
            tmp_path / "schema.sql",
            "--dialect",
            "postgres",
            "--default-database",
            "d",
            "--default-schema",
            "s",
        )

    load(SCHEMA)
    cli("tag", "users", "email", "pii")
    return load


SCHEMA = """create table users (id int, email text, name text); create table feed (id int, contact text);
create view people as select id, email as address from users;"""


@pytest.mark.parametrize(
    ("migration", "code", "flows"),
    [
        ("create view v as select * from people", 1, {"v.address": "COPY"}),
        ("insert into feed select id, lower(address) from people", 1, {"feed.contact": "EXPRESSION"}),
        ("update feed set contact = u.email from users u where u.id = feed.id", 1, {"feed.contact": "COPY"}),
        (
            "alter table users rename email to e; alter table users rename to u; create table t as select e from u",
            1,
            {"t.e": "COPY"},
        ),
        (
            "create table a as select md5(email) h from users; create view b as select h from a",
            1,
            {"a.h": "HASH", "b.h": "HASH"},
        ),
        ("copy (select email from users) to '/out/emails'", 1, {"/out/emails.email": "COPY"}),
        (
            "create procedure p() language sql as $$ insert into feed select id, email from users $$",
            2,
            {"p.*": "UNTRACED"},
        ),
        ("create view n as select count(email) as n from users", 0, {"n.n": "COUNT"}),
        ("create or replace view people as select id, email as address, name from users", 0, {}),
        ("update users set email = lower(email)", 0, {}),
    ],
)
def test_a_migration_is_held_to_the_tags_in_the_graph(cli, warehouse, tmp_path, migration, code, flows):
    (tmp_path / "m.sql").write_text(migration)
    assert gate(cli, "sql", tmp_path / "m.sql", "--dialect", "postgres")[:2] == (code, flows)


def test_a_dbt_project_is_held_to_a_tag_on_a_table_above_its_sources(cli, warehouse, tmp_path):
    base = {"people": source("id address"), "mart": model("select id from {people}")}
    cli("import", "dbt", write_project(tmp_path, **base))
    head = write_project(tmp_path, **base | {"mart": model("select id, address from {people}")})
    code, flows, answer = gate(cli, "dbt", head)
    assert (code, flows, answer["flows"][0]["origin"]) == (1, {"mart.address": "COPY"}, "d.s.users.email")


def test_a_tag_follows_a_renamed_column_and_history_has_its_changes(api, cli, warehouse):
    warehouse(SCHEMA + "alter table users rename column email to email_address;")
    report = json.loads(cli("report", "flows", "--tag", "pii", "--format", "json"))
    assert ([one["column"] for one in report["tagged"]], report["warnings"]) == (["email_address"], [])
    cli("tag", "users", "email_address", "secret")
    assert [one["summary"] for one in changes(api, asset="users") if one["kind"] == "TAGS_CHANGED"] == [
        "lost the tag pii and got the tag secret on email_address",
        "got the tag pii on email_address",
        "lost the tag pii on email",
        "got the tag pii on email",
    ]


def test_a_tag_whose_column_went_without_an_heir_is_warned_of(api, cli):
    api.node("table/users", columns=declared("id email name"))
    cli("tag", "users", "email", "pii")
    api.node("table/users", columns=declared("id name address"))
    assert "these tagged columns are not declared: users.email" in cli.run("report", "flows", "--tag", "pii").err
