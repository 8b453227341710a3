"""The URLs that a command is given."""

from urllib.parse import urlsplit

from lineage_gql.errors import BadInput


def check_url(url: str, field: str) -> None:
    """Refuse what is not an HTTP URL. A URL may hold a secret, so the error does not repeat it."""
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # such as a port out of range
        is_usable = False
    if not is_usable:
        raise BadInput("must read http://HOST[:PORT] or https://HOST[:PORT], with a path or without", field)
