"""Where one column's data goes, or comes from."""

from typing import NamedTuple

from lineage_gql.graph.columns import ColumnGraph, Move, Place


class Arrival(NamedTuple):
    depth: int
    transformation: str


class Trace(NamedTuple):
    arrivals: dict[Place, Arrival]  # in order of depth; never the start
    moves: list[Move]
    untraced: list[int]  # neighbours on the way whose column lineage is missing or incomplete
    is_cut: bool


async def trace(start: Place, graph: ColumnGraph, max_depth: int | None = None) -> Trace:
    arrivals: dict[Place, Arrival] = {}
    moves: list[Move] = []
    untraced: set[int] = set()
    is_cut = False
    frontier = [start]
    depth = 0
    while frontier:
        depth += 1
        is_past_limit = max_depth is not None and depth > max_depth
        found = sorted(await graph.moves(frontier), key=_order)
        doubtful = {hop.far for node in {p.node for p in frontier} for hop in graph.hops(node) if not hop.is_complete}
        if is_past_limit:
            is_cut = not doubtful <= untraced
        else:
            untraced |= doubtful
        frontier = []
        for move in found:
            is_new = move.far != start and move.far not in arrivals
            if is_new and is_past_limit:
                is_cut = True
                continue
            moves.append(move)
            if is_new:
                arrivals[move.far] = Arrival(depth, move.transformation)
                frontier.append(move.far)
    return Trace(arrivals, moves, sorted(untraced), is_cut)


def _order(move: Move) -> tuple[int, str, int, str, str]:
    return move.far.node, move.far.column or "", move.near.node, move.source_column, move.transformation
