"""Finding assets: by whatever a person remembers of them, or by where they are, what they are and whose."""

import re
from collections import Counter
from collections.abc import AsyncGenerator, Collection, Iterable, Mapping, Sequence
from contextlib import aclosing, suppress
from itertools import count
from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import Node
from lineage_gql.model.facts import FactKind
from lineage_gql.model.kinds import AssetFacet, Direction, MatchedBy
from lineage_gql.model.names import TableName
from lineage_gql.model.paging import Page
from lineage_gql.model.text import check_name, check_text
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.search import NodeFilter
from lineage_gql.threads import in_thread

_MOST_WORDS = 20
_NODES_AT_ONCE = 500
_FACTS = {
    MatchedBy.ALIAS: [FactKind.ALIAS],
    MatchedBy.COLUMN: [FactKind.COLUMNS],
    MatchedBy.OWNER: [FactKind.OWNER, FactKind.PROPERTY],
}
MOST_VALUES = 1000

_Values = Mapping[int, Collection[str]]  # of one facet, by node


class FoundAsset(NamedTuple):
    node: Node
    matched_by: MatchedBy
    matches: Sequence[str] = ()


class Found(NamedTuple):
    assets: Sequence[FoundAsset]
    has_next_page: bool
    query: str


async def find_assets(repository: Repository, query: str, page: Page) -> Found:
    check_name(query, "query", repository.settings)
    page = page.checked(repository.settings)
    found: dict[int, FoundAsset] = {}
    async with aclosing(_matches(repository, query.strip(), page.end + 1)) as matches:
        async for match in matches:
            found.setdefault(match.node.key, match)
            if len(found) > page.end:
                break
    return Found(page.of(list(found.values())), len(found) > page.end, query)


async def count_assets(repository: Repository, query: str) -> int:
    return len(
        {match.node.key async for match in _matches(repository, query.strip(), repository.settings.max_page_size)}
    )


async def _matches(repository: Repository, query: str, most: int) -> AsyncGenerator[FoundAsset, None]:
    """Yield the best kinds of match first, so that the scans at the end are seldom needed."""
    words = re.findall(r"[^\s_-]+", query.lower())[:_MOST_WORDS] or [query.lower()]
    with suppress(BadInput):  # half an MCON is still a text to look for
        for node in (await repository.finder.meanings([query], "query"))[0]:
            yield FoundAsset(node, MatchedBy.NAME)
    size, longest = min(most, repository.settings.max_page_size), max(words, key=len)
    phrases = dict.fromkeys([query, "_".join(words), " ".join(words)])
    for wanted in [*map(NodeFilter, phrases), NodeFilter(longest, words=words)]:
        for offset in count(0, size):
            nodes = await repository.search.nodes(wanted, Page(size, offset))
            for node in nodes:
                yield FoundAsset(node, MatchedBy.NAME)
            if len(nodes) < size:
                break

    for matched_by, kinds in _FACTS.items():
        for keys in chunks(await repository.survey.may_mention(longest, kinds), _NODES_AT_ONCE):
            known = await repository.nodes.load(keys)
            for key, names in sorted((await _names(repository, matched_by, keys)).items()):
                if matches := [name for name in names if all(word in name.lower() for word in words)]:
                    yield FoundAsset(known[key], matched_by, matches)


async def _names(repository: Repository, matched_by: MatchedBy, keys: Sequence[int]) -> Mapping[int, Iterable[str]]:
    if matched_by is MatchedBy.ALIAS:
        aliases = await repository.nodes.aliases(keys)
        return {key: sorted({fact.name for fact in facts}) for key, facts in aliases.items()}
    return await (repository.nodes.owners if matched_by is MatchedBy.OWNER else repository.nodes.declared_names)(keys)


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
    names = {resource.uuid: resource.name for resource in await repository.resources.listed()}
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
