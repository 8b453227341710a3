"""A worker: it does one job after another, for as long as its server lives."""

import fcntl
import os
import pickle
import socket
import sys
import traceback
from collections import Counter
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import psutil

from lineage_gql.errors import LineageError
from lineage_gql.importers.sql.jobs import Found, Wanted
from lineage_gql.server.sql_workers import protocol
from lineage_gql.server.sql_workers.protocol import Done, Heartbeat, Job, Question
from lineage_gql.sql.limits import PastLimit, StatementLimit, Watch

_MOST_IDLE_BYTES = 256 * 1024 * 1024


class _SupervisedWatch(Watch):
    """Keeps the heartbeat going, and skips the statements that earlier workers did not survive."""

    def __init__(self, job: Job, heartbeat: Heartbeat, server_id: int) -> None:
        super().__init__(job.settings)
        self._refused = job.refused
        self._heartbeat = heartbeat
        self._server_id = server_id
        self._seen: Counter[str] = Counter()
        self._keys: WeakKeyDictionary[StatementLimit, int] = WeakKeyDictionary()

    def enter(self, statement: StatementLimit) -> None:
        self._seen[statement.name] += 1
        key = self._keys[statement] = protocol.statement_key(statement.name, self._seen[statement.name])
        if key in self._refused:
            raise PastLimit(self._refused[key])
        super().enter(statement)

    def report(self, statement: StatementLimit | None) -> None:
        if os.getppid() != self._server_id:
            os._exit(0)
        self._heartbeat.beat(self._keys[statement] if statement else protocol.NO_STATEMENT)


class _Server:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._incoming = self._socket.makefile("rb")

    def send(self, message: object) -> None:
        self._socket.sendall(protocol.framed(message))

    def receive(self) -> Any:
        if not (header := self._incoming.read(protocol.LENGTH.size)):
            sys.exit()
        return pickle.loads(self._incoming.read(*protocol.LENGTH.unpack(header)))

    def look_up(self, wanted: Wanted) -> Found:
        self.send(Question(wanted))
        found: Found = self.receive()
        return found


def _end_when_input_closes() -> None:
    """Have Linux end this process with SIGIO when the server's end of the pipe closes, even inside a C call."""
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)


def _do(job: Job, server: _Server, heartbeat: Heartbeat, server_id: int) -> Done:
    watch, result = _SupervisedWatch(job, heartbeat, server_id), None
    failure: Exception | None = None
    try:
        with watch.on():
            result = job.work(server.look_up)
    except LineageError as error:
        failure = error
    except Exception:
        failure = RuntimeError(f"in a SQL worker: {traceback.format_exc()}")
    return Done(result, failure, is_bloated=psutil.Process().memory_info().rss > _MOST_IDLE_BYTES)


def main(server_id: int, socket_descriptor: int, heartbeat_descriptor: int) -> None:
    _end_when_input_closes()
    server, heartbeat = _Server(socket_descriptor), Heartbeat(heartbeat_descriptor)
    with suppress(ConnectionError):
        while True:
            server.send(_do(server.receive(), server, heartbeat, server_id))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
