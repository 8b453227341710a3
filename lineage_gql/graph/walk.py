"""Breadth-first walks, a level at a time, so the cost follows the answer and never the number of paths."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol


class Neighbourhood(Protocol):
    """The graph in one direction."""

    async def step(self, keys: list[int]) -> tuple[Collection[int], Collection[int]]:
        """Those of the nodes that are live, and their neighbours, which may not be."""

    async def any_live(self, keys: list[int]) -> bool: ...


class Walk(NamedTuple):
    depths: dict[int, int]  # roots included, in order of depth and then of key
    is_cut: bool  # the depth limit left something out


async def walk(roots: Collection[int], graph: Neighbourhood, max_depth: int | None = None) -> Walk:
    depths: dict[int, int] = {}
    seen = set(roots)
    frontier = sorted(seen)
    depth = 0
    while frontier and (max_depth is None or depth <= max_depth):
        live, frontier = await _advance(graph, frontier, seen)
        depths.update(dict.fromkeys(live, depth))
        depth += 1
    return Walk(depths, is_cut=bool(frontier) and await graph.any_live(frontier))


async def between(source: int, destination: int, down: Neighbourhood, up: Neighbourhood) -> Collection[int]:
    """Every node on any route. Only the smaller side is walked whole: a hub at one end costs little."""
    sides = [_levels(source, down), _levels(destination, up)]
    reached: list[set[int]] = [set(), set()]
    cost = [1, 1]
    while level := await anext(sides[side := cost.index(min(cost))], None):
        reached[side].update(level[0])
        cost[side] += len(level[1])
    root, graph = (source, down) if side == 1 else (destination, up)
    return (await walk([root], Within(graph, reached[side]))).depths


def descendants(starts: Collection[int], children: Mapping[int, Sequence[int]]) -> set[int]:
    """The starts and all below them, in a graph that is already in memory."""
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(children.get(pending.pop(), ())) - found
        found |= new
        pending.extend(new)
    return found


async def _advance(graph: Neighbourhood, frontier: list[int], seen: set[int]) -> tuple[list[int], list[int]]:
    live, neighbours = await graph.step(frontier)
    new = set(neighbours) - seen
    seen |= new
    return sorted(live), sorted(new)


async def _levels(root: int, graph: Neighbourhood) -> AsyncIterator[tuple[list[int], list[int]]]:
    seen, frontier = {root}, [root]
    while frontier:
        live, frontier = await _advance(graph, frontier, seen)
        yield live, frontier


class Within(NamedTuple):
    """The part of a graph that some nodes make."""

    graph: Neighbourhood
    allowed: Collection[int]

    async def step(self, keys: list[int]) -> tuple[Collection[int], Collection[int]]:
        return await self.graph.step([key for key in keys if key in self.allowed])

    async def any_live(self, keys: list[int]) -> bool:
        return await self.graph.any_live([key for key in keys if key in self.allowed])
