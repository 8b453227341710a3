import pytest

from tests.support.api import Refused, object_id, properties, severities


def paths(impact):
    return {asset["objectId"]: ">".join(map(object_id, asset["path"])) for asset in impact["assets"]}


@pytest.mark.parametrize("change", ["SCHEMA_CHANGE", "DELETION"])
def test_a_change_breaks_readers_directly_and_through_views_alone(api, change):
    api.graph("table/t>view/v>view/w>table/copy>view/late>dashboard/D")
    assert severities(api.impact("t", changeType=change)) == {
        "v": "BREAKING",
        "w": "BREAKING",
        "copy": "BREAKING",
        "late": "AFFECTED",
        "D": "AFFECTED",
    }


def test_a_data_change_breaks_nothing(api):
    api.graph("table/t>view/v>D")
    assert severities(api.impact("t", changeType="DATA_CHANGE")) == {"v": "AFFECTED", "D": "AFFECTED"}


def test_the_path_is_a_shortest_one_that_gives_the_worst_severity(api):
    api.graph("table/t>table/copy>D table/t>view/v>view/w>D>E")
    impact = api.impact("t")
    assert (severities(impact)["D"], paths(impact)["D"], paths(impact)["E"]) == ("BREAKING", "t>v>w>D", "t>copy>D>E")


def test_owners_and_counts_cover_all_pages(api):
    api.graph("A>B>C>D")
    api.node("B", properties=properties(owner="zed"))
    api.node("C", properties=properties(owner="ann,zed"))
    impact = api.impact("A", limit=1)
    assert [(o["owner"], o["severity"], list(map(object_id, o["mcons"]))) for o in impact["owners"]] == [
        ("zed", "BREAKING", ["B", "C"]),
        ("ann", "AFFECTED", ["C"]),
        (None, "AFFECTED", ["D"]),
    ]
    assert (severities(impact), impact["affectedCount"], impact["truncated"]) == ({"B": "BREAKING"}, 2, True)


def test_several_roots_are_rated_together(api):
    api.graph("A>B>C X>C")
    assert paths(api.impact("A", "X", "A")) == {"B": "A>B", "C": "X>C"}


def test_a_cut_walk_says_so(api):
    api.graph("A>B>C")
    assert [api.impact("A", maxDepth=depth)["truncated"] for depth in (1, 2)] == [True, False]
    assert api.impact("A", maxDepth=1)["warnings"] == ["the walk stopped at depth 1, and there is more below"]


def test_no_assets_is_an_error(api):
    with pytest.raises(Refused, match="BAD_INPUT: assets"):
        api.impact()
