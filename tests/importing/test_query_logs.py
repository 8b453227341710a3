"""Query logs, and BI queries."""

import csv
import json

import pytest

from lineage_gql.importers.query_logs.shapes import shape_of
from lineage_gql.repository.reading import export
from lineage_gql.sql.playing import results
from tests.support.api import WAREHOUSE, declared, places, ref, severities

USAGE = "usage { queries people lastReadAt columns { name queries people } }"
HEADER = ["QUERY_ID", "QUERY_TEXT", "USER_NAME", "START_TIME", "DATABASE_NAME", "SCHEMA_NAME", "EXECUTION_STATUS"]


def row(number, text, user="ANN", status="SUCCESS"):
    return [f"q{number}", text, user, f"2026-03-{number:02} 01:00:00.000 -0800", "DB", "S", status]


@pytest.fixture
def load(cli, tmp_path):
    def run(rows, *flags, header=HEADER, encoding="utf-8", delimiter=","):
        with (tmp_path / "log.csv").open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=delimiter).writerows([header, *rows])
        return cli("import", "query-log", tmp_path / "log.csv", *flags)

    return run


def counts(api, table):
    usage = api.find(table, USAGE)["usage"]
    return usage and {"": (usage["queries"], usage["people"])} | {
        column["name"]: (column["queries"], column["people"]) for column in usage["columns"]
    }


def test_reads_count_once_and_writes_become_lineage_that_lapses(api, cli, load, clock):
    api.node("table/db:s.users", columns=declared("id email unread"), expireAt="9999-12-31")
    rows = [
        row(1, "select email\nfrom users where id = 17 and email <> 'ann@example.com'"),
        row(2, "SELECT email FROM users WHERE id = 4 AND email <> 'x' -- again", "BO"),
        row(3, "select count(*), count(*) + 1 from users"),
        row(4, "create table copy as select id from users where email = 'ann@example.com'"),
        row(5, "select unread from users", status="FAIL"),
    ]
    assert "queries: 2; shapes analysed: 1" in load(rows[:2])
    assert "reads not counted before: 1" in load(rows[1:], "--dry-run")
    assert "reads not counted before: 1" in load(rows[1:], encoding="utf-16", delimiter=";")
    assert counts(api, "users") == {"": (3, 2), "email": (2, 2), "id": (2, 2)}
    assert api.find("users", USAGE)["usage"]["lastReadAt"] == "2026-03-03T09:00:00+00:00"
    assert "ann" not in (cli("export", "-", "--history") + str(api.stored("SELECT * FROM table_reads"))).lower()
    clock.advance(89)
    assert severities(api.impact("users", columns=["email"])) == {"db:s.copy": "BREAKING"}
    clock.advance(2)
    assert api.downstream("users") == {}


def test_a_log_may_come_before_its_tables_and_through_a_server(server, load):
    assert "names that the graph lacks" in load([row(1, "select a from t")], "--url", server.url)
    server.api.node("view/db:s.t")
    assert counts(server.api, "t") == {"": (1, 1), "a": (1, 1)}


def test_running_totals_add_only_what_is_new(api, load):
    api.node("table/db:public.t")
    header = ["userid", "dbid", "queryid", "query", "calls"]
    for calls in (10, 25, 10):
        load([[user, 5, -77, "SELECT a FROM t WHERE b = $1", calls] for user in (1, 2)], header=header)
    assert counts(api, "t") == {"": (50, 2), "a": (50, 2), "b": (50, 2)}


@pytest.mark.parametrize("flags", [[], ["--history"]])
def test_a_dump_carries_usage_and_nothing_counts_twice(api, cli, load, tmp_path, monkeypatch, flags):
    monkeypatch.setattr(export, "_ROWS_AT_ONCE", 2)
    there, dump = ("--database", tmp_path / "source.db"), tmp_path / "dump.jsonl"
    rows = [row(1, "select a from t"), row(2, "select b from t", "BO"), row(3, "select a from t", "")]
    load([*rows, row(4, "create table t as select 1 as a, 2 as b")], *there)
    cli("export", dump, *flags, *there)
    cli("import", "dump", dump)
    assert cli("export", "-", *flags) == dump.read_text()
    assert counts(api, "t") == {"": (3, 2), "a": (2, 1), "b": (1, 1)}
    assert api.find("t", USAGE)["usage"]["lastReadAt"] == "2026-03-03T09:00:00+00:00"
    assert "reads not counted before: 1" in load([*rows, row(5, "select b from t")])
    cli("export", dump, *there)
    cli("import", "dump", dump)
    assert counts(api, "t") == {"": (4, 2), "a": (2, 1), "b": (2, 2)}


def test_the_usage_of_a_merged_resource_counts_once(api, cli, load, tmp_path):
    there, dump = ("--database", tmp_path / "source.db"), tmp_path / "dump.jsonl"
    old_log = [row(1, "create table t as select 1 as a"), row(2, "select a from t")]
    load(old_log, "--resource", "old", *there)
    cli("resources", "alias", "prod", "old", *there)
    load([row(3, "select a from t")], "--resource", "prod", *there)
    cli("export", dump, *there)
    for _ in range(2):
        cli("import", "dump", dump)
        assert "reads not counted before: 0" in load(old_log, "--resource", "old")
        assert counts(api, "t") == {"": (2, 1), "a": (2, 1)}


@pytest.mark.parametrize("alias_at", [0, 1, 2])
def test_a_query_counts_once_under_either_name_and_for_each_after_unalias(api, cli, load, tmp_path, alias_at):
    mcons = [api.node(ref("table/db:s.t", resourceName=name))["mcon"] for name in ("prod", "wh")]
    header = ["queryid", "query", "calls"]
    steps = [
        lambda: load([[1, "select a from t", 10], [2, "select b from t", 1]], "--resource", "prod", header=header),
        lambda: load([[1, "select a from t", 25], [3, "select c from t", 2]], "--resource", "wh", header=header),
    ]
    steps.insert(alias_at, lambda: cli("resources", "alias", "prod", "wh"))
    for step in steps:
        step()
    cli("export", tmp_path / "dump.jsonl")
    cli("import", "dump", tmp_path / "dump.jsonl")
    assert counts(api, mcons[1]) == {"": (28, 0), "a": (25, 0), "b": (1, 0), "c": (2, 0)}
    cli("resources", "unalias", "wh")
    assert [counts(api, mcon) for mcon in mcons] == [
        {"": (11, 0), "a": (10, 0), "b": (1, 0)},
        {"": (27, 0), "a": (25, 0), "c": (2, 0)},
    ]


def test_a_removed_resource_leaves_the_queries_that_another_repeated(api, cli, load):
    api.node(ref("table/db:s.t", resourceName="wh"))
    for resource in ("prod", "wh"):
        load([row(1, "select a from t")], "--resource", resource)
    cli("resources", "remove", "prod", "--yes")
    load([row(2, "select a from t")], "--resource", "prod")
    cli("resources", "alias", "prod", "wh")
    assert counts(api, "t")[""] == (2, 1)


def rename_shards(cli):
    cli("rules", "add", "rename", r"_\d$", "", "--reason", "shards")
    return json.loads(cli("rules", "list", "--json"))[0]["uuid"]


@pytest.mark.parametrize("is_rule_first", [True, False])
def test_usage_follows_a_rename_and_its_removal(api, cli, load, is_rule_first):
    api.node("table/db:s.users_1")
    rule = is_rule_first and rename_shards(cli)
    load([row(1, "select a from users_1"), row(2, "select b from users_2")])
    rule = rule or rename_shards(cli)
    assert counts(api, "users") == {"": (2, 1), "a": (1, 1), "b": (1, 1)}
    cli("rules", "remove", rule)
    assert counts(api, "users_1") == {"": (1, 1), "a": (1, 1)}


@pytest.mark.parametrize(("is_old", "gaps"), [(True, ["RENAMED_USAGE_DATA"]), (False, [])])
def test_usage_that_an_earlier_release_renamed_is_a_gap_in_the_evidence(api, cli, load, tmp_path, is_old, gaps):
    api.node("table/db:s.users_1")
    rule = rename_shards(cli)
    load([row(1, "select a from users")])
    if is_old:  # whose dumps lack the field
        (tmp_path / "old.jsonl").write_text(cli("export", "-").replace('"renamedUntil":null,', ""))
        cli("import", "dump", tmp_path / "old.jsonl")
    cli("rules", "remove", rule)
    assert [
        asset["evidenceLacking"] for asset in json.loads(cli("report", "unused", "--format", "json"))["assets"]
    ] == [gaps]


@pytest.mark.parametrize(
    ("kind", "spoilt", "cause"),
    [
        ("usage", {"queries": -1}, "queries: must be greater"),
        ("usage", {"objectId": "x" * 5000}, "MAX_NAME_BYTES"),
        ("usage", {"resource": WAREHOUSE}, "no earlier line"),
        ("counted", {"resource": WAREHOUSE}, "no earlier line"),
        ("counted", {"calls": {"not a digest": 1}}, "calls"),
    ],
)
def test_damaged_usage_in_a_dump_is_refused(api, cli, load, tmp_path, kind, spoilt, cause):
    there, dump = ("--database", tmp_path / "source.db"), tmp_path / "dump.jsonl"
    load([row(1, "select a from t")], *there)
    lines = map(json.loads, cli("export", "-", *there).splitlines())
    dump.write_text("\n".join(json.dumps({kind: line[kind] | spoilt} if kind in line else line) for line in lines))
    assert cause in cli.fails("import", "dump", dump)
    assert api.count("table_reads") == 0


def test_bigquerys_jobs(api, cli, tmp_path):
    def job(number, dataset, **fields):
        saved = {"project_id": "p", "dataset_id": dataset, "table_id": "out"}
        given = {"job_id": number, "user_email": "a@x", "creation_time": "2026-03-01 10:00:00.5 UTC"}
        return json.dumps(given | {"query": "select a from `p.d.t`", "destination_table": saved} | fields)

    jobs = [
        job(1, "_cache"),
        job(2, "d"),
        job(3, "_cache", error_result={"reason": "stopped"}),
        job(4, "d", query=None),
    ]
    (tmp_path / "jobs.jsonl").write_text("\n".join(jobs))
    assert "; 1 warning" in cli("import", "query-log", tmp_path / "jobs.jsonl")
    assert (api.downstream("p.d.t"), counts(api, "p.d.t")[""]) == ({"p:d.out": 1}, (1, 1))


def test_an_export_that_went_through_a_spreadsheet(api, load):
    api.graph("table/public.t>table/public.u")
    header = ["queryid", "query", "calls", "start_time"]
    rows = [["-7.7E+18", f"select a from {table}", 2, 46097.4] for table in "tu"]
    load([[], header, *rows], header=["Slow queries, March"])
    assert api.find("t", USAGE)["usage"]["lastReadAt"] == "2026-03-16T09:36:00+00:00"
    assert counts(api, "t")[""] == counts(api, "u")[""] == (2, 0)
    assert "queries: 0" in load([], header=header)


def test_a_wildcard_reads_its_shards(api, load):
    for name in ("events_20260101", "events_20250101"):
        api.node(f"table/p:d.{name}")
    load([[1, "select a from `p.d.events_2026*`"]], header=["job_id", "query"])
    assert (counts(api, "events_20260101")[""], counts(api, "events_20250101")) == ((1, 0), None)


def test_pushed_logs_add_usage(api):
    api.node({"objectType": "table", "objectId": "db:s.t", "resourceId": WAREHOUSE})
    events = [{"query_id": n, "user": "ann", "query_text": f"select a from db.s.t limit {n}"} for n in range(3)]
    for _ in range(2):
        assert api.post("/ingest/v1/querylogs", {"resource": {"uuid": WAREHOUSE}, "events": events}).is_success
    assert counts(api, "t") == {"": (3, 1), "a": (3, 1)}


def test_a_query_that_is_not_understood_still_counts_for_its_tables(api, load):
    api.node("table/db:s.t")
    assert "not understood: 1" in load([row(1, "select a,, (b from t")])
    assert counts(api, "t") == {"": (1, 1), "*": (1, 1)}


@pytest.mark.parametrize(
    "text", ["COPY t TO STDOUT", "copy (select a from t) to stdout", "declare c cursor for select a from t"]
)
def test_a_cursor_or_a_copy_is_a_read(api, load, text):
    api.node("table/public.t")
    load([[text, 1]], header=["query", "calls"])
    assert counts(api, "t")[""] == (1, 0)


def test_a_repeated_statement_on_a_remade_temporary_table_is_read_again(api, load):
    fill = "insert into x (v) select v from w"
    texts = ["create temp table w as select v from a", fill, "create or replace temp table w as select v from b", fill]
    load([row(number, text) for number, text in enumerate(texts, 1)])
    assert set(api.upstream("x")) == {"db:s.a", "db:s.b"}


@pytest.mark.parametrize(
    ("form", "first", "second"),
    [
        ("select a, b from t group by {}", 1, 2),
        ("select a, b, c from t order by a, {}", 2, 3),
        ("select distinct on ({}) a, b from t", 1, 2),
        ("select a from t_{}", 1, 2),
        ("select a from `p-{}.d.t`", 1, 2),
        ("select a from my-project-{}.d.t", 1, 2),
        ("select ${} from t", 1, 2),
        ("select a from identifier('{}')", "t", "u"),
        ("select a from '{}.csv'", "t", "u"),
        ("select a from read_csv\N{NO-BREAK SPACE}('{}')", "t", "u"),
        ("select a from t join '{}.csv' using (a)", "t", "u"),
        ("select a from t;\vset search_path = '{}'", "t", "u"),
        ("select a['{}'] from t", "x", "y"),
        ("select 'it\\'s', {}, 'x' from t", "a", "b"),
        ('select "it\'s", {}, "it\'s" from t', "a", "b"),
        ("select 1 -- it's\n, {}, 'x' from t", "a", "b"),
    ],
)
def test_what_may_change_lineage_changes_the_shape(form, first, second):
    assert shape_of(form.format(first)) != shape_of(form.format(second))


def test_values_do_not_change_the_shape():
    form = "/* run {0} */ select a from t where b in ({1}) and c > {0}.5 and d = '{0}' limit {0}"
    assert shape_of(form.format(1, "1")) == shape_of(form.format(22, "'x', 3, 4"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "holds no query"),
        ("query\nselect a, b from t\n", "row 2: has more cells"),
        ('query\n"select a\n', "is not valid CSV"),
        ("query,calls\nselect 1,many\n", "calls must be a count"),
        ('{"query": "select 1"}\n7\n', "line 2: must be a JSON object"),
    ],
)
def test_a_bad_file_is_refused_by_name(cli_alone, sqlite_path, tmp_path, text, cause):
    (tmp_path / "log").write_text(text)
    assert cause in cli_alone.fails("import", "query-log", tmp_path / "log", "--database", sqlite_path)


def test_the_queries_of_a_file_make_one_dashboard(api, cli, tmp_path):
    path = tmp_path / "Weekly.Sales.sql"
    path.write_text("select sum(total) as revenue from s.orders; select email from s.users")
    cli("import", "sql", path, "--target-type", "dashboard")
    assert api.find("Weekly.Sales", "objectType") == {"objectType": "dashboard"}
    assert list(places(api.trace("orders", "total"))) == ["Weekly.Sales.revenue"]
    assert severities(api.impact("users", columns=["email"])) == {"Weekly.Sales": "BREAKING"}
    path.write_text("select email from s.users")
    cli("import", "sql", path, "--target-type", "dashboard")
    assert list(api.upstream("Weekly.Sales")) == ["s.users"]


def test_a_repeated_query_has_its_types_followed_again_only_when_its_tables_have_others(load, monkeypatch):
    found, check_types = [], results.check_types
    monkeypatch.setattr(results, "check_types", lambda *given: found.append(check_types(*given)) or found[-1])
    rebuild = "create or replace table u as select max(a) as most from t"
    texts = ["create table t (a int)", rebuild, rebuild, "create or replace table t (a date)", rebuild, rebuild]
    load([row(number, text) for number, text in enumerate(texts, 1)])
    assert [typed.columns["most"].lower() for typed in found] == ["int", "date"]
