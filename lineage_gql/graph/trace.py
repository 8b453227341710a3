"""Where one column's data goes, or comes from."""

from collections import defaultdict
from typing import NamedTuple

from lineage_gql.graph.columns import ColumnGraph, Move, Place
from lineage_gql.graph.hops import Pace
from lineage_gql.model.kinds import ColumnRole


class Arrival(NamedTuple):
    depth: int
    transformation: str


class Trace(NamedTuple):
    arrivals: dict[Place, Arrival]  # in order of depth; never the start
    moves: list[Move]
    untraced: list[int]  # neighbours on the way whose column lineage is missing or incomplete
    is_cut: bool
    roles: dict[Place, ColumnRole]
    unfollowed: list[Move]  # the steps whose roles were too weak


async def trace(
    start: Place, graph: ColumnGraph, max_depth: int | None = None, weakest: ColumnRole = ColumnRole.NAMED
) -> Trace:
    followed_roles = list(ColumnRole)[: list(ColumnRole).index(weakest) + 1]
    unfollowed: list[Move] = []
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
        if weakest is not ColumnRole.NAMED:
            unfollowed += [move for move in found if move.mapping.role not in followed_roles]
            found = [move for move in found if move.mapping.role in followed_roles]
        doubtful = {far for node in {place.node for place in frontier} for far in graph.untraced(node)}
        if is_past_limit:
            is_cut = not doubtful <= untraced
        else:
            untraced |= doubtful
        frontier = []
        for move in found:
            await graph.pace(0)
            is_new = move.far != start and move.far not in arrivals
            if is_new and is_past_limit:
                is_cut = True
                continue
            moves.append(move)
            if is_new:
                arrivals[move.far] = Arrival(depth, move.mapping.transformation)
                frontier.append(move.far)
    return Trace(arrivals, moves, sorted(untraced), is_cut, await _roles(start, moves, graph.pace), unfollowed)


async def _roles(start: Place, moves: list[Move], pace: Pace) -> dict[Place, ColumnRole]:
    """Give each place the role of its strongest route. A route is as strong as its weakest step."""
    moves_from: dict[Place, list[Move]] = defaultdict(list)
    for move in moves:
        moves_from[move.near].append(move)
    roles = {start: ColumnRole.VALUE}
    allowed = set()
    for role in ColumnRole:
        allowed.add(role)
        pending = list(roles)
        while pending:
            await pace(0)
            for move in moves_from[pending.pop()]:
                if move.far not in roles and move.mapping.role in allowed:
                    roles[move.far] = role
                    pending.append(move.far)
    return roles


def _order(move: Move) -> tuple[int, str, int, str, str]:
    return move.far.node, move.far.column or "", move.near.node, move.source_column, move.mapping.transformation
