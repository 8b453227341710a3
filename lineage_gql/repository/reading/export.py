"""One account's whole graph, at one moment, as the lines of a dump."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import Any

import orjson

from lineage_gql.model import dump
from lineage_gql.model.expiry import Basis
from lineage_gql.model.kinds import Completeness, EdgeType, FactKind, LineageOrigin, LineageType
from lineage_gql.model.times import format_time
from lineage_gql.repository.drivers.session import Row
from lineage_gql.repository.reading.nodes import WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import SAME_CLAIM, EdgeRow, FactRow, NodeClaimRow, prefixed

_NODES_AT_ONCE = 1000
_WITH_PRODUCER = "JOIN_IN_ORDER producers p ON p.id = e.producer_id"

Records = list[tuple[str, Any]]


async def export(view: ReadView, nodes: Nodes) -> AsyncIterator[bytes]:
    view.lift_time_limit()
    yield _line({"format": dump.FORMAT, "version": dump.VERSION, "account": view.account.uuid})
    count = 0
    async for records in _records(view, nodes):
        count += len(records)
        yield b"".join(_line({kind: record}) for kind, record in records)
    yield _line({"end": {"records": count}})


def _line(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


async def _records(view: ReadView, nodes: Nodes) -> AsyncIterator[Records]:
    """Each record names only what earlier ones have introduced."""
    resources = await view.fetch(
        "SELECT id, uuid, name, type, created_at, merged_into FROM resources WHERE account_id = :account ORDER BY id"
    )
    yield [("resource", {"uuid": r[1], "name": r[2], "type": r[3], "createdAt": format_time(r[4])}) for r in resources]
    async for page in _pages(view):
        yield await _node_records(view, page)
    async for page in _pages(view):
        yield await _edge_records(view, nodes, page)
    async for page in _pages(view, "n.merged_into IS NOT NULL"):
        targets = await _names(nodes, (row[6] for row in page))
        yield [("merge", {"node": tuple(row[1:4]), "into": targets[row[6]]}) for row in page]

    uuids, own_names = {row[0]: row[1] for row in resources}, {row[2] for row in resources}
    names = await view.fetch("SELECT name, resource_id FROM resource_names WHERE account_id = :account ORDER BY name")
    aliases = [(row[5], row[1], None) for row in resources if row[5]]
    aliases += [(key, None, name) for name, key in names if name not in own_names]
    yield [("alias", {"resource": uuids[key], "uuid": uuid, "name": name}) for key, uuid, name in aliases]


async def _pages(view: ReadView, where: str = "true") -> AsyncIterator[list[Row]]:
    sql = f"""SELECT n.id, r.uuid, n.object_type, n.object_id, n.name, n.table_type, n.merged_into
        FROM nodes n {WITH_RESOURCE} WHERE n.id > :after AND n.account_id + 0 = :account AND {where}
        ORDER BY n.id LIMIT {_NODES_AT_ONCE}"""
    after = 0
    while page := list(await view.fetch(sql, after=after)):
        yield page
        after = page[-1][0]


async def _names(nodes: Nodes, keys: Iterable[int]) -> dict[int, dump.NodeName]:
    nodes.forget()
    return {key: (n.resource_id, n.object_type, n.object_id) for key, n in (await nodes.load(keys)).items()}


async def _node_records(view: ReadView, page: list[Row]) -> Records:
    keys = [row[0] for row in page]
    claims, facts = defaultdict(list), defaultdict(list)
    select = ["p.name", *prefixed("e", NodeClaimRow._fields)]
    source = f"FROM node_claims e {_WITH_PRODUCER} WHERE e.node_id IN :keys"
    for producer, *row in sorted(map(tuple, await view.rows(select, source, keys))):
        claims[row[0]].append(_claim(producer, NodeClaimRow._make(row)))
    select = ["p.name", *prefixed("e", FactRow._fields)]
    source = f"FROM node_facts e {_WITH_PRODUCER} WHERE e.node_id IN :keys"
    for producer, key, kind, name, _, revision, origin, value in sorted(
        map(tuple, await view.rows(select, source, keys))
    ):
        fact = {"kind": FactKind(kind).name, "name": name, "value": value, "source": origin, "revision": revision}
        facts[key].append({"producer": producer, **fact})
    return [
        ("node", {"id": identity, "name": name, "tableType": table_type, "claims": claims[key], "facts": facts[key]})
        for key, *identity, name, table_type, _ in page
    ]


async def _edge_records(view: ReadView, nodes: Nodes, page: list[Row]) -> Records:
    select = [*prefixed("e", EdgeRow._fields), "p.name", "c.mappings"]
    source = f"FROM edges e {_WITH_PRODUCER} LEFT JOIN edge_columns c ON {SAME_CLAIM} WHERE e.source_id IN :keys"
    rows = await view.rows(select, source, [row[0] for row in page])
    claims = [(EdgeRow._make(row[:-2]), row[-2], row[-1]) for row in rows]
    claims.sort(key=lambda claim: (claim[0][:3], claim[1]))
    names = await _names(nodes, (end for row, _, _ in claims for end in row[:2]))
    return [
        (
            "edge",
            {
                "source": names[row.source_id],
                "destination": names[row.destination_id],
                "edgeType": EdgeType(row.edge_type).name,
                **_claim(producer, row),
                "lineageType": LineageType(row.lineage_type).name,
                "lineageSource": LineageOrigin(row.origin).name,
                "confidence": float(row.confidence),
                "completeness": Completeness(row.completeness).name,
                "columns": orjson.Fragment(mappings or "[]"),
            },
        )
        for row, producer, mappings in claims
    ]


def _claim(producer: str, row: NodeClaimRow | EdgeRow) -> dict[str, object]:
    return {
        "producer": producer,
        "expireAt": format_time(row.expire_at),
        "expiryBasis": Basis(row.basis).name,
        "firstSeen": format_time(row.first_seen),
        "lastSeen": format_time(row.last_seen),
        "isCustom": bool(row.is_custom),
    }
