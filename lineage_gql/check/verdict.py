"""What a check finds: the changes, and what they hit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lineage_gql.model.kinds import ChangeType, Severity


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
    warnings: list[str] = field(default_factory=list)
    truncated: bool = False
    rebuild: list[str] = field(default_factory=list)  # the names of the dbt models, seeds and snapshots to build

    def add(self, other: "Verdict") -> None:
        """Take in another's findings. An asset that both name keeps its worse rating, and the causes from both."""
        self.changes = _distinct([*self.changes, *other.changes])
        self.tests = list({test.unique_id: test for test in [*other.tests, *self.tests]}.values())
        self.warnings = list(dict.fromkeys([*self.warnings, *other.warnings]))
        self.truncated |= other.truncated
        worst: dict[str, HitAsset] = {}
        for asset in sorted([*self.assets, *other.assets], key=lambda asset: asset.severity):
            known = worst.setdefault(asset.mcon or asset.object_id, asset)
            worst[asset.mcon or asset.object_id] = known._replace(changes=_distinct([*known.changes, *asset.changes]))
        self.assets = list(worst.values())


def _distinct(changes: Iterable[Change]) -> list[Change]:
    return list(dict.fromkeys(changes))
