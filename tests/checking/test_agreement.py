"""`impact`, `check dbt` and `check sql` rate the loss of a column alike, and never better than DuckDB finds it.

LINEAGE_GQL_TEST_PROJECTS sets how many generated projects are tried.
"""

import json
import os
import random
import re
from contextlib import suppress

import duckdb
import pytest

from tests.support.cli import Cli
from tests.support.dbt import model, write_project
from tests.support.sql_projects import FORGIVEN, QUERIES, SOURCES

PROJECTS = int(os.environ.get("LINEAGE_GQL_TEST_PROJECTS", "4"))
B, A = "BREAKING", "AFFECTED"
ENOUGH = {B: {B}, A: {B, A}}
# Stars, unions and mere mentions come twice, since they are where a loss is hardest to follow.
TEMPLATES = [query for query in QUERIES if query not in FORGIVEN]
TEMPLATES += [query for query in TEMPLATES if re.search(r"^with|union|^select \* from \{s\}$", query)]
ROWS = [(0, 1, 2), (1, 3, 0), (2, 2, 3), (3, 0, 1), (1, 1, 1), (2, 3, 2)]


class Project:
    """The tables of `SOURCES`, and models above them. In a model's SQL, `{a}` is a ref."""

    def __init__(self, **models):
        self.models = {name: (source_sql(name), "table") for name in SOURCES} | models
        self.configs = {}

    @classmethod
    def generated(cls, seed):
        draw, project, columns = random.Random(seed), cls(), dict(SOURCES)
        with warehouse() as connection:
            for name, (sql, _) in project.models.items():
                build(connection, name, sql, "table")
            while len(project.models) < len(SOURCES) + 7:
                name = f"m{len(project.models)}"
                slots = {"new": f"n{len(project.models)}"}
                for slot in "st":
                    parent = draw.choice([*columns, *list(columns)[-2:]])  # the newest twice, to make long chains
                    shuffled = draw.sample(columns[parent], len(columns[parent])) * 3
                    slots |= {slot: f"{{{parent}}}"} | {f"{slot}{n + 1}": shuffled[n] for n in range(3)}
                sql, kind = draw.choice(TEMPLATES).format(**slots), draw.choice(["table", "table", "view", "ephemeral"])
                with suppress(duckdb.Error):
                    columns[name], _ = build(connection, name, sql, kind)
                    project.models[name] = sql, kind
        return project

    def write(self, folder, **edited):
        """Write the artifacts. An ephemeral model is read by the name that dbt inlines it under."""
        entries = {}
        for name, (sql, kind) in self.models.items():
            sql = edited.get(name, sql)
            inlined = [parent for parent in refs(sql) if self.models[parent][1] == "ephemeral"]
            for parent in inlined:
                sql = sql.replace(f"{{{parent}}}", f"__dbt__cte__{parent}")
            entries[name] = model(sql, **{"materialized": kind, **self.configs.get(name, {})}) | {"on": inlined}
        folder.mkdir(exist_ok=True)
        manifest = json.loads((write_project(folder, **entries) / "manifest.json").read_text())
        manifest["metadata"]["adapter_type"] = "duckdb"
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return folder

    def below_sides_that_both_lose(self, table):
        """Return the models that unite or join two different descendants of a table by *, with all below them.

        It may build, if both sides lose the same column. Only `check dbt`, which has the SQL, can tell.
        """
        descendants, found = {table}, set()
        for name, (sql, _) in self.models.items():
            parents = descendants.intersection(refs(sql))
            descendants |= {name} if parents else set()
            if parents & found or (len(parents) > 1 and re.search(r"\* from \S+ (union|l natural)", sql)):
                found.add(name)
        return found

    def earned(self, table, column):
        """Build it again without the column. A table that fails stays as it was, and a view fails its readers."""
        with warehouse() as connection:
            before = {name: build(connection, name, sql, kind) for name, (sql, kind) in self.models.items()}
            build(connection, table, source_sql(table, without=column), "table")
            earned = {}
            for name, (sql, kind) in list(self.models.items())[len(SOURCES) :]:
                try:
                    if build(connection, name, sql, kind) != before[name]:
                        earned[name] = A
                except (duckdb.BinderException, duckdb.CatalogException):
                    earned[name] = B
                    if kind != "table":
                        connection.execute(f"drop view {name}")
        return earned


def warehouse():
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def refs(sql):
    return re.findall(r"\{(\w+)\}", sql)


def source_sql(table, without=None):
    kept = ", ".join(column for column in SOURCES[table] if column != without)
    return f"select {kept} from (values {', '.join(map(str, ROWS))}) v({', '.join(SOURCES[table])})"


def build(connection, name, sql, kind):
    """Return a model's columns and rows."""
    query = re.sub(r"\{(\w+)\}", r"\1", sql)
    connection.execute(f"create or replace {'table' if kind == 'table' else 'view'} {name} as {query}")
    result = connection.execute(f"select * from {name} order by all")
    return [column for column, *_ in result.description], result.fetchall()


def severities(cli, *command):
    assets = json.loads(cli(*command, "--format", "json"))["assets"]
    return {asset["objectId"].rpartition(".")[2]: asset["severity"] for asset in assets}


@pytest.fixture
def rate(sqlite_path, tmp_path, capsys):
    """Import a project, and return what rates the loss of a column in each of the three ways."""
    cli = Cli(sqlite_path, capsys)

    def imported(project):
        cli("import", "dbt", project.write(tmp_path / "base"))

        def three_ways(table, column):
            head = project.write(tmp_path / "head", **{table: source_sql(table, without=column)})
            (tmp_path / "drop.sql").write_text(f"alter table d.s.{table} drop column {column}")
            return {
                "impact": severities(cli, "impact", f"d:s.{table}", "--column", column),
                "check dbt": severities(cli, "check", "dbt", head),
                "check sql": severities(cli, "check", "sql", tmp_path / "drop.sql", "--dialect", "duckdb"),
            }

        return three_ways

    return imported


UNION = "select * from {a} union all select * from {b}"
MENTION = "with q as (select id, x from {a}) select id from q"


@pytest.mark.parametrize(
    ("middle", "kind", "reader", "expected"),
    [
        (UNION, "table", "select x from {m}", {"m": B, "reader": A}),
        (UNION, "table", "select id from {m}", {"m": B}),
        (UNION, "view", "select id from {m}", {"m": B, "reader": B}),
        ("select * from {a} union all select * from {a}", "table", "select x from {m}", {"m": A, "reader": B}),
        (MENTION, "table", "select id from {m}", {"m": B, "reader": A}),  # since m is no longer refreshed
        (MENTION, "view", "select id from {m}", {"m": B, "reader": B}),
        (MENTION, "ephemeral", "select id from {m}", {"m": B, "reader": B}),
        ("select * from {a} pivot (sum(y) for id in (1 as one))", "view", "select x from {m}", {"m": A, "reader": B}),
        ("select r.* from (select l as r from {a} l)", "table", "select x from {m}", {"m": A, "reader": B}),
        ("select * from {a} l join {a} r on l.id = r.y", "table", "select x_1 from {m}", {"m": A, "reader": B}),
    ],
)
def test_a_reader_below_a_model_that_is_hit(rate, middle, kind, reader, expected):
    project = Project(m=(middle, kind), reader=(reader, "table"))
    found = rate(project)("a", "x")
    assert found == dict.fromkeys(found, expected)
    assert project.earned("a", "x").items() <= expected.items()


@pytest.mark.parametrize(
    ("config", "own", "below"),
    [
        ({"materialized": "incremental"}, B, B),
        ({"materialized": "materialized_view"}, B, B),
        ({"materialized": "table", "cluster_by": ["x"]}, B, A),
    ],
)
def test_a_star_that_dbt_cannot_rebuild(rate, config, own, below):
    project = Project(m=("select * from {a}", "table"), reader=("select x from {m}", "table"))
    project.configs["m"] = config
    found = rate(project)("a", "x")
    assert found == {way: {"m": own, "reader": below} for way in found}


def test_a_loss_is_followed_through_a_pivot_that_is_built_another_way(cli_alone, tmp_path):
    pivot = "select * from {a} pivot (sum(y) for id in (1 as one))"
    base, head = (Project(m=(pivot, kind), reader=("select x from {m}", "table")) for kind in ("view", "table"))
    folders = head.write(tmp_path / "head", a=source_sql("a", without="x")), "--base", base.write(tmp_path / "base")
    assert severities(cli_alone, "check", "dbt", *folders) == head.earned("a", "x") == {"m": A, "reader": B}


@pytest.mark.slow
def test_real_dbt_decides_which_stars_survive_a_loss(dbt, sqlite_path, tmp_path, capsys):
    star, policies = "select * from {{ ref('a') }}", ("ignore", "fail", "append_new_columns", "sync_all_columns")
    snapshot = "{{ config(unique_key='id', strategy='check', check_cols='all') }}"
    files = {
        "dbt_project.yml": "{name: p, profile: p}",
        "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: d.duckdb}}}",
        "models/a.sql": "select 1 as id, 2 as x",
        "snapshots/snap.sql": f"{{% snapshot snap %}} {snapshot} {star} {{% endsnapshot %}}",
    }
    for policy in policies:
        config = f"config(materialized='incremental', on_schema_change='{policy}')"
        files[f"models/on_{policy}.sql"] = f"{{{{ {config} }}}} {star}"
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    cli = Cli(sqlite_path, capsys)
    dbt(tmp_path, "build")
    cli("import", "dbt", tmp_path)
    (tmp_path / "models/a.sql").write_text("select 1 as id")
    dbt(tmp_path, "build", may_fail=True)

    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    earned = {result["unique_id"].rpartition(".")[2]: B if result["status"] == "error" else A for result in results}
    del earned["a"]
    assert set(earned.values()) == {A, B}
    assert severities(cli, "impact", "d:main.a", "--column", "x") == severities(cli, "check", "dbt", tmp_path) == earned


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(PROJECTS))
def test_the_three_agree_on_a_generated_project(rate, seed):
    project = Project.generated(seed)
    three_ways, faults = rate(project), []
    for table, columns in SOURCES.items():
        may_differ = project.below_sides_that_both_lose(table)
        for column in columns:
            found, earned = three_ways(table, column), project.earned(table, column)
            for name in project.models:
                ratings = {way: rated.get(name) for way, rated in found.items()}
                distinct = set(ratings.values())
                agree = len(distinct) == 1 or (name in may_differ and ratings["impact"] == ratings["check sql"] == B)
                if not agree or not distinct <= ENOUGH.get(earned.get(name), distinct):
                    faults.append(f"without {table}.{column}, {name} is {earned.get(name)}, and is rated {ratings}")
    assert not faults, "\n".join([*faults, *map(str, list(project.models.items())[len(SOURCES) :])])
