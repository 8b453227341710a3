"""A real OpenID Connect provider on loopback, and a visitor who signs in with it."""

from contextlib import contextmanager
from operator import attrgetter
from unittest.mock import patch

import httpx
from authlib.oauth2.rfc6749 import OAuth2Request
from oidc_provider_mock import User, run_server_in_thread

from lineage_gql.settings import variable
from tests.support.api import Api

PEOPLE = {
    "ann": {"email": "ann@example.com", "email_verified": True, "groups": ["data", "other"]},
    "root": {"email": "root@example.org", "groups": "platform"},
    "rita": {"email": "rita@Example.com", "email_verified": True},
    "eve": {"email": "eve@example.net", "email_verified": True, "groups": ["sales"]},
    "doubted": {"email": "ann@example.com", "email_verified": False, "name": "<b>Not Ann</b>"},
    "unchecked": {"email": "someone@example.com"},
    "lookalike": {"email": "ann@evil-example.com", "email_verified": True, "groups": ["example.com", "Data"]},
}


class Provider:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def settings(self, **others):
        return {
            "oidc_issuer": self.url,
            "oidc_client_id": "lineage",
            "oidc_client_secret": "the client's secret",
            "oidc_groups": ("data=writer", "platform=admin"),
            "oidc_domains": ("example.com=reader",),
            **others,
        }

    def environment(self):
        return {variable(name): ",".join(v) if isinstance(v, tuple) else v for name, v in self.settings().items()}

    def describe(self, who, **claims):
        httpx.put(f"{self.url}/users/{who}", json=claims, trust_env=False).raise_for_status()

    def callback_for(self, api, who, way_back=""):
        """Begin at the server, be `who` at the provider, and return where that sends the browser."""
        there = api.http.get("/auth/sign-in", params={"next": way_back}, follow_redirects=False).headers["location"]
        assert there.startswith(self.url)
        return httpx.post(there, data={"sub": who}, trust_env=False).headers["location"]

    def sign_in(self, api, who):
        """Return a client with the person's cookie, or None if they were refused."""
        response = api.http.get(self.callback_for(api, who), follow_redirects=False)
        api.http.cookies.clear()
        secret = response.cookies.get("lineage_gql_session")
        assert response.status_code == (303 if secret else 403), response.text
        return secret and Api(api.http, {"cookie": f"lineage_gql_session={secret}"})


@contextmanager
def running():
    users = [User(sub=who, claims=claims) for who, claims in PEOPLE.items()]
    # The provider was written for an earlier Authlib, whose server side had other names for these.
    moved = {name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data")}
    signing = {
        "resolve_client_private_key": lambda self, client: self.get_jwt_config(None)["key"],
        "get_client_claims": lambda self, client: {
            "iss": self.get_jwt_config(None)["iss"],
            "aud": [client.get_client_id()],
        },
    }
    with (
        patch.multiple(OAuth2Request, create=True, **moved),
        patch.multiple("oidc_provider_mock._app.OpenIDCode", **signing),
        run_server_in_thread(require_nonce=True, user_claims=users) as server,
    ):
        yield Provider(server.server_port)
