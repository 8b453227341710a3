"""Where the data of the columns with one tag goes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.errors import quoted, some_of
from lineage_gql.graph.columns import ColumnGraph, Place
from lineage_gql.model.details import KINDS_OF_COLUMNS
from lineage_gql.model.entities import WRITTEN, Node
from lineage_gql.model.kinds import Direction, FlowKind
from lineage_gql.model.node_types import TRIGGER
from lineage_gql.model.paging import Page
from lineage_gql.model.tags import flow_through, has_tag, strength
from lineage_gql.model.text import check_name
from lineage_gql.repository import Repository
from lineage_gql.traces import column_graph, reads_among

_KINDS = list(FlowKind)


class TaggedColumn(NamedTuple):
    node: Node
    column: str | None


class Flow(NamedTuple):
    node: Node
    column: str | None
    kind: FlowKind
    depth: int
    origin: TaggedColumn


class CarriedTag(NamedTuple):
    column: str | None
    tag: str
    kind: FlowKind
    origin: TaggedColumn


class UntracedHop(NamedTuple):
    source: Node
    destination: Node


class Flows(NamedTuple):
    tagged: list[TaggedColumn]
    flows: list[Flow]
    untraced: list[UntracedHop]
    beyond: list[Node]
    total: int
    has_next_page: bool
    warnings: list[str]


class _Route(NamedTuple):
    strength: int  # the place in FlowKind of its weakest step
    depth: int
    origin: Place


async def flows(repository: Repository, tag: str, page: Page) -> Flows:
    page, graph = page.checked(repository.settings), column_graph(repository, Direction.DOWNSTREAM)
    starts = await _places(graph, await tagged_columns(repository, tag))
    routes = await _strongest_routes(repository, graph, starts)
    carriers = sorted({place.node for place in (*starts, *routes)})
    hops = [(key, far) for key in carriers for far in sorted(set(graph.untraced(key)))]
    hops += [(place.node, far) for place in (*starts, *routes) for far in graph.unmatched(place)]
    hops = sorted({*hops, *await _hops_past_routines(repository, graph, carriers)})
    on_page = page.of(sorted(routes, key=lambda place: (*routes[place][:2], place.node, place.column or "")))
    known = await repository.nodes.load([*(p.node for p in (*starts, *on_page)), *(key for hop in hops for key in hop)])
    readers = {destination for _, destination in hops}
    below = (await repository.walks.walk([known[key] for key in readers], Direction.DOWNSTREAM)).depths if hops else {}
    beyond = await repository.nodes.listed([key for key in below if key not in readers])

    def named(place: Place) -> TaggedColumn:
        return TaggedColumn(known[place.node], place.column)

    warnings = await repository.survey.warnings_below(carriers)
    if not starts:
        warnings.append(f"no column has the tag {quoted(tag)}, so nothing was followed")
    if hops:
        more = f", and on to the assets below them: {len(beyond):,}" if beyond else ""
        warnings.append(f"the data may go further, past hops without complete column lineage: {len(hops):,}{more}")
    declared = await repository.nodes.declared_names({start.node for start in starts})
    if gone := [
        s for s in starts if s.node in declared and not any(declared[s.node].index.overlapping(s.column or ""))
    ]:
        names = some_of([f"{known[start.node].object_id}.{start.column}" for start in gone])
        warnings.append(f"these tagged columns are not declared: {names}; if one was renamed, tag its new name")
    return Flows(
        tagged=list(map(named, starts)),
        flows=[
            Flow(*named(place), _KINDS[route.strength], route.depth, named(route.origin))
            for place, route in zip(on_page, map(routes.__getitem__, on_page), strict=True)
        ],
        untraced=[UntracedHop(known[source], known[destination]) for source, destination in hops],
        beyond=beyond,
        total=len(routes),
        has_next_page=page.end < len(routes),
        warnings=warnings,
    )


async def _hops_past_routines(repository: Repository, graph: ColumnGraph, carriers: list[int]) -> list[tuple[int, int]]:
    """Return where a routine may take the data with no mapping: to its callers, and to the tables that it writes."""
    routines = await repository.nodes.routines(carriers)
    types = await repository.nodes.types(routines)
    triggers = [key for key in routines if types[key] == TRIGGER]
    named = await repository.edges.neighbours(Direction.UPSTREAM).hops(triggers)
    written = [
        (trigger, hop.far)
        for trigger in named
        for hop in named[trigger]
        if any(mapping.transformation == WRITTEN for mapping in hop.mappings)
    ]
    traced = set(carriers)
    return written + [(key, far) for key in routines for far in graph.neighbours(key) if far not in traced]


async def tagged_columns(repository: Repository, tag: str) -> dict[int, list[str]]:
    check_name(tag, "tag", repository.settings)
    tag = tag.strip().lower()
    names: dict[int, list[str]] = {}
    candidates = await repository.survey.may_mention(tag, KINDS_OF_COLUMNS)
    async for key, columns in repository.survey.unmerged_columns(candidates):
        if found := [column.name for column in columns if has_tag(column, tag)]:
            names[key] = found
    return names


async def _places(graph: ColumnGraph, names: Mapping[int, Sequence[str]]) -> list[Place]:
    await graph.load_mapped_names(names)
    places: set[Place] = set()
    for key, found in names.items():
        vocabulary = await graph.vocabulary(key)
        places.update(Place(key, column) for name in found for column in vocabulary.meanings(name))
    return sorted(places)


async def _strongest_routes(
    repository: Repository, graph: ColumnGraph, starts: list[Place], within: Collection[int] | None = None
) -> dict[Place, _Route]:
    """Follow every start at once: all copies first, then expressions, then the rest. So each place is left once."""
    routes: dict[Place, _Route] = {}
    left = set(starts)
    waiting: dict[tuple[int, int], list[tuple[Place, Place]]] = defaultdict(list)  # by strength and depth
    frontier = {start: _Route(0, 0, start) for start in starts}
    while True:
        moves = [move for move in await graph.moves(list(frontier)) if within is None or move.far.node in within]
        reads = await reads_among(repository, graph, moves)
        for move in moves:
            if kind := flow_through(move.mapping, move in reads):
                route = frontier[move.near]
                waiting[max(route.strength, strength(kind)), route.depth + 1].append((move.far, route.origin))
            await graph.pace(0)
        if not waiting:
            return routes
        rank, depth = min(waiting)
        frontier = {}
        for place, origin in sorted(waiting.pop((rank, depth)), key=lambda arrival: arrival[1]):
            if place != origin:
                routes.setdefault(place, _Route(rank, depth, origin))
            if place not in left:
                left.add(place)
                frontier[place] = routes[place]


async def carried_tags(repository: Repository, assets: Sequence[str], wanted: Sequence[str]) -> list[list[CarriedTag]]:
    """Return for each asset the tags that its columns have, or get from upstream. An unknown name has none."""
    repository.settings.enforce("max_bulk_items", len(assets), "assets", "assets")
    wanted = [tag.strip().lower() for tag in wanted]
    meanings = await repository.finder.meanings(assets, "assets")
    roots = list({node.key: node for nodes in meanings for node in nodes}.values())
    above = (await repository.walks.walk(roots, Direction.UPSTREAM)).depths if roots else {}
    graph = column_graph(repository, Direction.DOWNSTREAM)
    names: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key, by_column in (await repository.survey.tags_by_column(above, wanted)).items():
        for column, tags in by_column.items():
            for tag in tags:
                names[tag.lower()][key].append(column)
    found: dict[int, list[CarriedTag]] = defaultdict(list)
    for tag, tagged in sorted(names.items()):
        starts = await _places(graph, tagged)
        routes = await _strongest_routes(repository, graph, starts, above)
        routes |= {start: _Route(0, 0, start) for start in starts}
        known = await repository.nodes.load({start.node for start in starts})
        arrivals = [(place, _KINDS[route.strength], route.origin) for place, route in routes.items()]
        arrivals += await _past_untraced_hops(graph, routes, above, set(tagged))
        for place, kind, origin in arrivals:
            found[place.node].append(
                CarriedTag(place.column, tag, kind, TaggedColumn(known[origin.node], origin.column))
            )
    return [[carried for node in nodes for carried in found[node.key]] for nodes in meanings]


async def _past_untraced_hops(
    graph: ColumnGraph, routes: Mapping[Place, _Route], within: Collection[int], classified: Collection[int]
) -> list[tuple[Place, FlowKind, Place]]:
    """Return the assets that the data may reach unseen. Whoever has tagged an asset's columns has spoken for it."""
    carriers = {p.node: route.origin for p, route in routes.items() if route.strength < strength(FlowKind.UNTRACED)}
    await graph.load_hops(carriers)
    reached: dict[int, Place] = {}
    frontier = {far: origin for key, origin in carriers.items() for far in graph.untraced(key)}
    while frontier := {
        key: o for key, o in frontier.items() if key in within and not (key in reached or key in classified)
    }:
        reached |= frontier
        await graph.load_hops(frontier)
        frontier = {far: origin for key, origin in frontier.items() for far in graph.neighbours(key)}
    return [(Place(key, None), FlowKind.UNTRACED, origin) for key, origin in reached.items()]
