"""SQLite through aiosqlite: one connection that writes, and a pool that reads."""

import asyncio
import math
import os
import re
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

import aiosqlite
import orjson

from lineage_gql.errors import CannotStart, Unavailable
from lineage_gql.repository import migrations
from lineage_gql.repository.drivers.session import AS_LINES, IN_LIST, ROWS, JsonText, Row, Session, rows_columns
from lineage_gql.repository.lookup_keys import rarest_trigrams
from lineage_gql.settings import Settings

_OLDEST_VERSION = (3, 35)  # RETURNING, UPDATE FROM and the trigram tokenizer
_LONGEST_FREE_BEGIN = 0.5  # seconds
_PASSING_FAULTS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PROTOCOL,
}
_READER_PRAGMAS = ("query_only = ON", "temp_store = MEMORY", "cache_size = -4096")
_SEPARATOR = "\x1e"  # which JSON never holds
_PRIVATE = 0o600  # SQLite gives the -wal and -shm files the mode of their database
_WAL = "journal_mode = WAL"  # readers and the writer never wait for each other
_WRITER_PRAGMAS = (
    "synchronous = FULL",  # in WAL mode anything less can lose an acknowledged commit in a power cut
    "foreign_keys = ON",
    "temp_store = MEMORY",
    "cache_size = -32768",  # KiB; a bulk write revisits the same index pages
    "wal_autocheckpoint = 12000",  # pages; the usual 1,000 copies the same hot pages back every few commits
    "journal_size_limit = 67108864",  # give back the space of a large import's log
)


@lru_cache(maxsize=1024)
def translate(sql: str) -> str:
    """Return the statement in SQLite's dialect."""

    def from_json(match: re.Match[str]) -> str:
        columns = (f"json_extract(value, '$[{i}]') AS {name}" for i, (name, _) in enumerate(rows_columns(match)))
        return f"(SELECT {', '.join(columns)} FROM json_each(:{match['parameter']}))"

    sql = IN_LIST.sub(r"IN (SELECT value FROM json_each(:\1))", sql)
    sql = AS_LINES.sub(r"group_concat(char(10) || \1, '')", sql)
    return ROWS.sub(from_json, sql).replace("JOIN_IN_ORDER", "CROSS JOIN")


def _as_one_value(expression: str) -> str:
    if isinstance(expression, JsonText):  # whose every quote an array would have to escape
        return f"group_concat(char({ord(_SEPARATOR)}) || coalesce({expression}, ''), '')"
    return f"json_group_array({expression})"


class SqliteSession(Session):
    """Lists travel as JSON both ways: one step of a statement, so the GIL changes hands once."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self.connection = connection

    async def fetch(self, sql: str, /, **parameters: Any) -> Sequence[Row]:
        bound = {
            name: orjson.dumps(value, default=tuple).decode() if isinstance(value, list) else value
            for name, value in parameters.items()
        }
        try:
            return list(await self.connection.execute_fetchall(translate(sql), bound))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF in _PASSING_FAULTS:
                raise Unavailable(f"the database is unavailable: {error}") from error
            raise

    async def columns(self, select: Sequence[str], source: str, /, **parameters: Any) -> list[list[Any]]:
        [row] = await self.fetch(f"SELECT {', '.join(map(_as_one_value, select))} {source}", **parameters)
        return [
            (value or "").split(_SEPARATOR)[1:] if isinstance(expression, JsonText) else orjson.loads(value)
            for expression, value in zip(select, row, strict=True)
        ]

    async def reserve_node_keys(self, count: int) -> Sequence[int]:
        sql = "UPDATE sqlite_sequence SET seq = seq + :count WHERE name = 'nodes' RETURNING seq"
        [[last]] = await self.fetch(sql, count=count)
        return range(last + 1 - count, last + 1)

    async def lock_account(self, account: int) -> None:
        """BEGIN IMMEDIATE has locked them all."""

    async def try_lock_account(self, account: int) -> bool:
        return True

    def nodes_containing(self, text: str, sample: str) -> tuple[str, dict[str, Any]]:
        source = "nodes n"
        trigrams = rarest_trigrams((text[start : start + 3] for start in range(len(text) - 2)), sample)
        if trigrams:
            source = "nodes_search(:trigrams) AS found CROSS JOIN nodes n ON n.id = found.rowid"
        match = " ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in trigrams)
        return f"FROM {source} WHERE instr(n.search_text, :text) > 0", {"text": text, "trigrams": match}

    async def end_transaction(self) -> None:
        # Queued behind a statement that a cancelled caller may have left running; a no-op after COMMIT.
        await self.connection.rollback()


class SqliteDriver:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.description = str(path)
        self.path = path
        self._file = path  # or the copy that is read in its place
        self._copied: list[tuple[int, int]] | None = None  # the original's last writes when that was made
        self._scratch = ExitStack()
        self._settings = settings
        self._idle: list[SqliteSession] = []
        self._sessions: list[SqliteSession] = []
        self._readers = asyncio.Semaphore(settings.read_connections)
        self._write_lock = asyncio.Lock()
        self._locked_out_at = math.inf  # when a BEGIN that still waits counts as kept out by another process

    def is_serving_writes_in_turn(self) -> bool:
        return monotonic() < self._locked_out_at

    def is_outdated(self) -> bool:
        return self._copied is not None and self._copied != _last_writes(self.path)

    async def open(self) -> None:
        await self._open(self._migrate, (_WAL, *_WRITER_PRAGMAS))

    async def open_to_read(self) -> None:
        await self._open(self._copy_unless_usable, _WRITER_PRAGMAS)  # a dry run needs the writer

    async def _open(self, prepare: Callable[[], None], pragmas: Sequence[str]) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_VERSION:
            raise CannotStart(f"SQLite 3.35 or later is needed; this Python has {sqlite3.sqlite_version}")
        try:
            await asyncio.to_thread(prepare)
            self._writer = await self._connect(pragmas)
        except (sqlite3.Error, OSError, Unavailable) as error:
            raise CannotStart(f"cannot open the database {self.path}: {error}") from error

    def _migrate(self) -> None:
        # Opened by hand first: SQLite's own message does not say why, and it opens a read-only file gladly.
        # Only a missing or unwritable file is tried, since closing any handle drops this process's locks.
        if not (self._file.is_file() and os.access(self._file, os.W_OK)):
            os.close(os.open(self._file, os.O_WRONLY | os.O_CREAT, _PRIVATE))
        timeout = self._settings.database_timeout_seconds
        connect = partial(sqlite3.connect, self._file, timeout=timeout, isolation_level=None)
        with closing(connect()) as connection:
            revision = _revision(connection)
        if not migrations.is_current(revision):
            from lineage_gql.repository.migrations.upgrading import upgrade_sqlite

            upgrade_sqlite(connect)

    def _copy_unless_usable(self) -> None:
        """Turn to a migrated private copy if the file is older, or if SQLite could not keep its log beside it."""
        with closing(self._connect_to_original()) as connection:
            revision = _revision(connection)
        if revision is None:
            raise migrations.NoDatabase(self.path)
        if migrations.is_current(revision) and _is_writable(self.path):
            return
        self._file = Path(self._scratch.enter_context(TemporaryDirectory(prefix="lineage-gql-"))) / "copy.db"
        self._file.touch(_PRIVATE)
        self._copied = _last_writes(self.path)
        self._copy_to(self._file)
        self._migrate()
        with closing(sqlite3.connect(self._file)) as connection:
            connection.execute(f"PRAGMA {_WAL}")

    def _connect_to_original(self) -> sqlite3.Connection:
        """Connect in the way that changes no byte of the file, and leaves no log beside it."""
        if _log_of(self.path).exists():
            mode = "mode=ro"  # or the last connection to close would move the log into the file
        elif _is_writable(self.path):
            mode = "mode=rw"  # a read-only connection would make a log, and could not delete it
        else:
            mode = "immutable=1"  # needs no log, and takes no lock
        uri = f"{self.path.resolve().as_uri()}?{mode}"
        return sqlite3.connect(uri, uri=True, timeout=self._settings.database_timeout_seconds)

    def _copy_to(self, copy: Path) -> None:
        is_unlocked, before = not (_log_of(self.path).exists() or _is_writable(self.path)), _last_writes(self.path)
        with closing(self._connect_to_original()) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)  # in one step, so it is one moment of the database
            target.execute("PRAGMA journal_mode = DELETE")  # and one file
        if is_unlocked and _last_writes(self.path) != before:
            raise CannotStart(f"{self.path} was written to while it was being copied; try again")

    async def _connect(self, pragmas: Sequence[str]) -> SqliteSession:
        timeout = self._settings.database_timeout_seconds
        # No isolation level: the driver's own BEGIN comes too late to protect a read followed by a write.
        connection = await aiosqlite.connect(self._file, timeout=timeout, isolation_level=None)
        session = SqliteSession(connection)
        self._sessions.append(session)
        for pragma in pragmas:
            await self._set_pragma(session, pragma)
        return session

    async def _set_pragma(self, session: SqliteSession, pragma: str) -> None:
        # A change of journal mode does not wait for a lock, and replicas that start together contend.
        deadline = asyncio.get_running_loop().time() + self._settings.database_timeout_seconds
        while asyncio.get_running_loop().time() < deadline:
            with suppress(Unavailable):
                await session.fetch(f"PRAGMA {pragma}")
                return
            await asyncio.sleep(0.05)
        await session.fetch(f"PRAGMA {pragma}")

    def back_up(self, copy: Path) -> None:
        try:
            self._copy_to(copy)
        except sqlite3.Error as error:
            raise CannotStart(f"cannot back up {self.path}: {error}") from error

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.pop().connection.close()
        self._scratch.close()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[SqliteSession]:
        try:
            async with asyncio.timeout(self._settings.database_timeout_seconds):
                await self._readers.acquire()
        except TimeoutError:
            raise Unavailable("every database connection is busy") from None
        try:
            session = self._idle.pop() if self._idle else await self._connect(_READER_PRAGMAS)
            try:
                yield session
            finally:
                self._idle.append(session)
        finally:
            self._readers.release()

    @asynccontextmanager
    async def read_transaction(self) -> AsyncIterator[Session]:
        async with self.connection() as session:
            try:
                await session.fetch("BEGIN")
                yield session
            finally:
                await session.end_transaction()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        async with self._write_lock:
            try:
                self._locked_out_at = monotonic() + _LONGEST_FREE_BEGIN
                await self._writer.fetch("BEGIN IMMEDIATE")
                self._locked_out_at = math.inf
                yield self._writer
                await self._writer.fetch("COMMIT")
            except BaseException:
                await self._writer.end_transaction()
                raise


def _revision(connection: sqlite3.Connection) -> str | None:
    tables = connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [migrations.VERSION_TABLE]).fetchall()
    row = tables and connection.execute(migrations.READ_REVISION).fetchone()
    return str(row[0]) if row else None


def _log_of(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def _last_writes(path: Path) -> list[tuple[int, int]]:
    """Return the time and size of a database and of its log. Every commit changes one of them."""
    found = []
    for file in (path, _log_of(path)):
        with suppress(FileNotFoundError):
            status = file.stat()
            found.append((status.st_mtime_ns, status.st_size))
    return found
