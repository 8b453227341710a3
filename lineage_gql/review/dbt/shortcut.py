"""Spare a check the parsing of readers that a change to some columns cannot reach. A shared table has thousands."""

from lineage_gql.ingest.dbt import building
from lineage_gql.ingest.dbt.artifacts import Entry
from lineage_gql.review.dbt import edits
from lineage_gql.review.dbt.comparison import Comparison
from lineage_gql.review.dbt.judging import Parent


def passes_by(comparison: Comparison, parent: Parent, reader: Entry) -> bool:
    """Say whether the reader uses only the columns that it names, as the last import found, and none that changes."""
    fate, old = parent.fate, comparison.old(reader)
    if fate.gone or fate.failing or fate.rows or fate.untraced or not (old and comparison.old(parent.entry)):
        return False
    if parent.entry.unique_id not in comparison.base.read_by_name.get(old.unique_id, ()):
        return False
    before, after = comparison.before(parent.entry).names, comparison.after(parent.entry).names
    if before is None or after is None:
        return False
    gained = set(after) - set(before)
    text = " ".join([(reader.compiled_code or "").lower(), *building.named_in_settings(reader)])
    if any(column.lower() in text for column in (*gained, *fate.lost, *fate.changed, *fate.retyped)):
        return False
    # One column that it neither names nor uses shows that no * of its takes up whatever else the parent has.
    may_take_up_more = "natural" in text or all(column in text for column in before)
    return not (fate.reshaped and may_take_up_more) and not edits.is_rewritten(comparison, old, reader)
