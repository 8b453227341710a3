import pytest

from tests.support.api import Refused, declared, places, severities

EXTRACT = """mutation ($sql: String!, $dialect: String, $target: String) {
  extractLineageFromSql(sql: $sql, dialect: $dialect, targetTable: $target, defaultDatabase: "DB", defaultSchema: "s") {
    edges { source { objectId } destination { objectId } lineageSource expireAt } warnings } }"""


def test_the_mutation_uses_stored_columns_and_returns_its_edges(api):
    api.node("table/db:s.orders", columns=declared("ID total"))
    [edge] = api.query(EXTRACT, sql="select * from orders", target="mart.copy")["edges"]
    assert (edge["destination"]["objectId"], edge["lineageSource"]) == ("db:mart.copy", "QUERY_ANALYSIS")
    assert edge["expireAt"].startswith("9999")
    assert places(api.trace("orders", "id")) == {"db:mart.copy.id": 1}


def test_a_view_read_again_loses_its_dropped_column_and_its_old_parent(api):
    api.query(EXTRACT, sql="create view v as select a.x, a.y from a, old")
    api.query(EXTRACT, sql="create or replace view v as select y from a")
    assert (places(api.trace("a", "x")), api.upstream("v")) == ({}, {"db:s.a": 1})
    assert api.find("v", "columns { name }") == {"columns": [{"name": "y"}]}


def test_inserts_add_up_and_one_that_is_incomplete_is_not_forgotten(api):
    api.query(EXTRACT, sql="insert into t (x) select a from src")
    api.query(EXTRACT, sql="insert into t (y) select b from src")
    assert [severities(api.impact("src", columns=[c])) for c in "ac"] == [{"db:s.t": "BREAKING"}, {}]
    api.query(EXTRACT, sql="insert into t (x) select b from src, other")
    api.query(EXTRACT, sql="insert into t (x) select a from src")
    assert severities(api.impact("src", columns=["c"])) == {"db:s.t": "POSSIBLE", "writes db.s.t": "POSSIBLE"}


def test_a_column_that_is_named_but_unused_breaks_the_query_and_not_its_data(api):
    api.query(EXTRACT, sql="create table t as with w as (select a, b from src) select a from w")
    assert severities(api.impact("src", columns=["b"])) == {"db:s.t": "BREAKING"}
    assert severities(api.impact("src", columns=["b"], changeType="DATA_CHANGE")) == {}


def test_a_bare_select_is_a_warning_and_an_unknown_dialect_an_error(api):
    assert "targetTable" in api.query(EXTRACT, sql="select a from s")["warnings"][0]
    with pytest.raises(Refused, match="BAD_INPUT: dialect: 'cobol' is not one of"):
        api.query(EXTRACT, sql="select 1", dialect="cobol")


@pytest.mark.parametrize(
    ("query", "cause"),
    [("select “a” from src", "left double quotation mark"), ("select a from src\u200b", "zero width space")],
)
def test_what_pasting_leaves_in_a_name_is_a_warning(api, query, cause):
    [warning] = api.query(EXTRACT, sql=f"create view v as {query}")["warnings"]
    assert cause in warning


def test_curly_quotes_in_strings_comments_and_quoted_names_are_text(api):
    sql = """create view v as select '“a”' as "Bob’s" from src -- “why”"""
    assert api.query(EXTRACT, sql=sql)["warnings"] == []


def test_scripts_that_were_joined_with_their_marks_are_read_whole(api, cli, tmp_path):
    parts = ["create view mid as select a from src;\r\n", "create view top as select a from mid;\r\n"]
    (tmp_path / "all.sql").write_bytes(b"".join(part.encode("utf-8-sig") for part in parts) + b"\x1a")
    assert "0 warnings" in cli("import", "sql", tmp_path / "all.sql")
    assert api.downstream("src") == {"mid": 1, "top": 2}


def test_the_command_reads_files_in_order_as_one_script(api, cli, tmp_path):
    api.node("table/src", columns=declared("a b"))
    (tmp_path / "1.sql").write_text("create table mid as select * from src;", encoding="utf-16")
    (tmp_path / "2.sql").write_text("create view top as select * from mid;\nnonsense here now;")
    output = cli("import", "sql", tmp_path, "--dialect", "snowflake")
    assert "2.sql, line 2: not read" in output
    assert places(api.trace("src", "b")) == {"mid.b": 1, "top.b": 2}


@pytest.mark.parametrize(
    "again",
    [
        "create table if not exists v (a int)",
        "create or replace table v as select distinct a from v",
        "create table copy as select * from v; drop table v; alter table copy rename to v",
    ],
)
def test_a_table_declared_with_no_query_or_rebuilt_from_itself_keeps_its_lineage(api, again):
    api.query(EXTRACT, sql="create table v as select a from src")
    api.query(EXTRACT, sql=again)
    assert api.upstream("v")["db:s.src"] == 1


def test_the_command_and_the_mutation_take_values_for_a_template(api, cli, tmp_path):
    sql = "create view ${env}_v as select a from {{ params.env }}_s"
    (tmp_path / "v.sql").write_text(sql)
    cli("import", "sql", tmp_path, "--var", "env=dev")
    mutation = """mutation ($sql: String!) {
      extractLineageFromSql(sql: $sql, variables: [{name: "env", value: "prod"}]) { warnings } }"""
    api.query(mutation, sql=sql)
    assert set(cli.edges()) == {"dev_s>dev_v", "prod_s>prod_v"}
    assert "NAME=VALUE" in cli.fails("import", "sql", tmp_path, "--var", "env")


@pytest.mark.parametrize(
    ("kind", "text", "code"),
    [
        ("sql", "nonsense here now", 2),
        ("sql", "-- nothing", 2),
        ("sql", "drop table t", 0),
        ("sql", "grant select on t to someone", 0),
        ("openlineage", "[]", 0),
        ("csv", "source,destination\n", 0),
    ],
)
def test_only_a_sql_import_that_read_nothing_fails(cli, tmp_path, kind, text, code):
    (tmp_path / "input").write_text(text)
    assert cli.run("import", kind, tmp_path / "input").code == code
