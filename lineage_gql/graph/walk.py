"""Walks of the stored graph, or of a part in memory. Their cost follows the answer, never the number of paths."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Protocol, TypeVar

Key = TypeVar("Key", int, str)
Children = Mapping[int, Sequence[int]]  # a graph that is already in memory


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
    met_again: Collection[int] = ()  # a later step led back to them, as to some node of every ring


async def walk(roots: Collection[int], graph: Neighbourhood, max_depth: int | None = None) -> Walk:
    depths: dict[int, int] = {}
    seen = set(roots)
    frontier = sorted(seen)
    met_again: set[int] = set()
    depth = 0
    while frontier and (max_depth is None or depth <= max_depth):
        live, frontier, old = await _advance(graph, frontier, seen)
        met_again |= old
        depths.update(dict.fromkeys(live, depth))
        depth += 1
    return Walk(depths, bool(frontier) and await graph.any_live(frontier), met_again)


async def between(source: int, destination: int, down: Neighbourhood, up: Neighbourhood) -> Collection[int]:
    """Find every node on any route. Only the smaller side is walked whole: a hub at one end costs little."""
    below_source, above_destination = sides = _Side(source, down), _Side(destination, up)
    while True:
        cheaper = min(sides, key=lambda side: len(side.seen))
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
        self.seen = {root}
        self._frontier = [root]

    async def advance(self) -> bool:
        """Walk one more level, and say whether there was one."""
        if not self._frontier:
            return False
        live, self._frontier, _ = await _advance(self.graph, self._frontier, self.seen)
        self.reached.update(live)
        return True


async def _advance(graph: Neighbourhood, frontier: list[int], seen: set[int]) -> tuple[list[int], list[int], set[int]]:
    """Take a step. Return the live nodes, their neighbours that are new, and those that were seen before."""
    level = await graph.step(frontier)
    neighbours = set(level.neighbours)
    old = neighbours & seen
    seen |= neighbours
    return sorted(level.live), sorted(neighbours - old), old


class Within(NamedTuple):
    """The part of a graph that some nodes make."""

    graph: Neighbourhood
    allowed: Collection[int]

    async def step(self, keys: list[int]) -> Level:
        return await self.graph.step([key for key in keys if key in self.allowed])

    async def any_live(self, keys: list[int]) -> bool:
        return await self.graph.any_live([key for key in keys if key in self.allowed])


def children_among(reached: Iterable[int], edges: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    """Put what a walk reached into memory. The edges that lead out of it are left out."""
    children: dict[int, list[int]] = {key: [] for key in reached}
    for parent, child in edges:
        if child in children:
            children[parent].append(child)
    return children


def descendants(starts: Collection[int], children: Children) -> set[int]:
    """Return the starts and all below them."""
    found = set(starts)
    level = set(found)
    while level:
        level = set(chain.from_iterable(filter(None, map(children.get, level)))) - found
        found |= level
    return found


def walk_in_memory(roots: Collection[int], children: Children, max_depth: int | None = None) -> Walk:
    depths: dict[int, int] = {}
    frontier = set(roots)
    depth = 0
    while frontier and (max_depth is None or depth <= max_depth):
        depths.update(dict.fromkeys(sorted(frontier), depth))
        frontier = {child for key in frontier for child in children[key] if child not in depths}
        depth += 1
    return Walk(depths, is_cut=bool(frontier))


def flood(starts: Mapping[int, int], children: Children) -> dict[int, int]:
    """Give each node the bits of the starts at or above it. Parents go first, so only a cycle visits a node twice."""
    order = parents_first(starts, children)
    rank = {node: place for place, node in enumerate(order)}
    reached = dict.fromkeys(order, 0) | dict(starts)
    pending = [(0, place) for place in range(len(order))]  # the round, and the node's rank
    is_pending = set(order)
    while pending:
        this_round, place = heapq.heappop(pending)
        node = order[place]
        is_pending.remove(node)
        for child in children[node]:
            if reached[node] & ~reached[child]:
                reached[child] |= reached[node]
                if child not in is_pending:
                    is_pending.add(child)
                    heapq.heappush(pending, (this_round if rank[child] > place else this_round + 1, rank[child]))
    return reached


def parents_first(starts: Iterable[Key], children: Mapping[Key, Iterable[Key]]) -> list[Key]:
    """Order the starts and all below them so that, outside a cycle, each node comes before its children."""
    finished: list[Key] = []
    seen: set[Key] = set()
    stack: list[tuple[Key | None, Iterator[Key]]] = [(None, iter(starts))]
    while stack:
        node, unvisited = stack[-1]
        child = next((key for key in unvisited if key not in seen), None)
        if child is not None:
            seen.add(child)
            stack.append((child, iter(children[child])))
            continue
        stack.pop()
        if node is not None:
            finished.append(node)
    return finished[::-1]


def hops_from_another_root(roots: Collection[int], children: Children) -> dict[int, int]:
    """Return the fewest hops to each root that lies below another. A node need only pass on its two nearest."""
    nearest = {root: [root] for root in roots}
    found = {}
    queue = [(root, root, 0) for root in roots]
    for node, origin, hops in queue:
        for child in children[node]:
            origins = nearest.setdefault(child, [])
            if len(origins) < 2 and origin not in origins:
                origins.append(origin)
                queue.append((child, origin, hops + 1))
                if child in roots:
                    found[child] = hops + 1
    return found
