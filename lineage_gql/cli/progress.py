"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def working(description: str) -> Iterator[None]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

        columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
            progress.add_task(description)
            yield
        return
    done, started = threading.Event(), time.monotonic()

    def report() -> None:
        while not done.wait(_SECONDS_BETWEEN_LINES):
            print(f"{description}... {time.monotonic() - started:.0f} s", file=sys.stderr)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def tracked(items: Sequence[T], description: str) -> Iterator[T]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, description, console=Console(stderr=True), transient=True)
    else:
        with working(f"{description} ({len(items):,})"):
            yield from items
