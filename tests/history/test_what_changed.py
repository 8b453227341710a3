"""`lineageChanges` and `lineage-gql changes`."""

import asyncio
import csv
import io

import pytest

from lineage_gql.model.batch import Batch, EdgeWrite
from lineage_gql.model.history import Author
from tests.support.api import FOREVER, Refused, properties
from tests.support.history import CHANGES, RandomWriter, changes, in_brief, mark, report, run_event, shop_with
from tests.support.processes import create_key
from tests.support.repositories import asset


def typed(**types):
    return [{"name": name, "type": kind} for name, kind in types.items()]


def test_what_came_went_and_lapsed_is_listed_latest_first(api, clock):
    api.graph("A>B A>C", "crm", expireAt=FOREVER)
    since = mark(clock)
    api.graph("A>B A>D", "crm", replace=True, expireAt=FOREVER)
    clock.advance(1)
    api.edge("B", "E")
    clock.advance(8)
    assert in_brief(api, since=since) == [
        *("NODE_LAPSED E", "EDGE_LAPSED B>E", "NODE_ADDED E", "EDGE_ADDED B>E"),
        *("NODE_REMOVED C", "EDGE_REMOVED A>C", "NODE_ADDED D", "EDGE_ADDED A>D"),
    ]
    assert changes(api, since=since)[0]["at"] == clock.after(-1)
    assert in_brief(api, since=since, until=clock.after(-2), producer="api") == ["NODE_ADDED E", "EDGE_ADDED B>E"]
    page = api.query(CHANGES, since=since, limit=3, offset=3)
    assert (page["changes"], page["totalChanges"], page["hasNextPage"]) == (changes(api, since=since)[3:6], 8, True)


def test_a_lapse_is_listed_once_even_after_a_purge_or_a_revival(api, clock):
    api.graph("A>B C>D")
    since = mark(clock, days=10)
    api.graph("A>B", expireAt=FOREVER)
    clock.advance(40)
    api.wait_for(api.database.purge)
    edges = [change for change in in_brief(api, since=since) if ">" in change]
    assert edges == ["EDGE_ADDED A>B", "EDGE_LAPSED A>B", "EDGE_LAPSED C>D"]


def test_a_second_claim_to_what_is_there_changes_nothing(api, clock):
    api.graph("A>B", "crm")
    since = mark(clock)
    api.graph("A>B", "erp")
    api.graph("", "crm", replace=True)
    assert changes(api, since=since) == []


def test_columns_owners_and_mappings(api, clock):
    api.node("B", columns=typed(id="int", old="text", total="INT"), properties=properties(owner="ann"))
    api.flow("A", "B", "id>id")
    since = mark(clock)
    api.node("B", columns=typed(ID="bigint", new="text", total="int"), properties=properties(owner="bo, cy"))
    api.flow("A", "B", "key>id")
    found = [(c["kind"], c["column"], c["before"], c["after"], c["diff"]) for c in changes(api, since=since)]
    assert found == [
        ("MAPPINGS_CHANGED", None, None, None, "-id > id (DIRECT_COPY)\n+key > id (RENAME)"),
        ("COLUMN_REMOVED", "old", "text", None, None),
        ("COLUMN_RETYPED", "ID", "int", "bigint", None),
        ("COLUMN_ADDED", "new", None, "text", None),
        ("OWNERS_CHANGED", None, "ann", "bo, cy", None),
    ]
    assert in_brief(api, since=since, asset="B", column="old") == ["COLUMN_REMOVED B.old", "OWNERS_CHANGED B"]


def test_upstream_means_then_or_now(api, clock):
    api.graph("old_source>old>B kept>B B>reader other>thing", "crm")
    since = mark(clock)
    api.graph("old_source>old kept>B B>reader other>thing", "crm", replace=True)
    api.graph("brief_source>brief>B")
    api.delete_edge("brief", "B")
    for name in ("old_source", "reader", "thing"):
        api.node(name, properties=properties(owner="ann"))
    assert set(in_brief(api, since=since, asset="B", direction="UPSTREAM")) == {
        *("EDGE_REMOVED old>B", "OWNERS_CHANGED old_source", "EDGE_ADDED brief>B", "EDGE_REMOVED brief>B"),
        *("NODE_ADDED brief", "NODE_ADDED brief_source", "EDGE_ADDED brief_source>brief"),
    }
    assert "OWNERS_CHANGED reader" in in_brief(api, since=since, asset="old", direction="DOWNSTREAM")
    assert in_brief(api, since=since, asset="old") == ["EDGE_REMOVED old>B"]


def test_a_deleted_asset_can_be_asked_about(api, clock):
    api.graph("A>B")
    since = mark(clock)
    api.delete(api.find("B")["mcon"])
    assert [c["summary"] for c in changes(api, since=since, asset="B")] == ["was deleted", "no longer reads A"]


def test_a_change_has_its_producer_key_and_label(server, cli_alone, tmp_path, database_url, monkeypatch):
    key = create_key(database_url, "writer")
    monkeypatch.setenv("LINEAGE_GQL_KEY", key["secret"])
    (tmp_path / "edges.csv").write_text("source,destination\na,b\n")
    cli_alone("import", "csv", tmp_path / "edges.csv", "--label", "=a1b2c3", "--url", server.url)
    assert {(c["producer"], c["key"], c["label"]) for c in changes(server.api.using(key))} == {
        ("csv", key["id"], "=a1b2c3")
    }
    assert f"csv, label =a1b2c3, key {key['id']}" in cli_alone("changes", "--since", "1h", "--url", server.url)
    rows = csv.DictReader(io.StringIO(cli_alone("changes", "--since", "1h", "--url", server.url, "--format", "csv")))
    assert {row["label"] for row in rows} == {"'=a1b2c3"}


async def test_writes_that_wait_together_keep_their_own_keys(database):
    async def write(key, name):
        async with database.repository(await database.keys.account(), Author(key)) as repository:
            await repository.write([Batch("api", edges=[EdgeWrite(asset(name), asset(name))])])

    await asyncio.gather(*(write(f"key-{n % 2}", f"{n % 2}-{n}") for n in range(8)))
    async with database.driver.connection() as session:
        sql = "SELECT c.key_id, n.object_id FROM nodes n JOIN commits c ON c.number = n.since"
        assert (
            sorted((key, name[0]) for key, name in await session.fetch(sql))
            == [("key-0", "0")] * 4 + [("key-1", "1")] * 4
        )


def test_dbt_logic_comes_with_its_diff_and_layout_is_no_change(api, cli, clock, tmp_path):
    since = clock.after(-1)
    cli("import", "dbt", shop_with(tmp_path / "shop"))
    edits = {
        "fct_orders": ("<> 'cancelled'", "= 'paid'"),
        "daily_revenue": ("sum(margin)", "avg(margin)"),
        "payment_mix": ("select", "-- tidied\nSELECT"),
    }
    cli("import", "dbt", shop_with(tmp_path / "shop", **edits), "--label", "pr")
    found = {c["node"]["objectId"]: c for c in changes(api, since=since) if c["label"] == "pr"}
    assert {name: change["summary"] for name, change in found.items()} == {
        "shop:marts.fct_orders": "changed which rows it has",
        "shop:marts.daily_revenue": "changed its SQL for margin",
    }
    assert (
        "\n-where orders.status <> 'cancelled'\n+where orders.status = 'paid'" in found["shop:marts.fct_orders"]["diff"]
    )
    by_column = cli("changes", "daily_revenue", "--upstream", "--column", "revenue", "--since", "1d")
    assert ("changed which rows" in by_column, "changed its SQL for margin" in by_column) == (True, False)


def test_the_sql_of_a_view_or_a_job_is_compared_too(api, clock):
    def define(query, day):
        api.query(
            "mutation ($s: String!) { extractLineageFromSql(sql: $s) { warnings } }", s=f"create view v as {query}"
        )
        event = run_event("load", day, "COMPLETE", clock.after(0), ["s.t"], ["s.u"])
        event["job"]["facets"] = {"sql": {"query": f"insert into s.u {query.lower()} and day = '{day}'"}}
        report(api, event)
        return mark(clock)

    since = define("select a from s.t where a > 1", "2026-01-01")
    define("SELECT a\nFROM s.t WHERE a > 1", "2026-01-02")
    assert changes(api, since=since) == []
    define("select a from s.t where a > 2", "2026-01-03")
    assert in_brief(api, since=since) == ["LOGIC_CHANGED load", "LOGIC_CHANGED v"]
    assert changes(api, since=since)[1]["diff"].endswith("-  a > 1\n+  a > 2")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"asset": "nothing"}, "NOT_FOUND"),
        ({"producer": "cmr"}, "did you mean 'crm'"),
        ({"direction": "UPSTREAM"}, "direction: needs an asset"),
        ({"asset": "A", "column": "idd"}, "did you mean 'id'"),
        ({"since": "2001-01-01"}, "since: .* is before history begins"),
    ],
)
def test_a_mistake_is_an_error_and_not_an_empty_list(api, arguments, error):
    api.graph("A>B", "crm")
    api.node("A", columns=typed(id="int"))
    with pytest.raises(Refused, match=error):
        changes(api, **arguments)


@pytest.mark.slow
def test_the_changes_add_up_to_the_graph(start, clock):
    api = start(history_days=5000)
    writer, nodes = RandomWriter(api, clock, seed=3), set()
    for _ in range(20):
        since = writer.tick()
        for _ in range(6):
            writer.step()
        for change in reversed(changes(api, since=since)):
            if change["kind"].startswith("NODE_"):
                assert (change["node"]["mcon"] in nodes) == (change["kind"] != "NODE_ADDED")
                nodes ^= {change["node"]["mcon"]}
        assert nodes == {found["mcon"] for found in api.query('{ search(query: "") { results { mcon } } }')["results"]}
