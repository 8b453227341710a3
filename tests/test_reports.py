"""The reports, and finding assets."""

import csv
import io
import json
import random

import networkx
import pytest

from lineage_gql import demo
from lineage_gql.graph import below
from tests.support.api import FOREVER, declared, properties


def report(cli, *arguments):
    return json.loads(cli("report", *arguments, "--format", "json"))


def unused(cli):
    assets = report(cli, "unused")["assets"]
    return {asset["node"]["objectId"]: (asset["columns"], asset["evidenceLacking"]) for asset in assets}


def test_flows_tell_copies_from_expressions_and_name_untraced_hops(api, cli):
    api.node("table/users", columns=declared("id Email"))
    api.flow("table/users", "table/copy", "email>mail id>id")
    hashed = [{"sourceColumn": "mail", "destinationColumn": "hash", "transformation": "EXPRESSION"}]
    api.edge("table/copy", "table/hashed", columns=hashed, columnsComplete=True)
    api.flow("table/hashed", "file/out.csv", "hash>hash")
    api.flow("table/copy", "dashboard/board", "mail>")
    api.flow("table/copy", "table/clean", "id>id")
    api.edge("table/hashed", "job/export")
    assert "no column has the tag" in cli.run("report", "flows", "--tag", "pii").err
    assert "Email" in cli.fails("tag", "users", "emial", "pii")
    cli("tag", "users", "email", "PII")
    api.node("table/users", columns=declared("id Email"))
    assert api.find("users", "columns { tags }")["columns"] == [{"tags": []}, {"tags": ["PII"]}]
    assert list(csv.reader(io.StringIO(cli("report", "flows", "--tag", "pii", "--format", "csv"))))[1:] == [
        ["copy", "copy", "mail", "table", "users.Email"],
        ["expression", "hashed", "hash", "table", "users.Email"],
        ["expression", "out.csv", "hash", "file", "users.Email"],
        ["read", "board", "", "dashboard", "users.Email"],
        ["untraced", "export", "", "job", "hashed"],
    ]
    cli("tag", "users", "email", "--clear")
    assert report(cli, "flows", "--tag", "pii")["total"] == 0


def test_a_tag_from_openlineage_needs_no_declared_column(api, cli):
    tags = [{"key": "pii", "value": value, "field": field} for field, value in (("a", "high"), ("b", "false"))]
    dataset = {"namespace": "n", "name": "d", "facets": {"tags": {"tags": tags}}}
    api.post("/api/v1/lineage", {"run": {}, "job": {"namespace": "n", "name": "j"}, "outputs": [dataset]})
    assert [tagged["column"] for tagged in report(cli, "flows", "--tag", "pii")["tagged"]] == ["a"]


def test_unused_says_what_evidence_it_lacks(api, cli, tmp_path):
    for name in ("t", "vague", "hidden"):
        api.node(f"table/db:s.{name}", columns=declared("a b c"))
    api.flow("table/db:s.t", "table/db:s.end", "a>a")
    api.edge("table/db:s.vague", "dashboard/board")
    api.edge("table/db:s.hidden", "job/secret")
    cli("rules", "add", "block", "secret", "--reason", "noise")
    lacking = "NO_USAGE_DATA"
    assert unused(cli) == {
        "db:s.end": ([], [lacking]),
        "db:s.hidden": ([], [lacking, "BLOCKED_READER"]),
        "db:s.t": (["b", "c"], [lacking]),
        "db:s.vague": (["a", "b", "c"], [lacking, "INCOMPLETE_READER"]),
    }
    (tmp_path / "log.csv").write_text("query\nselect b from db.s.t\ncopy vague to stdout\nselect 1 from s.end\n")
    cli("import", "query-log", tmp_path / "log.csv")
    assert unused(cli) == {
        "db:s.hidden": ([], ["BLOCKED_READER"]),
        "db:s.t": (["c"], []),
        "db:s.vague": (["a", "b", "c"], ["INCOMPLETE_READER", "INCOMPLETE_QUERY"]),
    }
    assert "safe" not in "".join(cli.run("report", "unused")[1:])


def test_unused_doubts_a_lapsed_reader_and_old_logs(api, cli, clock, tmp_path):
    api.node("table/db:s.t", expireAt=FOREVER)
    api.edge("table/db:s.t", "job/monthly")
    (tmp_path / "log.csv").write_text("query\nselect a from db.s.other\n")
    cli("import", "query-log", tmp_path / "log.csv")
    clock.advance(31)
    assert api.query("{ unusedReport { assets { evidenceLacking } } }")["assets"] == [
        {"evidenceLacking": ["STALE_USAGE_DATA", "LAPSED_READER"]}
    ]


@pytest.mark.parametrize("bits", [60, 10**9], ids=["in passes", "at once"])
def test_what_lies_below_is_what_networkx_finds(monkeypatch, bits):
    monkeypatch.setattr(below, "_BITS_IN_MEMORY", bits)
    for seed in range(60):
        chance, graph = random.Random(seed), networkx.gnm_random_graph(25, seed, seed, directed=True)
        boards = set(chance.sample(range(25), 6))
        owners = {node: chance.sample("abcdef", 2) for node in chance.sample(range(25), 9)}
        counted = below.count_below(graph.pred, boards, owners)
        for node in graph:
            others = networkx.descendants(graph, node)
            is_on_a_cycle = others & networkx.ancestors(graph, node)
            people = {owner for other in [*others, *[node] * bool(is_on_a_cycle)] for owner in owners.get(other, ())}
            assert counted[node] == (len(others & boards), len(people), len(others))


def test_critical_and_coverage(api, cli):
    api.flow("table/s.raw", "table/s.clean", "a>a")
    api.graph("table/s.clean>table/m.mart>dashboard/board table/s.side>table/m.x>table/m.y>table/m.z>table/m.zz")
    api.node("table/m.mart", properties=properties(owner="ann, bo"))
    ranked = report(cli, "critical", "--limit", "4")
    assert [(one.pop("node")["objectId"], *one.values()) for one in ranked["assets"]] == [
        ("s.raw", 1, 2, 3),
        ("s.clean", 1, 2, 2),
        ("m.mart", 1, 0, 1),
        ("s.side", 0, 0, 4),
    ]
    assert (ranked["total"], ranked["hasNextPage"]) == (7, True)
    covered = report(cli, "coverage")
    assert [tuple(schema.values())[2:] for schema in covered["schemas"]] == [("m", 5, 5, 0, 1, 0), ("s", 3, 1, 1, 0, 0)]
    assert [gap["node"]["objectId"] for gap in covered["gaps"][:2]] == ["m.mart", "m.x"]


@pytest.mark.parametrize("output", ["text", "csv", "markdown", "mermaid", "dot"])
def test_every_report_prints_in_every_format(api, cli, output):
    api.flow("table/s.users", "table/s.end", "a>a", complete=False)
    cli("tag", "users", "a", "pii")
    for arguments in (["flows", "--tag", "pii"], ["unused"], ["critical"], ["coverage", "--gaps"]):
        assert "s.users" in (said := cli("report", *arguments, "--format", output)) or "s.end" in said


def test_search_finds_words_columns_owners_mcons_and_dbt_ids(api, cli):
    def found(*words):
        assets = json.loads(cli("search", *words, "--format", "json"))["assets"]
        return [(asset["node"]["objectId"], asset["matchedBy"]) for asset in assets]

    mcon = api.node("table/m.daily_revenue", properties=properties(owner="Zoë Quill"))["mcon"]
    api.node("table/m.revenue_net_daily")
    api.node("table/m.facts", columns=declared("Daily_Revenue"))
    assert found("daily", "revenue") == [
        ("m.daily_revenue", "NAME"),
        ("m.revenue_net_daily", "NAME"),
        ("m.facts", "COLUMN"),
    ]
    assert (found(mcon), found("ZOË")) == ([("m.daily_revenue", "NAME")], [("m.daily_revenue", "OWNER")])
    assert found("MCON++half") == found("%") == []
    cli("import", "dbt", demo.FOLDER)
    assert {way for _, way in found("model.shop.stg")} == {"ALIAS"}
