"""How an edge differs from itself a turn earlier."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineage_gql.history.timeline import Difference, Turn
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import LineageChangeKind as Kind
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.rows import EdgeRow, GraphRow, MappingsRow, OutputMappingsRow, parse_mappings


class EdgeState(NamedTuple):
    is_live: bool
    mappings: frozenset[str]  # of each live claim, as they are stored


def edge_state(rows: Iterable[GraphRow], now: int) -> EdgeState:
    standing = list(rows)
    claimants = {row.producer_id for row in standing if isinstance(row, EdgeRow) and is_live(row, now)}
    mappings = (row.mappings for row in standing if isinstance(row, MappingsRow) and row.producer_id in claimants)
    return EdgeState(bool(claimants), frozenset(mappings))


def output_state(rows: Iterable[GraphRow], now: int) -> EdgeState:
    """Return what a job's input feeds one output with."""
    mappings = frozenset(row.mappings for row in rows if isinstance(row, OutputMappingsRow))
    return EdgeState(bool(mappings), mappings)


def edge_differences(turn: Turn[EdgeState]) -> Iterator[Difference]:
    if turn.after.is_live and not turn.before.is_live:
        yield Difference(Kind.EDGE_ADDED, "now reads {source}")
    elif turn.before.is_live and not turn.after.is_live:
        if turn.commit:
            yield Difference(Kind.EDGE_REMOVED, "no longer reads {source}")
        else:
            yield Difference(Kind.EDGE_LAPSED, "has not been said to read {source} for so long that the edge expired")
    else:
        yield from mapping_differences(turn)


def mapping_differences(turn: Turn[EdgeState]) -> Iterator[Difference]:
    if not (turn.before.is_live and turn.after.is_live) or turn.before == turn.after:
        return
    old, new = ({m for stored in state.mappings for m in parse_mappings(stored)} for state in (turn.before, turn.after))
    if changed := old ^ new:
        lines = [*sorted(f"-{_in_words(m)}" for m in old - new), *sorted(f"+{_in_words(m)}" for m in new - old)]
        yield Difference(
            Kind.MAPPINGS_CHANGED,
            "uses the columns of {source} differently",
            diff="\n".join(lines),
            columns=_named(mapping.destination_column for mapping in changed),
            source_columns=_named(mapping.source_column for mapping in changed),
        )


def _named(columns: Iterable[str | None]) -> set[str] | None:
    """Return the columns in lower case, or None if one of them stands for all."""
    names = {(column or ANY_COLUMN).lower() for column in columns}
    return None if any(name.endswith(ANY_COLUMN) for name in names) else names


def _in_words(mapping: ColumnMapping) -> str:
    return f"{mapping.source_column} > {mapping.destination_column or '(rows)'} ({mapping.transformation})"
