"""`lineage-gql export`, `backup` and `upgrade`."""

import sys
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from lineage_gql.cli import options
from lineage_gql.cli.files import replacing
from lineage_gql.cli.terminal import working
from lineage_gql.client import Target, Where, admin
from lineage_gql.model.text import plain


@options.takes_where
def export(
    where: Where,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it; - for standard output.")],
    history: Annotated[bool, typer.Option("--history", help="Add its history and its runs.")] = False,
) -> None:
    """Write an account's whole graph as JSON Lines, for `import dump`."""

    def export_to(file: BinaryIO) -> None:
        async def copy(target: Target) -> None:
            async for chunk in target.export(history):
                file.write(chunk)

        with working("Exporting"):
            where.run(copy)

    if str(path) == "-":
        export_to(sys.stdout.buffer)
        return
    with replacing(path) as draft, draft.open("wb") as file:
        export_to(file)


def backup(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="The copy to make.")], database: options.Database = None
) -> None:
    """Copy a SQLite database, keys and all, while a server runs on it. The copy is itself a database."""
    with replacing(path) as draft, working("Copying"):
        admin.back_up(database, draft)


def upgrade(database: options.Database = None) -> None:
    """Bring a database up to this release, as `serve` and any write do. An older release cannot open it afterwards."""
    with working("Upgrading"):
        description = admin.upgrade(database)
    print(f"{plain(description)} is up to date")
