"""Signing in with OpenID Connect, and out again. Authlib speaks the protocol; `model/people.py` says who gets in."""

import hashlib
import logging
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from lineage_gql.errors import CannotStart
from lineage_gql.model.people import Admissions, is_within, person_in
from lineage_gql.repository.sessions import SignedIn
from lineage_gql.server import web
from lineage_gql.server.access import SESSION_COOKIE, base_url, database_of, guard_session, is_loopback
from lineage_gql.settings import Settings, variable

logger = logging.getLogger(__name__)

_SECONDS_AT_THE_PROVIDER = 600
_LONGEST_WAY_BACK = 2000  # characters, since it travels in a cookie
_NOT_ADMITTED = "is in no group, and has no verified address in a domain, that may use this server. Ask its admin."
_NEEDED = ("oidc_issuer", "oidc_client_id", "oidc_client_secret")


def check_settings(settings: Settings) -> None:
    admissions = Admissions(settings)
    missing = [variable(name) for name in _NEEDED if not getattr(settings, name)]
    if len(missing) == len(_NEEDED) and not admissions:
        return
    if missing:
        raise CannotStart(f"signing in needs {' and '.join(missing)} too")
    if not admissions:
        raise CannotStart(f"nobody could sign in: set {variable('oidc_groups')} or {variable('oidc_domains')}")
    if "openid" not in settings.oidc_scopes.split():
        raise CannotStart(f"{variable('oidc_scopes')} must hold openid, among scopes that are separated by spaces")
    issuer = urlsplit(str(settings.oidc_issuer))
    if issuer.scheme != "https" and not is_loopback(issuer.hostname or ""):
        raise CannotStart(f"{variable('oidc_issuer')} must be an https:// URL, or anyone on the way could sign in")


def routes(settings: Settings) -> list[Route]:
    check_settings(settings)
    if not settings.oidc_issuer:
        return []
    provider = _Provider(settings)
    # Until the person is back from the provider, the state and the nonce lie in a cookie that any replica can check.
    pending = Middleware(
        SessionMiddleware,
        secret_key=hashlib.sha256(f"sign-in {settings.oidc_client_secret}".encode()).hexdigest(),
        session_cookie="lineage_gql_sign_in",
        max_age=_SECONDS_AT_THE_PROVIDER,
        https_only=(settings.public_url or "").startswith("https"),
    )
    return [
        Route("/auth/sign-in", provider.send_there, middleware=[pending]),
        Route("/auth/callback", provider.welcome_back, middleware=[pending]),
        Route("/auth/sign-out", _sign_out, methods=["POST"]),
    ]


class _Provider:
    def __init__(self, settings: Settings) -> None:
        # Slow to import, and most servers have no use for them.
        from authlib.common.errors import AuthlibBaseError
        from authlib.integrations.starlette_client import OAuth
        from httpx2 import HTTPError

        self._settings = settings
        self._failures = AuthlibBaseError, HTTPError, ValueError
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret,
            server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.oidc_scopes, "code_challenge_method": "S256"},
        )

    async def send_there(self, request: Request) -> Response:
        way_back = request.query_params.get("next", "")
        request.session["next"] = way_back if len(way_back) <= _LONGEST_WAY_BACK else ""
        try:
            there: Response = await self._client.authorize_redirect(request, f"{base_url(request)}auth/callback")
        except self._failures as error:
            return _failed(error, "The sign-in service cannot be reached. The server's log says why.", 502)
        return there

    async def welcome_back(self, request: Request) -> Response:
        try:
            claims = await self._claims(request)
        except self._failures as error:
            return _failed(
                error, "The sign-in was cancelled, took too long or failed. The server's log says which.", 400
            )
        database, admissions = database_of(request), request.app.state.admissions
        account = await database.keys.ensure_account(self._settings.oidc_account)
        signed_in = SignedIn(account, person_in(claims), admissions.memberships(claims))
        role = admissions.role_of(signed_in.memberships)

        # Only now do we hear that somebody has lost a role.
        await database.sessions.update(signed_in)
        for key in await database.keys.listed(account):
            if key.person and key.person.subject == signed_in.person.subject and not is_within(key.role, role):
                await database.keys.revoke(key)
        if role is None:
            return web.refusal(f"{signed_in.person.name} {_NOT_ADMITTED}", 403)

        # Behind our own address and its slash, no text can lead to another site.
        response = RedirectResponse(base_url(request) + request.session.pop("next", ""), 303)
        seconds = int(self._settings.session_hours * 3600)
        is_secure = base_url(request).startswith("https")
        secret = await database.sessions.begin(signed_in)
        response.set_cookie(SESSION_COOKIE, secret, seconds, secure=is_secure, httponly=True, samesite="lax")
        return response

    async def _claims(self, request: Request) -> Mapping[str, Any]:
        token = await self._client.authorize_access_token(request)
        if not (claims := token.get("userinfo")):
            raise ValueError("the provider sent no ID token")
        # Some providers keep their ID tokens small, and tell the rest only when they are asked.
        wanted = {"email", *([self._settings.oidc_groups_claim] if self._settings.oidc_groups else [])}
        if wanted - claims.keys() and "userinfo_endpoint" in self._client.server_metadata:
            return {**await self._client.userinfo(token=token), **claims}
        return dict(claims)


def _failed(error: Exception, message: str, status: int) -> Response:
    logger.warning("a sign-in failed: %r", error)
    return web.refusal(message, status)


async def _sign_out(request: Request) -> Response:
    guard_session(request)
    if secret := request.cookies.get(SESSION_COOKIE):
        await database_of(request).sessions.end(secret)
    response = Response(status_code=204)
    response.delete_cookie(SESSION_COOKIE)
    return response
