"""Give a resource a further name, merging in whatever that name already holds."""

from collections import Counter
from typing import NamedTuple

from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Account
from lineage_gql.repository.directory import Directory, ResourceRow, add_name
from lineage_gql.repository.writing.merge import merge_nodes
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.working_copy import WorkingCopy


class _MovingNode(NamedTuple):
    id: int
    object_type: str
    object_id: str
    name: str | None
    table_type: str | None


async def alias_resource(
    session: Transaction, account: Account, target: ResourceRow, alias: ResourceRef, now: int
) -> None:
    directory = await Directory.load(session, account, [alias])
    found = directory.find(alias)
    if alias.name and (found is None or found.removed_at):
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


async def _move_nodes(session: Transaction, account: Account, old: ResourceRow, new: ResourceRow, now: int) -> None:
    """Merge each node of the old resource into its namesake in the new one, which is made if it is missing."""
    sql = f"""SELECT {", ".join(_MovingNode._fields)} FROM nodes
        WHERE account_id = :account AND resource_id = :old AND merged_into IS NULL ORDER BY id"""
    moving = list(map(_MovingNode._make, await session.fetch(sql, account=account.key, old=old.key)))
    refs = [NodeRef(ResourceRef(uuid=new.uuid), node.object_type, node.object_id) for node in moving]
    namesakes = Counter(ref.object_id for ref in refs)
    copy = WorkingCopy(session, account, now)
    await copy.nodes.load_refs(session, refs)
    # A table and a view that were two stay two.
    targets = [copy.nodes.resolve(ref, exact=namesakes[ref.object_id] > 1) for ref in refs]
    for node, target in zip(moving, targets, strict=True):
        implied_type = "view" if node.object_type == "view" and target.object_type != "view" else None
        target.describe(target.name or node.name, target.table_type or node.table_type or implied_type)
    await copy.nodes.assign_keys(session)
    await copy.save()
    pairs = [(node.id, target.key) for node, target in zip(moving, targets, strict=True)]
    await merge_nodes(session, account, pairs, now)
