"""Which new model of the head is a removed one of the base under another name."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from lineage_gql.check.dbt.versions import PullRequest, is_built
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definition, Definitions


def pair_renamed(pr: PullRequest, in_order: Sequence[Entry]) -> None:
    """Give each new entry the removed one that had its relation, its very logic, or its readers and most columns."""
    new = [entry for entry in in_order if is_built(entry) and pr.old(entry) is None]
    if not (new and pr.removed):
        return
    by_relation = {old.relation: old for old in pr.removed.values() if old.relation}
    for entry in new:
        if (relation := pr.relation(entry)) in by_relation:
            pr.pair(entry, by_relation.pop(relation))

    by_mark: dict[Hashable, list[Entry]] = defaultdict(list)
    for old in reversed(pr.removed.values()):
        for mark in _marks(old, pr.base.definitions):
            by_mark[mark].append(old)
    removed_parents = _removed_parents_by_new_model(pr)
    # Parents come first, since a model's logic is that of the removed one only once its parents are paired.
    for entry in new:
        if pr.removed and pr.old(entry) is None:
            former = _identical_model(pr, entry, by_mark) or _replaced_model(
                pr, entry, removed_parents[entry.unique_id]
            )
            if former:
                pr.pair(entry, former)
    pr.head.definitions.known.clear()  # they were read before any column's former name was known


def _marks(entry: Entry, definitions: Definitions) -> Iterator[Hashable]:
    """Yield what an entry shares only with one that has the same content or logic."""
    if entry.content_digest:
        yield entry.content_digest
    if entry.has_sql and (definition := definitions.of(entry)).rows:
        yield definition.rows, _columns(definition)


def _columns(definition: Definition) -> frozenset[tuple[str, str | None]]:
    return frozenset((column.name, column.digest) for column in definition.columns)


def _identical_model(pr: PullRequest, entry: Entry, by_mark: dict[Hashable, list[Entry]]) -> Entry | None:
    for mark in _marks(entry, pr.head.definitions):
        while by_mark[mark]:
            if (old := by_mark[mark].pop()).unique_id in pr.removed:
                return old
    return None


def _removed_parents_by_new_model(pr: PullRequest) -> dict[str, list[str]]:
    """Return, for each entry, the removed ones that its readers read in the base. It may have replaced one."""
    removed_parents: dict[str, list[str]] = defaultdict(list)
    for reader in pr.head.entries.values():
        if old := pr.old(reader):
            removed = [key for key in old.depends_on.nodes if key in pr.removed]
            for key in reader.depends_on.nodes if removed else ():
                removed_parents[key] += removed
    return removed_parents


def _replaced_model(pr: PullRequest, entry: Entry, removed_parents: Sequence[str]) -> Entry | None:
    """Return a removed model whose readers the entry took over, if the two compute most of their columns alike."""
    for old in filter(None, map(pr.removed.get, removed_parents)):
        if old.has_sql and entry.has_sql:
            before, after = _columns(pr.base.definitions.of(old)), _columns(pr.after(entry))
            if 2 * len(before & after) > max(len(before), len(after)):
                return old
    return None
