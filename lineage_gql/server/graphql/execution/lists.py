"""Complete a list of objects one field at a time, where the stock executor goes one value at a time.

To complete a value is GraphQL's term for turning what a resolver returned into what the answer holds. A list is plain
when the query selects only attributes of its items, and their values are what their types promise. Anything else
raises, and the stock executor does the list again, with its own errors.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise, repeat
from math import isfinite
from operator import attrgetter, setitem
from types import NoneType
from typing import Any, NamedTuple

import orjson
from graphql import (
    GRAPHQL_MAX_INT,
    GRAPHQL_MIN_INT,
    GraphQLLeafType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLOutputType,
    get_nullable_type,
    is_leaf_type,
)

from lineage_gql.model.columnar import Columnar, Groups
from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.declare import LIST_RESOLVER, ListResolver
from lineage_gql.server.graphql.execution.prepare import ATTRIBUTE

Values = Sequence[Any]
Completer = Callable[[Values], Values]
_NonNullCompleter = Callable[[Values, set[type]], Values]  # takes values that are not null, and their Python types

_NEEDS_NO_COERCION = {"String": str, "Boolean": bool, "Int": int, "Float": float}
_ITEMS_IN_A_PIECE = 500  # few enough to stay in the processor's cache
_GAP = b"\0"  # marks a long list's place in the JSON, which never holds this byte unescaped


class NotPlain(Exception):
    """Says why a list cannot be completed by column. The message is logged, so it holds nothing of the caller's."""


class SelectedField(NamedTuple):
    key: str  # its name or alias in the answer
    attribute: str
    complete: Completer

    def of(self, objects: Values) -> Values:
        """Complete this field of all the objects."""
        ready_columns = objects.columns if isinstance(objects, Columnar) else {}
        return self.complete(list(ready_columns.get(self.attribute) or map(attrgetter(self.attribute), objects)))


class CompletedObjects(Sequence[Any]):
    """Keeps completed objects as a column for each field. A slice of them is a list of dicts."""

    def __init__(self, columns: dict[str, Values], count: int) -> None:
        self._columns = columns
        self._positions = range(count)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return {key: column[index] for key, column in self._columns.items()}
        # These are the hottest loops of a long answer, so `map` runs them in C. The empty deque only drains it.
        blank = dict.fromkeys(self._columns)
        objects = list(map(dict.copy, repeat(blank, len(self._positions[index]))))
        for key, column in self._columns.items():
            deque(map(setitem, objects, repeat(key), column[index]), maxlen=0)
        return objects


class _CompletedLists(Sequence[Any]):
    """Keeps the completed items of many lists end to end. A slice deals them out again."""

    def __init__(self, items: Values, boundaries: list[int]) -> None:
        self._items = items
        self._boundaries = boundaries

    def __len__(self) -> int:
        return len(self._boundaries) - 1

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._items[self._boundaries[index] : self._boundaries[index + 1]]
        start, stop, _ = index.indices(len(self))
        boundaries = self._boundaries[start : stop + 1]
        first = boundaries[0]
        items = self._items[first : boundaries[-1]]
        return [items[begin - first : end - first] for begin, end in pairwise(boundaries)]


class CompleterBuilder(NamedTuple):
    """Builds completers for one request, from its executor's way to read a selection and its budget."""

    collect_subfields: Callable[[GraphQLObjectType, Any], Any]
    spend: Callable[[int], None]

    def build(self, value_type: GraphQLOutputType, fields: Any) -> Completer:
        """Return a function that completes many values of a type, as `fields` select them."""
        nullable_type: Any = get_nullable_type(value_type)
        complete: _NonNullCompleter
        if isinstance(nullable_type, GraphQLList):
            complete = partial(_complete_lists, self.build(nullable_type.of_type, fields), self.spend)
        elif isinstance(nullable_type, GraphQLObjectType) and not nullable_type.is_type_of:
            selected = [self.plain_field(nullable_type, *one) for one in self.selection(nullable_type, fields).items()]
            complete = partial(_complete_objects, selected)
        elif is_leaf_type(nullable_type):
            complete = partial(_complete_leaves, nullable_type)
        else:
            raise NotPlain(f"the type of each {nullable_type} must be checked")
        return partial(_complete_around_nulls, value_type, complete)

    def selection(self, object_type: GraphQLObjectType, fields: Any) -> dict[str, Any]:
        """Return the occurrences of each field that is selected of an object, by its key in the answer."""
        collected = self.collect_subfields(object_type, fields)
        if collected.new_defer_usages or not collected.grouped_field_set:
            raise NotPlain(f"the fields of {object_type} are deferred or all skipped")
        return dict(collected.grouped_field_set)

    def plain_field(self, object_type: GraphQLObjectType, key: str, occurrences: Any) -> SelectedField:
        name = field_name(occurrences)
        if name == "__typename":
            # Any attribute would do, since only the number of values is used.
            return SelectedField(key, "__class__", lambda values: [object_type.name] * len(values))
        field = object_type.fields[name]
        if ATTRIBUTE not in field.extensions:
            raise NotPlain(f"{object_type}.{name} has a resolver, a permission class or an extension")
        return SelectedField(key, field.extensions[ATTRIBUTE], self.build(field.type, occurrences))


def field_name(occurrences: Any) -> str:
    return str(occurrences[0].node.name.value)


def _complete_around_nulls(value_type: GraphQLOutputType, complete: _NonNullCompleter, values: Values) -> Values:
    """Complete the values that are not null, and leave the nulls in their places."""
    python_types = set() if isinstance(values, Columnar | Groups) else set(map(type, values))
    if NoneType not in python_types:
        return complete(values, python_types)
    if isinstance(value_type, GraphQLNonNull):
        raise NotPlain(f"a value of the type {value_type} is null")
    present = [value for value in values if value is not None]
    completed = iter(complete(present, python_types - {NoneType})[:])
    return [None if value is None else next(completed) for value in values]


def _complete_objects(selected: list[SelectedField], objects: Values, _python_types: set[type]) -> Values:
    return CompletedObjects({field.key: field.of(objects) for field in selected}, len(objects))


def _complete_lists(
    complete_items: Completer, spend: Callable[[int], None], lists: Values, python_types: set[type]
) -> Values:
    """Complete the items of all the lists together."""
    if isinstance(lists, Groups):
        spend(len(lists.rows))
        return _CompletedLists(complete_items(lists.rows), lists.boundaries)
    if not python_types <= {list, tuple}:
        raise NotPlain("an inner list is neither a list nor a tuple")
    spend(sum(map(len, lists)))
    items = complete_items(list(chain.from_iterable(lists)))
    return _CompletedLists(items, list(accumulate(map(len, lists), initial=0)))


def _complete_leaves(leaf_type: GraphQLLeafType, values: Values, python_types: set[type]) -> Values:
    """Coerce scalars or enum members, each distinct value once."""
    if python_types == {_NEEDS_NO_COERCION.get(leaf_type.name)} and _are_in_range(leaf_type.name, values):
        return values
    if len(python_types) > 1:  # 1, 1.0 and True would share an entry below
        return [leaf_type.coerce_output_value(value) for value in values]
    coerced = {value: leaf_type.coerce_output_value(value) for value in set(values)}
    return list(map(coerced.__getitem__, values))


def _are_in_range(scalar: str, values: Values) -> bool:
    if scalar == "Int":
        return bool(min(values) >= GRAPHQL_MIN_INT and max(values) <= GRAPHQL_MAX_INT)
    return scalar != "Float" or all(map(isfinite, values))


class LoadingCompleter(NamedTuple):
    builder: CompleterBuilder
    context: Context

    def is_needed(self, item_type: GraphQLOutputType, fields: Any) -> bool:
        """Say whether a field that has a list resolver is selected of a list's items."""
        object_type = get_nullable_type(item_type)
        if not isinstance(object_type, GraphQLObjectType):
            return False
        return any(_resolver(object_type, one) for one in self.builder.selection(object_type, fields).values())

    async def complete(self, value_type: GraphQLOutputType, fields: Any, values: Values) -> Values:
        if not self.is_needed(value_type, fields):
            return self.builder.build(value_type, fields)(values)
        object_type: Any = get_nullable_type(value_type)
        columns = {}
        for key, occurrences in self.builder.selection(object_type, fields).items():
            if resolve := _resolver(object_type, occurrences):
                field_type = object_type.fields[field_name(occurrences)].type
                loaded = await resolve(values, self.context, self._subfields(field_type, occurrences))
                columns[key] = await self.complete(field_type, occurrences, loaded)
            else:
                columns[key] = self.builder.plain_field(object_type, key, occurrences).of(values)
        return CompletedObjects(columns, len(values))

    def _subfields(self, field_type: GraphQLOutputType, occurrences: Any) -> set[str]:
        object_type = get_nullable_type(field_type)
        if not isinstance(object_type, GraphQLObjectType):
            return set()
        return set(map(field_name, self.builder.selection(object_type, occurrences).values()))


def _resolver(object_type: GraphQLObjectType, occurrences: Any) -> ListResolver | None:
    field = object_type.fields.get(field_name(occurrences))
    return field.extensions.get(LIST_RESOLVER) if field else None


class LongList:
    """Stands for a list in an answer. Its items have been checked, so encoding them cannot fail."""

    def __init__(self, parts: list[Sequence[Any]]) -> None:
        self._parts = parts

    def encode_in_pieces(self) -> Iterator[bytes]:
        opening = b"["
        for part in self._parts:
            for start in range(0, len(part), _ITEMS_IN_A_PIECE):
                encoded = orjson.dumps(part[start : start + _ITEMS_IN_A_PIECE])
                without_brackets = memoryview(encoded)[1:-1]
                yield opening + without_brackets
                opening = b","
        yield b"]"


def encode(body: Any) -> Iterator[bytes]:
    """Yield the body's JSON, in one piece unless it has long lists."""
    long_lists: list[LongList] = []

    def leave_gap(long_list: LongList) -> orjson.Fragment:
        long_lists.append(long_list)
        return orjson.Fragment(_GAP)

    first, *rest = orjson.dumps(body, leave_gap).split(_GAP)
    yield first
    for long_list, after in zip(long_lists, rest, strict=True):
        yield from long_list.encode_in_pieces()
        yield after
