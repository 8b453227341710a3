from unittest.mock import patch

from pycarlo.core import Client, Session

ANY_KEY = {"id": "any", "secret": "any"}


def pycarlo_client(server, key=ANY_KEY, **options):
    """As if MCD_API_ENDPOINT had named this server when pycarlo was imported."""
    with patch("pycarlo.core.session.MCD_API_ENDPOINT", f"{server.url}/graphql"):
        session = Session(mcd_id=key["id"], mcd_token=key["secret"], **options)
    assert session.endpoint.startswith(server.url)
    return Client(session)
