"""Short ways to declare described fields, and the arguments that several queries share.

Resolvers return the repository's own values, whose attributes a type's plain fields read by name. So a
class here only declares a type, and a method's first parameter is the repository's value.

`options` are those of `strawberry.field`, such as `permission_classes` and `extensions`.
"""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from lineage_gql.model.entities import Node
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.scalars import DateTime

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


def derived(read: Callable[[Any], Any], description: str, **options: Any) -> Any:
    """Declare a field whose value `read` works out from its parent. `read` may return an awaitable."""
    return strawberry.field(resolver=lambda root: read(root), description=description, **options)


def resolver(graphql_type: Any = None, **options: Any) -> Callable[[Any], Any]:
    """Declare a field described by its docstring. Give the type where the function returns a repository's value."""

    def declare(function: Any) -> Any:
        description = " ".join((inspect.getdoc(function) or "").split())
        return strawberry.field(function, description=description, graphql_type=graphql_type, **options)

    return declare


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


ASSET = (
    "An MCON or nodeId; else an objectId, `db.schema.table`, `schema.table` or dbt unique_id; "
    "else a display name or bare table name."
)
Asset = Annotated[str, about(ASSET)]
MaxDepth = Annotated[int | None, about("How many hops to follow. Null: the whole way.")]
AsOf = Annotated[DateTime | None, about("Answer as at this past moment. Null: now.")]
DryRun = Annotated[bool, about("Say what would change, and change nothing.")]
Label = Annotated[str | None, about("Marks the write in the history: a commit of your own, say.")]
Limit = Annotated[int, about("The most items on this page.")]
Offset = Annotated[int, about("How many items to skip.")]

HAS_NEXT_PAGE = "Whether a larger offset gives more."
TRUNCATED = "Whether maxDepth or the page left something out."
