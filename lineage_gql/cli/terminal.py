"""Printing for people. Names come from users, so nothing in them is read as markup or a control code."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TextIO

from lineage_gql.model.text import plain

ERROR_EXIT = 2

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


def json_text(value: object) -> str:
    return json.dumps(value, indent=2)


def json_pieces(value: object) -> Iterator[str]:
    """Yield a value's JSON and a line end. An iterable becomes a list only when its turn comes."""
    tokens = json.JSONEncoder(indent=2, default=list).iterencode(value)
    while piece := "".join(islice(tokens, _JSON_TOKENS_IN_A_PIECE)):
        yield piece
    yield "\n"


def print_json(value: object) -> None:
    print(json_text(value))


def table_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Never wrapped or cut, so that ids can be copied and lines searched."""
    lines = [header, *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n".join(table_lines(header, rows)))
