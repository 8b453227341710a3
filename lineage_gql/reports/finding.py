"""Finding assets by whatever a person remembers of them."""

import re
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import aclosing, suppress
from itertools import count
from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import FactKind, MatchedBy
from lineage_gql.model.paging import Page
from lineage_gql.model.text import check_name
from lineage_gql.repository import Repository
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.search import NodeFilter

_MOST_WORDS = 20
_NODES_AT_ONCE = 500
_FACTS = {
    MatchedBy.ALIAS: [FactKind.ALIAS],
    MatchedBy.COLUMN: [FactKind.COLUMNS],
    MatchedBy.OWNER: [FactKind.OWNER, FactKind.PROPERTY],
}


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
            nodes = await repository.catalog.search(wanted, Page(size, offset))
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
