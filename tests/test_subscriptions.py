"""Subscribers are told, once for each import and at least once, through real channels on loopback."""

import email
import email.policy
import json
import socket
import ssl
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme
from aiosmtpd.controller import Controller

from lineage_gql.notify.courier import deliver_what_is_due
from tests.support.api import Refused, declared, properties, stored
from tests.support.dbt import model, source, write_project
from tests.support.history import report, run_event
from tests.support.processes import create_key, wait_until
from tests.support.syncing import results
from tests.support.webhooks import HANG_UP, receiving

ADD = """mutation ($owner: String, $tag: String, $asset: String, $name: String, $destination: String!) {
  addSubscription(owner: $owner, tag: $tag, asset: $asset, name: $name, destination: $destination) { isNew } }"""
STATES = "{ lineageSubscriptions { name waiting lastError } }"
TABLES = "create table orders (id int, total int, note text); create table spare (id int);"


@pytest.fixture
def api(start):
    """A server that sends only when a test says so."""
    return start(notify_interval_seconds=3600)


@pytest.fixture
def told(api, webhook):
    """Work through the outbox, and return the texts that arrived."""

    def deliver():
        api.wait_for(deliver_what_is_due, api.database)
        texts = [message["text"] for message in webhook.messages]
        webhook.messages.clear()
        return sorted(texts)

    return deliver


def shop(api):
    api.node("table/orders", columns=declared("id total note"))
    api.flow("table/orders", "dashboard/revenue", "total> id>")
    api.flow("table/orders", "dashboard/notes", "note>")
    api.node("dashboard/revenue", properties=properties(owner="finance", tier="gold"))
    api.node("dashboard/notes", properties=properties(owner="support"))


def drop(api, *columns):
    api.node("table/orders", columns=[one for one in declared("id total note") if one["name"] not in columns])


def test_one_import_makes_one_message_for_each_subscriber_whose_assets_it_breaks(api, webhook, told):
    shop(api)
    for subject in ({"owner": "Finance"}, {"tag": "tier"}, {"asset": "revenue"}, {"owner": "support"}, {"tag": "x"}):
        api.query(ADD, destination=webhook.url, **subject)
    drop(api, "total", "id")
    texts = told()
    assert (len(texts), len(set(texts))) == (3, 1)
    title, line, link = texts[0].splitlines()
    assert (title, line.partition(": n")[0]) == (
        "orders.id, orders.total are gone, which hits 1 asset of yours",
        "• BREAKING: revenue (dashboard)",
    )
    view = parse_qs(urlsplit(link.replace("&amp;", "&")).query)
    assert api.impact(*view["asset"], columns=view["column"])["breakingCount"] == 1
    drop(api, "total", "id")
    assert (told(), api.count("outbox")) == ([], 0)


def test_nothing_is_noted_without_a_subscriber_or_in_a_dry_run_and_what_came_back_is_not_told(
    api, webhook, told, cli, tmp_path
):
    shop(api)
    drop(api, "total")
    assert api.count("outbox") == 0
    drop(api)
    api.query(ADD, destination=webhook.url, owner="finance")
    (tmp_path / "t.sql").write_text("create table orders (id int)")
    cli("import", "sql", tmp_path / "t.sql", "--dry-run")
    assert api.count("outbox") == 0
    drop(api, "total")
    drop(api)
    assert told() == []


def test_a_command_that_writes_to_the_database_tells_them_itself(cli, webhook, tmp_path):
    def load(text):
        (tmp_path / "tables.sql").write_text(text)
        cli("import", "sql", tmp_path / "tables.sql", "--replace")

    load(TABLES)
    (tmp_path / "revenue.sql").write_text("select sum(total) from orders")
    cli("import", "sql", tmp_path / "revenue.sql", "--target-type", "dashboard")
    assert "which is about 1 asset" in cli("subscriptions", "add", "--asset", "revenue", "--to", webhook.url)
    load(TABLES.replace(", note text", ""))
    load(TABLES.replace(" total int,", ""))
    load(TABLES.partition(";")[2])
    assert [message["text"].partition(" is gone")[0] for message in webhook.messages] == ["orders.total", "orders"]
    assert webhook.messages[0]["url"].startswith("http://127.0.0.1:8086/?asset=")
    assert webhook.url not in cli("subscriptions", "list", "--json") + cli("export", "--history", "-")


def test_a_dbt_import_that_mends_the_readers_of_what_it_drops_tells_nobody(cli, webhook, tmp_path):
    def load(columns, used):
        mart = model(f"select {used} from {{stg}}", meta={"owner": "ann"})
        cli(
            "import",
            "dbt",
            write_project(tmp_path, raw=source("a b c"), stg=model(f"select {columns} from {{raw}}"), mart=mart),
        )

    load("a, b, c", "a, b, c")
    cli("subscriptions", "add", "--owner", "ann", "--to", webhook.url)
    load("a, b", "a, b")
    assert webhook.messages == []


def test_a_run_upstream_fails(api, webhook, told, clock):
    def run(name, kind, days, **facets):
        return run_event("load", name, kind, clock.after(days), outputs=["orders"], **facets)

    report(api, run("r1", "COMPLETE", -3))
    orders = api.find("orders", "objectType objectId resourceId")
    api.edge(orders, "dashboard/revenue")
    api.node("dashboard/other")
    for asset in ("revenue", "other", "load"):
        api.query(ADD, destination=webhook.url, asset=asset)
    failure = run("r2", "FAIL", -1, errorMessage={"message": "no route to mysql://etl:hunter2@db"})
    report(api, failure)
    lines = ["load failed", "• load: no route to mysql://etl:***@db"]
    assert [text.splitlines()[:-1] for text in told()] == [[*lines, "Downstream, 1 asset of yours: revenue"], lines]
    report(api, failure, run("r0", "FAIL", -4))  # told already, and long overtaken
    assert told() == []


def test_a_source_is_late_once_until_it_has_reported_again(api, webhook, told, clock):
    def succeed():
        outcome = {"name": "crm", "type": "csv", "every": "1d", "producers": ["crm"]}
        api.query("mutation ($o: SourceOutcomeInput!) { recordSourceOutcome(outcome: $o) { name } }", o=outcome)

    api.graph("contacts>leads", producer="crm")
    api.graph("leads>funnel elsewhere>other", expireAt="9999-12-31")
    for asset in ("funnel", "other"):
        api.query(ADD, destination=webhook.url, asset=asset)
    for _ in range(2):
        succeed()
        clock.advance(1)
        assert told() == []
        clock.advance(0.5)
        [text] = told()
        assert (text.startswith("The source crm is late"), "may be out of date: funnel" in text) == (True, True)
        assert told() == []


def test_a_check_tells_them_only_when_asked_and_links_to_its_answer(api, cli, webhook, tmp_path):
    shop(api)
    for owner in ("finance", "support"):
        api.query(ADD, destination=webhook.url, owner=owner)
    (tmp_path / "m.sql").write_text("alter table orders drop column total")
    cli("check", "sql", tmp_path / "m.sql")
    assert (webhook.messages, api.count("checks")) == ([], 0)
    outcome = cli.run(
        "check", "sql", tmp_path / "m.sql", "--notify", "--accept", "orders.total", "--fail-on", "breaking"
    )
    assert (outcome.code, outcome.err) == (0, "lineage-gql: told finance\n")
    [message] = webhook.messages
    title, line, _ = message["text"].splitlines()
    assert (title, line.endswith("(accepted)")) == ("A proposed change to orders.total hits assets of yours", True)
    published = api.query(
        "query ($id: String!) { publishedCheck(id: $id) { answer } }", id=message["url"].split("=")[1]
    )
    assert [asset["name"] for asset in json.loads(published["answer"])["assets"]] == ["revenue"]


def test_a_readers_comment_has_a_link_but_a_reader_tells_nobody(server, database_url, cli_alone, monkeypatch, tmp_path):
    shop(server.api)
    monkeypatch.setenv("LINEAGE_GQL_KEY", create_key(database_url, "reader")["secret"])
    (tmp_path / "m.sql").write_text("alter table orders drop column total")
    check = "check", "sql", tmp_path / "m.sql", "--url", server.url, "--format", "markdown"
    assert f"[Open it in the explorer]({server.url}/?check=" in cli_alone(*check)
    assert "explorer" not in cli_alone(*check, "--no-publish")
    assert "not sent to subscribers: notify needs a key with the role writer" in cli_alone.fails(*check, "--notify")


def test_old_checks_give_way(start, cli, tmp_path, monkeypatch):
    api = start()
    shop(api)
    monkeypatch.setenv("LINEAGE_GQL_MAX_STORED_CHECK_BYTES", "4000")
    (tmp_path / "m.sql").write_text("alter table orders drop column total")
    ids = [cli("check", "sql", tmp_path / "m.sql", "--publish").split("=")[-1].strip() for _ in range(4)]
    assert sorted(row[0] for row in api.stored("SELECT id FROM checks")) == sorted(ids[2:])


def test_a_message_is_tried_again_and_holds_up_no_other_subscriber(api, webhook, told, clock):
    shop(api)
    api.query(ADD, destination=webhook.url, owner="finance")
    api.query(ADD, destination="http://127.0.0.1:1/hook/hunter2", asset="revenue")
    webhook.replies = [(500, None), HANG_UP]
    drop(api, "total")
    assert (len(told()), told()) == (1, [])
    assert [(one["waiting"], one["lastError"]) for one in api.query(STATES)] == [
        (1, "the webhook answered 500"),
        (1, "the webhook could not be reached (ConnectError)"),
    ]
    for _ in range(2):
        clock.advance(0.1)
        assert len(told()) == 1
    assert [(one["waiting"], bool(one["lastError"])) for one in api.query(STATES)] == [(0, False), (1, True)]
    clock.advance(7)
    told()
    assert api.query(STATES)[1]["lastError"].startswith("a message was given up")


@pytest.mark.parametrize("killed", ["before it is taken", "while it is sent"])
def test_a_message_arrives_though_the_server_is_killed_between_the_commit_and_its_delivery(
    serve, database_url, webhook, killed
):
    def replica(interval):
        timing = {"LINEAGE_GQL_NOTIFY_INTERVAL_SECONDS": interval, "LINEAGE_GQL_NOTIFY_LEASE_SECONDS": "2"}
        return serve("--database", database_url, env=timing)

    is_sending = killed == "while it is sent"
    first, _idle = replica("0.05" if is_sending else "3600"), replica("3600")
    shop(first.api)
    first.api.query(ADD, destination=webhook.url, owner="finance")
    webhook.may_answer.clear()
    drop(first.api, "total")
    wait_until(lambda: len(webhook.messages) == is_sending)
    first.process.kill()
    first.process.wait(30)
    webhook.may_answer.set()

    replica("0.05"), replica("0.05")
    wait_until(lambda: stored(database_url, "SELECT count(*) FROM outbox")[0][0] == 0)
    assert [message["text"].split(",")[0] for message in webhook.messages] == ["orders.total is gone"] * (
        1 + is_sending
    )
    assert len({message["id"] for message in webhook.messages}) == 1


ODD = "<!channel> <at>all</at> [pay](http://127.0.0.1/x)\r\nBcc: eve@example.net <b>"


def break_an_oddly_named_asset(api, destination):
    api.node("table/orders", columns=declared("id total"))
    api.flow("table/orders", "dashboard/odd", "total>")
    api.node("dashboard/odd", name=ODD)
    api.query(ADD, destination=destination, asset="odd", name="odd")
    drop(api, "total")
    api.wait_for(deliver_what_is_due, api.database)
    assert api.query(STATES) == [{"name": "odd", "waiting": 0, "lastError": None}]


def test_names_stay_text_in_slack(api, webhook):
    break_an_oddly_named_asset(api, webhook.url)
    [message] = webhook.messages
    assert ("<" in message["text"], message["mrkdwn"], len(message["text"].splitlines())) == (False, False, 3)


def test_names_stay_text_in_teams(api):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with receiving(tls) as teams:
        break_an_oddly_named_asset(api, f"workflows://127.0.0.1:{teams.server_port}/flow/signature?verify=no")
    [card] = (attachment["content"] for message in teams.messages for attachment in message["attachments"])
    title, body = (block["text"] for block in card["body"])
    assert (title, "entities" in card["msteams"]) == ("orders.total is gone, which hits 1 asset of yours", False)
    assert (body.count("]("), "[Open the answer](http://127.0.0.1/?asset=" in body) == (1, True)


def test_names_stay_text_in_an_email(api):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope)
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    smtp = Controller(inbox := Inbox(), "127.0.0.1", port)
    smtp.start()
    try:
        break_an_oddly_named_asset(api, f"mailto://127.0.0.1:{port}?from=lineage@example.com&to=ann@example.com")
    finally:
        smtp.stop()
    [envelope] = inbox
    mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (envelope.rcpt_tos, mail["subject"].split(",")[0]) == (["ann@example.com"], "orders.total is gone")
    assert (mail.get_content_type(), "<b>" in mail.get_content()) == ("text/plain", True)


@pytest.mark.parametrize(
    "destination",
    [
        "",
        "hunter2",
        "syslog://hunter2",
        "slack://hunter2/b/c",
        "mailto:hunter2@example.com",
        "http://",
        "workflows://h/hunter2/s?Template=/etc/passwd",
    ],
)
def test_a_wrong_destination_is_refused_and_not_repeated(api, destination):
    with pytest.raises(Refused, match="BAD_INPUT: destination: must") as refusal:
        api.query(ADD, destination=destination, owner="ann")
    assert "hunter2" not in str(refusal.value)


def test_adding_testing_and_removing(cli, webhook):
    add = "subscriptions", "add", "--owner", "finanse", "--to"
    assert "no asset falls under finanse" in cli(*add, webhook.url)
    assert cli(*add, webhook.url).startswith("kept")
    assert "there is a subscription called 'finanse'" in cli.fails(*add, f"{webhook.url}/other")
    assert cli(*add, f"{webhook.url}/other", "--replace").startswith("changed")
    webhook.replies = [(404, None)]
    assert "the webhook answered 404" in cli.fails("subscriptions", "test", "finanse")
    assert cli("subscriptions", "test", "finanse") == "sent a test to finanse (webhook)\n"
    assert "did you mean 'finanse'" in cli.fails("subscriptions", "remove", "finance")
    cli("subscriptions", "remove", "finanse")
    assert json.loads(cli("subscriptions", "list", "--json")) == []


def test_lineage_toml_keeps_its_own_subscriptions(cli, webhook, tmp_path, monkeypatch):
    def sync(text):
        (tmp_path / "lineage.toml").write_text(f'name = "shop"\nrules = []\n{text}')
        return cli.run("sync", tmp_path)

    cli("subscriptions", "add", "--tag", "pii", "--to", webhook.url)
    finance = '[subscriptions.finance]\nowner = "finance"\nto = "${HOOK}"'
    assert "the environment variable HOOK is not set" in sync(finance).err
    monkeypatch.setenv("HOOK", webhook.url)
    assert [results(sync(finance).out)["(subscriptions)"] for _ in range(2)] == ["1 added", "no change"]
    assert "exactly one of owner, tag and asset" in sync(f'{finance}\ntag = "x"').err
    assert "was not added by this file" in sync(finance.replace(".finance", ".pii")).err
    assert results(sync("").out)["(subscriptions)"] == "1 removed"
    assert [one["name"] for one in json.loads(cli("subscriptions", "list", "--json"))] == ["pii"]


def test_an_owner_is_one_under_its_name_its_address_and_its_channel(api, cli, tmp_path):
    def owned(name, email):
        return model("select a from {raw}", meta={"owner": {"name": name, "email": email, "slack": "#data"}})

    cli(
        "import",
        "dbt",
        write_project(
            tmp_path, raw=source("a"), sales=owned("Finance", "fin@example.com"), desk=owned("Support", None)
        ),
    )
    api.edge(api.find("sales", "objectType objectId resourceId"), "dashboard/revenue")
    api.node("dashboard/revenue", properties=properties(owner="FIN@example.com"))

    def listed(owner):
        assets = json.loads(cli("list", "--owner", owner, "--format", "json"))["assets"]
        return sorted(asset["objectId"].rpartition(".")[2] for asset in assets)

    assert listed("finance") == listed("fin@example.com") == ["revenue", "sales"]
    assert (listed("#data"), listed("Support")) == (["desk", "revenue", "sales"], ["desk"])
    assert {one["owner"]: len(one["mcons"]) for one in api.impact("raw")["owners"]} == {"Finance": 2, "Support": 1}
