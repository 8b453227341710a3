"""Monte Carlo's reads, through real pycarlo against a served process."""

import csv

import pytest
import requests
from pycarlo.common.errors import GqlError

from tests.support.api import WAREHOUSE, object_id, properties, ref
from tests.support.monte_carlo import pycarlo_client


def table(name):
    return ref(f"table/db:s.{name}", resourceId=WAREHOUSE)


@pytest.fixture
def mcons(server):
    api = server.api
    api.node(table("raw"), columns=[{"name": "id", "type": "INT"}, {"name": "ok"}])
    api.flow(table("raw"), table("daily"), "id>order_id ok>")
    api.flow(table("raw"), table("copy"), "id>id")
    api.edge(table("daily"), "dashboard/D")
    api.edge(table("daily"), {"objectType": "looker-look", "objectId": "L"})
    api.edge(table("daily"), "job/J")
    api.node("dashboard/D", name="Sales", properties=properties(owner="bo,ann"))
    return {name: api.find(name)["mcon"] for name in ("raw", "daily", "copy", "D")}


def ids(nodes):
    return [object_id(node.mcon).removeprefix("db:s.") for node in nodes]


def test_lineage_reads(server, typed, mcons):
    graph = typed("get_table_lineage", mcon=mcons["raw"], direction="DownStream")
    assert (graph.base_node.mcon, ids(graph.connected_nodes)) == (mcons["raw"], ["daily", "copy"])
    neighbours = {edge.mcon: edge.directly_connected_mcons for edge in graph.flattened_edges}
    assert neighbours == {mcons["raw"]: [mcons["daily"], mcons["copy"]], mcons["daily"]: [], mcons["copy"]: []}

    query = """query ($mcons: [String], $limit: Int) { getTableLineage(mcons: $mcons, direction: "upstream", hops: 5,
      limit: $limit) { connectedNodes { mcon } flattenedEdges { mcon directlyConnectedMcons } truncated } }"""
    client = pycarlo_client(server)
    whole, cut = (
        client(query, variables={"mcons": [mcons["D"]] * 20, "limit": n}).get_table_lineage for n in (None, 1)
    )
    assert [(ids(g.connected_nodes), g.truncated) for g in (whole, cut)] == [
        (["daily", "raw"], False),
        (["daily"], True),
    ]
    assert whole.flattened_edges[0].directly_connected_mcons == [mcons["daily"]]

    both = typed("get_table_lineage_v2", mcons=[mcons["daily"]], direction="BOTH")
    assert (ids(both.nodes), len(both.edges)) == (["daily", "D", "L", "J", "raw"], 4)
    assert ids(typed("get_connected_mcon_lineage", mcons=[mcons["D"]], levels=2).connected_mcons) == ["daily", "raw"]
    with pytest.raises(GqlError, match="no asset has the MCON"):
        typed("get_table_lineage", mcon=mcons["raw"] + "x", direction="downstream")


def test_impact_reads(typed, mcons):
    roots = [mcons["raw"]]
    reports = typed("get_downstream_reports", mcons=roots).downstream_reports
    assert [(r.display_name, r.report_type, r.owner_id) for r in reports] == [
        ("Sales", "dashboard", "ann"),
        ("L", "looker-look", None),
    ]
    page = typed("get_downstream_reports", mcons=roots, sort_by="display_name", limit=1)
    assert (ids(page.downstream_reports), page.has_next_page) == (["L"], True)
    for narrowing in ({"name_matcher": "SAL"}, {"report_types": ["dashboard"]}):
        assert ids(typed("get_downstream_reports", mcons=roots, **narrowing).downstream_reports) == ["D"]
    assert typed("get_downstream_report_owners", mcons=roots).owner_ids == ["ann", "bo"]
    assert typed("get_downstream_impact_radius_summary", mcons=roots).total_reports_affected == 2


def test_a_failed_look_up_among_the_roots_is_never_read_as_no_dependants(api):
    known = api.node("A")["mcon"]
    for read in (
        'getTableLineage(mcons: $mcons, direction: "downstream")',
        "getTableLineageV2(mcons: $mcons, direction: BOTH)",
        "getConnectedMconLineage(mcons: $mcons)",
        "getDownstreamReports(mcons: $mcons)",
        "getDownstreamReportOwners(mcons: $mcons)",
        "getDownstreamImpactRadiusSummary(mcons: $mcons)",
    ):
        query = f"query ($mcons: [String]!) {{ {read} {{ __typename }} }}"
        for given in ([], [None], [""], [known, None], [known, ""]):
            body = api.post("/graphql", {"query": query, "variables": {"mcons": given}}).json()
            assert [error["extensions"]["code"] for error in body["errors"]] == ["BAD_INPUT"], (read, given)


def test_column_reads(server, typed, mcons):
    client = pycarlo_client(server)
    sources = "mcon sourceColumns { columnName columnType }"
    query = f"""query ($mcon: String) {{ getTableColumnsLineage(mcon: $mcon) {{
      columnsLineage {{ selectedColumn lineageSources {{ {sources} }} }}
      nonSelectedSourceColumns {{ {sources} }} }} }}"""
    answer = client(query, variables={"mcon": mcons["daily"]}).get_table_columns_lineage
    [made], [filters] = answer.columns_lineage, answer.non_selected_source_columns
    [read] = made.lineage_sources[0].source_columns
    assert (made.selected_column, read.column_name, read.column_type) == ("order_id", "id", "INT")
    assert [column.column_name for column in filters.source_columns] == ["ok"]
    assert typed("get_table_columns_lineage", mcon=mcons["raw"]).columns_lineage == []

    asked = {"mcon": mcons["raw"], "column": "ID", "page_size": 1}
    first = typed("get_derived_tables_partial_lineage", **asked)
    second = typed("get_derived_tables_partial_lineage", **asked, cursor=first.cursor)
    assert [(ids(page.destinations), page.is_last_page) for page in (first, second)] == [
        (["daily"], False),
        (["copy"], True),
    ]
    query = """query ($mcon: String) { getDerivedTablesPartialLineage(mcon: $mcon, column: "ok") {
      destinations { table { mcon displayName } sourceColumnUsedAsNonSelected } } }"""
    [filtered] = client(query, variables={"mcon": mcons["raw"]}).get_derived_tables_partial_lineage.destinations
    assert (filtered.table.display_name, filtered.source_column_used_as_non_selected) == ("db:s.daily", True)

    query = """query ($mcon: String) { getTable(mcon: $mcon) { id fullTableId tableId projectName dataset tableType
      description isDeleted isMonitored isMuted importanceScore displayName objectId warehouse { uuid }
      objectProperties { propertyName }
      versions(first: 1) { edges { node { fields { edges { node { name fieldType } } } } } } } }"""
    found = client(query, variables={"mcon": mcons["raw"]}).get_table
    assert (found.project_name, found.dataset, found.table_id, found.warehouse.uuid) == ("db", "s", "raw", WAREHOUSE)
    assert [(e.node.name, e.node.field_type) for e in found.versions.edges[0].node.fields.edges] == [
        ("id", "INT"),
        ("ok", ""),
    ]


def test_the_digraph_shows_one_moment_on_any_replica_and_needs_no_key(server, start, clock, typed, mcons):
    urls = typed("get_digraph")
    server.api.delete(mcons["raw"])
    replica = start()
    replica.new_key()
    header, *rows = csv.reader(requests.get(urls.vertices).text.splitlines())
    assert (header[9], [rows[0][n] for n in (0, 2, 3, 5, 9)]) == ("mcon", ["1", "table", "db:s.raw", "s", mcons["raw"]])
    path = urls.edges.removeprefix(server.url)
    assert replica.http.get(path).text.splitlines() == ['"1","2"', '"1","3"', '"2","4"', '"2","5"', '"2","6"']
    for tampered in (path[:-1], path.replace("expires=", "expires=9"), path.replace("edges", "vertices")):
        assert replica.http.get(tampered).status_code == 403
    clock.advance(15 / 24 / 60)
    assert replica.http.get(path).status_code == 403


def test_finding_the_warehouse(server, typed):
    def fields(call):
        call.resource.__fields__("uuid", "name")

    typed("create_or_update_resource", fields, uuid=WAREHOUSE, name="prod", type="snowflake")
    looker = typed("create_or_update_resource", fields, name="reports", type="looker").resource
    query = (
        "{ getUser { email firstName lastName account { uuid warehouses { uuid name connectionType } bi { uuid } } } }"
    )
    account = pycarlo_client(server)(query).get_user.account
    assert account.warehouses == [{"uuid": WAREHOUSE, "name": "prod", "connection_type": "SNOWFLAKE"}]
    assert account.bi == [{"uuid": looker.uuid}]
    assert [w.uuid for w in typed("get_warehouses", lambda call: call.__fields__("uuid"))] == [WAREHOUSE]
    listed = typed("get_resources", lambda call: call.__fields__("name", "type", "is_default"))
    assert [(r.name, r.type, r.is_default) for r in listed] == [
        ("prod", "snowflake", False),
        ("reports", "looker", False),
    ]
    assert server.api.node("A", resourceName="prod")["mcon"].startswith(f"MCON++{account.uuid}++{WAREHOUSE}++")


def test_tables_page_by_stable_cursors(server, typed, mcons):
    def page(**arguments):
        def fields(call):
            call.edges.node.__fields__("mcon")
            call.page_info()

        found = typed("get_tables", fields, **arguments)
        return ids(edge.node for edge in found.edges), found.page_info

    first, info = page(first=2, after=None, dw_id=WAREHOUSE, is_deleted=False)
    assert (first, info.has_next_page, info.has_previous_page) == (["copy", "daily"], True, False)
    server.api.delete(mcons["daily"])
    server.api.node(table("a_new_one"))
    rest, info = page(first=3000, after=info.end_cursor)
    assert (rest, info.has_next_page) == (["raw"], False)
    narrowed = [{"search": "OP"}, {"mcons": [mcons["raw"], mcons["D"]]}, {"is_deleted": True}, {"dw_id": "0" * 32}]
    assert [page(**arguments)[0] for arguments in narrowed] == [["copy"], ["raw"], [], []]


def test_tables_and_their_columns_with_no_field_list(server, typed, mcons):
    server.api.node(table("raw"), name="Raw orders")
    copy, _, raw = (edge.node for edge in typed("get_tables", lambda call: call.__fields__()).edges)
    assert (copy.friendly_name, raw.friendly_name, raw.is_important, raw.tracked) == (None, "Raw orders", None, False)
    assert raw.discovered_time <= raw.last_observed

    found = typed("get_table", lambda call: call.versions.edges.node.fields.edges(), mcon=mcons["raw"])
    assert [edge.node.name for edge in found.versions.edges[0].node.fields.edges] == ["id", "ok"]


def test_search_with_no_field_list(typed, mcons):
    found = typed(
        "search", query="  sales ", object_types=["dashboard"], tag_filters=[{"tag_name": "owner"}], limit=5, offset=0
    )
    assert (found.total_hits, [(r.mcon, r.display_name) for r in found.results]) == (1, [(mcons["D"], "Sales")])


def test_properties_are_the_node_mutations(server, typed, mcons):
    def listed(**arguments):
        found = typed("get_object_properties", lambda call: call.edges.node(), **arguments)
        return [(edge.node.property_name, edge.node.property_value) for edge in found.edges]

    stored = typed("create_or_update_object_property", mcon_id=mcons["D"], property_name="owner", property_value="cy")
    assert stored.object_property.property_source_type == "DASHBOARD"
    assert server.api.find("D", "owners") == {"owners": ["cy"]}
    tiers = [{"mcon_id": mcons[name], "property_name": "tier", "property_value": name} for name in ("raw", "D")]
    with pytest.raises(GqlError, match="no asset has the MCON"):
        typed(
            "bulk_create_or_update_object_properties",
            input_object_properties=[*tiers, {**tiers[0], "mcon_id": mcons["D"] + "x"}],
        )
    assert listed() == [("owner", "cy")]
    typed("bulk_create_or_update_object_properties", input_object_properties=tiers)
    assert listed(first=2) == [("tier", "raw"), ("owner", "cy")]

    owner = {"mcon_id": mcons["D"], "property_name": "owner"}
    assert not typed("delete_object_property", **owner, property_source_type="dbt").success
    assert typed("delete_object_property", **owner).success
    assert listed(mcon_id=mcons["D"]) == [("tier", "D")]


def test_a_table_needs_no_field_list(typed, mcons):
    found = typed("get_table", mcon=mcons["raw"])
    assert (found.full_table_id, found.warehouse.uuid, bool(found.table_stats)) == ("db:s.raw", WAREHOUSE, False)
    assert (found.warehouse.updated_time, found.data_source_tables) == (found.warehouse.created_time, [])


def test_a_resource_is_updated_only_by_a_change(api, clock):
    def updated(arguments):
        clock.advance(1)
        saved = api.query(f"mutation {{ createOrUpdateResource({arguments}) {{ resource {{ lastUpdateTime }} }} }}")
        return saved["resource"]["lastUpdateTime"] == clock.after(0)

    named, typed = f'uuid: "{WAREHOUSE}", name: "prod"', 'name: "prod", type: "snowflake"'
    steps = [named, named, typed, typed, named.replace("prod", "live")]
    assert list(map(updated, steps)) == [True, False, True, False, True]
