"""The phrases that a verdict's formats share."""

from collections import Counter
from collections.abc import Callable

from lineage_gql.check.verdict import Change, ChangeKind, Verdict
from lineage_gql.cli.terminal import counted
from lineage_gql.model.kinds import Severity

# What happened, and the words that bring in a detail which is a name or a type. Any other detail is a remark.
_PHRASES = {
    ChangeKind.ADDED: ("added", None),
    ChangeKind.REMOVED: ("removed", None),
    ChangeKind.RENAMED: ("renamed", "to"),
    ChangeKind.MOVED: ("moved", "to"),
    ChangeKind.MATERIALIZATION_CHANGED: ("materialization changed", "to"),
    ChangeKind.COLUMN_ADDED: ("added", None),
    ChangeKind.COLUMN_REMOVED: ("removed", None),
    ChangeKind.COLUMN_RENAMED: ("renamed", "to"),
    ChangeKind.COLUMN_RETYPED: ("retyped", "to"),
    ChangeKind.COLUMN_LOGIC_CHANGED: ("computed differently", None),
    ChangeKind.COLUMNS_REORDERED: ("columns reordered", None),
    ChangeKind.ROW_LOGIC_CHANGED: ("row logic changed", None),
    ChangeKind.WHOLLY_CHANGED: ("wholly changed", None),
    ChangeKind.UNKNOWN: ("changed in an unknown way", None),
}


def describe(change: Change, name: Callable[[str], str] = str, prose: Callable[[str], str] = str) -> str:
    """Say what happened to an asset. Names and remarks are written by the given functions."""
    happened, preposition = _PHRASES[change.kind]
    if change.column:
        happened = f"column {name(change.column)} {happened}"
    if not change.detail:
        return happened
    return f"{happened} {preposition} {name(change.detail)}" if preposition else f"{happened}: {prose(change.detail)}"


def is_empty(verdict: Verdict) -> bool:
    return not (verdict.changes or verdict.assets or verdict.tests or verdict.truncated)


def summary(verdict: Verdict) -> str:
    """Count all that was found, in one line."""
    counts = Counter(asset.severity for asset in verdict.assets)
    hit = [
        f"{counts[severity]:,} {severity.name.lower()}"
        for severity in Severity
        if counts[severity] or severity is not Severity.POSSIBLE
    ]
    parts = ["No change found" if is_empty(verdict) else f"{counted(len(verdict.changes), 'change')}: {', '.join(hit)}"]
    if verdict.tests:
        parts.append(f"{counted(len(verdict.tests), 'test')} would fail to run")
    if verdict.truncated:
        parts.append("cut short")
    if warnings := verdict.all_warnings:
        parts.append(counted(len(warnings), "warning"))
    return "; ".join(parts)
