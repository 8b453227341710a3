"""`check dbt` and the consumers outside the project: by a stored graph, by an exposure, and in another project."""

import json

import pytest

from tests.checking.test_dbt_projects import CHAIN, RAW, WITHOUT_X, summary, write
from tests.support.dbt import model, singular, source, write_project
from tests.support.judging import check

MENDED = CHAIN | WITHOUT_X | {"c": model("select id as x from {b}")}


def import_reader(cli, folder, sql, *options):
    (folder / "reader.sql").write_text(f"create table d.bi.report as {sql}")
    cli("import", "sql", folder / "reader.sql", *options)


def version(number, sql, alias):
    return model(sql) | {"name": "a", "version": number, "alias": alias}


@pytest.mark.parametrize(("columns", "expected"), [("id, x, y", "AFFECTED"), ("id, y", "BREAKING")])
def test_a_relation_that_passes_to_the_next_version_is_not_gone(cli, tmp_path, columns, expected):
    by_name = {"r": model("select x from d.s.a")}
    base = {**RAW, **by_name, "v1": version(1, "select id, x from {raw}", "a")}
    head = base | {
        "v1": version(1, "select id, x from {raw}", "a_v1"),
        "v2": version(2, f"select {columns} from {{raw}}", "a"),
    }
    cli("import", "dbt", write(tmp_path / "base", base))
    import_reader(cli, tmp_path, "select x from d.s.a")
    answer = check(cli, write(tmp_path / "head", head))
    assert summary(answer) == f"a.v1 MOVED, a.v2 ADDED, d.bi.report {expected}, r {expected}"
    assert answer["rebuild"] == ["a.v1", "a.v2", "r"]


@pytest.mark.parametrize("table", ["order_items", "order-items", "order items", "größe", "items$2"])
def test_a_reader_without_ref_is_found_whatever_signs_the_name_has(cli_alone, tmp_path, table):
    base = {**RAW, "a": model("select id, x from {raw}") | {"alias": table}, "r": model(f'select x from d.s."{table}"')}
    head = base | {"a": model("select id from {raw}") | {"alias": table}}
    answer = check(cli_alone, write(tmp_path / "head", head), write(tmp_path / "base", base))
    assert summary(answer) == "a COLUMN_REMOVED x, r BREAKING"


@pytest.mark.parametrize(("read_before", "expected"), [("b", "b MOVED, board BREAKING"), ("c", "b MOVED")])
def test_a_move_breaks_only_an_exposure_that_read_the_old_table(cli_alone, tmp_path, read_before, expected):
    def with_exposure(folder, entries, read):
        manifest = write(tmp_path / folder, entries) / "manifest.json"
        board = {"unique_id": "exposure.p.board", "resource_type": "exposure", "name": "board"}
        exposures = {"exposure.p.board": board | {"depends_on": {"nodes": [f"model.p.{read}"]}}}
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"exposures": exposures}))
        return manifest

    head = with_exposure("head", CHAIN | {"b": CHAIN["b"] | {"alias": "b2"}}, "b")
    assert summary(check(cli_alone, head, with_exposure("base", CHAIN, read_before))) == expected


def test_another_project_and_its_tests_are_hit(cli, tmp_path):
    public = {"b": CHAIN["b"] | {"access": "public"}}
    cli("import", "dbt", write(tmp_path / "base", CHAIN | public))
    stub = model("") | {"package_name": "p", "relation_name": "d.s.b"}
    readers = {"m": model("select x from {b}"), "n": model("select id from {b}"), "t": singular("select x from {b}")}
    (tmp_path / "q").mkdir()
    cli("import", "dbt", write_project(tmp_path / "q", project="q", b=stub, **readers))
    answer = check(cli, write(tmp_path / "head", MENDED))
    assert summary(answer) == (
        "a COLUMN_REMOVED x, b AFFECTED, b UNKNOWN, c COLUMN_LOGIC_CHANGED x, d.s.m BREAKING, t FAILS"
    )
    assert any("b is not public any more" in warning for warning in answer["warnings"])


def test_a_graph_that_has_the_tables_but_no_import(cli, tmp_path):
    arguments = "check", "dbt", write(tmp_path / "head", MENDED), "--base", write(tmp_path / "base", CHAIN)
    import_reader(cli, tmp_path, "select x from d.s.b", "--resource", "prod")
    assert "d.bi.report BREAKING" in summary(json.loads(cli(*arguments, "--format", "json")))

    import_reader(cli, tmp_path, "select id from d.s.b", "--resource", "dev")
    assert "say which with --resource" in cli.fails(*arguments)
    codes = [cli.run(*arguments, "--resource", name, "--fail-on", "breaking").code for name in ("prod", "dev")]
    assert codes == [1, 0]


def test_a_graph_judges_nothing_if_it_lacks_the_project_or_a_readers_columns(api, cli, tmp_path):
    arguments = "check", "dbt", write(tmp_path / "head", MENDED), "--base", write(tmp_path / "base", CHAIN)
    import_reader(cli, tmp_path, "select x from other.s.b")
    assert cli.run(*arguments, "--fail-on", "breaking").code == 2
    api.edge("table/d:s.b", "report/board")
    stopped = cli.run(*arguments, "--fail-on", "breaking")
    assert (stopped.code, "board may use d.s.b.x" in stopped.err) == (2, True)
    assert cli.run(*arguments, "--fail-on", "breaking", "--accept", "a.x").code == 0


def test_a_change_is_followed_out_of_the_project_and_back_in(cli, tmp_path):
    report = source() | {"schema": "bi"}
    back = {"report": report, "m": model("select x from d.bi.report") | {"on": ["report"]}, "n": model("from {m}")}
    cli("import", "dbt", write(tmp_path / "base", CHAIN | back))
    import_reader(cli, tmp_path, "select x from d.s.c")
    answer = check(cli, write(tmp_path / "head", CHAIN | back | {"c": model("select -x as x from {b}")}))
    assert summary(answer) == "c COLUMN_LOGIC_CHANGED x, d.bi.report AFFECTED, d.s.m AFFECTED, d.s.n AFFECTED"


def test_a_star_that_is_spelled_out_over_unknown_columns_is_warned_of(cli_alone, tmp_path):
    base = {"raw": source(), "a": model("select * from {raw}")}
    answer = check(cli_alone, write(tmp_path / "head", base | WITHOUT_X), write(tmp_path / "base", base))
    assert "readers outside the project may break" in answer["warnings"][0]


def test_an_unknown_adapter_is_warned_of(cli, tmp_path):
    folder = write(tmp_path / "base", CHAIN, adapter_type="acme")
    assert "the adapter 'acme' is not known" in cli("import", "dbt", folder)
    assert "the adapter 'acme' is not known" in check(cli, folder)["warnings"][0]
