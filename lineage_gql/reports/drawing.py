"""What a picture of some nodes needs: the arrows among them, and how many neighbours it leaves out."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Direction, EdgeType, LoaderKind, RuleKind
from lineage_gql.model.loaders import loader_among
from lineage_gql.repository import Repository


class Arrow(NamedTuple):
    source: str
    destination: str
    loader: LoaderKind | None


class Undrawn(NamedTuple):
    mcon: str
    upstream: int
    downstream: int


class Drawing(NamedTuple):
    arrows: list[Arrow]
    undrawn: list[Undrawn]


async def drawing_of(repository: Repository, drawn: Sequence[Node]) -> Drawing:
    nodes = {node.key: node for node in drawn}
    stored = [pair async for pairs in repository.survey.pairs_among(nodes) for pair in pairs]
    pairs, degrees = set(stored), {way: await repository.nodes.degrees(nodes, way) for way in Direction}
    for way in Direction if (await repository.view.rules()).has(RuleKind.COLLAPSE) else ():
        neighbours = await repository.walks.listing_neighbours(way, drawn)
        live = set((await repository.walks.follow(drawn, neighbours, 1)).depths)
        steps = {(near, far) for near, far in neighbours.followed.ends() if near in nodes and far in live}
        degrees[way] = Counter(near for near, far in steps if near != far)
        if way is Direction.DOWNSTREAM:
            pairs |= {(near, far) for near, far in steps if far in nodes}

    edges = await repository.edges.load([(*pair, EdgeType.IS_DOWNSTREAM) for pair in stored])
    loaders = {edge.key[:2]: found.kind for edge in edges.values() if (found := loader_among(edge.producers))}
    sources, destinations = (Counter(pair[end] for pair in pairs if pair[0] != pair[1]) for end in (0, 1))
    return Drawing(
        [Arrow(nodes[start].mcon, nodes[end].mcon, loaders.get((start, end))) for start, end in sorted(pairs)],
        [
            Undrawn(
                node.mcon,
                degrees[Direction.UPSTREAM][key] - destinations[key],
                degrees[Direction.DOWNSTREAM][key] - sources[key],
            )
            for key, node in nodes.items()
        ],
    )
