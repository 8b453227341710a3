"""Spare a check the parsing of readers that a change to some columns cannot reach. A shared table has thousands."""

from lineage_gql.check.dbt import edits
from lineage_gql.check.dbt.comparison import Comparison
from lineage_gql.check.dbt.effects import Parent
from lineage_gql.graph.vocabulary import overlap
from lineage_gql.importers.dbt.artifacts import Entry


def passes_by(comparison: Comparison, parent: Parent, reader: Entry) -> bool:
    """Say whether the reader uses only the columns that it names, as the last import found, and none that changes."""
    fate, old = parent.fate, comparison.old(reader)
    if fate.gone or fate.failing or fate.rows or fate.untraced or not (old and comparison.old(parent.entry)):
        return False
    named = comparison.base.named_columns.get(old.unique_id, {}).get(parent.entry.unique_id)
    if not named or any(
        overlap(name, column) for column in (*fate.lost, *fate.changed, *fate.retyped) for name in named
    ):
        return False
    before, after = comparison.before(parent.entry).names, comparison.after(parent.entry).names
    if before is None or after is None:
        return False
    sql = (reader.compiled_code or "").lower()
    # One column that it does not use shows that no * of its takes up whatever else the parent has.
    may_take_up_more = set(before) <= set(named) or "natural" in sql
    may_meet_new_name = any(column in sql for column in set(after) - set(before))
    if fate.reshaped and (may_take_up_more or may_meet_new_name):
        return False
    return not edits.is_rewritten(comparison, old, reader)
