"""--accept, and the exits for what was not judged or would be refused."""

import json
import re
import shlex

import pytest

from lineage_gql.check.acceptance import at_the_gate
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle, Verdict
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.verdicts import VerdictReport
from lineage_gql.cli.output.verdicts.comment import verdict_comment
from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import Severity
from lineage_gql.notify.messages import about_verdict
from tests.checking.test_answer import HOSTILE, fences, huge, shape
from tests.checking.test_dbt_projects import RAW, write
from tests.support.dbt import model, singular, write_project
from tests.support.projects import Shop
from tests.support.verdicts import RENAME, TEST, ending, hit


def change(asset, column=None, name=None):
    kind = ChangeKind.COLUMN_REMOVED if column else ChangeKind.REMOVED
    return Change(asset, name or asset.replace(":", "."), kind, column)


TOTAL, NOTE, ROWS = change("db:s.orders", "total"), change("db:s.orders", "note"), change("db:s.orders")
MODEL = change("db:s.dim_people_v2", "address.zip", name="people.v2")
TWINS = [change("db:a.t", "x"), change("db:b.t", "x"), change("db:s.u", "Id"), change("db:s.u", "id")]
CHANGES = [TOTAL, NOTE, ROWS, MODEL, *TWINS, change("p.q"), change("p", "q")]
DYNAMIC = Obstacle("line 3 is dynamic SQL", file="V2.sql")


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, TOTAL) for name in ("orders.total", " S.Orders.TOTAL ", "db:s.orders.total", '"s".[orders].`total`')),
        ("`orders.total`", TOTAL),
        ("orders", ROWS),
        ("people.v2.address.zip", MODEL),
        ("dim_people_v2.address.zip", MODEL),
        ("a.t.x", TWINS[0]),
        ("db.s.u.Id", TWINS[2]),
        *((name, None) for name in ("total", "t", "orders.*", "s", "", "other.orders.total", "ders.total")),
    ],
)
def test_a_name_means_one_table_or_column(name, meant):
    verdict = at_the_gate(Verdict(CHANGES), None, [name])
    assert (verdict.accepted, len(verdict.warnings)) == (({meant}, 0) if meant else (set(), 1))


@pytest.mark.parametrize("name", ["t.x", "u.id", "p.q"])
def test_an_ambiguous_name_is_refused(name):
    with pytest.raises(BadInput, match="is ambiguous; write one of"):
        at_the_gate(Verdict(CHANGES), None, [name])


@pytest.mark.parametrize(("name", "advice"), [("orders.totl", "did you mean 'orders.total'"), ("u", "write db.s.u.Id")])
def test_a_name_that_matches_nothing_gets_near_ones(name, advice):
    assert advice in at_the_gate(Verdict(CHANGES), None, [name]).warnings[0]


def test_each_printed_name_accepts_its_own_change_alone():
    verdict = Verdict(CHANGES, [hit("a", changes=CHANGES)])
    names = at_the_gate(verdict, Severity.BREAKING).to_accept
    assert [at_the_gate(verdict, None, [name]).accepted for name in names] == [{one} for one in CHANGES]


@pytest.mark.parametrize(
    ("found", "accept", "status"),
    [
        ({"unjudged": [Obstacle("r", [TOTAL])]}, [], 2),
        ({"unjudged": [Obstacle("r", [TOTAL])]}, ["orders"], 2),
        ({"unjudged": [Obstacle("r", [TOTAL])]}, ["orders.total"], 0),
        ({"unjudged": [Obstacle("r", [TOTAL, NOTE])]}, ["orders.total"], 2),
        ({"unjudged": [Obstacle("r", [TOTAL])], "assets": [hit("a", changes=[NOTE])]}, [], 1),
        ({"unjudged": [DYNAMIC]}, ["orders"], 2),
        ({"unjudged": [DYNAMIC]}, ["V2.sql"], 0),
        ({"unjudged": [DYNAMIC, Obstacle("r", [TOTAL], "V2.sql")]}, ["V2.sql"], 2),
        ({"refusals": [Obstacle("r", [TOTAL])]}, ["orders.total"], 1),
        ({"truncated": True}, ["orders"], 2),
        ({"assets": [hit("a", changes=[])]}, ["orders"], 1),
        ({"assets": [hit("a", changes=[TOTAL, NOTE])]}, ["orders.total"], 1),
        ({"assets": [hit("a", changes=[TOTAL, ROWS], milder={ROWS: Severity.AFFECTED})]}, ["orders.total"], 0),
        ({"assets": [hit("a", changes=[TOTAL, ROWS], milder={ROWS: Severity.AFFECTED})]}, ["orders"], 1),
        ({"assets": [hit("a", changes=[ROWS], milder={ROWS: Severity.AFFECTED})]}, ["orders"], 1),
        ({"tests": [TEST._replace(changes=[TOTAL, NOTE])]}, ["orders.total"], 1),
        ({"tests": [TEST._replace(changes=[TOTAL])]}, ["orders.total"], 0),
        ({"tests": [TEST]}, ["orders"], 1),
    ],
)
def test_the_exit_status_and_a_headline_that_is_no_safer(capsys, found, accept, status):
    verdict = Verdict(CHANGES, **found)
    end = ending(verdict, "breaking", accept=accept, output=Format.MARKDOWN)
    is_calm = capsys.readouterr().out.startswith(("### 🟠", "### 🟡", "### ✅"))
    assert (2 if isinstance(end, str) else end, is_calm, ending(verdict)) == (status, status == 0, 0)


def test_what_would_be_refused_is_not_offered_for_acceptance():
    verdict = Verdict(CHANGES, [hit("a", changes=[TOTAL, NOTE])], refusals=[Obstacle("r", [TOTAL])])
    assert at_the_gate(verdict, Severity.BREAKING).to_accept == ["db.s.orders.note"]


def test_a_headline_follows_a_stricter_gate():
    verdict = at_the_gate(Verdict([RENAME], [hit("a", Severity.AFFECTED)]), Severity.AFFECTED)
    assert verdict_comment(verdict, 1_000).startswith("### ❌ This change reaches `--fail-on affected` in 1 asset")


@pytest.mark.parametrize("chosen", [*Format, "webhook"])
def test_every_format_tells_what_is_refused_unjudged_and_accepted(capsys, chosen):
    def written(*accept):
        found = {"unjudged": [Obstacle("a murky reader", [NOTE])], "refusals": [Obstacle("a view needs it", [ROWS])]}
        verdict = at_the_gate(Verdict(CHANGES, [hit("report", changes=[TOTAL])], **found), Severity.BREAKING, accept)
        if chosen == "webhook":
            return "".join(message.text for message in about_verdict(verdict))
        VerdictReport(verdict).print(chosen)
        return capsys.readouterr().out

    marks = re.compile(r'\(accepted\)|(?<!id),accepted|"accepted": true')
    before, after = written(), written("orders.total")
    assert (bool(marks.search(before)), bool(marks.search(after))) == (False, True)
    assert [text for text in ("a murky reader", "a view needs it", "report") if text not in after] == []


def test_a_change_that_is_only_unjudged_is_still_posted():
    [message] = about_verdict(Verdict([TOTAL], unjudged=[DYNAMIC]))
    assert "not judged: line 3 is dynamic SQL" in message.text


@pytest.mark.parametrize("text", HOSTILE)
def test_a_name_to_accept_stays_text(text):
    def comment(name):
        one = change("t", name)
        verdict = Verdict([one], unjudged=[Obstacle(name, [one], f"{name}.sql")], refusals=[Obstacle(name)])
        return verdict_comment(at_the_gate(verdict, Severity.BREAKING), 65_536)

    assert (shape(comment(text)), fences(comment(text))["text"].count("\n")) == (shape(comment("name")), 1)


def test_a_comment_with_every_part_still_fits():
    verdict = huge(200)
    verdict.unjudged = verdict.refusals = [Obstacle("why " * 50, [one]) for one in verdict.changes]
    assert len(verdict_comment(at_the_gate(verdict, Severity.BREAKING, ["changed_1"]), 1_000)) <= 1_000


SCHEMA = """
create table orders (id int, total int, note text);
create table sums (id int, total int);
create table notes (id int, note text);
create table drafts (id int, note text);
insert into sums (id, total) select id, total from orders;
insert into notes (id, note) select id, note from orders;
"""


@pytest.fixture
def migrate(cli, tmp_path):
    (tmp_path / "schema.sql").write_text(SCHEMA)
    cli("import", "sql", tmp_path / "schema.sql", "--dialect", "postgres", "--default-schema", "public")

    def run(sql, *flags, fail_on="breaking"):
        (tmp_path / "m.sql").write_text(sql)
        return cli.run("check", "sql", tmp_path / "m.sql", "--dialect", "postgres", "--fail-on", fail_on, *flags)

    return run


def test_the_printed_options_pass_a_migration_but_not_its_next_edit(migrate):
    drop = "alter table orders drop total;"
    stopped = migrate(drop)
    options = shlex.split(re.search("--accept .*", stopped.out)[0])
    assert (stopped.code, migrate(drop, *options).code, migrate(drop, "--accept", "orders").code) == (1, 0, 1)
    assert migrate(f"{drop} alter table orders drop note", *options).code == 1


def test_a_stored_asset_counts_at_the_severity_of_what_is_not_accepted(migrate):
    sql, accept = "alter table orders drop total; delete from orders where id = 1", ["--accept", "orders.total"]
    passed = migrate(sql, *accept, "--format", "json")
    [sums] = [asset for asset in json.loads(passed.out)["assets"] if asset["name"] == "public.sums"]
    assert (passed.code, sums["severity"], sums["countsAs"]) == (0, "BREAKING", "AFFECTED")
    assert migrate(sql, *accept, fail_on="affected").code == 1


def test_a_reader_whose_columns_are_unknown_is_not_judged(api, cli, migrate):
    api.edge("table/public.drafts", "report/board")
    drop, asked = "alter table drafts drop note", ["impact", "drafts", "--column", "note", "--fail-on", "breaking"]
    assert (migrate(drop).code, cli.run(*asked).code, cli.run(*asked, "--change", "DATA_CHANGE").code) == (2, 2, 0)
    assert [chosen for chosen in Format if "may use" not in cli.run(*asked, "--format", chosen).out] == []


def test_a_table_that_a_rule_blocks_is_not_judged(cli, migrate):
    cli("rules", "add", "block", "tmp_", "--reason", "scratch")
    stopped = migrate("drop table public.tmp_1")
    assert (stopped.code, "out of the graph" in stopped.out) == (2, True)
    assert migrate("drop table public.tmp_1", "--accept", "tmp_1").code == 0
    assert migrate("create table public.tmp_2 (id int)").code == 0


def test_a_dbt_model_and_its_tests_count_by_what_is_not_accepted(cli_alone, tmp_path):
    head = Shop().replace("stg_orders", "status,", "status as state,")
    head = head.replace("fct_shipments", "shipments.carrier,", "shipments.carrier as courier,")
    check = ["check", "dbt", head.write(tmp_path / "head"), "--base", Shop().write(tmp_path / "base")]
    check += ["--fail-on", "breaking", "--format", "json"]
    names = json.loads(cli_alone.run(*check).out)["toAccept"]
    assert names == ["stg_orders.status", "fct_shipments.carrier"]
    options = [f"--accept={name}" for name in names]
    assert [cli_alone.run(*check, *some).code for some in (options[:1], options[1:], options)] == [1, 1, 0]


@pytest.mark.parametrize(("asked", "status"), [("b", 0), ("b --column x", 1), ("a", 1)])
def test_impact_passes_over_a_models_own_tests_alone(cli, tmp_path, asked, status):
    built = {"a": model("select id, x from {raw}"), "b": model("select id, x from {a}")}
    cli("import", "dbt", write(tmp_path / "p", {**RAW, **built, "t": singular("select x from {b}")}))
    assert cli.run("impact", *asked.split(), "--fail-on", "breaking").code == status


def test_impact_counts_another_projects_test_without_a_column(cli, tmp_path):
    cli("import", "dbt", write(tmp_path / "p", {**RAW, "b": model("select id, x from {raw}")}))
    stub = model("") | {"package_name": "p", "relation_name": "d.s.b"}
    (tmp_path / "q").mkdir()
    cli("import", "dbt", write_project(tmp_path / "q", project="q", b=stub, t=singular("select x from {b}")))
    assert cli.run("impact", "d.s.b", "--fail-on", "breaking").code == 1


@pytest.mark.parametrize(
    ("columns", "reader", "status"),
    [
        ("id, y", {"b": model("select x from {a}")}, 0),
        ("id", {"b": model("select x, y from {a}")}, 1),
        ("id", {"b": model("select x from {a} where y > 0")}, 1),
        ("id", {"b": model("select * from {a}"), "c": model("select x, y from {b}")}, 1),
        ("id, y", {"t": singular("select x from {a}")}, 0),
        ("id", {"t": singular("select x, y from {a}")}, 1),
    ],
)
def test_an_accepted_column_hides_no_other_loss(cli_alone, tmp_path, columns, reader, status):
    base = write(tmp_path / "base", {**RAW, "a": model("select id, x, y from {raw}"), **reader})
    head = write(tmp_path / "head", {**RAW, "a": model(f"select {columns} from {{raw}}"), **reader})
    assert (
        cli_alone.run("check", "dbt", head, "--base", base, "--fail-on", "breaking", "--accept", "a.x").code == status
    )


@pytest.mark.parametrize("kind", [model, singular])
@pytest.mark.parametrize("columns", ["misspelt", "x, misspelt"])
def test_an_accepted_column_hides_no_mistake_in_a_new_reader(cli_alone, tmp_path, kind, columns):
    base = write(tmp_path / "base", {**RAW, "a": model("select id, x, y from {raw}")})
    edited = {"a": model("select id, y from {raw}"), "b": kind(f"select {columns} from {{a}}")}
    head = write(tmp_path / "head", RAW | edited)
    assert cli_alone.run("check", "dbt", head, "--base", base, "--fail-on", "breaking", "--accept", "a.x").code == 1
