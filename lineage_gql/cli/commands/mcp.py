"""`lineage-gql mcp`."""

import asyncio
from importlib.util import find_spec

from lineage_gql.cli import options
from lineage_gql.client import Where
from lineage_gql.errors import CannotStart


@options.takes_where
def mcp(where: Where) -> None:
    """Serve read-only tools to a language model, over standard input and output."""
    if not find_spec("mcp"):
        raise CannotStart('this needs the extra `mcp`: pip install "lineage-gql[mcp]"')
    from lineage_gql.mcp.server import serve

    where.run(lambda target: target.server_limit("maxPageSize"))  # a wrong place fails now, where a person sees it
    asyncio.run(serve(where))
