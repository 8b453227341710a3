"""`lineage-gql check`: find what a pull request or a migration changes, and say what that breaks."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_gql.check.migration.files import plan
from lineage_gql.check.tagged_data import hold_to_tags, tags_in_use
from lineage_gql.check.verdict import Verdict
from lineage_gql.cli import options
from lineage_gql.cli.commands import check_dashboards
from lineage_gql.cli.files import files_in, read_text, reading
from lineage_gql.client import Where
from lineage_gql.errors import BadInput, CannotStart, quoted
from lineage_gql.settings import Settings

if TYPE_CHECKING:
    from lineage_gql.check.dbt.versions import Artifacts

_ARTIFACTS = "A manifest.json, a target folder or a project folder"
_OTHERS = "No migration makes this, so its absence is no drop."
_PATTERN = "Repeatable; * stands for any text."

app = typer.Typer(
    help="Say what a pull request or a migration breaks, and whose it is. The graph stays as it is.",
    no_args_is_help=True,
)


@app.command("dbt")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_dbt(
    where: Where,
    tags: list[str],
    head: Annotated[Path, typer.Argument(help=f"{_ARTIFACTS}, after `dbt compile` on the pull request.")],
    base: Annotated[
        Path | None, typer.Option(help=f"{_ARTIFACTS}, of the main branch. Default: the last import.")
    ] = None,
    resource: Annotated[str | None, typer.Option(help="Where the project was imported, if in several.")] = None,
    producer: Annotated[str | None, typer.Option(help="The import's --producer, if it had one.")] = None,
    encoding: options.Encoding = None,
) -> Verdict:
    """Find what a pull request changes in a dbt project, and say what that breaks."""
    from lineage_gql.check.dbt.run import WhichImport, check_alone, check_with_graph

    after = _read(head, encoding)
    before = None if base is None else _read(base, encoding, head)
    if before and len({after.manifest.project, before.manifest.project} - {None}) > 1:
        names = (quoted(version.manifest.project or "") for version in (before, after))
        raise BadInput("is the project {}, but the head is {}".format(*names), "--base")
    if before and not where.is_given:
        verdict = check_alone(after, before, tags)
    else:
        which = WhichImport(resource, producer)
        try:
            verdict = where.run(lambda target: check_with_graph(target, after, before, which, tags))
        except CannotStart as error:
            raise error if where.is_given else CannotStart(f"give --base to compare with, since {error}") from None
    return verdict


def _read(path: Path, encoding: str | None, head: Path | None = None) -> "Artifacts":
    from lineage_gql.check.dbt.versions import Artifacts
    from lineage_gql.cli.dbt_files import manifest_at, project_at, read_artifacts, read_seeds
    from lineage_gql.importers.dbt.artifacts import Catalog

    manifest, catalog = read_artifacts(path, encoding)
    # A base that was saved into the head's folder, as in `state/`, has the head's seeds around it.
    if not (head and project_at(head) == project_at(path)) or manifest_at(head).samefile(manifest_at(path)):
        read_seeds(manifest, path, encoding)
    artifacts = Artifacts(manifest, catalog or Catalog())
    with reading(path):
        artifacts.require_compiled()
    return artifacts


@app.command("sql")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_sql(
    where: Where,
    tags: list[str],
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="Read in order, as one migration.")],
    dialect: options.Dialect = None,
    resource: Annotated[
        str | None, typer.Option(metavar="NAME|UUID", help="The warehouse that holds the tables. Default: any.")
    ] = None,
    default_database: options.DefaultName = None,
    default_schema: options.DefaultName = None,
    var: options.Variables = None,
    encoding: options.Encoding = None,
) -> Verdict:
    """A migration, against the stored graph."""
    from lineage_gql.check.migration import run as checking
    from lineage_gql.check.migration.rehearsal import Migration
    from lineage_gql.sql.reader import Source

    planned = plan([files_in([path], [".sql"]) for path in paths], lambda file: read_text(file, encoding))
    values, verdict = dict(map(options.name_and_value, var or ())), Verdict(warnings=planned.warnings)
    for files in planned.readings:
        sources = [Source(text, str(file), default_database, default_schema) for file, text in files]
        migration = Migration(sources, dialect, values, Settings.from_environment())
        verdict.add(where.run(partial(checking.check_sql, migration=migration, resource=resource, tags=tags)))
    if not (dialect or migration.is_whole):
        verdict.warnings.append("no --dialect was given, which may be why a statement was not read")
    hold_to_tags(verdict, tags, where.run(partial(tags_in_use, tags=tags)) if tags else ())
    return verdict


@app.command("warehouse")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_warehouse(
    where: Where,
    tags: list[str],
    scratch: Annotated[
        str,
        typer.Argument(
            metavar="URL", envvar="LINEAGE_GQL_SCRATCH_URL", help="Of a scratch database on which the migrations ran."
        ),
    ],
    base: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Another, migrated as on the main branch. It tells what migrations make."),
    ] = None,
    stands_for: Annotated[
        str | None, typer.Option(metavar="DATABASE", help="The stored database, if several have its tables.")
    ] = None,
    resource: Annotated[
        str | None, typer.Option(metavar="NAME|UUID", help="The warehouse that holds that database. Default: any.")
    ] = None,
    included: Annotated[list[str] | None, typer.Option("--schema", help=f"Compare only this. {_PATTERN}")] = None,
    excluded: Annotated[list[str] | None, typer.Option("--exclude-schema", help=f"{_OTHERS} {_PATTERN}")] = None,
    tables: Annotated[list[str] | None, typer.Option("--exclude-table", help=f"{_OTHERS} {_PATTERN}")] = None,
) -> Verdict:
    """A scratch database that any tool has migrated, against the stored graph."""
    from lineage_gql.check.warehouse import run as checking
    from lineage_gql.importers.warehouse.catalog import NameFilter, collect

    schemas, settings = NameFilter(included or (), excluded or ()), Settings.from_environment()
    scope = checking.Scope(resource, stands_for, schemas, NameFilter(excluded=tables or ()))
    after, before = collect(scratch, schemas), collect(base, schemas) if base else None
    verdict = where.run(lambda target: checking.check_warehouse(target, after, before, scope, settings, tags))
    hold_to_tags(verdict, tags, where.run(partial(tags_in_use, tags=tags)) if tags else ())
    return verdict


app.add_typer(check_dashboards.app)
