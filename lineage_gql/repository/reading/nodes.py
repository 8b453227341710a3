"""Nodes by key, and what hangs on them."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from lineage_gql import mcon
from lineage_gql.graph.vocabulary import Names
from lineage_gql.model.columnar import chunks, from_columns
from lineage_gql.model.details import KINDS_IN_DETAILS, column_names_in, columns_in, contacts_in, details_in, owners_in
from lineage_gql.model.entities import (
    OWNER_PROPERTY,
    Claim,
    Column,
    Contact,
    DataTest,
    Node,
    NodeDetails,
    StoredSql,
)
from lineage_gql.model.facts import (
    LASTING_KINDS,
    ColumnsFact,
    ContactFact,
    DataTestsFact,
    Fact,
    FactKind,
    FactRow,
    FileFact,
    ParentFact,
    StoredSqlFact,
)
from lineage_gql.model.kinds import Direction
from lineage_gql.model.node_types import ROUTINES, WITHOUT_DATA
from lineage_gql.model.placement import Claimant
from lineage_gql.repository.drivers.session import JsonText, Row
from lineage_gql.repository.layout import unindexed
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import (
    EDGES,
    NODE_CLAIMS,
    NODE_FACTS,
    NODES,
    hidden,
    live,
    producer_of,
    standing,
)
from lineage_gql.repository.rows import NodeClaimKey, NodeClaimRow, as_claim, is_of_kind, prefixed
from lineage_gql.repository.writing.producers import load_claimants

NODE_COLUMNS = ["n.id", "r.uuid", "n.object_type", "n.object_id", "n.name", "n.table_type", "n.expire_at"]
WITH_RESOURCE = "JOIN_IN_ORDER resources r ON r.id = n.resource_id"
MAY_BE_DBT_JOB = "(n.table_type IS NOT NULL OR lower(n.object_id) LIKE 'test.%' OR lower(n.object_id) LIKE '%.test')"
# A `FactRow` with the key of its producer, in the place of its claimant's.
FACT_OF_PRODUCER = [producer_of("f") if name == "producer_id" else f"f.{name}" for name in FactRow._fields]
_NODES_AT_ONCE = 2500
_NODES_IN_A_TURN = 50  # before other requests may run
_MOST_GENERATIONS = 10  # also ends a ring of parents

AnyFact = TypeVar("AnyFact", bound=Fact)


class Ends(NamedTuple):
    """The columns of an edge's two ends, as a walk meets them."""

    near: str
    far: str


ENDS = {
    Direction.DOWNSTREAM: Ends(near="source_id", far="destination_id"),
    Direction.UPSTREAM: Ends(near="destination_id", far="source_id"),
}


class Nodes:
    def __init__(self, view: ReadView) -> None:
        self._view = view
        self._known: dict[int, Node] = {}
        self._resource_ids: dict[int, str] = {}
        self._claimants: dict[int, Claimant] = {}
        self._loading = asyncio.Lock()

    def forget(self) -> None:
        self._known = {}

    def from_rows(self, rows: Iterable[Row]) -> list[Node]:
        """Make nodes from rows of NODE_COLUMNS."""
        account, mint = self._view.account.uuid, mcon.mint
        return [
            Node(key, mint(account, resource, kind, id_), resource, kind, id_, name or id_, table_type, expire_at)
            for key, resource, kind, id_, name, table_type, expire_at in rows
        ]

    async def load(self, keys: Iterable[int]) -> dict[int, Node]:
        """Return a mapping that holds at least these nodes. The keys must come from this account's rows."""
        wanted = set(keys)
        async with self._loading:
            missing = iter(chunks(sorted(wanted.difference(self._known)), _NODES_AT_ONCE))
            if first := next(missing, None):
                await self._load(first)  # alone, or every chunk would look up the same resources
                await asyncio.gather(*map(self._load, missing))
        return self._known

    async def listed(self, keys: Sequence[int]) -> list[Node]:
        return list(map((await self.load(keys)).__getitem__, keys))

    async def _load(self, chunk: list[int]) -> None:
        """Load column by column, and with no join, since this is most of the cost of a large answer."""
        select = ["id", "resource_id", "object_type", "object_id", "name", "table_type", "expire_at"]
        columns = await self._view.columns(select, self._from_keys(), chunk)
        keys, resource_keys, types, ids, names, table_types, expiries = columns
        await asyncio.sleep(0)  # hands the next chunk to the database, to read while this one is built
        if missing := set(resource_keys) - self._resource_ids.keys():
            rows = await self._view.rows(["id", "uuid"], "FROM resources WHERE id IN :keys", missing)
            self._resource_ids |= dict(map(tuple, rows))
        resources = list(map(self._resource_ids.__getitem__, resource_keys))
        types = list(map(sys.intern, types))
        mcons = mcon.mint_all(self._view.account.uuid, resources, types, ids)
        shown = [name or object_id for name, object_id in zip(names, ids, strict=True)]
        nodes = from_columns(Node, keys, mcons, resources, types, ids, shown, table_types, expiries)
        self._known.update(zip(keys, nodes, strict=True))

    async def claims(self, keys: Collection[int]) -> dict[int, list[Claim]]:
        with_producer = "JOIN_IN_ORDER producers p ON p.id = c.producer_id"
        source = self._view.visible.from_stored(NODE_CLAIMS, "c.node_id IN :keys", with_producer)
        claims: dict[int, list[Claim]] = {key: [] for key in keys}
        select = ["p.name", *prefixed("c", NodeClaimRow._fields)]
        for producer, *fields in await self._view.rows(select, source, keys):
            row = NodeClaimRow._make(fields)
            claims[row.node_id].append(as_claim(row, producer))
        return {key: standing(found, self._view.now) for key, found in claims.items()}

    async def details(self, keys: Collection[int]) -> dict[int, NodeDetails]:
        details = dict.fromkeys(keys, details_in([]))
        heirs = []
        shown = f"{unindexed('f.kind')} IN {tuple(map(int, KINDS_IN_DETAILS))}"
        async for key, facts in self.facts_by_node(keys, shown):
            details[key] = details_in(facts)
            if not details[key].owners and any(fact.kind == FactKind.PARENT for fact in facts):
                heirs.append(key)
            await self._view.pace(len(details[key].columns))
        if heirs:
            details |= {key: details[key]._replace(owners=owners) for key, owners in (await self.owners(heirs)).items()}
        return details

    async def owners(self, keys: Iterable[int]) -> dict[int, list[str]]:
        """Return the owners of each node that has some. One with none has those of its nearest parents that do."""
        owners, parents = await self._owners_and_parents(keys)
        inherited: dict[int, list[str]] = {}
        ancestors = {key: found for key, found in parents.items() if key not in owners}
        for _ in range(_MOST_GENERATIONS):
            if not ancestors:
                break
            key_of = await self._keys_by_uuid({uuid for found in ancestors.values() for uuid in found})
            theirs, parents = await self._owners_and_parents(set(key_of.values()))
            waiting, ancestors = ancestors, {}
            for heir, uuids in waiting.items():
                found = [key_of[uuid] for uuid in uuids if uuid in key_of]
                if named := {owner for key in found for owner in theirs.get(key, ())}:
                    inherited[heir] = sorted(named)
                elif older := {uuid for key in found for uuid in parents.get(key, ())}:
                    ancestors[heir] = older
        return owners | inherited

    async def _owners_and_parents(self, keys: Iterable[int]) -> tuple[dict[int, list[str]], dict[int, set[str]]]:
        """Return the nodes' own owners, and the nodeIds of their parents."""
        is_property = f"kind = {FactKind.PROPERTY} AND lower(name) = '{OWNER_PROPERTY}'"
        source = f"{self._from_standing_facts()} AND (kind IN ({FactKind.OWNER}, {FactKind.PARENT}) OR ({is_property}))"
        owners: dict[int, list[str]] = {}
        parents: dict[int, set[str]] = defaultdict(set)
        rows = await self._view.rows(["node_id", "kind", "name", "value", "f.source"], source, keys)
        for key, kind, name, value, its_source in rows:  # by position, since an impact reads those of every node
            if kind == FactKind.PARENT:
                parent = ParentFact.decode(FactRow(key, kind, name, 0, 0, its_source, value))
                minted = mcon.mint(self._view.account.uuid, parent.resource_id, parent.object_type, parent.object_id)
                parents[key].add(mcon.node_id(minted))
            elif named := owners_in(kind, name, value):
                owners[key] = sorted({*owners[key], *named}) if key in owners else named
        return owners, parents

    async def _keys_by_uuid(self, uuids: Collection[str]) -> dict[str, int]:
        where = f"n.uuid IN :uuids AND {unindexed('n.account_id')} = :account AND NOT {hidden('n')}"
        source = self._view.visible.from_stored(NODES, where)
        rows = await self._view.fetch(f"SELECT n.uuid, coalesce(n.merged_into, n.id) {source}", uuids=sorted(uuids))
        return dict(map(tuple, rows))

    async def declared_columns(self, keys: Iterable[int]) -> dict[int, list[Column]]:
        """Return the declared columns of each node that has some."""
        declared = {}
        async for key, facts in self.facts_by_node(keys, f"kind = {FactKind.COLUMNS}"):
            declared[key] = columns_in(facts)
            await self._view.pace(len(declared[key]))
        return declared

    async def declared_names(self, keys: Iterable[int]) -> dict[int, Names]:
        """Return the names of `declared_columns`, at a fraction of their cost."""
        declared: dict[int, Names] = {}
        is_declaration, disputed = f"kind = {FactKind.COLUMNS}", list[int]()
        for chunk in chunks(keys, _NODES_AT_ONCE):
            # Most producers that declare a table's columns say the very same.
            source = f"""FROM (SELECT f.node_id, min(f.value) AS value, min(f.value) <> max(f.value) AS differs
                {self._from_standing_facts()} AND {is_declaration} GROUP BY f.node_id) AS f"""
            rows = await self._view.rows(["node_id", JsonText("value"), "differs"], source, chunk)
            for some in chunks(rows, _NODES_IN_A_TURN):
                names = {key: Names(ColumnsFact.names(value)) for key, value, differs in some if not differs}
                disputed += [key for key, _, _ in some if key not in names]
                declared |= names
                await self._view.pace(sum(map(len, names.values())))
        async for key, facts in self.facts_by_node(disputed, is_declaration):
            declared[key] = Names(column_names_in(facts))
            await self._view.pace(len(declared[key]))
        return declared

    async def facts(self, keys: Iterable[int], fact_type: type[AnyFact]) -> dict[int, list[AnyFact]]:
        """Return the facts of one kind, the latest first, of each node that has some."""
        return {key: fact_type.among(rows) async for key, rows in self.facts_by_node(keys, is_of_kind(fact_type.kind))}

    async def stored_sql(self, keys: Collection[int]) -> dict[int, Sequence[StoredSql]]:
        """Return the SQL that makes each node again, as the latest producer to give any has it.

        A node has none if some was written under another id, since no one statement then accounts for all its lineage.
        """
        facts = await self._facts(keys, is_of_kind(FactKind.STORED_SQL))
        renamed = await self._other_ids([row for rows in facts.values() for row in rows])
        mixed = {node for node, _ in renamed}
        return {
            key: StoredSqlFact.decode(facts[key][0]).parts if key in facts and key not in mixed else () for key in keys
        }

    async def files(self, keys: Collection[int]) -> dict[int, str | None]:
        return dict.fromkeys(keys) | {key: facts[0].text for key, facts in (await self.facts(keys, FileFact)).items()}

    async def contacts(self, keys: Iterable[int]) -> dict[str, Contact]:
        """Return how to reach each owner of these nodes, where one of them says."""
        facts = await self.facts(keys, ContactFact)
        return {contact.owner: contact for contact in contacts_in(f for key in sorted(facts) for f in facts[key])}

    async def tests(self, keys: Iterable[int]) -> dict[int, list[tuple[int, DataTest]]]:
        """Return the tests that read each node that has some, each after the key of its producer."""
        facts = await self._facts(keys, f"kind = {FactKind.TESTS}", FACT_OF_PRODUCER)
        return {
            key: [(fact.producer_id, test) for fact in found for test in DataTestsFact.decode(fact).tests]
            for key, found in facts.items()
        }

    async def aliases(self, keys: Iterable[int]) -> dict[int, list[FactRow]]:
        """Return the further names of each node that has some, such as its ids in dbt."""
        return await self._facts(keys, f"kind = {FactKind.ALIAS}", FACT_OF_PRODUCER)

    async def types(self, keys: Iterable[int]) -> dict[int, str]:
        rows = await self._view.rows(["id", "object_type"], self._from_keys(), keys)
        return dict(map(tuple, rows))

    async def see_through(self, keys: list[int]) -> dict[int, str]:
        """Return the objectTypes of those that hold no data, so that a query of them reads their sources."""
        source = f"{self._from_keys()} AND coalesce(n.table_type, n.object_type) IN {WITHOUT_DATA}"
        return dict(zip(*await self._view.columns(["id", "object_type"], source, keys), strict=True))

    async def routines(self, keys: Iterable[int]) -> list[int]:
        """Return those that are functions, procedures or triggers."""
        [found] = await self._view.columns(["id"], f"{self._from_keys()} AND n.object_type IN {ROUTINES}", keys)
        return list(found)

    async def maybe_dbt_jobs(self, keys: Iterable[int]) -> set[int]:
        """Return the jobs that have a mark or a test's name, which spares loading all the others."""
        [found] = await self._view.columns(["id"], f"{self._from_keys()} AND {MAY_BE_DBT_JOB}", keys)
        return set(found)

    async def degrees(self, keys: Collection[int], direction: Direction) -> dict[int, int]:
        """Count the other live nodes that are one hop away."""
        visible, ends = self._view.visible, ENDS[direction]
        far_end = visible.from_live(NODES.called("f"), f"f.id = e.{ends.far}")
        edges = visible.from_live(EDGES, f"e.{ends.near} = n.id AND e.{ends.far} <> n.id")
        edges += f" AND (SELECT 1 {far_end}) IS NOT NULL"
        select = ["n.id", f"(SELECT count(DISTINCT e.{ends.far}) {edges})"]
        rows = await self._view.rows(select, visible.from_live(NODES, "n.id IN :keys"), keys)
        return dict.fromkeys(keys, 0) | dict(map(tuple, rows))

    def _from_keys(self) -> str:
        return self._view.visible.from_stored(NODES, "n.id IN :keys")

    def _from_standing_facts(self) -> str:
        """Select the facts that count. Most last only as long as their producer's claim."""
        visible = self._view.visible
        claim = visible.from_stored(NODE_CLAIMS, "c.node_id = f.node_id AND c.producer_id = f.producer_id")
        facts = visible.from_stored(NODE_FACTS, "f.node_id IN :keys")
        return f"{facts} AND ({is_of_kind(*LASTING_KINDS)} OR (SELECT {live('c')} {claim}))"

    async def facts_by_node(self, keys: Iterable[int], where: str) -> AsyncIterator[tuple[int, list[FactRow]]]:
        """Yield the nodes that have such facts, with only a chunk of them in memory."""
        for chunk in chunks(keys, _NODES_AT_ONCE):
            for key, facts in (await self._facts(chunk, where)).items():
                yield key, facts

    async def _facts(
        self, keys: Iterable[int], where: str, select: Sequence[str] = FactRow._fields
    ) -> dict[int, list[FactRow]]:
        """Return the facts by node, the latest first.

        Those under a node's own id come before those under other ids, which go by the alphabet: which of two shards
        was written last must not matter.
        """
        source = f"{self._from_standing_facts()} AND {where}"
        rows = await self._view.named_rows(FactRow, select, source, keys)
        facts = defaultdict(list)
        for row in sorted(rows, key=lambda row: (-row.revision, row.value or "")):
            facts[row.node_id].append(row)
        rivals = [row for own in facts.values() if len({(f.kind, f.name) for f in own}) < len(own) for row in own]
        other_ids = await self._other_ids(rivals)
        for key in {node for node, _ in other_ids}:
            facts[key].sort(key=lambda row: other_ids.get((row.node_id, row.producer_id), ""))
        return facts

    async def _other_ids(self, facts: Sequence[FactRow]) -> dict[NodeClaimKey, str]:
        """Return the objectId under which facts were written, by node and claimant, where it is not the node's."""
        if unknown := {fact.producer_id for fact in facts} - self._claimants.keys():
            self._claimants |= await load_claimants(self._view, unknown)
        written = {(f.node_id, f.producer_id): name for f in facts if (name := self._claimants[f.producer_id].source)}
        nodes = await self.load(node for node, _ in written)
        return {key: name.object_id for key, name in written.items() if name.object_id != nodes[key[0]].object_id}
