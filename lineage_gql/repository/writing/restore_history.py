"""Store a dump's commits, versions and runs, in an account that has no history of its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import orjson

from lineage_gql.errors import BadInput, Conflict, within
from lineage_gql.graph.mappings import mappings_json
from lineage_gql.model import dump
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.dump import NODE_NUMBERS
from lineage_gql.model.entities import Account, ColumnMapping
from lineage_gql.model.expiry import HIDING
from lineage_gql.model.history import STILL_STANDS, Commit
from lineage_gql.model.kinds import EdgeType
from lineage_gql.model.placement import Claimant
from lineage_gql.model.rules import Identity
from lineage_gql.model.times import parse_time
from lineage_gql.repository.directory import ResourceRow
from lineage_gql.repository.dump_fields import claim_row, edge_row, fact_row, outcome_of
from lineage_gql.repository.rows import EdgeRow, GraphRow, MappingsRow, NodeRow, OutputMappingsRow, Version
from lineage_gql.repository.writing.changes import save_versions
from lineage_gql.repository.writing.producers import Claimants
from lineage_gql.repository.writing.runs import Report, save_runs
from lineage_gql.repository.writing.transaction import Transaction, put_rows
from lineage_gql.settings import Settings


class DumpClaimants:
    """The keys here of a dump's producers, each with the names under which it wrote."""

    def __init__(self, session: Transaction, account: Account, name_here: Callable[[dump.NodeName], Identity]) -> None:
        self._claimants = Claimants(session, account)
        self._name_here = cache(name_here)

    async def register(self, by_line: Iterable[tuple[int, dump.Said]]) -> None:
        claimants = set()
        for line, said in by_line:
            with within(f"line {line}"):
                claimants.add(self._claimant(said))
        await self._claimants.register(claimants)

    def key(self, said: dump.Said) -> int:
        return self._claimants.key(self._claimant(said))

    def _claimant(self, said: dump.Said) -> Claimant:
        return Claimant(
            said["producer"], *(self._name_here(name) if name else None for name in said.get("written", ()))
        )


class HistoryRestorer:
    def __init__(
        self,
        session: Transaction,
        account: Account,
        settings: Settings,
        resource: Callable[[str], ResourceRow],
        claimants: DumpClaimants,
    ) -> None:
        self._claimants = claimants
        self._session = session
        self._account = account
        self._settings = settings
        self._resource = resource
        self._commits: list[Commit] = []
        self._changed: dict[int, set[int]] = defaultdict(set)  # the nodes of each commit
        self._keys: dict[int, int] = {}  # by the dump's numbers
        self._declared: set[int] = set()
        self._standing: dict[int, NodeRow] = {}
        self._merge_targets: set[tuple[int, int]] = set()  # each with the `until` of a version that names it
        self._edges: set[tuple[int, int, int]] = set()

    async def begin(self, header: dump.HistoryHeader) -> None:
        is_used = """SELECT 1 WHERE EXISTS (SELECT 1 FROM commits WHERE account_id = :account)
            OR EXISTS (SELECT 1 FROM nodes WHERE account_id = :account)"""
        if await self._session.fetch(is_used, account=self._account.key):
            raise Conflict(
                "this dump carries history, which cannot be woven into this account's own. "
                "Import it into a new database or account, or export it again without --history"
            )
        sql = "UPDATE accounts SET history_begins = :begins WHERE id = :account"
        begins = None if header["begins"] is None else parse_time(header["begins"])
        await self._session.fetch(sql, begins=begins, account=self._account.key)

    async def take(self, chunk: Sequence[dump.Record]) -> None:
        """Store some records of one kind."""
        if chunk[0].kind == "commit":
            self._note_commits(chunk)
            return
        records = [record.fields for record in chunk]
        numbers = {record[name] for record in records for name in NODE_NUMBERS if record.get(name) is not None}
        new = sorted(number for number in numbers if number not in self._keys)
        self._keys.update(zip(new, await self._session.reserve_node_keys(len(new)), strict=True))
        await self._claimants.register((line, record) for line, _, record in chunk if "producer" in record)
        versions, reports = [], []
        for line, kind, record in chunk:
            with within(f"line {line}"):
                claimant = self._claimants.key(record) if "producer" in record else 0
                if kind == "run":
                    reports.append(self._report(record, claimant))
                else:
                    versions.append(self._version(kind, record, claimant))
        if versions:
            await save_versions(self._session, self._account, versions)
        await save_runs(self._session, self._account, reports)

    async def finish(self) -> tuple[int, int]:
        """Store the commits, and return how many nodes and edges stand."""
        for key, until in self._merge_targets:
            self._require_node(key, until)
        if len({row.identity for row in self._standing.values()}) < len(self._standing):
            raise BadInput("two of the dump's nodes have one id")
        rows = ((self._account.key, *c, orjson.dumps(sorted(self._changed[c.number])).decode()) for c in self._commits)
        await put_rows(self._session, "commits", rows, ("account_id", *Commit._fields, "nodes"))
        return sum(not row.merged_into for row in self._standing.values()), len(self._edges)

    def _note_commits(self, chunk: Sequence[dump.Record]) -> None:
        for line, _, record in chunk:
            commit = Commit(
                record["number"], parse_time(record["at"]), record["key"], record["label"], record.get("author")
            )
            last = self._commits[-1] if self._commits else commit._replace(number=commit.number - 1)
            if commit.number != last.number + 1 or commit.committed_at < last.committed_at:
                raise BadInput("does not follow the commit before it", f"line {line}")
            self._commits.append(commit)

    def _report(self, record: dump.RunRecord, producer: int) -> Report:
        outcome = outcome_of(record)
        outcome.check()
        return Report(self._keys[record["node"]], producer, parse_time(record["recordedAt"]), outcome)

    def _version(self, kind: str, record: Any, producer: int) -> Version[GraphRow]:
        since, until = record["since"], STILL_STANDS if record["until"] is None else record["until"]
        last_commit = self._commits[-1].number if self._commits else 0
        if since >= until or max(since, record["until"] or 0) > last_commit:
            raise BadInput("`since` and `until` must name commits of earlier lines, in that order")
        node = self._keys[record["node"]]
        row = self._node_row(node, record, until) if kind == "nodeVersion" else self._row(kind, node, producer, record)
        if isinstance(row, NodeRow | EdgeRow) and record.get("isHidden"):
            row = row._replace(expire_at=row.expire_at - HIDING)
        for name in ("node", "sourceNode"):
            self._require_node(self._keys[record.get(name, record["node"])], until)
        if kind == "edgeVersion" and until == STILL_STANDS:
            self._edges.add((self._keys[record["sourceNode"]], node, EdgeType[record["edgeType"]]))
        self._changed[since].add(node)
        self._changed[until].add(node)
        return Version(since, until, row)

    def _node_row(self, key: int, record: dump.NodeVersion, until: int) -> NodeRow:
        resource_uuid, object_type, object_id = record["id"]
        resource = self._resource(resource_uuid)
        NodeRef(ResourceRef(resource.uuid), object_type, object_id).check(self._settings)
        target = None if record["mergedInto"] is None else self._keys[record["mergedInto"]]
        described = record["name"], record["tableType"], parse_time(record["expireAt"]), target
        row = NodeRow(key, resource.key, resource.uuid, object_type, object_id, *described)
        self._declared.add(key)
        if until == STILL_STANDS:
            self._standing[key] = row
        if target:
            self._merge_targets.add((target, until))
        return row

    def _row(self, kind: str, node: int, producer: int, record: Any) -> GraphRow:
        if kind == "claimVersion":
            return claim_row(node, producer, record)
        if kind == "factVersion":
            return fact_row(node, producer, record, self._settings)
        source = self._keys[record["sourceNode"]]
        if kind == "edgeVersion":
            return edge_row(source, node, producer, record)
        mappings = mappings_json(map(ColumnMapping._make, record["columns"]))
        if kind == "mappingsVersion":
            return MappingsRow(source, node, EdgeType[record["edgeType"]], producer, mappings)
        return OutputMappingsRow(source, node, producer, self._keys[record["output"]], mappings)

    def _require_node(self, key: int, until: int) -> None:
        if key not in (self._standing if until == STILL_STANDS else self._declared):
            raise BadInput("names a node that no earlier line has")
