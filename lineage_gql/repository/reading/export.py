"""One account's whole graph, at one moment, as the lines of a dump."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

import orjson

from lineage_gql.model import dump
from lineage_gql.model.times import format_time
from lineage_gql.repository.dump_fields import Fields, Records, claim_fields, edge_fields, fact_fields, rule_fields
from lineage_gql.repository.hints import unindexed
from lineage_gql.repository.reading.export_history import history_records
from lineage_gql.repository.reading.export_usage import counted_records, usage_records
from lineage_gql.repository.reading.history import History
from lineage_gql.repository.reading.mappings import claim_mappings
from lineage_gql.repository.reading.nodes import WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGES, NODE_CLAIMS, NODE_FACTS, NODES
from lineage_gql.repository.rows import (
    EdgeRow,
    FactRow,
    NodeClaimRow,
    as_one_list,
    prefixed,
)

_NODES_AT_ONCE = 1000
_WITH_PRODUCER = "JOIN_IN_ORDER producers p ON p.id = e.producer_id"


class _ResourceRecord(NamedTuple):
    id: int
    uuid: str
    name: str | None
    type: str | None
    created_at: int
    updated_at: int | None
    merged_into: int | None
    removed_at: int | None

    @property
    def fields(self) -> Fields:
        fields = {"uuid": self.uuid, "name": self.name, "type": self.type, "createdAt": format_time(self.created_at)}
        fields["updatedAt"] = format_time(self.updated_at or self.created_at)
        # Another resource may have taken its name since.
        return fields | {"name": None, "removedAt": format_time(self.removed_at)} if self.removed_at else fields


class _NodeRecord(NamedTuple):
    key: int
    resource_uuid: str
    object_type: str
    object_id: str
    name: str | None
    table_type: str | None
    merged_into: int | None

    @property
    def identity(self) -> dump.NodeName:
        return self.resource_uuid, self.object_type, self.object_id


class _EdgeRecord(NamedTuple):
    row: EdgeRow
    producer: str
    mappings: str | None


async def export(view: ReadView, nodes: Nodes, with_history: bool = False) -> AsyncIterator[bytes]:
    view.lift_time_limit()
    header: dict[str, object] = {"format": dump.FORMAT, "version": dump.VERSION, "account": view.account.uuid}
    if with_history:
        began = await History(view).began()
        header["history"] = {"begins": None if began is None else format_time(began)}
    yield _line(header)
    count = 0
    async for records in _records(view, nodes, with_history):
        count += len(records)
        yield b"".join(_line({kind: record}) for kind, record in records)
    yield _line({"end": {"records": count}})


def _line(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


async def _records(view: ReadView, nodes: Nodes, with_history: bool) -> AsyncIterator[Records]:
    """Yield the records in an order in which each names only what earlier ones have introduced."""
    sql = f"SELECT {', '.join(_ResourceRecord._fields)} FROM resources WHERE account_id = :account ORDER BY id"
    resources = list(map(_ResourceRecord._make, await view.fetch(sql)))
    yield [("resource", row.fields) for row in resources if with_history or not row.removed_at]
    async for records in history_records(view) if with_history else _graph_records(view, nodes):
        yield records
    for resource in (row for row in resources if not row.removed_at):
        for read in (usage_records, counted_records):
            async for records in read(view, resource.id, resource.uuid):
                yield records
    yield await _alias_records(view, resources)
    yield [("rule", rule_fields(rule)) for rule in await view.every_rule()]


async def _graph_records(view: ReadView, nodes: Nodes) -> AsyncIterator[Records]:
    async for page in _pages(view):
        yield await _node_records(view, page)
    async for page in _pages(view):
        yield await _edge_records(view, nodes, page)
    async for page in _pages(view, "n.merged_into IS NOT NULL"):
        merges = {row.identity: row.merged_into for row in page if row.merged_into}
        targets = await _names(nodes, merges.values())
        yield [("merge", {"node": identity, "into": targets[target]}) for identity, target in merges.items()]


async def _alias_records(view: ReadView, resources: list[_ResourceRecord]) -> Records:
    uuids = {row.id: row.uuid for row in resources}
    own_names = {row.name for row in resources if not row.removed_at}
    names = await view.fetch("SELECT name, resource_id FROM resource_names WHERE account_id = :account ORDER BY name")
    aliases: list[tuple[int, str | None, str | None]] = [
        (row.merged_into, row.uuid, None) for row in resources if row.merged_into
    ]
    aliases += [(key, None, name) for name, key in names if name not in own_names]
    return [("alias", {"resource": uuids[key], "uuid": uuid, "name": name}) for key, uuid, name in aliases]


async def _pages(view: ReadView, where: str = "true") -> AsyncIterator[list[_NodeRecord]]:
    on_page = f"n.id > :after AND {unindexed('n.account_id')} = :account AND {where}"
    sql = f"""SELECT n.id, r.uuid, n.object_type, n.object_id, n.name, n.table_type, n.merged_into
        {view.visible.from_stored(NODES, on_page, WITH_RESOURCE)} ORDER BY n.id LIMIT {_NODES_AT_ONCE}"""
    after = 0
    while page := list(map(_NodeRecord._make, await view.fetch(sql, after=after))):
        yield page
        after = page[-1].key


async def _names(nodes: Nodes, keys: Iterable[int]) -> dict[int, dump.NodeName]:
    nodes.forget()
    return {key: (n.resource_id, n.object_type, n.object_id) for key, n in (await nodes.load(keys)).items()}


async def _node_records(view: ReadView, page: list[_NodeRecord]) -> Records:
    keys = [row.key for row in page]
    claims, facts = defaultdict(list), defaultdict(list)
    select = ["p.name", *prefixed("e", NodeClaimRow._fields)]
    source = view.visible.from_stored(NODE_CLAIMS.called("e"), "e.node_id IN :keys", _WITH_PRODUCER)
    for producer, *fields in sorted(map(tuple, await view.rows(select, source, keys))):
        claim = NodeClaimRow._make(fields)
        claims[claim.node_id].append(claim_fields(producer, claim))
    select = ["p.name", *prefixed("e", FactRow._fields)]
    source = view.visible.from_stored(NODE_FACTS.called("e"), "e.node_id IN :keys", _WITH_PRODUCER)
    for producer, *fields in sorted(map(tuple, await view.rows(select, source, keys))):
        fact = FactRow._make(fields)
        facts[fact.node_id].append(fact_fields(producer, fact))
    return [
        (
            "node",
            {
                "id": row.identity,
                "name": row.name,
                "tableType": row.table_type,
                "claims": claims[row.key],
                "facts": facts[row.key],
            },
        )
        for row in page
    ]


async def _edge_records(view: ReadView, nodes: Nodes, page: list[_NodeRecord]) -> Records:
    select = [*prefixed("e", EdgeRow._fields), "p.name", claim_mappings(view.visible)]
    source = view.visible.from_stored(EDGES, "e.source_id IN :keys", _WITH_PRODUCER)
    rows = await view.rows(select, source, [row.key for row in page])
    claims = [_EdgeRecord(EdgeRow._make(fields), producer, mappings) for *fields, producer, mappings in rows]
    claims.sort(key=lambda claim: (claim.row.source_id, claim.row.destination_id, claim.row.edge_type, claim.producer))
    names = await _names(nodes, (end for claim in claims for end in (claim.row.source_id, claim.row.destination_id)))
    return [
        (
            "edge",
            {
                "source": names[row.source_id],
                "destination": names[row.destination_id],
                **edge_fields(producer, row),
                "columns": orjson.Fragment(as_one_list(mappings)),
            },
        )
        for row, producer, mappings in claims
    ]
