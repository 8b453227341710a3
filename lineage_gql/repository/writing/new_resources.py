"""Warn of a new resource that looks like a mistake for one that is there."""

import difflib
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from lineage_gql.errors import quoted
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.repository.directory import ResourceRow
from lineage_gql.repository.layout import unindexed
from lineage_gql.repository.reading.visible import live_unindexed
from lineage_gql.repository.writing.steps import Work
from lineage_gql.repository.writing.working_copy import WorkingCopy
from lineage_gql.threads import in_thread

_LEAST_LIKENESS = 0.75  # as of `prdo` and `prod`
_MOST_RESOURCES_JUDGED = 10
_MOST_TABLES_COMPARED = 1000
_LONGEST_COMPARED = 200
_NAMESAKES = f"""SELECT n.resource_id FROM nodes n
    WHERE n.object_id IN :ids AND {unindexed("n.account_id")} = :account AND {live_unindexed("n")}"""


async def warn_of_new_resources(copy: WorkingCopy, works: Sequence[Work]) -> None:
    """Add the warnings to the answer of each request that names such a resource. Its nodes are not saved yet."""
    new = copy.nodes.new_resources
    if not new:
        return
    sql = """SELECT id, coalesce(name, uuid) FROM resources
        WHERE account_id = :account AND merged_into IS NULL AND removed_at IS NULL"""
    others = dict(map(tuple, await copy.session.fetch(sql, account=copy.account.key)))
    for resource in new:
        del others[resource.key]
    for resource in new[:_MOST_RESOURCES_JUDGED] if others else ():
        if doubt := await _repeats_tables(copy, resource, others) or await _has_near_name(resource, others):
            name = resource.name or resource.uuid
            undo = shlex.join(["lineage-gql", "resources", "remove", name])
            warning = f"the resource {quoted(name)} is new, and {doubt}. If that is a mistake: {undo}"
            for work in works:
                if warning not in work.written.warnings and any(
                    n.resource_key == resource.key for n in work.ends.values()
                ):
                    work.written.warnings.append(warning)


async def _repeats_tables(copy: WorkingCopy, resource: ResourceRow, others: dict[int, str]) -> str | None:
    tables = (n for n in copy.nodes.all() if n.resource_key == resource.key and n.object_type in RELATION_TYPES)
    ids = [table.object_id for table in islice(tables, _MOST_TABLES_COMPARED)]
    rows = await copy.session.fetch(_NAMESAKES, ids=ids, account=copy.account.key, now=copy.now) if ids else ()
    for key, count in Counter(key for (key,) in rows if key in others).most_common(1):
        if count * 2 >= len(ids):
            return f"repeats {count:,} of the tables of {quoted(others[key])}"
    return None


async def _has_near_name(resource: ResourceRow, others: dict[int, str]) -> str | None:
    if not resource.name:
        return None
    by_lower = {name.lower()[:_LONGEST_COMPARED]: name for name in others.values()}
    name = resource.name.lower()[:_LONGEST_COMPARED]
    near = await in_thread(difflib.get_close_matches, name, by_lower, 1, _LEAST_LIKENESS)
    return f"its name is close to {quoted(by_lower[near[0]])}" if near else None
