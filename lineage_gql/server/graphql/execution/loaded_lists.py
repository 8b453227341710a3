"""Complete a list by column although some of its fields must be loaded, where those can be for many objects at once."""

from typing import Any, NamedTuple

from graphql import GraphQLObjectType, GraphQLOutputType, get_nullable_type

from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.declare import LIST_RESOLVER, ListResolver
from lineage_gql.server.graphql.execution.plain_lists import CompletedObjects, CompleterBuilder, Values, field_name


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
