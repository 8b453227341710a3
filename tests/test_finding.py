"""Browsing assets, narrowing a walk, and the names that an error suggests."""

import pytest

from lineage_gql import demo
from tests.support.api import Refused, declared, mapped, object_id, properties, ref

BROWSE = """query ($where: [FacetInput!], $limit: Int! = 50, $offset: Int! = 0) {
  browseAssets(where: $where, limit: $limit, offset: $offset) {
    assets { objectId } facets { facet values { value assetCount } } total hasNextPage } }"""


def browse(api, limit=50, offset=0, **where):
    choices = [{"facet": facet.upper(), "value": value} for facet, value in where.items()]
    return api.query(BROWSE, where=choices, limit=limit, offset=offset)


def test_browsing_narrows_by_every_facet_and_counts_the_rest(api):
    api.graph("table/db:raw.a>view/db:marts.c table/db:raw.b>view/db:marts.c>dashboard/d")
    api.node("table/db:raw.a", properties=properties(owner="x, y", pii="", tier="1"), columns=declared("email"))
    api.node(ref("job/j", resourceName="airflow"))
    api.query('mutation { setColumnTags(asset: "raw.a", column: "email", tags: ["secret"]) { mcon } }')

    everything = browse(api, limit=2)
    assert [asset["objectId"] for asset in everything["assets"]] == ["db:marts.c", "d"]
    assert (everything["total"], everything["hasNextPage"]) == (5, True)
    assert {f["facet"]: {v["value"]: v["assetCount"] for v in f["values"]} for f in everything["facets"]} == {
        "RESOURCE": {"default": 4, "airflow": 1},
        "DATABASE": {"db": 3},
        "SCHEMA": {"raw": 2, "marts": 1},
        "TYPE": {"table": 2, "view": 1, "dashboard": 1, "job": 1},
        "OWNER": {"x": 1, "y": 1},
        "TAG": {"pii": 1, "tier=1": 1},
        "COLUMN_TAG": {"secret": 1},
    }
    assert browse(api, schema="raw", offset=1)["assets"] == [{"objectId": "db:raw.b"}]
    assert browse(api, owner="y", tag="tier=1", column_tag="secret")["assets"] == [{"objectId": "db:raw.a"}]
    assert browse(api, schema="marts", owner="y")["total"] == 0
    with pytest.raises(Refused, match="where: may name each facet only once"):
        api.query(BROWSE, where=[{"facet": "TYPE", "value": "job"}] * 2)


def test_the_command_lists_by_the_same_facets(api, cli):
    api.graph("table/db:raw.a>view/db:marts.b>view/db:marts.c")
    api.node("view/db:marts.c", properties=properties(owner="x"))
    listed = cli("list", "--catalog", "DB", "--schema", "marts", "--owner", "x", "--format", "csv")
    assert listed.splitlines() == ["asset,type,resource,owners", "db.marts.c,view,default,x"]


def test_a_search_counts_all_of_its_matches(api):
    api.graph("sales_a>sales_b>other")
    api.node("other", columns=declared("sales"))
    assert api.query('{ findAssets(query: "sales", limit: 1) { total } }') == {"total": 3}


def test_a_walk_lists_only_what_matches_but_passes_through_the_rest(api):
    api.graph("root>between>table/db:marts.Daily_Revenue root>daily_cost")
    found = api.query('{ downstream(asset: "root", matching: "REV db.marts") { nodes { objectId depth } totalNodes } }')
    assert found == {"nodes": [{"objectId": "db:marts.daily_revenue", "depth": 2}], "totalNodes": 1}


@pytest.mark.parametrize(
    ("argument", "reached", "left_out"),
    [("valuesOnly", ["value"], ["filter", "named"]), ("skipNamed", ["filter", "value"], ["named"])],
)
def test_a_trace_lists_the_steps_that_it_leaves_out(api, argument, reached, left_out):
    api.edge("A", "B", columns=[*mapped("value>x filter>"), {"sourceColumn": "named", "transformation": "UNUSED"}])
    selection = "nodes { columnName } totalNodes unfollowed { sourceColumn }"
    trace = api.query(f'{{ upstreamColumns(asset: "B", column: "x", {argument}: true) {{ {selection} }} }}')
    assert ([node["columnName"] for node in trace["nodes"]], trace["totalNodes"]) == (reached, len(reached))
    assert [link["sourceColumn"] for link in trace["unfollowed"]] == left_out


def test_an_impact_names_the_columns_that_it_cannot_vouch_for(api):
    api.flow("A", "B", "a>x")
    found = api.query('{ impact(assets: ["A"], columns: ["a", "gone"]) { unknownColumns owners { assetCount } } }')
    assert found == {"unknownColumns": ["gone"], "owners": [{"assetCount": 1}]}


def test_an_error_carries_the_names_that_may_have_been_meant(api):
    def extensions(asset, column="email"):
        [error] = api.send(f'{{ upstreamColumns(asset: "{asset}", column: "{column}") {{ rootColumn }} }}').json()[
            "errors"
        ]
        return error["extensions"]

    api.graph("table/db:raw.users>table/db:marts.users>table/db:marts.revenue")
    api.node("table/db:raw.users", columns=declared("email id"))
    assert extensions("revenu") == {"code": "NOT_FOUND", "assets": ["db:marts.revenue"]}
    assert list(map(object_id, extensions("users")["assets"])) == ["db:marts.users", "db:raw.users"]
    assert extensions("raw.users", "emial") == {"code": "NOT_FOUND", "columns": ["email"]}


def test_a_secret_without_its_id_is_not_called_revoked(api):
    with pytest.raises(Refused, match="needs its key's id in x-mcd-id"):
        api.using(api.new_key() | {"id": ""}).find("A")


@pytest.mark.parametrize("order", [1, -1])
def test_a_condition_on_a_column_does_not_hide_that_it_is_copied(api, order):
    uses = [{"sourceColumn": "a", "destinationColumn": "x", "transformation": how} for how in ("RENAME", "INDIRECT")]
    api.edge("A", "B", columns=uses[::order])
    trace = api.query('{ downstreamColumns(asset: "A", column: "a", valuesOnly: true) { nodes { transformation } } }')
    assert trace["nodes"] == [{"transformation": "RENAME"}]


def test_a_search_finds_a_file_a_tag_a_description_and_a_column_that_only_mappings_name(api, cli):
    cli("import", "dbt", demo.FOLDER)
    api.flow("table/undeclared", "table/also_undeclared", "shoe_size>foot_length")
    api.node("table/described", columns=[{"name": "a", "description": f"{'So on. ' * 99}Paid in Zloty."}])
    cli("tag", "described", "a", "gdpr")

    def found(query):
        assets = api.query(
            "query ($q: String!) { findAssets(query: $q) { assets { matchedBy matches node { objectId } } } }", q=query
        )
        return [
            (one["node"]["objectId"].rpartition(".")[2], one["matchedBy"], one["matches"][0][-14:])
            for one in assets["assets"]
        ]

    assert found("models/staging/stg_customers.sql") == [("stg_customers", "FILE", "_customers.sql")]
    assert found("GDPR") == [("described", "TAG", "gdpr")]
    assert found("zloty paid") == [("described", "DESCRIPTION", "Paid in Zloty.")]
    assert found("shoe size") == [("undeclared", "COLUMN", "shoe_size")]
    assert found("foot_length") == [("also_undeclared", "COLUMN", "foot_length")]
