"""The nodes that one transaction touches: loaded together, changed in memory and saved together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Self

from lineage_gql import mcon
from lineage_gql.model.batch import NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import Account, Claim, Node
from lineage_gql.model.expiry import Term, outlasting, renewed
from lineage_gql.model.times import EARLIEST
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.directory import Directory, ResourceRow
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.visible import standing
from lineage_gql.repository.rows import NodeClaimRow, as_claim, prefixed
from lineage_gql.repository.tables import NodeClaimsTable, NodesTable
from lineage_gql.repository.writing.author import Author

_STORED = ["n.id", "r.id", "r.uuid", "n.object_type", "n.object_id", "n.name", "n.table_type", "n.expire_at"]
_SELECT = [*_STORED, "n.merged_into", "p.name", *prefixed("c", NodeClaimRow._fields)]
_WITH_CLAIMS = """JOIN_IN_ORDER resources r ON r.id = n.resource_id
    LEFT JOIN node_claims c ON c.node_id = n.id LEFT JOIN producers p ON p.id = c.producer_id"""
_DESCRIPTION = ("name", "table_type", "name_key", "search_text")
_IDENTITY = ("account_id", "resource_id", "object_type", "object_id", "uuid", "id_key")


@dataclass(slots=True, eq=False)
class NodeState:
    key: int  # 0 until `assign_keys`
    resource_key: int
    resource_id: str
    object_type: str
    object_id: str
    name: str | None = None
    table_type: str | None = None
    stored_expiry: int | None = None  # None for a new node
    merged_into: int | None = None
    claims: dict[str, NodeClaimRow] = field(default_factory=dict)
    is_redescribed: bool = False
    has_saved_edges: bool = False  # out of it, in this transaction
    will_live: bool | None = None  # as the transaction's node writes so far leave it

    @property
    def expire_at(self) -> int:
        stored = EARLIEST if self.stored_expiry is None else self.stored_expiry
        return max([claim.expire_at for claim in self.claims.values()], default=stored)


class NodeSet:
    def __init__(self, account: Account, resources: dict[ResourceRef, ResourceRow], now: int) -> None:
        self._account = account
        self._resources = resources
        self._now = now
        self._by_key: dict[int, NodeState] = {}
        self._by_id: dict[tuple[int, str], list[NodeState]] = {}
        self._new: list[NodeState] = []
        self._claimed: dict[str, dict[NodeState, None]] = {}  # by producer, in order

    @classmethod
    async def load(cls, session: Session, account: Account, refs: Collection[NodeRef], now: int) -> Self:
        # Those with an id first, so that a name given both ways means that id.
        resource_refs = sorted(dict.fromkeys(ref.resource for ref in refs), key=lambda ref: ref.uuid is None)
        directory = await Directory.load(session, account, resource_refs)
        resources = {ref: await directory.register(session, ref, now) for ref in resource_refs}
        nodes = cls(account, resources, now)
        for chunk in chunks({(ref.object_id, resources[ref.resource].key): None for ref in refs}):
            source = f"""FROM ROWS(:ids, object_id text, resource_id bigint) AS given JOIN_IN_ORDER nodes n
                ON n.object_id = given.object_id AND n.resource_id = given.resource_id {_WITH_CLAIMS}"""
            nodes._take(await session.rows(_SELECT, source, ids=chunk))
        targets = {node.merged_into for node in nodes._by_key.values() if node.merged_into}
        if missing := list(targets - nodes._by_key.keys()):
            nodes._take(await session.rows(_SELECT, f"FROM nodes n {_WITH_CLAIMS} WHERE n.id IN :keys", keys=missing))
        return nodes

    def _take(self, rows: Iterable[Row]) -> None:
        for row in rows:
            node = self._by_key.get(row[0])
            if node is None:
                node = self._by_key[row[0]] = NodeState(*row[:9])
                self._by_id.setdefault((node.resource_key, node.object_id), []).append(node)
            if row[9] is not None:
                node.claims[row[9]] = NodeClaimRow._make(row[10:])

    def resolve(self, ref: NodeRef, exact: bool = False) -> NodeState:
        """The node that a reference means, made if there is none."""
        resource = self._resources[ref.resource]
        namesakes = self._by_id.setdefault((resource.key, ref.object_id), [])
        any_relation = not exact and ref.object_type in mcon.RELATION_TYPES
        types = mcon.RELATION_TYPES if any_relation else (ref.object_type,)
        matches = [node for node in namesakes if node.object_type in types]
        if not matches:
            node = NodeState(0, resource.key, resource.uuid, ref.object_type, ref.object_id)
            namesakes.append(node)
            self._new.append(node)
            return node
        node = matches[0] if len(matches) == 1 else min(matches, key=lambda twin: self._preference(twin, ref))
        return self._by_key[node.merged_into] if node.merged_into else node

    def resolve_write(self, write: NodeWrite, producer: str) -> NodeState:
        node = self.resolve(write.ref, write.exact)
        others = (claim.expire_at for name, claim in node.claims.items() if name != producer)
        node.will_live = write.expire_at is None or max([write.expire_at, *others]) > self._now
        return node

    def _preference(self, node: NodeState, ref: NodeRef) -> tuple[bool, bool, str]:
        is_live = node.stored_expiry is None or node.stored_expiry > self._now
        return (
            not (is_live if node.will_live is None else node.will_live),
            node.object_type != ref.object_type,
            node.object_type,
        )

    async def assign_keys(self, session: Session) -> None:
        if self._new:
            for node, key in zip(self._new, await session.reserve_node_keys(len(self._new)), strict=True):
                node.key = key

    def write(self, node: NodeState, write: NodeWrite, author: Author) -> None:
        self.describe(node, write.name, write.table_type)
        stored = node.claims.get(author.batch.producer)
        term = renewed(stored.term if stored else None, write.expire_at, author.default_term)
        self._claim(node, stored, term, author)

    def keep_alive(self, node: NodeState, edge: Term, author: Author) -> None:
        stored = node.claims.get(author.batch.producer)
        if author.kept is not None:
            author.kept.nodes.add(node.key)
        if not stored or stored.last_seen < author.now or stored.expire_at < edge.expire_at:
            self._claim(node, stored, outlasting(stored.term if stored else None, edge, author.now), author)

    def describe(self, node: NodeState, name: str | None, table_type: str | None) -> None:
        described = (node.name if name is None else name or None), table_type or node.table_type
        if described != (node.name, node.table_type):
            node.name, node.table_type = described
            node.is_redescribed = True

    def put_claim(self, node: NodeState, producer: str, claim: NodeClaimRow) -> None:
        node.claims[producer] = claim
        self._claimed.setdefault(producer, {})[node] = None

    def _claim(self, node: NodeState, stored: NodeClaimRow | None, term: Term, author: Author) -> None:
        now = author.now
        seen = (stored.first_seen, max(stored.last_seen, now)) if stored else (now, now)
        claim = NodeClaimRow(node.key, author.producer, *term, *seen, int(author.batch.is_custom))
        self.put_claim(node, author.batch.producer, claim)
        if author.kept is not None:
            author.kept.nodes.add(node.key)

    def as_node(self, node: NodeState) -> Node:
        identity = node.resource_id, node.object_type, node.object_id
        display_name = node.name or node.object_id
        minted = mcon.mint(self._account.uuid, *identity)
        return Node(node.key, minted, *identity, display_name, node.table_type, node.expire_at)

    def standing_claims(self, node: NodeState, now: int) -> list[Claim]:
        return standing((as_claim(row, producer) for producer, row in node.claims.items()), now)

    async def save(self, session: Session) -> None:
        stored = self._by_key.values()
        await session.insert(NodesTable, ("id", "expire_at", *_IDENTITY, *_DESCRIPTION), map(self._new_row, self._new))
        moved = ((node.key, node.expire_at) for node in stored if node.expire_at != node.stored_expiry)
        await session.update(NodesTable, ("id", "expire_at"), moved)
        redescribed = ((node.key, *_description(node)) for node in stored if node.is_redescribed)
        await session.update(NodesTable, ("id", *_DESCRIPTION), redescribed)
        claims = (node.claims[producer] for producer, nodes in self._claimed.items() for node in nodes)
        await session.upsert(NodeClaimsTable, NodeClaimRow._fields, claims)

    def _new_row(self, node: NodeState) -> Row:
        uuid = mcon.node_id(mcon.mint(self._account.uuid, node.resource_id, node.object_type, node.object_id))
        id_key = lookup_keys.id_key(node.object_type, node.object_id)
        identity = self._account.key, node.resource_key, node.object_type, node.object_id, uuid, id_key
        return node.key, node.expire_at, *identity, *_description(node)


def _description(node: NodeState) -> Row:
    keys = lookup_keys.name_key(node.name), lookup_keys.search_text(node.object_id, node.name)
    return node.name, node.table_type, *keys
