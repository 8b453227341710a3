"""What producers say of some nodes: loaded together, changed in memory and saved together."""

from collections.abc import Collection, Iterator
from typing import Self

from lineage_gql.model.batch import NodeWrite
from lineage_gql.model.entities import Property
from lineage_gql.model.kinds import FactKind
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.rows import FactKey, FactRow, to_json
from lineage_gql.repository.tables import NodeFactsTable
from lineage_gql.repository.writing.author import Author


def has_facts(write: NodeWrite) -> bool:
    return bool(write.properties) or any(True for _ in _replaced_kinds(write))


class FactSet:
    def __init__(self) -> None:
        # By node and kind, then by name, then by producer.
        self._facts: dict[tuple[int, int], dict[str, dict[int, FactRow]]] = {}
        self._changed: dict[FactKey, FactRow | None] = {}

    @classmethod
    async def load(cls, session: Session, nodes: Collection[int]) -> Self:
        facts = cls()
        if nodes:
            rows = await session.rows(FactRow._fields, "FROM node_facts WHERE node_id IN :keys", keys=list(nodes))
            for row in map(FactRow._make, rows):
                facts._sayers(row.node_id, row.kind, row.name)[row.producer_id] = row
        return facts

    def write(self, node: int, write: NodeWrite, author: Author) -> None:
        said = [self.put(node, FactKind.PROPERTY, fact, author.producer) for fact in write.properties]
        for kind, facts in _replaced_kinds(write):
            names = {fact.property_name for fact in facts}
            for name, sayers in self._facts.get((node, kind), {}).items():
                if name not in names and author.producer in sayers:
                    del sayers[author.producer]
                    self._changed[node, kind, name, author.producer] = None
            said += [self.put(node, kind, fact, author.producer) for fact in facts]
        if author.kept is not None:
            author.kept.facts.update(said)

    def put(self, node: int, kind: FactKind, fact: Property, producer: int) -> FactKey:
        """The latest word is the one shown. Saying the same again changes nothing."""
        name, value, source = fact
        sayers = self._sayers(node, kind, name)
        disagreeing = (row for key, row in sayers.items() if key != producer and row.value != value)
        others = max((row.revision for row in disagreeing), default=0)
        own = sayers.get(producer)
        revision = own.revision if own and own.revision > others else others + 1
        row = FactRow(node, kind, name, producer, revision, source, value)
        if row != own:
            self.put_row(row)
        return row[:4]

    def put_row(self, row: FactRow) -> None:
        self._sayers(row.node_id, row.kind, row.name)[row.producer_id] = self._changed[row[:4]] = row

    def _sayers(self, node: int, kind: int, name: str) -> dict[int, FactRow]:
        return self._facts.setdefault((node, kind), {}).setdefault(name, {})

    async def save(self, session: Session) -> None:
        await session.upsert(NodeFactsTable, FactRow._fields, (row for row in self._changed.values() if row))
        await session.delete(NodeFactsTable, (key for key, row in self._changed.items() if not row))


def _replaced_kinds(write: NodeWrite) -> Iterator[tuple[FactKind, list[Property]]]:
    """Properties merge by name. Of every other kind, a write that gives it replaces its producer's."""
    if write.owners is not None:
        yield FactKind.OWNER, [Property(owner, None) for owner in write.owners]
    if write.aliases is not None:
        yield FactKind.ALIAS, [Property(alias, None) for alias in write.aliases]
    if write.columns is not None:
        columns = {column.name: column for column in write.columns}.values()
        yield FactKind.COLUMNS, [Property("", to_json(columns))] if columns else []
    if write.description is not None:
        yield FactKind.DESCRIPTION, [Property("", write.description)] if write.description else []
