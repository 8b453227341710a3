"""What an impact says that it could not judge, and for which change."""

from datetime import UTC, datetime

import duckdb
import pytest

from lineage_gql import Client
from lineage_gql.errors import NotFound
from lineage_gql.model.batch import Batch, NodeWrite
from lineage_gql.model.entities import DataTest
from lineage_gql.model.kinds import DataTestKind
from tests.support.api import severities
from tests.support.cli import Cli
from tests.support.dbt import model, source, write_project
from tests.support.sql import import_sql
from tests.test_impact_of_changes import change, send
from tests.test_losses import REASONS, node, store

ASK = """query ($changes: [AssetChangeInput!]!, $settled: [String!], $asOf: DateTime) {
  impactOfChanges(changes: $changes, settled: $settled, skipUnknown: true, maxDepth: 1, asOf: $asOf) {
    unjudged { kind reason changes node { objectId } } assets { objectId ratings { change severity } } } }"""
BLOCK = """mutation { addLineageRule(rule: {kind: BLOCK, pattern: "hidden*", reason: "noise"}) { rule { uuid } } }"""


def ask(api, changes, settled="", **arguments):
    return api.query(ASK, changes=list(map(change, changes.split())), settled=settled.split(), **arguments)


def unjudged(api, changes, **arguments):
    found = ask(api, changes, **arguments)["unjudged"]
    return [(one["kind"], one["node"] and one["node"]["objectId"], one["changes"]) for one in found]


@pytest.mark.parametrize(
    ("edges", "readers"),
    [
        ({"a>r": "..."}, ["r"]),
        ({"a>b": "x>x:STAR", "b>r": "y>y..."}, ["r"]),
        ({"a>b": "x>x", "b>r": "..."}, []),  # b keeps the column, whose values only go stale
        ({"a>b": "y>y:STAR", "b>r": "..."}, []),
        ({"a>r": "x>x..."}, []),  # it breaks for certain
        ({"a>v": "x>x", "v>r": "..."}, []),  # and so does any reader of a failing view
        ({"a>r": "...", "r>s": "..."}, ["r"]),
    ],
)
def test_a_lost_column_that_reaches_a_reader_whose_columns_are_not_known(api, edges, readers):
    store(api, edges, a="x y")
    assert unjudged(api, "~a:x a:x ~a a") == [("UNTRACED_READER", reader, [1]) for reader in readers]


def test_a_retyped_column_reaches_such_a_reader_through_a_copy_by_name(api):
    store(api, {"a>b": "x>x", "b>r": "..."}, a="x")
    found = api.query(ASK, changes=[{"asset": "a", "columns": ["x"], "changeType": "TYPE_CHANGE"}])["unjudged"]
    assert [one["reason"] for one in found] == ["r may use b.x: the columns that it reads are not known"]


def test_a_column_that_a_whole_row_packs_into_a_value_may_be_taken_out_again(api):
    script = """create table a (id int, x int); create table b as select id, to_json(t) as j from a t;
      create table unpacks as select j->>'x' as x from b; create table ids as select id from b;"""
    import_sql(api, script, "postgres")
    assert unjudged(api, "a:x ~a:x") == [("UNTRACED_READER", "unpacks", [0])]


def test_a_reader_that_the_caller_has_judged_is_not_in_doubt(api):
    store(api, {"a>r": "..."}, a="x")
    assert unjudged(api, "a:x", settled="r") == []


def test_a_misspelt_column_of_a_table_that_declares_none_clears_nobody(api):
    store(api, {"a>b": "email>email"})
    assert unjudged(api, "a:email a:emial ~a:emial") == [("UNKNOWN_COLUMN", "a", [1])]
    assert api.query(REASONS, asset="a", columns=["emial"])["unaffected"] == []
    assert api.impact("a", columns=["emial"])["unaffectedCount"] == 0
    assert unjudged(api, "a:emial", settled="b") == []


def test_an_unknown_asset_comes_with_near_names(api):
    store(api, {"orders>b": "x>x"})
    [found] = ask(api, "oders:x ~oders oders")["unjudged"]
    assert (found["kind"], found["changes"]) == ("UNKNOWN_ASSET", [0, 2])
    assert "did you mean 'orders'" in found["reason"]


def test_a_hidden_route_counts_only_where_the_change_could_break_something_on_it(api):
    api.query(BLOCK)
    store(api, {"a>b": "x>x:STAR y>y", "b>hidden": "x>x"}, a="x y z")
    assert unjudged(api, "a:x a:y a:z ~a:x a b") == [("BLOCKED_ROUTE", "b", [0, 4, 5])]


def test_lineage_that_lapsed_on_the_way(api, clock):
    store(api, {"a>b": "x>x:STAR"}, a="x y")
    api.edge("table/b", "report/r")
    clock.advance(days=30)
    store(api, {"a>b": "x>x:STAR"}, a="x y")
    assert unjudged(api, "a:x a:y ~a") == [("LAPSED_ROUTE", "b", [0])]


def test_a_dbt_test_whose_columns_are_not_known(api):
    store(api, {"a>b": "x>x"}, a="x y")
    vague = DataTest("test.p.vague", "vague", DataTestKind.SINGULAR, None, ["y"], False)
    send(api, Batch("dbt", [NodeWrite(node("a"), tests=[vague])]))
    assert unjudged(api, "a:x a:y ~a:x a") == [("UNTRACED_TEST", "a", [0])]


def test_each_change_has_a_severity_of_its_own(api):
    store(api, {"a>b": "x>x y>y:STAR..."}, a="x y z")
    [asset] = ask(api, "a:z a:x a:y")["assets"]
    assert [tuple(rating.values()) for rating in asset["ratings"]] == [
        (0, "POSSIBLE"),
        (1, "BREAKING"),
        (2, "AFFECTED"),
    ]


def test_rest_says_so_too(api):
    store(api, {"a>r": "..."}, a="x")
    answer = api.get("/api/v1/lineage/visualization/impact-analysis/a", column="x").json()
    assert [one["kind"] for one in answer["unjudged"]] == ["UNTRACED_READER"]


TABLES = (
    """create table users (id int, email text, x int); create table old (id int); create table src (id int, x int);"""
)
USES = """create table report as select id, email from users; create view v as select id from old;
  insert into users (id, x) select id, x from src;"""
DROPS = "alter table users drop column email; alter table users drop column x; drop table old;"


class Estate:
    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder

    def sql(self, text):
        (self.folder / "script.sql").write_text(text)
        names = ["--default-database", "d", "--default-schema", "s"]
        self.cli("import", "sql", self.folder / "script.sql", "--dialect", "duckdb", *names)

    def warehouse(self, text):
        with duckdb.connect(self.folder / "d.duckdb") as engine:
            engine.execute(f"create schema if not exists s; use s; {text}")
        self.cli("import", "warehouse", f"duckdb:///{self.folder / 'd.duckdb'}")

    def dbt(self, **entries):
        self.cli("import", "dbt", write_project(self.folder, **entries), "--force")

    def impact(self, table, *columns, **arguments):
        with Client(database=self.cli.place[1]) as client:
            return client.impact(f"s.{table}", list(columns) or None, **arguments)

    def is_gone(self, table, *columns, **arguments):
        return any(" is gone" in one["reason"] for one in self.impact(table, *columns, **arguments)["unjudged"])


@pytest.fixture
def estate(sqlite_path, capsys, tmp_path):
    return Estate(Cli(sqlite_path, capsys), tmp_path)


@pytest.mark.parametrize("way", ["sql", "warehouse"])
def test_what_an_import_has_dropped_is_gone_whoever_still_names_it(estate, way):
    run = getattr(estate, way)
    run(TABLES)
    estate.sql(TABLES + USES)
    before = datetime.now(UTC)
    run(DROPS)

    for asked in (["users", "email"], ["users", "x"], ["old"], ["old", "id"]):
        assert estate.is_gone(*asked), asked
        assert not estate.is_gone(*asked, as_of=before)
    assert severities(estate.impact("users", "email"))["d:s.report"] == "BREAKING"
    assert severities(estate.impact("old"))["d:s.v"] == "BREAKING"
    assert estate.impact("users", "id")["unjudged"] == []

    run("drop table users; drop table src;" + TABLES)
    assert not estate.is_gone("users", "email")
    assert not estate.is_gone("old")


def test_a_column_that_nothing_names_any_more_is_refused_as_gone(estate):
    estate.warehouse(TABLES)
    estate.warehouse(DROPS)
    with pytest.raises(NotFound, match=r"'email' of d:s.users is gone.* dropped it at 20"):
        estate.impact("users", "email")


def test_what_dbt_has_dropped_is_gone_until_the_warehouse_shows_it(estate):
    raw = source("id email")
    estate.warehouse("create table users (id int, email text); create table old (id int)")
    estate.dbt(raw=raw, users=model("select id, email from {raw}"), old=model("select id from {raw}"))
    estate.dbt(raw=raw, users=model("select id from {raw}"))
    assert (estate.is_gone("users", "email"), estate.is_gone("old")) == (True, True)
    estate.warehouse("select 1")
    assert (estate.is_gone("users", "email"), estate.is_gone("old")) == (False, False)


def test_a_stale_dbt_catalog_does_not_bring_a_column_back(estate):
    project = {"users": source("id email x"), "ids": model("select id from {users}")}
    estate.warehouse(TABLES)
    estate.dbt(**project)
    estate.warehouse(DROPS)
    estate.dbt(**project)
    assert estate.is_gone("users", "email")


def test_a_source_that_dbt_no_longer_describes_is_not_gone(estate):
    estate.sql(TABLES)
    estate.dbt(users=source("id email x"), old=source("id"), ids=model("select id from {users}"))
    estate.dbt(users=source(), ids=model("select id from {users}"))
    assert (estate.is_gone("users", "email"), estate.is_gone("old")) == (False, False)


def test_without_history_a_column_that_only_a_mapping_names_is_not_cleared(api):
    store(api, {"src>a": "x>x", "a>b": "y>y"}, a="y")
    assert unjudged(api, "a:x a:y") == [("GONE", "a", [0])]
