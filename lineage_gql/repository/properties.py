"""Properties on their own: set on a node that is already there, without claiming it."""

from collections.abc import Sequence

from lineage_gql.errors import within
from lineage_gql.model.batch import API_PRODUCER, check_property
from lineage_gql.model.entities import Column, Node, Property, PropertyOfNode
from lineage_gql.model.facts import ColumnTagsFact, Fact, FactKind, NoteFact, PropertyFact
from lineage_gql.model.masking import masked
from lineage_gql.model.text import check_name, check_text
from lineage_gql.repository.reading.finder import Finder
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import FactRow
from lineage_gql.repository.writing.producers import register_producers
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.working_copy import WorkingCopy
from lineage_gql.repository.writing.writer import Transact
from lineage_gql.secrets import mask


class Properties:
    def __init__(self, view: ReadView, transact: Transact) -> None:
        self._view = view
        self._transact = transact

    async def put(self, given: Sequence[tuple[str, Property]]) -> list[PropertyOfNode]:
        """Set each property on the node with that MCON: all of them, or none."""
        self._view.settings.enforce("max_bulk_items", len(given), "properties")
        given = [(mcon, masked(fact)) for mcon, fact in given]
        for index, (_, fact) in enumerate(given):
            with within(f"[{index}]" if len(given) > 1 else ""):
                check_property(fact, self._view.settings)

        async def put(session: Transaction) -> list[PropertyOfNode]:
            nodes = await Finder.inside(self._view, session).all_by_mcon([mcon for mcon, _ in given], "mconId")
            producers = await register_producers(session, self._view.account, [API_PRODUCER])
            copy = await self._load_facts(session, nodes)
            stored = [PropertyOfNode(node, fact) for node, (_, fact) in zip(nodes, given, strict=True)]
            for node, fact in stored:
                copy.facts.say(node.key, PropertyFact(fact), producers[API_PRODUCER])
            await copy.save()
            return stored

        return await self._transact(put)

    async def delete(self, mcon: str, name: str, only_source: str | None, default_source: str) -> bool:
        """Delete a property, whoever set it or only from one source, and say whether there was any."""
        check_text(name, "propertyName")

        def is_meant(fact: FactRow) -> bool:
            source = default_source if fact.source is None else fact.source
            return (
                fact.kind == FactKind.PROPERTY
                and fact.name == mask(name)
                and (not only_source or source == only_source)
            )

        async def delete(session: Transaction) -> bool:
            nodes = await Finder.inside(self._view, session).all_by_mcon([mcon], "mconId")
            copy = await self._load_facts(session, nodes)
            removed = copy.facts.remove_where(is_meant)
            await copy.save()
            return bool(removed)

        return await self._transact(delete)

    async def describe(self, mcon: str, column: str, description: str | None) -> bool:
        """Set what a person says of a node, or of a column, or with None take it back. Say whether there was any."""
        check_text(description or "", "description")
        self._view.settings.enforce("max_name_bytes", len(column.encode()), "bytes", "mcon")
        return await self._say(mcon, NoteFact(masked(description), column.lower()), is_kept=description is not None)

    async def tag_column(self, mcon: str, column: str, tags: Sequence[str]) -> None:
        """Replace the tags that people gave a column."""
        check_name(column, "column", self._view.settings)
        self._view.settings.enforce("max_bulk_items", len(tags), "tags", "tags")
        for tag in tags:
            check_name(tag, "tags", self._view.settings)
        await self._say(mcon, ColumnTagsFact(Column(column.lower(), tags=masked(tags))), is_kept=bool(tags))

    async def _say(self, mcon: str, fact: Fact, is_kept: bool) -> bool:
        """Put one fact in the place of all of its kind and name, or only remove those."""
        name, _, _ = fact.encode()

        async def say(session: Transaction) -> bool:
            [node] = await Finder.inside(self._view, session).all_by_mcon([mcon], "mcon")
            producers = await register_producers(session, self._view.account, [API_PRODUCER])
            copy = await self._load_facts(session, [node])
            removed = copy.facts.remove_where(lambda row: row.kind == fact.kind and row.name == name)
            if is_kept:
                copy.facts.say(node.key, fact, producers[API_PRODUCER])
            await copy.save()
            return bool(removed)

        return await self._transact(say)

    async def _load_facts(self, session: Transaction, nodes: Sequence[Node]) -> WorkingCopy:
        copy = WorkingCopy(session, self._view.account, self._view.now)
        await copy.facts.load(session, {node.key for node in nodes})
        return copy
