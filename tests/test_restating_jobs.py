"""A job's vague lineage beside complete edges between the same tables."""

import pytest

from tests.importing.test_openlineage import ROUTE, columns, dataset, event
from tests.support.api import object_id, places, ref, severities

SQL = "create table s.b as select x from s.a where y > 0; create table s.c as select x from s.b"


def import_sql(cli, tmp_path):
    (tmp_path / "etl.sql").write_text(SQL)
    cli("import", "sql", tmp_path / "etl.sql", "--resource", "wh")


def run_job(api, inputs, outputs):
    api.http.post(ROUTE, json=event(inputs, outputs)).raise_for_status()


def rated(api, column, **arguments):
    return severities(api.impact("s.a", columns=[column], **arguments))


@pytest.mark.parametrize("job_comes_first", [True, False])
def test_a_restating_job_takes_the_rating_of_its_output_and_spreads_nothing(api, cli, tmp_path, job_comes_first):
    wrongly_mapped = dataset("s.b", columnLineage=columns(x="s.a.z"))
    steps = [lambda: run_job(api, ["s.a"], [wrongly_mapped]), lambda: import_sql(cli, tmp_path)]
    for step in steps if job_comes_first else reversed(steps):
        step()
    assert rated(api, "x") == {"s.b": "BREAKING", "J": "BREAKING", "s.c": "AFFECTED"}
    assert rated(api, "x", changeType="DATA_CHANGE") == {"s.b": "AFFECTED", "J": "AFFECTED", "s.c": "AFFECTED"}
    assert rated(api, "z") == {}
    assert severities(api.impact("s.a", maxDepth=1)) == {"s.b": "BREAKING", "J": "BREAKING"}
    downstream, upstream = api.trace("s.a", "x"), api.trace("s.b", "x", "upstream")
    assert places(downstream) == {"s.b.x": 1, "s.c.x": 2}
    assert downstream["untraced"] == upstream["untraced"] == []


@pytest.mark.parametrize("outputs", [[], ["s.b", "s.other"], ["s.c"]], ids=["none", "one more", "two hops away"])
def test_a_job_with_an_output_that_no_complete_edge_covers_stays_possible(api, cli, tmp_path, outputs):
    import_sql(cli, tmp_path)
    run_job(api, ["s.a"], outputs)
    found = rated(api, "z")
    assert {"J", *outputs} <= found.keys()
    assert set(found.values()) == {"POSSIBLE"}
    assert list(map(object_id, api.trace("s.a", "x")["untraced"])) == ["J"]


def test_a_job_restates_one_input_and_not_another(api, cli, tmp_path):
    import_sql(cli, tmp_path)
    run_job(api, ["s.a", "s.lookup"], ["s.b"])
    assert rated(api, "z") == {}
    assert severities(api.impact("s.lookup", columns=["z"])) == dict.fromkeys(["J", "s.b", "s.c"], "POSSIBLE")
    assert list(map(object_id, api.trace("s.b", "x", "upstream")["untraced"])) == ["J"]


def test_an_incomplete_edge_covers_nothing(api):
    api.flow("A", "B", "x>x", complete=False)
    api.edge("A", ref("job/J"))
    api.edge(ref("job/J"), "B")
    assert severities(api.impact("A", columns=["z"])) == {"B": "POSSIBLE", "J": "POSSIBLE"}


def test_a_table_in_the_place_of_a_job_is_never_skipped(api):
    api.flow("A", "B", "x>x")
    api.edge("A", ref("table/t"))
    api.edge(ref("table/t"), "B")
    assert severities(api.impact("A", columns=["z"])) == {"B": "POSSIBLE", "t": "POSSIBLE"}
