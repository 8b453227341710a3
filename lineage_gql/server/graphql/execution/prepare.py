"""Turn Strawberry's schema into the graphql-core schema that our executor runs.

Resolvers are called directly. Strawberry would convert each argument a second time, on the event loop, at several
times the cost of a small write, and graphql-core can build our input objects itself as it coerces them. A field with
permission classes or extensions keeps Strawberry's resolver, which runs them.
"""

from collections.abc import Callable
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any

import strawberry
from graphql import (
    GraphQLField,
    GraphQLInputObjectType,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    Undefined,
    get_named_type,
)
from strawberry.schema.config import StrawberryConfig
from strawberry.types.field import StrawberryField
from strawberry.utils.await_maybe import await_maybe

from lineage_gql.model.batch import Written
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.declare import LIST_RESOLVER
from lineage_gql.server.graphql.scalars import SCALARS

CONFIG = StrawberryConfig(scalar_map=SCALARS, info_class=Info)
# Only `strawberry.Schema.execute` applies all of these, and it is never called.
_OPTIONS_THAT_WOULD_NOT_RUN = ("extensions", "directives", "exception_handlers")
# Keys of the dict `extensions` that graphql-core keeps on a field. It is unrelated to Strawberry's field extensions.
ATTRIBUTE = "attribute"  # the attribute's name, on a field that does nothing but read it
_DEFINITION = "strawberry-definition"

_Resolver = Callable[..., Any]


def prepare_schema(declared: strawberry.Schema) -> GraphQLSchema:
    """Return the schema to execute, changing `declared` in place. Refuse one with a hook that would not run."""
    for option in _OPTIONS_THAT_WOULD_NOT_RUN:
        if getattr(declared, option):
            raise TypeError(f"our executor does not run a schema's `{option}`; give the fields extensions instead")
    schema = declared._schema
    _remove_null_defaults(schema)
    _use_direct_resolvers(schema)
    if schema.mutation_type:
        for field in schema.mutation_type.fields.values():
            assert field.resolve
            field.resolve = _with_fresh_loaders(field.resolve)
    return schema


def _remove_null_defaults(schema: GraphQLSchema) -> None:
    """Remove the `= null` that Strawberry shows for a Python default of None, which Monte Carlo's schema lacks."""
    inputs: list[Any] = []
    for named_type in schema.type_map.values():
        if isinstance(named_type, GraphQLInputObjectType):
            inputs += named_type.fields.values()
        elif isinstance(named_type, GraphQLObjectType):
            inputs += [argument for field in named_type.fields.values() for argument in field.args.values()]
    for value in inputs:
        if value.default_value is None:
            value.default_value = Undefined


def _with_fresh_loaders(mutate: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a mutation's resolver so that nothing after it is answered from what was loaded before it."""

    async def resolve(source: Any, info: GraphQLResolveInfo[Context], /, **arguments: Any) -> Any:
        payload = None
        try:
            payload = await await_maybe(mutate(source, info, **arguments))
        finally:
            info.context.forget_loaded(payload.node_claims if isinstance(payload, Written) else {})
        return payload

    return resolve


def _use_direct_resolvers(schema: GraphQLSchema) -> None:
    """Replace the resolvers of a schema that Strawberry built, and have its inputs coerced to our classes."""
    for name, named_type in schema.type_map.items():
        if name.startswith("__"):
            continue
        if isinstance(named_type, GraphQLInputObjectType):
            _coerce_to_input_class(named_type)
        elif isinstance(named_type, GraphQLObjectType):
            for field in named_type.fields.values():
                _replace_resolver(field)


def _coerce_to_input_class(input_type: GraphQLInputObjectType) -> None:
    for name, field in input_type.fields.items():
        declared = field.extensions[_DEFINITION]
        if declared.extensions:
            raise TypeError(f"{input_type.name}.{name} is an input, where permission classes and extensions never run")
        field.out_name = declared.python_name
    input_class = input_type.extensions[_DEFINITION].origin
    input_type.out_type = lambda fields: input_class(**fields)  # type: ignore[method-assign, assignment]


def _replace_resolver(field: GraphQLField) -> None:
    declared: StrawberryField = field.extensions[_DEFINITION]
    if declared.extensions:  # Strawberry lists the permission classes here too
        field.resolve = _through_strawberry(field)
    elif declared.base_resolver is None:
        field.extensions[ATTRIBUTE] = declared.python_name
        read = attrgetter(declared.python_name)
        field.resolve = lambda source, _info: read(source)
    else:
        for argument in field.args.values():
            argument.out_name = argument.extensions[_DEFINITION].python_name
        field.resolve = _direct_call(declared)
        field.extensions[LIST_RESOLVER] = declared.metadata.get(LIST_RESOLVER)


def _direct_call(declared: StrawberryField) -> _Resolver:
    """Return a resolver that calls the field's own function, with the parent and `info` where it takes them."""
    resolver = declared.base_resolver
    assert resolver
    function: Any = getattr(resolver.wrapped_func, "__func__", resolver.wrapped_func)
    parent_parameter = resolver.self_parameter or resolver.root_parameter or resolver.parent_parameter
    info_parameter = resolver.info_parameter

    def resolve(source: Any, info: GraphQLResolveInfo[Context], /, **arguments: Any) -> Any:
        if parent_parameter:
            arguments[parent_parameter.name] = source
        if info_parameter:
            arguments[info_parameter.name] = Info(info, declared)
        return function(**arguments)

    return resolve


def _through_strawberry(field: GraphQLField) -> _Resolver:
    """Return a resolver that calls Strawberry's, with the arguments in the form that it expects."""
    strawberry_resolver = field.resolve
    assert strawberry_resolver

    def resolve(source: Any, info: GraphQLResolveInfo[Context], /, **arguments: Any) -> Any:
        unbuilt = {name: _as_dicts(value, field.args[name].type) for name, value in arguments.items()}
        return strawberry_resolver(source, info, **unbuilt)

    return resolve


def _as_dicts(value: Any, value_type: Any) -> Any:
    """Turn the input objects in a value back into dicts by GraphQL name, from which Strawberry builds its own."""
    input_type = get_named_type(value_type)
    if not isinstance(input_type, GraphQLInputObjectType):
        return value
    if isinstance(value, list):
        return [_as_dicts(item, input_type) for item in value]
    if not is_dataclass(value):
        return value
    return {name: _as_dicts(getattr(value, field.out_name), field.type) for name, field in input_type.fields.items()}
