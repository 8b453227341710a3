"""Limits on a document's shape, checked before the costlier validation."""

from collections import Counter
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


class Shape(NamedTuple):
    depth: int = 0
    aliases: int = 0  # with fragments expanded; a repeated field counts as one, since it costs as much
    fields: frozenset[str] = frozenset()  # the names at its top level


def measure_operations(document: DocumentNode, settings: Settings) -> dict[str | None, Shape]:
    """Each operation's shape, by name. Raises if one is over a limit."""
    fragments = {d.name.value: d for d in document.definitions if isinstance(d, FragmentDefinitionNode)}
    measured: dict[str, Shape] = {}

    def of_fragment(name: str) -> Shape:
        if name not in measured:
            measured[name] = Shape()  # ends a cycle, which validation then reports
            if name in fragments:
                measured[name] = of_selections(fragments[name].selection_set)
        return measured[name]

    def of_selections(selection_set: SelectionSetNode | None) -> Shape:
        depth, aliases, fields, keys = 0, 0, set[str](), Counter[str]()
        for selection in selection_set.selections if selection_set else ():
            if isinstance(selection, FieldNode):
                name, below = selection.name.value, of_selections(selection.selection_set)
                keys[key := selection.alias.value if selection.alias else name] += 1
                if keys[key] > _MOST_REPEATS:
                    raise LimitExceeded(f"selects {quoted(key)} more than {_MOST_REPEATS} times in one place", "query")
                is_extra = selection.alias is not None or name in fields
                # Introspection nests deeply by nature, and has a rule of its own.
                own_depth = 1 if name.startswith("__") else below.depth + 1
                part = Shape(own_depth, below.aliases + is_extra, frozenset([name]))
            elif isinstance(selection, FragmentSpreadNode):
                part = of_fragment(selection.name.value)
            else:
                assert isinstance(selection, InlineFragmentNode)
                part = of_selections(selection.selection_set)
            depth, aliases = max(depth, part.depth), aliases + part.aliases
            fields |= part.fields
        settings.enforce("max_query_depth", depth, "levels of fields", "query")
        settings.enforce("max_query_aliases", aliases, "aliases", "query")
        return Shape(depth, aliases, frozenset(fields))

    operations = [d for d in document.definitions if isinstance(d, OperationDefinitionNode)]
    return {o.name.value if o.name else None: of_selections(o.selection_set) for o in operations}
