"""Short ways to declare described fields.

Resolvers return the repository's own values, whose attributes a type's plain fields read by name. So a
class here only declares a type, and a method's first parameter is the repository's value.

`options` are those of `strawberry.field`, such as `permission_classes` and `extensions`.
"""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import strawberry

LIST_RESOLVER = "list resolver"
# Takes many parents, the request's `Context` and the names of the subfields that are selected. No value may be null.
ListResolver = Callable[[Sequence[Any], Any, set[str]], Awaitable[Sequence[Any]]]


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


def derived(read: Callable[[Any], Any], description: str, **options: Any) -> Any:
    """Declare a field whose value `read` works out from its parent."""
    return strawberry.field(resolver=lambda root: read(root), description=description, **options)


def resolver(graphql_type: Any = None, **options: Any) -> Callable[[Any], Any]:
    """Declare a field described by its docstring. Give the type where the function returns a repository's value."""

    def declare(function: Any) -> Any:
        description = " ".join((inspect.getdoc(function) or "").split())
        return strawberry.field(function, description=description, graphql_type=graphql_type, **options)

    return declare


def for_lists(resolve: ListResolver) -> dict[str, ListResolver]:
    """Return the `metadata` that gives a field a second resolver, which answers alike for a whole list at once."""
    return {LIST_RESOLVER: resolve}
