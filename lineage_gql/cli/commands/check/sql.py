"""`lineage-gql check sql`."""

from pathlib import Path
from typing import Annotated

import typer

from lineage_gql.check.migration.files import running_order, undoes_a_migration
from lineage_gql.cli.commands.check.conclusion import conclude
from lineage_gql.cli.files import files_in, read_text
from lineage_gql.cli.limits import statement_limits
from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    DefaultNameOption,
    DialectOption,
    EncodingOption,
    FailOnOption,
    FormatOption,
    MaxLengthOption,
    UrlOption,
    VariablesOption,
    WebhookOption,
    name_and_value,
)
from lineage_gql.cli.output import Format
from lineage_gql.client import Where
from lineage_gql.settings import Settings


@statement_limits()
def check_sql(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="Read in order, as one migration.")],
    dialect: DialectOption = None,
    resource: Annotated[
        str | None, typer.Option(metavar="NAME|UUID", help="The warehouse that holds the tables. Default: any.")
    ] = None,
    default_database: DefaultNameOption = None,
    default_schema: DefaultNameOption = None,
    var: VariablesOption = None,
    encoding: EncodingOption = None,
    fail_on: FailOnOption = None,
    webhook: WebhookOption = None,
    output: FormatOption = Format.TEXT,
    max_length: MaxLengthOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """A migration, against the stored graph. Exits 0, 1 when --fail-on is reached, or 2 for an error."""
    from lineage_gql.check.migration import run as checking
    from lineage_gql.check.migration.reader import Migration
    from lineage_gql.sql.reader import Source

    files = [file for path in paths for file in sorted(files_in([path], [".sql"]), key=running_order)]
    forward = [file for file in files if not undoes_a_migration(file)] or files
    sources = [Source(read_text(file, encoding), str(file), default_database, default_schema) for file in forward]
    migration = Migration(sources, dialect, dict(map(name_and_value, var or ())), Settings.from_environment())

    verdict = Where(database, url, account).run(lambda target: checking.check_sql(target, migration, resource))
    verdict.warnings += [f"{file} was skipped, since it undoes a migration" for file in files if file not in forward]
    if not (dialect or migration.is_whole):
        verdict.warnings.append("no --dialect was given, which may be why a statement was not read")
    conclude(verdict, output, fail_on, webhook, max_length)
