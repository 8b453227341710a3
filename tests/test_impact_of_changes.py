"""Several changes in one question, and the client that asks it for a check."""

import json
import random

import pytest

from lineage_gql import demo
from lineage_gql.check.stored_graph import ask_about
from lineage_gql.check.verdict import Change, ChangeKind, Question, Verdict
from lineage_gql.client.local import LocalTarget
from lineage_gql.graph.walk import descendants, flood
from lineage_gql.impact import spread
from lineage_gql.model.batch import Batch, EdgeWrite, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import DataTest
from lineage_gql.model.kinds import ChangeType, Completeness, DataTestKind, EdgeType, Severity
from lineage_gql.model.node_types import DBT_MODEL_RUN
from lineage_gql.model.wire import ImportBody
from tests.support.api import Refused, object_id, properties, ref
from tests.test_losses import mapping, node, store

pytestmark = pytest.mark.slow

ASSET = "objectId severity reason depth columns owners path"
REST = "breakingCount affectedCount possibleCount unaffectedCount warnings truncated owners { owner severity mcons }"
ONE = f"""query ($asset: String!, $changeType: ChangeType! = SCHEMA_CHANGE, $columns: [String!], $maxDepth: Int) {{
  impact(assets: [$asset], changeType: $changeType, columns: $columns, maxDepth: $maxDepth) {{
    assets {{ {ASSET} }} tests {{ name reason columns }} {REST} }} }}"""
MANY = f"""query ($changes: [AssetChangeInput!]!, $settled: [String!],
  $skipUnknown: Boolean! = false, $maxDepth: Int) {{
  impactOfChanges(changes: $changes, settled: $settled, skipUnknown: $skipUnknown, maxDepth: $maxDepth) {{
    assets {{ {ASSET} changes }} tests {{ name reason columns changes }} {REST} }} }}"""


def change(text):
    """`"a"` changes a as a whole, `"a:x,y"` two of its columns, and `"~a"` only its data."""
    asset, _, columns = text.removeprefix("~").partition(":")
    change_type = "DATA_CHANGE" if text.startswith("~") else "SCHEMA_CHANGE"
    return {"asset": asset, "changeType": change_type, "columns": columns.split(",") if columns else None}


def ask(api, changes, settled="", **arguments):
    return api.query(MANY, changes=list(map(change, changes.split())), settled=settled.split(), **arguments)


def hit(answer):
    """Write an answer as `name:B01` for BREAKING, by the first and second change, and so on."""
    words = (f"{a['objectId']}:{a['severity'][0]}{''.join(map(str, a['changes']))}" for a in answer["assets"])
    return " ".join(sorted(words))


def send(api, *batches):
    api.http.post("/api/v1/import", content=ImportBody(batches).to_json()).raise_for_status()


def through_job(name, inputs, outputs, is_dbt_run=False, columns="", completeness=Completeness.PARTIAL):
    job = NodeRef(ResourceRef(), "job", name)
    read = {"columns": list(map(mapping, columns.split())), "completeness": completeness}
    edges = [EdgeWrite(node(table), job, EdgeType.IS_READ_BY, **read) for table in inputs]
    edges += [EdgeWrite(job, node(table), EdgeType.MODIFIES) for table in outputs]
    return Batch(f"job:{name}", [NodeWrite(job, table_type=DBT_MODEL_RUN if is_dbt_run else None)], edges)


def dbt_node(name, unique_id, **tests):
    """Give a table a dbt id, and tests of its package by name, each with the column that it reads."""
    package = unique_id.split(".")[1]
    made = [
        DataTest(f"test.{package}.{n}", n, DataTestKind.GENERIC, None, [column], True) for n, column in tests.items()
    ]
    return NodeWrite(node(name), aliases=[unique_id], tests=made)


def store_random_graph(api, rng, prefix):
    names = [f"{rng.choice('tv')}{prefix}_{number}" for number in range(9)]
    uses = ["x>x", "y>y", "x>y", "y>", "x>?", "x>x:STAR", "y>y:STAR", "x>x:FIXED_STAR", "y>y:INCREMENTAL_STAR"]
    pairs = {tuple(sorted(rng.sample(range(9), 2), reverse=rng.random() < 0.1)) for _ in range(15)}
    pairs = [(names[source], names[destination]) for source, destination in sorted(pairs)]
    edges = {">".join(pair): " ".join(rng.sample(uses, 2)) + "..." * (rng.random() < 0.2) for pair in pairs}
    store(api, edges, **dict.fromkeys(names, "x y"))
    jobs = [
        through_job(f"j{prefix}_{number}", {source, rng.choice(names)}, [destination], rng.random() < 0.6, "x>x")
        for number, (source, destination) in enumerate(rng.sample(pairs, 3))
    ]
    tested = [dbt_node(name, f"model.p.{name}", **{f"on_{name}": rng.choice("xy")}) for name in names]
    send(api, *jobs, Batch("dbt", tested))
    return names


@pytest.mark.parametrize("seed", range(2))
def test_the_answer_is_the_worst_of_each_changes_own(api, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(spread, "_MOST_TOGETHER", 3 if seed else 100)
    for number in range(10):
        names = store_random_graph(api, rng, number)
        changes = [
            rng.choice(["", "", "~"]) + rng.choice(names) + rng.choice(["", ":x", ":y", ":x,y"]) for _ in range(6)
        ]
        alone = [api.query(ONE, **change(text)) for text in changes]
        together = ask(api, " ".join(changes))

        for kind, name in (("assets", "objectId"), ("tests", "name")):
            causes = {}
            for index, answer in enumerate(alone):
                for item in answer[kind]:
                    causes.setdefault(item[name], []).append(index)
            assert {item[name]: item["changes"] for item in together[kind]} == causes
        for asset in together["assets"]:
            own = [found for answer in alone for found in answer["assets"] if found["objectId"] == asset["objectId"]]
            assert Severity[asset["severity"]] == min(Severity[found["severity"]] for found in own)
            assert set(asset["columns"]) == {column for found in own for column in found["columns"]}
            assert 0 < asset["depth"] <= min(found["depth"] for found in own)
            assert object_id(asset["path"][0]) != asset["objectId"] == object_id(asset["path"][-1])

        depth = rng.choice([None, 1, 2])
        single = ask(api, changes[0], maxDepth=depth)
        assert all(item.pop("changes") == [0] for item in single["assets"] + single["tests"])
        assert single == api.query(ONE, **change(changes[0]), maxDepth=depth)


def test_a_flood_brings_each_node_the_changes_above_it():
    rng = random.Random(0)
    for _ in range(50):
        children = {key: rng.sample(range(12), rng.randrange(3)) for key in range(12)}
        expected = {}
        for root in range(4):
            for key in descendants([root], children):
                expected[key] = expected.get(key, 0) | 1 << root
        assert flood({root: 1 << root for root in range(4)}, children) == expected


def test_a_changed_asset_is_listed_only_for_the_changes_of_others(api):
    store(api, {"a>b": "x>x", "b>c": "x>x y>y", "c>d": "y>y"})
    answer = ask(api, "a:x c:y b:y ~a:x")
    assert hit(answer) == "b:B03 c:B023 d:B12"
    assert [(asset["depth"], asset["columns"]) for asset in answer["assets"]] == [
        (1, ["x"]),
        (1, ["x", "y"]),
        (1, ["y"]),
    ]
    assert answer["unaffectedCount"] == 0


def test_a_changed_asset_past_the_depth_limit_makes_the_answer_truncated(api):
    store(api, {"a>b": "x>x", "b>c": "x>x"})
    answer = ask(api, "a c", maxDepth=1)
    assert (hit(answer), answer["truncated"]) == ("b:B0", True)


@pytest.mark.parametrize("asked", ["a", "a:x"])
def test_edges_between_settled_assets_are_not_followed_but_a_route_back_in_is(api, asked):
    store(api, {"a>b": "x>x", "b>behind": "x>x", "a>out": "x>x", "out>c": "x>x", "c>d": "x>x", "c>report": "x>x"})
    store(api, {"a>b": "x>x ..."}, producer="another")
    assert hit(ask(api, asked, settled="b c d nothing")) == "c:A0 out:B0 report:A0"


@pytest.mark.parametrize("asked", ["a", "a:x", "~a"])
@pytest.mark.parametrize("edge", ["x>x", "..."])
def test_a_job_that_only_restates_a_settled_edge_is_silent(api, asked, edge):
    store(api, {"a>b": edge}, a="x")
    send(api, through_job("run", "ab", "b", is_dbt_run=True, columns="x>x"), through_job("task", "a", "b"))
    answer = ask(api, asked, settled="a b")
    assert (hit(answer), answer["unaffectedCount"], answer["warnings"]) == ("", 0, [])


@pytest.mark.parametrize(
    ("outputs", "arguments", "expected"),
    [
        ("", {}, "job:P0"),
        ("c", {}, "c:P0 job:P0"),
        ("be", {}, "b:P0 e:P0 job:P0"),
        ("b", {"columns": "x>", "completeness": Completeness.COMPLETE}, "b:A0 job:B0"),
    ],
)
def test_a_job_that_says_more_than_a_settled_edge_is_followed(api, outputs, arguments, expected):
    store(api, {"a>b": "x>x", "b>c": "x>x"})
    send(api, through_job("job", "a", outputs, **arguments))
    assert hit(ask(api, "a:x", settled="a b c")) == expected


def store_two_projects(api):
    """The project p builds a and b. The project q has a as a source, and builds v from it."""
    store(api, {"a>b": "x>x", "a>v": "x>x"})
    ours = Batch("dbt:p", [dbt_node("a", "model.p.a", own="x"), dbt_node("b", "model.p.b", below="x")])
    send(
        api, ours, Batch("dbt:q", [dbt_node("a", "source.q.p.a", theirs="x"), dbt_node("v", "model.q.v", on_view="x")])
    )


def test_a_settled_assets_tests_are_left_out_unless_another_project_has_them(api):
    store_two_projects(api)
    assert [test["name"] for test in ask(api, "a:x")["tests"]] == ["own", "on_view", "theirs"]
    assert [test["name"] for test in ask(api, "a:x", settled="a b")["tests"]] == ["on_view", "theirs"]


def test_unknown_names_are_errors_or_with_skip_unknown_warnings(api):
    store(api, {"a>b": "x>x", "b>c": "x>x", "one.twice>d": "x>x", "two.twice>d": "x>x"}, a="x Col COL")
    for asked, error in {
        "a nothing": r"NOT_FOUND: changes\[1\].asset: no asset is called 'nothing'",
        "twice": r"AMBIGUOUS: changes\[0\].asset: 'twice' names 2 assets",
        "b a:z": r"NOT_FOUND: changes\[1\].columns: a has no column 'z'",
        "a:col": "AMBIGUOUS: .*'col' may mean 'Col' or 'COL'",
        "": "BAD_INPUT: changes: must have at least one",
    }.items():
        with pytest.raises(Refused, match=error):
            ask(api, asked)
    answer = ask(api, "nothing twice a:z", skipUnknown=True)
    assert hit(answer) == "b:P2 c:P2"
    unknown, ambiguous, column = answer["warnings"]
    assert "'nothing'" in unknown
    assert all(name in ambiguous for name in ("++one.twice", "++two.twice"))
    assert column.startswith("a has no column 'z'")
    assert hit(ask(api, "a:z,x", skipUnknown=True)) == "b:B0 c:A0"
    assert hit(ask(api, "nothing", settled="a", skipUnknown=True)) == ""


@pytest.mark.parametrize(("changes", "settled"), [("a a a", ""), ("a:x,y,z", ""), ("a", "a b c")])
def test_changes_columns_and_settled_names_are_limited(start, changes, settled):
    with pytest.raises(Refused, match="LIMIT_EXCEEDED"):
        ask(start(max_bulk_items=2), changes, settled)


def check(api, *questions, settled=()):
    async def run():
        return await ask_about(LocalTarget(api.database, await api.database.keys.account()), questions, settled)

    return api.wait_for(run)


def question(asset, *columns):
    kind = ChangeKind.COLUMN_REMOVED if columns else ChangeKind.REMOVED
    changes = [Change(asset, asset, kind, column) for column in columns or [None]]
    return Question(asset, ChangeType.SCHEMA_CHANGE, columns or None, changes)


def test_the_client_reads_every_page_and_names_the_causes(start):
    api = start(max_page_size=2)
    store(api, {"a>db:s.b": "x>x", "db:s.b>c": "x>x", "d>c": "y>y", "c>e": "x>x"})
    api.node(ref("table/db:s.b"), properties=properties(owner="ann"))
    first, second = question("a", "x"), question("d")
    verdict = check(api, question("nothing"), first, second)
    assert [(a.name, a.severity, a.through, a.changes, a.owners) for a in verdict.assets] == [
        ("db.s.b", Severity.BREAKING, "a", first.changes, ["ann"]),
        ("c", Severity.BREAKING, "d", first.changes + second.changes, []),
        ("e", Severity.AFFECTED, "c", first.changes + second.changes, []),
    ]
    assert all(object_id(asset.mcon) == asset.object_id for asset in verdict.assets)
    assert [one.reason for one in verdict.unjudged] == ["a change is left out, since no asset is called 'nothing'"]
    assert (verdict.warnings, verdict.truncated) == ([], False)


def test_the_client_keeps_an_assets_own_tests_only_for_a_question_with_columns(api):
    store_two_projects(api)
    assert [test.name for test in check(api, question("a")).tests] == ["on_view", "theirs"]
    assert [test.name for test in check(api, question("a"), question("a", "x")).tests] == ["own", "on_view", "theirs"]


def test_the_client_gives_a_models_file(api, cli, tmp_path):
    manifest = json.loads((demo.FOLDER / "manifest.json").read_text())
    manifest["nodes"]["model.shop.stg_orders"]["original_file_path"] = "models/stg_orders.sql"
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    cli("import", "dbt", tmp_path)
    files = {asset.name: asset.file for asset in check(api, question("raw.orders")).assets}
    assert files["shop.staging.stg_orders"] == "models/stg_orders.sql"


async def test_a_check_asks_nothing_without_questions():
    assert await ask_about(None, []) == Verdict()
