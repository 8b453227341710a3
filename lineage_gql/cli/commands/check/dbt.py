"""`lineage-gql check dbt`."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_gql.cli.files import reading
from lineage_gql.cli.limits import statement_limits
from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    EncodingOption,
    FailOnOption,
    FormatOption,
    MaxLengthOption,
    UrlOption,
    WebhookOption,
)
from lineage_gql.cli.output import Format
from lineage_gql.client import Where
from lineage_gql.errors import BadInput, CannotStart, quoted

if TYPE_CHECKING:
    from lineage_gql.check.dbt.versions import Artifacts

# Two versions of a large project are millions of objects, which the collector would scan again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_ARTIFACTS = "A manifest.json, a target folder or a project folder"


@statement_limits()
def check_dbt(
    head: Annotated[Path, typer.Argument(help=f"{_ARTIFACTS}, after `dbt compile` on the pull request.")],
    base: Annotated[
        Path | None, typer.Option(help=f"{_ARTIFACTS}, of the main branch. Default: the last import.")
    ] = None,
    resource: Annotated[str | None, typer.Option(help="Where the project was imported, if in several.")] = None,
    producer: Annotated[str | None, typer.Option(help="The import's --producer, if it had one.")] = None,
    fail_on: FailOnOption = None,
    webhook: WebhookOption = None,
    output: FormatOption = Format.TEXT,
    max_length: MaxLengthOption = None,
    encoding: EncodingOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Find what a pull request changes in a dbt project, and say what that breaks. It writes nothing."""
    from lineage_gql.check.dbt.run import WhichImport, check_alone, check_with_graph
    from lineage_gql.cli.commands.check.conclusion import conclude

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    after = _read(head, encoding)
    before = None if base is None else _read(base, encoding)
    if before and len({after.manifest.project, before.manifest.project} - {None}) > 1:
        names = (quoted(version.manifest.project or "") for version in (before, after))
        raise BadInput("is the project {}, but the head is {}".format(*names), "--base")
    where = Where(database, url, account)
    if before and not where.is_given:
        verdict = check_alone(after, before)
    else:
        which = WhichImport(resource, producer)
        try:
            verdict = where.run(lambda target: check_with_graph(target, after, before, which))
        except CannotStart as error:
            raise error if where.is_given else CannotStart(f"give --base to compare with, since {error}") from None
    conclude(verdict, output, fail_on, webhook, max_length)


def _read(path: Path, encoding: str | None) -> "Artifacts":
    from lineage_gql.check.dbt.versions import Artifacts
    from lineage_gql.cli.dbt_files import read_artifacts, seed_headers
    from lineage_gql.importers.dbt.artifacts import Catalog

    manifest, catalog = read_artifacts(path, encoding)
    artifacts = Artifacts(manifest, catalog or Catalog(), seed_headers(manifest, path, encoding))
    with reading(path):
        artifacts.require_compiled()
    return artifacts
