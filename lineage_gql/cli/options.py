"""Options that several subcommands share."""

from typing import Annotated

import typer

from lineage_gql.cli.reports import Format

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="PATH|URL",
        help="A SQLite file or a postgresql:// URL. Default: LINEAGE_GQL_DATABASE, else lineage.db.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
UrlOption = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        help="Use this server instead, with the key in LINEAGE_GQL_KEY. Default: LINEAGE_GQL_URL.",
    ),
]
AccountOption = Annotated[
    str | None, typer.Option("--account", metavar="NAME", help="With --database: an account other than the default.")
]
DepthOption = Annotated[int | None, typer.Option(min=0, help="How many hops to follow. Default: the whole way.")]
LimitOption = Annotated[int | None, typer.Option(min=1, help="The most assets to list. Default: the largest page.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the answer.")]
