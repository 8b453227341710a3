"""What the server and a worker tell each other: pickled messages on a socket, and a heartbeat in shared memory."""

import hashlib
import mmap
import pickle
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lineage_gql.importers.sql.jobs import LookUp, Wanted
from lineage_gql.settings import Settings

LENGTH = struct.Struct("Q")  # stands before each message
NO_STATEMENT = 0


class Job(NamedTuple):
    work: Callable[[LookUp], Any]
    settings: Settings
    refused: Mapping[int, str]  # why each of these statements, by its key, cost an earlier worker its life


class Question(NamedTuple):
    wanted: Wanted


class Done(NamedTuple):
    result: Any
    error: Exception | None
    is_bloated: bool  # the worker has grown, and should give way to a fresh one


def framed(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(pickled)) + pickled


def statement_key(name: str, occurrence: int) -> int:
    """Return a number for a statement that is the same in every worker."""
    return int.from_bytes(hashlib.blake2b(f"{occurrence} {name}".encode(errors="replace"), digest_size=8).digest())


class Beat(NamedTuple):
    statement: int  # its key
    number: int


class Heartbeat:
    """Shows which statement a worker is at, and that it still runs Python there, even when it can answer nothing."""

    LAYOUT = struct.Struct("QQ")

    def __init__(self, descriptor: int) -> None:
        self._memory = mmap.mmap(descriptor, self.LAYOUT.size)

    def last(self) -> Beat:
        return Beat(*self.LAYOUT.unpack_from(self._memory))

    def beat(self, statement: int) -> None:
        self._memory[:] = self.LAYOUT.pack(statement, self.last().number + 1)
