"""Checking and importing a change to one dbt model, against a first import of the project. Each is a whole process."""

import json
import shutil

from benchmarks.dbt_project import DOMAIN_SIZE, SHARED_MODEL, Project
from benchmarks.processes import Run, run
from benchmarks.results import Results, same
from benchmarks.stage import Stage

EDITS = {"a staging model": "stg_0_7", "one that every mart joins": SHARED_MODEL}


def against_import(stage: Stage, results: Results) -> None:
    if not stage.postgres:  # with --base, no database takes part
        _measure(stage, results, models=200, is_stored=False, targets=[1.5, 1.5])
    _measure(stage, results, models=5000, is_stored=True, targets=[0.03, 0.2])


def _measure(stage: Stage, results: Results, models: int, is_stored: bool, targets: list[float]) -> None:
    project = Project(max(stage.scaled(models), DOMAIN_SIZE))
    base = project.write(stage.folder / "base")
    database = stage.database("checked", fresh=True)
    imported = run("import", "dbt", base, "--database", database)
    how, place = ("a stored base", ["--database", database]) if is_stored else ("`--base`", ["--base", base])

    for (what, model), at_most in zip(EDITS.items(), targets, strict=True):
        head = project.write(stage.folder / "head", edited=model)
        check = run("check", "dbt", head, *place, "--format", "json")
        broken = {asset["name"] for asset in json.loads(check.output)["assets"] if asset["severity"] == "BREAKING"}
        same(project.broken_by_edit(model) - broken, set(), "the models that the check calls breaking")
        results.add(
            f"`check` with {how}, {models:,} models, {what} edited: CPU time against an import",
            check.seconds / imported.seconds,
            f"{check.seconds:.1f} s to {imported.seconds:.1f} s",
            at_most=at_most,
        )
    if is_stored:
        _import_again(stage, results, project, database, imported)


def _import_again(stage: Stage, results: Results, project: Project, database: str, first: Run) -> None:
    head = project.write(stage.folder / "head", edited=EDITS["a staging model"])
    shutil.copy(stage.folder / "base/catalog.json", head)
    again = run("import", "dbt", head, "--database", database)
    (head / "catalog.json").unlink()
    work = "a dbt import in which one model of 5,000 changed"
    detail = f"{again.seconds:.1f} s to {first.seconds:.1f} s"
    results.add(f"{work}: CPU time against the first", again.seconds / first.seconds, detail, at_most=0.05)
    detail = f"{again.elapsed:.1f} s to {first.elapsed:.1f} s"
    results.add(f"{work}: time against the first, which uses both cores", again.elapsed / first.elapsed, detail)
