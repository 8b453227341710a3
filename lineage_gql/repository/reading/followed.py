"""The edges that a walk has read, kept so that listing or rating them takes no second query."""

import asyncio
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple


class FollowedEdges(NamedTuple):
    """Edges as one list for each field."""

    near_ends: Sequence[int]
    far_ends: Sequence[int]
    edge_types: Sequence[int]


class Followed:
    """The live claims out of every live node that the walk stood on, in its order."""

    def __init__(self) -> None:
        self._levels: list[FollowedEdges] = []
        # The near and far end of each claim that expired by default, if the heading notes them.
        self.lapsed: list[tuple[int, int]] = []

    def add_level(self, near_ends: list[int], far_ends: list[int], edge_types: list[int]) -> None:
        self._levels.append(FollowedEdges(array("q", near_ends), array("q", far_ends), array("q", edge_types)))

    def add_lapsed(self, near_ends: Iterable[int], far_ends: Iterable[int]) -> None:
        self.lapsed += zip(near_ends, far_ends, strict=True)

    def ends(self) -> Iterator[tuple[int, int]]:
        """Return the near and the far end of each live claim."""
        return chain.from_iterable(zip(level.near_ends, level.far_ends, strict=True) for level in self._levels)

    def ends_of_type(self, edge_type: int) -> set[tuple[int, int]]:
        """Return the near and the far end of each live edge of one type."""
        levels = (level for level in self._levels if edge_type in level.edge_types)
        edges = chain.from_iterable(zip(*level, strict=True) for level in levels)
        return {(near, far) for near, far, its_type in edges if its_type == edge_type}

    async def into(self, far_ends: set[int]) -> FollowedEdges:
        """Return the edges that lead to these nodes, each once however many producers claim it."""
        columns: list[list[int]] = [[] for _ in FollowedEdges._fields]
        for level in self._levels:
            is_wanted = list(map(far_ends.__contains__, level.far_ends))
            wanted = _distinct(FollowedEdges._make(list(compress(column, is_wanted)) for column in level))
            for whole, part in zip(columns, wanted, strict=True):
                whole += part
            await asyncio.sleep(0)
        return FollowedEdges._make(columns)


def _distinct(edges: FollowedEdges) -> FollowedEdges:
    # Different hashes prove that no row repeats, at a fraction of the cost of keeping a tuple for each.
    if len(set(map(hash, zip(*edges, strict=True)))) == len(edges.near_ends):
        return edges
    distinct_rows = dict.fromkeys(zip(*edges, strict=True))
    return FollowedEdges._make(zip(*distinct_rows, strict=True))
