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
from lineage_gql.model.times import parse_time
from lineage_gql.repository.directory import Directory
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.fact_values import check_value
from lineage_gql.repository.keys import change_account_id
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import EdgeRow, FactRow, NodeClaimRow
from lineage_gql.repository.writing.aliasing import alias_resource
from lineage_gql.repository.writing.merge import add_edge_claim, combined, merge_nodes
from lineage_gql.repository.writing.node_set import NodeState
from lineage_gql.repository.writing.producers import register_producers
from lineage_gql.repository.writing.working_copy import WorkingCopy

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
        [header] = chunk
        uuid = mcon.as_uuid(header.fields["account"])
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
        copy, named = await self._resolve(chunk, ["id"], may_be_new=True)
        names = {said["producer"] for record in chunk for said in (*record.fields["claims"], *record.fields["facts"])}
        producers = await register_producers(self._session, self._account, names)
        await copy.facts.load(self._session, [node.key for [node] in named if node.stored])
        for (line, _, record), [node] in zip(chunk, named, strict=True):
            with within(f"line {line}"):
                self._check_node(record)
            node.describe(record["name"], record["tableType"])
            for claim in record["claims"]:
                row = NodeClaimRow(node.key, producers[claim["producer"]], *_claim_fields(claim))
                copy.nodes.put_claim(node, claim["producer"], combined(node.claims.get(claim["producer"]), row))
            for fact in record["facts"]:
                key = node.key, FactKind[fact["kind"]], fact["name"], producers[fact["producer"]]
                copy.facts.put(FactRow(*key, fact["revision"], fact["source"], fact["value"]))
        await copy.save()
        self.restored.nodes_written += len(chunk)

    async def edges(self, chunk: Chunk) -> None:
        copy, named = await self._resolve(chunk, ["source", "destination"])
        records = [record.fields for record in chunk]
        producers = await register_producers(self._session, self._account, {record["producer"] for record in records})
        keys = [
            (source.key, destination.key, EdgeType[record["edgeType"]])
            for record, (source, destination) in zip(records, named, strict=True)
        ]
        await copy.edges.load(self._session, keys)
        for key, record in zip(keys, records, strict=True):
            kinds = LineageType[record["lineageType"]], LineageOrigin[record["lineageSource"]]
            certainty = record["confidence"], Completeness[record["completeness"]]
            row = EdgeRow(*key, producers[record["producer"]], *_claim_fields(record), *kinds, *certainty)
            add_edge_claim(copy.edges, record["producer"], row, map(ColumnMapping._make, record["columns"]))
            if key != self._last_edge:  # an edge's claims follow one another
                self.restored.edges_written += 1
            self._last_edge = key
        await copy.save()

    async def merges(self, chunk: Chunk) -> None:
        _, named = await self._resolve(chunk, ["node", "into"])
        await merge_nodes(self._session, self._account, ((old.key, new.key) for old, new in named), self._now)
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
    ) -> tuple[WorkingCopy, list[list[NodeState]]]:
        """Load the nodes that these fields of each record name."""
        refs_by_record = []
        for line, _, record in chunk:
            with within(f"line {line}"):
                refs_by_record.append([self._ref(record[name], may_be_new) for name in fields])
        copy = WorkingCopy(self._session, self._account, self._now)
        await copy.nodes.load_refs(self._session, [ref for refs in refs_by_record for ref in refs])
        named = [[copy.nodes.resolve(ref, exact=True) for ref in refs] for refs in refs_by_record]
        for record, nodes in zip(chunk, named, strict=True):
            if not may_be_new and not all(node.stored for node in nodes):
                raise BadInput("names a node that no earlier line has", f"line {record.line}")
        await copy.nodes.assign_keys(self._session)
        return copy, named

    def _ref(self, name: dump.NodeName, may_be_new: bool) -> NodeRef:
        resource, object_type, object_id = name
        ref = NodeRef(self._resource(resource), object_type, object_id)
        if may_be_new:
            ref.check(self._settings)
        return ref

    def _resource(self, uuid: str) -> ResourceRef:
        if uuid not in self._resources:
            raise BadInput(f"names the resource {quoted(uuid)}, which no earlier line has")
        return self._resources[uuid]

    def _check_node(self, record: dump.NodeRecord) -> None:
        for fact in record["facts"]:
            self._settings.enforce("max_name_bytes", len(fact["name"].encode()), "bytes", "facts.name")
            check_value(FactKind[fact["kind"]], fact["value"])


def _claim_fields(claim: dump.ClaimRecord) -> tuple[int, int, int, int, int]:
    seen = parse_time(claim["firstSeen"]), parse_time(claim["lastSeen"])
    return parse_time(claim["expireAt"]), Basis[claim["expiryBasis"]], *seen, int(claim["isCustom"])
