"""The column mappings of edges, read a few edges at a time and kept as they are stored."""

import json
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import starmap
from operator import itemgetter
from typing import Any

import orjson

from lineage_gql.graph.hops import Wanted
from lineage_gql.model.columnar import Columnar, Groups, Mapped
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping, distinct_mappings
from lineage_gql.model.expiry import Basis
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGE_COLUMNS, EDGES, OUTPUT_COLUMNS, Visible, live
from lineage_gql.repository.rows import SAME_CLAIM, EdgeKey, MappingsRow, mapping_lines, parse_mappings

GIVEN_EDGES = "FROM ROWS(:keys, source_id bigint, destination_id bigint, edge_type smallint) AS given"
IS_GIVEN = "e.source_id = given.source_id AND e.destination_id = given.destination_id AND e.edge_type = given.edge_type"
EDGES_AT_ONCE = 1000

# These loops meet every mapping on a walk, so they read the stored rows by position.
_NEAR_COLUMN = {Direction.DOWNSTREAM: 0, Direction.UPSTREAM: 1}
_PAIR = itemgetter(0, 1)
_SHORTEST_SEARCHED = 4000  # characters
_HAS_PUNCTUATION = re.compile(r'^[,\]]|"').search
_DECODER = json.JSONDecoder()  # which, unlike orjson, stops at the end of a value
_WILDCARDS = Wanted(frozenset([ANY_COLUMN]))


class StoredMappings:
    """An edge's mappings as `parse_mappings` reads them, which takes a fifth of the room that they do."""

    __slots__ = ("_stored",)

    def __init__(self, stored: str | None) -> None:
        self._stored = stored or ""

    def __iter__(self) -> Iterator[ColumnMapping]:
        return iter(parse_mappings(self._stored))

    def near_names(self, direction: Direction) -> list[str]:
        near = _NEAR_COLUMN[direction]
        rows = (row for line in mapping_lines(self._stored) for row in orjson.loads(line) if row[near] is not None)
        return [row[near] for row in rows if row[near] != ANY_COLUMN or not ColumnMapping(*row).is_wildcard]

    def wildcards(self) -> list[ColumnMapping]:
        return [mapping for mapping in self.starting_at(_WILDCARDS, Direction.DOWNSTREAM) if mapping.is_wildcard]

    def starting_at(self, wanted: Wanted, direction: Direction) -> list[ColumnMapping]:
        near, (names, beginnings), lines = _NEAR_COLUMN[direction], wanted, mapping_lines(self._stored)
        found = [
            ColumnMapping(*row)
            for line in lines
            for row in _candidates(line, wanted, direction)
            if row[near] is None or (name := row[near].lower()) in names or name.startswith(beginnings)
        ]
        return distinct_mappings(found) if len(lines) > 1 else found


def _candidates(line: str, wanted: Wanted, direction: Direction) -> list[Any]:
    """Decode the rows of a list that may be wanted. In a long one, finding them as text is far cheaper than all."""
    is_searchable = direction is Direction.DOWNSTREAM and len(line) >= _SHORTEST_SEARCHED and line.isascii()
    if not is_searchable or "\\" in line or any(map(_HAS_PUNCTUATION, wanted.names)):
        rows: list[Any] = orjson.loads(line)
        return rows
    # With no escape, each quote begins or ends a name. And no wanted name can pass for what follows one.
    lower, starts = line.lower(), []
    for opening in (*(f'["{name}"' for name in wanted.names), *(f'["{text}' for text in wanted.beginnings)):
        start = lower.find(opening)
        while start >= 0:
            starts.append(start)
            start = lower.find(opening, start + 1)
    return [_DECODER.raw_decode(line, start)[0] for start in sorted(set(starts))]


async def mappings_by_column(view: ReadView, edges: Sequence[EdgeKey]) -> Groups[ColumnMapping]:
    """Return the union of the mappings of each edge's live claims, with no object made for each."""
    lines: dict[EdgeKey, list[str]] = {edge: [] for edge in edges}
    async for claim in claimed_mappings(view, lines):
        lines[claim.source_id, claim.destination_id, claim.edge_type] += mapping_lines(claim.mappings)
    rows: list[Sequence[str | None]] = []
    lengths = []
    for edge in edges:
        own = _united(lines[edge])
        rows += own
        lengths.append(len(own))
        await view.pace(len(own))
    columns = [Mapped(itemgetter(place), rows) for place in range(3)]
    return Groups(Columnar(ColumnMapping, *columns, Mapped(lambda row: ColumnMapping(*row).binding, rows)), lengths)


def _united(lines: list[str]) -> Sequence[Sequence[str | None]]:
    rows = [row for line in lines for row in orjson.loads(line)]
    if len(lines) > 1 and len(set(map(_PAIR, rows))) < len(rows):
        return distinct_mappings(starmap(ColumnMapping, rows))
    return rows


async def claimed_mappings(view: ReadView, edges: Iterable[EdgeKey]) -> AsyncIterator[MappingsRow]:
    """Yield the mappings of each live claim that has some. Those of one edge come in the order of their producers."""
    visible = view.visible
    source = f"{GIVEN_EDGES} {visible.join_live(EDGES, IS_GIVEN)}"
    select = ["e.source_id", "e.destination_id", "e.edge_type", "e.producer_id", claim_mappings(visible)]
    for chunk in chunks(edges, EDGES_AT_ONCE):
        for row in sorted(await view.named_rows(MappingsRow, select, source, chunk)):
            if row.mappings:
                yield row


def claim_mappings(visible: Visible) -> str:
    """Return SQL for the text that `parse_mappings` reads, given the claim `e`.

    A job's input leaves out what fed an output that has lapsed. A dropped output may be one that each run makes anew.
    """
    lapsed_output = visible.from_stored(
        EDGES.called("fed"),
        f"""fed.source_id = o.job_id AND fed.destination_id = o.output_id AND fed.edge_type = {EdgeType.MODIFIES}
        AND fed.producer_id = o.producer_id AND fed.basis = {Basis.DEFAULT} AND NOT {live("fed")}""",
    )
    by_output = visible.from_stored(
        OUTPUT_COLUMNS,
        f"""o.source_id = e.source_id AND o.job_id = e.destination_id AND o.producer_id = e.producer_id
        AND (SELECT 1 {lapsed_output}) IS NULL""",
    )
    own = f"(SELECT c.mappings {visible.from_stored(EDGE_COLUMNS, SAME_CLAIM)})"
    return f"""CASE WHEN e.edge_type = {EdgeType.IS_READ_BY}
        THEN coalesce({own}, '') || coalesce((SELECT AS_LINES(o.mappings) {by_output}), '') ELSE {own} END"""
