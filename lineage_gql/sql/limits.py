"""The time and memory that one statement may take, held by a timer that interrupts whatever is analysing it."""

import gc
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

import psutil

from lineage_gql.settings import Settings, variable
from lineage_gql.sql.operations import Unreadable

_TICK_SECONDS = 0.02


class PastLimit(Unreadable):
    """A statement took more time or memory than it may."""


def too_slow(settings: Settings) -> str:
    return f"it takes over {settings.max_statement_seconds:g} s to analyse ({variable('max_statement_seconds')})"


def too_large(settings: Settings) -> str:
    most = settings.max_statement_memory_bytes
    return f"it takes over {most:,} bytes of memory to analyse ({variable('max_statement_memory_bytes')})"


class StatementLimit:
    """A block of work on one statement, which raises `PastLimit` if it goes too far while a `Watch` is on.

    The blocks inside it have limits of their own. `name` must be the same whenever the same input is analysed.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.seconds = 0.0
        self.first_memory: int | None = None  # measured at its first tick, since most statements end before one
        self.fault: str | None = None
        self._watch = _watch.get()

    def __enter__(self) -> None:
        if self._watch:
            self._watch.enter(self)

    def __exit__(self, *_: object) -> None:
        if self._watch:
            self._watch.leave()
        if self.fault:  # also where the block caught the interruption, and so may have half a result
            raise PastLimit(self.fault)


class Watch:
    """Charges the processor's time and the growth of memory to the innermost `StatementLimit`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open: list[StatementLimit] = []
        self._last_tick = time.process_time()
        self._must_collect = False

    @contextmanager
    def on(self) -> Iterator[None]:
        """Hold statements to their limits. That takes a signal, which only a Unix process's main thread gets."""
        if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
            yield
            return
        token, handler = _watch.set(self), signal.signal(signal.SIGPROF, self._tick)
        signal.siginterrupt(signal.SIGPROF, False)  # a database's own system calls go on
        signal.setitimer(signal.ITIMER_PROF, _TICK_SECONDS, _TICK_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            # A last tick may still be on its way to another thread, and by default it would end the process.
            signal.signal(signal.SIGPROF, handler if callable(handler) else lambda *_: None)
            _watch.reset(token)

    def enter(self, statement: StatementLimit) -> None:
        if self._must_collect:  # sqlglot's trees have cycles, so the last statement's memory is not free yet
            self._must_collect = False
            gc.collect()
            self._last_tick = time.process_time()
        self._open.append(statement)
        self.report(statement)

    def leave(self) -> None:
        self._must_collect |= self._open.pop().fault is not None
        self.report(self._open[-1] if self._open else None)

    def report(self, statement: StatementLimit | None) -> None:
        """Tell whoever supervises this process that it is at this statement, and within its limits."""

    def _tick(self, _: int, frame: FrameType | None) -> None:
        if _is_in_watch(frame):  # the next tick makes up for this one
            return
        now = time.process_time()
        seconds, self._last_tick = now - self._last_tick, now
        if not self._open:
            return
        statement = self._open[-1]
        statement.seconds += seconds
        statement.fault = statement.fault or self._fault_of(statement)
        if statement.fault:
            raise PastLimit(statement.fault)
        self.report(statement)

    def _fault_of(self, statement: StatementLimit) -> str | None:
        memory = psutil.Process().memory_info().rss
        statement.first_memory = statement.first_memory or memory
        if memory - statement.first_memory > self.settings.max_statement_memory_bytes:
            return too_large(self.settings)
        return too_slow(self.settings) if statement.seconds > self.settings.max_statement_seconds else None


def _is_in_watch(frame: FrameType | None) -> bool:
    """Say whether the tick came while a block was being entered or left, or during another tick."""
    while frame and frame.f_code not in _BOOKKEEPING:
        frame = frame.f_back
    return frame is not None


_BOOKKEEPING = [StatementLimit.__enter__.__code__, StatementLimit.__exit__.__code__, Watch._tick.__code__]
_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)
