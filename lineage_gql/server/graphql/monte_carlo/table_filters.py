"""The filters and orders of `getTables` that no index serves. They are applied to the whole list."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from strawberry.utils.str_converters import to_camel_case, to_snake_case

from lineage_gql.errors import BadInput, quoted
from lineage_gql.model.entities import Claim, Node
from lineage_gql.model.names import TableName
from lineage_gql.repository import Repository
from lineage_gql.server.graphql.monte_carlo.paging import opaque


class _Table(NamedTuple):
    node: Node
    claims: Sequence[Claim]
    description: str | None


def table_type(node: Node) -> str:
    return (node.table_type or node.object_type).upper()


def friendly_name(node: Node) -> str | None:
    return None if node.display_name == node.object_id else node.display_name


def is_dynamic(node: Node) -> bool:
    return "dynamic" in (node.table_type or "")


# What each table shows in the field of the same name.
_VALUES: dict[str, Callable[[_Table], Any]] = {
    "full_table_id": lambda table: table.node.object_id,
    "project_name": lambda table: TableName.parse(table.node.object_id).database,
    "dataset": lambda table: TableName.parse(table.node.object_id).schema,
    "table_id": lambda table: TableName.parse(table.node.object_id).table,
    "table_type": lambda table: table_type(table.node),
    "friendly_name": lambda table: friendly_name(table.node),
    "dynamic_table": lambda table: is_dynamic(table.node),
    "mcon": lambda table: table.node.mcon,
    "warehouse": lambda table: opaque("Resource", table.node.resource_id),
    "description": lambda table: table.description,
    "discovered_time": lambda table: min(claim.first_seen for claim in table.claims),
    "last_observed": lambda table: max(claim.last_seen for claim in table.claims),
}
_OF_CLAIMS = {"discovered_time", "last_observed"}


async def filtered(
    repository: Repository,
    nodes: Sequence[Node],
    equal: Mapping[str, object],
    observed_after: int | None,
    order_by: str,
) -> list[Node]:
    """Keep the tables that have these values, texts in any letter case, and sort them as `-dataset,tableId` says."""
    order = _order(order_by)
    used = {*equal, *(name for name, _ in order), *(() if observed_after is None else ["last_observed"])}
    keys = [node.key for node in nodes]
    claims = await repository.nodes.claims(keys) if used & _OF_CLAIMS else {}
    details = await repository.nodes.details(keys) if "description" in used else {}
    tables = []
    for node in nodes:
        table = _Table(node, claims.get(node.key, ()), details[node.key].description if details else None)
        is_recent = observed_after is None or _VALUES["last_observed"](table) > observed_after
        if is_recent and all(_folded(_VALUES[name](table)) == _folded(value) for name, value in equal.items()):
            tables.append(table)
        await repository.view.pace(0)
    for name, is_descending in reversed(order):
        tables.sort(key=partial(_sort_key, name), reverse=is_descending)
    return [table.node for table in tables]


def _order(order_by: str) -> list[tuple[str, bool]]:
    order = {}
    for part in filter(None, map(str.strip, order_by.split(","))):
        name = to_snake_case(part.removeprefix("-"))
        if name not in _VALUES:
            raise BadInput(f"{quoted(part)} is not one of {', '.join(map(to_camel_case, _VALUES))}", "orderBy")
        order[name] = part.startswith("-")
    return list(order.items())


def _sort_key(name: str, table: _Table) -> tuple[bool, Any]:
    value = _folded(_VALUES[name](table))
    return value is None, value


def _folded(value: object) -> Any:
    return value.lower() if isinstance(value, str) else value
