"""Which of several changes reach a node."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

# A set of changes, with one bit for each, so that a walk carries thousands of them for the price of one.
Causes = int
Children = Mapping[int, Sequence[int]]


def positions(causes: Causes) -> Iterator[int]:
    """Yield the place of each change in the set, from the last to the first."""
    while causes:
        position = causes.bit_length() - 1
        causes ^= 1 << position
        yield position


def include(causes_by_node: dict[int, Causes], node: int, causes: Causes) -> None:
    causes_by_node[node] = causes_by_node.get(node, 0) | causes


def flood(starts: Mapping[int, Causes], children: Children) -> dict[int, Causes]:
    """Return the changes at or above each node. Parents go first, so only a cycle visits a node twice."""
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


def parents_first(starts: Iterable[int], children: Children) -> list[int]:
    """Order the starts and all below them so that, outside a cycle, each node comes before its children."""
    finished: list[int] = []
    seen: set[int] = set()
    stack: list[tuple[int | None, Iterator[int]]] = [(None, iter(starts))]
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
