import sys
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from lineage_gql.cli.files import replacing
from lineage_gql.cli.options import AccountOption, DatabaseOption, UrlOption
from lineage_gql.cli.progress import working
from lineage_gql.client import Target, Where


def export(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it; - for standard output.")],
    history: Annotated[bool, typer.Option("--history", help="Add its history and its runs.")] = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Write an account's whole graph as JSON Lines, for `import dump`."""

    def export_to(file: BinaryIO) -> None:
        async def copy(target: Target) -> None:
            async for chunk in target.export(history):
                file.write(chunk)

        with working("Exporting"):
            Where(database, url, account).run(copy)

    if str(path) == "-":
        export_to(sys.stdout.buffer)
        return
    with replacing(path) as draft, draft.open("wb") as file:
        export_to(file)
