"""Which kinds of value each engine refuses in which use. An engine or a kind that is not listed refuses nothing."""

from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import combinations, product
from typing import NamedTuple

from sqlglot import Dialect

from lineage_gql.sql.types import Kind


class Use(Enum):
    """What a query does with one value. The text completes "the model ..."."""

    SUM = "sums"
    AVERAGE = "averages"
    EXTREME = "takes the least or greatest of"
    ARITHMETIC = "does arithmetic on"
    ADDITION = "adds or subtracts"
    ROUNDING_TO_PLACES = "rounds"
    REMAINDER = "takes a remainder of"
    DATE_PART = "takes a part of a date from"
    DATE_FUNCTION = "calls a date function on"
    FORMATTING = "formats as a date"
    TEXT_FUNCTION = "calls a text function on"
    TEXT_AGGREGATE = "strings together"
    PATTERN = "matches a pattern against"
    CONDITION = "takes as a condition"
    TRUTH_AGGREGATE = "combines as truths"


class Meeting(Enum):
    """What a query does with two values."""

    EQUALITY = "compares {} with {}"
    ORDERING = "ranks {} against {}"
    MEMBERSHIP = "looks for {} in {}"
    CHOICE = "chooses between {} and {}"
    UNION = "unites {} with {}"
    ADDITION = "adds {} and {}"
    SUBTRACTION = "reduces {} by {}"
    CAST = "casts {} to {}"


Pairs = frozenset[tuple[Kind, Kind]]


class Refusals(NamedTuple):
    uses: Mapping[Use, set[Kind]]
    meetings: Mapping[Meeting, Pairs]
    reads_words_in: frozenset[Meeting] = frozenset()  # where a string that is no number fails, if it meets one
    unites_as_text: bool = False

    @classmethod
    def of(cls, dialect: Dialect) -> "Refusals":
        return _BY_DIALECT.get(type(dialect).__name__.lower(), cls({}, {}))


def _apart(*groups: Iterable[Kind]) -> Pairs:
    """Return each pair of kinds from two different groups, in both orders."""
    pairs = [pair for two_groups in combinations(groups, 2) for pair in product(*two_groups)]
    return frozenset([*pairs, *((right, left) for left, right in pairs)])


_NUMBERS, _DATES = {Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT}, {Kind.DATE, Kind.TIMESTAMP}
_TEXT, _BOOLEAN, _UUID = {Kind.TEXT}, {Kind.BOOLEAN}, {Kind.UUID}
_PLAIN = _NUMBERS | _DATES | _TEXT | _BOOLEAN | _UUID
_COMPARISONS = (Meeting.EQUALITY, Meeting.ORDERING, Meeting.MEMBERSHIP, Meeting.CHOICE)
_ON_EVERY_ROW = frozenset({Meeting.EQUALITY, Meeting.ORDERING})  # a COALESCE may never come to its last choice

_STRICT_USES = {
    **dict.fromkeys([Use.SUM, Use.AVERAGE, Use.ARITHMETIC, Use.ROUNDING_TO_PLACES, Use.REMAINDER], _PLAIN - _NUMBERS),
    **dict.fromkeys([Use.DATE_PART, Use.DATE_FUNCTION, Use.FORMATTING], _PLAIN - _DATES),
    **dict.fromkeys([Use.TEXT_FUNCTION, Use.PATTERN], _PLAIN - _TEXT),
    Use.ADDITION: _PLAIN - _NUMBERS - _DATES,
    **dict.fromkeys([Use.CONDITION, Use.TRUTH_AGGREGATE], _PLAIN - _BOOLEAN),
}
_BAD_OFFSETS = _apart({Kind.TIMESTAMP, Kind.INTERVAL}, _NUMBERS) | _apart({Kind.DATE}, _NUMBERS - {Kind.INTEGER})
_STRICT_MEETINGS = {
    **dict.fromkeys([*_COMPARISONS, Meeting.UNION], _apart(_NUMBERS, _DATES, _TEXT, _BOOLEAN, _UUID)),
    Meeting.ADDITION: _BAD_OFFSETS.union(product(_DATES, _DATES)),
    Meeting.SUBTRACTION: _BAD_OFFSETS.union(product(_NUMBERS, _DATES)),
    Meeting.CAST: _apart(_NUMBERS | _BOOLEAN, _DATES, _UUID),
}
_STRICT = Refusals(_STRICT_USES, _STRICT_MEETINGS, reads_words_in=frozenset(Meeting))
_POSTGRES = _STRICT._replace(
    uses={
        **_STRICT_USES,
        **dict.fromkeys([Use.ROUNDING_TO_PLACES, Use.REMAINDER], _PLAIN - {Kind.INTEGER, Kind.DECIMAL}),
        Use.FORMATTING: _PLAIN - _DATES - _NUMBERS,
        Use.TEXT_AGGREGATE: _PLAIN - _TEXT,
        Use.EXTREME: _BOOLEAN | _UUID,
    }
)
# DuckDB casts text to whatever it is said to equal, so only the data can make that fail.
_DUCKDB = Refusals(
    uses={
        **_STRICT_USES,
        Use.SUM: _PLAIN - _NUMBERS - _BOOLEAN,
        Use.AVERAGE: _PLAIN - _NUMBERS - _DATES,
        Use.CONDITION: _DATES | _UUID,
    },
    meetings={
        **_STRICT_MEETINGS,
        **dict.fromkeys([Meeting.EQUALITY, Meeting.UNION], _apart(_NUMBERS | _BOOLEAN, _DATES, _UUID)),
        **dict.fromkeys(
            [Meeting.ORDERING, Meeting.MEMBERSHIP, Meeting.CHOICE],
            _apart(_NUMBERS | _BOOLEAN, _DATES, _UUID, _TEXT) | _apart(_NUMBERS - {Kind.INTEGER}, _BOOLEAN),
        ),
    },
    reads_words_in=_ON_EVERY_ROW,
    unites_as_text=True,
)
# These convert text to whatever is needed.
_SNOWFLAKE = Refusals(
    uses={**dict.fromkeys([Use.SUM, Use.AVERAGE], _DATES), Use.DATE_PART: _NUMBERS | _BOOLEAN},
    meetings=dict.fromkeys([*_COMPARISONS, Meeting.UNION], _apart(_NUMBERS, _DATES)),
    reads_words_in=_ON_EVERY_ROW,
)
_SPARK = Refusals(
    uses={**dict.fromkeys([Use.SUM, Use.AVERAGE], _BOOLEAN | {Kind.DATE}), Use.DATE_PART: _NUMBERS | _BOOLEAN},
    meetings=dict.fromkeys([Meeting.CHOICE, Meeting.UNION], _apart(_NUMBERS, _DATES)),
)
_BY_DIALECT = {
    **dict.fromkeys(["athena", "bigquery", "presto", "trino"], _STRICT),
    **dict.fromkeys(["databricks", "spark"], _SPARK),
    "duckdb": _DUCKDB,
    "postgres": _POSTGRES,
    "snowflake": _SNOWFLAKE,
}
