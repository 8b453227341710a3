"""Asking a stored graph what the changes that a check found do to the consumers that it knows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lineage_gql.check.verdict import Change, FailingTest, HitAsset, Question, Verdict
from lineage_gql.client.target import Target, ask_for_page
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import Severity
from lineage_gql.model.names import common_name

Json = Mapping[str, Any]

_QUERY = """query ($changes: [AssetChangeInput!]!, $settled: [String!], $limit: Int!, $offset: Int!, $first: Boolean!) {
  impactOfChanges(changes: $changes, settled: $settled, skipUnknown: true, limit: $limit, offset: $offset) {
    assets { mcon objectId objectType displayName severity reason columns owners changes through { objectId }
      node { file } }
    hasNextPage
    ... @include(if: $first) {
      changed { mcon } warnings breakingCount affectedCount possibleCount
      tests { uniqueId name kind file reason owners changes isOwn node { mcon objectId } } } } }"""
_TOO_OLD = "the server is too old to answer impactOfChanges, which a check needs; upgrade it, or use --database"


async def ask_about(target: Target, questions: Sequence[Question], settled: Collection[str] = ()) -> Verdict:
    """Return what the changes hit, beyond the settled assets that the caller has judged itself. Nothing is written."""
    if not questions:
        return Verdict()
    changes = [_as_input(question) for question in questions]
    first = page = await _page(target, changes, settled, offset=0)
    assets = list(first["assets"])
    while page["hasNextPage"]:
        page = await _page(target, changes, settled, offset=len(assets))
        assets += page["assets"]
    tests = [test for test in first["tests"] if _counts(test, questions, first["changed"])]
    return Verdict(
        assets=[_hit_asset(asset, questions) for asset in assets],
        tests=list(map(_failing_test, tests)),
        warnings=first["warnings"],
        # Each page is a request of its own, so a write between two may shift the list.
        truncated=len({asset["mcon"] for asset in assets}) != _total(first),
    )


def _as_input(question: Question) -> Json:
    columns = None if question.columns is None else list(question.columns)
    return {"asset": question.asset, "changeType": question.change_type.value, "columns": columns}


async def _page(target: Target, changes: list[Json], settled: Collection[str], offset: int) -> Any:
    variables = {"changes": changes, "settled": list(settled), "offset": offset, "first": offset == 0}
    try:
        return await ask_for_page(target, _QUERY, None, **variables)
    except LineageError as error:
        if "Unknown type 'AssetChangeInput'" in str(error) or "Cannot query field" in str(error):
            raise LineageError(_TOO_OLD) from None
        raise


def _total(page: Json) -> int:
    return sum(page[f"{severity.name.lower()}Count"] for severity in Severity)


def _counts(test: Json, questions: Sequence[Question], changed: Sequence[Json]) -> bool:
    """Say whether a test counts. A model's own tests would fail every change to it as a whole."""
    if not test["isOwn"]:
        return True
    return any(questions[index].columns or changed[index]["mcon"] != test["node"]["mcon"] for index in test["changes"])


def _hit_asset(asset: Json, questions: Sequence[Question]) -> HitAsset:
    causes: dict[Change, None] = {change: None for index in asset["changes"] for change in questions[index].changes}
    return HitAsset(
        object_id=asset["objectId"],
        object_type=asset["objectType"],
        display_name=asset["displayName"],
        name=common_name(asset["objectType"], asset["objectId"], asset["displayName"]),
        severity=Severity[asset["severity"]],
        reason=asset["reason"],
        changes=list(causes),
        owners=asset["owners"],
        columns=asset["columns"],
        file=asset["node"]["file"],
        through=asset["through"]["objectId"],
        mcon=asset["mcon"],
    )


def _failing_test(test: Json) -> FailingTest:
    return FailingTest(
        unique_id=test["uniqueId"],
        name=test["name"],
        kind=test["kind"],
        reason=test["reason"],
        asset=test["node"]["objectId"],
        owners=test["owners"],
        file=test["file"],
    )
