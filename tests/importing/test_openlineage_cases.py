"""The events of tests/cases/openlineage, with model-labelled right results, and others of their kinds."""

import json
from itertools import permutations

import pytest

from lineage_gql.importers.openlineage.events import Identity
from lineage_gql.importers.openlineage.naming import dataset_ref
from tests.importing.test_openlineage import ROUTE, columns, dataset, emit, event
from tests.support.api import arrows, severities
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow

CASES = ROOT / "tests/cases/openlineage"
COMPLETE = dataset("X", columnLineage=columns("A.filter", id="A.id"))
ERROR = {"extractionError": {"totalTasks": 2, "failedTasks": 1}}


def events_of(case):
    return [json.loads(line) for line in (CASES / f"{case}.jsonl").read_text().splitlines()]


def of_run(run, minute, inputs=(), outputs=(), **facets):
    return event(inputs, outputs, run={"runId": run, "facets": facets}, eventTime=f"2026-01-01T00:{minute:02}:00Z")


def hit(api, asset, column, **arguments):
    return severities(api.impact(asset, columns=[column], **arguments))


def field(api, asset, name):
    return api.find(asset, name)[name]


def transformations(api, column):
    return [node["transformation"] for node in api.trace("d.s.a", column)["nodes"]]


def email_hits(api):
    return hit(api, "d.s.a", "email")


POSSIBLE = {"j": "POSSIBLE", "d:s.b": "POSSIBLE"}
ANSWERS = {
    "airflow-empty-name": (
        lambda api: [hit(api, name, "amount").get("d:s.rep") for name in ("orders", "customers")],
        ["POSSIBLE", "POSSIBLE"],
    ),
    "dbt-partial-schema": (lambda api: hit(api, "stg", "email"), {"m": "BREAKING", "d:s.mart": "AFFECTED"}),
    "deleted": (
        lambda api: [api.find(name, "owners columns { name }") for name in ("j", "d.s.b")],
        [{"owners": [], "columns": []}] * 2,
    ),
    "deprecated-transformation": (
        lambda api: transformations(api, "email") + transformations(api, "x"),
        ["HASH", "HASH", "EXPRESSION", "EXPRESSION"],
    ),
    "drop": (
        lambda api: (api.upstream("d.s.b"), arrows(api.walk("k.txt"))),
        ({"load": 1, "d:s.a": 2}, ["k.txt>rm"]),
    ),
    "extraction-error-alone": (email_hits, POSSIBLE),
    "extraction-error-forgotten": (email_hits, POSSIBLE),
    "inmemory": (lambda api: api.downstream("d.s.a"), {"a1": 1, "sched/a1/tmp": 2}),
    "later-run-no-facet": (email_hits, POSSIBLE),
    "legacy-indirect": (lambda api: hit(api, "orders", "status", changeType="DATA_CHANGE")["d:s.kpi"], "AFFECTED"),
    "names": (
        lambda api: [
            field(api, name, "objectType")
            for name in ("Plan.V2.xlsx", "Scan.pdf", "Budget.xlsx", "db/T", "colls/t", "hr.jobs", "example.com:p.ds.t")
        ],
        ["file"] * 3 + ["table"] * 4,
    ),
    "nested-field": (lambda api: hit(api, "users", "address.city")["app.copy"], "BREAKING"),
    "output-column-unexplained": (lambda api: hit(api, "d.s.a", "payload")["d:s.b"], "POSSIBLE"),
    "parent": (
        lambda api: {asset["objectId"]: asset["owners"] for asset in api.impact("nightly")["assets"]},
        {"nightly.load": ["team-a"], "d:s.b": ["team-a"]},
    ),
    "partition-path": (
        lambda api: (api.downstream("taps")["click_sums"], field(api, "clicks/dt=2026-12-25", "objectId")),
        (4, "clicks"),
    ),
    "sql-tags": (
        lambda api: (hit(api, "d.s.a", "email"), api.find("d.s.b", "properties { propertyName }")["properties"]),
        ({"j": "BREAKING", "d:s.b": "AFFECTED"}, []),
    ),
    "streaming": (lambda api: api.downstream("producer"), {"clicks": 1, "stream": 2, "d:s.sessions": 3}),
    "symlink-reused-location": (
        lambda api: (api.downstream("d.s.a"), api.downstream("d.s.x"), field(api, "wh/blue", "objectId")),
        ({"w1": 1, "db.sales": 2}, {"w2": 1, "db.sales_old": 2}, "db.sales_old"),
    ),
    "view": (lambda api: hit(api, "d.s.a", "id")["reader"], "BREAKING"),
}


@pytest.mark.parametrize("case", sorted(path.stem for path in CASES.glob("*.jsonl")))
def test_a_case_comes_out_right_by_every_door_and_twice(api, cli, case):
    ask, expected = ANSWERS[case]
    cli("import", "openlineage", CASES / f"{case}.jsonl")
    assert ask(api) == expected
    singly, together = api.in_new_account(), api.in_new_account()
    for _ in range(2):
        for one in events_of(case):
            singly.post(ROUTE, one).raise_for_status()
        together.post(f"{ROUTE}/batch", events_of(case)).raise_for_status()
        assert [ask(singly), ask(together)] == [expected] * 2


def test_the_cases_are_the_same_through_a_server_and_after_a_restore(cli, serve, tmp_path):
    remote = "--url", serve("--database", str(tmp_path / "remote.db")).url
    restored = "--database", str(tmp_path / "restored.db")
    cli("import", "openlineage", CASES)
    cli("import", "openlineage", CASES, *remote)
    cli("export", tmp_path / "dump.jsonl")
    cli("import", "dump", tmp_path / "dump.jsonl", *restored)
    assert cli.graph() == cli.graph(*remote) == cli.graph(*restored)


@pytest.mark.parametrize(
    ("events", "is_complete"),
    [
        ([of_run("1", 0, "A", [COMPLETE]), of_run("1", 1, "A", "X")], True),
        ([of_run("1", 0, "A", [COMPLETE]), of_run("2", 1)], False),
        ([of_run("1", 0, "A", [COMPLETE]), of_run("1", 3, "A", [COMPLETE]), of_run("2", 2, "A", "X")], False),
        ([of_run("1", 0, "A", [COMPLETE]), of_run("1", 1, **ERROR)], False),
        ([of_run("1", 0, "A", [COMPLETE]), of_run("1", 1, **ERROR), of_run("2", 2, "A", [COMPLETE])], True),
    ],
)
def test_completeness_follows_the_latest_run_in_any_order_of_arrival(api, events, is_complete):
    for order in permutations(events):
        account = api.in_new_account()
        for one in [*order, order[0]]:
            account.post(ROUTE, one).raise_for_status()
        assert hit(account, "A", "unused") == ({} if is_complete else {"J": "POSSIBLE", "X": "POSSIBLE"})


def test_a_heartbeat_renews_its_own_runs_edges(api, clock):
    emit(api, of_run("1", 0, ["old"], "X"), of_run("2", 1, "A", [COMPLETE]))
    clock.advance(60)
    emit(api, of_run("2", 2) | {"eventType": "RUNNING"})
    clock.advance(60)
    assert (api.upstream("X"), hit(api, "A", "unused")) == ({"J": 1, "A": 2}, {})


def test_a_run_that_ends_by_dropping_a_dataset_does_not_write_it(api):
    dropped = dataset("X", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    start = of_run("1", 0, "A", "X")
    emit(api, event("X", job="reader"), start, of_run("1", 1, "A", [dropped]), start)
    assert (api.upstream("X"), api.downstream("X")) == ({}, {"reader": 1})
    emit(api, of_run("2", 2, "A", "X"))
    assert api.upstream("X") == {"J": 1, "A": 2}


def test_deleted_column_lineage_is_incomplete_though_its_run_goes_on(api):
    deletion = {"dataset": dataset("X", columnLineage={"_deleted": True})}
    emit(api, of_run("1", 0, "A", [COMPLETE]), deletion, of_run("1", 1, "A", "X"))
    assert hit(api, "A", "unused")["X"] == "POSSIBLE"


def test_a_view_that_a_job_makes_breaks_its_readers(api):
    view = dataset("X", datasetType={"datasetType": "VIEW"}, **COMPLETE["facets"])
    emit(api, event("A", [view]), event("X", job="reader"))
    assert hit(api, "A", "id") == {"J": "BREAKING", "X": "BREAKING", "reader": "BREAKING"}


def test_owners_pass_down_through_parents_that_have_none(api):
    def task(name, parent, **facets):
        run = {"facets": {"parent": {"job": dataset(parent, "airflow")}}}
        return event(run=run) | {"job": dataset(name, "airflow", **facets)}

    ann, bo = ({"owners": [{"name": name}]} for name in ("ann", "bo"))
    emit(api, task("spark", "task"), task("task", "dag"), task("own", "dag", ownership=bo))
    emit(api, task("dag", "dag", ownership=ann), task("ring", "ping"), task("ping", "ring"))
    assert [field(api, job, "owners") for job in ("spark", "own", "ring")] == [["ann"], ["bo"], []]


def test_a_key_held_to_some_resources_may_report_a_run_whose_parent_is_elsewhere(api):
    resource = api.node({"objectType": "job", "objectId": "J", "resourceName": "airflow"})["resourceId"]
    held = api.using(api.new_key("ingest", resource_ids=[resource]))
    answer = held.post(ROUTE, of_run("1", 0, parent={"job": dataset("dag", "elsewhere")}))
    assert "'elsewhere', so its jobs are left out" in answer.json()["warnings"][0]
    assert api.count("nodes") == 1


def test_tags_and_sql_meet_the_events_own_schema(api):
    schema = {"fields": [{"name": "id"}, {"name": "email"}]}
    tags = {"tags": [{"key": "pii", "value": "true", "field": "id"}]}
    sent = event([dataset("d.s.a", schema=schema)], [dataset("d.s.b", schema={"fields": [{"name": "id"}]}, tags=tags)])
    emit(api, sent | {"job": dataset("J", "airflow", sql={"query": "insert into b select id from s.a"})})
    assert [hit(api, "d.s.a", "id"), email_hits(api)] == [{"J": "BREAKING", "d:s.b": "AFFECTED"}, {}]
    assert api.find("d.s.b", "columns { tags }") == {"columns": [{"tags": ["pii"]}]}


def test_a_fields_tag_shows_on_a_column_that_another_producer_declares(api):
    emit(api, *events_of("sql-tags"))
    emit(api, event([dataset("d.s.b", "postgres://db:5432", schema={"fields": [{"name": "email"}]})], job="reader"))
    assert api.find("d.s.b", "columns { name tags }") == {"columns": [{"name": "email", "tags": ["pii"]}]}


def test_sql_in_an_event_that_names_no_table_is_a_warning(api):
    sent = event() | {"job": dataset("J", "airflow", sql={"query": "insert into b select id from a"})}
    assert "the event names no table" in api.post(ROUTE, sent).json()["warnings"][0]


@pytest.mark.parametrize("order", [1, -1], ids=["schema first", "lineage first"])
@pytest.mark.parametrize(
    ("fields", "hits"),
    [
        ([{"name": "ID", "fields": [{"name": "part"}]}], {}),
        ([{"name": "id"}, {"name": "score"}], {"J": "POSSIBLE", "X": "POSSIBLE"}),
    ],
    ids=["explained", "unexplained"],
)
def test_a_schema_and_column_lineage_are_compared_across_the_events_of_a_run(api, order, fields, hits):
    source = dataset("A", schema={"fields": [{"name": name} for name in ("id", "filter", "payload")]})
    for minute, output in enumerate([dataset("X", schema={"fields": fields}), COMPLETE][::order]):
        emit(api, of_run("1", minute, [source], [output]))
    assert hit(api, "A", "payload") == hits
    emit(api, of_run("2", 5, [source], [COMPLETE]))
    assert hit(api, "A", "payload") == {}


def test_sql_past_the_limit_is_a_warning(start):
    sent = event(["s.a"], ["s.b"]) | {"job": dataset("J", "airflow", sql={"query": "insert into b select 1"})}
    api = start(max_sql_bytes=10)
    assert "MAX_SQL_BYTES" in api.post(ROUTE, sent).json()["warnings"][0]
    assert api.downstream("s.a") == {"J": 1, "s.b": 2}


@pytest.mark.parametrize(
    ("namespace", "name", "node"),
    [
        ("s3://b", "t/dt=1/h=2/", "file t"),
        ("s3://b", "t/dt=1/part-0.parquet", "file t/dt=1/part-0.parquet"),
        ("s3://b", "t/kind=final.csv", "file t/kind=final.csv"),
        ("s3://b", "dt=1", "file dt=1"),
        ("bigquery", "`p.ds.t$2026`", "table p:ds.t"),
        ("bigquery", "example.com:p.ds.t", "table example.com:p:ds.t"),
        ("oracle://h:1", "HR.T$1", "table hr.t$1"),
        ("oracle://h:1", r"db\.example\.com.HR.T", "table db.example.com:hr.t"),
        ("snowflake://o-a", 'D.S."A.B"', "table d:s.a.b"),
        ("mssql://h:1", "[D].[dbo].[A.B]", "table d:dbo.a.b"),
        ("hive://h:1", "`d.s.t`", "table d:s.t"),
        ("azurekusto://h", "db/T", "table db.t"),
        ("kafka://h:1", "a.b.c.d", "topic a.b.c.d"),
        ("share", r"C:\data\a.csv", r"file C:\data\a.csv"),
    ],
)
def test_a_name_means_its_node(namespace, name, node):
    assert " ".join(dataset_ref(Identity(namespace=namespace, name=name))[1:]) == node


def test_what_the_first_release_stored_joins_what_new_events_write(api, cli):
    cli("import", "dump", CASES / "stored-by-0.1.dump")
    stored = {
        "clicks/dt=2026-01-02/h=1": dataset("clicks/dt=2027-01-01", "s3://lake"),
        "logs/": dataset("logs", "s3://lake"),
        "p.ds.t$20260101": dataset("p.ds.t", "bigquery"),
        "db/T": dataset("db/T", "azurekusto://h.kusto.windows.net"),
        "Plan.V2.xlsx": dataset("Plan.V2.xlsx", "box://h:1/e"),
        "pdb1.example.com.HR.JOBS": dataset("pdb1.example.com.HR.JOBS", "oracle://h:1"),
    }
    mcons = [field(api, name, "mcon") for name in stored]
    emit(api, event(list(stored.values())))
    assert [api.downstream(name).get("J") for name in [*mcons, *stored]] == [1] * 12
    assert (api.downstream("taps")["sums"], api.downstream("clicks/notes.txt")) == (4, {})
