"""`lineage-gql import warehouse` and `import query-log`."""

from pathlib import Path
from typing import Annotated

import typer

from lineage_gql.cli.files import read_text, reading
from lineage_gql.cli.limits import statement_limits
from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    DefaultNameOption,
    DialectOption,
    DryRunOption,
    EncodingOption,
    LabelOption,
    ResourceOption,
    UrlOption,
)
from lineage_gql.cli.progress import working
from lineage_gql.cli.storing import stored_columns, write
from lineage_gql.client import Target, Where, ask
from lineage_gql.errors import BadInput
from lineage_gql.model.batch import Batch, Lifetime, ResourceRef
from lineage_gql.model.times import days_after, from_datetime, system_clock
from lineage_gql.settings import Settings

_SCHEMAS = "A schema's name, in which * stands for any text. Repeatable."
_PRODUCERS = "{ lineageProducers { name } }"
_QUERY_LOG_PRODUCER = "query-log"


@statement_limits()
def warehouse(
    source: Annotated[
        str,
        typer.Argument(
            metavar="URL", envvar="LINEAGE_GQL_WAREHOUSE_URL", help="As SQLAlchemy takes it: postgresql://user@host/db."
        ),
    ],
    included: Annotated[list[str] | None, typer.Option("--schema", help=f"Read only this. {_SCHEMAS}")] = None,
    excluded: Annotated[list[str] | None, typer.Option("--exclude-schema", help=f"Leave out. {_SCHEMAS}")] = None,
    resource: ResourceOption = None,
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """A live database's tables, views and routines, read-only. Each schema replaces its last import."""
    from lineage_gql.importers.warehouse.batches import WarehouseReader, vanished_schemas
    from lineage_gql.importers.warehouse.catalog import SchemaFilter, collect

    wanted, ref = SchemaFilter(included or (), excluded or ()), ResourceRef.parse(resource)
    with working("Reading the catalog"):
        found = collect(source, wanted)
        reader = WarehouseReader(found, ref, Settings.from_environment())
    if not found.schemas:
        raise BadInput("; ".join(["nothing was imported, since no schema was read", *found.warnings]))

    async def extract_and_store(target: Target) -> None:
        stored = await stored_columns(target, reader.tables_to_look_up())
        with working("Following columns"):
            extracted = reader.extract(stored)
        producers = [producer["name"] for producer in await ask(target, _PRODUCERS)]
        for name, producer in vanished_schemas(found, ref, producers):
            if wanted.admits(name) and found.lists_every_schema:
                extracted.batches.append(Batch(producer, replace=True))
            elif wanted.admits(name):
                advice = f"if it was dropped, run `lineage-gql producers remove {producer}`"
                extracted.warnings.append(f"the user no longer sees the schema {name}, which stays as it was; {advice}")
        await write(target, extracted, dry_run, label)

    Where(database, url, account).run(extract_and_store, may_create=True, dry_run=dry_run)


@statement_limits()
def query_log(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or JSON Lines, as the warehouse exports it.")],
    dialect: DialectOption = None,
    resource: ResourceOption = None,
    default_database: DefaultNameOption = None,
    default_schema: DefaultNameOption = None,
    days: Annotated[int | None, typer.Option(min=1, help="How long the lineage of writes lasts. Default: 90.")] = None,
    encoding: EncodingOption = None,
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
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

    async def extract_and_store(target: Target) -> None:
        stored = await stored_columns(target, log.tables())
        with working("Following columns"):
            extracted = log.extract(stored, _QUERY_LOG_PRODUCER, Lifetime.RUN_EVENT, expire_at)
        extracted.notes += [f"failed queries, passed over: {export.failed:,}"]
        extracted.warnings += export.warnings
        await write(target, extracted, dry_run, label)

    Where(database, url, account).run(extract_and_store, may_create=True, dry_run=dry_run)
