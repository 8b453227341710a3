"""A heading that passes through the nodes that rules collapse, as if edges led straight past them."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from lineage_gql.graph.walk import Level
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.model.rules import RuleSet
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.neighbours import Heading
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import EdgeKey


class CollapsingHeading(Heading):
    """Serves walks alone: its `hops` are those of the graph as it is stored."""

    def __init__(
        self, view: ReadView, nodes: Nodes, edges: Edges, direction: Direction, rules: RuleSet, kept: Collection[int]
    ) -> None:
        super().__init__(view, nodes, direction)
        self._edges = edges
        self._rules = rules
        self._is_collapsed = dict.fromkeys(kept, False)
        self._out_of: dict[int, list[tuple[int, int]]] = defaultdict(list)  # each edge's far end and type

    @property
    def collapsed(self) -> list[int]:
        return [key for key, is_collapsed in self._is_collapsed.items() if is_collapsed]

    async def step(self, keys: list[int]) -> Level:
        live, beyond = await self._read(keys)
        while beyond:
            _, beyond = await self._read(beyond)
        edges = [(near, far, edge_type) for near in live for far, edge_type in self._past_collapsed(near)]
        near_ends, far_ends, edge_types = map(list, zip(*edges, strict=True)) if edges else ([], [], [])
        self.followed.add_level(near_ends, far_ends, edge_types)
        return Level(live, far_ends)

    async def _read(self, keys: list[int]) -> tuple[list[int], list[int]]:
        """Load the edges out of some nodes. Return the live ones, and the collapsed nodes that are met first now."""
        stored = self._edges.heading(self.direction)
        level = await stored.step(keys)
        for near, far, edge_type in zip(*await stored.followed.into(set(level.neighbours)), strict=True):
            self._out_of[near].append((far, edge_type))
        new = sorted({key for key in level.neighbours if key not in self._is_collapsed})
        known = await self._nodes.load(new)
        for key in new:
            self._is_collapsed[key] = self._rules.collapses(known[key])
            await self._view.pace(0)
        return level.live, [key for key in new if self._is_collapsed[key]]

    def _past_collapsed(self, near: int) -> Iterator[tuple[int, int]]:
        """Yield a node's own edges to listed nodes, and a bridge to each that only collapsed ones lead to."""
        seen = {near, *(far for far, _ in self._out_of[near])}
        yield from (edge for edge in self._out_of[near] if not self._is_collapsed[edge[0]])
        pending = sorted(key for key in seen if self._is_collapsed.get(key))
        while pending:
            through = pending.pop()
            self._view.spend(len(self._out_of[through]))
            for far, edge_type in self._out_of[through]:
                if far in seen:
                    continue
                seen.add(far)
                if self._is_collapsed[far]:
                    pending.append(far)
                else:
                    self._edges.bridges[self._key(near, far, EdgeType.IS_DOWNSTREAM)] = self._key(
                        through, far, edge_type
                    )
                    yield far, EdgeType.IS_DOWNSTREAM

    def _key(self, near: int, far: int, edge_type: int) -> EdgeKey:
        return (near, far, edge_type) if self.direction is Direction.DOWNSTREAM else (far, near, edge_type)
