"""What a check finds: the changes, and what they hit."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from lineage_gql.model.kinds import ChangeType, FlowKind, Severity

_CUT_SHORT = "the answer is cut short, so more may be hit than it lists"
# Thousands of changes may each cause thousands of assets, so the assets share a number of causes out.
_MOST_CAUSES_IN_ALL = 100_000
_FEWEST_CAUSES_EACH = 10
# dbt has no quoting for its operators, so each gives way to the wildcard for one character.
_OPERATOR = re.compile(r"[\s,:@+*\[\]/\\\x00-\x1f\x7f]|^-")


FLOW_PHRASES = {
    FlowKind.COPY: "gets a copy of",
    FlowKind.EXPRESSION: "is computed from",
    FlowKind.READ: "reads",
    FlowKind.HASH: "gets a hash of",
    FlowKind.UNTRACED: "may get",
    FlowKind.COUNT: "gets a count of",
}


class ChangeKind(StrEnum):
    """Scripts read these names."""

    ADDED = "ADDED"
    REMOVED = "REMOVED"
    RENAMED = "RENAMED"
    MOVED = "MOVED"  # to another relation
    MATERIALIZATION_CHANGED = "MATERIALIZATION_CHANGED"
    COLUMN_ADDED = "COLUMN_ADDED"
    COLUMN_REMOVED = "COLUMN_REMOVED"
    COLUMN_RENAMED = "COLUMN_RENAMED"
    COLUMN_RETYPED = "COLUMN_RETYPED"
    COLUMN_LOGIC_CHANGED = "COLUMN_LOGIC_CHANGED"
    COLUMNS_REORDERED = "COLUMNS_REORDERED"  # only where something depends on the order
    ROW_LOGIC_CHANGED = "ROW_LOGIC_CHANGED"
    WHOLLY_CHANGED = "WHOLLY_CHANGED"
    TAG_REMOVED = "TAG_REMOVED"
    TEST_REMOVED = "TEST_REMOVED"
    TAGGED_DATA_ADDED = "TAGGED_DATA_ADDED"  # only where no other change accounts for it
    UNKNOWN = "UNKNOWN"  # it changed, in a way that cannot be compared


class Change(NamedTuple):
    asset: str  # its objectId, as it was before the change
    name: str  # as people call it: a model's name, or a table's dotted one
    kind: ChangeKind
    column: str | None = None  # as it was called before the change
    detail: str | None = None  # the new name or type, or why it cannot be compared
    file: str | None = None


class HitAsset(NamedTuple):
    object_id: str
    object_type: str
    display_name: str
    name: str  # as people call it
    severity: Severity
    reason: str
    changes: Sequence[Change]  # that cause it
    owners: Sequence[str] = ()
    columns: Sequence[str] = ()  # that change or go
    file: str | None = None
    through: str | None = None  # the objectId of the asset before it on its route, if any
    mcon: str | None = None  # where the stored graph has it
    milder: Mapping[Change, Severity] = MappingProxyType({})  # the causes that alone would hit it less badly
    url: str | None = None  # its page in its BI tool
    dashboards: Sequence[str] = ()  # the keys of the hit ones that show this chart

    @property
    def key(self) -> str:
        return self.mcon or self.object_id

    def severity_from(self, change: Change) -> Severity:
        """Return how badly one of its causes hits it."""
        return max(self.severity, self.milder.get(change, self.severity))


class FailingTest(NamedTuple):
    unique_id: str
    name: str
    kind: str
    reason: str
    asset: str  # the objectId of what it reads
    owners: Sequence[str] = ()
    file: str | None = None
    changes: Sequence[Change] = ()  # that cause it


class Obstacle(NamedTuple):
    """Something that stops a gate and is no hit asset: what was not judged, or what the engine would refuse."""

    reason: str  # a clause that names its subject and says why, and what to do if anything helps
    changes: Sequence[Change] = ()  # that it concerns, each also in `Verdict.changes`. --accept goes by them
    file: str | None = None


class NewFlow(NamedTuple):
    """A place that a tagged column's data reaches, and did not before."""

    tag: str
    origin: str  # the tagged column, as `table.column`
    asset: str  # its objectId
    name: str
    column: str | None
    kind: FlowKind
    changes: Sequence[Change]  # that cause it
    owners: Sequence[str] = ()
    file: str | None = None

    @property
    def place(self) -> str:
        return f"{self.name}.{self.column}" if self.column else self.name

    @property
    def summary(self) -> str:
        return f"{self.place} {FLOW_PHRASES[self.kind]} {self.origin}, which is tagged {self.tag}"


class Question(NamedTuple):
    """What happens to one asset, to ask a stored graph about."""

    asset: str  # anything that the graph finds an asset by
    change_type: ChangeType
    columns: Sequence[str] | None  # None: the asset as a whole
    changes: Sequence[Change]  # that bring it about


class RebuildStep(NamedTuple):
    """One `dbt build`."""

    names: Sequence[str]
    is_full_refresh: bool = False


@dataclass
class Verdict:
    changes: list[Change] = field(default_factory=list)
    assets: list[HitAsset] = field(default_factory=list)  # worst first
    tests: list[FailingTest] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    truncated: bool = False
    rebuild: list[str] = field(default_factory=list)  # the names of the dbt models, seeds and snapshots to build
    full_refresh: list[str] = field(default_factory=list)  # those of them that need one
    rebuild_steps: list[RebuildStep] = field(default_factory=list)  # by default, one plain build of them all
    unjudged: list[Obstacle] = field(default_factory=list)  # something could break there: exit 2
    refusals: list[Obstacle] = field(default_factory=list)  # the change itself cannot run: exit 1
    flows: list[NewFlow] = field(default_factory=list)
    fail_on_tags: Sequence[str] = ()  # in lower case
    # The gate, which `acceptance.at_the_gate` fills in.
    fail_on: Severity | None = None
    accepted: set[Change] = field(default_factory=set)
    accepted_files: set[str] = field(default_factory=set)
    to_accept: list[str] = field(default_factory=list)  # the names that --accept still lacks
    url: str | None = None  # of its page in the explorer, once it is published

    @property
    def all_unjudged(self) -> list[Obstacle]:
        return [Obstacle(_CUT_SHORT), *self.unjudged] if self.truncated else self.unjudged

    @property
    def open_unjudged(self) -> list[Obstacle]:
        return [entry for entry in self.all_unjudged if not self.accepts(entry)]

    @property
    def all_warnings(self) -> list[str]:
        """Return the warnings with all else that stops a gate, for readers that have one list for them."""
        refused = [f"would be refused: {entry.reason}" for entry in self.refusals]
        unjudged = [f"not judged{self.mark(entry)}: {entry.reason}" for entry in self.all_unjudged]
        return [*refused, *unjudged, *self.warnings]

    @property
    def severities(self) -> set[Severity]:
        """Return the ratings that a gate goes by. A test that would fail to run is broken, as is a refused change."""
        found = {severity for severity in map(self.counts_as, self.assets) if severity is not None}
        is_broken = self.refusals or not all(map(self.accepts, self.tests))
        return found | {Severity.BREAKING} if is_broken else found

    @property
    def tag_breaches(self) -> list[NewFlow | Change]:
        """Return what fails the gate for a chosen tag. A hash can still tell people apart, so only a count passes."""
        flows = [flow for flow in self.flows if flow.kind not in (FlowKind.UNTRACED, FlowKind.COUNT)]
        found: list[NewFlow | Change] = [f for f in flows if f.tag in self.fail_on_tags and not self.accepts(f)]
        removals = [change for change in self.changes if change.kind is ChangeKind.TAG_REMOVED]
        return found + [one for one in removals if one.detail in self.fail_on_tags and one not in self.accepted]

    def counts_as(self, asset: HitAsset) -> Severity | None:
        """Return how badly the changes that are not accepted hit an asset, if they do."""
        if self.accepted and any(asset.severity_from(change) is asset.severity for change in asset.changes):
            return min((asset.severity_from(c) for c in asset.changes if c not in self.accepted), default=None)
        return asset.severity

    def accepts(self, found: HitAsset | FailingTest | Obstacle | NewFlow) -> bool:
        """Say whether every change behind a finding is accepted. Never ask of a refusal, which cannot be."""
        if isinstance(found, HitAsset):
            return self.counts_as(found) is None
        if isinstance(found, Obstacle) and not found.changes:
            return found.file in self.accepted_files
        return bool(found.changes) and self.accepted.issuperset(found.changes)

    def mark(self, found: Change | HitAsset | FailingTest | Obstacle | NewFlow) -> str:
        """Return the words that follow something accepted, in every format, or nothing."""
        if isinstance(found, HitAsset) and (left := self.counts_as(found)) is not None and left > found.severity:
            return f" (accepted, but {left.name} by another change)"
        is_accepted = found in self.accepted if isinstance(found, Change) else self.accepts(found)
        return " (accepted)" if is_accepted else ""

    def add(self, other: "Verdict") -> None:
        """Take in another's findings. An asset that both name keeps its worse rating, and the causes from both."""
        self.changes = _distinct([*self.changes, *other.changes])
        self.warnings = list(dict.fromkeys([*self.warnings, *other.warnings]))
        self.unjudged = _merged([*self.unjudged, *other.unjudged])
        self.refusals = _merged([*self.refusals, *other.refusals])
        self.truncated |= other.truncated
        self.flows += other.flows
        tests: dict[str, FailingTest] = {}
        for test in [*self.tests, *other.tests]:
            first = tests.setdefault(test.unique_id, test)
            # A failure that no change causes cannot be accepted, whatever else stops the test.
            causes = _distinct([*first.changes, *test.changes]) if first.changes and test.changes else []
            tests[test.unique_id] = first._replace(changes=causes)
        self.tests = list(tests.values())
        ratings: dict[str, list[HitAsset]] = {}
        for asset in sorted([*self.assets, *other.assets], key=lambda asset: asset.severity):
            ratings.setdefault(asset.key, []).append(asset)
        self.assets = list(map(_worst_of, ratings.values()))


def _worst_of(ratings: Sequence[HitAsset]) -> HitAsset:
    """Join the ratings of one asset, of which the first is the worst."""
    if len(ratings) == 1:
        return ratings[0]
    url = next((one.url for one in ratings if one.url), None)
    worst = ratings[0]._replace(url=url, dashboards=sorted({mcon for one in ratings for mcon in one.dashboards}))
    return with_causes(worst, ((change, one.severity_from(change)) for one in ratings for change in one.changes))


def with_causes(asset: HitAsset, causes: Iterable[tuple[Change, Severity]]) -> HitAsset:
    """Give an asset its causes. One that comes several times counts at its worst."""
    worst: dict[Change, Severity] = {}
    for change, severity in causes:
        worst[change] = min(severity, worst.get(change, severity))
    milder = {change: severity for change, severity in worst.items() if severity > asset.severity}
    return asset._replace(changes=list(worst), milder=milder)


def _distinct(changes: Iterable[Change]) -> list[Change]:
    return list(dict.fromkeys(changes))


def _merged(obstacles: Iterable[Obstacle]) -> list[Obstacle]:
    return list(dict.fromkeys(obstacle._replace(changes=tuple(obstacle.changes)) for obstacle in obstacles))


def selector(names: Sequence[str]) -> str:
    """Write what to rebuild as dbt's --select takes it."""
    return " ".join(_OPERATOR.sub("?", name) for name in names)


def rebuild_command(verdict: Verdict) -> str:
    """Write the shell line that rebuilds. Until the last step, no test may run that needs a later one's model."""
    steps = verdict.rebuild_steps or ([RebuildStep(verdict.rebuild)] if verdict.rebuild else [])
    commands = []
    for step in steps:
        flags = ["--full-refresh"] if step.is_full_refresh else []
        flags += [] if step is steps[-1] else ["--indirect-selection=buildable"]
        commands.append(shlex.join(["dbt", "build", *flags, "--select", *selector(step.names).split()]))
    return " && ".join(commands)


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    """Return a verdict as programs read it."""
    counts = Counter(asset.severity for asset in verdict.assets)
    most_causes = max(_FEWEST_CAUSES_EACH, _MOST_CAUSES_IN_ALL // max(1, len(verdict.assets)))
    return {
        "changes": [_change_json(verdict, change) for change in verdict.changes],
        "assets": [_asset_json(verdict, asset, most_causes) for asset in verdict.assets],
        "tests": [_test_json(verdict, test) for test in verdict.tests],
        "unjudged": [_obstacle_json(verdict, entry, verdict.accepts(entry)) for entry in verdict.all_unjudged],
        "refusals": [_obstacle_json(verdict, entry, is_accepted=False) for entry in verdict.refusals],
        "flows": [_flow_json(verdict, flow) for flow in verdict.flows],
        "toAccept": verdict.to_accept,
        **{f"{severity.name.lower()}Count": counts[severity] for severity in Severity},
        "rebuild": verdict.rebuild,
        "selector": selector(verdict.rebuild),
        "fullRefresh": verdict.full_refresh,
        "rebuildCommand": rebuild_command(verdict),
        "warnings": verdict.all_warnings,
        "truncated": bool(verdict.all_unjudged),
    }


def _obstacle_json(verdict: Verdict, entry: Obstacle, is_accepted: bool) -> dict[str, Any]:
    changes = [_change_json(verdict, change) for change in entry.changes]
    return {"reason": entry.reason, "file": entry.file, "changes": changes, "accepted": is_accepted}


def _flow_json(verdict: Verdict, flow: NewFlow) -> dict[str, Any]:
    changes = [_change_json(verdict, change) for change in flow.changes]
    return flow._asdict() | {"summary": flow.summary, "changes": changes, "accepted": verdict.accepts(flow)}


def _change_json(verdict: Verdict, change: Change) -> dict[str, Any]:
    return {
        "asset": change.asset,
        "name": change.name,
        "kind": change.kind,
        "column": change.column,
        "detail": change.detail,
        "file": change.file,
        "accepted": change in verdict.accepted,
    }


def _asset_json(verdict: Verdict, asset: HitAsset, most_causes: int) -> dict[str, Any]:
    counts_as = verdict.counts_as(asset)
    return {
        "objectId": asset.object_id,
        "objectType": asset.object_type,
        "displayName": asset.display_name,
        "name": asset.name,
        "mcon": asset.mcon,
        "severity": asset.severity.name,
        "reason": asset.reason,
        "owners": list(asset.owners),
        "columns": list(asset.columns),
        "file": asset.file,
        "url": asset.url,
        "dashboards": list(asset.dashboards),
        "through": asset.through,
        "changes": [_change_json(verdict, change) for change in asset.changes[:most_causes]],
        "changeCount": len(asset.changes),
        "accepted": counts_as is None,
        "countsAs": None if counts_as is None else counts_as.name,
    }


def _test_json(verdict: Verdict, test: FailingTest) -> dict[str, Any]:
    return {
        "uniqueId": test.unique_id,
        "name": test.name,
        "kind": test.kind,
        "reason": test.reason,
        "asset": test.asset,
        "owners": list(test.owners),
        "file": test.file,
        "accepted": verdict.accepts(test),
    }
