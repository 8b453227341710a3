"""Encode an answer's long lists a few items at a time, so that neither their objects nor their JSON is ever whole."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

_ITEMS_IN_A_PIECE = 500  # few enough to stay in the processor's cache
_GAP = b"\0"  # marks a long list's place in the JSON, which never holds this byte unescaped


class LongList:
    """Stands for a list in an answer. Its items have been checked, so encoding them cannot fail."""

    def __init__(self, parts: list[Sequence[Any]]) -> None:
        self._parts = parts

    def encode_in_pieces(self) -> Iterator[bytes]:
        opening = b"["
        for part in self._parts:
            for start in range(0, len(part), _ITEMS_IN_A_PIECE):
                encoded = orjson.dumps(part[start : start + _ITEMS_IN_A_PIECE])
                without_brackets = memoryview(encoded)[1:-1]
                yield opening + without_brackets
                opening = b","
        yield b"]"


def encode(body: Any) -> Iterator[bytes]:
    """Yield the body's JSON, in one piece unless it has long lists."""
    long_lists: list[LongList] = []

    def leave_gap(long_list: LongList) -> orjson.Fragment:
        long_lists.append(long_list)
        return orjson.Fragment(_GAP)

    first, *rest = orjson.dumps(body, leave_gap).split(_GAP)
    yield first
    for long_list, after in zip(long_lists, rest, strict=True):
        yield from long_list.encode_in_pieces()
        yield after
