"""Nodes by key, and what hangs on them."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import orjson

from lineage_gql import mcon
from lineage_gql.model.columnar import from_columns
from lineage_gql.model.entities import EPHEMERAL, Claim, Column, Node, NodeDetails, Property, standing
from lineage_gql.model.kinds import Direction, FactKind
from lineage_gql.repository.drivers.session import Row
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import ENDS, FactRow, NodeClaimRow, as_claim, prefixed

NODE_COLUMNS = ["n.id", "r.uuid", "n.object_type", "n.object_id", "n.name", "n.table_type", "n.expire_at"]
WITH_RESOURCE = "JOIN_IN_ORDER resources r ON r.id = n.resource_id"
_BY_KEY = "FROM nodes WHERE id IN :keys"
_NODES_AT_ONCE = 2500
_OWNER_PROPERTY = "owner"
# A property lasts as long as its node. All else that a producer says lasts as long as its claim.
_STANDING_FACTS = f"""FROM node_facts f WHERE node_id IN :keys AND (kind = {FactKind.PROPERTY} OR :now < (
    SELECT c.expire_at FROM node_claims c WHERE c.node_id = f.node_id AND c.producer_id = f.producer_id
))"""


class Nodes:
    def __init__(self, view: ReadView) -> None:
        self._view = view
        self._known: dict[int, Node] = {}
        self._resource_ids: dict[int, str] = {}
        self._loading = asyncio.Lock()

    def forget(self) -> None:
        self._known = {}

    def from_rows(self, rows: Iterable[Row]) -> list[Node]:
        """Nodes from rows of NODE_COLUMNS."""
        account, mint = self._view.account.uuid, mcon.mint
        return [
            Node(key, mint(account, resource, kind, id_), resource, kind, id_, name or id_, table_type, expire_at)
            for key, resource, kind, id_, name, table_type, expire_at in rows
        ]

    async def load(self, keys: Iterable[int]) -> dict[int, Node]:
        """A mapping that holds at least these nodes. The keys must come from this account's rows."""
        wanted = set(keys)
        async with self._loading:
            missing = iter(chunks(sorted(wanted.difference(self._known)), _NODES_AT_ONCE))
            if first := next(missing, None):
                await self._load(first)  # alone, or every chunk would look up the same resources
                await asyncio.gather(*map(self._load, missing))
        return self._known

    async def _load(self, chunk: list[int]) -> None:
        """Column by column, and with no join, since this is most of the cost of a large answer."""
        select = ["id", "resource_id", "object_type", "object_id", "name", "table_type", "expire_at"]
        keys, resource_keys, types, ids, names, *rest = await self._view.columns(select, _BY_KEY, chunk)
        await asyncio.sleep(0)  # hands the next chunk to the database, to read while this one is built
        if missing := set(resource_keys) - self._resource_ids.keys():
            rows = await self._view.rows(["id", "uuid"], "FROM resources WHERE id IN :keys", missing)
            self._resource_ids |= {row[0]: row[1] for row in rows}
        resources, types = list(map(self._resource_ids.__getitem__, resource_keys)), list(map(sys.intern, types))
        mcons = mcon.mint_all(self._view.account.uuid, resources, types, ids)
        shown = [name or object_id for name, object_id in zip(names, ids, strict=True)]
        self._known.update(zip(keys, from_columns(Node, keys, mcons, resources, types, ids, shown, *rest), strict=True))

    async def claims(self, keys: Collection[int]) -> dict[int, list[Claim]]:
        source = "FROM node_claims c JOIN_IN_ORDER producers p ON p.id = c.producer_id WHERE c.node_id IN :keys"
        claims: dict[int, list[Claim]] = {key: [] for key in keys}
        select = ["p.name", *prefixed("c", NodeClaimRow._fields)]
        for producer, *row in await self._view.rows(select, source, keys):
            claims[row[0]].append(as_claim(NodeClaimRow._make(row), producer))
        return {key: standing(found, self._view.now) for key, found in claims.items()}

    async def details(self, keys: Collection[int]) -> dict[int, NodeDetails]:
        facts = await self._facts(keys, "true")
        return {key: _details(facts.get(key, [])) for key in keys}

    async def owners(self, keys: Iterable[int]) -> dict[int, list[str]]:
        """Of the nodes that have any."""
        is_owner = f"kind = {FactKind.OWNER} OR (kind = {FactKind.PROPERTY} AND lower(name) = '{_OWNER_PROPERTY}')"
        source = f"{_STANDING_FACTS} AND ({is_owner})"
        owners: dict[int, list[str]] = {}
        for key, kind, name, value in await self._view.rows(["node_id", "kind", "name", "value"], source, keys):
            named = _owners_in(kind, name, value)
            owners[key] = sorted({*owners[key], *named}) if key in owners else named
        return owners

    async def declared_columns(self, keys: Iterable[int]) -> dict[int, list[Column]]:
        """Of the nodes that have any."""
        facts = await self._facts(keys, f"kind = {FactKind.COLUMNS}")
        return {key: _columns(found) for key, found in facts.items()}

    async def types(self, keys: Iterable[int]) -> dict[int, str]:
        rows = await self._view.rows(["id", "object_type"], _BY_KEY, keys)
        return {row[0]: row[1] for row in rows}

    async def see_through(self, keys: list[int]) -> set[int]:
        """Those that hold no data of their own, so that a query of them reads their sources."""
        source = f"FROM nodes WHERE id IN :keys AND coalesce(table_type, object_type) IN ('view', '{EPHEMERAL}')"
        [found] = await self._view.columns(["id"], source, keys)
        return set(found)

    async def degrees(self, keys: Collection[int], direction: Direction) -> dict[int, int]:
        """How many other live nodes are one hop away."""
        near, far = ENDS[direction]
        count = f"""(SELECT count(DISTINCT e.{far}) FROM edges e JOIN_IN_ORDER nodes f ON f.id = e.{far}
            WHERE e.{near} = n.id AND e.{far} <> n.id AND e.expire_at > :now AND f.expire_at > :now)"""
        rows = await self._view.rows(["n.id", count], "FROM nodes n WHERE n.id IN :keys AND n.expire_at > :now", keys)
        return dict.fromkeys(keys, 0) | {row[0]: row[1] for row in rows}

    async def _facts(self, keys: Iterable[int], where: str) -> dict[int, list[FactRow]]:
        """By node, the latest word first."""
        source = f"{_STANDING_FACTS} AND {where}"
        rows = map(FactRow._make, await self._view.rows(FactRow._fields, source, keys))
        facts = defaultdict(list)
        for row in sorted(rows, key=lambda row: (-row.revision, row.value or "")):
            facts[row.node_id].append(row)
        return facts


def _details(facts: list[FactRow]) -> NodeDetails:
    properties = {
        fact.name: Property(fact.name, fact.value, fact.source)
        for fact in reversed(facts)
        if fact.kind == FactKind.PROPERTY
    }
    return NodeDetails(
        properties=[properties[name] for name in sorted(properties)],
        owners=sorted({owner for fact in facts for owner in _owners_in(fact.kind, fact.name, fact.value)}),
        columns=_columns([fact for fact in facts if fact.kind == FactKind.COLUMNS]),
        description=next((fact.value for fact in facts if fact.kind == FactKind.DESCRIPTION), None),
    )


def _owners_in(kind: int, name: str, value: str | None) -> list[str]:
    if kind == FactKind.OWNER:
        return [name]
    if kind == FactKind.PROPERTY and value and name.lower() == _OWNER_PROPERTY:
        return sorted({owner.strip() for owner in value.split(",")} - {""})
    return []


def _columns(facts: list[FactRow]) -> list[Column]:
    """Every producer's columns. Another's `ID` adds to this one's `id`; one producer's `id` and `ID` are two."""
    columns: dict[str, Column] = {}
    for fact in facts:
        spellings = defaultdict(list)
        for name in columns:
            spellings[name.lower()].append(name)
        declared = [Column(*column) for column in orjson.loads(fact.value or "[]")]
        own = Counter(column.name.lower() for column in declared)
        for column in declared:
            matches = spellings[column.name.lower()]
            is_respelt = column.name not in columns and len(matches) == own[column.name.lower()] == 1
            known = columns.get(matches[0] if is_respelt else column.name, column)
            columns[known.name] = Column(known.name, known.type or column.type, known.description or column.description)
    return list(columns.values())
