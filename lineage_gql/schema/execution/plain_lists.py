"""Complete a list of objects one field at a time, where the stock executor goes one value at a time.

It takes only selections of plain attributes with the values that their types promise. Anything else raises
`Unusual`, and the stock executor does the list again, with its own errors.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from math import isfinite
from operator import attrgetter, setitem
from types import NoneType
from typing import Any

from graphql import (
    GRAPHQL_MAX_INT,
    GRAPHQL_MIN_INT,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLOutputType,
    is_leaf_type,
)

from lineage_gql.model.columnar import Columnar
from lineage_gql.schema.execution.direct import ATTRIBUTE

Values = Sequence[Any]
Complete = Callable[[Values], Values]
_CompletePresent = Callable[[Values, set[type]], Values]  # values that are not null, and their types
Subfields = Callable[[GraphQLObjectType, Any], Any]

_AS_THEY_ARE = {"String": str, "Boolean": bool, "Int": int, "Float": float}


class Unusual(Exception):
    pass


class _Objects(Sequence[Any]):
    """Completed objects, kept as a column for each field. A slice of them is a list of dicts."""

    def __init__(self, columns: dict[str, Values], count: int) -> None:
        self._columns = columns
        self._places = range(count)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return {key: column[index] for key, column in self._columns.items()}
        objects = list(map(dict.copy, repeat(dict.fromkeys(self._columns), len(self._places[index]))))
        for key, column in self._columns.items():
            deque(map(setitem, objects, repeat(key), column[index]), maxlen=0)  # a loop, run in C
        return objects


def completer(kind: GraphQLOutputType, fields: Any, subfields: Subfields, spend: Callable[[int], None]) -> Complete:
    """A function from many values of a type to their completed forms."""
    is_required = isinstance(kind, GraphQLNonNull)
    inner: Any = kind.of_type if isinstance(kind, GraphQLNonNull) else kind
    if isinstance(inner, GraphQLList):
        complete = _lists(completer(inner.of_type, fields, subfields, spend), spend)
    elif isinstance(inner, GraphQLObjectType) and not inner.is_type_of:
        complete = _objects(inner, fields, subfields, spend)
    elif is_leaf_type(inner):
        complete = _leaves(inner)
    else:
        raise Unusual

    def with_nulls(values: Values) -> Values:
        types = set() if isinstance(values, Columnar) else set(map(type, values))
        if NoneType not in types:
            return complete(values, types)
        if is_required:
            raise Unusual
        completed = iter(complete([value for value in values if value is not None], types - {NoneType})[:])
        return [None if value is None else next(completed) for value in values]

    return with_nulls


def _objects(
    kind: GraphQLObjectType, fields: Any, subfields: Subfields, spend: Callable[[int], None]
) -> _CompletePresent:
    selected, deferred, *_ = subfields(kind, fields)
    if deferred or not selected:
        raise Unusual
    steps: list[tuple[str, Complete]] = []
    for details in selected.values():
        name = details[0].node.name.value
        if name == "__typename":
            steps.append(("__class__", lambda values: [kind.name] * len(values)))
        elif ATTRIBUTE in kind.fields[name].extensions:
            field = kind.fields[name]
            steps.append((field.extensions[ATTRIBUTE], completer(field.type, details, subfields, spend)))
        else:
            raise Unusual

    def complete(objects: Values, _types: set[type]) -> Values:
        ready = objects.columns if isinstance(objects, Columnar) else {}
        columns = (finish(list(ready.get(name) or map(attrgetter(name), objects))) for name, finish in steps)
        return _Objects(dict(zip(selected, columns, strict=True)), len(objects))

    return complete


def _lists(complete_items: Complete, spend: Callable[[int], None]) -> _CompletePresent:
    def complete(lists: Values, types: set[type]) -> Values:
        if not types <= {list, tuple}:
            raise Unusual
        spend(sum(map(len, lists)))
        items = complete_items(list(chain.from_iterable(lists)))[:]
        end = 0
        return [items[end : (end := end + len(one))] for one in lists]

    return complete


def _leaves(kind: Any) -> _CompletePresent:
    def complete(values: Values, types: set[type]) -> Values:
        if types == {_AS_THEY_ARE.get(kind.name)} and _in_range(kind.name, values):
            return values
        if len(types) > 1:  # 1, 1.0 and True would share an entry below
            return [kind.coerce_output_value(value) for value in values]
        coerced = {value: kind.coerce_output_value(value) for value in set(values)}
        return list(map(coerced.__getitem__, values))

    return complete


def _in_range(scalar: str, values: Values) -> bool:
    if scalar == "Int":
        return bool(min(values) >= GRAPHQL_MIN_INT and max(values) <= GRAPHQL_MAX_INT)
    return scalar != "Float" or all(map(isfinite, values))
