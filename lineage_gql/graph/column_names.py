"""From what a caller calls a column to the node's own spelling of it."""

import difflib
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from lineage_gql.errors import Ambiguous, LineageError, NotFound, quoted
from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.graph.hops import Pace
from lineage_gql.graph.vocabulary import Vocabulary
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import ANY_COLUMN, Node

_NAMES_COMPARED_AT_ONCE = 100


class AskedColumn(NamedTuple):
    node: Node
    name: str


class MatchedColumn(NamedTuple):
    names: Sequence[str]  # several if it is ambiguous
    doubt: str | None = None
    refusal: type[LineageError] | None = None  # where the doubt is grave enough to be an error
    near: Sequence[str] = ()  # the columns that the caller may have meant
    is_only_mapped: bool = False  # its node declares other columns, so the mapping that names it may be stale

    @property
    def is_unknown(self) -> bool:
        return self.doubt is not None and self.refusal is not Ambiguous

    def require(self, field: str) -> None:
        if self.refusal:
            raise self.refusal(f"{field}: {self.doubt}").suggesting(columns=self.near)


async def match_columns(
    asked: Sequence[AskedColumn], graph: ColumnGraph, opposite: ColumnGraph
) -> AsyncIterator[MatchedColumn]:
    """Look for each column among the declared ones, and then in the mappings on either side of its node.

    The matches come one by one, so a caller that stops at the first error is spared the search for the others' hints.
    """
    await graph.load_vocabularies(node.key for node, _ in asked)
    vocabularies = {node.key: await graph.vocabulary(node.key) for node, _ in asked}
    unknown = []
    for column in asked:
        if not _is_declared(column.name, vocabularies[column.node.key]):
            unknown.append(column)
        await graph.pace(1)
    for side in (graph, opposite):
        await side.load_mapped_names(node.key for node, _ in unknown)
        unknown = [c for c in unknown if not _is_mapped(c.name, await side.vocabulary(c.node.key))]
    undeclared = [column for column in unknown if not vocabularies[column.node.key].declared]
    never_found = set(unknown) - await _named_beyond_wildcards(undeclared, graph)
    for column in asked:
        yield await _match(column, vocabularies[column.node.key], column not in never_found, graph.pace)


async def _named_beyond_wildcards(asked: Sequence[AskedColumn], graph: ColumnGraph) -> set[AskedColumn]:
    """Follow the mappings from * to *, and return the columns that a node on the way declares or maps."""
    found: set[AskedColumn] = set()
    copies: dict[int, list[int]] = {}  # the neighbours that have all of a node's columns
    level = {(column.node.key, column) for column in asked}
    seen = set(level)
    while level:
        for key in {key for key, _ in level if key not in copies}:
            copies[key] = [
                use.far for use in await graph.wildcards(key) if use.mapping.destination_column == ANY_COLUMN
            ]
        await graph.pace(sum(len(copies[key]) for key, column in level if column not in found))
        level = {(far, column) for key, column in level if column not in found for far in copies[key]} - seen
        seen |= level
        await graph.load_mapped_names(key for key, _ in level)
        for key, column in level:
            vocabulary = await graph.vocabulary(key)
            if _is_declared(column.name, vocabulary) or _is_mapped(column.name, vocabulary):
                found.add(column)
            await graph.pace(1)
    return found


def _is_declared(name: str, vocabulary: Vocabulary) -> bool:
    return vocabulary.declares(name) or vocabulary.implies(vocabulary.meanings(name)[0])


def _is_mapped(column: str, vocabulary: Vocabulary) -> bool:
    """Say whether a mapping names the column, a field of it or a struct around it."""
    if vocabulary.declared:
        # Declared fields say which there are, whatever is done with their struct.
        return bool(vocabulary.mapped.spellings(column))
    return any(vocabulary.mapped.index.overlapping(column))


async def _match(column: AskedColumn, vocabulary: Vocabulary, is_known: bool, pace: Pace) -> MatchedColumn:
    node, name = column
    names = vocabulary.meanings(name)
    if len(names) > 1:
        return MatchedColumn(names, f"{quoted(name)} may mean {' or '.join(map(quoted, names))}", Ambiguous, names)
    if is_known:
        return MatchedColumn(names, is_only_mapped=bool(vocabulary.declared) and not _is_declared(name, vocabulary))
    if vocabulary.declared:
        return (await _no_such_column(node, name, list(vocabulary.declared), pace))._replace(names=names)
    doubt = f"{node.object_id} declares no columns and no mapping names {quoted(name)}; check its spelling"
    return MatchedColumn(names, doubt)


async def _no_such_column(node: Node, column: str, declared: Sequence[str], pace: Pace) -> MatchedColumn:
    by_lower = {name.lower(): name for name in declared}
    near: list[str] = []
    for names in chunks(by_lower, _NAMES_COMPARED_AT_ONCE):
        near = difflib.get_close_matches(column.lower(), [*near, *names])
        await pace(len(names))
    if near:
        hint = f"did you mean {', '.join(quoted(by_lower[name]) for name in near)}?"
    else:
        hint = f"it has {', '.join(map(quoted, declared[:20]))}{', ...' if len(declared) > 20 else ''}"
    doubt = f"{node.object_id} has no column {quoted(column)}; {hint}"
    return MatchedColumn([column], doubt, NotFound, [by_lower[name] for name in near])
