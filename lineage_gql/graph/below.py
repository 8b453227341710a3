"""How much lies below every node of a graph, without a walk from each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

_BITS_IN_MEMORY = 1_600_000_000  # sets are bits of ints. A graph that needs more is counted in several passes
_GROUPED = -1

Sources = Mapping[int, Collection[int]]


class Below(NamedTuple):
    """In the order in which they rank an asset."""

    dashboards: int
    owners: int
    assets: int


def count_below(sources: Sources, dashboards: Collection[int], owners: Mapping[int, Sequence[str]]) -> dict[int, Below]:
    """Count the other nodes that each node feeds at any depth, the dashboards among them, and their owners."""
    groups = _cycles_from_the_bottom(sources)
    place_of = {node: place for place, group in enumerate(groups) for node in group}
    above = [{place_of[s] for node in group for s in sources[node]} - {place} for place, group in enumerate(groups)]
    owned = defaultdict(list)
    for node, names in owners.items():
        for name in names:
            owned[name].append(place_of[node])

    in_cycle = [len(group) > 1 for group in groups]
    assets = _count([(place,) for place in place_of.values()], above, in_cycle)
    boards = _count([(place,) for node, place in place_of.items() if node in dashboards], above, in_cycle)
    people = _count(list(owned.values()), above, in_cycle)
    below = {}
    for node, place in place_of.items():
        itself = in_cycle[place]  # a cycle's count includes each of its nodes
        below[node] = Below(boards[place] - (itself and node in dashboards), people[place], assets[place] - itself)
    return below


def _count(things: Sequence[Sequence[int]], above: Sequence[Iterable[int]], in_cycle: Sequence[bool]) -> list[int]:
    """Count for each group the things under it, and for a cycle its own too. A thing lies in the groups it lists."""
    counts = [0] * len(above)
    at_once = max(_BITS_IN_MEMORY // max(len(above), 1), 1)
    for first in range(0, len(things), at_once):
        reached, own = [0] * len(above), defaultdict(list)
        for bit, places in enumerate(things[first : first + at_once]):
            for place in places:
                own[place].append(bit)
        for place in range(min(own), len(above)):
            under = bits = reached[place]
            if place in own:
                for bit in own[place]:
                    bits |= 1 << bit
            elif not bits:
                continue
            reached[place] = 0
            counts[place] += (bits if in_cycle[place] else under).bit_count()
            for parent in above[place]:
                reached[parent] = reached[parent] | bits if reached[parent] else bits
    return counts


def _cycles_from_the_bottom(sources: Sources) -> list[list[int]]:
    """Group the nodes that feed one another, each group before all that feed it. This is the path-based algorithm."""
    groups: list[list[int]] = []
    ungrouped: list[int] = []
    place: dict[int, int] = {}  # in `ungrouped`
    beginnings: list[int] = []  # of the groups that may yet grow
    path: list[tuple[int | None, Iterator[int]]] = [(None, iter(sources))]
    while path:
        for node in path[-1][1]:
            if (known := place.get(node)) is None:
                place[node] = len(ungrouped)
                beginnings.append(len(ungrouped))
                ungrouped.append(node)
                path.append((node, iter(sources[node])))
                break
            while known != _GROUPED and beginnings[-1] > known:
                beginnings.pop()
        else:
            finished, _ = path.pop()
            if finished is not None and beginnings[-1] == place[finished]:
                groups.append(ungrouped[beginnings[-1] :])
                del ungrouped[beginnings.pop() :]
                for member in groups[-1]:
                    place[member] = _GROUPED
    return groups[::-1]
