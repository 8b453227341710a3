from tests.support.api import ODD_IDS, PAST, properties, ref

SEARCH = """query ($query: String, $limit: Int, $offset: Int, $tags: [TagFilterInput], $not: [String], $full: Boolean) {
  search(query: $query, limit: $limit, offset: $offset, tagFilters: $tags, ignoreObjectTypes: $not,
    fullResults: $full) {
    totalHits results { objectId } } }"""


def found(api, query, **arguments):
    return [result["objectId"] for result in api.query(SEARCH, query=query, **arguments)["results"]]


def test_exact_matches_come_first_then_prefixes_and_pages_add_up(api):
    ranked = ["db:s.orders", "ORDERS", "named", "db:s.orders_daily", "orders:s.x", "db:s.back_orders", "db:orders.z"]
    api.bulk(nodes=[ref(name, "table" if ":" in name else "job") for name in reversed(ranked)])
    api.node("job/named", name="Orders")
    api.node("table/db:s.orders_gone", expireAt=PAST)
    api.node("table/db:s.other")
    assert found(api, " oRDers ") == ranked
    pages = [api.query(SEARCH, query="orders", limit=2, offset=offset) for offset in range(0, 10, 2)]
    assert [result["objectId"] for page in pages for result in page["results"]] == ranked
    assert {page["totalHits"] for page in pages} == {7}
    assert found(api, "db.s.orders") == ["db:s.orders", "db:s.orders_daily"]
    assert len(found(api, "")) == 8


def test_every_character_is_text_and_case_is_ignored_beyond_ascii(api):
    api.bulk(nodes=[{"objectType": "file", "objectId": odd} for odd in [*ODD_IDS, "50x-off"]])
    for odd in ODD_IDS:
        assert found(api, odd.upper()) == [odd]
    assert found(api, "%") == found(api, "_") == found(api, "0%_o") == ["50%_off"]
    assert found(api, '" OR "') == []


def test_a_renamed_or_deleted_node_is_found_only_as_it_is_now(api):
    api.node("A", name="the first name")
    mcon = api.node("A", name="the second name")["mcon"]
    assert (found(api, "first"), found(api, "second")) == ([], ["A"])
    api.delete(mcon)
    assert found(api, "second") == []


def test_filters(api):
    api.node("job/load", name="Nightly", properties=properties(tier="gold", team="x"))
    api.bulk(nodes=[{**ref("job/load"), "properties": properties(tier="silver")}], producer="crm")
    api.node("Report/loaded", properties=properties(tier="gold"))
    assert found(api, "", tags=[{"tagName": "tier", "tagValues": ["gold", "bronze"]}]) == ["loaded"]
    assert found(api, "", tags=[{"tagName": "tier"}, {"tagName": "team"}]) == ["load"]
    assert (found(api, "load", **{"not": ["report"]}), found(api, "load", full=False)) == (["load"], ["loaded"])
