"""Monte Carlo's lineage reads."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import Annotated, NamedTuple

import strawberry

from lineage_gql.errors import BadInput, quoted
from lineage_gql.graph.walk import children_among, descendants
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction
from lineage_gql.model.paging import Page, check_not_negative
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.lineage import Link
from lineage_gql.server.graphql.context import Info, repository_as_of
from lineage_gql.server.graphql.declare import about, always_null, constant, derived, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphNode
from lineage_gql.server.graphql.monte_carlo.placeholders.jobs import LineageEdgeJob
from lineage_gql.server.graphql.scalars import DateTime

Mcons = Annotated[list[str | None], about("The assets to start from. An unknown one is an error.")]
_DEFAULT_NODES = 500
_WARNINGS = "What rules hid on the way."
_TRUNCATED = "Whether the hops or the page limit left something out."


async def find_roots(repository: Repository, mcons: Sequence[str | None], field: str = "mcons") -> list[Node]:
    """Return the nodes that the MCONs name, each once.

    A null is refused: it is a look-up that failed in the caller's script, and skipped, would read as "no dependants".
    """
    if not any(mcons):
        raise BadInput("must name at least one asset", field)
    if None in mcons:
        raise BadInput("must not hold null", field)
    return list(dict.fromkeys(await repository.finder.all_by_mcon([m or "" for m in mcons], field)))


@strawberry.enum(name="LineageGraphTraversalDirection", description="Which way to walk.")
class Way(Enum):
    DOWNSTREAM = "DOWNSTREAM"
    UPSTREAM = "UPSTREAM"
    BOTH = "BOTH"

    @property
    def directions(self) -> list[Direction]:
        return list(Direction) if self is Way.BOTH else [Direction(self.value)]


@strawberry.enum(description="What a filter looks at.")
class LineageFilterName(Enum):
    OBJECT_TYPE = "OBJECT_TYPE"


@strawberry.enum(description="Whether a filter keeps what it names, or all else.")
class LineageFilterOperator(Enum):
    INCLUDE = "INCLUDE"
    EXCLUDE = "EXCLUDE"


@strawberry.input(description="Which nodes to list. The walk still passes through the others.")
class LineageFilter:
    name: LineageFilterName = described("What it looks at.")
    values: list[str | None] = described("The types.")
    operator: LineageFilterOperator = described("Whether to keep those, or all others.")


Filters = Annotated[list[LineageFilter | None] | None, about("List only the nodes that pass all of these.")]


@strawberry.type(description="A neighbour in the direction walked.")
class LineageGraphEdgeNode:
    mcon: str = derived(lambda mcon: mcon, "Its MCON.")
    jobs: list[LineageEdgeJob | None] = constant((), "Always empty: a job is a node of its own here.")
    hidden: int | None = constant(0, "Always 0: no edge stands for several.")
    agent_name: str | None = always_null("agent tracing")
    tool_call: str | None = always_null("agent tracing")


@strawberry.type(description="A node with its neighbours in the direction walked.")
class FlattenedLineageGraphEdges:
    mcon: str = described("The node's MCON.")
    directly_connected_mcons: list[str | None] | None = derived("neighbours", "The neighbours' MCONs.")
    directly_connected_nodes: list[LineageGraphEdgeNode | None] | None = derived("neighbours", "The same.")
    agent_name: str | None = always_null("agent tracing")
    tool_call: str | None = always_null("agent tracing")


@strawberry.type(description="The graph some hops from the base nodes.")
class LineageGraph:
    base_node: LineageGraphNode | None = derived(lambda graph: graph.base_nodes[0], "The first base node.")
    base_nodes: list[LineageGraphNode | None] | None = described("Where the walk began.")
    connected_nodes: list[LineageGraphNode | None] | None = described("What it reached, without the base nodes.")
    flattened_edges: list[FlattenedLineageGraphEdges | None] | None = described("Under each node, its neighbours.")
    truncated: bool = described(_TRUNCATED)
    warnings: list[str] = described(_WARNINGS)


@strawberry.type(description="Data flows from the source to the destination.")
class GraphEdge:
    source: str | None = described("The MCON of the upstream end.")
    destination: str | None = described("The MCON of the downstream end.")
    source_id: int | None = always_null("numbering of nodes")
    destination_id: int | None = always_null("numbering of nodes")
    hidden: bool | None = constant(False, "Always false: no edge stands for several.")


@strawberry.type(description="A whole lineage.")
class NodeEdgeGraph:
    nodes: list[LineageGraphNode | None] | None = described("The base nodes, then all that the walk reached.")
    edges: list[GraphEdge | None] | None = described("The edges between them.")
    truncated: bool = described(_TRUNCATED)
    warnings: list[str] = described(_WARNINGS)


@strawberry.type(description="A node, by its MCON.")
class LineageMconNode:
    mcon: str = described("Its full identifier.")
    importance_score: float | None = always_null("usage scoring")


@strawberry.type(description="The nodes some hops from the given ones.")
class ConnectedMcons:
    connected_mcons: list[LineageMconNode | None] | None = derived(
        "connected_nodes", "What the walk reached, without the given nodes."
    )
    truncated: bool = described(_TRUNCATED)


class _Neighbourhood(NamedTuple):
    mcon: str
    neighbours: list[str]


class _Graph(NamedTuple):
    base_nodes: Sequence[Node]
    connected_nodes: list[Node]
    edges: list[Link]
    way: Way
    truncated: bool
    warnings: list[str]

    @property
    def nodes(self) -> list[Node]:
        return [*self.base_nodes, *self.connected_nodes]

    @property
    def flattened_edges(self) -> list[_Neighbourhood]:
        neighbours: dict[str, list[str]] = {node.mcon: [] for node in self.nodes}
        for link in self.edges:
            near, far = (
                (link.source, link.destination) if self.way is Way.DOWNSTREAM else (link.destination, link.source)
            )
            neighbours[near].append(far)
        return [_Neighbourhood(mcon, mcons) for mcon, mcons in neighbours.items()]


async def _repository_between(info: Info, start: int | None, end: int | None) -> Repository:
    """Return the lineage that was live at some time between two moments, or with no start, at the end."""
    present = info.context.repository
    end = None if end is None or end >= present.now else end
    if start is None:
        return await repository_as_of(info, end, "endTime")
    span = await present.history.span(start, end, "startTime", "endTime")
    await repository_as_of(info, end, "endTime")  # for the nodes' details
    return present.during(span)


async def _graph(
    repository: Repository,
    roots: Sequence[Node],
    way: Way,
    hops: int | None,
    limit: int | None,
    filters: Filters = None,
) -> _Graph:
    page = Page(repository.settings.max_page_size if limit is None else limit)
    types = _types(filters or [])
    walks = [await repository.walks.lineage(roots, direction, page, hops, *types) for direction in way.directions]
    nodes = {reached.mcon: reached.node for walk in walks for reached in await walk.nodes()}
    shown = {*nodes, *(root.mcon for root in roots)}
    links = {
        (link.source, link.destination): link
        for walk in walks
        for link in await walk.edges(with_claims=False)
        if link.source in shown and link.destination in shown
    }
    is_cut, warnings = any(walk.truncated for walk in walks), [w for walk in walks for w in await walk.warnings()]
    return _Graph(roots, list(nodes.values()), list(links.values()), way, is_cut, warnings)


def _types(filters: Sequence[LineageFilter | None]) -> tuple[set[str] | None, set[str]]:
    """Return the only types to list, if the filters limit them, and those not to list."""
    kept: set[str] | None = None
    left_out: set[str] = set()
    for given in filter(None, filters):
        types = {kind.lower() for kind in given.values if kind}
        if given.operator is LineageFilterOperator.EXCLUDE:
            left_out |= types
        else:
            kept = types if kept is None else kept & types
    return kept, left_out


@strawberry.type
class MirroredLineageQueries:
    @resolver(LineageGraph | None)
    async def get_table_lineage(
        self,
        info: Info,
        direction: Annotated[str, about("upstream or downstream, in any letter case.")],
        mcon: Annotated[str | None, about("The asset to start from.")] = None,
        mcons: Annotated[list[str | None] | None, about("Further assets to start from.")] = None,
        hops: Annotated[int | None, about("How many hops to follow. Left out: 1.")] = None,
        start_time: Annotated[DateTime | None, about("Add the lineage that was live at any time since this.")] = None,
        end_time: Annotated[DateTime | None, about("Answer as at this moment. Left out: now.")] = None,
        limit: Annotated[int | None, about("The most connected nodes.")] = _DEFAULT_NODES,
        filters: Filters = [],  # noqa: B006 - it is Monte Carlo's default and is never changed
    ) -> _Graph:
        """The graph some hops from the assets. An unknown one is an error."""
        if direction.upper() not in Direction.__members__:
            raise BadInput(f"{quoted(direction)} is not upstream or downstream", "direction")
        check_not_negative(hops, "hops")
        most = min(_DEFAULT_NODES, info.context.repository.settings.max_page_size)
        limit = most if limit in (None, _DEFAULT_NODES) else limit
        named = [mcon, *(mcons or ())] if mcon else mcons or ()
        repository = await _repository_between(info, start_time, end_time)
        roots = await find_roots(repository, named, "mcons" if mcons else "mcon")
        return await _graph(repository, roots, Way(direction.upper()), 1 if hops is None else hops, limit, filters)

    @resolver(NodeEdgeGraph | None)
    async def get_table_lineage_v2(
        self, info: Info, mcons: Mcons, direction: Annotated[Way, about("Which way to walk.")], filters: Filters = None
    ) -> _Graph:
        """The assets' whole lineage, up to the largest page."""
        repository = info.context.repository
        return await _graph(repository, await find_roots(repository, mcons), direction, None, None, filters)

    @resolver(ConnectedMcons | None)
    async def get_connected_mcon_lineage(
        self,
        info: Info,
        mcons: Mcons,
        direction: Annotated[Way | None, about("Left out: UPSTREAM.")] = None,
        levels: Annotated[int | None, about("How many hops to follow.")] = 1,
    ) -> _Graph:
        """The MCONs some hops from the assets."""
        check_not_negative(levels, "levels")
        roots = await find_roots(info.context.repository, mcons)
        return await _graph(
            info.context.repository, roots, direction or Way.UPSTREAM, 1 if levels is None else levels, None
        )


@strawberry.type(description="How many nodes have one type.")
class LineageNodeTypeStat:
    object_type: str | None = described("The type.")
    count: int | None = described("How many have it.")


@strawberry.type(description="The types around an asset.")
class LineageNodeTypeStats:
    node_type_stats: list[LineageNodeTypeStat | None] | None = derived(lambda stats: stats, "The most common first.")


@strawberry.type
class SummaryQueries:
    @resolver(LineageNodeTypeStats | None)
    async def get_lineage_node_types(
        self, info: Info, mcon: Annotated[str, about("The asset.")]
    ) -> list[LineageNodeTypeStat]:
        """Count all that is upstream or downstream of an asset, by type."""
        repository = info.context.repository
        roots = await find_roots(repository, [mcon], "mcon")
        walks = [await repository.walks.walk(roots, direction) for direction in Direction]
        types = await repository.nodes.types({key for walk in walks for key, depth in walk.depths.items() if depth})
        counts = Counter(sorted(types.values())).most_common()
        return [LineageNodeTypeStat(object_type=object_type, count=count) for object_type, count in counts]

    @resolver()
    async def get_reduced_downstream_lineage(self, info: Info, mcons: Mcons) -> list[str | None] | None:
        """Keep those of some assets that have none of the others downstream. Those on one cycle stay or go together."""
        repository = info.context.repository
        roots = await find_roots(repository, mcons)
        neighbours = repository.edges.neighbours(Direction.DOWNSTREAM)
        children = children_among((await repository.walks.follow(roots, neighbours)).depths, neighbours.followed.ends())
        keys, below = {root.key for root in roots}, {}
        for key in keys:
            reached = descendants([key], children)
            below[key] = reached & keys
            repository.view.spend(len(reached))
            await repository.view.pace(0)
        return [root.mcon for root in roots if all(root.key in below[other] for other in below[root.key])]
