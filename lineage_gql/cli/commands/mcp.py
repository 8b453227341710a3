"""`lineage-gql mcp`."""

import asyncio
from importlib.util import find_spec

from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    UrlOption,
)
from lineage_gql.client.asynchronous import AsyncClient
from lineage_gql.errors import CannotStart


def mcp(database: DatabaseOption = None, url: UrlOption = None, account: AccountOption = None) -> None:
    """Serve read-only tools to a language model, over standard input and output."""
    if not find_spec("mcp"):
        raise CannotStart('this needs the extra `mcp`: pip install "lineage-gql[mcp]"')
    from lineage_gql.mcp.server import serve

    asyncio.run(serve(AsyncClient(url, database=database, account=account)))
