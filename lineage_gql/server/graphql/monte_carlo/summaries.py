"""Monte Carlo's reads that sum a lineage up."""

from collections import Counter
from typing import Annotated

import strawberry

from lineage_gql.graph.impact import Reach
from lineage_gql.graph.walk import descendants
from lineage_gql.model.kinds import Direction
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, derived, described, resolver
from lineage_gql.server.graphql.monte_carlo.starts import Mcons, starts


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
        roots = await starts(repository, [mcon], "mcon")
        walks = [await repository.walks.walk(roots, direction) for direction in Direction]
        types = await repository.nodes.types({key for walk in walks for key, depth in walk.depths.items() if depth})
        counts = Counter(sorted(types.values())).most_common()
        return [LineageNodeTypeStat(object_type=object_type, count=count) for object_type, count in counts]

    @resolver()
    async def get_reduced_downstream_lineage(self, info: Info, mcons: Mcons) -> list[str | None] | None:
        """Keep those of some assets that have none of the others downstream. Those on one cycle stay or go together."""
        repository = info.context.repository
        roots = await starts(repository, mcons)
        heading = repository.edges.heading(Direction.DOWNSTREAM)
        reach = Reach.of((await repository.walks.follow(roots, heading)).depths, heading.followed.ends())
        keys, below = {root.key for root in roots}, {}
        for key in keys:
            reached = descendants([key], reach.children)
            below[key] = reached & keys
            repository.view.spend(len(reached))
            await repository.view.pace(0)
        return [root.mcon for root in roots if all(root.key in below[other] for other in below[root.key])]
