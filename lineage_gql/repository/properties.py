"""Properties on their own: set on a node that is already there, without claiming it."""

from collections.abc import Sequence

from lineage_gql.errors import within
from lineage_gql.model.batch import API_PRODUCER, check_property
from lineage_gql.model.entities import Node, Property
from lineage_gql.model.kinds import FactKind
from lineage_gql.model.text import check_text
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.reading.finder import Finder
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.writing.author import register_producers
from lineage_gql.repository.writing.fact_set import FactSet
from lineage_gql.repository.writing.writer import Transact

NodeProperty = tuple[Node, Property]


class Properties:
    def __init__(self, view: ReadView, nodes: Nodes, transact: Transact) -> None:
        self._view = view
        self._nodes = nodes
        self._transact = transact

    async def put(self, given: Sequence[tuple[str, Property]]) -> list[NodeProperty]:
        """Each property on the node with that MCON, all or none."""
        self._view.settings.enforce("max_bulk_items", len(given), "properties")
        for index, (_, fact) in enumerate(given):
            with within(f"[{index}]" if len(given) > 1 else ""):
                check_property(fact, self._view.settings)

        async def put(session: Session) -> list[NodeProperty]:
            nodes = await Finder.inside(self._view, session).all_by_mcon([mcon for mcon, _ in given], "mconId")
            producers = await register_producers(session, self._view.account, [API_PRODUCER])
            facts = await FactSet.load(session, {node.key for node in nodes})
            stored = [(node, fact) for node, (_, fact) in zip(nodes, given, strict=True)]
            for node, fact in stored:
                facts.put(node.key, FactKind.PROPERTY, fact, producers[API_PRODUCER])
            await facts.save(session)
            return stored

        return await self._transact(put)

    async def delete(self, mcon: str, name: str, only_source: str | None, default_source: str) -> bool:
        """Every producer's, or only those from one source."""
        check_text(name, "propertyName")

        async def delete(session: Session) -> bool:
            [node] = await Finder.inside(self._view, session).all_by_mcon([mcon], "mconId")
            sql = f"""DELETE FROM node_facts WHERE node_id = :node AND kind = {FactKind.PROPERTY} AND name = :name
                AND :source IN ('', coalesce(source, :default)) RETURNING node_id"""
            return bool(
                await session.fetch(sql, node=node.key, name=name, source=only_source or "", default=default_source)
            )

        return await self._transact(delete)
