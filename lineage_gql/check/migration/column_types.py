"""Comparing the types of columns, which each tool spells in its own way."""

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

_FAMILIES = (exp.DataType.TEXT_TYPES, exp.DataType.NUMERIC_TYPES, exp.DataType.TEMPORAL_TYPES)


def are_equal(one: str | None, other: str | None, dialect: Dialect) -> bool:
    """Say whether two types are known to be the same."""
    parsed = _parsed(one, dialect)
    return parsed is not None and parsed == _parsed(other, dialect)


def are_unlike(one: str | None, other: str | None, dialect: Dialect) -> bool:
    """Say whether two types are known to hold different sorts of value, as text and numbers are."""
    first, second = _parsed(one, dialect), _parsed(other, dialect)
    if not (first and second):
        return False
    return any((first.this in family) != (second.this in family) for family in _FAMILIES)


def _parsed(text: str | None, dialect: Dialect) -> exp.DataType | None:
    try:
        return exp.DataType.build(text, dialect=dialect) if text else None
    except (SqlglotError, ValueError):
        return None
