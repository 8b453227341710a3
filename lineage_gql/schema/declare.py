"""Short ways to declare described fields.

Resolvers return the repository's own values, whose attributes a type's plain fields read by name. So a
class here only declares a type, and a method's first parameter is the repository's value.
"""

import inspect
from collections.abc import Callable
from typing import Any

import strawberry


def described(description: str, **options: Any) -> Any:
    return strawberry.field(description=description, **options)


def optional(description: str, default: Any = None) -> Any:
    """An input's field that may be left out."""
    return strawberry.field(description=description, default=default)


def about(description: str, **options: Any) -> Any:
    """An argument's description, for `Annotated`."""
    return strawberry.argument(description=description, **options)


def constant(value: Any, description: str) -> Any:
    return strawberry.field(resolver=lambda: value, description=description)


def always_null(what: str) -> Any:
    """A field of Monte Carlo's that has no meaning here."""
    return constant(None, f"Always null: there is no {what} here.")


def derived(read: Callable[[Any], Any], description: str) -> Any:
    return strawberry.field(resolver=lambda root: read(root), description=description)


def resolver(graphql_type: Any = None) -> Callable[[Any], Any]:
    """A field described by its docstring. Give the type where the function returns a repository's value."""

    def declare(function: Any) -> Any:
        description = " ".join((inspect.getdoc(function) or "").split())
        return strawberry.field(function, description=description, graphql_type=graphql_type)

    return declare
