"""`check dbt` on what dbt does around a query: the tables that it keeps, types, keys, contracts and the rebuild."""

import json
import shlex
import shutil

import pytest

from tests.support.dbt import model, source, write_project

ROWS = "(values (1, 2, 'eu')) as t(id, x, region)"
WATERMARK = "{% if is_incremental() %} where x > (select max(x) from {{ this }}) {% endif %}"


def write(folder, entries, adapter):
    """Write a project folder. Its only catalog is that of the sources, and a seed's `csv` is its file."""
    (folder / "target").mkdir(parents=True)
    write_project(folder / "target", **entries)
    manifest = json.loads((folder / "target/manifest.json").read_text())
    manifest["metadata"] |= {"adapter_type": adapter, "invocation_id": folder.name}
    (folder / "target/manifest.json").write_text(json.dumps(manifest))
    for entry in entries.values():
        if "csv" in entry:
            (folder / entry["original_file_path"]).write_text(entry["csv"])
    return folder


@pytest.fixture
def check(cli, cli_alone, tmp_path):
    """Check an edit against a folder and against an import, which must agree. Return the exit status and the answer."""

    def check(base, edit, adapter="duckdb"):
        before, after = write(tmp_path / "base", base, adapter), write(tmp_path / "head", base | edit, adapter)
        cli("import", "dbt", before)
        arguments = "check", "dbt", after, "--format", "json", "--fail-on", "breaking"
        alone, stored = cli_alone.run(*arguments, "--base", before), cli.run(*arguments)
        answer, other = json.loads(alone.out), json.loads(stored.out)
        assert (alone.code, breaking(answer), answer["rebuild"]) == (stored.code, breaking(other), other["rebuild"])
        return alone.code, answer

    return check


def breaking(answer):
    return " ".join(sorted(asset["name"] for asset in answer["assets"] if asset["severity"] == "BREAKING"))


def table(columns, materialized="table", **config):
    return model(f"select {columns} from {ROWS}", materialized, **config)


def incremental(columns, policy="ignore", **config):
    return table(columns, "incremental", on_schema_change=policy, **config)


def snapshot(columns, **config):
    config = {"unique_key": "id", "strategy": "check", "check_cols": "all"} | config
    return table(columns, "snapshot", **config) | {"resource_type": "snapshot"}


def seed(text, **config):
    """A seed that is too large for dbt's checksum."""
    fields = {"original_file_path": "a.csv", "checksum": {"name": "path", "checksum": "a.csv"}, "csv": text}
    return {"resource_type": "seed", "config": {"materialized": "seed", **config}, **fields}


def promising(entry, data_type):
    return entry | {"contract": {"enforced": True}, "columns": {"x": {"name": "x", "data_type": data_type}}}


def reader(columns, materialized="table"):
    return model(f"select {columns} from {{a}}", materialized)


def pivot(columns):
    return model(f"select * from (select {columns} from {ROWS}) pivot (sum(x) for region in ('eu' as eu))")


INT, BIGINT, TEXT = "x::int as x", "x::bigint as x", "x::text as x"
MICROBATCH = {"incremental_strategy": "microbatch", "event_time": "x"}
STAR_UNION = model("select * from {a} union all select 1, date '2024-01-01'")
# Each is the base, the edit, and what breaks: nothing, or "?" where that cannot be judged.
EDITS = {
    "a column that is not added is named": (
        {"a": incremental("id"), "b": reader("id")},
        {"a": incremental("id, x"), "b": reader("id, x")},
        "b",
    ),
    "a column that is not added is named below a star": (
        {"a": incremental("id"), "b": reader("*", "view")},
        {"a": incremental("id, x"), "c": model("select x from {b}")},
        "c",
    ),
    "a column that is not added meets only a star": (
        {"a": incremental("id"), "b": reader("*")},
        {"a": incremental("id, x")},
        "",
    ),
    "an appended column is named": (
        {"a": incremental("id", "append_new_columns")},
        {"a": incremental("id, x", "append_new_columns"), "b": reader("x")},
        "",
    ),
    "an appended column is its own watermark": (
        {"a": incremental("id", "append_new_columns") | {"raw_code": WATERMARK}},
        {"a": incremental("id, x", "append_new_columns") | {"raw_code": WATERMARK}},
        "a",
    ),
    "a column that is not added is the key": (
        {"a": incremental("id")},
        {"a": incremental("id, x", unique_key="x")},
        "a",
    ),
    "a table turns incremental and loses a column": ({"a": table("id, x")}, {"a": incremental("id")}, "a"),
    "an incremental model moves and loses a column": (
        {"a": incremental("id, x")},
        {"a": incremental("id") | {"alias": "other"}},
        "",
    ),
    "a model that is always refreshed loses a column": (
        {"a": incremental("id, x", full_refresh=True)},
        {"a": incremental("id", full_refresh=True)},
        "",
    ),
    "an incremental column becomes text": ({"a": incremental(INT)}, {"a": incremental(TEXT)}, "a"),
    "an incremental column widens": ({"a": incremental(INT)}, {"a": incremental(BIGINT)}, ""),
    "a column widens where any change fails": (
        {"a": incremental(INT, "fail")},
        {"a": incremental(BIGINT, "fail")},
        "a",
    ),
    "a column is altered to text": (
        {"a": incremental(INT, "sync_all_columns")},
        {"a": incremental(TEXT, "sync_all_columns")},
        "",
    ),
    "an incremental column of no known type is cast": ({"a": incremental("x")}, {"a": incremental(TEXT)}, "?"),
    "a parent retypes an incremental column": (
        {"a": table(INT), "b": reader("x", "incremental")},
        {"a": table(TEXT)},
        "b",
    ),
    "a snapshot's column becomes text": ({"a": snapshot(f"id, {INT}")}, {"a": snapshot(f"id, {TEXT}")}, "a"),
    "a snapshot gains a column": ({"a": snapshot("id")}, {"a": snapshot("id, x"), "b": reader("x")}, ""),
    "a snapshot starts to record deletions": (
        {"a": snapshot("id")},
        {"a": snapshot("id", hard_deletes="new_record")},
        "a",
    ),
    "check_cols names no column": ({"a": snapshot("id, x")}, {"a": snapshot("id, x", check_cols=["y"])}, "a"),
    "unique_key names no column": ({"a": incremental("id")}, {"a": incremental("id", unique_key=["id", "y"])}, "a"),
    "unique_key is an expression": ({"a": incremental("id")}, {"a": incremental("id", unique_key="md5(id)")}, ""),
    "an index names no column": ({"a": table("id")}, {"a": table("id", indexes=[{"columns": ["y"]}])}, "a"),
    "an index names a column": (
        {"a": table("id")},
        {"a": table("id", indexes=[{"columns": ["ID"], "type": "hash"}])},
        "",
    ),
    "a contract states another type": ({"a": promising(table("x"), "int")}, {"a": promising(table("x"), "date")}, "a"),
    "a contract is respelled": ({"a": promising(table(INT), "int")}, {"a": promising(table(INT), "integer")}, ""),
    "a contract follows its cast": (
        {"a": promising(table(INT), "int")},
        {"a": promising(table(BIGINT), "bigint")},
        "",
    ),
    "a column widens above a contract": (
        {"a": table(INT), "b": promising(reader("x"), "int")},
        {"a": table(BIGINT)},
        "b",
    ),
    "a contract's own cast absorbs a widening": (
        {"a": table(INT), "b": promising(reader(INT), "int")},
        {"a": table(BIGINT)},
        "",
    ),
    "a new contract meets an unknown type": ({"a": table("x")}, {"a": promising(table("x"), "int")}, "?"),
    "text is summed two models below": (
        {"a": table("x"), "b": reader("*", "view"), "c": model("select sum(x) as n from {b}")},
        {"a": table(TEXT)},
        "c",
    ),
    "text meets a function that is not known": ({"a": table(INT), "b": reader("f(x) as y")}, {"a": table(TEXT)}, "?"),
    "text is summed below stars over unknown columns": (
        {
            "raw": source(),
            "a": model("select *, x::int as n from {raw}"),
            "b": reader("*"),
            "c": model("select n as m from {b}"),
            "e": model("select sum(m) as total from {c}"),
        },
        {"a": model("select *, x::text as n from {raw}")},
        "e",
    ),
    "a sum meets a type that is no longer known": (
        {"a": table(INT), "b": reader("sum(x) as n")},
        {"a": table("f(x) as x")},
        "?",
    ),
    "a sum meets a function that gives text": (
        {"a": table(INT), "b": reader("sum(x) as n")},
        {"a": table("chr(x) as x")},
        "b",
    ),
    "another adapter's setting names no column": ({"a": table("id", dist="y")}, {"a": table("id, x", dist="y")}, ""),
    "a parent's event_time names no column": (
        {"a": table("id, x", event_time="x"), "b": model("select x from {a}", "incremental", **MICROBATCH)},
        {"a": table("id, x", event_time="y")},
        "b",
    ),
    "text is only counted": ({"a": table(INT), "b": reader("count(x) as n")}, {"a": table(TEXT)}, ""),
    "a wider number meets any function": ({"a": table(INT), "b": reader("f(x) as y")}, {"a": table(BIGINT)}, ""),
    "a date and a number swap places above a union": (
        {"a": table("1 as n, current_date as day"), "b": STAR_UNION},
        {"a": table("current_date as day, 1 as n")},
        "b",
    ),
    "a position comes to mean an aggregate": (
        {"a": model(f"select id, region, sum(x) as n from {ROWS} group by 1, 2")},
        {"a": model(f"select id, sum(x) as n from {ROWS} group by 1, 2")},
        "a",
    ),
    "a position comes to mean nothing": (
        {"a": model(f"select id, x from {ROWS} order by 2")},
        {"a": model(f"select id from {ROWS} order by 2")},
        "a",
    ),
    "a pivot loses a key": ({"a": pivot("id, x, region"), "b": reader("id")}, {"a": pivot("x, region")}, "b"),
    "a seed gains a column": ({"a": seed("id\n1")}, {"a": seed("id,x\n1,2")}, "a"),
    "a seed's heading is renamed": ({"a": seed("id,x\n1,2"), "b": reader("id")}, {"a": seed("id,y\n1,2")}, ""),
    "a seed's new heading is named": ({"a": seed("id,x\n1,2")}, {"a": seed("id,y\n1,2"), "b": reader("y")}, "b"),
    "a seed's new heading is over words": ({"a": seed("id,x\n1,2")}, {"a": seed("id,y\n1,two")}, "a"),
    "a seed's columns swap places": ({"a": seed("id,x\n1,2")}, {"a": seed("x,id\n2,1")}, "a"),
    "a seed gains a row": ({"a": seed("id\n1")}, {"a": seed("id\n1\n2")}, ""),
    "a seed's number becomes a word": ({"a": seed("id\n1")}, {"a": seed("id\n1\nnone")}, "a"),
    "a seed is configured as text": (
        {"a": seed("x\n1"), "b": reader("sum(x) as n")},
        {"a": seed("x\n1", column_types={"x": "varchar"})},
        "b",
    ),
    "a source names a table without the column": (
        {"raw": source("id x"), "a": table("id"), "b": model("select x from {raw}")},
        {"raw": source() | {"identifier": "a"}, "b": model("select x from d.s.a") | {"on": ["raw"]}},
        "b",
    ),
    "a source names a table that nobody knows": (
        {"raw": source("id x"), "b": model("select x from {raw}")},
        {"raw": source() | {"identifier": "new"}, "b": model("select x from d.s.new") | {"on": ["raw"]}},
        "?",
    ),
}
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)


@on_sqlite
@pytest.mark.parametrize(("base", "edit", "expected"), EDITS.values(), ids=EDITS)
def test_what_an_edit_breaks(check, base, edit, expected):
    status, answer = check(base, edit)
    assert (status, breaking(answer)) == {"": (0, ""), "?": (2, "")}.get(expected, (1, expected))


@on_sqlite
@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("x", "epoch(x)", 2),
        ("x", "case when x then 'yes' else 'no' end", 2),
        ("x", "'no. ' || x", 2),
        ("x", "id", 2),
        ("f(x)", "g(x)", 2),
        ("x", "coalesce(x, 0)", 0),
        ("x", "case when id > 0 then x end", 0),
        ("x", "upper(trim(x))", 0),
        ("x", "round(x * 1.2, 2) + id * 2", 0),
        ("x", "x * 2 + due_on", 2),
        ("x", "x + due_on", 2),
        ("x", "x - due_on", 2),
        ("x - id", "x - due_on", 2),
        ("x - id", "coalesce(x - id, 0)", 0),
        ("x", "x - 1", 0),
        ("x", "100 - x", 0),
        ("x", "x + interval 1 day", 0),
        ("x * 2", "id / 3", 0),
        ("f(x, 1)", "f(x, 2)", 0),
    ],
)
def test_new_logic_of_no_known_type_must_keep_its_sort_above_a_kept_table(check, before, after, status):
    def staged(column):
        return model(f"select id, {column} as x from {{raw}}")

    base = {"raw": source(), "a": staged(before), "b": reader("max(x) as latest", "incremental")}
    assert check(base, {"a": staged(after)})[0] == status


@on_sqlite
@pytest.mark.parametrize(
    ("adapter", "policy", "read", "status"),
    [
        ("duckdb", "ignore", "x", 0),
        ("duckdb", "ignore", "x + 1 as x", 2),
        ("duckdb", "fail", "x", 1),
        ("postgres", "ignore", "x", 1),
    ],
)
def test_a_boolean_becomes_an_integer_above_a_kept_table(check, adapter, policy, read, status):
    kept = model("select x from {a}", "incremental", on_schema_change=policy)
    base = {"a": table("x::boolean as x"), "b": kept, "c": model("select x from {b}")}
    edit = {"a": table("x::boolean::int as x"), "c": model(f"select {read} from {{b}}")}
    assert check(base, edit, adapter)[0] == status


@on_sqlite
@pytest.mark.parametrize(
    ("adapter", "old", "config", "status"),
    [
        ("duckdb", "text", {}, 0),
        ("duckdb", "text", {"on_schema_change": "append_new_columns"}, 0),
        ("duckdb", "text", {"on_schema_change": "sync_all_columns"}, 1),
        ("duckdb", "text", {"on_schema_change": "fail"}, 1),
        ("duckdb", "text", {"unique_key": "x"}, 1),
        ("postgres", "text", {}, 0),
        ("postgres", "varchar(2)", {}, 1),
        ("bigquery", "string", {}, 1),
    ],
)
def test_a_number_goes_into_a_kept_text_column(check, adapter, old, config, status):
    base = {"a": table(f"cast(x as {old}) as x"), "b": model("select x from {a}", "incremental", **config)}
    assert check(base, {"a": table("cast(x as int) as x")}, adapter)[0] == status


@on_sqlite
@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("x from {b}", "x from {b}", 0),
        ("upper(x) as x from {b}", "upper(x) as x from {b}", 1),  # fails after the full refresh
        ("x from {b}", "x + 1 as x from {b}", 2),  # fails before it
        ("p.x from {b} p join {a} q on p.x > q.x", "p.x from {b} p join {a} q on p.x > q.x", 2),
    ],
)
def test_readers_of_a_kept_text_column_meet_both_types(check, before, after, status):
    base = {"a": table("x::text as x"), "b": reader("x", "incremental"), "c": model(f"select {before}")}
    assert check(base, {"a": table("x::int as x"), "c": model(f"select {after}")})[0] == status


@on_sqlite
@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("id > (select max(id) from {{ this }})", 0),
        ("x > (select max(x) from {{ this }})", 1),
        ("not exists (select 1 from {{ this }} t where t.x > a.x)", 2),
    ],
)
def test_a_model_that_compares_its_kept_text_with_new_numbers_does_not_pass(check, condition, status):
    kept = reader("id, x", "incremental")
    kept["raw_code"] = f"select id, x from a {{% if is_incremental() %}} where {condition} {{% endif %}}"
    assert check({"a": table("id, x::text as x"), "b": kept}, {"a": table("id, x::int as x")})[0] == status


@on_sqlite
@pytest.mark.parametrize(
    ("constraint", "adapter", "status"),
    [
        ({"type": "primary_key", "columns": ["X"]}, "duckdb", 0),
        ({"type": "primary_key", "columns": ["x", "gone"]}, "duckdb", 1),
        ({"type": "check", "expression": "abs(x) > 0"}, "duckdb", 0),
        ({"type": "check", "expression": "x > gone"}, "duckdb", 1),
        ({"type": "check", "expression": "x > gone"}, "snowflake", 0),
        ({"type": "check", "expression": "x > ("}, "duckdb", 2),
        ({"type": "foreign_key", "columns": ["x"], "to": "ref('a')", "to_columns": ["id"]}, "duckdb", 0),
        ({"type": "foreign_key", "columns": ["x"], "to": "ref('a')", "to_columns": ["gone"]}, "duckdb", 1),
    ],
)
def test_the_columns_of_a_constraint_must_be_there(check, constraint, adapter, status):
    base = {"a": table("id"), "b": promising(table(INT), "int") | {"on": ["a"]}}
    edit = {"constraints": [constraint], "contract": {"enforced": True, "checksum": "other"}}
    assert check(base, {"b": base["b"] | edit}, adapter)[0] == status


def test_a_retype_is_asked_of_the_stored_graph_as_a_type_change(cli, tmp_path):
    cli("import", "dbt", write(tmp_path / "base", {"a": table(INT)}, "duckdb"))
    (tmp_path / "report.sql").write_text("create view d.s.report as select sum(x) as total from d.s.a")
    cli("import", "sql", tmp_path / "report.sql")
    head = write(tmp_path / "head", {"a": table(TEXT)}, "duckdb")
    [report] = json.loads(cli("check", "dbt", head, "--format", "json"))["assets"]
    assert report["severity"] == "BREAKING"
    assert report["reason"].endswith("whose type changes")


@on_sqlite
@pytest.mark.parametrize("made", ["x - id", "id + x", "x - id - id"])
def test_a_retype_is_followed_through_a_sum_of_unknown_types(check, made):
    base = {"raw": source(), "a": model("select id, x from {raw}"), "b": reader(f"{made} as y", "incremental")}
    assert check(base, {"a": model("select id, x::date as x from {raw}")})[0] == 2


def test_a_cast_from_an_unknown_type_is_not_judged_for_a_reader_outside(cli, tmp_path):
    cli("import", "dbt", write(tmp_path / "base", {"a": table("id, x")}, "duckdb"))
    (tmp_path / "report.sql").write_text("create view d.s.report as select sum(x) as total from d.s.a")
    cli("import", "sql", tmp_path / "report.sql")
    for column, status in ((f"id, {TEXT}", 2), ("id::text as id, x", 0)):
        head = write(tmp_path / f"head{status}", {"a": table(column)}, "duckdb")
        assert cli.run("check", "dbt", head, "--fail-on", "breaking").code == status


def test_an_untouched_large_seed_is_no_change(check):
    status, answer = check({"a": seed("id\n1\n"), "b": reader("id")}, {"a": seed("id\r\n1\r\n")})
    assert (status, answer["changes"], answer["rebuild"]) == (0, [], [])


def test_a_base_in_the_heads_folder_is_not_given_the_heads_seeds(cli_alone, tmp_path):
    base = write(tmp_path / "base", {"a": seed("id\n1")}, "duckdb")
    head = write(tmp_path / "head", {"a": seed("id\n2")}, "duckdb")
    answer = cli_alone("check", "dbt", head, "--base", shutil.move(base / "target", head / "state"), "--format", "json")
    assert [change["kind"] for change in json.loads(answer)["changes"]] == ["UNKNOWN"]


@on_sqlite
@pytest.mark.parametrize(("adapter", "expected"), [("postgres", "a mended view above"), ("duckdb", "a mended")])
def test_the_rebuild_has_mended_readers_and_the_views_that_are_dropped(check, adapter, expected):
    base = {
        "a": table("id, x"),
        "mended": reader("x as total"),
        "inlined": reader("id", "ephemeral"),
        "view": model("select id from __dbt__cte__inlined", "view") | {"on": ["inlined"]},
        "above": model("select id from {view}", "view"),
        "spared": reader("id"),
    }
    _, answer = check(base, {"a": table("id, x as y"), "mended": reader("y as total")}, adapter)
    assert answer["rebuildCommand"] == f"dbt build --select {expected}"


@on_sqlite
def test_only_what_needs_it_is_fully_refreshed(check):
    _, answer = check({"a": seed("id\n1"), "b": reader("id", "incremental")}, {"a": seed("id,x\n1,2")})
    assert answer["fullRefresh"] == ["a"]
    assert answer["rebuildCommand"] == (
        "dbt build --full-refresh --indirect-selection=buildable --select a && dbt build --select b"
    )


def kept(policy, columns):
    return f"{{{{ config(materialized='incremental', on_schema_change='{policy}') }}}} select {columns}"


@pytest.mark.slow
def test_real_dbt_fails_what_is_breaking_and_the_rebuild_mends_it(dbt, cli_alone, tmp_path):
    files = {
        "dbt_project.yml": ["{name: p, profile: p}"] * 2,
        "profiles.yml": ["p: {target: t, outputs: {t: {type: duckdb, path: d.duckdb}}}"] * 2,
        "seeds/gains.csv": ["id\n1\n", "id,x\n1,2\n"],
        "seeds/loses.csv": ["id,x\n1,2\n", "id\n1\n"],
        "seeds/worded.csv": ["id\n1\n", "id\none\n"],
        "seeds/grows.csv": ["id\n1\n", "id\n1\n2\n"],
        "models/history.sql": [kept("ignore", "id from {{ ref('grows') }}")] * 2,
    }
    edits = {"gains": "1 as id, 2::int as x, 3 as y", "loses": "1 as id", "widens": "1 as id, 2::bigint as x"}
    for policy in ("ignore", "fail", "append_new_columns", "sync_all_columns"):
        for name, columns in (edits | {"retyped": "1 as id, 'two' as x"}).items():
            files[f"models/{name}_{policy}.sql"] = [kept(policy, "1 as id, 2::int as x"), kept(policy, columns)]
        if policy != "fail":
            files[f"models/reads_{policy}.sql"] = [f"select {c} from {{{{ ref('gains_{policy}') }}}}" for c in "xy"]
    project = tmp_path / "project"
    for version, command in enumerate(["build", "compile"]):
        for path, texts in files.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(texts[version])
        dbt(project, command)
        if command == "build":
            shutil.copytree(project, tmp_path / "base")
    answer = json.loads(cli_alone("check", "dbt", project, "--base", tmp_path / "base", "--format", "json"))

    dbt(project, "build", may_fail=True)
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    failed = [result["unique_id"].rpartition(".")[2] for result in results if result["status"] == "error"]
    assert breaking(answer).split() == sorted(failed)

    assert "history" in answer["rebuild"]
    assert "history" not in answer["fullRefresh"]
    for command in answer["rebuildCommand"].split(" && "):
        dbt(project, *shlex.split(command)[1:])


@on_sqlite
@pytest.mark.parametrize(
    "kept", [lambda t: seed("x\n1\n", column_types={"x": t}), lambda t: incremental(f"x::{t} as x")]
)
def test_a_contract_cannot_count_on_the_new_type_of_a_kept_table(check, kept):
    def project(data_type):
        contract = {"contract": {"enforced": True, "checksum": data_type}}
        return {"a": kept(data_type), "b": promising(reader("x"), data_type) | contract}

    assert check(project("double"), project("decimal(8, 3)"))[0] == 2
