"""Judge every entry of the head, each after those that it reads."""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from lineage_gql.check.dbt import reads, takeovers
from lineage_gql.check.dbt.comparison import Comparison
from lineage_gql.check.dbt.effects import Fate, Parent
from lineage_gql.check.dbt.judging import Judge
from lineage_gql.check.dbt.renames import pair_renamed
from lineage_gql.check.dbt.shortcut import passes_by
from lineage_gql.check.dbt.versions import Artifacts, Version
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.artifacts import Entry


def compare(base: Version, head: Artifacts) -> Comparison:
    """Return the two versions side by side, with the fate of each entry that the difference reaches."""
    comparison = Comparison(base, head)
    by_name = reads.declared_reads(comparison)
    _judge_all(comparison, by_name)
    # Which names are worth looking for in the SQL is known only once the fates are, so a find means a second walk.
    while found := list(reads.undeclared_reads(comparison, by_name)):
        for reader, table in found:
            by_name.setdefault(reader, []).append(table)
        comparison = Comparison(base, head)
        _judge_all(comparison, by_name)
    return comparison


def _judge_all(comparison: Comparison, by_name: reads.ByName) -> None:
    entries = comparison.head.entries
    parents = {key: [*entry.depends_on.nodes, *by_name.get(key, ())] for key, entry in entries.items()}
    pair_renamed(comparison, _in_order(comparison, parents))
    # What still asks for a renamed model by its old name comes after it too.
    parents = {key: list(dict.fromkeys(map(comparison.head_key, keys))) for key, keys in parents.items()}
    comparison.in_order = _in_order(comparison, parents)

    for key, old in comparison.removed.items():
        change = comparison.change(old, ChangeKind.REMOVED)
        comparison.fates[key] = Fate(own=[change], gone={change})
    for entry in comparison.in_order:
        met = _touched_parents(comparison, entry, parents[entry.unique_id])
        touched = [parent for parent in met if not passes_by(comparison, parent, entry)]
        if entry.resource_type == "source" and touched:
            comparison.fates[entry.unique_id] = _fate_of_source(comparison, entry, touched[0])
        elif fate := Judge(comparison, entry, touched).fate():
            comparison.fates[entry.unique_id] = fate


def _in_order(comparison: Comparison, parents: dict[str, list[str]]) -> list[Entry]:
    """Return the head's entries, each after its parents. A ring is cut, since one must not upset the whole order."""
    entries, waits_for = comparison.head.entries, {key: dict.fromkeys(keys) for key, keys in parents.items()}

    def weakness(link: tuple[str, str]) -> tuple[bool, bool]:
        """Rank first a model's look at its own table through a source, and then a read without ref()."""
        parent, reader = link
        return entries[parent].resource_type == "source", parent not in entries[reader].depends_on.nodes

    while True:
        try:
            return [entries[key] for key in TopologicalSorter(waits_for).static_order() if key in entries]
        except CycleError as error:
            _, ring = error.args
            parent, reader = max(pairwise(ring), key=weakness)
            del waits_for[reader][parent]


def _touched_parents(comparison: Comparison, reader: Entry, keys: list[str]) -> Iterator[Parent]:
    for key in keys:
        if fate := comparison.fates.get(key):
            parent = comparison.entry(key)
            if _follows(comparison, reader, parent):
                yield Parent(parent, fate, follows_it=True)
            elif reader.resource_type == "exposure":
                yield Parent(parent, takeovers.fate_of_old_table(comparison, parent), follows_it=False)
            else:
                yield Parent(parent, takeovers.fate_of_new_table(comparison, parent), follows_it=False)


def _follows(comparison: Comparison, reader: Entry, parent: Entry) -> bool:
    """Say whether a reader finds its parent wherever that moves, as ref() does."""
    if parent.unique_id in comparison.removed or parent.unique_id not in reader.depends_on.nodes:
        return False
    if reader.resource_type != "exposure":
        return True
    # A dashboard that read the table before has the table's name written into it.
    old_reader, old_parent = comparison.old(reader), comparison.old(parent)
    return not (old_reader and old_parent and old_parent.unique_id in old_reader.depends_on.nodes)


def _fate_of_source(comparison: Comparison, source: Entry, table: Parent) -> Fate:
    """Give a source the fate and the columns of the project's own table that it names."""
    is_removed = table.entry.unique_id in comparison.removed
    if is_removed or (table.fate.gone and comparison.relation(source) != comparison.relation(table.entry)):
        return Fate(failing=table.fate.gone)
    if table.fate.reshaped:
        comparison.head.definitions.known[source.unique_id] = comparison.after(table.entry)
    return replace(table.fate, own=[], rating=None, gone=set())
