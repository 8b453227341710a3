"""The type of an expression, given those of its parts. What engines disagree on is left unknown."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.sql.query.relation import Origin
from lineage_gql.sql.types import Kind, kind_of


class Guess(str):
    """The name of a type that is of the right family, but whose size is not known, as for the result of a sum."""


class ValueType(NamedTuple):
    kind: Kind | None = None
    spelling: str | None = None  # of its type, where a table or a cast gives it
    origin: Origin | None = None  # the real column that it has its type from
    literal: str | None = None  # of a string, which takes the type that its place calls for
    is_null: bool = False
    like: frozenset[str] = frozenset()  # see `alike`

    @property
    def is_adaptable(self) -> bool:
        return self.is_null or self.literal is not None

    def settled(self) -> "ValueType":
        """Return it as a column of a result, where a literal is plain text."""
        return ValueType(Kind.TEXT) if self.literal is not None else self


TypeOfNode = Callable[[exp.Expr | None], ValueType]

_KEEP_TYPE = (
    *(exp.Alias, exp.Paren, exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.Order, exp.Neg, exp.Abs),
    *(exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue, exp.Lag),
    *(exp.Lead, exp.ArgMax, exp.ArgMin, exp.Nullif, exp.Any, exp.All),
)
_NUMBER_FOR_NUMBER = (exp.Sum, exp.Avg, exp.Round, exp.Floor, exp.Ceil)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_TEXT_FOR_TEXT = (exp.Substring, exp.Trim, exp.Left, exp.Right, exp.Replace, exp.SplitPart, exp.Pad)
_COUNTS = (exp.Count, exp.CountIf, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.Length)
_FIXED_KINDS: dict[type[exp.Expr], Kind] = {
    **dict.fromkeys([*_COUNTS, exp.Year, exp.Month, exp.Day, exp.Quarter, exp.Week, exp.DateDiff], Kind.INTEGER),
    **dict.fromkeys([exp.Lower, exp.Upper, exp.Initcap, exp.MD5, exp.TimeToStr, exp.ToChar], Kind.TEXT),
    **dict.fromkeys([exp.GroupConcat, exp.ConcatWs, exp.RegexpReplace, exp.JSONExtractScalar], Kind.TEXT),
    **dict.fromkeys([exp.And, exp.Or, exp.Not, exp.Boolean, exp.LogicalAnd, exp.LogicalOr], Kind.BOOLEAN),
    **dict.fromkeys([exp.CurrentDate, exp.StrToDate, exp.DateFromParts], Kind.DATE),
    **dict.fromkeys([exp.CurrentTimestamp, exp.StrToTime, exp.UnixToTime], Kind.TIMESTAMP),
    exp.Extract: Kind.DECIMAL,
    exp.Interval: Kind.INTERVAL,
}
_AGREED_KINDS = (Kind.TEXT, Kind.BOOLEAN, Kind.INTEGER, Kind.FLOAT)
_DATES = (Kind.DATE, Kind.TIMESTAMP)
_KEEP_FAMILY = (
    *(*_NUMBER_FOR_NUMBER, *_TEXT_FOR_TEXT),
    *(exp.Lower, exp.Upper, exp.Initcap, exp.Not, exp.DateTrunc, exp.TimestampTrunc, exp.DateAdd),
)


def inferred(node: exp.Expr, value_of: TypeOfNode, dialect: Dialect) -> ValueType:
    """Return what is known of an expression that is no column."""
    if isinstance(node, exp.Literal):
        return (
            ValueType(literal=node.name) if node.is_string else ValueType(Kind.INTEGER if node.is_int else Kind.DECIMAL)
        )
    if isinstance(node, exp.Null):
        return ValueType(is_null=True)
    if isinstance(node, exp.Cast):
        return ValueType(kind_of(node.to), node.to.sql(dialect))
    if type(node) in _FIXED_KINDS:
        return ValueType(_FIXED_KINDS[type(node)])
    if isinstance(node, _KEEP_TYPE):
        return value_of(node.this)
    if isinstance(node, exp.Distinct) and len(node.expressions) == 1:
        return value_of(node.expressions[0])
    if isinstance(node, exp.Predicate):
        return ValueType(Kind.BOOLEAN)
    if choices := alternatives(node):
        return common([value_of(choice) for choice in choices]).settled()
    if isinstance(node, _ARITHMETIC):
        return _arithmetic(node, value_of(node.this), value_of(node.expression))
    if isinstance(node, exp.DPipe | exp.Concat):
        parts = [value_of(part).settled().kind for part in node.iter_expressions()]
        return ValueType(Kind.TEXT if Kind.TEXT in parts and not {None, Kind.ARRAY, Kind.JSON} & set(parts) else None)
    value = _of_function(node, value_of(node.this) if isinstance(node.this, exp.Expr) else ValueType())
    returns = dialect.EXPRESSION_METADATA.get(type(node), {}).get("returns") if isinstance(node, exp.Func) else None
    # sqlglot knows the sort of value that many more functions give, though not always for every engine.
    kind = kind_of(exp.DataType.build(returns)) if returns else None
    return value if value.kind or kind not in _AGREED_KINDS else ValueType(kind)


def alike(node: exp.Expr, value_of: TypeOfNode) -> frozenset[str]:
    """Name what holds the same sort of value as an expression, which shows that two agree where no type is known.

    `coalesce(t.x, 0)` is like `t.x` and like any number. `t.x > 0` is not like `t.x`.
    """
    if choices := alternatives(node):
        return frozenset().union(*(sorts_of(value_of(choice)) for choice in choices if not value_of(choice).literal))
    first, second = value_of(node.this), value_of(node.args.get("expression"))
    if isinstance(node, exp.Mul | exp.Div | exp.Mod):
        return first.like | second.like | {"number"}
    if isinstance(node, exp.Add | exp.Sub):
        return _like_sum(node, first, second)
    if isinstance(node, _KEEP_FAMILY):
        return first.like
    if isinstance(node, exp.DPipe | exp.Concat) and any(value_of(part).literal for part in node.iter_expressions()):
        return frozenset({"text"})
    if isinstance(node, exp.Func) and not isinstance(node, (exp.Cast, *_KEEP_TYPE)):
        name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
        argument = value_of(next(node.iter_expressions(), None))
        return frozenset(f"{name}({sort})" for sort in sorts_of(argument) if "(" not in sort)
    return frozenset()


def _like_sum(node: exp.Add | exp.Sub, first: ValueType, second: ValueType) -> frozenset[str]:
    """`x + 1` and `x - interval 1 day` are like `x`. `x - y` is like neither, since both may be dates."""
    if {first.kind, second.kind} & {*_DATES}:
        return frozenset()
    is_first_amount, is_second_amount = (sorts_of(value) & {"number", "interval"} for value in (first, second))
    if is_first_amount and (is_second_amount or isinstance(node, exp.Sub)):
        return sorts_of(first) | second.like
    if is_first_amount or is_second_amount:
        return second.like if is_first_amount else first.like
    left, right = ([sort for sort in sorts_of(value) if "(" not in sort] for value in (first, second))
    return frozenset(f"{node.key}({one}, {other})" for one in left for other in right)


def sorts_of(value: ValueType) -> frozenset[str]:
    return value.like | {value.kind.family} if value.kind else value.like


def alternatives(node: exp.Expr) -> list[exp.Expr]:
    """Return the expressions of which a COALESCE, a CASE or the like gives one."""
    if isinstance(node, exp.Coalesce | exp.Greatest | exp.Least):
        choices = [node.this, *node.expressions]
    elif isinstance(node, exp.Case):
        choices = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        choices = [node.args.get("true"), node.args.get("false")]
    else:
        choices = []
    return [choice for choice in choices if choice]


def common(values: Sequence[ValueType]) -> ValueType:
    """Return the value whose type can hold all of these, if they are of one family."""
    typed = [value for value in values if not value.is_adaptable]
    if not typed:
        return next((value for value in values if not value.is_null), ValueType(is_null=True))
    kinds = {value.kind for value in typed}
    if len({kind.family if kind else None for kind in kinds}) > 1:
        return ValueType()
    widest = next((kind for kind in reversed(Kind) if kind in kinds), None)
    chosen = next(value for value in typed if value.kind is widest)
    is_exact = all(value.spelling == chosen.spelling and not isinstance(value.spelling, Guess) for value in typed)
    return chosen if is_exact or not chosen.spelling else chosen._replace(spelling=Guess(chosen.spelling))


def _arithmetic(node: exp.Expr, left: ValueType, right: ValueType) -> ValueType:
    if not left.kind or not right.kind:
        return ValueType()
    if left.kind.family == right.kind.family == "number":
        widest = common([left, right])
        is_fraction = isinstance(node, exp.Div) and widest.kind is Kind.INTEGER and not node.args.get("typed")
        if is_fraction:
            return ValueType(Kind.DECIMAL, origin=widest.origin)
        return ValueType(widest.kind, widest.spelling and Guess(widest.spelling), widest.origin)
    if left.kind in _DATES and right.kind is Kind.INTERVAL:
        return ValueType(Kind.TIMESTAMP, origin=left.origin)
    if left.kind is Kind.DATE and right.kind is Kind.INTEGER:
        return left
    return ValueType()


def _of_function(node: exp.Expr, first: ValueType) -> ValueType:
    if isinstance(node, _NUMBER_FOR_NUMBER) and first.kind and first.kind.family == "number":
        is_fraction = isinstance(node, exp.Avg) and first.kind is Kind.INTEGER
        return ValueType(Kind.DECIMAL if is_fraction else first.kind, origin=first.origin)
    if isinstance(node, _TEXT_FOR_TEXT) and first.kind is Kind.TEXT:
        return ValueType(Kind.TEXT, origin=first.origin)
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) and first.kind in _DATES:
        keeps_dates = isinstance(node, exp.DateTrunc) and first.kind is Kind.DATE
        return ValueType(Kind.DATE if keeps_dates else Kind.TIMESTAMP, origin=first.origin)
    return ValueType()
