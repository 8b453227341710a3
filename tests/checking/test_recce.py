"""`check dbt` on other people's projects."""

import json

import pytest

from tests.support.judging import breaking, changes, check, findings
from tests.support.shared import shared_path

PROJECTS = "fivetran_zendesk jaffle_v7 jaffle_v10 metabase_exposures recce_base recce_pr2"


def test_a_refactoring_in_another_schema_gives_the_changes_that_its_sql_shows(cli):
    """The pull request moves two CTEs of `customers` into models of their own, and was built in `dev`, not `prod`."""
    base, head = shared_path("data/dbt/recce_base"), shared_path("data/dbt/recce_pr2")
    answer = check(cli, head, base)
    assert changes(answer) == {
        ("int_customer_orders", "ADDED", None),
        ("int_customer_payments", "ADDED", None),
        # It joins other relations, and takes these four columns from them. Its other three are as they were.
        ("customers", "ROW_LOGIC_CHANGED", None),
        ("customers", "COLUMN_LOGIC_CHANGED", "first_order"),
        ("customers", "COLUMN_LOGIC_CHANGED", "most_recent_order"),
        ("customers", "COLUMN_LOGIC_CHANGED", "number_of_orders"),
        ("customers", "COLUMN_LOGIC_CHANGED", "customer_lifetime_value"),
    }
    assert {asset["name"] for asset in answer["assets"]} == {"customer_segments", "customer_order_pattern"}
    assert (breaking(answer), answer["tests"]) == (set(), [])

    cli("import", "dbt", base)
    assert findings(check(cli, head)) == findings(answer)


@pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)
@pytest.mark.parametrize("name", PROJECTS.split())
def test_a_project_has_no_change_from_itself(cli, name):
    project = shared_path(f"data/dbt/{name}")
    nothing = {"changes": set(), "assets": {}, "tests": []}
    assert findings(check(cli, project, base=project)) == nothing
    cli("import", "dbt", project)
    assert findings(check(cli, project)) == nothing


@pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)
def test_seeds_too_large_for_dbt_to_checksum_are_in_doubt_between_two_runs(cli, tmp_path):
    project = shared_path("data/dbt/jaffle_v12_dbt1.12")
    assert changes(check(cli, project, base=project)) == set()

    manifest = json.loads((project / "manifest.json").read_text())
    manifest["metadata"]["invocation_id"] = "another run"
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    answer = check(cli, tmp_path, base=project)
    assert changes(answer) == {("raw_items", "UNKNOWN", None), ("raw_orders", "UNKNOWN", None)}
    assert (breaking(answer), answer["tests"]) == (set(), [])
    cli("import", "dbt", project)
    assert findings(check(cli, tmp_path)) == findings(answer)
