"""A self-hosted data lineage server. The public API is `create_app` and `Settings`."""

from typing import TYPE_CHECKING, Any

from lineage_gql.settings import Settings

if TYPE_CHECKING:
    from lineage_gql.app import create_app

__all__ = ["Settings", "create_app"]


def __getattr__(name: str) -> Any:
    # On demand, so that `lineage-gql --help` does not load the server's libraries.
    if name == "create_app":
        from lineage_gql.app import create_app

        return create_app
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
