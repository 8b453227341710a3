"""Request headers -> who is calling, and for which account."""

import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.requests import Request

from lineage_gql import mcon
from lineage_gql.errors import Forbidden, Unauthenticated, Unavailable, quoted
from lineage_gql.model.entities import Account
from lineage_gql.model.kinds import Role
from lineage_gql.repository import Database

READERS = (Role.READER, Role.WRITER, Role.ADMIN)
WRITERS = (Role.WRITER, Role.ADMIN)
INGESTERS = (Role.INGEST, Role.WRITER, Role.ADMIN)
ADMINS = (Role.ADMIN,)

ReadBody = Callable[[], Awaitable[bytes]]

_MAKE_A_KEY = "make one with `lineage-gql keys create --role admin`"
_TEST_CLIENT = "testserver"  # Starlette's, which calls the application with no socket between


class Caller(NamedTuple):
    account: Account
    role: Role
    key_id: str | None = None  # None on an open server
    resource_ids: tuple[str, ...] = ()  # empty: every resource

    def require(self, roles: Collection[Role], action: str) -> None:
        if self.role not in roles:
            raise Forbidden(f"{action} needs a key with the role {' or '.join(roles)}; this one's is {self.role}")


def database_of(request: Request) -> Database:
    database: Database | None = getattr(request.app.state, "database", None)
    if database is None:
        raise Unavailable("the application has not started: run its lifespan, as `with TestClient(app)` does")
    return database


@asynccontextmanager
async def admitted(request: Request, roles: Collection[Role]) -> AsyncIterator[tuple[Caller, ReadBody]]:
    """Let a request in at any door, and give its caller and the way to read its body.

    The threads and the body count against the caller's account until the block ends. End it before the answer is
    sent, so that a slow reader holds none of them.
    """
    caller, state = await _authenticate(request, roles), request.app.state
    with state.threads.working_for(caller.account.key):
        async with AsyncExitStack() as held:
            yield caller, partial(state.uploads.read, request, caller.account, held)


async def _authenticate(request: Request, roles: Collection[Role]) -> Caller:
    caller = await _identify(request, database_of(request))
    request.state.key_id = caller.key_id
    named = request.headers.getlist("x-tenant-id")
    if request.scope["query_string"]:
        named += request.query_params.getlist("tenantId")
    for tenant in filter(None, named):
        if mcon.as_uuid(tenant) != caller.account.uuid:
            raise Forbidden(f"the tenant {quoted(tenant)} is not this caller's account, {caller.account.uuid}")
    if caller.role not in roles:
        caller.require(roles, f"{request.method} {request.url.path}")
    return caller


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


async def _identify(request: Request, database: Database) -> Caller:
    key_id, secret = _credentials(request)
    key = await database.keys.by_secret(secret) if secret else None
    if key and key_id in (None, key.id):
        return Caller(key.account, key.role, key.id, key.resource_ids)
    if account := await database.keys.open_account():
        _guard_open_server(request, database.settings.cors_origins)
        return Caller(account, Role.ADMIN)
    if secret and key_id == "":
        raise Unauthenticated("x-mcd-token needs its key's id in x-mcd-id; or send Authorization: Bearer <secret>")
    if secret:
        raise Unauthenticated("the key is unknown or revoked")
    raise Unauthenticated("send a key, as x-mcd-id with x-mcd-token or as Authorization: Bearer <secret>")


def _credentials(request: Request) -> tuple[str | None, str | None]:
    if token := request.headers.get("x-mcd-token"):
        return request.headers.get("x-mcd-id", ""), token
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return None, token.strip() if scheme.lower() == "bearer" else None


def _guard_open_server(request: Request, trusted_origins: Collection[str]) -> None:
    """With no key to ask for, keep out other machines, and web pages that the user's browser has open."""
    host = request.headers.get("host", "")
    if not (host == _TEST_CLIENT == (request.scope.get("server") or [None])[0]):
        if not is_loopback(_host_name(host)):
            raise Forbidden(f"a server with no keys answers only to localhost, not to {quoted(host)}; {_MAKE_A_KEY}")
        if request.client and request.client.host != "testclient" and not is_loopback(request.client.host):
            raise Forbidden(f"a server with no keys answers only its own machine; {_MAKE_A_KEY}")
    origin = request.headers.get("origin")
    if origin is None:
        is_cross_site = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    else:
        is_cross_site = origin.partition("://")[2] != host and origin not in trusted_origins
    if is_cross_site and request.method not in ("GET", "HEAD"):
        raise Forbidden(f"a server with no keys refuses requests that other web sites send; {_MAKE_A_KEY}")


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
