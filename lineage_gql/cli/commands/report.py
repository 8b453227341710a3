"""`lineage-gql report`, `search`, `list` and `tag`."""

from typing import Annotated

import typer

from lineage_gql.cli.options import AccountOption, DatabaseOption, FormatOption, UrlOption
from lineage_gql.cli.output import Format, label, surveys
from lineage_gql.client.blocking import Client
from lineage_gql.errors import BadInput
from lineage_gql.model.text import plain

app = typer.Typer(help="Ask about the whole graph.", no_args_is_help=True)

Limit = Annotated[int | None, typer.Option(min=1, help="The most to list.")]
_TOP = 50


@app.command()
def flows(
    tag: Annotated[str, typer.Option(help="A column's tag, such as pii.")],
    limit: Limit = None,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Every column, file and dashboard that tagged columns reach, and the hops where they may go on."""
    with Client(url, database=database, account=account) as client:
        surveys.flows_report(client.flows(tag, limit=limit), tag).print(output)


@app.command()
def unused(
    limit: Limit = None,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Tables and columns that nothing recorded reads, tests or queries, with the evidence that is lacking."""
    with Client(url, database=database, account=account) as client:
        surveys.unused_report(client.unused(limit=limit)).print(output)


@app.command()
def critical(
    limit: Limit = _TOP,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Assets, ranked by the dashboards, owners and assets below them."""
    with Client(url, database=database, account=account) as client:
        surveys.critical_report(client.critical(limit=limit)).print(output)


@app.command()
def coverage(
    gaps: Annotated[bool, typer.Option("--gaps", help="List only the gaps, as CSV and Markdown need.")] = False,
    limit: Limit = _TOP,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """How much of each schema has complete column lineage, an owner and a description, and the largest gaps."""
    with Client(url, database=database, account=account) as client:
        surveys.coverage_report(client.coverage(limit=limit), gaps).print(output)


def search(
    words: Annotated[list[str], typer.Argument(help="An MCON, or words of a name, a dbt id, a column or an owner.")],
    limit: Limit = _TOP,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Find assets."""
    with Client(url, database=database, account=account) as client:
        surveys.search_report(client.search(" ".join(words), limit=limit)).print(output)


def list_assets(
    resource: Annotated[str | None, typer.Option(help="Only those of this warehouse or tool.")] = None,
    catalog: Annotated[str | None, typer.Option(help="Only the tables of this database of a warehouse.")] = None,
    schema: Annotated[str | None, typer.Option(help="Only the tables of this schema.")] = None,
    kind: Annotated[str | None, typer.Option("--type", help="Only those of this type.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only those with this owner.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this property: NAME, or NAME=VALUE.")] = None,
    column_tag: Annotated[str | None, typer.Option(help="Only those with a column that has this tag.")] = None,
    limit: Limit = _TOP,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """List assets by resource, schema, type, owner and tag."""
    place = {"resource": resource, "database": catalog and catalog.lower(), "schema": schema and schema.lower()}
    with Client(url, database=database, account=account) as client:
        found = client.browse(limit=limit, type=kind, owner=owner, tag=tag, column_tag=column_tag, **place)
    surveys.list_report(found).print(output)


def tag(
    asset: Annotated[str, typer.Argument(help="A table's name, an objectId, a dbt unique_id or an MCON.")],
    column: Annotated[str, typer.Argument(help="One of its columns.")],
    tags: Annotated[list[str] | None, typer.Argument(help="They replace those that people gave it before.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take back those that people gave it.")] = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Tag a column, for `report flows`."""
    if clear == bool(tags):
        raise BadInput("give some tags, or --clear")
    with Client(url, database=database, account=account) as client:
        node = client.tag_column(asset, column, tags or [])
    print(plain(f"{label(node)}.{column}: {', '.join(tags or ['no tags but those of imports'])}"))
