"""Which stored node a reference means. Reads and writes both ask here, so they always agree."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from lineage_gql.mcon import RELATION_TYPES

T = TypeVar("T")

_OWN_TYPE_FIRST = {own: (own, *sorted(RELATION_TYPES - {own})) for own in RELATION_TYPES}


def types_meant(object_type: str, exact: bool = False) -> tuple[str, ...]:
    """Return the types that a reference may mean: its own, and then, for a relation, the other relations'."""
    if exact or object_type not in RELATION_TYPES:
        return (object_type,)
    return _OWN_TYPE_FIRST[object_type]


def resolve_reference(
    object_type: str, namesakes: Mapping[str, T], is_live: Callable[[T], bool], exact: bool = False
) -> T | None:
    """Choose among the nodes, by type, that have the reference's resource and id. A live one comes first."""
    meant = [namesakes[kind] for kind in types_meant(object_type, exact) if kind in namesakes]
    return next(filter(is_live, meant), meant[0]) if meant else None
