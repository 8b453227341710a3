"""Turn Strawberry's schema into the graphql-core schema that our executor runs."""

from collections.abc import Callable
from typing import Any

import strawberry
from graphql import GraphQLInputObjectType, GraphQLObjectType, GraphQLResolveInfo, GraphQLSchema, Undefined
from strawberry.schema.config import StrawberryConfig
from strawberry.utils.await_maybe import await_maybe

from lineage_gql.model.batch import Written
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.execution.direct import use_direct_resolvers
from lineage_gql.server.graphql.scalars import SCALARS

CONFIG = StrawberryConfig(scalar_map=SCALARS, info_class=Info)
# Only `strawberry.Schema.execute` applies all of these, and it is never called.
_OPTIONS_THAT_WOULD_NOT_RUN = ("extensions", "directives", "exception_handlers")


def prepare_schema(declared: strawberry.Schema) -> GraphQLSchema:
    """Return the schema to execute, changing `declared` in place. Refuse one with a hook that would not run."""
    for option in _OPTIONS_THAT_WOULD_NOT_RUN:
        if getattr(declared, option):
            raise TypeError(f"our executor does not run a schema's `{option}`; give the fields extensions instead")
    schema = declared._schema
    _remove_null_defaults(schema)
    use_direct_resolvers(schema)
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
