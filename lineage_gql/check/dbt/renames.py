"""Which new model of the head is a removed one of the base under another name."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from lineage_gql.check.dbt.comparison import Comparison, is_built
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definition, Definitions


def pair_renamed(comparison: Comparison, in_order: Sequence[Entry]) -> None:
    """Give each new entry the removed one that had its relation, its very logic, or its readers and most columns."""
    new = [entry for entry in in_order if is_built(entry) and comparison.old(entry) is None]
    if not (new and comparison.removed):
        return
    by_relation = {old.relation: old for old in comparison.removed.values() if old.relation}
    for entry in new:
        if (relation := comparison.relation(entry)) in by_relation:
            comparison.pair(entry, by_relation.pop(relation))

    by_mark: dict[Hashable, list[Entry]] = defaultdict(list)
    for old in reversed(comparison.removed.values()):
        for mark in _marks(old, comparison.base.definitions):
            by_mark[mark].append(old)
    let_go = _let_go_for(comparison)
    # Parents come first, since a model's logic is that of the removed one only once its parents are paired.
    for entry in new:
        if comparison.removed and comparison.old(entry) is None:
            former = _twin(comparison, entry, by_mark) or _forerunner(comparison, entry, let_go[entry.unique_id])
            if former:
                comparison.pair(entry, former)
    comparison.head.definitions.known.clear()  # they were read before any column's former name was known


def _marks(entry: Entry, definitions: Definitions) -> Iterator[Hashable]:
    """Yield what an entry shares only with one that has the same content or logic."""
    if entry.content_digest:
        yield entry.content_digest
    if entry.has_sql and (definition := definitions.of(entry)).rows:
        yield definition.rows, _columns(definition)


def _columns(definition: Definition) -> frozenset[tuple[str, str | None]]:
    return frozenset((column.name, column.digest) for column in definition.columns)


def _twin(comparison: Comparison, entry: Entry, by_mark: dict[Hashable, list[Entry]]) -> Entry | None:
    for mark in _marks(entry, comparison.head.definitions):
        while by_mark[mark]:
            if (old := by_mark[mark].pop()).unique_id in comparison.removed:
                return old
    return None


def _let_go_for(comparison: Comparison) -> dict[str, list[str]]:
    """Return, for each new entry, the removed ones that its readers read in the base."""
    let_go: dict[str, list[str]] = defaultdict(list)
    for reader in comparison.head.entries.values():
        if old := comparison.old(reader):
            removed = [key for key in old.depends_on.nodes if key in comparison.removed]
            for key in reader.depends_on.nodes if removed else ():
                let_go[key] += removed
    return let_go


def _forerunner(comparison: Comparison, entry: Entry, let_go: Sequence[str]) -> Entry | None:
    """Return a removed model whose readers the entry took over, if the two compute most of their columns alike."""
    for old in filter(None, map(comparison.removed.get, let_go)):
        if old.has_sql and entry.has_sql:
            before, after = _columns(comparison.base.definitions.of(old)), _columns(comparison.after(entry))
            if 2 * len(before & after) > max(len(before), len(after)):
                return old
    return None
