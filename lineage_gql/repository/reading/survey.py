"""What the reports and the graph's exports read of the whole graph."""

import re
from collections.abc import AsyncIterator, Collection, Iterable

from lineage_gql.model.columnar import chunks
from lineage_gql.model.details import KINDS_OF_COLUMNS, column_tags_in
from lineage_gql.model.entities import OWNER_PROPERTY, Column, Node
from lineage_gql.model.expiry import Basis
from lineage_gql.model.facts import ColumnsFact, ColumnTagsFact, ContactFact, FactKind, FactRow
from lineage_gql.model.kinds import Direction
from lineage_gql.model.node_types import JOB
from lineage_gql.model.owners import Owners
from lineage_gql.repository.layout import unindexed
from lineage_gql.repository.reading.blocked import blocked_routes, blocked_warnings
from lineage_gql.repository.reading.late_sources import late_warnings
from lineage_gql.repository.reading.neighbours import is_complete
from lineage_gql.repository.reading.nodes import ENDS, NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGE_COLUMNS, EDGES, NODE_FACTS, NODES, hidden, live
from lineage_gql.repository.rows import is_of_kind

Inputs = dict[int, dict[int, bool]]  # by node, its sources, each with whether that edge's column lineage is complete

_NODES_AT_ONCE = 2500

_AT_ONCE = 5000


class Survey:
    def __init__(self, view: ReadView, nodes: Nodes) -> None:
        self._view = view
        self._nodes = nodes

    async def nodes(self) -> dict[int, Node]:
        return {node.key: node async for found in self.live_nodes() for node in found}

    async def live_nodes(self) -> AsyncIterator[list[Node]]:
        source = self._view.visible.from_live(
            NODES, f"n.id > :after AND {unindexed('n.account_id')} = :account", WITH_RESOURCE
        )
        sql = f"SELECT {', '.join(NODE_COLUMNS)} {source} ORDER BY n.id LIMIT {_AT_ONCE}"
        after = 0
        while found := self._nodes.from_rows(await self._view.fetch(sql, after=after)):
            self._view.spend(len(found))
            yield found
            after = found[-1].key

    async def pairs_among(self, keys: Collection[int]) -> AsyncIterator[list[tuple[int, int]]]:
        """Yield the source and destination of each live edge between the nodes, once whatever its types."""
        source = self._view.visible.from_live(EDGES, "e.source_id IN :keys")
        for chunk in chunks(keys, _AT_ONCE):
            rows = await self._view.rows(["source_id", "destination_id"], source, chunk)
            yield sorted({(start, end) for start, end in rows if end in keys})

    async def inputs(self, keys: Collection[int]) -> Inputs:
        """Return the live edges among the nodes, but for those from a node to itself."""
        inputs: Inputs = {key: {} for key in keys}
        same_object = {key: key for key in keys}  # so that a key's many mentions share one int
        source = self._view.visible.from_live(EDGES, "e.source_id IN :keys")
        select = ["e.source_id", "e.destination_id", is_complete(self._view.visible)]
        for chunk in chunks(keys, _NODES_AT_ONCE):
            for start, end, is_whole in await self._view.rows(select, source, chunk):
                if start != end and (sources := inputs.get(end)) is not None:
                    sources[same_object[start]] = bool(is_whole) or sources.get(start, False)
            await self._view.pace(0)
        return inputs

    async def described(self, keys: Iterable[int]) -> set[int]:
        where = f"kind IN ({FactKind.DESCRIPTION}, {FactKind.NOTE}) AND name = '' AND value <> ''"
        return {key async for key, _ in self._nodes.facts_by_node(keys, where)}

    async def with_lapsed_readers(self, keys: Iterable[int]) -> set[int]:
        """Return those with a reader that nobody retired, whose time only ran out."""
        where = f"e.source_id IN :keys AND e.basis = {Basis.DEFAULT} AND NOT {live('e')} AND NOT {hidden('e')}"
        [found] = await self._view.columns(["e.source_id"], self._view.visible.from_stored(EDGES, where), keys)
        return set(found)

    async def with_blocked_readers(self, keys: Iterable[int]) -> set[int]:
        routes = await blocked_routes(self._view, self._nodes, keys, Direction.DOWNSTREAM)
        return {key for of_rule in routes.values() for key, _ in of_rule}

    async def warnings_below(self, keys: Iterable[int]) -> list[str]:
        """Say what rules hide below these nodes, and which late sources they rest on."""
        keys = list(keys)
        hidden_by_rules = await blocked_warnings(self._view, self._nodes, keys, Direction.DOWNSTREAM)
        return hidden_by_rules + await late_warnings(self._view, keys)

    async def may_mention(self, text: str, kinds: Iterable[FactKind]) -> list[int]:
        return list(await self.kinds_that_may_mention(text, kinds))

    async def kinds_that_may_mention(self, text: str, kinds: Iterable[FactKind]) -> dict[int, set[int]]:
        """Return the live nodes with facts that may hold the text, each with the kinds of those facts."""
        holds, piece = _may_hold("f.name || ' ' || coalesce(f.value, '')", text)
        where = f"{unindexed('f.kind')} IN ({', '.join(str(int(kind)) for kind in sorted(kinds))}) AND {holds}"
        sql = f"SELECT DISTINCT f.node_id, f.kind {self._view.visible.from_facts_of_account(where)} ORDER BY 1"
        found: dict[int, set[int]] = {}
        for key, kind in await self._view.fetch(sql, piece=piece):
            found.setdefault(key, set()).add(kind)
        return found

    async def undeclared_that_may_map(self, text: str, direction: Direction) -> list[int]:
        """Return the live nodes that declare no columns, but for jobs, whose edges that way may name the text."""
        visible, (holds, piece) = self._view.visible, _may_hold("c.mappings", text)
        near = f"c.{ENDS[direction].near}"
        declared = visible.from_stored(NODE_FACTS, f"f.node_id = n.id AND f.kind = {FactKind.COLUMNS}")
        is_own = f"n.id = {near} AND {unindexed('n.account_id')} = :account AND n.object_type <> '{JOB}'"
        node = visible.from_live(NODES, f"{is_own} AND NOT EXISTS (SELECT 1 {declared})")
        source = visible.from_stored(EDGE_COLUMNS, f"{holds} AND (SELECT 1 {node}) IS NOT NULL")
        return [key for (key,) in await self._view.fetch(f"SELECT DISTINCT {near} {source} ORDER BY 1", piece=piece)]

    async def owners(self) -> Owners:
        """Return the account's owners, with every spelling that some asset gives them."""
        source = self._view.visible.from_facts_of_account(f"{unindexed('f.kind')} = {FactKind.CONTACT}")
        rows = await self._view.fetch(f"SELECT DISTINCT f.name, f.value {source}")
        facts = (FactRow(0, FactKind.CONTACT, name, 0, 0, None, value) for name, value in rows)
        return Owners(fact.contact for fact in ContactFact.among(facts))

    async def tags(self, keys: Iterable[int]) -> dict[int, set[str]]:
        """Return each node's properties but its owners and links, as `name` or `name=value`."""
        tags = {}
        where = f"kind = {FactKind.PROPERTY} AND lower(name) NOT IN ('{OWNER_PROPERTY}', 'url')"
        async for key, facts in self._nodes.facts_by_node(keys, where):
            shown = {fact.name: fact.value for fact in reversed(facts)}
            tags[key] = {f"{name}={value}" if value else name for name, value in shown.items()}
        return tags

    async def column_tags(self, keys: Iterable[int]) -> dict[int, set[str]]:
        return {key: set().union(*tags.values()) for key, tags in (await self.tags_by_column(keys)).items()}

    async def tags_by_column(self, keys: Iterable[int], wanted: Collection[str] = ()) -> dict[int, dict[str, set[str]]]:
        has_sign = " OR ".join(f"value LIKE '%{sign}%'" for sign in ColumnsFact.SIGNS_OF_TAGS)
        may_be_tagged = f"{is_of_kind(*KINDS_OF_COLUMNS)} AND (kind = {FactKind.COLUMN_TAGS} OR {has_sign})"
        found = {}
        async for key, facts in self._nodes.facts_by_node(keys, may_be_tagged):
            if tags := column_tags_in(facts, wanted):
                found[key] = tags
            await self._view.pace(len(facts))
        return found

    async def unmerged_columns(self, keys: Iterable[int]) -> AsyncIterator[tuple[int, list[Column]]]:
        """Yield what each producer says of a node's columns, unmerged, and of columns that none declares too."""
        async for key, facts in self._nodes.facts_by_node(keys, is_of_kind(*KINDS_OF_COLUMNS)):
            columns: list[Column] = []
            for fact in facts:
                is_tags = fact.kind == FactKind.COLUMN_TAGS
                columns += [ColumnTagsFact.decode(fact).column] if is_tags else ColumnsFact.decode(fact).columns
            await self._view.pace(len(columns))
            yield key, columns


def _may_hold(column: str, text: str) -> tuple[str, str]:
    """Return a condition and its `:piece`, which is only a part of the text: SQL folds only ASCII, and JSON escapes."""
    piece = max(re.findall("[a-z0-9]+", text.lower()), key=len, default="")
    return f"replace(lower({column}), :piece, '') <> lower({column})" if piece else "1 = 1", piece
