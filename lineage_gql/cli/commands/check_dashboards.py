"""`lineage-gql check lookml|tableau|powerbi|superset`: what a pull request to a BI tool's files does to its charts."""

import filecmp
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_gql.check.stored_graph import resource_uuids
from lineage_gql.check.tagged_data import hold_to_tags, tags_in_use
from lineage_gql.check.verdict import Verdict
from lineage_gql.cli import options
from lineage_gql.cli.commands.importing import bi
from lineage_gql.client import Target, Where
from lineage_gql.client.lookups import stored_tables

if TYPE_CHECKING:
    from lineage_gql.importers.bi.model import Workspace
    from lineage_gql.importers.bi.tables import Stored

Head = Annotated[Path, typer.Argument(help="The pull request's files, as `import` takes them.")]
Base = Annotated[Path, typer.Option(help="The same files, as the main branch has them.")]

app = typer.Typer()


@app.command("lookml")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_lookml(
    where: Where,
    tags: list[str],
    head: Head,
    base: Base,
    dialect: options.Dialect = None,
    default_database: options.DefaultName = None,
    default_schema: options.DefaultName = None,
    var: options.Variables = None,
    encoding: options.Encoding = None,
    resource: bi.Resource = None,
    connection: bi.Connections = None,
) -> Verdict:
    """Two versions of a LookML project."""
    from lineage_gql.importers.lookml.reader import read

    constants = dict(map(options.name_and_value, var or ()))

    def read_project(path: Path) -> "Workspace":
        return read(path, dialect, default_database, default_schema, constants, encoding)

    return _check(where, tags, head, base, read_project, resource, connection)


@app.command("tableau")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_tableau(
    where: Where,
    tags: list[str],
    head: Head,
    base: Base,
    encoding: options.Encoding = None,
    resource: bi.Resource = None,
    connection: bi.Connections = None,
) -> Verdict:
    """Two versions of Tableau's workbooks and data sources."""
    from lineage_gql.importers.tableau.reader import read

    return _check(where, tags, head, base, partial(read, encoding=encoding), resource, connection)


@app.command("powerbi")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_powerbi(
    where: Where,
    tags: list[str],
    head: Head,
    base: Base,
    encoding: options.Encoding = None,
    resource: bi.Resource = None,
    connection: bi.Connections = None,
) -> Verdict:
    """Two versions of a Power BI project."""
    from lineage_gql.importers.powerbi.reader import read

    return _check(where, tags, head, base, partial(read, encoding=encoding), resource, connection)


@app.command("superset")
@options.statement_limits()
@options.takes_where
@options.takes_gate
def check_superset(
    where: Where,
    tags: list[str],
    head: Head,
    base: Base,
    encoding: options.Encoding = None,
    resource: bi.Resource = None,
    connection: bi.Connections = None,
) -> Verdict:
    """Two exports of Superset."""
    from lineage_gql.importers.superset.exports import read_export
    from lineage_gql.importers.superset.reader import read_workspace

    def read(path: Path) -> "Workspace":
        return read_workspace(read_export(path, encoding=encoding))

    return _check(where, tags, head, base, read, resource, connection)


def _check(
    where: Where,
    tags: list[str],
    head: Path,
    base: Path,
    read: Callable[[Path], "Workspace"],
    resource: str | None,
    connections: list[str] | None,
) -> Verdict:
    from lineage_gql.check.bi.run import check_workspace
    from lineage_gql.check.bi.tagged_data import note_tagged_data
    from lineage_gql.importers.bi.batches import extract

    after, before = read(head), read(base)
    placing = bi.placing_of(after, None, resource, connections)

    async def tables_of_both(target: Target) -> "Stored":
        for named in filter(None, (placing.tables, *placing.connections.values())):
            await resource_uuids(target, named.label)  # a misspelt one would have no tables, and so lack no column
        wanted = [await bi.wanted_tables(target, extract(side, placing).batches[0]) for side in (after, before)]
        return await stored_tables(target, list(dict.fromkeys(wanted[0] + wanted[1])))

    stored = where.run(tables_of_both) if where.is_given else {}
    verdict = check_workspace(after, before, placing, stored, partial(_is_edited, head, base))

    async def follow_tags(target: Target) -> list[str]:
        new, old = (extract(side, placing, stored).batches[0] for side in (after, before))
        await note_tagged_data(target, new, old, verdict, tags)
        return await tags_in_use(target, tags)

    hold_to_tags(verdict, tags, where.run(follow_tags) if where.is_given else ())
    return verdict


def _is_edited(head: Path, base: Path, file: str) -> bool:
    """Say whether a file differs. One in an archive is taken to, if the archive does."""
    after, before = (root / file if root.is_dir() else root for root in (head, base))
    return not (after.is_file() and before.is_file() and filecmp.cmp(after, before, shallow=False))
