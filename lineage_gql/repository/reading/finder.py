"""From what a caller calls a node to the node."""

from collections.abc import Iterable, Sequence
from typing import Any

from lineage_gql import mcon
from lineage_gql.errors import Ambiguous, BadInput, NotFound, quoted
from lineage_gql.model.batch import NodeRef
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import FactKind
from lineage_gql.model.names import name_parts
from lineage_gql.model.text import check_strings, check_text
from lineage_gql.model.times import EARLIEST, format_time
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.directory import Directory
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.reading.near_names import near_names
from lineage_gql.repository.reading.nodes import NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView

_MOST_LISTED = 20
_SELECT = f"SELECT {', '.join(NODE_COLUMNS)}, n.merged_into"
_FROM = f"FROM nodes n {WITH_RESOURCE} WHERE n.account_id = :account"

# A row that matched, and the node that it stands for: another one if it was merged.
Match = tuple[Node, Node]


class Finder:
    def __init__(self, view: ReadView, nodes: Nodes) -> None:
        self._view = view
        self._nodes = nodes

    @classmethod
    def inside(cls, view: ReadView, session: Session) -> "Finder":
        """Looks up inside a write's transaction, so that what it finds cannot change before the commit."""
        inside = view.inside(session)
        return cls(inside, Nodes(inside))

    async def get(self, asset: str, field: str = "asset") -> Node:
        tiers = await self._candidates(asset, field)
        if node := self._only_live(asset, field, tiers):
            return node
        message = f"{field}: no asset is called {quoted(asset)}"
        if expired := [node for tier in tiers for node in tier if node.expire_at > EARLIEST]:
            raise NotFound(f"{message}; {expired[0].mcon} expired at {format_time(expired[0].expire_at)}")
        identity = _as_mcon(asset)
        near = await near_names(self._view, identity.object_id if identity else asset)
        raise NotFound(f"{message}; did you mean {', '.join(map(quoted, near))}?" if near else message)

    async def find(self, asset: str, field: str = "asset") -> Node | None:
        return self._only_live(asset, field, await self._candidates(asset, field))

    async def by_mcons(self, mcons: Sequence[str], field: str) -> list[Node | None]:
        """For each, the live node with that MCON or, for a relation, the live one of any type with its id."""
        self._view.settings.enforce("max_bulk_items", len(mcons), "MCONs", field)
        check_strings(list(mcons), field)
        return await self._live_among([_uuids(mcon.parse(text, field), any_relation=True) for text in mcons])

    async def all_by_mcon(self, mcons: Sequence[str], field: str) -> list[Node]:
        nodes = await self.by_mcons(mcons, field)
        if None in nodes:
            raise NotFound(f"{field}: no asset has the MCON {quoted(mcons[nodes.index(None)])}")
        return list(filter(None, nodes))

    async def stored_under(self, text: str, field: str = "mcon") -> Node | None:
        """The node with this very MCON, live or not."""
        check_text(text, field)
        return next(iter(await self._by_identity(mcon.parse(text, field), any_relation=False)), None)

    async def by_ref(self, ref: NodeRef) -> list[Node]:
        """The nodes that a reference may mean, live or not, the likeliest first."""
        account = self._view.account
        resource = (await Directory.load(self._view, account, [ref.resource])).find(ref.resource)
        if resource is None:
            return []
        identity = mcon.Mcon(account.uuid, resource.uuid, ref.object_type, ref.object_id)
        nodes = await self._by_identity(identity, any_relation=True)
        return sorted(nodes, key=lambda node: node.expire_at <= self._view.now)

    async def live_by_refs(self, refs: Sequence[NodeRef]) -> list[Node | None]:
        account = self._view.account
        directory = await Directory.load(self._view, account, {ref.resource for ref in refs})
        meanings = [
            _uuids(mcon.Mcon(account.uuid, resource.uuid, *ref[1:]), any_relation=True) if resource else []
            for ref in refs
            for resource in [directory.find(ref.resource)]
        ]
        return await self._live_among(meanings)

    async def _live_among(self, meanings: Sequence[Sequence[str]]) -> list[Node | None]:
        found = {row.node_id: node for row, node in await self._by_uuids([u for uuids in meanings for u in uuids])}
        return [self._first_live(found[uuid] for uuid in uuids if uuid in found) for uuids in meanings]

    async def twins(self, nodes: Iterable[Node]) -> list[tuple[Node, Node]]:
        """Each relation with the live relations of other types that have its id."""
        account = self._view.account.uuid
        twin_of = {
            mcon.node_id(mcon.mint(account, node.resource_id, kind, node.object_id)): node
            for node in nodes
            if node.is_relation
            for kind in mcon.RELATION_TYPES - {node.object_type}
        }
        found = await self._by_uuids(list(twin_of)) if twin_of else []
        return [(twin_of[twin.node_id], twin) for twin, _ in found if twin.expire_at > self._view.now]

    async def _candidates(self, asset: str, field: str) -> list[list[Node]]:
        """Matches, live or not, in tiers from the strongest kind of name to the weakest."""
        check_text(asset, field)
        if not asset.strip():
            raise BadInput("must not be empty", field)
        if identity := _as_mcon(asset):
            nodes = await self._by_identity(identity, any_relation=True)
            if nodes:  # a twin does not answer for a node that has expired
                return [[node for node in nodes if node.object_type == identity.object_type] or nodes]
        elif (uuid := mcon.as_uuid(asset)) and (found := await self._by_uuids([uuid])):
            return [[found[0][1]]]
        return await self._by_name(asset)

    async def _by_identity(self, identity: mcon.Mcon, any_relation: bool) -> list[Node]:
        uuids = _uuids(identity, any_relation)
        found = await self._by_uuids(uuids)
        return [node for _, node in sorted(found, key=lambda match: uuids.index(match[0].node_id))]

    async def _by_uuids(self, uuids: list[str]) -> list[Match]:
        # `+ 0` keeps an unanalysed SQLite from preferring an index that begins with the account.
        where = "n.uuid IN :uuids AND n.account_id + 0 = :account"
        return await self._matches(f"{_SELECT} FROM nodes n {WITH_RESOURCE} WHERE {where}", uuids=uuids)

    async def _by_name(self, asset: str) -> list[list[Node]]:
        prefix = lookup_keys.relation_key(asset)
        found = await self._matches(
            f"""{_SELECT} {_FROM} AND n.id_key >= :prefix AND n.id_key < :prefix_end
            UNION ALL {_SELECT} {_FROM} AND n.id_key = :key
            UNION ALL {_SELECT} {_FROM} AND n.name_key = :key""",
            prefix=prefix,
            prefix_end=lookup_keys.end_of_range(prefix),
            key=lookup_keys.text_key(asset),
        )
        aliased = await self._matches(
            f"""{_SELECT} FROM node_facts f JOIN_IN_ORDER nodes n ON n.id = f.node_id {WITH_RESOURCE}
            WHERE f.name = :asset AND f.kind = {FactKind.ALIAS} AND n.account_id = :account""",
            asset=asset,
        )
        by_id = [node for row, node in found if _is_id(row, asset)] + [node for _, node in aliased]
        return [by_id, [node for row, node in found if _is_short_name(row, asset)]]

    async def _matches(self, sql: str, **parameters: Any) -> list[Match]:
        found = await self._view.fetch(sql, **parameters)
        self._view.spend(len(found))
        rows = self._nodes.from_rows(row[:-1] for row in found)
        targets = await self._nodes.load(row[-1] for row in found if row[-1])
        return [(node, targets[row[-1]] if row[-1] else node) for node, row in zip(rows, found, strict=True)]

    def _first_live(self, nodes: Iterable[Node]) -> Node | None:
        return next((node for node in nodes if node.expire_at > self._view.now), None)

    def _only_live(self, asset: str, field: str, tiers: Sequence[Sequence[Node]]) -> Node | None:
        for tier in tiers:
            live = {node.mcon: node for node in tier if node.expire_at > self._view.now}
            if len(live) == 1:
                return next(iter(live.values()))
            if live:
                listed = ", ".join(sorted(live)[:_MOST_LISTED]) + (", ..." if len(live) > _MOST_LISTED else "")
                raise Ambiguous(f"{field}: {quoted(asset)} names {len(live)} assets; use one of {listed}")
        return None


def _uuids(identity: mcon.Mcon, any_relation: bool) -> list[str]:
    """The nodeIds that an identity may mean, its own first."""
    account, resource, object_type, object_id = identity
    types = [object_type]
    if any_relation and object_type in mcon.RELATION_TYPES:
        types += sorted(mcon.RELATION_TYPES - {object_type})
    return [mcon.node_id(mcon.mint(account, resource, kind, object_id)) for kind in types]


def _as_mcon(asset: str) -> mcon.Mcon | None:
    try:
        return mcon.parse(asset) if mcon.looks_like_mcon(asset) else None
    except BadInput:
        return None


def _is_id(node: Node, asset: str) -> bool:
    if not node.is_relation:
        return node.object_id == asset
    parts = name_parts(asset)
    return node.object_id == asset.lower() or (len(parts) > 1 and name_parts(node.object_id)[-len(parts) :] == parts)


def _is_short_name(node: Node, asset: str) -> bool:
    if not node.is_relation:
        return node.display_name == asset
    return asset.lower() in (node.display_name.lower(), name_parts(node.object_id)[-1])
