from typing import Annotated

import typer

from lineage_gql.cli.options import DatabaseOption
from lineage_gql.settings import Settings


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. Default: LINEAGE_GQL_HOST, else 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port, or 0 for a free one. Default: LINEAGE_GQL_PORT, else 8086.")
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Run the server."""
    settings = Settings.from_environment(host=host, port=port, database=database)
    from lineage_gql.server import run

    run(settings)
