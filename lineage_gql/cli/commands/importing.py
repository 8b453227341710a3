"""`lineage-gql import`. Each command reads its whole input, hands it to its importer, and ends in `store`."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.cli.files import files_in, read_text, reading
from lineage_gql.cli.terminal import counted, tracked, working
from lineage_gql.cli.writing import print_warnings, store, summarise
from lineage_gql.client import Target, Where, fields
from lineage_gql.client.lookups import last_dbt_records, stored_columns, stored_definitions
from lineage_gql.errors import BadInput
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import Batch, Lifetime, NodeRef, ResourceRef
from lineage_gql.model.times import days_after, from_datetime, system_clock
from lineage_gql.settings import Settings

_NO_RESULTS = "there are no results beside the manifest; `dbt compile` and `dbt docs generate` overwrite a run's"
_SCHEMAS = "A schema's name, in which * stands for any text. Repeatable."
_QUERY_LOG_PRODUCER = "query-log"

app = typer.Typer(
    help="Read lineage from dbt, OpenLineage, SQL, a warehouse, a query log, CSV or a dump.", no_args_is_help=True
)


@app.command()
@options.statement_limits()
@options.takes_where
def dbt(
    where: Where,
    path: Annotated[Path, typer.Argument(help="A manifest.json, a target folder or a project folder.")],
    resource: options.Resource = None,
    producer: Annotated[str | None, typer.Option(help="Whose snapshot this is. Default: dbt:RESOURCE:PROJECT.")] = None,
    force: options.Force = False,
    runs_only: Annotated[
        bool, typer.Option("--runs-only", help="Record run_results.json and sources.json, and leave the lineage.")
    ] = False,
    encoding: options.Encoding = None,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """A dbt project, with column lineage and how its last run went. It replaces the project's last import."""
    from lineage_gql.cli.dbt_files import read_artifacts, read_runs, read_seeds
    from lineage_gql.cli.dbt_workers import Workers
    from lineage_gql.importers.dbt import artifacts, project
    from lineage_gql.importers.dbt.packing import Packer
    from lineage_gql.importers.dbt.records import read_analysis

    manifest, found_catalog = read_artifacts(path, encoding)
    read_seeds(manifest, path, encoding)
    catalog = found_catalog or artifacts.Catalog()
    warehouse = ResourceRef.parse(resource)
    runs, faults = read_runs(path, encoding, manifest, catalog, warehouse)
    about_runs = [f"read {counted(len(runs), 'result')} of runs, tests and freshness checks"] if runs else []
    if runs_only:
        if faults or not runs:
            raise BadInput(faults[0] if faults else _NO_RESULTS, "--runs-only")
        batch = replace(project.empty_batch(manifest, warehouse, producer), runs=runs)
        store(where, Extracted([batch], about_runs), dry_run, label)
        return

    async def extract(target: Target) -> Extracted:
        tables = {NodeRef.of(warehouse, "table", t.object_id): t for t in project.tables_to_look_up(manifest, catalog)}
        stored = {tables[ref]: names for ref, names in (await stored_columns(target, list(tables))).items()}
        name = project.empty_batch(manifest, warehouse, producer).producer
        packer, records = Packer(), await last_dbt_records(target, resource, name)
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
        return extracted

    store(where, extract, dry_run, label)


@app.command()
@options.statement_limits()
@options.takes_where
def warehouse(
    where: Where,
    source: Annotated[
        str,
        typer.Argument(
            metavar="URL", envvar="LINEAGE_GQL_WAREHOUSE_URL", help="As SQLAlchemy takes it: postgresql://user@host/db."
        ),
    ],
    included: Annotated[list[str] | None, typer.Option("--schema", help=f"Read only this. {_SCHEMAS}")] = None,
    excluded: Annotated[list[str] | None, typer.Option("--exclude-schema", help=f"Leave out. {_SCHEMAS}")] = None,
    resource: options.Resource = None,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """A live database's tables, views and routines, read-only. Each schema replaces its last import."""
    from lineage_gql.importers.warehouse.batches import WarehouseReader, vanished_schemas
    from lineage_gql.importers.warehouse.catalog import NameFilter, collect

    wanted, ref = NameFilter(included or (), excluded or ()), ResourceRef.parse(resource)
    with working("Reading the catalog"):
        found = collect(source, wanted)
        reader = WarehouseReader(found, ref, Settings.from_environment())
    if not found.schemas:
        raise BadInput("; ".join(["nothing was imported, since no schema was read", *found.warnings]))

    async def extract(target: Target) -> Extracted:
        stored = await stored_columns(target, reader.tables_to_look_up())
        with working("Following columns"):
            extracted = reader.extract(stored)
        producers = [producer["name"] for producer in await fields.PRODUCERS.ask(target)]
        for name, producer in vanished_schemas(found, ref, producers):
            if wanted.admits(name) and found.lists_every_schema:
                extracted.batches.append(Batch(producer, replace=True))
            elif wanted.admits(name):
                advice = f"if it was dropped, run `lineage-gql producers remove {producer}`"
                extracted.warnings.append(f"the user no longer sees the schema {name}, which stays as it was; {advice}")
        return extracted

    store(where, extract, dry_run, label)


@app.command()
@options.statement_limits()
@options.takes_where
def query_log(
    where: Where,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or JSON Lines, as the warehouse exports it.")],
    dialect: options.Dialect = None,
    resource: options.Resource = None,
    default_database: options.DefaultName = None,
    default_schema: options.DefaultName = None,
    days: Annotated[int | None, typer.Option(min=1, help="How long the lineage of writes lasts. Default: 90.")] = None,
    encoding: options.Encoding = None,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """Snowflake's QUERY_HISTORY, BigQuery's JOBS or pg_stat_statements. Writes become lineage, and reads usage."""
    from lineage_gql.importers.query_logs.exports import read_export
    from lineage_gql.importers.query_logs.log import QueryLog

    text = read_text(path, encoding)
    with reading(path), working("Reading queries"):
        export = read_export(text, default_database, default_schema)
    with working("Parsing"):
        log = QueryLog(
            export.queries, dialect or export.dialect, ResourceRef.parse(resource), Settings.from_environment()
        )
    expire_at = days_after(from_datetime(system_clock()), days) if days else None

    async def extract(target: Target) -> Extracted:
        stored = await stored_columns(target, log.tables())
        with working("Following columns"):
            extracted = log.extract(stored, _QUERY_LOG_PRODUCER, Lifetime.RUN_EVENT, expire_at)
        extracted.notes += [f"failed queries, passed over: {export.failed:,}"]
        extracted.warnings += export.warnings
        return extracted

    store(where, extract, dry_run, label)


@app.command()
@options.statement_limits()
@options.takes_where
def openlineage(
    where: Where,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="An event, an array or JSON Lines.")],
    encoding: options.Encoding = None,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """OpenLineage events. They add to what is stored."""
    from lineage_gql.importers.openlineage.batches import events_in, joined, read_event

    read, settings = [], Settings.from_environment()
    files = files_in(paths, [".json", ".jsonl", ".ndjson"])
    for path in tracked(files, "Reading events"):
        text = read_text(path, encoding)
        with reading(path):
            events = list(events_in(text))
        for place, event in events:
            with reading(path, place):
                read.append(read_event(event, settings))
    extracted = joined(dict(enumerate(read)))
    extracted.notes.append(f"read {counted(len(extracted.batches), 'event')} from {counted(len(files), 'file')}")
    store(where, extracted, dry_run, label)


@app.command()
@options.statement_limits()
@options.takes_where
def sql(
    where: Where,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="Read in order, as one script.")],
    dialect: options.Dialect = None,
    resource: options.Resource = None,
    default_database: options.DefaultName = None,
    default_schema: options.DefaultName = None,
    target_table: Annotated[str | None, typer.Option(help="The table that a bare SELECT defines.")] = None,
    target_type: Annotated[
        str | None,
        typer.Option(
            help="Make SELECTs feed an asset of this type, such as dashboard, named as its file or the table."
        ),
    ] = None,
    var: options.Variables = None,
    encoding: options.Encoding = None,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """SQL statements, with column lineage. A table's definition replaces its last one."""
    from lineage_gql.importers.sql.remembering import SqlImport
    from lineage_gql.importers.sql.script import Script
    from lineage_gql.sql.reader import Source

    files = files_in(paths, [".sql"])
    targets = [target_table or (path.stem if target_type else None) for path in files]
    if target_type and not target_table and (repeated := [name for name, n in Counter(targets).items() if n > 1]):
        raise BadInput(f"several files are called {repeated[0]}; import each with a --target-table of its own")
    sources = [
        Source(read_text(path, encoding), str(path), default_database, default_schema, target, target_type)
        for path, target in zip(files, targets, strict=True)
    ]
    settings, variables = Settings.from_environment(), dict(map(options.name_and_value, var or ()))
    read = Script(tracked(sources, "Parsing"), dialect, ResourceRef.parse(resource), settings, variables)
    script = SqlImport(read)

    async def extract(target: Target) -> Extracted:
        script.recall(await stored_definitions(target, script.redefined()))
        stored = await stored_columns(target, script.tables())
        with working("Following columns"):
            extracted = script.extract(stored)
        extracted.warnings += read.bare_query_warnings("--target-table")
        if extracted.warnings and not script.changes_anything:
            # An import that read nothing at all fails, so that a scheduled one does not pass unnoticed.
            if extracted.batches:  # which remember what was not read
                await target.write(extracted.batches, dry_run, label)
            print_warnings(extracted.warnings)
            raise BadInput("no lineage was imported: no statement that writes a table could be read")
        return extracted

    store(where, extract, dry_run, label)


@app.command()
@options.takes_where
def csv(
    where: Where,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="With the columns `source` and `destination`.")],
    resource: options.Resource = None,
    producer: Annotated[str, typer.Option(help="Whose claims these are.")] = "csv",
    replace: Annotated[bool, typer.Option("--replace", help="Retire the producer's edges that it leaves out.")] = False,
    force: options.Force = False,
    encoding: options.Encoding = None,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """A spreadsheet of edges."""
    from lineage_gql.importers import spreadsheet

    text = read_text(path, encoding)
    with reading(path), working("Reading rows"):
        settings = Settings.from_environment()
        extracted = spreadsheet.extract(text, ResourceRef.parse(resource), settings, producer, replace, force)
    del text  # which may be hundreds of megabytes
    store(where, extracted, dry_run, label)


@app.command()
@options.takes_where
def dump(
    where: Where,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Written by `lineage-gql export`.")],
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """A dump, with its MCONs, claims and expiries."""
    with reading(path):
        path.open("rb").close()
    with working("Restoring"):
        written, warnings = where.run(
            lambda target: target.restore(path, dry_run, label), may_create=True, dry_run=dry_run
        )
    summarise(written, Extracted(warnings=warnings), dry_run)
