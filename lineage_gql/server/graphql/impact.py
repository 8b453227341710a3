"""What a change will break."""

from typing import Annotated

import strawberry
from strawberry import Parent

from lineage_gql.impact import answer, questions
from lineage_gql.model.kinds import ChangeType, DataTestKind, Severity, UnjudgedKind
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.server.graphql.context import Info, repository_as_of
from lineage_gql.server.graphql.declare import about, awaited, described, optional, resolver
from lineage_gql.server.graphql.entities import LineageGraphNode
from lineage_gql.server.graphql.inputs import ASSET, HAS_NEXT_PAGE, TRUNCATED, AsOf, Limit, MaxDepth, Offset
from lineage_gql.server.graphql.lineage import ReachedNode
from lineage_gql.server.graphql.scalars import DateTime


@strawberry.type(description="An asset that a change hits.")
class ImpactedAsset(ReachedNode):
    severity: Severity = described("The worst over all routes.")
    reason: str = described("Why it has that severity, in words.")
    columns: list[str] = described("Its columns that derive from the changed ones. Empty without `columns`.")
    owners: list[str] = described("Whose it is.")
    url: str | None = described("The property `url` of a dataset, chart, metric or dashboard: its page in its tool.")
    dashboards: list[str] = described("MCONs of the hit dashboards that show this chart or metric, on any page.")
    path: list[str] = described("MCONs from a root to here: a shortest route that gives this severity.")
    path_nodes: list[LineageGraphNode] = described("The nodes of that path.")
    last_step: int = described("Where that path ends in the answer's `steps`, counting from 0.")


@strawberry.type(description="An asset on one or more of an impact's paths.")
class ImpactStep:
    mcon: str = described("The asset.")
    previous: int | None = described("The place in `steps` of the step before, an earlier one. Null at a root.")


@strawberry.type(description="What a change means for one owner.")
class OwnerImpact:
    owner: str | None = described("Null gathers the assets that nobody owns.")
    severity: Severity = described("The worst of their assets'.")
    mcons: list[str] = described("Their assets that are hit, worst first.")
    asset_count: int = described("How many those are.")

    @resolver()
    @staticmethod
    async def email(group: Parent[answer.OwnerImpact]) -> str | None:
        """Their address, where dbt gives one."""
        return (await group.impact.contact(group.owner)).email

    @resolver()
    @staticmethod
    async def slack(group: Parent[answer.OwnerImpact]) -> str | None:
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
    is_own: bool = described("Whether it comes from the dbt project and package that builds that asset.")


@strawberry.type(description="A place where a change could break something, and the graph cannot say whether it does.")
class UnjudgedImpact:
    kind: UnjudgedKind = described("What is not known.")
    reason: str = described("The same in words.")
    changes: list[int] = described("The changes that it concerns, by their indexes in the argument. In `impact`, 0.")
    node: LineageGraphNode | None = described(
        "The reader whose columns are not known, or else the last asset that is known. Null for an unknown asset."
    )
    gone_since: DateTime | None = described("For what is GONE: when an import dropped it, if history has that.")


@strawberry.type
class _ImpactFields:
    """What the answers for one change and for several have alike."""

    breaking_count: int = described("How many assets' queries fail.")
    affected_count: int = described("How many assets' data goes stale or wrong.")
    possible_count: int = described("How many lie beyond a hop with no complete column lineage.")
    unaffected_count: int = described("How many are downstream, but shown not to use the columns.")
    has_next_page: bool = described(HAS_NEXT_PAGE)
    truncated: bool = described(TRUNCATED)

    unjudged = awaited(
        "unjudged",
        list[UnjudgedImpact],
        "What could break and was not judged, whatever the page and the depth. A gate must not pass it.",
    )
    warnings = awaited("warnings", list[str], "Reasons why the change may be less safe than it looks.")
    steps = awaited(
        "steps",
        list[ImpactStep],
        "The paths of this page's assets, with what they share listed once: far shorter than each one's `path`.",
    )
    unaffected = awaited(
        "unaffected",
        list[ReachedNode],
        "Those that `unaffectedCount` counts, by depth. `limit` and `offset` apply to this list as to `assets`.",
    )
    owners = awaited("owners", list[OwnerImpact], "Over all pages, worst first.")


@strawberry.type(description="One page of what a change hits.")
class Impact(_ImpactFields):
    roots: list[LineageGraphNode] = described("The assets that change. They are never listed as hit.")
    change_type: ChangeType = described("As asked.")
    unknown_columns: list[str] = described("Those of `columns` that nothing recorded names. No count vouches for them.")
    collapsed_severity: Severity | None = described(
        "The worst among the assets that rules collapse, which no count has."
    )

    tests = awaited(
        "tests",
        list[ImpactedTest],
        "The dbt tests that would fail to run, by id: all of them, whatever `maxDepth`, `limit` and `offset` are.",
    )
    assets = awaited("assets", list[ImpactedAsset], "Worst first, then by depth.")


@strawberry.input(description="A change to one asset.")
class AssetChangeInput:
    asset: str = described(f"What changes. {ASSET}")
    change_type: ChangeType = optional("How it changes.", ChangeType.SCHEMA_CHANGE)
    columns: list[str] | None = optional("The columns that change. Null: any may.")


@strawberry.type(description="How badly one of the changes hits an asset.")
class ChangeRating:
    change: int = described("Its index in the argument.")
    severity: Severity = described("The worst over that change's routes.")


@strawberry.type(description="An asset that some of the changes hit.")
class AssetHitByChanges(ImpactedAsset):
    changes: list[int] = described("The changes that hit it at any severity, by their indexes in the argument.")
    ratings: list[ChangeRating] = described("The severity that each of those changes gives it alone.")
    through: LineageGraphNode = described("The node before it on its path.")


@strawberry.type(description="A dbt test that some of the changes stop from running.")
class TestHitByChanges(ImpactedTest):
    changes: list[int] = described("Those changes, by their indexes in the argument.")


@strawberry.type(description="One page of what several changes hit.")
class ImpactOfChanges(_ImpactFields):
    changed: list[LineageGraphNode | None] = described("Each change's asset, in order. Null where it was skipped.")
    roots: list[LineageGraphNode] = described("The assets that change, each once.")

    tests = awaited(
        "tests", list[TestHitByChanges], "The dbt tests that would fail to run, by id, on every page alike."
    )
    assets = awaited(
        "assets",
        list[AssetHitByChanges],
        "Worst first, then by depth. An asset that changes is among them if another change hits it.",
    )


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
        as_of: AsOf = None,
    ) -> answer.Impact:
        """What a change breaks or makes stale, by which route, and whose it is."""
        repository = await repository_as_of(info, as_of)
        repository.settings.enforce("max_bulk_items", len(assets), "assets", "assets")
        roots = [await repository.finder.get(asset, "assets") for asset in assets]
        return await questions.impact_of(repository, roots, change_type, Page(limit, offset), columns, max_depth)

    @resolver(ImpactOfChanges | None)
    async def impact_of_changes(
        self,
        info: Info,
        changes: Annotated[list[AssetChangeInput], about("What changes. An asset may come several times.")],
        settled: Annotated[
            list[str] | None,
            about("Assets that the caller has judged: no edge into one from a settled or changed asset is followed."),
        ] = None,
        skip_unknown: Annotated[
            bool, about("Warn of an unknown or ambiguous asset or column, instead of refusing the request.")
        ] = False,
        max_depth: MaxDepth = None,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
        as_of: AsOf = None,
    ) -> answer.Impact:
        """What several changes break or make stale: the worst of each one's `impact`, and which of them cause it."""
        named = [questions.NamedChange(change.asset, change.change_type, change.columns) for change in changes]
        repository, page = await repository_as_of(info, as_of), Page(limit, offset)
        return await questions.impact_of_changes(repository, named, settled or (), skip_unknown, page, max_depth)
