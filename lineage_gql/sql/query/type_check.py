"""Follow types through a query, and find the uses of them that an engine refuses."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.analysis import trace
from lineage_gql.sql.query.findings import Failure, Findings, Watcher
from lineage_gql.sql.query.relation import STORED, Flow, Origin, Relation, is_made_up
from lineage_gql.sql.query.type_clashes import (
    REFUSALS_BY_ENGINE,
    Meeting,
    Refusals,
    clashes_between,
    clashes_in,
    unvouched_among,
    unvouched_in,
)
from lineage_gql.sql.query.type_inference import Guess, ValueType, alike, common, inferred, sorts_of
from lineage_gql.sql.syntax import own_nodes
from lineage_gql.sql.types import Kind, kind_named

TypesOf = Callable[[TableName], Mapping[str, str | None] | None]  # a table's columns in order, with their types

_NO_TABLE = TableName(None, None, "")
_SPELLINGS = {Kind.INTEGER: "BIGINT", Kind.FLOAT: "DOUBLE", Kind.TIME_OF_DAY: "TIME"}  # the others go by their names


class Typed(NamedTuple):
    columns: dict[str, str]  # the type of each result column that can be told. A computed one's is a `Guess`
    clashes: list[Failure]  # the uses that an engine refuses
    unvouched: Collection[Origin] = ()  # the columns that it uses in a way that may or may not suit their type
    sorts: Mapping[str, frozenset[str]] = {}  # what each result column is like: a family, or a `table.column`


def check_types(query: exp.Expr, dialect: Dialect, types_of: TypesOf) -> Typed:
    """Follow the tables' types through a query. Of one that cannot be followed, nothing is told."""
    types_of = cache(types_of)
    findings = Findings()
    typist = _Typist(dialect, types_of, findings)
    findings.watcher = typist
    try:
        result = trace(query.copy(), dialect, lambda table: list(types_of(table) or ()), _NO_TABLE, findings)
    except Exception:  # sqlglot's trees are too varied to list what an odd one may raise
        return Typed({}, [])
    values = {name: typist.value_in(result.known(name)) for name, _ in result.columns if not is_made_up(name)}
    columns = {name: spelling for name, value in values.items() if (spelling := _spelled(value.settled(), dialect))}
    clashes = [failure for failure in findings.failures if failure in typist.clashes]
    return Typed(columns, clashes, typist.unvouched, {name: sorts_of(one.settled()) for name, one in values.items()})


def _spelled(value: ValueType, dialect: Dialect) -> str | None:
    if value.spelling or not value.kind:
        return value.spelling
    return Guess(exp.DataType.build(_SPELLINGS.get(value.kind, value.kind.name)).sql(dialect))


class _Typist(Watcher):
    """Makes each computed column a column of no table, which the tracer then carries to wherever it is named."""

    def __init__(self, dialect: Dialect, types_of: TypesOf, findings: Findings) -> None:
        self.clashes: set[Failure] = set()
        self.unvouched: set[Origin] = set()
        self._dialect = dialect
        self._refusals = REFUSALS_BY_ENGINE.get(type(dialect).__name__.lower(), Refusals({}, {}))
        self._types_of = types_of
        self._findings = findings
        self._computed: dict[Origin, ValueType] = {}
        self._resolved: dict[int, ValueType] = {}  # by the node's id, since equal nodes may stand in different scopes

    def resolved(self, node: exp.Expr, flow: Flow) -> None:
        self._resolved[id(node)] = self.value_in(flow)

    def projected(self, item: exp.Expr, flow: Flow) -> Flow:
        value = self._judge(item)
        is_united = item.parent is not None and isinstance(item.parent.parent, exp.SetOperation | exp.Subquery)
        return self._stand_in(item, "", value if is_united else value.settled())

    def joined(self, join: exp.Join, keys: dict[str, Flow], left: Relation, right: Relation) -> dict[str, Flow]:
        pairs = {name: (self.value_in(left.known(name)), self.value_in(right.known(name))) for name in keys}
        return {name: self._stand_in(join, name, self._meet(Meeting.EQUALITY, *pair)) for name, pair in pairs.items()}

    def united(self, step: exp.SetOperation, result: Relation, sides: Sequence[Relation]) -> Relation:
        columns = []
        for place, (name, _) in enumerate(result.columns):
            if step.args.get("by_name"):
                values = [
                    ValueType(is_null=True) if side.lacks(name) else self.value_in(side.known(name)) for side in sides
                ]
            else:
                values = [self._value_at(place, side, sides[0].width) for side in sides]
            value = reduce(lambda ours, theirs: self._meet(Meeting.UNION, ours, theirs).settled(), values)
            value = value._replace(like=frozenset().union(*(side.like for side in values)))
            columns.append((name, self._stand_in(step, str(place), value)))
        return replace(result, columns=columns)

    def finished(self, select: exp.Select) -> None:
        self._judge(select)

    def value_in(self, flow: Flow | None) -> ValueType:
        """Return what is known of a column, which is nothing unless it is a plain copy of one thing."""
        if not flow or len(flow) > 1:
            return ValueType()
        [(origin, link)] = flow.items()
        if not link.is_copy:
            return ValueType()
        if origin in self._computed:
            return self._computed[origin]
        table, column = origin
        spelling = (self._types_of(table) or {}).get(column)
        return ValueType(
            kind_named(spelling, self._dialect), spelling, origin, like=frozenset({f"{table.table}.{column}"})
        )

    def _value_at(self, place: int, side: Relation, width: int | None) -> ValueType:
        """Return what is known of a branch's column, which is nothing unless the branch has the union's width."""
        if width is None or side.width != width:
            return ValueType()
        _, flow = side.columns[place]
        return self.value_in(flow)

    def _stand_in(self, maker: exp.Expr, name: str, value: ValueType) -> Flow:
        origin = (_NO_TABLE, f"{id(maker)} {name}")  # the same in each pass over a recursive CTE
        self._computed[origin] = value
        return Flow({origin: STORED})

    def _meet(self, meeting: Meeting, left: ValueType, right: ValueType) -> ValueType:
        self._note(clashes_between(meeting, left, right, self._refusals))
        self._doubt(unvouched_among([left, right], self._refusals))
        if meeting is Meeting.UNION and self._refusals.unites_as_text:
            left, right = left.settled(), right.settled()
            if texts := [value for value in (left, right) if value.kind is Kind.TEXT]:
                return texts[0]
        return common([left, right])

    def _judge(self, root: exp.Expr) -> ValueType:
        """Note the clashes in an expression and return its value. It is a loop, since a sum may have 1,000 terms."""
        values: dict[int, ValueType] = {}

        def value_of(node: exp.Expr | None) -> ValueType:
            return values.get(id(node), ValueType())

        for node in reversed(list(own_nodes(root))):
            if id(node) in self._resolved:
                values[id(node)] = self._resolved[id(node)].settled()
            else:
                value = inferred(node, value_of, self._dialect)
                values[id(node)] = value._replace(like=alike(node, value_of) or value.like)
                self._note(clashes_in(node, value_of, self._refusals))
                self._doubt(unvouched_in(node, value_of, self._refusals))
        return value_of(root)

    def _doubt(self, values: Iterable[ValueType]) -> None:
        self.unvouched.update(value.origin for value in values if value.origin)

    def _note(self, clashes: Iterable[Failure]) -> None:
        for clash in clashes:
            self.clashes.add(clash)
            self._findings.fail(clash)
