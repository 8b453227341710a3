"""Each tool's check, from its own files."""

import json

import pytest

LOOKML = {
    "shop.model.lkml": 'connection: "wh"\ninclude: "*.view"\ninclude: "*.dashboard"\nexplore: orders {}',
    "orders.view.lkml": """view: orders {
        sql_table_name: sales.orders ;;
        dimension: region {}
        measure: takings { type: sum  sql: ${TABLE}.total ;; } }""",
    "sales.dashboard.lookml": """- dashboard: sales
  elements:
  - {name: Money, model: shop, explore: orders, fields: [orders.takings]}
  - {name: Places, model: shop, explore: orders, fields: [orders.region]}""",
}
SHEET = "<worksheet name='{}'><table><view><datasources><datasource name='d'/></datasources></view><rows>[d].{}</rows></table></worksheet>"  # noqa: E501
RECORD = "<metadata-record class='column'><remote-name>{0}</remote-name><local-name>[{0}]</local-name><parent-name>[orders]</parent-name></metadata-record>"  # noqa: E501
TABLEAU = {
    "sales.twb": f"""<workbook><datasources><datasource name='d' caption='Shop'>
        <connection class='postgres' dbname='shop'><relation name='orders' table='[sales].[orders]' type='table'/>
          <metadata-records>{RECORD.format("total")}{RECORD.format("region")}</metadata-records></connection>
        <column name='[takings]'><calculation class='tableau' formula='SUM([total])'/></column>
      </datasource></datasources>
      <worksheets>{SHEET.format("Money", "[usr:takings:qk]")}{SHEET.format("Places", "[none:region:nk]")}</worksheets>
    </workbook>"""
}


def visual(title, kind, name):
    field = {kind: {"Expression": {"SourceRef": {"Entity": "Orders"}}, "Property": name}}
    titled = {"title": [{"properties": {"text": {"expr": {"Literal": {"Value": f"'{title}'"}}}}}]}
    query = {"queryState": {"Values": {"projections": [{"field": field}]}}}
    return json.dumps(
        {"name": title, "visual": {"visualType": "card", "query": query, "visualContainerObjects": titled}}
    )


PAGE = "Shop.Report/definition/pages/one"
POWER_BI = {
    "Shop.SemanticModel/definition/model.tmdl": "model Model",
    "Shop.SemanticModel/definition/tables/Orders.tmdl": """table Orders
\tmeasure takings = SUM(Orders[Amount])
\tcolumn Amount
\t\tsourceColumn: total
\tcolumn Region
\t\tsourceColumn: region
\tpartition Orders = m
\t\tmode: directQuery
\t\tsource = PostgreSQL.Database("localhost", "shop"){[Schema="sales",Item="orders"]}[Data]
""",
    "Shop.Report/definition.pbir": json.dumps({"datasetReference": {"byPath": {"path": "../Shop.SemanticModel"}}}),
    f"{PAGE}/page.json": json.dumps({"name": "one", "displayName": "Sales"}),
    f"{PAGE}/visuals/Money/visual.json": visual("Money", "Measure", "takings"),
    f"{PAGE}/visuals/Places/visual.json": visual("Places", "Column", "Region"),
}
# A tool's files, the text that defines the field, and the aggregate in its formula.
TOOLS = {
    "lookml": (LOOKML, "measure: takings", "type: sum"),
    "tableau": (TABLEAU, "name='[takings]", "SUM"),
    "powerbi": (POWER_BI, "measure takings", "SUM"),
}


@pytest.fixture(params=TOOLS)
def tool(request):
    return request.param


@pytest.fixture
def check(tool, cli_alone, tmp_path):
    """Check the files with one text replaced, and return the exit status with the charts that are hit."""

    def run(old, new, folder="."):
        for name, text in TOOLS[tool][0].items():
            for path, saved in (
                (tmp_path / "base" / name, text),
                (tmp_path / "head" / folder / name, text.replace(old, new)),
            ):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(saved)
        gate = "--fail-on", "breaking", "--format", "json"
        outcome = cli_alone.run("check", tool, tmp_path / "head", "--base", tmp_path / "base", *gate)
        run.answer = answer = json.loads(outcome.out)
        run.changes = [(change["column"], change["kind"]) for change in answer["changes"]]
        return outcome.code, {hit["name"]: hit["severity"] for hit in answer["assets"] if hit["objectType"] == "chart"}

    return run


def test_a_renamed_field_breaks_its_chart(tool, check):
    defined = TOOLS[tool][1]
    assert check(defined, defined.replace("takings", "revenue")) == (1, {"Money": "BREAKING"})
    assert check.changes == [("takings", "COLUMN_RENAMED")]


def test_a_rename_that_the_chart_follows_is_one_change(tool, check):
    assert check("takings", "revenue") == (2 if tool == "lookml" else 0, {})  # an explore has unseen readers
    assert check.changes == [("takings", "COLUMN_RENAMED")]


def test_a_changed_formula_moves_its_chart(tool, check):
    aggregate = TOOLS[tool][2]
    assert check(aggregate, aggregate.lower().replace("sum", "max")) == (0, {"Money": "AFFECTED"})


def test_moved_files_are_no_change(check):
    assert (check("", "", folder="elsewhere"), check.changes) == ((0, {}), [])


def test_a_file_that_cannot_be_read_loses_nothing(tool, check):
    faults = {"lookml": ("region {}", "region {{"), "tableau": ("</workbook>", ""), "powerbi": ('"card"', "card")}
    assert (check(*faults[tool]), check.changes) == ((2, {}), [])


def test_a_column_that_the_warehouse_lacks_breaks_its_chart(check, cli_alone, tmp_path):
    cli_alone.place = ["--database", str(tmp_path / "lineage.db")]
    (tmp_path / "tables.sql").write_text("create table shop.sales.orders (total int, region text)")
    cli_alone("import", "sql", tmp_path / "tables.sql", "--dialect", "postgres")
    assert check("total", "totl") == (1, {"Money": "BREAKING"})


def test_a_chart_that_newly_shows_a_tagged_column_is_listed(check, cli_alone, tmp_path):
    cli_alone.place = ["--database", str(tmp_path / "lineage.db")]
    (tmp_path / "tables.sql").write_text("create table shop.sales.orders (total int, region text, salary int)")
    cli_alone("import", "sql", tmp_path / "tables.sql", "--dialect", "postgres")
    cli_alone("tag", "orders", "salary", "pii")
    check("total", "salary")
    assert "Money" in {flow["name"] for flow in check.answer["flows"]}
    check("takings", "revenue")
    assert check.answer["flows"] == []
