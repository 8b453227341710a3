"""Tell a change of meaning, which history keeps, from a renewal, which only moves times."""

from lineage_gql.model.facts import without_analysis
from lineage_gql.model.kinds import FactKind
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.rows import EdgeRow, FactRow, GraphRow, NodeClaimRow, NodeRow


def changes_meaning(old: GraphRow | None, new: GraphRow | None, now: int) -> bool:
    """Say whether a read of some moment could tell the two versions of a row apart, other than by their times."""
    if isinstance(row := old or new, FactRow) and row.kind == FactKind.RUNS:
        return False  # only writes read it, and every run alters it
    if isinstance(old, FactRow) and isinstance(new, FactRow) and old.kind == FactKind.DEFINITION:
        return old._replace(value=without_analysis(old.value)) != new._replace(value=without_analysis(new.value))
    if isinstance(old, NodeClaimRow | EdgeRow) and isinstance(new, NodeClaimRow | EdgeRow):
        return old.meaning != new.meaning or not (old.term == new.term or (is_live(old, now) and is_live(new, now)))
    if isinstance(old, NodeRow) and isinstance(new, NodeRow) and is_live(old, now) and is_live(new, now):
        return old._replace(expire_at=new.expire_at) != new
    return old != new
