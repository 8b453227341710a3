"""Column traces, as pages of names."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from lineage_gql.graph.column_names import AskedColumn, match_columns
from lineage_gql.graph.columns import ColumnGraph, Move, Place, Trace, trace
from lineage_gql.graph.restating import WithoutRestatements
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import ColumnRole, Direction
from lineage_gql.model.paging import Page, check_not_negative
from lineage_gql.model.tags import may_show_columns
from lineage_gql.model.text import check_name
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.blocked import blocked_warnings
from lineage_gql.repository.reading.late_sources import late_warnings


class ReachedColumn(NamedTuple):
    mcon: str
    object_id: str
    column_name: str | None
    depth: int
    transformation: str
    role: ColumnRole
    node: Node


class ColumnLink(NamedTuple):
    source: str
    source_column: str
    destination: str
    destination_column: str | None
    transformation: str
    role: ColumnRole
    source_node: Node
    destination_node: Node
    is_read: bool = False


class ColumnTrace(NamedTuple):
    root: Node
    root_column: str
    nodes: list[ReachedColumn]
    edges: list[ColumnLink]
    unfollowed: list[ColumnLink]
    total_nodes: int
    untraced_nodes: list[Node]
    warnings: list[str]
    has_next_page: bool
    truncated: bool

    @property
    def untraced(self) -> list[str]:
        return [node.mcon for node in self.untraced_nodes]


async def trace_page(
    repository: Repository,
    root: Node,
    column: str,
    direction: Direction,
    page: Page,
    max_depth: int | None = None,
    field: str = "column",
    weakest: ColumnRole = ColumnRole.NAMED,
) -> ColumnTrace:
    page = page.checked(repository.settings)
    check_not_negative(max_depth, "maxDepth")
    graph = column_graph(repository, direction)
    name, warnings = await _match_column(repository, graph, root, column, field)
    start = Place(root.key, name)
    found = await trace(start, graph, max_depth, weakest, partial(reads_among, repository, graph))

    reached = {root.key, *(place.node for place in found.arrivals)}
    warnings += await blocked_warnings(repository.view, repository.nodes, reached, direction)
    warnings += await late_warnings(repository.view, {*reached, *found.untraced})

    places = page.of(list(found.arrivals))
    on_page = {*places, *([start] if page.offset == 0 else [])}
    moves = [move for move in found.moves if move.far in on_page]
    unfollowed = [move for move in found.unfollowed if move.near in on_page]
    ends = (place.node for move in (*moves, *unfollowed) for place in (move.near, move.far))
    known = await repository.nodes.load([root.key, *found.untraced, *ends])
    return ColumnTrace(
        root=root,
        root_column=name,
        nodes=[
            ReachedColumn(node.mcon, node.object_id, place.column, *found.arrivals[place], found.roles[place], node)
            for place in places
            for node in [known[place.node]]
        ],
        edges=await _links(graph, moves, known, found.reads),
        unfollowed=await _links(graph, unfollowed, known),
        total_nodes=len(found.arrivals),
        untraced_nodes=[known[key] for key in found.untraced],
        warnings=warnings,
        has_next_page=page.end < len(found.arrivals),
        truncated=found.is_cut or len(places) < len(found.arrivals),
    )


async def whole_trace(repository: Repository, root: Node, column: str, direction: Direction) -> tuple[Trace, list[str]]:
    """Return a column's whole trace by keys, and the doubts about its name."""
    graph = column_graph(repository, direction)
    name, warnings = await _match_column(repository, graph, root, column, "column")
    return await trace(Place(root.key, name), graph), warnings


async def links_into(repository: Repository, node: Node) -> tuple[list[ColumnLink], list[Node]]:
    """Return every mapping into the node, and its sources whose column lineage is incomplete."""
    graph = column_graph(repository, Direction.UPSTREAM)
    columns = [*await graph.mapped_columns(node.key), None]
    if await graph.wildcards(node.key):
        columns = list(dict.fromkeys([*columns, *(await graph.vocabulary(node.key)).declared]))
    first, *others = (Place(node.key, column) for column in columns)
    # Every column depends on the filters and joins, so the first can stand for them all.
    moves = [*await graph.moves([first]), *await graph.moves(others, own_only=True)]
    return await _one_hop(repository, graph, node, moves)


async def links_out_of(repository: Repository, node: Node, column: str) -> tuple[str, list[ColumnLink], list[Node]]:
    """Return the node's spelling of the column, every mapping out of it, and the readers that might hide more."""
    graph = column_graph(repository, Direction.DOWNSTREAM)
    name, _ = await _match_column(repository, graph, node, column, "column")
    return name, *await _one_hop(repository, graph, node, await graph.moves([Place(node.key, name)]))


def column_graph(repository: Repository, direction: Direction) -> ColumnGraph:
    return ColumnGraph(
        WithoutRestatements(repository.edges.neighbours(direction), repository.nodes.load), repository.view.pace
    )


async def reads_among(repository: Repository, graph: ColumnGraph, moves: Sequence[Move]) -> set[Move]:
    """Return the steps into a dashboard, an application or the like that does not say what it makes of a column."""
    whole = [move for move in moves if not move.is_direct and move.mapping.role is ColumnRole.ROWS]
    if not whole or graph.direction is Direction.UPSTREAM:
        return set()
    types = await repository.nodes.types({move.far.node for move in whole})
    # A warehouse's view has columns. One that has none is a BI tool's.
    types |= {
        key: "report" for key, kind in types.items() if kind == "view" and not (await graph.vocabulary(key)).declared
    }
    await graph.load_hops(move.near.node for move in whole)
    showing = {
        (near, hop.far)
        for near in {move.near.node for move in whole}
        for hop in graph.hops(near)
        if hop.far in types and may_show_columns(types[hop.far], hop.mappings)
    }
    return {move for move in whole if (move.near.node, move.far.node) in showing}


async def _one_hop(
    repository: Repository, graph: ColumnGraph, node: Node, moves: list[Move]
) -> tuple[list[ColumnLink], list[Node]]:
    known = await repository.nodes.load([node.key, *graph.neighbours(node.key)])
    untraced = sorted(set(graph.untraced(node.key)))
    # The node as a whole follows every mapping, but stands only for those that name no column of it.
    own = (move for move in moves if move.near.column or not move.is_direct)
    return await _links(graph, own, known), [known[key] for key in untraced]


async def _links(
    graph: ColumnGraph, moves: Iterable[Move], known: dict[int, Node], reads: Collection[Move] = ()
) -> list[ColumnLink]:
    """Return the last link between each pair of columns."""
    by_pair = {}
    for move in moves:
        link = _link(move, graph.direction, known)
        if move in reads:
            link = link._replace(is_read=True)
        by_pair[link.source, link.source_column, link.destination, link.destination_column] = link
        await graph.pace(0)
    return list(by_pair.values())


async def _match_column(
    repository: Repository, graph: ColumnGraph, root: Node, column: str, field: str
) -> tuple[str, list[str]]:
    """Return the root's own spelling of the column, and a warning if nothing is known of it."""
    check_name(column, field, repository.settings)
    opposite = ColumnGraph(repository.edges.neighbours(graph.direction.opposite), repository.view.pace)
    [matched] = [one async for one in match_columns([AskedColumn(root, column)], graph, opposite)]
    matched.require(field)
    return matched.names[0], [matched.doubt] if matched.doubt else []


def _link(move: Move, direction: Direction, known: dict[int, Node]) -> ColumnLink:
    upstream, downstream = (move.near, move.far) if direction is Direction.DOWNSTREAM else (move.far, move.near)
    source, destination = known[upstream.node], known[downstream.node]
    column = downstream.column if move.is_direct else None
    how = move.mapping.transformation, move.mapping.role
    return ColumnLink(source.mcon, move.source_column, destination.mcon, column, *how, source, destination)
