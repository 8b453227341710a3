"""Reports on the whole graph, and tagging a column."""

from typing import Annotated

import strawberry

from lineage_gql.errors import NotFound, did_you_mean, quoted
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import EvidenceGap, FlowKind
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.reports import flows, ranking, unused
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphNode
from lineage_gql.server.graphql.inputs import HAS_NEXT_PAGE, Asset, Limit, Offset

_COUNTED = "It counts other assets at any depth, each once."


@strawberry.type
class _Report:
    total: int = described("How many there are on all pages.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    warnings: list[str] = described("Reasons to doubt the answer.")


@strawberry.type(description="A column with the tag.")
class TaggedColumn:
    node: LineageGraphNode = described("Its asset.")
    column: str | None = described("Its name.")


@strawberry.type(description="A column or an asset that tagged data reaches.")
class TagFlow:
    node: LineageGraphNode = described("The asset.")
    column: str | None = described("The column. Null: the asset as a whole.")
    kind: FlowKind = described("That of its strongest route. A route is as strong as its weakest step.")
    depth: int = described("The hops of that route.")
    origin: TaggedColumn = described("Where that route begins. Other tagged columns may reach it too.")


@strawberry.type(description="An edge whose column lineage is missing or incomplete.")
class UntracedHop:
    source: LineageGraphNode = described("An asset that has tagged data.")
    destination: LineageGraphNode = described("A reader of it, to which the data may go on.")


@strawberry.type(description="Where the columns with one tag go.")
class FlowsReport(_Report):
    tagged: list[TaggedColumn] = described("All of them, on every page.")
    flows: list[TagFlow] = described("One page: copies first, and the nearest first.")
    untraced: list[UntracedHop] = described("All of them, on every page.")
    beyond: list[LineageGraphNode] = described("All that lies below those hops, and that the data may reach unseen.")


@strawberry.type(description="A tag that a column has, or gets from upstream.")
class CarriedTag:
    column: str | None = described("The column. Null: the asset as a whole.")
    tag: str = described("In lower case.")
    kind: FlowKind = described("That of its strongest route. COPY for a column's own tag.")
    origin: TaggedColumn = described("The tagged column where that route begins.")


@strawberry.type(description="A table, or some columns of one, that nothing recorded reads, tests or queries.")
class UnusedAsset:
    node: LineageGraphNode = described("The table.")
    columns: list[str] = described("Its unused columns. Empty: the whole table is unused.")
    evidence_lacking: list[EvidenceGap] = described("The known ways in which the record may miss a reader.")


@strawberry.type(description="What nothing recorded uses.")
class UnusedReport(_Report):
    assets: list[UnusedAsset] = described("One page, by objectId.")


@strawberry.type(description="An asset, with how much it feeds.")
class RankedAsset:
    node: LineageGraphNode = described("The asset.")
    dashboards_below: int = described(f"Dashboards, reports and BI tools' assets. {_COUNTED}")
    owners_below: int = described("The different owners of all that it feeds. On a cycle, that includes its own.")
    assets_below: int = described(_COUNTED)


@strawberry.type(description="The assets that feed others.")
class CriticalReport(_Report):
    assets: list[RankedAsset] = described("One page: by dashboards, then owners, then assets, the most first.")


@strawberry.type(description="How well the tables and views of one schema are known.")
class SchemaCoverage:
    resource: str = described("Its resource's name, else that one's UUID.")
    database: str | None = described("Its database.")
    schema: str | None = described("Its name.")
    tables: int = described("How many tables and views it has.")
    derived: int = described("How many of them have an input.")
    with_complete_lineage: int = described("How many of those have complete column lineage from every input.")
    with_owner: int = described("How many of its tables have an owner.")
    with_description: int = described("How many have a description.")


@strawberry.type(description="How well the graph is known.")
class CoverageReport(_Report):
    schemas: list[SchemaCoverage] = described("All of them, on every page.")
    gaps: list[RankedAsset] = described("One page of the assets with an untraced input; those that hide most first.")


@strawberry.type
class ReportQueries:
    @resolver(FlowsReport | None)
    async def flows_report(
        self,
        info: Info,
        tag: Annotated[str, about("A column's tag, in any letter case.")],
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> flows.Flows:
        """Every column and asset that the columns with a tag reach."""
        return await flows.flows(info.context.repository, tag, Page(limit, offset))

    @resolver()
    async def is_column_tag(self, info: Info, tag: Annotated[str, about("In any letter case.")]) -> bool:
        """Whether any column has a tag."""
        return bool(await flows.tagged_columns(info.context.repository, tag))

    @resolver(list[list[CarriedTag]])
    async def carried_tags(
        self,
        info: Info,
        assets: Annotated[list[str], about("An unknown name has no tags, and an ambiguous one those of all it means.")],
        tags: Annotated[list[str] | None, about("Also count these keys of dbt's meta, whatever their value.")] = None,
    ) -> list[list[flows.CarriedTag]]:
        """For each of some assets, the tagged data that its columns hold."""
        return await flows.carried_tags(info.context.repository, assets, tags or ())

    @resolver(UnusedReport | None)
    async def unused_report(self, info: Info, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> unused.Unused:
        """The tables and declared columns that nothing recorded reads, tests or queries. It reads the whole graph."""
        return await unused.unused(info.context.repository, Page(limit, offset))

    @resolver(CriticalReport | None)
    async def critical_report(self, info: Info, limit: Limit = 100, offset: Offset = 0) -> ranking.Critical:
        """Assets, ranked by the dashboards, owners and assets below them. It reads the whole graph."""
        return await ranking.critical(info.context.repository, Page(limit, offset))

    @resolver(CoverageReport | None)
    async def coverage_report(self, info: Info, limit: Limit = 100, offset: Offset = 0) -> ranking.Coverage:
        """How much of each schema has complete column lineage, an owner and a description. It reads the whole graph."""
        return await ranking.coverage(info.context.repository, Page(limit, offset))


@strawberry.type
class TagMutations:
    @resolver(LineageGraphNode | None)
    async def set_column_tags(
        self,
        info: Info,
        asset: Asset,
        column: Annotated[str, about("Its name, in any letter case.")],
        tags: Annotated[list[str], about("They replace those of an earlier call. An import's tags stay.")],
    ) -> Node:
        """Tag a column. The tags last as long as its asset, and no import overwrites them."""
        repository = info.context.repository
        node = await repository.finder.get(asset)
        declared = (await repository.nodes.declared_names([node.key])).get(node.key)
        if tags and declared and not any(declared.index.overlapping(column)):
            raise NotFound(f"column: {node.object_id} has no {quoted(column)}{did_you_mean(column, declared)}")
        await repository.properties.tag_column(node.mcon, column, tags, asset)
        return node
