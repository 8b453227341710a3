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
from lineage_gql.model.history import Author
from lineage_gql.model.kinds import Role
from lineage_gql.model.people import Person
from lineage_gql.repository import Database

READERS = (Role.READER, Role.WRITER, Role.ADMIN)
WRITERS = (Role.WRITER, Role.ADMIN)
INGESTERS = (Role.INGEST, Role.WRITER, Role.ADMIN)
ADMINS = (Role.ADMIN,)

SESSION_COOKIE = "lineage_gql_session"

ReadBody = Callable[[], Awaitable[bytes]]

_MAKE_A_KEY = "make one with `lineage-gql keys create --role admin`"
_TEST_CLIENT = "testserver"  # Starlette's, which calls the application with no socket between


class Caller(NamedTuple):
    account: Account
    role: Role
    key_id: str | None = None  # None on an open server, and in a session
    resource_ids: tuple[str, ...] = ()  # empty: every resource
    name: str | None = None  # the person's or the key's
    person: Person | None = None  # who has signed in, or whose own key it is

    @property
    def author(self) -> Author:
        return Author(self.key_id, name=self.name)

    @property
    def is_signed_in(self) -> bool:
        return self.person is not None and self.key_id is None

    def require(self, roles: Collection[Role], action: str) -> None:
        if self.role not in roles and self.is_signed_in:
            raise Forbidden(f"{action} needs the role {' or '.join(roles)}; yours is {self.role}")
        if self.role not in roles:
            raise Forbidden(f"{action} needs a key with the role {' or '.join(roles)}; this one's is {self.role}")


def database_of(request: Request) -> Database:
    database: Database | None = getattr(request.app.state, "database", None)
    if database is None:
        raise Unavailable("the application has not started: run its lifespan, as `with TestClient(app)` does")
    return database


def base_url(request: Request) -> str:
    """Return the address under which people reach the explorer."""
    return (database_of(request).settings.public_url or str(request.base_url)).rstrip("/") + "/"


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
        return Caller(key.account, key.role, key.id, key.resource_ids, key.author, key.person)
    if not secret and (caller := await signed_in_caller(request)):
        guard_session(request)
        return caller
    if account := await database.keys.open_account():
        _guard_open_server(request, database.settings.cors_origins)
        return Caller(account, Role.ADMIN)
    if secret and key_id == "":
        raise Unauthenticated("x-mcd-token needs its key's id in x-mcd-id; or send Authorization: Bearer <secret>")
    if secret:
        raise Unauthenticated("the key is unknown, revoked or expired")
    raise Unauthenticated("send a key, as x-mcd-id with x-mcd-token or as Authorization: Bearer <secret>")


async def signed_in_caller(request: Request) -> Caller | None:
    database, secret = database_of(request), request.cookies.get(SESSION_COOKIE)
    session = await database.sessions.by_secret(secret) if secret and database.settings.oidc_issuer else None
    role = session and request.app.state.admissions.role_of(session.memberships)
    return Caller(session.account, role, name=session.person.name, person=session.person) if session and role else None


def guard_session(request: Request) -> None:
    """A browser adds the cookie to what other pages send too, even those of a neighbouring host."""
    if _is_write_from_another_site(request, trusted_origins=()):
        raise Forbidden("a session counts only for requests from this server's own pages; send a key instead")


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
    if _is_write_from_another_site(request, trusted_origins):
        raise Forbidden(f"a server with no keys refuses requests that other web sites send; {_MAKE_A_KEY}")


def _is_write_from_another_site(request: Request, trusted_origins: Collection[str]) -> bool:
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if request.method in ("GET", "HEAD") or origin in trusted_origins:
        return False
    own_hosts = request.headers.get("host"), urlsplit(base_url(request)).netloc  # which differ behind some proxies
    return site in ("cross-site", "same-site") or (origin is not None and origin.partition("://")[2] not in own_hosts)


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
