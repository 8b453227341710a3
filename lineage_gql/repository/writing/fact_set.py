"""A working copy of what producers say of some nodes: properties, owners, columns, tests and the like."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from lineage_gql.model.batch import NodeWrite
from lineage_gql.model.entities import Column
from lineage_gql.model.facts import (
    FACT_TYPES,
    ColumnsFact,
    Fact,
    FactKey,
    FactKind,
    FactRow,
    OriginFact,
    PropertyFact,
    replaced_by,
)
from lineage_gql.model.tags import renamed_columns
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.rows import prefixed
from lineage_gql.repository.writing.changes import Change

_SELECT = prefixed("f", FactRow._fields)


def has_facts(write: NodeWrite) -> bool:
    given = write.properties or write.parent or write.run or write.forgets or write.columns or write.table_type
    return bool(given or write.origins) or any(replaced_by(write))


class FactSet:
    def __init__(self, session: Session, peers: Callable[[int, Collection[int]], Collection[int]]) -> None:
        self._session = session
        self._peers = peers
        # By node and kind, then by name, then by producer.
        self._facts: dict[tuple[int, int], dict[str, dict[int, FactRow]]] = {}
        self._stored: dict[FactKey, FactRow] = {}
        self._changed: dict[FactKey, FactRow | None] = {}

    async def load(self, nodes: Collection[int]) -> None:
        """Add all that is said of these nodes. A fact that the set already holds keeps its changes."""
        if nodes:
            self.add_stored(
                await self._session.rows(_SELECT, "FROM node_facts f WHERE f.node_id IN :keys", keys=list(nodes))
            )

    async def load_said_by(self, producers: Collection[int]) -> set[FactKey]:
        """Add all that these producers say of the nodes that they claim, and return its keys."""
        source = """FROM node_claims c JOIN_IN_ORDER node_facts f
            ON f.node_id = c.node_id AND f.producer_id = c.producer_id WHERE c.producer_id IN :producers"""
        return {
            fact.key for fact in self.add_stored(await self._session.rows(_SELECT, source, producers=list(producers)))
        }

    async def producers_of(self, nodes: Collection[int]) -> set[tuple[int, int, str]]:
        """Return each of these nodes with the key and the name of each producer that says something of it."""
        source = "FROM node_facts f JOIN_IN_ORDER producers p ON p.id = f.producer_id WHERE f.node_id IN :keys"
        rows = await self._session.rows(["f.node_id", "p.id", "p.name"], source, keys=list(nodes)) if nodes else ()
        return {(node, key, name) for node, key, name in rows}

    def add_stored(self, rows: Iterable[Row]) -> list[FactRow]:
        facts = list(map(FactRow._make, rows))
        for fact in facts:
            self._stored[fact.key] = fact
            if fact.key not in self._changed:
                self._by_producer(fact.node_id, fact.kind, fact.name)[fact.producer_id] = fact
        return facts

    def __iter__(self) -> Iterator[FactRow]:
        for by_name in self._facts.values():
            for by_producer in by_name.values():
                yield from by_producer.values()

    def write(
        self, node: int, write: NodeWrite, producer: int, catalogs: Collection[int] = (), is_custom: bool = False
    ) -> list[FactKey]:
        """Apply what a write says of its node, and return the keys of the facts that it states.

        The live catalogs are the authorities on the table. Whoever sets a property through the API is on that.
        """
        setter = [producer] if is_custom else []
        stated = [self.say(node, PropertyFact(given), producer, setter) for given in write.properties]
        stated += [self.say(node, OriginFact(origin), producer) for origin in write.origins]
        if write.columns and self._facts.get((node, FactKind.COLUMN_TAGS)):
            self._keep_tags_of_renamed_columns(node, write.columns, producer)
        for kind, facts in replaced_by(write):
            stated += self.replace(node, kind, facts, producer, catalogs)
        return stated

    def _keep_tags_of_renamed_columns(self, node: int, columns: Sequence[Column], producer: int) -> None:
        """Move the tags that people gave. The old name keeps them too while another producer still lists it."""
        lists = {row.producer_id: ColumnsFact.decode(row).columns for row in self.of_kind(node, FactKind.COLUMNS)}
        before = lists.pop(producer, ())
        for old, new in renamed_columns(before, columns).items():
            is_still_listed = any(column.name.lower() == old for listed in lists.values() for column in listed)
            for row in self.named(node, FactKind.COLUMN_TAGS, old):
                if not self.named(node, FactKind.COLUMN_TAGS, new):
                    self.put(row._replace(name=new))
                if not is_still_listed:
                    self.remove(row)

    def replace(
        self, node: int, kind: FactKind, facts: Sequence[Fact], producer: int, authorities: Collection[int] = ()
    ) -> list[FactKey]:
        """Make these a producer's only facts of a kind, and return their keys."""
        stated = [self.say(node, fact, producer, authorities) for fact in facts]
        names = {name for _, _, name, _ in stated}
        for name, by_producer in self._facts.get((node, kind), {}).items():
            if name not in names and producer in by_producer:
                self.remove(by_producer[producer])
        return stated

    def said_by(self, node: int, kind: FactKind, producer: int) -> list[FactRow]:
        by_name = self._facts.get((node, kind), {})
        return [by_producer[producer] for by_producer in by_name.values() if producer in by_producer]

    def get(self, key: FactKey) -> FactRow | None:
        node, kind, name, producer = key
        return self._facts.get((node, kind), {}).get(name, {}).get(producer)

    def of_kind(self, node: int, kind: FactKind) -> list[FactRow]:
        return [fact for by_producer in self._facts.get((node, kind), {}).values() for fact in by_producer.values()]

    def named(self, node: int, kind: FactKind, name: str) -> list[FactRow]:
        """Return every claimant's fact of a name."""
        return list(self._by_producer(node, kind, name).values())

    def is_news(self, key: FactKey) -> bool:
        """Say whether a fact that was just stated goes above even a live catalog's."""
        old, new = self._stored.get(key), self._changed.get(key)
        return new is not None and (old.value != new.value if old else FACT_TYPES[new.kind].builds_on_others)

    def say(self, node: int, fact: Fact, producer: int, authorities: Collection[int] = ()) -> FactKey:
        """State a producer's fact. Where producers disagree, the one with the highest revision is shown.

        A changed word goes on top, since it is news. A repeated word stays where it is, or producers that take turns
        would change the node every night. Only an authority gets back on top by repeating itself, and a newcomer
        starts below it, so that it does not matter which of the two came first.
        """
        kind, (name, value, source) = fact.kind, fact.encode()
        by_producer = self._by_producer(node, kind, name)
        own, stored = by_producer.get(producer), self._stored.get((node, kind, name, producer))
        if own and stored and own.value != value and stored.value == value and producer not in authorities:
            own = stored  # a log may say other things first, and end as it did last night
        others = (by_producer[other] for other in self._peers(producer, by_producer) if other != producer)
        rivals = {row.producer_id: row.revision for row in others if row.value != value}
        above = [revision for other, revision in rivals.items() if other in authorities]
        if own and own.value == value:
            rivals = {other: at for other, at in rivals.items() if producer in authorities and other not in authorities}
        revision = max([own.revision if own else 1, *(at + 1 for at in rivals.values())])
        if own is None and above and producer not in authorities and not fact.builds_on_others:
            revision = max(max(above) - 1, 0)
        row = FactRow(node, kind, name, producer, revision, source, value)
        if row != by_producer.get(producer):
            self.put(row)
        return row.key

    def put(self, fact: FactRow) -> None:
        self._by_producer(fact.node_id, fact.kind, fact.name)[fact.producer_id] = self._changed[fact.key] = fact

    def remove_where(self, is_unwanted: Callable[[FactRow], bool]) -> list[FactRow]:
        """Remove some facts, and return them."""
        unwanted = list(filter(is_unwanted, self))
        for fact in unwanted:
            self.remove(fact)
        return unwanted

    def changes(self) -> Iterator[Change[FactRow]]:
        return zip(map(self._stored.get, self._changed), self._changed.values(), strict=True)

    def remove(self, fact: FactRow) -> None:
        del self._by_producer(fact.node_id, fact.kind, fact.name)[fact.producer_id]
        self._changed[fact.key] = None

    def _by_producer(self, node: int, kind: int, name: str) -> dict[int, FactRow]:
        return self._facts.setdefault((node, kind), {}).setdefault(name, {})
