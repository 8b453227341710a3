"""Finding nodes by name."""

from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import Parent

from lineage_gql.errors import BadInput
from lineage_gql.mcon import parse as parse_mcon
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.entities import MOST_SQL_WORDS, Node
from lineage_gql.model.names import TableName
from lineage_gql.repository.reading.search import NodeFilter
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.declare import (
    about,
    always_null,
    constant,
    derived,
    described,
    detail,
    fetched,
    optional,
    resolver,
)
from lineage_gql.server.graphql.monte_carlo.paging import checked_page
from lineage_gql.server.graphql.monte_carlo.placeholders import catalog

_DEFAULT_RESULTS = 50
_MOST_TAG_FILTERS = 50

Texts = list[str | None] | None
_OfTypes = Annotated[Texts, about("Only in resources of a type in this list, or in the two like it.")]


@strawberry.type(description="A named value on a node.")
class SearchResultProperty:
    name: str = derived("property_name", "Its name.")
    value: str | None = derived("property_value", "Its value.")


def _name_part(part: str, description: str) -> Any:
    return derived(
        lambda node: getattr(TableName.parse(node.object_id), part) if node.is_relation else None, description
    )


@strawberry.type(description="A node that a search found.")
class SearchResult:
    mcon: str = described("Its full identifier.")
    lineage_node_id: str | None = derived("node_id", "Its nodeId.")
    object_type: str = described("Its type.")
    object_id: str = described("Its id within its resource.")
    display_name: str = described("Its name, else its objectId.")
    resource_id: str | None = described("Its resource's UUID.")
    project_id: str | None = _name_part("database", "A relation's database.")
    dataset: str | None = _name_part("schema", "A relation's schema.")
    table_id: str | None = _name_part("table", "A relation's bare name.")
    is_monitored: bool | None = constant(False, "Always false: nothing is monitored here.")
    is_muted: bool | None = constant(False, "Always false: there are no alerts to mute.")
    supports_data_explorer: bool | None = constant(False, "Always false: the data itself is never read.")
    parent_mcon: str | None = always_null("nesting of nodes")
    path: str | None = always_null("folder of assets")
    object_path: str | None = always_null("folder of assets")
    field_type: str | None = always_null("search for columns")
    highlight: list[catalog.HighlightSnippets | None] | None = always_null("highlighting")
    highlight_properties: list[catalog.NestedHighlightSnippets | None] | None = always_null("highlighting")
    is_important: bool | None = always_null("usage scoring")
    importance_score: float | None = always_null("usage scoring")
    upstream_resource_ids: Texts = always_null("index of upstream resources")
    bi_parent_name: str | None = always_null("BI catalog")
    etl_type: catalog.EtlType | None = always_null("ETL catalog")
    dbt_project_name: str | None = always_null("ETL catalog")
    job_name: str | None = always_null("ETL catalog")

    properties = detail("properties", list[SearchResultProperty | None] | None, "Its properties, by name.")
    description = detail("description", str | None, "What an import says it is for.")

    @resolver(Texts)
    @staticmethod
    async def field_names(node: Parent[Node], info: Info) -> list[str]:
        """Its declared columns."""
        return [column.name for column in (await info.context.details(node)).columns]

    warehouse_display_name = fetched(Context.resource_name, str | None, "Its resource's name.")


class _Found(NamedTuple):
    wanted: NodeFilter
    offset: int
    results: list[Node]
    is_last_page: bool


@strawberry.type(description="A page of search results.")
class SearchResponse:
    offset: int | None = described("How many results were skipped.")
    results: list[SearchResult | None] = described("Exact matches first, then those that begin with the text.")
    facet_results: list[catalog.FacetResults | None] | None = constant((), "Always empty: facets are not offered.")

    @resolver()
    @staticmethod
    async def total_hits(found: Parent[_Found], info: Info) -> int:
        """How many match, over all pages."""
        if found.is_last_page:
            return found.offset + len(found.results)
        return await info.context.repository.search.count(found.wanted)


@strawberry.input(description="A property that results must have.")
class TagFilterInput:
    tag_name: str = described("Its name.")
    tag_values: Texts = optional("Any of these values. Left out: any value at all.")


@strawberry.input(description="The databases that results must lie in.")
class ProjectFilterInput:
    project_mcons: Texts = optional("Each as MCON++<account>++<resource>++project++<database>.")


@strawberry.input(description="The schemas that results must lie in.")
class DatasetFilterInput:
    dataset_mcons: Texts = optional("Each as MCON++<account>++<resource>++dataset++<database>:<schema>.")


async def _beginnings(info: Info, mcons: list[str | None], kind: str) -> list[tuple[int, str]]:
    """Return the resource, and each way that the ids of its relations can begin, of some projects or datasets."""
    repository, field = info.context.repository, f"{kind}Mcons"
    repository.settings.enforce("max_bulk_items", len(mcons), "MCONs", field)
    containers = [parse_mcon(text or "", field) for text in mcons]
    if any(container.object_type != kind for container in containers):
        raise BadInput(f"must hold only MCONs of the type {kind}", field)
    resources = await repository.resources.find([ResourceRef(container.resource_id) for container in containers])
    return [
        (resource.key, beginning)
        for account, uuid, _, name in containers
        if account == repository.account.uuid and (resource := resources[ResourceRef(uuid)])
        for beginning in {f"{name.lower()}{':' if kind == 'project' else '.'}", f"{name.lower().replace(':', '.')}."}
    ]


async def _resources_of_types(info: Info, types: list[str | None], among: list[int] | None) -> list[int]:
    def plain(kind: str | None) -> str:
        return (kind or "").lower().replace("-", "_")

    wanted = set(map(plain, types)) - {""}
    found = [r.key for r in await info.context.repository.resources.listed() if plain(r.type) in wanted]
    return [key for key in found if among is None or key in among]


async def keys_of(info: Info, mcons: Texts) -> list[int] | None:
    """Return the keys of the nodes that the MCONs name, or None for no filter."""
    if mcons is None:
        return None
    found = await info.context.repository.finder.by_mcons(list(filter(None, mcons)), "mcons")
    return [node.key for node in found if node]


async def resource_keys(info: Info, uuids: Texts) -> list[int] | None:
    """Return the keys of the resources that the UUIDs name, or None for no filter."""
    if not uuids:
        return None
    found = await info.context.repository.resources.find([ResourceRef.parse(uuid) for uuid in uuids if uuid])
    return [row.key for row in found.values() if row]


@strawberry.type
class SearchQueries:
    @resolver(SearchResponse | None)
    async def search(
        self,
        info: Info,
        object_types: Annotated[Texts, about("Only these types.")] = None,
        ignore_object_types: Annotated[Texts, about("Not these types.")] = None,
        query: Annotated[str | None, about("Text that the name or id holds, in any letter case. Empty: all.")] = None,
        offset: Annotated[int | None, about("How many results to skip.")] = 0,
        limit: Annotated[int | None, about("The most results on this page.")] = _DEFAULT_RESULTS,
        full_results: Annotated[bool | None, about("False: match only the display name.")] = True,
        mcon: Annotated[str | None, about("Only this node.")] = None,
        mcons: Annotated[Texts, about("Only these nodes.")] = None,
        resource_ids: Annotated[Texts, about("Only in these resources.")] = None,
        tag_filters: Annotated[list[TagFilterInput | None] | None, about("Only nodes that meet all of these.")] = None,
        tags: Annotated[
            Texts, about("Only nodes with any of these properties, each as `name` or `name:value`.")
        ] = None,
        tag_name_query: Annotated[str | None, about("Only nodes with a property whose name holds this.")] = None,
        tag_value_query: Annotated[str | None, about("Only nodes with a property whose value holds this.")] = None,
        tags_only: Annotated[bool | None, about("Look for the text in properties and descriptions instead.")] = False,
        project_filter: Annotated[ProjectFilterInput | None, about("Only relations in these databases.")] = None,
        dataset_filter: Annotated[DatasetFilterInput | None, about("Only relations in these schemas.")] = None,
        warehouse_types: _OfTypes = None,
        etl_types: _OfTypes = None,
        bi_types: _OfTypes = None,
        is_monitored: Annotated[bool | None, about("True gives none: nothing is monitored here.")] = None,
        order_by_table_component: Annotated[
            bool | None, about("Refused if true: projects are no results here.")
        ] = None,
        stored_sql_words: Annotated[Texts, about("Only nodes whose stored SQL holds any of these texts.")] = None,
    ) -> _Found:
        """Find nodes by name or id."""
        if len(stored_sql_words or ()) > MOST_SQL_WORDS:
            raise BadInput(f"may hold at most {MOST_SQL_WORDS} texts", "storedSqlWords")
        if len(tag_filters or ()) > _MOST_TAG_FILTERS:
            raise BadInput(f"may hold at most {_MOST_TAG_FILTERS} filters", "tagFilters")
        if order_by_table_component:
            raise BadInput("is not supported here; leave it out", "orderByTableComponent")
        resources, text = await resource_keys(info, resource_ids), (query or "").strip()
        if types := [*(warehouse_types or ()), *(etl_types or ()), *(bi_types or ())]:
            resources = await _resources_of_types(info, types, resources)
        containers = {
            "project": project_filter and project_filter.project_mcons,
            "dataset": dataset_filter and dataset_filter.dataset_mcons,
        }
        wanted = NodeFilter(
            text="" if tags_only else text,
            tag_or_description=text if tags_only else "",
            tags=list(filter(None, tags or ())),
            tag_name=tag_name_query or "",
            tag_value=tag_value_query or "",
            containers=[await _beginnings(info, given, kind) for kind, given in containers.items() if given],
            sql_words=[word for word in stored_sql_words or () if word is not None],
            names_only=full_results is False,
            types=list(filter(None, object_types or ())) or None,
            not_types=list(filter(None, ignore_object_types or ())) or None,
            resources=[] if is_monitored else resources,
            keys=await keys_of(info, [mcon, *(mcons or ())] if mcon or mcons else None),
            properties=[(f.tag_name, [v for v in f.tag_values or () if v is not None]) for f in tag_filters or () if f],
        )
        page = checked_page(limit, offset, info.context.repository.settings, _DEFAULT_RESULTS)
        results = await info.context.repository.search.nodes(wanted, page)
        return _Found(wanted, page.offset, results, len(results) < page.limit and bool(results or not page.offset))
