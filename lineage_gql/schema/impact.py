"""What a change will break."""

from typing import Annotated

import strawberry
from strawberry import Parent

from lineage_gql.model.kinds import ChangeType, DataTestKind, Severity
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.repository.reading import failing_tests, lineage
from lineage_gql.repository.reading import impact_answer as reading
from lineage_gql.schema.arguments import ASSET, HAS_NEXT_PAGE, TRUNCATED, Limit, MaxDepth, Offset
from lineage_gql.schema.context import Info
from lineage_gql.schema.declare import about, described, resolver
from lineage_gql.schema.entities import LineageGraphNode
from lineage_gql.schema.lineage import ReachedNode


@strawberry.type(description="An asset that a change hits.")
class ImpactedAsset(ReachedNode):
    severity: Severity = described("The worst over all routes.")
    reason: str = described("Why it has that severity, in words.")
    columns: list[str] = described("Its columns that derive from the changed ones. Empty without `columns`.")
    owners: list[str] = described("Whose it is.")
    path: list[str] = described("MCONs from a root to here: a shortest route that gives this severity.")
    path_nodes: list[LineageGraphNode] = described("The nodes of that path.")


@strawberry.type(description="What a change means for one owner.")
class OwnerImpact:
    owner: str | None = described("Null gathers the assets that nobody owns.")
    severity: Severity = described("The worst of their assets'.")
    mcons: list[str] = described("Their assets that are hit, worst first.")

    @resolver()
    @staticmethod
    async def email(group: Parent[reading.OwnerImpact]) -> str | None:
        """Their address, where dbt gives one."""
        return (await group.impact.contact(group.owner)).email

    @resolver()
    @staticmethod
    async def slack(group: Parent[reading.OwnerImpact]) -> str | None:
        """Their name or channel in Slack, where dbt gives one."""
        return (await group.impact.contact(group.owner)).slack


@strawberry.type(description="A dbt test that would fail to run.")
class ImpactedTest:
    unique_id: str = described("As in dbt's manifest.")
    name: str = described("As `dbt test --select` takes it.")
    kind: DataTestKind = described("How it is declared.")
    file: str | None = described("Where it is declared, within its project or package.")
    reason: str = described("Why it would fail, in words.")
    columns: list[str] = described("The lost columns that it names.")
    mcon: str = described("The asset whose failure, or lost column, stops it.")
    node: LineageGraphNode = described("That asset.")
    owners: list[str] = described("That asset's owners.")


@strawberry.type(description="One page of what a change hits.")
class Impact:
    roots: list[LineageGraphNode] = described("The assets that change. They are never listed as hit.")
    change_type: ChangeType = described("As asked.")
    breaking_count: int = described("How many assets' queries fail.")
    affected_count: int = described("How many assets' data goes stale or wrong.")
    possible_count: int = described("How many lie beyond a hop with no complete column lineage.")
    unaffected_count: int = described("How many are downstream, but shown not to use the columns.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    truncated: bool = described(TRUNCATED)

    @resolver()
    @staticmethod
    async def warnings(found: Parent[reading.Impact]) -> list[str]:
        """Reasons why the change may be less safe than it looks."""
        return await found.warnings()

    @resolver(list[ImpactedTest])
    @staticmethod
    async def tests(found: Parent[reading.Impact]) -> list[failing_tests.FailingTest]:
        """The dbt tests that would fail to run, by id: all of them, whatever `maxDepth`, `limit` and `offset` are."""
        return await found.tests()

    @resolver(list[ImpactedAsset])
    @staticmethod
    async def assets(found: Parent[reading.Impact]) -> list[reading.ImpactedAsset]:
        """Worst first, then by depth."""
        return await found.assets()

    @resolver(list[ReachedNode])
    @staticmethod
    async def unaffected(found: Parent[reading.Impact]) -> list[lineage.ReachedNode]:
        """Those that `unaffectedCount` counts, by depth. `limit` and `offset` apply to this list as to `assets`."""
        return await found.unaffected()

    @resolver(list[OwnerImpact])
    @staticmethod
    async def owners(found: Parent[reading.Impact]) -> list[reading.OwnerImpact]:
        """Over all pages, worst first."""
        return await found.owners()


@strawberry.type
class ImpactQueries:
    @resolver(Impact | None)
    async def impact(
        self,
        info: Info,
        assets: Annotated[list[str], about(f"What changes. {ASSET}")],
        change_type: Annotated[ChangeType, about("How it changes.")] = ChangeType.SCHEMA_CHANGE,
        columns: Annotated[
            list[str] | None, about("The columns that change; needs exactly one asset. Null: any may.")
        ] = None,
        max_depth: MaxDepth = None,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> reading.Impact:
        """What a change breaks or makes stale, by which route, and whose it is."""
        repository = info.context.repository
        repository.settings.enforce("max_bulk_items", len(assets), "assets", "assets")
        roots = [await repository.finder.get(asset, "assets") for asset in assets]
        return await repository.impact.of(roots, change_type, Page(limit, offset), columns, max_depth)
