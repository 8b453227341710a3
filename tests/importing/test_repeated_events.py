"""An OpenLineage event that repeats an earlier one's lineage comes to what reading it in full would."""

import json

import pytest

from lineage_gql import Settings
from lineage_gql.errors import BadInput
from lineage_gql.importers.openlineage import repeats
from lineage_gql.importers.openlineage.batches import read_events
from lineage_gql.importers.openlineage.repeats import KnownEvents, sighting_of
from lineage_gql.server.rest import openlineage
from tests.support.heavy import own_table, run_event
from tests.support.processes import ROOT

FILES = sorted([*ROOT.glob("tests/cases/openlineage/*.jsonl"), *ROOT.glob("tests/importing/dbt_ol/*.jsonl")])
SETTINGS = Settings()
FACETS = [
    {},
    {"errorMessage": {"message": "failed"}},
    {"extractionError": {"failedTasks": 1}},
    {"parent": {"run": {"runId": "p"}, "job": {"namespace": "airflow", "name": "dag"}}},
    {"parent": {"run": {"runId": "q"}, "job": {"namespace": "airflow", "name": "dag"}}},
    {"parent": {"job": {"namespace": "airflow", "name": "dag"}, "root": {"job": {"namespace": "a", "name": "top"}}}},
]


def test_a_recalled_batch_is_the_one_that_reading_gives():
    known, recalled = KnownEvents(), 0
    events = [json.loads(line) for file in FILES for line in file.read_text().splitlines() if line.strip()]
    for number, (event, facets) in enumerate((event, facets) for event in events for facets in FACETS):
        run = {"run": {"runId": f"run {number}", "facets": facets}, "eventTime": f"2026-01-01T00:00:{number % 60:02}Z"}
        if not (sighting := sighting_of(event | run, SETTINGS)):
            continue
        try:
            [read] = read_events([event | run], False, SETTINGS).batches
        except BadInput:
            assert known.recall("account", sighting) is None
            continue
        if batch := known.recall("account", sighting):
            assert batch == read
            recalled += 1
        known.remember("account", sighting, read)
    assert recalled > len(events)


def hourly(run, /, **changes):
    return run_event(run, own_table(0), 3) | {"eventTime": f"2026-01-01T{run:02}:00:00Z"} | changes


def test_a_repeat_is_not_read_but_its_run_is_kept_and_its_lineage_written(api, monkeypatch):
    api.post("/api/v1/lineage", hourly(1)).raise_for_status()
    api.delete(api.find("db.s.source")["mcon"])
    read, read_each = [], openlineage.read_each
    monkeypatch.setattr(openlineage, "read_each", lambda new, *rest: (read.extend(new), read_each(new, *rest))[1])
    api.post("/api/v1/lineage/batch", [hourly(2), hourly(3, eventType="FAIL")]).raise_for_status()
    assert read == [1]
    runs = api.find("hourly", "runs { runs { state } }")["runs"]["runs"]
    assert [run["state"] for run in runs] == ["FAILED", "SUCCEEDED", "SUCCEEDED"]
    assert api.impact("db.s.source", columns=["c1"])["possibleCount"] == 0
    assert api.upstream("hourly") == {"db:s.source": 1}


@pytest.mark.parametrize("fault", [{"eventTime": "soon"}, {"run": {"runId": "\0"}}, {"run": {"runId": "x" * 3000}}])
def test_a_fault_in_a_repeats_run_is_refused_as_in_a_new_event(api, fault):
    as_new = api.post("/api/v1/lineage/batch", [hourly(1, **fault)])
    api.post("/api/v1/lineage", hourly(1)).raise_for_status()
    as_repeat = api.post("/api/v1/lineage/batch", [hourly(1, **fault)])
    assert (as_repeat.status_code, as_repeat.json()) == (400, as_new.json())


def test_the_events_that_were_seen_longest_ago_are_forgotten(monkeypatch):
    monkeypatch.setattr(repeats, "_MOST_BYTES", 5000)
    known, events = KnownEvents(), [run_event(0, own_table(n), 3) for n in range(20)]
    for event in events:
        known.remember("ours", sighting_of(event, SETTINGS), *read_events([event], False, SETTINGS).batches)
    first, last = (sighting_of(events[place], SETTINGS) for place in (0, -1))
    assert (known.recall("ours", first), known.recall("theirs", last)) == (None, None)
    assert known.recall("ours", last)
