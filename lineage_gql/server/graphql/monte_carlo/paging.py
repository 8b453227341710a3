"""Relay-style connections and ids."""

import base64
import binascii
import itertools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import strawberry

from lineage_gql.errors import BadInput, quoted
from lineage_gql.model.paging import DEFAULT_LIMIT, Page, check_not_negative
from lineage_gql.model.text import check_text
from lineage_gql.server.graphql.declare import about, described, object_type
from lineage_gql.settings import Settings

Offset = Annotated[int | None, about("How many to skip.")]
First = Annotated[int | None, about("The most items on this page.")]
After = Annotated[str | None, about("The `endCursor` of the page before.")]


@strawberry.type(description="Where a page stands in its list.")
class PageInfo:
    has_next_page: bool = described("Whether more follows.")
    has_previous_page: bool = described("Whether this page was asked for with `after` or `offset`.")
    start_cursor: str | None = described("The first item's cursor.")
    end_cursor: str | None = described("The last item's cursor.")


def connection_type(item_type: Any, one: str, many: str) -> Any:
    """Declare a type's `...Connection` and `...Edge`. `one` and `many` name its items in their descriptions."""
    name = item_type.__name__
    edge = object_type(
        f"{name}Edge",
        f"A {one} in a page.",
        node=described(f"The {one}.", graphql_type=item_type | None),
        cursor=described("Pass it as `after` to go on from here.", graphql_type=str),
    )
    return object_type(
        f"{name}Connection",
        f"A page of {many}.",
        page_info=described("Where this page stands.", graphql_type=PageInfo),
        edges=described("This page's items.", graphql_type=list[edge | None]),  # type: ignore[valid-type]
    )


class Item(NamedTuple):
    node: Any
    cursor: str


class Connection(NamedTuple):
    edges: list[Item]
    page_info: PageInfo


def opaque(kind: str, text: str) -> str:
    """Make an id or cursor that callers do not read."""
    return base64.urlsafe_b64encode(f"{kind}:{text}".encode()).decode()


def position(cursor: str | None, kind: str, field: str = "after") -> str | None:
    """Return the text that `opaque` hid in a cursor of this kind."""
    if not cursor:
        return None
    try:
        found_kind, _, text = base64.urlsafe_b64decode(cursor).decode().partition(":")
    except (binascii.Error, ValueError):
        found_kind = text = ""
    if found_kind != kind:
        raise BadInput(f"{quoted(cursor)} is not a cursor of this list", field)
    check_text(text, field)
    return text


def is_numbered(cursor: str | None) -> bool:
    """Say whether a cursor is one that `numbered` made."""
    return (cursor or "").startswith(opaque("offset", "")[:8])


def offset_in(cursor: str | None, field: str = "after") -> int:
    text = position(cursor, "offset", field) or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise BadInput(f"{quoted(cursor or '')} is not a cursor of this list", field)
    return int(text)


def checked_page(limit: int | None, offset: int | None, settings: Settings, default: int = DEFAULT_LIMIT) -> Page:
    """Return the page that Monte Carlo's arguments ask for, where null means left out."""
    return Page(default if limit is None else limit, offset or 0).checked(settings)


def first_index(after: str | None, offset: int | None, settings: Settings) -> int:
    """Return where a page begins in a list whose cursors are numbered."""
    return offset_in(after) + checked_page(0, offset, settings).offset


def page_size(first: int | None, settings: Settings) -> int:
    return Page(DEFAULT_LIMIT if first is None else first).checked(settings, "first").limit


def connection(found: Sequence[Any], size: int, cursor: Callable[[Any], str], is_later_page: bool) -> Connection:
    """Return a page of `found`, which holds one item more than `size` when another page follows."""
    items = [Item(node, cursor(node)) for node in found[:size]]
    page_info = PageInfo(
        has_next_page=len(found) > size,
        has_previous_page=is_later_page,
        start_cursor=items[0].cursor if items else None,
        end_cursor=items[-1].cursor if items else None,
    )
    return Connection(items, page_info)


def numbered(found: Sequence[Any], size: int, start: int) -> Connection:
    """Return a page whose cursors count from `start`, the offset of `found` in its list."""
    ends = itertools.count(start + 1)
    return connection(found, size, lambda _: opaque("offset", str(next(ends))), start > 0)


def slice_of(items: Sequence[Any], first: int | None, after: str | None, offset: int | None = None) -> Connection:
    """Return a page of a short list that is already in memory."""
    check_not_negative(first, "first")
    check_not_negative(offset, "offset")
    start = offset_in(after) + (offset or 0)
    return numbered(items[start:], len(items) if first is None else first, start)
