"""Breadth-first walks, a level at a time, so the cost follows the answer and never the number of paths."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol


class Level(NamedTuple):
    """What one step finds of some nodes."""

    live: list[int]  # those of the nodes that are live
    neighbours: list[int]  # their neighbours, which may not be


class Neighbourhood(Protocol):
    """The graph in one direction."""

    async def step(self, keys: list[int]) -> Level: ...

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
    """Find every node on any route. Only the smaller side is walked whole: a hub at one end costs little."""
    below_source, above_destination = sides = _Side(source, down), _Side(destination, up)
    while True:
        cheaper = min(sides, key=lambda side: side.cost)
        if not await cheaper.advance():
            break
    other = above_destination if cheaper is below_source else below_source
    return (await walk([other.root], Within(other.graph, cheaper.reached))).depths


class _Side:
    """One end of a search from both ends."""

    def __init__(self, root: int, graph: Neighbourhood) -> None:
        self.root = root
        self.graph = graph
        self.reached: set[int] = set()
        self._seen = {root}
        self._frontier = [root]

    @property
    def cost(self) -> int:
        return len(self._seen)

    async def advance(self) -> bool:
        """Walk one more level, and say whether there was one."""
        if not self._frontier:
            return False
        live, self._frontier = await _advance(self.graph, self._frontier, self._seen)
        self.reached.update(live)
        return True


def descendants(starts: Collection[int], children: Mapping[int, Sequence[int]]) -> set[int]:
    """Return the starts and all below them, in a graph that is already in memory."""
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(children.get(pending.pop(), ())) - found
        found |= new
        pending.extend(new)
    return found


def walk_in_memory(roots: Collection[int], children: Mapping[int, Sequence[int]], max_depth: int | None = None) -> Walk:
    """Walk a graph that is already loaded."""
    depths: dict[int, int] = {}
    frontier = set(roots)
    depth = 0
    while frontier and (max_depth is None or depth <= max_depth):
        depths.update(dict.fromkeys(sorted(frontier), depth))
        frontier = {child for key in frontier for child in children[key] if child not in depths}
        depth += 1
    return Walk(depths, is_cut=bool(frontier))


async def _advance(graph: Neighbourhood, frontier: list[int], seen: set[int]) -> Level:
    """Take a step, and keep only the neighbours that are new."""
    level = await graph.step(frontier)
    new = set(level.neighbours) - seen
    seen |= new
    return Level(sorted(level.live), sorted(new))


class Within(NamedTuple):
    """The part of a graph that some nodes make."""

    graph: Neighbourhood
    allowed: Collection[int]

    async def step(self, keys: list[int]) -> Level:
        return await self.graph.step([key for key in keys if key in self.allowed])

    async def any_live(self, keys: list[int]) -> bool:
        return await self.graph.any_live([key for key in keys if key in self.allowed])
