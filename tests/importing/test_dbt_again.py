"""A dbt import that reuses the last one's analyses, or shares them among processes, stores what a plain one does."""

import json
import os
from importlib.util import find_spec

import grimp
import pytest

from benchmarks.dbt_project import Project
from lineage_gql import demo
from lineage_gql.importers.dbt import analysis, artifacts, project
from lineage_gql.importers.dbt.packing import Packer
from lineage_gql.importers.dbt.records import read_analysis
from lineage_gql.model.batch import ResourceRef
from tests.support.dbt import model, source, write_project
from tests.support.processes import ROOT, succeed
from tests.support.shared import shared_path

BEFORE = {
    "raw": source("id x y"),
    "starred": model("select * from {raw}"),
    "deep": model("select * from {starred}"),
    "inlined": model("select id, x from {raw}", "ephemeral"),
    "user": model("with __dbt__cte__inlined as (select 1) select * from __dbt__cte__inlined /* {inlined} */"),
    "named": model("select id from {deep}"),
    "stray": model("select * from d.s.later"),
}
# Each edit, and the models that it leaves as they were.
EDITS = {
    "nothing": ({}, 6),
    "a filter": ({"starred": model("select * from {raw} where x > 0")}, 5),
    "a source's columns": ({"raw": source("id x y z")}, 2),
    "a model's columns": ({"starred": model("select id, y from {raw}")}, 3),
    "an ephemeral model's columns": ({"inlined": model("select id from {raw}", "ephemeral")}, 4),
    "a materialization": ({"named": model("select id from {deep}", "incremental", unique_key="id")}, 5),
    "the catalog": ({"named": model("select id from {deep}") | {"catalog": "id gone"}}, 5),
    "a name that now means a model": ({"later": model("select 1 as fresh")}, 5),
}


def reused(printed):
    return next((int(line.split()[0]) for line in printed.splitlines() if "were not analysed again" in line), 0)


@pytest.mark.parametrize(("edit", "unchanged"), EDITS.values(), ids=EDITS)
def test_a_second_import_stores_what_a_first_would(cli, tmp_path, edit, unchanged):
    assert reused(cli("import", "dbt", write_project(tmp_path, **BEFORE))) == 0
    assert reused(cli("import", "dbt", write_project(tmp_path, **BEFORE | edit), "--force")) == unchanged
    fresh = "--database", tmp_path / "fresh.db"
    cli("import", "dbt", tmp_path, *fresh)
    # A table that was only an edge's end before keeps the basis of its expiry.
    again, first = ([line.replace("INHERITED", "GIVEN") for line in cli.graph(*place)] for place in ((), fresh))
    assert sorted(again) == sorted(first)


def test_another_version_of_the_analyser_starts_afresh_and_adds_no_history(api, cli, tmp_path, monkeypatch):
    cli("import", "dbt", write_project(tmp_path, **BEFORE))
    monkeypatch.setattr(analysis, "analyser_version", lambda: b"another")
    assert [reused(cli("import", "dbt", tmp_path)) for _ in range(2)] == [0, 6]
    assert api.count("commits") == 1


def test_the_version_of_the_analyser_covers_every_module_that_it_imports():
    imported = grimp.build_graph("lineage_gql", cache_dir=None).find_upstream_modules(analysis.__name__)
    assert "lineage_gql.sql.query.analysis" in imported
    assert {find_spec(module).origin for module in imported} - set(map(str, analysis.analyser_files())) == set()


def test_records_are_packed_as_they_would_be_afresh(tmp_path):
    def records(models, packer):
        manifest = json.loads((write_project(tmp_path, **models) / "manifest.json").read_text())
        read = project.read_project(artifacts.read_manifest(manifest), artifacts.Catalog())
        [batch] = project.extract(read, ResourceRef(), packer=packer).batches
        return [text for node in batch.nodes for text in node.definitions.values()]

    packer, edited = Packer(), BEFORE | EDITS["a model's columns"][0]
    analyses = [read_analysis(text, packer) for text in records(BEFORE, None)]
    assert any(analyses)
    assert records(edited, packer) == records(edited, None) != records(BEFORE, None)


def test_an_analysis_with_a_short_row_is_not_used():
    record = {"columns": [], "rows": None, "fault": None}

    def read(mapping):
        parts = record, ["digest", [["parent", [mapping]]], None, [], [], None, []]
        return read_analysis(" ".join(map(Packer().pack, parts)), Packer())

    assert read(["a", "b", "RENAME", "NAMED"])
    assert read(["a", "b"]) is None


def test_a_model_that_met_a_limit_is_tried_again(sqlite_path, tmp_path):
    columns = ", ".join(f"x + {n} as c{n}" for n in range(3000))
    write_project(tmp_path, raw=source("x"), wide=model(f"select {columns} from {{raw}}"))
    command = "import", "dbt", tmp_path, "--database", sqlite_path
    assert "0 of 1 models have" in succeed(*command, env={"LINEAGE_GQL_MAX_STATEMENT_SECONDS": "0.01"})
    assert "1 of 1 models have" in succeed(*command)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["demo", "nested", "seven", "fivetran_zendesk", "jaffle_v12_dbt1.12"])
def test_a_model_read_beside_only_its_parents_is_as_in_the_whole_project(monkeypatch, name):
    own = {"demo": demo.FOLDER, "nested": ROOT / "tests/cases/dbt/nested", "seven": ROOT / "tests/cases/dbt/seven"}
    folder = own.get(name) or shared_path(f"data/dbt/{name}")

    def read():
        manifest, catalog = (json.loads((folder / f"{part}.json").read_text()) for part in ("manifest", "catalog"))
        return project.read_project(artifacts.read_manifest(manifest), artifacts.read_catalog(catalog))

    apart = read()
    monkeypatch.setattr(analysis.Scheduler, "_self_contained", lambda *_: [])
    together = read()
    assert (bool(apart.analyses), together.analyses) == (True, {})
    assert project.extract(apart._replace(analyses={}), ResourceRef()) == project.extract(together, ResourceRef())


@pytest.mark.slow
def test_several_processes_store_what_one_does(cli_alone, tmp_path, monkeypatch):
    folder, graphs = Project(50).write(tmp_path / "project"), []
    for cores in (1, 3):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: range(cores), raising=False)
        place = "--database", tmp_path / f"{cores}.db"
        cli_alone("import", "dbt", folder, *place)
        graphs.append(cli_alone.graph(*place))
    assert graphs[0] == graphs[1]
