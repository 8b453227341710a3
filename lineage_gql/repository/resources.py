"""An account's warehouses and tools, and their names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lineage_gql.errors import BadInput, NotFound, within
from lineage_gql.model.batch import Batch, ResourceRef
from lineage_gql.model.entities import Resource
from lineage_gql.model.text import check_name
from lineage_gql.repository.directory import Directory, ResourceRow, add_name
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.writing.aliasing import alias_resource
from lineage_gql.repository.writing.author import stored_producers
from lineage_gql.repository.writing.writer import Transact


class Resources:
    def __init__(self, view: ReadView, transact: Transact) -> None:
        self._view = view
        self._account = view.account
        self._transact = transact

    async def listed(self) -> list[Resource]:
        """By name. One that has no name goes by its UUID."""
        rows = await self._view.fetch(
            """SELECT id, uuid, name, type, created_at, merged_into, coalesce(updated_at, created_at)
            FROM resources WHERE account_id = :account"""
        )
        names = await self._view.fetch("SELECT resource_id, name FROM resource_names WHERE account_id = :account")
        aliases = defaultdict(set)
        for key, name in [*names, *((row[5], row[1]) for row in rows if row[5] and not row[2])]:
            aliases[key].add(name)
        resources = [
            Resource(key, uuid, name or uuid, kind, created_at, updated_at, tuple(sorted(aliases[key] - {name})))
            for key, uuid, name, kind, created_at, merged_into, updated_at in rows
            if not merged_into
        ]
        return sorted(resources, key=lambda resource: resource.name)

    async def find(self, refs: Sequence[ResourceRef]) -> dict[ResourceRef, ResourceRow | None]:
        for ref in refs:
            ref.check(self._view.settings)
        directory = await Directory.load(self._view, self._account, refs)
        return {ref: directory.find(ref) for ref in refs}

    async def save(self, ref: ResourceRef, kind: str | None) -> Resource:
        """Make or rename a resource. Its old name stays as an alias."""
        ref.check(self._view.settings)
        if kind is not None:
            check_name(kind, "type", self._view.settings, "max_type_bytes")

        async def save(session: Session) -> int:
            row = await self._register(session, ref)
            if ref.uuid and ref.name:
                await add_name(session, self._account, row.key, ref.name)
            await session.fetch(
                """UPDATE resources SET name = coalesce(:name, name), type = coalesce(:type, type), updated_at = :now
                WHERE id = :key AND (coalesce(name, '') <> :name OR coalesce(type, '') <> :type)""",
                name=ref.name if ref.uuid else None,
                type=kind,
                now=self._view.now,
                key=row.key,
            )
            return row.key

        return await self._by_key(await self._transact(save))

    async def learn_types(self, types: Mapping[str, str]) -> None:
        """Record the type of each resource, by UUID, that has none yet."""
        typed = {resource.uuid for resource in await self.listed() if resource.type} if types else set()
        for uuid in types.keys() - typed:
            await self.save(ResourceRef(uuid), types[uuid])

    async def alias(self, resource: ResourceRef, alias: ResourceRef) -> Resource:
        """Make the alias mean the resource. Nodes that it already holds are merged in."""
        for field, ref in (("resource", resource), ("alias", alias)):
            if ref == ResourceRef():
                raise BadInput("must not be empty", field)
            with within(field):
                ref.check(self._view.settings)

        async def merge(session: Session) -> int:
            target = await self._register(session, resource)
            await alias_resource(session, self._account, target, alias, self._view.now)
            return target.key

        return await self._by_key(await self._transact(merge))

    async def with_stored_producers(self, batches: Sequence[Batch]) -> Sequence[Batch]:
        """A snapshot stays one producer's, by whichever of its names its resource is given."""
        if not any(batch.scope for batch in batches):
            return batches
        spellings = {
            name: (r.name, r.uuid, *r.aliases) for r in await self.listed() for name in (r.name, r.uuid, *r.aliases)
        }
        choices = [
            _producer_names(batch, spellings.get(batch.scope.label, ()) if batch.scope else ()) for batch in batches
        ]
        stored = await stored_producers(self._view, self._account, {name for names in choices for name in names})
        resolved = []
        for batch, names in zip(batches, choices, strict=True):
            producer, *superseded = [name for name in dict.fromkeys(names) if name in stored] or [batch.producer]
            resolved.append(replace(batch, producer=producer))
            # It was imported under two names before they became one, and this snapshot stands for both.
            resolved += [Batch(name, replace=True) for name in superseded if batch.replace]
        return resolved

    async def _register(self, session: Session, ref: ResourceRef) -> ResourceRow:
        return await (await Directory.load(session, self._account, [ref])).register(session, ref, self._view.now)

    async def _by_key(self, key: int) -> Resource:
        for resource in await self.listed():
            if resource.key == key:
                return resource
        raise NotFound("the resource has just been merged into another")


def _producer_names(batch: Batch, spellings: Sequence[str]) -> list[str]:
    label = batch.scope.label if batch.scope else ""
    return [batch.producer, *(batch.producer.replace(f":{label}:", f":{other}:", 1) for other in spellings)]
