"""Pass a parent's fate on to one of its readers, along the reader's column lineage."""

from collections.abc import Callable, Iterator

from lineage_gql.check.dbt.differences import Difference
from lineage_gql.check.dbt.effects import Fate, Parent, all_causes, causes_at
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import Binding, ColumnRole, Severity


def follow(fate: Fate, parent: Parent, lineage: Callable[[], ModelLineage]) -> None:
    """Add to a reader's fate what the parent's does to it. Its SQL is read only where single columns matter."""
    theirs, name = parent.fate, parent.entry.name
    if theirs.lost or (theirs.changed and not theirs.rows):
        _follow_columns(fate, parent, lineage())
    if theirs.gained:
        _follow_gains(fate, parent, lineage())
    if theirs.failing:
        verb = "inlines the ephemeral model" if parent.entry.is_ephemeral else "reads"
        fate.rate(Severity.BREAKING, f"{verb} {name}, which fails", theirs.failing, parent.key)
    if theirs.rows:
        fate.rows |= theirs.rows | all_causes(theirs.changed)
        how = "which breaks" if theirs.breaks else "whose rows may change"
        fate.rate(Severity.AFFECTED, f"derives from {name}, {how}", theirs.rows, parent.key)
    if theirs.untraced:
        fate.untraced |= theirs.untraced
        fate.rate(Severity.POSSIBLE, f"derives from {name}, which may be hit", theirs.untraced, parent.key)


def _follow_columns(fate: Fate, parent: Parent, lineage: ModelLineage) -> None:
    for mapping in _spelled_out(parent, lineage):
        _follow_mapping(fate, parent, mapping)
    if lineage.fault or parent.key in lineage.unread:
        causes = all_causes(parent.fate.lost) | all_causes(parent.fate.changed)
        fate.untraced |= causes
        fate.rate(Severity.POSSIBLE, f"reads {parent.entry.name} with no complete column lineage", causes, parent.key)


def _spelled_out(parent: Parent, lineage: ModelLineage) -> Iterator[ColumnMapping]:
    """Yield the mappings from a parent. A wildcard is repeated for each column that is lost or changed."""
    for mapping in lineage.mappings.get(parent.entry.node_key, ()):
        if not mapping.is_wildcard:
            yield mapping
            continue
        for column in [*parent.fate.lost, *parent.fate.changed]:
            made = column if mapping.destination_column == ANY_COLUMN else mapping.destination_column
            yield mapping._replace(source_column=column, destination_column=made)


def _follow_mapping(fate: Fate, parent: Parent, mapping: ColumnMapping) -> None:
    column = f"{parent.entry.name}.{mapping.source_column.lower()}"
    lost = causes_at(parent.fate.lost, mapping.source_column)
    if lost and mapping.binding in (Binding.NAMED, Binding.FIXED_STAR):
        fate.rate(Severity.BREAKING, f"names {column}", lost, parent.key)
    elif lost and mapping.destination_column and mapping.passes_loss_on:
        fate.take(Difference(ChangeKind.COLUMN_REMOVED, mapping.destination_column), lost)
    causes = lost | causes_at(parent.fate.changed, mapping.source_column)
    if not causes or mapping.role is ColumnRole.NAMED:
        return
    if mapping.destination_column is None:
        fate.rows |= causes
        fate.rate(Severity.AFFECTED, f"chooses rows by {column}", causes, parent.key)
    else:
        fate.changed[mapping.destination_column] |= causes
        fate.rate(Severity.AFFECTED, f"takes values from {column}", causes, parent.key)


def _follow_gains(fate: Fate, parent: Parent, lineage: ModelLineage) -> None:
    """Pass new columns through a * over unknown ones, where comparing two versions of the reader shows nothing."""
    mappings = lineage.mappings.get(parent.entry.node_key, ())
    if any(mapping.is_wildcard and mapping.destination_column == ANY_COLUMN for mapping in mappings):
        for column, causes in parent.fate.gained.items():
            fate.take(Difference(ChangeKind.COLUMN_ADDED, column), causes)
            fate.rate(Severity.AFFECTED, f"gains the column {column} through a *", causes, parent.key)
