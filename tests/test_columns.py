import pytest

from tests.support.api import Refused, declared, mapped, object_id, places, ref, severities


def links(trace):
    return sorted(
        f"{object_id(e['source'])}.{e['sourceColumn']}>{object_id(e['destination'])}.{e['destinationColumn'] or '*'}"
        for e in trace["edges"]
    )


def test_a_mutations_defaults_and_inferred_transformations(api):
    edge = api.edge("A", "B", columns=mapped("a>A a>b a>"))
    assert (edge["lineageType"], edge["lineageSource"], edge["confidence"]) == ("DIRECT", "MANUAL", 1.0)
    assert [mapping["transformation"] for mapping in edge["columns"]] == ["DIRECT_COPY", "RENAME", "INDIRECT"]


def test_an_edge_shows_its_most_confident_claim_and_all_claims_mappings(api):
    api.graph(
        "A>B", producer="crm", columns=mapped("a>x"), lineageType="DERIVED", lineageSource="PIPELINE", confidence=0.9
    )
    edge = api.edge("A", "B", columns=mapped("b>y"), confidence=0.5)
    assert (edge["lineageType"], edge["lineageSource"], edge["confidence"]) == ("DERIVED", "PIPELINE", 0.9)
    assert {mapping["sourceColumn"] for mapping in edge["columns"]} == {"a", "b"}
    link = api.query('{ downstream(asset: "A") { edges { lineageType lineageSource confidence } } }')
    assert link == {"edges": [{"lineageType": "DERIVED", "lineageSource": "PIPELINE", "confidence": 0.9}]}


def test_columns_are_kept_when_left_out_replaced_when_given_and_cleared_by_an_empty_list(api):
    api.flow("A", "B", "a>x b>y", confidence=0.25)
    assert (len(api.edge("A", "B")["columns"]), api.edge("A", "B")["confidence"]) == (2, 0.25)
    api.edge("A", "B", columns=mapped("b>y"))
    assert severities(api.impact("A", columns=["a"])) == {}
    assert api.edge("A", "B", columns=[])["columns"] == []
    assert severities(api.impact("A", columns=["a"])) == {"B": "POSSIBLE"}


def test_declared_columns_are_the_union_over_producers(api):
    api.node("A", columns=[{"name": "id", "type": "x" * 200_000}, {"name": "old"}])
    api.bulk(
        nodes=[{**ref("A"), "columns": [{"name": "ID", "description": "The key"}, {"name": "more"}]}], producer="crm"
    )
    api.node("A")
    columns = api.find("A", "columns { name type description }")["columns"]
    assert [(c["name"], len(c["type"] or ""), c["description"]) for c in columns] == [
        ("ID", 200_000, "The key"),
        ("more", 0, None),
        ("old", 0, None),
    ]


def test_a_mapping_with_a_null_part_sent_a_hundred_times_is_one(api):
    api.edge("A", "B", columns=mapped("a> " * 100))
    api.graph("A>B " * 100, columns=mapped("a>"))
    assert (len(api.edge("A", "B")["columns"]), api.count("edge_columns")) == (1, 1)


def test_a_trace_follows_renames_to_a_dashboard_and_back(api):
    api.flow("raw", "daily", "user_id>buyer_id other>other")
    api.flow("daily", "dashboard/D", "buyer_id>")
    api.edge("daily", "unknown")
    trace = api.trace("raw", "user_id")
    assert places(trace) == {"daily.buyer_id": 1, "D.*": 2}
    assert list(map(object_id, trace["untraced"])) == ["unknown"]
    assert links(api.trace("daily", "buyer_id", "upstream")) == ["raw.user_id>daily.buyer_id"]


def test_a_column_depends_on_the_filters_of_its_table(api):
    api.flow("A", "B", "a>x status> b>y")
    assert links(api.trace("B", "x", "upstream")) == ["A.a>B.x", "A.status>B.*"]


def test_a_cycle_of_columns(api):
    for source, destination in ("AB", "BC", "CA"):
        api.flow(source, destination, "x>x")
    trace = api.trace("A", "x")
    assert (places(trace), links(trace)) == ({"B.x": 1, "C.x": 2}, ["A.x>B.x", "B.x>C.x", "C.x>A.x"])
    assert not api.trace("A", "x", maxDepth=2)["truncated"]


def test_a_self_edge_carries_one_column_into_another(api):
    api.flow("table/t", "table/t", "a>b a>a")
    api.flow("table/t", "U", "b>b")
    assert places(api.trace("t", "a")) == {"t.b": 1, "U.b": 2}
    assert severities(api.impact("t", columns=["a"])) == {"U": "AFFECTED"}


def test_five_thousand_parents_columns_are_all_listed_or_the_answer_says_not(api):
    api.graph(" ".join(f"p{n}>T" for n in range(5000)), columns=mapped("a>a"), columnsComplete=True)
    api.flow("origin", "p0", "a>a")
    cases = [{}, {"maxDepth": 2}, {"maxDepth": 1}, {"limit": 10}]
    traces = [api.trace("T", "a", "upstream", **arguments) for arguments in cases]
    assert [(len(t["nodes"]), t["truncated"]) for t in traces] == [
        (5001, False),
        (5001, False),
        (5000, True),
        (10, True),
    ]


def test_two_spellings_connect_unless_a_table_declares_both(api):
    api.graph("A>B", producer="crm", columns=mapped("a>Source"))
    api.flow("B", "C", "source>c")
    assert places(api.trace("A", "a")) == {"B.Source": 1, "C.c": 2}

    api.node("T", columns=declared("col COL"))
    api.flow("T", "U", "col>lower COL>upper")
    assert [places(api.trace("T", name)) for name in ("col", "COL")] == [{"U.lower": 1}, {"U.upper": 1}]
    with pytest.raises(Refused, match="AMBIGUOUS: column: 'Col' may mean 'col' or 'COL'"):
        api.trace("T", "Col")


def test_who_uses_a_column_who_does_not_and_who_might(api):
    api.flow("table/raw", "table/daily", "user_id>buyer_id total>total")
    api.flow("table/daily", "dashboard/1", "buyer_id>")
    api.flow("table/daily", "dashboard/2", "total>")
    api.edge("table/daily", "dashboard/3")
    impact = api.impact("raw", columns=["user_id"])
    assert severities(impact) == {"daily": "BREAKING", "1": "AFFECTED", "3": "POSSIBLE"}
    assert (impact["assets"][0]["columns"], impact["unaffectedCount"]) == (["buyer_id"], 1)
    assert impact["warnings"][0].startswith("1 asset counted as unaffected lies below a BREAKING one")
    assert api.impact("raw", columns=["user_id"], changeType="DATA_CHANGE")["warnings"] == []


def test_a_filter_taints_every_row_below_it(api):
    api.flow("A", "B", "status> x>x")
    api.flow("B", "counts", "")
    assert severities(api.impact("A", columns=["status"], changeType="DATA_CHANGE")) == {
        "B": "AFFECTED",
        "counts": "AFFECTED",
    }


def test_an_unknown_column_is_an_error_where_columns_are_declared_and_else_a_warning(api):
    api.flow("A", "B", "user_id>id")
    assert "no mapping names 'userid'" in api.impact("A", columns=["userid"])["warnings"][0]
    assert api.impact("B", columns=["ID"])["warnings"] == []
    api.node("A", columns=declared("user_id total"))
    for ask in (lambda: api.impact("A", columns=["userid"]), lambda: api.trace("A", "userid")):
        with pytest.raises(Refused, match=r"NOT_FOUND.*has no column 'userid'; did you mean 'user_id'"):
            ask()


def test_columns_need_one_asset_and_one_name_at_least(api):
    api.graph("A>B")
    with pytest.raises(Refused, match="BAD_INPUT: columns: must not be empty"):
        api.impact("A", columns=[])
    with pytest.raises(Refused, match="BAD_INPUT: columns: needs exactly one asset"):
        api.impact("A", "B", columns=["x"])


def test_a_route_that_leaves_max_depth_still_counts_for_an_asset_within_it(api):
    api.flow("R", "A", "b>b")
    api.graph("R>view/v>view/w>A", columns=mapped("a>a"), columnsComplete=True)
    impact = api.impact("R", columns=["a"], maxDepth=1)
    assert (severities(impact), impact["unaffectedCount"]) == ({"A": "BREAKING", "v": "BREAKING"}, 0)
