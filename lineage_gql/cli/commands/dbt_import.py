"""`lineage-gql import dbt`."""

import gc
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lineage_gql.cli.limits import statement_limits
from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    DryRunOption,
    EncodingOption,
    ForceOption,
    LabelOption,
    ResourceOption,
    UrlOption,
)
from lineage_gql.cli.progress import tracked
from lineage_gql.cli.storing import store, stored_columns, write
from lineage_gql.cli.terminal import counted
from lineage_gql.client import Target, Where, ask
from lineage_gql.errors import Ambiguous, BadInput
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import NodeRef, ResourceRef

_NO_RESULTS = "there are no results beside the manifest; `dbt compile` and `dbt docs generate` overwrite a run's"
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_LAST_IMPORT = """query ($resource: String, $producer: String) {
  dbtImport(project: "", resource: $resource, producer: $producer) { definition } }"""


@statement_limits()
def dbt(
    path: Annotated[Path, typer.Argument(help="A manifest.json, a target folder or a project folder.")],
    resource: ResourceOption = None,
    producer: Annotated[str | None, typer.Option(help="Whose snapshot this is. Default: dbt:RESOURCE:PROJECT.")] = None,
    force: ForceOption = False,
    runs_only: Annotated[
        bool, typer.Option("--runs-only", help="Record run_results.json and sources.json, and leave the lineage.")
    ] = False,
    encoding: EncodingOption = None,
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """A dbt project, with column lineage and how its last run went. It replaces the project's last import."""
    from lineage_gql.cli.dbt_files import read_artifacts, read_runs
    from lineage_gql.cli.dbt_workers import Workers
    from lineage_gql.importers.dbt import artifacts, project
    from lineage_gql.importers.dbt.packing import Packer
    from lineage_gql.importers.dbt.records import read_analysis

    # A large project is millions of objects that all stay, which the collector would scan again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    manifest, found_catalog = read_artifacts(path, encoding)
    catalog = found_catalog or artifacts.Catalog()
    warehouse = ResourceRef.parse(resource)
    runs, faults = read_runs(path, encoding, manifest, catalog, warehouse)
    about_runs = [f"read {counted(len(runs), 'result')} of runs, tests and freshness checks"] if runs else []
    if runs_only:
        if faults or not runs:
            raise BadInput(faults[0] if faults else _NO_RESULTS, "--runs-only")
        batch = replace(project.empty_batch(manifest, warehouse, producer), runs=runs)
        store(Extracted([batch], about_runs), Where(database, url, account), dry_run, label)
        return

    async def extract_and_store(target: Target) -> None:
        tables = {NodeRef.of(warehouse, "table", t.object_id): t for t in project.tables_to_look_up(manifest, catalog)}
        stored = {tables[ref]: names for ref, names in (await stored_columns(target, list(tables))).items()}
        name = project.empty_batch(manifest, warehouse, producer).producer
        packer, records = Packer(), await _last_records(target, resource, name)
        remembered = dict(filter(None, (read_analysis(record, packer) for record in records)))
        with Workers() as workers:
            track = partial(tracked, description="Reading models")
            read = project.read_project(manifest, catalog, stored, track, remembered, workers.begin)
        extracted = project.extract(read, warehouse, producer, force, packer)
        extracted.batches = [replace(batch, runs=runs) for batch in extracted.batches]
        extracted.warnings += faults
        extracted.notes += about_runs
        if not found_catalog:
            extracted.notes.append("there is no catalog.json, so columns were inferred from the SQL")
        await write(target, extracted, dry_run, label)

    Where(database, url, account).run(extract_and_store, may_create=True, dry_run=dry_run)


async def _last_records(target: Target, resource: str | None, producer: str) -> list[str]:
    """Return what the producer's last import kept of each entry."""
    if target.is_new:
        return []
    try:
        entries = await ask(target, _LAST_IMPORT, resource=resource, producer=producer)
    except (Ambiguous, BadInput):  # they only save time, and the write will say what is wrong
        return []
    return [entry["definition"] for entry in entries if entry["definition"]]
