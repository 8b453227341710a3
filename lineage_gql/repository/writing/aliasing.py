"""Give a resource a further name, merging in whatever that name already holds."""

from collections import Counter

from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Account
from lineage_gql.repository.directory import Directory, ResourceRow, add_name
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.writing.merge import merge_nodes
from lineage_gql.repository.writing.node_set import NodeSet


async def alias_resource(session: Session, account: Account, target: ResourceRow, alias: ResourceRef, now: int) -> None:
    directory = await Directory.load(session, account, [alias])
    if alias.name and not directory.find(alias):
        await add_name(session, account, target.key, alias.name)
        return
    other = await directory.register(session, alias, now)
    if other.key == target.key:
        return
    await _move_nodes(session, account, other, target, now)
    for sql in (
        "UPDATE resources SET merged_into = :new WHERE account_id = :account AND :old IN (id, merged_into)",
        "UPDATE resource_names SET resource_id = :new WHERE account_id = :account AND resource_id = :old",
        """UPDATE resources SET type = coalesce(type, (SELECT type FROM resources WHERE id = :old)), updated_at = :now
            WHERE id = :new""",
    ):
        await session.fetch(sql, account=account.key, old=other.key, new=target.key, now=now)


async def _move_nodes(session: Session, account: Account, old: ResourceRow, new: ResourceRow, now: int) -> None:
    moving = await session.fetch(
        """SELECT id, object_type, object_id, name, table_type FROM nodes
        WHERE account_id = :account AND resource_id = :old AND merged_into IS NULL ORDER BY id""",
        account=account.key,
        old=old.key,
    )
    refs = [NodeRef(ResourceRef(uuid=new.uuid), row[1], row[2]) for row in moving]
    namesakes = Counter(ref.object_id for ref in refs)
    nodes = await NodeSet.load(session, account, refs, now)
    # A table and a view that were two stay two.
    targets = [nodes.resolve(ref, exact=namesakes[ref.object_id] > 1) for ref in refs]
    for target, (_, object_type, _, name, table_type) in zip(targets, moving, strict=True):
        is_view = object_type == "view" != target.object_type
        nodes.describe(target, target.name or name, target.table_type or table_type or ("view" if is_view else None))
    await nodes.assign_keys(session)
    await nodes.save(session)
    await merge_nodes(session, ((row[0], target.key) for row, target in zip(moving, targets, strict=True)))
