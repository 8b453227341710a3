"""Call resolvers directly, without the layers that Strawberry wraps them in.

Strawberry converts each argument a second time, on the event loop, at several times the cost of a small write.
graphql-core can build our input objects itself as it coerces them. Field extensions and permission classes do
not run on a schema changed in this way.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import strawberry
from graphql import GraphQLField, GraphQLInputObjectType, GraphQLObjectType, GraphQLSchema
from strawberry.types.field import StrawberryField

ATTRIBUTE = "attribute"  # its name, in the extensions of a field that only reads one
_DEFINITION = "strawberry-definition"


def with_direct_resolvers(schema: GraphQLSchema) -> GraphQLSchema:
    for named_type in (kind for name, kind in schema.type_map.items() if not name.startswith("__")):
        if isinstance(named_type, GraphQLInputObjectType):
            for input_field in named_type.fields.values():
                input_field.out_name = input_field.extensions[_DEFINITION].python_name
            named_type.out_type = _builder(named_type.extensions[_DEFINITION].origin)  # type: ignore[method-assign]
        elif isinstance(named_type, GraphQLObjectType):
            for field in named_type.fields.values():
                field.resolve = _resolver(field, field.extensions[_DEFINITION])
    return schema


def _builder(input_class: type) -> Any:
    return lambda fields: input_class(**fields)


def _resolver(field: GraphQLField, declared: StrawberryField) -> Callable[..., Any]:
    if declared.base_resolver is None:
        field.extensions[ATTRIBUTE] = declared.python_name
        read = attrgetter(declared.python_name)
        return lambda source, _info: read(source)
    for argument in field.args.values():
        argument.out_name = argument.extensions[_DEFINITION].python_name
    resolver = declared.base_resolver
    function: Any = getattr(resolver.wrapped_func, "__func__", resolver.wrapped_func)
    parent = resolver.self_parameter or resolver.root_parameter or resolver.parent_parameter
    info = resolver.info_parameter

    def resolve(source: Any, raw_info: Any, /, **arguments: Any) -> Any:
        if parent:
            arguments[parent.name] = source
        if info:
            arguments[info.name] = strawberry.Info(raw_info, declared)
        return function(**arguments)

    return resolve
