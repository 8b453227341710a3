"""A relation that passes from one model to another, as an alias does to a model's next version.

Whoever reads it by its name still finds a table there, with the other model's rows and columns.
"""

from lineage_gql.check.dbt.comparison import Comparison
from lineage_gql.check.dbt.differences import Difference
from lineage_gql.check.dbt.effects import Fate
from lineage_gql.check.verdict import Change, ChangeKind
from lineage_gql.importers.dbt.artifacts import Entry


def fate_of_old_table(comparison: Comparison, entry: Entry) -> Fate:
    """Return what becomes of the relation that an entry had in the base."""
    fate, old = comparison.fates[entry.unique_id], comparison.in_base(entry)
    if fate.gone and old and (heir := comparison.head_builders.get(old.relation)):
        return _taken_over(comparison, old, heir, fate.own)
    return fate


def fate_of_new_table(comparison: Comparison, entry: Entry) -> Fate:
    """Return what becomes of the relation that an entry has in the head."""
    fate, old = comparison.fates[entry.unique_id], comparison.base_builders.get(comparison.relation(entry))
    if fate.own and old and old is not comparison.in_base(entry):
        return _taken_over(comparison, old, entry, fate.own)
    return fate


def _taken_over(comparison: Comparison, old: Entry, heir: Entry, causes: list[Change]) -> Fate:
    fate = Fate(rows=set(causes))
    before, after = comparison.base.definitions.of(old).names, comparison.after(heir).names
    if before is None or after is None:
        fate.gone = set(causes)  # nothing shows that it can stand in for the old one
    else:
        for name in sorted({*before} - {*after}):
            fate.take(Difference(ChangeKind.COLUMN_REMOVED, name), causes)
    return fate
