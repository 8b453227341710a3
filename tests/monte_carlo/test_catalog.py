"""Filters, summaries and descriptions, through real pycarlo."""

import pytest
from pycarlo.common.errors import GqlError

from tests.support.api import WAREHOUSE, declared, object_id, properties, ref

TABLES = {"eu:raw.a": {"tier": "gold"}, "eu:mart.b": {"tier": "iron", "pii": "yes"}, "us:mart.c": {}}


@pytest.fixture
def mcons(server):
    """Write the chain a > b > c > r, where r is a report."""
    nodes = [ref(f"table/{name}", resourceId=WAREHOUSE) for name in TABLES]
    made = [
        server.api.node(node, properties=properties(**tags), columns=declared("id"))["mcon"]
        for node, tags in zip(nodes, TABLES.values(), strict=True)
    ]
    for source, destination in zip(nodes, [*nodes[1:], "report/r"], strict=True):
        server.api.edge(source, destination)
    return dict(zip("abc", made, strict=True))


def letters(found):
    return "".join(item.mcon[-1] for item in found)


def test_get_tables_honours_its_filters(mcons, typed):
    def tables(**filters):
        return letters(edge.node for edge in typed("get_tables", lambda c: c.edges.node.mcon(), **filters).edges)

    assert tables(project_name="EU", order_by="tableId") == "ab"
    assert tables(dataset="mart", order_by="-tableId") == "cb"
    assert tables(full_table_id="us:mart.c") == "c"
    assert tables(order_by="tableId", offset=1, first=1) == "b"
    assert (tables(is_deleted=True), len(tables(is_deleted=False))) == ("", 3)
    with pytest.raises(GqlError, match="importanceScore: is not supported"):
        tables(importance_score=0.5)


def test_search_honours_its_filters(mcons, typed):
    def found(**filters):
        return "".join(sorted(letters(typed("search", query="", **filters).results)))

    container = mcons["a"].rsplit("++", 2)[0]
    assert found(project_filter={"project_mcons": [f"{container}++project++eu"]}) == "ab"
    assert found(dataset_filter={"dataset_mcons": [f"{container}++dataset++us:mart"]}) == "c"
    assert (found(tags=["tier:gold"]), found(tags=["tier"])) == ("a", "ab")
    assert (found(tag_name_query="pi"), found(tag_value_query="gol")) == ("b", "a")


def test_walks_honour_their_filters_and_the_digraph_its_version(mcons, typed):
    filters = [{"name": "OBJECT_TYPE", "values": ["table"], "operator": "EXCLUDE"}]
    graph = typed("get_table_lineage_v2", mcons=[mcons["a"]], direction="DOWNSTREAM", filters=filters)
    assert {object_id(node.mcon) for node in graph.nodes} - {"eu:raw.a"} == {"r"}
    assert typed("get_digraph", metadata_version="v2").vertices.startswith("http://127.0.0.1")


def test_summaries(mcons, typed):
    assert typed("get_reduced_downstream_lineage", mcons=[mcons["a"], mcons["c"]]) == [mcons["c"]]
    assert typed("get_downstream_report_types", mcon=mcons["a"]).downstream_report_types == ["report"]
    assert typed("get_object_property_names").property_names == ["pii", "tier"]
    assert typed("get_object_property_values", property_name="tier").property_values == ["gold", "iron"]
    stats = typed("get_lineage_node_types", mcon=mcons["a"]).node_type_stats
    assert {stat.object_type: stat.count for stat in stats} == {"table": 2, "report": 1}
    [document] = typed("get_metadata", mcons=[mcons["a"]])
    assert [(entry.name, entry.value) for entry in document.properties] == [("tier", "gold")]


def test_a_description_outlasts_a_write_and_can_be_taken_back(server, mcons, typed):
    column = mcons["a"].replace("++table++", "++field++") + "+++id"
    typed("create_or_update_catalog_object_metadata", mcon=mcons["a"], description="Raw rows")
    typed("create_or_update_catalog_object_metadata", mcon=column, description="The key")
    server.api.node(ref("table/eu:raw.a", resourceId=WAREHOUSE), columns=declared("id"))
    described = server.api.find(mcons["a"], "description columns { description }")
    assert described == {"description": "Raw rows", "columns": [{"description": "The key"}]}
    [edge] = typed("get_catalog_object_metadata", lambda call: call.edges.node.description(), mcon=mcons["a"]).edges
    assert edge.node.description == "Raw rows"
    assert typed("delete_catalog_object_metadata", mcon=mcons["a"]).success
    assert server.api.find(mcons["a"], "description") == {"description": None}
