"""An account's warehouses and tools, and their names."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from lineage_gql.errors import BadInput, NotFound, within
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Resource
from lineage_gql.model.text import check_name
from lineage_gql.repository.directory import Directory, ResourceRow, add_name
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.reading.snapshot import Snapshot
from lineage_gql.repository.writing.merge import merge_nodes
from lineage_gql.repository.writing.node_set import NodeSet

Transact = Callable[[Callable[[Session], Awaitable[Any]]], Awaitable[Any]]


class Resources:
    def __init__(self, snapshot: Snapshot, transact: Transact) -> None:
        self._snapshot = snapshot
        self._account = snapshot.account
        self._transact = transact

    async def listed(self) -> list[Resource]:
        """By name. One that has no name goes by its UUID."""
        rows = await self._snapshot.fetch(
            "SELECT id, uuid, name, type, created_at, merged_into FROM resources WHERE account_id = :account"
        )
        names = await self._snapshot.fetch("SELECT resource_id, name FROM resource_names WHERE account_id = :account")
        aliases = defaultdict(set)
        for key, name in [*names, *((row[5], row[1]) for row in rows if row[5] and not row[2])]:
            aliases[key].add(name)
        resources = [
            Resource(key, uuid, name or uuid, kind, created_at, tuple(sorted(aliases[key] - {name})))
            for key, uuid, name, kind, created_at, merged_into in rows
            if not merged_into
        ]
        return sorted(resources, key=lambda resource: resource.name)

    async def find(self, ref: ResourceRef) -> ResourceRow | None:
        ref.check(self._snapshot.settings)
        return (await Directory.load(self._snapshot, self._account, [ref])).find(ref)

    async def save(self, ref: ResourceRef, kind: str | None) -> Resource:
        """Make or rename a resource. Its old name stays as an alias."""
        ref.check(self._snapshot.settings)
        if kind is not None:
            check_name(kind, "type", self._snapshot.settings, "max_type_bytes")

        async def save(session: Session) -> int:
            row = await self._register(session, ref)
            if ref.uuid and ref.name:
                await add_name(session, self._account, row.key, ref.name)
            sql = "UPDATE resources SET name = coalesce(:name, name), type = coalesce(:type, type) WHERE id = :key"
            await session.fetch(sql, name=ref.name if ref.uuid else None, type=kind, key=row.key)
            return row.key

        return await self._by_key(await self._transact(save))

    async def alias(self, resource: ResourceRef, alias: ResourceRef) -> Resource:
        """Make the alias mean the resource. Nodes that it already holds are merged in."""
        for field, ref in (("resource", resource), ("alias", alias)):
            if ref == ResourceRef():
                raise BadInput("must not be empty", field)
            with within(field):
                ref.check(self._snapshot.settings)

        async def merge(session: Session) -> int:
            target = await self._register(session, resource)
            other = await self._register(session, alias)
            if other.key != target.key:
                await self._merge(session, other, target)
            return target.key

        return await self._by_key(await self._transact(merge))

    async def _register(self, session: Session, ref: ResourceRef) -> ResourceRow:
        return await (await Directory.load(session, self._account, [ref])).register(session, ref, self._snapshot.now)

    async def _by_key(self, key: int) -> Resource:
        for resource in await self.listed():
            if resource.key == key:
                return resource
        raise NotFound("the resource has just been merged into another")

    async def _merge(self, session: Session, old: ResourceRow, new: ResourceRow) -> None:
        moving = await session.fetch(
            """SELECT id, object_type, object_id, name, table_type FROM nodes
            WHERE account_id = :account AND resource_id = :old AND merged_into IS NULL ORDER BY id""",
            account=self._account.key,
            old=old.key,
        )
        refs = [NodeRef(ResourceRef(uuid=new.uuid), row[1], row[2]) for row in moving]
        namesakes = Counter(ref.object_id for ref in refs)
        nodes = await NodeSet.load(session, self._account, refs, self._snapshot.now)
        # A table and a view that were two stay two.
        targets = [nodes.resolve(ref, exact=namesakes[ref.object_id] > 1) for ref in refs]
        for target, (*_, name, table_type) in zip(targets, moving, strict=True):
            nodes.describe(target, target.name or name, target.table_type or table_type)
        await nodes.assign_keys(session)
        await nodes.save(session)
        await merge_nodes(session, ((row[0], target.key) for row, target in zip(moving, targets, strict=True)))
        for sql in (
            "UPDATE resources SET merged_into = :new WHERE account_id = :account AND :old IN (id, merged_into)",
            "UPDATE resource_names SET resource_id = :new WHERE account_id = :account AND resource_id = :old",
            "UPDATE resources SET type = coalesce(type, (SELECT type FROM resources WHERE id = :old)) WHERE id = :new",
        ):
            await session.fetch(sql, account=self._account.key, old=old.key, new=new.key)
