"""graphql-core's executor, with the request's budget and fresh loaders for each mutation."""

from typing import Any

from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from lineage_gql.schema.context import Context


class Executor(StrawberryGraphQLCoreExecutionContext):
    context_value: Context

    def execute_field(self, parent_type: Any, *arguments: Any) -> Any:
        if parent_type is self.schema.mutation_type:
            self.context_value.before_mutation()
        return super().execute_field(parent_type, *arguments)

    def complete_list_value(
        self, return_type: Any, fields: Any, info: Any, path: Any, result: Any, position: Any
    ) -> Any:
        if isinstance(result, list):
            self.context_value.repository.snapshot.spend(len(result))
        return super().complete_list_value(return_type, fields, info, path, result, position)
