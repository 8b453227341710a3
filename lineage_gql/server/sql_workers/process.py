"""One worker as the server sees it: started, given a job, watched and killed.

A plain subprocess, since multiprocessing would import the embedding script again, and no pool library says which
statement a worker was at when it had to be killed.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

from lineage_gql.model.batch import NodeRef
from lineage_gql.server.sql_workers.protocol import LENGTH, NO_STATEMENT, ColumnsWanted, Done, Job, Pulse, framed
from lineage_gql.server.transport import sized
from lineage_gql.settings import Settings
from lineage_gql.sql.limits import too_large, too_slow
from lineage_gql.threads import in_thread

StoredColumns = Callable[[Sequence[NodeRef]], Awaitable[Mapping[NodeRef, Sequence[str]]]]

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2  # for a worker that is only waiting for a processor, or collecting garbage


class WorkerLost(Exception):
    """A worker died, or must be killed, at the statement with this key."""

    def __init__(self, statement: int, cause: str) -> None:
        super().__init__(cause)
        self.statement = statement


class Worker:
    """Belongs to no event loop, so that every app of the process can use it in turn."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs, tempfile.TemporaryFile(buffering=0) as shared:
            shared.write(bytes(Pulse.LAYOUT.size))
            self._pulse = Pulse(shared.fileno())
            descriptors = theirs.fileno(), shared.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __package__, *map(str, (os.getpid(), *descriptors))],
                stdin=subprocess.PIPE,  # never written: the worker ends when it closes
                pass_fds=descriptors,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                start_new_session=True,  # Ctrl-C is for the server, which first finishes its requests
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        with self._process, self._socket:
            self._process.kill()

    async def do(self, job: Job, stored_columns: StoredColumns) -> Done:
        """Return the job's outcome, or raise `WorkerLost`. After any exception, the worker is fit only to be killed."""
        answer = await self._ask(job, job.settings)
        while isinstance(answer, ColumnsWanted):
            answer = await self._ask(await stored_columns(answer.tables), job.settings)
        assert isinstance(answer, Done)
        return answer

    async def _ask(self, message: object, settings: Settings) -> Any:
        exchange = asyncio.create_task(self._exchange(await in_thread(framed, message)))
        try:
            await self._supervise(exchange, settings)
            pickled = exchange.result()
        except ConnectionError:
            raise WorkerLost(self._pulse.last().statement, "the process that analysed it died") from None
        finally:
            if exchange.cancel():
                await asyncio.wait([exchange])  # so that the loop has let go of the socket before it closes
        return await sized(len(pickled), lambda: pickle.loads(pickled))

    async def _supervise(self, exchange: asyncio.Task[bytearray], settings: Settings) -> None:
        """Wait for the answer. A worker holds itself to the limits, except in a C call, where its pulse stops."""
        last, since, first_memory = None, 0.0, 0
        while not (await asyncio.wait([exchange], timeout=_POLL_SECONDS))[0]:
            beat = self._pulse.last()
            if beat != last or beat.statement == NO_STATEMENT:
                last, since, first_memory = beat, time.monotonic(), self._memory()
            elif self._memory() - first_memory > settings.max_statement_memory_bytes:
                raise WorkerLost(beat.statement, too_large(settings))
            elif time.monotonic() - since > settings.max_statement_seconds + _GRACE_SECONDS:
                raise WorkerLost(beat.statement, too_slow(settings))

    def _memory(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return int(psutil.Process(self._process.pid).memory_info().rss)
        return 0

    async def _exchange(self, message: bytes) -> bytearray:
        await asyncio.get_running_loop().sock_sendall(self._socket, message)
        return await self._read(*LENGTH.unpack(await self._read(LENGTH.size)))

    async def _read(self, size: int) -> bytearray:
        received = bytearray()
        while len(received) < size:
            chunk = await asyncio.get_running_loop().sock_recv(self._socket, min(size - len(received), 1 << 20))
            if not chunk:
                raise ConnectionResetError
            received += chunk
        return received
