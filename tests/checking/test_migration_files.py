"""Which of a migration tool's files and sections are played, and in what order."""

import pytest

from lineage_gql.check.migration.files import forward_part, plan
from lineage_gql.errors import BadInput

BASE = "create table orders (id int, total int, note text); create view revenue as select id, total from orders;"
DO, UNDO = "alter table orders drop column {0};\n", "alter table orders add column {0} int;\n"
LIQUIBASE = "--liquibase formatted sql\n--changeset me:1\n"
LAYOUTS = {
    "Sqitch": {"deploy/x.sql": DO, "revert/x.sql": UNDO, "verify/x.sql": "select 1 / 0"},
    "postgrator": {"002.do.x.sql": DO, "002.undo.x.sql": UNDO},
    "golang-migrate": {"2_x.up.sql": DO, "2_x.down.sql": UNDO},
    "Diesel": {"2_x/up.sql": DO, "2_x/down.sql": UNDO},
    "Prisma": {"2_x/migration.sql": DO, "2_x/rollback.sql": UNDO},
    "yoyo": {"2.x.sql": DO, "2.x.rollback.sql": UNDO},
    "Flyway": {"V2__x.sql": DO, "U2__x.sql": UNDO, "afterMigrateError.sql": UNDO},
    "tern": {"2.sql": f"{DO}---- create above / drop below ----\n{UNDO}"},
    "node-pg-migrate": {"2.sql": f"-- Down Migration\n{UNDO}-- Up Migration\n{DO}"},
    "goose": {"2.sql": f"-- +goose Up\n{DO}-- +goose Down\n{UNDO}"},
    "sql-migrate": {"2.sql": f"-- +migrate Up notransaction\n{DO}-- +migrate Down\n{UNDO}"},
    "MyBatis": {"2_x.sql": f"-- // x\n{DO}-- //@UNDO\n{UNDO}"},
    "Play": {"2.sql": f"# Orders\n# --- !Ups\n{DO}# --- !Downs\n{UNDO}"},
    "ignored block": {"x.sql": f"{LIQUIBASE}{DO}--ignoreLines:start\n{UNDO}--ignoreLines:end\n"},
    "ignored line": {"x.sql": f"{LIQUIBASE}--ignoreLines:1\n{UNDO}{DO}--rollback {UNDO}"},
    "ignored changeset": {"x.sql": f"{LIQUIBASE}{DO}--changeset me:2 ignore:true\n{UNDO}"},
    "rollback file": {"a.sql": f"{LIQUIBASE}{DO}--rollbackSqlFile path:b.sql\n", "b.sql": UNDO},
    "a suffix": {"2_x.sql": DO, "2_x_rollback.sql": UNDO},
    "two folders": {"forward/2_x.sql": DO, "undo/2_x.sql": UNDO},
    "an unknown suffix": {"2_x.sql": DO, "2_x_zurueck.sql": UNDO},
    "no twin": {"2_x.sql": DO, "revert_last.sql": UNDO},
    "a heading": {"2.sql": f"{DO}\n-- ==== ROLLBACK ====\n{UNDO}"},
}


def write(folder, files, column=""):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.format(column))
    return folder


@pytest.fixture
def gate(cli, tmp_path):
    cli("import", "sql", write(tmp_path, {"base.sql": BASE}) / "base.sql", "--dialect", "postgres")
    return lambda *paths: cli.run("check", "sql", *paths, "--dialect", "postgres", "--fail-on", "breaking")


def test_an_undo_part_repairs_nothing_and_stops_no_harmless_change(gate, tmp_path):
    exits = {
        tool: [gate(write(tmp_path / column / tool, files, column)).code for column in ("total", "note")]
        for tool, files in LAYOUTS.items()
    }
    assert exits == {tool: [1, 0] for tool in LAYOUTS}


def test_what_only_looks_like_an_undo_part_hides_no_break(gate, tmp_path):
    files = {"1_a.sql": "select 1;", "2_revert_totals.sql": DO, "3.sql": f"select 1;\n-- undo the trial\n{DO}"}
    write(tmp_path, files, "total")
    assert [gate(tmp_path / "1_a.sql", tmp_path / name).code for name in ("2_revert_totals.sql", "3.sql")] == [1, 1]


@pytest.mark.parametrize(
    ("order", "texts"),
    [
        ("V9__a V10__b R__c", {}),
        ("9_a 9.1_a 10_b post-apply", {}),
        ("9_a/up 10_b/up", {}),
        ("step_9 step_10", {}),
        ("beforeMigrate V1__a afterEachMigrate afterVersioned R__b afterEachMigrate afterMigrate__views", {}),
        ("b a", {"a.sql": "-- depends: b\n"}),
        ("deploy/z@v1 deploy/a deploy/z", {"sqitch.plan": "%project=p\n\nz 2020\n@v1 2020\na [z] 2021\nz [z@v1] 2022"}),
    ],
)
def test_files_that_a_shell_lists_are_played_in_their_tools_order(tmp_path, order, texts):
    names = [f"{name}.sql" for name in order.split()]
    write(tmp_path, dict.fromkeys(names, "") | texts)
    [files] = plan([[tmp_path / name] for name in sorted(set(names))], lambda file: file.read_text()).readings
    assert [str(file.relative_to(tmp_path)) for file, _ in files] == names


def test_files_without_numbers_keep_the_order_given(tmp_path):
    given = [tmp_path / "b.sql", tmp_path / "a.sql"]
    assert plan([[file] for file in given], lambda _: "") == ([[(file, "") for file in given]], [])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"deploy/a.sql": "", "sqitch.plan": "b 2020"}, "is not in sqitch.plan"),
        ({"a.sql": "-- depends: b", "b.sql": "-- depends: a"}, "in a circle"),
    ],
)
def test_an_order_that_cannot_be_known_is_refused(tmp_path, files, cause):
    with pytest.raises(BadInput, match=cause):
        plan([list(write(tmp_path, files).rglob("*.sql"))], lambda file: file.read_text())


def test_a_comment_within_a_routine_is_no_heading(tmp_path):
    text = "do $$ begin\nperform 1;\n-- roll back on error\nperform 2;\nend $$;"
    assert plan([[tmp_path / "a.sql"]], lambda _: text).warnings == []


def test_a_down_mark_without_its_up_mark_runs_as_in_node_pg_migrate():
    assert forward_part(f"-- Down Migration\n{DO}") == (f"-- Down Migration\n{DO}", False)
