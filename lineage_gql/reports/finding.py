"""Finding assets: by whatever a person remembers of them, or by where they are, what they are and whose."""

import re
from collections import Counter
from collections.abc import AsyncGenerator, Collection, Iterable, Mapping, Sequence
from contextlib import aclosing, suppress
from itertools import chain, count
from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.model.columnar import chunks
from lineage_gql.model.details import KINDS_OF_COLUMNS
from lineage_gql.model.entities import Node
from lineage_gql.model.facts import FactKind
from lineage_gql.model.kinds import AssetFacet, Direction, MatchedBy
from lineage_gql.model.names import TableName
from lineage_gql.model.owners import Owners
from lineage_gql.model.paging import Page
from lineage_gql.model.text import check_name, check_text
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.search import NodeFilter
from lineage_gql.threads import in_thread
from lineage_gql.traces import column_graph

_MOST_WORDS = 20
_NODES_AT_ONCE = 500
_LONGEST_MATCH = 300  # characters
_FACTS = {
    MatchedBy.ALIAS: [FactKind.ALIAS],
    MatchedBy.COLUMN: [FactKind.COLUMNS],
    MatchedBy.OWNER: [FactKind.OWNER, FactKind.PROPERTY, FactKind.CONTACT],
    MatchedBy.FILE: [FactKind.FILE],
    MatchedBy.TAG: [FactKind.PROPERTY, *KINDS_OF_COLUMNS],
    MatchedBy.DESCRIPTION: [FactKind.DESCRIPTION, FactKind.NOTE, *KINDS_OF_COLUMNS],
}
MOST_VALUES = 1000

_Texts = Mapping[int, Iterable[str]]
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

    async def among(keys: Sequence[int], matched_by: MatchedBy, texts: _Texts) -> list[FoundAsset]:
        known = await repository.nodes.load(keys)
        found = {key: [text for text in texts.get(key, ()) if all(w in text.lower() for w in words)] for key in keys}
        return [
            FoundAsset(known[key], matched_by, [_excerpt(text, longest) for text in matches])
            for key, matches in found.items()
            if matches
        ]

    mentions = await repository.survey.kinds_that_may_mention(longest, set().union(*_FACTS.values()))
    for matched_by, kinds in _FACTS.items():
        for keys in chunks([key for key, held in mentions.items() if not held.isdisjoint(kinds)], _NODES_AT_ONCE):
            for match in await among(keys, matched_by, await _texts(repository, matched_by, keys)):
                yield match
    # A table that declares no columns still has those that its edges name.
    for direction in Direction:
        graph = column_graph(repository, direction)
        for keys in chunks(await repository.survey.undeclared_that_may_map(longest, direction), _NODES_AT_ONCE):
            await graph.load_mapped_names(keys)
            for match in await among(keys, MatchedBy.COLUMN, {key: await graph.mapped_columns(key) for key in keys}):
                yield match


def _excerpt(text: str, word: str) -> str:
    start = max(0, text.lower().find(word) - _LONGEST_MATCH // 2) if len(text) > _LONGEST_MATCH else 0
    return "…" * bool(start) + text[start : start + _LONGEST_MATCH] + "…" * (len(text) > start + _LONGEST_MATCH)


async def _texts(repository: Repository, matched_by: MatchedBy, keys: Sequence[int]) -> _Texts:
    nodes, survey = repository.nodes, repository.survey
    match matched_by:
        case MatchedBy.ALIAS:
            return {key: sorted({fact.name for fact in facts}) for key, facts in (await nodes.aliases(keys)).items()}
        case MatchedBy.COLUMN:
            return await nodes.declared_names(keys)
        case MatchedBy.FILE:
            return {key: [file] for key, file in (await nodes.files(keys)).items() if file}
        case MatchedBy.TAG:
            own, of_columns = await survey.tags(keys), await survey.column_tags(keys)
            return {key: sorted({*own.get(key, ()), *of_columns.get(key, ())}) for key in keys}
    details = (await nodes.details(keys)).items()
    if matched_by is MatchedBy.OWNER:
        return {key: list(dict.fromkeys(filter(None, chain(one.owners, *one.contacts)))) for key, one in details}
    return {key: list(filter(None, [one.description, *(c.description for c in one.columns)])) for key, one in details}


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
    owners = await repository.survey.owners()
    values = await _values_by_facet(repository, nodes, owners)
    keys = list(nodes)
    for facet, value in chosen.items():
        is_among = owners.is_among if facet is AssetFacet.OWNER else lambda asked, held: asked in held
        keys = [key for key in keys if (held := values[facet].get(key)) and is_among(value, held)]
    facets = []
    for facet in AssetFacet:
        facets.append(_counted(facet, (value for key in keys for value in values[facet].get(key, ()))))
        await repository.view.pace(0)
    if page.limit:
        # People look for marts and dashboards, which have more inputs than the sources and staging tables do.
        inputs = await repository.nodes.degrees(keys, Direction.UPSTREAM)
        keys = await in_thread(sorted, keys, key=lambda key: (-inputs[key], nodes[key].object_id, nodes[key].mcon))
    return Browsed([nodes[key] for key in page.of(keys)], facets, len(keys), page.end < len(keys))


async def _values_by_facet(
    repository: Repository, nodes: Mapping[int, Node], owners: Owners
) -> dict[AssetFacet, _Values]:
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
        AssetFacet.OWNER: {key: owners.names_of(own) for key, own in (await repository.nodes.owners(nodes)).items()},
        AssetFacet.TAG: await repository.survey.tags(nodes),
        AssetFacet.COLUMN_TAG: await repository.survey.column_tags(nodes),
    }


def _counted(facet: AssetFacet, values: Iterable[str]) -> Facet:
    counts = Counter(values)
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    return Facet(facet, [FacetValue(value, counts[value]) for value in ranked[:MOST_VALUES]], len(counts))
