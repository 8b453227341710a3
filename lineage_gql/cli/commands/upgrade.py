from typing import TYPE_CHECKING

from lineage_gql.cli.options import DatabaseOption
from lineage_gql.cli.progress import working
from lineage_gql.client import with_database
from lineage_gql.model.text import plain

if TYPE_CHECKING:
    from lineage_gql.repository import Database


def upgrade(database: DatabaseOption = None) -> None:
    """Bring a database up to this release, as `serve` and any write do. An older release cannot open it afterwards."""

    async def describe(opened: "Database") -> str:
        return opened.driver.description

    with working("Upgrading"):
        description = with_database(database, describe)
    print(f"{plain(description)} is up to date")
