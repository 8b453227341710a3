"""The column mappings of edges, read a few edges at a time."""

from collections.abc import AsyncIterator, Iterable

from lineage_gql.model.columnar import chunks
from lineage_gql.model.expiry import Basis
from lineage_gql.model.kinds import EdgeType
from lineage_gql.repository.drivers.session import JsonText
from lineage_gql.repository.reading.column_links import placeholder_or
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import (
    EDGE_COLUMNS,
    EDGES,
    OUTPUT_COLUMNS,
    Visible,
    live_if_shown,
    same_producer,
)
from lineage_gql.repository.rows import SAME_CLAIM, EdgeKey, MappingsRow

GIVEN_EDGES = "FROM ROWS(:keys, source_id bigint, destination_id bigint, edge_type smallint) AS given"
IS_GIVEN = "e.source_id = given.source_id AND e.destination_id = given.destination_id AND e.edge_type = given.edge_type"
EDGES_AT_ONCE = 1000


async def claimed_mappings(
    view: ReadView, edges: Iterable[EdgeKey], with_placeholders: bool = False
) -> AsyncIterator[MappingsRow]:
    """Yield the mappings of each live claim that has some. Those of one edge come in the order of their producers."""
    visible = view.visible
    source = f"{GIVEN_EDGES} {visible.join_live(EDGES, IS_GIVEN)}"
    mappings = JsonText(claim_mappings(visible, with_placeholders))
    select = ["e.source_id", "e.destination_id", "e.edge_type", "e.producer_id", mappings]
    for chunk in chunks(edges, EDGES_AT_ONCE):
        for row in sorted(await view.named_rows(MappingsRow, select, source, chunk)):
            if row.mappings:
                yield row


def claim_mappings(visible: Visible, with_placeholders: bool = False) -> str:
    """Return SQL for the text that `parse_mappings` reads, given the claim `e`. See `column_links` for placeholders.

    A job's input leaves out what fed an output that has lapsed. A dropped output may be one that each run makes anew.
    """
    to_output = visible.from_stored(
        EDGES.called("fed"),
        f"""fed.source_id = o.job_id AND fed.destination_id = o.output_id AND fed.edge_type = {EdgeType.MODIFIES}
        AND {same_producer("fed", "o")}""",
    )
    # Where several names lie on the output, it has lapsed only once all have.
    has_lapsed = f"min(CASE WHEN fed.basis = {Basis.DEFAULT} AND NOT {live_if_shown('fed')} THEN 1 ELSE 0 END)"
    by_output = visible.from_stored(
        OUTPUT_COLUMNS,
        f"""o.source_id = e.source_id AND o.job_id = e.destination_id AND o.producer_id = e.producer_id
        AND coalesce((SELECT {has_lapsed} {to_output}), 0) = 0""",
    )
    own = f"(SELECT c.mappings {visible.from_stored(EDGE_COLUMNS, SAME_CLAIM)})"
    if with_placeholders:
        own = placeholder_or(own)
        by_output = f"FROM (SELECT {placeholder_or('o.mappings', 'o.output_id')} AS mappings {by_output}) AS o"
    return f"""CASE WHEN e.edge_type = {EdgeType.IS_READ_BY}
        THEN coalesce({own}, '') || coalesce((SELECT AS_LINES(o.mappings) {by_output}), '') ELSE {own} END"""
