"""Check the columns that a question names: how their asset spells them, and whether they are unknown or gone."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from lineage_gql.errors import NotFound, quoted
from lineage_gql.graph.column_names import AskedColumn, MatchedColumn, match_columns
from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.impact.downstream import Downstream
from lineage_gql.impact.findings import Change
from lineage_gql.impact.gone import Asked, find_gone
from lineage_gql.impact.unjudged import Unjudged
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import UnjudgedKind
from lineage_gql.repository import Repository


class Doubts(NamedTuple):
    warnings: list[str]
    unknown_columns: list[str]
    with_unknown_columns: set[int]  # their assets
    unjudged: list[Unjudged]


async def check_names(
    repository: Repository,
    changes: Sequence[Change],
    fields: Sequence[str] | None,  # under which to refuse each change's unknown columns. None: only warn of them
    below: Downstream,
    upstream: ColumnGraph,
    settled: Collection[int],
) -> tuple[list[Change], Doubts]:
    """Return the changes with their columns as the assets spell them, and what is in doubt."""
    dropped = await find_gone(repository, changes)
    gone, since = {one: found.reason for one, found in dropped.items()}, dict(dropped.values())
    asked = [[AskedColumn(asset, name) for asset in c.assets for name in c.columns or ()] for c in changes]
    matched = match_columns(list(chain(*asked)), below.graph, upstream)
    spelled, doubts = [], Doubts([], [], set(), [])
    for index, change in enumerate(changes):
        names, absent = list[str](), list[str]()
        gaps = [(UnjudgedKind.GONE, why, asset) for asset in change.assets if (why := gone.get(Asked(asset, None)))]
        doubts.warnings.extend(why for _, why, _ in gaps)
        for asset, name in asked[index]:
            column, why_gone = await anext(matched), gone.get(Asked(asset, name))
            if fields:
                (column._replace(doubt=why_gone) if why_gone else column).require(fields[index])
            names += column.names
            absent += column.names if column.refusal is NotFound and not change.is_sure else ()
            if column.is_unknown:
                doubts.unknown_columns.extend(column.names)
                doubts.with_unknown_columns.add(asset.key)
            doubts.warnings.extend(filter(None, [why_gone or column.doubt]))
            has_open_readers = not settled or bool(below.children[asset.key])
            if gap := _gap(asset, column, why_gone, has_open_readers):
                gaps.append((*gap, asset))
        if change.change_type.can_break:
            doubts.unjudged.extend(Unjudged(kind, why, [index], asset, since.get(why)) for kind, why, asset in gaps)
        spelled.append(change._replace(columns=names or None, unknown_columns=absent))
    return spelled, doubts


def _gap(
    asset: Node, column: MatchedColumn, why_gone: str | None, has_open_readers: bool
) -> tuple[UnjudgedKind, str] | None:
    """Say why a change to a column is not judged. One that may well exist is, if the caller has judged every reader."""
    if why_gone:
        return UnjudgedKind.GONE, why_gone
    if column.doubt and column.is_unknown and (has_open_readers or column.refusal is NotFound):
        return UnjudgedKind.UNKNOWN_COLUMN, column.doubt
    if column.is_only_mapped and has_open_readers:
        name = quoted(column.names[0])
        return (
            UnjudgedKind.GONE,
            f"{asset.object_id} does not declare {name}, which may be gone: only a mapping names it",
        )
    return None
