"""The manual, held to the product."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import fields

import pytest
from pydantic import TypeAdapter

from lineage_gql import Settings, demo
from lineage_gql.model import wire
from lineage_gql.settings import variable
from tests.support.api import severities
from tests.support.processes import ROOT, command, succeed
from tests.support.readme import assert_story_runs

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(
        r"^\| `(LINEAGE_GQL_\w+)`[ *]*\| `?([^|`]+)`? \|", (ROOT / "docs/operating.md").read_text(), re.MULTILINE
    )
    assert dict(rows) == {variable(field.name): str(field.default or "none") for field in fields(Settings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readmes_and_the_moving_guides_operations_run(api):
    mutation, query = blocks("README.md", "graphql")
    api.query(mutation)
    assert api.query(query)["assets"] == [{"displayName": "weekly-sales", "severity": "BREAKING", "owners": []}]
    assert api.query(*blocks("docs/monte-carlo.md", "graphql"))["resource"]["uuid"].startswith("1111")


def test_the_readmes_migration_breaks_the_chart_as_shown(serve, tmp_path):
    assert_story_runs(shlex.join([sys.executable, "-m", "lineage_gql"]), serve("--demo"), tmp_path)


def test_the_import_body_is_taken_as_written(api):
    assert api.http.post("/api/v1/import", content=blocks("docs/api.md", "json")[0]).json()["edges_written"] == 1


def test_every_field_of_the_import_body_is_documented():
    body = TypeAdapter(wire.json_shape(wire.ImportBody)).json_schema()
    sent = {field for shape in (body, *body["$defs"].values()) for field in shape.get("properties", ())}
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text().partition("## The import body")[2]))
    assert ("binding" in sent, sent - named) == (True, set())


def test_the_worked_example_of_impact_is_what_the_server_says(api):
    api.flow("table/orders", "view/recent", "user_id>user_id total>total")
    api.flow("view/recent", "table/daily", "user_id>buyer_id total>total")
    api.flow("table/daily", "dashboard/buyers", "buyer_id>")
    api.flow("table/daily", "dashboard/revenue", "total>")
    api.edge("table/daily", "job/export")
    rows = re.findall(
        r"^\| (\w+) \| `?(\w+)`? \| .* \| `(\w+)` \|$", (ROOT / "docs/impact.md").read_text(), re.MULTILINE
    )
    one_change, several_changes = blocks("docs/impact.md", "graphql")
    by_column = {a["displayName"]: a["severity"] for a in api.query(one_change)["assets"]}
    assert {a["displayName"] for a in api.query(several_changes)["assets"]} == {*by_column, "revenue"}
    without = severities(api.impact("orders"))
    assert sorted(rows) == sorted((name, by_column.get(name, "unaffected"), worst) for name, worst in without.items())


def test_getting_started_runs_and_prints_as_written(tmp_path):
    shutil.copytree(demo.FOLDER, tmp_path / "lineage_gql/demo")
    left_by_a_reader = shutil.ignore_patterns("lineage.*", "target")
    shop = shutil.copytree(ROOT / "examples/shop", tmp_path / "examples/shop", ignore=left_by_a_reader)
    page, file = "docs/getting-started.md", shop / "lineage.toml"
    enter, *lines = "".join(blocks(page, "sh")).splitlines()
    assert enter == "cd examples/shop"
    no_urls = {name: "" for name in os.environ if name.endswith(("WAREHOUSE_URL", "DATABASE_URL"))}
    printed, failed = [], {}
    for line in lines:
        spelled_out = line.replace("lineage-gql", shlex.join([sys.executable, "-m", "lineage_gql"]))
        done = command(spelled_out, cwd=shop, program=["sh", "-c"], env=no_urls)
        printed.append(done.stdout)
        if done.returncode:
            failed[line] = done.returncode
        if line == "lineage-gql init":
            file.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", file.read_text()))
    assert failed == {"lineage-gql check sql drop_email.sql --resource storefront --fail-on breaking": 1}
    assert file.read_text().endswith(*blocks(page, "toml"))
    for shown in blocks(page, "text"):
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert any(re.fullmatch(pattern, output, re.DOTALL) for output in printed), shown
    succeed("-c", *blocks(page, "python"), cwd=shop, program=[sys.executable])


def test_the_architecture_names_only_files_that_exist():
    paths = [path.as_posix() + "/" * path.is_dir() for path in (ROOT / "lineage_gql").rglob("*")]
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    missing = [name for name in named if not ((ROOT / name).exists() or any(p.endswith(f"/{name}") for p in paths))]
    assert (missing, len(named) > 50) == ([], True)
