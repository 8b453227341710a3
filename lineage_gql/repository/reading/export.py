"""One account's whole graph at one moment, or all its history, as the lines of a dump."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import Any

import orjson

from lineage_gql.graph.mappings import as_one_list
from lineage_gql.model import dump
from lineage_gql.model.columnar import chunks
from lineage_gql.model.expiry import is_hidden, true_expiry
from lineage_gql.model.facts import FactKind, FactRow
from lineage_gql.model.history import ALL_OF_HISTORY, STILL_STANDS
from lineage_gql.model.kinds import EdgeType
from lineage_gql.model.placement import Claimant
from lineage_gql.model.times import format_time
from lineage_gql.repository import dump_fields
from lineage_gql.repository.directory import StoredResource, stored_resources
from lineage_gql.repository.dump_fields import Fields, Records
from lineage_gql.repository.layout import unindexed
from lineage_gql.repository.reading.history import History, Versions
from lineage_gql.repository.reading.mappings import claim_mappings
from lineage_gql.repository.reading.nodes import WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.runs import OUTCOME_COLUMNS, as_outcome
from lineage_gql.repository.reading.usage import parse_tallies
from lineage_gql.repository.reading.view import PastView, ReadView
from lineage_gql.repository.reading.visible import EDGES, NODE_CLAIMS, NODE_FACTS, NODES
from lineage_gql.repository.rows import (
    EDGE_ROW_COLUMNS,
    NODE_ROW_COLUMNS,
    EdgeRow,
    GraphRow,
    MappingsRow,
    NodeClaimRow,
    NodeRow,
    Version,
)
from lineage_gql.repository.stored_rules import rules_as_written
from lineage_gql.repository.stored_sources import load_sources
from lineage_gql.repository.superseded import superseded_snapshots
from lineage_gql.repository.writing.producers import load_claimants

_AT_ONCE = 1000  # commits, or nodes
_ROWS_AT_ONCE = 5000
_DIGESTS_ON_A_LINE = 100  # a log has millions of rows, and a line for each would be five times the size
_READS = """SELECT bare_name, digest, object_id, person, recorded_at, tallies, counted_in, renamed_until
    FROM table_reads WHERE resource_id = :resource AND (bare_name, digest) > (:name, :digest)
    ORDER BY bare_name, digest LIMIT :most"""
_COUNTED = """SELECT digest, recorded_at, calls FROM counted_queries
    WHERE resource_id = :resource AND digest > :digest ORDER BY digest LIMIT :most"""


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
    resources = await stored_resources(view, view.account)
    yield [("resource", dump_fields.resource_fields(row)) for row in resources if with_history or not row.removed_at]
    async for records in _history_records(view) if with_history else _graph_records(view, nodes):
        yield records
    for resource in (row for row in resources if not row.removed_at):
        for read in (_usage_records, _counted_records):
            async for records in read(view, resource.id, resource.uuid):
                yield records
    yield await _alias_records(view, resources)
    yield await _superseded_records(view, with_history)
    rules = await rules_as_written(view, view.account, with_removed=True)
    yield [("rule", dump_fields.rule_fields(rule)) for rule in rules]
    yield [("source", dump_fields.source_fields(source)) for source in await load_sources(view, view.account)]


async def _graph_records(view: ReadView, nodes: Nodes) -> AsyncIterator[Records]:
    async for page in _pages(view):
        yield await _node_records(view, page)
    async for page in _pages(view):
        yield await _edge_records(view, nodes, page)
    async for page in _pages(view, "n.merged_into IS NOT NULL"):
        merges = {row.identity: row.merged_into for row in page if row.merged_into}
        targets = await _names(nodes, merges.values())
        yield [("merge", {"node": tuple(identity), "into": targets[target]}) for identity, target in merges.items()]


async def _alias_records(view: ReadView, resources: list[StoredResource]) -> Records:
    uuids = {row.id: row.uuid for row in resources}
    own_names = {row.name for row in resources if not row.removed_at}
    names = await view.fetch("SELECT name, resource_id FROM resource_names WHERE account_id = :account ORDER BY name")
    aliases: list[Fields] = [
        {"resource": uuids[row.merged_into], "uuid": row.uuid, "name": None}
        | ({"of": uuids[row.alias_of]} if row.alias_of else {})
        for row in resources
        if row.merged_into
    ]
    aliases += [{"resource": uuids[key], "uuid": None, "name": name} for name, key in names if name not in own_names]
    return [("alias", fields) for fields in aliases]


async def _superseded_records(view: ReadView, with_history: bool) -> Records:
    records: Records = []
    for one in await superseded_snapshots(view, view.account):
        fields = {"producer": one.producer, "resource": one.resource, "byResource": one.by_resource}
        commit = {"commit": one.commit_number} if with_history and one.commit_number else {}
        records.append(("superseded", {**fields, **commit}))
    return records


async def _pages(view: ReadView, where: str = "true") -> AsyncIterator[list[NodeRow]]:
    on_page = f"n.id > :after AND {unindexed('n.account_id')} = :account AND {where}"
    sql = f"""SELECT {", ".join(NODE_ROW_COLUMNS)}
        {view.visible.from_stored(NODES, on_page, WITH_RESOURCE)} ORDER BY n.id LIMIT {_AT_ONCE}"""
    after = 0
    while page := list(map(NodeRow._make, await view.fetch(sql, after=after))):
        yield page
        after = page[-1].id


async def _names(nodes: Nodes, keys: Iterable[int]) -> dict[int, dump.NodeName]:
    nodes.forget()
    return {key: (n.resource_id, n.object_type, n.object_id) for key, n in (await nodes.load(keys)).items()}


def _in_order(claimant: Claimant) -> tuple[object, ...]:
    """Sort by names, since keys differ from one database to the next."""
    return claimant.producer, claimant.source or (), claimant.destination or ()


async def _node_records(view: ReadView, page: list[NodeRow]) -> Records:
    keys = [row.id for row in page]
    claims, facts = defaultdict(list), defaultdict(list)
    source = view.visible.from_stored(NODE_CLAIMS, "c.node_id IN :keys")
    claim_rows = list(await view.named_rows(NodeClaimRow, NodeClaimRow._fields, source, keys))
    source = view.visible.from_stored(NODE_FACTS, "f.node_id IN :keys")
    fact_rows = list(await view.named_rows(FactRow, FactRow._fields, source, keys))
    claimants = await load_claimants(view, {row.producer_id for rows in (claim_rows, fact_rows) for row in rows})
    for claim in sorted(claim_rows, key=lambda row: _in_order(claimants[row.producer_id])):
        claims[claim.node_id].append(dump_fields.claim_fields(claimants[claim.producer_id], claim))
    for fact in sorted(fact_rows, key=lambda row: (_in_order(claimants[row.producer_id]), row.kind, row.name)):
        facts[fact.node_id].append(dump_fields.fact_fields(claimants[fact.producer_id], fact))
    records: Records = []
    for row in page:
        described = {"id": tuple(row.identity), "name": row.name, "tableType": row.table_type}
        records.append(("node", {**described, "claims": claims[row.id], "facts": facts[row.id]}))
    return records


async def _edge_records(view: ReadView, nodes: Nodes, page: list[NodeRow]) -> Records:
    select = [*EDGE_ROW_COLUMNS, claim_mappings(view.visible)]
    source = view.visible.from_stored(EDGES, "e.source_id IN :keys")
    rows = await view.rows(select, source, [row.id for row in page])
    claims = [(EdgeRow._make(fields), mappings) for *fields, mappings in rows]
    claimants = await load_claimants(view, {row.producer_id for row, _ in claims})
    claims.sort(key=lambda claim: (claim[0].edge_key, _in_order(claimants[claim[0].producer_id])))
    names = await _names(nodes, (end for row, _ in claims for end in (row.source_id, row.destination_id)))
    records: Records = []
    for row, mappings in claims:
        ends = {"source": names[row.source_id], "destination": names[row.destination_id]}
        columns = orjson.Fragment(as_one_list(mappings))
        records.append(
            ("edge", {**ends, **dump_fields.edge_fields(claimants[row.producer_id], row), "columns": columns})
        )
    return records


async def _history_records(view: ReadView) -> AsyncIterator[Records]:
    history, versions = History(view), Versions(PastView(view, ALL_OF_HISTORY))
    for numbers in chunks(await history.commit_numbers(), _AT_ONCE):
        commits = sorted((await history.commits(numbers)).values())
        yield [
            (
                "commit",
                {
                    "number": c.number,
                    "at": format_time(c.committed_at),
                    "key": c.key_id,
                    "label": c.label,
                    "author": c.author,
                },
            )
            for c in commits
        ]
    keys = await versions.node_keys()
    producers = await view.fetch("SELECT id FROM producers WHERE account_id = :account")
    encoder = _Encoder(keys, await load_claimants(view, [key for (key,) in producers]))
    for page in chunks(keys, _AT_ONCE):
        yield encoder.records(await versions.nodes(page))
    for page in chunks(keys, _AT_ONCE):
        edges = await versions.edges(page)
        yield encoder.records(await versions.claims(page))
        yield encoder.records(await versions.facts(page, FactKind))
        yield encoder.records(edges)
        yield encoder.records(await versions.mappings(edges))
        yield encoder.records(await versions.output_mappings(edges))
        yield await _run_records(view, page, encoder)


class _Encoder:
    """Numbers the nodes afresh, since their keys tell of other accounts."""

    def __init__(self, keys: list[int], claimants: dict[int, Claimant]) -> None:
        self._numbers = {key: number for number, key in enumerate(keys)}
        self.claimants = claimants

    def number(self, key: int) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def records(self, versions: list[Version[Any]]) -> Records:
        records = []
        for since, until, row in sorted(versions, key=lambda version: (version.row.key, version.since)):
            is_marked = isinstance(row, NodeRow | EdgeRow) and is_hidden(row.expire_at)
            kind, fields = self._record(row._replace(expire_at=true_expiry(row.expire_at)) if is_marked else row)
            fields |= {"isHidden": True} if is_marked else {}
            stood = {"since": since, "until": None if until == STILL_STANDS else until}
            records.append((kind, {**stood, "node": self.number(row.node_id), **fields}))
        return records

    def _record(self, row: GraphRow) -> tuple[str, Fields]:
        if isinstance(row, NodeRow):
            return "nodeVersion", {
                "id": tuple(row.identity),
                "name": row.name,
                "tableType": row.table_type,
                "expireAt": format_time(row.expire_at),
                "mergedInto": None if row.merged_into is None else self.number(row.merged_into),
            }
        claimant = self.claimants[row.producer_id]
        if isinstance(row, NodeClaimRow):
            return "claimVersion", dump_fields.claim_fields(claimant, row)
        if isinstance(row, FactRow):
            return "factVersion", dump_fields.fact_fields(claimant, row)
        if isinstance(row, EdgeRow):
            return "edgeVersion", {"sourceNode": self.number(row.source_id), **dump_fields.edge_fields(claimant, row)}
        fields = {
            "sourceNode": self.number(row.source_id),
            **dump_fields.claimant_fields(claimant),
            "columns": orjson.Fragment(row.mappings),
        }
        if isinstance(row, MappingsRow):
            return "mappingsVersion", {**fields, "edgeType": EdgeType(row.edge_type).name}
        return "outputMappingsVersion", {**fields, "output": self.number(row.output_id)}


async def _run_records(view: ReadView, keys: list[int], encoder: _Encoder) -> Records:
    select = ["r.node_id", "r.digest", "r.producer_id", "r.recorded_at", *OUTCOME_COLUMNS]
    rows = sorted(map(tuple, await view.rows(select, "FROM runs r WHERE r.node_id IN :keys", keys)))
    records: Records = []
    for node, _, producer, at, *fields in rows:
        said = dump_fields.claimant_fields(encoder.claimants[producer])
        report = {"node": encoder.number(node), **said, "recordedAt": format_time(at)}
        records.append(("run", report | dump_fields.outcome_fields(as_outcome(fields))))
    return records


async def _usage_records(view: ReadView, resource: int, uuid: str) -> AsyncIterator[Records]:
    name = digest = ""
    while page := await view.fetch(_READS, resource=resource, name=name, digest=digest, most=_ROWS_AT_ONCE):
        records: Records = []
        for _, _, object_id, person, at, tallies, counted_in, renamed_until in page:
            fields = {"resource": uuid, "objectId": object_id, "person": person or None, "recordedAt": format_time(at)}
            fields["renamedUntil"] = renamed_until and format_time(renamed_until)
            fields |= {"countedIn": counted_in.split()} if counted_in else {}
            records.append(("usage", fields | dump_fields.tally_fields(parse_tallies(tallies))))
        yield records
        name, digest, *_ = page[-1]


async def _counted_records(view: ReadView, resource: int, uuid: str) -> AsyncIterator[Records]:
    after = ""
    while page := await view.fetch(_COUNTED, resource=resource, digest=after, most=_ROWS_AT_ONCE):
        by_time = defaultdict(list)
        for digest, at, calls in page:
            by_time[at].append((digest, calls))
        yield [
            ("counted", {"resource": uuid, "recordedAt": format_time(at), "calls": dict(some)})
            for at, rows in sorted(by_time.items())
            for some in chunks(rows, _DIGESTS_ON_A_LINE)
        ]
        after, *_ = page[-1]
