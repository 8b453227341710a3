"""What a check finds: the changes, and what they hit."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from lineage_gql.model.kinds import ChangeType, Severity

_CUT_SHORT = "the answer is cut short, so more may be hit than it lists"
# Thousands of changes may each cause thousands of assets, so the assets share a number of causes out.
_MOST_CAUSES_IN_ALL = 100_000
_FEWEST_CAUSES_EACH = 10
# dbt has no quoting for its operators, so each gives way to the wildcard for one character.
_OPERATOR = re.compile(r"[\s,:@+*\[\]/\\\x00-\x1f\x7f]|^-")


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


class FailingTest(NamedTuple):
    unique_id: str
    name: str
    kind: str
    reason: str
    asset: str  # the objectId of what it reads
    owners: Sequence[str] = ()
    file: str | None = None


class Obstacle(NamedTuple):
    """Something that stops a gate and is no hit asset: what was not judged, or what the engine would refuse."""

    reason: str  # a clause that names its subject and says why, and what to do if anything helps
    changes: Sequence[Change] = ()  # that it concerns, each also in `Verdict.changes`. --accept goes by them
    file: str | None = None


class Question(NamedTuple):
    """What happens to one asset, to ask a stored graph about."""

    asset: str  # anything that the graph finds an asset by
    change_type: ChangeType
    columns: Sequence[str] | None  # None: the asset as a whole
    changes: Sequence[Change]  # that bring it about


@dataclass
class Verdict:
    changes: list[Change] = field(default_factory=list)
    assets: list[HitAsset] = field(default_factory=list)  # worst first
    tests: list[FailingTest] = field(default_factory=list)
    unjudged: list[Obstacle] = field(default_factory=list)  # something could break there: exit 2
    refusals: list[Obstacle] = field(default_factory=list)  # the change itself cannot run: exit 1
    warnings: list[str] = field(default_factory=list)
    truncated: bool = False
    rebuild: list[str] = field(default_factory=list)  # the names of the dbt models, seeds and snapshots to build

    @property
    def all_warnings(self) -> list[str]:
        return [_CUT_SHORT, *self.warnings] if self.truncated else self.warnings

    @property
    def severities(self) -> set[Severity]:
        """Return the ratings that a gate goes by. A test that would fail to run is broken."""
        return {asset.severity for asset in self.assets} | (
            {Severity.BREAKING} if self.tests or self.refusals else set()
        )

    def add(self, other: "Verdict") -> None:
        """Take in another's findings. An asset that both name keeps its worse rating, and the causes from both."""
        self.changes = _distinct([*self.changes, *other.changes])
        self.tests = list({test.unique_id: test for test in [*other.tests, *self.tests]}.values())
        self.warnings = list(dict.fromkeys([*self.warnings, *other.warnings]))
        self.unjudged = _merged([*self.unjudged, *other.unjudged])
        self.refusals = _merged([*self.refusals, *other.refusals])
        self.truncated |= other.truncated
        worst: dict[str, HitAsset] = {}
        for asset in sorted([*self.assets, *other.assets], key=lambda asset: asset.severity):
            known = worst.setdefault(asset.mcon or asset.object_id, asset)
            worst[asset.mcon or asset.object_id] = known._replace(changes=_distinct([*known.changes, *asset.changes]))
        self.assets = list(worst.values())


def _distinct(changes: Iterable[Change]) -> list[Change]:
    return list(dict.fromkeys(changes))


def _merged(obstacles: Iterable[Obstacle]) -> list[Obstacle]:
    return list(dict.fromkeys(obstacle._replace(changes=tuple(obstacle.changes)) for obstacle in obstacles))


def selector(names: Sequence[str]) -> str:
    """Write what to rebuild as dbt's --select takes it."""
    return " ".join(_OPERATOR.sub("?", name) for name in names)


def rebuild_command(names: Sequence[str]) -> str:
    return shlex.join(["dbt", "build", "--select", *selector(names).split()])


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    """Return a verdict as programs read it."""
    counts = Counter(asset.severity for asset in verdict.assets)
    most_causes = max(_FEWEST_CAUSES_EACH, _MOST_CAUSES_IN_ALL // max(1, len(verdict.assets)))
    return {
        "changes": [_change_json(change) for change in verdict.changes],
        "assets": [_asset_json(asset, most_causes) for asset in verdict.assets],
        "tests": [_test_json(test) for test in verdict.tests],
        **{f"{severity.name.lower()}Count": counts[severity] for severity in Severity},
        "rebuild": verdict.rebuild,
        "selector": selector(verdict.rebuild),
        "warnings": verdict.all_warnings,
        "truncated": verdict.truncated,
    }


def _change_json(change: Change) -> dict[str, Any]:
    return {
        "asset": change.asset,
        "name": change.name,
        "kind": change.kind,
        "column": change.column,
        "detail": change.detail,
        "file": change.file,
    }


def _asset_json(asset: HitAsset, most_causes: int) -> dict[str, Any]:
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
        "through": asset.through,
        "changes": [_change_json(change) for change in asset.changes[:most_causes]],
        "changeCount": len(asset.changes),
    }


def _test_json(test: FailingTest) -> dict[str, Any]:
    return {
        "uniqueId": test.unique_id,
        "name": test.name,
        "kind": test.kind,
        "reason": test.reason,
        "asset": test.asset,
        "owners": list(test.owners),
        "file": test.file,
    }
