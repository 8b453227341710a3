"""Types, sorted as finely as it takes to tell what an engine refuses."""

from enum import Enum
from functools import lru_cache

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

_Type = exp.DataType.Type


class Kind(Enum):
    """Within a family, a later kind can hold the values of an earlier one."""

    INTEGER = "number", "a whole number"
    DECIMAL = "number", "a decimal number"
    FLOAT = "number", "a floating-point number"
    TEXT = "text", "text"
    DATE = "time", "a date"
    TIMESTAMP = "time", "a timestamp"
    BOOLEAN = "boolean", "a boolean"
    UUID = "uuid", "a UUID"
    TIME_OF_DAY = "time of day", "a time of day"
    INTERVAL = "interval", "an interval"
    JSON = "json", "JSON"
    BINARY = "binary", "binary"
    ARRAY = "array", "an array"
    STRUCT = "struct", "a struct"

    def __init__(self, family: str, phrase: str) -> None:
        self.family = family
        self.phrase = phrase


_KINDS = {
    **dict.fromkeys(exp.DataType.REAL_TYPES - {_Type.MONEY, _Type.SMALLMONEY}, Kind.DECIMAL),
    **dict.fromkeys(exp.DataType.INTEGER_TYPES - {_Type.BIT}, Kind.INTEGER),
    **dict.fromkeys(exp.DataType.FLOAT_TYPES, Kind.FLOAT),
    **dict.fromkeys([*exp.DataType.TEXT_TYPES, _Type.BPCHAR], Kind.TEXT),
    **dict.fromkeys(exp.DataType.TEMPORAL_TYPES, Kind.TIMESTAMP),
    **dict.fromkeys([_Type.DATE, _Type.DATE32], Kind.DATE),
    **dict.fromkeys([_Type.TIME, _Type.TIMETZ], Kind.TIME_OF_DAY),
    **dict.fromkeys([_Type.JSON, _Type.JSONB], Kind.JSON),
    **dict.fromkeys([_Type.BINARY, _Type.VARBINARY, _Type.BLOB], Kind.BINARY),
    **dict.fromkeys(exp.DataType.ARRAY_TYPES, Kind.ARRAY),
    _Type.STRUCT: Kind.STRUCT,
    _Type.BOOLEAN: Kind.BOOLEAN,
    _Type.UUID: Kind.UUID,
    _Type.INTERVAL: Kind.INTERVAL,
}


def family(type_text: str | None, dialect: Dialect) -> str | None:
    """Return "number", "text", "time", "boolean" or the like, or None for a type that is not known."""
    kind = kind_named(type_text, dialect)
    return kind.family if kind else None


def kind_named(type_text: str | None, dialect: Dialect) -> Kind | None:
    return _kind_named(type_text, type(dialect)) if type_text else None


@lru_cache(maxsize=1024)
def _kind_named(type_text: str, dialect: type[Dialect]) -> Kind | None:
    try:
        return kind_of(exp.DataType.build(type_text, dialect=dialect))
    except (SqlglotError, ValueError, RecursionError):
        return None


def kind_of(data_type: exp.Expr) -> Kind | None:
    return Kind.INTERVAL if isinstance(data_type.this, exp.Interval) else _KINDS.get(data_type.this)
