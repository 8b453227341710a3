"""From what a caller calls a column to the node's own spelling of it."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from lineage_gql.errors import Ambiguous, LineageError, NotFound, quoted
from lineage_gql.graph.columns import ColumnGraph, Hop
from lineage_gql.graph.vocabulary import Vocabulary, overlap
from lineage_gql.model.entities import ANY_COLUMN, Node


class AskedColumn(NamedTuple):
    node: Node
    name: str


class MatchedColumn(NamedTuple):
    names: Sequence[str]  # several if it is ambiguous
    doubt: str | None = None
    refusal: type[LineageError] | None = None  # where the doubt is grave enough to be an error

    def require(self, field: str) -> None:
        if self.refusal:
            raise self.refusal(f"{field}: {self.doubt}")


async def match_columns(asked: Sequence[AskedColumn], graph: ColumnGraph, opposite: ColumnGraph) -> list[MatchedColumn]:
    """Look for each column among the declared ones, and then in the mappings on either side of its node."""
    await graph.load_vocabularies(node.key for node, _ in asked)
    vocabularies = {node.key: await graph.vocabulary(node.key) for node, _ in asked}
    unknown = [column for column in asked if not _is_declared(column.name, vocabularies[column.node.key])]
    for side in (graph, opposite):
        keys = {node.key for node, _ in unknown}
        await side.load_hops(keys)
        mapped = {key: await side.mapped_columns(key) for key in keys}
        unknown = [c for c in unknown if not _is_among(c.name, mapped[c.node.key], vocabularies[c.node.key])]
    undeclared = [column for column in unknown if not vocabularies[column.node.key].declared]
    never_found = set(unknown) - await _named_beyond_wildcards(undeclared, graph)
    return [_match(column, vocabularies[column.node.key], is_known=column not in never_found) for column in asked]


async def _named_beyond_wildcards(asked: Sequence[AskedColumn], graph: ColumnGraph) -> set[AskedColumn]:
    """Follow the mappings from * to *, and return the columns that a node on the way declares or maps."""
    found: set[AskedColumn] = set()
    level = {(column.node.key, column) for column in asked}
    seen = set(level)
    while level:
        level = {(hop.far, c) for key, c in level if c not in found for hop in graph.hops(key) if _copies_all(hop)}
        level -= seen
        seen |= level
        await graph.load_hops(key for key, _ in level)
        for key, column in level:
            vocabulary = await graph.vocabulary(key)
            if _is_declared(column.name, vocabulary) or _is_among(
                column.name, await graph.mapped_columns(key), vocabulary
            ):
                found.add(column)
    return found


def _copies_all(hop: Hop) -> bool:
    return any(mapping.is_wildcard and mapping.destination_column == ANY_COLUMN for mapping in hop.mappings)


def _is_declared(name: str, vocabulary: Vocabulary) -> bool:
    return vocabulary.declares(name) or vocabulary.implies(vocabulary.meanings(name)[0])


def _is_among(column: str, mapped: Sequence[str], vocabulary: Vocabulary) -> bool:
    """Say whether a mapping names the column, a field of it or a struct around it."""
    # Declared fields say which there are, whatever is done with their struct.
    return any(name.lower() == column.lower() if vocabulary.declared else overlap(name, column) for name in mapped)


def _match(column: AskedColumn, vocabulary: Vocabulary, is_known: bool) -> MatchedColumn:
    node, name = column
    names = vocabulary.meanings(name)
    if len(names) > 1:
        return MatchedColumn(names, f"{quoted(name)} may mean {' or '.join(map(quoted, names))}", Ambiguous)
    if is_known:
        return MatchedColumn(names)
    if vocabulary.declared:
        return MatchedColumn(names, _no_such_column(node, name, vocabulary.declared), NotFound)
    doubt = f"{node.object_id} declares no columns and no mapping names {quoted(name)}; check its spelling"
    return MatchedColumn(names, doubt)


def _no_such_column(node: Node, column: str, declared: Sequence[str]) -> str:
    by_lower = {name.lower(): name for name in declared}
    if near := difflib.get_close_matches(column.lower(), by_lower):
        hint = f"did you mean {', '.join(quoted(by_lower[name]) for name in near)}?"
    else:
        hint = f"it has {', '.join(map(quoted, declared[:20]))}{', ...' if len(declared) > 20 else ''}"
    return f"{node.object_id} has no column {quoted(column)}; {hint}"
