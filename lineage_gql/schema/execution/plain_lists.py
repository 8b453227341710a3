"""Complete a list of objects one field at a time, where the stock executor goes one value at a time.

It takes only selections of plain attributes with the values that their types promise. Anything else raises
`Unusual`, and the stock executor does the list again, with its own errors.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from math import isfinite
from operator import attrgetter, setitem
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
Subfields = Callable[[GraphQLObjectType, Any], Any]

_AS_THEY_ARE = {"String": str, "Boolean": bool, "Int": int, "Float": float}


class Unusual(Exception):
    pass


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
        if isinstance(values, Columnar) or type(None) not in set(map(type, values)):
            return complete(values)
        if is_required:
            raise Unusual
        completed = iter(complete([value for value in values if value is not None]))
        return [None if value is None else next(completed) for value in values]

    return with_nulls


def _objects(kind: GraphQLObjectType, fields: Any, subfields: Subfields, spend: Callable[[int], None]) -> Complete:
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
    blank = dict.fromkeys(selected)

    def complete(objects: Values) -> Values:
        ready = objects.columns if isinstance(objects, Columnar) else {}
        completed = list(map(dict.copy, repeat(blank, len(objects))))
        for key, (attribute, finish) in zip(blank, steps, strict=True):
            column = finish(ready.get(attribute) or list(map(attrgetter(attribute), objects)))
            deque(map(setitem, completed, repeat(key), column), maxlen=0)  # a loop, run in C
        return completed

    return complete


def _lists(complete_items: Complete, spend: Callable[[int], None]) -> Complete:
    def complete(lists: Values) -> Values:
        if not set(map(type, lists)) <= {list, tuple}:
            raise Unusual
        spend(sum(map(len, lists)))
        items = complete_items(list(chain.from_iterable(lists)))
        end = 0
        return [items[end : (end := end + len(one))] for one in lists]

    return complete


def _leaves(kind: Any) -> Complete:
    def complete(values: Values) -> Values:
        types = set(map(type, values))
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
