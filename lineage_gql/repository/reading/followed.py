"""The edges that a walk has read, kept so that listing them takes no second query."""

import asyncio
from array import array
from collections.abc import Sequence
from itertools import compress

EdgeKeyColumns = tuple[list[int], list[int], list[int]]  # one end, the other end and the edge type


class Followed:
    """The live claims out of every live node that the walk stood on, in its order."""

    def __init__(self) -> None:
        self._levels: list[list[array[int]]] = []

    def add_level(self, columns: Sequence[list[int]]) -> None:
        """Near ends, far ends and edge types."""
        self._levels.append([array("q", column) for column in columns])

    async def into(self, far_ends: set[int]) -> EdgeKeyColumns:
        """The edges that lead to these nodes, each once however many producers claim it."""
        edges: EdgeKeyColumns = ([], [], [])
        for level in self._levels:
            is_wanted = list(map(far_ends.__contains__, level[1]))
            wanted = _distinct([list(compress(column, is_wanted)) for column in level])
            for whole, part in zip(edges, wanted, strict=True):
                whole += part
            await asyncio.sleep(0)
        return edges


def _distinct(columns: Sequence[Sequence[int]]) -> Sequence[Sequence[int]]:
    # Different hashes prove that no row repeats, at a fraction of the cost of keeping a tuple for each.
    if len(set(map(hash, zip(*columns, strict=True)))) == len(columns[0]):
        return columns
    return list(zip(*dict.fromkeys(zip(*columns, strict=True)), strict=True))
