"""Asking one GraphQL field for a typed answer, over as many pages as it has."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from lineage_gql.client.answers import selection_of
from lineage_gql.client.target import Target, ask
from lineage_gql.model.times import format_time, from_datetime, parse_when, system_clock

When = datetime | str  # a text is a date, a time, or an age such as `3d`

_ARGUMENT_TYPES = {
    **dict.fromkeys(["asset", "column", "query", "tag", "producer"], "String!"),
    **dict.fromkeys(["assets", "columns", "tags"], "[String!]!"),
    **dict.fromkeys(["limit", "offset", "maxDepth"], "Int!"),
    **dict.fromkeys(["asOf", "since", "until"], "DateTime!"),
    **dict.fromkeys(["valuesOnly", "replace"], "Boolean!"),
    "changeType": "ChangeType!",
    "direction": "LineageDirection!",
    "where": "[FacetInput!]",
    "nodes": "[NodeUpsert!]",
    "edges": "[EdgeUpsert!]",
}
_CHANGED_MEANWHILE = "the graph changed while its pages were read, so some items may be missing; ask again"


class Field(NamedTuple):
    name: str
    answer: type
    paged: Sequence[str] = ()  # the lists that go on from page to page, the counted one first
    operation: str = "query"

    async def ask(self, target: Target, **arguments: Any) -> Any:
        given = {name: _as_variable(name, value) for name, value in arguments.items() if value is not None}
        declared = ", ".join(f"${name}: {_ARGUMENT_TYPES[name]}" for name in given)
        passed = ", ".join(f"{name}: ${name}" for name in given)
        document = f"{self.operation} ({declared}) {{ {self.name}({passed}){selection_of(self.answer)} }}"
        return await ask(target, document, **given)

    async def ask_for_all(self, target: Target, limit: int | None, **arguments: Any) -> Any:
        """Return the first `limit` items, or all of them, as if they were one page."""
        largest = (await ask(target, "{ serverLimits { maxPageSize } }"))["maxPageSize"]
        arguments = {name: _as_variable(name, value) for name, value in arguments.items()}  # an age is read once

        def page_from(offset: int) -> Any:
            size = largest if limit is None else min(largest, limit - offset)
            return self.ask(target, limit=size, offset=offset, **arguments)

        whole = await page_from(0)
        items = whole[self.paged[0]]
        while whole["hasNextPage"] and (limit is None or len(items) < limit):
            page = await page_from(len(items))
            for name in self.paged:
                whole[name] += page[name]
            if "warnings" in whole:
                has_changed = any(type(value) is int and value != whole[name] for name, value in page.items())
                more = [*page["warnings"], *([_CHANGED_MEANWHILE] if has_changed else [])]
                whole["warnings"] = list(dict.fromkeys([*whole["warnings"], *more]))
            whole["hasNextPage"] = page["hasNextPage"]
            if "truncated" in whole:  # a page cannot tell its own cut from one by depth
                whole["truncated"] = page["hasNextPage"] or arguments.get("maxDepth") is not None
        return whole


def _as_variable(name: str, value: Any) -> Any:
    if value is None or _ARGUMENT_TYPES[name] != "DateTime!":
        return value
    now = from_datetime(system_clock())
    return format_time(from_datetime(value) if isinstance(value, datetime) else parse_when(value, now, name))
