"""A job that runs every hour, and one with very many columns."""

import pytest

from lineage_gql.repository.writing import changes
from tests.support.api import places, severities
from tests.support.heavy import own_table, partition, run_event


def report(api, runs, output, columns=20):
    for run in runs:
        api.post("/api/v1/lineage", run_event(run, output(run), columns)).raise_for_status()


def written_bytes(monkeypatch, work):
    """Return the size of all the rows that some work saves."""
    sizes, statements = [], changes._statements

    def measured(*arguments):
        for sql, rows in statements(*arguments):
            sizes.append(len(repr(rows)))
            yield sql, rows

    with monkeypatch.context() as patch:
        patch.setattr(changes, "_statements", measured)
        work()
    return sum(sizes)


@pytest.mark.parametrize("output", [partition, own_table])
def test_a_late_run_writes_no_more_than_an_early_one(api, monkeypatch, output):
    report(api, range(15), output)
    early = written_bytes(monkeypatch, lambda: report(api, [15], output))
    report(api, range(16, 120), output)
    assert 0 < written_bytes(monkeypatch, lambda: report(api, [120], output)) < 1.1 * early


def test_the_mappings_of_an_expired_output_go(api, clock):
    report(api, [0], own_table)
    clock.advance(60)
    report(api, [1], own_table)
    assert sum("batch_000000" in place for place in places(api.trace("db:s.source", "c3"))) == 2
    clock.advance(60)
    assert set(places(api.trace("db:s.source", "c3"))) == {
        "hourly.snowflake://acme/db.s.batch_000001_out.c3",
        "db:s.batch_000001_out.c3",
    }
    clock.advance(1)
    api.wait_for(api.database.purge)
    assert api.count("output_columns") == 1


def test_a_served_job_keeps_every_output_apart(server):
    report(server.api, range(40), own_table)
    rated = severities(server.api.impact("db:s.source", columns=["c3"]))
    assert sorted(rated.values()) == ["AFFECTED"] * 40 + ["BREAKING"]
    assert list(places(server.api.trace("db:s.batch_000007_out", "c3", "upstream")))[-1] == "db:s.source.c3"


def test_a_served_event_of_5000_columns_is_traced(server):
    report(server.api, [0], own_table, columns=5000)
    assert places(server.api.trace("db:s.source", "c4999"))["db:s.batch_000000_out.c4999"] == 2
