"""A seeded, warehouse-like graph, with regions whose downstream is the same at every size."""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

EDGES_A_NODE = 3
LONGEST_CHAIN = 26
WIDEST_FAN_OUT = 50_000
_TOPICS = ["orders", "customers", "payments", "sessions", "inventory", "shipments", "invoices", "campaigns"]
_LAYERS = ["raw", "stg", "int", "fct", "dim", "agg"]


class Edge(NamedTuple):
    source: int
    destination: int
    has_expired: bool = False
    has_columns: bool = False


class Graph:
    """Nodes are numbers. A region's root reaches exactly the region's size, and the rest of the graph feeds it."""

    def __init__(self, size: int, regions: list[int]) -> None:
        self.size = size
        self.roots: dict[int, int] = {}
        self._spans = []
        start = 0
        for region in regions:
            self.roots[region] = start
            self._spans.append(range(start, start + region + 1))
            start += region + 1
        self._rest = range(start, size)

    def edges(self) -> Iterator[Edge]:
        count = 0
        for span in [*self._spans, self._rest]:
            for edge in _layered(span):
                count += 1
                yield edge
        chance = random.Random(self.size)
        fed = chance.sample(range(self._rest.start), min(WIDEST_FAN_OUT, self._rest.start))
        yield from (Edge(self._rest[1], node) for node in fed)
        for _ in range(self.size * EDGES_A_NODE - count - len(fed)):
            yield Edge(_heavy_tailed(self._rest, chance), chance.randrange(self.size))

    def writing_order(self) -> list[int]:
        """Shuffled, so that a region's rows lie scattered through the tables and not side by side."""
        return random.Random(self.size).sample(range(self.size), self.size)


def object_id(node: int) -> str:
    return f"analytics_production:{_TOPICS[node % 8]}_domain_{node % 97}.{table_name(node)}"


def table_name(node: int) -> str:
    code = node * 2_654_435_761 % 2**32
    return f"{_LAYERS[node % 6]}_{_TOPICS[node // 8 % 8]}_{code:08x}_daily_snapshot"


def object_type(node: int) -> str:
    return "view" if node % 5 == 1 else "table"


def owner(node: int) -> str | None:
    return f"team-{node % 40}" if node % 3 == 0 else None


def _heavy_tailed(nodes: range, chance: random.Random) -> int:
    return nodes[int(len(nodes) * chance.random() ** 4)]


def _layered(span: range) -> Iterator[Edge]:
    chance = random.Random(len(span))
    size = len(span) - 1
    depth = min(LONGEST_CHAIN, max(2, round(size ** (1 / 3) * 1.2)))
    bounds = [span.start + 1 + size * layer // depth for layer in range(depth + 1)]
    layers = [span[:1], *map(range, bounds, bounds[1:])]
    for before, layer in pairwise(layers):
        for node in layer:
            has_columns = size <= 1000 or chance.random() < 0.1
            parents = {_heavy_tailed(before, chance), chance.choice(before)}
            if chance.random() < 0.7:
                parents.add(chance.choice(layer))
            yield from (Edge(parent, node, has_columns=has_columns) for parent in sorted(parents - {node}))
            if chance.random() < 0.06:
                other = chance.choice(span)
                if other < before.start:  # upwards: it closes a cycle, unless it has expired
                    yield Edge(node, other, has_expired=chance.random() < 0.7)
