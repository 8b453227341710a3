"""Producers, and removing a whole producer, resource or alias."""

from typing import Annotated

import strawberry

from lineage_gql.model.batch import ResourceRef
from lineage_gql.repository.producers import Producer
from lineage_gql.repository.writing.aliasing import Unaliased
from lineage_gql.repository.writing.removal import Removed
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver
from lineage_gql.server.graphql.history import NamedLineage
from lineage_gql.server.graphql.inputs import DryRun
from lineage_gql.server.graphql.scalars import DateTime


@strawberry.type(description="An import, a job or a script that claims some lineage.")
class LineageProducer:
    name: str = described("As in a claim.")
    node_count: int = described("How many live claims to nodes it has.")
    edge_count: int = described("How many live claims to edges it has.")
    last_write: DateTime = described("When it last wrote any of them.")


@strawberry.type(description="A producer or a resource that was removed.")
class RemovedLineage:
    name: str = described("Its own name, even if it was given by an alias.")
    removed: NamedLineage = described("What was live of it.")


@strawberry.type(description="The result of unaliasLineageResource.")
class UnaliasedResource:
    name: str = described("The alias, which is now a resource of its own.")
    former_resource: str = described("The name of the resource that it meant.")
    node_count: int = described("How many live nodes it has again.")
    warnings: list[str] = described("What could not be put back, and needs an import.")


@strawberry.type
class ProducerQueries:
    @resolver(list[LineageProducer])
    async def lineage_producers(self, info: Info) -> list[Producer]:
        """Those that have a live claim, by name. It reads the whole graph."""
        return await info.context.repository.producers.listed()


@strawberry.type
class RemovalMutations:
    @resolver(RemovedLineage | None)
    async def remove_lineage_producer(
        self, info: Info, producer: Annotated[str, about("Its name.")], dry_run: DryRun = False
    ) -> Removed:
        """Retire all that a producer claims. What others claim too stays. Needs an admin."""
        return await info.context.repository.producers.remove(producer, dry_run)

    @resolver(RemovedLineage | None)
    async def remove_lineage_resource(
        self, info: Info, resource: Annotated[str, about("Its name or UUID.")], dry_run: DryRun = False
    ) -> Removed:
        """Delete a resource for good, with its nodes and all their edges. Needs an admin."""
        return await info.context.repository.resources.remove(resource, dry_run)

    @resolver(UnaliasedResource | None)
    async def unalias_lineage_resource(
        self, info: Info, alias: Annotated[str, about("Its name or UUID.")], dry_run: DryRun = False
    ) -> Unaliased:
        """Make an alias a resource of its own again, with all that was ever written under it. Needs an admin."""
        return await info.context.repository.resources.unalias(ResourceRef.parse(alias), dry_run)
