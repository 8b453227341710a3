from pathlib import Path
from typing import Annotated

import typer

from lineage_gql.cli.files import replacing
from lineage_gql.cli.options import DatabaseOption
from lineage_gql.cli.progress import working
from lineage_gql.settings import Settings


def backup(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="The copy to make.")], database: DatabaseOption = None
) -> None:
    """Copy a SQLite database, keys and all, while a server runs on it. The copy is itself a database."""
    from lineage_gql.repository import Database

    source = Database(Settings.from_environment(database=database), must_exist=True)
    with replacing(path) as draft, working("Copying"):
        source.driver.back_up(draft)
