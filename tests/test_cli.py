import csv
import html
import io
import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
from markdown_it import MarkdownIt

from lineage_gql import demo
from tests.support.api import properties
from tests.support.processes import COMMAND, ROOT, command, create_key, succeed

HOSTILE = '=cmd|"x"] --> <b>[a](b) \x1b[31m\\'


@pytest.fixture
def shop(api):
    api.flow("table/db:s.raw", "table/db:s.daily", "id>id total>total")
    api.flow("table/db:s.daily", "dashboard/sales", "total>")
    api.edge("table/db:s.daily", "job/export")
    api.node("dashboard/sales", properties=properties(owner="ann,<!channel>"))
    return api


def test_trees(shop, cli):
    assert cli("downstream", "raw").splitlines() == [
        "db.s.raw (table)",
        "└── db.s.daily (table)",
        "    ├── export (job)",
        "    └── sales (dashboard)",
    ]
    assert cli("upstream", "daily", "--column", "id").splitlines() == ["db.s.daily.id", "└── db.s.raw.id"]
    traced = cli.run("downstream", "raw", "--column", "total")
    assert (traced.out.splitlines()[-1], "for export" in traced.err) == ("    └── sales (as a whole)", True)
    assert "cut short" in cli.run("downstream", "raw", "--depth", 1).err
    assert "only once" in cli.fails("downstream", "raw", "--column", "id", "--column", "total")


def test_an_empty_tree_says_nothing_only_when_that_is_known(shop, cli):
    unsure = "nothing to list, but there may be more downstream"
    cases = {"sales": "nothing downstream", "raw --depth 0": unsure, "daily --column id": unsure}
    assert {line: cli("downstream", *line.split()).splitlines()[-1] for line in cases} == cases


def test_the_gates_exit_codes(shop, cli):
    cases = {
        "raw": 0,
        "raw --fail-on breaking": 1,
        "raw --change data_change --fail-on breaking": 0,
        "raw --change DATA_CHANGE --fail-on affected": 1,
        "daily --column id --fail-on affected": 2,  # the export may use it
        "daily --column id --change DATA_CHANGE --fail-on affected": 0,
        "daily --column id --fail-on possible": 1,
        "sales export --fail-on possible": 0,
        "nothing": 2,
        "raw --fail-on sometimes": 2,
        "raw --change DATA_CHANGE --fail-on breaking --depth 1": 2,
        "raw --change DATA_CHANGE --fail-on breaking --limit 1": 2,
        "raw --fail-on breaking --depth 1": 1,
    }
    assert {line: cli.run("impact", *line.split()).code for line in cases} == cases


@pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)
def test_a_reader_that_leaves_does_not_change_the_exit_code(shop, database_url):
    def code(line):
        read_end, write_end = os.pipe()
        os.close(read_end)
        with os.fdopen(write_end, "wb") as closed:
            arguments = [*COMMAND, "impact", *line.split(), "--database", database_url]
            return subprocess.call(arguments, stdout=closed, stderr=closed)

    cases = {"raw --depth 1": 0, "raw --fail-on breaking": 1, "nothing": 2}
    assert {line: code(line) for line in cases} == cases


def test_a_missing_database_is_an_error_and_is_not_made(cli, tmp_path):
    assert "there is no database" in cli.fails("impact", "raw", "--database", tmp_path / "typo.db")
    assert not (tmp_path / "typo.db").exists()


def test_names_stay_text_and_warnings_show_in_every_format(api, cli):
    api.edge("A", {"objectType": "report", "objectId": HOSTILE})
    shown = HOSTILE.replace("\x1b", "\\x1b")
    for subcommand in ("downstream", "impact"):
        printed = {
            name: cli(subcommand, "A", "--format", name)
            for name in ("text", "json", "csv", "markdown", "mermaid", "dot")
        }
        assert shown in printed["text"]
        assert json.dumps(HOSTILE) in printed["json"]
        assert list(csv.reader(io.StringIO(printed["csv"])))[1][1] == "'" + HOSTILE.replace("\x1b", r"\x1b")
        rendered = MarkdownIt("gfm-like", {"linkify": False}).render(printed["markdown"])
        assert f"<td>{html.escape(shown)}</td>" in rendered
        assert re.fullmatch(r'flowchart LR\n(  n\d\["[^"\]<>]+"\]\n){2}  n0 --> n1\n', printed["mermaid"])
        assert len(re.findall(r'^  n\d \[label="(?:[^"\\]|\\.)+"\];$', printed["dot"], re.MULTILINE)) == 2
    assert "no mapping names" in cli.run("impact", "A", "--column", "x", "--format", "csv").err


def test_the_webhook_gets_one_message_an_owner(shop, cli, webhook):
    cli("impact", "raw", "--webhook", webhook.url)
    assert [message["text"].splitlines()[:2] for message in webhook.messages] == [
        [
            "Schema change of db.s.raw hits assets of &lt;!channel&gt;:",
            "• AFFECTED: sales (dashboard): derives from db.s.daily",
        ],
        ["Schema change of db.s.raw hits assets of ann:", "• AFFECTED: sales (dashboard): derives from db.s.daily"],
        ["Schema change of db.s.raw hits assets of no known owner:", "• BREAKING: db.s.daily (table): reads db.s.raw"],
    ]


def test_a_bad_or_empty_place_is_named_and_never_replaced_by_a_default(shop, cli, monkeypatch):
    for url in ("", "127.0.0.1:1", "ftp://127.0.0.1", "http://", "http://127.0.0.1:99999", "http://[::1"):
        assert "--url: must read" in cli.fails("impact", "raw", "--url", url)
        assert "--webhook: must read" in cli.fails("impact", "raw", "--webhook", url)
    assert "no account called ''" in cli.fails("impact", "raw", "--account", "")
    monkeypatch.setenv("LINEAGE_GQL_URL", "http://127.0.0.1:1")
    assert "must be a file's path" in cli.fails("impact", "raw", "--database", "")


def test_another_kind_of_server_is_not_believed(cli, webhook, tmp_path):
    dump = tmp_path / "dump.jsonl"
    dump.write_text("the last good one")
    for line in (("impact", "raw"), ("export", dump)):
        assert "not as lineage-gql does" in cli.fails(*line, "--url", webhook.url)
    assert dump.read_text() == "the last good one"


def test_commands_give_the_same_on_a_server_as_on_a_database(server, cli, database_url, tmp_path, monkeypatch):
    secret = create_key(database_url, "admin")["secret"]
    remote, local = ("--url", server.url), ("--database", tmp_path / "local.db")
    assert "LINEAGE_GQL_KEY" in cli.fails("resources", "list", *remote)
    monkeypatch.setenv("LINEAGE_GQL_KEY", secret)
    (tmp_path / "a.sql").write_text("create view shop.marts.copy as select * from shop.marts.fct_orders")
    (tmp_path / "a.csv").write_text("source,destination,source_column\nshop.marts.copy,final,paid")
    for line in [
        ("import", "dbt", demo.FOLDER, "--dry-run"),
        ("import", "dbt", demo.FOLDER),
        ("import", "openlineage", demo.FOLDER / "events.json"),
        ("resources", "alias", "default", "warehouse"),
        ("import", "sql", tmp_path / "a.sql"),
        ("import", "csv", tmp_path / "a.csv"),
        ("downstream", "raw.users"),
        ("impact", "raw.payments", "--column", "state", "--format", "json"),
        ("impact", "nothing"),
    ]:
        assert cli.run(*line, *remote) == cli.run(*line, *local), line
    cli("export", tmp_path / "dump.jsonl", *remote)
    cli("import", "dump", tmp_path / "dump.jsonl", *remote)
    assert cli.graph(*remote) == cli.graph(*local) != []


@pytest.mark.parametrize("limit", ["LINEAGE_GQL_MAX_BODY_BYTES=2000", "LINEAGE_GQL_MAX_BULK_ITEMS=10"])
def test_an_import_too_large_for_one_request_names_the_way_out(serve, limit):
    server = serve(env=dict([limit.split("=")]))
    refused = command("import", "dbt", demo.FOLDER, "--url", server.url)
    assert (refused.returncode, "--database" in refused.stderr) == (2, True)


def test_an_export_goes_through_a_link_or_a_pipe(shop, cli, database_url, tmp_path):
    link, dump = tmp_path / "latest", tmp_path / "dump.jsonl"
    link.symlink_to(dump)
    assert cli("export", link) == f"wrote {link} ({dump.stat().st_size:,} bytes)\n"
    assert link.is_symlink()
    piped = succeed("export", "/dev/stdout", "--database", database_url)
    assert piped.splitlines()[1:] == dump.read_text().splitlines()[1:]
    assert "is a folder" in cli.fails("export", tmp_path)


def test_help_starts_without_the_servers_libraries():
    timed = command("--help", program=[sys.executable, "-X", "importtime", "-m", "lineage_gql"])
    loaded = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert "typer" in loaded
    assert loaded.isdisjoint({"strawberry", "starlette", "sqlalchemy", "sqlglot", "uvicorn", "pydantic", "httpx"})


def test_a_terminal_that_lacks_a_names_letters_still_gets_the_answer(api, database_url):
    api.graph("A>café")
    assert "caf\\xe9" in succeed("impact", "A", "--database", database_url, env={"PYTHONIOENCODING": "ascii"})


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert succeed("--version") == f"lineage-gql {project['version']}\n"
