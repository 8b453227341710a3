"""What a copy rule matches among the stored tables, and what it does not."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.errors import did_you_mean
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.columnar import chunks
from lineage_gql.model.copies import ColumnMatch, Copy, Schema, schema_of
from lineage_gql.model.details import column_names_in
from lineage_gql.model.entities import Account
from lineage_gql.model.facts import FactKind, FactRow
from lineage_gql.model.loaders import COPY_PRODUCERS
from lineage_gql.model.names import TableName
from lineage_gql.repository.drivers.session import Fetches
from lineage_gql.repository.layout import unindexed
from lineage_gql.repository.lookup_keys import end_of_range
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import EDGES, NODE_CLAIMS, NODE_FACTS, NODES, Visible, hidden, live_if_shown
from lineage_gql.repository.rows import prefixed
from lineage_gql.threads import in_thread


class Table(NamedTuple):
    """A relation under one of its names. If a rule or an alias has moved that, the rest is of where it lies."""

    object_id: str
    object_type: str
    key: int
    resource_id: str
    is_live: bool  # were nothing blocked
    is_hidden: bool

    @property
    def name(self) -> TableName:
        return TableName.parse(self.object_id)


class Matching(NamedTuple):
    sources: list[Table]
    copies: list[Table]
    pairs: list[tuple[Table, Table]]

    @property
    def paired(self) -> set[int]:
        return {key for one, other in self.pairs if one.is_live and other.is_live for key in (one.key, other.key)}


class CopiedTable(NamedTuple):
    source: str
    destination: str
    columns: ColumnMatch
    source_declares_columns: bool
    copy_declares_columns: bool


class CopyReport(NamedTuple):
    tables: list[CopiedTable]
    unmatched_tables: list[str]  # of the source
    unexplained_tables: list[str]  # of the copy
    warnings: list[str]


class Copies:
    """Reads alike for a request and inside a write. It remembers what it has matched, so it lives for one step."""

    def __init__(self, session: Fetches, account: Account, now: int, visible: Visible | None = None) -> None:
        self._session = session
        self._visible = visible or Visible(now)
        self._values = {"account": account.key, "now": now}
        self._matchings: dict[Copy, Matching] = {}

    async def names_of(self, keys: Collection[int]) -> list[Table]:
        """Return the relations among these nodes, under each of their names."""
        found = []
        for chunk in chunks(sorted(keys)):
            for where in ("n.id IN :keys", "n.merged_into IS NOT NULL AND n.merged_into IN :keys"):
                found += await self._tables(where, keys=chunk)
        return found

    async def matching(self, copy: Copy) -> Matching:
        """Pair the tables by their names alone. One that has lapsed keeps its pair, so that the gate can say so."""
        if copy not in self._matchings:
            sources, copies = await self._tables_in(copy.source), await self._tables_in(copy.destination)
            live = ([table for table in side if table.is_live] for side in (sources, copies))
            any_lapsed = not all(table.is_live for table in (*sources, *copies))
            every_pair = _pairs(copy, sources, copies) if any_lapsed else ()
            lapsed = [pair for pair in every_pair if not all(table.is_live for table in pair)]
            self._matchings[copy] = Matching(sources, copies, [*_pairs(copy, *live), *lapsed])
        return self._matchings[copy]

    async def linked(self, copy: Copy, sources: list[Table]) -> Matching | None:
        """Pair some of the source's tables with the copies that their edges lead to, if each has one.

        That spares a gate the matching of two whole schemas.
        """
        by_a_rule = "JOIN_IN_ORDER producers p ON p.id = e.producer_id AND p.name IN :producers"
        edges = self._visible.from_live(EDGES, "e.source_id IN :keys", by_a_rule)
        values = {"keys": sorted({table.key for table in sources}), "producers": sorted(COPY_PRODUCERS)}
        ends = await self._session.fetch(f"SELECT e.destination_id {edges}", **values, **self._values)
        tables = await self.names_of({key for (key,) in ends})
        copies = [t for t in tables if copy.destination.holds(t.resource_id, t.object_id) and not t.is_hidden]
        matching = Matching(sources, copies, list(_pairs(copy, sources, copies)))
        return matching if matching.paired.issuperset(table.key for table in sources) else None

    async def columns(self, keys: Collection[int]) -> Mapping[int, list[str]]:
        """Return the columns that any live claim declares of each node."""
        standing = self._visible.join_live(NODE_CLAIMS, "c.node_id = f.node_id AND c.producer_id = f.producer_id")
        source = self._visible.from_stored(NODE_FACTS, f"f.node_id IN :keys AND f.kind = {FactKind.COLUMNS}", standing)
        sql = f"SELECT {', '.join(prefixed('f', FactRow._fields))} {source}"
        facts = defaultdict(list)
        for chunk in chunks(sorted(keys)):
            for fact in map(FactRow._make, await self._session.fetch(sql, keys=chunk, **self._values)):
                facts[fact.node_id].append(fact)
        return {
            key: column_names_in(sorted(facts[key], key=lambda fact: (-fact.revision, fact.value or "")))
            if key in facts
            else []
            for key in keys
        }

    async def report(self, copy: Copy) -> CopyReport:
        matching = await self.matching(copy)
        sources, copies = ({t for t in side if t.is_live and not t.is_hidden} for side in matching[:2])
        pairs = sorted((source, copied) for source, copied in matching.pairs if source in sources and copied in copies)
        columns = await self.columns({table.key for table in (*sources, *(copied for _, copied in pairs))})
        tables = {
            (source.key, copied.key): CopiedTable(
                source.name.dotted,
                copied.name.dotted,
                copy.match_columns(source.name.table, columns[source.key], columns[copied.key]),
                source_declares_columns=bool(columns[source.key]),
                copy_declares_columns=bool(columns[copied.key]),
            )
            for source, copied in pairs
        }
        sides = (copy.source, sources), (copy.destination, copies)
        warnings = [await self._why_empty(schema) for schema, found in sides if not found]
        return CopyReport(
            list(tables.values()),
            sorted({table.name.dotted for table in await self.unmatched(copy) if not table.is_hidden}),
            sorted({table.name.dotted for table in await self.unexplained(copy) if not table.is_hidden}),
            [*warnings, *_idle_names(copy, sources, columns)],
        )

    async def unmatched(self, copy: Copy) -> list[Table]:
        """Return the source's tables that have no copy, unless the rule says so."""
        matching = await self.matching(copy)
        paired = matching.paired
        return [t for t in matching.sources if t.is_live and t.key not in paired and not copy.leaves_out(t.name.table)]

    async def unexplained(self, copy: Copy) -> list[Table]:
        """Return the copy's tables that have no source."""
        matching = await self.matching(copy)
        paired = matching.paired
        return [t for t in matching.copies if t.is_live and t.key not in paired and copy.may_fill(t.name.table)]

    async def _why_empty(self, schema: Schema) -> str:
        """Say that a schema has no table, and what may have been meant."""
        if elsewhere := {t.resource_id for t in await self._tables_in(schema._replace(resource_id=None)) if t.is_live}:
            sql = "SELECT coalesce(name, uuid) FROM resources WHERE account_id = :account AND uuid IN :uuids"
            rows = await self._session.fetch(sql, uuids=sorted(elsewhere), **self._values)
            if schema.resource_id not in (None, *elsewhere):
                names = ", ".join(sorted(name for (name,) in rows))
                return f"{schema.name} has no table in the rule's resource, but has some in {names}"
            return f"every table of {schema.name} is blocked"
        source = self._visible.from_live(NODES, "n.account_id = :account AND n.object_type IN :types")
        rows = await self._session.fetch(f"SELECT n.object_id {source}", types=sorted(RELATION_TYPES), **self._values)
        hint = await in_thread(lambda: did_you_mean(schema.name, {schema_of(name) for (name,) in rows} - {""}))
        return f"no table of {schema.name} is stored yet{hint}"

    async def _tables_in(self, schema: Schema) -> list[Table]:
        found = []
        for prefix in sorted(schema.id_prefixes):
            found += await self._tables(
                "n.object_id >= :low AND n.object_id < :high", low=prefix, high=end_of_range(prefix)
            )
        return [table for table in found if schema.holds(table.resource_id, table.object_id)]

    async def _tables(self, where: str, **values: object) -> list[Table]:
        source = self._visible.from_stored(
            NODES,
            f"{where} AND {unindexed('n.account_id')} = :account",
            self._visible.join_stored(NODES.called("place"), "place.id = coalesce(n.merged_into, n.id)"),
            "JOIN_IN_ORDER resources r ON r.id = place.resource_id",
        )
        sql = f"""SELECT n.object_id, n.object_type, place.id, r.uuid, {live_if_shown("place")}, {hidden("place")}
            {source}"""
        tables = map(Table._make, await self._session.fetch(sql, **values, **self._values))
        return [table for table in tables if table.object_type in RELATION_TYPES]


async def possible_copies(view: ReadView, stored: Copies, copy: Copy) -> dict[int, str]:
    """Name the tables that could be a copy under another name: they are read, and nothing is known to fill them."""
    names = {table.key: table.name.dotted for table in await stored.unexplained(copy)}
    return {key: names[key] for key in await _read_and_unfilled(view, names)}


async def _read_and_unfilled(view: ReadView, keys: Collection[int]) -> set[int]:
    """Only an edge from a table explains what is in another. One from a job may be the loader's own run."""
    [read] = await view.columns(["e.source_id"], view.visible.from_live(EDGES, "e.source_id IN :keys"), keys)
    into = view.visible.from_live(
        EDGES, "e.destination_id IN :keys", view.visible.join_live(NODES, "n.id = e.source_id")
    )
    filled = zip(*await view.columns(["e.destination_id", "n.object_type"], into, keys), strict=True)
    return set(read) - {key for key, source_type in filled if source_type in RELATION_TYPES}


def _pairs(copy: Copy, sources: Sequence[Table], copies: Sequence[Table]) -> Iterator[tuple[Table, Table]]:
    originals, copied = _by_bare_name(sources), _by_bare_name(copies)
    for name, name_in_copy in copy.match_tables(originals, copied):
        yield from ((one, other) for one in originals[name] for other in copied[name_in_copy] if one.key != other.key)


def _by_bare_name(tables: Sequence[Table]) -> dict[str, list[Table]]:
    by_name = defaultdict(list)
    for table in tables:
        by_name[table.name.table].append(table)
    return by_name


def _idle_names(copy: Copy, sources: Collection[Table], columns: Mapping[int, list[str]]) -> Iterator[str]:
    """Warn of each other name that is given for something which the source does not have."""
    known = {table.name.table for table in sources}
    known |= {f"{table.name.table}.{column.lower()}" for table in sources for column in columns[table.key]}
    for other in copy.other_names if sources else ():
        if other.subject.lower() not in known:
            yield f"the rule names {other.subject}, which {copy.source.name} does not have"
