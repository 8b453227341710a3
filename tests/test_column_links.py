"""The index of long lists of mappings always equals them, and changes no answer."""

import json
import random

import pytest

from lineage_gql.repository.migrations import VERSION_TABLE
from tests.support.api import declared, edges, mapped, places, severities
from tests.support.heavy import own_table, run_event

PADDING = " ".join(f"other_{number}>other_{number}" for number in range(110))
NAMES = ["id", "ID", "id2", "id-x", "addr", "Addr.city", "addr.city.zip", "*", "x" * 200, f"{'x' * 200}.y", "x" * 300]
LISTS = """SELECT source_id, destination_id, edge_type, producer_id, 0, mappings FROM edge_columns
    UNION ALL SELECT source_id, job_id, 2, producer_id, output_id, mappings FROM output_columns"""
LINKS = "SELECT source_id, destination_id, edge_type, producer_id, output_id, place, name, mapping FROM column_links"
RENAME = (
    'mutation { addLineageRule(rule: {kind: RENAME, pattern: "^B$", replacement: "C", reason: "x"}) { rule { uuid } } }'
)
ANSWERS = """query ($column: String!) {
  impact(assets: ["A"], columns: [$column]) {
    assets { objectId severity columns reason path } unjudged { reason } } }"""


def assert_index_is_whole(api):
    expected = []
    for *key, text in api.stored(LISTS):
        if len(text) >= 4000 and text.isascii() and "\\" not in text:
            expected.append((*key, -1, "", ""))
            expected += [(*key, place, row[0].lower()[:200], row) for place, row in enumerate(json.loads(text))]
    links = [(*row[:-1], row[-1] and json.loads(row[-1])) for row in api.stored(LINKS)]
    assert sorted(links) == sorted(expected)
    return len(links)


@pytest.mark.parametrize("seed", range(3))
def test_the_index_equals_the_lists_after_every_kind_of_write(api, clock, seed):
    chance, rules = random.Random(seed), []

    def some_mappings():
        own = " ".join(f"{name}>made" for name in chance.sample([*NAMES, "É", 'a"b'], 2))
        return mapped(f"{own} {PADDING}" if chance.random() < 0.8 else own)

    def ends():
        return ">".join(chance.sample("ABC", 2))

    def toggle_rename():
        if rules:
            api.query("mutation ($id: UUID!) { removeLineageRule(uuid: $id) { uuid } }", id=rules.pop())
        else:
            rules.append(api.query(RENAME)["rule"]["uuid"])

    def purge():
        clock.advance(200)
        api.wait_for(api.database.purge)

    writes = [
        lambda: api.graph(ends(), columns=some_mappings()),
        lambda: api.graph(ends(), producer="crm", replace=True, columns=some_mappings()),
        lambda: api.delete_edge(*ends().split(">")),
        lambda: api.post("/api/v1/lineage", run_event(0, own_table(chance.randrange(2)), chance.choice([5, 90, 99]))),
        toggle_rename,
        purge,
    ]
    api.graph("A>B>C")
    sizes = set()
    for write in chance.sample(writes * 4, len(writes) * 4):
        write()
        sizes.add(assert_index_is_whole(api))
    assert len(sizes) > 3


def test_an_upgrade_indexes_what_is_stored(api, start, database_url):
    api.flow("A", "B", PADDING)
    api.post("/api/v1/lineage", run_event(0, own_table(0), 90)).raise_for_status()
    before = assert_index_is_whole(api)
    drop = "DROP FUNCTION {} CASCADE" if database_url.startswith("postgresql://") else "DROP TRIGGER {}"
    for table in ("edge_columns", "output_columns"):
        for event in ("insert", "update", "delete"):
            api.stored(drop.format(f"{table}_{event}"))
    api.stored("DROP TABLE column_links")
    api.stored(f"UPDATE {VERSION_TABLE} SET version_num = '0013'")
    assert assert_index_is_whole(start()) == before > 200


@pytest.mark.parametrize("seed", range(4))
def test_the_index_gives_the_answers_that_the_whole_lists_do(api, seed):
    chance, asked = random.Random(seed), [name for name in NAMES if name != "*"]
    api.node("A", columns=declared(" ".join(asked)))
    for producer in ("one", "another"):
        for ends in ("A>B", "A>C", "B>C", "C>D", "D>B", "B>report/E"):
            own = " ".join(f"{chance.choice(NAMES)}>{chance.choice([*NAMES, ''])}" for _ in range(4))
            padding = PADDING if chance.random() < 0.8 else ""
            api.graph(ends, producer, columns=mapped(f"{own} {padding}"), columnsComplete=chance.random() < 0.9)

    def answers():
        return [(api.query(ANSWERS, column=name), api.trace("A", name)) for name in asked]

    indexed = answers()
    assert api.count("column_links") > 500
    assert any(trace["nodes"] for _, trace in indexed)
    api.stored("DELETE FROM column_links")
    assert answers() == indexed


def test_a_name_outside_ascii_is_found_in_any_letter_case(api):
    api.flow("A", "B", f"PRÉNOM>name {PADDING}")
    assert places(api.trace("A", "prénom")) == {"B.name": 1}


def test_one_column_is_followed_out_of_a_hub(api):
    api.graph(" ".join(f"A>R{number}" for number in range(1000)), columns=mapped("b>b"), columnsComplete=True)
    api.bulk(edges=edges("A>wide", columns=mapped(f"a>a {PADDING}"), columnsComplete=True))
    assert severities(api.impact("A", columns=["a"])) == {"wide": "BREAKING"}
