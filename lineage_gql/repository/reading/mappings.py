"""The column mappings of edges, read a few edges at a time and kept as they are stored."""

from collections.abc import AsyncIterator, Container, Iterable, Iterator

import orjson

from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import Direction
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGE_COLUMNS, EDGES
from lineage_gql.repository.rows import SAME_CLAIM, EdgeKey, MappingsRow, parse_mappings, prefixed

GIVEN_EDGES = "FROM ROWS(:keys, source_id bigint, destination_id bigint, edge_type smallint) AS given"
IS_GIVEN = "e.source_id = given.source_id AND e.destination_id = given.destination_id AND e.edge_type = given.edge_type"
EDGES_AT_ONCE = 1000

# These loops meet every mapping on a walk, so they read the stored rows by position.
_NEAR_COLUMN = {Direction.DOWNSTREAM: 0, Direction.UPSTREAM: 1}


class StoredMappings:
    """An edge's mappings as their JSON, which takes a fifth of the room that they do."""

    def __init__(self, stored: str | None) -> None:
        self._stored = stored or "[]"

    def __iter__(self) -> Iterator[ColumnMapping]:
        return iter(parse_mappings(self._stored))

    def near_names(self, direction: Direction) -> list[str]:
        near = _NEAR_COLUMN[direction]
        names = [row[near] for row in orjson.loads(self._stored)]
        if ANY_COLUMN in names:
            names = [name for name, m in zip(names, self, strict=True) if name != ANY_COLUMN or not m.is_wildcard]
        return [name for name in names if name is not None]

    def wildcards(self) -> list[ColumnMapping]:
        return [mapping for mapping in self.starting_at({ANY_COLUMN}, Direction.DOWNSTREAM) if mapping.is_wildcard]

    def starting_at(self, names: Container[str | None], direction: Direction) -> list[ColumnMapping]:
        near = _NEAR_COLUMN[direction]
        return [ColumnMapping(*row) for row in orjson.loads(self._stored) if row[near] in names]


async def claimed_mappings(view: ReadView, edges: Iterable[EdgeKey]) -> AsyncIterator[MappingsRow]:
    """Yield the mappings of each live claim that has some. Those of one edge come in the order of their producers."""
    visible = view.visible
    source = f"{GIVEN_EDGES} {visible.join_live(EDGES, IS_GIVEN)} {visible.join_stored(EDGE_COLUMNS, SAME_CLAIM)}"
    for chunk in chunks(edges, EDGES_AT_ONCE):
        for row in sorted(await view.named_rows(MappingsRow, prefixed("c", MappingsRow._fields), source, chunk)):
            yield row
