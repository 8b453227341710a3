"""`lineage-gql import`. Each format reads its whole input before anything is written."""

import gc
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from lineage_gql.cli.commands import collecting
from lineage_gql.cli.commands.dbt_import import dbt
from lineage_gql.cli.files import files_in, read_text, reading
from lineage_gql.cli.limits import statement_limits
from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    DefaultNameOption,
    DialectOption,
    DryRunOption,
    EncodingOption,
    ForceOption,
    LabelOption,
    ResourceOption,
    UrlOption,
    VariablesOption,
    name_and_value,
)
from lineage_gql.cli.progress import tracked, working
from lineage_gql.cli.storing import store, stored_columns, summarise, write
from lineage_gql.cli.terminal import counted
from lineage_gql.client import Target, Where
from lineage_gql.errors import BadInput
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.text import plain
from lineage_gql.secrets import mask
from lineage_gql.settings import Settings

app = typer.Typer(
    help="Read lineage from dbt, OpenLineage, SQL, a warehouse, a query log, CSV or a dump.", no_args_is_help=True
)
app.command()(dbt)
app.command()(collecting.warehouse)
app.command()(collecting.query_log)


@app.command()
@statement_limits()
def openlineage(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="An event, an array or JSON Lines.")],
    encoding: EncodingOption = None,
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """OpenLineage events. They add to what is stored."""
    from lineage_gql.importers.openlineage.batches import add_event, events_in

    extracted, settings = Extracted(), Settings.from_environment()
    files = files_in(paths, [".json", ".jsonl", ".ndjson"])
    for path in tracked(files, "Reading events"):
        text = read_text(path, encoding)
        with reading(path):
            events = list(events_in(text))
        for place, event in events:
            with reading(path, place):
                add_event(extracted, event, settings)
    extracted.drop_repeated_warnings()
    extracted.notes.append(f"read {counted(len(extracted.batches), 'event')} from {counted(len(files), 'file')}")
    store(extracted, Where(database, url, account), dry_run, label)


@app.command()
@statement_limits()
def sql(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="Read in order, as one script.")],
    dialect: DialectOption = None,
    resource: ResourceOption = None,
    default_database: DefaultNameOption = None,
    default_schema: DefaultNameOption = None,
    target_table: Annotated[str | None, typer.Option(help="The table that a bare SELECT defines.")] = None,
    target_type: Annotated[
        str | None,
        typer.Option(
            help="Make SELECTs feed an asset of this type, such as dashboard, named as its file or the table."
        ),
    ] = None,
    var: VariablesOption = None,
    encoding: EncodingOption = None,
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """SQL statements, with column lineage. A table's definition replaces its last one."""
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
    settings, variables = Settings.from_environment(), dict(map(name_and_value, var or ()))
    script = Script(tracked(sources, "Parsing"), dialect, ResourceRef.parse(resource), settings, variables)

    async def extract_and_store(target: Target) -> None:
        stored = await stored_columns(target, script.tables())
        with working("Following columns"):
            extracted = script.extract(stored)
        extracted.warnings += script.bare_query_warnings("--target-table")
        if extracted.warnings and not script.has_writes:
            _refuse_as_unread(extracted)
        await write(target, extracted, dry_run, label)

    Where(database, url, account).run(extract_and_store, may_create=True, dry_run=dry_run)


@app.command()
def csv(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="With the columns `source` and `destination`.")],
    resource: ResourceOption = None,
    producer: Annotated[str, typer.Option(help="Whose claims these are.")] = "csv",
    replace: Annotated[bool, typer.Option("--replace", help="Retire the producer's edges that it leaves out.")] = False,
    force: ForceOption = False,
    encoding: EncodingOption = None,
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """A spreadsheet of edges."""
    from lineage_gql.importers import spreadsheet

    # A large file becomes millions of objects with no cycles, which the collector would scan again and again.
    gc.set_threshold(10_000_000)
    text = read_text(path, encoding)
    with reading(path), working("Reading rows"):
        settings = Settings.from_environment()
        extracted = spreadsheet.extract(text, ResourceRef.parse(resource), settings, producer, replace, force)
    store(extracted, Where(database, url, account), dry_run, label)


@app.command()
def dump(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Written by `lineage-gql export`.")],
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """A dump, with its MCONs, claims and expiries."""
    with reading(path):
        path.open("rb").close()
    with working("Restoring"):
        where = Where(database, url, account)
        written, warnings = where.run(
            lambda target: target.restore(path, dry_run, label), may_create=True, dry_run=dry_run
        )
    summarise(written, Extracted(warnings=warnings), dry_run)


def _refuse_as_unread(extracted: Extracted) -> None:
    """Fail an import that read nothing at all, so that a scheduled one does not pass unnoticed."""
    for warning in extracted.warnings:
        print(f"warning: {plain(mask(warning))}")
    raise BadInput("nothing was imported: no statement that writes a table could be read")
