"""The cases in tests/cases/sql, each imported into an account of its own. Their results are model-labelled.

A file holds one case, or several by name. A case has:

- `dialect` and `sql`, and perhaps `setup`: a script, or a list of them, that is imported before
- `declare`: columns to store first, by table
- `tables`: every edge that is then stored, as [source, destination]. A file is written as its URL
- `columns`: every mapping, likewise, with a null destination for indirect use. Left out, they are not checked
- `warnings`: a part of each warning that `sql` gives. Left out, there must be none
- `impact`: an `asset` and its `column`, and the assets that the answer `must_name`
"""

import json
from pathlib import Path

import pytest

from lineage_gql import Settings
from lineage_gql.graph.mappings import parse_mappings
from lineage_gql.model.names import qualified_name
from lineage_gql.model.node_types import SQL_NODES
from tests.support.api import Clock, declared, in_process

EXTRACT = """mutation ($sql: String!, $dialect: String) {
  extractLineageFromSql(sql: $sql, dialect: $dialect) { warnings } }"""
EDGES_OF_NEWEST_ACCOUNT = """SELECT e.source_id, e.destination_id, c.mappings FROM edges e
  LEFT JOIN edge_columns c USING (source_id, destination_id, edge_type, producer_id)
  JOIN nodes n ON n.id = e.source_id WHERE n.account_id = (SELECT max(id) FROM accounts)"""
NODES = "SELECT n.id, r.name, n.object_type, n.object_id FROM nodes n JOIN resources r ON r.id = n.resource_id"


def cases():
    for path in sorted((Path(__file__).parents[1] / "cases" / "sql").glob("*.json")):
        content = json.loads(path.read_text(encoding="utf-8"))
        if "sql" in content:
            yield pytest.param(content, id=path.stem)
        else:
            yield from (pytest.param(case, id=f"{path.stem}: {name}") for name, case in content.items())


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    with in_process(Settings(database=str(tmp_path_factory.mktemp("cases") / "lineage.db")), Clock()) as api:
        yield api


def shown(resource, object_type, object_id):
    if resource == "default":
        return qualified_name(object_type, object_id)
    return object_id if resource == "file" else f"{resource}/{object_id.lstrip('/')}"


def stored_lineage(api):
    """Return the newest account's edges and mappings between tables and files, spelt as a case spells them."""
    names = {key: shown(*identity) for key, *identity in api.stored(NODES) if identity[1] not in SQL_NODES}
    tables, columns = set(), set()
    for source, destination, mappings in api.stored(EDGES_OF_NEWEST_ACCOUNT):
        if not {source, destination} <= names.keys():
            continue
        tables.add((names[source], names[destination]))
        for mapping in parse_mappings(mappings):
            made = mapping.destination_column and f"{names[destination]}.{mapping.destination_column}"
            columns.add((f"{names[source]}.{mapping.source_column}", made))
    return tables, columns


@pytest.mark.parametrize("case", list(cases()))
def test_case(application, case):
    api, setup = application.in_new_account(), case.get("setup", [])
    for table, columns in case.get("declare", {}).items():
        api.node(f"table/{table}", columns=declared(" ".join(columns)))
    for script in [setup] if isinstance(setup, str) else setup:
        api.query(EXTRACT, sql=script, dialect=case["dialect"])

    warnings = api.query(EXTRACT, sql=case["sql"], dialect=case["dialect"])["warnings"]

    expected_warnings = case.get("warnings", [])
    assert len(warnings) == len(expected_warnings), warnings
    for part, warning in zip(expected_warnings, warnings, strict=True):
        assert part in warning
    tables, columns = stored_lineage(api)
    assert tables == set(map(tuple, case["tables"]))
    if "columns" in case:
        assert columns == set(map(tuple, case["columns"]))
    if question := case.get("impact"):
        answer = api.impact(question["asset"], columns=[question["column"]])
        assert {qualified_name("table", asset["objectId"]) for asset in answer["assets"]} >= set(question["must_name"])
