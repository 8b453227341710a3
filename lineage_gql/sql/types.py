"""The types of columns, however a dialect or a tool spells them: are two the same, or of one family?"""

import re
from enum import Enum
from functools import lru_cache

from sqlglot import Dialect, exp, parse_one

_Type = exp.DataType.Type


class Kind(Enum):
    """Types, sorted as finely as it takes to tell what an engine refuses.

    Within a family, a later kind can hold the values of an earlier one.
    """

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


_SERIALS = {_Type.SMALLSERIAL: _Type.SMALLINT, _Type.SERIAL: _Type.INT, _Type.BIGSERIAL: _Type.BIGINT}
_KINDS = {
    **dict.fromkeys(exp.DataType.REAL_TYPES - {_Type.MONEY, _Type.SMALLMONEY}, Kind.DECIMAL),
    **dict.fromkeys([*exp.DataType.INTEGER_TYPES - {_Type.BIT}, *_SERIALS], Kind.INTEGER),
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
_NO_TYPES = (_Type.NULL, _Type.UNKNOWN, _Type.USERDEFINED)
# Between them, these read the usual spellings, and disagree on those that depend on the engine, such as `float`.
_STAND_IN_DIALECTS = ("postgres", "duckdb")
_COUNTS_BITS = re.compile(r"\bu?int(16|32|64|128|256)\b")  # beside these, int8 has eight bits and not eight bytes
_MOST_BITS_OF_A_REAL = 24
_UNKNOWN_TO_SQLGLOT = {
    r" array$": "[]",
    r"^pg_catalog\.": "",
    r"^serial4$": "serial",
    r"^serial8$": "bigserial",
    r"^varbit\b": "bit varying",
}


def is_same_type(one: str | None, other: str | None, dialect: Dialect | None = None) -> bool:
    """Say whether two types are known to be the same, as `int4` and `INTEGER` are.

    With no dialect, a spelling whose meaning depends on the engine equals only itself: `float` is not `real`.
    """
    if not one or not other:
        return False
    one, other = _plain(one), _plain(other)
    if one == other:
        return True
    if dialect and type(dialect) is not Dialect:
        readers = [type(dialect).__name__.lower()]
    else:
        readers = [*_STAND_IN_DIALECTS, *([""] if _COUNTS_BITS.search(f"{one} {other}") else [])]
    return all(_canonical(one, reader) == _canonical(other, reader) for reader in readers)


def differ_in_family(one: str | None, other: str | None, dialect: Dialect | None = None) -> bool:
    """Say whether two types are known to hold different sorts of value, as text and numbers do."""
    are_known = _leading_type(one, dialect) and _leading_type(other, dialect)
    return bool(are_known) and family(one, dialect) != family(other, dialect)


def family(type_text: str | None, dialect: Dialect | None = None) -> str | None:
    """Return "number", "text", "time", "boolean" or the like, or None for a type of no known family."""
    kind = kind_named(type_text, dialect)
    return kind.family if kind else None


def kind_named(type_text: str | None, dialect: Dialect | None = None) -> Kind | None:
    data_type = _leading_type(type_text, dialect)
    return kind_of(data_type) if data_type else None


def kind_of(data_type: exp.Expr) -> Kind | None:
    return Kind.INTERVAL if isinstance(data_type.this, exp.Interval) else _KINDS.get(data_type.this)


def _leading_type(text: str | None, dialect: Dialect | None) -> exp.DataType | None:
    """Read the built-in type that a text begins with, passing over what follows, such as a collation."""
    return _built(_plain(text), type(dialect) if dialect else Dialect) if text else None


@lru_cache(maxsize=1024)
def _built(text: str, dialect: type[Dialect]) -> exp.DataType | None:
    try:
        data_type = exp.DataType.build(text, dialect=dialect)
    except Exception:  # sqlglot raises more than its own errors on odd text
        return None
    return None if data_type.this in _NO_TYPES else data_type


def _plain(text: str) -> str:
    """Drop letter case and needless spaces: `NUMERIC (10, 2) ARRAY` is `numeric(10,2)[]`."""
    text = " ".join(text.lower().split())
    for pattern, synonym in _UNKNOWN_TO_SQLGLOT.items():
        text = re.sub(pattern, synonym, text)
    return re.sub(r" ?([(,<:\[]) ?| (?=[)>\]])", r"\1", text)


@lru_cache(maxsize=1024)
def _canonical(text: str, dialect: str) -> exp.Expr | str:
    """Return what is equal for all spellings of a type. One that cannot be read in full stands for itself."""
    try:
        data_type = parse_one(text, dialect=dialect, into=exp.DataType)
    except Exception:  # sqlglot raises more than its own errors on odd text
        return text
    for part in list(data_type.find_all(exp.DataType)):
        _respell(part, dialect)
    return data_type


def _respell(data_type: exp.DataType, dialect: str) -> None:
    """Fold the synonyms that sqlglot keeps apart."""
    name, sizes = data_type.this, [size.name for size in data_type.expressions]
    if name in _SERIALS:
        name = _SERIALS[name]
    elif dialect == "duckdb" and _KINDS.get(name) is Kind.TEXT:  # it has one, and ignores a length
        name, sizes = _Type.TEXT, []
    elif name is _Type.BPCHAR and sizes:  # with no length it is unbounded, which `char` is not
        name = _Type.CHAR
    elif name in (_Type.CHAR, _Type.BIT) and not sizes and dialect == "postgres":
        sizes = ["1"]
    elif dialect == "bigquery" and _KINDS.get(name) is Kind.INTEGER:  # all are names of INT64
        name = _Type.BIGINT
    elif name is _Type.DECIMAL and len(sizes) == 1:
        sizes = [*sizes, "0"]
    elif name in exp.DataType.FLOAT_TYPES and len(sizes) == 1 and sizes[0].isdecimal() and dialect != "oracle":
        name, sizes = _Type.FLOAT if int(sizes[0]) <= _MOST_BITS_OF_A_REAL else _Type.DOUBLE, []
    else:
        return
    data_type.set("this", name)
    data_type.set("expressions", [exp.DataTypeParam(this=exp.Literal.number(size)) for size in sizes])
