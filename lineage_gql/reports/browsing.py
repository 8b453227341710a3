"""Listing assets by where they are, what they are and whose they are."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import AssetFacet, Direction
from lineage_gql.model.names import TableName
from lineage_gql.model.paging import Page
from lineage_gql.model.text import check_text
from lineage_gql.repository import Repository
from lineage_gql.threads import in_thread

MOST_VALUES = 1000

_Values = Mapping[int, Collection[str]]  # of one facet, by node


class FacetValue(NamedTuple):
    value: str
    asset_count: int


class Facet(NamedTuple):
    facet: AssetFacet
    values: list[FacetValue]
    total_values: int


class Browsed(NamedTuple):
    assets: Sequence[Node]
    facets: list[Facet]
    total: int
    has_next_page: bool


async def browse(repository: Repository, chosen: Mapping[AssetFacet, str], page: Page) -> Browsed:
    """List the assets that have all the chosen values, and count what else they have."""
    page = page.checked(repository.settings)
    for value in chosen.values():
        check_text(value, "where")
    nodes = await repository.survey.nodes()
    values = await _values_by_facet(repository, nodes)
    keys = list(nodes)
    for facet, value in chosen.items():
        keys = [key for key in keys if value in values[facet].get(key, ())]
    facets = []
    for facet in AssetFacet:
        facets.append(_counted(facet, (value for key in keys for value in values[facet].get(key, ()))))
        await repository.view.pace(0)
    if page.limit:
        # People look for marts and dashboards, which have more inputs than the sources and staging tables do.
        inputs = await repository.nodes.degrees(keys, Direction.UPSTREAM)
        keys = await in_thread(sorted, keys, key=lambda key: (-inputs[key], nodes[key].object_id, nodes[key].mcon))
    return Browsed([nodes[key] for key in page.of(keys)], facets, len(keys), page.end < len(keys))


async def _values_by_facet(repository: Repository, nodes: Mapping[int, Node]) -> dict[AssetFacet, _Values]:
    names = {resource.uuid: resource.name or resource.uuid for resource in await repository.resources.listed()}
    values: dict[AssetFacet, dict[int, Collection[str]]] = {facet: {} for facet in AssetFacet}
    for key, node in nodes.items():
        values[AssetFacet.RESOURCE][key] = (names.get(node.resource_id, node.resource_id),)
        values[AssetFacet.TYPE][key] = (node.table_type if node.is_relation and node.table_type else node.object_type,)
        if node.is_relation:
            database, schema, _ = TableName.parse(node.object_id)
            values[AssetFacet.DATABASE][key] = (database,) if database else ()
            values[AssetFacet.SCHEMA][key] = (schema,) if schema else ()
        await repository.view.pace(0)
    return {
        **values,
        AssetFacet.OWNER: await repository.nodes.owners(nodes),
        AssetFacet.TAG: await repository.survey.tags(nodes),
        AssetFacet.COLUMN_TAG: await repository.survey.column_tags(nodes),
    }


def _counted(facet: AssetFacet, values: Iterable[str]) -> Facet:
    counts = Counter(values)
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    return Facet(facet, [FacetValue(value, counts[value]) for value in ranked[:MOST_VALUES]], len(counts))
