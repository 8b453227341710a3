"""Printing for people, and progress. Names come from users, so nothing in them is markup or a control code."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TextIO, TypeVar

from lineage_gql.model.text import plain

T = TypeVar("T")

ERROR_EXIT = 2

_SECONDS_BETWEEN_LINES = 10
_JSON_TOKENS_IN_A_PIECE = 4096


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def short_time(text: str) -> str:
    """Shorten a time, as GraphQL gives it, to the second."""
    return f"{text[:19].replace('T', ' ')} UTC"


def offer(text: str, stream: TextIO) -> None:
    """Write to a reader that may have left, as `head` does. That would exit 1, which means "it has an impact"."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def json_pieces(value: object) -> Iterator[str]:
    """Yield a value's JSON and a line end."""
    tokens = json.JSONEncoder(indent=2).iterencode(value)
    while piece := "".join(islice(tokens, _JSON_TOKENS_IN_A_PIECE)):
        yield piece
    yield "\n"


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def table_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Never wrapped or cut, so that ids can be copied and lines searched."""
    lines = [header, *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n".join(table_lines(header, rows)))


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show progress on standard error: a spinner on a terminal, and a line now and then in a log."""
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
