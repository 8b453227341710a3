"""The phrases that a verdict's formats share."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from lineage_gql.check.verdict import Change, ChangeKind, HitAsset, Verdict
from lineage_gql.cli.output.dashboards import Group, grouped
from lineage_gql.cli.terminal import counted
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import plain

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
    ChangeKind.TAG_REMOVED: ("loses the", "tag"),
    ChangeKind.TEST_REMOVED: ("loses the", "test"),
    ChangeKind.TAGGED_DATA_ADDED: ("gets tagged data", None),
    ChangeKind.UNKNOWN: ("changed in an unknown way", None),
}

REFUSAL_ADVICE = "It cannot run as it is written, so accepting it does not help: mend it."
UNJUDGED_ADVICE = "Something could break there. Mend the cause, or look for yourself and accept the change."


def accept_options(verdict: Verdict) -> list[str]:
    """Write what the command line lacks to let the change pass."""
    return [f"--accept {shlex.quote(plain(name))}" for name in verdict.to_accept]


def accept_lines(verdict: Verdict) -> list[str]:
    """Write the same for a pull request's description, as examples/ci_gate.yml reads it."""
    return [f"lineage-accept: {plain(name)} because ..." for name in verdict.to_accept]


def describe(change: Change, name: Callable[[str], str] = str, prose: Callable[[str], str] = str) -> str:
    """Say what happened to an asset. Names and remarks are written by the given functions."""
    happened, preposition = _PHRASES[change.kind]
    if change.column:
        happened = f"column {name(change.column)} {happened}"
    if not change.detail:
        return happened
    return f"{happened} {preposition} {name(change.detail)}" if preposition else f"{happened}: {prose(change.detail)}"


def by_dashboard(assets: Sequence[HitAsset]) -> Iterator[Group[HitAsset]]:
    return grouped(assets, attrgetter("key"), attrgetter("dashboards"))


def is_empty(verdict: Verdict) -> bool:
    return not (verdict.changes or verdict.assets or verdict.tests or verdict.all_unjudged or verdict.refusals)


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
    if verdict.flows:
        parts.append(f"tagged data goes to {counted(len({flow.place for flow in verdict.flows}), 'new place')}")
    if verdict.refusals:
        parts.append(f"{len(verdict.refusals):,} refused")
    if verdict.unjudged:
        parts.append(f"{len(verdict.unjudged):,} not judged")
    if verdict.truncated:
        parts.append("cut short")
    accepted = [counted(len(verdict.accepted), "change")] if verdict.accepted else []
    accepted += [counted(len(verdict.accepted_files), "file")] if verdict.accepted_files else []
    if accepted:
        parts.append(f"{' and '.join(accepted)} accepted")
    if verdict.warnings:
        parts.append(counted(len(verdict.warnings), "warning"))
    return "; ".join(parts)


def headline(verdict: Verdict, name: Callable[[str], str] = str) -> str:
    """Say the worst that stands, in the order of the exit statuses, so that it never looks safer than they do."""
    if verdict.refusals:
        return "❌ This change would be refused"
    standing = [severity for severity in map(verdict.counts_as, verdict.assets) if severity is not None]
    counts = {"asset": standing.count(Severity.BREAKING), "test": sum(not verdict.accepts(t) for t in verdict.tests)}
    if casualties := " and ".join(counted(count, noun) for noun, count in counts.items() if count):
        return f"❌ This change breaks {'at least ' if verdict.open_unjudged else ''}{casualties}"
    if verdict.fail_on is not None and (reached := sum(severity <= verdict.fail_on for severity in standing)):
        return f"❌ This change reaches `--fail-on {verdict.fail_on.name.lower()}` in {counted(reached, 'asset')}"
    if breaches := verdict.tag_breaches:
        tags = ", ".join(sorted({str(one.detail if isinstance(one, Change) else one.tag) for one in breaches}))
        what = "removes the tag" if all(isinstance(one, Change) for one in breaches) else "newly passes on data tagged"
        return f"❌ This change {what} {name(tags)}"
    if verdict.truncated:
        return "⚠️ The check was cut short, so this change may break something"
    if verdict.open_unjudged:
        is_gate = verdict.fail_on is not None or verdict.fail_on_tags
        return f"{'❌' if is_gate else '⚠️'} Not all was judged, so this change may break something"
    if verdict.unjudged or verdict.tests or any(asset.severity is Severity.BREAKING for asset in verdict.assets):
        return "🟠 What this change is known to break, or was not judged, has been accepted"
    is_doubtful = (
        verdict.warnings
        or any(asset.severity is Severity.POSSIBLE for asset in verdict.assets)
        or any(change.kind is ChangeKind.UNKNOWN for change in verdict.changes)
    )
    if is_doubtful:
        return "⚠️ Nothing is known to break, but not everything could be checked"
    if verdict.flows:
        return "🟡 This change breaks nothing, but sends tagged data somewhere new"
    if any(change.kind in (ChangeKind.TAG_REMOVED, ChangeKind.TEST_REMOVED) for change in verdict.changes):
        return "🟡 This change breaks nothing, but removes a tag or a test"
    if verdict.assets:
        return f"🟡 This change breaks nothing, and affects {counted(len(verdict.assets), 'asset')}"
    return "✅ No model or table changes" if is_empty(verdict) else "✅ This change breaks nothing"
