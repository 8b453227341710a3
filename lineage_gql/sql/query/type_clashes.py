"""The uses of types that each engine refuses, and finding them in an expression."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import combinations, product
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.type_inference import TypeOfNode, ValueType, alternatives
from lineage_gql.sql.types import Kind, kind_of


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
REFUSALS_BY_ENGINE = {
    **dict.fromkeys(["athena", "bigquery", "presto", "trino"], _STRICT),
    **dict.fromkeys(["databricks", "spark"], _SPARK),
    "duckdb": _DUCKDB,
    "postgres": _POSTGRES,
    "snowflake": _SNOWFLAKE,
}


_MATHEMATICS = (
    *(exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Sqrt, exp.Ln, exp.Exp, exp.Pow, exp.Mul, exp.Div),
    *(exp.IntDiv, exp.SafeDivide, exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop),
)
_DATE_PARTS = (
    *(exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc, exp.Year, exp.Quarter, exp.Month, exp.Week, exp.Day),
    *(exp.DayOfWeek, exp.DayOfMonth, exp.DayOfYear, exp.Hour, exp.Minute, exp.Second),
)
_DATE_FUNCTIONS = (exp.DateAdd, exp.DateSub, exp.TimestampAdd, exp.TimestampSub, exp.LastDay, exp.TimeToUnix)
_TEXT_FUNCTIONS = (
    *(exp.Lower, exp.Upper, exp.Initcap, exp.Trim, exp.Length, exp.Substring, exp.Left, exp.Right, exp.Replace),
    *(exp.Split, exp.SplitPart, exp.Pad, exp.StrPosition, exp.StartsWith, exp.MD5, exp.RegexpReplace),
    *(exp.RegexpExtract, exp.StrToTime, exp.StrToDate),
)
_PATTERNS = (exp.Like, exp.ILike, exp.SimilarTo, exp.RegexpLike, exp.RegexpILike, exp.RegexpFullMatch)
_USES: dict[type[exp.Expr], Use] = {
    **dict.fromkeys(_MATHEMATICS, Use.ARITHMETIC),
    **dict.fromkeys([*_DATE_PARTS, exp.Extract], Use.DATE_PART),
    **dict.fromkeys([*_DATE_FUNCTIONS, exp.DateDiff, exp.TimestampDiff], Use.DATE_FUNCTION),
    **dict.fromkeys(_TEXT_FUNCTIONS, Use.TEXT_FUNCTION),
    **dict.fromkeys(_PATTERNS, Use.PATTERN),
    **dict.fromkeys([exp.Where, exp.Having, exp.Qualify, exp.And, exp.Or, exp.Not, exp.If, exp.Join], Use.CONDITION),
    **dict.fromkeys([exp.LogicalAnd, exp.LogicalOr], Use.TRUTH_AGGREGATE),
    **dict.fromkeys([exp.Add, exp.Sub], Use.ADDITION),
    **dict.fromkeys([exp.Min, exp.Max], Use.EXTREME),
    exp.Sum: Use.SUM,
    exp.Avg: Use.AVERAGE,
    exp.Mod: Use.REMAINDER,
    exp.TimeToStr: Use.FORMATTING,
    exp.GroupConcat: Use.TEXT_AGGREGATE,
}
_MEETINGS: dict[type[exp.Expr], Meeting] = {
    **dict.fromkeys([exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Nullif], Meeting.EQUALITY),
    **dict.fromkeys([exp.LT, exp.LTE, exp.GT, exp.GTE], Meeting.ORDERING),
    exp.Add: Meeting.ADDITION,
    exp.Sub: Meeting.SUBTRACTION,
}
_TAKE_ANY = (
    *(exp.Cast, exp.Count, exp.Is, exp.Coalesce, exp.Case, exp.If, exp.Greatest, exp.Least, exp.AnyValue, exp.First),
    *(exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead, exp.ArrayAgg, exp.ArgMax, exp.ArgMin, exp.Concat),
    *(exp.ConcatWs, exp.DPipe, exp.ApproxDistinct, exp.Exists),
)
_SPECIAL_DATES = {"epoch", "infinity", "-infinity", "now", "today", "tomorrow", "yesterday"}
_SPECIAL_NUMBERS = {"nan", "inf", "-inf", "infinity", "-infinity"}
_TRUTHS = {"t", "true", "y", "yes", "on", "f", "false", "n", "no", "off"}
_WORDS_READ = {"time": _SPECIAL_DATES, "number": _SPECIAL_NUMBERS, "boolean": _TRUTHS, "uuid": set()}


def clashes_in(node: exp.Expr, value_of: TypeOfNode, refusals: Refusals) -> Iterator[Failure]:
    """Yield what is refused in one node, whose parts have been judged already."""
    if use := _use_made_by(node):
        for value in map(value_of, _operands(node, value_of)):
            if value.kind in refusals.uses.get(use, ()):
                yield _failure(f"{use.value} {_described(value)}", value)
    for meeting, left, right in _meetings_in(node):
        yield from clashes_between(meeting, value_of(left), value_of(right), refusals)
    choices = [value_of(choice) for choice in alternatives(node)]
    for one, other in combinations(_one_of_each_sort(choices), 2):
        yield from clashes_between(Meeting.CHOICE, one, other, refusals)
    if type(node) is exp.Cast:
        yield from clashes_between(Meeting.CAST, value_of(node.this), ValueType(kind_of(node.to)), refusals)


def unvouched_in(node: exp.Expr, value_of: TypeOfNode, refusals: Refusals) -> Iterator[ValueType]:
    """Yield the values in one node of which it is not known whether the engine takes their type there."""
    meetings = [[part for part in (left, right) if part] for _, left, right in _meetings_in(node)]
    for together in [*meetings, alternatives(node)]:
        yield from unvouched_among([value_of(part) for part in together], refusals)
    if _use_made_by(node):
        judged = {id(operand) for operand in _operands(node, value_of)} if refusals.uses else set()
        parts = [] if isinstance(node, exp.If | exp.Join) else node.iter_expressions()
        yield from (value_of(p) for p in parts if id(p) not in judged or value_of(p).kind not in _PLAIN)
    elif isinstance(node, exp.Func | exp.Binary | exp.Bracket) and not (meetings or isinstance(node, _TAKE_ANY)):
        yield from map(value_of, node.iter_expressions())


def unvouched_among(values: Sequence[ValueType], refusals: Refusals) -> Sequence[ValueType]:
    """Return values that meet, unless they are of one family or the engine's rules for their kinds are known."""
    kinds = {value.kind for value in values if not value.is_adaptable}
    are_alike = None not in kinds and len({kind.family for kind in kinds if kind}) < 2
    return () if are_alike or (refusals.meetings and kinds <= _PLAIN) else values


def clashes_between(meeting: Meeting, left: ValueType, right: ValueType, refusals: Refusals) -> Iterator[Failure]:
    is_unreadable = meeting in refusals.reads_words_in and (_cannot_read(left, right) or _cannot_read(right, left))
    if is_unreadable or (left.kind, right.kind) in refusals.meetings.get(meeting, ()):
        yield _failure(meeting.value.format(_described(left), _described(right)), left, right)


def _use_made_by(node: exp.Expr) -> Use | None:
    if isinstance(node, exp.Round) and node.args.get("decimals"):
        return Use.ROUNDING_TO_PLACES
    if isinstance(node, exp.If) and isinstance(node.parent, exp.Case) and node.parent.this:
        return None  # CASE x WHEN y compares
    if isinstance(node, exp.Floor | exp.Ceil) and node.args.get("to"):
        return None  # FLOOR(x TO day)
    if isinstance(node, exp.Anonymous) and node.name.lower() in ("date_part", "datepart"):
        return Use.DATE_PART
    return _USES.get(type(node))


def _operands(node: exp.Expr, value_of: TypeOfNode) -> list[exp.Expr | None]:
    if isinstance(node, exp.Join):
        return [node.args.get("on")]
    if isinstance(node, exp.Anonymous):
        return node.expressions[1:2]
    if isinstance(node, exp.Extract):
        return [node.expression]
    if isinstance(node, exp.Sub) and value_of(node.this).kind in (None, Kind.JSON):
        return []  # a key may be taken from JSON
    if isinstance(node, exp.Binary | exp.DateDiff | exp.TimestampDiff):
        return [node.this, node.expression]
    return [node.this]


def _meetings_in(node: exp.Expr) -> Iterator[tuple[Meeting, exp.Expr | None, exp.Expr | None]]:
    if type(node) in _MEETINGS:
        yield _MEETINGS[type(node)], node.this, node.expression
    elif isinstance(node, exp.Between):
        yield from ((Meeting.ORDERING, node.this, node.args[end]) for end in ("low", "high"))
    elif isinstance(node, exp.In):
        yield from ((Meeting.EQUALITY, node.this, member) for member in node.expressions)
        yield Meeting.MEMBERSHIP, node.this, node.args.get("query")
    elif isinstance(node, exp.Case) and node.this:
        yield from ((Meeting.EQUALITY, node.this, branch.this) for branch in node.args["ifs"])


def _one_of_each_sort(values: Iterable[ValueType]) -> list[ValueType]:
    """Keep the first value of each kind and the first word, since a CASE may have thousands of branches."""
    firsts: dict[tuple[Kind | None, bool], ValueType] = {}
    for value in values:
        firsts.setdefault((value.kind, _is_word(value)), value)
    return list(firsts.values())


def _is_word(value: ValueType) -> bool:
    return value.literal is not None and not any(map(str.isdigit, value.literal))


def _cannot_read(literal: ValueType, other: ValueType) -> bool:
    """Say whether a string is surely no value of the type that it meets."""
    if literal.literal is None or not other.kind or other.kind.family not in _WORDS_READ:
        return False
    return _is_word(literal) and literal.literal.strip().lower() not in _WORDS_READ[other.kind.family]


def _described(value: ValueType) -> str:
    phrase = value.kind.phrase if value.kind else "a word"
    return f"{value.origin[1].lower()} ({phrase})" if value.origin else phrase


def _failure(message: str, *values: ValueType) -> Failure:
    origins = [value.origin for value in values if value.origin]
    column = origins[0][1].lower() if origins else None
    return Failure(message, column, tuple(dict.fromkeys(table for table, _ in origins)))
