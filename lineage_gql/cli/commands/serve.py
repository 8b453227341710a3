"""`lineage-gql serve` and `schema`, the only commands that use the server itself."""

import asyncio
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.errors import BadInput
from lineage_gql.settings import Settings


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. Default: LINEAGE_GQL_HOST, else 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port, or 0 for a free one. Default: LINEAGE_GQL_PORT, else 8086.")
    ] = None,
    database: options.Database = None,
    workers: Annotated[
        int | None, typer.Option(help="How many processes serve. Default: LINEAGE_GQL_WORKERS, else 1.")
    ] = None,
    log_format: Annotated[
        str | None,
        typer.Option(metavar="text|json|off", help="The request log. Default: LINEAGE_GQL_LOG_FORMAT, else text."),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Serve a sample shop from a temporary database.")] = False,
) -> None:
    """Run the server."""
    settings = Settings.from_environment(
        host=host, port=port, database=database, workers=workers, log_format=log_format
    )
    from lineage_gql.server.serving import run

    if not demo:
        run(settings)
    elif database:
        raise BadInput("serves a temporary database, so it cannot be given --database", "--demo")
    else:
        from lineage_gql.demo.story import play_story

        with TemporaryDirectory(prefix="lineage-gql-demo-") as folder:
            settings = replace(settings, database=str(Path(folder) / "demo.db"))
            asyncio.run(play_story(settings))
            run(settings)


def schema() -> None:
    """Print the GraphQL schema."""
    from lineage_gql.server.graphql.root import schema_text

    print(schema_text(), end="")
