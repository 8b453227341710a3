"""From what a caller calls a node to the node."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from operator import or_
from typing import NamedTuple

from lineage_gql import mcon
from lineage_gql.errors import Ambiguous, BadInput, NotFound, quoted
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Node
from lineage_gql.model.expiry import true_expiry
from lineage_gql.model.facts import FactKind
from lineage_gql.model.kinds import RuleKind
from lineage_gql.model.masking import masked
from lineage_gql.model.names import Namesakes, TableName, name_parts, resolve_reference, types_meant, without_partition
from lineage_gql.model.node_types import BI_TYPES, without_stand_ins
from lineage_gql.model.rules import Identity
from lineage_gql.model.text import check_strings, check_text
from lineage_gql.model.times import EARLIEST, format_time
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.directory import Directory
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.layout import unindexed
from lineage_gql.repository.reading.nodes import NODE_COLUMNS, WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.search import near_names
from lineage_gql.repository.reading.view import PastView, ReadView
from lineage_gql.repository.reading.visible import NODE_FACTS, NODES
from lineage_gql.secrets import mask

_MOST_LISTED = 20
_COLUMNS = f"{', '.join(NODE_COLUMNS)}, n.merged_into"
# Each name brings the account. Given once, it would tempt a PostgreSQL with no statistics to begin with all its nodes.
_GIVEN_NAMES = "FROM ROWS(:names, place bigint, account bigint, prefix text, prefix_end text, text_key text) AS given"

# The nodes that a name may mean, live or not, from the strongest kind of name to the weakest.
Tiers = list[list[Node]]


class Match(NamedTuple):
    """A row that matched, and the node that it stands for: another one if it was merged."""

    row: Node
    node: Node


class Finder:
    def __init__(self, view: ReadView, nodes: Nodes, sees_hidden: bool = False) -> None:
        self._view = view
        self._sees_hidden = sees_hidden
        self._nodes = nodes
        self._is_live = view.visible.is_live

    @classmethod
    def inside(cls, view: ReadView, session: Session) -> "Finder":
        """Look up inside a write's transaction, so that what it finds cannot change before the commit."""
        inside = view.inside(session)
        return cls(inside, Nodes(inside))

    def through_blocks(self) -> "Finder":
        """Find what blocks hide too, as an import must, or it would write something else while they hold."""
        return Finder(self._view, self._nodes, sees_hidden=True)

    async def name_in(self, asset: str, node: Node) -> Node:
        """Return the row that bears this name of a node: its own, or one that a rule or a symlink points to it."""
        source = self._view.visible.from_stored(NODES, "n.merged_into = :key", WITH_RESOURCE)
        sql = f"SELECT {', '.join(NODE_COLUMNS)} {source} ORDER BY n.id"
        rows = [node, *self._nodes.from_rows(await self._view.fetch(sql, key=node.key))]
        named = (row for row in rows if row.mcon == asset or _is_id(row, asset) or _is_short_name(row, asset))
        return next(named, node)

    async def get(self, asset: str, field: str = "asset") -> Node:
        [tiers] = await self._candidates([asset], field)
        if node := await self._only_live(asset, field, tiers):
            return node
        message = f"{field}: no asset is called {quoted(asset)}"
        if expired := [node for tier in tiers for node in tier if node.expire_at > EARLIEST]:
            raise NotFound(f"{message}; {expired[0].mcon} expired at {format_time(expired[0].expire_at)}")
        if isinstance(self._view, PastView):
            raise NotFound(f"{message} at {format_time(self._view.now)}")
        identity = _as_mcon(asset)
        near = await near_names(self._view, identity.object_id if identity else asset)
        hint = f"; did you mean {', '.join(map(quoted, near))}?" if near else ""
        raise NotFound(message + hint).suggesting(assets=near)

    async def find(self, asset: str, field: str = "asset") -> Node | None:
        [tiers] = await self._candidates([asset], field)
        return await self._only_live(asset, field, tiers)

    async def meanings(self, assets: Sequence[str], field: str) -> list[list[Node]]:
        """Return the live nodes that each name means: none if it is unknown, and several if it is ambiguous."""
        return list(map(self._strongest_live, await self._candidates(assets, field)))

    async def meanings_among(self, assets: Sequence[str], accepts: Callable[[Node], bool]) -> list[list[Node]]:
        """Return `meanings` as if there were no nodes but those of some kind."""
        candidates = await self._candidates(assets, "name")
        return [self._strongest_live([list(filter(accepts, tier)) for tier in tiers]) for tiers in candidates]

    async def keys_by_table_name(self, names: Sequence[str]) -> set[tuple[str, int]]:
        """Pair each name with the key of each relation that has such an id, or had it before a rename or a merge."""
        found = await self._with_keys_of(names) if names else ()
        return {
            (name, node.key)
            for name, (row, node) in found
            if row.is_relation and name_parts(row.object_id)[-len(name_parts(name)) :] == name_parts(name)
        }

    async def by_mcons(self, mcons: Sequence[str], field: str) -> list[Node | None]:
        """Return for each the live node with that MCON or, for a relation, a live one of any type with its id."""
        self._view.settings.enforce("max_bulk_items", len(mcons), "MCONs", field)
        check_strings(list(mcons), field)
        return await self._live_by_identities([mcon.parse(text, field) for text in mcons])

    async def all_by_mcon(self, mcons: Sequence[str], field: str) -> list[Node]:
        nodes = await self.by_mcons(mcons, field)
        if None in nodes:
            raise NotFound(f"{field}: no asset has the MCON {quoted(mcons[nodes.index(None)])}")
        return list(filter(None, nodes))

    async def stored_under(self, text: str, field: str = "mcon") -> Node | None:
        """Return the node with this very MCON, live or not."""
        check_text(text, field)
        [node] = await self._resolve([mcon.parse(text, field)], exact=True)
        return node

    async def names_in(self, asset: str) -> set[Identity]:
        """Return the stored names that a caller's text spells, before rules, aliases and merges are followed."""
        if identity := _as_mcon(asset):
            return {Identity.of(masked(identity))}
        if uuid := mcon.as_uuid(asset):
            return {Identity.of(row) for row, _ in await self._by_uuids([uuid])}
        text = mask(asset)
        rows = [row for _, (row, _) in await self._with_keys_of([text])]
        return set(
            map(Identity.of, [r for r in rows if _is_id(r, text)] or [r for r in rows if _is_short_name(r, text)])
        )

    async def by_ref(self, ref: NodeRef) -> Node | None:
        """Return the node that a reference means, live or not."""
        [node] = await self._resolve(await self._identities([ref]))
        return node

    async def live_by_refs(self, refs: Sequence[NodeRef]) -> list[Node | None]:
        return await self._live_by_identities(await self._identities(refs))

    async def table_ids(self, resource: ResourceRef, written: Iterable[str]) -> list[str]:
        """Return the ids of a resource's live relations that agree with any of these names, which may lack parts."""
        names = set(map(TableName.parse, written))
        [identity] = await self._identities([NodeRef(resource, "table", "")]) if names else [None]
        if not identity:
            return []
        # A row that was merged still answers to its own name.
        ids = {
            row.object_id
            for _, (row, node) in await self._with_keys_of(list({name.table for name in names}))
            if row.is_relation and row.resource_id == identity.resource_id and self._is_live(node)
        }
        stored = Namesakes((TableName.parse(object_id), object_id) for object_id in ids)
        return sorted({object_id for name in names for object_id in stored.agreeing(name)})

    async def _identities(self, refs: Sequence[NodeRef]) -> list[mcon.Mcon | None]:
        """Return each reference as the parts of an MCON, or None where its resource is unknown."""
        account = self._view.account
        directory = await Directory.load(self._view, account, {ref.resource for ref in refs})
        resources = [directory.find(ref.resource) for ref in refs]
        return [
            mcon.Mcon(account.uuid, resource.uuid, ref.object_type, ref.object_id) if resource else None
            for ref, resource in zip(refs, resources, strict=True)
        ]

    async def _live_by_identities(self, identities: Sequence[mcon.Mcon | None]) -> list[Node | None]:
        return [node if node and self._is_live(node) else None for node in await self._resolve(identities)]

    async def _resolve(self, identities: Sequence[mcon.Mcon | None], exact: bool = False) -> list[Node | None]:
        """Return the node that each identity means, live or not."""
        return [
            resolve_reference(identity.object_type, namesakes, self._is_live, exact) if identity else None
            for identity, namesakes in zip(identities, await self._namesakes(identities, exact), strict=True)
        ]

    async def _namesakes(self, identities: Sequence[mcon.Mcon | None], exact: bool = False) -> list[dict[str, Node]]:
        """Return the stored nodes that each identity may mean, by type, with its own type first."""
        found = await self._stored_namesakes(identities, exact)
        if all(found):
            return found
        # Scripts go on sending a name with its password, or the name that a rule has changed.
        unknown = masked([None if namesakes else one for one, namesakes in zip(identities, found, strict=True)])
        hidden = [None if one == given else one for one, given in zip(unknown, identities, strict=True)]
        found = list(map(or_, found, await self._stored_namesakes(hidden, exact)))
        unknown = [None if namesakes else one for one, namesakes in zip(unknown, found, strict=True)]
        if any(unknown) and not exact and (rules := await self._view.rules()).has(RuleKind.RENAME):
            renamed = [one and one._replace(object_id=rules.renamed(one)) for one in unknown]
            found = list(map(or_, found, await self._stored_namesakes(renamed, exact)))
        return found

    async def _stored_namesakes(self, identities: Sequence[mcon.Mcon | None], exact: bool) -> list[dict[str, Node]]:
        meanings = [_uuids_by_type(identity, exact) if identity else {} for identity in identities]
        matches = await self._by_uuids([uuid for uuids in meanings for uuid in uuids.values()])
        found = {match.row.node_id: match.node for match in matches}
        return [{kind: found[uuid] for kind, uuid in uuids.items() if uuid in found} for uuids in meanings]

    async def twins(self, nodes: Iterable[Node]) -> list[tuple[Node, Node]]:
        """Pair each relation with the live relations of other types that have its id."""
        account = self._view.account.uuid
        twin_of = {
            mcon.node_id(mcon.mint(account, node.resource_id, kind, node.object_id)): node
            for node in nodes
            for kind in types_meant(node.object_type)
            if kind != node.object_type
        }
        found = await self._by_uuids(list(twin_of))
        return [(twin_of[twin.node_id], twin) for twin, _ in found if self._is_live(twin)]

    async def _candidates(self, assets: Sequence[str], field: str) -> list[Tiers]:
        for asset in assets:
            check_text(asset, field)
            if not asset.strip():
                raise BadInput("must not be empty", field)
        assets = [asset if mcon.looks_like_mcon(asset) else mask(asset) for asset in assets]
        wholes = {asset: whole for asset in assets if (whole := without_partition(asset)) != asset}
        called = await self._called({*assets, *wholes.values()})
        of_whole = {asset: list(map(_partitioned, called[whole])) for asset, whole in wholes.items()}
        return [called[asset] + of_whole.get(asset, []) for asset in assets]

    async def _called(self, assets: Collection[str]) -> dict[str, Tiers]:
        called: dict[str, Tiers] = {}
        identities = {asset: identity for asset in assets if (identity := _as_mcon(asset))}
        for asset, namesakes in zip(identities, await self._namesakes(list(identities.values())), strict=True):
            if nodes := list(namesakes.values()):  # a twin does not answer for a node that has expired
                called[asset] = [[node for node in nodes if node.object_type == identities[asset].object_type] or nodes]
        uuids = {asset: uuid for asset in assets if (uuid := mcon.as_uuid(asset))}
        by_uuid = {row.node_id: node for row, node in await self._by_uuids(list(uuids.values()))}
        called |= {asset: [[by_uuid[uuid]]] for asset, uuid in uuids.items() if uuid in by_uuid}
        return called | await self._by_names([asset for asset in assets if asset not in called])

    async def _by_uuids(self, uuids: list[str]) -> list[Match]:
        if not uuids:
            return []
        where = f"n.uuid IN :uuids AND {unindexed('n.account_id')} = :account"
        source = self._view.visible.from_stored(NODES, where, WITH_RESOURCE)
        return await self._matches(await self._view.fetch(f"SELECT {_COLUMNS} {source}", uuids=uuids))

    async def _by_names(self, assets: Sequence[str]) -> dict[str, Tiers]:
        if not assets:
            return {}
        by_id: dict[str, list[Node]] = {asset: [] for asset in assets}
        by_short_name: dict[str, list[Node]] = {asset: [] for asset in assets}
        for asset, (row, node) in await self._with_keys_of(assets):
            if _is_id(row, asset):
                by_id[asset].append(node)
            if _is_short_name(row, asset):
                by_short_name[asset].append(node)
        for asset, (_, node) in await self._with_aliases(assets):
            # A metric's name is no id, and must not hide a table that has it too.
            (by_short_name if node.object_type in BI_TYPES else by_id)[asset].append(node)
        return {asset: [by_id[asset], by_short_name[asset]] for asset in assets}

    async def _with_keys_of(self, assets: Sequence[str]) -> Iterable[tuple[str, Match]]:
        """Pair each name with the rows whose index keys it matches."""
        in_range = "n.id_key >= given.prefix AND n.id_key < given.prefix_end"
        joins = [
            join
            for match in (in_range, "n.id_key = given.text_key", "n.name_key = given.text_key")
            for join in self._view.visible.separate_joins(NODES, f"n.account_id = given.account AND {match}")
        ]
        names, account = [], self._view.account.key
        for place, asset in enumerate(assets):
            prefix = lookup_keys.relation_key(asset)
            names.append((place, account, prefix, lookup_keys.end_of_range(prefix), lookup_keys.text_key(asset)))
        selects = (f"SELECT given.place, {_COLUMNS} {_GIVEN_NAMES} {join} {WITH_RESOURCE}" for join in joins)
        found = await self._view.fetch(" UNION ALL ".join(selects), names=names)
        matches = await self._matches([columns for _, *columns in found])
        return zip((assets[place] for place, *_ in found), matches, strict=True)

    async def _with_aliases(self, assets: Sequence[str]) -> Iterable[tuple[str, Match]]:
        visible = self._view.visible
        source = visible.from_stored(
            NODE_FACTS,
            f"f.name IN :assets AND f.kind = {FactKind.ALIAS}",
            visible.join_stored(NODES, f"n.id = f.node_id AND {unindexed('n.account_id')} = :account"),
            WITH_RESOURCE,
        )
        found = await self._view.fetch(f"SELECT f.name, {_COLUMNS} {source}", assets=list(assets))
        matches = await self._matches([columns for _, *columns in found])
        return zip((alias for alias, *_ in found), matches, strict=True)

    async def _matches(self, found: Sequence[Row]) -> list[Match]:
        self._view.spend(len(found))
        rows = self._nodes.from_rows(columns for *columns, _ in found)
        merged_into = [target for *_, target in found]
        targets = await self._nodes.load(filter(None, merged_into))
        nodes = [targets[target] if target else row for row, target in zip(rows, merged_into, strict=True)]
        if self._sees_hidden:
            nodes = [node._replace(expire_at=true_expiry(node.expire_at)) for node in nodes]
        return list(map(Match, rows, nodes))

    def _strongest_live(self, tiers: Tiers) -> list[Node]:
        for tier in tiers:
            if live := without_stand_ins(list(filter(self._is_live, tier))):
                return list({node.mcon: node for node in live}.values())
        return []

    async def _only_live(self, asset: str, field: str, tiers: Tiers) -> Node | None:
        live = self._strongest_live(tiers)
        if len(live) > 1:
            error = Ambiguous(f"{field}: {names_several(asset, live)}{await self._advise_alias(live)}")
            raise error.suggesting(assets=sorted(node.mcon for node in live)[:_MOST_LISTED])
        return live[0] if live else None

    async def _advise_alias(self, nodes: Sequence[Node]) -> str:
        """Name the resources that hold a table of one id, since they are often one warehouse under two names."""
        resources_by_id: dict[str, set[str]] = defaultdict(set)
        for node in nodes:
            if node.is_relation:
                resources_by_id[node.object_id].add(node.resource_id)
        uuids = max(resources_by_id.values(), key=len, default=set())
        if len(uuids) < 2:
            return ""
        sql = "SELECT coalesce(name, uuid) FROM resources WHERE account_id = :account AND uuid IN :uuids ORDER BY id"
        names = [name for (name,) in await self._view.fetch(sql, uuids=sorted(uuids))][:_MOST_LISTED]
        command = shlex.join(["lineage-gql", "resources", "alias", *names[:2]])
        listed = " and ".join(map(quoted, names))
        return f" (it is in the resources {listed}; if they are one warehouse, join them with `{command}`)"


def names_several(asset: str, nodes: Sequence[Node]) -> str:
    """Say that a name is ambiguous, and what it may mean."""
    listed = ", ".join(sorted(node.mcon for node in nodes)[:_MOST_LISTED])
    return (
        f"{quoted(asset)} names {len(nodes)} assets; use one of {listed}{', ...' if len(nodes) > _MOST_LISTED else ''}"
    )


def _partitioned(nodes: list[Node]) -> list[Node]:
    """Keep the nodes that can have partitions."""
    return [node for node in nodes if node.is_relation or node.object_type == "file"]


def _uuids_by_type(identity: mcon.Mcon, exact: bool) -> dict[str, str]:
    """Return the nodeId of each node that an identity may mean."""
    account, resource, object_type, object_id = identity
    return {
        kind: mcon.node_id(mcon.mint(account, resource, kind, object_id)) for kind in types_meant(object_type, exact)
    }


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
