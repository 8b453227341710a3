"""Short ways to declare described fields.

Resolvers return the repository's own values, whose attributes a type's plain fields read by name. So a
class here only declares a type, and a method's first parameter is the repository's value.

`options` are those of `strawberry.field`, such as `permission_classes` and `extensions`.
"""

import inspect
from collections.abc import Awaitable, Callable, Hashable, Sequence
from operator import attrgetter, methodcaller
from typing import Any

import strawberry
from strawberry import Parent

from lineage_gql.model.entities import Node
from lineage_gql.server.graphql.context import Context, Info

LIST_RESOLVER = "list resolver"
# Takes many parents, the request's context and the names of the subfields that are selected. No value may be null.
ListResolver = Callable[[Sequence[Any], Context, set[str]], Awaitable[Sequence[Any]]]


def described(description: str, **options: Any) -> Any:
    """Declare a field that reads the attribute of its own name."""
    return strawberry.field(description=description, **options)


def optional(description: str, default: Any = None) -> Any:
    """Declare an input's field that may be left out."""
    return strawberry.field(description=description, default=default)


def about(description: str, **options: Any) -> Any:
    """Describe an argument, inside `Annotated`."""
    return strawberry.argument(description=description, **options)


def constant(value: Any, description: str, **options: Any) -> Any:
    """Declare a field that always has the same value."""
    return strawberry.field(resolver=lambda: value, description=description, **options)


def always_null(what: str) -> Any:
    """Declare a field of Monte Carlo's that has no meaning here."""
    return constant(None, f"Always null: there is no {what} here.")


def derived(read: Callable[[Any], Any] | str, description: str, **options: Any) -> Any:
    """Declare a field that is worked out from its parent, by a function or by a path such as `node.mcon`."""
    value_of = attrgetter(read) if isinstance(read, str) else read
    return strawberry.field(resolver=lambda root: value_of(root), description=description, **options)


def resolver(graphql_type: Any = None, **options: Any) -> Callable[[Any], Any]:
    """Declare a field described by its docstring. Give the type where the function returns a repository's value."""

    def declare(function: Any) -> Any:
        description = " ".join((inspect.getdoc(function) or "").split())
        return strawberry.field(function, description=description, graphql_type=graphql_type, **options)

    return declare


def awaited(method: str, graphql_type: Any, description: str) -> Any:
    """Declare a costly field, which its parent works out in an async method, and only when a query selects it."""
    return derived(methodcaller(method), description, graphql_type=graphql_type)


def fetched(fetch: Callable[[Context, Any], Awaitable[Any]], graphql_type: Any, description: str) -> Any:
    """Declare a field whose value `fetch` gets from the request's context and the parent."""

    async def resolve(root: Any, info: Info) -> Any:
        return await fetch(info.context, root)

    return described(description, resolver=resolve, graphql_type=graphql_type)


def loaded(method: str, graphql_type: Any, description: str, *arguments: Hashable, **options: Any) -> Any:
    """Declare a field that a repository's method, such as `runs.last`, loads for many nodes or edges by their keys."""
    method_of = attrgetter(method)

    async def resolve(root: Any, info: Info) -> Any:
        return await info.context.load(method_of(info.context.repository), root.key, *arguments)

    return described(description, resolver=resolve, graphql_type=graphql_type, **options)


def detail(attribute: str, graphql_type: Any, description: str) -> Any:
    """Declare a field of a node that is one of its `NodeDetails`, which load only when a query selects one."""

    async def resolve(node: Parent[Node], info: Info) -> Any:
        return getattr(await info.context.details(node), attribute)

    return described(description, resolver=resolve, graphql_type=graphql_type)


def object_type(name: str, description: str, /, **fields: Any) -> Any:
    """Declare a type without a class, for those that follow a pattern. Each field must have its `graphql_type`."""
    return strawberry.type(type(name, (), fields), description=description)


def result_of(mutation: str, field: str, field_type: Any, description: str) -> Any:
    """Declare a mutation's result type, whose one field is what the resolver returns. Both may be null.

    `result_of("deleteKey", "deleted", bool, ...)` is `type DeleteKey { deleted: Boolean }`.
    """
    only_field = derived(lambda value: value, description, graphql_type=field_type | None)
    return object_type(mutation[0].upper() + mutation[1:], f"The result of {mutation}.", **{field: only_field}) | None


def for_lists(resolve: ListResolver) -> dict[str, ListResolver]:
    """Return the `metadata` that gives a field a second resolver, which answers alike for a whole list at once."""
    return {LIST_RESOLVER: resolve}
