"""A verdict for programs."""

from collections import Counter
from typing import Any

from lineage_gql.check.verdict import Change, FailingTest, HitAsset, Verdict
from lineage_gql.cli.output.verdicts.selector import selector
from lineage_gql.cli.output.verdicts.wording import all_warnings, describe
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import csv_text

# Thousands of changes may each cause thousands of assets, so the assets share a number of causes out.
_MOST_CAUSES_IN_ALL = 100_000
_FEWEST_CAUSES_EACH = 10


def verdict_csv(verdict: Verdict) -> str:
    """Write a row for each change, asset and test. Scripts read it, so new fields go last."""
    rows = [("severity", "asset", "type", "columns", "owners", "reason", "file", "id")]
    rows += [
        (
            "changed",
            change.name,
            change.kind,
            change.column or "",
            "",
            describe(change),
            change.file or "",
            change.asset,
        )
        for change in verdict.changes
    ]
    for asset in verdict.assets:
        columns, owners, file = ", ".join(asset.columns), ", ".join(asset.owners), asset.file or ""
        rows.append(
            (asset.severity.name, asset.name, asset.object_type, columns, owners, asset.reason, file, asset.object_id)
        )
    for test in verdict.tests:
        kind, owners, file = f"{test.kind.lower()} test", ", ".join(test.owners), test.file or ""
        rows.append((Severity.BREAKING.name, test.name, kind, "", owners, test.reason, file, test.unique_id))
    return csv_text(rows, "\r\n")


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    counts = Counter(asset.severity for asset in verdict.assets)
    most_causes = max(_FEWEST_CAUSES_EACH, _MOST_CAUSES_IN_ALL // max(1, len(verdict.assets)))
    return {
        "changes": [_change_json(change) for change in verdict.changes],
        "assets": [_asset_json(asset, most_causes) for asset in verdict.assets],
        "tests": [_test_json(test) for test in verdict.tests],
        **{f"{severity.name.lower()}Count": counts[severity] for severity in Severity},
        "rebuild": verdict.rebuild,
        "selector": selector(verdict.rebuild),
        "warnings": all_warnings(verdict),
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
