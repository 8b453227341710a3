"""Store a dump's records, a chunk at a time, in one transaction. Where a claim is there already, the longer stays."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from lineage_gql import mcon
from lineage_gql.errors import BadInput, quoted, within
from lineage_gql.model import dump
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.expiry import Basis
from lineage_gql.model.kinds import Completeness, EdgeType, FactKind, LineageOrigin, LineageType
from lineage_gql.model.text import parse_json
from lineage_gql.model.times import parse_time
from lineage_gql.model.validation import validated
from lineage_gql.repository.directory import Directory
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.keys import change_account_id
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import EdgeRow, FactRow, NodeClaimRow
from lineage_gql.repository.writing.aliasing import alias_resource
from lineage_gql.repository.writing.author import register_producers
from lineage_gql.repository.writing.edge_set import EdgeSet
from lineage_gql.repository.writing.fact_set import FactSet
from lineage_gql.repository.writing.merge import add_edge_claim, combined, merge_nodes
from lineage_gql.repository.writing.node_set import NodeSet, NodeState

_RECORDS_AT_ONCE = 5000

Chunk = Sequence[dump.Record]


@dataclass
class Restored:
    nodes_written: int = 0
    edges_written: int = 0
    warnings: list[str] = field(default_factory=list)


async def restore(session: Session, view: ReadView, records: Iterable[dump.Record]) -> Restored:
    restorer = _Restorer(session, view)
    steps = {
        "header": restorer.header,
        "resource": restorer.resources,
        "node": restorer.nodes,
        "edge": restorer.edges,
        "merge": restorer.merges,
        "alias": restorer.aliases,
    }
    pending = iter(chunks(records, _RECORDS_AT_ONCE))
    while chunk := await asyncio.to_thread(next, pending, None):
        for kind, same_kind in groupby(chunk, lambda record: record.kind):
            await steps[kind](list(same_kind))
    return restorer.restored


class _Restorer:
    def __init__(self, session: Session, view: ReadView) -> None:
        self.restored = Restored()
        self._session = session
        self._account = view.account
        self._settings = view.settings
        self._now = view.now
        self._resources: dict[str, ResourceRef] = {}  # by their UUIDs in the dump
        self._last_edge: object = None

    async def header(self, chunk: Chunk) -> None:
        uuid = mcon.as_uuid(chunk[0].fields["account"])
        if uuid is None:
            raise BadInput("is not a UUID", "line 1: account")
        if uuid == self._account.uuid or await change_account_id(self._session, self._account, uuid, pinned=False):
            self._account = self._account._replace(uuid=uuid)
        else:
            self.restored.warnings.append(
                f"the dump's MCONs carry the account {uuid}; here they carry {self._account.uuid}. "
                "To keep them, import into a new database"
            )

    async def resources(self, chunk: Chunk) -> None:
        for line, _, record in chunk:
            ref = ResourceRef(record["uuid"], record["name"])
            with within(f"line {line}"):
                ref.check(self._settings)
            by_name = ResourceRef(name=ref.name)
            directory = await Directory.load(self._session, self._account, [ref, by_name])
            row = (ref.name and directory.find(by_name)) or await directory.register(
                self._session, ref, parse_time(record["createdAt"])
            )
            if row.uuid != ref.uuid and not directory.find(ResourceRef(ref.uuid)):
                self.restored.warnings.append(
                    f"the resource {quoted(ref.name or '')} is {row.uuid} here, not {ref.uuid}"
                )
            sql = "UPDATE resources SET type = coalesce(type, :type) WHERE id = :key"
            await self._session.fetch(sql, type=record["type"], key=row.key)
            self._resources[record["uuid"]] = ResourceRef(row.uuid)

    async def nodes(self, chunk: Chunk) -> None:
        nodes, states = await self._resolve(chunk, ["id"], may_be_new=True)
        names = {said["producer"] for record in chunk for said in (*record.fields["claims"], *record.fields["facts"])}
        producers = await register_producers(self._session, self._account, names)
        facts = FactSet()
        for (line, _, record), [node] in zip(chunk, states, strict=True):
            with within(f"line {line}"):
                self._check_node(record)
            nodes.describe(node, record["name"], record["tableType"])
            for claim in record["claims"]:
                row = NodeClaimRow(node.key, producers[claim["producer"]], *_claim_fields(claim))
                nodes.put_claim(node, claim["producer"], combined(node.claims.get(claim["producer"]), row))
            for fact in record["facts"]:
                key = node.key, FactKind[fact["kind"]], fact["name"], producers[fact["producer"]]
                facts.put_row(FactRow(*key, fact["revision"], fact["source"], fact["value"]))
        await nodes.save(self._session)
        await facts.save(self._session)
        self.restored.nodes_written += len(chunk)

    async def edges(self, chunk: Chunk) -> None:
        _, states = await self._resolve(chunk, ["source", "destination"])
        producers = await register_producers(self._session, self._account, {r.fields["producer"] for r in chunk})
        keys = [(s.key, d.key, EdgeType[r.fields["edgeType"]]) for r, (s, d) in zip(chunk, states, strict=True)]
        edges = await EdgeSet.load(self._session, sorted(set(keys)))
        for key, (_, _, record) in zip(keys, chunk, strict=True):
            kinds = LineageType[record["lineageType"]], LineageOrigin[record["lineageSource"]]
            certainty = record["confidence"], Completeness[record["completeness"]]
            row = EdgeRow(*key, producers[record["producer"]], *_claim_fields(record), *kinds, *certainty)
            add_edge_claim(edges, record["producer"], row, map(ColumnMapping._make, record["columns"]))
            self.restored.edges_written += key != self._last_edge
            self._last_edge = key
        await edges.save(self._session)

    async def merges(self, chunk: Chunk) -> None:
        _, states = await self._resolve(chunk, ["node", "into"])
        await merge_nodes(self._session, ((old.key, new.key) for old, new in states))
        self.restored.nodes_written -= len(chunk)

    async def aliases(self, chunk: Chunk) -> None:
        for line, _, record in chunk:
            with within(f"line {line}"):
                ref = self._resource(record["resource"])
                alias = self._resource(record["uuid"]) if record["uuid"] else ResourceRef(name=record["name"])
                alias.check(self._settings)
            directory = await Directory.load(self._session, self._account, [ref])
            target = await directory.register(self._session, ref, self._now)
            await alias_resource(self._session, self._account, target, alias, self._now)

    async def _resolve(
        self, chunk: Chunk, fields: Sequence[str], may_be_new: bool = False
    ) -> tuple[NodeSet, list[list[NodeState]]]:
        """The nodes that these fields of each record name."""
        refs = []
        for line, _, record in chunk:
            with within(f"line {line}"):
                refs.append([NodeRef(self._resource(record[name][0]), *record[name][1:]) for name in fields])
                if may_be_new:
                    refs[-1][0].check(self._settings)
        nodes = await NodeSet.load(self._session, self._account, [ref for row in refs for ref in row], self._now)
        states = [[nodes.resolve(ref, exact=True) for ref in row] for row in refs]
        for record, row in zip(chunk, states, strict=True):
            if not may_be_new and not all(node.key for node in row):
                raise BadInput("names a node that no earlier line has", f"line {record.line}")
        await nodes.assign_keys(self._session)
        return nodes, states

    def _resource(self, uuid: str) -> ResourceRef:
        if uuid not in self._resources:
            raise BadInput(f"names the resource {quoted(uuid)}, which no earlier line has")
        return self._resources[uuid]

    def _check_node(self, record: dump.NodeRecord) -> None:
        for fact in record["facts"]:
            self._settings.enforce("max_name_bytes", len(fact["name"].encode()), "bytes", "facts.name")
            if fact["kind"] == FactKind.COLUMNS.name:
                validated(
                    list[tuple[str, str | None, str | None]], parse_json(fact["value"] or "", "a list of columns")
                )


def _claim_fields(claim: dump.ClaimRecord) -> tuple[int, int, int, int, int]:
    seen = parse_time(claim["firstSeen"]), parse_time(claim["lastSeen"])
    return parse_time(claim["expireAt"]), Basis[claim["expiryBasis"]], *seen, int(claim["isCustom"])
