"""A self-hosted data lineage server. The public API is what `__all__` names, and the classes of `errors`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lineage_gql.settings import Settings

if TYPE_CHECKING:
    from lineage_gql.client.asynchronous import AsyncClient
    from lineage_gql.client.blocking import Client
    from lineage_gql.server.app import create_app

__all__ = ["AsyncClient", "Client", "Settings", "create_app"]

# Imported on demand, so that neither a client nor `lineage-gql --help` loads the server's libraries.
_MODULES = {"AsyncClient": "client.asynchronous", "Client": "client.blocking", "create_app": "server.app"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
