"""Limits on a document's length and shape, checked before the costlier parsing and validation."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
)

from lineage_gql.errors import LimitExceeded, quoted
from lineage_gql.settings import Settings

_MOST_REPEATS = 50  # validation compares each repeat with every other
# A string need not be closed, so that no text is scanned twice. The parser refuses such a document anyway.
_TOKEN = r"""
    [ \t\r\n,\ufeff]*+
    (?>   [_A-Za-z][_0-9A-Za-z]*
        | -?[0-9]+ (?:\.[0-9]+)? (?:[eE][+-]?[0-9]+)?
        | "{3} (?> [^"\\]+ | \\"{3} | \\ | "(?!"") )*+ (?:"{3})?  # a block string
        | " (?> [^"\\\r\n]+ | \\. )*+ "?
        | \#[^\r\n]*  # a comment counts, as it does for the parser
        | \.{3}
        | .
    )"""
_TOKENS_AT_ONCE = 10_000  # a match holds the GIL


class Shape(NamedTuple):
    depth: int = 0
    aliases: int = 0  # with fragments expanded; a repeated field counts as one, since it costs as much
    fields: frozenset[str] = frozenset()  # the names at its top level


def measure_operations(document: DocumentNode, settings: Settings) -> dict[str | None, Shape]:
    """Return each operation's shape by its name, and raise if one is over a limit."""
    fragments = {node.name.value: node for node in document.definitions if isinstance(node, FragmentDefinitionNode)}
    fragment_shapes: dict[str, Shape] = {}

    def measure_fragment(name: str) -> Shape:
        if name not in fragment_shapes:
            fragment_shapes[name] = Shape()  # ends a cycle, which validation then reports
            if name in fragments:
                fragment_shapes[name] = measure_selections(fragments[name].selection_set)
        return fragment_shapes[name]

    def measure_field(field: FieldNode, earlier_fields: set[str]) -> Shape:
        name = field.name.value
        below = measure_selections(field.selection_set)
        # Introspection nests deeply by nature, and has a rule of its own.
        depth = 1 if name.startswith("__") else below.depth + 1
        own_aliases = 1 if field.alias or name in earlier_fields else 0
        return Shape(depth, below.aliases + own_aliases, frozenset([name]))

    def measure_selections(selection_set: SelectionSetNode | None) -> Shape:
        depth = aliases = 0
        fields: set[str] = set()
        repeats = Counter[str]()
        for selection in selection_set.selections if selection_set else ():
            if isinstance(selection, FieldNode):
                part = measure_field(selection, fields)
                _count_repeat(selection, repeats)
            elif isinstance(selection, FragmentSpreadNode):
                part = measure_fragment(selection.name.value)
            else:
                assert isinstance(selection, InlineFragmentNode)
                part = measure_selections(selection.selection_set)
            depth = max(depth, part.depth)
            aliases += part.aliases
            fields |= part.fields
        settings.enforce("max_query_depth", depth, "levels of fields", "query")
        settings.enforce("max_query_aliases", aliases, "aliases", "query")
        return Shape(depth, aliases, frozenset(fields))

    return {
        operation_name(node): measure_selections(node.selection_set)
        for node in document.definitions
        if isinstance(node, OperationDefinitionNode)
    }


def operation_name(operation: OperationDefinitionNode) -> str | None:
    return operation.name.value if operation.name else None


def _count_repeat(field: FieldNode, repeats: Counter[str]) -> None:
    key = (field.alias or field.name).value
    repeats[key] += 1
    if repeats[key] > _MOST_REPEATS:
        raise LimitExceeded(f"selects {quoted(key)} more than {_MOST_REPEATS} times in one place", "query")


def has_more_tokens(document: str, most: int) -> bool:
    """Tell whether a document has more than so many tokens, reading no further than it must."""
    if len(document) <= most:
        return False
    position = 0
    for remaining in range(most + 1, 0, -_TOKENS_AT_ONCE):
        run = _run_of_tokens(min(remaining, _TOKENS_AT_ONCE)).match(document, position)
        if run is None:
            return False
        position = run.end()
    return True


@lru_cache(maxsize=16)
def _run_of_tokens(count: int) -> re.Pattern[str]:
    return re.compile(f"(?:{_TOKEN}){{{count}}}+", re.VERBOSE)
