"""`lineage-gql report`, `search`, `list` and `tag`."""

from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.cli.output import Format, label, surveys
from lineage_gql.client import Where, fields
from lineage_gql.errors import BadInput
from lineage_gql.model.text import plain

app = typer.Typer(help="Ask about the whole graph.", no_args_is_help=True)

_TOP = 50


@app.command()
@options.takes_where
def flows(
    where: Where,
    tag: Annotated[str, typer.Option(help="A column's tag, such as pii.")],
    limit: options.Limit = None,
    output: options.Output = Format.TEXT,
) -> None:
    """Every column, file and dashboard that tagged columns reach, and the hops where they may go on."""
    surveys.flows_report(where.ask(fields.FLOWS, tag=tag, limit=limit), tag).print(output)


@app.command()
@options.takes_where
def unused(where: Where, limit: options.Limit = None, output: options.Output = Format.TEXT) -> None:
    """Tables and columns that nothing recorded reads, tests or queries, with the evidence that is lacking."""
    surveys.unused_report(where.ask(fields.UNUSED, limit=limit)).print(output)


@app.command()
@options.takes_where
def critical(where: Where, limit: options.Top = _TOP, output: options.Output = Format.TEXT) -> None:
    """Assets, ranked by the dashboards, owners and assets below them."""
    surveys.critical_report(where.ask(fields.CRITICAL, limit=limit)).print(output)


@app.command()
@options.takes_where
def coverage(
    where: Where,
    gaps: Annotated[bool, typer.Option("--gaps", help="List only the gaps, as CSV and Markdown need.")] = False,
    limit: options.Top = _TOP,
    output: options.Output = Format.TEXT,
) -> None:
    """How much of each schema has complete column lineage, an owner and a description, and the largest gaps."""
    surveys.coverage_report(where.ask(fields.COVERAGE, limit=limit), gaps).print(output)


@options.takes_where
def search(
    where: Where,
    words: Annotated[
        list[str], typer.Argument(help="An MCON, or words of a name, dbt id, column, owner, file, tag or description.")
    ],
    limit: options.Top = _TOP,
    output: options.Output = Format.TEXT,
) -> None:
    """Find assets."""
    surveys.search_report(where.ask(fields.SEARCH, query=" ".join(words), limit=limit)).print(output)


@options.takes_where
def list_assets(
    where: Where,
    resource: Annotated[str | None, typer.Option(help="Only those of this warehouse or tool.")] = None,
    catalog: Annotated[str | None, typer.Option(help="Only the tables of this database of a warehouse.")] = None,
    schema: Annotated[str | None, typer.Option(help="Only the tables of this schema.")] = None,
    kind: Annotated[str | None, typer.Option("--type", help="Only those of this type.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only those with this owner.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this property: NAME, or NAME=VALUE.")] = None,
    column_tag: Annotated[str | None, typer.Option(help="Only those with a column that has this tag.")] = None,
    limit: options.Top = _TOP,
    output: options.Output = Format.TEXT,
) -> None:
    """List assets by resource, schema, type, owner and tag."""
    place = {"resource": resource, "database": catalog and catalog.lower(), "schema": schema and schema.lower()}
    chosen = fields.facets(type=kind, owner=owner, tag=tag, column_tag=column_tag, **place)
    surveys.list_report(where.ask(fields.BROWSE, where=chosen, limit=limit)).print(output)


@options.takes_where
def tag(
    where: Where,
    asset: options.Asset,
    column: Annotated[str, typer.Argument(help="One of its columns.")],
    tags: Annotated[list[str] | None, typer.Argument(help="They replace those that people gave it before.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take back those that people gave it.")] = False,
) -> None:
    """Tag a column, for `report flows`."""
    if clear == bool(tags):
        raise BadInput("give some tags, or --clear")
    node = where.ask(fields.TAG_COLUMN, asset=asset, column=column, tags=tags or [])
    print(plain(f"{label(node)}.{column}: {', '.join(tags or ['no tags but those of imports'])}"))
