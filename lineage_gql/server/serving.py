"""Run the application under uvicorn, failing early and clearly where it cannot."""

import asyncio
import gc
import math
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from starlette.applications import Starlette
from uvicorn.supervisors import Multiprocess

from lineage_gql.errors import CannotStart
from lineage_gql.repository import Database
from lineage_gql.server.access import is_loopback
from lineage_gql.server.app import create_app
from lineage_gql.server.observing import SHARED_METRICS_VARIABLE, configure_logging
from lineage_gql.server.sign_in import check_settings
from lineage_gql.settings import Settings


def run(settings: Settings) -> None:
    check_settings(settings)
    family, address = _resolve(settings)
    description, is_open = asyncio.run(_prepare_database(settings))
    if is_open and not is_loopback(address[0]):
        raise CannotStart(
            f"refusing to listen on {settings.host} with no keys, since anyone could read and write; "
            "make one first with `lineage-gql keys create --role admin`"
        )
    with _listen(family, address) as listener:
        _announce(settings, listener.getsockname()[1], description, is_open)
        # uvicorn drains, then raises the signal again; as an exception, it lets callers clean up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            if settings.workers == 1:
                uvicorn.Server(_config(partial(served_app, settings), settings)).run([listener])
            else:
                _run_workers(settings, listener)


def served_app(settings: Settings | None = None) -> Starlette:
    """The application, in a process that is ours to set up. A worker gets its settings from the environment."""
    settings = settings or Settings.from_environment()
    configure_logging(settings.log_format)
    tune_interpreter()
    return create_app(settings)


def _config(factory: Callable[[], Starlette] | str, settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=settings.workers,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=math.ceil(settings.max_read_seconds + settings.database_timeout_seconds),
    )


def _run_workers(settings: Settings, listener: socket.socket) -> None:
    with TemporaryDirectory(prefix="lineage-gql-metrics-") as folder:
        os.environ.update({**settings.to_environment(), SHARED_METRICS_VARIABLE: folder})
        Multiprocess(_config(f"{__name__}:served_app", settings), sockets=[listener]).run()


def tune_interpreter() -> None:
    # A large answer is millions of objects with no cycles, which the collector would scan again and again.
    gc.freeze()
    gc.set_threshold(100_000)
    # A small request waits for the GIL at every turn while a thread reads a large one.
    sys.setswitchinterval(0.001)


async def _prepare_database(settings: Settings) -> tuple[str, bool]:
    async with Database(settings) as database:
        return database.driver.description, await database.keys.open_account() is not None


def _resolve(settings: Settings) -> tuple[socket.AddressFamily, tuple[str, int]]:
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise CannotStart(f"cannot listen on {settings.host}: {error}") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, (str(address[0]), settings.port)


def _listen(family: socket.AddressFamily, address: tuple[str, int]) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else error
        raise CannotStart(f"cannot listen on {address[0]} port {address[1]}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(settings: Settings, port: int, database: str, is_open: bool) -> None:
    host = settings.host
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    access = "open to this machine, until `lineage-gql keys create` makes a key" if is_open else "by key"
    if settings.oidc_issuer:
        access += f", or by signing in at {settings.oidc_issuer}"
    lines = {
        "Explorer": f"{url}/",
        "GraphQL": f"{url}/graphql",
        "Health": f"{url}/healthz",
        "Database": database,
        "Access": access,
    }
    print("\n".join(f"{name + ':':10}{value}" for name, value in lines.items()), flush=True)
